-- How a save stores what belongs to the program: resources, anchors, closures and metatables.
local Anchor = require "moonstow.program.anchor"
local Classes = require "moonstow.program.classes"
local cdata = require "moonstow.plans.cdata"
local components = require "moonstow.program.components"
local delta = require "moonstow.program.delta"
local errors = require "moonstow.base.errors"
local int64 = require "moonstow.base.int64"
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local outline = require "moonstow.program.outline"
local paths = require "moonstow.program.paths"
local require_later = require "moonstow.base.require_later"
local scanned_save = require "moonstow.program.scanned_save"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

---@module "moonstow.program.survey"
local Survey = require_later "moonstow.program.survey"
---@module "moonstow.program.watch"
local watch = require_later "moonstow.program.watch"
---@module "moonstow.program.coroutines"
local coroutines = require_later "moonstow.program.coroutines"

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

local can_store

-- A change that cannot be stored fails a whole game's save. Any other would have passed over it
-- before changes were stored, and so only warns.
local function warn_if_lost(compiler, session, path, member)
  local is_lost = not can_store(compiler, session, member)
  if is_lost then
    local format = "%s has changed, and the save leaves it out, since %s cannot be stored"
    sessions.append(session, "warnings", format:format(path, session.unstorable))
  end
  return is_lost
end

---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@return moonstow.Survey
function program_save.survey(compiler, session)
  if not session.survey then
    session.survey = Survey.new(compiler.settings.program, function(value)
      session.unnamed = value
      local can = can_store(compiler, session, value)
      session.unnamed = nil
      return can
    end)
    function session.survey.lose(scan, node, key, member)
      if
        session.game
        or session.resume
        or not (objects.has_identity(member) or objects.has_identity(key))
      then
        return false
      end
      local path = scan:path_to(node) .. paths.step(key, type(scan.values[node]) == "function")
      return warn_if_lost(
        compiler,
        session,
        path,
        rawequal(key, paths.METATABLE) and setmetatable({}, member) or { [key] = member }
      )
    end
  end
  return session.survey
end

-- The entry by which this save names a value, if it does.
local function entry_of(compiler, session, value)
  local program = compiler.settings.program
  local entry = program.names:entry(value)
  if not entry or rawequal(value, session.unnamed) then
    return nil
  elseif entry.kind == "methods" or entry.kind == "class" then
    local is_class = entry.kind == "class" or Classes.are_methods(value)
    return is_class and not program_save.is_closed(program, session, value) and entry or nil
  elseif entry.kind == "call" then
    return program.loaders:name_of(value) and entry
  elseif entry.kind == "scan" and type(value) ~= "table" and not session.is_bare then
    local node = entry.record:number(value)
    local is_object = entry.record:kind(node) == "object"
    return not (
          is_object and program_save.survey(compiler, session):status(entry, node) == "replaced"
        )
        and entry
      or nil
  end
  return entry
end

local function has_name(compiler, session, value)
  return entry_of(compiler, session, value) or (session.host_names or NONE)[value]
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

-- What `locate` gives for a name. With `contents` the file sets the value's members, in the `form`
-- that program/load.lua knows.
local function named(name, proof, contents, form)
  if contents then
    return "marked", "$anchor", name .. "\n" .. form .. " " .. (proof or ""), contents
  end
  return "marked", "$resource", proof and name .. "\n" .. proof or name
end

program_save.named = named

local can_store_metatable

