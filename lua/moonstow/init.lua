-- The public face of the library.
require "moonstow.base.standard" -- before the others, which use what it keeps

local Guard = require "moonstow.program.guard"
local engine = require "moonstow.engine"
local member = require "moonstow.base.member"
local program_save = require "moonstow.program.save"
local values = require("moonstow.native").values

---@class moonstow
local moonstow = {
  version = "0.2.0",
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
  unknown = require("moonstow.base.unknown").name,
  member = member.get,
  set_member = member.set,
}

Guard.library = moonstow

-- Raises if an option or a converter script is wrong.
---@param given? moonstow.EngineOptions
---@return moonstow.Engine
function moonstow.new(given)
  local made, err = engine.new(given, moonstow)
  return made or error("moonstow.new: " .. err, 2)
end

-- Scans the globals and the loaded modules, so that a save can hold all that play changes in them.
-- Raises if an option is wrong.
---@param given? moonstow.GameOptions
---@return moonstow.Game
function moonstow.game(given)
  local made, err = require("moonstow.game").new(given, moonstow)
  return made or error("moonstow.game: " .. err, 2)
end

-- For a converter whose `read` makes these objects anew: what to put in `write`'s data, and to get
-- in `read`, so that the scanned tables that hold them get the new ones. Nil if none holds any.
---@param ctx any
---@param list any[]
---@return any
function moonstow.holders(ctx, list)
  return program_save.holders(ctx.compiler, ctx.session, list)
end

-- For the command and the specs. What it returns may change in any release.
moonstow._require = require

return moonstow
