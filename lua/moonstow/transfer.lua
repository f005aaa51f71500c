-- Values to text and back under an engine's current rules. Callers have checked the options.
local Compiler = require "moonstow.plans.compiler"
local callbacks = require "moonstow.objects.callbacks"
local diff = require "moonstow.transfer.diff"
local errors = require "moonstow.base.errors"
local hooks_for = require "moonstow.transfer.hooks"
local joining = require "moonstow.unknown.joining"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local program_save = require "moonstow.program.save"
local require_later = require "moonstow.base.require_later"
local runner = require "moonstow.base.runner"
local scene_load = require "moonstow.scene.load"
local scene_save = require "moonstow.scene.save"
local tables = require "moonstow.base.tables"

---@module "moonstow.prefabs.originals"
local originals = require_later "moonstow.prefabs.originals"
---@module "moonstow.prefabs.save"
local write_overrides = require_later "moonstow.prefabs.save"

---@class moonstow.Report
---@field warnings string[]
---@field ignored? string[] The paths of the stored members that nothing read.
---@field migrated? true Some instance was of an earlier version of its type.

---@class moonstow.WriteRequest
---@field type? string
---@field pretty? boolean
---@field base? any
---@field drop? string[]
---@field anchors? boolean
---@field purpose? moonstow.native.Purpose

---@class moonstow.ReadRequest
---@field target? any
---@field type? string
---@field strict? boolean
---@field merge? boolean|"deep"
---@field relaxed? boolean
---@field unknown? "fail"|"keep"
---@field resources? table<string, any> What some of the text's names stand for.
---@field module_of? table<string, string> The module of each type, as the file has it.
---@field from? integer Where in the text the value starts, from 0.
---@field source? string The file's name, for messages.
---@field warnings? string[] To start the report with.
---@field markers? table<string, true> For plain data: gains each marker that the text has.

local transfer = {}

local type = type

-- A save or a load holds on to what this returns, so a reload within it changes nothing for it.
---@param stow moonstow.Engine
---@return moonstow.Compiler
local function compiler_of(stow)
  local compiler, registry = stow.compiler, stow.catalog.registry
  if not compiler or compiler.registry ~= registry then
    compiler = Compiler.new(registry, stow.settings, hooks_for)
    stow.compiler = compiler
  end
  return compiler
end

transfer.compiler_of = compiler_of

-- For what outlives a reload, and so has to ask for the rules each time.
---@param stow moonstow.Engine
---@return fun(): moonstow.Compiler
function transfer.rules_of(stow)
  return function()
    return compiler_of(stow)
  end
end

local function root_kind(compiler, name)
  local known, kind = pcall(compiler.kind, compiler, compiler.registry:current_name(name))
  if known then
    compiler.root_kinds[name] = kind
    return kind
  end
  return errors.fail("InvalidArgument", "option 'type': %s", tostring(kind))
end

-- Gives the text or the snapshot, and what else native.write gives.
local function write(compiler, session, value, kind, purpose)
  if purpose == "diff" or purpose == "check" then
    session.is_whole = true
  end
  local losses = compiler.settings.losses
  local start = losses and losses.count
  local result, more = native.write(compiler.runner, session, value, nil, kind, purpose)
  if losses then
    losses:warn(start, session)
  end
  if result and session.has_templates then
    result, more = write_overrides(compiler, session, result, purpose)
  end
  if result then
    return result, more
  end
  callbacks.abandon_save(session)
  local _, message, details = runner.fail(more, "SerializationFailed")
  local module = more.suspect and more.suspect.module
  details.module = details.module or compiler.registry.index.mods[module] and module or nil
  return nil, message, details
end

local function write_diff(compiler, session, value, base, kind, pretty)
  local new, message, details = write(compiler, session, value, kind, "diff")
  if not new then
    return nil, message, details
  end
  local old
  old, message, details = write(compiler, { names_only = session.names_only }, base, kind, "diff")
  if not old then
    return nil, "in the base: " .. message, details
  end
  local of_scene = compiler.settings.scene_index.scenes[value] ~= nil
  local succeeded, patch = pcall(diff, new, old, of_scene, function(text)
    local data, err, why = runner.read_json(compiler.runner, text)
    return why and errors.raise(why.code, "%s", err) or data
  end)
  if not succeeded then
    local err, code = errors.read(patch)
    return errors.fail(code or "LimitExceeded", "%s", err)
  end
  return runner.write_plain(compiler.runner, "json", patch, pretty)
