-- Tells a person what the rules will do: `describe`, `explain`, and the list of all types.
local binding = require "moonstow.declare.binding"
local definition = require "moonstow.rules.definition"
local errors = require "moonstow.base.errors"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local policies = require "moonstow.policies.all"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"

---@class moonstow.Origin
---@field type string
---@field module string
---@field script? string

---@class moonstow.Description: moonstow.Origin
---@field fields string[]
---@field shadows moonstow.Origin[] The converters that it beats, best first.
---@field missing? string[]
---@field patches? { module: string, fields: string[] }[]

---@class moonstow.Verdict
---@field name string
---@field stored boolean
---@field reason string

local report = {}

local function subject(registry, given)
  if type(given) == "string" then
    return given, nil
  end
  return registry:type_of(given), given
end

local function missing_from(registry, object, fields)
  local function has(name)
    local found, value = pcall(registry.settings.library.member, object, name)
    return member.in_struct(object, name) or (found and type(value) ~= "nil")
  end
  local missing = {}
  for _, field in ipairs(fields) do
    field = field.declared or field
    local has_getter = type(field.get) == "function" or (field.get and has(field.get))
    if not has_getter and not has(field.name) then
      missing[#missing + 1] = field.name
    end
  end
  return missing
end

local function names_of(fields)
  local names = {}
  for i, field in ipairs(fields or {}) do
    names[i] = field.name
  end
  return names
end

local function shadowed(registry, name)
  local origins = {}
  for _, entry in ipairs(registry.index:candidates(name)) do
    if registry.inheritance:whole(entry) then
      origins[#origins + 1] =
        { type = entry.converter.type, module = entry.module, script = entry.script }
    end
  end
  table.remove(origins, 1)
  return origins
end

---@param registry moonstow.Registry
---@param given any The name of a type, or an object.
---@return moonstow.Description?
function report.describe(registry, given)
  local name, object = subject(registry, given)
  local found = name and registry:resolve(name)
  if not found then
    return nil
  end
  local patches = found.patches and {}
  for i, patch in ipairs(found.patches or {}) do
    patches[i] = { module = patch.module, fields = names_of(patch.fields) }
  end
  return {
    type = name,
    module = found.module,
    script = found.script,
    fields = names_of(found.fields),
    patches = patches,
    shadows = shadowed(registry, name),
    missing = object and missing_from(registry, object, found.fields or {}),
  }
end

local function verdict(name, reason, policy)
  local stored = ("the %s policy stores it"):format(policy)
  return { name = name, stored = reason == nil, reason = reason or stored }
end

local function drops_member(registry, whole, object, name, policy)
  local drops = policies[policy].drops_member
  if whole.skip and whole.skip[name] then
    return "it is listed in skip"
  elseif binding.points_at_class(object[name], native.metatable(object)) then
    return "it points at its own class"
  end
  return drops
    and drops(name, object[name], registry.world, function(value)
      local traits = registry.world.traits((registry:type_of(value)))
      return traits and traits.component
    end)
end

-- An open class has no list of members, but an instance does.
local function explain_members(verdicts, registry, whole, object, policy)
  local names = tables.copy(not object and whole.skip or nil)
  for name in next, object or {} do
    names[name] = type(name) == "string" or nil
  end
  for _, declared in ipairs(verdicts) do
    names[declared.name] = nil
  end
  for _, name in ipairs(tables.sorted_keys(names)) do
    local reason = drops_member(registry, whole, object, name, policy)
    verdicts[#verdicts + 1] = verdict(name, reason, policy)
  end
end

local function verdicts_for(registry, whole, object, policy)
  local verdicts = {}
  for i, field in ipairs(whole.fields or {}) do
    verdicts[i] =
      verdict(field.name, definition.drops_field(registry, whole, field, policy), policy)
  end
  if whole.open then
    explain_members(verdicts, registry, whole, type(object) == "table" and object or nil, policy)
  end
  return verdicts
end

---@param registry moonstow.Registry
---@param given any The name of a type, or an object.
---@param policy string? By default, the one that the type is saved under.
---@return moonstow.Verdict[]?, string?, moonstow.Details?
function report.explain(registry, given, policy)
  if policy ~= nil and not policies[policy] then
    local hint = spelling.hint(policy, policies)
    return errors.fail("InvalidArgument", "unknown policy '%s'%s", tostring(policy), hint)
  end
  local name, object = subject(registry, given)
  if not name then
    return errors.fail(
      "InvalidArgument",
      "expected a type or an object of one, found %s",
      type(given)
    )
  end
  local _, whole = registry.inheritance:winner(name)
  if not whole then
    return errors.fail(
      "TypeUnavailable",
      "no converter for '%s'%s",
      name,
      registry.index:hint(name)
    )
  end
  whole = definition.reflected(registry, name, whole)
  local effective = policy or definition.policy_of(whole, registry.settings.policy) or "default"
  return verdicts_for(registry, whole, object, effective)
end

-- A description of every type that has a converter, in name order.
---@param registry moonstow.Registry
---@return moonstow.Description[]
function report.types(registry)
  local descriptions = {}
  for _, name in ipairs(tables.sorted_keys(registry.index:names())) do
    descriptions[#descriptions + 1] = report.describe(registry, name)
  end
  return descriptions
end

return report
