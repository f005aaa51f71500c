-- What a snapshot holds of an object that is more than its raw members, and how that is put back.
local frozen = require "moonstow.snapshot.frozen"
local functions = require "moonstow.objects.functions"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local open = require "moonstow.objects.open"
local tables = require "moonstow.base.tables"

---@class moonstow.SnapshotEntry
---@field form "fields"|"open"|"functions"|"members"|"list"|"table"
---@field object any
---@field double? any Filled in place of the object: what one of its sharers has of its own by now.
---@field kind? moonstow.KindDescription That of the place where it was met.
---@field policy? string
---@field description? moonstow.PlanDescription
---@field metatable? table
---@field kept? moonstow.KeptMembers
---@field values? table<string, any> Of the fields, by name.
---@field recorded? table<string, "value"|"packed"> The fields that it has, which may be nil.
---@field parts? moonstow.SnapshotEntry[] The fields that each module's patch adds.
---@field data? any What `write` gave, frozen; or a native list's bytes.
---@field members? table
---@field raw? boolean
---@field anchor? moonstow.Anchor
---@field has_twin? boolean The object has another entry, from a place that declares another type.
---@field is_removed? boolean The object had been taken out of its scene.
---@field is_serializing? boolean Its `on_serialized` is due.

local entries = {}

local NONE = tables.NONE
local identical = native.identical

---@type table<string, fun(recorder: moonstow.Recorder, entry: moonstow.SnapshotEntry)>
local RECORD = {}
-- `present` is the entry for the object as it is now, if there is one.
-- Each takes the restoring, an entry, its object, and any entry of that object's present state.
---@type table<string, fun(restoring: moonstow.Restoring, entry: moonstow.SnapshotEntry, ...)>
local RESTORE = {}

-- ---- Field lists

local function is_raw_table(object)
  return type(object) == "table" and not rawget(native.metatable(object) or NONE, "__newindex")
end

---@param field table As describe_plan gives it.
---@param object any
---@return any
function entries.get_field(field, object)
  if field.get then
    return field.get(object)
  end
  return object[field.name]
end

local function assign_field(field, object, value)
  if field.set then
    field.set(object, value)
  else
    object[field.name] = value
  end
end

local function record_field(recorder, entry, field, is_raw)
  local object, name = entry.object, field.name
  local is_member = not (field.get or field.set)
  local packed = is_member and type(object) == "userdata" and native.pack_member(object, name)
  if packed then
    entry.recorded[name], entry.values[name] = "packed", packed
  elseif is_member and is_raw then
    entry.recorded[name], entry.values[name] = "value", rawget(object, name)
    recorder:add(entry.values[name], field.kind)
  elseif not field.set and member.in_struct(object, name) == false then
    recorder:add(entries.get_field(field, object), field.kind) -- it can only be filled in place
  else
    entry.recorded[name] = "value"
    entry.values[name] = frozen.of(recorder, entries.get_field(field, object), field.kind)
  end
end

function RECORD.fields(recorder, entry)
  local object, is_raw = entry.object, is_raw_table(entry.object)
  entry.values, entry.recorded = {}, {}
  for _, field in ipairs(entry.description.fields) do
    if not field.write_only and (not field.write_if or field.write_if(object)) then
      record_field(recorder, entry, field, is_raw)
    end
  end
end

-- A field that is not always written may not always be readable.
local function current_value(field, object)
  if not field.write_if then
    return entries.get_field(field, object)
  end
  local is_readable, value = pcall(entries.get_field, field, object)
  if is_readable then
    return value
  end
  return nil
end

-- The setter may empty the table that the getter hands out, so it gets a copy. If it turns out to
-- keep what it is given, it then gets the table itself.
local function restore_table_field(restoring, field, object, node)
  local value, copy = frozen.thaw(node, restoring)
  objects.originals[assert(copy)] = node.original
  assign_field(field, object, field.set and copy or value)
  if field.set and not rawequal(value, copy) and rawequal(current_value(field, object), copy) then
    field.set(object, value)
  end
end

-- Gives a field a value, which may be frozen. `present` is what it held before the restore began.
---@param restoring moonstow.Restoring
---@param field table
---@param object any
---@param value any
---@param present? any
function entries.restore_field(restoring, field, object, value, present)
  if not (field.get or field.set) and is_raw_table(object) then
    rawset(object, field.name, (frozen.thaw(value, restoring)))
    return
  end
  local current = current_value(field, object)
  if not frozen.is(value) then
    value = restoring:current(value)
    if type(value) == "nil" and field.set and not field.optional then
      -- No load would hand this setter nil, so it may well refuse.
      if type(current) ~= "nil" then
        pcall(field.set, object, nil)
      end
    elseif not identical(current, value) then
      assign_field(field, object, value)
    end
  elseif value.value_type then
    if not frozen.is_equal_value(value, current) then
      assign_field(field, object, (frozen.thaw(value, restoring)))
    end
  elseif not (restoring:is_same(value, present) and rawequal(present.original, value.original)) then
    restore_table_field(restoring, field, object, value)
  end
