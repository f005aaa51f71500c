-- A world with every kind of body, shape and joint, and a description to compare worlds by.
local physics = love.physics

local machine = {}

local function add_ground(world)
  local ground = physics.newBody(world, 0, 400)
  local edge = physics.newEdgeShape(-2000, 0, 2000, 0)
  edge:setNextVertex(2100, -10)
  physics.newFixture(ground, edge):setFriction(0.9)
  physics.newFixture(ground, physics.newChainShape(false, -900, 0, -850, -30, -800, 0))
  physics.newFixture(ground, physics.newChainShape(true, -700, 0, -650, -30, -600, -1))
  physics.newFixture(ground, physics.newRectangleShape(-500, -50, 100, 0.05))
  return ground
end

local function add_oddities(world)
  local heavy = physics.newBody(world, -300, 100, "dynamic")
  physics.newFixture(heavy, physics.newCircleShape(5, 3, 12), 2):setRestitution(0.4)
  physics.newFixture(heavy, physics.newPolygonShape(0, 0, 30, 0, 10, 25)):setFilterData(2, 5, -3)
  physics.newFixture(heavy, physics.newRectangleShape(4, 4, 30, 10, 0.5)):setSensor(true)
  heavy:setMassData(1, 2, 40, 9000)
  heavy:setBullet(true)
  heavy:setGravityScale(0.5)
  heavy:setLinearDamping(0.1)
  heavy:setAngularDamping(0.2)
  heavy:setSleepingAllowed(false)
  heavy:setAngularVelocity(3)
  local upright = physics.newBody(world, -200, 100, "dynamic")
  physics.newFixture(upright, physics.newCircleShape(9, 9, 10))
  upright:setFixedRotation(true)
  local unturning = physics.newBody(world, -150, 100, "dynamic")
  unturning:setMassData(7, 3, 2, 0)
  physics.newBody(world, -100, 100, "kinematic"):setLinearVelocity(5, -5)
  physics.newBody(world, -50, 100, "dynamic"):setActive(false)
end

local function set(joint, properties)
  for name, values in pairs(properties) do
    joint["set" .. name](joint, unpack(type(values) == "table" and values or { values }))
  end
  return joint
end

local function add_joints(world, ground)
  local x = 0
  local function box()
    x = x + 120
    local body = physics.newBody(world, x, 100, "dynamic")
    physics.newFixture(body, physics.newRectangleShape(30, 20))
    body:setAngle(0.3)
    return body
  end
  local spring = { Frequency = 3, DampingRatio = 0.4 }
  local limits = { MaxForce = 50, MaxTorque = 70 }
  set(physics.newDistanceJoint(ground, box(), x, 0, x + 5, 100, true), spring):setLength(80)
  set(physics.newFrictionJoint(ground, box(), x, 100), limits)
  set(physics.newMotorJoint(ground, box(), 0.4, true), limits):setAngularOffset(1)
  set(physics.newMouseJoint(box(), x + 4, 100), spring):setTarget(x, 50)
  physics.newRopeJoint(ground, box(), x, 0, x, 100, 130)
  set(physics.newWeldJoint(box(), box(), x - 60, 100), spring)
  physics.newPulleyJoint(box(), box(), x - 120, 0, x, 0, x - 120, 100, x, 100, 2, false)
  local motor = { MotorEnabled = true, MotorSpeed = 2, MaxMotorTorque = 900 }
  set(physics.newWheelJoint(box(), box(), x, 100, 0, 1), motor):setSpringFrequency(5)
  local hinge = set(physics.newRevoluteJoint(ground, box(), x, 100), motor)
  set(hinge, { Limits = { -1, 2 }, LimitsEnabled = true })
  local slide = physics.newPrismaticJoint(ground, box(), x, 100, 0.6, 0.8)
  set(slide, { Limits = { -40, 60 }, MaxMotorForce = 30, MotorSpeed = 4 })
  physics.newGearJoint(hinge, slide, 1.5)
end

function machine.step(world, frames)
  for _ = 1, frames do
    world:update(1 / 60)
  end
end

function machine.build()
  local world = physics.newWorld(0, 300)
  add_joints(world, add_ground(world))
  add_oddities(world)
  machine.step(world, 20)
  return world
end

-- Results of the last step, the parts that are described in their own right, and old names.
local SKIPPED = [[getReactionForce getReactionTorque getMotorTorque getMotorForce getContacts
  getWorld getBody getBodies getJoints getFixtures getShape getChildEdge getBoundingBox
  getContactList getFixtureList getJointList getBodyList hasLimitsEnabled getContactCount]]

-- Asks every getter that LÖVE has, so that a property the converter forgets is found.
local function ask_all(object, place, answers)
  for name, method in pairs(getmetatable(object)) do
    local is_getter = name:find("^get") or name:find("^is") or name:find("^are")
    if is_getter and not SKIPPED:find(name .. "%f[%W]") then
      local results = { pcall(method, object) }
      for index = 2, results[1] and #results or 0 do
        answers[("%s %s %d"):format(place, name, index - 1)] = results[index]
      end
    end
  end
end

function machine.describe(world)
  local answers, numbers = {}, {}
  ask_all(world, "world", answers)
  for number, body in ipairs(world:getBodies()) do
    numbers[body] = number
    ask_all(body, "body " .. number, answers)
    for index, fixture in ipairs(body:getFixtures()) do
      ask_all(fixture, ("fixture %d.%d"):format(number, index), answers)
      ask_all(fixture:getShape(), ("shape %d.%d"):format(number, index), answers)
    end
  end
  for number, joint in ipairs(world:getJoints()) do
    local place, first, second = ("joint %d %s"):format(number, joint:getType()), joint:getBodies()
    answers[place .. " from"], answers[place .. " to"] = numbers[first], numbers[second]
    ask_all(joint, place, answers)
  end
  return answers
end

-- Raises unless two descriptions agree. `tolerance` is relative, and absolute below 1.
function machine.compare(expected, actual, tolerance)
  for place in pairs(actual) do
    assert(expected[place] ~= nil, "unexpected: " .. place)
  end
  for place, value in pairs(expected) do
    local other = actual[place]
    local is_near = type(value) == "number"
      and type(other) == "number"
      and math.abs(value - other) <= tolerance * math.max(1, math.abs(value))
    if value ~= other and not is_near then
      error(("%s: expected %s, found %s"):format(place, tostring(value), tostring(other)), 2)
    end
  end
end

return machine
