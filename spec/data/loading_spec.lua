local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"

local contains = rules.contains

local stow, Door, Slime
before_each(function()
  stow, Door = moonstow.new(), {}
  stow:register { type = "Door", metatable = Door, fields = { { "angle", "int" } } }
  Slime = rules.class(stow, "Slime")
end)

local function door(angle)
  return setmetatable({ angle = angle, creak = print }, Door)
end

describe("decode_into a plain table", function()
  it("returns it, without the members that the file lacks", function()
    local state = { gold = 5, flag = true, "a", "b", [{}] = 1 }
    local loaded, report = stow:decode_into(state, stow:encode { gold = 1, "c" })
    assert.are.equal(state, loaded)
    assert.are.same({ warnings = {} }, report)
    assert.are.same({ gold = 1, "c" }, state)
  end)

  it("keeps those members when it merges", function()
    local state = { gold = 5, flag = true, "a", "b" }
    assert(stow:decode_into(state, stow:encode { gold = 1, "c" }, { merge = true }))
    assert.are.same({ gold = 1, flag = true, "c", "b" }, state)
  end)

  it("replaces a member whole, even when it merges, and does not touch the old one", function()
    for _, merge in ipairs { false, true } do
      local bag, slime, at = { a = 1, b = 2 }, Slime { hp = 1, mp = 2 }, moonstow.Vector2(1, 2)
      local state = { bag = bag, slime = slime, at = at }
      local saved = { bag = { a = 3 }, slime = Slime { hp = 3 }, at = moonstow.Vector2(3, 4) }
      assert(stow:decode_into(state, stow:encode(saved), { merge = merge }))
      graphs.assert_same_shape(saved, state)
      assert.are.same({ { a = 1, b = 2 }, { hp = 1, mp = 2 }, 1 }, { bag, slime, at.x })
    end
  end)

  it("takes a member of any type in place of any other", function()
    local state = { a = 1, b = {}, c = door(1), d = print }
    assert(stow:decode_into(state, '{"a":{},"b":"text","c":false,"d":null}'))
    assert.are.same({ a = {}, b = "text", c = false, d = moonstow.json.null }, state)
  end)

  it("makes references to the root point at it", function()
    local saved, state = { child = {} }, {}
    saved.child.parent = saved
    assert(stow:decode_into(state, stow:encode(saved)))
    assert.are.equal(state, state.child.parent)
  end)

  it("keeps [] and {} apart", function()
    local state = { 1 }
    assert.are.equal("[]", stow:encode((stow:decode_into(state, "[]"))))
    assert.are.equal("{}", stow:encode((stow:decode_into(state, "{}"))))
  end)

  it("populates a component at the same place, under any key", function()
    local a, b, c, d = door(1), door(2), door(3), door(4)
    local state = { hall = { a }, [7] = b, [true] = { c }, ["\255"] = d, spare = Slime { door(5) } }
    local text, e = stow:encode(state), state.spare[1]
    a.angle, b.angle, c.angle, d.angle, e.angle = 0, 0, 0, 0, 0
    assert(stow:decode_into(state, text))
    local found = { state.hall[1], state[7], state[true][1], state["\255"], state.spare[1] }
    for angle, live in ipairs { a, b, c, d, e } do
      assert.are.equal(live, found[angle])
      assert.are.same({ angle = angle, creak = print }, live)
    end
  end)

  it("finds a shared component by any of its places", function()
    local saved, live = door(1), door(0)
    local state = { z = live }
    assert(stow:decode_into(state, stow:encode { a = saved, set = { [saved] = 1 }, z = saved }))
    assert.are.equal(live, state.a)
    assert.are.equal(1, state.set[live])
    assert.are.equal(1, live.angle)
  end)

  it("cannot make a component that it lacks", function()
    local text, state = stow:encode { door = door(1), gold = 1 }, { gold = 0 }
    contains(fails("FieldMapFailed", stow:decode(text)), "decode_into")
    assert.are.equal(
      "$.door",
      select(2, fails("FieldMapFailed", stow:decode_into(state, text))).path
    )
    assert.are.same({ gold = 0 }, state)
    local _, report = stow:decode_into(state, text, { strict = false })
    contains(report.warnings[1], "$.door: ")
    assert.are.same({ gold = 1 }, state)
  end)

  it("is as it was after a failure, and so are its components", function()
    local first, bag = door(1), {}
    local state = { a = first, bag = bag, z = door(2) }
    local text = '{"a":{"$type":"Door","angle":9},"new":1,"z":{"$type":"Door","angle":"x"}}'
    fails("FieldMapFailed", stow:decode_into(state, text))
    assert.are.same({ a = door(1), bag = {}, z = door(2) }, state)
    assert.is_true(state.a == first and state.bag == bag)
  end)

  it("refuses a file that holds no table", function()
    for _, text in ipairs { "1", "null", '"a"', '{"$number":"NaN"}' } do
      local state = { gold = 1 }
      fails("FieldMapFailed", stow:decode_into(state, text))
      assert.are.same({ gold = 1 }, state)
    end
  end)

  it("refuses a target that it could not fill", function()
    fails("InvalidArgument", stow:decode_into(nil, "{}"))
    fails("InvalidArgument", stow:decode_into("text", "{}"))
    contains(fails("TypeUnavailable", stow:decode_into(setmetatable({}, {}), "{}")), "stow:class")
  end)
end)

