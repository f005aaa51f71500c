-- Describes a converter as src/bind/plan/plan.c takes it.
local defaults = require "moonstow.declare.defaults"
local describe_kind = require "moonstow.plans.describe_kind"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local kinds = require "moonstow.declare.kinds"
local member = require "moonstow.base.member"
local misfits = require "moonstow.plans.misfits"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local versions = require "moonstow.versions.instance"
local wording = require "moonstow.base.wording"

---@class moonstow.PlanDescription
---@field definition moonstow.Definition
---@field form "fields"|"numbers"|"open"|"functions"|"scene"
---@field type string
---@field expected string
---@field fields table[]
---@field ours? boolean A value type that may be our userdata.
---@field struct? userdata
---@field compiled userdata
---@field [string] any

local LONGEST_INTERNED = 40

local function quoted(name)
  local text, message, details = json.encode(name)
  if details and details.code == "LimitExceeded" then
    errors.raise(details.code, "%s", message)
  end
  return text or errors.raise("SerializationFailed", "a name is not UTF-8")
end

local function escaped(name)
  return name:find("^%$") and "$" .. name or name
end

local function getter(method, name)
  if type(method) ~= "string" then
    return method
  end
  return function(object)
    local get = member.get(object, method)
    if get then
      return get(object)
    end
    return object[name]
  end
end

local function setter(method, name)
  if type(method) ~= "string" then
    return method
  end
  return function(object, value)
    local set = member.get(object, method)
    if set then
      set(object, value)
    else
      object[name] = value
    end
  end
end

local function checked(convert, field, kind, module)
  return function(old)
    local value = convert(old)
    local fits = type(value) == "nil" or (kind.store and kind.store(value) ~= nil)
    if not fits and not defaults.may_hold(field, value) then
      local found = type(value) == "number" and tostring(value) or wording.with_article(type(value))
      local format = "expected %s from the `was` function of '%s', found %s"
      errors.raise_from(module, "FieldMapFailed", format, kind.expected, field.name, found)
    end
    return value
  end
end

-- C tries them in order, so the field's own name goes first.
local function former_names(field, kind, module)
  local flat, has_own = {}, false
  for _, former in ipairs(field.was or {}) do
    local at = former.name == field.name and 1 or #flat + 1
    table.insert(flat, at, former.convert and checked(former.convert, field, kind, module) or false)
    table.insert(flat, at, escaped(former.name))
    has_own = has_own or former.name == field.name
  end
  return flat[1] and flat, has_own
end

local function pass_on(module, succeeded, ...)
  if succeeded then
    return ...
  end
  local message, code, other = errors.read((...))
  errors.raise_from(other or module, code, "%s", message)
end

-- What a mod's functions raise has its id. The game's own are spared the cost.
local function sign(holder, module)
  for key, action in pairs(holder) do
    if type(action) == "function" then
      holder[key] = function(...)
        return pass_on(module, pcall(action, ...))
      end
    end
  end
end

local function describe_field(field, settings, module, is_mod)
  local kind = describe_kind(field, settings)
  local was, converts_own_name = former_names(field, kind, field.added_by or module)
  local described = {
    name = field.name,
    stored = escaped(field.name),
    key = quoted(escaped(field.name)) .. ":",
    kind = kind,
    declaration = field.place,
    added_by = field.added_by,
    get = getter(field.get, field.name),
    set = setter(field.set, field.name),
    was = was,
    converts_own_name = converts_own_name,
    make_default = field.default,
    yields = field.yields,
    optional = field.optional,
    write_only = field.write_only,
    write_if = field.write_if,
    apply_if = field.apply_if,
  }
  if field.added_by or is_mod then
    sign(described, field.added_by or module)
    sign(was or {}, field.added_by or module)
  end
  return described
end

local function as_numbers(kind)
  return tables.copy(kind, { keep_number = true, of = kind.of and as_numbers(kind.of) })
end

-- The game's own fields come back as nil, its enums as numbers and its floats as integers, if that
-- is what they were.
local function keep_form(described, field, settings)
  local element = kinds.element(field)
  local is_named = element.kind == "enum" or element.kind == "flags"
  local kind = described.kind
  while kind.of do
    kind = kind.of
  end
  described.keeps_form, kind.keeps_integers = true, kind.id == "real"
  if is_named and not element.keep_number then
    described.numeric = describe_kind(as_numbers(field), settings)
  end
end

local function unsaved_members(definition)
  local unsaved = tables.copy(definition.skip, definition.patched)
  return next(unsaved) and unsaved
end

local function is_row_of_reals(definition)
  for _, field in ipairs(definition.fields) do
    for _, former in ipairs(field.was or {}) do
      if former.convert then
        return false
      end
    end
    if field.kind ~= "float" and field.kind ~= "double" then
      return false
    end
  end
  return not definition.after_load
end

local function form_of(definition)
  if definition.type == "Scene" then
    return "scene"
  elseif definition.write then
    return "functions"
  elseif definition.open then
    return "open"
  end
  return definition.value and is_row_of_reals(definition) and "numbers" or "fields"
end

-- C looks up only the short strings that Lua interns.
local function skips_long_name(definition)
  for name in pairs(unsaved_members(definition) or {}) do
    if #name > LONGEST_INTERNED then
      return true
    end
  end
  return nil
end

-- An object may lack any member, but a value type must have them all.
local function required_getter(name, expected)
  return function(value)
    local found = member.get(value, name)
    if type(found) == "nil" then
      local format = "expected %s, found a %s with no '%s'"
      errors.raise("SerializationFailed", format, expected, type(value), name)
    end
    return found
  end
end

---@param definition moonstow.Definition
---@param settings moonstow.KindSettings
---@param registry moonstow.Registry
---@return moonstow.PlanDescription
return function(definition, settings, registry)
  local version = versions.to_store(registry, definition)
  local makeable = not definition.abstract and not definition.component
  local filtered = definition.filter
    or next(definition.renamed or {})
    or skips_long_name(definition)
    or definition.check_skip
  local is_mod = registry.index.mods[definition.module]
  local description = {
    definition = definition,
    form = form_of(definition),
    type = definition.type,
    quoted = quoted(definition.type),
    expected = wording.with_article(definition.type),
    module = definition.module,
    fields = {},
    write = definition.write,
    read = definition.read,
    after_load = definition.after_load,
    create = not definition.abstract and definition.create or nil,
    metatable = makeable and definition.metatable or nil,
    component = not makeable,
    value = definition.value,
    ours = definition.value and native.values[definition.type] ~= nil,
    callbacks = definition.callbacks,
    acyclic = definition.acyclic,
    -- With it, an open instance's members are assigned by Lua, which drops the removed ones.
    skip = (next(definition.skip or {}) or definition.removed) and definition.skip,
    unsaved = unsaved_members(definition),
    would_slice = misfits.slice_checker(definition, registry),
    removed = definition.removed,
    version = type(version) == "table" and 0 or version,
    announced = not definition.value and is_mod,
    filtered = filtered ~= nil,
    check_stand_in = misfits.stand_in_checker(definition, registry),
    policy = definition.filter and definition.policy,
  }
  for i, field in ipairs(definition.fields or {}) do
    description.fields[i] = describe_field(field, settings, definition.module, is_mod)
    description.fields[i].misspelling = misfits.misspelling(definition, field)
    if not (field.is_stock or field.write_only or definition.is_engines or definition.value) then
      keep_form(description.fields[i], field, settings)
    end
    description.announced = description.announced or (not definition.value and field.added_by)
    if definition.value and description.form == "fields" then
      description.fields[i].get = required_getter(field.name, description.expected)
    end
  end
  return description
end
