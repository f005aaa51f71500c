local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"
local rules = require "spec.support.rules"
local unnoted = require "spec.support.unnoted"

describe("a capture", function()
  local stow, calls
  before_each(function()
    stow, calls = moonstow.new(), {}
  end)

  local function watched(name, declaration)
    local new, class = rules.class(stow, name, declaration)
    class.__index = class
    for _, callback in ipairs { "on_serializing", "on_serialized" } do
      class[callback] = function(self)
        calls[#calls + 1] = callback:match("serializ(.*)") .. " " .. self.name
      end
    end
    return new
  end

  it("calls on_serializing once for an object of a scene that is not saved", function()
    local new, scene = watched("Thing"), stow:scene()
    local member, other = new { name = "member" }, new { name = "other" }
    scene:add("a", { member })
    assert(stow:encode { member, other })
    table.sort(calls)
    assert.are.same({ "ed member", "ed other", "ing member", "ing other" }, calls)
  end)

  it("calls it once for a component that was added to its object later", function()
    local new, scene, components = watched("Thing"), stow:scene(), {}
    scene:add("a", components)
    components[1] = new { name = "late" }
    local text = assert(stow:encode { components[1], { { scene } } })
    assert.are.same({ "ing late", "ed late" }, calls)
    rules.contains(text, '[{"$object":"a","$component":"Thing"},')
  end)

  it("takes all that is below an object before its on_serialized", function()
    local new = watched("Thing")
    local inner = new { name = "inner" }
    assert(stow:encode { new { name = "outer", below = { { inner } } }, new { name = "next" } })
    assert.are.same(
      { "ing outer", "ing inner", "ed inner", "ed outer", "ing next", "ed next" },
      calls
    )
  end)

  it("runs a getter once for an object that places of different kinds hold", function()
    local count = 0
    local function get()
      count = count + 1
      return count
    end
    local pet = rules.class(stow, "Pet", { fields = { { "n", "int", get = get } } }) {}
    local owner = rules.class(stow, "Owner", { fields = { { "pet", "Pet" } } }) { pet = pet }
    assert(stow:encode { owner, pet })
    assert.are.equal(1, count)
  end)

  it("is not misled by tables and keys that are collected while it runs", function()
    stow:register {
      type = "Cell",
      write = function(cell)
        collectgarbage()
        return { ["key" .. cell.n] = { cell.n } }
      end,
      read = function(data)
        return data
      end,
    }
    local Cell, cells = {}, {}
    stow:bind("Cell", Cell)
    for n = 1, 60 do
      cells[n] = { setmetatable({ n = n }, Cell) }
    end
    for n, cell in ipairs(assert(stow:decode(assert(stow:encode(cells))))) do
      assert.are.same({ ["key" .. n] = { n } }, cell[1])
    end
  end)

  it("keeps what it has met, though a getter takes it out of the state", function()
    local state = {}
    local function get()
      state.rest = nil
      collectgarbage()
      return 1
    end
    state.first = rules.class(stow, "Thief", { fields = { { "n", "int", get = get } } }) {}
    state.rest = { { { "deep" } } }
    rules.contains(assert(stow:encode(state)), '"rest":[[["deep"]]]')
  end)

  it("reads a list whose length has been asked for, and one that lies in the hash part", function()
    local grown, backwards = {}, {}
    for i = 1, 9 do
      grown[i], backwards[10 - i] = i, 10 - i
    end
    assert.are.equal(9, #grown)
    grown[16] = 16
    assert.are.equal(
      '{"$items":[1,2,3,4,5,6,7,8,9],"$pairs":[[16,16]]}',
      unnoted(stow:encode(grown))
    )
    assert.are.equal("[1,2,3,4,5,6,7,8,9]", stow:encode(backwards))
  end)

  it("reads tables directly just where the build and the VM allow it", function()
    local expected = os.getenv("MOONSTOW_EXPECT_DIRECT")
    if not expected then
      return pending("MOONSTOW_EXPECT_DIRECT is not set")
    end
    assert.are.equal(expected, tostring(moonstow._require("moonstow.native").reads_directly))
  end)
end)

describe("a background save", function()
  local place = new_place()

  it("holds the state as it was when the call returned", function()
    local saves, state = place.slots(), { name = ("x"):rep(300), list = { 1, 2 } }
    local job = assert(saves:save_async("a", state))
    state.name, state.list[1] = nil, 9
    collectgarbage()
    assert(job:wait())
    assert.are.same({ name = ("x"):rep(300), list = { 1, 2 } }, assert(saves:load("a")))
  end)

  it("fails at once, with the path, on what only formatting can find", function()
    local saves, Holder = place.slots(), {}
    place.stow:class("Holder", Holder, { fields = { { "to", "ref" } } })
    local holder = setmetatable({ to = {} }, Holder)
    for path, value in pairs { ["$.a.to"] = { a = holder }, ["$.f"] = { f = print } } do
      local _, details = fails("SerializationFailed", saves:save_async("a", value))
      assert.are.equal(path, details.path)
    end
  end)
end)

describe("a value type that is met twice", function()
  it("shares the object that it refers to", function()
    local stow, World, Handle = moonstow.new(), {}, {}
    stow:class("World", World)
    stow:register {
      type = "Handle",
      metatable = Handle,
      value = true,
      write = function(handle, ctx)
        return { world = ctx:write(handle.world, "World") }
      end,
      read = function(data, _, ctx)
        return setmetatable({ world = ctx:get(data, "world", "World") }, Handle)
      end,
    }
    local handle = setmetatable({ world = setmetatable({}, World) }, Handle)
    local loaded = assert(stow:decode(assert(stow:encode { handle, handle })))
    assert.are.equal(loaded[1].world, loaded[2].world)
  end)
end)

describe("a table with a named metatable", function()
  it("comes back at any length", function()
    local stow = moonstow.new()
    local list = setmetatable({}, stow:resource("Stack", {}))
    for length = 1, 300 do
      list[length] = length
      assert.are.same({ list }, (stow:decode(stow:encode { list })))
    end
  end)
end)
