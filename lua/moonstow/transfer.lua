-- Values to text and back under an engine's current rules. Callers have checked the options.
-- Here and in run/, a user's object is never compared with nil: that would run a cdata's `__eq`.
local Rules = require "moonstow.plans.compiler"
local callbacks = require "moonstow.hooks.callbacks"
local diff = require "moonstow.transfer.diff"
local failure = require "moonstow.base.failure"
local native = require "moonstow.native"
local open = require "moonstow.hooks.open"
local refusal = require "moonstow.base.refusal"
local runner = require "moonstow.base.runner"
local scene_load = require "moonstow.hooks.scene_load"
local scene_save = require "moonstow.hooks.scene_save"
local snapshot = require "moonstow.hooks.snapshot"
local tables = require "moonstow.base.tables"
local types = require "moonstow.hooks.types"

---@class moonstow.Report
---@field warnings string[]

---@class moonstow.Outcome
---@field type? string The root's type.
---@field session? moonstow.Session

---@class moonstow.ReadRequest
---@field target? any
---@field type? string
---@field strict? boolean
---@field merge? boolean
---@field relaxed? boolean
---@field from? integer Where in the text the value starts, from 0.
---@field source? string The file's name, for messages.
---@field warnings? string[] To start the report with.
---@field step? moonstow.HistoryStep The step of a history that the text belongs to.

local transfer = {}

local PARTS = { types, open, callbacks, snapshot, scene_save, scene_load }

