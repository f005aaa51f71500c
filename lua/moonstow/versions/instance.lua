-- An instance's `$version`: a number if only its own type counts versions, or else one by each key.
-- An `owner` is a type's definition, or one module's patch in the same form.
local errors = require "moonstow.base.errors"
local stored_data = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local versions = {}

-- These run for each instance, and a global costs two lookups in our environment.
local next, pcall, rawequal, type = next, pcall, rawequal, type

local HIDDEN, NONE, WHOLE = stored_data.HIDDEN, tables.NONE, stored_data.WHOLE

local function is_version(value)
  return type(value) == "number" and value >= 1 and value < 2 ^ 53 and value % 1 == 0
end

local function current_key(registry, key)
  local name, module = key:match("^([^@]*)(.*)$")
  return registry:current_name(name) .. module
end

local function by_key(registry, owner, stored)
  local all = {}
  for key, number in pairs(type(stored) == "table" and stored or { [owner.type] = stored }) do
    if type(key) ~= "string" or not is_version(number) then
      errors.raise(
        "ParseError",
        'the marker "$version" takes a whole number from 1, or one by type'
      )
    end
    all[current_key(registry, key)] = number
  end
  return all
end

local function is_of_absent_module(registry, key)
  local module = key:match("@(.*)$")
  return module and not registry.index.modules[module] and module ~= "dev"
end

-- What to store, or nil for nothing.
---@param registry moonstow.Registry
---@param owner moonstow.Definition
---@param stored? any What was loaded. It gives the versions of the modules that are absent.
---@return integer|table<string, integer>|nil
function versions.to_store(registry, owner, stored)
  local all = {}
  for key, number in pairs(by_key(registry, owner, stored)) do
    all[key] = is_of_absent_module(registry, key) and number or nil
  end
  for _, declared in ipairs(owner.versions or NONE) do
    all[declared.key] = declared.version
  end
  local first = next(all)
  return first == owner.type and not next(all, first) and all[first] or first and all
end

-- A stored `$version` less what these modules count.
---@param stored any
---@param modules table<string, true>
---@return any
function versions.without(stored, modules)
  if type(stored) ~= "table" then
    return stored
  end
  local rest = {}
  for key, number in pairs(stored) do
    rest[key] = not modules[tostring(key):match("@(.*)$") or false] and number or nil
  end
  return rest
end

local function check_not_later(registry, owner, stored)
  local declared = {}
  for _, one in ipairs(owner.versions or NONE) do
    declared[one.key] = one
  end
  for key, number in pairs(stored) do
    local one = declared[key] or { version = 1, module = key:match("@(.*)$") or owner.module }
    if number > one.version and not is_of_absent_module(registry, key) then
      local format = "this %s is of version %d, and the module '%s' reads up to version %d"
      local name = wording.shown(key)
      errors.raise_from(one.module, "VersionTooNew", format, name, number, one.module, one.version)
    end
  end
end

-- The owner's only count of versions, if that is its own type's and `stored` is a number of it.
-- Most instances are so, and need no table by key.
local function sole_version(owner, stored)
  local all = owner.versions or NONE
  local only = not all[2] and all[1]
  return only
    and only.key == owner.type
    and (stored == nil or is_version(stored) and stored <= only.version)
    and only
end

-- Raises if it is later.
---@param registry moonstow.Registry
---@param owner moonstow.Definition
---@param stored any
---@return boolean
function versions.is_current(registry, owner, stored)
  local only = sole_version(owner, stored)
  if only then
    return (stored or 1) == only.version
  end
  local all = by_key(registry, owner, stored)
  check_not_later(registry, owner, all)
  for _, declared in ipairs(owner.versions or NONE) do
    if (all[declared.key] or 1) < declared.version then
      return false
    end
  end
  return true
end

local function run_step(declared, from, data)
  local step, err, code = declared.migrations[from], "is missing", nil
  if step then
    local ok, result, reason = pcall(step, data)
    if ok and (result or type(result) ~= "nil") then
      return result
    elseif ok then
      err = reason and "failed: " .. tostring(reason) or "returned no data"
    else
      err, code = errors.read(result)
      err = "raised: " .. err
    end
  end
  local format = "cannot migrate %s from version %d to %d: migrations[%d] %s"
  code = code == "LimitExceeded" and code or "MigrationFailed"
  errors.raise_from(declared.module, code, format, declared.key, from, from + 1, from, err)
