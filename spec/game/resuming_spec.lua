-- In the same build, a load gives back all that the game can see.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_runs = require "spec.support.runs"
local support = require "spec.support.program"

local it_with_closures = support.it_with_closures

local runs

local function game_of(main, others)
  runs = new_runs { ["main.lua"] = main }
  runs:write(others or {})
  return runs
end

after_each(function()
  runs:remove()
end)

-- Calls `check` after a load in the run that saved, once `disturb` has run, and after one in
-- another.
local function in_both(game, G, disturb, check, given)
  assert(game:save "quick")
  disturb(G)
  for run = 1, 2 do
    local ok, report = assert(game:load "quick")
    assert.are.same({ true, {} }, { ok, report.warnings })
    check(G, run)
    game, G = runs:start(given)
  end
end

describe("a whole game", function()
  it("runs a module that play had loaded only in the last step of a load", function()
    local game, G = game_of("kinds = { 'orc' } function summon() boss = require 'boss' end", {
      ["boss.lua"] = "table.insert(kinds, 'boss') return { hp = 9 }",
    }):start()
    G.summon()
    G.boss.hp = 4
    assert(game:save "quick")
    game, G = runs:start()
    local job = assert(game:load_async "quick")
    while not job:step(0) do
      assert(#G.kinds == 1 and rawget(G, "boss") == nil, "an early step has changed the game")
    end
    assert.is_true((job:wait()))
    assert.are.same({ { "orc", "boss" }, 4 }, { G.kinds, G.boss.hp })
  end)

  it("comes back in the tables that the program holds", function()
    local game, G = game_of([[
      kinds = { orc = { hp = 5 } }
      player = { hp = 10, bag = { "rope" }, ["<removed>"] = 1 }
      score, gone = 0, true
      local held = player
      function same() return held == player and held.hp end
    ]]):start()
    G.score, G.gone, G.boss = 7, nil, { kind = G.kinds.orc, foe = G.player }
    G.player.hp, G.player.bag[2], G.player["<removed>"] = 3, "key", 2
    in_both(game, G, function()
      G.score, G.gone, G.boss, G.later, G.kinds.orc.hp = 0, 1, nil, {}, 99
      G.player.bag[3], G.player.cursed = "junk", true
    end, function()
      assert.are.same({ 7, 3, 5 }, { G.score, G.same(), G.kinds.orc.hp })
      assert.are.same({ hp = 3, bag = { "rope", "key" }, ["<removed>"] = 2 }, G.player)
      assert.is_true(G.boss.kind == G.kinds.orc and G.boss.foe == G.player)
      assert.is_true(rawget(G, "gone") == nil and rawget(G, "later") == nil)
    end)
  end)

  it("is put back from a snapshot into the same objects", function()
    local game, G = game_of([[
      score, foes = 0, {}
      local ticks = 0
      function tick() ticks = ticks + 1 return ticks end
    ]]):start { ignore = { "keys" } }
    local orc = { hp = 5 }
    G.score, G.foes[1] = G.tick(), orc
    local snapshot = game:snapshot()
    for _ = 1, 2 do
      G.score, G.foes[1], G.later, G.keys, orc.hp = G.tick(), nil, {}, "held", 0
      assert.is_true(snapshot:restore())
      assert.are.same({ 1, 5, "held" }, { G.score, orc.hp, G.keys })
      assert.is_true(G.foes[1] == orc and rawget(G, "later") == nil)
    end
    assert.are.equal(2, G.tick())
  end)

  it("has its files' locals, its metatables and its weak tables", function()
    local game, G = game_of([[
      Idle, Run = { name = "idle" }, { name = "run" }
      Idle.__index, Run.__index = Idle, Run
      hero = setmetatable({}, Idle)
      local count, last = 0, nil
      local secrets = setmetatable({}, { __mode = "k" })
      function bump(what) count, last, secrets[hero] = count + 1, what, what end
      function peek() return count, last, secrets[hero] end
    ]]):start()
    G.bump "a"
    setmetatable(G.hero, G.Run)
    in_both(game, G, function()
      G.bump "b"
      setmetatable(G.hero, nil)
    end, function()
      assert.are.same({ "run", 1, "a", "a" }, { G.hero.name, G.peek() })
    end)
  end)

  it_with_closures("has the closures and classes that play has made", function()
    local game, G = game_of([[
      local ticks = 0
      function total() return ticks end
      function spawn()
        local Bat = { wings = 2 }
        Bat.__index = Bat
        function Bat:fly() ticks = ticks + self.wings end
        bat, tween = setmetatable({}, Bat), { target = _G }
      end
    ]]):start()
    G.spawn()
    G.bat:fly()
    in_both(game, G, G.spawn, function()
      G.bat:fly()
      G.tween.target.faded = G.tween.target.total()
      assert.are.same({ 4, 4 }, { G.total(), G.faded })
    end)
  end)

  it("rolls the same dice after a load", function()
    local game, G = game_of(""):start()
    assert(game:save "quick")
    local rolls = { math.random(1e6), math.random(1e6) }
    for _ = 1, 2 do
      assert(game:load "quick")
      assert.are.same(rolls, { math.random(1e6), math.random(1e6) })
      game = runs:start()
    end
    assert.is_nil(rawget(G, "seed"))
  end)

  it_with_closures("has what was random at start-up, which the report lists", function()
    local game, G = game_of([[
      songs = { calm = {}, boss = {}, sad = {}, fast = {} }
      song = songs[({ "calm", "boss", "sad", "fast" })[math.random(4)] ]
      width, timers, foes = math.random(1e6), {}, {}
      for _ = 1, math.random(20, 40) do
        local hp = math.random(100)
        foes[#foes + 1] = { x = math.random(100), hit = function() hp = hp - 1 return hp end }
        timers["id" .. math.random(1e9)] = { left = math.random(9) }
      end
      function digest()
        local parts = { width }
        for name, other in pairs(songs) do parts[#parts + 1] = other == song and name or nil end
        for id, timer in pairs(timers) do parts[#parts + 1] = id .. timer.left end
        for at, foe in ipairs(foes) do
          parts[#parts + 1] = at .. " " .. foe.x .. " " .. foe.hit()
        end
        for at in ipairs(parts) do parts[at] = tostring(parts[at]) end
        table.sort(parts)
        return table.concat(parts, ",")
      end
    ]]):start()
    G.foes[3].hit()
    G.foes[#G.foes].x, G.timers[next(G.timers)].left = -1, 0
    assert(game:save "quick")
    local digest = G.digest()
    for run = 1, 6 do
      game, G = runs:start()
      local _, report = assert(game:load "quick")
      assert.are.same({}, report.warnings)
      assert(game:save "quick") -- so each load is of a save that followed one
      assert.are.equal(digest, G.digest())
      assert(run > 1 or table.concat(report.differed, " "):find "^foes .*timers width$")
    end
  end)

  it("leaves what is ignored alone, and still names it", function()
    local main =
      "settings = { volume = 1, keys = { 'a' } } Input = { down = {}, seen = 0 } log = {}"
    local function ignoring(G)
      return { ignore = { "settings", "Input.down", "Input.later", G.log } }
    end
    local game, G = game_of(main):start(ignoring)
    G.settings.volume, G.Input.seen, G.Input.down, G.log[1] = 2, 1, { up = true }, print
    G.hero = { keys = G.settings.keys, down = G.Input.down }
    in_both(game, G, function()
      G.settings.volume, G.settings.keys[1], G.Input.down, G.Input.later = 3, "b", {}, 1
    end, function(_, run)
      assert.are.same({ ({ 3, 1 })[run], 1, {} }, { G.settings.volume, G.Input.seen, G.Input.down })
      assert.are.same({ ({ "b", "a" })[run] }, G.settings.keys)
      assert.is_true(G.hero.keys == G.settings.keys and G.hero.down == G.Input.down)
    end, ignoring)
  end)

  it("calls on_deserialized, also on the instances that play has made", function()
    local game, G = game_of([[
      Layer = {}
      Layer.__index = Layer
      function Layer:on_deserialized() self.loads = self.loads + 1 end
      first = setmetatable({ loads = 0 }, Layer)
    ]]):start()
    G.first.over = setmetatable({ loads = 0 }, G.Layer)
    in_both(game, G, tostring, function(now)
      assert.are.same({ 1, 1 }, { now.first.loads, now.first.over.loads })
    end)
  end)

  it("refuses a component that play has made", function()
    local game, G = game_of("Door, doors = {}, {} doors[1] = setmetatable({}, Door)"):start()
    game.stow:register { type = "Door", fields = { { "open", "bool" } } }
    game.stow:bind("Door", G.Door)
    G.doors[1].open = true
    assert(game:save "quick")
    G.doors[2] = setmetatable({ open = true }, G.Door)
    assert.matches("play has made the Door", (fails("SerializationFailed", game:save "quick")))
  end)

  it("scans the roots that it is given", function()
    local hidden
    local function rooted()
      hidden = { hp = 1 }
      return { roots = { hidden = hidden } }
    end
    local game, G = game_of(""):start(rooted)
    hidden.hp = 2
    in_both(game, G, function()
      hidden.hp = 3
    end, function()
      assert.are.equal(2, hidden.hp)
    end, rooted)
  end)

  it("stores a scanned object by its converter, and puts back one that changed later", function()
    local game, G = game_of([[
      local moonstow = require "moonstow"
      place, home = moonstow.Vector2(1, 2), moonstow.Vector2(0, 0)
      alias = place
    ]]):start()
    G.place.x = 5
    in_both(game, G, function()
      G.place.x, G.home.y = 9, 9
    end, function()
      assert.are.same({ 5, 0 }, { G.alias.x, G.home.y })
      assert.is_true(rawequal(G.place, G.alias))
    end)
  end)

  it("keeps the game's own variable, and the libraries' members", function()
    local game, G = game_of("function string.shout(text) return text:upper() end"):start()
    finally(function()
      rawset(string, "shout", nil)
      rawset(math, "later", nil)
    end)
    G.game, G.button = game, { game = game }
    rawset(math, "later", 1)
    assert(game:save "quick")
    rawset(math, "later", 2)
    game, G = runs:start()
    G.game = game
    assert(game:load "quick")
    assert.is_true(G.game == game and G.button.game == game and rawget(math, "later") == 2)
  end)

  it("is unchanged by a load that fails", function()
    local game, G = game_of([[
      Door = {}
      Door.__index = Door
      local opened = 0
      function Door:on_deserialized() assert(not self.stuck) end
      function open() opened = opened + 1 return opened end
      door, score = setmetatable({}, Door), 0
    ]]):start()
    game.stow:class("Door", G.Door)
    G.other, G.score = setmetatable({ stuck = true }, G.Door), 1
    assert(game:save "quick")
    G.other, G.score, G.door.wide = nil, 2, G.open()
    fails("FieldMapFailed", game:load "quick")
    assert.are.same({ 2, 1, 2 }, { G.score, G.door.wide, G.open() })

    assert(game.slots:save("plain", { score = 5 }))
    fails("TypeMismatch", game:load "plain")
    fails("TypeMismatch", moonstow.new():slots({ dir = runs.folder:path "saves" }):load "quick")
    assert.are.equal(2, G.score)
  end)

  it("says where a value is that cannot be stored, in the game's own terms", function()
    local game, G = game_of("level = { doors = {} }"):start()
    G.level.doors.front = { lock = io.stdout }
    local message, details = fails("SerializationFailed", game:save "quick")
    assert.are.equal("G.level.doors.front.lock", details.path)
    assert.matches("^G.level.doors.front.lock: ", message)
    assert.are.equal("G.level.doors.front.lock", game:check()[1].path)
    G.level.doors.front = nil
    assert.are.same({}, game:check())
    assert(assert(game:save_async("quick", { meta = { level = 2 } })):wait())
    assert.are.same({ level = 2 }, game.slots:meta "quick")
  end)

  it("raises if an option is wrong", function()
    game_of ""
    for message, given in pairs {
      ["did you mean 'ignore'"] = { ingore = {} },
      ["nothing that could hold 'Inptu.down'"] = { ignore = { "Inptu.down" } },
      ["expected a path or a value, found a number"] = { ignore = { 5 } },
      ["option 'backups'"] = { backups = -1 },
    } do
      assert.error_matches(function()
        runs:start(given)
      end, message)
    end
  end)
end)

describe("a file that is first run during play", function()
  local SHOP = [[
    local M, sold = { price = 5 }, 0
    ShopSign = { text = "open" }
    function M.button() return function() sold = sold + 1 end end
    function M.sold() return sold end
    return M
  ]]

  for how, call in pairs {
    require = 'require "shop"',
    dofile = 'dofile(SOURCE .. "shop.lua")',
    loadfile = 'loadfile(SOURCE .. "shop.lua")()',
  } do
    it_with_closures("is run again by a load, after " .. how, function()
      local main = "function enter() shop = %s buy = shop.button() end"
      local game, G = game_of(main:format(call), { ["shop.lua"] = SHOP }):start()
      assert(game:save "before")
      G.enter()
      G.buy()
      G.ShopSign.text = "shut"
      assert(game:save "quick")
      runs:patch("shop.lua", "price = 5", "price = 6")
      game, G = runs:start()
      assert(game:load "quick")
      G.buy()
      assert.are.same({ 2, 6, "shut" }, { G.shop.sold(), G.shop.price, G.ShopSign.text })

      assert(game:load "before")
      assert.is_nil(rawget(G, "ShopSign"))
      G.enter()
      assert.are.same({ 0, "open" }, { G.shop.sold(), G.ShopSign.text })
    end)
  end

  it_with_closures("keeps the state that it found, and may be held as a chunk", function()
    local game, G = game_of(
      [[
        function enter()
          level = { name = "cave" }
          hud, script = require "hud", loadfile(SOURCE .. "script.lua")
        end
      ]],
      {
        ["hud.lua"] = "local shown = level return { shows = function() return shown end }",
        ["script.lua"] = "return level.name",
      }
    ):start()
    G.enter()
    in_both(game, G, function() end, function()
      assert.is_true(G.hud.shows() == G.level and G.script() == "cave")
    end)
  end)
end)
