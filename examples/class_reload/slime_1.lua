local Slime = {}
Slime.__index = Slime

function Slime:speak()
  return ("%s has %d life"):format(self.name, self.life)
end

return Slime,
  {
    fields = {
      { "name", "string" },
      { "life", "int" },
      { "friend", "Slime" },
    },
  }
