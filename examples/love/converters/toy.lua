-- Edit this while the sandbox runs. Without the line for `color`, toys load grey; with a typing
-- mistake, the old rules stay and the error is on screen.
local Toy = require "toy"

---@type moonstow.Converter
return {
  type = "Toy",
  metatable = Toy,
  create = Toy.new,
  fields = {
    { "body", "love.Body" },
    { "color", "Color" },
  },
}
