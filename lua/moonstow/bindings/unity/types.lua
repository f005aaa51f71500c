-- What reflection says of C# types and their members, asked once for each.
local tables = require "moonstow.base.tables"

---@class moonstow.CsClass
---@field cs_type any Its System.Type.
---@field full_name string
---@field name string What converters and saves call it.
---@field base? moonstow.CsClass
---@field is_engine_object boolean It derives from UnityEngine.Object.
---@field is_enum boolean
---@field is_value boolean Lua only ever has a copy.
---@field is_array boolean
---@field element? moonstow.CsClass Of an array or a List.
---@field generic? string Which of GENERICS it is.
---@field arguments? moonstow.CsClass[] Of one of those.
---@field members table<string, moonstow.CsMember|false>
---@field methods table<string, boolean>

---@class moonstow.CsMember
---@field name string
---@field owner any The System.Type that declares it.
---@field class moonstow.CsClass Of its value.
---@field is_field boolean
---@field is_public boolean
---@field is_readable boolean
---@field is_writable boolean
---@field is_obsolete boolean
---@field [string] any The dialect's own notes.

---@class moonstow.CsTypes
---@field dialect moonstow.Dialect
---@field by_type table<any, moonstow.CsClass>
---@field by_name table<string, moonstow.CsClass>
---@field by_object table<userdata, moonstow.CsClass>
---@field put_back table<userdata, fun(copy: userdata)> For each copy of a struct.
---@field lists table<table, userdata> The C# list or array that each Lua list was read from.
---@field listed table<userdata, true> What lies within a collection.
---@field loaded table<moonstow.CsClass, table> Unity's objects of a class, by name.
---@field unknown table<string, true>
---@field unknown_count integer
local Types = {}
Types.__index = Types

-- System.Reflection.BindingFlags
local DECLARED, INSTANCE, STATIC, PUBLIC, NON_PUBLIC, INVOKE_METHOD = 2, 4, 8, 16, 32, 256

local NAMESPACES = { "UnityEngine.", "UnityEngine.UI.", "TMPro." }
local GENERICS = {
  ["System.Collections.Generic.List`1"] = "List",
  ["System.Collections.Generic.HashSet`1"] = "HashSet",
  ["System.Collections.Generic.Dictionary`2"] = "Dictionary",
  ["System.Nullable`1"] = "Nullable",
}
-- What a member of Unity 6 was called before. Either Unity stores it under the new name.
local BODY = { linearDamping = "drag", angularDamping = "angularDrag", linearVelocity = "velocity" }
local FORMER_MEMBERS = { ["UnityEngine.Rigidbody"] = BODY, ["UnityEngine.Rigidbody2D"] = BODY }
local LONGEST_NAME = 400
local GLOBAL = "global::"
local MAX_UNKNOWN = 1000 -- a file can hold any number of names

---@param dialect moonstow.Dialect
---@return moonstow.CsTypes
function Types.new(dialect)
  local self = { dialect = dialect, by_type = {}, by_name = {}, unknown = {}, unknown_count = 0 }
  self.by_object, self.put_back = tables.weak_keyed(), tables.weak_keyed()
  self.lists, self.listed = tables.weak_keyed(), tables.weak_keyed()
  self.loaded = setmetatable({}, { __mode = "v" })
  return setmetatable(self, Types)
end

-- The elements of a C# array.
---@param array any
---@return any[]
function Types.items(array)
  local list = {}
  for i = 1, array.Length do
    list[i] = array[i - 1]
  end
  return list
end

local function flags(self, number)
  return self.dialect.enum(self.dialect.core_type("System.Reflection.BindingFlags"), number)
end

local function invoke(self, cs_type, name, mode, target, arguments)
  mode = mode + PUBLIC + INVOKE_METHOD
  mode = self.dialect.takes_number_for_flags and mode or flags(self, mode)
  return cs_type:InvokeMember(name, mode, nil, target, arguments)
end

local function search_assemblies(self, full_name)
  local call, domain_type = self.dialect.call, self.dialect.core_type("System.AppDomain")
  local domain = invoke(self, domain_type, "get_CurrentDomain", STATIC, nil, {})
  for _, assembly in ipairs(Types.items(call(domain, "GetAssemblies"))) do
    local cs_type = call(assembly, "GetType", full_name)
    if cs_type then
      return cs_type
    end
  end
  return nil
