-- Many instances of one open class, whose markers a load keeps apart from their members.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"

describe("instances of a class that has versions", function()
  local Item = {}

  local function load(text, step)
    local stow = moonstow.new()
    local function count(item)
      item.steps = (item.steps or 0) + 1
      return item
    end
    stow:class("Item", Item, { version = 3, migrations = { step or count, count } })
    return stow:decode(text)
  end

  it("each take the steps that they lack, however they are laid out", function()
    local items = assert(load [=[[
      {"$type":"Item","$version":3,"n":1}, {"$type":"Item","$version":3,"n":2},
      {"$type":"Item","$version":2,"n":3}, {"$type":"Item","n":4},
      { "$id" : 1 , "$type" : "Item" , "$version" : 2 , "n" : 5 }, {"$ref":1},
      {"$version":2,"$type":"Item","n":7}, {"n":8,"$type":"Item"}, {"$type":"Item"},
      {"$type":"Item","$$n":10}, {"$type":"Item","$version":3}
    ]]=])
    assert.are.same({
      { n = 1 },
      { n = 2 },
      { n = 3, steps = 1 },
      { n = 4, steps = 2 },
      { n = 5, steps = 1 },
      { n = 5, steps = 1 },
      { n = 7, steps = 1 },
      { n = 8, steps = 2 },
      { steps = 2 },
      { ["$n"] = 10, steps = 2 },
      {},
    }, items)
    assert.are.equal(items[5], items[6])
    for _, item in ipairs(items) do
      assert.are.equal(Item, getmetatable(item))
    end
  end)

  it("are refused if one is later than the current ones before it", function()
    local text = '[{"$type":"Item","$version":3,"n":1},{"$type":"Item","$version":4,"n":2}]'
    fails("VersionTooNew", load(text))
  end)

  local TWO = '[{"$id":1,"$type":"Item","n":1},{"$type":"Item","n":2},{"$ref":1}]'

  it("keep their class and their sharing if a step makes them share a table", function()
    local tags = { "old" }
    local items = assert(load(TWO, function(item)
      return { n = item.n, tags = tags }
    end))
    assert.are.same({ n = 2, steps = 1, tags = { "old" } }, items[2])
    assert.are.equal(items[1].tags, items[2].tags)
    assert.are.equal(items[1], items[3])
    assert.are.equal(Item, getmetatable(items[2]))
  end)

  it("stay apart if a step gives each the same table, with a version of its own in it", function()
    local constant = { ["$version"] = 1 }
    local items = assert(load(TWO, function()
      constant.steps = nil
      return constant
    end))
    assert.are.same({ { steps = 1 }, { steps = 1 }, { steps = 1 } }, items)
    assert.are_not.equal(items[1], items[2])
  end)

  it("may be pointed back at by what a step adds, and take the step once", function()
    local stow, steps = moonstow.new(), 0
    local function add_pocket(bag)
      steps = steps + 1
      assert(steps == 1, "the step has run again")
      bag.pocket, bag.parts = { owner = bag }, { [bag] = { bag } }
      return bag
    end
    stow:class("Pocket", {}, { fields = { { "owner", "Bag" } } })
    stow:class("Bag", {}, {
      version = 2,
      migrations = { add_pocket },
      fields = { { "n", "any" }, { "pocket", "Pocket" }, { "parts", "any" } },
    })
    for _, text in ipairs {
      '[{"$type":"Bag","n":1}]',
      '[{"$type":"Bag","$nil":["n"]}]',
      '[{"$type":"Bag","n":{"$id":1}},{"$ref":1}]',
    } do
      steps = 0
      local bag = assert(stow:decode(text))[1]
      assert.are.equal(bag, bag.pocket.owner)
      assert.are.equal(bag, bag.parts[bag][1])
    end
  end)

  it("may become lists", function()
    local items = assert(load(TWO, function(item)
      return { item.n, item.n }
    end))
    assert.are.same({ 2, 2, steps = 1 }, items[2])
    assert.are.equal(Item, getmetatable(items[2]))
  end)
end)