end

-- Gives what native.write does for the purpose, which is a text unless the request names another.
---@param stow moonstow.Engine
---@param session moonstow.Session
---@param value any
---@param request moonstow.WriteRequest
---@return any result, any more_or_message, moonstow.Details? details
function transfer.write(stow, session, value, request)
  if type(value) == "nil" then
    return errors.fail("InvalidArgument", "expected a value to save, found nil")
  end
  if request.anchors == false then
    session.names_only = true
  end
  if request.drop then
    session.drop = tables.is_list(request.drop) and tables.set(request.drop) or nil
    if not session.drop then
      return errors.fail("InvalidArgument", "option 'drop': expected a list of module ids")
    end
  end
  local compiler, name = compiler_of(stow), request.type
  local kind = compiler.root_kinds[name] ---@type userdata?
  if name and not kind then
    local message, details
    kind, message, details = root_kind(compiler, name)
    if not kind then
      return nil, message, details
    end
  end
  if type(request.base) ~= "nil" then
    local own, other = transfer.type_of(stow, value), transfer.type_of(stow, request.base)
    if own and other and not kind and not compiler.registry:accepts(other, own) then
      return errors.fail("TypeMismatch", "a %s cannot be stored as a diff of a %s", own, other)
    end
    return write_diff(compiler, session, value, request.base, kind, request.pretty)
  end
  return write(compiler, session, value, kind, request.pretty and "pretty" or request.purpose)
end

local function stored_type_of(compiler, object)
  local name = compiler:type_of(object)
  return name and not program_save.has_raw_members(compiler, object) and name
end

---@param stow moonstow.Engine
---@param object any
---@return string?
function transfer.type_of(stow, object)
  local known, name = pcall(stored_type_of, compiler_of(stow), object)
  return known and name or nil
end

-- Tells the scenes of a save that it is done. Gives a report only if a listener raised.
transfer.announce = scene_save.announce

-- Whether the target's anchor decides which members a load sets, whatever the file says.
local function targets_anchor(compiler, target)
  return compiler.settings.program.anchors:of(target)
    and program_save.has_raw_members(compiler, target)
end

local function target_error(stow, target, name)
  local sort = type(target)
  if not objects.is_object(target) then
    return errors.fail(
      "InvalidArgument",
      "expected a table or an object to load into, found %s",
      sort
    )
  end
  local is_raw = not name
    and (objects.is_plain_table(target) or program_save.has_raw_members(compiler_of(stow), target))
  if not name and not is_raw then
    return errors.fail(
      "TypeUnavailable",
      "the target is a %s with no type; register it with stow:class or stow:bind, or pass `type`",
      sort
    )
  end
  local own = transfer.type_of(stow, target)
  if (own == "Scene") ~= (name == "Scene") then
    return errors.fail("TypeMismatch", "a %s cannot be loaded into a %s", name, own or sort)
  end
  return nil
end

local function new_session(compiler, request)
  local warnings, losses = tables.copy(request.warnings), compiler.settings.losses
  return {
    losses = losses,
    losses_at_start = losses and losses.count,
    strict = request.strict ~= false,
    merge = request.merge,
    unknown = request.unknown,
    module_of = request.module_of,
    resources = request.resources,
    may_be_outdated = compiler.registry.index.revision > 0,
    from = request.from,
    source = request.source,
    target = request.target,
    targets_anchor = request.target and targets_anchor(compiler, request.target),
    warnings = warnings,
    report = { warnings = warnings }, -- once the load is done, nothing may fail
  }
end

-- For a load that has failed or been cancelled.
---@param session moonstow.Session
function transfer.abandon(session)
  callbacks.abandon_load(session)
  scene_load.abandon(session)
end