describe("a typed root", function()
  it("is written bare, and read by `type` or into an object", function()
    local text, vector = stow:encode(moonstow.Vector2(1, 2)), moonstow.Vector2()
    assert.are.equal('{"x":1.0,"y":2.0}', text)
    assert.are.equal(moonstow.Vector2(1, 2), (stow:decode(text, { type = "Vector2" })))
    assert.is_true(rawequal(vector, (stow:decode_into(vector, text))))
    assert.are.equal(moonstow.Vector2(1, 2), vector)
    assert.are.same({ x = 1, y = 2 }, (stow:decode(text)))
  end)

  it("may be a plain table that stands for the type", function()
    assert.are.equal('{"angle":1}', stow:encode({ angle = 1, other = 2 }, { type = "Door" }))
    local loaded = stow:decode_into({ other = 2 }, '{"angle":1,"more":3}', { type = "Door" })
    assert.are.same({ angle = 1, other = 2 }, loaded)
  end)

  it("is given the nearest spelling of an unknown type", function()
    local message = fails("TypeUnavailable", stow:decode("{}", { type = "Vectr2" }))
    assert.matches("did you mean 'Vector2'?", message, 1, true)
  end)

  it("must be of a type that has a converter, and not of another", function()
    contains(fails("TypeUnavailable", stow:encode({}, { type = "Gadget" })), "Gadget")
    contains(fails("TypeUnavailable", stow:decode("{}", { type = "Gadget" })), "Gadget")
    contains(fails("TypeUnavailable", stow:decode_into({}, "{}", { type = "gadget" })), "gadget")
    contains(fails("SerializationFailed", stow:encode(Slime {}, { type = "Door" })), "a Slime")
    fails("FieldMapFailed", stow:decode_into(door(1), '{"$type":"Slime"}'))
  end)

  it("fails even a tolerant load if nothing can be made of the file", function()
    fails("FieldMapFailed", stow:decode("[1]", { type = "Vector2", strict = false }))
    fails("TypeUnavailable", stow:decode('{"$type":"Gadget"}', { strict = false }))
  end)
end)

