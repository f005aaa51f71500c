-- Coroutines in a save and in a load. Where closures are stored, so are they: as frames that each
-- name a function and one of its calls. docs/architecture.md has the method.
local coroutine_load = require "moonstow.program.coroutines.load"
local coroutine_save = require "moonstow.program.coroutines.save"
local debugging = require "moonstow.program.coroutines.debugging"
local entry = require "moonstow.program.coroutines.entry"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local sessions = require "moonstow.base.sessions"
local sharing = require "moonstow.program.coroutines.sharing"
local tables = require "moonstow.base.tables"

local coroutines = {}

-- Whether `locate` is the one to ask about a value that has no name.
---@param value any
---@return boolean
function coroutines.takes(value)
  return coroutine_save.takes(value) or sharing.is_promise(value)
end

-- The function that a coroutine began with, before any load. Nil once it has ended.
---@param thread thread
---@return function?
function coroutines.body_of(thread)
  local body = native.coroutine_body(thread)
  return body == entry.base and entry.first_function(thread) or body
end

coroutines.progress = coroutine_save.progress

local function keep_promise(save, promise)
  if not promise.has_waited then
    promise.has_waited = true
    return "wait"
  end
  local boxes, why = save.sharing:keep(promise)
  promise.why = why
  return boxes and "table", boxes
end

-- A script that has crashed must not keep the game from saving.
local function leave_out_unstorable(session, members, can_store)
  for _, key in ipairs { "error", "closing" } do
    if members[key] and not can_store { members[key] } then
      local why = ("a coroutine has failed with %s, which is not saved"):format(session.unstorable)
      sessions.append(session, "warnings", why)
      members[key] = key == "error" and session.unstorable or nil
    end
  end
end

-- Nor must a debugger.
local function leave_out_hook(session, members, can_store)
  local hook = members.hook["function"]
  if not (hook and can_store(hook)) then
    local why = hook and ("since %s cannot be stored"):format(session.unstorable)
    sessions.append(session, "warnings", debugging.without_hook(members, why or debugging.SET_BY_C))
    members.hook = nil
  end
end

-- The results of the hook `locate`; none if the coroutine could not be resumed.
---@param closures moonstow.Closures
---@param session moonstow.Session
---@param value any
---@param can_store fun(value: any): boolean
function coroutines.locate(closures, session, value, can_store)
  session.closure_memo = session.closure_memo or {}
  local save = session.coroutine_save or coroutine_save.new(closures, session.closure_memo)
  session.coroutine_save = save
  if sharing.is_promise(value) then
    return keep_promise(save, value)
  end
  local is_new = save.states[value] == nil
  local state, members = save:describe(value)
  if is_new and state == "failed" then
    leave_out_unstorable(session, members, can_store)
  end
  if is_new and state and members and members.hook then
    leave_out_hook(session, members, can_store)
  end
  return state and "marked", "$coroutine", state, members
end

-- Why `locate` has refused a value.
---@param closures moonstow.Closures
---@param value any
---@return string
function coroutines.why_refused(closures, value)
  if sharing.is_promise(value) then
    return value.why
  end
  local state, why = coroutine_save.new(closures, {}):describe(value)
  return not state and why --[[@as string]] or "it has moved on since the save began"
end

-- Why a load cannot make a coroutine in this state, if it cannot.
---@param closures moonstow.Closures?
---@param state string
---@return string?
function coroutines.why_missing(closures, state)
  return not closures and "cannot make a coroutine without the option `closures`"
    or coroutine_load.why_not(state)
end

-- The members wait here, since the tables among them may be filled later.
local function new_lists()
  local made = { values = {}, states = {}, offsets = {}, members_of = {} }
  function made.assign(members, _, _, value, offset)
    made.members_of[value], made.offsets[value] = members, offset
  end
  return made
end

-- The results of the hook `find`.
---@param closures moonstow.Closures?
---@param session moonstow.Session
---@param state string
function coroutines.find(closures, session, state)
  local why = coroutines.why_missing(closures, state)
  if why then
    return nil, why
  end
  local made, value = session.coroutines or new_lists(), coroutine_load.make(state)
  session.coroutines, made.values[#made.values + 1], made.states[value] = made, value, state
  return value, made.assign
end

-- Gives the load's coroutines their frames. In a tolerant load, one that cannot go on is dead.
---@param closures moonstow.Closures?
---@param session moonstow.Session
function coroutines.settle(closures, session)
  local made = session.coroutines
  if not (made and closures) then
    return
  end
  local function warn(message)
    sessions.append(session, "warnings", message)
  end
  local load = coroutine_load.new(closures, warn)
  for _, value in ipairs(made.values) do
    local members = made.members_of[value] or tables.NONE
    local ok, raised = pcall(load.enter, load, value, made.states[value], members)
    if not ok and session.strict then
      session.offset = made.offsets[value]
      error(raised, 0)
    elseif not ok then
      coroutine_load.abandon(value)
      warn(errors.read(raised) .. ", so it has ended")
    end
  end
  load:finish(session.closures and session.closures.members_of or tables.NONE)
end

return coroutines
