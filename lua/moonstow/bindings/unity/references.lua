-- The references to Unity's objects in the items of a list. A load fills items by position, so each
-- reference is stored as its object's name, or else it would pass to whichever item lands there.
local values = require "moonstow.bindings.unity.values"

local references = {}

local function name_of(object)
  return object and object.name or ""
end

local function loaded_object_named(types, class, name)
  local found = nil
  local all = types:call_static("UnityEngine.Resources", "FindObjectsOfTypeAll", class.cs_type)
  for _, object in ipairs(types.items(all)) do
    if object.name == name and found then
      return nil
    end
    found = object.name == name and object or found
  end
  return found or types:call_static("UnityEngine.Resources", "Load", name, class.cs_type)
end

-- Makes a declared field store the name of the object that it refers to.
---@param types moonstow.CsTypes
---@param member moonstow.CsMember
---@return table field
function references.field(types, member)
  local field = { member.name, "string", optional = true }

  function field.write_if(object)
    return types.listed[object] ~= nil
  end

  -- What the item had is noted, so that a rollback gets that very object.
  function field.get(object)
    local target = values.get(types, object, member)
    if target and types.listed[object] then
      types.listed[object][member.name .. " " .. name_of(target)] = target
    end
    return target and name_of(target)
  end

  function field.set(object, name)
    local had = name and types.listed[object] and types.listed[object][member.name .. " " .. name]
    had = had and not types.dialect.is_destroyed(had) and had
    values.set(
      types,
      object,
      member,
      had or name and loaded_object_named(types, member.class, name)
    )
  end

  return field
end

return references
