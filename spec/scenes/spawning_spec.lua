local fails = require "spec.support.fails"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

describe("loading a scene", function()
  local stow
  before_each(function()
    stow = scenes.engine()
  end)

  local function save_of(ids)
    return assert(stow:encode((scenes.game(stow, ids))))
  end

  it("warns if an id has been used again for another prefab", function()
    local scene = scenes.game(stow, "a:rat b:bat c")
    local _, report = assert(stow:decode_into(scene, save_of("a:bat b:bat c:bat")))
    assert.are.equal(1, #report.warnings)
    assert.matches("^%$%.objects%.a.* another prefab, 'rat'", report.warnings[1])
  end)

  describe("with an object that only the file has", function()
    it("spawns it, fills it, and keeps its prefab", function()
      local saved, old = scenes.game(stow, "bat.1:bat hero rock")
      old["bat.1"].health.hp = 4
      local text = assert(stow:encode(saved))
      local scene, actors, log = scenes.game(stow, "hero")
      local _, report = assert(stow:decode_into(scene, text))
      assert.are.same({}, report.warnings)
      assert.are.same({ "spawn bat bat.1", "spawn nil rock" }, log)
      assert.are.equal(4, actors["bat.1"].health.hp)
      assert.are.equal(text, stow:encode(scene))
      assert(stow:decode_into(scene, text))
      assert.are.equal(2, #log)
    end)

    it("lets spawn add it to the scene itself", function()
      local scene
      scene = stow:scene {
        spawn = function(_, id)
          scene:add(id, scenes.actor(0))
        end,
      }
      local text = save_of("a:bat")
      assert(stow:decode_into(scene, text))
      assert.are.equal(text, stow:encode(scene))
    end)

    local barren = { ["makes nothing"] = { spawn = function() end }, ["is absent"] = {} }
    for name, given in pairs(barren) do
      it("fails, or warns when tolerant, if spawn " .. name, function()
        local scene, text = stow:scene(given), save_of("a:bat b")
        scene:add("b", scenes.actor(0))
        local message, details = fails("FieldMapFailed", stow:decode_into(scene, text))
        rules.contains(message, "spawn")
        assert.are.equal("$.objects.a", details.path)
        assert.are.equal(0, scene:get("b")[1].hp)
        local _, report = assert(stow:decode_into(scene, text, { strict = false }))
        assert.are.equal(1, #report.warnings)
        rules.contains(report.warnings[1], "'a'")
        assert.is_nil(scene:get("a"))
        assert.are.equal(10, scene:get("b")[1].hp)
      end)
    end

    it("fails, and despawns it, if what spawn returns is wrong", function()
      local made, unmade = {}, nil
      local scene = stow:scene {
        spawn = function()
          return made, { prefabs = "bat" }
        end,
        despawn = function(_, components)
          unmade = components
        end,
      }
      rules.contains(fails("FieldMapFailed", stow:decode_into(scene, save_of("a"))), "prefabs")
      assert.are.equal(made, unmade)
      assert.is_nil(scene:get("a"))
    end)

    it("counts the children that spawn adds as spawned", function()
      local log, scene = {}, nil
      local part = scenes.maker("Health", {
        on_awake = function(self)
          log[#log + 1] = "awake " .. self.hp
        end,
      })
      scene = stow:scene {
        spawn = function(_, id)
          scene:add(id .. ".wheel", { part() })
          return { part() }
        end,
        despawn = function(id)
          log[#log + 1] = "despawn " .. id
        end,
      }
      local text = '{"objects":{"cart":{"Health":{"hp":1}},"cart.wheel":{"Health":{"hp":%s}}}}'
      fails("FieldMapFailed", stow:decode_into(scene, text:format("true")))
      assert.is_nil(scene:get("cart.wheel"))
      assert(stow:decode_into(scene, text:format("2")))
      assert.are.same({ "despawn cart", "despawn cart.wheel", "awake 2", "awake 1" }, log)
    end)
  end)

  describe("with an object that only the scene has", function()
    it("despawns it if it has a prefab, and otherwise warns", function()
      local scene, _, log = scenes.game(stow, "arrow:arrow hero")
      scene:add("lamp.2", {}, { name = "Lamp" })
      local _, report = assert(stow:decode_into(scene, save_of("hero")))
      assert.are.same({ "despawn arrow" }, log)
      assert.is_nil(scene:get("arrow"))
      assert.is_table(scene:get("lamp.2"))
      assert.are.equal(1, #report.warnings)
      rules.contains(report.warnings[1], "'Lamp' (id 'lamp.2')")
    end)

    it("removes it even if there is no despawn, or that raises", function()
      for warnings, given in pairs { [0] = {}, [1] = { despawn = error } } do
        local scene = stow:scene(given)
        scene:add("arrow", {}, { prefab = "arrow" })
        local _, report = assert(stow:decode_into(scene, save_of("")))
        assert.is_nil(scene:get("arrow"))
        assert.are.equal(warnings, #report.warnings)
      end
    end)

    it("despawns a placed coin that was collected, in every later session", function()
      local first = scenes.game(stow, "coin.7 hero")
      first:destroy("coin.7")
      local text = assert(stow:encode(first))
      for _ = 1, 2 do
        local scene, _, log = scenes.game(stow, "coin.7 hero")
        local _, report = assert(stow:decode_into(scene, text))
        assert.are.same({ "despawn coin.7" }, log)
        assert.are.same({}, report.warnings)
        assert.is_nil(scene:get("coin.7"))
        text = assert(stow:encode(scene))
      end
    end)
  end)

  it("from before a coin was collected brings it back", function()
    local scene, _, log = scenes.game(stow, "coin.7")
    local text = assert(stow:encode(scene))
    scene:destroy("coin.7")
    scene:destroy("coin.8")
    assert(stow:decode_into(scene, text))
    assert.are.same({ "spawn nil coin.7" }, log)
    assert.are.equal(text, stow:encode(scene))
  end)
end)
