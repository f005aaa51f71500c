-- Turns the value of a C# member into the plain Lua that a field's kind takes, and back.
local objects = require "moonstow.base.objects"

local values = {}

local XYZ, XYZW = { "x", "y", "z" }, { "x", "y", "z", "w" }

-- The members of each struct that is one of our value types.
values.STRUCTS = {
  ["UnityEngine.Vector2"] = { "x", "y" },
  ["UnityEngine.Vector3"] = XYZ,
  ["UnityEngine.Vector4"] = XYZW,
  ["UnityEngine.Quaternion"] = XYZW,
  ["UnityEngine.Color"] = { "r", "g", "b", "a" },
  ["UnityEngine.Rect"] = { "x", "y", "width", "height" },
  ["UnityEngine.Bounds"] = { "center", "size" },
}

-- The bridges wrap a number that is out of range, or round it, and say nothing.
values.RANGES = {
  ["System.SByte"] = { -2 ^ 7, 2 ^ 7 - 1 },
  ["System.Byte"] = { 0, 2 ^ 8 - 1 },
  ["System.Int16"] = { -2 ^ 15, 2 ^ 15 - 1 },
  ["System.UInt16"] = { 0, 2 ^ 16 - 1 },
  ["System.Char"] = { 0, 2 ^ 16 - 1 },
  ["System.Int32"] = { -2 ^ 31, 2 ^ 31 - 1 },
  ["System.UInt32"] = { 0, 2 ^ 32 - 1 },
}
values.LONG = { ["System.Int64"] = true, ["System.UInt64"] = true }

local LAYER_MASK, BYTES = "UnityEngine.LayerMask", "System.Byte[]"
local ULONG = "System.UInt64"
-- Unity's properties give a copy of these, although they are classes.
local COPIED = { ["UnityEngine.AnimationCurve"] = true, ["UnityEngine.Gradient"] = true }
local MAX_FLOAT = 2 ^ 128 - 2 ^ 103 -- from here up, a float is infinite

-- Where Lua has no integers, a long is userdata.
local function from_long(value)
  if type(value) == "number" then
    return value
  end
  local digits = tostring(value):match("^%-?%d+")
  local number = tonumber(digits)
  if ("%.0f"):format(number) ~= digits then
    error(("this Lua cannot hold %s exactly"):format(digits), 0)
  end
  return number
end

-- A Lua list has no room for nil. Unity's serializer puts the same in its place.
local function in_place_of_null(types, class)
  if class.full_name == "System.String" then
    return ""
  elseif class.is_engine_object or class.element or class.cs_type.IsAbstract then
    error(("a list of %s has an element that is null"):format(class.name), 0)
  end
  return types:instance(class)
end

-- The elements of a C# list or array, each as `convert` gives it.
---@param types moonstow.CsTypes
---@param class moonstow.CsClass
---@param list any
---@param convert fun(element: any): any It gets a plain value, or nil, and must not give nil.
---@return any[]
function values.from_list(types, class, list, convert)
  local items = {}
  for i = 1, class.is_array and list.Length or list.Count do
    items[i] = convert(values.to_item(types, class.element, list[i - 1]))
  end
  types.lists[items] = list
  return items
end

-- As `to_lua`, for what a collection holds.
---@param types moonstow.CsTypes
---@param class moonstow.CsClass
---@param element any
---@return any
function values.to_item(types, class, element)
  local item = values.to_lua(types, class, element)
  if type(item) == "userdata" then
    types.listed[item] = true
  end
  return item
end

---@param types moonstow.CsTypes
---@param class moonstow.CsClass The member's declared type.
---@param value any
---@return any
function values.to_lua(types, class, value)
  local dialect, name = types.dialect, class.full_name
  if name == ULONG and type(value) == "number" and value < 0 then
    return ("%u"):format(value) -- Lua has its bits as a signed integer
  elseif type(value) ~= "userdata" and type(value) ~= "table" then
    return value
  elseif class.is_enum then
    return from_long(dialect.enum_number(value))
  elseif values.STRUCTS[name] then
    local copy = {}
    for _, key in ipairs(values.STRUCTS[name]) do
      copy[key] = values.get(types, value, assert(types:member(class, key)))
    end
    return copy
  elseif name == LAYER_MASK then
    return values.get(types, value, assert(types:member(class, "value")))
  elseif name == BYTES then
    return dialect.bytes(value)
  elseif class.element then
    return values.from_list(types, class, value, function(item)
      return type(item) == "nil" and in_place_of_null(types, class.element) or item
    end)
  elseif values.LONG[name] then
    return from_long(value)
  end
  return not (class.is_engine_object and dialect.is_destroyed(value)) and value or nil
end

-- The name of an enum's value, or its number if it has none.
---@param types moonstow.CsTypes
---@param class moonstow.CsClass
---@param enum any
---@return string|number
function values.enum_name(types, class, enum)
  return types:call_static("System.Enum", "GetName", class.cs_type, enum)
    or values.to_lua(types, class, enum)
end

