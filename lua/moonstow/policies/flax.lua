-- The rules of Flax Engine's script serializer.
local access = require "moonstow.policies.access"
local default = require "moonstow.policies.default"
local members = require "moonstow.policies.members"

local flax = { acyclic = true }

local function drops_kind(kind, world)
  if kind.of then
    return drops_kind(kind.of, world)
  elseif kind.type and not world.traits(kind.type) then
    return ("%s has no converter"):format(kind.type)
  end
  return nil
end

---@param field moonstow.Field
---@param world moonstow.World
---@return string? reason
function flax.drops_field(field, world)
  if field.readonly then
    return "it is readonly"
  elseif field.access == "private" and field.inherited then
    return "it is an inherited private member"
  end
  return access.drops_field(field) or drops_kind(field, world) or default.drops_field(field)
end

---@param name any
---@param value any
---@param world moonstow.World
---@param is_engine_object fun(value: any): boolean
---@return string? reason
function flax.drops_member(name, value, world, is_engine_object)
  if access.is_private_name(name) then
    return "it is private"
  end
  return members.search(value, world, is_engine_object, function(object, type_name)
    if not is_engine_object(object) and not world.traits(type_name) then
      return ("%s has no converter"):format(type_name or ("a " .. type(object)))
    end
  end)
end

return flax