describe("a file", function()
  it("can be loaded and saved again in one expression", function()
    assert.are.equal('{"a":[],"b":{}}', stow:encode(stow:decode('{"a":[],"b":{}}')))
    assert.are.equal("[1]", moonstow.json.encode(stow:decode("[1]")))
    fails("InvalidArgument", stow:encode({}, { warnings = false }))
    fails("InvalidArgument", stow:encode({}, { warnings = {}, pretty = true }))
  end)

  it("may have comments only if the load is relaxed", function()
    local text = '{"angle":5, /* wide open */}'
    contains(fails("ParseError", stow:decode_into(door(1), text, { strict = false })), "comment")
    assert.are.equal(5, stow:decode_into(door(1), text, { relaxed = true }).angle)
    assert.are.same({ angle = 5 }, (stow:decode(text, { relaxed = true })))
  end)

  it("may refer forwards, by any ids", function()
    local value = stow:decode('[{"$ref":70},{"$ref":-2},{"a":1,"$id":70},[{"$list":-2},5]]')
    assert.are.same({ { a = 1 }, { 5 }, { a = 1 }, { 5 } }, value)
    assert.is_true(value[1] == value[3] and value[2] == value[4])
  end)

  it("can name nothing but a converter, and runs no code", function()
    local calls = 0
    rawset(_G, "Tripwire", function()
      calls = calls + 1
    end)
    package.preload.Tripwire = rawget(_G, "Tripwire")
    finally(function()
      package.preload.Tripwire = nil
      rawset(_G, "Tripwire", nil)
    end)
    for _, name in ipairs { "Tripwire", "Tripwire()", "_G.Tripwire", "__index", "int", "%s", "" } do
      local text = '{"a":{"$type":"' .. name .. '"},"b":1}'
      local message, details = fails("TypeUnavailable", stow:decode(text))
      assert.are.equal("$.a", details.path)
      contains(message, name .. " has no converter")
      local value, report = stow:decode(text, { strict = false })
      assert.are.same({ { b = 1 }, { message } }, { value, report.warnings })
    end
    assert.are.equal(0, calls)
  end)

  it("cannot set a metatable", function()
    local value = stow:decode('{"__index":{"a":1},"__metatable":1,"__gc":2}')
    assert.is_nil(getmetatable(value))
    assert.is_nil(value.a)
  end)

  it("leaves an item of an unknown type out of its place when tolerant", function()
    local text = '[1,{"$type":"Gadget"},3]'
    assert.are.same({ 1, 3 }, (stow:decode(text, { strict = false })))
    assert.are.same({ 1, 5, 3 }, (stow:decode_into({ 4, 5, 6 }, text, { strict = false })))
  end)

  for text, complaint in pairs {
    ['{"$ref":7}'] = "dangling reference",
    ['{"$ref":"1"}'] = '"$ref" must be an integer',
    ['{"$ref":1,"$id":1}'] = "only member",
    ['[{"$id":1},{"$id":1},{"$ref":1}]'] = "two values",
    ['{"$id":1.5}'] = '"$id" must be an integer',
    ['{"$id":1,"$id":2}'] = "twice",
    ['[1,{"$list":1}]'] = "head of a list",
    ['[{"$list":1.5}]'] = '"$list" must be an integer',
    ['{"$items":{}}'] = "must be a list",
    ['{"$pairs":[[1]]}'] = "a key and a value",
    ['{"$pairs":[[{"$number":"NaN"},1]]}'] = "cannot be NaN",
    ['{"$number":"12"}'] = "NaN, Infinity or -Infinity",
    ['{"$number":"NaN","a":1}'] = "only member",
    ['{"$bytes":1}'] = "must be a string",
    ['{"$type":1}'] = "must be a string",
    ['{"$root":1,"$deep":[]}'] = "top of the file",
    ['{"$live":1}'] = "unknown",
    ['{"$eval":"os.exit()"}'] = '"$eval" is unknown',
    ['{"$value":1}'] = '"$value"',
    ['{"$bound":true}'] = '"$bound"',
    ['{"$component":"Door"}'] = '"$component"',
    ['{"$scene":1}'] = '"$scene"',
    ['{"$prefab":"bat"}'] = '"$prefab"',
    ['{"$removed":["a"]}'] = '"$removed"',
  } do
    it("is refused for " .. text .. ", even when tolerant", function()
      for _, strict in ipairs { true, false } do
        local state, file = { gold = 1 }, '{"gold":2,\n"a":' .. text .. "}"
        local message, details =
          fails("ParseError", stow:decode_into(state, file, { strict = strict }))
        contains(message, complaint)
        assert.are.same({ "$.a", 2 }, { details.path:sub(1, 3), details.line })
        assert.are.same({ gold = 1 }, state)
      end
    end)
  end

  it("is refused for bytes that are not base64", function()
    contains(fails("FieldMapFailed", stow:decode('{"a":{"$bytes":"*"}}')), "$.a")
  end)

  it("never has an integer rounded in silence", function()
    local digits = graphs.HAS_INTEGERS and "18446744073709551617" or "9007199254740993"
    for _, text in ipairs { '{"a":%s}', '{"a":[-%s]}', '{"a":{"$pairs":[[%s,1]]}}' } do
      local message = fails("FieldMapFailed", stow:decode(text:format(digits)))
      contains(message, "hold exactly")
      assert.are.same(
        { message },
        select(2, stow:decode(text:format(digits), { strict = false })).warnings
      )
    end
    local exact = stow:decode("[9007199254740992,9223372036854775808,1e300]")
    assert.are.same({ 2 ^ 53, 2 ^ 63, 1e300 }, exact)
  end)
end)
