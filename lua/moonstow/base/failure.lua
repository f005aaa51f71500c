-- Makes the results of a call that has failed: `nil, message, details`.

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
---| "MigrationFailed"
---| "ScriptError"

---@class moonstow.Details
---@field code moonstow.Code
---@field path? string Such as `$.items[3].owner`.
---@field line? integer
---@field column? integer
---@field backup_available? boolean

---@param code moonstow.Code
---@param format string
---@param ... any
---@return nil, string, moonstow.Details
return function(code, format, ...)
  return nil, format:format(...), { code = code }
end