end

local function search_unity(self, name)
  for _, namespace in ipairs(name:find(".", 1, true) and {} or NAMESPACES) do
    local cs_type = search_assemblies(self, namespace .. name)
    if cs_type then
      return cs_type
    end
  end
  return nil
end

-- Unity's types drop their namespace, so a game's own `Light` needs another name.
local function name_of(self, full_name)
  for _, namespace in ipairs(NAMESPACES) do
    local short = full_name:sub(1, #namespace) == namespace and full_name:sub(#namespace + 1)
    if short and short ~= "Object" and not short:find(".", 1, true) then
      return short
    end
  end
  local is_taken = full_name:find("^[%w_]+$") and search_unity(self, full_name)
  return is_taken and GLOBAL .. full_name or full_name
end

local function element_of(cs_type, full_name)
  if cs_type.IsArray then
    return cs_type:GetArrayRank() == 1 and cs_type:GetElementType()
  end
  return full_name:find("^System%.Collections%.Generic%.List`1%[")
    and cs_type:GetGenericArguments()[0]
end

---@param cs_type any
---@return moonstow.CsClass
function Types:class(cs_type)
  local class = self.by_type[cs_type]
  if class then
    return class
  end
  local full_name = cs_type:ToString() -- unlike FullName, with no versions of assemblies in it
  local base, element = cs_type.BaseType, element_of(cs_type, full_name)
  base = base and self:class(base)
  class = {
    cs_type = cs_type,
    full_name = full_name,
    name = name_of(self, full_name),
    base = base,
    element = element and self:class(element) or nil,
    is_engine_object = full_name == "UnityEngine.Object" or (base ~= nil and base.is_engine_object),
    is_enum = cs_type.IsEnum,
    is_value = cs_type.IsValueType,
    is_array = cs_type.IsArray,
    members = {},
    methods = {},
  }
  self.by_type[cs_type], self.by_name[class.name] = class, class
  class.generic = not class.is_array and GENERICS[full_name:match("^[^[]*")] or nil
  class.arguments = class.generic and Types.items(cs_type:GetGenericArguments())
  for i, argument in ipairs(class.arguments or tables.NONE) do
    class.arguments[i] = self:class(argument)
  end
  return class
end

-- Nil unless the value is C#'s.
---@param value any
---@return moonstow.CsClass
function Types:of(value)
  local class = self.by_object[value]
  local cs_type = not class and self.dialect.type_of(value)
  if cs_type then
    class = (type(cs_type) == "string" and self.named or self.class)(self, cs_type) --[[@as any]]
    self.by_object[value] = class
  end
  return class
end

-- The class of a member's value. Lua has a nullable's value or nil.
---@param cs_type any
---@return moonstow.CsClass class
---@return boolean is_nullable
function Types:class_of_member(cs_type)
  local class = self:class(cs_type)
  if class.generic == "Nullable" then
    return class.arguments[1], true
  end
  return class, false
end

-- For `T[]`, `List`1[T]` and the like.
local function compose(self, name)
  local element, generic, listed = name:match("^(.+)%[%]$"), name:match("^([^[]+)%[(.+)%]$")
  if not (element or GENERICS[generic]) then
    return nil
  end
  local first, second = element or listed, nil
  if GENERICS[generic] == "Dictionary" and not element then
    first, second = listed:match("^([^,[]+),(.+)$")
  end
  local classes = { first and (self:named(GLOBAL .. first) or self:named(first)) }
  classes[2] = second and (self:named(GLOBAL .. second) or self:named(second))
  if not classes[1] or (second and not classes[2]) then
    return nil
  elseif element then
    return self.dialect.call(classes[1].cs_type, "MakeArrayType")
  end
  local arguments = self.dialect.new_array(self.dialect.core_type("System.Type"), #classes)
  for i, class in ipairs(classes) do
    arguments[i - 1] = class.cs_type
  end
  return self.dialect.call(search_assemblies(self, generic), "MakeGenericType", arguments)
end

local function search(self, name)
  if name:find("%]$") then
    return #name <= LONGEST_NAME and not name:find("^" .. GLOBAL) and compose(self, name) or nil
  end
  local global = name:match("^" .. GLOBAL .. "(.*)")
  -- Brackets and commas would have C# load the assemblies that a file names.
  if not (global or name):find("^[%a_\128-\255][%w_.+\128-\255]*$") then
    return nil
  end
  return not global and name ~= "Object" and search_unity(self, name)
    or search_assemblies(self, global or name)
end

---@param name string Ours, or the full one.
---@return moonstow.CsClass?
function Types:named(name)
  if self.by_name[name] or self.unknown[name] then
    return self.by_name[name]
  end
  local cs_type = search(self, name)
  if cs_type then
    self.by_name[name] = self:class(cs_type)
    return self.by_name[name]
  elseif self.unknown_count == MAX_UNKNOWN then
    self.unknown, self.unknown_count = {}, 0
  end
  self.unknown[name], self.unknown_count = true, self.unknown_count + 1
  return nil
end

-- The attributes of one type that a member or a type has.
---@param info any
---@param name string
---@return any[]
function Types:attributes(info, name)
  local class = self:named(name)
  return class and Types.items(self.dialect.call(info, "GetCustomAttributes", class.cs_type, false))
    or {}
end

-- An instance, made with no constructor if the type has none that takes no arguments.
---@param class moonstow.CsClass
---@return any
function Types:instance(class)
  local made, object = pcall(self.dialect.new, class.cs_type)
  if made then
    return object
  end
  local services = "System.Runtime.Serialization.FormatterServices"
  return self:named(services)
      and self:call_static(services, "GetUninitializedObject", class.cs_type)
    or error(object, 0)
end

local function declared_member(self, class, name)
  local call, property, owner = self.dialect.call, self.dialect.property, class.cs_type
  local field =
    call(owner, "GetField", name, flags(self, DECLARED + INSTANCE + PUBLIC + NON_PUBLIC))
  local info = field or call(owner, "GetProperty", name, flags(self, DECLARED + INSTANCE + PUBLIC))
  return info
    and {
      name = name,
      owner = owner,
      class = (self:class_of_member(property(info, field and "FieldType" or "PropertyType"))),
      is_field = field ~= nil,
      is_public = not field or property(field, "IsPublic"),
      is_readable = field ~= nil or property(info, "CanRead"),
      is_writable = field ~= nil or property(info, "CanWrite"),
      is_obsolete = self:attributes(info, "System.ObsoleteAttribute")[1] ~= nil,
    }
end

-- A field, or a public property.
---@param class moonstow.CsClass
---@param name string
---@return moonstow.CsMember?
function Types:member(class, name)
  if class.members[name] == nil then
    local former = (FORMER_MEMBERS[class.full_name] or tables.NONE)[name]
    class.members[name] = declared_member(self, class, name)
      or (former and declared_member(self, class, former))
      or (class.base and self:member(class.base, name))
      or false
  end
  return class.members[name] or nil
end

---@param class moonstow.CsClass
---@param name string
---@return boolean
function Types:has_method(class, name)
  if class.methods[name] == nil then
    local found =
      self.dialect.call(class.cs_type, "GetMember", name, flags(self, INSTANCE + PUBLIC))
    class.methods[name] = found.Length > 0
  end
  return class.methods[name]
end

-- The FieldInfo of each instance field that the class itself declares.
---@param class moonstow.CsClass
---@return any[]
function Types:own_fields(class)
  local mode = flags(self, DECLARED + INSTANCE + PUBLIC + NON_PUBLIC)
  return Types.items(self.dialect.call(class.cs_type, "GetFields", mode))
end

---@param type_name string
---@param name string
---@param ... any No numbers.
---@return any
function Types:call_static(type_name, name, ...)
  return invoke(self, assert(self:named(type_name), type_name).cs_type, name, STATIC, nil, { ... })
end

-- Also reaches a method that implements the interface explicitly.
---@param interface moonstow.CsClass
---@param name string
---@param object any
function Types:call_interface(interface, name, object)
  invoke(self, interface.cs_type, name, INSTANCE, object, {})
end

return Types
