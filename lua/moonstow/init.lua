-- The public face of the library.

---@class moonstow
local moonstow = {
  version = "0.1.0",
  guid = require "moonstow.guid",
  member = require "moonstow.member",
}

-- For the command and the specs. What it returns may change in any release.
moonstow._require = require

return moonstow
