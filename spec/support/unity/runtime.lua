-- The C# side of a double. Behind each userdata stands a plain Lua value, such as one of
-- components.lua, which a spec can look at. A `bridge` adds what xLua or tolua does its own way.
local methods = require "spec.support.unity.methods"
local new_types = require "spec.support.unity.types"

local THIS_FILE = debug.getinfo(1, "S").source:sub(2)

-- Since 5.2, a closed file is the one userdata that Lua can make by itself.
local function new_userdata(metatable)
  local userdata = _G.newproxy and _G.newproxy() or assert(io.open(THIS_FILE))
  if not _G.newproxy then
    userdata:close()
  end
  debug.setmetatable(userdata, metatable)
  return userdata
end

local function index(object, name)
  return object[name]
end

local function peek(object, name)
  local found, value = pcall(index, object, name)
  if found then
    return value
  end
end

local function to_float(number)
  local spread = number * (2 ^ 29 + 1)
  return spread - spread == 0 and spread - (spread - number) or number
end

local function wrapped(number, lowest, count)
  return math.floor((number - lowest) % count + lowest)
end

local NUMBERS = {
  float = to_float,
  long = math.floor,
  ulong = math.floor,
  char = math.floor,
  byte = function(number)
    return wrapped(number, 0, 256)
  end,
  int = function(number)
    return wrapped(number, -2 ^ 31, 2 ^ 32)
  end,
  uint = function(number)
    return wrapped(number, 0, 2 ^ 32)
  end,
}

local function find(class, part, name)
  return class and (class[part][name] or find(class.BaseType, part, name))
end

local function derives(class, base)
  return class == base or base.IsInterface or (class ~= nil and derives(class.BaseType, base))
end

local function copy_struct(class, value)
  local copy = {}
  for name, member in pairs(class.members) do
    local inner = member.FieldType.sort == "struct" and value[name]
    copy[name] = inner and copy_struct(member.FieldType, inner) or value[name]
  end
  return copy
end

local function enum_number(enum, value)
  local sum = type(value) == "number" and value or 0
  for name in (type(value) == "string" and value or ""):gmatch("%w+") do
    sum = sum + assert(enum.numbers[name], name)
  end
  return sum
end

