local machine = require "spec.love.machine"
local moonstow = require "moonstow"

local physics = love.physics

-- A ball that is asleep on the ground.
local function resting_world()
  local world = physics.newWorld(0, 300)
  physics.newFixture(physics.newBody(world, 0, 50), physics.newRectangleShape(200, 20))
  local ball = physics.newBody(world, 0, 0, "dynamic")
  physics.newFixture(ball, physics.newCircleShape(10))
  machine.step(world, 200)
  return world, ball
end

local function copy(stow, value)
  return assert(stow:decode(assert(stow:encode(value))))
end

describe("a LÖVE World's callbacks", function()
  it("fail the save if they cannot be stored", function()
    local world = resting_world()
    world:setCallbacks(nil, function() end)
    assert.matches("callbacks.endContact: a function", (select(2, moonstow.new():encode { world })))
  end)

  it("come back if they have one, and hear of no contact twice", function()
    local stow, calls = moonstow.new(), 0
    local world, ball = resting_world()
    local function count()
      calls = calls + 1
    end
    local function allow()
      return true
    end
    stow:resource("count", count)
    stow:resource("allow", allow)
    world:setCallbacks(count, nil, nil, allow)
    world:setContactFilter(allow)
    local loaded = copy(stow, { ball = ball, world = world })
    assert.are.same({ count, nil, nil, allow }, { loaded.world:getCallbacks() })
    assert.are.equal(allow, loaded.world:getContactFilter())
    assert.is_false(loaded.ball:isAwake())
    loaded.ball:setAwake(true)
    machine.step(loaded.world, 2)
    assert.are.same({ 0, 1 }, { calls, loaded.world:getContactCount() })
  end)
end)

describe("a LÖVE Contact", function()
  it("loads as nil with a warning, even if it is over", function()
    local world = resting_world()
    local contact = world:getContacts()[1]
    world:destroy()
    local loaded, report = copy(moonstow.new(), { last = contact, score = 1 })
    assert.are.same({ score = 1 }, loaded)
    assert.matches("last.*Contact", report.warnings[1])
  end)
end)
