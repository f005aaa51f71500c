-- The game. Its whole state is one plain table, and it knows nothing of saving.
local Toy = require "toy"

local physics = love.physics

local sandbox = { width = 680, height = 500 }

local COLORS = {
  { r = 0.94, g = 0.42, b = 0.38, a = 1 },
  { r = 0.97, g = 0.76, b = 0.33, a = 1 },
  { r = 0.42, g = 0.78, b = 0.56, a = 1 },
  { r = 0.38, g = 0.65, b = 0.93, a = 1 },
}

local function add(state, x, y, shape, kind)
  local toy = Toy.new()
  toy.body = physics.newBody(state.world, x, y, kind or "dynamic")
  toy.body:setUserData(toy)
  physics.newFixture(toy.body, shape):setRestitution(0.2)
  if not kind then
    toy.color = COLORS[state.random:random(#COLORS)]
  end
  state.toys[#state.toys + 1] = toy
  return toy.body
end

local function add_bridge(state, ground, left, right, y)
  local previous = ground
  for x = left, right - 30, 30 do
    local plank = add(state, x + 15, y, physics.newRectangleShape(30, 8))
    physics.newRevoluteJoint(previous, plank, x, y)
    previous = plank
  end
  physics.newRevoluteJoint(previous, ground, right - 10, y)
end

local function add_mill(state, ground, x, y)
  local mill = add(state, x, y, physics.newRectangleShape(130, 10))
  physics.newFixture(mill, physics.newRectangleShape(10, 130))
  local axle = physics.newRevoluteJoint(ground, mill, x, y)
  axle:setMotorEnabled(true)
  axle:setMotorSpeed(1)
  axle:setMaxMotorTorque(1e7)
end

function sandbox.new()
  local state = { world = physics.newWorld(0, 600), toys = {}, time = 0 }
  state.random = love.math.newRandomGenerator(7)
  local width, height = sandbox.width, sandbox.height
  local ground = add(state, width / 2, height - 10, physics.newRectangleShape(width, 20), "static")
  add(state, 0, 0, physics.newRectangleShape(12, 2 * height), "static")
  add(state, width, 0, physics.newRectangleShape(12, 2 * height), "static")
  add_bridge(state, ground, 40, 340, 290)
  add_mill(state, ground, 500, 330)
  return state
end

function sandbox.drop(state, x, y)
  local size = state.random:random(20, 40)
  local is_ball = state.random:random() < 0.5
  add(
    state,
    x,
    y,
    is_ball and physics.newCircleShape(size / 2) or physics.newRectangleShape(size, size)
  )
end

function sandbox.body_at(state, x, y)
  for _, toy in ipairs(state.toys) do
    for _, fixture in ipairs(toy.body:getFixtures()) do
      if toy.body:getType() == "dynamic" and fixture:testPoint(x, y) then
        return toy.body
      end
    end
  end
end

function sandbox.release(state)
  if state.hand then
    state.hand:destroy()
    state.hand = nil
  end
end

function sandbox.grab(state, body, x, y)
  sandbox.release(state)
  state.hand = physics.newMouseJoint(body, x, y)
end

function sandbox.update(state, dt)
  state.world:update(dt)
  state.time = state.time + dt
end

function sandbox.draw(state)
  love.graphics.clear(0.11, 0.12, 0.16)
  for _, toy in ipairs(state.toys) do
    toy:draw()
  end
  if state.hand then
    love.graphics.setColor(1, 1, 1)
    love.graphics.line(state.hand:getAnchors())
  end
end

return sandbox
