-- Dogs now get hungry.
local function new_dog()
  return setmetatable({}, { __name = "pets.Dog" })
end

---@alias (partial) moonstow.TypeName "pets.Dog"

---@type moonstow.Converter[]
return {
  {
    type = "pets.Dog",
    create = new_dog,
    fields = {
      { "name", "string" },
      { "owner", "any" },
      { "toy", "any" },
      { "hungry", "bool", default = false },
    },
  },
  { patch = "Player", fields = { { "pet", "pets.Dog" } } },
}
