-- The Lua side of an entity. Luanti makes it, sets `object`, and saves where it is.
local core = rawget(_G, "core")

local function is_entity(object)
  local definition = type(object) == "table" and getmetatable(object)
  return type(definition) == "table"
    and rawequal(core.registered_entities[rawget(definition, "name")], definition)
end

---@type moonstow.Converter
return {
  type = "luanti.Entity",
  match = is_entity,
  open = true,
  component = true,
  skip = { "object" },
}
