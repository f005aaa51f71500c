-- Runs C's saves and loads, and words their errors.
local errors = require "moonstow.base.errors"
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local wording = require "moonstow.base.wording"

---@alias moonstow.Mode "json"|"live"|"data"

local runner = {}

-- A C runner, which owns the plans and kinds that are compiled for it.
---@param limits moonstow.Limits
---@param settings? moonstow.native.Settings It takes this over.
---@param hooks? moonstow.native.Hooks Plain JSON needs neither.
---@return userdata
function runner.new(limits, settings, hooks)
  local all = settings or {}
  all.max_bytes, all.max_depth = limits.bytes, limits.depth
  all.list_mark, all.placeholder = marks.LIST, marks.PLACEHOLDER
  return native.runner(all, hooks)
end

-- The results of a call for the error that C gave.
---@param err moonstow.native.Error
---@param usual moonstow.Code For an error that has no code.
---@param source? string The file's name.
---@return nil, string, moonstow.Details
function runner.fail(err, usual, source)
  local message, code, module = errors.read(err.raised)
  -- Only the calls that take text, and so name no file, have that option.
  if err.needs_relaxing and not source then
    message = message .. " unless it is relaxed"
  end
  local path, line, column = err.path, err.line, err.column
  local details =
    { code = err.code or code or usual, path = path, line = line, column = column, module = module }
  return nil, wording.placed(message, path or "", line, column, source), details
end

-- Writes plain JSON or plain data.
---@param handle userdata
---@param mode moonstow.Mode
---@param value any
---@param pretty? boolean
---@return string?, string?, moonstow.Details?
function runner.write_plain(handle, mode, value, pretty)
  local text, err = native.write(handle, nil, value, mode, nil, pretty and "pretty" or nil)
  if text then
    return text
  end
  return runner.fail(err, "SerializationFailed")
end

---@param handle userdata
---@param text string
---@param relaxed? boolean
---@param source? string The file's name, for messages.
---@return any, string?, moonstow.Details?
function runner.read_json(handle, text, relaxed, source)
  local value, err = native.read(handle, nil, nil, "json", nil, text, relaxed)
  if value ~= nil then
    return value
  end
  return runner.fail(err, "FieldMapFailed", source)
end

-- The plain data of a text that a save has just printed. It raises if memory runs out.
---@param handle userdata
---@param text string
---@return any
function runner.read_own(handle, text)
  local data, err = native.read(handle, { keeps_digits = true }, nil, "data", nil, text)
  if data == nil then
    local message, code = errors.read(err.raised)
    errors.raise(err.code or code or "LimitExceeded", "%s", message)
  end
  return data
end

return runner
