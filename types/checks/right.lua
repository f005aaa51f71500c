-- luacheck: read globals moonstow
---@alias (partial) moonstow.TypeName "Hinge"

---@type moonstow.Converter
local door = {
  type = "Door",
  fields = {
    { "open", "bool", default = false },
    { "hinges", "list", of = "Hinge" },
  },
}

---@type moonstow.Converter
local path = {
  type = "Path",
  write = function(object, ctx)
    return { start = ctx:write(object.start, "Vector2") }
  end,
  read = function(data, _, ctx)
    return { start = ctx:get(data, "start", "Vector2", moonstow.Vector2()) }
  end,
}

return { door, path }