-- What its members do not tell of an anchor: its metatable, and which variables are nil.
local function further_state(compiler, session, anchor, members)
  local unset, object = {}, anchor.object
  for key in next, anchor.starts or NONE do
    unset[#unset + 1] = type(key) == "string" and type(members[key]) == "nil" and key or nil
  end
  local further = {}
  further[delta.REMOVED] = anchor.starts and tables.sorted(unset)
  local metatable = type(object) == "table"
      and not rawequal(object, GLOBALS)
      and metatable_of(object)
    or nil
  if
    metatable and has_name(compiler, session, metatable)
    or not rawequal(metatable, anchor.metatable) and not rawequal(object, GLOBALS)
  then
    if not metatable or can_store_metatable(compiler, session, metatable) then
      further[delta.METATABLE] = metatable and can_store_metatable(compiler, session, metatable)
        or false
    else
      warn_if_lost(
        compiler,
        session,
        "the metatable of the anchor '" .. anchor.name .. "'",
        setmetatable({}, metatable)
      )
    end
  end
  return next(further) and further
end

local function locate_anchor(compiler, session, anchor)
  local plan = program_save.plan_of(compiler, anchor)
  if plan then
    return "marked", "$anchor", anchor.name, plan
  elseif not anchor:has_members() then
    return "refused"
  end
  local members = anchor:members()
  local err = anchor:misspelling(members)
  if err then
    errors.raise("SerializationFailed", "%s", err)
  end
  if anchor.components then
    components.refuse_new(compiler, members, anchor.components)
  end
  local further = further_state(compiler, session, anchor, members)
  if not further then
    return "marked", "$anchor", anchor.name, members
  end
  for key, member in next, members do
    further[delta.escaped(key)] = member
  end
  return named(anchor.name, nil, further, "anchor")
end

-- The plan of a value that has a converter.
---@param compiler moonstow.Compiler
---@param value any
---@return userdata?
function program_save.plan_for(compiler, value)
  local name = compiler:type_of(value)
  local definition = name and compiler:definition(name)
  return definition and compiler:plan(definition, value).compiled or nil
end

-- The file has the proof of a `$name` once, and finds it by its path. Two scans may give one path.
local function named_once(session, name, proof, contents, form)
  local advice, marker, stored = named(name, proof, contents, form)
  session.proofs = session.proofs or {}
  session.proofs[name] = session.proofs[name] or proof
  local is_abridged = not contents and session.proofs[name] == proof
  return advice, is_abridged and "$name" or marker, stored, contents
end

local function locate_scanned(compiler, session, scan, value)
  if session.is_bare then
    local node = scan.record:number(value)
    return named(scan.is_game and scan.prefix .. "#" .. node or scan:path_to(node))
  elseif session.game and scan.is_game then
    return session.game:locate(scan, value)
  elseif session.names_only then
    local name, proof = scanned_save.name_and_proof(scan, scan.record:number(value))
    return named_once(session, name, delta.AS_IT_IS .. proof)
  end
  local name, proof, contents, form = scanned_save.locate(
    program_save.survey(compiler, session),
    scan,
    value,
    function(object)
      return program_save.plan_for(compiler, object)
    end
  )
  return named_once(session, name, proof, contents, form)
end

-- What a loader made is made again by the same call, and then gets what was set on it.
local function locate_made(compiler, session, call, value)
  local program = compiler.settings.program
  local name, plan = program.loaders:name_of(value), program_save.plan_for(compiler, value)
  local definition = plan and compiler:definition(compiler:type_of(value))
  if definition and watch.can_fill(definition) and not call.made then
    return named(name, nil, plan, "made")
  end
  local keys = call.made and outline.changed_keys(value, call.made, program.names) or NONE
  local members = delta.of(value, keys, function(key, member)
    return not warn_if_lost(compiler, session, name .. paths.step(key), { [key] = member })
  end)
  return named(name, nil, members or love_objects.settings(value), "made")
end

-- No scan knows what the locals of a late module were at first, so all that are data are stored.
local function locate_late(compiler, session, entry, fn)
  local members = {}
  for name, value in next, native.upvalues(fn) do
    local is_data = not objects.has_identity(value)
      or type(value) == "table"
        and not rawequal(value, entry.module)
        and not Classes.are_methods(value)
        and can_store(compiler, session, value)
    if is_data then
      members[name] = value
    end
  end
  return named(entry.name, nil, members, "late")
end

local LOCATORS = {
  late = locate_late,
  scan = locate_scanned,
  call = locate_made,
  changes = function(_, _, entry)
    return named("", nil, entry.members, "within")
  end,
  retired = function(compiler, _, entry, value)
    local name = compiler.settings.program.resources:name_of(value)
    return named(name, entry.formers:proof(entry.node, name, entry.prefix))
  end,
}

local function locate_named(compiler, session, value)
  local entry = entry_of(compiler, session, value)
  local name = not entry and (session.host_names or NONE)[value]
  if not entry and not name then
    return nil
  elseif entry and LOCATORS[entry.kind] then
    return LOCATORS[entry.kind](compiler, session, entry, value)
  end
  return named(name or assert(entry).name)
end

-- For a value that may have a name. One that is itself being saved gives its contents.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
---@param place moonstow.native.Place
function program_save.locate(compiler, session, value, place)
  local program = compiler.settings.program
  local anchor, game = program.anchors:of(value), program.game
  if anchor and session.names_only and place ~= "root" then
    return named(anchor.name)
  elseif anchor then
    return locate_anchor(compiler, session, anchor)
  elseif game and rawequal(value, game.root) then
    return game:begin_save(compiler, session)
  elseif session.game and session.game:name_of(value) then
    return named(session.game:name_of(value))
  end
  local is_subject = place == "root"
  local kind = is_subject and (program.names:entry(value) or NONE).kind
  if not is_subject or kind == "class" or kind == "methods" then
    return locate_named(compiler, session, value)
  end
  return nil
end

-- What to store so that a load points the scanned holders of these objects at their successors.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param list any[]
---@return table?
function program_save.holders(compiler, session, list)
  local is_needed = not (session.game or session.is_bare or session.names_only)
  local members = is_needed and scanned_save.holders(program_save.survey(compiler, session), list)
  local stand_in = members and {} or nil
  if stand_in then
    compiler.settings.program.names:add(stand_in, { kind = "changes", members = members })
  end
  return stand_in
end

local function describe_closure(closures, session, fn)
  session.closure_memo = session.closure_memo or {}
  if session.coroutine_save then
    session.coroutine_save.sharing:meet(fn)
  end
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

local function can_write_function(compiler, session, fn)
  local program = compiler.settings.program
  return has_name(compiler, session, fn)
    or program.closures and describe_closure(program.closures, session, fn)
    or ask_host(compiler.settings, session, fn)
end

-- A whole game's save stores by value even a class that play has made.
local function is_stored_by_value(compiler, session, metatable)
  if session.game or session.resume then
    return not program_save.is_closed(compiler.settings.program, session, metatable)
  end
  for key, value in next, metatable do
    if
      type(key) ~= "string"
      or not key:find("^__")
      or NOT_BY_VALUE[key]
      or rawequal(value, metatable)
      or rawequal(value, GLOBALS) and not (key == "__index" and compiler.settings.program.closures)
      or (type(value) == "function" and not can_write_function(compiler, session, value))
    then
      return false
    end
  end
  return next(metatable) ~= nil
end

-- Notes in the session what to store for the metatable: itself, or a copy that inherits from a
-- view.
function can_store_metatable(compiler, session, metatable)
  local program, stored = compiler.settings.program, session.metatables_stored or {}
  session.metatables_stored = stored
  if stored[metatable] ~= nil then
    return stored[metatable]
  elseif type(rawget(metatable, "__gc")) ~= "nil" then
    stored[metatable] = false
  elseif has_name(compiler, session, metatable) or unknown.absent(metatable) then
    stored[metatable] = metatable
  elseif is_stored_by_value(compiler, session, metatable) then
    local inherits = not session.game and rawequal(rawget(metatable, "__index"), GLOBALS)
    stored[metatable] = inherits and tables.copy(metatable, { __index = program.environment })
      or metatable
  else
    stored[metatable] = ask_host(compiler.settings, session, metatable) and metatable or false
    if stored[metatable] then
      program.names:add(metatable)
    end
  end
  return stored[metatable]
end

-- What to store as the metatable of a table with no converter, beside its raw members, and whether
-- that goes for all with that metatable. A type that the game or host has named wants a converter.
local function has_stored_metatable(compiler, session, value)
  local metatable = type(value) == "table" and metatable_of(value)
  if not metatable then
    return false
  end
  local name, by_metatable = compiler:type_of(value)
  if name and (name ~= rawget(metatable, "__name") or compiler.registry.index:knows(name)) then
    return false
  end
  return can_store_metatable(compiler, session, metatable), by_metatable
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

-- For a value that has no converter.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
function program_save.locate_unconverted(compiler, session, value)
  local settings = compiler.settings
  local program = settings.program
  if type(value) == "function" and program.closures and not has_name(compiler, session, value) then
    local site, members = describe_closure(program.closures, session, value)
    if site then
      return "marked", "$function", site, members
    end
  end
  if program.closures and coroutines.takes(value) then
    local advice, marker, state, members = coroutines.locate(
      program.closures,
      session,
      value,
      function(part)
        return can_store(compiler, session, part)
      end
    )
    if advice then
      return advice, marker, state, members
    end
  end
  local digits = int64.digits(value)
  if digits then
    return "marked", "$int64", digits
  elseif cdata.array_declaration(value) then
    return "marked", "$ctype", cdata.array_declaration(value)
  end
  local stored, by_metatable = has_stored_metatable(compiler, session, value)
  if stored then
    return "marked", "$meta", stored, value, by_metatable and rawequal(stored, metatable_of(value))
  elseif session.game and session.game:name_of(value) then
    return named(session.game:name_of(value))
  elseif has_name(compiler, session, value) or ask_host(settings, session, value) then
    return locate_named(compiler, session, value)
  end
  return nil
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
  local is_named = has_name(compiler, session, value)
    or not has_converter(compiler, value) and ask_host(settings, session, value)
  return is_named and true or false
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
    or has_name(compiler, session, value)
    or program_save.locate_unconverted(compiler, session, value)
  return can and true or false
end

-- What a value that has no name leads a save to, or nil if it cannot be stored. A load cannot make
-- a component.
local function parts_of(compiler, session, value)
  local name = compiler:type_of(value)
  local definition = name and compiler:definition(name)
  if definition then
    local is_made = definition.create or not definition.component
    return is_made and compiler.settings.program.codec.encode { value } and NONE or nil
  elseif objects.is_plain_table(value) and not compiler.settings.program.libraries[value] then
    return value
  end
  local advice, _, marked, members = program_save.locate_unconverted(compiler, session, value)
  return advice and { marked, type(members) == "table" and tables.raw_copy(members) } or nil
end

-- Whether a value can be stored with all that it holds. If not, `session.unstorable` says what
-- cannot.
function can_store(compiler, session, root)
  local storable, seen, waiting = session.storable or {}, {}, { root }
  session.storable = storable
  while waiting[1] do
    local value = table.remove(waiting)
    local is_settled = seen[value] or storable[value] or has_name(compiler, session, value)
    if not is_settled and not compiler.settings.scene_index:knows(value) then
      local parts = parts_of(compiler, session, value)
      if not parts then
        session.unstorable = compiler.settings.program:describe_value(value)
        return false
      end
      seen[value] = true
      for key, part in next, parts do
        waiting[#waiting + 1] = objects.has_identity(key) and key or nil
        waiting[#waiting + 1] = objects.has_identity(part) and part or nil
      end
    end
  end
  tables.assign(storable, seen)
  return true
end

return program_save
