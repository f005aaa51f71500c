-- What real steps do to the data, and old saves that hold more than declared instances.
local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local Box, Gem, Item = {}, {}, {}
Item.__index, Gem.__index = Item, Gem
setmetatable(Gem, Item)

local function unchanged(data)
  return data
end

local function tenfold(data)
  return { n = data.n * 10, tag = data.tag }
end

local function new(class, members)
  return setmetatable(members, class)
end

local function stepping(step, fields)
  return { version = 2, migrations = { step }, fields = fields }
end

local function release(box, item, files)
  local stow = moonstow.new { host = { files = files } }
  stow:class("Item", Item, item)
  stow:class("Box", Box, box)
  return stow
end

-- Each saves a Box that has the fields `old`, and loads it through a step as one that has `now`.
local routes = {}

routes["lone instance"] = function(members, old, step, now, item)
  local text = assert(release({ fields = old }):encode { new(Box, members) })
  return assert(release(stepping(step, now), item):decode(text))[1]
end

routes["whole file"] = function(members, old, step, now, item)
  local shared = {}
  local other = new(Item, { n = 0, tag = shared })
  local text = assert(release({ fields = old }):encode { new(Box, members), other, shared })
  return assert(release(stepping(step, now), item or stepping(unchanged)):decode(text))[1]
end

function routes.slot(members, old, step, now, item)
  local files = memory_files()
  assert(release({ fields = old }, nil, files):slots():save("a", { new(Box, members) }))
  local function on_box(data)
    return { step(data[1]) }
  end
  local saves = release({ fields = now }, item, files):slots(stepping(on_box))
  return assert(saves:load("a"))[1]
end

for name, through in pairs(routes) do
  describe("a step on a " .. name, function()
    it("may rename or copy an enum that was a number", function()
      local function enums(...)
        local fields = { { "colour", "enum", values = { Red = 1 } } }
        for i, field in ipairs { ... } do
          fields[i + 1] = { field, "enum", values = { Off = 0, On = 1 } }
        end
        return fields
      end
      local box = through({ colour = "Red", state = 1 }, enums "state", function(data)
        data.mode, data.last, data.state = data.state, data.state, nil
        return data
      end, enums("mode", "last"))
      assert.are.same({ colour = "Red", mode = 1, last = 1 }, box)
    end)

    it("may copy an instance that does not name its type to places that are read first", function()
      local items = { "items", "list", of = "Item" }
      local box = through({ items = { new(Item, { n = 1 }) } }, { items }, function(data)
        data.any, data.ref = data.items[1], data.items[1]
        return data
      end, { { "any", "any" }, { "ref", "ref" }, items })
      assert.is_true(rawequal(getmetatable(box.items[1]), Item))
      assert.is_true(rawequal(box.any, box.items[1]) and rawequal(box.ref, box.any))
    end)

    it("may copy a list of such instances", function()
      local items = { "items", "list", of = "Item" }
      local box = through({ items = { new(Item, { n = 1 }) } }, { items }, function(data)
        data.any = data.items
        return data
      end, { { "any", "any" }, items })
      assert.is_true(rawequal(box.any, box.items) and rawequal(getmetatable(box.any[1]), Item))
    end)

    it("may add a live instance, which is of today's version and is left as it is", function()
      local gift = new(Item, { n = 3 })
      local box = through({}, nil, function(data)
        data.any, data.best = { gift }, new(Item, { n = 4 })
        return data
      end, { { "any", "any" }, { "best", "Item" } }, stepping(tenfold))
      assert.are.same({ any = { { n = 3 } }, best = { n = 4 } }, box)
      assert.is_true(rawequal(getmetatable(box.any[1]), Item))
      assert.are.same({ n = 3 }, gift)
    end)
  end)
end

