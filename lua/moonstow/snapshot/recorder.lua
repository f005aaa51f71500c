-- The walk that takes a snapshot. C copies what has a layout, and hands each other object to Lua.
local Anchor = require "moonstow.program.anchor"
local callbacks = require "moonstow.objects.callbacks"
local context_of = require "moonstow.objects.context"
local entries = require "moonstow.snapshot.entries"
local errors = require "moonstow.base.errors"
local layouts = require "moonstow.snapshot.layouts"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local program_save = require "moonstow.program.save"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

---@module "moonstow.program.coroutines.rewind"
local Rewind = require_later "moonstow.program.coroutines.rewind"

---@class moonstow.Recorder
---@field compiler moonstow.Compiler
---@field session moonstow.Session
---@field copies userdata
---@field entries moonstow.SnapshotEntry[] Each comes after those of the objects that it holds.
---@field entry_of table<any, moonstow.SnapshotEntry>
---@field subjects table<any, true> Taken in, though they have a name or belong to a scene.
---@field scenes? moonstow.SnapshotScenes Nil where all that belongs to a scene is only pointed at.
---@field layouts moonstow.native.Layout[] Those of the copies.
---@field takes_closures boolean
---@field rewind? moonstow.Rewind
---@field frozen table<table, moonstow.Frozen>
---@field calls integer Of getters and `write` functions.
---@field private count integer Of entries, with those that are not finished.
---@field private walked table<table, any> The tables that Lua went through, and with which kind.
---@field private found table[] What the object that is being visited holds.
---@field private others any[]
---@field private judge function
local Recorder = {}
Recorder.__index = Recorder

local NONE = tables.NONE
local BY_IDENTITY = layouts.BY_IDENTITY
local FORMS = { fields = "fields", numbers = "fields", open = "open", functions = "functions" }
-- Nothing else would stop a getter that never runs out of new objects.
local MAX_ENTRIES = 4 * 1024 * 1024

---@param compiler moonstow.Compiler
---@param expected? string What `native.end_copies` gave for copies like this one's.
---@return moonstow.Recorder
function Recorder.new(compiler, expected)
  local self = setmetatable({
    compiler = compiler,
    session = {},
    copies = native.new_copies(native.reads_directly, callbacks.NAMES, expected),
    entries = {},
    entry_of = {},
    subjects = {},
    takes_closures = false,
    frozen = {},
    calls = 0,
    count = 0,
    walked = {},
    found = {},
    others = {},
    layouts = {},
  }, Recorder)
  self.judge = layouts.judge(self, self.layouts)
  return self
end

---@return moonstow.Context
function Recorder:context()
  return context_of(self.compiler, self.session)
end

-- A save stores what play has changed in a scanned table, so a snapshot has to cover it.
local function is_scanned_state(self, value)
  local scan = self.takes_closures and self.compiler.settings.program.names:entry(value) or NONE
  return scan.kind == "scan"
    and type(value) == "table"
    and not rawequal(value, native.globals())
    and not scan.frozen[scan.record:number(value)]
end

-- A scene's index learns only later of a component that the game has taken out of its table.
local function claims(scene, value)
  local record = scene.records[scene.ids[value] or false]
  for _, component in next, record and record.components or NONE do
    if rawequal(component, value) then
      return true
    end
  end
  return record and (rawequal(record.object, value) or scene.sharers[value])
    or scene.gone[value] == "destroyed"
end

-- Whether it is a table that was taken out of its scene, and that a save stores as ordinary data.
---@param value any
---@return boolean
function Recorder:is_removed(value)
  local compiler = self.compiler
  local scene_index = compiler.settings.scene_index
  if type(value) ~= "table" or not scene_index:knows(value) or scene_index.scenes[value] then
    return false
  end
  return not scene_index:newest_with(value, function(scene)
    return claims(scene, value)
  end) and not (compiler:definition(compiler:type_of(value) or "") or NONE).component
end

-- Whether the value is the program's, or a scene's, so that the snapshot has only its identity.
---@param value any
---@return boolean
function Recorder:only_points_at(value)
  local settings = self.compiler.settings
  if not settings.names.known[value] or self.subjects[value] then
    return false
  elseif settings.scene_index:knows(value) and not self:is_removed(value) then
    return not (self.scenes and self.scenes:takes_in(value))
  end
  return not settings.program.anchors:of(value)
    and (
      unknown.absent(value) ~= nil
      or settings.program.libraries[value]
      or not is_scanned_state(self, value)
        and program_save.is_named(self.compiler, self.session, value)
    )
end

-- The plan for an object in a place of this kind, or nil if it has no converter.
---@param object any
---@param kind? moonstow.KindDescription
---@param policy? string
---@return moonstow.PlanDescription?
function Recorder:describe(object, kind, policy)
  if not objects.is_object(object) then
    return nil
  end
  local compiler, declared = self.compiler, kind and kind.type
  local name = compiler:type_of(object)
  local has_own = name and compiler:definition(name)
  if
    declared
    and (not has_own or (kind or NONE).exact and compiler.registry:is_a(name or "", declared))
  then
    name = declared
  end
  local definition = name and compiler:definition(name, kind and kind.policy or policy)
  local plan = definition and compiler:plan(definition, object) or nil
  local may_slice = plan
    and declared
    and not has_own
    and type(object) == "table"
    and plan.would_slice
  if may_slice and getmetatable(object) and may_slice(object, kind) then
    return nil -- an undeclared subclass is recorded by its raw members, as it is saved
  end
  return plan
