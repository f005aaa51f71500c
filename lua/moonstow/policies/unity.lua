-- The rules of Unity's built-in serializer.
local access = require "moonstow.policies.access"
local default = require "moonstow.policies.default"
local members = require "moonstow.policies.members"
local version = require "moonstow.base.version"

local unity = { exact = true }

local ENGINE_OBJECT = "it refers to an engine object"
local UNSUPPORTED = {
  any = "a field of any type needs polymorphism",
  asset = ENGINE_OBJECT,
  datetime = "a datetime is not serializable",
  map = "a map is a generic type",
  ref = ENGINE_OBJECT,
}

local function drops_enum(underlying, world)
  if underlying == "long" or underlying == "ulong" then
    return ("an enum over %s is not supported"):format(underlying)
  end
  local old = world.unity_version and not version.at_least(world.unity_version, "5.6")
  if old and underlying ~= "byte" and underlying ~= "int" then
    return ("an enum over %s needs Unity 5.6"):format(underlying)
  end
  return nil
end

local function stores_generics(world)
  return world.unity_version and version.at_least(world.unity_version, "2020.1")
end

local function drops_type(name, world)
  local traits = world.traits(name)
  if not traits then
    return ("%s is not serializable: it has no converter"):format(name)
  elseif traits.component or name == "Texture2D" then
    return ENGINE_OBJECT
  elseif not traits.class then
    return nil
  elseif traits.class.abstract then
    return ("%s is abstract, which needs polymorphism"):format(name)
  elseif traits.class.generic and not stores_generics(world) then
    return ("%s is a generic type"):format(name)
  elseif not traits.class.serializable then
    return ("%s is not marked serializable"):format(name)
  end
  return nil
end

local function drops_kind(kind, world)
  if kind.kind == "list" then
    return drops_kind(kind.of, world)
  elseif kind.type then
    return drops_type(kind.type, world)
  elseif kind.values then
    return drops_enum(kind.underlying or "int", world)
  end
  return UNSUPPORTED[kind.kind]
end

---@param field moonstow.Field
---@param world moonstow.World
---@return string? reason
function unity.drops_field(field, world)
  if field.readonly then
    return "it is readonly"
  elseif field.property then
    return "it is a property"
  end
  return access.drops_field(field)
    or default.drops_field(field)
    or not field.required and drops_kind(field, world)
    or nil
end

---@param name any
---@param value any
---@param world moonstow.World
---@param is_engine_object fun(value: any): boolean
---@return string? reason
function unity.drops_member(name, value, world, is_engine_object)
  if access.is_private_name(name) then
    return "it is private"
  end
  return members.search(value, world, is_engine_object, function(object, type_name)
    if is_engine_object(object) then
      return ENGINE_OBJECT
    elseif not type_name then
      return ("a %s with no converter is not serializable"):format(type(object))
    end
    return drops_type(type_name, world)
  end)
end

return unity
