-- Balls bounce, and time runs backwards while the space bar is held.
--   LUA_CPATH='build/luajit/?.so;;' love examples/love/rewind
local stow = require("moonstow").new()

local RING, STEP, RADIUS = 60, 1 / 30, 12

local world = { balls = {}, dice = love.math.newRandomGenerator(1) }
local past, newest, count, lag = {}, 0, 0, 0

local function advance()
  local width, height = love.graphics.getDimensions()
  if #world.balls < 40 and world.dice:random(10) == 1 then
    table.insert(world.balls, { x = width / 2, y = 50, dx = world.dice:random(-300, 300), dy = 0 })
  end
  for _, ball in ipairs(world.balls) do
    ball.dy = ball.y > height - RADIUS and -math.abs(ball.dy) or ball.dy + 900 * STEP
    ball.dx = (ball.x < RADIUS or ball.x > width - RADIUS) and -ball.dx or ball.dx
    ball.x, ball.y = ball.x + ball.dx * STEP, ball.y + ball.dy * STEP
  end
end

function love.update(dt)
  lag = lag + dt
  while lag >= STEP do
    lag = lag - STEP
    if not love.keyboard.isDown "space" then
      newest, count = newest % RING + 1, math.min(count + 1, RING)
      past[newest] = assert(stow:snapshot(world))
      advance()
    elseif count > 0 then
      assert(past[newest]:restore())
      newest, count = (newest - 2) % RING + 1, count - 1
    end
  end
end

function love.draw()
  love.graphics.print(("Hold space to rewind: %.1f s"):format(count * STEP), 10, 10)
  for _, ball in ipairs(world.balls) do
    love.graphics.circle("fill", ball.x, ball.y, RADIUS)
  end
end
