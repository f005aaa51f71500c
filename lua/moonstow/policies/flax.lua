-- The rules of Flax Engine's script serializer.
local default = require "moonstow.policies.default"
local fields = require "moonstow.declare.fields"
local kinds = require "moonstow.declare.kinds"
local members = require "moonstow.policies.members"

local flax = { acyclic = true }

function flax.drops_field(field, world)
  local type_name = kinds.element(field).type
  if field.readonly then
    return "it is readonly"
  elseif field.access == "private" and field.inherited then
    return "it is an inherited private member"
  elseif field.access ~= "public" and field.serialize == nil then
    return ("it is %s and not marked serialize"):format(field.access)
  elseif type_name and not world.traits(type_name) then
    return ("%s has no converter"):format(type_name)
  end
  return default.drops_field(field)
end

function flax.drops_member(name, value, world, is_engine_object)
  if fields.is_private_name(name) then
    return "it is private"
  end
  return members.search(value, world, is_engine_object, function(object, type_name)
    if not is_engine_object(object) and not world.traits(type_name) then
      return ("%s has no converter"):format(type_name or ("a " .. type(object)))
    end
  end)
end

return flax
