local cjson = require "cjson"
local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"

local json, contains = moonstow.json, rules.contains
local stow = moonstow.new()

-- Returns the text and the copy.
local function round_trip(value)
  local text = assert(stow:encode(value))
  cjson.decode(text)
  assert.is_not_nil(json.decode(text))
  assert.is_true(graphs.nesting(text) <= 100)
  local copy, report = stow:decode(text)
  assert.are.same({ warnings = {} }, report)
  graphs.assert_same_shape(value, copy)
  return text, copy
end

local function chain(length, link)
  local head = { "end" }
  for i = 1, length do
    head = link(head, i)
  end
  return head
end

describe("Lua data", function()
  for _, case in ipairs {
    { { n = 3 }, '{"n":3}' },
    { { b = { 1, 2.5, "x" }, a = false }, '{"a":false,"b":[1,2.5,"x"]}' },
    { { {}, json.array(), json.null }, "[{},[],null]" },
    { false, "false" },
    { "text", '"text"' },
    { graphs.NEGATIVE_ZERO, "-0.0" },
    { { [1] = "a", [3] = "c" }, '{"$items":["a"],"$pairs":[[3,"c"]]}' },
    { { [1001] = "sword" }, '{"$pairs":[[1001,"sword"]]}' },
    { { 1, 2, name = "x" }, '{"$items":[1,2],"name":"x"}' },
    { { [0] = "a", "b" }, '{"$items":["b"],"$pairs":[[0,"a"]]}' },
    { { [1] = "number", ["1"] = "string" }, '{"$items":["number"],"1":"string"}' },
    {
      { [true] = 1, [false] = 2, [1.5] = 3, [-1] = 4, [math.huge] = 5 },
      '{"$pairs":[[false,2],[true,1],[-1,4],[1.5,3],[{"$number":"Infinity"},5]]}',
    },
    { { cooldown = math.huge }, '{"cooldown":{"$number":"Infinity"}}' },
    { { -math.huge, graphs.NAN }, '[{"$number":"-Infinity"},{"$number":"NaN"}]' },
    { "\255\0", '{"$bytes":"/wA="}' },
    { { ["\255\0"] = "\0" }, '{"$pairs":[[{"$bytes":"/wA="},"\\u0000"]]}' },
    { { ["$"] = 1, ["$$a"] = 2, ["$ref"] = "$id" }, '{"$$":1,"$$$a":2,"$$ref":"$id"}' },
    { { { ["$list"] = 1 } }, '[{"$$list":1}]' },
    { { at = moonstow.Vector2(1, 2) }, '{"at":{"$type":"Vector2","x":1.0,"y":2.0}}' },
  } do
    it("is written as " .. case[2], function()
      local text, copy = round_trip(case[1])
      assert.are.equal(case[2], text)
      assert.are.equal(text, stow:encode(copy))
    end)
  end

  it("keeps integers and floats apart, as values and as keys", function()
    local largest = rawget(math, "maxinteger") or 2 ^ 53
    round_trip { 1, 1.0, largest, -largest - 1, 2 ^ 63, -2 ^ 63, 2 ^ 64, 1e19, 1e300, 5e-324 }
    round_trip { [largest] = 1, [largest - 1] = 2, [2 ^ 63] = 3, [-2 ^ 63] = 4, [0.1] = 5 }
  end)

  it("holds each of the value types, also as a key", function()
    local V = moonstow.Vector3
    round_trip {
      moonstow.Vector2(1, graphs.NEGATIVE_ZERO),
      V(1, 0.1, math.huge),
      moonstow.Vector4(1, 2, 3, 4),
      moonstow.Quaternion(0, 0, 0, 0),
      moonstow.Color(1, 0.5, 0.25, 1),
      moonstow.Rect(1, 2, 3, 4),
      moonstow.Bounds(V(1, 2, 3), V(4, 5, 6)),
    }
    assert.are.equal(V(1, 2, 3), (next(rules.reloaded(stow, { [V(1, 2, 3)] = true }))))
  end)

  it("keeps a table that is both a key and a value", function()
    local enemy = { label = "bat" }
    local _, copy = round_trip { aggro = { [enemy] = true }, enemies = { enemy } }
    assert.is_true(copy.aggro[copy.enemies[1]])
    enemy[enemy] = enemy
    round_trip(enemy)
  end)

  it("keeps two players who share a log entry that points back at both", function()
    local entry = { text = "traded" }
    local one, two = { log = { entry } }, { log = { entry } }
    entry.from, entry.to = one, two
    local _, copy = round_trip { one, two }
    assert.are.equal(copy[1].log[1], copy[2].log[1])
    assert.are.equal(copy[2], copy[1].log[1].to)
  end)

  it("marks only the tables that are shared", function()
    local object, list, empty, none = { a = 1 }, { 1 }, {}, json.array()
    local text, copy = round_trip { object, list, empty, none, {}, object, list, empty, none }
    local first = '{"$id":1,"a":1},[{"$list":2},1],{"$id":3},[{"$list":4}],{},'
    assert.are.equal("[" .. first .. '{"$ref":1},{"$ref":2},{"$ref":3},{"$ref":4}]', text)
    assert.are.equal(text, stow:encode(copy))
  end)

  it("keeps a list that holds itself", function()
    local list = {}
    list[1] = list
    assert.are.equal('[{"$list":1},{"$ref":1}]', (round_trip(list)))
  end)

  it("keeps a linked list of 100,000 nodes", function()
    round_trip(chain(100000, function(rest, i)
      return { next = rest, value = i }
    end))
  end)

  for name, link in pairs {
    lists = function(rest)
      return { rest }
    end,
    ["sparse tables"] = function(rest)
      return { [5] = rest, [6] = { ["\255"] = moonstow.Bounds() }, [7] = { [9] = "\255" } }
    end,
    keys = function(rest, i)
      rest.label = i
      return { [rest] = graphs.NAN }
    end,
    ["back links"] = function(rest)
      rest.previous = { next = rest }
      return rest.previous
    end,
  } do
    it("is flattened when it is deep through " .. name, function()
      for _, length in ipairs { 28, 29, 30, 31, 87, 88, 89, 90, 91, 3000 } do
        round_trip(chain(length, link))
      end
    end)
  end

  it("is plain JSON up to 90 levels", function()
    local value = json.decode(("["):rep(90) .. ("]"):rep(90))
    assert.are.equal(json.encode(value), (round_trip(value)))
  end)

  it("keeps tables too wide for the Lua stack", function()
    local wide = {}
    for i = 1, 9000 do
      wide[i], wide[-i], wide["k" .. i], wide[{ label = i }] = i, { i }, wide, i
    end
    round_trip(wide)
  end)

  it("loads the same when it is indented", function()
    local value = { [5] = "\255", list = { 1, 2 } }
    value.again, value.self = value.list, value
    local text = assert(stow:encode(value, { pretty = true }))
    contains(text, '\n  "again": [\n')
    graphs.assert_same_shape(value, stow:decode(text))
  end)

  it("is left as it was by a save", function()
    local function make()
      local shared = { 1 }
      return { shared, shared, [9] = json.array() }
    end
    local value = make()
    assert(stow:encode(value))
    graphs.assert_same_shape(make(), value)
  end)
end)

