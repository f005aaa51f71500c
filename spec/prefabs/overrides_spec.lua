local cjson = require "cjson"
local fails = require "spec.support.fails"
local isomorphic = require "spec.support.isomorphic"
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local prefabs = require "spec.support.prefabs"
local seeds = require "spec.support.seeds"

local function stronger(bat)
  bat.Health.hp, bat.Health.armour, bat.Script.stats.speed, bat.Script.stats.luck = 50, 10, 20, 10
end

describe("an object with a template", function()
  local game
  before_each(function()
    game = prefabs.game()
  end)

  it("stores only what differs", function()
    game.place("a")
    game.place("b").Script.stats.luck = 9
    game.scene:add("hero", { Health = { hp = 1 } })
    local saved = cjson.decode(game.save())
    assert.are.same({ ["$prefab"] = "bat" }, saved.objects.a)
    local script = { ["$diff"] = true, stats = { ["$diff"] = true, luck = 9 } }
    assert.are.same({ ["$prefab"] = "bat", Script = script }, saved.objects.b)
    assert.are.equal(1, saved.objects.hero.Health.hp)
    assert.are.equal(5, saved["$prefabs"].bat.components.Health.hp)
  end)

  it("takes under 60 bytes while it is untouched", function()
    for _ = 1, 10000 do
      game.place(moonstow.guid())
    end
    local text = game.save()
    assert.is_true(#text < 60 * 10000, #text)
    assert.are.equal(text, prefabs.game().load(text).save())
  end)

  it("loads as today's template with its differences, whatever it held", function()
    game.place("a").Health.hp = 3
    game.place("b").Script.stats.luck = nil
    local later = prefabs.updated(stronger)
    local a = later.place("a")
    a.Health.armour, a.Health.curse, a.Script.junk, a.Script.stats = 77, "slow", true, nil
    later.load(game.save())
    assert.are.equal(a, later.get("a"))
    assert.are.same(
      { Health = { hp = 3, armour = 10 }, Script = { stats = { speed = 20, luck = 10 } } },
      a
    )
    assert.are.same(
      { Health = { hp = 50, armour = 10 }, Script = { stats = { speed = 20 } } },
      later.get("b")
    )
  end)

  it("keeps a field nil, and follows the template's", function()
    game.place("a").Health.armour = nil
    local later = prefabs.updated(function(bat)
      bat.Health.hp, bat.Health.curse = nil, "slow"
    end)
    later.place("a").Health.hp = 1
    assert.are.same({ curse = "slow" }, later.load(game.save()).get("a").Health)
  end)

  it("tells numbers apart exactly", function()
    local function numbers(bat)
      bat.Script = { zero = 0.0, nan = 0 / 0, one = 1, far = 1 / 0 }
    end
    game = prefabs.updated(numbers)
    game.place("same")
    local script = game.place("a").Script
    script.zero, script.one = -1 / math.huge, 1.0
    assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(game.save()).objects.same)
    local loaded = prefabs.updated(numbers).load(game.save()).get("a").Script
    assert.is_true(isomorphic({ script.zero, script.one }, { loaded.zero, loaded.one }))
  end)

  it("takes a list, a rotation and what `write` gives as one value each", function()
    local converters = {
      Range = {
        write = function(range)
          return { from = range.from, to = range.to }
        end,
        read = function(data, range)
          range.from, range.to = data.from, data.to
          return range
        end,
      },
    }
    local function release(n)
      return prefabs.updated(function(bat)
        bat.Loot, bat.Range = { items = { "fang", "wing " .. n } }, { from = n, to = n + 1 }
        bat.Transform =
          { position = moonstow.Vector3(n, n, n), rotation = moonstow.Quaternion(n, 0, 0, 1) }
      end, { converters = converters })
    end
    game = release(0)
    local a = game.place("a")
    a.Loot.items[1], a.Range.to, a.Transform.position.x, a.Transform.rotation.y = "tooth", 4, 7, 1
    a = release(5).load(game.save()).get("a")
    assert.are.same({ "tooth", "wing 0" }, a.Loot.items)
    assert.are.same({ from = 0, to = 4 }, a.Range)
    assert.are.equal(moonstow.Quaternion(0, 1, 0, 1), a.Transform.rotation)
    assert.are.equal(moonstow.Vector3(7, 5, 5), a.Transform.position)
  end)

  it("loads as it was saved where nothing gives its template", function()
    game.place("a").Health.hp = 3
    local expected = game.get("a")
    for _, hook in ipairs { false, function() end } do
      local later = prefabs.updated(stronger, { hooks = { prefab = hook } })
      assert.are.same(expected, later.load(game.save()).get("a"))
    end
  end)

  it("loads whole from a file that has no overrides", function()
    local old = prefabs.game { hooks = { prefab = false } }
    old.place("a")
    assert.is_nil(old.save():find("$prefabs", 1, true))
    assert.are.same(prefabs.bat(), prefabs.updated(stronger).load(old.save()).get("a"))
  end)

  it("is whole in a diff, in a snapshot and for `check`", function()
    local a = game.place("a")
    local base, before = prefabs.game { stow = game.stow }, assert(game.stow:snapshot(game.scene))
    base.place("a")
    a.Health.hp = 3
    assert.are.same({}, game.stow:check(game.scene))
    assert.are.same({}, game.stow:verify(game.scene))
    assert.are.equal(3, base.load(game.save { base = base.scene }).get("a").Health.hp)
    game.scene:remove("a")
    assert(before:restore())
    assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(game.save()).objects.a)
  end)

  it("is put back by a load that fails", function()
    game.place("a").Health.hp = 3
    game.place("b").Glow = { power = 1 }
    local later = prefabs.updated(stronger)
    later.place("a").Glow = { power = 2 }
    local before = later.save()
    local text = game.save():gsub('"power":1[.0]*', '"power":"high"')
    local _, details = fails("FieldMapFailed", later.stow:decode_into(later.scene, text))
    assert.are.equal("$.objects.b.Glow.power", details.path)
    assert.are.equal(before, later.save())
  end)

  describe("and other components", function()
    local text
    before_each(function()
      game.place("added").Glow = { power = 2 }
      game.place("removed").Script = nil
      game.place("same")
      text = game.save()
    end)

    local function check(get)
      assert.are.same({ power = 2 }, get("added").Glow)
      assert.is_nil(get("removed").Script)
      assert.are.same(prefabs.bat(), get("same"))
    end

    it("has the ones that it had", function()
      local later = prefabs.game()
      local same = later.place("same")
      same.Glow, same.Health = { power = 1 }, nil
      check(later.load(text).get)
    end)

    it("gains and loses those that the template has", function()
      local later = prefabs.updated(function(bat)
        bat.Health, bat.Loot = nil, setmetatable({ items = { "fang" } }, { __name = "Loot" })
      end)
      later.scene:add("same", prefabs.bat(), { prefab = "bat" })
      local same = later.load(text, {}).get("same")
      assert.are.same({ "fang" }, same.Loot.items)
      assert.are.equal("Loot", getmetatable(same.Loot).__name)
      assert.is_nil(same.Health)
    end)

    it("has an entity system attach and detach them", function()
      local pools = {}
      local later = prefabs.game {
        hooks = {
          spawn = function(_, id)
            pools[id] = prefabs.bat()
            return {}, { object = {} }
          end,
          components = function(id)
            return pools[id]
          end,
          attach = function(id, name)
            pools[id][name] = {}
            return pools[id][name]
          end,
          detach = function(id, name)
            pools[id][name] = nil
          end,
        },
      }
      later.load(text)
      check(function(id)
        return pools[id]
      end)
      assert.are.equal(text, later.save())
    end)
  end)

  describe("and references", function()
    local function linked()
      local bat, entity = prefabs.bat(), {}
      bat.Follow = { target = entity, others = { bat.Health } }
      bat.Script.owner, bat.Script.health = entity, bat.Health
      return bat, entity
    end

    local function check_own(later, id)
      local bat, entity = later.get(id), later.entities[id]
      assert.are.equal(entity, bat.Follow.target)
      assert.are.equal(entity, bat.Script.owner)
      assert.are.equal(bat.Health, bat.Follow.others[1])
      assert.are.equal(bat.Health, bat.Script.health)
    end

    it("has its own parts where the template has its own", function()
      game = prefabs.game { bat = linked }
      game.place("a")
      game.place("b").Follow.target = game.entities.a
      game.scene:add("hero", { Follow = { target = game.get("a").Health } })
      assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(game.save()).objects.a)
      for _, edit in ipairs { stronger, function() end } do
        local later = prefabs.updated(edit, { bat = linked })
        later.scene:add("hero", { Follow = {} })
        later.load(game.save())
        check_own(later, "a")
        assert.are.equal(later.entities.a, later.get("b").Follow.target)
        assert.are.equal(later.get("a").Health, later.get("hero").Follow.target)
      end
    end)

    it("does so in each of several scenes, with the templates of each", function()
      local function release(edit)
        local first = prefabs.game { bat = linked }
        local second = prefabs.updated(edit, { bat = linked, stow = first.stow })
        return first, second, { levels = { first.scene, second.scene } }
      end
      local first, second, state = release(function() end)
      first.place("a")
      second.place("a")
      local text = assert(first.stow:encode(state))
      first, second, state = release(stronger)
      local _, report = assert(first.stow:decode_into(state, text))
      assert.are.same({}, report.warnings)
      check_own(first, "a")
      check_own(second, "a")
      assert.are.same({ 5, 50 }, { first.get("a").Health.hp, second.get("a").Health.hp })
    end)

    it("finds its scene in an anchor", function()
      game.stow:anchor("level", game.scene)
      game.place("a").Health.hp = 3
      local later = prefabs.updated(stronger)
      later.stow:anchor("level", later.scene)
      local newer = prefabs.game { stow = later.stow }
      assert(later.stow:decode(assert(game.stow:encode { game.scene })))
      assert.are.same({ hp = 3, armour = 10 }, later.get("a").Health)
      assert.is_nil(newer.get("a"))
    end)

    it("follows the template to another object", function()
      local function release(edit)
        local hero = { hp = 1 }
        local made = prefabs.updated(function(bat)
          bat.Follow, bat.Script.prey = { target = hero }, hero
          edit(bat)
        end)
        made.scene:add("hero", { Health = hero })
        return made, hero
      end
      game = release(function() end)
      game.place("a")
      assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(game.save()).objects.a)
      local later, hero = release(stronger)
      assert.are.equal(hero, later.load(game.save()).get("a").Follow.target)
      assert.are.equal(hero, later.get("a").Script.prey)
    end)
  end)

  describe("and shared tables", function()
    it("shares with the game what it did, even if that equals the template's", function()
      local state = { scene = game.scene, stats = game.place("a").Script.stats }
      game.place("b").Script.stats = state.stats
      local later = prefabs.updated(stronger)
      local loaded = { scene = later.scene }
      assert(later.stow:decode_into(loaded, assert(game.stow:encode(state))))
      assert.are.same({ speed = 2, luck = 1 }, loaded.stats)
      assert.are.equal(loaded.stats, later.get("a").Script.stats)
      assert.are.equal(loaded.stats, later.get("b").Script.stats)
    end)

    local function lending(items, edit)
      return prefabs.updated(function(bat)
        bat.Loot, bat.Script.items = { items = items }, items
        return edit and edit(bat)
      end)
    end

    it("holds the template's own table where it did", function()
      game = lending { "fang" }
      game.place("a")
      game.place("b")
      game.place("c").Loot.items = { "fang" }
      game.get("c").Script.all = { game.get("a").Loot.items }
      local items = { "fang" }
      local later = lending(items, stronger).load(game.save())
      assert.are.equal(items, later.get("a").Loot.items)
      assert.are.equal(items, later.get("b").Script.items)
      assert.are_not.equal(items, later.get("c").Loot.items)
      assert.are.equal(items, later.get("c").Script.all[1])
      assert.are.same({ "fang" }, items)
      assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(later.save()).objects.a)
    end)

    it("takes the saved one if that is also the game's state", function()
      local items = { "fang" }
      game = lending(items)
      game.place("a")
      local text = assert(game.stow:encode { scene = game.scene, items = items })
      local later = lending({}, stronger)
      local loaded = assert(later.stow:decode_into({ scene = later.scene }, text))
      assert.are.same({ "fang" }, loaded.items)
      assert.are.equal(loaded.items, later.get("a").Loot.items)
    end)

    it("may point at the state that holds its scene", function()
      local function release(edit)
        local state = {}
        local made = prefabs.updated(function(bat)
          bat.Script.world = state
          edit(bat)
        end)
        state.scene = made.scene
        return made, state
      end
      local first, state = release(function() end)
      first.place("a")
      local later, loaded = release(stronger)
      assert(later.stow:decode_into(loaded, assert(first.stow:encode(state))))
      assert.are.equal(loaded, later.get("a").Script.world)
      assert.are.equal(50, later.get("a").Health.hp)
    end)

    it("comes back exactly after random edits", function()
      local function scramble(random, tables, count)
        for _ = 1, count do
          local values = { random(3), tables[random(#tables)], {}, false }
          local value = values[random(5)]
          tables[random(#tables)][({ "a", "b", "c", "$d", 1 })[random(5)]] = value
          tables[#tables + 1] = value == values[3] and value or nil
        end
      end
      seeds.check(function(seed)
        local made
        local function bat()
          made = { {} }
          scramble(new_random(seed), made, 14)
          return { Script = { data = made[1] } }
        end
        local random, first, pool, scripts =
          new_random(seed + 7777), prefabs.game { bat = bat }, {}, {}
        for i = 1, 3 do
          scripts[i] = first.place("bat" .. i).Script
          scramble(random, made, random(3) - 1)
          pool[#pool + 1] = made[random(#made)]
        end
        scramble(random, pool, random(3) - 1)
        for _, edit in ipairs {
          function() end,
          function(components)
            components.Glow = { power = 1 }
          end,
        } do
          local later, loaded = prefabs.updated(edit, { bat = bat }).load(first.save()), {}
          for i = 1, 3 do
            loaded[i] = later.get("bat" .. i).Script
          end
          assert(isomorphic(scripts, loaded))
        end
      end)
    end)
  end)
end)

describe("a template", function()
  local template
  local function game_with(spawn, converters)
    local function prefab()
      return template
    end
    return prefabs.game { hooks = { prefab = prefab, spawn = spawn }, converters = converters }
  end
  before_each(function()
    template = prefabs.bat()
  end)

  it("is not filled by a load into an object that shares a part of it", function()
    local game = prefabs.game()
    game.place("a").Script.stats.luck = 9
    local later = game_with(function()
      return { Health = {}, Script = { stats = template.Script.stats } }
    end)
    later.load(game.save(), { merge = "deep" })
    assert.are.same({ speed = 2, luck = 9 }, later.get("a").Script.stats)
    assert.are.same(prefabs.bat(), template)
  end)

  it("may lie among the program's scanned values", function()
    local function release(speed, more)
      local G = { art = { bat = {} }, template = { Script = { stats = { speed = speed } } } }
      local script = G.template.Script
      script.art, script.sound, script.more = G.art.bat, {}, more
      local game = game_with(function()
        local own = { stats = { speed = speed }, art = script.art, sound = script.sound }
        return { Script = own }, { prefab = "bat" }
      end)
      game.stow:resources("G", G)
      template = G.template
      return game
    end
    local game = release(1)
    game.place("a")
    local text = game.save()
    assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(text).objects.a)
    local script = release(2, { 1 }).load(text).get("a").Script
    assert.are.same(template.Script, script)
    assert.is_true(script.art == template.Script.art and script.sound == template.Script.sound)
    assert.is_true(script.stats ~= template.Script.stats and script.more ~= template.Script.more)
  end)

  it("may be an object that has left the scene", function()
    local function linked()
      local bat = prefabs.bat()
      bat.Follow = { target = bat.Health }
      return bat, { prefab = "bat" }
    end
    local game = game_with(linked)
    game.place("model")
    template = game.scene:remove("model")
    game.place("a")
    assert.are.same({ ["$prefab"] = "bat" }, cjson.decode(game.save()).objects.a)
  end)

  it("cannot be an object's own components", function()
    local game = prefabs.game()
    game.place("a").Health.hp = 3
    local later = game_with(function()
      return template, { prefab = "bat" }
    end)
    local message = fails("FieldMapFailed", later.stow:decode_into(later.scene, game.save()))
    assert.matches("give it a copy", message)
    assert.are.same(prefabs.bat(), template)
    later.place("a")
    assert.matches("give it a copy", (fails("SerializationFailed", later.stow:encode(later.scene))))
  end)

  it("cannot be referred to", function()
    local game = game_with()
    game.place("a").Follow = { target = template.Health }
    local message = fails("SerializationFailed", game.stow:encode(game.scene))
    assert.matches("a part of the template 'bat'", message)
  end)

  it("fails a save or a load if it is wrong", function()
    local sound, game = prefabs.game(), game_with()
    sound.place("a")
    game.place("a")
    for expected, wrong in pairs {
      ["what `prefab` gave for 'bat' is wrong"] = { 5 },
      ["prefab:bat"] = { Health = { hp = "many" } },
    } do
      template = wrong
      assert.matches(expected, (select(2, game.stow:encode(game.scene))), 1, true)
      assert.matches(
        expected,
        (select(2, game.stow:decode_into(game.scene, sound.save()))),
        1,
        true
      )
    end
  end)

  it("must be sound in a file", function()
    local game = prefabs.game()
    for _, text in ipairs {
      '{"$prefabs":1,"objects":{}}',
      '{"$prefabs":{}}',
      '{"$prefabs":{"bat":1},"objects":{}}',
      '{"$prefabs":[{"components":{}}],"objects":{}}',
      '{"$prefabs":{"bat":{"components":[1]}},"objects":{}}',
      '{"$prefabs":{"bat":{"components":{},"shared":1}},"objects":{}}',
    } do
      fails("ParseError", game.stow:decode_into(game.scene, text))
    end
  end)

  it("cannot make a small file into a huge one", function()
    local game, objects = prefabs.game(), {}
    for i = 1, 5000 do
      objects[i] = ('"%d":{"$prefab":"bat"}'):format(i)
    end
    local format = '{"$prefabs":{"bat":{"components":{"Script":{"a":[%s1]}}}},"objects":{%s}}'
    local text = format:format(("1,"):rep(200000), table.concat(objects, ","))
    fails("LimitExceeded", game.stow:decode_into(game.scene, text))
  end)
end)
