-- Small table helpers for the rule layer.
local files = require "moonstow.base.files"

local tables = {}

-- Copies the entries of `source`, if there is one, over those of `target`.
---@param target table
---@param source table?
---@return table target
function tables.assign(target, source)
  if source then
    for key, value in pairs(source) do
      target[key] = value
    end
  end
  return target
end

---@param list any[]
---@return table<any, true>
function tables.set(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---@param map table<string, any>
---@return string[]
function tables.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  return files.sort(keys)
end

-- Whether the keys of `value` are exactly 1 to n.
---@param value table
---@return boolean
function tables.is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then
      return false
    end
  end
  return true
end

return tables
