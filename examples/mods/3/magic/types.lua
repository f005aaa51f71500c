-- Each charge of a wand is now a spell.
local function to_tenths(player)
  return { mana = player.mana * 10 }
end

local function to_spells(charges)
  local spells = {}
  for i = 1, charges do
    spells[i] = "spark"
  end
  return spells
end

---@type moonstow.Converter[]
return {
  {
    type = "magic.Wand",
    extends = "Item",
    metatable = {},
    fields = { { "spells", "list", of = "string", was = { charges = to_spells } } },
  },
  {
    patch = "Player",
    version = 2,
    migrations = { to_tenths },
    fields = { { "mana", "int", default = 0 } },
  },
}
