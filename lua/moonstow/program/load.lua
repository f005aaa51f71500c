-- What the names in a file stand for: resources, anchors and closures.
local Classes = require "moonstow.program.classes"
local Journal = require "moonstow.program.journal"
local ScannedLoad = require "moonstow.program.scanned_load"
local cdata = require "moonstow.plans.cdata"
local delta = require "moonstow.program.delta"
local environment = require "moonstow.program.environment"
local errors = require "moonstow.base.errors"
local love_objects = require "moonstow.program.love_objects"
local module_files = require "moonstow.program.module_files"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local paths = require "moonstow.program.paths"
local program_save = require "moonstow.program.save"
local refilled = require "moonstow.program.refilled"
local removed_keys = require("moonstow.base.stored").removed_keys
local require_later = require "moonstow.base.require_later"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"
local wording = require "moonstow.base.wording"

---@module "moonstow.program.coroutines"
local coroutines = require_later "moonstow.program.coroutines"

local program_load = {}

local type = type

local NONE = tables.NONE
local LONGEST_NAME = 400 -- bytes; a path through a scan is longer than other names

local function shown(name)
  return (wording.shortened(name, LONGEST_NAME):gsub("%c", "?"))
end

local look_up_once

local function call_loader(compiler, session, name, depth)
  local value, loader, err = compiler.settings.program.loaders:make(name, function(argument)
    return look_up_once(compiler, session, argument, depth + 1)
  end, depth)
  local called = session.loaders or {}
  local is_opaque = value and type(value) ~= "table" and not love_objects.settings(value)
  if is_opaque and not called[loader] and not program_save.plan_for(compiler, value) then
    local format = "%s has made its results again, without what was set on them after the call"
    session.loaders, called[loader] = called, true
    sessions.append(session, "warnings", format:format(loader))
  end
  return value, err
end

-- The value, or else a message. That of an argument is only the cause, which must not be cut off.
local function look_up(compiler, session, name, depth)
  local program, ask = compiler.settings.program, compiler.settings.host.find_resource
  local value = name == environment.NAME and program.closures and program.environment
    or session.resume and session.resume:find_other(name)
    or program.resources:find(name)
    or (program.anchors:named(name) or NONE).object
  if value then
    return value
  end
  local err
  value, err = call_loader(compiler, session, name, depth)
  value = value or program.classes:find(name, compiler.registry) or ask and ask(name)
  local is_allowed = objects.has_identity(value)
    and not program_save.is_closed(program, session, value)
  return is_allowed and value
    or depth > 1 and err
    or ("the game has no resource '%s'%s"):format(shown(name), err and ": " .. shown(err) or "")
end

function look_up_once(compiler, session, name, depth)
  local found = session.resources or {}
  if type(found[name]) == "nil" then
    session.resources = found
    found[name] = look_up(compiler, session, name, depth)
  end
  if type(found[name]) == "string" then
    return nil, found[name]
  end
  return found[name]
end

local function missing(name, was)
  local format = "the game has no resource '%s'%s"
  return nil, format:format(shown(name), was and ", which was " .. was or "")
end

local function scanned_load(compiler, session)
  session.scanned = session.scanned or ScannedLoad.new(compiler.settings.program)
  return session.scanned
end

local function journal_of(session)
  session.journal = session.journal or Journal.new()
  return session.journal
end

local function split(stored)
  local name, proof = (stored or ""):match("^([^\n]*)\n(.*)$")
  return name or stored, proof
end

local function find_scanned(compiler, session, name, proof)
  if session.resume and session.resume:knows(name) then
    local value, was = session.resume:find(name)
    if value then
      return value
    end
    return missing(name:gsub("#[%d.]+$", ""), was)
  elseif not proof or proof == "" then
    return look_up_once(compiler, session, name, 1)
  end
  local value, was, found = scanned_load(compiler, session):find(name, proof)
  if value then
    return value, nil, found
  end
  return missing(name, was)
end

-- A whole game's names mean nothing without its record, so one that is kept gets a proof.
local function stand_in(compiler, session, stored)
  local name, proof = split(stored)
  session.stand_ins = session.stand_ins or {}
  if not session.stand_ins[stored] then
    if session.resume and session.resume:knows(name) then
      name, proof = session.resume:name_and_proof(name)
    end
    local data = { ["$resource"] = select(3, program_save.named(name, proof)) }
    session.stand_ins[stored] =
      unknown.placeholder { data = data, name = name, module = unknown.prefix(not proof and name) }
    compiler.settings.names:add(session.stand_ins[stored])
  end
  return session.stand_ins[stored]
end

local function find_resource(compiler, session, stored)
  local value, err = find_scanned(compiler, session, split(stored))
  if not value and session.unknown == "keep" then
    return stand_in(compiler, session, stored)
  end
  return value, err
end

