-- The hooks that tell objects of a save or a load: `on_serializing` and its kin, and `after_load`.
local context_of = require "moonstow.objects.context"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"

local callbacks = {}

local NONE = tables.NONE

-- An `__index` function that answers to any key may store what it makes, here or in a table within.
local function forget_key(object, name, made)
  for _, inner in next, object do
    if type(inner) == "table" and rawequal(rawget(inner, name), made) then
      rawset(inner, name, nil)
    end
  end
  rawset(object, name, nil)
end

local function is_callable(value)
  local metatable = native.metatable(value)
  return type(value) == "function" or (metatable and rawget(metatable, "__call")) ~= nil
end

local function method_of(object, name)
  local own = type(object) == "table" and rawget(object, name)
  local method = member.get(object, name)
  if own == nil and type(method) ~= "nil" and not is_callable(method) then
    forget_key(object, name, method)
  end
  return is_callable(method) and method or nil
end

local function call(object, name)
  local method = method_of(object, name)
  if method then
    method(object)
  end
end

-- After a failed save, ends what `on_serializing` began.
---@param session moonstow.Session
function callbacks.abandon_save(session)
  local waiting = session.serializing or {}
  for i = #waiting, 1, -1 do
    pcall(call, waiting[i], "on_serialized")
  end
end

-- After a rollback, lets objects that derived something from the failed load derive it again.
---@param session moonstow.Session
function callbacks.abandon_load(session)
  for i = 1, session.settled or 0 do
    local entry = session.deserialized[i]
    if entry.was_live then
      pcall(call, entry.object, "on_deserialized")
    end
  end
end

-- Runs last, when every reference is in place, but while the load can still fail.
---@param session moonstow.Session
function callbacks.settle(session)
  for i, entry in ipairs(session.deserialized or NONE) do
    session.settled, session.offset = i, entry.offset
    call(entry.object, "on_deserialized")
  end
  session.offset = nil
end

---@param compiler moonstow.Compiler
---@param session moonstow.Session
function callbacks.after_load(compiler, session)
  for _, entry in ipairs(session.after_load or {}) do
    local description = entry.description
    local what = "after_load of " .. description.type
    local ctx = context_of(compiler, session)
    sessions.guarded(session, what, description.after_load, entry.object, entry.data, ctx)
  end
end

callbacks.NAMES = { "on_serializing", "on_serialized", "on_deserializing", "on_deserialized" }

---@param object any
---@return boolean
function callbacks.has_any(object)
  for _, name in ipairs(callbacks.NAMES) do
    if method_of(object, name) then
      return true
    end
  end
  return false
end

-- Gives whether `serialized` must follow.
---@param session moonstow.Session
---@param object any
---@return boolean
function callbacks.serializing(session, object)
  call(object, "on_serializing")
  if method_of(object, "on_serialized") then
    sessions.append(session, "serializing", object)
    return true
  end
  return false
end

---@param session moonstow.Session
function callbacks.serialized(session)
  call(table.remove(session.serializing), "on_serialized")
end

---@param object any
function callbacks.deserializing(object)
  call(object, "on_deserializing")
end

-- Has `on_deserialized` and `after_load` called when their time comes.
---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@param data any
---@param offset integer? Where the object is in the text.
---@param was_live boolean
function callbacks.loaded(session, description, object, data, offset, was_live)
  if description.callbacks and method_of(object, "on_deserialized") then
    local entry = { object = object, offset = offset, was_live = was_live }
    sessions.append(session, "deserialized", entry)
  end
  if description.after_load then
    local entry = { description = description, object = object, data = data }
    sessions.append(session, "after_load", entry)
  end
end

---@param hooks moonstow.native.Hooks
function callbacks.install(hooks)
  hooks.serializing, hooks.serialized = callbacks.serializing, callbacks.serialized
  hooks.deserializing, hooks.loaded = callbacks.deserializing, callbacks.loaded
end

return callbacks
