-- The bounds on what a save or a load may hold.

---@class moonstow.Limits
---@field bytes number
---@field depth number
---@field pixels number

local limits = {}

-- Each level of nesting takes some of the C stack.
local MAX_DEPTH = 5000
-- Offsets into a text are 32 bits wide.
local MAX_BYTES = 2 ^ 32 - 2

---@type moonstow.Limits
limits.DEFAULTS = { bytes = 512 * 1024 * 1024, depth = 1000, pixels = 8192 * 8192 }

---@type moonstow.OptionTypes
limits.TYPES = { bytes = "number", depth = "number", pixels = "number" }

-- What is wrong with one limit, or nil if nothing is.
---@param name string
---@param limit number?
---@return string? err
function limits.range_error(name, limit)
  if limit and (limit ~= limit or limit < 1) then
    return ("limit '%s': expected at least 1, found %s"):format(name, tostring(limit))
  elseif limit and name == "depth" and limit > MAX_DEPTH then
    return ("limit 'depth': expected at most %d"):format(MAX_DEPTH)
  elseif limit and name == "bytes" and limit > MAX_BYTES and limit ~= math.huge then
    return ("limit 'bytes': expected at most %.0f"):format(MAX_BYTES)
  end
  return nil
end

return limits
