-- Sets members, upvalues and metatables of live values, so that it can all be undone.
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"

---@class moonstow.Journal
---@field count integer Its list part has a holder, a key and the old value for each change.
---@field is_compiled_in? boolean It has changed a variable that machine code may hold.
local Journal = {}
Journal.__index = Journal

local METATABLE = paths.METATABLE
local number_type = rawget(math, "type")

---@return moonstow.Journal
function Journal.new()
  return setmetatable({ count = 0 }, Journal)
end

-- The member of a table or the upvalue of a function; for paths.METATABLE, the metatable.
---@param holder table|function
---@param key any
---@return any
function Journal.get(holder, key)
  if type(holder) == "function" then
    local number = type(key) == "string" and native.find_upvalue(holder, key)
    if number then
      return (native.upvalue(holder, number))
    end
    return nil
  elseif rawequal(key, METATABLE) then
    return (native.metatable(holder))
  end
  return rawget(holder, key)
end

local function put(self, holder, key, value, old)
  if type(holder) == "function" then
    native.set_upvalue(holder, native.find_upvalue(holder, key) --[[@as integer]], value)
    self.is_compiled_in = self.is_compiled_in or type(old) ~= "table"
  elseif rawequal(key, METATABLE) then
    native.set_metatable(holder, value)
  else
    rawset(holder, key, value)
  end
end

-- Whether two values are one. Here 1 is not 1.0, and NaN is NaN.
---@param a any
---@param b any
---@return boolean
function Journal.is_same(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then
    return rawequal(a, b)
  end
  return a == b and (not number_type or number_type(a) == number_type(b)) or a ~= a and b ~= b
end

---@param holder table|function A function must have the upvalue.
---@param key any
---@param value any
function Journal:set(holder, key, value)
  local old, count = Journal.get(holder, key), self.count
  if not Journal.is_same(old, value) then
    self[count + 1], self[count + 2], self[count + 3] = holder, key, old
    self.count = count + 3
    put(self, holder, key, value, old)
  end
end

-- Follows the last change. LuaJIT builds a variable that no code assigns into its machine code,
-- unless it holds a table.
function Journal:finish()
  local jit = self.is_compiled_in and rawget(native.loaded_modules(), "jit")
  if jit then
    jit.flush()
  end
  self.is_compiled_in = nil
end

function Journal:undo()
  for at = self.count - 2, 1, -3 do
    put(self, self[at], self[at + 1], self[at + 2])
  end
  self.count = 0
  self:finish()
end

return Journal
