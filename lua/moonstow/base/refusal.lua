-- An error that a hook raises to end a save or a load with a code of its choosing.
local refusal = {}

local Refusal = {
  __tostring = function(self)
    return self.message
  end,
}

---@param code moonstow.Code
---@param format string
---@param ... any
function refusal.raise(code, format, ...)
  error(setmetatable({ code = code, message = format:format(...) }, Refusal))
end

-- The message and the code of anything that was raised.
---@param raised any
---@return string message
---@return moonstow.Code? code
function refusal.read(raised)
  if rawequal(getmetatable(raised), Refusal) then
    return raised.message, raised.code
  end
  local printable, message = pcall(tostring, raised)
  return printable and type(message) == "string" and message or "an error with no message", nil
end

return refusal
