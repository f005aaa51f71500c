-- Reads a member that an object may lack.

local function index(object, name)
  return object[name]
end

-- `object[name]`, or nil where indexing raises, as it does on nil, cdata and strict bindings.
---@param object any
---@param name string
---@return any
return function(object, name)
  local found, value = pcall(index, object, name)
  if found then
    return value
  end
  return nil
end
