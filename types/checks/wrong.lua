-- The language server must flag each line that ends in "wrong", and no other.
---@type moonstow.Converter
local door = {
  type = "Door",
  fields = {
    { "open", "bol" }, -- wrong
    { "angle", "float", defualt = 0 }, -- wrong
  },
}

---@type moonstow.Converter
local lamp = {
  type = "Lamp",
  feilds = { { "lit", "bool" } }, -- wrong
}

---@type moonstow.Converter
local path = {
  type = "Path",
  write = function(object, ctx)
    return { start = ctx:wrte(object.start, "Vector2") } -- wrong
  end,
}

return { door, lamp, path }
