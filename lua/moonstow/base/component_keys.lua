-- A file has each component under its type's name, and a second of that type as "BoxCollider#1".
local component_keys = {}

-- The type that a well-formed key names. Any other key comes back whole, and so names no type.
---@param key string
---@return string
function component_keys.type_of(key)
  return key:match("^(.+)#[1-9]%d?%d?%d?$") or key
end

-- What precedes the first "#" of any key, and the rest.
---@param key string
---@return string name, string suffix
function component_keys.split(key)
  return key:match("^([^#]*)(.*)$")
end

return component_keys