end

function RESTORE.fields(restoring, entry, object, present)
  local present_values = present and present.values or NONE
  for _, field in ipairs(entry.description.fields) do
    local name = field.name
    local how, value = entry.recorded[name], entry.values[name]
    how = how and (not field.apply_if or field.apply_if(object)) and how
    if how == "value" then
      entries.restore_field(restoring, field, object, value, present_values[name])
    elseif how and native.pack_member(object, name) ~= value then
      native.unpack_member(object, name, value)
    end
  end
end

-- ---- The other forms

local function add_members(recorder, members, policy)
  for key, value in next, members do
    recorder:add(key, nil, policy)
    recorder:add(value, nil, policy)
  end
end

local function current_members(restoring, members)
  local current = {}
  for key, value in next, members do
    current[restoring:current(key)] = restoring:current(value)
  end
  return current
end

function RECORD.open(recorder, entry)
  entry.members, entry.raw = open.members(recorder.compiler, entry.description, entry.object)
  add_members(recorder, entry.members, entry.description.policy)
end

function RESTORE.open(restoring, entry, object)
  local members = current_members(restoring, entry.members)
  open.replace_members(restoring.compiler, entry.description, object, entry.raw, members)
end

function RECORD.functions(recorder, entry)
  local object = entry.object
  local data = functions.write(entry.description, object, recorder:context())
  local is_table = objects.is_plain_table(data)
    or (type(data) == "table" and rawequal(data, object))
  entry.data = frozen.of(recorder, data, nil, is_table)
end

function RESTORE.functions(restoring, entry, object, present)
  local reading = restoring:reading()
  if not (present and restoring:is_same(entry.data, present.data)) then
    reading:read(entry.description, reading:data_of(entry.data), object)
  end
end

-- For an anchor that stores some of its members, or a closure's variables.
function RECORD.members(recorder, entry)
  entry.members = entry.anchor:members()
  add_members(recorder, entry.members)
end

function RESTORE.members(restoring, entry)
  entry.anchor:assign(current_members(restoring, entry.members))
end

-- For a plain table that has left its scene. Unlike a row, an entry can be left out of a restore.
function RECORD.table(recorder, entry)
  entry.members = tables.raw_copy(entry.object)
  add_members(recorder, entry.members, entry.policy)
end

function RESTORE.table(restoring, entry, object)
  objects.refill(object, current_members(restoring, entry.members))
end

function RECORD.list(_, entry)
  entry.data = native.pack_member(entry.object, nil)
end

function RESTORE.list(_, entry, object)
  if native.pack_member(object, nil) ~= entry.data then
    native.unpack_member(object, nil, entry.data)
  end
end

-- Fills in an entry that has its form and object.
---@param recorder moonstow.Recorder
---@param entry moonstow.SnapshotEntry
function entries.record(recorder, entry)
  RECORD[entry.form](recorder, entry)
  for i, part in ipairs(entry.description and entry.description.parts or NONE) do
    entry.parts = entry.parts or {}
    entry.parts[i] = { form = "fields", object = entry.object, description = part }
    RECORD.fields(recorder, entry.parts[i])
  end
end

---@param restoring moonstow.Restoring
---@param entry moonstow.SnapshotEntry
---@param object any The entry's, or the one that has been spawned in its place.
---@param present? moonstow.SnapshotEntry
function entries.restore(restoring, entry, object, present)
  RESTORE[entry.form](restoring, entry, object, present)
  for _, part in ipairs(entry.parts or NONE) do
    RESTORE.fields(restoring, part, object)
  end
end

-- What `after_load` gets as the object's data.
---@param restoring moonstow.Restoring
---@param entry moonstow.SnapshotEntry
---@return any
function entries.data_of(restoring, entry)
  if entry.form == "functions" then
    return restoring:reading():data_of(entry.data)
  end
  local data = current_members(restoring, entry.members or NONE)
  for _, field in ipairs(entry.description.fields) do
    local how, value = entry.recorded[field.name], nil
    if how == "packed" then
      value = restoring:object_of(entry)[field.name]
    elseif how then
      value = frozen.thaw(entry.values[field.name], restoring)
    end
    local is_coded = type(value) ~= "nil" and field.kind.store -- as an enum or an asset is
    data[field.name] = is_coded and field.kind.store(value) or value
  end
  return data
end

return entries
