local cjson = require "cjson"
local corpus = require "spec.support.corpus"
local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local seeded = require "spec.support.random"

local contains = require("spec.support.rules").contains
local json = moonstow.json

local function again(text, options)
  local value, message = json.decode(text, options)
  assert(value ~= nil, message)
  return (assert(json.encode(value)))
end

local function nested(levels)
  return ("["):rep(levels) .. ("]"):rep(levels)
end

describe("JSONTestSuite", function()
  local function each(prefix, at_least, check)
    local names = corpus.list("json", "^" .. prefix .. ".*%.json$")
    assert.is_true(#names >= at_least)
    for _, name in ipairs(names) do
      check(corpus.read("json/" .. name), name)
    end
  end

  corpus.it("has every y_ file parsed, to a value that is written and read again", function()
    each("y_", 95, function(text, name)
      local value, message = json.decode(text)
      assert.is_not_nil(value, name .. ": " .. tostring(message))
      graphs.assert_same_shape(value, json.decode(assert(json.encode(value))))
      graphs.assert_same_shape(value, json.decode(text, { relaxed = true }))
    end)
  end)

  corpus.it("has every n_ file refused, with a place", function()
    local stow = moonstow.new()
    each("n_", 188, function(text, name)
      local value, _, details = json.decode(text)
      assert.is_nil(value, name)
      assert.is_true(details.code == "ParseError" or details.code == "LimitExceeded", name)
      assert.is_true(details.line >= 1 and details.column >= 1, name)
      fails(details.code, stow:decode(text))
    end)
  end)

  corpus.it("has every i_ file parsed or refused", function()
    each("i_", 35, function(text, name)
      for _, relaxed in ipairs { false, true } do
        local value, message, details = json.decode(text, { relaxed = relaxed })
        assert.is_true(value ~= nil or (#message > 0 and details.code == "ParseError"), name)
      end
    end)
  end)
end)

describe("json", function()
  it("writes and reads a scalar by itself", function()
    for _, text in ipairs { "true", "false", "null", "0", "-1.5", '""', '"text"' } do
      assert.are.equal(text, again(text))
    end
  end)

  it("keeps [] and {} apart", function()
    assert.are.equal('{"a":[],"b":{}}', again('{"a":[],"b":{}}'))
    assert.are.equal("[[],{}]", json.encode { json.array(), {} })
  end)

  it("never lets the mark of an empty table hide what is added", function()
    local object, list, marked = json.decode("{}"), json.decode("[]"), json.array {}
    object[1], list.name, marked[1] = "x", "x", "x"
    assert.are.equal('[["x"],{"name":"x"},["x"]]', json.encode { object, list, marked })
  end)

  it("marks the very table that it is given, unless that has a metatable", function()
    local list = {}
    assert.are.equal(list, json.array(json.array(list)))
    fails("InvalidArgument", json.array(setmetatable({}, {})))
    fails("InvalidArgument", json.array("text"))
  end)

  it("shares its null with lua-cjson", function()
    assert.are.equal(cjson.null, json.null)
    assert.are.same({ 1, json.null, { a = json.null } }, json.decode('[1,null,{"a":null}]'))
    assert.are.equal('[null,{"a":null}]', json.encode(cjson.decode('[null,{"a":null}]')))
  end)

  it("gives `$` no meaning", function()
    local text = '{"$$a":[{"$list":1}],"$id":1,"$ref":{"$number":"NaN"},"$type":"Vector2"}'
    assert.are.equal(text, again(text))
  end)

  it("writes a shared table once for each place", function()
    local shared = { 1 }
    assert.are.equal("[[1],[1]]", json.encode { shared, shared })
  end)

  it("takes the last of two members with one name", function()
    assert.are.same({ a = 2 }, json.decode('{"a":1,"a":2}'))
  end)

  it("escapes only what JSON requires", function()
    assert.are.equal([["\"\\/\b\f\n\r\t\u0000\u001fé"]], json.encode('"\\/\b\f\n\r\t\0\31é'))
    assert.are.equal("/é😀", json.decode([["\/\u00e9\ud83d\ude00"]]))
  end)

  it("sorts keys by their bytes, in whatever order they were added", function()
    local text = '{"":0,"B":0,"a":0,"a\\u0000":0,"aa":0,"b":0,"é":0}'
    local keys, random = { "", "B", "a", "a\0", "aa", "b", "é" }, seeded(3)
    local objects, expected = {}, {}
    for i = 1, 100 do
      objects[i], expected[i] = {}, text
      for last = #keys, 1, -1 do
        local pick = random(last)
        keys[pick], keys[last] = keys[last], keys[pick]
        objects[i][keys[last]] = 0
      end
    end
    assert.are.equal("[" .. table.concat(expected, ",") .. "]", json.encode(objects))
  end)

  it("sorts a table of 20,000 keys", function()
    local object, members = {}, {}
    for i = 1, 20000 do
      local key = ("%05d"):format(i)
      object[key], members[i] = { [key] = i }, ('"%s":{"%s":%d}'):format(key, key, i)
    end
    assert.is_true(json.encode(object) == "{" .. table.concat(members, ",") .. "}")
  end)

  it("indents when asked to", function()
    local value = { a = { 1, { b = "[,]" } }, c = {}, d = json.array() }
    local lines = { "{", '  "a": [', "    1,", "    {", '      "b": "[,]"', "    }", "  ]," }
    local expected = table.concat(lines, "\n") .. '\n  "c": {},\n  "d": []\n}'
    assert.are.equal(expected, json.encode(value, { pretty = true }))
    assert.are.equal(json.encode(value), json.encode(value, { pretty = false }))
  end)

  it("refuses a wrong argument or option, by name", function()
    contains(fails("InvalidArgument", json.encode({}, { prety = true })), "'prety'")
    contains(fails("InvalidArgument", json.decode("1", { strict = true })), "'strict'")
    contains(fails("InvalidArgument", json.decode("1", { relaxed = 1 })), "'relaxed'")
    contains(fails("InvalidArgument", json.encode(nil)), "json.null")
    fails("InvalidArgument", json.encode({}, true))
    fails("InvalidArgument", json.decode(12))
    fails("InvalidArgument", json.decode(nil))
  end)

  it("nests 1000 levels deep and no more, both ways", function()
    local deepest = assert(json.decode(nested(1000)))
    assert.are.equal(nested(1000), json.encode(deepest))
    contains(fails("LimitExceeded", json.encode { deepest }), "1000")
    contains(fails("LimitExceeded", json.decode(nested(1001))), "1000")
    fails("LimitExceeded", json.decode(('{"a":'):rep(100000)))
  end)

  it("nests wide objects as deep", function()
    local value = 0
    for _ = 1, 1000 do
      value = { a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, inner = value, z = 9 }
    end
    graphs.assert_same_shape(value, json.decode(assert(json.encode(value))))
  end)
end)

describe("a JSON number", function()
  it("stays an integer or a float, where the VM has both", function()
    local text = "[100,1.0,-0.0,9007199254740993,9223372036854775807,-9223372036854775808]"
    local nearest = "[100,1,-0.0,9007199254740992]"
    if graphs.HAS_INTEGERS then
      assert.are.equal(text, again(text))
    else
      assert.are.equal(nearest, again("[100,1.0,-0.0,9007199254740992]"))
    end
  end)

  it("has the fewest digits that read back to the same bits", function()
    for text, number in pairs {
      ["0.3333333333333333"] = 1 / 3,
      ["0.30000000000000004"] = 0.1 + 0.2,
      ["0.1"] = 0.1,
      ["5e-324"] = 5e-324,
      ["1.7976931348623157e308"] = 1.7976931348623157e308,
    } do
      assert.are.equal(text, (json.encode(number):gsub("%+", "")))
      assert.are.equal(number, json.decode(text))
    end
  end)

  it("is the nearest float when no integer holds it", function()
    assert.are.equal(2 ^ 64, json.decode("18446744073709551617"))
    assert.are.equal(0, json.decode("1e-999"))
  end)

  local german = os.setlocale("de_DE.UTF-8") and os.setlocale("C") and it or pending

  german("ignores a locale with a decimal comma (needs de_DE.UTF-8)", function()
    local stow = moonstow.new()
    stow:register { type = "Stamp", fields = { { "at", "datetime" }, { "size", "float" } } }
    finally(function()
      os.setlocale("C")
    end)
    os.setlocale("de_DE.UTF-8")
    local long = "0.5000000000000000555111512312578270211815834045410156250001"
    local stamp, text = {}, '{"at":"1970-01-01T00:00:01.25Z","size":1.5}'
    assert.are.equal("[1.5,2.5]", json.encode { 1.5, 2.5 })
    assert.are.same({ 1.5, 2.5, 0.5 + 2 ^ -53 }, json.decode("[1.5,2.5," .. long .. "]"))
    assert.are.same({ at = 1.25, size = 1.5 }, (stow:decode_into(stamp, text, { type = "Stamp" })))
    assert.are.equal(text, stow:encode(stamp, { type = "Stamp" }))
  end)
end)

describe("json.encode", function()
  local cycle = { a = {} }
  cycle.a[1] = cycle
  local heavy_cycle = { a = ("x"):rep(2 ^ 20) }
  heavy_cycle.z = { { heavy_cycle } }
  local proxy = setmetatable({}, { __index = { 1 }, __pairs = error })

  for _, case in ipairs {
    { "a hole", { [1] = "a", [3] = "c" }, "holes" },
    { "mixed keys", { 1, 2, name = "x" }, "mixed keys" },
    { "the key 0", { [0] = "a", "b" }, "the number 0" },
    { "a table as a key", { [{}] = 1 }, "a key that is no string" },
    { "NaN", graphs.NAN, "NaN" },
    { "an infinity", -math.huge, "-Infinity" },
    { "invalid UTF-8", "\255\0", "not UTF-8" },
    { "a surrogate", "\237\160\128", "not UTF-8" },
    { "invalid UTF-8 in a key", { ["\192\128"] = 1 }, "not UTF-8" },
    { "a function", print, "a function" },
    { "a coroutine", coroutine.create(again), "a coroutine" },
    { "userdata", moonstow.Vector2(1, 2), "Vector2" },
    { "a proxy", proxy, "__pairs" },
    { "a cycle", cycle, "cycle", ".a[1]" },
    { "a cycle through a large table", heavy_cycle, "cycle", ".z[1][1]" },
  } do
    it("refuses " .. case[1] .. ", with its path", function()
      local path = "$.items[2].it" .. (case[4] or "")
      local value = { items = { 0, { it = case[2] } }, z = 1 }
      local message, details = fails("SerializationFailed", json.encode(value))
      assert.are.equal(path, details.path)
      assert.are.equal(path .. ": ", message:sub(1, #path + 2))
      contains(message, case[3])
    end)
  end

  it("quotes a key in a path unless it is a plain name", function()
    local _, details = fails("SerializationFailed", json.encode { ["a.b"] = { [""] = print } })
    assert.are.equal('$["a.b"][""]', details.path)
  end)
end)

describe("json.decode", function()
  for _, case in ipairs {
    { "[0x10]", 1, 2, "'0x10', a malformed number" },
    { "[+1]", 1, 2, "'+1'" },
    { "[01]", 1, 2, "'01', a malformed number" },
    { "[1 2]", 1, 4, "'2'" },
    { '{"a":1}x', 1, 8, "'x'" },
    { "[1]\0[2]", 1, 4, "a NUL byte" },
    { "", 1, 1, "the text is empty" },
    { '{"a":[1,', 1, 9, "truncated" },
    { "[1,\n // why\n 2]", 2, 2, "a comment" },
    { "[1, /* why */ 2]", 1, 5, "a comment" },
    { "[1,\r\n2,]", 2, 2, "trailing comma" },
    { '{"a":1,}', 1, 7, "trailing comma" },
    { "[NaN]", 1, 2, "NaN" },
    { "['a']", 1, 2, "single quotes" },
    { '["caf\233"]', 1, 6, "not UTF-8" },
    { '["a\nb"]', 1, 4, "a line break" },
    { "[\0001\0]\0", 1, 1, "UTF-16" },
    { "\255\254\0\0001\0\0\0", 1, 1, "UTF-32" },
  } do
    it("refuses " .. case[1]:gsub("[%c\128-\255%z]", "?") .. ", saying where and why", function()
      local message, details = fails("ParseError", json.decode(case[1]))
      assert.are.same({ case[2], case[3] }, { details.line, details.column })
      contains(message, case[4])
      contains(message, ("(line %d, column %d)"):format(case[2], case[3]))
    end)
  end

  it("gives the path of a fault", function()
    local message, details = fails("ParseError", json.decode('{"a":[1,{"b":\n  tru}]}'))
    assert.are.same({ code = "ParseError", path = "$.a[2].b", line = 2, column = 3 }, details)
    assert.are.equal("$.a[2].b: expected a value, found 'tru' (line 2, column 3)", message)
  end)

  it("refuses every truncation of a text", function()
    local text = '{"a":[1.5e+3,-2,true,false,null],"é":"\\u00e9\\ud83d\\ude00\\n"}'
    for size = 1, #text - 1 do
      contains(fails("ParseError", json.decode(text:sub(1, size))), "truncated")
    end
  end)

  it("skips a UTF-8 BOM", function()
    assert.are.same({ a = 1 }, json.decode('\239\187\191{"a":1}'))
  end)

  it("reads UTF-16 that has a BOM, in either byte order", function()
    local little = '\255\254[\0"\0\233\0\61\216\0\222"\0]\0'
    assert.are.same({ "é😀" }, json.decode(little))
    assert.are.same({ "é😀" }, json.decode((little:gsub("(.)(.)", "%2%1"))))
    fails("ParseError", json.decode(little:sub(1, -2)))
    fails("ParseError", json.decode('\255\254"\0\61\216"\0'))
  end)

  it("takes comments, trailing commas, NaN and Infinity when relaxed", function()
    local text = '// a\n{"a": /* b */ [NaN, Infinity, -Infinity,], "b": "//",} // c'
    local expected = { a = { graphs.NAN, math.huge, -math.huge }, b = "//" }
    graphs.assert_same_shape(expected, json.decode(text, { relaxed = true }))
  end)

  it("takes nothing else when relaxed", function()
    for _, text in ipairs { "[,]", "[1,,]", "{,}", "{a:1}", "[0x10]", "['a']", "1 /*", "//" } do
      fails("ParseError", json.decode(text, { relaxed = true }))
    end
  end)
end)

describe("a random JSON document", function()
  local function document(random, depth)
    local sort = random(depth > 0 and 8 or 4)
    if sort <= 4 then
      local constant = ({ true, false, json.null })[random(3)]
      return ({ constant, graphs.text(random), graphs.number(random), graphs.number(random) })[sort]
    end
    local container = sort <= 6 and json.array() or {}
    for i = 1, random(7) - 1 do
      container[sort <= 6 and i or graphs.text(random)] = document(random, depth - 1)
    end
    return container
  end

  it("reads the same here and in lua-cjson, compact or indented", function()
    local random = seeded(1)
    for _ = 1, 400 do
      local value = { document(random, 4) }
      local text, pretty = assert(json.encode(value)), json.encode(value, { pretty = true })
      graphs.assert_same_shape(value, json.decode(text))
      assert.are.same(value, cjson.decode(text))
      assert.are.same(value, cjson.decode(pretty))
      assert.are.equal(text, again(pretty))
    end
  end)

  it("is read as lua-cjson reads it, after lua-cjson wrote it or a byte changed", function()
    local random = seeded(2)
    for _ = 1, 1000 do
      local text = cjson.encode { document(random, 3) }
      assert.are.same(cjson.decode(text), json.decode(text))
      local at = random(#text)
      text = text:sub(1, at - 1) .. string.char(random(256) - 1) .. text:sub(at + 1)
      local value, _, details = json.decode(text)
      if value == nil then
        assert.are.equal("ParseError", details.code)
      else
        assert.are.same(cjson.decode(text), value)
      end
    end
  end)
end)

describe("a list of small whole numbers", function()
  it("is read like any other, whatever comes among them", function()
    local random = seeded(7)
    local words =
      { "0", "7", "42", "300", "9999", "10000", "-5", "1.5", "2e2", " 3", "[1,2]", '"4"' }
    for _ = 1, 300 do
      local items = {}
      for i = 1, random(40) do
        items[i] = words[random(random(2) == 1 and 5 or #words)]
      end
      local text = "[" .. table.concat(items, ",") .. "]"
      assert.are.same(cjson.decode(text), json.decode(text))
    end
  end)

  it("is refused at its fault", function()
    for text, column in pairs { ["[1,2,03,4,5,6,7,8]"] = 6, ["[1,2,3,,4,5,6,7,8]"] = 8 } do
      assert.are.equal(column, select(2, fails("ParseError", json.decode(text))).column)
    end
  end)
end)
