-- Declares the fields of a C# script or [Serializable] class, for the `unity` policy to judge.
local collections = require "moonstow.bindings.unity.collections"
local member = require "moonstow.base.member"
local references = require "moonstow.bindings.unity.references"
local tables = require "moonstow.base.tables"
local values = require "moonstow.bindings.unity.values"

local serialized = {}

local KINDS = {
  ["System.Boolean"] = "bool",
  ["System.Single"] = "float",
  ["System.Double"] = "double",
  ["System.String"] = "string",
  ["System.Byte[]"] = "bytes",
  ["UnityEngine.LayerMask"] = "mask",
}

-- Unity's serializer knows these by heart: no attribute marks them or their fields.
local BUILT_IN = {
  ["UnityEngine.Vector2Int"] = { "x", "y" },
  ["UnityEngine.Vector3Int"] = { "x", "y", "z" },
  ["UnityEngine.RectInt"] = { "x", "y", "width", "height" },
  ["UnityEngine.BoundsInt"] = { "position", "size" },
  ["UnityEngine.RectOffset"] = { "left", "right", "top", "bottom" },
  ["UnityEngine.Color32"] = { "r", "g", "b", "a" },
}

-- A file must not be able to make the runtime's objects, nor to rewire a UnityEvent.
local FOREIGN = tables.set { "System", "Microsoft", "Mono", "UnityEngine", "UnityEditor" }

local function is_data(class)
  if class == nil or class.is_engine_object or class.is_enum or class.is_array then
    return false
  end
  local is_foreign = FOREIGN[class.full_name:match("^([^.]*)%.")]
  return BUILT_IN[class.full_name] ~= nil or (not is_foreign and class.cs_type.IsSerializable)
end

-- Data derives from `Serializable`, which has a stock converter.
---@param class moonstow.CsClass
---@return string?
function serialized.base_of(class)
  if collections.declarer(class) or (is_data(class) and not is_data(class.base)) then
    return "Serializable"
  end
  return class.base and class.base.name
end

local function enum_kind(types, class)
  local names = types.items(types:call_static("System.Enum", "GetNames", class.cs_type))
  local numbers = {}
  for _, name in ipairs(names) do
    numbers[name] = values.to_lua(types, class, values.to_csharp(types, class, name))
  end
  local is_flags = types:attributes(class.cs_type, "System.FlagsAttribute")[1]
  return { is_flags and "flags" or "enum", values = numbers }
end

-- Unity stores a field of such a type only if it has [SerializeReference].
local function is_polymorphic(types, class)
  return class.full_name == "System.Object" or types.dialect.property(class.cs_type, "IsInterface")
end

-- A type that has no converter is left out by the policy.
local function kind_of(types, class)
  local name = class.full_name
  if KINDS[name] then
    return { KINDS[name] }
  elseif name == "System.UInt64" then
    return { "any" } -- a number, or digits
  elseif values.RANGES[name] or values.LONG[name] then
    return { "int" }
  elseif class.is_enum then
    return enum_kind(types, class)
  elseif class.element then
    return { "list", of = kind_of(types, class.element) }
  elseif is_polymorphic(types, class) then
    return { "Serializable" }
  end
  return { class.name }
end

local function is_reference(class)
  return class.is_engine_object or (class.element ~= nil and is_reference(class.element))
end

-- Whether the class is more than Unity would store, and so is stored only in a data class.
local function is_extra(class)
  local is_container = class.generic == "HashSet" or class.generic == "Dictionary"
  return is_container
    or class.full_name == "System.DateTime"
    or (class.element ~= nil and (class.element.element ~= nil or is_extra(class.element)))
end

local function is_storable(class)
  for _, inner in ipairs(class.arguments or { class.element }) do
    if not is_storable(inner) then
      return false
    end
  end
  local name = class.full_name
  return KINDS[name]
    or values.RANGES[name]
    or values.LONG[name]
    or values.STRUCTS[name]
    or collections.declarer(class)
    or is_data(class)
end

-- Unity stores its own [Serializable] types, so one that has no converter must fail the save. An
-- event is only references.
local function is_required(class)
  local name = (class.element or class).full_name
  return name == "System.UInt64"
    or name:find("^UnityEngine%.")
      and not (name:find("^UnityEngine%.Events%.") or name:find("Event$") or is_reference(class))
      and (class.element or class).cs_type.IsSerializable
