-- Reads what a field holds: "int", { "list", of = "Vector3" }, { "enum", values = { ... } }.
local check = require "moonstow.declare.check"
local script_error = require "moonstow.declare.script_error"
local tables = require "moonstow.base.tables"

---@class moonstow.Kind
---@field kind string A built-in kind, or "type".
---@field type? string
---@field of? moonstow.Kind
---@field values? table<string, integer>
---@field aliases? table<string, integer>
---@field as_number? boolean
---@field keep_number? boolean It loads as a number, also where there is no live value.
---@field underlying? string
---@field asset_type? string
---@field policy? string The policy of the class that holds it.
---@field exact? boolean An instance of a subclass is stored and loaded as `type` itself.

local kinds = {}

-- stylua: ignore
kinds.BUILT_IN = tables.set {
  "bool", "int", "uint", "mask", "float", "double", "string", "bytes", "datetime",
  "enum", "flags", "asset", "ref", "list", "map", "any",
}

kinds.OPTIONS = {
  of = "string|table",
  values = "table",
  aliases = "table",
  as_number = "boolean",
  keep_number = "boolean",
  underlying = "string",
  asset_type = "string",
}

local UNDERLYING = tables.set { "byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong" }
local NAMED = { enum = true, flags = true }
local ELEMENT_OPTIONS = {
  values = NAMED,
  aliases = NAMED,
  as_number = NAMED,
  keep_number = NAMED,
  underlying = NAMED,
  asset_type = { asset = true },
}
local MAX_NESTING = 32

local function read_numbers(given, place, key)
  for name, number in pairs(given) do
    if type(name) ~= "string" or type(number) ~= "number" or number % 1 ~= 0 then
      script_error.at_key(place, key, "'%s' maps names to integers, as in { Off = 0, On = 1 }", key)
    end
  end
  return tables.copy(given)
end

local function read_element(kind, name, given, place)
  kind.kind = kinds.BUILT_IN[name] and name or "type"
  if kind.kind == "type" then
    kind.type = name
  end
  for option, value in pairs(given) do
    local suits = ELEMENT_OPTIONS[option]
    if suits and kind.kind ~= "type" and not suits[name] then
      local format = "option '%s' does not apply to the kind '%s'"
      script_error.at_key(place, option, format, option, name)
    elseif suits then
      kind[option] = value
    end
  end
  if NAMED[name] then
    if not given.values then
      script_error.raise(place, "the kind '%s' needs 'values', as in { Off = 0, On = 1 }", name)
    end
    kind.values = read_numbers(given.values, place, "values")
    kind.aliases = given.aliases and read_numbers(given.aliases, place, "aliases")
    check.choice(given.underlying, UNDERLYING, place, "underlying")
  end
  return kind
end

local function unpack_spec(spec, place)
  if type(spec) == "string" then
    return spec, {}
  elseif type(spec) ~= "table" or type(spec[1]) ~= "string" then
    script_error.raise(place, 'expected a kind, such as "int" or { "list", of = "int" }')
  end
  check.keys(spec, kinds.OPTIONS, place, "option", 1)
  return spec[1], spec
end

local function read(kind, name, given, place, depth)
  if name ~= "list" and name ~= "map" then
    if given.of and kinds.BUILT_IN[name] then
      script_error.at_key(place, "of", "option 'of' does not apply to the kind '%s'", name)
    end
    return read_element(kind, name, given, place)
  elseif not given.of then
    script_error.raise(place, "the kind '%s' needs 'of', as in of = \"int\" or of = \"any\"", name)
  elseif depth > MAX_NESTING then
    script_error.at_key(place, "of", "'of' nests more than %d deep", MAX_NESTING)
  end
  -- Options beside `of` describe the elements.
  local element, own = unpack_spec(given.of, place)
  local handed_down = tables.copy(given)
  handed_down.of = nil
  kind.kind, kind.of = name, read({}, element, tables.assign(handed_down, own), place, depth + 1)
  return kind
end

-- Gives a field the kind `name`, with its options taken from `given`, whose keys are checked.
---@param field moonstow.Field
---@param name string
---@param given table
function kinds.read(field, name, given)
  read(field, name, given, field.place, 1)
end

local function read_spec(spec)
  local name, given = unpack_spec(spec)
  return read({}, name, given, nil, 1)
end

-- The kind that a name stands for, or a table such as `of` takes. Raises text if it is wrong.
---@param spec any
---@return moonstow.Kind
function kinds.parse(spec)
  return script_error.surface(read_spec, spec)
end

-- What is inside all the lists and maps of `kind`.
---@param kind moonstow.Kind
---@return moonstow.Kind
function kinds.element(kind)
  return kind.of and kinds.element(kind.of) or kind
end

local function numbers_signature(numbers)
  local parts = {}
  for name, number in pairs(numbers or {}) do
    parts[#parts + 1] = ("%q=%.0f"):format(name, number)
  end
  table.sort(parts)
  return table.concat(parts)
end

-- The same text for kinds that mean the same.
---@param kind moonstow.Kind
---@return string
function kinds.signature(kind)
  return ("%s %q %q %s %s {%s} {%s} (%s)"):format(
    kind.kind,
    kind.type or "",
    kind.asset_type or "",
    tostring(kind.as_number),
    tostring(kind.keep_number),
    numbers_signature(kind.values),
    numbers_signature(kind.aliases),
    kind.of and kinds.signature(kind.of) or ""
  )
end

---@param name any
---@param place moonstow.Place?
function kinds.check_type_name(name, place)
  if type(name) ~= "string" or name == "" then
    script_error.raise(
      place,
      "expected the name of a type, found %s",
      name == "" and '""' or type(name)
    )
  elseif kinds.BUILT_IN[name] or name == "Scene" then
    script_error.raise(place, "the name '%s' is reserved", name)
  elseif name:find("^%$") or name:find("#", 1, true) then
    script_error.raise(place, "the name of a type cannot start with '$' or contain '#': '%s'", name)
  end
end

return kinds
