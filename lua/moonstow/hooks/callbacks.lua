-- The runner's hooks that call a user's code: converters' functions and classes' callbacks.
local context = require "moonstow.hooks.context"
local member = require "moonstow.base.member"
local refusal = require "moonstow.base.refusal"

local callbacks = {}

local VALUE_MEMBERS =
  { "x", "y", "z", "w", "r", "g", "b", "a", "width", "height", "center", "size" }

local function call(object, name)
  local method = member.get(object, name)
  if method then
    method(object)
  end
end

local function append(session, name, item)
  local list = session[name] or {}
  session[name], list[#list + 1] = list, item
end

-- Calls a function once a load can no longer fail: what it raises becomes a warning.
---@param session moonstow.Session
---@param what string
---@param action function
---@param ... any
function callbacks.guarded(session, what, action, ...)
  local succeeded, raised = pcall(action, ...)
  if not succeeded then
    append(session, "warnings", ("%s failed: %s"):format(what, (refusal.read(raised))))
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
    pcall(call, session.deserialized[i], "on_deserialized")
  end
end

---@param rules moonstow.Rules
---@param session moonstow.Session
function callbacks.after_load(rules, session)
  for _, entry in ipairs(session.after_load or {}) do
    local description = entry.description
    local what = "after_load of " .. description.type
    callbacks.guarded(
      session,
      what,
      description.after_load,
      entry.object,
      entry.data,
      context(rules, session)
    )
  end
end

local function raise_if_coded(message, details)
  if
    type(details) == "table"
    and type(details.code) == "string"
    and details.code ~= "ParseError"
  then
    refusal.raise(details.code, "%s", tostring(message))
  end
end

-- For a value type whose `read` makes a new value where the old one must be filled.
local function copy_value(from, to, description)
  if type(from) == "table" and type(to) == "table" then
    for key, value in pairs(from) do
      to[key] = value
    end
    return true
  end
  for _, name in ipairs(description.ours and VALUE_MEMBERS or {}) do
    if type(member.get(to, name)) ~= "nil" then
      to[name] = from[name]
    end
  end
  return description.ours
end

---@param rules moonstow.Rules
---@param hooks table
function callbacks.install(rules, hooks)
  function hooks.serializing(session, object)
    call(object, "on_serializing")
    if member.get(object, "on_serialized") then
      append(session, "serializing", object)
      return true
    end
    return false
  end

  function hooks.serialized(session)
    call(table.remove(session.serializing), "on_serialized")
  end

  function hooks.deserializing(object)
    call(object, "on_deserializing")
  end

  function hooks.loaded(session, description, object, data)
    if description.callbacks and member.get(object, "on_deserialized") then
      append(session, "deserialized", object)
    end
    if description.after_load and not session.restoring then
      append(session, "after_load", { description = description, object = object, data = data })
    end
  end

  -- Only now is every reference in place.
  function hooks.settle(session)
    for i, object in ipairs(session.deserialized or {}) do
      session.settled = i
      call(object, "on_deserialized")
    end
  end

  function hooks.call_write(session, description, object)
    local data, message, details = description.write(object, context(rules, session))
    if type(data) == "nil" then
      raise_if_coded(message, details)
      refusal.raise(
        "SerializationFailed",
        "%s",
        tostring(message or ("`write` of %s returned nothing"):format(description.type))
      )
    end
    return data
  end

  local function created(what, object, message, details)
    if type(object) == "nil" then
      raise_if_coded(message, details)
      refusal.raise(
        "FieldMapFailed",
        "%s",
        tostring(message or ("`create` of %s returned nothing"):format(what))
      )
    end
    local sort = type(object)
    if sort ~= "table" and sort ~= "userdata" and sort ~= "cdata" then
      refusal.raise("FieldMapFailed", "`create` of %s returned a %s", what, sort)
    end
    return object
  end

  function hooks.create(session, description, data)
    local object = created(description.type, description.create(data, context(rules, session)))
    local plan = description.form == "fields" and rules:plan(description.definition, object)
    return object, (plan or description).compiled
  end

  function hooks.create_value(session, create, members)
    return created("a value type", create(members, context(rules, session)))
  end

  local function read_from_nothing(description, data, ctx)
    local succeeded, object, message, details = pcall(description.read, data, nil, ctx)
    if succeeded then
      return object, message, details
    elseif type(object) == "string" and object:find("attempt to index", 1, true) then
      object = object
        .. "; if "
        .. description.expected
        .. " can only be populated, use decode_into"
    end
    error(object, 0)
  end

  -- Gives the object, or nil and a message.
  function hooks.call_read(session, description, data, existing, in_place)
    local ctx = context(rules, session)
    local object, message, details
    if type(existing) == "nil" then
      object, message, details = read_from_nothing(description, data, ctx)
    elseif description.form == "functions" then
      object, message, details = description.read(data, existing, ctx)
    else
      object, message, details = description.read(data, existing, ctx, in_place)
    end
    if type(object) == "nil" and (message ~= nil or type(existing) == "nil") then
      raise_if_coded(message, details)
      return nil, tostring(message or ("`read` of %s returned nothing"):format(description.type))
    elseif type(object) == "nil" or rawequal(object, existing) then
      return existing
    elseif not in_place then
      return object
    elseif description.value and copy_value(object, existing, description) then
      return existing
    end
    return nil,
      ("`read` of %s returned a new object, where it must populate the one it is given"):format(
        description.type
      )
  end
end

return callbacks