describe("a type's step", function()
  local LONE, SHARING = '[{"$type":"Box","n":1}]', '[{"$type":"Box","n":{"$id":1}},{"$ref":1}]'

  local function load(text, step)
    return release(stepping(step)):decode(text)
  end

  it("may point back at a new table that it returns", function()
    for _, text in ipairs { LONE, SHARING } do
      local box = assert(load(text, function(data)
        local box = { n = data.n }
        box.lid = { owner = box }
        return box
      end))[1]
      assert.is_true(rawequal(box.lid.owner, box))
    end
  end)

  it("may return a shared table, which stays a plain one for its other holders", function()
    local loaded = assert(load(SHARING, function(data)
      return data.n
    end))
    assert.is_true(getmetatable(loaded[1]) == Box and getmetatable(loaded[2]) == nil)
  end)

  it("may name its own type", function()
    for _, text in ipairs { LONE, SHARING } do
      local box = assert(load(text, function()
        return { ["$type"] = "Box", n = 2 }
      end))[1]
      assert.are.same({ n = 2 }, box)
    end
  end)

  it("fails if it gives what is not the type's members", function()
    for _, result in ipairs { 5, { ["$type"] = "Item" }, { ["$resource"] = "door" } } do
      for _, text in ipairs { LONE, SHARING } do
        local message = fails(
          "MigrationFailed",
          load(text, function()
            return result
          end)
        )
        assert.matches("cannot migrate Box: expected a table of its members", message)
      end
    end
  end)

  it("has its type named if it gives what cannot be stored", function()
    local message = fails(
      "MigrationFailed",
      load(LONE, function()
        return { run = print }
      end)
    )
    assert.matches("cannot be stored: Box.run: ", message, 1, true)
  end)

  it("fails if it makes old instances of its type without end", function()
    local steps = 0
    local function splitting(version)
      return function(data)
        steps = steps + 1
        assert(steps < 1e4, "nothing has stopped it")
        data.spare = { ["$type"] = "Box", ["$version"] = version }
        return data
      end
    end
    assert.are.same({ { n = 1, spare = {} } }, (load(LONE, splitting(2))))
    assert.matches("without end", (fails("MigrationFailed", load(LONE, splitting(nil)))))
  end)

  it("runs on a chain of any length", function()
    local chain
    for n = 1, 5000 do
      chain = new(Box, { n = n, tag = chain })
    end
    chain = assert(load(assert(release():encode { chain }), tenfold))[1]
    for n = 5000, 1, -1 do
      assert(chain.n == n * 10)
      chain = chain.tag
    end
  end)
end)

describe("a slot's step", function()
  it("leaves a shared table plain where only a later version of its holder has a type", function()
    local files, tag = memory_files(), {}
    assert(release(nil, nil, files):slots():save("a", { new(Box, { best = tag }), tag }))
    local function wrap(data)
      return { best = { tag = data.best } }
    end
    local stow = release(stepping(wrap, { { "best", "Item" } }), nil, files)
    local state = assert(stow:slots(stepping(unchanged)):load("a"))
    assert.is_true(rawequal(state[1].best.tag, state[2]) and getmetatable(state[2]) == nil)
  end)
end)

describe("an instance that `write` stored as one value", function()
  local FIELDS = { { "items", "list", of = "Item" } }
  local TEXT = '[{"$type":"Box","items":[{"$number":"Infinity"},{"$bytes":"/w=="},5]}]'

  it("is migrated if the type now has fields", function()
    local function wrap(held)
      return { held = held }
    end
    local stow = release({ fields = FIELDS }, stepping(wrap, { { "held", "any" } }))
    local items = assert(stow:decode(TEXT))[1].items
    assert.are.same({ { held = math.huge }, { held = "\255" }, { held = 5 } }, items)
    assert.are.same({ held = 5 }, (stow:decode("5", { type = "Item" })))
  end)

  it("is migrated if that value is stored as a marker, or is an empty list", function()
    local stow = moonstow.new()
    stow:register {
      type = "Item",
      version = 2,
      migrations = { unchanged },
      write = error,
      read = function(data)
        return { held = data }
      end,
    }
    for stored, value in pairs {
      ['{"$number":"Infinity"}'] = math.huge,
      ['{"$bytes":"/w=="}'] = "\255",
    } do
      assert.are.same({ held = value }, (stow:decode(stored, { type = "Item" })))
    end
    for _, stored in ipairs { "[]", '{"$type":"Item","$value":[]}' } do
      assert.are.equal("[]", stow:encode(assert(stow:decode(stored, { type = "Item" })).held))
    end
  end)
end)

