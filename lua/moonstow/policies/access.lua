-- Which members count as private, and what Unity and Flax both do with those.
local access = {}

---@param name any
---@return boolean
function access.is_private_name(name)
  return type(name) == "string" and name:sub(1, 1) == "_"
end

-- Why a field that is not public is left out, or nil if it is public or marked either way.
---@param field moonstow.Field
---@return string? reason
function access.drops_field(field)
  if field.access ~= "public" and field.serialize == nil then
    return ("it is %s and not marked serialize"):format(field.access)
  end
  return nil
end

return access
