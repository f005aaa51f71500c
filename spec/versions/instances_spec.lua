local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local mods = require "spec.support.mods"()

-- An engine in which `Item` is a class with these options.
local function with_item(given)
  local stow, Item = moonstow.new(), {}
  stow:class("Item", Item, given)
  stow:class("Bag", {}, { fields = { { "items", "list", of = "Item" }, { "best", "Item" } } })
  return stow, Item
end

local FIRST = { fields = { { "grams", "int" } } }

local function second(counter)
  local function to_kilos(data)
    counter.runs = (counter.runs or 0) + 1
    return { kilos = data.grams / 1000 }
  end
  return { version = 2, fields = { { "kilos", "double" } }, migrations = { to_kilos } }
end

describe("members that nothing reads", function()
  local text = '{"items":[{"grams":1,"old":2},{"grams":1,"old":3}],"best":{"grams":1},"x":1}'

  it("are reported, with lists folded", function()
    local _, report = with_item(FIRST):decode(text, { type = "Bag" })
    assert.are.same({ "$.items[*].old", "$.x" }, report.ignored)
  end)

  it('fail a load with unknown = "fail"', function()
    local stow = with_item(FIRST)
    local _, details =
      fails("FieldMapFailed", stow:decode(text, { type = "Bag", unknown = "fail" }))
    assert.are.equal("$.x", details.path)
    fails("InvalidArgument", stow:decode(text, { unknown = "skip" }))
  end)

  it("do not include those that were renamed or removed", function()
    local stow = with_item { fields = { { "mass", "int", was = "grams" } }, removed = { "old" } }
    local item, report = stow:decode('{"grams":5,"old":1}', { type = "Item" })
    assert.are.same({ { mass = 5 }, { warnings = {} } }, { item, report })
    stow = with_item { removed = { "old" } }
    assert.are.same({ a = 1 }, (stow:decode('{"a":1,"old":1}', { type = "Item" })))
  end)

  it("include a value type's", function()
    local _, report = mods.stow:decode('{"x":1,"y":2,"z":3}', { type = "Vector2" })
    assert.are.same({ "$.z" }, report.ignored)
  end)

  it("include one that `was` renamed a release before a step looked for the new name", function()
    local function same(data)
      return data
    end
    local function to_kilos(data)
      data.kilos, data.mass = data.mass and data.mass / 1000, nil
      return data
    end
    local stow =
      with_item { version = 3, migrations = { same, to_kilos }, fields = { { "kilos", "double" } } }
    local item, report = stow:decode('{"grams":500}', { type = "Item" })
    assert.are.same({ {}, { "$.grams" } }, { item, report.ignored })
  end)
end)

describe("a `was` function", function()
  local function load(field, text)
    return with_item({ fields = { field } }):decode(text, { type = "Item" })
  end

  local function is_alive(hp)
    return hp == true or (hp and hp > 0)
  end

  it("can change a kind, also under the field's own name", function()
    assert.are.same(
      { alive = true },
      (load({ "alive", "bool", was = { hp = is_alive } }, '{"hp":3}'))
    )
    assert.are.same({ hp = false }, (load({ "hp", "bool", was = { hp = is_alive } }, '{"hp":0}')))
    local function count(list)
      return #list
    end
    assert.are.same({ n = 2 }, (load({ "n", "int", was = { all = count } }, '{"all":["a","b"]}')))
  end)

  it("has its result checked", function()
    local function half(old)
      return old / 2
    end
    local message = fails("FieldMapFailed", load({ "n", "int", was = { m = half } }, '{"m":5}'))
    assert.matches("found 2.5", message)
  end)
end)

describe("a default", function()
  local fields =
    { { "gems", "int", default = 0 }, { "tags", "list", of = "any", default = { "new" } } }

  it("replaces the live value when the file lacks the field, as a fresh copy", function()
    local stow, Item = with_item { fields = fields }
    local live = assert(stow:decode_into(setmetatable({ gems = 999 }, Item), "{}"))
    assert.are.same({ gems = 0, tags = { "new" } }, live)
    assert.is_false(rawequal(live.tags, stow:decode("{}", { type = "Item" }).tags))
  end)

  it("is not set by a diff, or by a load that fails", function()
    local stow, Item = with_item { fields = fields }
    local live = setmetatable({ gems = 999 }, Item)
    assert(stow:decode_into(live, '{"$diff":true}'))
    fails("FieldMapFailed", stow:decode_into(live, '{"tags":1}'))
    assert.are.same({ gems = 999 }, live)
  end)
end)

