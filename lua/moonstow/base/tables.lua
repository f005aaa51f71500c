-- Small table helpers.
local native = require "moonstow.native"

local tables = {}

local WEAK_KEYS = { __mode = "k" }

-- Stands in for a table that is absent. Nothing may write to it.
---@type table
tables.NONE = {}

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

-- A shallow copy of `source`, with the entries of `overrides` over its own. Either may be nil.
---@param source table?
---@param overrides table?
---@return table
function tables.copy(source, overrides)
  return tables.assign(tables.assign({}, source), overrides)
end

-- The same of a game's table, with no metamethod run.
tables.raw_copy = native.raw_copy

-- A table that does not keep its keys alive.
---@return table
function tables.weak_keyed()
  return setmetatable({}, WEAK_KEYS)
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

-- In byte order, since `<` follows the locale.
---@type fun(map: table<string, any>): string[]
tables.sorted_keys = native.sorted_keys

-- The distinct names of a list, in byte order.
---@param names string[]
---@return string[]
function tables.sorted(names)
  return tables.sorted_keys(tables.set(names))
end

-- Whether the keys of `value` are exactly 1 to n.
---@param value table
---@return boolean
function tables.is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if type(value[count]) == "nil" then
      return false
    end
  end
  return true
end

return tables
