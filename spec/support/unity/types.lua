-- Reads classes.lua. A type's table is also what stands behind its System.Type.
local DECLARED = require "spec.support.unity.classes"

local PRIMITIVES = {
  bool = "Boolean",
  byte = "Byte",
  char = "Char",
  int = "Int32",
  uint = "UInt32",
  long = "Int64",
  ulong = "UInt64",
  float = "Single",
  string = "String",
}
local REFERENCE_SORTS = "class interface serializable array list set dictionary enumerator string"
local TYPE = { __name = "RuntimeType" }

local function new_type(sort, full_name)
  return setmetatable({
    sort = sort,
    FullName = full_name,
    IsEnum = sort == "enum" or sort == "flags",
    IsArray = sort == "array",
    IsAbstract = sort == "interface",
    IsInterface = sort == "interface",
    IsValueType = not REFERENCE_SORTS:find("%f[%w]" .. sort .. "%f[%W]"),
    IsSerializable = sort ~= "class",
    members = {},
    methods = {},
    numbers = {},
    names = {},
  }, TYPE)
end

local function read_enum(enum, body)
  local number = -1
  for name, given in body:gmatch("(%w+)=?(%S*)") do
    number = tonumber(given) or number + 1
    enum.numbers[name], enum.names[number] = number, enum.names[number] or name
  end
end

local function read_member(types, owner, word, without)
  local name, parameters, result = word:match("^([%w_]+)%((.*)%):(.*)")
  if name then
    local method = { name = name, result = types[result] }
    for parameter in parameters:gmatch("[^,]+") do
      method[#method + 1] = types[parameter]
    end
    owner.methods[name] = method
    return
  end
  local flags
  name, result, flags = word:match("^([%w_]+):([^/]+)(.*)")
  owner.members[name] = setmetatable({
    Name = name,
    FieldType = types[result],
    PropertyType = types[result],
    IsPublic = not flags:find("/p"),
    IsInitOnly = flags:find("/r") ~= nil,
    CanRead = not without["get_" .. name],
    CanWrite = not flags:find("/r"),
    IsNotSerialized = flags:find("/n") ~= nil,
    is_field = flags:find("/f") ~= nil,
    is_obsolete = flags:find("/o") ~= nil,
    is_by_reference = flags:find("/b") ~= nil,
    is_marked = flags:find("/s") ~= nil,
    former_name = flags:match("/w=(%w+)"),
  }, { __name = "MemberInfo" })
end

local GENERIC = "System.Collections.Generic."
local COMPOUNDS = {
  { "^(.+)%[%]$", "array", "%s[]" },
  { "^(.+)<>$", "list", GENERIC .. "List`1[%s]" },
  { "^(.+){}$", "set", GENERIC .. "HashSet`1[%s]" },
  { "^(.+)|(.+)$", "dictionary", GENERIC .. "Dictionary`2[%s,%s]" },
  { "^(.+)%?$", "nullable", "System.Nullable`1[%s]" },
  { "^(.+)%.%.%.$", "enumerator", GENERIC .. "IEnumerator`1[%s]" },
}
local MEMBERS = {
  array = "",
  list = "Count:int Add(T): Clear():",
  set = "Add(T): Clear(): GetEnumerator():T...",
  dictionary = "Keys:T{} Values:U{} Add(T,U): Clear():",
  nullable = "",
  enumerator = "MoveNext():bool Current:T",
}

local function compound(types, name)
  for _, form in ipairs(COMPOUNDS) do
    local sort, first, second = form[2], name:match(form[1])
    local arguments = first and { types[first], second and types[second] }
    local full_name = first
      and form[3]:format(types[first].FullName, second and types[second].FullName)
    if first and not rawget(types, full_name) then
      local made = new_type(sort, full_name)
      made.arguments, made.BaseType =
        arguments, types[sort == "array" and "Array" or "System.Object"]
      made.element = (sort == "array" or sort == "list") and arguments[1] or nil
      types[full_name] = made
      for word in MEMBERS[sort]:gmatch("%S+") do
        read_member(types, made, (word:gsub("%f[%w][TU]%f[%W]", { T = first, U = second })), {})
      end
    end
    if first then
      return types[full_name]
    end
  end
end

-- The types by full and by short name, less the types and members in the set `without`.
return function(without)
  local types = setmetatable({ raw = { sort = "raw" }, object = { sort = "object" } }, {
    __index = compound,
  })
  for short, name in pairs(PRIMITIVES) do
    types[short] = new_type(short, "System." .. name)
    types["System." .. name] = types[short]
  end
  for heading in pairs(DECLARED) do
    local sort, full_name = heading:match("^(%S+) (%S+)")
    local made = new_type(sort, full_name)
    types[full_name:find(".", 1, true) and full_name or "global::" .. full_name] = made
    local short = full_name:match("[.+]([%w_]+)$") or made
    types[short] = rawget(types, short) == nil and made -- false if two types have it
  end
  for heading, body in pairs(DECLARED) do
    local full_name = heading:match("^%S+ (%S+)")
    local owner = types["global::" .. full_name] or types[full_name]
    local base = heading:match(": (%S+)") or (owner.IsEnum and "Enum")
    owner.BaseType = types[base or (owner.sort == "struct" and "ValueType") or ""]
    if owner.IsEnum then
      read_enum(owner, body)
    end
    for word in (owner.IsEnum and "" or body):gmatch("%S+") do
      if not without[word:match("^[%w_]+")] then
        read_member(types, owner, word, without)
      end
    end
  end
  for name in pairs(without) do
    types[name] = nil
  end
  return types
end
