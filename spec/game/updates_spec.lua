-- After an update, what play never changed takes the update's values, and the rest is the save's.
local fails = require "spec.support.fails"
local new_runs = require "spec.support.runs"
local support = require "spec.support.program"

local it_with_closures = support.it_with_closures

local FILES = {
  ["main.lua"] = [[
    Items = require "items"
    require "rules"
    require "world"
    player = { hp = 10, speed = SPEED, bag = { { name = "stick" } } }
  ]],
  ["items.lua"] = [[
    return {
      { name = "sword", price = 10, weight = 3 },
      { name = "potion", price = 2, weight = 1 },
      { name = "shield", price = 8, weight = 5 },
    }
  ]],
  ["rules.lua"] = [[
SPEED = 3
local kills = 0
function kill() kills = kills + 1 return kills end
function reward() return 100 end
]],
  ["world.lua"] = [[
    World = { seed = math.random(1e6), gravity = SPEED * 3, rows = {} }
    for y = 1, 8 do
      World.rows[y] = {}
      for x = 1, 8 do World.rows[y][x] = { height = math.random(4) } end
    end
  ]],
}

local runs, game, G

local function heights()
  local all = { G.World.seed }
  for _, row in ipairs(G.World.rows) do
    for _, cell in ipairs(row) do
      all[#all + 1] = cell.height
    end
  end
  return table.concat(all, " ")
end

local function update(path, old, new)
  runs:patch(path, old, new)
  game, G = runs:start()
  return game:load "quick"
end

before_each(function()
  runs = new_runs(FILES)
  game, G = runs:start()
  G.player.hp, G.player.bag[2], G.Items[2].seen = 4, G.Items[2], true
  G.kill()
  assert(game:save "quick")
end)

after_each(function()
  runs:remove()
end)

describe("an update", function()
  it("may insert a definition", function()
    local _, report = assert(update("items.lua", "return {", 'return { { name = "axe" },'))
    assert.are.same({ {}, 4 }, { report.warnings, #G.Items })
    assert.are.equal(G.Items[3], G.player.bag[2])
    assert.are.same({ name = "potion", price = 2, weight = 1, seen = true }, G.Items[3])
    assert.is_nil(G.Items[2].seen)
  end)

  it("may tune a definition that play has changed in another way", function()
    assert(update("items.lua", "price = 2", "price = 3"))
    assert.are.same({ name = "potion", price = 3, weight = 1, seen = true }, G.player.bag[2])
  end)

  it("may tune a constant, with all that is made of it", function()
    assert(update("rules.lua", "SPEED = 3", "SPEED = 5"))
    assert.are.same({ 5, 5, 15, 4 }, { G.SPEED, G.player.speed, G.World.gravity, G.player.hp })
  end)

  it("may add a global and change a function", function()
    runs:patch("rules.lua", "return 100", "return 200")
    assert(update("rules.lua", "local kills", "LIMIT = 9\nlocal kills"))
    assert.are.same({ 9, 200, 2 }, { G.LIMIT, G.reward(), G.kill() })
  end)

  it_with_closures("may rename a file's local", function()
    runs:write { ["rules.lua"] = (FILES["rules.lua"]:gsub("kills", "slain")) }
    game, G = runs:start()
    assert(game:load "quick")
    assert.are.equal(2, G.kill())
  end)

  it("fails the load if it removes a definition that the save holds", function()
    local gone = '{ name = "potion", price = 2, weight = 1 },'
    local message = fails("ResourceUnavailable", update("items.lua", gone, ""))
    assert.matches('Items%[2%].*name is "potion"', message)
    assert.are.equal(10, G.player.hp)
  end)

  it("may remove what was state", function()
    assert(update("main.lua", '{ { name = "stick" } }', "{}"))
    assert.are.same({ name = "stick" }, G.player.bag[1])
  end)

  it("is reported if it removes what only play had changed", function()
    G.player.bag[2] = nil
    assert(game:save "quick")
    local _, report = assert(update("items.lua", '{ name = "potion", price = 2, weight = 1 },', ""))
    assert.are.same({ "G.Items[2]" }, report.ignored)
    assert.is_nil(G.Items[2].seen)
  end)
end)

describe("a world that was made at random before the scan", function()
  it("stays the save's if its file has not changed", function()
    local saved = heights()
    local _, report = assert(update("items.lua", "price = 10", "price = 11"))
    assert.are.same({ saved, 11 }, { heights(), G.Items[1].price })
    assert.are.same({ "World.rows", "World.seed" }, report.differed)
  end)

  it("stays the save's if play has changed it", function()
    G.World.rows[2][2].height = 0
    assert(game:save "quick")
    local saved = heights()
    assert(update("world.lua", "SPEED * 3", "SPEED * 4"))
    assert.are.same({ saved, 12 }, { heights(), G.World.gravity })
  end)

  it_with_closures("stays the save's once a load has seen it differ", function()
    local saved = heights()
    game, G = runs:start()
    assert(game:load "quick")
    assert(game:save "quick")
    assert(
      update(
        "world.lua",
        "World = { seed = math.random(1e6)",
        "math.random() World = { seed = math.random(1e6)"
      )
    )
    assert.are.equal(saved, heights())
  end)
end)
