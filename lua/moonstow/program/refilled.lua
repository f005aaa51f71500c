-- `on_deserialized` for the tables that no converter fills, and the rule that a file never chooses
-- the function that a load calls.
local native = require "moonstow.native"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"

local refilled = {}

local NONE = tables.NONE
local CALLBACK, LONGEST_CHAIN = "on_deserialized", 100

-- The callback of an object's class. A file can fill any table that has no name, and no file sets
-- this member in one that has.
---@param names moonstow.Names
---@param metatable any
---@return function?
function refilled.method_in(names, metatable)
  for _ = 1, LONGEST_CHAIN do
    local holder = names.known[metatable or false] and rawget(metatable, "__index")
    if type(holder) ~= "table" or not names.known[holder] then
      return nil
    elseif type(rawget(holder, CALLBACK)) == "function" then
      return rawget(holder, CALLBACK)
    end
    metatable = native.metatable(holder)
  end
  return nil
end

local function method_of(names, object)
  return refilled.method_in(names, native.metatable(object))
end

local function entry_for(object, method, offset, was_live)
  local caller = {}
  caller[CALLBACK] = function()
    method(object)
  end
  return { object = caller, offset = offset, was_live = was_live }
end

-- Runs before the callbacks, once every member is in place.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function refilled.list_callbacks(compiler, session)
  local names, listed = compiler.settings.names, {}
  for index, entry in ipairs(session.deserialized or NONE) do
    local object = entry.object
    listed[object] = true
    local name = type(object) == "table"
      and rawget(object, CALLBACK) ~= nil
      and compiler:type_of(object)
    local definition = name and compiler:definition(name)
    if definition and definition.open then -- its own members are the file's
      session.deserialized[index] =
        entry_for(object, method_of(names, object) or type, entry.offset, entry.was_live)
    end
  end
  for _, object in ipairs(session.refilled or NONE) do
    local method = type(object) == "table" and not listed[object] and method_of(names, object)
    if method and not rawget(object, "__index") then -- a subclass is no instance
      sessions.append(session, "deserialized", entry_for(object, method, nil, true))
    end
    listed[object] = true
  end
end

return refilled
