-- What the markers of stored data mean, from the table in src/core/format/marker.c.
local native = require "moonstow.native"

local function markers_that_are(column)
  local set = {}
  for name, rule in pairs(native.markers) do
    set[name] = rule[column] or nil
  end
  return set
end

local stored = {
  WHOLE = markers_that_are "whole", -- their object is a single value, which no diff patches
  IDENTITY = markers_that_are "identity", -- they say what it is, and go with each patch of it
  HIDDEN = markers_that_are "hidden", -- a type's migration does not see them
  NAMES = markers_that_are "is_name", -- they are all that a file has of their value
}

---@param data table
---@param markers table<string, true>
---@return boolean
function stored.has_any(data, markers)
  for marker in next, markers do
    if data[marker] ~= nil then
      return true
    end
  end
  return false
end

-- The set of the keys that a `$removed` lists.
---@param removed any[]?
---@return table<any, true>
function stored.removed_keys(removed)
  local keys = {}
  for _, key in ipairs(removed or {}) do
    keys[type(key) == "string" and key:gsub("^%$%$", "$") or key] = true
  end
  return keys
end

return stored