end

-- The stored members that a subclass adds to the base that has this version.
local function added_members(registry, owner, declared, data)
  local base = declared.key ~= owner.type and registry:resolve(declared.key)
  local added = {}
  for _, field in ipairs(base and type(data) == "table" and owner.fields or NONE) do
    added[field.name] = data[field.name]
  end
  for _, field in ipairs(base and base.fields or NONE) do
    added[field.name] = nil
  end
  return added
end

local function replace_members(instance, members)
  for key in next, instance do
    if members[key] == nil then
      instance[key] = nil
    end
  end
  for key, value in pairs(members) do
    instance[key] = value
  end
end

local function run_steps_by_key(registry, owner, stored, data)
  local from = by_key(registry, owner, stored)
  for _, declared in ipairs(owner.versions or NONE) do
    -- A base's step that builds a new table does not know of them.
    local added = added_members(registry, owner, declared, data)
    for version = from[declared.key] or 1, declared.version - 1 do
      data = run_step(declared, version, data)
    end
    data = next(added) and type(data) == "table" and tables.copy(added, data) or data
  end
  return data, versions.to_store(registry, owner, stored)
end

local NOT_MEMBERS = "cannot migrate %s: expected a table of its members from the last step, found "
  .. "%s; to replace an instance, use the migration of its holder or of the slot"

-- The members of an instance whose data a step has given. Only `read` takes a `$value`.
local function members_for(registry, owner, data, old_value)
  local is_table = type(data) == "table"
  local is_whole = not is_table or stored_data.has_any(data, WHOLE)
  local name = is_table and data["$type"]
  if owner.read then
    local is_value = not is_table or name or data["$meta"] or rawequal(data, old_value)
    return (is_value or is_whole and data["$value"] == nil) and { ["$value"] = data } or data
  elseif is_whole or name and registry:current_name(tostring(name)) ~= owner.type then
    local found = name and "the type " .. wording.shown(tostring(name)) or "a single value"
    errors.raise_from(owner.module, "MigrationFailed", NOT_MEMBERS, owner.type, found)
  elseif name or data["$meta"] then
    data = tables.raw_copy(data)
    data["$type"], data["$meta"] = nil, nil
  end
  return data
end

-- Brings an instance's plain data up to date, in place.
---@param registry moonstow.Registry
---@param owner moonstow.Definition
---@param instance table With what `write` gave as `$value`, if that is no table of members.
---@return table? result What the steps gave, if its members are now the instance's.
function versions.migrate(registry, owner, instance)
  local stored, data, hidden = instance["$version"], instance["$value"], {}
  for key, value in next, instance do
    if HIDDEN[key] then
      hidden[key], instance[key] = value, nil
    end
  end
  -- A step may put what it is given inside its result, which is to become the shared table.
  local draft = data == nil and tables.raw_copy(instance) or nil
  data = draft or data
  local only = sole_version(owner, stored)
  if only then
    hidden["$version"] = only.version
    for from = stored or 1, only.version - 1 do
      data = run_step(only, from, data)
    end
  else
    data, hidden["$version"] = run_steps_by_key(registry, owner, stored, data)
  end
  local members = members_for(registry, owner, data, instance["$value"])
  hidden["$numeric"] = stored_data.numeric_after(instance, members, hidden["$numeric"])
  replace_members(instance, members)
  instance["$version"] = nil
  tables.assign(instance, hidden)
  return rawequal(members, data) and data or nil
end

-- A function that does the same for an instance's members alone, which nothing else holds. It gives
-- a table that nothing else does, and then what `migrate` gives.
---@param registry moonstow.Registry
---@param owner moonstow.Definition It has just its own type's count of versions.
---@return fun(members: table, stored: integer): table, table?
function versions.members_migration(registry, owner)
  local only = owner.versions[1]
  local last_step = only.version - 1
  return function(members, stored)
    local data = members
    for from = stored, last_step do
      data = run_step(only, from, data)
    end
    local is_same = rawequal(data, members)
    if is_same and not (members["$type"] or members["$object"] or members["$resource"]) then
      members["$version"] = nil
      return members
    end
    local given = members_for(registry, owner, data)
    members = tables.raw_copy(given)
    members["$version"] = nil
    return members, rawequal(given, data) and data or nil
  end
end

return versions
