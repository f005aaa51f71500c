-- Restoring a snapshot under rules that were reloaded after it was taken. As in a load, fields are
-- found by their former names, and instances of an earlier version are migrated.
local entries = require "moonstow.snapshot.entries"
local frozen = require "moonstow.snapshot.frozen"
local native = require "moonstow.native"
local open = require "moonstow.objects.open"
local tables = require "moonstow.base.tables"
local versions = require "moonstow.versions.instance"

local upgrading = {}

local NONE = tables.NONE

local function current_description(compiler, past, object)
  local name = compiler.registry:current_name(past.type)
  local definition = compiler:definition(name, past.policy)
  return definition and compiler:plan(definition, object)
end

-- The instance's `$version` if that is an earlier one than the description's, else nil.
local function earlier_version(past_compiler, past, compiler, description)
  local stored = versions.to_store(past_compiler.registry, past.definition) or 1
  return not versions.is_current(compiler.registry, description.definition, stored) and stored
    or nil
end

-- The name under which the field's value is found, and the function that converts that.
local function former_name(field, has)
  local was = field.was or NONE
  if has[field.name] ~= nil and not field.converts_own_name then
    return field.name
  end
  for i = 1, #was, 2 do
    if has[was[i]] ~= nil then
      return was[i], was[i + 1]
    end
  end
  return nil
end

local function with_current_fields(restoring, entry, description)
  local values, recorded = {}, {}
  for _, field in ipairs(description.fields) do
    local name, convert = former_name(field, entry.recorded)
    local how, value = entry.recorded[name or false], entry.values[name or false]
    if convert and how == "value" and type(value) ~= "nil" then
      value = convert((frozen.thaw(value, restoring)))
    end
    if how == "value" or name == field.name then
      values[field.name], recorded[field.name] = value, how
    end
  end
  return tables.copy(entry, { description = description, values = values, recorded = recorded })
end

-- The entries under today's rules. One that cannot follow them keeps the old ones.
---@param restoring moonstow.Restoring
---@param past_compiler moonstow.Compiler
---@param list moonstow.SnapshotEntry[]
---@return moonstow.SnapshotEntry[]
function upgrading.entries(restoring, past_compiler, list)
  local compiler, upgraded = restoring.compiler, {}
  for i, entry in ipairs(list) do
    local past = entry.description
    local description = past and current_description(compiler, past, entry.object)
    if
      not (past and description)
      or description.form ~= past.form
      or earlier_version(past_compiler, past, compiler, description)
    then
      upgraded[i] = entry
    elseif entry.form == "fields" then
      upgraded[i] = with_current_fields(restoring, entry, description)
    else
      upgraded[i] = tables.copy(entry, { description = description })
    end
  end
  return upgraded
end

local function assign_fields(restoring, description, object, data)
  for _, field in ipairs(description.fields) do
    local name, convert = former_name(field, data)
    local value = data[name or false]
    if convert then
      value = convert(value)
    elseif name and field.kind.id == "coded" then
      value = field.kind.restore(value, entries.get_field(field, object))
    elseif not name and field.make_default then
      value = field.make_default()
    end
    if type(value) ~= "nil" and not field.write_only then
      entries.restore_field(restoring, field, object, value)
    end
  end
end

local function migrate(restoring, description, object, data, version)
  local compiler = restoring.compiler
  local instance = type(data) == "table" and tables.copy(data) or { ["$value"] = data }
  instance["$version"] = version
  versions.migrate(compiler.registry, description.definition, instance)
  instance["$version"] = nil
  if description.form == "functions" then
    local reading = restoring:reading()
    reading:adopt(instance)
    reading:read(description, instance["$value"] == nil and instance or instance["$value"], object)
  elseif description.form == "open" then
    open.replace_members(compiler, description, object, false, instance)
  else
    assign_fields(restoring, description, object, instance)
  end
end

-- Migrates the instances that have just been put back as an earlier version of their type.
---@param restoring moonstow.Restoring
---@param past_compiler moonstow.Compiler
---@param copies userdata
---@param list moonstow.SnapshotEntry[]
function upgrading.migrate(restoring, past_compiler, copies, list)
  local compiler, all, seen = restoring.compiler, tables.copy(list), {}
  if compiler.registry.index.revision == 0 then
    return
  end
  for _, object in ipairs(native.copied_tables(copies)) do
    local name = past_compiler:type_of(object)
    local definition = name and past_compiler:definition(name)
    if definition and definition.open then
      local description = past_compiler:plan(definition, object)
      all[#all + 1] = { object = object, description = description, members = object }
    end
  end
  for _, entry in ipairs(all) do
    local past, object = entry.description, restoring:object_of(entry)
    local description = past and not seen[object] and current_description(compiler, past, object)
    local version = description and earlier_version(past_compiler, past, compiler, description)
    seen[object] = true
    if version then
      migrate(restoring, description, object, entries.data_of(restoring, entry), version)
    end
  end
end

return upgrading
