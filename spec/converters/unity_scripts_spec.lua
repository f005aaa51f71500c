-- C# scripts, and the references in their lists.
local cjson = require "cjson"
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local game = require "spec.support.unity.game"

local plain = components.plain
local exposed, load, stored = game.exposed, game.load, game.stored
local player, vector = game.player, game.vector

local SAVED = {
  health = 77,
  title = "Sir",
  mood = "Angry",
  perks = "Fast, Tough",
  level = 255,
  initial = 233,
  rooms = { { x = 1, y = 2, width = 3, height = 4 } },
  gold = 4294967296,
  speed = 0.5,
  sees = -2,
  zone = { center = vector(1), size = vector(4) },
  cell = { x = 3, y = -4 },
  blob = "AAEC",
  names = { "a", "b" },
  moods = { "Angry", "Calm" },
  path = { vector(1), vector(2) },
  bag = {
    { id = "p", count = 2, icon = cjson.null },
    { ["$type"] = "Game.Sword", id = "s", count = 1, edge = 0.5, icon = cjson.null },
  },
  curve = { keys = { { time = 1, value = 2 } } },
  held = { id = "new", count = 3 },
  stamina = { now = 5, max = 6, cell = { x = 7, y = 8 } },
  stats = { { now = 9, max = 10, cell = { x = 11, y = 12 }, bar = cjson.null } },
}

