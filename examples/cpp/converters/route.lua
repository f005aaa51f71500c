---@type moonstow.Converter
return {
  type = "Route",
  fields = {
    { "position", "Vector2" },
    { "stops", "list", of = "Vector2" },
    { "next", "uint" },
  },
}
