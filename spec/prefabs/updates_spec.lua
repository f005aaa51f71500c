local cjson = require "cjson"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local prefabs = require "spec.support.prefabs"

describe("overrides across an update", function()
  local place = require "spec.support.slots"()
  local game
  before_each(function()
    game = prefabs.game()
    game.place("same")
    game.place("hurt").Health.hp = 3
    game.place("tough").Health.armour = 4
  end)

  local function with_health(health, converter, given)
    given = given or {}
    given.converters = { Health = converter }
    return prefabs.updated(function(bat)
      bat.Health = { life = health.life, armour = health.armour }
    end, given)
  end

  local function check(later, life)
    assert.are.same({ life = 900, armour = 2 }, later.get("same").Health)
    assert.are.same({ life = life, armour = 2 }, later.get("hurt").Health)
    assert.are.same({ life = 900, armour = 4 }, later.get("tough").Health)
    assert.is_nil(cjson.decode(later.save()).objects.same.Health)
  end

  local TODAY, FIELDS = { life = 900, armour = 2 }, { { "life", "int" }, { "armour", "int" } }
  local function step(data)
    data.life, data.hp = data.hp * 100, nil
    return data
  end

  it("give a type's migration whole instances", function()
    local later = with_health(TODAY, { version = 2, migrations = { step }, fields = FIELDS })
    local _, report = later.load(game.save())
    assert.is_true(report.migrated)
    check(later, 300)
    fails("VersionTooNew", game.stow:decode_into(game.scene, later.save()))
  end)

  it("fail with a migration that does", function()
    local later = with_health(TODAY, { version = 2, migrations = { error }, fields = FIELDS })
    fails("MigrationFailed", later.stow:decode_into(later.scene, game.save()))
    assert.is_nil(later.get("same"))
  end)

  it("follow a field that is renamed or converted", function()
    local function hundredfold(hp)
      return hp * 100
    end
    for life, was in pairs { [3] = "hp", [300] = { hp = hundredfold } } do
      local fields = { { "life", "int", was = was }, { "armour", "int" } }
      check(with_health(TODAY, { fields = fields }).load(game.save()), life)
    end
  end)

  it("follow a type that is renamed", function()
    local vitals = { was = "Health", fields = { { "hp", "int" }, { "armour", "int" } } }
    local later = prefabs.updated(function(bat)
      bat.Health, bat.Vitals = nil, { hp = 9, armour = 2 }
    end, { converters = { Health = false, Vitals = vitals } })
    assert.are.same({ hp = 3, armour = 2 }, later.load(game.save()).get("hurt").Vitals)
  end)

  it("give a slot's migration whole objects, and the templates among them", function()
    assert(place.slots({}, game.stow):save("level", game.scene))
    local later = with_health(TODAY, { fields = FIELDS }, { name = "vampire" })
    local function migrate(data)
      for _, object in pairs(data.objects) do
        object["$prefab"] = "vampire"
        step(object.Health)
      end
      return data
    end
    local saves = place.slots({ version = 2, migrations = { migrate } }, later.stow)
    assert(saves:load_into("level", later.scene))
    check(later, 300)
  end)

  it("load from every kind of slot, also in the background", function()
    for kind in pairs(place.kinds) do
      assert(assert(place.slots_of_kind(kind, {}, game.stow):save_async(kind, game.scene)):wait())
      local later = with_health(TODAY, { version = 2, migrations = { step }, fields = FIELDS })
      local job = place.slots_of_kind(kind, {}, later.stow):load_async(kind, { into = later.scene })
      while not job:step(0) do
        assert.is_nil(later.get("same"))
      end
      assert(job:wait())
      check(later, 300)
    end
    assert.matches('^{"moonstow":3,', place.folder:read("compact.save"))
  end)

  it("leave a file that has none in its format", function()
    local plain = prefabs.game()
    plain.scene:add("hero", { Glow = { power = 1 } }, { prefab = "hero" })
    assert(place.slots({}, plain.stow):save("level", plain.scene))
    assert.matches('^{"moonstow":1,', place.folder:read("level.save"))
  end)

  it("load from the fixture", function()
    local items = { "wing" }
    local later = prefabs.updated(function(bat)
      bat.Health, bat.Loot = { life = 900, armour = 2 }, { items = items }
      bat.Follow = { target = bat.Health }
    end, { converters = { Health = { version = 2, migrations = { step }, fields = FIELDS } } })
    assert(later.stow:slots({ dir = "spec/fixtures/format3" }):load_into("prefabs", later.scene))
    check(later, 300)
    assert.are.equal(items, later.get("same").Loot.items)
    assert.are.equal(later.get("same").Health, later.get("same").Follow.target)
    assert.are.equal(later.get("same").Health, later.get("hurt").Follow.target)
    assert.are.same({ power = 0.5 }, later.get("hurt").Glow)
    assert.is_nil(later.get("tough").Script)
  end)

  describe("and a mod", function()
    local function modded(mana, aura)
      place.folder:write("magic/module.lua", 'return { id = "magic" }')
      place.folder:write(
        "magic/types.lua",
        [[return {
          { patch = "Health", fields = { { "mana", "int" }, { "aura", "int" } } },
          { type = "magic.Wand", fields = { { "charges", "int" } } },
        }]]
      )
      local made = prefabs.updated(function(bat)
        bat.Health.mana, bat.Health.aura, bat["magic.Wand"] = mana, aura, { charges = mana }
      end)
      assert(made.stow:add_converters(place.folder:path("magic")))
      return made
    end

    it("have its patch's fields", function()
      game = modded(1, 1)
      game.place("a").Health.mana = 7
      local health = modded(2, 2).load(game.save()).get("a").Health
      assert.are.same({ hp = 5, armour = 1, mana = 7, aura = 2 }, health)
    end)

    it("outlast a run without it", function()
      game = modded(1, 1)
      game.place("same")
      local a = game.place("a")
      a.Health.mana, a["magic.Wand"].charges = 7, 8
      local without = prefabs.game().load(game.save(), { unknown = "keep" })
      local later = modded(2, 2).load(without.save())
      assert.are.same(
        { 7, 8 },
        { later.get("a").Health.mana, later.get("a")["magic.Wand"].charges }
      )
      assert.are.same({ hp = 5, armour = 1, mana = 2, aura = 2 }, later.get("same").Health)
    end)

    it("outlast a run without their prefab", function()
      local without = prefabs.game({ name = "rat" }).load(game.save(), { unknown = "keep" })
      assert.is_nil(without.get("hurt"))
      local later = with_health(TODAY, { version = 2, migrations = { step }, fields = FIELDS })
      check(later.load(without.save()), 300)
    end)

    it("wait for an object that joins later", function()
      local items = { "fang" }
      local function release(hooks)
        return prefabs.updated(function(bat)
          bat.Loot = { items = items }
        end, { hooks = hooks })
      end
      game = release()
      game.place("a").Health.hp = 3
      local server = release({ spawn = false }).load(game.save(), { unknown = "keep" })
      assert.are.equal(game.save(), server.save())
      local bat = { Health = {}, Script = {}, Loot = {} }
      server.scene:add("a", bat, { prefab = "bat" })
      assert.are.same(game.get("a"), bat)
    end)
  end)

  it("keep the digits of an integer that Lua cannot hold", function()
    local text = game.save():gsub('"hp":3', '"hp":18446744073709551615')
    local later = prefabs.updated(function(bat)
      bat.Health.armour = 2
    end)
    local _, details = fails("FieldMapFailed", later.stow:decode_into(later.scene, text))
    assert.are.equal("$.objects.hurt.Health.hp", details.path)
    local runner = moonstow._require "moonstow.base.runner"
    local handle = moonstow._require("moonstow.transfer").compiler_of(later.stow).runner
    local wide = "[18446744073709551615,18446744073709551615,-9223372036854775807]"
    local data = runner.read_own(handle, wide)
    assert.is_true(data[1] == data[2] and data[1] ~= data[3])
    assert.are.equal(wide, runner.write_plain(handle, "data", { data[1], data[1], data[3] }))
  end)
end)