describe("what is stored as its raw members", function()
  local FIELDS = { { "best", "Item" }, { "tag", "any" } }

  it("is not taken for an old instance of its field's type", function()
    for _, box in ipairs { { fields = FIELDS }, stepping(unchanged, FIELDS) } do
      local function engine(options)
        local stow, anchored = release(options, stepping(tenfold)), new(Item, { n = 2 })
        stow:resource("Gem", Gem)
        stow:anchor("anchored", anchored, { only = { "n" } })
        return stow, anchored
      end
      local old, anchored = engine { fields = FIELDS }
      local state = { new(Box, { best = new(Gem, { n = 1 }) }), new(Box, { best = anchored }) }
      state = assert(engine(box):decode(assert(old:encode(state))))
      assert.are.same({ { best = { n = 1 } }, { best = { n = 2 } } }, state)
      assert.is_true(rawequal(getmetatable(state[1].best), Gem))
    end
  end)

  it("is migrated once its class is declared, wherever it lies", function()
    local old, now = moonstow.new(), release(stepping(unchanged), stepping(tenfold))
    old:class("Box", Box)
    old:resource("item", Item)
    now:resource("item", Item)
    local lone = assert(now:decode(assert(old:encode { new(Item, { n = 1 }) })))[1]
    local tag = {}
    local item = new(Item, { n = 1, tag = tag })
    local state = assert(now:decode(assert(old:encode { new(Box, { item }), item, tag })))
    assert.is_true(rawequal(state[1][1], state[2]) and rawequal(state[2].tag, state[3]))
    for _, loaded in ipairs { lone, state[2] } do
      assert.is_true(loaded.n == 10 and rawequal(getmetatable(loaded), Item))
    end
  end)
end)

describe("a slot whose root has fields", function()
  it("keeps the class of an instance that a step copies to an untyped place", function()
    local files, fields = memory_files(), { { "any", "any" }, { "item", "Item" } }
    local function engine()
      return release({ fields = fields }, nil, files)
    end
    assert(engine():slots():save("a", new(Box, { item = new(Item, { n = 1 }) })))
    local saves = engine():slots(stepping(function(data)
      data.any = data.item
      return data
    end))
    local made, filled = assert(saves:load("a")), assert(saves:load_into("a", new(Box, {})))
    for _, box in ipairs { made, filled } do
      assert.is_true(rawequal(box.any, box.item) and getmetatable(box.item) == Item)
    end
  end)
end)

describe("a type that no longer has `write`", function()
  it("refuses what that gave, unless a step makes members of it", function()
    for _, options in ipairs { {}, { fields = { { "n", "int" } } } } do
      local text = '[{"$type":"Item","$value":5}]'
      local _, details = fails("FieldMapFailed", release(nil, options):decode(text))
      assert.are.equal("$[1]", details.path)
    end
  end)
end)

describe("a diff of a shared instance of an undeclared subclass", function()
  it("is not taken for its base's, whose step it does not get", function()
    local function engine(item)
      local stow = release({ fields = { { "item", "Item" } } }, item)
      stow:resource("Gem", Gem)
      return stow
    end
    local function state(n, is_held)
      local gem = new(Gem, { n = n })
      return { any = gem, box = new(Box, { item = is_held and gem or nil }) }
    end
    local text = assert(engine():encode(state(2, true), { base = state(1) }))
    local target = assert(engine(stepping(tenfold)):decode_into(state(1), text))
    assert.is_true(rawequal(target.any, target.box.item) and getmetatable(target.any) == Gem)
    assert.are.equal(2, target.any.n)
  end)
end)
