---@alias (partial) moonstow.TypeName "Driver"|"Crate"

---@type moonstow.Converter
return {
  type = "Wagon",
  fields = {
    { "driver", "Driver" },
    { "guard", "Driver" },
    { "cargo", "list", of = "Crate" },
    { "oxen", "int", get = "oxen", set = "harness" },
  },
}