end

local function visit_later(self, value, kind, policy)
  self.found[#self.found + 1] = { value = value, kind = kind, policy = policy }
end

local function copy_reachable(self, value, kind)
  local compiler, others = self.compiler, self.others
  local names = compiler.settings.names
  native.copy_reachable(
    self.copies,
    value,
    kind,
    self.judge,
    others,
    names.known,
    names.filter,
    compiler.settings.program.anchors.by_object,
    compiler.registry.inspects_plain_tables
  )
  for i = 1, #others, 3 do
    local other, declared = others[i], layouts.declared(compiler, others[i + 1])
    self.subjects[other] = self.subjects[other] or others[i + 2] or nil
    if not (declared and BY_IDENTITY[declared.id]) then
      visit_later(self, other, declared)
    elseif self.scenes then
      self.scenes:note(other)
    end
    others[i], others[i + 1], others[i + 2] = nil, nil, nil
  end
end

-- Takes in a value, and all that it leads to. Other copies stand for the objects that they have.
---@param value any
---@param kind? moonstow.PlaceKind
---@param policy? string
function Recorder:add(value, kind, policy)
  if not objects.has_identity(value) then
    return
  end
  local declared = layouts.declared(self.compiler, kind)
  if declared and BY_IDENTITY[declared.id] then
    return self.scenes and self.scenes:note(value)
  elseif policy or self.subjects[value] then
    return visit_later(self, value, declared, policy)
  end
  copy_reachable(self, value, type(kind) == "string" and kind or declared)
end

-- For a table that C may not walk, as it has a name or its items have a kind or a policy.
local function walk_table(self, object, kind, policy)
  local way = kind or policy or true
  if self.walked[object] == way then
    return
  end
  self.walked[object] = way
  native.copy_table(self.copies, object)
  for key, value in next, object do
    self:add(key)
    self:add(value, kind, policy)
  end
end

local function new_entry(self, value, kind, policy)
  local program = self.compiler.settings.program
  local anchor = program.anchors:of(value)
  if anchor and anchor:is_partial() then
    return { form = "members", anchor = anchor }
  elseif self.rewind and Rewind.takes(value) then
    return self.rewind:add(value, function(held)
      self:add(held)
    end)
  elseif type(value) == "function" then
    local has_variables = self.takes_closures and program.closures and native.function_source(value)
    anchor = has_variables and Anchor.of_upvalues(value, program.closures:own_upvalues(value))
    return anchor and { form = "members", anchor = anchor }
  elseif kind and kind.of and type(value) == "table" then
    return walk_table(self, value, kind.of, policy)
  end
  local description = self:describe(value, kind, policy)
  if description then
    return { form = FORMS[description.form], description = description }
  elseif type(value) == "table" and layouts.may_copy(self.compiler, value) then
    return self:is_removed(value) and { form = "table" } or walk_table(self, value, nil, policy)
  end
  return type(value) == "userdata" and native.pack_member(value, nil) and { form = "list" }
end

local function record(self, entry, value)
  if self.count == MAX_ENTRIES then
    errors.raise(
      "LimitExceeded",
      "a snapshot holds at most %d objects with converters",
      MAX_ENTRIES
    )
  end
  entry.object, entry.metatable = value, type(value) == "table" and native.metatable(value) or nil
  entry.kept, self.entry_of[value], self.count = unknown.members[value], entry, self.count + 1
  entry.is_serializing = entry.description
    and entry.description.callbacks
    and callbacks.serializing(self.session, value)
  entries.record(self, entry)
  return entry
end

-- Gives the value's entry, if it needs a new one.
local function visit(self, item)
  local value, description = item.value, item.description
  if description then
    return record(self, { form = FORMS[description.form], description = description }, value)
  end
  local is_scene = self.scenes and self.scenes:note(value)
  if self:only_points_at(value) then
    return unknown.absent(value) and walk_table(self, value) -- the game may put members in it
  elseif is_scene then
    return self.scenes:record(self, value)
  end
  local entry, earlier = new_entry(self, value, item.kind, item.policy), self.entry_of[value]
  if not entry or earlier and (earlier.description == entry.description or earlier.has_twin) then
    return nil
  end
  entry.kind, entry.policy, entry.has_twin = item.kind, item.policy, earlier ~= nil
  entry.is_removed = self:is_removed(value) or nil
  return record(self, entry, value)
end

-- Takes in an object as this type, even if it has been taken in before.
---@param description moonstow.PlanDescription
---@param object any
function Recorder:add_as(description, object)
  self.found[#self.found + 1] = { value = object, description = description }
end

local function push_found(self, stack)
  local found = self.found
  for i = #found, 1, -1 do
    stack[#stack + 1], found[i] = found[i], nil
  end
end

local function finish(self)
  local stack = {}
  push_found(self, stack)
  while stack[1] do
    local item = table.remove(stack)
    if not item.form then
      stack[#stack + 1] = visit(self, item) or nil
      push_found(self, stack)
    else
      self.entries[#self.entries + 1] = item
      if item.is_serializing then
        callbacks.serialized(self.session)
      end
    end
  end
end

-- Visits all that has been added, depth first. Raises what a getter or a converter raises.
function Recorder:finish()
  local finished, raised = pcall(finish, self)
  if not finished then
    callbacks.abandon_save(self.session)
    self.found, self.others, self.session.serializing = {}, {}, nil
    error(raised, 0)
  end
end

return Recorder