-- Lists stored data that the game cannot take, so that a slot's file is set aside.
local function lose(session, path)
  session.lost = session.lost or {}
  if session.report and not session.lost[path] then
    session.lost[path] = true
    sessions.append(session.report, "ignored", path)
  end
end

local function note_refilled(session, value)
  sessions.append(session, "refilled", value)
end

program_load.note_refilled = note_refilled

-- The hook `raw_class`. A converter with data of its own, or that makes nothing, reads no members.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param stored string
---@return userdata? kind, boolean has_callback
function program_load.raw_class(compiler, session, stored)
  local class = find_scanned(compiler, session, split(stored))
  if type(class) ~= "table" or rawget(class, "__gc") ~= nil then
    return nil, false
  end
  local was_declared = stored:find("^class:") or stored:find("^metatable:")
  local name = not was_declared and compiler:type_of(setmetatable({}, class))
  local definition = name and compiler:definition(name)
  if definition and not (definition.component or definition.value or definition.read) then
    return compiler:kind(name), false
  end
  return nil, refilled.method_in(compiler.settings.names, class) ~= nil
end

-- An anchor with `variables` keeps the start-up value of one that the file does not know.
local function own_members(anchor, stored)
  local members, removed =
    {}, rawget(stored, delta.REMOVED) and tables.set(delta.list(stored, delta.REMOVED))
  for key, start in next, removed and anchor.starts or NONE do
    if not removed[key] then
      members[key] = start
    end
  end
  for key, member in next, stored do
    if type(delta.own_key(key)) ~= "nil" then
      members[delta.own_key(key)] = member
    end
  end
  return members
end

-- The results of `find` for an object that is filled member by member.
local function by_members(session, anchor, object, is_extended)
  local function assign(stored, merge, removed)
    local members = is_extended and own_members(anchor, stored) or stored
    for key in next, members do
      if not anchor:stores(key) then
        lose(session, shown("$" .. paths.step(anchor.name) .. paths.step(key)))
      end
    end
    if type(anchor.object) == "table" then
      sessions.append(
        session,
        "anchors_filled",
        { anchor = anchor, stored = is_extended and stored or NONE, merges = merge }
      )
      return anchor.object, anchor:changes(members, merge, removed_keys(removed))
    end
    anchor:assign(members, merge, removed_keys(removed))
  end
  return object, assign, anchor:members(), anchor:preserve()
end

-- A file that gives an anchor no metatable was saved when it had its first, if that has no name.
local function settle_anchor(program, session, filled)
  local object, stored = filled.anchor.object, rawget(filled.stored, delta.METATABLE)
  local live = native.metatable(object)
  local start = filled.anchor.metatable
  if
    stored == nil
    and not filled.merges
    and program.names:entry(live)
    and not program.names:entry(start)
  then
    stored = start or false
  end
  local is_safe = stored == false or type(stored) == "table" and rawget(stored, "__gc") == nil
  if
    is_safe
    and not program_save.is_closed(program, session, object)
    and not program.libraries[object]
  then
    journal_of(session):set(object, paths.METATABLE, stored or nil)
  end
  note_refilled(session, object)
end

local function anchor_named(program, name)
  local anchor = program.anchors:named(name)
  return anchor, not anchor and ("the game has no anchor '%s'"):format(shown(name)) or nil
end

local function find_declared_anchor(compiler, session, name, is_target, is_extended)
  local program = compiler.settings.program
  local anchor, err = is_target and program.anchors:of(session.target) or nil, nil
  if is_target and not (anchor and anchor.name == (name or anchor.name)) then
    local format = "this is the anchor '%s', and the target is another object"
    errors.raise("FieldMapFailed", format, shown(name))
  elseif not anchor then
    anchor, err = anchor_named(program, name)
  end
  if not anchor then
    return nil, err
  end
  local plan = program_save.plan_of(compiler, anchor)
  if plan then
    return anchor.object, plan
  elseif not anchor:has_members() then
    errors.raise("TypeUnavailable", "the anchor '%s' has no converter, and no `only`", anchor.name)
  elseif program_save.is_closed(program, session, anchor.object) then
    return by_members(session, anchor, program.anchors:view_of(anchor), is_extended)
  end
  return by_members(session, anchor, anchor.object, is_extended)
end

-- Sets the members of a value that this load has made, or that its loader keeps.
local function set_members(session, value, members)
  if type(value) == "function" then
    for _, name in ipairs(native.upvalue_names(value)) do
      if name ~= "_ENV" and type(rawget(members, name)) ~= "nil" then
        journal_of(session):set(value, name, members[name])
      end
    end
    return
  elseif type(value) ~= "table" then
    return love_objects.settings(value) and love_objects.set(value, members)
  end
  delta.fill(value, members, journal_of(session))
end

local function fill_later(session, value)
  return value,
    function(members)
      sessions.append(session, "made", { value = value, members = members })
    end
