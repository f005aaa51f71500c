-- Walks decoded JSON, and names places in it.
local json = require "moonstow.json"
local marks = require "moonstow.base.marks"
local tables = require "moonstow.base.tables"

local tree = {}

---@param value any
---@return "array"|"object"|"scalar"
function tree.kind(value)
  if type(value) ~= "table" then
    return "scalar"
  end
  return (value[1] ~= nil or getmetatable(value) == marks.LIST) and "array" or "object"
end

-- The indexes or names that either of two arrays, or two objects, has, in order.
---@param first table
---@param second? table
---@return (string|integer)[]
function tree.keys(first, second)
  local keys = {}
  for index = 1, math.max(#first, second and #second or 0) do
    keys[index] = index
  end
  if keys[1] then
    return keys
  end
  return tables.sorted_keys(tables.copy(first, second))
end

-- Such as `$.items[3].owner`, as in the library's messages.
---@param route (string|integer)[]
---@param root? string
---@return string
function tree.path(route, root)
  local parts = { root or "$" }
  for index, key in ipairs(route) do
    local is_name = type(key) == "string" and key:find("^[%w_#]+$")
    parts[index + 1] = is_name and "." .. key or "[" .. json.encode(key) .. "]"
  end
  return table.concat(parts)
end

local function walk(value, visit, route)
  visit(value, route)
  if type(value) == "table" then
    local depth = #route + 1
    for _, key in ipairs(tree.keys(value)) do
      route[depth] = key
      walk(value[key], visit, route)
    end
    route[depth] = nil
  end
end

-- Visits every value in order. `route` holds the keys that lead to it, until the visit returns.
---@param root any
---@param visit fun(value: any, route: (string|integer)[])
function tree.walk(root, visit)
  walk(root, visit, {})
end

return tree
