local function is_active(object)
  return moonstow.member(object, "activeSelf")
end

-- Many a Lua game has a class of this name, so it is Unity's only where there is a binding.
---@type moonstow.Converter[]
return {
  moonstow.binding and {
    type = "GameObject",
    fields = {
      { "name", "string" },
      { "tag", "string" },
      { "layer", "int" },
      { "active", "bool", get = is_active, set = "SetActive" },
    },
  },
}
