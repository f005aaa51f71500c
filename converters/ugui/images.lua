local FillMethod = { Horizontal = 0, Vertical = 1, Radial90 = 2, Radial180 = 3, Radial360 = 4 }
local ImageType = { Simple = 0, Sliced = 1, Tiled = 2, Filled = 3 }

---@type moonstow.Converter[]
return {
  {
    type = "Image",
    fields = {
      { "sprite", "asset", asset_type = "UnityEngine.Sprite" }, -- left out while nil
      { "color", "Color" },
      { "fillAmount", "float" },
      { "fillMethod", "enum", values = FillMethod },
      { "type", "enum", values = ImageType },
    },
  },
  {
    type = "RawImage",
    fields = {
      { "color", "Color" },
      { "uvRect", "Rect" },
    },
  },
}
