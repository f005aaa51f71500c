-- Ids that are unique without anyone keeping count.
local native = require "moonstow.native"

local SIZE = 16
local HEX = ("%02x"):rep(SIZE)

-- 32 random lowercase hex digits.
---@return string
return function()
  return HEX:format(assert(native.random_bytes(SIZE)):byte(1, SIZE))
end
