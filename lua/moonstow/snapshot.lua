-- The state of some objects at one moment, which can be put back into the very same objects.
local Recorder = require "moonstow.snapshot.recorder"
local Restoring = require "moonstow.snapshot.restoring"
local Scenes = require "moonstow.snapshot.scenes"
local attaching = require "moonstow.scene.attaching"
local callbacks = require "moonstow.objects.callbacks"
local errors = require "moonstow.base.errors"
local layouts = require "moonstow.snapshot.layouts"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local require_later = require "moonstow.base.require_later"
local sessions = require "moonstow.base.sessions"
local spawning = require "moonstow.scene.spawning"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"
local upgrading = require "moonstow.snapshot.upgrading"

---@module "moonstow.program.coroutines.rewind"
local Rewind = require_later "moonstow.program.coroutines.rewind"

---@class moonstow.Snapshot
---@field package rules fun(): moonstow.Compiler Gives the engine's current rules.
---@field package compiler moonstow.Compiler Those that it was taken by.
---@field package subjects any[]
---@field package copies userdata
---@field package layouts moonstow.native.Layout[]
---@field package entries moonstow.SnapshotEntry[]
---@field package entry_of table<any, moonstow.SnapshotEntry>
---@field package kept table<any, moonstow.KeptMembers> Of the objects that have rows.
---@field package scenes moonstow.SnapshotScenes
---@field package rewind? moonstow.Rewind
local Snapshot = {}
Snapshot.__index = Snapshot

local snapshot = {}

local NONE = tables.NONE

-- One snapshot of a value is much like the last, so each starts with room for as many copies.
local last_sizes = tables.weak_keyed()

local function failure(raised, usual)
  local message, code, module = errors.read(raised)
  code = code or message == "not enough memory" and "LimitExceeded" or usual
  return nil, message, { code = code, module = module }
end

local function is_list_of_objects(value)
  if type(value) ~= "table" or native.metatable(value) or type(value[1]) == "nil" then
    return false
  end
  for _, item in next, value do
    if not objects.is_object(item) then
      return false
    end
  end
  return tables.is_list(value)
end

-- Whether it is what `scene:get` gives, which may hold components by name.
local function is_table_of_components(scene_index, value)
  local _, first = next(type(value) == "table" and value or NONE)
  return type(first) ~= "nil"
    and scene_index:knows(first)
    and scene_index:newest_with(first, function(scene)
      return scene.ids[first] and rawequal(scene:get(scene.ids[first]), value)
    end)
end

