-- A Contact belongs to one moment of one World, and a game cannot make another.
if not love.physics then
  return {}
end

---@type moonstow.Converter
return {
  type = "love.Contact",
  metatable = debug.getregistry().Contact,
  value = true,
  write = function()
    return {}
  end,
  read = function(_, _, ctx)
    ctx:warn("a Contact does not outlast its World, so this is nil")
    return ctx:nothing()
  end,
}
