-- What a LuaJIT ctype has, so that a plan can leave out the rest.
local binding = require "moonstow.rules.binding"

local cdata = {}

local function index(object, name)
  return object[name]
end

local function is_struct(ctype)
  return ctype ~= nil and not tostring(ctype):find("[*&]")
end

-- Whether a real member of a zeroed struct, or the first number within it, rounds to float32.
local function rounds(struct, name)
  local ffi = binding.ffi()
  if not ffi.offsetof(struct, name) then
    return false
  end
  local value = struct[name]
  if type(value) == "number" then
    struct[name] = 0.1
    return struct[name] ~= 0.1 and struct[name] ~= 0
  elseif type(value) ~= "cdata" or tostring(ffi.typeof(value)):find("*", 1, true) then
    return false
  end
  return rounds(value, "x") or rounds(value, "r")
end

-- The same for all objects of one ctype.
---@param object any
---@return number
function cdata.type_key(object)
  return assert(tonumber(binding.ffi().typeof(object)))
end

---@param object any
---@param name string
---@return boolean
function cdata.has(object, name)
  return (pcall(index, object, name))
end

-- Whether the member is a C float, or a value type made of them.
---@param object any
---@param bound_ctype any
---@param name string
---@return boolean
function cdata.is_single(object, bound_ctype, name)
  local ffi = binding.ffi()
  local ctype = is_struct(ffi.typeof(object)) and ffi.typeof(object) or bound_ctype
  if not is_struct(ctype) then
    return false
  end
  local known, single = pcall(function()
    return rounds(ffi.gc(ffi.new(ctype), nil), name)
  end)
  return known and single
end

-- A 64-bit integer as a Lua number, if one holds it exactly.
---@param boxed any
---@return number?
function cdata.unbox(boxed)
  local number = tonumber(boxed)
  return number and binding.ffi().cast(binding.ffi().typeof(boxed), number) == boxed and number
    or nil
end

return cdata
