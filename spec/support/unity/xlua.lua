-- A double of xLua. Returns the runtime, and the globals that xLua defines.
local new_runtime = require "spec.support.unity.runtime"

return function(without)
  local bridge, metatables, opened = {}, {}, {}
  local runtime = new_runtime(bridge, without)
  local types, boxes = runtime.types, runtime.boxes

  local function visible_member(userdata, name)
    local member = runtime.find(boxes[userdata].class, "members", name)
    return member and not member.is_obsolete and (member.IsPublic or opened[member]) and member
  end

  local function index(userdata, key)
    if type(key) == "number" then
      return runtime.element(userdata, key)
    elseif visible_member(userdata, key) then
      local member = visible_member(userdata, key)
      if not member.CanRead then
        return nil
      end
      return runtime.get(userdata, member)
    end
    local method = runtime.find(boxes[userdata].class, "methods", key)
    return method and runtime.method(method)
  end

  local function newindex(userdata, key, value)
    if type(key) == "number" then
      return runtime.set_element(userdata, key, value)
    end
    local member = visible_member(userdata, key)
    assert(member and not member.IsInitOnly, "cannot set " .. key .. ", no such field")
    runtime.set(userdata, member, value)
  end

  local function describe(userdata)
    local class, value = boxes[userdata].class, boxes[userdata].value
    return class.IsEnum and (class.names[value] or value) .. ": " .. value or class.FullName
  end

  function bridge.metatable(class)
    metatables[class] = metatables[class]
      or { __name = class.FullName, __index = index, __newindex = newindex, __tostring = describe }
    return metatables[class]
  end

  bridge.push_struct = runtime.box

  function bridge.push_object(userdata)
    return userdata
  end

  function bridge.push_bytes(_, bytes)
    return bytes
  end

  function bridge.check_bytes(bytes)
    return bytes
  end

  function bridge.binding_flags(flags)
    return assert(boxes[flags], "invalid arguments to InvokeMember").value
  end

  -- A struct is zero but for the fields of a table; anything else is null. Neither is an error.
  function bridge.convert(class, value)
    if class.IsEnum then
      return assert(class.numbers[value] or tonumber(value), "invalid value for enum")
    end
    local struct = class == types.LayerMask and { value = 0 } or runtime.default(class)
    for name, member in pairs(struct and type(value) == "table" and class.members or {}) do
      struct[name] = member.is_field and value[name] or struct[name]
    end
    return struct
  end

  local function private_accessible(cs_type)
    local class = boxes[cs_type].value
    for _, member in pairs(class.members) do
      opened[member] = true
    end
  end

  local System = {
    Activator = { CreateInstance = runtime.create },
    Array = { CreateInstance = runtime.static("Array", "CreateInstance") },
    Enum = {
      ToObject = runtime.static("Enum", "ToObject"),
      GetUnderlyingType = runtime.static("Enum", "GetUnderlyingType"),
    },
    Type = { GetType = runtime.static("Assembly", "GetType") },
    Convert = {
      ChangeType = function(enum)
        return boxes[enum].value
      end,
    },
  }
  return runtime,
    {
      CS = { System = System, UnityEngine = { Texture2D = runtime.new_texture } },
      xlua = { private_accessible = private_accessible },
    }
end
