local WrapMode = { Default = 0, Once = 1, Loop = 2, PingPong = 4, ClampForever = 8 }
local WeightedMode = { None = 0, In = 1, Out = 2, Both = 3 }
local GradientMode = { Blend = 0, Fixed = 1, PerceptualBlend = 2 }
local ColorSpace = { Uninitialized = -1, Gamma = 0, Linear = 1 }

local cells = {}
for row = 0, 3 do
  for column = 0, 3 do
    cells[#cells + 1] = { "m" .. row .. column, "float" }
  end
end

-- Only a binding can make these, and with none the names are free for a game's own classes.
return moonstow.binding
    and {
      {
        type = "AnimationCurve",
        fields = {
          { "keys", "list", of = "Keyframe" },
          { "preWrapMode", "enum", values = WrapMode },
          { "postWrapMode", "enum", values = WrapMode },
        },
      },
      {
        type = "Keyframe",
        fields = {
          { "time", "float" },
          { "value", "float" },
          { "inTangent", "float" },
          { "outTangent", "float" },
          { "inWeight", "float" },
          { "outWeight", "float" },
          { "weightedMode", "enum", values = WeightedMode },
        },
      },
      {
        type = "Gradient",
        fields = {
          { "mode", "enum", values = GradientMode },
          { "colorSpace", "enum", values = ColorSpace },
          { "colorKeys", "list", of = "GradientColorKey" },
          { "alphaKeys", "list", of = "GradientAlphaKey" },
        },
      },
      { type = "GradientColorKey", fields = { { "color", "Color" }, { "time", "float" } } },
      { type = "GradientAlphaKey", fields = { { "alpha", "float" }, { "time", "float" } } },
      { type = "Matrix4x4", fields = cells },
    }
  or {}