local function compile(registry, settings)
  local rules = Rules.new(registry, settings)
  for _, part in ipairs(PARTS) do
    part.install(rules, rules.hooks)
  end

  function rules.hooks.warn(session, message, path, line, column)
    local warnings = session.warnings
    local warning = runner.placed(message, path, line, column, session.source)
    -- Each of a converter's getters may stumble over the same thing.
    if warning ~= warnings[#warnings] then
      warnings[#warnings + 1] = warning
    end
  end

  function rules.hooks.commit(session)
    session.settled = nil
    scene_load.commit(session)
    callbacks.after_load(rules, session)
    scene_load.announce(session)
  end

  return rules
end

-- A save or a load holds on to what this returns, so a reload within it changes nothing for it.
---@param stow moonstow.Engine
---@return moonstow.Rules
local function rules_of(stow)
  local rules, registry = stow.rules, stow.catalog.registry
  if not rules or rules.registry ~= registry then
    rules = compile(registry, stow.settings)
    stow.rules = rules
  end
  return rules
end

local function root_kind(rules, name)
  local known, kind = pcall(rules.kind, rules, rules.registry:current_name(name))
  if known then
    rules.root_kinds[name] = kind
    return kind
  end
  return failure("InvalidArgument", "option 'type': %s", tostring(kind))
end

local function write(rules, value, kind, pretty, start)
  local text, session, consulted, raised, code, path, deep =
    native.write(rules.runner, value, kind, pretty, nil, start)
  if not text and session then
    callbacks.abandon_save(session)
  end
  local excluded = consulted and session and scene_save.second_thoughts(session, text ~= nil)
  if excluded and not session.pins then
    return write(rules, value, kind, pretty, { excluded = excluded, for_diff = session.for_diff })
  elseif not text then
    return runner.write_failure(raised, code, path, deep)
  end
  return text, session
end

-- One side of a diff, as decoded JSON, and the session that wrote it.
local function side_of_diff(rules, value, kind)
  local text, session, details = write(rules, value, kind, false, { for_diff = true })
  if not text then
    return nil, session, details
  end
  local decoded, message, why = runner.read_json(rules.runner, text)
  return decoded, message or session, why
end

local function write_diff(rules, value, base, kind, pretty)
  local new, session, details = side_of_diff(rules, value, kind)
  if details then
    return nil, session, details
  end
  local old, message, why = side_of_diff(rules, base, kind)
  if why then
    return nil, "in the base: " .. message, why
  end
  local patch = diff(new, old, rules.settings.roster.scenes[value] ~= nil)
  local text, problem, more = runner.write_plain(rules.runner, "json", patch, pretty)
  return text, problem or session, more
end

---@param stow moonstow.Engine
---@param value any
---@param request { type?: string, pretty?: boolean, base?: any }
---@param session? moonstow.Session
---@return string? text, any session_or_message, moonstow.Details? details
function transfer.write(stow, value, request, session)
  if type(value) == "nil" then
    return failure("InvalidArgument", "expected a value to save, found nil")
  end
  local rules, name = rules_of(stow), request.type
  local kind = rules.root_kinds[name] ---@type userdata?
  if name and not kind then
    local message, details
    kind, message, details = root_kind(rules, name)
    if not kind then
      return nil, message, details
    end
  end
  if type(request.base) ~= "nil" then
    local own, other = transfer.type_of(stow, value), transfer.type_of(stow, request.base)
    if own and other and not kind and not transfer.accepts(stow, other, own) then
      return failure("TypeMismatch", "a %s cannot be stored as a diff of a %s", own, other)
    end
    return write_diff(rules, value, request.base, kind, request.pretty)
  end
  return write(rules, value, kind, request.pretty, session)
end

---@param stow moonstow.Engine
---@param object any
---@return string?
function transfer.type_of(stow, object)
  local known, name = pcall(Rules.type_of, rules_of(stow), object)
  return known and name or nil
end

-- What to write in place of `value` so that it is stored as the type that its key in a scene names.
---@param stow moonstow.Engine
---@param value any
---@param key string
---@return any
function transfer.typed(stow, value, key)
  local rules, name = rules_of(stow), types.of_key(key)
  return rules:definition(name) and setmetatable({ rules:kind(name), value }, runner.STAND_IN)
    or value
end

-- As `write`, for a caller that stores the text and then calls `saved`.
---@param stow moonstow.Engine
---@param value any
---@param request { type?: string, pretty?: boolean }
---@return string? text, any outcome_or_message, moonstow.Details? details
function transfer.encode(stow, value, request)
  local text, session, details = transfer.write(stow, value, request)
  if not text then
    return nil, session, details
  end
  return text, { type = request.type or transfer.type_of(stow, value), session = session }
end

---@param outcome moonstow.Outcome
---@return moonstow.Report? report Nothing unless a listener raised.
function transfer.saved(outcome)
  return scene_save.announce(outcome.session)
end

---@param stow moonstow.Engine
---@param wanted string
---@param stored string
---@return boolean
function transfer.accepts(stow, wanted, stored)
  local registry = stow.catalog.registry
  return registry:is_a(registry:current_name(stored), registry:current_name(wanted))
end

-- Whether a stored name, which may be a former one, is still that of a type.
---@param stow moonstow.Engine
---@param stored string
---@return boolean
function transfer.knows(stow, stored)
  local registry = stow.catalog.registry
  return stored == "Scene" or registry:describe(registry:current_name(stored)) ~= nil
end

local function target_problem(stow, target, name)
  local sort = type(target)
  if sort ~= "table" and sort ~= "userdata" and sort ~= "cdata" then
    return failure("InvalidArgument", "expected a table or an object to load into, found %s", sort)
  end
  local metatable = native.metatable(target)
  if not name and (sort ~= "table" or (metatable and metatable ~= runner.LIST_MARK)) then
    return failure(
      "TypeUnavailable",
      "the target is a %s with no type; register it with stow:class or stow:bind, or pass `type`",
      sort
    )
  end
  local own = transfer.type_of(stow, target)
  if (own == "Scene") ~= (name == "Scene") then
    return failure("TypeMismatch", "a %s cannot be loaded into a %s", name, own or sort)
  end
  return nil
end

local function read(rules, text, mode, request, kind)
  local session = {
    strict = request.strict ~= false,
    merge = request.merge,
    from = request.from,
    source = request.source,
    step = request.step,
    pins = request.step and request.step.pins,
    target = request.target,
    warnings = tables.assign({}, request.warnings),
  }
  local report = { warnings = session.warnings } -- once the load is done, nothing may fail
  local value, raised, code, path, line, column =
    native.read(rules.runner, text, mode, request.relaxed, session, kind, request.target)
  if type(value) ~= "nil" then
    if raised then
      table.insert(report.warnings, "what follows the load was cut short: " .. refusal.read(raised))
    end
    return value, report
  end
  callbacks.abandon_load(session)
  scene_load.abandon(session)
  return runner.read_failure(request.source, raised, code, path, line, column)
end

---@param stow moonstow.Engine
---@param text string
---@param request moonstow.ReadRequest
---@return any value, any report_or_message, moonstow.Details? details
function transfer.decode(stow, text, request)
  local rules, target = rules_of(stow), request.target
  local name = request.type or (type(target) ~= "nil" and transfer.type_of(stow, target)) or nil
  local kind, message, details
  if type(target) ~= "nil" then
    kind, message, details = target_problem(stow, target, name)
  end
  if name and not message then
    kind, message, details = root_kind(rules, name)
  end
  if message then
    return nil, message, details
  end
  return read(rules, text, "live", request, kind)
end

-- Plain data keeps types and scene references as members, so it needs no converter.
---@param stow moonstow.Engine
---@param text string
---@param request { from?: integer, source?: string }
---@return any data, string? message, moonstow.Details? details
function transfer.to_data(stow, text, request)
  local data, message, details = read(rules_of(stow), text, "data", request or {})
  if data == nil then
    return nil, message, details
  end
  return data
end

---@param stow moonstow.Engine
---@param data any
---@return string? text, string? message, moonstow.Details? details
function transfer.from_data(stow, data)
  return runner.write_plain(rules_of(stow).runner, "data", data)
end

return transfer
