---@type moonstow.Converter
return {
  type = "Crate",
  fields = {
    { "goods", "enum", values = { Salt = 0, Silk = 1, Spice = 2 } },
    { "weight", "uint" },
  },
}
