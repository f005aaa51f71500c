-- Stores all instance state that is not marked `serialize = false`.
local default = {}

---@param field moonstow.Field
---@return string? reason
function default.drops_field(field)
  if field.serialize == false then
    return "it is marked serialize = false"
  elseif field.const then
    return "it is const"
  elseif field.static then
    return "it is static"
  end
  return nil
end

return default
