-- How a save stores what belongs to the program: resources, anchors, closures and metatables.
local Anchor = require "moonstow.program.anchor"
local cdata = require "moonstow.plans.cdata"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

local program_save = {}

local NONE = tables.NONE
-- With one of these, a metatable is a class or has duties that a copy would not meet.
local NOT_BY_VALUE = tables.set { "__name", "__gc", "__close", "__metatable" }

local rawequal, rawget, type = rawequal, rawget, type
local metatable_of = native.metatable
local GLOBALS = native.globals()

-- Asking the guard is slow, so a save or a load asks once about each value.
---@param program moonstow.Program
---@param session moonstow.Session
---@param value any
---@return boolean
function program_save.is_closed(program, session, value)
  local closed = session.closed or {}
  if closed[value] == nil then
    session.closed, closed[value] = closed, program.resources:forbids(value)
  end
  return closed[value]
end

local function has_converter(compiler, value)
  local name = compiler:type_of(value)
  return name and compiler:definition(name) or not name and objects.is_plain_table(value)
end

local function name_of(program, session, value)
  local name = program.classes:name_of(value)
  if name and not program_save.is_closed(program, session, value) then
    return name
  end
  return program.resources:name_of(value)
    or (session.host_names or NONE)[value]
    or program.loaders:name_of(value)
end

-- The host is asked only about what nothing else can store.
local function ask_host(settings, session, value)
  local ask = settings.host.resource_name
  local name = ask and ask(value)
  if type(name) ~= "string" or program_save.is_closed(settings.program, session, value) then
    return nil
  end
  session.host_names = session.host_names or {}
  session.host_names[value] = name
  return name
end

-- The plan that fills an anchor, unless it goes by its raw members.
---@param compiler moonstow.Compiler
---@param anchor moonstow.Anchor
---@return userdata?
function program_save.plan_of(compiler, anchor)
  local name = not anchor:is_partial() and compiler:type_of(anchor.object)
  local definition = name and compiler:definition(name)
  return definition and compiler:plan(definition, anchor.object).compiled or nil
end

local function locate_anchor(compiler, anchor)
  local plan = program_save.plan_of(compiler, anchor)
  if not plan and not anchor:has_members() then
    return "refused"
  end
  return "marked", "$anchor", anchor.name, plan or anchor:members()
end

-- For a value that may have a name. One that is itself being saved or recorded gives its contents.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
---@param place moonstow.native.Place
function program_save.locate(compiler, session, value, place)
  local program = compiler.settings.program
  local anchor = program.anchors:of(value)
  if anchor then
    return locate_anchor(compiler, anchor)
  end
  local is_subject = place == "root" or (session.recorded or NONE)[value]
  local name = (not is_subject or program.classes:name_of(value))
    and name_of(program, session, value)
  if name and session.is_undo then
    return "live"
  end
  return name and "marked" or nil, "$resource", name
end

local function describe_closure(closures, session, fn)
  session.closure_memo = session.closure_memo or {}
  return closures:describe(fn, session.closure_memo)
end

-- What this save stores for a variable of `fn`, as for every closure that has it.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param fn function
---@param name string
---@return table|function
function program_save.box_of(compiler, session, fn, name)
  local closures = compiler.settings.program.closures
  if closures then
    local site, members = describe_closure(closures, session, fn)
    if site then
      return members[name]
    end
  end
  return { Anchor.of_upvalues(fn, { [name] = true }):members()[name] }
end

local function can_write_function(settings, session, fn)
  local program = settings.program
  return program.anchors:of(fn)
    or name_of(program, session, fn)
    or program.closures and describe_closure(program.closures, session, fn)
    or ask_host(settings, session, fn)
end

local function is_stored_by_value(settings, session, metatable)
  for key, value in next, metatable do
    if
      type(key) ~= "string"
      or not key:find("^__")
      or NOT_BY_VALUE[key]
      or rawequal(value, metatable)
      or rawequal(value, GLOBALS) -- it would load as a view, with none of their functions
      or (type(value) == "function" and not can_write_function(settings, session, value))
    then
      return false
    end
  end
  return next(metatable) ~= nil
end

local function can_store_metatable(settings, session, metatable)
  local program = settings.program
  if type(rawget(metatable, "__gc")) ~= "nil" then
    return false
  elseif
    program.anchors:of(metatable)
    or name_of(program, session, metatable)
    or is_stored_by_value(settings, session, metatable)
  then
    return true
  elseif ask_host(settings, session, metatable) then
    settings.names:add(metatable)
    return true
  end
  return false
end

-- Whether a table with no converter can be stored as its raw members and its metatable, and
-- whether all with that metatable can. A type that the game or host has named wants a converter.
local function has_stored_metatable(compiler, session, value)
  local metatable = type(value) == "table" and metatable_of(value)
  if not metatable then
    return false
  end
  local name, by_metatable = compiler:type_of(value)
  if name and (name ~= rawget(metatable, "__name") or compiler.registry.index:knows(name)) then
    return false
  end
  local known = session.metatables or {}
  if known[metatable] == nil then
    session.metatables = known
    known[metatable] = can_store_metatable(compiler.settings, session, metatable)
  end
  return known[metatable], by_metatable
end

-- Whether an object that has no converter, or does not use it, is stored as its raw members.
---@param compiler moonstow.Compiler
---@param object any
---@return boolean
function program_save.has_raw_members(compiler, object)
  local anchor = compiler.settings.program.anchors:of(object)
  if anchor then
    return anchor:has_members() and not program_save.plan_of(compiler, anchor)
  end
  return not has_converter(compiler, object) and has_stored_metatable(compiler, {}, object)
end

local function locate_closure(closures, session, fn)
  if not session.is_undo then
    local site, members = describe_closure(closures, session, fn)
    return site and "marked", "$function", site, members
  elseif session.recorded and native.function_source(fn) then
    return "marked", "$function", "", Anchor.of_upvalues(fn, closures:own_upvalues(fn)):members()
  end
  return "live"
end

-- For a value that has no converter.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
function program_save.locate_unconverted(compiler, session, value)
  local settings = compiler.settings
  local program = settings.program
  if type(value) == "function" and program.closures and not program.resources:has(value) then
    local advice, marker, site, members = locate_closure(program.closures, session, value)
    if advice then
      return advice, marker, site, members
    end
  end
  local digits = cdata.digits(value)
  if digits then
    return "marked", "$int64", digits
  end
  local stored, by_metatable = has_stored_metatable(compiler, session, value)
  if stored then
    return "marked", "$meta", metatable_of(value), value, by_metatable
  end
  local name = name_of(program, session, value) or ask_host(settings, session, value)
  return name and (session.is_undo and "live" or "marked"), "$resource", name
end

---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
---@return boolean
function program_save.is_named(compiler, session, value)
  local settings = compiler.settings
  if not objects.has_identity(value) then
    return false
  end
  local named = settings.program.anchors:of(value)
    or name_of(settings.program, session, value)
    or not has_converter(compiler, value) and ask_host(settings, session, value)
  return named and true or false
end

---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
---@return boolean
function program_save.can_write(compiler, session, value)
  if not objects.has_identity(value) then
    return true
  end
  local can = has_converter(compiler, value)
    or compiler.settings.scene_index:knows(value)
    or compiler.settings.program.anchors:of(value)
    or program_save.locate_unconverted(compiler, session, value)
  return can and true or false
end

return program_save