end

-- By the form in which a file has a value that has changed. Each gives what `find` does. The
-- members wait for `settle`, so these values look new to the load.
local CHANGED = {}

function CHANGED.members(compiler, session, name, proof)
  local value, err, found = find_scanned(compiler, session, name, proof)
  if not found then
    return nil, err or select(2, missing(name))
  end
  return value,
    function(members)
      session.scanned:add(found, members)
      if not found.node then
        lose(session, shown(name))
      end
    end
end

-- The save has all of a table that was state at the scan, so it need not be found.
function CHANGED.state(compiler, session, name, proof)
  local _, _, found = find_scanned(compiler, session, name, proof)
  if found and found.node and type(found.value) == "table" then
    return CHANGED.members(compiler, session, name, proof)
  end
  return fill_later(session, {})
end

function CHANGED.typed(compiler, session, name, proof)
  local value, err, found = find_scanned(compiler, session, name, proof)
  local scan = value and compiler.settings.program.names:entry(value) or NONE
  local plan = value and program_save.plan_for(compiler, value)
  if not plan then
    return nil, err or ("the resource '%s' has no converter"):format(shown(name))
  end
  local filler = found and session.scanned or session.resume ---@type any
  local is_kept = scan.kind ~= "scan" or scan.frozen[scan.record:number(value)]
  if is_kept or not filler or not value then
    return value, function() end
  end
  filler.filled[value] = true
  return value, plan
end

function CHANGED.made(compiler, session, name)
  local program = compiler.settings.program
  local value, err = look_up_once(compiler, session, name, 1)
  if not value then
    return nil, err
  elseif (program.names:entry(value) or NONE).kind ~= "call" then
    return value, function() end
  end
  local plan = type(value) ~= "table" and program_save.plan_for(compiler, value)
  if plan then
    return value, plan
  end
  return fill_later(session, value)
end

function CHANGED.late(compiler, session, name, _, is_early)
  local program, module_name, key = compiler.settings.program, name:match("^(.+):([%w_]+)$")
  local path = key
    and program.closures
    and program.sources
    and module_files.path(module_name, program.sources.files)
  local location = path and select(2, program.sources:locate(path))
  local module = rawget(native.loaded_modules(), module_name or "")
  if not module and location and program.sources:is_trusted(location) then
    if is_early then
      return false
    end
    module = select(2, pcall(rawget(native.globals(), "require"), module_name))
  end
  local fn = type(module) == "table" and rawget(module, key)
  if
    type(fn) ~= "function" or not (program.closures and program.closures.sources:site_of(fn, {}))
  then
    return missing(name)
  end
  program.names:add(fn, { kind = "late", name = name, module = module })
  program.closures:add_owner(fn)
  return fn,
    function(members)
      sessions.append(session, "made", { value = fn, members = members })
    end
end

function CHANGED.within(compiler, session)
  return {}, function(members)
    scanned_load(compiler, session):add(nil, members)
  end
end

function CHANGED.game(compiler, session, _, proof, is_early)
  local game = compiler.settings.program.game
  if not game or session.resume then
    errors.raise("TypeMismatch", "this is a whole game's save; load it with moonstow.game")
  elseif is_early and game:lacks_modules(proof) then
    return false
  end
  session.resume = game:begin_load(compiler, session, proof)
  return game.root, function(members)
    session.resume.members = members
  end
end

local function find_anchor(compiler, session, stored, is_target, is_early)
  local name, changed = split(stored)
  local form, proof = (changed or ""):match("^(%l+) (.*)$")
  local find_lent = (session.lent or NONE)[stored]
  if type(find_lent) == "function" then
    return find_lent()
  elseif not changed or form == "anchor" then
    return find_declared_anchor(compiler, session, name, is_target, form)
  elseif not CHANGED[form] or is_target and form ~= "game" then
    errors.raise("FieldMapFailed", "'%s' is stored in a form that does not fit here", shown(name))
  end
  return CHANGED[form](compiler, session, name, proof, is_early)
end

local function make_closure(closures, session, site)
  if not closures then
    local format = "cannot make the function %s without the option `closures`"
    return nil, format:format(shown(site))
  end
  session.source_files = session.source_files or {}
  return closures:make(site, session.source_files)
end

-- The load assigns a closure's members once its boxes are whole, and before a setter or a `read`
-- function is given the closure.
local function new_closure_lists(closures, session)
  local members_of, holders = {}, {}
  -- In a tolerant load, a variable whose owner is gone is the closure's own, and nil.
  local function warn_of_missing(name)
    local warning = ("the upvalue '%s' is missing, so it is nil"):format(name)
    sessions.append(session, "warnings", warning)
  end
  local function assign(stored, _, _, fn, offset)
    if members_of[fn] then -- Lua 5.3 reuses a closure that has no upvalues
      return
    end
    local members, err =
      closures:bind(fn, stored, holders, not session.strict and warn_of_missing or nil)
    if not members then
      session.offset = offset
      errors.raise("FieldMapFailed", "%s", err)
    end
    members_of[fn] = members
  end
  return { members_of = members_of, assign = assign }
