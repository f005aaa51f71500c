-- The list of slots, with the PNG thumbnail that each keeps in its metadata.
local moonstow = require "moonstow"
local sandbox = require "sandbox"

local panel = { rows = {} }

local LEFT, TOP, ROW_HEIGHT = sandbox.width + 32, 8, 123
local SCALE = 0.2
local WIDTH, HEIGHT = sandbox.width * SCALE, sandbox.height * SCALE

-- A picture of the state, as a base64 PNG.
function panel.thumbnail(state)
  local canvas = love.graphics.newCanvas(WIDTH, HEIGHT, { dpiscale = 1 })
  love.graphics.push("all")
  love.graphics.setCanvas(canvas)
  love.graphics.scale(SCALE)
  sandbox.draw(state)
  love.graphics.pop()
  local png =
    assert(moonstow.png.encode(canvas:newImageData():getString(), WIDTH, HEIGHT, "RGBA32"))
  return moonstow.base64.encode(png)
end

local function read_row(saves, slot)
  local meta = assert(saves:meta(slot))
  local pixels, width, height =
    assert(moonstow.png.decode(assert(moonstow.base64.decode(meta.thumbnail))))
  return {
    slot = slot,
    label = ("%s: %d toys, %.1f s"):format(slot, meta.toys, meta.time),
    image = love.graphics.newImage(love.image.newImageData(width, height, "rgba8", pixels)),
  }
end

-- Reads only the metadata, so no world is built.
function panel.refresh(saves)
  panel.rows = {}
  for index, slot in ipairs(saves:list() or {}) do
    local readable, row = pcall(read_row, saves, slot)
    panel.rows[index] = readable and row or { slot = slot, label = slot .. ": damaged" }
  end
end

function panel.slot_at(x, y)
  local row = x > sandbox.width and panel.rows[math.floor((y - TOP) / ROW_HEIGHT) + 1]
  return row and row.slot
end

function panel.draw()
  love.graphics.setColor(0.19, 0.2, 0.26)
  love.graphics.rectangle("fill", sandbox.width, 0, love.graphics.getWidth(), sandbox.height)
  love.graphics.setColor(1, 1, 1)
  for index, row in ipairs(panel.rows) do
    local y = TOP + (index - 1) * ROW_HEIGHT
    if row.image then
      love.graphics.draw(row.image, LEFT, y)
    end
    love.graphics.print(row.label, LEFT, y + HEIGHT + 2)
  end
end

return panel