local function fit_integer(range, number, is_mask)
  if is_mask and number > range[2] then
    number = number - 4294967296
  elseif is_mask and number < range[1] then
    number = number + 4294967296
  end
  if number < range[1] or number > range[2] or number % 1 ~= 0 then
    local format = "expected an integer from %.0f to %.0f, found %s"
    error(format:format(range[1], range[2], tostring(number)), 0)
  end
  return number
end

local function fit_number(name, number, is_mask)
  local size = math.abs(number)
  if name == "System.Single" and size >= MAX_FLOAT and size ~= math.huge then
    error(("expected a number that fits a float, found %s"):format(tostring(number)), 0)
  end
  return values.RANGES[name] and fit_integer(values.RANGES[name], number, is_mask) or number
end

-- A negative integer is taken for its bits, which is how the bridge itself gives a large ulong.
local function ulong_of(digits)
  if type(digits) == "number" and digits % 1 == 0 and digits >= -2 ^ 63 and digits < 2 ^ 63 then
    return math.floor(digits)
  end
  local bits = 0
  for digit in (type(digits) == "string" and digits or ""):gmatch("%d") do
    bits = bits * 10 + tonumber(digit) -- wraps around, where Lua has integers
  end
  if not math.type or ("%u"):format(bits) ~= digits then
    error(("expected an integer from 0 to 2^64 - 1, found %s"):format(tostring(digits)), 0)
  end
  return bits
end

local function new_enum(types, class, value)
  if type(value) == "string" then
    return types:call_static("System.Enum", "Parse", class.cs_type, value)
  end
  local enum = types.dialect.enum(class.cs_type, value)
  if values.to_lua(types, class, enum) ~= value then
    error(("%s cannot hold %s"):format(class.name, tostring(value)), 0)
  end
  return enum
end

local function new_struct(types, class, names, source, is_mask)
  local struct = types.dialect.new(class.cs_type)
  for _, name in ipairs(names) do
    values.set(types, struct, types:member(class, name), source[name], is_mask)
  end
  return struct
end

local function is_copy(class, value)
  local is_plain = class.is_enum or values.STRUCTS[class.full_name]
  return class.is_value and not is_plain and type(value) == "userdata"
end

-- A rollback hands back the very table that it read, and an undo a copy of it. Either gets the list
-- that others still hold.
local function empty_list(types, class, items)
  local list = types.lists[items] or types.lists[objects.originals[items]]
  if list and types:of(list) == class and not (class.is_array and list.Length ~= #items) then
    if not class.is_array then
      list:Clear()
    end
    return list
  end
  return class.is_array and types.dialect.new_array(class.element.cs_type, #items)
    or types.dialect.new(class.cs_type)
end

-- A C# list or array, with what `convert` gives for each item.
---@param types moonstow.CsTypes
---@param class moonstow.CsClass
---@param items any[]
---@param convert fun(item: any, position: integer): any
---@return any
function values.to_list(types, class, items, convert)
  local list = empty_list(types, class, items)
  for i, item in ipairs(items) do
    if class.is_array then
      list[i - 1] = convert(item, i)
    else
      list:Add((convert(item, i)))
    end
    if is_copy(class.element, item) then
      types.put_back[item] = function(copy)
        list[i - 1] = copy
      end
    end
  end
  return list
end

---@param types moonstow.CsTypes
---@param class moonstow.CsClass The member's declared type.
---@param value any
---@param is_mask? boolean Its 32 bits count, and not its sign.
---@return any
function values.to_csharp(types, class, value, is_mask)
  local name, sort = class.full_name, type(value)
  if sort == "nil" or types.dialect.type_of(value) then
    return value
  elseif class.is_enum then
    return new_enum(types, class, value)
  elseif values.STRUCTS[name] then
    return new_struct(types, class, values.STRUCTS[name], value)
  elseif name == LAYER_MASK and sort == "number" then
    return new_struct(types, class, { "value" }, { value = value }, true)
  elseif name == BYTES and sort == "string" then
    return types.dialect.byte_array(value)
  elseif name == ULONG then
    return ulong_of(value)
  elseif class.element and sort == "table" then
    return values.to_list(types, class, value, function(item)
      return values.to_csharp(types, class.element, item)
    end)
  end
  return sort == "number" and fit_number(name, value, is_mask) or value
end

-- A load fills a struct as it would a class, so a change to the copy has to reach the original.
local function tie(types, object, member, value)
  local is_made_anew = COPIED[member.class.full_name] and not member.is_field and value
  if member.is_writable and (is_made_anew or is_copy(member.class, value)) then
    types.put_back[value] = function(copy)
      values.set(types, object, member, copy)
    end
  end
end

---@param types moonstow.CsTypes
---@param object any
---@param member moonstow.CsMember
---@return any
function values.get(types, object, member)
  local value = values.to_lua(types, member.class, types.dialect.read(object, member))
  tie(types, object, member, value)
  if types.listed[object] and type(value) == "userdata" then
    types.listed[value] = true
  end
  return value
end

---@param types moonstow.CsTypes
---@param object any
---@param member moonstow.CsMember
---@param value any
---@param is_mask? boolean
function values.set(types, object, member, value, is_mask)
  types.dialect.write(object, member, values.to_csharp(types, member.class, value, is_mask))
  tie(types, object, member, value)
  if types.put_back[object] then
    types.put_back[object](object)
  end
end

return values
