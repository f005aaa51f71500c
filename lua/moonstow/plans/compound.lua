-- Loads a value type that is more than a row of real numbers, such as Bounds. It follows the rules
-- by which C loads the others.
local complaints = require "moonstow.plans.complaints"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local compound = {}

local function stored_under(field, data)
  if type(data[field.name]) ~= "nil" then
    return field.name
  end
  for _, former in ipairs(field.was or {}) do
    if type(data[former.name]) ~= "nil" then
      return former.name, former.convert
    end
  end
  return nil
end

local function zero(field, registry)
  local definition = field.type and registry:resolve(field.type)
  if not definition then
    return field.kind == "int" and 0 or 0.0
  end
  local value = native.values[field.type] and native.values[field.type]() or {}
  for _, inner in ipairs(definition.fields or {}) do
    value[inner.name] = zero(inner, registry)
  end
  return value
end

local function is_ours(value, name)
  local construct = native.values[name]
  return construct and rawequal(native.metatable(value), native.metatable(construct()))
end

-- The object to fill: a new one in the form of `live`, or `live` itself if none can be made.
---@param plan moonstow.PlanDescription
---@param live any
---@param members table For `create`.
---@param ctx moonstow.Context
---@return any
function compound.blank_like(plan, live, members, ctx)
  local metatable = native.metatable(live)
  local proxy = metatable
    and metatable.__newindex
    and type(live) == "table"
    and rawget(live, plan.fields[1].name) == nil
  if type(live) == "table" and not (metatable and (plan.create or proxy)) then
    return setmetatable(tables.copy(live), metatable)
  elseif plan.ours and is_ours(live, plan.type) then
    return native.values[plan.type]()
  elseif plan.create then
    return complaints.created(plan, plan.create(members, ctx))
  elseif type(live) == "nil" and plan.ours then
    return native.values[plan.type]()
  end
  return live or setmetatable({}, plan.metatable)
end

-- The members that the value is to have, whether the data has any, and whether any is new.
local function read_members(fields, data, live, ctx, registry)
  local members, present, changed = {}, false, false
  for _, field in ipairs(type(data) == "table" and fields or {}) do
    local old = member.get(live, field.name)
    local key, convert = stored_under(field, data)
    local value = key and ctx:get(data, key, field, not convert and old or nil)
    if type(value) ~= "nil" and convert then
      value = convert(value)
    end
    members[field.name] = value or old or zero(field, registry)
    present = present or key ~= nil
    changed = changed or not rawequal(members[field.name], old)
  end
  return members, present, changed
end

-- The `read` function for such a type.
---@param plan moonstow.PlanDescription
---@param registry moonstow.Registry
---@return function
function compound.reader(plan, registry)
  local fields = plan.definition.fields or {}
  return function(data, live, ctx, in_place)
    local members, present, changed = read_members(fields, data, live, ctx, registry)
    if not present then
      return nil, ("expected %s, found none of its members"):format(plan.expected)
    elseif not changed and type(live) == "table" then
      return live
    end
    local value = in_place and live or compound.blank_like(plan, live, members, ctx)
    for _, field in ipairs(fields) do
      value[field.name] = members[field.name]
    end
    return value
  end
end

return compound
