-- Reads the `fields` of a converter or class.
local access = require "moonstow.policies.access"
local check = require "moonstow.declare.check"
local defaults = require "moonstow.declare.defaults"
local kinds = require "moonstow.declare.kinds"
local script_error = require "moonstow.declare.script_error"
local tables = require "moonstow.base.tables"

---@class moonstow.Field: moonstow.Kind
---@field is_stock? true
---@field yields? true Its default is only for a member that is nil.
---@field name string
---@field place moonstow.Place
---@field get? string|function
---@field set? string|function
---@field was? { name: string, convert?: function }[] One with `convert` may have its own name.
---@field default? fun(): any Gives a fresh copy of the declared value.
---@field optional? boolean
---@field editor_only? boolean
---@field write_only? boolean
---@field write_if? function
---@field apply_if? function
---@field access "public"|"protected"|"private"
---@field serialize? boolean
---@field static? boolean
---@field readonly? boolean
---@field const? boolean
---@field required? boolean A binding forbids the policy to leave it out for its type.
---@field property? boolean
---@field inherited? boolean It comes from a base class.
---@field added_by? string The mod that has added it to another's type with `extends`.

local fields = {}

local NONE = tables.NONE
local DOLLAR = ("$"):byte()
local OWN_OPTIONS = {
  get = "string|function",
  set = "string|function",
  was = "string|table",
  default = "any",
  optional = "boolean",
  editor_only = "boolean",
  write_only = "boolean",
  write_if = "function",
  apply_if = "function",
  access = "string",
  serialize = "boolean",
  static = "boolean",
  readonly = "boolean",
  const = "boolean",
  property = "boolean",
}
local OPTIONS = tables.copy(OWN_OPTIONS, kinds.OPTIONS)
local ACCESS = tables.set { "public", "protected", "private" }

local function read_former_names(given, own_name, place)
  local plain, converted = {}, {}
  for key, value in pairs(type(given) == "table" and given or { given }) do
    if type(key) ~= "string" then
      plain[key] = value
    elseif type(value) == "function" then
      converted[key] = value
    else
      script_error.at_key(place, "was", "'was': '%s' should be a function of the old value", key)
    end
  end
  local former = {}
  for _, name in ipairs(check.names(plain, place, "was")) do
    former[#former + 1] = name ~= own_name and { name = name } or nil
  end
  for _, name in ipairs(tables.sorted_keys(converted)) do
    former[#former + 1] = { name = name, convert = converted[name] }
  end
  return former
end

-- Whether an entry is only a name and a kind, as most are.
local function is_bare(entry)
  for key in pairs(entry) do
    if key ~= 1 and key ~= 2 then
      return false
    end
  end
  return true
end

local function read_options(field, entry, place)
  check.choice(entry.access, ACCESS, place, "access")
  for option, value in pairs(entry) do
    if OWN_OPTIONS[option] and option ~= "optional" then
      field[option] = value
    end
  end
  field.optional = entry.optional or field.optional
  field.was = entry.was and read_former_names(entry.was, field.name, place)
  field.default = type(entry.default) ~= "nil" and defaults.read(entry.default, field) or nil
end

local function read_field(entry, place)
  local name, has_options = entry[1], not is_bare(entry)
  if name:byte() == DOLLAR then
    script_error.raise(place, "names that start with '$' are reserved")
  elseif has_options then
    check.keys(entry, OPTIONS, place, "option", 2)
  end
  if type(entry[2]) ~= "string" then
    script_error.raise(place, 'expected a kind after the name, such as "float" or "any"')
  end
  local field = {
    name = name,
    place = place,
    kind = entry[2],
    access = entry.access or (access.is_private_name(name) and "private" or "public"),
    optional = entry[2] == "ref" or entry[2] == "any" or nil,
  }
  kinds.read(field, entry[2], has_options and entry or NONE)
  if has_options then
    read_options(field, entry, place)
  end
  return field
end

---@param entries table
---@param owner moonstow.Place
---@return moonstow.Field[]
function fields.read(entries, owner)
  if not tables.is_list(entries) then
    script_error.at_key(
      owner,
      "fields",
      "'fields' should be a list of { name, kind }, with no gaps"
    )
  end
  local list, seen = {}, {}
  for i, entry in ipairs(entries) do
    if type(entry) ~= "table" or type(entry[1]) ~= "string" or entry[1] == "" then
      script_error.at_key(owner, "fields", 'field %d should look like { "speed", "float" }', i)
    end
    local name = entry[1]
    if seen[name] then
      script_error.raise(script_error.place(seen[name], "repeat", name), "duplicate field")
    end
    seen[name] = script_error.place(owner, "field", name)
    list[i] = read_field(entry, seen[name])
  end
  return list
end

-- `first` and then `second`, where a field named in both takes its first position and second form.
---@param first moonstow.Field[]?
---@param second moonstow.Field[]?
---@return moonstow.Field[]
function fields.join(first, second)
  local joined, position = {}, {}
  for _, list in ipairs { first or {}, second or {} } do
    for _, field in ipairs(list) do
      position[field.name] = position[field.name] or #joined + 1
      joined[position[field.name]] = field
    end
  end
  return joined
end

return fields
