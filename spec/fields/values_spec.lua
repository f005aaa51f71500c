local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local thing_with = require "spec.support.fields"
local unnoted = require "spec.support.unnoted"

local V2, V3 = moonstow.Vector2, moonstow.Vector3
local TEXT = '{"v":{"x":3.0,"y":4.0}}'

-- Userdata of a host's, whose members live in `state`.
local function foreign(state)
  local object = io.tmpfile()
  object:close()
  debug.setmetatable(object, { __index = state, __newindex = state })
  return object
end

describe("a field of a value type", function()
  local thing, Vec
  before_each(function()
    thing, Vec = thing_with { { "v", "Vector2" }, { "list", "list", of = "Vector2" } }, {}
  end)

  it("replaces a table that keeps its numbers as items, and fills a proxy", function()
    local places, state = { x = 1, y = 2 }, { x = 1, y = 2 }
    function Vec.__index(vector, name)
      return rawget(vector, places[name])
    end
    function Vec.__newindex(vector, name, number)
      rawset(vector, places[name], number)
    end
    local shared = setmetatable({ 1, 2 }, Vec)
    local loaded = thing:load({ v = shared }, TEXT).v
    assert.are.same({ { 1, 2 }, { 3, 4 } }, { shared, loaded })
    assert.are.equal(Vec, getmetatable(loaded))

    local proxy = setmetatable({ 7, 8 }, { __index = state, __newindex = state })
    assert.are.equal(proxy, thing:load({ v = proxy }, TEXT).v)
    assert.are.same({ x = 3, y = 4 }, state)
  end)

  it("takes a diff in which nothing has changed", function()
    local stow, vector = moonstow.new(), V2(3, 4)
    local text = assert(stow:encode(vector, { base = V2(3, 4) }))
    assert(stow:decode_into(vector, text))
    assert.are.same({ 3, 4 }, { vector.x, vector.y })
  end)

  it("is written from anything with the right members", function()
    local inherited = setmetatable({}, { __index = { x = 3, y = 4 } })
    local forms = { V2(3, 4), V3(3, 4, 5), { x = 3, y = 4 }, inherited, foreign(inherited) }
    for _, live in ipairs(forms) do
      assert.are.equal(TEXT, unnoted(thing:encode { v = live }))
    end
  end)

  it("fails a save without them", function()
    for _, live in ipairs { { x = 1 }, { x = 1, y = "2" }, { 1, 2 }, 5, moonstow.Color() } do
      rules.contains(
        fails("SerializationFailed", thing:encode { v = live }),
        "$.v: expected a Vector2"
      )
    end
  end)

  it("is replaced by one of the same form", function()
    for _, old in ipairs { V2(1, 2), { x = 1, y = 2 }, setmetatable({ x = 1, y = 2 }, Vec) } do
      local new = thing:load({ v = old }, TEXT).v
      assert.are.same({ 1, 2, 3, 4 }, { old.x, old.y, new.x, new.y })
      assert.are.equal(getmetatable(old), getmetatable(new))
    end
  end)

  it("is left alone if it is equal, but not for the other zero", function()
    for _, old in ipairs { V2(3, 4), { x = 3, y = 4 } } do
      assert.is_true(rawequal(old, thing:load({ v = old }, TEXT).v))
    end
    assert.are.equal(-math.huge, 1 / thing:load({ v = V2() }, '{"v":{"x":-0.0}}').v.x)
  end)

  it("is our userdata when there is no live one", function()
    assert.are.equal(V2(3, 4), thing:load({}, TEXT).v)
  end)

  it("is made by `create` of its binding", function()
    local function create()
      return setmetatable({ made = true }, Vec)
    end
    thing.stow:bind("Vector2", Vec, { create = create })
    local old = setmetatable({ x = 1, y = 2 }, Vec)
    assert.are.same({ x = 3, y = 4, made = true }, thing:load({ v = old }, TEXT).v)
    assert.are.same({ x = 1, y = 2 }, old)
    assert.are.equal(V2(3, 4), thing:load({ v = V2() }, TEXT).v)
  end)

  it("is filled and assigned back if it is foreign and cannot be made", function()
    local state, assigned = { x = 1, y = 2 }, {}
    local owner = setmetatable({}, { __index = { v = foreign(state) }, __newindex = assigned })
    thing:load(owner, TEXT)
    assert.are.same({ x = 3, y = 4 }, state)
    assert.are.equal(owner.v, assigned.v)
  end)

  it("takes a missing member from the live one, else 0", function()
    assert.are.equal(V2(1, 4), thing:load({ v = V2(1, 2) }, '{"v":{"y":4,"z":5}}').v)
    assert.are.equal(V2(0, 4), thing:load({}, '{"v":{"y":4}}').v)
  end)

  it("refuses what has none of its members", function()
    for _, text in ipairs { '{"r":1}', "{}", "[3,4]", "3", '{"$type":"Color","r":1}' } do
      thing:refuses({ v = V2(1, 2) }, '{"v":' .. text .. "}", "$.v")
    end
  end)

  it("keeps a number that is wrong when tolerant", function()
    thing:refuses({ v = V2(1, 2) }, '{"v":{"x":"far"}}', "$.v.x")
    assert.are.equal(V2(1, 4), thing:decode_into({ v = V2(1, 2) }, '{"v":{"x":[],"y":4}}', false).v)
  end)

  it("gives the new items of a list the form of the old", function()
    local live = { list = { setmetatable({ x = 1, y = 2 }, Vec) } }
    thing:load(live, '{"list":[{"x":3},{"y":4}]}')
    assert.are.same({ { x = 3, y = 2 }, { x = 0, y = 4 } }, live.list)
    assert.are.equal(Vec, getmetatable(live.list[2]))
  end)

  it("is stored in full each time that it is met", function()
    local one = V2(3, 4)
    local text = '{"v":{"x":3.0,"y":4.0},"list":[{"x":3.0,"y":4.0}]}'
    assert.are.equal(text, thing:encode { v = one, list = { one } })
  end)
end)

