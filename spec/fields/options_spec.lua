local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local thing_with = require "spec.support.fields"
local unnoted = require "spec.support.unnoted"

local contains = rules.contains

describe("a field list", function()
  local thing = thing_with { { "z", "int" }, { "a", "string" }, { "m", "bool" } }

  it("writes its own members in order, and lists those that are nil", function()
    assert.are.equal('{"z":1,"a":"x","m":false}', thing:encode { a = "x", m = false, z = 1, b = 2 })
    assert.are.equal('{"$nil":["z","m"],"a":"x"}', thing:encode { a = "x" })
    assert.are.equal('{"$nil":["z","a","m"]}', thing:encode {})
  end)

  it("keeps a member that is missing or null, and ignores unknown ones", function()
    local loaded = thing:load({ z = 1, a = "x", own = 1 }, '{"new":[{"z":9}],"a":null,"m":true}')
    assert.are.same({ z = 1, a = "x", m = true, own = 1 }, loaded)
  end)

  it("applies members in its own order, through __index and __newindex", function()
    local state, order = { z = 0 }, {}
    local proxy = setmetatable({}, {
      __index = state,
      __newindex = function(_, name, value)
        state[name], order[#order + 1] = value, name
      end,
    })
    thing:load(proxy, '{"m":true,"a":"x","\\u007a":1}')
    assert.are.same({ "z", "a", "m" }, order)
    assert.are.equal('{"z":1,"a":"x","m":true}', thing:encode(proxy))
  end)

  it("may have names that are long or need escapes", function()
    local long = ("n"):rep(100)
    local odd = thing_with { { "a.b", "int" }, { 'a"\n', "int" }, { long, "int" }, { "é", "int" } }
    local live = { ["a.b"] = 1, ['a"\n'] = 2, [long] = 3, ["é"] = 4 }
    assert.are.same(live, odd:load({}, odd:encode(live)))
  end)

  it("refuses a root that is no object", function()
    for _, text in ipairs { "[1]", "1", '"a"', "null" } do
      contains(fails("FieldMapFailed", thing:decode_into({}, text)), "$: expected a Thing")
    end
    contains(fails("SerializationFailed", thing:encode(1)), "expected a Thing")
  end)

  it("says what it expected, what it found, and where", function()
    local message, details = fails("FieldMapFailed", thing:decode_into({}, '{\n  "z": "wide"}'))
    assert.are.equal(
      '$.z: expected an integer, found the string "wide" (line 2, column 8)',
      message
    )
    assert.are.same({ code = "FieldMapFailed", path = "$.z", line = 2, column = 8 }, details)
    message, details = fails("SerializationFailed", thing:encode { z = 1, a = 2.5 })
    assert.are.equal("$.a: expected a string, found the number 2.5", message)
    assert.are.same({ code = "SerializationFailed", path = "$.a" }, details)
  end)

  it("loads the rest when tolerant, and warns in the order of the text", function()
    local loaded, report = thing:decode_into({ z = 1, m = true }, '{"m":0,"a":"x","z":[]}', false)
    assert.are.same({ z = 1, a = "x", m = true }, loaded)
    assert.are.same({
      "$.m: expected true or false, found the number 0 (line 1, column 6)",
      "$.z: expected an integer, found a list (line 1, column 20)",
    }, report.warnings)
  end)
end)

describe("the field option", function()
  it("get or set is a method's name, and falls back to the member", function()
    local thing = thing_with { { "v", "int", get = "getV", set = "setV" } }
    local object = { hidden = 1 }
    function object:getV()
      return self.hidden
    end
    function object:setV(value)
      self.hidden = value
    end
    assert.are.equal('{"v":2}', thing:encode(thing:load(object, '{"v":2}')))
    assert.are.same({ 2 }, { object.hidden, object.v })
    assert.are.equal('{"v":3}', thing:encode(thing:load({}, '{"v":3}')))
  end)

  it("get or set is a function", function()
    local function get(object)
      return object.half * 2
    end
    local function set(object, value)
      object.half = value / 2
    end
    local thing = thing_with { { "v", "int", get = get, set = set } }
    assert.are.equal('{"v":4}', thing:encode { half = 2 })
    assert.are.same({ half = 3 }, thing:load({ half = 2 }, '{"v":6}'))
  end)

  it("get fails with the field's path if it raises", function()
    local function get()
      error("the body is destroyed", 0)
    end
    local thing = thing_with { { "v", "int", get = get } }
    assert.are.equal("$.v: the body is destroyed", (fails("SerializationFailed", thing:encode {})))
    contains(
      fails("FieldMapFailed", thing:decode_into({}, '{"v":1}')),
      "$.v: the body is destroyed"
    )
  end)

  it("was reads former names, the current one and then the first winning", function()
    local thing = thing_with { { "gold", "int", was = { "coins", "money" } } }
    assert.are.same({ gold = 1 }, thing:load({}, '{"money":1}'))
    assert.are.same({ gold = 2 }, thing:load({}, '{"money":1,"coins":2}'))
    assert.are.same({ gold = 3 }, thing:load({}, '{"coins":2,"gold":3}'))
    thing:refuses({}, '{"coins":"x"}', "$.coins")
  end)

  it("optional stores nil as null and restores it, as ref and any always do", function()
    local thing = thing_with {
      { "a", "int", optional = true },
      { "b", "Vector2", optional = true },
      { "c", "ref" },
      { "d", "any" },
    }
    local text = '{"a":null,"b":null,"c":null,"d":null}'
    assert.are.equal(text, thing:encode {})
    assert.are.same({}, thing:load({ a = 1, b = {}, c = {}, d = 1 }, text))
    assert.are.same({ a = 1, d = 1 }, thing:load({ a = 1, d = 1 }, "{}"))
  end)

  it("editor_only is written and read only by an editor", function()
    local fields = { { "v", "int", editor_only = true } }
    assert.are.equal("{}", thing_with(fields):encode { v = 1 })
    assert.are.same({}, thing_with(fields):load({}, '{"v":1}'))
    local editor = thing_with(fields, { editor = true })
    assert.are.equal('{"v":1}', editor:encode(editor:load({}, '{"v":1}')))
  end)

  it("write_only is neither applied nor checked", function()
    local thing = thing_with { { "v", "int", write_only = true } }
    assert.are.equal('{"v":1}', thing:encode(thing:load({ v = 1 }, '{"v":"x"}')))
  end)

  local function is_on(object)
    return object.on
  end

  it("write_if decides on the save only, before the getter runs", function()
    local function get(object)
      return assert(object.on) and object.v
    end
    local thing = thing_with { { "v", "int", write_if = is_on, get = get } }
    assert.are.equal('{"v":1}', thing:encode { on = true, v = 1 })
    assert.are.equal("{}", thing:encode { v = 1 })
    assert.are.same({ v = 2 }, thing:load({}, '{"v":2}'))
  end)

  it("apply_if decides on the load only, after the earlier fields", function()
    local thing = thing_with { { "on", "bool" }, { "v", "int", apply_if = is_on } }
    assert.are.equal('{"v":1}', unnoted(thing:encode { v = 1 }))
    assert.are.equal(2, thing:load({ on = false, v = 1 }, '{"v":2,"on":true}').v)
    assert.are.equal(1, thing:load({ on = true, v = 1 }, '{"v":2,"on":false}').v)
  end)
end)

describe("a field whose kind is a type", function()
  local thing, Wheel, Key
  before_each(function()
    thing = thing_with { { "v", "Wheel" }, { "wheels", "list", of = "Wheel" }, { "key", "Key" } }
    Wheel = {}
    thing.stow:register { type = "Wheel", metatable = Wheel, fields = { { "size", "int" } } }
    Key = rules.class(thing.stow, "Key", { fields = { { "opens", "int" }, { "worn", "int" } } })
  end)

  local function wheel(size)
    return setmetatable({ size = size }, Wheel)
  end

  it("stores it bare, and takes a plain table for it", function()
    local live = { v = wheel(1), wheels = { { size = 2, other = 0 } }, key = Key { opens = 3 } }
    assert.are.equal(
      '{"v":{"size":1},"wheels":[{"size":2}],"key":{"opens":3}}',
      unnoted(thing:encode(live))
    )
  end)

  it("populates a component, also in a list", function()
    local first, second = wheel(1), wheel(2)
    local live = { v = first, wheels = { second, wheel(3) } }
    thing:load(live, '{"v":{"size":5},"wheels":[{"size":6}]}')
    assert.is_true(live.v == first and live.wheels[1] == second)
    assert.are.same({ v = { size = 5 }, wheels = { { size = 6 } } }, live)
  end)

  it("cannot make a component", function()
    contains(thing:refuses({}, '{"v":{"size":5}}', "$.v"), "cannot be made from nothing")
    thing:refuses({ wheels = { wheel(1) } }, '{"wheels":[{},{}]}', "$.wheels[2]")
  end)

  it("populates the components around a wrong one when tolerant", function()
    local live = { wheels = { wheel(1), wheel(2), wheel(3) } }
    local _, report = thing:decode_into(live, '{"wheels":[{"size":5},"flat",{"size":7}]}', false)
    assert.are.same({ wheels = { wheel(5), wheel(2), wheel(7) } }, live)
    assert.are.equal(1, #report.warnings)
  end)

  it("replaces what can be made", function()
    local old = Key { opens = 1, worn = 1 }
    local key = thing:load({ key = old }, '{"key":{"opens":2}}').key
    assert.are.same({ { opens = 1, worn = 1 }, { opens = 2 } }, { old, key })
    assert.are.equal(getmetatable(old), getmetatable(key))
  end)

  it("keeps the live value of a wrong member of what it replaces when tolerant", function()
    local live = { key = Key { opens = 1, worn = 1 } }
    assert(thing:decode_into(live, '{"key":{"opens":"x","worn":2}}', false))
    assert.are.same({ opens = 1, worn = 2 }, live.key)
  end)

  it("refuses an object of another type, and names it", function()
    local message = fails("SerializationFailed", thing:encode { v = Key {} })
    assert.are.equal("$.v: expected a Wheel, found a Key", message)
    message = thing:refuses({ v = wheel(1) }, '{"v":{"$type":"Key"}}', "$.v")
    contains(message, "expected a Wheel, found a Key")
  end)

  it("refuses a reference to anything of another type", function()
    local pair = thing_with { { "first", "any" }, { "v", "Key" } }
    rules.class(pair.stow, "Key", { fields = { { "opens", "int" } } })
    for _, first in ipairs { '[{"$list":1},1]', '{"$id":1,"$type":"Vector2","x":1}' } do
      pair:refuses({}, '{"first":' .. first .. ',"v":{"$ref":1}}', "$.first")
    end
  end)
end)

describe("an object's type", function()
  it("is stored in an untyped place, however it was found", function()
    local function type_of(object)
      return rawget(object, "kind")
    end
    local function match(object)
      return object.matches
    end
    local stow, Bound = moonstow.new { host = { type_of = type_of } }, { __name = "Named" }
    stow:bind("Bound", Bound)
    for _, name in ipairs { "Bound", "Hosted", "Named", "Matched" } do
      stow:register { type = name, fields = {}, match = name == "Matched" and match or nil }
    end
    local Named, Other = { __name = "Named" }, {}
    local stored = rules.stored(stow, {
      setmetatable({ kind = "Hosted", matches = true }, Bound),
      setmetatable({ matches = true }, Named),
      setmetatable({ kind = "Hosted", matches = true }, Named),
      setmetatable({ matches = true }, Other),
      setmetatable({ kind = "Hosted" }, Other),
      { matches = true },
      {},
    })
    for i, name in ipairs { "Bound", "Named", "Hosted", "Matched", "Hosted", "Matched", false } do
      assert.are.equal(name, stored[i]["$type"] or false)
    end
  end)
end)
