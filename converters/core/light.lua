local LightType = {
  Spot = 0,
  Directional = 1,
  Point = 2,
  Rectangle = 3,
  Disc = 4,
  Pyramid = 5,
  Box = 6,
  Tube = 7,
}
local Shadows = { None = 0, Hard = 1, Soft = 2 }
local ShadowResolution = { FromQualitySettings = -1, Low = 0, Medium = 1, High = 2, VeryHigh = 3 }
local RenderMode = { Auto = 0, ForcePixel = 1, ForceVertex = 2 }
local BakeType = { Mixed = 1, Baked = 2, Realtime = 4 }

-- Setting cookieSize makes the cookie square, so one that is not is stored as well.
local function oblong_cookie(light)
  local size = moonstow.member(light, "cookieSize2D")
  return size and size.x ~= size.y and size or nil
end

local function set_cookie(light, size)
  local side = moonstow.member(light, "cookieSize")
  moonstow.set_member(light, "cookieSize2D", size or { x = side, y = side })
end

---@type moonstow.Converter
local light = {
  type = "Light",
  fields = {
    { "type", "enum", values = LightType, aliases = { Area = 3 } },
    { "color", "Color" },
    { "colorTemperature", "float" },
    { "useColorTemperature", "bool" },
    { "intensity", "float" },
    { "bounceIntensity", "float" },
    { "range", "float" },
    { "spotAngle", "float" },
    { "innerSpotAngle", "float" },
    { "shadows", "enum", values = Shadows },
    { "shadowStrength", "float" },
    { "shadowResolution", "enum", values = ShadowResolution },
    { "shadowBias", "float" },
    { "shadowNormalBias", "float" },
    { "shadowNearPlane", "float" },
    { "renderMode", "enum", values = RenderMode },
    { "cullingMask", "mask" },
    { "cookieSize", "float" },
    { "enabled", "bool" },
    { "lightmapBakeType", "enum", values = BakeType, editor_only = true },
    { "cookie", "asset", asset_type = "UnityEngine.Texture", write_only = true },
  },
}
if moonstow.binding then
  table.insert(light.fields, { "cookieSize2D", "Vector2", get = oblong_cookie, set = set_cookie })
end
return light