end

local function find_closure(compiler, session, site)
  local closures = compiler.settings.program.closures
  local fn, message = make_closure(closures, session, site)
  if not fn then
    return nil, message
  elseif message then
    sessions.append(session, "warnings", message)
  end
  session.closures = session.closures or new_closure_lists(closures, session)
  return fn, session.closures.assign
end

local function find_coroutine(compiler, session, state)
  return coroutines.find(compiler.settings.program.closures, session, state)
end

-- By marker. Each takes the compiler, and then what the hook `find` does less the marker.
program_load.FINDERS = {
  ["$resource"] = find_resource,
  ["$anchor"] = find_anchor,
  ["$function"] = find_closure,
  ["$coroutine"] = find_coroutine,
}

local function why_missing(compiler, session, marker, name)
  local program = compiler.settings.program
  if (session.lent or NONE)[name] then
    return nil
  elseif marker == "$anchor" then
    local own, changed = split(name)
    local form, proof = (changed or ""):match("^(%l+) (.*)$")
    if form == "members" or form == "typed" or form == "made" then
      return (select(2, find_scanned(compiler, session, own, proof)))
    end
    return (not form or form == "anchor") and select(2, anchor_named(program, own)) or nil
  elseif marker == "$ctype" then
    local ctype, err = cdata.array_type(name, session.source ~= nil)
    return not ctype and err or nil
  elseif marker == "$coroutine" then
    return coroutines.why_missing(program.closures, name)
  elseif marker == "$function" then
    local fn, err = make_closure(program.closures, session, name)
    return not fn and err or nil
  end
  return select(2, program_load.FINDERS[marker](compiler, session, name))
end

-- Fails the load with every name of the file that the game lacks.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param stored string[] A marker and then a name, for each.
function program_load.fail_for_missing(compiler, session, stored)
  local messages, asked = {}, {}
  for index = 1, #stored, 2 do
    local marker, name = stored[index], stored[index + 1]
    if not asked[marker .. name] then
      asked[marker .. name] = true
      messages[#messages + 1] = why_missing(compiler, session, marker, name)
    end
  end
  errors.raise("ResourceUnavailable", "%s", table.concat(messages, "; "))
end

-- Gives the scanned values, and all else that has waited, the file's members.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function program_load.settle(compiler, session)
  local program = compiler.settings.program
  if program.game and rawequal(session.target, program.game.root) and not session.resume then
    errors.raise("TypeMismatch", "this is not a whole game's save")
  end
  if session.coroutines then
    coroutines.settle(program.closures, session)
  end
  for _, made in ipairs(session.made or NONE) do
    set_members(session, made.value, made.members)
  end
  for _, part in ipairs { session.scanned or false, session.resume or false } do
    if part then
      part:settle(program_save.survey(compiler, session), journal_of(session), function(path)
        lose(session, path)
      end)
      part:each_refilled(function(value)
        note_refilled(session, value)
      end)
      local description = { type = "the game", after_load = part.commit }
      sessions.append(session, "after_load", { description = description, object = part })
    end
  end
  for _, filled in ipairs(session.anchors_filled or NONE) do
    settle_anchor(program, session, filled)
  end
  refilled.list_callbacks(compiler, session)
  if session.journal then
    session.journal:finish()
  end
end

-- Gives the function that undoes `settle`.
---@param session moonstow.Session
---@return fun()
function program_load.open_journal(session)
  local journal = journal_of(session)
  return function()
    journal:undo()
  end
end

-- What each anchor holds, by name, for a load to find its scenes in.
---@param compiler moonstow.Compiler
---@return table<string, any>
function program_load.anchored_contents(compiler)
  local contents = {}
  for name, anchor in pairs(compiler.settings.program.anchors.by_name) do
    contents[name] = anchor:is_partial() and anchor:members() or anchor.object
  end
  return contents
end

-- Whether a file may not reach into this live value just because it lies where the file has a
-- table: it could then change the program, or what an anchor does not store.
---@param compiler moonstow.Compiler
---@param live any
---@return boolean
function program_load.protects(compiler, live)
  local program = compiler.settings.program
  local anchor = program.anchors:of(live)
  if anchor then
    return anchor:is_partial()
  elseif program.libraries[live] then
    return true
  end
  local entry = program.names:entry(live)
  if not entry or entry.kind == "methods" and not Classes.are_methods(live) then
    return false
  end
  local name = compiler:type_of(live)
  return not (name and compiler:definition(name) or NONE).component
end

return program_load
