-- Seeded test images, as RGBA32 pixels of a square with the given side.
local seeded = require "spec.support.random"

local floor, sin, cos = math.floor, math.sin, math.cos
local TILE = 16

local images = {}

local function paint(side, pixel_at)
  local rows = {}
  for y = 0, side - 1 do
    local row = {}
    for x = 0, side - 1 do
      row[x + 1] = pixel_at(x, y)
    end
    rows[y + 1] = table.concat(row)
  end
  return table.concat(rows)
end

-- Broad light and shade, finer texture, and a sensor's noise on each channel.
function images.photo(side)
  local random = seeded(1)
  local function sample(level)
    return floor(level + (random() + random() - 1) * 4)
  end
  return paint(side, function(x, y)
    local light = 60 * sin(x / 97 + cos(y / 131)) + 14 * sin(x / 7 + y / 11) * cos(y / 5 - x / 23)
    local tint = 35 * cos((x + 2 * y) / 173)
    return string.char(
      sample(130 + light + tint),
      sample(120 + light),
      sample(110 + light / 2 - tint),
      255
    )
  end)
end

-- A ground colour with a few rectangles on it.
local function draw_tile(random, palette)
  local tile, ground = {}, palette[random(#palette)]
  for at = 0, TILE * TILE - 1 do
    tile[at] = ground
  end
  for _ = 1, 8 do
    local left, top, colour = random(TILE - 5) - 1, random(TILE - 5) - 1, palette[random(#palette)]
    local width, height = random(6), random(6)
    for at = 0, width * height - 1 do
      tile[(top + floor(at / width)) * TILE + left + at % width] = colour
    end
  end
  return tile
end

-- A map of 32 different tiles in 16 colours.
function images.pixel_art(side)
  local random, palette, tiles, map = seeded(2), {}, {}, {}
  for index = 1, 16 do
    palette[index] = string.char(random(255), random(255), random(255), 255)
  end
  for index = 1, 32 do
    tiles[index] = draw_tile(random, palette)
  end
  return paint(side, function(x, y)
    local cell = floor(y / TILE) * side + floor(x / TILE)
    map[cell] = map[cell] or tiles[random(#tiles)]
    return map[cell][y % TILE * TILE + x % TILE]
  end)
end

return images
