-- Applies a policy to a type's winning converter, which gives all that a plan needs to know.
local policies = require "moonstow.policies.all"
local tables = require "moonstow.base.tables"
local values = require "moonstow.rules.values"

---@class moonstow.Definition
---@field type string The name asked for, also when a base's converter serves it.
---@field module string
---@field script? string
---@field fields? moonstow.Field[]
---@field write? function
---@field read? function
---@field after_load? function
---@field value? boolean
---@field component? boolean It can only be populated.
---@field create? function
---@field metatable? table In place of `create`: an instance is an empty table with this.
---@field abstract? boolean
---@field merge? boolean
---@field callbacks? boolean
---@field acyclic? boolean
---@field policy? string To hand on to the classes that an open instance holds.
---@field open? boolean
---@field skip? table<string, true>
---@field renamed? table<string, string>
---@field filter? fun(name: any, value: any, is_engine_object: fun(value: any): boolean): boolean

local definition = {}

-- The name of the policy that holds for `whole`, or nil if it is a converter with none.
---@param whole moonstow.Whole
---@param fallback string
---@return string?
function definition.policy_of(whole, fallback)
  return whole.policy or (whole.governed and fallback or nil)
end

-- Why `field` is left out, or nil if it is stored.
---@param registry moonstow.Registry
---@param whole moonstow.Whole
---@param field moonstow.Field
---@param policy string?
---@return string?
function definition.drops_field(registry, whole, field, policy)
  if whole.skip and whole.skip[field.name] then
    return "it is listed in skip"
  elseif field.editor_only and not registry.settings.editor then
    return "it is editor_only"
  end
  return policies[policy or "default"].drops_field(field, registry.world)
end

-- How instances come to be: the `value`, `component`, `create` and `metatable` of a definition.
---@param registry moonstow.Registry
---@param name string
---@param whole moonstow.Whole
---@return table
function definition.making(registry, name, whole)
  local class = registry.index.classes[name]
  if whole.behaviour or whole.component or (class and class.behaviour) then
    return { component = true }
  end
  local bound = registry:binding(name) or {}
  local metatable = class and not bound.create and bound.metatable or nil
  local create = bound.create
  -- A base's `create` makes the base, so the subclass's own way comes first.
  if whole.create and (whole.type == name or not (create or metatable)) then
    create, metatable = whole.create, nil
  end
  local value = values.is_value(whole, registry.inheritance) or nil
  if not (create or metatable or value or whole.read) then
    create = not bound.type and values.stock_create(whole) or nil
    return { create = create, component = not create or nil }
  end
  return { create = create, metatable = metatable, value = value }
end

local function under_policy(kind, policy)
  local copy = tables.copy(kind)
  copy.policy = policy
  copy.exact = kind.type and policies[policy].exact
  copy.of = kind.of and under_policy(kind.of, policy)
  return copy
end

local function stored_fields(registry, whole, policy)
  local stored = {}
  for _, field in ipairs(whole.fields) do
    if not definition.drops_field(registry, whole, field, policy) then
      stored[#stored + 1] = policy and under_policy(field, policy) or field
    end
  end
  return stored
end

-- What the bases of an open class declare still decides about those members.
local function open_up(result, registry, whole, policy)
  local skip, renamed = tables.copy(whole.skip), tables.copy(whole.renamed)
  local declared = {}
  for _, field in ipairs(whole.fields or {}) do
    declared[field.name] = true
    skip[field.name] = definition.drops_field(registry, whole, field, policy) and true
    for _, former in ipairs(field.was or {}) do
      renamed[former.name] = renamed[former.name] or (not former.convert and field.name or nil)
    end
  end
  result.open, result.skip, result.renamed = true, skip, renamed
  local drops, world = policies[policy or "default"].drops_member, registry.world
  result.filter = drops
    and function(name, value, is_engine_object)
      return declared[name] or not drops(name, value, world, is_engine_object)
    end
end

---@param registry moonstow.Registry
---@param name string
---@param entry moonstow.Entry
---@param whole moonstow.Whole
---@param policy string?
---@return moonstow.Definition
function definition.new(registry, name, entry, whole, policy)
  local class = registry.index.classes[name]
  local result = tables.assign(definition.making(registry, name, whole), {
    type = name,
    module = entry.module,
    script = entry.script,
    write = whole.write,
    read = whole.read,
    after_load = whole.after_load,
    merge = whole.merge,
    abstract = class and class.class.abstract,
    callbacks = (class or whole.governed or whole.behaviour) and true,
    policy = policy,
    acyclic = policy and policies[policy].acyclic,
  })
  if whole.open then
    open_up(result, registry, whole, policy)
  elseif not whole.write then
    result.fields = stored_fields(registry, whole, policy)
  end
  return result
end

return definition
