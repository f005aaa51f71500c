-- Says what a value is, for messages, in the terms that its programmer knows it by. It runs none of
-- the game's code.
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

---@module "moonstow.program.coroutines"
local coroutines = require_later "moonstow.program.coroutines"

local describe = {}

local function raw(holder, key, kind)
  local value = type(holder) == "table" and rawget(holder, key)
  return type(value) == kind and value or nil
end

-- "file:line", or nil for a C function.
local function place_of(fn)
  local chunk_name, line = native.function_source(fn)
  if not chunk_name then
    return nil
  end
  local file = chunk_name:match("^[@=](.*)") or ('[string "%s"]'):format(wording.shown(chunk_name))
  return ("%s:%d"):format(file:gsub("^%./", ""):gsub("%c", "?"), line)
end

local function first_key_of(holder, value)
  local keys = {}
  for key, member in next, holder do
    keys[#keys + 1] = type(key) == "string" and rawequal(member, value) and key or nil
  end
  return tables.sorted(keys)[1]
end

local function string_keys(holder)
  local keys = {}
  for key in next, holder do
    keys[#keys + 1] = type(key) == "string" and key or nil
  end
  return tables.sorted(keys)
end

local function global_name(value)
  return first_key_of(native.globals(), value) or first_key_of(native.loaded_modules(), value)
end

-- Such as "os.time".
local function library_name(fn)
  local name, loaded = first_key_of(native.globals(), fn), native.loaded_modules()
  for _, module in ipairs(not name and string_keys(loaded) or tables.NONE) do
    local key = not name and raw(loaded, module, "table") and first_key_of(loaded[module], fn)
    name = key and ("%s.%s"):format(module, key) or name
  end
  return name
end

local function describe_coroutine(thread)
  local body = coroutines.body_of(thread)
  local place = body and place_of(body)
  if place then
    return "a coroutine that began at " .. place
  end
  return body and "a coroutine" or "a coroutine that has ended"
end

local function describe_function(fn)
  local place, thread = place_of(fn), native.wrapped_coroutine(fn)
  if place or thread then
    return thread and describe_coroutine(thread) or "the function at " .. place
  end
  local name = library_name(fn)
  return name and "the C function " .. wording.shown(name) or "a C function"
end

local function is_class(value)
  return type(rawget(value, "__index")) ~= "nil" or raw(value, "__instanceDict", "table") ~= nil
end

-- middleclass and 30log keep a name in the class. classic and hump do not, so their classes go by
-- where the game keeps them. A `name` member of theirs may be a default for instances.
local function class_name(class, resources, trust_name)
  return raw(class, "__name", "string")
    or trust_name and raw(class, "name", "string")
    or global_name(class)
    or resources and resources:name_of(class)
end

local function first_method_place(class)
  for _, key in ipairs(string_keys(class)) do
    local place = raw(class, key, "function")
      and not key:find("^__")
      and place_of(rawget(class, key))
    if place then
      return place
    end
  end
  return nil
end

local function describe_table(value, resources)
  local metatable, class = native.metatable(value), raw(value, "class", "table")
  if is_class(value) then
    local name = class_name(value, resources, raw(value, "__instanceDict", "table"))
    return name and "the class " .. wording.shown(name) or "a class"
  elseif objects.is_plain_table(value) then
    local name = global_name(value)
    return name and "the table " .. wording.shown(name) or "a table"
  end
  local has_class = rawequal(class, metatable)
    or rawequal(raw(class, "__instanceDict", "table"), metatable)
  local name = class_name(has_class and class or metatable, resources, has_class)
  if name then
    return "an instance of " .. wording.shown(name)
  end
  local place = first_method_place(metatable)
  if place and place:find("^lua/moonstow/") then
    return "an object of moonstow's own"
  end
  return place and "an instance of the class with a method at " .. place
    or "a table with a metatable"
end

local function describe_userdata(value)
  local metatable = native.metatable(value)
  local type_of = raw(metatable, "typeOf", "function") and raw(metatable, "type", "function")
  if type_of and not native.function_source(type_of) then
    local ok, name = pcall(type_of, value)
    if ok and type(name) == "string" then
      return "a LÖVE " .. wording.shown(name)
    end
  end
  local name = raw(metatable, "__name", "string")
  return name and ("a userdata of type %s"):format(wording.shown(name)) or "a userdata"
end

local function describe_cdata(value)
  local ctype = tostring(objects.ffi().typeof(value))
  return "a cdata of type " .. (ctype:match("^ctype<(.*)>$") or ctype)
end

local DESCRIBERS = {
  ["function"] = describe_function,
  thread = describe_coroutine,
  table = describe_table,
  userdata = describe_userdata,
  cdata = describe_cdata,
}

-- A noun phrase, such as "the function at src/bat.lua:12" or "a LÖVE Quad".
---@param value any
---@param resources? moonstow.Resources
---@return string
function describe.value(value, resources)
  local describer = DESCRIBERS[type(value)]
  if describer then
    return describer(value, resources)
  end
  return type(value) == "nil" and "nil" or "a " .. type(value)
end

return describe
