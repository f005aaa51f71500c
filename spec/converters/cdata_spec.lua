local cjson = require "cjson"
local moonstow = require "moonstow"

local has_ffi, ffi = pcall(require, "ffi")

describe("a stock converter over an FFI struct", function()
  if not has_ffi then
    return pending("needs LuaJIT")
  end

  local CURVE = "struct { int mode; double constant; }"
  local COLOR = "struct { double r, g, b, a; } color;"

  -- Each struct has a few of the stock members and no methods. The file has others too.
  for name, case in pairs {
    Slider = { "double maxValue, value;", { maxValue = 9, value = 4 }, { minValue = 1 } },
    Toggle = { "bool isOn;", { isOn = true }, {} },
    SpriteRenderer = {
      "struct { double x, y; } size;",
      { size = { x = 1, y = 2 } },
      { flipX = true },
    },
    TMP_Text = { COLOR, { r = 1, g = 0.5, b = 0.25, a = 1 }, { text = "hello" } },
    TextMeshPro = { "double fontSize;", { fontSize = 12 }, { r = 1 } },
    AudioSource = { "double volume;", { volume = 0.5 }, { clip = "", isPlaying = true, time = 1 } },
    ParticleSystem = {
      "bool isPlaying; struct { bool loop; " .. CURVE .. " startSize; } main;",
      { isPlaying = true, loop = true, startSize = 3 },
      { isPaused = false, time = 1, simulationSpeed = 2, startSpeed = 1 },
    },
  } do
    it("stores what a " .. name .. " has, and skips the rest", function()
      local ctype, present, file = ffi.typeof("struct {" .. case[1] .. "}"), case[2], case[3]
      local stow, object = moonstow.new(), ctype()
      stow:bind(name, ctype)
      for member, value in pairs(present) do
        file[member] = value
      end
      local _, report = assert(stow:decode_into(object, cjson.encode(file)))
      assert.are.same({}, report.warnings)
      assert.are.same(present, cjson.decode(stow:encode(object)))
    end)
  end
end)
