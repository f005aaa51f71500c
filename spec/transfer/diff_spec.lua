local components = require "spec.support.components"
local fails = require "spec.support.fails"
local isomorphic = require "spec.support.isomorphic"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

describe("a diff", function()
  local stow
  before_each(function()
    stow = scenes.engine()
  end)

  -- Changes one instance of a prefab, and loads its diff over another. Returns the diff, the loaded
  -- instance and the changed one.
  local function transfer(prefab, change, type)
    local value = prefab()
    change(value)
    local text = assert(stow:encode(value, { base = prefab(), type = type }))
    local fresh = prefab()
    local _, report = assert(stow:decode_into(fresh, text, { type = type }))
    assert.are.same({}, report.warnings)
    return text, fresh, value
  end

  local function diff_of(prefab, change)
    local text, fresh, value = transfer(prefab, change)
    assert.is_true(isomorphic(value, fresh), text)
    return text
  end

  it("removes a member under the name that it has since been given", function()
    for _, later in ipairs {
      { fields = { { "gold", "int", was = "coins" } } },
      { was = { gold = "coins" } },
    } do
      local own, Purse = moonstow.new(), {}
      own:class("Purse", Purse, later)
      local purse = setmetatable({ gold = 5 }, Purse)
      assert(own:decode_into(purse, '{"$diff":true,"$removed":["coins"]}'))
      assert.is_nil(purse.gold)
    end
  end)

  describe("of plain tables", function()
    local function goblin()
      return { hp = 5, ["$tag"] = 1, stats = { speed = 1, luck = 2 }, loot = { "club", "rag" } }
    end

    for expected, change in pairs {
      ['{"$diff":true}'] = function() end,
      ['{"$diff":true,"angry":false,"hp":4}'] = function(it)
        it.hp, it.angry = 4, false
      end,
      ['{"$diff":true,"stats":{"$diff":true,"luck":3}}'] = function(it)
        it.stats.luck = 3
      end,
      ['{"$diff":true,"$removed":["$$tag","loot"]}'] = function(it)
        it["$tag"], it.loot = nil, nil
      end,
      ['{"$diff":true,"loot":["club"]}'] = function(it)
        it.loot[2] = nil
      end,
      ['{"$diff":true,"hp":{"max":5},"loot":{},"stats":7}'] = function(it)
        it.hp, it.loot, it.stats = { max = 5 }, {}, 7
      end,
      ['{"$$whole":1,"$diff":true}'] = function(it)
        it["$whole"] = 1
      end,
    } do
      it("can be " .. expected, function()
        assert.are.equal(expected, diff_of(goblin, change))
      end)
    end

    it("patches members under other keys one by one", function()
      local function chest()
        return { "gold", [1001] = { n = 1, name = "sword" }, [1002] = "shield", [false] = 1 }
      end
      local text = diff_of(chest, function(it)
        it[1001].n, it[2], it[false] = 2, "gem", nil
      end)
      local changes = '[[2,"gem"],[1001,{"$diff":true,"n":2}]]'
      assert.are.equal('{"$diff":true,"$pairs":' .. changes .. ',"$removed":[false]}', text)
    end)

    local function army()
      local units = {}
      for i = 1, 300 do
        units[i] = { hp = i, name = ("x"):rep(70), target = units[i - 7] }
      end
      return { units = units, tiles = { string.byte(("abc"):rep(50), 1, -1) } }
    end

    for expected, change in pairs {
      ['"tiles":{"$diff":true,"$pairs":[[70,0]]}'] = function(it)
        it.tiles[70] = 0
      end,
      ['"tiles":{"$diff":true,"$pairs":[[151,0]]}'] = function(it)
        it.tiles[151] = 0
      end,
      ['"tiles":{"$diff":true,"$removed":[150]}'] = function(it)
        it.tiles[150] = nil
      end,
      ['"hp":0}]]}'] = function(it)
        it.units[150].hp = 0
      end,
    } do
      it("patches a long list by position: " .. expected, function()
        local text = diff_of(army, change)
        rules.contains(text, expected)
        assert.is_true(#text < 150, text)
      end)
    end

    it("tells apart lists that are alike, under keys that have shifted", function()
      diff_of(function()
        return { [10] = army().tiles, [20] = { "other" }, [30] = army().tiles }
      end, function(it)
        it[10], it[20] = nil, army().tiles
        it[20][150] = 0
      end)
    end)

    it("holds a list whole where that is shorter, with what it has in common", function()
      local text = diff_of(army, function(it)
        for i = 41, 150 do
          it.tiles[i] = 0
        end
      end)
      rules.contains(text, '"tiles":[97,98,99,')
    end)

    it("sees the sign of zero, a float for an integer, NaN and raw bytes", function()
      local text = diff_of(function()
        return { zero = 0.0, one = 1, odd = math.huge, bytes = "\255", kept = "\254" }
      end, function(it)
        it.zero, it.one, it.odd, it.bytes = -1 / math.huge, 1.0, -math.huge, "\253"
      end)
      assert.is_nil(text:find("kept"))
    end)

    it("merges, so what the prefab has gained since stays", function()
      local text =
        assert(stow:encode({ hp = 4, stats = { a = 2 } }, { base = { stats = { a = 1 } } }))
      local loaded = assert(stow:decode_into({ new = 1, stats = { a = 1, b = 1 } }, text))
      assert.are.same({ hp = 4, new = 1, stats = { a = 2, b = 1 } }, loaded)
    end)

    it("leaves alone a table that the instance shares with its prefab", function()
      local prefab = { stats = { speed = 1 } }
      local text = assert(stow:encode({ stats = { speed = 2 } }, { base = prefab }))
      assert.are.equal(2, assert(stow:decode_into({ stats = prefab.stats }, text)).stats.speed)
      assert.are.equal(1, prefab.stats.speed)
    end)

    it("holds a list at the root, or a very deep graph, whole", function()
      assert.are.equal("[1,3]", stow:encode({ 1, 3 }, { base = { 1, 2 } }))
      diff_of(goblin, function(it)
        it.hp = nil
        for _ = 1, 120 do
          it.next = { next = it.next }
        end
      end)
    end)
  end)

  describe("of a graph", function()
    local function pair()
      local log = { entries = 1 }
      local graph =
        { a = { log = log, name = "Ada" }, b = { log = log }, c = { log = { entries = 1 } } }
      graph.a.graph = graph
      return graph
    end

    it("changes a shared table for all who hold it, and names it once", function()
      local text = diff_of(pair, function(it)
        it.b.log.entries = 2
      end)
      assert.is_nil(text:find("$ref", 1, true))
    end)

    for name, change in pairs {
      ["two tables become one"] = function(it)
        it.c.log = it.a.log
      end,
      ["one table becomes two"] = function(it)
        it.a.log = { entries = 1 }
      end,
      ["its first holder goes"] = function(it)
        it.a.log, it.b.log.entries = nil, 3
      end,
      ["a loop opens"] = function(it)
        it.a.graph = nil
      end,
      ["a loop moves"] = function(it)
        it.a.graph = it.a
      end,
    } do
      it("holds when " .. name, function()
        assert.is_nil(diff_of(pair, change):find("Ada"))
      end)
    end
  end)

  describe("of objects", function()
    it("patches classes in place, and replaces an instance of another class", function()
      local weapon = rules.class(stow, "Weapon", { fields = { { "power", "int" } } })
      local bow = rules.class(stow, "Bow", { base = "Weapon", fields = {} })
      local hero = rules.class(stow, "Hero", {
        fields = { { "title", "string" }, { "left", "Weapon" }, { "right", "Weapon" } },
      })
      local text = diff_of(function()
        return hero { title = "Sir", left = weapon { power = 1 }, right = weapon { power = 1 } }
      end, function(it)
        it.title, it.left.power, it.right = nil, 2, bow { power = 1 }
      end)
      assert.are.same({
        ["$diff"] = true,
        ["$removed"] = { "title" },
        left = { ["$diff"] = true, power = 2 },
        right = { ["$type"] = "Bow", power = 1 },
      }, require("cjson").decode(text))
    end)

    it("removes from a class that merges, and keeps what it skips", function()
      local new = rules.class(stow, "Options", { merge = true, skip = { "hook" } })
      diff_of(function()
        return { main = new { hook = print, muted = true } }
      end, function(it)
        it.main.muted = nil
      end)
    end)

    it("removes a field of a root that has joined a loop", function()
      local new =
        rules.class(stow, "Node", { fields = { { "name", "string" }, { "next", "any" } } })
      diff_of(function()
        return new { name = "first" }
      end, function(it)
        it.name, it.next = nil, it
      end)
    end)

    it("has only the changed numbers of a component's value types", function()
      local one = moonstow.Vector3(1, 1, 1)
      local text, fresh = transfer(function()
        return { localPosition = one, localScale = one }
      end, function(it)
        it.localScale = moonstow.Vector3(1, 2.5, 1)
      end, "Transform")
      assert.are.equal('{"$diff":true,"localScale":{"$diff":true,"y":2.5}}', text)
      assert.are.equal(moonstow.Vector3(1, 2.5, 1), fresh.localScale)
      assert.are.equal(moonstow.Vector3(1, 1, 1), one)
    end)

    it("holds what a write function gives whole, or not at all", function()
      local function textures()
        local a, b = moonstow.Texture2D(1, 1, "R8", "a"), moonstow.Texture2D(1, 1, "R8", "b")
        return { a = a, b = b }
      end
      local text, fresh = transfer(textures, function(it)
        it.b.pixels = "c"
      end)
      assert.are.equal("ac", fresh.a.pixels .. fresh.b.pixels)
      assert.is_nil(text:find('"a":') or text:find("whole"))
    end)

    describe("with write_if and set", function()
      local function lamp()
        return { lit = true, glow = 3, fuel = "oil" }
      end

      before_each(function()
        local function is_lit(it)
          return it.lit
        end
        stow:register {
          type = "Lamp",
          fields = {
            { "lit", "bool" },
            { "glow", "int", write_if = is_lit },
            { "fuel", "string", set = "refuel" },
          },
        }
        stow:register { type = "Room", fields = { { "lamps", "list", of = "Lamp" } } }
      end)

      it("removes the fields that have become nil", function()
        for _, lit in ipairs { true, false } do
          local _, fresh = transfer(lamp, function(it)
            it.lit, it.glow, it.fuel = lit, nil, nil
          end, "Lamp")
          assert.are.same({ lit = lit }, fresh)
        end
      end)

      it("neither stores nor removes a field that write_if keeps back", function()
        local function put_out(it)
          it.lit, it.glow = false, 9
        end
        assert.are.equal('{"$diff":true,"lit":false}', (transfer(lamp, put_out, "Lamp")))
        local text = transfer(function()
          return { lamps = { lamp() } }
        end, function(room)
          put_out(room.lamps[1])
        end, "Room")
        assert.are.equal('{"$diff":true,"lamps":[{"fuel":"oil","lit":false}]}', text)
      end)

      it("stores a field that write_if keeps back only in the base", function()
        local _, fresh = transfer(function()
          return { lit = false, glow = 3 }
        end, function(it)
          it.lit, it.glow = true, 9
        end, "Lamp")
        assert.are.same({ lit = true, glow = 9 }, fresh)
      end)
    end)

    it("leaves a particle system's constant alone if it has become a curve", function()
      local text, fresh = transfer(function()
        return { main = { startSpeed = { mode = "Constant", constant = 2 } } }
      end, function(it)
        it.main.startSpeed = { mode = "Curve" }
      end, "ParticleSystem")
      assert.are.equal(2, fresh.main.startSpeed.constant, text)
    end)

    it("moves a slider out of its prefab's range in silence", function()
      local slider, state = components.slider(0, 10, 5)
      local text = assert(stow:encode(components.slider(20, 100, 50), { base = slider }))
      assert(stow:decode_into(slider, text))
      assert.are.same({ minValue = 20, maxValue = 100, value = 50, events = {} }, state)
    end)
  end)

  describe("of a scene", function()
    local actors = {}
    local function level()
      local scene, own = scenes.game(stow, "bat:bat coin door hero lamp owl:owl")
      own.hero.follow.target, own.hero.script.foe = own.bat, own.bat
      actors[scene] = own
      return scene
    end

    it("has the objects that changed, came and went", function()
      local text, fresh, value = transfer(level, function(scene)
        actors[scene].hero.health.hp = 1
        scene:add("arrow", scenes.actor(2, "arrow"))
        actors[scene].hero.follow.target = scene:get("arrow")[1]
        scene:destroy("coin")
        scene:remove("lamp")
      end)
      assert.are.equal(stow:encode(value), stow:encode(fresh))
      assert.is_nil(text:find("door") or text:find("owl"))
    end)

    it("clears references to an object that was destroyed", function()
      local _, fresh = transfer(level, function(scene)
        scene:destroy("bat")
      end)
      assert.is_nil(actors[fresh].hero.follow.target)
      assert.is_nil(actors[fresh].hero.script.foe)
    end)

    it("finds the target's own scenes for its references, though they have not changed", function()
      local function state()
        return { cave = level(), town = level() }
      end
      local value, target = state(), state()
      value.boss, value.player = actors[value.cave].bat, actors[value.town].hero
      assert(stow:decode_into(target, assert(stow:encode(value, { base = state() }))))
      assert.are.equal(actors[target.cave].bat, target.boss)
      assert.are.equal(actors[target.town].hero, target.player)
    end)

    it("holds when components of one object come to share a table", function()
      stow:register { type = "Aura", open = true, behaviour = true }
      local _, fresh = transfer(function()
        local scene = stow:scene()
        scene:add("a", { scenes.script { t = { n = 1 } }, scenes.maker("Aura") { t = { n = 2 } } })
        return scene
      end, function(scene)
        scene:get("a")[2].t = scene:get("a")[1].t
      end)
      assert.are.equal(fresh:get("a")[1].t, fresh:get("a")[2].t)
      assert.are.same({ n = 1 }, fresh:get("a")[1].t)
    end)
  end)

  it("fails clearly with nothing to apply to, and changes nothing", function()
    local text = assert(stow:encode({ a = 2, b = { c = 2 } }, { base = { a = 1, b = { c = 1 } } }))
    rules.contains(fails("FieldMapFailed", stow:decode(text)), "decode_into")
    local target = { a = 1 }
    assert.are.equal("$.b", select(2, fails("FieldMapFailed", stow:decode_into(target, text))).path)
    assert.are.same({ a = 1 }, target)
  end)

  it("refuses a base that cannot be saved, or is of another type", function()
    rules.contains(fails("SerializationFailed", stow:encode({}, { base = { print } })), "base")
    fails("TypeMismatch", stow:encode(scenes.health { hp = 1 }, { base = scenes.script() }))
  end)
end)
