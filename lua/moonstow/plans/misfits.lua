-- Tells when a field list is plainly not that of an object, so that a save would lose its data.
-- Each test errs towards saving, since a save that fails is a loss too.
local defaults = require "moonstow.declare.defaults"
local errors = require "moonstow.base.errors"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local misfits = {}

local MOST_EXTRAS_OF_A_VALUE = 4
local MOST_NAMES_SHOWN = 4

-- Any engine's object may have these, so they say nothing of its type.
local COMMON = { enabled = true, name = true }

-- What tells a stock type that has no field list.
local READ_BY_FUNCTIONS = {
  Animator = { { name = "runtimeAnimatorController" }, { name = "layerCount" }, { name = "Play" } },
}

-- The same for names that differ only in case, underscores and the order of their letters.
local function letters_of(name)
  local letters = {}
  for letter in name:lower():gmatch("[^_]") do
    letters[#letters + 1] = letter:byte()
  end
  table.sort(letters)
  return name:gsub("%D", "") .. ":" .. table.concat(letters, ",") -- `row12` is not `row21`
end

-- The members of a table that hold data, and that its type's rules say nothing of.
---@param definition moonstow.Definition
---@param object table
---@return table<string, any>
local function unstored_members(definition, object)
  local found, declared = {}, definition.declared or tables.NONE
  for name, value in next, object do
    if type(name) == "string" and not declared[name] and type(value) ~= "function" then
      found[name] = value
    end
  end
  return found
end

-- Gives the function that finds a table's member for which `field` is a slip, if it needs one.
---@param definition moonstow.Definition
---@param field moonstow.Field
---@return (fun(object: table): string?)? misspelling
function misfits.misspelling(definition, field)
  if field.get or definition.is_stock or not definition.declared then
    return nil
  end
  return function(object)
    local members, wanted = unstored_members(definition, object), letters_of(field.name)
    for _, name in ipairs(tables.sorted_keys(members)) do
      if letters_of(name) == wanted and defaults.may_hold(field, members[name]) then
        local format = "no %s has the field '%s'; did you mean '%s'? If not, list '%s' in `skip`"
        return format:format(definition.type, field.name, name, name)
      end
    end
    return nil
  end
end

local function has_field(object, field)
  local get = field.get
  if type(member.get(object, field.name)) ~= "nil" then
    return true
  elseif type(get) == "string" then
    return member.get(object, get) ~= nil
  end
  local has_run, value = pcall(get, object)
  return has_run and type(value) ~= "nil"
end

-- Also gives whether a getter may find its field within a member that is a table.
local function has_any_field(fields, object)
  local looks_deeper = false
  for _, field in ipairs(fields) do
    if not COMMON[field.name] and has_field(object, field) then
      return true
    end
    looks_deeper = looks_deeper or type(field.get) == "function"
  end
  return false, looks_deeper
end

local function plain_values(members)
  local names = {}
  for name, value in pairs(members) do
    local sort = type(value)
    names[name] = sort == "number" or sort == "boolean" or sort == "string" or nil
  end
  return tables.sorted_keys(names)
end

local function refuse(definition, names)
  local name = definition.type
  errors.raise(
    "SerializationFailed",
    "this table is named %s, as a stock type is, but is not one, and would lose '%s'%s; "
      .. "declare it with stow:class, or register a converter for %s",
    wording.shown(name),
    table.concat(names, "', '", 1, math.min(#names, MOST_NAMES_SHOWN)),
    #names > MOST_NAMES_SHOWN and " and more" or "",
    name
  )
end

-- For a stock type, the function that raises for a table which only shares its name. That gives
-- whether all tables with the same metatable can be taken for the type.
---@param definition moonstow.Definition
---@param registry moonstow.Registry
---@return (fun(object: table): boolean)?
function misfits.stand_in_checker(definition, registry)
  local fields = definition.fields or READ_BY_FUNCTIONS[definition.type]
  if not (definition.is_stock and fields) then
    return nil
  end
  local identity, accepted = registry.index.identity, tables.weak_keyed()
  return function(object)
    local metatable = native.metatable(object)
    local named = identity.names[metatable] or rawget(metatable, "__name")
    if accepted[metatable] or named ~= definition.type then
      return true
    end
    local members = unstored_members(definition, object)
    members.name, members.enabled = nil, nil
    local values, is_like, looks_deeper = plain_values(members), has_any_field(fields, object)
    local lost = (is_like or looks_deeper) and values or tables.sorted_keys(members)
    -- No engine's component has a position of its own.
    local is_placed = type(members.x) == "number" and type(members.y) == "number"
    local is_outnumbered = definition.value and #values > MOST_EXTRAS_OF_A_VALUE
    if is_placed or is_outnumbered or (lost[1] and not is_like) then
      refuse(definition, lost)
    end
    accepted[metatable] = is_like or nil
    return is_like
  end
end

local MOST_ANCESTORS = 64

-- The members through which class libraries lead from a class to its base.
local LINKS = { "__index", "super", "_base", "__includes", "__instanceDict" }

-- Whether `class` leads to a declared class, or has copied a method of `methods`.
local function derives(class, methods, names)
  local queue, met = { class }, { [class] = true }
  local function meet(value)
    if type(value) == "table" and not met[value] and #queue < MOST_ANCESTORS then
      queue[#queue + 1], met[value] = value, true
    end
  end
  for _, ancestor in ipairs(queue) do
    if names[ancestor] or rawequal(ancestor, methods) then
      return true
    end
    meet(native.metatable(ancestor))
    for _, link in ipairs(LINKS) do
      meet(rawget(ancestor, link))
    end
  end
  for name, method in next, methods do
    if type(method) == "function" and rawequal(rawget(class, name), method) then
      return true
    end
  end
  return false
end

-- A `create` that takes no argument cannot choose a subclass by the data.
local function makes_only_itself(definition, registry)
  local class = registry.index.classes[definition.type]
  local create = definition.create
  local getinfo = member.get(rawget(_G, "debug"), "getinfo")
  local info = create and getinfo and getinfo(create, "u")
  local is_blind = info and info.nparams == 0 and not info.isvararg
  return class and not (definition.component or definition.read) and (not create or is_blind)
end

-- For a class, the function that tells whether a table in a field of its type is of a subclass
-- that nobody has declared.
---@param definition moonstow.Definition
---@param registry moonstow.Registry
---@return (fun(object: table, kind: moonstow.KindDescription): boolean)?
function misfits.slice_checker(definition, registry)
  local own = (registry:binding(definition.type) or tables.NONE).metatable
  if not (own and makes_only_itself(definition, registry)) then
    return nil
  end
  local names, methods = registry.index.identity.names, rawget(own, "__index")
  methods = type(methods) == "table" and methods or own
  return function(object, kind)
    local metatable = native.metatable(object)
    local name = registry:type_of(object)
    if kind.exact or (name and registry:resolve(name)) or names[metatable] then
      return false
    end
    local class = rawget(metatable, "__index")
    if rawequal(class, methods) or names[class or metatable] == definition.type then
      return false -- as with `setmetatable(object, { __index = Class })`
    end
    local is_in_library = type(rawget(object, "class")) == "table"
    class = is_in_library and rawget(object, "class") or class
    return type(class) == "table" and derives(class, methods, names)
  end
end

return misfits
