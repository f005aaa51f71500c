local cjson = require "cjson"
local fails = require "spec.support.fails"
local new_folder = require "spec.support.folder"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

describe("a scene in a slot", function()
  local folder, stow, saves, scene, old
  before_each(function()
    folder, stow = new_folder(), scenes.engine()
    saves = stow:slots { dir = folder.root }
    scene, old = scenes.game(stow, "bat:bat coin hero")
    old.hero.health.hp, old.hero.follow.target, old.bat.script.prey = 3, old.bat, old.hero.health
    scene:destroy("coin")
  end)
  after_each(function()
    folder:remove()
  end)

  local function restart(slots, given)
    local fresh, new, log = scenes.game(stow, "coin hero")
    assert(slots:load_into("one", fresh, given))
    assert.are.same({ "spawn bat bat", "despawn coin" }, log)
    assert.are.equal(new.bat, new.hero.follow.target)
    assert.are.equal(new.hero.health, new.bat.script.prey)
    return new
  end

  local forms = { plain = {}, pretty = { pretty = true }, packed = { compress = true } }
  for name, given in pairs(forms) do
    it("loads after a restart from a " .. name .. " file", function()
      given.dir = folder.root
      saves = stow:slots(given)
      assert.is_true(saves:save("one", scene))
      assert.are.equal("Scene", cjson.decode(folder:read("one.save")).type)
      assert.are.equal(3, restart(saves).hero.health.hp)
    end)
  end

  it("loads within a larger state", function()
    assert(saves:save("one", { player = old.bat, scene = scene }))
    local fresh, new = scenes.game(stow, "hero")
    assert.are.equal(assert(saves:load_into("one", { scene = fresh })).player, new.bat)
  end)

  it("needs a scene to load into", function()
    assert(saves:save("one", scene))
    local message = fails("FieldMapFailed", saves:load("one"))
    rules.contains(message, "load_into")
    assert.is_nil(message:find("create"))
    fails("TypeMismatch", saves:load_into("one", {}))
    assert(saves:save("two", { objects = {} }))
    fails("TypeMismatch", saves:load_into("two", scene))
  end)

  it("migrates as plain data, with its references, prefabs and sharing", function()
    old.hero.script.squad = {}
    old.bat.script.squad = old.hero.script.squad
    assert(saves:save("one", scene))
    local function migrate(data)
      assert.are.equal("bat", data.objects.bat["$prefab"])
      data.objects.hero.Health.hp = data.objects.hero.Health.hp * 100
      return data
    end
    local new = restart(stow:slots { dir = folder.root, version = 2, migrations = { migrate } })
    assert.are.equal(300, new.hero.health.hp)
    assert.are.equal(new.hero.script.squad, new.bat.script.squad)
  end)

  it("is not written if a component has no converter", function()
    assert(saves:save("one", scene))
    local before = folder:read("one.save")
    scene:add("odd", { Unknown = {} })
    fails("TypeUnavailable", saves:save("one", scene))
    fails("TypeUnavailable", saves:save("two", scene))
    assert.are.equal(before, folder:read("one.save"))
    assert.are.same({ "one" }, saves:list())
  end)

  it("carries a mod's data from a tolerant load to the next save", function()
    local modded = scenes.engine()
    modded:register { type = "Magic", fields = { { "mana", "int" } } }
    local theirs = modded:scene()
    theirs:add("hero", { Magic = { mana = 5 } })
    assert(modded:slots({ dir = folder.root }):save("one", theirs))
    rules.contains(fails("TypeUnavailable", saves:load_into("one", scene)), "one.save:1:")
    assert(saves:load_into("one", scene, { strict = false }))
    assert(saves:save("one", scene))
    assert.are.same({ mana = 5 }, cjson.decode(folder:read("one.save")).data.objects.hero.Magic)
  end)

  it("is announced once the file is there, and not if it cannot be written", function()
    local heard = {}
    scene:on("saved", function()
      heard[#heard + 1] = table.concat(saves:list(), " ")
    end)
    assert(saves:save("one", scene))
    assert(saves:save_async("two", scene).wait())
    fails("IoError", stow:slots({ dir = folder:write("file", "") }):save("one", scene))
    assert.are.same({ "one", "one two" }, heard)
  end)

  it("is saved though a listener raises, which the result reports", function()
    assert.are.equal(1, select("#", saves:save("one", scene)))
    assert.are.equal(1, select("#", saves:save_async("one", scene).wait()))
    scene:on("saved", function()
      error("deaf")
    end)
    for _, results in ipairs {
      { saves:save("one", scene) },
      { saves:save_async("one", scene).wait() },
    } do
      assert.is_true(results[1])
      assert.matches("saved.*deaf", results[2].warnings[1])
    end
    restart(saves)
  end)
end)
