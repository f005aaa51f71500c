-- The sprite is not stored: a renderer keeps the one that its scene gives it.
local DrawMode = { Simple = 0, Sliced = 1, Tiled = 2 }
local TileMode = { Continuous = 0, Adaptive = 1 }
local MaskInteraction = { None = 0, VisibleInsideMask = 1, VisibleOutsideMask = 2 }
local SortPoint = { Center = 0, Pivot = 1 }
local ShadowCasting = { Off = 0, On = 1, TwoSided = 2, ShadowsOnly = 3 }

local function is_resizable(renderer)
  local mode = moonstow.member(renderer, "drawMode")
  return mode ~= "Simple" and mode ~= DrawMode.Simple
end

---@type moonstow.Converter
return {
  type = "SpriteRenderer",
  fields = {
    { "color", "Color" },
    { "flipX", "bool" },
    { "flipY", "bool" },
    { "drawMode", "enum", values = DrawMode },
    { "size", "Vector2", apply_if = is_resizable },
    { "tileMode", "enum", values = TileMode },
    { "adaptiveModeThreshold", "float" },
    { "maskInteraction", "enum", values = MaskInteraction },
    { "spriteSortPoint", "enum", values = SortPoint },
    { "sortingLayerID", "int" },
    { "sortingOrder", "int" },
    { "shadowCastingMode", "enum", values = ShadowCasting },
    { "receiveShadows", "bool" },
    { "renderingLayerMask", "uint" },
    { "enabled", "bool" },
  },
}
