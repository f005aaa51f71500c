-- Reads what a converter, class or patch says of its past: versions, former names, removed fields.
local check = require "moonstow.declare.check"
local script_error = require "moonstow.declare.script_error"
local tables = require "moonstow.base.tables"

local versions = {}

versions.KEYS = { version = "integer", migrations = "table", removed = "string|table" }

local MAX_VERSION = 2 ^ 31 - 1

---@param value any
---@return boolean
function versions.is_valid(value)
  return type(value) == "number" and value % 1 == 0 and value >= 1 and value <= MAX_VERSION
end

local function read_migrations(given, version, place)
  local function refuse(format, ...)
    script_error.at_key(place, "migrations", format, ...)
  end
  for from, step in pairs(given) do
    if not versions.is_valid(from) then
      refuse("'migrations': expected a version from 1 on as a key, found '%s'", tostring(from))
    elseif type(step) ~= "function" then
      refuse("migrations[%d]: expected a function, found %s", from, type(step))
    elseif from >= version then
      refuse("migrations[%d] leads to version %d, but 'version' is %d", from, from + 1, version)
    end
  end
  return tables.copy(given)
end

local function read_removed(given, result)
  local removed = tables.set(check.names(given, result.place, "removed"))
  for _, field in ipairs(result.fields or {}) do
    if removed[field.name] then
      script_error.raise(field.place, "it is also listed in 'removed'")
    end
    for _, former in ipairs(field.was or {}) do
      if removed[former.name] then
        script_error.raise(field.place, "its former name '%s' is listed in 'removed'", former.name)
      end
    end
  end
  return removed
end

-- Adds the `KEYS` of `given`, whose types are already checked, to `result`.
---@param result moonstow.Converter
---@param given table
function versions.read(result, given)
  local version, place = given.version or 1, result.place
  if not versions.is_valid(version) then
    script_error.at_key(place, "version", "'version' counts from 1 to %d", MAX_VERSION)
  end
  result.version = math.floor(version)
  result.migrations = given.migrations and read_migrations(given.migrations, result.version, place)
    or tables.NONE
  result.removed = given.removed and read_removed(given.removed, result)
end

-- `was` lists former names of the type, and maps members of an open one to their former names.
---@param result moonstow.Converter
---@param given any
function versions.read_was(result, given)
  if not given then
    result.former_names = tables.NONE
    return
  end
  local former_names, renamed, place = {}, {}, result.place
  for key, value in pairs(type(given) == "table" and given or { given }) do
    if type(key) == "string" then
      for _, former in ipairs(check.names(value, place, "was")) do
        renamed[former] = key
      end
    else
      former_names[key] = value
    end
  end
  result.former_names = check.names(former_names, place, "was")
  result.renamed = next(renamed) and renamed
  if result.renamed and result.fields then
    script_error.raise(place, "with 'fields', a member's former name goes in its field's 'was'")
  elseif result.renamed and not result.open then
    script_error.at_key(place, "was", "only an open type's 'was' can rename members")
  end
end

return versions
