-- The hooks that call a converter's `write`, `create` and `read`, and judge what they give.
local complaints = require "moonstow.plans.complaints"
local context_of = require "moonstow.objects.context"
local errors = require "moonstow.base.errors"
local marks = require "moonstow.base.marks"
local member = require "moonstow.base.member"
local native = require "moonstow.native"

local functions = {}

-- These run for each object, and a global costs two lookups in our environment.
local rawequal, type, xpcall = rawequal, type, xpcall

local NOTHING = marks.NOTHING
local VALUE_MEMBERS =
  { "x", "y", "z", "w", "r", "g", "b", "a", "width", "height", "center", "size" }

-- Lua 5.1's xpcall passes no arguments, and two closures for each object would slow a load.
local next_read, next_data, next_ctx, stumbled

local function call_next_read()
  local read, data, ctx = next_read, next_data, next_ctx
  next_read, next_data, next_ctx = nil, nil, nil
  return read(data, nil, ctx)
end

local function note_stumble(raised)
  stumbled = native.is_runtime_error()
  return raised
end

-- A `read` that runs into an error of Lua's own has most often taken its object for granted.
-- Only the outermost one is protected, since each xpcall takes much of a small C stack.
local function read_from_nothing(session, description, data, ctx)
  local outer = session.reading
  session.reading = description
  if outer then
    local object, message, details = description.read(data, nil, ctx)
    session.reading = outer
    return object, message, details
  end
  next_read, next_data, next_ctx, stumbled = description.read, data, ctx, false
  local succeeded, object, message, details = xpcall(call_next_read, note_stumble)
  description, session.reading = session.reading, nil
  if succeeded then
    return object, message, details
  elseif stumbled and type(object) == "string" then
    object = object .. ("; if %s can only be filled, use decode_into"):format(description.expected)
  end
  error(object, 0)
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

-- Takes the results of `read`, and gives the object, or nil and a message.
---@param description moonstow.PlanDescription
---@param existing any
---@param in_place boolean
---@param object any
---@param message any
---@param details any
---@return any object, string? message
function functions.judge_read(description, existing, in_place, object, message, details)
  if object and not (existing or in_place or rawequal(object, NOTHING)) then
    return object
  elseif type(object) == "nil" and (message ~= nil or type(existing) == "nil") then
    return nil, complaints.why("read", description, message, details)
  elseif type(object) == "nil" or rawequal(object, existing) then
    return existing
  elseif rawequal(object, NOTHING) then
    return in_place and existing or nil
  elseif not in_place then
    return object
  elseif description.value and copy_value(object, existing, description) then
    return existing
  end
  local format = "`read` of %s returned a new object, where it must populate the one it is given"
  return nil, format:format(description.type)
end

-- Raises if `write` refuses.
---@param description moonstow.PlanDescription
---@param object any
---@param ctx moonstow.Context
---@return any data
function functions.write(description, object, ctx)
  local data, message, details = description.write(object, ctx)
  if type(data) == "nil" then
    local err = complaints.why("write", description, message, details)
    errors.raise_from(description.module, "SerializationFailed", "%s", err)
  end
  return data
end

-- If a function raises, its module stays in `session.blamed`.
local function create(session, description, data, ctx)
  session.blamed = description.module
  local object = complaints.created(description, description.create(data, ctx))
  session.blamed = nil
  return object
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function functions.install(hooks, compiler)
  local judge_read = functions.judge_read

  function hooks.call_write(session, description, object)
    return functions.write(description, object, context_of(compiler, session))
  end

  function hooks.create(session, description, data)
    local ctx = context_of(compiler, session)
    local object = create(session, description, data, ctx)
    local plan = description.form == "fields" and compiler:plan(description.definition, object)
    return object, (plan or description).compiled
  end

  function hooks.create_value(session, description, members)
    local ctx = context_of(compiler, session)
    return create(session, description, members, ctx)
  end

  function hooks.call_read(session, description, data, existing, in_place)
    local ctx = session.context or context_of(compiler, session)
    local object, message, details
    session.blamed = description.module
    if not existing then
      object, message, details = read_from_nothing(session, description, data, ctx)
    elseif description.form == "functions" then
      object, message, details = description.read(data, existing, ctx)
    else -- only our own reader of compound values takes `in_place`
      object, message, details = description.read(data, existing, ctx, in_place)
    end
    object, message = judge_read(description, existing, in_place, object, message, details)
    session.blamed = message and session.strict and description.module or nil
    return object, message
  end
end

return functions
