-- The command raises the library's failures as tables, and catches them where it can go on.
local terminal = require "moonstow.cli.terminal"

---@class moonstow.cli.Problem: moonstow.Details
---@field message string

local problem = {}

local WRONG_CALL = { InvalidArgument = true, FileNotFound = true }

---@param code moonstow.Code
---@param message string
---@return moonstow.cli.Problem
function problem.new(code, message)
  return { code = code, message = terminal.utf8(message) }
end

---@param code moonstow.Code
---@param format string
---@param ... any
function problem.raise(code, format, ...)
  error(problem.new(code, format:format(...)))
end

-- The problem in the results of a library call, if it failed.
---@param result any
---@param message any
---@param details any
---@return moonstow.cli.Problem?
function problem.of(result, message, details)
  if result ~= nil then
    return nil
  end
  local found = problem.new(details.code, message)
  found.path, found.line, found.column = details.path, details.line, details.column
  return found
end

-- Gives the result of a library call, or raises its failure.
---@generic T
---@param result T?
---@param ... any
---@return T
function problem.check(result, ...)
  if result == nil then
    error(problem.of(result, ...))
  end
  return result
end

-- Gives the result of `action`, or nil and the problem that it raised.
---@param action function
---@param ... any
---@return any result, moonstow.cli.Problem? problem
function problem.catch(action, ...)
  local ok, result = pcall(action, ...)
  if ok then
    return result
  elseif type(result) ~= "table" then
    error(result, 0)
  end
  return nil, result
end

-- The exit status that a problem, or the lack of one, calls for.
---@param found? moonstow.cli.Problem
---@return integer
function problem.status(found)
  if not found then
    return 0
  end
  return WRONG_CALL[found.code] and 2 or 1
end

return problem
