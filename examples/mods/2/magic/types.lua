-- Mana is now counted in tenths.
local function to_tenths(player)
  return { mana = player.mana * 10 }
end

---@type moonstow.Converter[]
return {
  { type = "magic.Wand", extends = "Item", metatable = {}, fields = { { "charges", "int" } } },
  {
    patch = "Player",
    version = 2,
    migrations = { to_tenths },
    fields = { { "mana", "int", default = 0 } },
  },
}