-- The value, and those of its items that would otherwise only be pointed at.
local function subjects_of(settings, value)
  local refreshed = {}
  value = membership.resolve(settings.scene_index, value, refreshed)
  local is_components = is_table_of_components(settings.scene_index, value)
  local subjects = { not is_components and value or nil }
  for _, item in next, (is_components or is_list_of_objects(value)) and value or NONE do
    local own = membership.resolve(settings.scene_index, item, refreshed)
    subjects[#subjects + 1] = settings.names.known[own] and own or nil
  end
  return subjects
end

local function closures_of(recorder)
  local list = {}
  for _, entry in ipairs(recorder.entries) do
    list[#list + 1] = type(entry.object) == "function" and entry.object or nil
  end
  return list
end

-- Its entries, with those that C leaves to Lua under these rules, and its span. A removed object
-- that a pool has handed out again takes the state of the one that it stands for, and not its own.
-- A double is filled from an entry, and C gives those of all rows as it does for other rules.
local function parts_of(self, compiler)
  local list, doubles = self.entries, self.scenes.doubles
  local has_other_rules = compiler ~= self.compiler or next(doubles) ~= nil
  if has_other_rules or next(self.scenes.replacements) then
    list = layouts.entries(self.copies, self.layouts, self.kept, has_other_rules)
    local stand_ins = self.scenes.stand_ins
    for _, entry in ipairs(self.entries) do
      list[#list + 1] = not (entry.is_removed and stand_ins[entry.object]) and entry or nil
    end
  end
  for i = 1, next(doubles) and #list or 0 do
    for _, double in ipairs(doubles[list[i].object] or NONE) do
      list[#list + 1] = tables.copy(list[i], { double = double })
    end
  end
  local copies = { 0, (native.count_copies(self.copies)) }
  return list, { copies = copies, entries = { 0, #list }, has_other_rules = has_other_rules }
end

-- What loads have kept, by now, for the objects of the rows.
local function kept_members(copies)
  return next(unknown.members) and native.select_copied(copies, unknown.members) or NONE
end

local function put_back_kept(self)
  for object in next, kept_members(self.copies) do
    unknown.members[object] = nil
  end
  for object, kept in next, self.kept do
    unknown.members[self.scenes.replacements[object] or object] = kept
  end
end

-- With `earlier`, it also has every object that that snapshot has. A coroutine that is rewound to
-- this very call is given `result`, or else the snapshot.
local function take(rules, subjects, earlier, result)
  local compiler, self = rules(), {}
  local recorder, scenes = Recorder.new(compiler, last_sizes[subjects[1]]), Scenes.new(compiler)
  local program, known = compiler.settings.program, compiler.settings.names.known
  local entry_of = recorder.entry_of
  local rewind = Rewind.new(program.closures, function(fn)
    return entry_of[fn]
  end, result or self)
  recorder.scenes, recorder.takes_closures, recorder.rewind = scenes, true, rewind
  for _, object in ipairs(subjects) do
    if not scenes:add_subject(recorder, object) then
      local kind = (program.names:entry(object) or NONE).kind
      recorder.subjects[object] = known[object] and kind ~= "class" and kind ~= "methods" or nil
      recorder:add(object)
    end
  end
  if earlier then
    for _, past in ipairs(earlier.scenes.whole) do
      scenes:record(recorder, past.scene)
    end
    recorder:add(earlier.copies)
    local views, movable = compiler.settings.views, earlier.scenes.movable
    for _, entry in ipairs(earlier.entries) do
      local may_be_freed = movable[entry.object]
        or views and views:has(entry.object)
        or not entry.is_removed and recorder:is_removed(entry.object)
      if not may_be_freed then
        recorder.subjects[entry.object] = recorder.subjects[entry.object] or entry.is_removed
        recorder:add(entry.object, entry.kind, entry.policy)
      end
    end
    for wrapper in next, earlier.rewind and earlier.rewind.wrapped or NONE do
      recorder:add(wrapper)
    end
  end
  recorder:finish()
  if rewind then
    rewind:finish(closures_of, recorder)
  end
  local copies = recorder.copies
  last_sizes[subjects[1] or copies] = native.end_copies(copies)
  self.rules, self.compiler, self.subjects, self.copies = rules, compiler, subjects, copies
  self.layouts, self.kept = recorder.layouts, kept_members(copies)
  self.entries, self.entry_of, self.scenes, self.rewind = recorder.entries, entry_of, scenes, rewind
  return setmetatable(self, Snapshot)
end

local function take_present(self)
  self.scenes:follow(self.copies)
  local subjects = {}
  for _, object in ipairs(self.subjects) do
    subjects[#subjects + 1] = self.scenes:subject_now(object)
  end
  return take(self.rules, subjects, self, true)
end

local function rewind_coroutines(self, session)
  local replacements, changes = self.scenes.replacements, {}
  local threads = self.rewind:prepare(replacements, function(message)
    sessions.append(session, "warnings", message)
  end)
  for original, thread in next, threads do
    local previous = replacements[original] or original
    if previous ~= thread then
      replacements[original], changes[original] = previous, thread -- no later step needs memory
    end
  end
  if next(changes) then
    native.replace_copied(self.copies, changes)
  end
  for original, thread in next, threads do
    replacements[original] = replacements[original] and thread
  end
  self.rewind:install(threads)
end

local function apply(self, restoring, present)
  local is_reloaded = restoring.compiler ~= self.compiler
  self.scenes:spawn_missing(restoring.session)
  self.scenes:attach_missing(restoring.session)
  self.scenes:follow(self.copies)
  self.scenes:arrange()
  if self.rewind then
    rewind_coroutines(self, restoring.session)
  end
  put_back_kept(self)
  local list, span = parts_of(self, restoring.compiler)
  local upgraded = is_reloaded and upgrading.entries(restoring, self.compiler, list) or list
  restoring:put_back(self.copies, upgraded, span, present.entry_of)
  if is_reloaded then
    upgrading.migrate(restoring, self.compiler, self.copies, list)
  end
  callbacks.settle(restoring.session)
  return list
end

local function ignore() end

local function take_back(restoring, present)
  present.scenes:follow(present.copies)
  present.scenes:arrange()
  if present.rewind then
    present.rewind:install(NONE)
  end
  put_back_kept(present)
  local list, span = parts_of(present, present.compiler)
  Restoring.new(present.compiler, present.scenes.replacements)
    :put_back(present.copies, list, span, NONE, ignore)
  callbacks.abandon_load(restoring.session)
  attaching.abandon(restoring.session)
  spawning.abandon(restoring.session)
end

local function commit(self, restoring, list)
  local session = restoring.session
  self.scenes:commit(session, false)
  for _, entry in ipairs(list) do
    native.announce_struct(restoring:object_of(entry))
  end
  callbacks.after_load(restoring.compiler, session)
  attaching.commit(session)
  self.scenes:commit(session, true)
  spawning.announce(session)
end

-- Restores a snapshot, and gives the one that leads back to the present.
---@param self moonstow.Snapshot
---@return moonstow.Snapshot? present, (moonstow.Report|string)? more, moonstow.Details?
function snapshot.exchange(self)
  local restoring = Restoring.new(self.rules(), self.scenes.replacements)
  local losses = restoring.compiler.settings.losses
  local start = losses and losses.count or 0
  local taken, present = pcall(take_present, self)
  if not taken then
    return failure(present, "SerializationFailed")
  end
  local applied, result = pcall(apply, self, restoring, present)
  if not applied then
    take_back(restoring, present)
    local _, message, details = failure(result, "FieldMapFailed")
    return nil, losses and losses:added_to(start, message) or message, details
  end
  commit(self, restoring, result)
  if losses then
    losses:warn(start, restoring.session)
  end
  local warnings = restoring.session.warnings
  return present, warnings and { warnings = warnings }
end

-- What stands for each of its objects that a restore has had to make anew.
---@param self moonstow.Snapshot
---@return table<any, any>
function snapshot.replacements(self)
  return self.scenes.replacements
end

-- Gives false, with nothing changed, if a load has since changed what is kept for the tables.
local function put_back_tables(self, count)
  local is_enough = native.has_just(kept_members(self.copies), self.kept)
  if is_enough then
    native.put_back(self.copies, 0, count)
  end
  return is_enough
end

-- Puts every object back as it was, or else changes nothing. A report comes only with a warning.
---@return true?, (moonstow.Report|string)? report_or_message, moonstow.Details?
function Snapshot:restore()
  local count, has_userdata = native.count_copies(self.copies)
  local has_only_tables = not (
    self.entries[1]
    or has_userdata
    or next(self.scenes.holdings)
    or self.scenes.whole[1]
    or self.rewind and (self.rewind.pasts[1] or next(self.rewind.wrapped))
  )
  if has_only_tables and self.rules() == self.compiler then
    local returned, result = pcall(put_back_tables, self, count)
    if not returned then
      return failure(result, "LimitExceeded")
    elseif result then
      return true
    end
  end
  local present, more, details = snapshot.exchange(self)
  if not present then
    return nil, more, details
  elseif more then
    return true, more
  end
  return true
end

---@param rules fun(): moonstow.Compiler
---@param value any An object, or a list of them.
---@param result? any What the game's call returns, if not the snapshot.
---@return moonstow.Snapshot?, string?, moonstow.Details?
function snapshot.take(rules, value, result)
  if not objects.is_object(value) then
    return errors.fail("InvalidArgument", "expected a table or an object, found %s", type(value))
  end
  local is_taken, taken = pcall(function()
    return take(rules, subjects_of(rules().settings, value), nil, result)
  end)
  if is_taken then
    return taken
  end
  return failure(taken, "SerializationFailed")
end

return snapshot
