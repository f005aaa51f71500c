-- Fits plans to LuaJIT's ctypes. The FFI describes no members, so a scratch instance is probed.
local errors = require "moonstow.base.errors"
local objects = require "moonstow.base.objects"

local cdata = {}

local WHOLE = { int = true, uint = true, mask = true }

local function index(object, name)
  return object[name]
end

local function declaration_of(value)
  return type(value) == "cdata" and tostring(objects.ffi().typeof(value)) or ""
end

local function is_pointer(value)
  return declaration_of(value):find("%*>$") ~= nil
end

-- Unlike `==`, a cast runs no metamethod.
local function is_null(object)
  local castable, address = pcall(objects.ffi().cast, "void *", object)
  return castable and address == nil
end

local function is_64_bits(value)
  return declaration_of(value):find("^ctype<u?int64_t>$") ~= nil
end

-- A zeroed struct like `object`, which may be a pointer or a reference, or nil.
local function scratch_for(object, bound_ctype)
  local ffi = objects.ffi()
  for _, ctype in ipairs { ffi.typeof(object), bound_ctype } do
    if not tostring(ctype):find("[*&]") then
      local made, scratch = pcall(ffi.new, ctype)
      return made and ffi.gc(scratch, nil) or nil
    end
  end
  return nil
end

-- What `question` says of a member of the scratch struct; nil if it is no real member, or raises.
local function ask(question, scratch, name)
  local real, offset = pcall(objects.ffi().offsetof, scratch, name)
  local known, answer, more = false, nil, nil
  if real and offset then
    known, answer, more = pcall(question, scratch, name)
  end
  return known and answer or nil, more
end

-- Whether a member, or the first number within it, rounds to float32.
local function rounds(scratch, name)
  local value = scratch[name]
  if type(value) == "number" then
    scratch[name] = 0.1
    return scratch[name] ~= 0.1 and scratch[name] ~= 0
  end
  return not is_pointer(value) and (ask(rounds, value, "x") or ask(rounds, value, "r"))
end

-- The bits of an integer member, and whether it has a sign.
local function width(scratch, name)
  scratch[name] = 0.5
  if scratch[name] ~= 0 then
    return nil
  end
  local int64 = objects.ffi().typeof("int64_t")
  scratch[name] = int64(-1)
  local signed, bits = scratch[name] < 0, is_64_bits(scratch[name]) and 64 or 0
  while bits < 64 do
    scratch[name] = int64(2 ^ bits)
    if scratch[name] == 0 then
      break
    end
    bits = bits + 1
  end
  return bits, signed
end

-- The size of a member that is an array of characters.
local function capacity(scratch, name)
  return tonumber(declaration_of(scratch[name]):match("char %(&%)%[(%d+)%]>$"))
end

local function holds_pointer(scratch, name)
  return is_pointer(scratch[name])
end

local function text_accessors(name, size)
  local ffi = objects.ffi()
  local function get(object)
    return (ffi.string(object[name], size):match("^%Z*"))
  end
  local function set(object, text)
    if #text >= size or text:find("%z") then
      errors.raise("FieldMapFailed", "expected a string of at most %d bytes, none NUL", size - 1)
    end
    ffi.fill(object[name], size)
    ffi.copy(object[name], text)
  end
  return get, set
end

local function pointer_getter(name)
  return function(object)
    return not is_null(object[name]) and object[name] or nil
  end
end

local function fit_member(field, scratch)
  local kind, name = field.kind, field.name
  kind.single = kind.single or ask(rounds, scratch, name)
  if field.get or field.set then
    return
  elseif WHOLE[kind.id] then
    kind.bits, kind.signed = ask(width, scratch, name)
  elseif kind.id == "real" then
    kind.bits = ask(rounds, scratch, name) and 32
  elseif kind.id == "string" and ask(capacity, scratch, name) then
    field.get, field.set = text_accessors(name, capacity(scratch, name))
  elseif ask(holds_pointer, scratch, name) then
    field.get = pointer_getter(name)
  end
end

-- Leaves out the fields that the ctype lacks, and tells the others what their members can hold.
---@param description moonstow.PlanDescription
---@param object any
---@param bound_ctype any
function cdata.fit(description, object, bound_ctype)
  local fields, scratch = {}, scratch_for(object, bound_ctype)
  for _, field in ipairs(description.fields) do
    local has = pcall(index, object, field.name)
    if has or field.get then
      fields[#fields + 1] = field
      field.write_only = field.write_only or not (has or field.set)
      fit_member(field, scratch)
    end
  end
  description.fields = fields
end

-- Makes single those numbers of a value type that the ctype keeps in C floats.
---@param description moonstow.PlanDescription
---@param object any An instance, or the ctype.
---@param bound_ctype any
function cdata.fit_value(description, object, bound_ctype)
  local scratch = scratch_for(object, bound_ctype)
  for _, field in ipairs(description.fields) do
    field.kind.single = field.kind.single or ask(rounds, scratch, field.name)
  end
end

-- The same for all objects of one ctype. Refuses a null pointer, which could not be indexed.
---@param object any
---@return number
function cdata.type_key(object)
  if is_null(object) then
    error("this is a null pointer", 0)
  end
  return assert(tonumber(objects.ffi().typeof(object)))
end

-- A boxed integer as a Lua number if one holds it exactly, and else as its digits.
---@param boxed any
---@return number|string|nil
function cdata.unbox(boxed)
  local number = tonumber(boxed)
  if is_64_bits(boxed) and math.abs(number or 0) >= 2 ^ 53 then
    return (tostring(boxed):match("^%-?%d+"))
  end
  return number
end

-- Whether this Lua state has saved an array.
local has_saved_array = false

-- The declaration of a ctype object, if that is of an array.
---@param value any
---@return string?
function cdata.array_declaration(value)
  local declaration = type(value) == "cdata" and tostring(value):match("^ctype<(.*%])>$")
  has_saved_array = has_saved_array or declaration ~= nil and declaration ~= false
  return declaration or nil
end

-- An array has no bounds, so one that is shorter than the game expects lets it write past the end.
-- A slot that has one is signed. Any other text gets one only in a game that is seen to use them.
---@param declaration string
---@param is_from_slot boolean
---@return any ctype, string? message On a Lua that has no FFI, the declaration.
function cdata.array_type(declaration, is_from_slot)
  if not rawget(_G, "jit") then
    return declaration
  elseif not (is_from_slot or has_saved_array or objects.game_uses_ffi()) then
    return nil, "an FFI array is made only from a slot, or in a game that uses the FFI"
  end
  local known, ctype = pcall(objects.ffi().typeof, declaration:match("^[%l%d_ ]+[%[%]%d?]+$"))
  return known and ctype or nil, "expected the ctype of an array"
end

return cdata
