-- A Unity that lacks members, since it is older or was stripped.
local components = require "spec.support.components"
local game = require "spec.support.unity.game"
local moonstow = require "moonstow"

local plain = components.plain
local exposed, load, stored = game.exposed, game.load, game.stored

for _, binding in ipairs { "xlua", "tolua" } do
  local stow, runtime

  local function start(options, without)
    stow, runtime = game.start(binding, options, without)
  end

  describe("an older Unity under " .. binding, function()
    local NEWER = { "includeLayers", "excludeLayers", "providesContacts", "compositeOperation" }

    it("loads a save from a newer one, and saves what it has", function()
      for _, name in ipairs { "BoxCollider", "BoxCollider2D" } do
        start()
        local members = { isTrigger = true, includeLayers = 5, compositeOperation = "Flip" }
        members.providesContacts, members.excludeLayers = true, 1
        local data = stored(plain(name, members))
        assert.are.equal(5, data.includeLayers)
        start(nil, NEWER)
        local old = plain(name, { isTrigger = false })
        assert(load(old, data))
        assert.are.same({ isTrigger = true }, old)
        assert.are.same({ isTrigger = true }, stored(old))
      end
    end)

    it("finds a PhysicMaterial", function()
      start(nil, { "UnityEngine.PhysicsMaterial" })
      function runtime.resources(name, type_name)
        return name .. " " .. type_name
      end
      local box = plain("BoxCollider", {})
      assert(load(box, { sharedMaterial = "Ice" }))
      assert.are.equal("Ice UnityEngine.PhysicMaterial", box.sharedMaterial)
    end)

    it("resizes a texture, which keeps having mip levels", function()
      local file = moonstow.new():encode(moonstow.Texture2D(3, 2, "R8", "abcdef"))
      for _, without in ipairs { {}, { "Reinitialize" } } do
        start(nil, without)
        local texture = plain("Texture2D", { width = 4, height = 4, format = 63, mipmapCount = 3 })
        texture.pixels = ("x"):rep(16)
        assert(stow:decode_into(exposed(texture), file))
        assert.are.same({ "abcdef", 2 }, { texture.pixels, texture.mipmapCount })
        assert.are.equal(file, stow:encode(exposed(texture)))
      end
    end)
  end)

  describe("a stripped build under " .. binding, function()
    local LOST = "this build has no Light.range, .* preserve UnityEngine.Light in link.xml"

    local function light()
      return plain("Light", { intensity = 2, range = 10 })
    end

    it("warns of a member at each save, once for all objects", function()
      start(nil, { "range" })
      for _ = 1, 2 do
        local text, report = assert(stow:encode { exposed(light()), exposed(light()) })
        assert.matches('"intensity":2', text)
        assert.are.equal(1, #report.warnings)
        assert.matches(LOST, report.warnings[1])
      end
      assert.is_nil((select(2, assert(stow:encode(exposed(plain("Camera", {})))))))
    end)

    it("warns at a load and at a restore", function()
      start(nil, { "range" })
      assert.matches(LOST, select(2, assert(load(light(), { range = 5 }))).warnings[1])
      local snapshot = assert(stow:snapshot(exposed(light())))
      assert.matches(LOST, select(2, assert(snapshot:restore())).warnings[1])
    end)

    it("warns of a member that a converter's function reads", function()
      start(nil, { "simulationSpeed" })
      local _, report = assert(stow:encode(exposed(plain("ParticleSystem", { main = {} }))))
      assert.matches("MainModule.simulationSpeed", report.warnings[1])
    end)

    it("warns also if the question whether it is the editor was stripped", function()
      start(nil, { "range", "get_isEditor" })
      runtime.is_editor = true
      assert.matches(LOST, select(2, assert(stow:encode(exposed(light())))).warnings[1])
    end)

    it("is not what the editor is", function()
      start(nil, { "range" })
      runtime.is_editor = true
      assert.is_nil((select(2, assert(stow:encode(exposed(light()))))))
    end)

    if binding == "xlua" then
      it("warns of a property that has lost only its getter", function()
        start(nil, { "get_range" })
        assert.matches(LOST, select(2, assert(stow:encode(exposed(light())))).warnings[1])
      end)
    end
  end)
end
