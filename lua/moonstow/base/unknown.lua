-- Stored data that the rules do not know, which a load keeps for the next save.
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- What a placeholder stands for. It is the metatable, where a game's loops do not meet it.
---@class moonstow.Absent
---@field __name? string
---@field data table|string As plain data.
---@field name string Of its type, or itself if it is an enum's name, or the id that it refers to.
---@field module? string
---@field object? string The id of the scene object that it refers to.
---@field scene? moonstow.Scene That of the object.
---@field stands_alone? boolean Its data has no marker but `$type`, so it is saved as it is.
---@field placeholder? table
---@field replaced? any What was in its place, until the load has succeeded.
---@field base? table The data that it is a diff of, until the load has succeeded.

-- What was stored with an instance that nothing read.
---@class moonstow.KeptMembers
---@field own table<string, any>
---@field parts table<string, table<string, any>> Among the fields of each module that is present.
---@field patches table<string, any> All that each absent module added.
---@field added_by table<string, string> The module of each in `own`, where the file named one.

local unknown = {}

local PLACEHOLDER_NAME = "moonstow.unknown"
local IS_ABSENT = {}

---@type table<any, moonstow.KeptMembers>
unknown.members = tables.weak_keyed()

-- The variable that each box became, of those that kept closures share with live ones.
---@type table<table, { fn: function, name: string }>
unknown.variables = tables.weak_keyed()

-- The live tables that kept data holds as lists or maps of `bytes`.
---@type table<table, true>
unknown.byte_tables = tables.weak_keyed()

-- What stands for a live value within plain data.
---@param value any
---@return table
function unknown.live(value)
  return setmetatable({ nil, value }, marks.PLACEHOLDER)
end

-- What plain data has for the key of a live table.
---@param key any
---@return any
function unknown.stored_key(key)
  if type(key) == "string" then
    return key:find("^%$") and "$" .. key or key
  end
  return objects.has_identity(key) and unknown.live(key) or key
end

---@param absent moonstow.Absent
---@return table
function unknown.placeholder(absent)
  absent.__name, absent[1], absent.placeholder = PLACEHOLDER_NAME, IS_ABSENT, {}
  return setmetatable(absent.placeholder, absent)
end

---@param value any
---@return moonstow.Absent?
function unknown.absent(value)
  local metatable = type(value) == "table" and native.metatable(value)
  return metatable and rawget(metatable, 1) == IS_ABSENT and metatable or nil
end

-- The name of the type that a placeholder stands for, or nil for any other value.
---@param value any
---@return string?
function unknown.name(value)
  local absent = unknown.absent(value)
  return absent and absent.name
end

-- The module whose id starts a name, as it must for a sandboxed one.
---@param name any
---@return string?
function unknown.prefix(name)
  return type(name) == "string" and name:match("^(.+)%.[^.]+$") or nil
end

-- How a save's list of what it uses names a field. No type's name has a "#".
---@param type_name string
---@param field string
---@return string
function unknown.field_key(type_name, field)
  return type_name .. "#" .. field
end

-- A copy of kept data with a diff's changes, which are also plain data.
---@param base table
---@param changes table
---@return table
function unknown.merged(base, changes)
  local result, removed = tables.copy(base), changes["$removed"]
  for _, key in ipairs(type(removed) == "table" and removed or tables.NONE) do
    result[key == key and key] = nil -- NaN is no key
    if base["$diff"] then -- what that is a diff of may have the member too
      result["$removed"] = tables.copy(result["$removed"])
      table.insert(result["$removed"], key)
    end
  end
  for key, value in pairs(changes) do
    if key ~= "$diff" and key ~= "$removed" then
      result[key] = unknown.patched(base[key], value)
    end
  end
  return result
end

-- What to keep when a load brings `data` for a place that had `base`.
---@param base any
---@param data any
---@return any
function unknown.patched(base, data)
  local applies = type(data) == "table" and data["$diff"] and type(base) == "table"
  return applies and getmetatable(base) ~= marks.PLACEHOLDER and unknown.merged(base, data) or data
end

-- Where kept data shares a table with the rest of the game, makes it hold the live one.
---@param data table
---@param live table<table, any> What the load made of each table that the file shares.
---@param seen table<any, true> Gains the tables that are linked, and all the strings in them.
function unknown.link(data, live, seen)
  local is_root = true
  stored.rewrite(data, function(value)
    if not is_root and type(live[value]) ~= "nil" then
      return unknown.live(live[value]), false
    end
    is_root = false
    local is_new_table = type(value) == "table" and not seen[value]
    if is_new_table or type(value) == "string" then
      seen[value] = true
    end
    return value, is_new_table
  end)
end

return unknown