return function(bridge, without)
  local types = new_types(without)
  local boxes, known = setmetatable({}, { __mode = "k" }), {}
  local runtime = { types = types, bridge = bridge, boxes = boxes, find = find, derives = derives }
  runtime.destroyed, runtime.unapplied, runtime.is_playing = {}, {}, true

  function runtime.resources() end

  function runtime.box(class, value)
    local userdata = new_userdata(bridge.metatable(class))
    boxes[userdata] = { class = class, value = value }
    return userdata
  end

  -- One userdata for each object, and for each value of an enum.
  local function shared_box(class, value)
    known[class] = known[class] or {}
    known[class][value] = known[class][value] or runtime.box(class, value)
    return known[class][value]
  end

  function runtime.default(class)
    if class.sort == "struct" and class ~= types.LayerMask then
      local struct = {}
      for name, member in pairs(class.members) do
        struct[name] = runtime.default(member.FieldType)
      end
      return struct
    end
    return class.IsValueType and class.sort ~= "bool" and class.sort ~= "nullable" and 0 or nil
  end

  function runtime.class_of(value)
    local metatable = type(value) == "table" and getmetatable(value)
    local name = metatable and rawget(metatable, "__name")
    return name and rawget(types, name)
  end

  -- What Lua gets for a value of a declared type. In a list, false stands for null.
  function runtime.push(class, value)
    if value == nil or class.sort == "raw" or class.sort == "bool" then
      return value
    elseif class.sort == "nullable" then
      return runtime.push(class.arguments[1], value)
    elseif NUMBERS[class.sort] or class.sort == "string" or not value then
      return value or nil
    elseif class.IsEnum then
      return shared_box(class, enum_number(class, value))
    elseif class.sort == "struct" then
      value = class == types.LayerMask and { value = value } or copy_struct(class, value)
      return bridge.push_struct(class, value)
    elseif class == types["byte[]"] and type(value) == "string" then
      return bridge.push_bytes(class, value)
    end
    return bridge.push_object(shared_box(runtime.class_of(value) or class, value))
  end

  -- What C# gets for an argument of a declared type.
  function runtime.check(class, value)
    local box = boxes[value]
    if
      class.sort == "raw"
      or class.sort == "object"
      or (value == nil and not class.IsValueType)
    then
      return value
    elseif class.sort == "nullable" then
      return value and runtime.check(class.arguments[1], value)
    elseif NUMBERS[class.sort] then
      return NUMBERS[class.sort](assert(type(value) == "number" and value, "number expected"))
    elseif type(value) == ({ bool = "boolean", string = "string" })[class.sort] then
      return value
    elseif class == types["byte[]"] then
      return bridge.check_bytes(value)
    end
    value = box and derives(box.class, class) and box.value or bridge.convert(class, value)
    if class == types.LayerMask then
      return value.value
    end
    return class.sort == "struct" and copy_struct(class, value) or value
  end

  -- A script's fields outlive its native half, but Unity's own members do not.
  local function behind(userdata, member)
    local value = assert(boxes[userdata].value, "Object reference not set to an instance")
    assert(not runtime.destroyed[value] or member.is_field, "MissingReferenceException")
    return value
  end

  function runtime.get(userdata, member)
    local object, name = behind(userdata, member), member.Name
    local value = peek(object, name)
    if name == "Length" or name == "Count" then
      value = #object
    elseif name == "Keys" or name == "Values" then
      value = {}
      for i, pair in ipairs(object) do
        value[i] = pair[name == "Keys" and 1 or 2]
      end
    elseif value == nil then
      value = (name == "name" and object) or (name == "mipmapCount" and 1) or nil
    end
    return runtime.push(member.FieldType, value)
  end

  function runtime.set(userdata, member, value)
    local object, class = behind(userdata, member), member.FieldType
    value = runtime.check(class, value)
    if class.IsEnum and type(peek(object, member.Name)) == "string" then
      value = class.names[value] or value
    end
    object[member.Name] = value
  end

  function runtime.element(userdata, position)
    local box = boxes[userdata]
    assert(position >= 0 and position < #box.value, "index out of range")
    return runtime.push(box.class.element, box.value[position + 1])
  end

  function runtime.set_element(userdata, position, value)
    runtime.element(userdata, position)
    boxes[userdata].value[position + 1] = runtime.check(boxes[userdata].class.element, value)
  end

  function runtime.call(userdata, method, ...)
    local box, name, arguments = boxes[userdata], method.name, { ... }
    if name == "GetType" and not ... then
      behind(userdata, { is_field = true })
      return runtime.push(types.RuntimeType, box.class)
    elseif name == "Equals" then
      return rawequal(userdata, (...)) or (... == nil and runtime.destroyed[box.value] == true)
    end
    for i, class in ipairs(method) do
      arguments[i] = runtime.check(class, arguments[i])
    end
    local object = box and behind(userdata, method)
    local own = type(object) == "table" and peek(object, name)
    local result, value
    if own then
      result = own(object, (table.unpack or unpack)(arguments, 1, #method))
    else
      result, value =
        methods[name](runtime, object, (table.unpack or unpack)(arguments, 1, #method))
    end
    if method.result == types.object then
      return runtime.push(result, value)
    end
    return method.result and runtime.push(method.result, result)
  end

  -- A function to call with a colon.
  function runtime.method(method)
    return function(userdata, ...)
      return runtime.call(userdata, method, ...)
    end
  end

  function runtime.static(class, name)
    return function(...)
      return runtime.call(nil, types[class].methods[name], ...)
    end
  end

  function runtime.create(cs_type)
    local class = boxes[cs_type].value
    assert(class ~= types.Relic, "Default constructor not found")
    local blank = runtime.default(class) or setmetatable({}, { __name = class.FullName })
    for name in pairs(class.sort == "serializable" and class.members or {}) do
      blank[name] = runtime.default(class.members[name].FieldType)
    end
    return runtime.push(class, blank)
  end

  function runtime.new_texture(...)
    local texture = runtime.push(types.Texture2D, setmetatable({}, { __name = "Texture2D" }))
    runtime.call(texture, types.Texture2D.methods.Resize, ...)
    return texture
  end

  return runtime
end