end

local function field_for(types, name, class)
  local field = kind_of(types, class)
  table.insert(field, 1, name)
  field.optional = not class.is_value or nil
  return field
end

local function read_field(types, owner, info, in_script)
  local property = types.dialect.property
  local name = property(info, "Name")
  local class, is_nullable = types:class_of_member(property(info, "FieldType"))
  local is_held_by_data = not in_script and is_reference(class)
  local field = is_held_by_data and references.field(types, types:member(owner, name))
    or field_for(types, name, class)
  local is_by_reference = types:attributes(info, "UnityEngine.SerializeReference")[1]
  local is_left_out = (is_nullable or is_extra(class)) and (in_script or not is_storable(class))
    or is_polymorphic(types, class.element or class) and not is_by_reference
  field.optional = field.optional or is_nullable or nil
  field.access = property(info, "IsPublic") and "public" or "private"
  field.readonly = property(info, "IsInitOnly")
  if is_left_out or property(info, "IsNotSerialized") then
    field.serialize = false
  elseif is_by_reference or types:attributes(info, "UnityEngine.SerializeField")[1] then
    field.serialize = true
  end
  local former = types:attributes(info, "UnityEngine.Serialization.FormerlySerializedAsAttribute")
  for i, attribute in ipairs(former) do
    former[i] = property(attribute, "oldName")
  end
  field.was = former[1] and former
  return field, is_by_reference and not is_reference(class) or is_required(class)
end

-- By name, since reflection promises no order.
local function declare_fields(types, class, in_script)
  local by_name, list, required = {}, {}, {}
  for i, name in ipairs(BUILT_IN[class.full_name] or tables.NONE) do
    list[i] = field_for(types, name, types:member(class, name).class)
  end
  while not list[1] and class.base and class.full_name ~= "UnityEngine.MonoBehaviour" do
    for _, info in ipairs(types:own_fields(class)) do
      local field, must_store = read_field(types, class, info, in_script)
      if not by_name[field[1]] then
        by_name[field[1]], required[field[1]] = field, must_store or nil
      end
    end
    class = class.base
  end
  for _, name in ipairs(tables.sorted_keys(by_name)) do
    list[#list + 1] = by_name[name]
  end
  return { fields = list, required = required }
end

local function is_script(class)
  return class ~= nil and (class.full_name == "UnityEngine.MonoBehaviour" or is_script(class.base))
end

local function add_callbacks(declaration, types, class)
  local receiver = types:named("UnityEngine.ISerializationCallbackReceiver")
  if receiver and receiver.cs_type:IsAssignableFrom(class.cs_type) then
    function declaration.before_save(object)
      types:call_interface(receiver, "OnBeforeSerialize", object)
    end
    function declaration.after_load(object)
      types:call_interface(receiver, "OnAfterDeserialize", object)
    end
  end
  return declaration
end

-- A load makes our own value in place of a struct whose members Lua cannot see.
local function declare_value(types, class)
  local dialect = types.dialect
  local function create(members)
    return values.to_csharp(types, class, members)
  end
  local is_seen = member.get(dialect.new(class.cs_type), values.STRUCTS[class.full_name][1])
  return is_seen
    and { create = create, after_load = (dialect.after_load or tables.NONE)[class.name] }
end

local function has_data_base(class)
  return class ~= nil and (is_data(class) or has_data_base(class.base))
end

---@param types moonstow.CsTypes
---@param class moonstow.CsClass
---@return table?
function serialized.declare(types, class)
  local function create()
    return types:instance(class)
  end
  local declare = collections.declarer(class)
  if values.STRUCTS[class.full_name] then
    return declare_value(types, class)
  elseif declare then
    return declare(types, class, function(element)
      return kind_of(types, element)
    end)
  elseif is_script(class) then
    return add_callbacks(declare_fields(types, class, true), types, class)
  elseif has_data_base(class) then
    local declaration = tables.assign(declare_fields(types, class, false), { create = create })
    return add_callbacks(declaration, types, class)
  end
  -- Only a type that has a converter is ever made.
  return not (class.is_engine_object or class.cs_type.IsAbstract) and { create = create } or nil
end

return serialized
