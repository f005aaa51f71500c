-- What the names in a file stand for: resources, anchors and closures.
local Anchor = require "moonstow.program.anchor"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local open = require "moonstow.objects.open"
local program_save = require "moonstow.program.save"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local program_load = {}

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
  if value and not called[loader] then
    local format = "%s has made its results again, without what was set on them after the call"
    session.loaders, called[loader] = called, true
    sessions.append(session, "warnings", format:format(loader))
  end
  return value, err
end

-- The value, or else a message. That of an argument is only the cause, which must not be cut off.
local function look_up(compiler, session, name, depth)
  local program, ask = compiler.settings.program, compiler.settings.host.find_resource
  local value = program.resources:find(name)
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

local function find_resource(compiler, session, name)
  return look_up_once(compiler, session, name, 1)
end

-- The results of `find` for an object that is filled member by member.
local function by_members(anchor, object)
  local function assign(members, merge, removed)
    anchor:assign(members, merge, open.removed_keys(removed))
  end
  return object, assign, anchor:members(), anchor:preserve()
end

local function anchor_named(program, name)
  local anchor = program.anchors:named(name)
  return anchor, not anchor and ("the game has no anchor '%s'"):format(shown(name)) or nil
end

local function find_anchor(compiler, session, name, live, is_target)
  local program = compiler.settings.program
  local anchor, err = program.anchors:of(is_target and session.target or live), nil
  if is_target and not (anchor and anchor.name == (name or anchor.name)) and not live then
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
  elseif not live and program_save.is_closed(program, session, anchor.object) then
    return by_members(anchor, program.anchors:view_of(anchor))
  end
  return by_members(anchor, live or anchor.object)
end

local function make_closure(closures, session, site)
  if not closures then
    local format = "cannot make the function %s without the option `closures`"
    return nil, format:format(shown(site))
  end
  session.source_files = session.source_files or {}
  return closures:make(site, session.source_files)
end

-- The members wait here, since the boxes among them may be filled later.
local function new_closure_lists(session)
  local members_of = {}
  session.closures = { count = 0, functions = {}, offsets = {}, members_of = members_of }
  function session.closures.assign(members, _, _, fn)
    members_of[fn] = members
  end
  return session.closures
end

local function find_closure(compiler, session, site, live, _, offset)
  local closures = compiler.settings.program.closures
  if live then
    return by_members(Anchor.of_upvalues(live, closures:own_upvalues(live)), live)
  end
  local fn, message = make_closure(closures, session, site)
  if not fn then
    return nil, message
  elseif message then
    sessions.append(session, "warnings", message)
  end
  local made = session.closures or new_closure_lists(session)
  if not made.members_of[fn] then -- Lua 5.3 reuses a closure that has no upvalues
    local count = made.count + 1
    made.count, made.functions[count], made.offsets[count] = count, fn, offset
    made.members_of[fn] = NONE
  end
  return fn, made.assign
end

-- By marker. Each takes the compiler, and then what the hook `find` does less the marker.
program_load.FINDERS = {
  ["$resource"] = find_resource,
  ["$anchor"] = find_anchor,
  ["$function"] = find_closure,
}

local function why_missing(compiler, session, marker, name)
  local program = compiler.settings.program
  if marker == "$anchor" then
    return select(2, anchor_named(program, name))
  elseif marker == "$function" then
    local fn, err = make_closure(program.closures, session, name)
    return not fn and err or nil
  end
  return select(2, find_resource(compiler, session, name))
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

-- In a tolerant load, a variable whose owner is gone is the closure's own, and nil.
local function supply_missing(session, fn, members)
  for _, name in ipairs(native.upvalue_names(fn)) do
    if name ~= "_ENV" and type(members[name]) == "nil" then
      members[name] = {}
      sessions.append(
        session,
        "warnings",
        ("the upvalue '%s' is missing, so it is nil"):format(name)
      )
    end
  end
end

-- Runs once every box has its contents, and before any callback can call a closure.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function program_load.bind_closures(compiler, session)
  local made, closures = session.closures, compiler.settings.program.closures
  if not made or not closures then
    return
  end
  local memo = {}
  for index = 1, made.count do
    local fn = made.functions[index]
    local members = closures:updated_members(fn, made.members_of[fn])
    if not session.strict and made.members_of[fn] ~= NONE then
      supply_missing(session, fn, members)
    end
    made.members_of[fn] = members
    local ok, err = closures:bind(fn, members, memo)
    if not ok then
      session.offset = made.offsets[index]
      errors.raise("FieldMapFailed", "%s", err)
    end
  end
end

-- What each anchor holds, by name, for a load to find its scenes in. Nil if there can be none.
---@param compiler moonstow.Compiler
---@return table<string, any>?
function program_load.anchored_contents(compiler)
  local anchors = compiler.settings.program.anchors.by_name
  if not next(anchors) or not next(compiler.settings.scene_index.scenes) then
    return nil
  end
  local contents = {}
  for name, anchor in pairs(anchors) do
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
  local resources = program.resources
  if not (resources:has(live) or resources.calls[live] or program.classes:name_of(live)) then
    return false
  end
  local name = compiler:type_of(live)
  return not (name and compiler:definition(name) or NONE).component
end

return program_load
