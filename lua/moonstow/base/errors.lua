-- Errors: returned to a caller as `nil, message, details`, or raised to end a save or a load.
local errors = {}

---@alias moonstow.Code
---| "InvalidArgument"
---| "SerializationFailed"
---| "TypeUnavailable"
---| "FieldMapFailed"
---| "ParseError"
---| "LimitExceeded"
---| "FileNotFound"
---| "IoError"
---| "Corrupt"
---| "DecryptFailed"
---| "TypeMismatch"
---| "VersionTooNew"
---| "Cancelled"
---| "MigrationFailed"
---| "ScriptError"
---| "ResourceUnavailable"
---| "Untrusted"

---@class moonstow.Details
---@field code moonstow.Code
---@field path? string Such as `$.items[3].owner`.
---@field line? integer
---@field column? integer
---@field backup_available? boolean
---@field earlier? string The slot whose background save has failed, if that is all that did.
---@field job? moonstow.Job With `earlier`, the job that `save_async` has started.
---@field module? string The module whose script or function is at fault.

-- The results of a call that has failed.
---@param code moonstow.Code
---@param format string
---@param ... any
---@return nil, string, moonstow.Details
function errors.fail(code, format, ...)
  return nil, format:format(...), { code = code }
end

local Raised = {
  __tostring = function(self)
    return self.message
  end,
}

---@param code moonstow.Code
---@param format string
---@param ... any
function errors.raise(code, format, ...)
  error(setmetatable({ code = code, message = format:format(...) }, Raised))
end

-- As `raise`, for an error that is a module's fault. With no code, it takes its call's usual one.
---@param module string?
---@param code moonstow.Code?
---@param format string
---@param ... any
function errors.raise_from(module, code, format, ...)
  error(setmetatable({ code = code, module = module, message = format:format(...) }, Raised))
end

-- The message and the code of anything that was raised.
---@param raised any
---@return string message
---@return moonstow.Code? code
---@return string? module
function errors.read(raised)
  if rawequal(getmetatable(raised), Raised) then
    return raised.message, raised.code, raised.module
  end
  local printable, message = pcall(tostring, raised)
  return printable and type(message) == "string" and message or "an error with no message", nil
end

return errors