for _, binding in ipairs { "xlua", "tolua" } do
  local stow, runtime

  local function start(options, without)
    stow, runtime = game.start(binding, options, without)
  end

  describe("a C# script under " .. binding, function()
    before_each(start)

    it("stores the fields that Unity would, and no others", function()
      local script = player { target = plain("Transform", {}), grid = { { 1 } }, secret = {} }
      local _, report = assert(load(script, SAVED))
      assert.are.same({}, report.warnings)
      assert.are.same(SAVED, stored(script))
      assert.are.same({ 77, 200, 3, 1 }, { script.health, script.mood, script.perks, script.timer })
      assert.are.same({ 200, 0 }, script.moods)
    end)

    it("keeps the references that its scene gave to what it holds", function()
      local icon = plain("Sprite", { name = "heart" })
      local script = player { held = plain("Item", { id = "old", count = 0, icon = icon }) }
      script.stamina.bar = icon
      assert(load(script, SAVED))
      assert.are.same(SAVED, stored(script))
      assert.are.equal(icon, script.held.icon)
      assert.are.equal(icon, script.stamina.bar)
    end)

    it("gives each of two places that share an object its own again", function()
      local item = plain("Item", { count = 0 })
      local script = player { bag = { item, item } }
      assert(load(script, { bag = { { count = 1 }, { count = 2 } } }))
      assert.are.same({ 1, 2 }, { script.bag[1].count, script.bag[2].count })
    end)

    it("gives no item the class of the one that was in its place", function()
      local script = player { bag = { plain("Sword", { count = 0, edge = 1 }) } }
      assert(load(script, { bag = { { count = 1 } } }))
      assert.are.same({ { count = 1, id = cjson.null, icon = cjson.null } }, stored(script).bag)
    end)

    it(
      "stores a gradient, a matrix, and a data class's collections, nullables and dates",
      function()
        local red = { r = 1, g = 0, b = 0, a = 1 }
        local data = { years = 1, spells = {}, pose = { m00 = 1, m03 = 2, m30 = 3, m33 = 4 } }
        data.glow = { mode = "Fixed", colorKeys = { { color = red, time = 0.5 } } }
        data.glow.alphaKeys = { { alpha = 0.25, time = 1 } }
        data.diary = { best = 12, when = "2024-02-29T01:02:03.0000004Z", worn = cjson.null }
        data.diary.counts = { keys = { "a", "b" }, values = { 2, 1 } }
        data.diary.seen = { items = { 4, 9 } }
        local mage = plain("Mage", { pose = { m00 = 0, m03 = 0, m30 = 0, m33 = 0 }, unsaved = {} })
        assert(load(mage, data))
        assert.are.same({ { "a", 2 }, { "b", 1 } }, { mage.diary.counts[1], mage.diary.counts[2] })
        mage.diary.counts, mage.diary.seen = { { "b", 1 }, { "a", 2 } }, { 9, 4 }
        assert.are.same(data, stored(mage))

        local other =
          { best = cjson.null, when = "1999-01-01T00:00:00.0000000", seen = { items = {} } }
        other.counts = { keys = { "z" }, values = { 5 } }
        fails("FieldMapFailed", load(mage, { diary = other, years = "x" }))
        assert.are.same(data, stored(mage))
        assert(load(mage, { diary = other }))
        other.worn = cjson.null
        assert.are.same(other, stored(mage).diary)
      end
    )

    it("has the very list that it had after a failed load", function()
      local script = player { moods = { 200 } }
      local moods = script.moods
      fails("FieldMapFailed", load(script, { moods = { "Calm", "Calm" }, title = 1 }))
      assert.are.equal(moods, script.moods)
      assert.are.same({ 200 }, moods)
    end)

    it("has the very list that it had after an undo", function()
      local script, history = player { moods = { 200 } }, stow:history()
      local moods = script.moods
      assert(history:record("play", exposed(script)))
      moods[2] = 0
      assert(history:undo())
      assert.are.equal(moods, script.moods)
      assert.are.same({ 200 }, moods)
    end)

    it("stores a data class's list of lists", function()
      local atlas, data = plain("Atlas", {}), { map = { grid = { { 1, 2 }, { 3 } } } }
      assert(load(atlas, data))
      assert.are.same(data, stored(atlas))
    end)

    it(
      "has fields that are obsolete, of an interface, or of a class with no constructor",
      function()
        local shrine = plain("Shrine", { old = 1, seed = 0, relics = {} })
        local data = { old = 2, seed = 3, relics = { { age = 9 } } }
        data.effect = { ["$type"] = "Game.Relic", age = 4 }
        assert(load(shrine, data))
        assert.are.same(data, stored(shrine))
      end
    )

    if math.type and binding == "xlua" then
      it("keeps every bit of a ulong", function()
        local shrine = plain("Shrine", { old = 1, seed = 0 })
        assert(load(shrine, { seed = "18446744073709551615" }))
        assert.are.same({ -1, "18446744073709551615" }, { shrine.seed, stored(shrine).seed })
        fails("FieldMapFailed", load(shrine, { seed = "18446744073709551616" }))
        assert.matches("from 0 to", (fails("FieldMapFailed", load(shrine, { seed = 1.5 }))))
      end)
    end

    it("uses a converter that has no `create`", function()
      stow:register { type = "Game.Secret", fields = { { "code", "int" } } }
      local script = player()
      assert(load(script, { secret = { code = 7 } }))
      assert.are.same({ code = 7 }, stored(script).secret)
    end)

    it("fails the save over a field that Unity would store and no converter can", function()
      local label = exposed(plain("Label", { style = {} }))
      assert.matches("GUIStyle has no converter", (fails("TypeUnavailable", stow:encode(label))))
    end)

    it("restores null, and fills in for one in a list as Unity does", function()
      local script = player { title = "Sir", held = plain("Item", { count = 0 }) }
      assert(stow:decode_into(exposed(script), stow:encode(exposed(player()))))
      assert.are.same({}, { script.title, script.held })
      assert.are.same({ "a", "", "c" }, stored(player { names = { "a", false, "c" } }).names)
    end)

    it("reads a field under its former name", function()
      local script = player()
      assert(load(script, { coins = 12 }))
      assert.are.equal(12, script.gold)
    end)

    for path, data in pairs {
      level = { level = 256 },
      health = { health = 2 ^ 31 },
      speed = { speed = 1e39 },
      mood = { mood = "Sad" },
      ["stamina.max"] = { stamina = { now = 9, max = -2 ^ 31 - 1 } },
    } do
      it("refuses what does not fit " .. path .. ", and rolls back", function()
        local script = player { held = plain("Item", { id = "old", count = 0 }), names = { "z" } }
        local before, file = stored(script), {}
        for name, value in pairs(SAVED) do
          file[name] = data[name] or value
        end
        local _, details = fails("FieldMapFailed", load(script, file))
        assert.are.equal("$." .. path, details.path)
        assert.are.same(before, stored(script))
      end)
    end

    it("lets a file make only the game's serializable types", function()
      assert.is_table(runtime.boxes[stow:decode('{"$type":"Game.Item","count":1}')])
      for _, name in ipairs { "System.Text.StringBuilder", "Game.Secret", "A`1[[B, C]]" } do
        fails("TypeUnavailable", stow:decode(cjson.encode { ["$type"] = name }))
      end
      fails("FieldMapFailed", stow:decode('{"$type":"Game.Player"}'))
    end)

    it("says which fields it leaves out, and which of a converter's it lacks", function()
      local reasons = {}
      for _, verdict in ipairs(stow:explain(exposed(player()))) do
        reasons[verdict.name] = verdict.reason
      end
      assert.matches("Game.Secret is not serializable", reasons.secret)
      stow:register { type = "Game.Player", fields = { { "timer", "int" }, { "tiemr", "int" } } }
      assert.are.same({ "tiemr" }, stow:describe(exposed(player())).missing)
    end)

    it("may have no fields, but is not a Lua table", function()
      assert.are.same({}, stored(plain("Marker", {})))
      fails("SerializationFailed", stow:encode({ own = 1 }, { type = "MonoBehaviour" }))
    end)

    it("is told before a save and after a load", function()
      local ledger, calls = plain("Ledger", {}), 0
      function ledger:OnBeforeSerialize()
        self.keys = { "fresh" }
      end
      function ledger.OnAfterDeserialize()
        calls = calls + 1
      end
      assert.are.same({ keys = { "fresh" } }, stored(ledger))
      fails("FieldMapFailed", load(ledger, { keys = 1 }))
      assert(load(ledger, { keys = { "old" } }))
      assert.are.same({ 1, { "old" } }, { calls, ledger.keys })
      local userdata = exposed(ledger)
      runtime.destroyed[ledger] = true
      assert.matches("destroyed", (fails("SerializationFailed", stow:encode(userdata))))
    end)

    it("can have a converter of its own, with private fields and properties", function()
      local Mood = { Calm = 0, Cross = 200 }
      local fields = { { "timer", "float" }, { "Score", "int" }, { "mood", "enum", values = Mood } }
      fields[4] = { "moods", "list", of = "enum", values = Mood }
      stow:register { type = "Game.Player", fields = fields }
      local script, data = player(), { timer = 4, Score = 5, mood = "Cross", moods = { "Cross" } }
      assert(load(script, data))
      assert.are.same(data, stored(script))
    end)

    it("is not taken for Unity's type of the same name, nor a Lua class for it", function()
      local lamp = runtime.push(runtime.types["global::Light"], { watts = 40 })
      assert.are.equal('[{"$type":"global::Light","watts":40}]', stow:encode { lamp })
      local Marker = {}
      stow:class("Game.Marker", Marker)
      local text = stow:encode { setmetatable({ _own = 1 }, Marker) }
      assert.are.same({ { _own = 1 } }, (stow:decode(text)))
    end)
  end)

  describe("a reference in a list's item under " .. binding, function()
    local sword, shield, script

    local function item(icon)
      return plain("Item", { count = 0, icon = icon })
    end

    local function assert_icons(first, second)
      assert.are.equal(first, script.bag[1].icon)
      assert.are.equal(second, script.bag[2].icon)
    end

    -- As another run would have marked them.
    local function from_another_run()
      return (stow:encode(exposed(script)):gsub("#%d+", "#1"))
    end

    before_each(function()
      start()
      sword, shield = plain("Sprite", { name = "icon" }), plain("Sprite", { name = "icon" })
      script, runtime.loaded = player { bag = { item(sword), item(shield) } }, { shield, sword }
    end)

    it("is the very object wherever the item lands, and as it was after a failed load", function()
      local data = stored(script)
      table.remove(script.bag, 1)
      fails("FieldMapFailed", load(script, { bag = data.bag, title = 1 }))
      assert.are.equal(shield, script.bag[1].icon)
      assert(load(script, data))
      assert_icons(sword, shield)
    end)

    it("goes by name in another run, and is null if nothing has that", function()
      sword.name, shield.name = "sword", "shield"
      local text = from_another_run()
      table.remove(script.bag, 1)
      assert(stow:decode_into(exposed(script), text))
      assert_icons(sword, shield)
      runtime.destroyed[sword], runtime.loaded = true, { shield }
      script.bag = { item(shield) }
      assert(stow:decode_into(exposed(script), text))
      assert_icons(nil, shield)
    end)

    it("is the item's own among namesakes of another run, or else fails the load", function()
      local text = from_another_run()
      assert(stow:decode_into(exposed(script), text))
      assert_icons(sword, shield)
      script.bag = {}
      local message, details = fails("FieldMapFailed", stow:decode_into(exposed(script), text))
      assert.matches("several loaded Sprite objects are named 'icon'", message)
      assert.are.same({ "$.bag[1].icon", {} }, { details.path, script.bag })
    end)

    it("may be in a list, with nulls, or in a dictionary's value", function()
      local mage = plain("Mage", { years = 0 })
      mage.spells = { plain("Spell", { frames = { sword, false } }) }
      mage.spells[2] = plain("Spell", { frames = { shield } })
      mage.diary = plain("Diary", { worn = { { "arm", item(shield) } } })
      local data, frames = stored(mage), mage.spells[2].frames
      table.remove(mage.spells, 1)
      fails("FieldMapFailed", load(mage, { spells = data.spells, years = "x" }))
      assert.are.equal(frames, mage.spells[1].frames)
      assert(load(mage, data))
      assert.are.equal(sword, mage.spells[1].frames[1])
      assert.is_false(mage.spells[1].frames[2])
      assert.are.equal(shield, mage.spells[2].frames[1])
      assert.are.equal(shield, mage.diary.worn[1][2].icon)
    end)
  end)
end
