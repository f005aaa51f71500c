local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local Bag, Box, Palette, Shelf, door = {}, {}, {}, {}, {}

local function unchanged(data)
  return data
end

local function engine()
  local stow = moonstow.new { host = { files = memory_files() } }
  stow:class("Bag", Bag, { fields = { { "slots", "map", of = "int" } } })
  stow:resource("door", door)
  stow:resource("Palette", Palette)
  return stow
end

-- Each saves the members, and loads them through a step.
local routes = {}

function routes.class(members, step)
  local old, new = engine(), engine()
  old:class("Box", Box)
  new:class("Box", Box, { version = 2, migrations = { step } })
  return assert(new:decode(assert(old:encode { setmetatable(members, Box) })))[1]
end

function routes.slot(members, step)
  local stow = engine()
  assert(stow:slots():save("a", members))
  return (assert(stow:slots({ version = 2, migrations = { step } }):load("a")))
end

for name, through in pairs(routes) do
  describe("the data for the step of a " .. name, function()
    it("has strings that are not UTF-8 as strings", function()
      local loaded = through({ name = "Zo\235", ["\255"] = 1, ["$\255"] = 2 }, function(data)
        data.name, data["\255"] = data.name .. "!", data["\255"] + 10
        return data
      end)
      assert.are.same({ name = "Zo\235!", ["\255"] = 11, ["$\255"] = 2 }, loaded)
    end)

    it("may have one name in several places", function()
      local loaded = through({ front = door, warm = setmetatable({}, Palette) }, function(data)
        data.back, data.cold = data.front, { ["$meta"] = data.warm["$meta"] }
        return data
      end)
      assert.is_true(rawequal(loaded.front, door) and rawequal(loaded.back, door))
      assert.is_true(rawequal(getmetatable(loaded.cold), Palette))
      assert.is_true(rawequal(getmetatable(loaded.warm), Palette))
    end)

    it("may have a map whose keys are 1 to n", function()
      local loaded = through({ bag = setmetatable({ slots = { 7, 8 } }, Bag) }, unchanged)
      assert.are.same({ 7, 8 }, loaded.bag.slots)
    end)

    it("may have a name at any depth", function()
      local chain = {}
      for _ = 1, 200 do
        chain = { next = chain, door = door }
      end
      local loaded = through(chain, unchanged)
      for _ = 1, 200 do
        assert.is_true(rawequal(loaded.door, door))
        loaded = loaded.next
      end
    end)
  end)
end

describe("what `write` gave", function()
  local function with_box(version)
    local stow = engine()
    stow:register {
      type = "Box",
      metatable = Box,
      version = version,
      migrations = version == 2 and { unchanged } or nil,
      write = function(box)
        return box.held
      end,
      read = function(data)
        return setmetatable({ held = data }, Box)
      end,
    }
    return stow
  end

  local function migrated(held, beside)
    local text = assert(with_box(1):encode { setmetatable({ held = held }, Box), beside })
    local loaded = assert(with_box(2):decode(text))
    return loaded[1].held, loaded[2]
  end

  it("keeps its metatable through a step, and stays shared", function()
    local colours = setmetatable({ red = 1 }, Palette)
    assert.is_true(rawequal(getmetatable((migrated(colours))), Palette))
    local held, beside = migrated(colours, colours)
    assert.is_true(rawequal(held, beside) and rawequal(getmetatable(held), Palette))
    assert.are.equal(1, held.red)
  end)

  it("may be a value that is stored as a marker", function()
    assert.are.equal("\255", (migrated "\255"))
    for stored, value in pairs { ['{"$int64":"5"}'] = 5, ['{"$bytes":"YQ=="}'] = "a" } do
      local box = assert(with_box(2):decode(('[{"$type":"Box","$value":%s}]'):format(stored)))[1]
      assert.is_true(box.held == value)
    end
  end)
end)

describe("a diff that is migrated", function()
  it("still changes a shared table for all who hold it", function()
    local function state(entries)
      local log = { entries = entries }
      return { box = setmetatable({ log = log }, Box), log = log }
    end
    local old, new, target = engine(), engine(), state(1)
    old:class("Box", Box)
    new:class("Box", Box, { version = 2, migrations = { unchanged } })
    assert(new:decode_into(target, assert(old:encode(state(2), { base = state(1) }))))
    assert.is_true(rawequal(target.box.log, target.log))
    assert.are.equal(2, target.log.entries)
  end)

  it("removes an entry from a map of old instances that is shared", function()
    local function release(options)
      local stow = engine()
      stow:class("Box", Box, options)
      stow:class("Shelf", Shelf, { fields = { { "boxes", "map", of = "Box" } } })
      return stow
    end
    local function state(boxes)
      boxes.first = setmetatable({ all = not boxes.second and boxes or nil }, Box)
      return { shelf = setmetatable({ boxes = boxes }, Shelf) }
    end
    local function base()
      return state { second = setmetatable({}, Box) }
    end
    local text, target = assert(release():encode(state {}, { base = base() })), base()
    assert(release({ version = 2, migrations = { unchanged } }):decode_into(target, text))
    local boxes = target.shelf.boxes
    assert.is_true(boxes.second == nil and rawequal(boxes.first.all, boxes))
  end)
end)
