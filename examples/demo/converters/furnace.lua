---@type moonstow.Converter
return {
  type = "Furnace",
  fields = {
    { "temperature", "float", get = "getTemperature", set = "setTemperature" },
    { "fuel", "map", of = "int" },
  },
}
