-- slime_1.lua after an edit: `life` is now `health`, `armour` is new, and so is what slimes say.
local Slime = {}
Slime.__index = Slime

function Slime:speak()
  local format = "%s has %d health and %d armour, and follows %s"
  return format:format(self.name, self.health, self.armour, self.friend.name)
end

return Slime,
  {
    fields = {
      { "name", "string" },
      { "health", "int", was = "life" },
      { "armour", "int" },
      { "friend", "Slime" },
    },
    create = function()
      return setmetatable({ armour = 2 }, Slime)
    end,
  }