describe("a type's version", function()
  it("is stored only above 1", function()
    assert.are.equal('{"grams":1}', with_item(FIRST):encode({ grams = 1 }, { type = "Item" }))
    local stow, Item = with_item(second {})
    local text = stow:encode { setmetatable({ kilos = 1.5 }, Item) }
    assert.are.equal('[{"$type":"Item","$version":2,"kilos":1.5}]', text)
    assert.are.same({ warnings = {} }, select(2, stow:decode(text)))
  end)

  it("is migrated once for each instance, wherever it lies, and sharing stays", function()
    local old, Item = with_item(FIRST)
    local shared, key = setmetatable({ grams = 500 }, Item), setmetatable({ grams = 250 }, Item)
    local bag = old:decode('{"items":[{"grams":2000}]}', { type = "Bag" })
    bag.best, bag.items[2] = shared, shared
    local counter = {}
    local state, report = with_item(second(counter)):decode(old:encode { bag, shared, [key] = 1 })
    assert.are.same({ { kilos = 2 }, { kilos = 0.5 } }, state[1].items)
    assert.is_true(rawequal(state[2], state[1].best) and rawequal(state[2], state[1].items[2]))
    assert.are.same({ 3, true }, { counter.runs, report.migrated })
  end)

  it("leaves alone a list of bytes that an untyped place shares", function()
    local function release(item)
      local stow = with_item(item)
      stow:class("Log", {}, { fields = { { "lines", "list", of = "bytes" } } })
      return stow
    end
    local stow = release(FIRST)
    local state = assert(stow:decode('[{"$type":"Log"},{"$type":"Item","grams":1}]'))
    state[1].lines = { "abcd", "\255" }
    state[3] = state[1].lines
    state = assert(release(second {}):decode(stow:encode(state)))
    assert.are.same({ "abcd", "\255" }, state[1].lines)
    assert.is_true(rawequal(state[3], state[1].lines))
  end)

  it("is migrated in a scene, and after the slot's migrations", function()
    local old = with_item(FIRST)
    local scene = old:scene()
    scene:add("a", { Item = { grams = 1500 } })
    assert(old:slots({ dir = mods.folder:path("saves") }):save("one", scene))
    local function heavier(data)
      data.objects.a.Item.grams = data.objects.a.Item.grams + 500
      return data
    end
    local new = with_item(second {})
    scene = new:scene()
    scene:add("a", { Item = {} })
    local saves =
      new:slots { dir = mods.folder:path("saves"), version = 2, migrations = { heavier } }
    assert(saves:load_into("one", scene))
    assert.are.same({ kilos = 2 }, scene:get("a").Item)
  end)

  it("is migrated for what `write` gave, and under `ctx:get`", function()
    local stow = with_item(second {})
    stow:register {
      type = "Box",
      version = 2,
      migrations = {
        function(data)
          return { inner = { grams = data } }
        end,
      },
      write = function(box, ctx)
        return { inner = ctx:write(box.inner, "Item") }
      end,
      read = function(data, _, ctx)
        return { inner = ctx:get(data, "inner", "Item") }
      end,
    }
    local box = assert(stow:decode("3000", { type = "Box" }))
    assert.are.same({ inner = { kilos = 3 } }, box)
    local text = assert(stow:encode(box, { type = "Box" }))
    assert.are.same({ box, { warnings = {} } }, { stow:decode(text, { type = "Box" }) })
  end)

  it("is refused if it is later, with the type and its module", function()
    local text = '[{"$type":"Item","$version":3}]'
    local message, details = fails("VersionTooNew", with_item(second {}):decode(text))
    assert.matches("Item is of version 3, and the module 'dev' reads up to version 2", message)
    assert.are.same({ "dev", "$[1]" }, { details.module, details.path })
    fails("VersionTooNew", with_item(FIRST):decode(text))
    fails("ParseError", with_item(FIRST):decode('{"$type":"Item","$version":"x"}'))
  end)

  it("changes nothing if a migration fails or is missing", function()
    for _, migrations in ipairs { {}, { error }, { function() end } } do
      local stow = with_item { version = 2, migrations = migrations, fields = FIRST.fields }
      local live = { first = 1 }
      fails("MigrationFailed", stow:decode_into(live, '{"first":2,"item":{"$type":"Item"}}'))
      assert.are.same({ first = 1 }, live)
    end
  end)

  it("is counted apart for a base and its subclass", function()
    local stow = with_item(second {})
    stow:class("Gem", {})
    stow:register { type = "Gem", extends = "Item", fields = { { "cut", "int" } } }
    local gem = assert(stow:decode('{"$type":"Gem","grams":1000,"cut":2}'))
    assert.are.same({ kilos = 1, cut = 2 }, gem)
    assert.matches('"$version":{"Item":2}', stow:encode { gem }, 1, true)
  end)
end)
