-- A body with a colour. converters/toy.lua says what a save keeps of it.
local Toy = {}
Toy.__index = Toy

function Toy.new()
  return setmetatable({ color = { r = 0.55, g = 0.57, b = 0.62, a = 1 } }, Toy)
end

local function draw_shape(mode, shape)
  if shape:getType() == "circle" then
    love.graphics.circle(mode, 0, 0, shape:getRadius())
    love.graphics.line(0, 0, shape:getRadius(), 0)
  else
    love.graphics.polygon(mode, shape:getPoints())
  end
end

function Toy:draw()
  local color = self.color
  love.graphics.push()
  love.graphics.translate(self.body:getPosition())
  love.graphics.rotate(self.body:getAngle())
  for _, fixture in ipairs(self.body:getFixtures()) do
    love.graphics.setColor(color.r, color.g, color.b, color.a)
    draw_shape("fill", fixture:getShape())
    love.graphics.setColor(0, 0, 0, 0.5)
    draw_shape("line", fixture:getShape())
  end
  love.graphics.pop()
end

return Toy
