---@type moonstow.Converter[]
return {
  { type = "Health", fields = { { "points", "int" } } },
  {
    type = "Hunter",
    fields = { { "prey", "ref", optional = true }, { "trophies", "list", of = "string" } },
  },
}
