-- Edit this, and watch the save change.
---@type moonstow.Converter
return {
  type = "Miner",
  fields = {
    { "x", "int" },
    { "y", "int" },
    { "gems", "int" },
    -- { "steps", "int" },
  },
}