-- Takes the results of native.read.
---@param session moonstow.Session
---@param value any
---@param raised any
---@return any value, any report_or_message, moonstow.Details? details
function transfer.conclude(session, value, raised)
  local report, losses = assert(session.report), session.losses
  if type(value) ~= "nil" then
    if losses then
      losses:warn(session.losses_at_start, session)
    end
    if raised then
      table.insert(report.warnings, "what follows the load was cut short: " .. errors.read(raised))
    end
    return value, report
  end
  transfer.abandon(session)
  if session.migration_failure then
    local message, code, module = errors.read(session.migration_failure)
    message = session.source and ("%s (%s)"):format(message, session.source) or message
    return nil, message, { code = code or "MigrationFailed", module = module }
  end
  local _, message, details = runner.fail(raised, "FieldMapFailed", session.source)
  details.module = details.module or session.blamed
  return nil, losses and losses:added_to(session.losses_at_start, message) or message, details
end

-- Checks a request against the rules. Gives what native.read takes.
---@param stow moonstow.Engine
---@param request moonstow.ReadRequest
---@return moonstow.Compiler?, any session_or_message, any kind_or_details
function transfer.prepare(stow, request)
  local compiler, target = compiler_of(stow), request.target
  local name = request.type or (type(target) ~= "nil" and transfer.type_of(stow, target)) or nil
  local kind, message, details
  if type(request.merge) == "string" and request.merge ~= "deep" then
    return errors.fail("InvalidArgument", "option 'merge': expected true, false or \"deep\"")
  elseif request.unknown and request.unknown ~= "fail" and request.unknown ~= "keep" then
    return errors.fail("InvalidArgument", 'option \'unknown\': expected "fail" or "keep"')
  elseif target and targets_anchor(compiler, target) then
    name = nil
  elseif type(target) ~= "nil" then
    kind, message, details = target_error(stow, target, name)
  end
  if name and not message then
    kind, message, details = root_kind(compiler, name)
  end
  if message then
    return nil, message, details
  end
  return compiler, new_session(compiler, request), kind
end

---@param stow moonstow.Engine
---@param text string
---@param request moonstow.ReadRequest
---@return any value, any report_or_message, moonstow.Details? details
function transfer.decode(stow, text, request)
  local compiler, session, kind = transfer.prepare(stow, request)
  if not compiler then
    return nil, session, kind
  end
  return transfer.conclude(
    session,
    native.read(compiler.runner, session, request.target, "live", kind, text, request.relaxed)
  )
end

-- Takes what `prepare` gave, and gives a load for native.step_read.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param kind? userdata
---@param text string
---@param opening? userdata
---@return userdata
function transfer.start(compiler, session, kind, text, opening)
  session.has_scenes = next(compiler.settings.scene_index.scenes) ~= nil
  return native.start_read(compiler.runner, session, session.target, "live", kind, text, opening)
end

-- Plain data keeps types and scene references as members, so it needs no converter.
---@param stow moonstow.Engine
---@param text string
---@param request moonstow.ReadRequest
---@return any data, string? message, moonstow.Details? details
function transfer.to_data(stow, text, request)
  local compiler = compiler_of(stow)
  local session = new_session(compiler, request)
  session.markers = request.markers
  local data, message, details = transfer.conclude(
    session,
    native.read(compiler.runner, session, nil, "data", nil, text, request.relaxed)
  )
  if data == nil then
    return nil, message, details
  end
  return data
end

---@param stow moonstow.Engine
---@param data any
---@return string? text, string? message, moonstow.Details? details
function transfer.from_data(stow, data)
  return runner.write_plain(compiler_of(stow).runner, "data", data)
end

---@param stow moonstow.Engine
---@param scene moonstow.Scene
---@param record moonstow.SceneRecord Of the scene's first object of some prefab.
function transfer.meet_template(stow, scene, record)
  originals.meet(compiler_of(stow), scene, record)
end

-- Loads what was kept for an id into the object that has been added under it.
---@param stow moonstow.Engine
---@param scene moonstow.Scene
---@param id string
---@return moonstow.Report
function transfer.join(stow, scene, id)
  local data, resources = joining.diff(compiler_of(stow), scene, id)
  local kept, listeners = scene.unknown.objects, scene.listeners.loaded
  local text, report, details = transfer.from_data(stow, data)
  if text then
    local request = { target = scene, unknown = "keep", resources = resources }
    scene.listeners.loaded = {} -- the game has loaded nothing
    report, details = select(2, transfer.decode(stow, text, request))
    scene.listeners.loaded = listeners
  end
  if details then
    return { warnings = { report } }
  end
  kept[id] = nil
  return report
end

return transfer
