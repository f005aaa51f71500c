-- An update to a file that also makes something at random: the load keeps what the saved game had
-- rolled, and takes what the update has tuned.
local new_runs = require "spec.support.runs"

local runs

after_each(function()
  runs:remove()
  collectgarbage "restart"
end)

local function copy(value)
  if type(value) ~= "table" then
    return type(value) ~= "function" and value or nil
  end
  local result = {}
  for key, member in pairs(value) do
    result[key] = copy(member)
  end
  return result
end

-- Saves a run, and loads that in a run of the updated game. Gives `read()` of each, and the report.
local function across_update(files, path, old, new)
  collectgarbage "stop" -- so that the second run has other addresses
  runs = new_runs(files)
  local game, G = runs:start()
  local saved = copy(G.read())
  assert(game:save "quick")
  runs:patch(path, old, new)
  game, G = runs:start()
  local fresh = copy(G.read())
  local _, report = assert(game:load "quick")
  return copy(G.read()), saved, fresh, report, G
end

local RANDOM = {
  ["a local"] = "local roll = math.random(1e6) Made = roll + 1",
  ["a local that a function keeps"] = [[
    local secret = math.random(1e6)
    function read() return secret end
  ]],
  ["an alias of the generator"] = "local roll = math.random Made = { x = roll(1e6) }",
  ["a function's result"] = [[
    local function roll(sides) return math.floor(math.random() * sides) end
    Made = { x = 0 }
    Made.x = roll(1e6)
  ]],
  ["a list of numbers"] = "Made = {} for i = 1, 5 do Made[i] = math.random(1e6) end",
  ["a list's length"] = "Made = {} for i = 1, math.random(200) do Made[i] = 0 end",
  ["a list of tables"] = [[
    Made = {}
    for _ = 1, 3 do table.insert(Made, { kind = "bat", x = math.random(1e6) }) end
  ]],
  ["a list that is written out"] = "Made = { { x = math.random(1e6) }, { x = math.random(1e6) } }",
  ["a grid"] = [[
    local function generate(side)
      local rows = {}
      for y = 1, side do
        local row = {}
        for x = 1, side do row[x] = math.random() < 0.5 and "wall" or "floor" end
        rows[y] = row
      end
      return rows
    end
    Made = generate(6)
  ]],
  ["a branch"] = [[
    Made = {}
    for i = 1, 20 do
      if math.random(2) == 1 then Made[i] = { kind = "bat", hp = 3 }
      else Made[i] = { kind = "orc", hp = 9, club = true } end
    end
  ]],
  ["a call in a branch"] = [[
    Made = {}
    local function plant(x) Made[#Made + 1] = { x = x } end
    for x = 1, 40 do if math.random() < 0.5 then plant(x) end end
  ]],
  ["an argument"] = [[
    Made = {}
    function spawn(x) table.insert(Made, { x = x }) end
    spawn(math.random(1e6))
  ]],
  ["a shuffle"] = [[
    local function mix(list)
      for i = #list, 2, -1 do
        local j = math.random(i)
        list[i], list[j] = list[j], list[i]
      end
    end
    Made = {}
    for i = 1, 20 do Made[i] = { name = "card " .. i } end
    mix(Made)
  ]],
  ["computed keys"] = [[
    local BASE = { sword = 10, bow = 20 }
    Made = {}
    for name, price in pairs(BASE) do Made[name] = price + math.random(1e6) end
  ]],
  ["a choice among definitions"] = [[
    KINDS = {}
    for i = 1, 500 do KINDS[i] = { name = "kind " .. i } end
    Made = { boss = KINDS[math.random(#KINDS)] }
  ]],
  ["a constructor"] = [[
    Bat = {}
    Bat.__index = Bat
    function Bat.new(x)
      local self = setmetatable({}, Bat)
      self.x, self.phase = x, math.random()
      return self
    end
    Made = { Bat.new(1), leader = Bat.new(math.random(1e6)) }
  ]],
  ["another file's function"] = 'Made = require("maker").make()',
  ["a generator of the game's own"] = [[
    local state = math.random(1e6)
    local function next_number() state = state * 7 % 1000003 return state end
    Made = { a = next_number(), b = next_number() }
  ]],
  ["a function out of a table"] = [[
    local makers, kind = { cave = function() return math.random(1e6) end }, "cave"
    Made = { depth = makers[kind]() }
  ]],
  ["a recursion"] = [[
    local function carve(maze, x)
      maze[x] = true
      if x < 300 then carve(maze, x + math.random(9)) end
    end
    Made = {}
    carve(Made, 1)
  ]],
  ["a sort"] = [[
    Made = {}
    for i = 1, 20 do Made[i] = { name = "card " .. i, rank = math.random() } end
    table.sort(Made, function(a, b) return a.rank < b.rank end)
  ]],
  ["a choice of the place"] = [[
    Made = {}
    for x = 1, 500 do Made[x] = { x = x, wall = false } end
    Made[math.random(500)].wall = true
    local cell = Made[math.random(500)]
    cell.chest = 1
  ]],
  ["an alias of the table"] = [[
    Made = { {}, {} }
    for _, row in ipairs(Made) do
      local cells = row
      cells[1] = math.random(1e6)
    end
  ]],
  ["a callback's argument"] = [[
    local function each_roll(count, visit)
      for _ = 1, count do visit(math.random(1e6)) end
    end
    Made = { list = {} }
    each_roll(1, function(roll) Made.x = roll end)
    local function add(roll) table.insert(Made.list, roll) end
    each_roll(3, add)
  ]],
  ["a generator that is passed in"] = [[
    local function make(roll) return { x = roll(1e6) } end
    Made = make(math.random)
  ]],
  ["a callback's result"] = [[
    local function make(choose) return { x = choose() } end
    Made = make(function() return math.random(1e6) end)
  ]],
  ["an address as text"] = [[
    Made = { ids = {} }
    Made.name = "bat " .. tostring(Made)
    Made.ids[tostring(Made)] = true
  ]],
  ["an address as a number"] = [[
    Made = { x = tonumber(tostring(function() return Made end):match "%x+$", 16) }
  ]],
  ["the callback of a built-in function"] = [[
    Made = {}
    string.gsub("x" .. math.random(1e6), "%d+", function(digits) Made.x = digits end)
  ]],
  ["a set"] = 'Made = {} for _ = 1, 4 do Made["room " .. math.random(1e6)] = true end',
}

local has_generator = io.open("/dev/urandom", "rb")
RANDOM["the system's generator"] = has_generator
  and has_generator:close()
  and [[
    local file = assert(io.open("/dev/urandom", "rb"))
    Made = { seed = file:read(8) }
    file:close()
  ]]

describe("what was made at random stays the save's after an update to its file", function()
  for name, source in pairs(RANDOM) do
    it("by " .. name, function()
      local loaded, saved, fresh, report, G = across_update({
        ["main.lua"] = "SPEED = 3\nTop = { speed = SPEED * 2 }\nfunction read() return Made end\n"
          .. source,
        ["maker.lua"] = "return { make = function() return { depth = math.random(1e6) } end }",
      }, "main.lua", "SPEED = 3", "SPEED = 4")
      assert.are_not.same(saved, fresh)
      assert.are.same(saved, loaded)
      assert.are.same({ 4, 8, {} }, { G.SPEED, G.Top.speed, report.warnings })
    end)
  end
end)

local MIXED = [[
  WIDTH = 100
  Items = {
    { name = "sword", price = 10, glint = math.random() },
    { name = "bow", price = 20, glint = math.random() },
  }
  Body = {}
  Body.__index = Body
  function Body.new(x) return setmetatable({ x = x, speed = WIDTH / 10 }, Body) end
  player, bats = Body.new(WIDTH / 2), {}
  for i = 1, 3 do bats[i] = Body.new(math.random(1e6)) end
  Shop = { price = math.random(1e6) }
  function roll() return math.random(6) end
  function update() player.x = math.random(WIDTH) end
  function read() return { Items = Items, player = player, bats = bats, Shop = Shop } end
]]

describe("beside what is random, an update", function()
  local function update(old, new)
    return across_update({ ["main.lua"] = MIXED }, "main.lua", old, new)
  end

  it("tunes a member of the same table", function()
    local loaded, saved = update("price = 10", "price = 11")
    saved.Items[1].price = 11
    assert.are.same(saved, loaded)
  end)

  it("inserts a definition", function()
    local loaded, saved = update("Items = {", 'Items = { { name = "axe", price = 5 },')
    table.insert(saved.Items, 1, { name = "axe", price = 5 })
    assert.are.same(saved, loaded)
  end)

  it("tunes what is worked out, where other instances are rolled", function()
    local loaded, saved, _, report = update("WIDTH = 100", "WIDTH = 200")
    assert.are.same({ { x = 100, speed = 20 }, {} }, { loaded.player, report.warnings })
    for index, bat in ipairs(loaded.bats) do
      assert.are.equal(saved.bats[index].x, bat.x)
    end
  end)

  it("tunes an argument, where another function rolls a member of that name", function()
    local loaded, saved = across_update({
      ["main.lua"] = [[
        local function item(name, price) return { name = name, price = price } end
        local function offer() return { price = math.random(1e6) } end
        Items, Offer = { item("axe", 5) }, offer()
        function read() return { Items[1].price, Offer.price } end
      ]],
    }, "main.lua", "5)", "7)")
    assert.are.same({ 7, saved[2] }, loaded)
  end)

  it("inserts an entry in a list that only play shuffles", function()
    local loaded = across_update({
      ["main.lua"] = [[
        local names = { "ace", "king" }
        Cards = { { name = "ace" }, { name = "king" } }
        function deal()
          table.insert(Cards, table.remove(Cards, math.random(#Cards)))
          names[1] = names[math.random(#names)]
        end
        Names = names
        function read() return { #Cards, #Names } end
      ]],
    }, "main.lua", '"king" }\n        Cards = {', '"king", "two" } Cards = { { name = "two" },')
    assert.are.same({ 3, 3 }, loaded)
  end)

  it("adds a member that is random too", function()
    local loaded, saved, fresh = update("Shop = {", "Shop = { mood = math.random(1e6),")
    assert.are.same({ mood = fresh.Shop.mood, price = saved.Shop.price }, loaded.Shop)
  end)

  it("changes a function that rolls dice", function()
    assert.are.equal(7, select(5, update("random(6)", "random(7, 7)")).roll())
  end)
end)

it("warns where the source cannot tell chance from the update, and keeps the save's", function()
  local loaded, saved, _, report = across_update({
    ["main.lua"] = [[
      WIDTH = 100
      local function place(body) body.x = math.random(1e6) end
      local function centre(body) body.x = WIDTH / 2 end
      left, right = {}, {}
      place(left)
      centre(right)
      function read() return { left, right } end
    ]],
  }, "main.lua", "WIDTH = 100", "WIDTH = 200")
  assert.are.same(saved, loaded)
  assert.matches("G.left.x, G.right.x may differ by chance or by the update", report.warnings[1])
end)

it("keeps the order that `pairs` gave a list", function()
  local loaded, saved = across_update({
    ["main.lua"] = [[
      SPEED, Names = 3, {}
      local set = {}
      for i = 1, 30 do set[{}] = "name " .. i end
      for _, name in pairs(set) do Names[#Names + 1] = name end
      function read() return Names end
    ]],
  }, "main.lua", "= 3,", "= 4,")
  assert.are.same(saved, loaded)
end)

describe("what was numbered in the order of `pairs`", function()
  local FILES = {
    ["main.lua"] = 'SPEED = 3 require "layers"',
    ["layers.lua"] = [[
      local set, count = {}, 0
      for i = 1, 30 do set[{}] = "layer " .. i end
      Layers = {}
      for _, name in pairs(set) do
        count = count + 1
        Layers[name] = { bit = count, masks = { count } }
      end
      Total = count
      function read() return Layers end
    ]],
  }

  it("keeps its numbers", function()
    local loaded, saved = across_update(FILES, "main.lua", "3", "4")
    assert.are.same(saved, loaded)
  end)

  it("is numbered anew if the update adds to it", function()
    local loaded, _, fresh, _, G = across_update(FILES, "layers.lua", "30", "31")
    assert.are.same({ fresh["layer 31"], 31 }, { loaded["layer 31"], G.Total })
  end)
end)

describe("what comes from outside the source", function()
  local READ = [[
    local function read_seed()
      local file = assert(io.open(SOURCE .. "seed.bin", "rb"))
      local seed = file:read "*a"
      file:close()
      return seed
    end
  ]]
  local OUTSIDE = {
    ["a file"] = READ .. "Made = { seed = read_seed() }",
    ["a file, in a list"] = READ .. "Made = { seed = {} } Made.seed[1] = read_seed()",
    ["a C module"] = 'local engine = require "engine" Made = { seed = engine.seed() }',
    ["a C function that is passed in"] = [[
      local function make(next_seed) return { seed = next_seed() } end
      Made = make(Engine.seed)
    ]],
    ["a C function's callback"] = "Made = {} Engine.call(function(seed) Made.seed = seed end)",
    ["the host's call of a global"] = "Made = {} function on_start(seed) Made.seed = seed end",
  }

  -- What `coroutine.wrap` gives is a C function.
  local function start(seed)
    local engine = {
      seed = coroutine.wrap(function()
        return seed
      end),
      call = coroutine.wrap(function(callback)
        callback(seed)
      end),
    }
    runs:write { ["seed.bin"] = seed }
    runs.globals.Engine, runs.loaded.engine = engine, engine
    return runs:start(function(G)
      return { G.on_start and G.on_start(seed) }
    end)
  end

  local function update(source, path, old, new)
    runs = new_runs {
      ["main.lua"] = 'SPEED = 3 require "world"',
      ["world.lua"] = "WIDTH = 10 " .. source,
    }
    assert(start("old"):save "quick")
    runs:patch(path, old, new)
    local game, G = start "new"
    local _, report = assert(game:load "quick")
    runs.globals.Engine, runs.loaded.engine = nil, nil
    return type(G.Made.seed) == "table" and G.Made.seed[1] or G.Made.seed, report, G
  end

  for name, source in pairs(OUTSIDE) do
    it("by " .. name .. " stays the save's if the update has no way to it", function()
      local seed, report, G = update(source, "main.lua", "3", "4")
      assert.are.same({ "old", 4, { "SPEED" } }, { seed, G.SPEED, report.updated })
      assert.are.same({
        "G.Made.seed may differ by chance or by the update; the load has kept the save's",
      }, report.warnings)
    end)

    it("by " .. name .. " is reported if the update has", function()
      local seed, report, G = update(source, "world.lua", "10", "20")
      assert.are.same({ "new", 20, { "Made.seed", "WIDTH" } }, { seed, G.WIDTH, report.updated })
      assert.are.same({
        "G.Made.seed may differ by chance or by the update; the load has taken this run's",
      }, report.warnings)
    end)
  end
end)
