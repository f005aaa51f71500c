-- The public face of the library.

local values = require("moonstow.native").values

---@class moonstow
local moonstow = {
  version = "0.1.0",
  new = require "moonstow.engine",
  json = require "moonstow.json",
  Vector2 = values.Vector2,
  Vector3 = values.Vector3,
  Vector4 = values.Vector4,
  Quaternion = values.Quaternion,
  Color = values.Color,
  Rect = values.Rect,
  Bounds = values.Bounds,
  Texture2D = require "moonstow.texture",
  base64 = require "moonstow.base64",
  png = require "moonstow.png",
  guid = require "moonstow.guid",
  member = require("moonstow.base.member").get,
  set_member = require("moonstow.base.member").set,
}

-- For the command and the specs. What it returns may change in any release.
moonstow._require = require

return moonstow
