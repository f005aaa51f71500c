-- A snapshot's log of the objects whose fields run no code when they are read or set. C writes it
-- and puts it back, many times faster than entries; it becomes entries where a restore needs more.
local callbacks = require "moonstow.objects.callbacks"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

---@class moonstow.FieldLogger
---@field log any[] src/bind/rewind/fields.c has its form, and that of a logger and a layout.
---@field private recorder moonstow.Recorder
---@field private others any[] Each value that the log holds and does not cover, and its kind.
---@field private vectors table[] Those that are yet to be copied.
local Logger = {}
Logger.__index = Logger

local fields = {}

local NONE = tables.NONE
local HEAD = 3 -- the object, its layout and its metatable
fields.NO_KIND = { id = "any" }

local function runs_code(description, object)
  local metatable = native.metatable(object) or NONE
  local is_plain_value = description.value and not rawget(metatable, "__struct")
  local runs = description.parts
    or description.after_load
    or description.callbacks and callbacks.has_any(object)
    or (type(object) == "table" and rawget(metatable, "__newindex"))
    or (type(object) ~= "table" and not is_plain_value)
  for _, field in ipairs(description.fields) do
    runs = runs or field.get or field.set or field.write_if or field.apply_if
    runs = runs or (type(object) ~= "table" and field.kind.type)
  end
  return runs
end

local function layout_of(description, kind)
  local layout = { 0, description.callbacks and callbacks.NAMES or false }
  for _, field in ipairs(description.fields) do
    if not field.write_only then
      layout[1], layout[#layout + 1], layout[#layout + 2] = layout[1] + 1, field.name, field.kind
    end
  end
  layout.description, layout.kind = description, kind
  return layout
end

-- Nil unless the object's metatable decides it, as it may not for an undeclared subclass.
local function description_by_metatable(recorder, object, kind)
  local compiler = recorder.compiler
  local name, by_metatable = compiler:type_of(object)
  local is_declared = name and compiler:definition(name) or not native.metatable(object)
  local description = by_metatable
    and is_declared
    and (not kind or kind.type)
    and recorder:describe(object, kind)
  local has_fields = description and (description.form == "fields" or description.form == "numbers")
  return has_fields and description or nil
end

local function judge_for(recorder, layouts)
  local by_description = {}
  return function(object, place)
    local kind = place.id ~= "any" and place or nil
    local description, layout = description_by_metatable(recorder, object, kind), false
    if description and not runs_code(description, object) then
      by_description[description] = by_description[description] or layout_of(description, kind)
      layout = description.form == "numbers" and type(object) == "table"
        or by_description[description]
    end
    layouts[place] = layouts[place] or {}
    layouts[place][native.metatable(object) or type(object) == "table"] = layout
    return layout
  end
end

-- Nil if every object needs an entry, for its views or for the members that a load kept.
---@param recorder moonstow.Recorder
---@param size integer? That of a log like this one.
---@return moonstow.FieldLogger?
function fields.logger(recorder, size)
  local settings, layouts, others, vectors = recorder.compiler.settings, {}, {}, {}
  if settings.views or next(unknown.members) then
    return nil
  end
  local log, logged = native.new_log(size or 0)
  local known, anchors = settings.names.known, settings.program.anchors.by_object
  local judge = judge_for(recorder, layouts)
  local self = { log, logged, layouts, known, anchors, recorder.subjects, others, vectors, judge }
  self.log, self.recorder, self.others, self.vectors = log, recorder, others, vectors
  return setmetatable(self, Logger)
end

function Logger:flush()
  native.copy_each(self.recorder.copies, self.vectors)
end

-- Takes in the object and all that it leads to, unless it needs an entry.
---@param object any
---@param kind? moonstow.KindDescription
---@return boolean
function Logger:add(object, kind)
  local recorder, others = self.recorder, self.others
  local is_logged = native.log_fields(self, object, kind or fields.NO_KIND)
  self:flush()
  for i = 1, #others, 2 do
    recorder:add(others[i], others[i + 1])
    others[i], others[i + 1] = nil, nil
  end
  return is_logged
end

-- The log's objects as entries, each after those that it holds.
---@param log any[]
---@param only? table<any, any> Which of them, if not all.
---@return moonstow.SnapshotEntry[]
function fields.entries(log, only)
  local function logged(position)
    if not rawequal(log[position], log) then
      return log[position]
    end
  end
  local found, row = {}, 1
  while row < #log do
    local object, layout = log[row], log[row + 1]
    if not only or only[object] then
      local entry = { form = "fields", object = object, metatable = logged(row + 2) }
      entry.description, entry.kind = layout.description, layout.kind
      entry.values, entry.recorded = {}, {}
      for i = 1, layout[1] do
        local name = layout[2 * i + 1]
        entry.recorded[name], entry.values[name] = "value", logged(row + HEAD + i - 1)
      end
      found[#found + 1] = entry
    end
    row = row + HEAD + layout[1]
  end
  local list = {}
  for i = #found, 1, -1 do
    list[#list + 1] = found[i]
  end
  return list
end

return fields
