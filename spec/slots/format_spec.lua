-- The files in spec/fixtures/format1 are what players have on their disks. Never write them again.
local game = require "spec.support.game"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"
local unnoted = require "spec.support.unnoted"

local DIR, KEY = "spec/fixtures/format1", "format 1"

local function assert_lua_data(value)
  assert.are.same({ true, -7, 0.1, "é\n", {} }, value.plain)
  assert.are.same(
    { "a", "b", [0] = 1 / 0, [true] = -1 / 0, ["\255"] = "\0\254", ["$key"] = 1 },
    value.odd
  )
  assert.are_not.equal(value.nan, value.nan)
  assert.are.equal(value, value.loop)
  assert.are.equal(value.plain, value.again)
  assert.are.equal(moonstow.Color(1, 0.5, 0, 1), value.tint)
end

describe("a file of format 1", function()
  local place = new_place()

  -- The files were written by a Lua that has floats, and writes them as such.
  local function assert_saves_the_same(slot, value, stow)
    local file = assert(io.open(DIR .. "/" .. slot .. ".save", "rb"))
    local data = file:read("*a"):match('^.-"data":(.*),"checksum":"[^"]*"}%s*$')
    file:close()
    local text = unnoted((stow or place.stow):encode(value))
    if not math.type then
      data, text = data:gsub("%.0%f[%D]", ""), text:gsub("%.0%f[%D]", "")
    end
    assert.are.equal(data, text)
  end

  local function load(slot, options, stow, target)
    options.dir = DIR
    local saves = place.slots(options, stow)
    if target then
      return (assert(saves:load_into(slot, target)))
    end
    return assert(saves:load(slot)), saves:meta(slot)
  end

  for slot in ("compact pretty compressed encrypted compressed-encrypted"):gmatch("%S+") do
    local key = slot:find("encrypted") and KEY or nil
    local declare = key and place.it_with_key or it
    declare("opens if it is " .. slot, function()
      local value, meta = load(slot, { version = 3, key = key })
      assert_lua_data(value)
      assert.are.same({ chapter = 3 }, meta)
      assert_saves_the_same("compact", value)
    end)
  end

  it("opens if it is flattened", function()
    local node, length = load("deep", {}), 0
    assert_saves_the_same("deep", node)
    while node do
      length = length + 1
      assert.are.equal(length, node.n)
      node = node.next
    end
    assert.are.equal(200, length)
  end)

  it("opens if its root has a type, with every kind of field", function()
    local Record = {}
    place.stow:class("Record", Record, {
      fields = {
        { "on", "bool" },
        { "count", "int" },
        { "layers", "mask" },
        { "speed", "float" },
        { "blob", "bytes" },
        { "born", "datetime" },
        { "mood", "enum", values = { Calm = 0, Angry = 1 } },
        { "axes", "flags", values = { X = 1, Y = 2 } },
        { "sound", "asset" },
        { "path", "list", of = "Vector2" },
        { "stock", "map", of = "int" },
        { "area", "Bounds" },
        { "extra", "any" },
        { "friend", "ref" },
      },
    })
    local record = load("fields", {}, nil, setmetatable({ mood = 0, axes = 0, sound = "" }, Record))
    local center, size = moonstow.Vector3(1, 2, 3), moonstow.Vector3(4, 5, 6)
    assert.are.same({
      on = true,
      count = -3,
      layers = 5,
      speed = 2.5,
      blob = "\0\255",
      born = 1000000000,
      mood = 1,
      axes = 3,
      sound = "roar",
      path = { moonstow.Vector2(1, 2) },
      stock = { coal = 2 },
      area = moonstow.Bounds(center, size),
      extra = { "ally" },
      friend = { "ally" },
    }, record)
    assert.are.equal(record.extra, record.friend)
    assert_saves_the_same("fields", record)
  end)

  it("opens if it holds a scene, classes and a texture", function()
    local stow = game.engine()
    local state = load("game", {}, stow, game.state(stow, 2))
    assert.are.equal(stow:encode(game.state(stow, 1)), stow:encode(state))
    assert_saves_the_same("game", state, stow)
  end)

  it("opens if it is a scene with twins, references and destroyed objects", function()
    local Link = {}
    place.stow:class("Link", Link, { fields = { { "to", "ref" } } })
    local scene, door = place.stow:scene(), {}
    local first, second = setmetatable({}, Link), setmetatable({}, Link)
    scene:add("door", { first, second }, { object = door })
    scene:add("coin", { setmetatable({}, Link) })
    load("scene", {}, nil, scene)
    assert.are.equal(second, first.to)
    assert.are.equal(door, second.to)
    assert.is_nil(scene:get("coin"))
  end)

  it("opens if it has two scenes, a destroyed object, and types that are not fields", function()
    local stow, Point, Tag = place.stow, {}, {}
    stow:bind("Vector2", Point)
    stow:register {
      type = "Tag",
      metatable = Tag,
      write = function(tag)
        return tag.text
      end,
      read = function(text)
        return setmetatable({ text = text }, Tag)
      end,
    }
    local inside, outside, well = stow:scene(), stow:scene(), {}
    outside:add("well", {}, { object = well })
    local state = load("markers", {}, nil, { inside = inside, outside = outside, prey = 1 })
    assert.are.equal(well, state.goal)
    assert.is_nil(state.prey)
    assert.are.same({ { text = "red" }, { x = 1, y = 2 } }, { state.tag, state.at })
    assert.is_true(getmetatable(state.tag) == Tag and getmetatable(state.at) == Point)
  end)

  it("is never left out of this spec", function()
    local known = "compact compressed compressed-encrypted deep encrypted fields game markers "
      .. "pretty scene"
    assert.are.equal(known, table.concat(place.slots({ dir = DIR }):list(), " "))
  end)
end)
