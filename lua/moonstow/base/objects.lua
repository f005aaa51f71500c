-- Ways to look at, and to refill, a user's values. None of them runs a metamethod.
--
-- For the same reason the library tests such a value with `type(value) == "nil"`: on LuaJIT,
-- `value == nil` would run a cdata's `__eq`.
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"

local objects = {}

local OBJECT_TYPES = { table = true, userdata = true, cdata = true }

-- A restore hands setters and `read` functions copies. This has the table that each is a copy of.
---@type table<table, table>
objects.originals = setmetatable({}, { __mode = "k" })

-- Whether `value` can have members.
---@param value any
---@return boolean
function objects.is_object(value)
  return OBJECT_TYPES[type(value)] or false
end

-- Whether `value` can be told from an equal one, and so can have a name.
---@param value any
---@return boolean
function objects.has_identity(value)
  return OBJECT_TYPES[type(value)] or type(value) == "function" or type(value) == "thread"
end

-- Whether `value` is a table with no metatable, or with only the mark of a list.
---@param value any
---@return boolean
function objects.is_plain_table(value)
  local metatable = native.metatable(value)
  return type(value) == "table" and (not metatable or rawequal(metatable, marks.LIST))
end

-- Gives a table just the raw members of another. It loses none until it has gained them all.
---@param object table
---@param members table
---@return table object
function objects.refill(object, members)
  for key, value in next, members do
    rawset(object, key, value)
  end
  for key in next, object do
    rawset(object, key, rawget(members, key))
  end
  return object
end

-- Whether moonstow was the first to require `ffi`.
local has_brought_ffi = false

local function is_ffi_loaded()
  local package = rawget(_G, "package")
  return package ~= nil and package.loaded.ffi ~= nil
end

-- LÖVE loads it for every game, so there this cannot be told.
---@return boolean
function objects.game_uses_ffi()
  return is_ffi_loaded() and not has_brought_ffi and rawget(_G, "love") == nil
end

-- LuaJIT's `ffi`. Only call this with a cdata in hand, which shows that the VM has one.
---@return table
function objects.ffi()
  has_brought_ffi = has_brought_ffi or not is_ffi_loaded()
  return (_G.require("ffi"))
end

return objects
