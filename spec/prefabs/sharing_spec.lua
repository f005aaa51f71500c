local cjson = require "cjson"
local fails = require "spec.support.fails"
local isomorphic = require "spec.support.isomorphic"
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local prefabs = require "spec.support.prefabs"
local seeds = require "spec.support.seeds"

local IDS = { "a", "b", "c", "d", "e" }

-- A release in which every bat, and the template, holds `pool`.
local function sharing(pool, given)
  return prefabs.updated(function(bat)
    bat.Script.pool = pool
  end, given)
end

local function populate(game)
  for _, id in ipairs(IDS) do
    game.place(id)
  end
  return game
end

local function check_all_hold(game, pool)
  for _, id in ipairs(IDS) do
    assert.are.equal(pool, game.get(id).Script.pool)
  end
end

-- Saves a game in which `play` has changed the pool.
local function save(pool, play, given)
  local game = populate(sharing(pool, given))
  play(pool, game)
  return game.save(), game
end

local function spend(pool)
  pool.gold = 3
end

describe("a table that objects share with their template", function()
  local place = require "spec.support.slots"()

  it("loads with play's changes, and the template's edits to the rest", function()
    local function release(n)
      return { gold = 100 * n, tax = n, debt = n, log = { n }, vault = { gems = n, size = n } }
    end
    local text = save(release(1), function(pool)
      pool.gold, pool.debt, pool.log[2], pool.vault.gems, pool.owner = 3, nil, 7, 0, { "ann" }
    end)
    for n = 1, 2 do
      local pool = release(n)
      local log, vault = pool.log, pool.vault
      check_all_hold(sharing(pool).load(text), pool)
      assert.are.same(
        { gold = 3, tax = n, log = { 1, 7 }, vault = { gems = 0, size = n }, owner = { "ann" } },
        pool
      )
      assert.is_true(pool.log == log and pool.vault == vault)
    end
  end)

  it("goes back to what was saved, in the same run", function()
    local pool = { gold = 100, spot = moonstow.Vector2(1, 2), vault = { gems = 1 } }
    local untouched, game = save(pool, function() end)
    assert.is_nil(cjson.decode(untouched)["$prefabs"].bat.originals)
    pool.gold, pool.spot.x = 3, 5
    local spent = game.save()
    pool.gold, pool.vault, pool.junk = 50, nil, true
    check_all_hold(game.load(spent), pool)
    assert.are.same({ gold = 3, spot = moonstow.Vector2(5, 2), vault = { gems = 1 } }, pool)
    assert.are.equal(100, game.load(untouched).get("a").Script.pool.gold)
    assert.are.equal(moonstow.Vector2(1, 2), pool.spot)
  end)

  it("keeps play's changes from run to run, and from scene to scene", function()
    local pool = { gold = 100, tax = 2 }
    local second = sharing(pool).load((save({ gold = 100, tax = 1 }, spend)))
    local text = populate(sharing(pool, { stow = second.stow })).save()
    pool = { gold = 200, tax = 3 }
    sharing(pool).load(text)
    assert.are.same({ gold = 3, tax = 3 }, pool)
  end)

  it("may be shared by several templates, in several scenes", function()
    local function release(pool)
      local function make(name)
        return { Script = { ["$" .. name] = pool } }, { prefab = name }
      end
      local stow = prefabs.game().stow
      local function new_scene()
        return stow:scene { spawn = make, prefab = make }
      end
      return stow, { new_scene(), new_scene() }, make
    end
    local old, pool = { gold = 100, tax = 1 }, { gold = 100, tax = 2 }
    local stow, scenes, make = release(old)
    for _, scene in ipairs(scenes) do
      scene:add("bat", make("bat"))
      scene:add("rat", make("rat"))
    end
    spend(old)
    local text = assert(stow:encode(scenes))
    stow, scenes = release(pool)
    assert(stow:decode_into(scenes, text))
    assert.are.same({ gold = 3, tax = 2 }, pool)
    for _, scene in ipairs(scenes) do
      assert.is_true(scene:get("bat").Script["$bat"] == pool)
      assert.is_true(scene:get("rat").Script["$rat"] == pool)
    end
  end)

  it("may give way to a reference to each object's own component", function()
    local later = prefabs.updated(function(bat)
      bat.Script.pool = bat.Health
    end)
    later.load((save({ gold = 100 }, function() end)))
    assert.are.equal(later.get("c").Health, later.get("c").Script.pool)
  end)

  it("may become a resource, or give way to a string", function()
    local text = save({ gold = 100 }, function(pool, game)
      game.get("b").Script.bag = { pool, pool }
    end)
    local pool = { gold = 100 }
    local later = sharing(pool)
    later.stow:resource("pool", pool)
    check_all_hold(later.load(text), pool)
    assert.are.equal(pool, later.get("b").Script.bag[2])
    later = sharing("\255").load(text)
    check_all_hold(later, "\255")
    assert.are.same({ pool, pool }, later.get("b").Script.bag)
  end)

  it("is put back by a load that fails", function()
    local text = save({ gold = 100 }, function(pool, game)
      pool.gold, game.get("e").Health.hp = 3, 77
    end)
    local pool, despawned = { gold = 100 }, {}
    local function despawn(id)
      despawned[#despawned + 1] = id
    end
    local later = sharing(pool, { hooks = { despawn = despawn } })
    fails("FieldMapFailed", later.stow:decode_into(later.scene, (text:gsub("77", '"many"'))))
    assert.are.same({ gold = 100 }, pool)
    assert.are.same({ "e", "d", "c", "b", "a" }, despawned)
  end)

  it("follows an entry that play has changed and the template has moved", function()
    local text = save({ { name = "fire", uses = 9, damage = 1 } }, function(pool)
      pool[1].uses = 2
    end)
    local pool = { { name = "ice", uses = 9 }, { name = "fire", uses = 9, damage = 2 } }
    check_all_hold(sharing(pool).load(text), pool)
    assert.are.same({ { name = "ice", uses = 9 }, { name = "fire", uses = 2, damage = 2 } }, pool)
  end)

  it("takes an edit of its name", function()
    local pool = { name = "purse", gold = 100, key = "b\255" }
    local text = save({ name = "bag", gold = 100, key = "a\255" }, function(old, game)
      old.gold, old.seal, game.get("b").Script.spare = 3, "\255", old
    end)
    check_all_hold(sharing(pool).load(text), pool)
    assert.are.same({ name = "purse", gold = 3, key = "b\255", seal = "\255" }, pool)
  end)

  it("stays with its objects if play has changed it and the template has lost it", function()
    local later = sharing(nil).load((save({ gold = 100 }, spend)))
    assert.are.same({ gold = 3 }, later.get("a").Script.pool)
    check_all_hold(later, later.get("a").Script.pool)
  end)

  it("is all play's if the template could not be read when its first object came", function()
    local pool, is_ready = { gold = 100, tax = 1 }, false
    local function prefab()
      assert(is_ready)
      return { Script = { pool = pool } }
    end
    local text = save(pool, function()
      pool.gold, is_ready = 3, true
    end, { hooks = { prefab = prefab } })
    pool = { gold = 100, tax = 2 }
    check_all_hold(sharing(pool).load(text), pool)
    assert.are.same({ gold = 3, tax = 1 }, pool)
  end)

  it("stays all play's if play has made it, also after a load in the same run", function()
    local pool = { gold = 100, vault = { gems = 1 } }
    local game = populate(prefabs.updated(function(bat)
      bat.Script.pool = pool
    end))
    pool = { gold = 3, vault = { gems = 7 } }
    for _, id in ipairs(IDS) do
      game.get(id).Script.pool = pool
    end
    local first = game.save()
    for _, text in ipairs { first, game.load(first).save() } do
      local fresh = { gold = 100, vault = { gems = 1 } }
      check_all_hold(sharing(fresh).load(text), fresh)
      assert.are.same({ gold = 3, vault = { gems = 7 } }, fresh)
    end
  end)

  it("may be given something that the game saves beside the scene, or has anchored", function()
    for _, is_anchored in ipairs { false, true } do
      local text
      for run = 1, 3 do
        local pool, hero = { gold = 100, tax = run }, { hp = 1 }
        local game = sharing(pool)
        local root = { game.scene, is_anchored and game.stow:anchor("hero", hero) or hero }
        if run == 1 then
          populate(game)
          pool.gold, pool.buyer, hero.hp = 3, hero, 2
          text = assert(game.stow:encode(root))
        end
        for _ = 1, 2 do
          assert(game.stow:decode_into(root, text))
          check_all_hold(game, pool)
          assert.are.same({ gold = 3, tax = run, buyer = { hp = 2 } }, pool)
          assert.are.equal(root[2], pool.buyer)
          text = assert(game.stow:encode(root))
        end
      end
    end
  end)

  it("stays shared by the rest when play has given most objects their own", function()
    local text = save({ gold = 100, tax = 1 }, function(pool, game)
      for _, id in ipairs { "a", "b", "d" } do
        game.get(id).Script.pool = { gold = 50, tax = 1 }
      end
      spend(pool)
    end)
    for tax = 2, 3 do
      local pool = { gold = 100, tax = tax }
      local later = sharing(pool).load(text)
      assert.are.same({ gold = 3, tax = tax }, pool)
      assert.is_true(later.get("c").Script.pool == pool and later.get("e").Script.pool == pool)
      assert.are.same({ gold = 50, tax = 1 }, later.get("d").Script.pool)
      text = later.save()
    end
  end)

  it("may be an instance, whose migration then runs", function()
    local function release(members, rules)
      local stow, Pool = moonstow.new(), {}
      stow:class("Pool", Pool, rules)
      return setmetatable(members, Pool), { stow = stow }
    end
    local old, given = release { gold = 100, tax = 1 }
    local text = save(old, spend, given)
    local function step(data)
      data.coins, data.gold = data.gold * 10, nil
      return data
    end
    local pool, later = release({ coins = 2000, tax = 2 }, { version = 2, migrations = { step } })
    check_all_hold(sharing(pool, later).load(text), pool)
    assert.are.same({ coins = 30, tax = 2 }, pool)
  end)

  it("may be a field of any kind", function()
    local function new_table()
      return {}
    end
    local function holding(of, items)
      local converters = {
        Loot = { fields = { { "items", "list", of = of } } },
        Coin = { create = new_table, fields = { { "worth", "int" }, { "key", "bytes" } } },
      }
      return prefabs.updated(function(bat)
        bat.Loot = { items = items }
      end, { converters = converters })
    end
    for _, case in ipairs {
      { "bytes", "abc", "\255" },
      { "datetime", 1000, 2000 },
      { "Vector2", moonstow.Vector2(1, 2), moonstow.Vector2(3, 4) },
      { "Coin", { worth = 1, key = "a" }, { worth = 2, key = "b" } },
      { { "list", of = "bytes" }, { "a" }, { "b" } },
    } do
      local items = { case[2] }
      local game = populate(holding(case[1], items))
      items[2] = case[3]
      local text = game.save()
      items = { case[2] }
      assert.are.equal(items, holding(case[1], items).load(text).get("c").Loot.items)
      assert.are.same({ case[2], case[3] }, items)
    end
    local items = {}
    local game = populate(holding("ref", items))
    items[1] = game.get("b").Health
    local text = game.save()
    items = {}
    local later = holding("ref", items).load(text)
    assert.are.equal(later.get("b").Health, items[1])
  end)

  it("keeps play's changes through a slot's migration, and a load in steps", function()
    local _, game = save({ gold = 100, tax = 1 }, spend)
    assert(place.slots({}, game.stow):save("level", game.scene))
    local pool = { gold = 100, tax = 2 }
    local later = sharing(pool)
    local function step(data)
      return data
    end
    local saves = place.slots({ version = 2, migrations = { step } }, later.stow)
    local job = saves:load_async("level", { into = later.scene })
    while not job:step(0) do
      assert.is_true(later.get("a") == nil and pool.gold == 100)
    end
    assert(job:wait())
    assert.are.same({ gold = 3, tax = 2 }, pool)
    check_all_hold(later, pool)
  end)

  it("keeps play's changes while its objects cannot be made", function()
    local pool = { gold = 100 }
    local server = sharing(pool, { hooks = { spawn = false } })
    server.load(save({ gold = 100 }, spend), { unknown = "keep" })
    assert.are.equal(3, pool.gold)
    pool = { gold = 100 }
    check_all_hold(sharing(pool).load(server.save()), pool)
    assert.are.equal(3, pool.gold)
  end)

  it("comes back exactly after random play, with an edit in each of its tables", function()
    local function scramble(random, made, count)
      for _ = 1, count do
        local values = { random(3), made[random(#made)], {}, {}, false }
        local choice = random(6)
        made[random(#made)][({ "a", "b", "c", "$d", 1 })[random(5)]] = values[choice]
        made[#made + 1] = (choice == 3 or choice == 4) and values[choice] or nil
      end
      return made
    end
    seeds.check(function(seed)
      local function new_tables()
        return scramble(new_random(seed * 7919), { {} }, 14)
      end
      local random, made, saved = new_random(seed + 7777), new_tables(), new_tables()
      local text, game = save(made[1], function()
        scramble(new_random(seed * 31), made, 1 + seed % 5)
      end)
      scramble(new_random(seed * 31), saved, 1 + seed % 5)
      scramble(random, made, 4)
      check_all_hold(game.load(text), made[1])
      assert(isomorphic(saved[1], made[1]))

      made = new_tables()
      made[1].edit = true
      check_all_hold(sharing(made[1]).load(text), made[1])
      assert(made[1].edit or saved[1][1] ~= nil or new_tables()[1][1] ~= nil) -- a list is one value
      made[1].edit = nil
      assert(isomorphic(saved[1], made[1]))
    end)
  end)
end)

describe("a table that many templates share", function()
  local place = require "spec.support.slots"()

  -- A run whose prefabs are named by numbers. `script` gives the component of each.
  local function release(script, stow)
    local function make(name)
      return { Script = script(tonumber(name)) }, { prefab = name }
    end
    local game = prefabs.game { stow = stow, hooks = { spawn = make, prefab = make } }
    function game.fill(count)
      for i = 1, count do
        game.scene:add("o" .. i, make(tostring(i)))
      end
      return game
    end
    return game
  end

  local function new_pool(count, tax)
    local pool = { name = "pool" }
    for i = 1, count do
      pool["e" .. i] = { gold = 100, tax = tax }
    end
    return pool
  end

  -- Each gives the script for a pool.
  local SHAPES = {
    directly = function(pool)
      return function()
        return { pool = pool }
      end
    end,
    ["within a table of each one's own"] = function(pool)
      local kinds = {}
      return function(i)
        kinds[i] = kinds[i] or { name = "kind" .. i, pool = pool }
        return { kind = kinds[i] }
      end
    end,
  }

  local function played(shape, count, entries)
    local pool = new_pool(entries, 1)
    local game = release(shape(pool)).fill(count)
    for i = 1, entries do
      pool["e" .. i].gold = 31337
    end
    return game
  end

  for how, shape in pairs(SHAPES) do
    it("is stored once, with its changes, if they hold it " .. how, function()
      local text = played(shape, 50, 50).save()
      assert.are.equal(50, select(2, text:gsub('"gold":100', "")))
      assert.are.equal(50, select(2, text:gsub('"gold":31337', "")))
      assert.is_true(#played(shape, 100, 100).save() < 2.1 * #text)

      local pool = new_pool(50, 2)
      local later = release(shape(pool)).load(text)
      for i = 1, 50 do
        local script = later.get("o" .. i).Script
        assert.are.equal(pool, (script.kind or script).pool)
        assert.are.same({ gold = 31337, tax = 2 }, pool["e" .. i])
      end
      assert.are.equal(#text, #later.save())
    end)

    it("is read no more often for more of them, if they hold it " .. how, function()
      local function count_reads(count)
        local reads, text, Purse = 0, nil, {}
        local function get()
          reads = reads + 1
          return 1
        end
        for _ = 1, 2 do
          local stow = moonstow.new()
          stow:class("Purse", Purse, { fields = { { "gold", "int", get = get, set = get } } })
          local game = release(shape { purse = setmetatable({}, Purse) }, stow)
          text = (text and game.load(text) or game.fill(count)).save()
        end
        return reads
      end
      assert.is_true(count_reads(3) > 0)
      assert.are.equal(count_reads(3), count_reads(30))
    end)

    it("gives play's changes to each table that it is split into, " .. how, function()
      local pools = { new_pool(2, 2), new_pool(2, 3) }
      local scripts = { shape(pools[1]), shape(pools[2]) }
      release(function(i)
        return scripts[i % 2 + 1](i)
      end).load(played(shape, 6, 2).save())
      assert.are.same({ gold = 31337, tax = 2 }, pools[1].e2)
      assert.are.same({ gold = 31337, tax = 3 }, pools[2].e2)
    end)
  end

  it("is read no more often for more of them, if it is a `list` field", function()
    local function count_reads(count)
      local reads, items = 0, { {} }
      local function get()
        reads = reads + 1
        return 1
      end
      local function make(name)
        return { Loot = { items = items } }, { prefab = name }
      end
      local converters = {
        Loot = { fields = { { "items", "list", of = "Coin" } } },
        Coin = { fields = { { "worth", "int", get = get, set = get } } },
      }
      local game = prefabs.game { converters = converters, hooks = { spawn = make, prefab = make } }
      for i = 1, count do
        game.scene:add("o" .. i, make(tostring(i)))
      end
      game.save()
      return reads
    end
    assert.is_true(count_reads(3) > 0)
    assert.are.equal(count_reads(3), count_reads(30))
  end)

  it("is remembered within a table that a later template has", function()
    local function run(tax)
      local pool, kinds = new_pool(1, tax), {}
      local game = release(function(i)
        kinds[i] = kinds[i] or { name = "kind" .. i, pool = pool, tax = tax, uses = 9 }
        return { kind = kinds[i] }
      end)
      return game, kinds
    end
    local game, old = run(1)
    game.fill(4)
    old[4].uses, old[4].best = 2, old[4].pool.e1
    local later, kinds = run(2)
    later.load(game.save())
    local pool = new_pool(1, 2)
    assert.are.same({ name = "kind4", pool = pool, tax = 2, uses = 2, best = pool.e1 }, kinds[4])
    assert.are.equal(kinds[1].pool.e1, kinds[4].best)
  end)

  it("has play's changes if play has taken it out of the first template's table", function()
    local function run()
      local purse = { gold = 100 }
      local held = { { purse = purse }, purse }
      return release(function(i)
        return { held = held[i] }
      end), held
    end
    local game, old = run()
    game.fill(2)
    old[1].purse, old[2].gold = nil, 3
    local later, held = run()
    later.load(game.save())
    assert.are.same({ {}, { gold = 3 } }, held)
  end)

  it("stays shared by the rest when the first template's objects come to have copies", function()
    local old = new_pool(2, 1)
    local game = release(SHAPES.directly(old)).fill(3)
    old.e1.gold, game.get("o3").Script.best = 3, old.e1
    local pool = new_pool(2, 2)
    local later = release(function(i)
      return { pool = i == 1 and new_pool(2, 2) or pool }
    end).load(game.save())
    assert.are.same({ gold = 3, tax = 2 }, pool.e1)
    assert.are.same(pool, later.get("o1").Script.pool)
    assert.are.equal(pool.e1, later.get("o3").Script.best)
  end)

  it("keeps its changes, once, when a slot's migration drops the first template", function()
    local game, pool = played(SHAPES.directly, 5, 1), new_pool(1, 2)
    assert(place.slots({}, game.stow):save("level", game.scene))
    local function step(data)
      local objects = data.objects
      assert(objects["$$prefab:2"]["(originals)"] == objects["$$prefab:5"]["(originals)"])
      objects.o1, objects["$$prefab:1"] = nil, nil
      return data
    end
    local later = release(SHAPES.directly(pool))
    local saves = place.slots({ version = 2, migrations = { step } }, later.stow)
    assert(saves:load_into("level", later.scene))
    assert.are.same({ gold = 31337, tax = 2 }, pool.e1)
  end)

  it("merges by member, and is stored once in the result", function()
    local function side(name, count, play)
      local pool = { gold = 100, tax = 1, debt = 1, log = { 1 } }
      local game = release(SHAPES.directly(pool)).fill(count)
      play(pool, game)
      place.folder:write(name, game.save { pretty = true })
      return place.folder.root .. "/" .. name
    end
    local _, status = moonstow._require("moonstow.cli.commands.merge").run {
      base = side("base", 4, function() end),
      ours = side("ours", 4, spend),
      theirs = side("theirs", 4, function(pool)
        pool.debt, pool.log[2] = nil, 7
      end),
    }
    assert.is_nil(status)
    local text, pool = place.folder:read("ours"), { gold = 200, tax = 2, debt = 2, log = { 2 } }
    assert.are.equal(1, select(2, text:gsub('"gold": 100', "")))
    release(SHAPES.directly(pool)).load(text)
    assert.are.same({ gold = 3, tax = 2, log = { 1, 7 } }, pool)
  end)

  it("merges where the sides add and drop templates that share it", function()
    local function run(n)
      local pool, logs = { gold = 100, tax = n, log = { n } }, { { n }, { n }, { n }, { n }, { n } }
      local game = release(function(i)
        return { pool = pool, log = logs[i] }
      end)
      return game, pool, logs
    end
    -- Each object is named by its prefab, and a letter. Play has changed two of the logs.
    local function side(name, ids, play)
      local game, pool, logs = run(1)
      for id in ids:gmatch("%S+") do
        game.scene:add(id, game.scene.spawn(id:sub(1, 1)))
      end
      logs[2][2], logs[4][2] = 5, 6
      play(pool)
      place.folder:write(name, game.save { pretty = true })
      return place.folder.root .. "/" .. name
    end
    local function write_log(pool)
      pool.log[2] = 7
    end
    for _, case in ipairs {
      { "1a 2a", "1a 2a 3a", "1a 2a", "1a 2a 3a" },
      { "1a 2a", "1a 2a 3a", "1a 2a 4a", "1a 2a 3a 4a" },
      { "1a 2a", "1a 2a 4a", "1a 2a 4a", "1a 2a 4a" },
      { "1a 2a", "1a", "1a 2a 2b 3a", "1a 2b 3a" },
      { "1a 2a", "1a 1b", "2a 2b", "1b 2b" },
      { "1a 2a", "", "1a 2a 2b", "2b" },
    } do
      for _, names in ipairs { { "ours", "theirs" }, { "theirs", "ours" } } do
        local files = { base = side("base", case[1], function() end) }
        files[names[1]] = side(names[1], case[2], spend)
        files[names[2]] = side(names[2], case[3], write_log)
        local _, status = moonstow._require("moonstow.cli.commands.merge").run(files)
        assert.is_nil(status)
        local text, game, pool, logs = place.folder:read("ours"), run(2)
        assert.are.equal(1, select(2, text:gsub("1,%s*7%s*%]", "")))
        game.load(text)
        assert.are.same({ gold = case[2] == "" and 100 or 3, tax = 2, log = { 1, 7 } }, pool)
        for id in case[4]:gmatch("%S+") do
          local i, script = tonumber(id:sub(1, 1)), game.get(id).Script
          assert.is_true(script.pool == pool and script.log == logs[i])
          assert.are.same(({ [2] = { 1, 5 }, [4] = { 1, 6 } })[i] or { 2 }, logs[i])
        end
      end
    end
  end)
end)

describe("an update that changes what a template shares", function()
  local function own_pool(bat)
    bat.Script.pool = { gold = 100, tax = 2 }
  end

  -- Releases whose `prefab` makes a template each time, and ones that keep it; with bats and
  -- without.
  local function each_release(edit, check)
    for _, is_kept in ipairs { false, true } do
      for _, has_bats in ipairs { false, true } do
        local template, spawned = prefabs.bat(), {}
        edit(template)
        local hooks = {}
        function hooks.spawn(name, id)
          local bat = prefabs.bat()
          spawned[#spawned + 1] = id
          edit(bat)
          return bat, { prefab = name }
        end
        function hooks.prefab()
          local bat = prefabs.bat()
          edit(bat)
          return is_kept and template or bat
        end
        local later = prefabs.game { hooks = hooks }
        check(has_bats and populate(later) or later, template)
        assert.are.same(IDS, spawned)
      end
    end
  end

  it("gives each object a copy of a table that is no longer shared", function()
    for gold, play in pairs { [100] = function() end, [3] = spend } do
      local text = save({ gold = 100, tax = 1 }, play)
      each_release(own_pool, function(later, template)
        local seen = { [template.Script.pool] = true }
        later.load(text)
        for _, id in ipairs(IDS) do
          local pool = later.get(id).Script.pool
          assert.are.same({ gold = gold, tax = 2 }, pool)
          assert.is_nil(seen[pool])
          seen[pool] = true
        end
        assert.are.equal(100, template.Script.pool.gold)
      end)
    end
  end)

  it("gives copies of the very table that a kept template shared earlier in the run", function()
    for gold, play in pairs { [100] = function() end, [3] = spend } do
      local pool, is_copied = { gold = 100, tax = 1 }, false
      local template = { Script = { pool = pool } }
      local hooks = {}
      function hooks.prefab()
        return template
      end
      function hooks.spawn(name)
        local own = is_copied and { gold = pool.gold, tax = pool.tax }
        return { Script = { pool = own or pool } }, { prefab = name }
      end
      local text, game = save(pool, play, { hooks = hooks })
      is_copied = true
      local scene, seen = game.stow:scene(hooks), { [pool] = true }
      assert(game.stow:decode_into(scene, text))
      for _, id in ipairs(IDS) do
        local own = scene:get(id).Script.pool
        assert.are.same({ gold = gold, tax = 1 }, own)
        assert.is_nil(seen[own])
        seen[own] = true
      end
    end
  end)

  it("gives all a table that it has gained and shares, and each one that it does not", function()
    local text, pool = populate(prefabs.game()).save(), { gold = 100 }
    each_release(function(bat)
      bat.Script.pool, bat.Script.bag = pool, { pool = pool }
    end, function(later)
      check_all_hold(later.load(text), pool)
      assert.are_not.equal(later.get("b").Script.bag, later.get("c").Script.bag)
      assert.are.equal(pool, later.get("c").Script.bag.pool)
    end)
  end)

  it("does both in the run in which the template is edited", function()
    local pool, first = nil, { gold = 1 }
    local game = populate(prefabs.updated(function(bat)
      bat.Script.pool, bat.Script.purse = pool, pool and { gold = 1 } or first
    end))
    local text = game.save()
    pool = { gold = 100 }
    check_all_hold(game.load(text), pool)
    assert.are_not.equal(game.get("b").Script.purse, game.get("c").Script.purse)
  end)
end)
