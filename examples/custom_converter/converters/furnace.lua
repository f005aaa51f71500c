---@alias (partial) moonstow.TypeName "TileMap"

-- A list of fields: each is a name, a kind and options.
---@type moonstow.Converter
return {
  type = "Furnace",
  fields = {
    { "temperature", "float", get = "getTemperature", set = "setTemperature" },
    { "mode", "enum", values = { Off = 0, Smelting = 1, Cooling = 2 } },
    { "fuel", "map", of = "int", was = "contents" },
    { "floor", "TileMap" },
  },
}
