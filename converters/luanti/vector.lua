-- Open, and not value types: mods share vectors, change them in place and add members to them.
---@return moonstow.Converter
local function vector_converter(name, library)
  return {
    type = name,
    metatable = library.metatable,
    open = true,
    create = function()
      return setmetatable({}, library.metatable)
    end,
  }
end

local vector2 = rawget(_G, "vector2") -- since Luanti 5.16

return {
  vector_converter("luanti.Vector", rawget(_G, "vector")),
  moonstow.member(vector2, "metatable") and vector_converter("luanti.Vector2", vector2) or nil,
}
