-- LuaJIT's 64-bit integers as digits, with a "U" after those of an unsigned one.
local objects = require "moonstow.base.objects"

local int64 = {}

---@param value any
---@return string?
function int64.digits(value)
  local ctype = type(value) == "cdata" and tostring(objects.ffi().typeof(value))
  return ctype and ctype:find("^ctype<u?int64_t>$") and tostring(value):match("^(%-?%d+U?)LL$")
    or nil
end

local signed_zero, unsigned_zero

-- 64 bits from their halves; nil on a Lua that has no cdata.
---@param high number
---@param low number
---@param is_signed boolean
---@return any
function int64.box(high, low, is_signed)
  if type(signed_zero) == "nil" then
    if not rawget(_G, "jit") then
      return nil
    end
    signed_zero, unsigned_zero = objects.ffi().new("int64_t"), objects.ffi().new("uint64_t")
  end
  return ((is_signed and signed_zero or unsigned_zero) + high) * 2 ^ 32 + low
end

-- On a Lua that has no cdata, an integer.
---@param text string
---@return any value, string? message
function int64.of_digits(text)
  local sign, digits, unsigned = text:match("^(%-?)(%d+)(U?)$")
  local value = digits and #digits <= 20 and tonumber(sign .. digits)
  if value and rawget(_G, "jit") then
    value = int64.box(0, 0, unsigned == "")
    for digit in digits:gmatch(".") do
      value = value * 10 + tonumber(sign .. digit)
    end
  end
  local shown = type(value) == "cdata" and int64.digits(value)
    or value and (rawget(math, "type") and tostring(value) or ("%.0f"):format(value)) .. unsigned
  if shown == text then
    return value
  end
  return nil, "expected an integer that this Lua can hold exactly"
end

return int64
