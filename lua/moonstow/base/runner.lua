-- Runs the C writer and reader, and words their failures.
local native = require "moonstow.native"
local refusal = require "moonstow.base.refusal"

---@class moonstow.Limits
---@field bytes number
---@field depth number
---@field pixels number

-- What Lua keeps for one save or load. The reader owns its list part.
---@alias moonstow.Session table

---@alias moonstow.Mode "json"|"live"|"data"

local runner = {}

---@type moonstow.Limits
runner.DEFAULT_LIMITS = { bytes = 512 * 1024 * 1024, depth = 1000, pixels = 8192 * 8192 }

-- The metatable of an empty table that is a list.
runner.LIST_MARK = {}

-- The metatable of `{ kind, value }`, which is written as a field of that kind would be.
runner.STAND_IN = {}

---@param hooks table Functions by name, and settings.
---@param limits moonstow.Limits
---@param tables table[] The first four constants that src/bind/plan.h lists.
---@return userdata
function runner.new(hooks, limits, tables)
  local own =
    { runner.LIST_MARK, runner.STAND_IN, native.write_body, native.read_body, native.undo_body, {} }
  -- A list and nothing more: in Lua 5.1 and LuaJIT, a table that has other keys too can lose items
  -- if memory runs out while it grows.
  local constants = setmetatable({}, { __index = hooks })
  for i = 1, 4 do
    constants[i] = tables[i] or {}
  end
  for i, constant in ipairs(own) do
    constants[4 + i] = constant
  end
  hooks.max_bytes, hooks.max_depth = limits.bytes, limits.depth
  return native.runner(constants)
end

-- A message with the path before it and the place in the text after it.
---@param message string
---@param path string
---@param line? integer
---@param column? integer
---@param source? string
---@return string
function runner.placed(message, path, line, column, source)
  if path ~= "" then
    message = path .. ": " .. message
  end
  if not line or line == 0 then
    return source and ("%s (%s)"):format(message, source) or message
  elseif source then
    return ("%s (%s:%d:%d)"):format(message, source, line, column)
  end
  return ("%s (line %d, column %d)"):format(message, line, column)
end

-- From what native.write returns after its third result.
---@param raised any
---@param code moonstow.Code?
---@param path string
---@param deep boolean The path starts somewhere below the root.
---@return nil, string, moonstow.Details
function runner.write_failure(raised, code, path, deep)
  local message, own_code = refusal.read(raised)
  if deep then
    path = path:gsub("^%$%.?", "$..")
  end
  local details =
    { code = code or own_code or "SerializationFailed", path = path ~= "" and path or nil }
  return nil, runner.placed(message, path), details
end

-- From what native.read returns after its first result.
---@param source string?
---@param raised any
---@param code moonstow.Code?
---@param path string
---@param line integer
---@param column integer
---@return nil, string, moonstow.Details
function runner.read_failure(source, raised, code, path, line, column)
  local message, own_code = refusal.read(raised)
  local details = { code = code or own_code or "FieldMapFailed" }
  if line > 0 then
    details.path, details.line, details.column = path, line, column
  end
  return nil, runner.placed(message, path, line, column, source), details
end

-- Writes plain JSON or plain data, which need no session.
---@param handle userdata
---@param mode moonstow.Mode
---@param value any
---@param pretty? boolean
---@return string?, string?, moonstow.Details?
function runner.write_plain(handle, mode, value, pretty)
  local text, _, _, raised, code, path, deep = native.write(handle, value, nil, pretty, mode)
  if text then
    return text
  end
  return runner.write_failure(raised, code, path, deep)
end

---@param handle userdata
---@param text string
---@param relaxed? boolean
---@return any, string?, moonstow.Details?
function runner.read_json(handle, text, relaxed)
  local value, raised, code, path, line, column = native.read(handle, text, "json", relaxed)
  if value ~= nil then
    return value
  end
  return runner.read_failure(nil, raised, code, path, line, column)
end

return runner
