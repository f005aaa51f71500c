---@type moonstow.Converter[]
return {
  { type = "magic.Wand", extends = "Item", metatable = {}, fields = { { "charges", "int" } } },
  { patch = "Player", fields = { { "mana", "int", default = 0 } } },
}
