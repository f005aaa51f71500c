-- The hooks that tell objects of a save or a load: `on_serializing` and its kin, and `after_load`.
local context_of = require "moonstow.hooks.context"
local member = require "moonstow.base.member"
local sessions = require "moonstow.base.sessions"

local callbacks = {}

local function call(object, name)
  local method = member.get(object, name)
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
    pcall(call, session.deserialized[i], "on_deserialized")
  end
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

---@param hooks table
function callbacks.install(hooks)
  -- Gives whether `serialized` must follow.
  function hooks.serializing(session, object)
    call(object, "on_serializing")
    if member.get(object, "on_serialized") then
      sessions.append(session, "serializing", object)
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
      sessions.append(session, "deserialized", object)
    end
    if description.after_load and not session.restoring then
      sessions.append(
        session,
        "after_load",
        { description = description, object = object, data = data }
      )
    end
  end

  -- Runs last, when every reference is in place, but while the load can still fail.
  function hooks.settle(session)
    for i, object in ipairs(session.deserialized or {}) do
      session.settled = i
      call(object, "on_deserialized")
    end
  end
end

return callbacks
