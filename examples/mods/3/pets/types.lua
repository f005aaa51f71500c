-- The type has another name.
local function new_pet()
  return setmetatable({}, { __name = "pets.Pet" })
end

---@alias (partial) moonstow.TypeName "pets.Pet"

---@type moonstow.Converter[]
return {
  {
    type = "pets.Pet",
    was = "pets.Dog",
    create = new_pet,
    fields = {
      { "name", "string" },
      { "owner", "any" },
      { "toy", "any" },
      { "hungry", "bool", default = false },
    },
  },
  { patch = "Player", fields = { { "pet", "pets.Pet" } } },
}
