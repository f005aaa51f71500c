local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local thing_with = require "spec.support.fields"

local function with_last(...)
  local fields = { ... }
  fields[#fields + 1] = { "last", "int" }
  return thing_with(fields)
end

local function fail_after(thing, object, members)
  local text = "{" .. members .. ',"last":"wrong"}'
  local _, details = fails("FieldMapFailed", thing:decode_into(object, text))
  assert.are.equal("$.last", details.path)
end

local function copy_of(object)
  local copy = {}
  for key, value in pairs(object) do
    copy[key] = value
  end
  return copy
end

describe("a failed load", function()
  local FIELDS = {
    { "bool", "bool", false, "true" },
    { "int", "int", 1.0, "2" },
    { "whole", "float", 1, "2.5" },
    { "zero", "float", graphs.NEGATIVE_ZERO, "0" },
    { "nan", "float", graphs.NAN, "0" },
    { "absent", "string", nil, '"new"' },
    { "cleared", "any", {}, "null" },
    { "asset", "asset", "old", '"new"' },
    { "table", "Vector2", { x = 1, y = 2 }, '{"x":3}' },
    { "ours", "Vector2", moonstow.Vector2(1, 2), '{"x":3}' },
    { "bounds", "Bounds", moonstow.Bounds(), '{"size":{"x":3}}' },
  }

  for _, form in ipairs { "table", "proxy" } do
    it("gives each member of a " .. form .. " the very value that it had", function()
      local fields, state, members = { { "last", "int" } }, {}, {}
      for i, field in ipairs(FIELDS) do
        table.insert(fields, i, { field[1], field[2] })
        state[field[1]], members[i] = field[3], ('"%s":%s'):format(field[1], field[4])
      end
      local proxy = setmetatable({}, { __index = state, __newindex = state })
      fail_after(thing_with(fields), form == "table" and state or proxy, table.concat(members, ","))
      for _, field in ipairs(FIELDS) do
        assert.is_true(graphs.identical(field[3], state[field[1]]), field[1])
      end
      assert.are.same({ 1, 1, 0 }, { state.table.x, state.ours.x, state.bounds.size.x })
    end)
  end

  it("does not leave a class's default behind as a member", function()
    for _, set in ipairs { false, true } do
      local thing = with_last(
        { "speed", "int" },
        { "hp", "int" },
        { "x", "int", set = set and "setX" or nil }
      )
      local object = setmetatable({ hp = 1 }, { __index = { speed = 1, hp = 1 } })
      fail_after(thing, object, '"speed":2,"hp":2')
      assert.are.same({ hp = 1 }, copy_of(object))
    end
  end)

  it("undoes a setter that raises halfway, and what it did to other members", function()
    local function set(object, value)
      object.v, object.other = value, value
      assert(value < 10, "too hot")
    end
    local thing = thing_with { { "first", "int" }, { "v", "int", set = set }, { "other", "int" } }
    for _, strict in ipairs { true, false } do
      local object = { first = 1, v = 2, other = 3 }
      local message =
        fails("FieldMapFailed", thing:decode_into(object, '{"first":5,"v":50}', strict))
      assert.matches("^%$%.v: .*too hot", message)
      assert.are.same({ first = 1, v = 2, other = 3 }, object)
    end
  end)

  it("goes on undoing past a setter that always raises", function()
    local thing = thing_with { { "a", "int" }, { "v", "int", set = error }, { "z", "int" } }
    local object = { a = 1, v = 2, z = 3 }
    fails("FieldMapFailed", thing:decode_into(object, '{"a":4,"v":5,"z":6}'))
    assert.are.same({ a = 1, v = 2, z = 3 }, object)
  end)

  it("restores a value whose getter hands out a view of its owner", function()
    local function get(object)
      return object.view
    end
    local function set(object, value)
      object.view.x, object.view.y = value.x, value.y
    end
    for _, view in ipairs { { x = 1, y = 2 }, moonstow.Vector2(1, 2) } do
      fail_after(with_last { "v", "Vector2", get = get, set = set }, { view = view }, '"v":{"x":9}')
      assert.are.same({ 1, 2 }, { view.x, view.y })
    end
  end)

  it("restores a list whose setter refills the table that its getter hands out", function()
    local function set(object, items)
      local copy = copy_of(items)
      for i = 1, math.max(#copy, #object.v) do
        object.v[i] = copy[i]
      end
    end
    local object = { v = { 1, 2, 3 } }
    fail_after(with_last { "v", "list", of = "int", set = set }, object, '"v":[9]')
    assert.are.same({ 1, 2, 3 }, object.v)
  end)

  it("restores a large list that the setters of two fields refill", function()
    local function set(object, items)
      object.a[1] = items[1]
    end
    local list = { string.byte(("x"):rep(100), 1, -1) }
    local thing = with_last(
      { "a", "list", of = "int", set = set },
      { "b", "list", of = "int", set = set }
    )
    local object = { a = list, b = list }
    fail_after(thing, object, '"a":[1],"b":[2]')
    assert.is_true(object.a == list and object.b == list and list[1] == list[2])
  end)

  it("leaves a setter's field pointing at a table that the load was filling", function()
    local stow, fields = moonstow.new(), { { "owner", "any", set = "setOwner" } }
    local new_pet, Pet = rules.class(stow, "Pet", { behaviour = true, fields = fields })
    function Pet.on_deserialized()
      error("not now")
    end
    local state = { gold = 1 }
    state.pet = new_pet { owner = state }
    local text = assert(stow:encode(state))
    state.gold = 2
    fails("FieldMapFailed", stow:decode_into(state, text))
    assert.is_true(state.pet.owner == state and state.gold == 2)
  end)

  it("hands a setter the very list that it had, if nothing changed that", function()
    local list = { graphs.NAN }
    local object = { v = list }
    fail_after(with_last { "v", "list", of = "float", set = "setV" }, object, '"v":[9]')
    assert.are.equal(list, object.v)
  end)

  it("restores a component that was populated twice", function()
    local thing = with_last({ "a", "Thing" }, { "b", "Thing" })
    local inner = { last = 1 }
    fail_after(thing, { a = inner, b = inner }, '"a":{"last":2},"b":{"last":2}')
    assert.are.same({ last = 1 }, inner)
  end)

  it("reloads an object with `read` from what its `write` gave", function()
    local thing, reads = with_last { "v", "Bag" }, {}
    thing.stow:register {
      type = "Bag",
      write = function(bag)
        return { items = bag.items }
      end,
      read = function(data, bag)
        reads[#reads + 1] = table.concat(data.items)
        for i = 1, math.max(#data.items, #bag.items) do
          bag.items[i] = assert(data.items[i] ~= "bomb", "it exploded") and data.items[i]
        end
        return bag
      end,
    }
    local items = { "a", "b" }
    local object = { v = { items = items } }
    fail_after(thing, object, '"v":{"items":["c"]}')
    assert.are.same({ "c", "ab" }, reads)
    local text = '{"v":{"items":["c","bomb"]}}'
    rules.contains(fails("FieldMapFailed", thing:decode_into(object, text)), "it exploded")
    assert.are.equal(items, object.v.items)
    assert.are.same({ "a", "b" }, items)
  end)

  it("restores an open instance, and a value that was the target itself", function()
    local stow = moonstow.new()
    local slime, at = rules.class(stow, "Slime") { hp = 1, bag = {} }, moonstow.Vector2(1, 2)
    local before = copy_of(slime)
    fails("ParseError", stow:decode_into(slime, '{"hp":2,"new":3,"z":{"$ref":1}}'))
    fails("FieldMapFailed", stow:decode_into(at, '{"x":5,"y":"wrong"}'))
    assert.is_true(slime.hp == 1 and slime.bag == before.bag and slime.new == nil)
    assert.are.equal(moonstow.Vector2(1, 2), at)
  end)

  it("calls no setter if the text is not JSON", function()
    local set = spy.new(rawset)
    local function counted(object, value)
      set(object, "v", value)
    end
    fails("ParseError", thing_with({ { "v", "int", set = counted } }):decode_into({}, '{"v":1,'))
    assert.spy(set).was_not_called()
  end)
end)
