-- PNG files, to and from pixels.
local failure = require "moonstow.base.failure"
local native = require "moonstow.native"
local options = require "moonstow.base.options"

---@alias moonstow.PixelFormat
---| "Alpha8"
---| "R8"
---| "RGB24"
---| "RGBA32"
---| "ARGB32"
---| "BGRA32"
---| "R16"
---| "RGB48"
---| "RGBA64"

-- Rows with no padding, top row first: a string, or a view that a C host has pushed.
---@alias moonstow.Pixels string|userdata

-- Only `pixels` counts here. The others are known so that an engine's limits fit as they are.
local LIMITS = { pixels = "number", bytes = "number", depth = "number" }

---@class moonstow.png
local png = {}

---@param limits any
---@return string? problem
local function limits_problem(limits)
  local problem = options.problem(limits, LIMITS, "limit")
  local pixels = not problem and limits and limits.pixels
  if pixels and (pixels < 1 or pixels ~= pixels) then
    return ("limit 'pixels': expected at least 1, found %s"):format(tostring(pixels))
  end
  return problem
end

---@param pixels moonstow.Pixels
---@param width integer
---@param height integer
---@param format? moonstow.PixelFormat "RGBA32" by default.
---@param limits? { pixels: number? }
---@return string? bytes, string? message, moonstow.Details? details
function png.encode(pixels, width, height, format, limits)
  local problem = limits_problem(limits)
  if problem then
    return failure("InvalidArgument", "%s", problem)
  end
  return native.png_encode(pixels, width, height, format, limits and limits.pixels)
end

---@param bytes string
---@param format? moonstow.PixelFormat "RGBA32" by default.
---@param limits? { pixels: number? }
---@return string? pixels
---@return integer|string width_or_message
---@return integer|moonstow.Details height_or_details
function png.decode(bytes, format, limits)
  local problem = limits_problem(limits)
  if problem then
    return failure("InvalidArgument", "%s", problem)
  end
  return native.png_decode(bytes, format, limits and limits.pixels)
end

return png