describe("a value type in an untyped place", function()
  it("comes back in the form that it had, and as shared as it was", function()
    local stow, Vec = moonstow.new(), {}
    stow:bind("Vector2", Vec)
    local bound, ours = setmetatable({ x = 1.5, y = 2.5 }, Vec), V2(3, 4)
    local value = { bound, ours, bound, ours }
    local populated = stow:decode_into({}, stow:encode(value))
    for _, copy in ipairs { rules.reloaded(stow, value), populated } do
      graphs.assert_same_shape(value, copy)
      assert.is_true(rawequal(copy[2], copy[4]))
    end
  end)
end)

describe("a value type that holds others", function()
  local thing = thing_with { { "v", "Bounds" } }

  it("follows the same rules at each level", function()
    local center, size = { x = 1, y = 2, z = 3 }, V3(4, 5, 6)
    local old = { center = center, size = size }
    assert.are.equal(old, thing:load({ v = old }, thing:encode { v = old }).v)
    local new = thing:load({ v = old }, '{"v":{"center":{"y":9}}}').v
    assert.are.same({ center = { x = 1, y = 9, z = 3 }, size = size }, new)
    assert.are.same({ center = { x = 1, y = 2, z = 3 }, size = V3(4, 5, 6) }, old)
    assert.are.equal(moonstow.Bounds(V3(), V3(1, 0, 0)), thing:load({}, '{"v":{"size":{"x":1}}}').v)
  end)

  it("refuses what has none of its members", function()
    thing:refuses({ v = moonstow.Bounds() }, '{"v":{"x":1}}', "$.v")
    thing:refuses({ v = moonstow.Bounds() }, '{"v":7}', "$.v")
    thing:refuses({ v = moonstow.Bounds() }, '{"v":{"size":7}}', "$.v.size")
    fails("SerializationFailed", thing:encode { v = { center = V3() } })
  end)

  it("may be a game's own", function()
    local cells, Cell = thing_with { { "v", "Cell" } }, {}
    local fields = { { "row", "int" }, { "offset", "Vector2" } }
    cells.stow:register { type = "Cell", value = true, metatable = Cell, fields = fields }
    local live = { v = setmetatable({ row = 1, offset = V2(1, 2) }, Cell) }
    assert.are.equal('{"v":{"row":1,"offset":{"x":1.0,"y":2.0}}}', cells:encode(live))
    graphs.assert_same_shape(live, cells:load({}, cells:encode(live)))
  end)
end)
