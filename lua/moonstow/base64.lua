-- RFC 4648 base64.
local native = require "moonstow.native"

---@class moonstow.base64
local base64 = {
  encode = native.base64_encode,
  decode = native.base64_decode,
}

return base64
