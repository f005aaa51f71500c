---@type moonstow.Converter
return {
  type = "Ship",
  fields = {
    { "distance", "int" },
    -- { "fuel", "float" },
  },
}
