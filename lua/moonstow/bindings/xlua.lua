-- Unity as Tencent's xLua hands it over.
local unity = require "moonstow.bindings.unity"

-- System.Reflection.BindingFlags
local ANY_INSTANCE_MEMBER = 4 + 16 + 32
local GET_FIELD, SET_FIELD, GET_PROPERTY, SET_PROPERTY = 1024, 2048, 4096, 8192

local function get_type(object)
  return object:GetType()
end

local function index(object, name)
  return object[name]
end

local function same(value)
  return value
end

-- The table through which Lua reaches a type's constructors.
local function class_of(CS, cs_type)
  local class = CS
  for part in cs_type.FullName:gmatch("[^.]+") do
    class = class[part]
  end
  return class
end

---@return moonstow.EngineBinding?, string?
return function()
  local G = _G --[[@as table]]
  local CS, xlua = G.CS, G.xlua
  if not (CS and xlua) then
    return nil, "this Lua state is not xLua's: it lacks the globals CS and xlua"
  end
  local System = CS.System
  local opened = {}

  -- The type's table has only public members until it is asked for the others.
  local function open(member)
    if not member.is_public and not opened[member.owner] then
      xlua.private_accessible(member.owner)
      opened[member.owner] = true
    end
  end

  -- Emitted and generated wrappers leave out what is [Obsolete].
  local function reflect(object, member, mode, arguments)
    local flags = System.Type.GetType("System.Reflection.BindingFlags")
    flags = System.Enum.ToObject(flags, ANY_INSTANCE_MEMBER + mode)
    return member.owner:InvokeMember(member.name, flags, nil, object, arguments)
  end

  -- As an argument of type object, a Lua number would become a long or a double.
  local function boxed(cs_type, value)
    local typed = System.Array.CreateInstance(cs_type, 1)
    local arguments = System.Array.CreateInstance(System.Type.GetType("System.Object"), 1)
    typed[0] = value
    typed:CopyTo(arguments, 0)
    return arguments
  end

  ---@type moonstow.Dialect
  local dialect = {
    core_type = function(name)
      return System.Type.GetType(name)
    end,
    type_of = function(value)
      if type(value) == "userdata" then
        local is_ours, cs_type = pcall(get_type, value)
        return is_ours and type(cs_type) == "userdata" and cs_type or nil
      end
    end,
    call = function(object, name, ...)
      return object[name](object, ...)
    end,
    property = index,
    method = index,
    read = function(object, member)
      if member.is_obsolete then
        return reflect(object, member, member.is_field and GET_FIELD or GET_PROPERTY, {})
      end
      open(member)
      return object[member.name]
    end,
    write = function(object, member, value)
      if member.is_obsolete then
        local mode = member.is_field and SET_FIELD or SET_PROPERTY
        return reflect(object, member, mode, boxed(member.class.cs_type, value))
      end
      open(member)
      object[member.name] = value
    end,
    -- Reflection would take a Lua number for a long, and choose no constructor.
    new = function(cs_type, ...)
      if ... == nil then
        return System.Activator.CreateInstance(cs_type)
      end
      return class_of(CS, cs_type)(...)
    end,
    new_array = System.Array.CreateInstance,
    enum = System.Enum.ToObject,
    enum_number = function(enum)
      return System.Convert.ChangeType(enum, System.Enum.GetUnderlyingType(enum:GetType()))
    end,
    bytes = same,
    byte_array = same,
    is_destroyed = function(object)
      return object:Equals(nil)
    end,
  }
  return unity(dialect)
end
