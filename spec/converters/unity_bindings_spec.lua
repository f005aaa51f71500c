-- The bindings themselves: their doubles, their host hooks, and a game's own.
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local game = require "spec.support.unity.game"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local worlds = require "spec.support.worlds"

local plain = components.plain
local exposed, load = game.exposed, game.load
local player, vector = game.player, game.vector

for _, binding in ipairs { "xlua", "tolua" } do
  local runtime

  local function start(options)
    runtime = select(2, game.start(binding, options))
  end

  describe("the double of " .. binding, function()
    before_each(start)

    it("is beyond an engine with no binding", function()
      local light, bare = exposed(plain("Light", { type = 2 })), moonstow.new()
      assert.are.equal("userdata", type(light))
      assert.is_nil((bare:encode(light)))
      fails("SerializationFailed", bare:encode(light, { type = "Light" }))
    end)

    it("copies structs, counts from 0, and raises on an unknown assignment", function()
      local script = exposed(player { path = { vector(1) } })
      local light = exposed(plain("Light", { color = { r = 1, g = 1, b = 1, a = 1 } }))
      light.color.r = 0
      assert.are.equal(1, light.color.r)
      assert.is_false(pcall(function()
        light.glow = 1
      end))
      assert.are.equal(binding == "xlua", (pcall(function()
        return light.glow
      end)))
      assert.are.equal(binding == "xlua", (pcall(function()
        assert(script.path[0].x == 1 and script.path.Length == 1)
      end)))
    end)
  end)

  describe("the host hooks of " .. binding, function()
    it("are Unity's unless the game gives its own", function()
      local source = plain("AudioSource", { isPlaying = false, time = 0 })
      start()
      runtime.is_playing = false
      assert(load(source, { isPlaying = true }))
      assert.is_false(source.isPlaying)
      start {
        host = {
          is_playing = os.time,
          find_asset = function()
            return runtime.push(runtime.types.AudioClip, "Own")
          end,
        },
      }
      runtime.is_playing = false
      assert(load(source, { isPlaying = true, clip = "Theme" }))
      assert.are.same({ true, "Own" }, { source.isPlaying, source.clip })
    end)
  end)
end

describe("tolua", function()
  it("names a type whose method it has not wrapped", function()
    local stow, runtime = worlds.unity "tolua"
    table.insert(runtime.unwrapped, "Toggle")
    local toggle = plain("Toggle", { isOn = false })
    local userdata = runtime.push(runtime.types.Toggle, toggle)
    local message = fails("FieldMapFailed", stow:decode_into(userdata, '{"isOn":true}'))
    assert.matches("UnityEngine.UI.Toggle.SetIsOnWithoutNotify; add the type", message, 1, true)
    assert.is_false(toggle.isOn)
  end)

  it("fails the save of an object that Lua has had destroyed, and so detached", function()
    local stow, runtime = worlds.unity "tolua"
    for _, object in ipairs { plain("Light", {}), player() } do
      local userdata = runtime.push(runtime.class_of(object), object)
      runtime.boxes[userdata].value = nil
      assert.matches("destroyed", (fails("SerializationFailed", stow:encode { userdata })))
    end
  end)
end)

describe("a game's own binding", function()
  local SCRIPT = [[
    local binding = {}
    function binding.type_of(object) return type(object) == "table" and object.Class or nil end
    function binding.get(object, name) return object["m_" .. name] end
    function binding.set(object, name, value) object["m_" .. name] = value end
    return binding
  ]]

  it("is a script, however an editor saved it", function()
    local folder = new_folder()
    for _, text in ipairs { SCRIPT, "\239\187\191" .. SCRIPT:gsub("\n", "\r\n") } do
      local stow = moonstow.new { binding = folder:write("engine.lua", text) }
      local group = setmetatable({ Class = "CanvasGroup", m_alpha = 1 }, {})
      assert(stow:decode_into(group, '{"alpha":0.5}'))
      assert.are.same({ 0.5, '{"alpha":0.5}' }, { group.m_alpha, stow:encode(group) })
    end
    local path = folder:write("bad.lua", "return {\n  type_of = print,\n  bases_of = print,\n}")
    local _, message = pcall(moonstow.new, { binding = path })
    assert.matches("bad.lua:3: .*did you mean 'base_of'", message)
    folder:remove()
  end)

  for complaint, binding in pairs {
    ["did you mean 'xlua'"] = "xLua",
    ["not xLua's"] = "xlua",
    ["not tolua's"] = "tolua",
    ["needs 'type_of'"] = {},
    ["need each other"] = { type_of = print, get_pixels = print },
    ["expected string or table"] = true,
  } do
    it("is refused, saying " .. complaint, function()
      assert.error_matches(function()
        moonstow.new { binding = binding }
      end, complaint)
    end)
  end
end)
