-- Tells C which objects it can copy and put back by itself, many times faster than entries: those
-- whose members run no code when they are read or set.
local callbacks = require "moonstow.objects.callbacks"
local component_keys = require "moonstow.base.component_keys"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

-- The kind of a place. A component's is the name that it is held under, or `layouts.LISTED`.
-- That of a watched table is its layout.
---@alias moonstow.PlaceKind moonstow.KindDescription|moonstow.native.Layout|string

local layouts = {}

local NONE = tables.NONE
local PLAIN = 0

layouts.LISTED = ""
layouts.BY_IDENTITY = { ref = true, asset = true, coded = true }

-- The kind of a list of a scene's records. C copies the components, and only watches the rest.
local COMPONENTS = { is_watched = true, has_components = true, item_kind = layouts.LISTED }
local RECORD_FIELDS = { "prefab", false, "unknown_data", { id = "ref" }, "components", COMPONENTS }
layouts.RECORDS = { is_watched = true, item_kind = { is_watched = true, fields = RECORD_FIELDS } }

-- A component that is held by name is taken as that type.
---@param compiler moonstow.Compiler
---@param kind? moonstow.PlaceKind|false
---@return moonstow.KindDescription?
function layouts.declared(compiler, kind)
  if type(kind) ~= "string" then
    return kind and kind.id ~= "any" and kind or nil --[[@as moonstow.KindDescription?]]
  end
  local name = component_keys.type_of(kind)
  return compiler:definition(name) and compiler.kind_descriptions[compiler:kind(name)] or nil
end

-- Whether the raw members of a table that has no converter may stand for it.
---@param compiler moonstow.Compiler
---@param object table
---@return boolean
function layouts.may_copy(compiler, object)
  return objects.is_plain_table(object)
    or type(rawget(native.metatable(object), "__gc")) == "nil"
      and not compiler.settings.program.resources:forbids(object)
end

local function is_just_members(definition, object)
  return definition.open
    and not (definition.filter or definition.patches or definition.after_load or definition.value)
    and not next(definition.skip or NONE)
    and not rawget(native.metatable(object) or NONE, "__pairs")
    and not (definition.callbacks and callbacks.has_any(object))
end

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

local function fields_of(description)
  local fields = {}
  for _, field in ipairs(description.fields) do
    if not field.write_only then
      fields[#fields + 1], fields[#fields + 2] = field.name, field.kind.id ~= "any" and field.kind
    end
  end
  return fields
end

local function described_layout(compiler, description, object, own_definition, is_component)
  local is_table = type(object) == "table"
  local layout = { description = description, userdata_type = not is_table and description.type }
  layout.refuses_callbacks = is_table and description.callbacks
  if description.form == "fields" or description.form == "numbers" then
    layout.fields = fields_of(description)
    return not (compiler.settings.views or runs_code(description, object)) and layout
  end
  return is_table
    and description.definition == own_definition
    and is_just_members(own_definition, object)
    and (is_component and layout or PLAIN)
end

-- Gives a layout, or PLAIN, or false for an object that needs an entry.
local function find_layout(recorder, object, place, own_definition)
  local compiler, is_table = recorder.compiler, type(object) == "table"
  local kind = layouts.declared(compiler, place)
  if kind and layouts.BY_IDENTITY[kind.id] then
    return false
  elseif kind and kind.of and is_table then
    return kind.of.id == "any" and PLAIN or { item_kind = kind.of }
  end
  local description = (kind or own_definition) and recorder:describe(object, kind)
  if description then
    return described_layout(compiler, description, object, own_definition, type(place) == "string")
  end
  return is_table and layouts.may_copy(compiler, object) and PLAIN
end

-- The judge that `native.copy_reachable` takes. It adds the layouts that it makes to `made`.
---@param recorder moonstow.Recorder
---@param made moonstow.native.Layout[]
---@return fun(object: any, kind: moonstow.PlaceKind|false): integer|false, any
function layouts.judge(recorder, made)
  local compiler = recorder.compiler
  local numbers = { table = {}, userdata = {} }

  local function number_of(layout, kind, by_owner)
    if not layout or layout == PLAIN then
      return layout
    end
    local owner = layout.description or kind
    if by_owner[owner] == nil then
      layout.kind = kind
      by_owner[owner] = native.add_layout(recorder.copies, layout) or false
      made[#made + 1] = by_owner[owner] and layout or nil
    end
    return by_owner[owner]
  end

  return function(object, kind)
    local sort = type(object)
    if type(kind) == "table" and kind.is_watched then
      return number_of(tables.copy(kind), kind, numbers[sort]), true
    end
    local name, by_metatable = compiler:type_of(object)
    -- An engine may move or free a component, so only an entry can tell when to read one again.
    if sort == "userdata" and (type(kind) == "string" or not by_metatable) then
      return false, true
    end
    local definition = name and compiler:definition(name)
    local number = number_of(find_layout(recorder, object, kind, definition), kind, numbers[sort])
    -- In a typed place, an undeclared subclass is told by its members.
    return number, by_metatable and (definition or not kind or not native.metatable(object))
  end
end

-- Entries for the objects that C leaves: those that were replaced, or under other rules all that
-- have converters. Each comes after those that it holds.
---@param copies userdata
---@param made moonstow.native.Layout[]
---@param kept table<any, moonstow.KeptMembers>
---@param has_other_rules boolean
---@return moonstow.SnapshotEntry[]
function layouts.entries(copies, made, kept, has_other_rules)
  local list = {}
  for i, row in ipairs(native.rows_for_entries(copies, has_other_rules)) do
    local layout = made[row.layout]
    local entry = { form = "open", object = row.object, metatable = row.metatable }
    entry.description, entry.kept = layout.description, kept[row.object]
    list[i], entry[layout.fields and "values" or "members"] = entry, row.members
    if layout.fields then
      entry.form, entry.recorded = "fields", {}
      for position = 1, #layout.fields, 2 do
        entry.recorded[layout.fields[position]] = "value"
      end
    end
  end
  return list
end

return layouts