describe("a save of Lua data", function()
  it("fails at a function, with its path", function()
    local message, details = fails("SerializationFailed", stow:encode { e = { { onHit = print } } })
    assert.are.equal("$.e[1].onHit", details.path)
    contains(message, "$.e[1].onHit: a function cannot be saved")
  end)

  local proxy = setmetatable({}, { __index = { 1 }, __pairs = error })

  for name, case in pairs {
    ["a coroutine"] = { coroutine.create(chain), "a coroutine cannot be saved" },
    ["a proxy"] = { proxy, "stow:class" },
    ["an instance of an unknown class"] = { setmetatable({ hp = 1 }, {}), "stow:class" },
    ["a protected metatable"] = { setmetatable({}, { __metatable = false }), "stow:class" },
    ["unknown userdata"] = { io.stdout, "stow:class" },
  } do
    it("fails at " .. name .. ", and says what to do", function()
      local text, message, details = stow:encode { a = { 1, case[1] } }
      assert.is_nil(text)
      assert.are.equal("$.a[2]", details.path)
      contains(message, case[2])
    end)
  end

  it("names a type that has no converter", function()
    local named = setmetatable({}, { __name = "Gadget" })
    contains(fails("TypeUnavailable", stow:encode { named }), "$[1]: Gadget has no converter")
  end)

  it("gives paths in Lua's terms, whatever the markers are", function()
    local shared = {}
    for path, value in pairs {
      ["$"] = print,
      ["$[2]"] = { 1, print, name = "x" },
      ["$[1001].f"] = { [1001] = { f = print } },
      ["$[true]"] = { [true] = print },
      ['$["$id"]'] = { ["$id"] = print },
      ["$[3]"] = { shared, shared, print },
    } do
      local _, details = fails("SerializationFailed", stow:encode(value))
      assert.are.equal(path, details.path)
    end
  end)

  it("gives the end of a path that lies in a flattened part", function()
    local value = { onHit = print }
    for _ = 1, 500 do
      value = { next = value }
    end
    local _, details = fails("SerializationFailed", stow:encode(value))
    assert.matches("^%$%.%.next.*%.next%.onHit$", details.path)
  end)

  it("gives the end of a path that is very long", function()
    local value = { onHit = print }
    for _ = 1, 80 do
      value = { [("k"):rep(60)] = value }
    end
    local _, details = fails("SerializationFailed", stow:encode(value))
    assert.matches("^%$%.%.k[k.]*%.onHit$", details.path)
  end)

  it("refuses nil and unknown options", function()
    fails("InvalidArgument", stow:encode(nil))
    contains(fails("InvalidArgument", stow:encode({}, { indent = true })), "'indent'")
    contains(fails("InvalidArgument", stow:decode("{}", { merge = true })), "'merge'")
    contains(fails("InvalidArgument", stow:decode_into({}, "{}", { pretty = true })), "'pretty'")
    fails("InvalidArgument", stow:decode {})
  end)
end)

describe("many names that start alike", function()
  it("are written in the order of their bytes", function()
    local native = moonstow._require "moonstow.native"
    local map = { 1, 2, [-1] = 3 }
    local names = {}
    for _, start in ipairs { "", "enemy_", "enemy_b", "enemy_boss_of_", ("x"):rep(70), "é" } do
      for number = 1, 600 do
        local name = start .. (number % 3 == 0 and "é" or "") .. number * 7919 % 1009
        map[name], names[name] = true, true
      end
    end
    local written = {}
    for name in assert(moonstow.new():encode(map)):gmatch('"([^"]*)":true') do
      written[#written + 1] = name
    end
    assert.are.same(native.sorted_keys(names), written)
  end)
end)
