-- Stored data: what its markers mean, from the table in src/core/format/marker.c, and its walks.
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

local next, type = next, type

local NONE = tables.NONE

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
  for _, key in ipairs(removed or NONE) do
    keys[type(key) == "string" and key:gsub("^%$%$", "$") or key] = true
  end
  return keys
end

-- An instance's `$numeric` after a step, which may have given those enums other names.
---@param before table The members that the step got.
---@param after table Those that it gave.
---@param names any What `$numeric` was.
---@return any
function stored.numeric_after(before, after, names)
  if type(names) ~= "table" then
    return names
  end
  local is_listed, was_numeric = tables.set(names), {}
  for key, value in next, before do
    if type(value) == "string" or type(value) == "table" then
      was_numeric[value] = is_listed[key] == true and was_numeric[value] ~= false
    end
  end
  local all = tables.copy(names)
  for key, value in next, after do
    if was_numeric[value] and type(key) == "string" and not is_listed[key] then
      all[#all + 1] = key
    end
  end
  return all
end

-- Visits each table of plain data once, and goes on into those that `visit` is true of. Gives how
-- many places hold each.
---@param data any
---@param visit? fun(node: table): boolean
---@return table<any, integer>
function stored.walk(data, visit)
  if type(data) ~= "table" then
    return {}
  end
  local places, queue, at, last = { [data] = 1 }, { data }, 0, 1
  while at < last do
    at = at + 1
    local node = queue[at]
    for key, value in next, (not visit or visit(node)) and node or NONE do
      if type(key) == "table" then
        if not places[key] then
          last = last + 1
          queue[last] = key
        end
        places[key] = (places[key] or 0) + 1
      end
      if type(value) == "table" then
        local count = places[value] or 0
        if count == 0 then
          last = last + 1
          queue[last] = value
        end
        places[value] = count + 1
      end
    end
  end
  return places
end

-- Puts what `replace` gives in the place of `data`, and of each key and value that it leads to.
---@param data any
---@param replace fun(value: any): any, boolean? Also gives whether to go on into its result.
---@return any data
function stored.rewrite(data, replace)
  local entered = {}
  local function replaced(value)
    local result, goes_on = replace(value)
    if goes_on then
      entered[result] = true
    end
    return result
  end
  local root = replaced(data)
  stored.walk(root, function(node)
    local moved
    for key, value in next, entered[node] and node or NONE do
      local new_key, new_value = replaced(key), replaced(value)
      if rawequal(new_key, key) then
        node[key] = new_value
      else
        moved = moved or {}
        moved[new_key], node[key] = new_value, nil
      end
    end
    tables.assign(node, moved)
    return entered[node]
  end)
  return root
end

-- As `walk`, for the tables at whose place `other` has an object, which `visit` is given too.
---@param data table
---@param other any Plain data, or a live value.
---@param visit fun(node: table, other: any): boolean
function stored.walk_beside(data, other, visit)
  local queue, beside = { data }, { [data] = other }
  for _, node in ipairs(queue) do
    local holder = beside[node]
    local get = type(holder) == "table" and rawget or member.get
    for key, value in next, visit(node, holder) and node or NONE do
      local found = type(value) == "table" and not beside[value] and get(holder, key)
      if objects.is_object(found) then
        queue[#queue + 1], beside[value] = value, found
      end
    end
  end
end

return stored
