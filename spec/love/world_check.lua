local cjson = require "cjson"
local fails = require "spec.support.fails"
local machine = require "spec.love.machine"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local process = require "spec.love.process"

local physics = love.physics

describe("a LÖVE World", function()
  local stow = moonstow.new()
  local AS_WORLD = { type = "love.World" }

  -- Anchors pass through world coordinates in single precision, some 2000 pixels out.
  local ROUNDING = 1e-4

  local function copy(value, options)
    local loaded, report = assert(stow:decode(assert(stow:encode(value)), options))
    assert.are.same({}, report.warnings)
    return loaded
  end

  local function ball_world()
    local world = physics.newWorld(0, 300)
    physics.newFixture(physics.newBody(world, 0, 50), physics.newRectangleShape(200, 20))
    local ball = physics.newBody(world, 0, 0, "dynamic")
    return world, ball, physics.newFixture(ball, physics.newCircleShape(10))
  end

  it("is the same in a new process", function()
    local world, folder = machine.build(), new_folder()
    finally(function()
      folder:remove()
    end)
    assert.are.equal(11, world:getJointCount())
    local state = { world = world, ball = world:getBodies()[3], seen = machine.describe(world) }
    assert(stow:slots():save("machine", state))
    local script = folder:write(
      "load.lua",
      [[
      local machine = require "spec.love.machine"
      local state = assert(require("moonstow").new():slots():load("machine"))
      machine.compare(state.seen, machine.describe(state.world), tonumber(arg[1]))
      assert(state.ball == state.world:getBodies()[3])
      print("joints: " .. state.world:getJointCount())
      ]]
    )
    assert.matches("joints: 11", process { "spec/love/runner", script, tostring(ROUNDING) })
  end)

  it("keeps positions, angles, velocities and masses to the bit", function()
    local world = machine.build()
    local loaded = copy(world, AS_WORLD):getBodies()
    for index, body in ipairs(world:getBodies()) do
      for get in ("getTransform getLinearVelocity getAngularVelocity getMass"):gmatch("%S+") do
        assert.are.same({ body[get](body) }, { body[get](loaded[index]) }, get)
      end
    end
  end)

  it("moves on as the original does", function()
    local world = machine.build()
    local loaded = copy(world, AS_WORLD)
    machine.step(world, 30)
    machine.step(loaded, 30)
    for index, body in ipairs(world:getBodies()) do
      local other = loaded:getBodies()[index]
      machine.compare({ body:getX() - other:getX(), body:getY() - other:getY() }, { 0, 0 }, 0.01)
    end
  end)

  it("may be empty", function()
    local loaded = copy(physics.newWorld(1, 2, false), AS_WORLD)
    assert.are.same({ 1, 2 }, { loaded:getGravity() })
    assert.are.same({ 0, false }, { loaded:getBodyCount(), loaded:isSleepingAllowed() })
  end)

  it("gives back its own bodies, fixtures and joints to whoever holds them", function()
    local world = machine.build()
    local state = { a = world:getBodies(), world = world, z = world:getJoints() }
    state.by_fixture = { [state.a[5]:getFixtures()[2]] = "polygon" }
    local loaded = copy(state)
    assert.are_not.equal(world, loaded.world)
    assert.are.same(loaded.world:getBodies(), loaded.a)
    assert.are.same(loaded.world:getJoints(), loaded.z)
    assert.are.equal("polygon", loaded.by_fixture[loaded.a[5]:getFixtures()[2]])
  end)

  it("comes along with a body that is saved alone, apart from other worlds", function()
    local _, first = ball_world()
    local _, second = ball_world()
    local loaded = copy { first, second, first }
    collectgarbage()
    assert.are.equal(loaded[1], loaded[3])
    assert.are_not.equal(loaded[1]:getWorld(), loaded[2]:getWorld())
    assert.are.equal(2, loaded[2]:getWorld():getBodyCount())
  end)

  it("lives for as long as a part that was loaded without it", function()
    local _, ball, fixture = ball_world()
    local body, part = copy({ ball })[1], copy({ fixture })[1]
    local worlds = setmetatable({ body:getWorld() }, { __mode = "v" })
    local function collect()
      for _ = 1, 6 do
        collectgarbage()
      end
    end
    collect()
    assert.is_false(body:isDestroyed() or part:isDestroyed())
    body = nil -- luacheck: ignore
    collect()
    assert.is_nil(worlds[1])
  end)

  it("gives back a fixture's own shape, whichever is stored first", function()
    for _, key in ipairs { "before_fixture", "shape" } do
      local _, _, fixture = ball_world()
      local loaded = copy { [key] = fixture:getShape(), fixture = fixture }
      collectgarbage()
      assert.is_true(rawequal(loaded[key], loaded.fixture:getShape()))
      assert.is_false(loaded.fixture:testPoint(0, -25))
      loaded[key]:setRadius(30)
      assert.is_true(loaded.fixture:testPoint(0, -25))
    end
  end)

  it("gives back each destroyed part as destroyed, and apart from the others", function()
    local world = machine.build()
    local parts = world:getJoints()
    parts[12], parts[13] = world:getBodies()[1], world:getBodies()[3]
    parts[14], parts[15] = parts[13]:getFixtures()[1], parts[12]
    world:destroy()
    local loaded = copy(parts)
    for index, part in ipairs(parts) do
      assert.are.same({ part:type(), true }, { loaded[index]:type(), loaded[index]:isDestroyed() })
    end
    assert.is_true(loaded[12] == loaded[15] and loaded[12] ~= loaded[13])
  end)

  it("keeps a mouse joint whose body is no longer dynamic", function()
    for _, body_type in ipairs { "kinematic", "static" } do
      local world, ball = ball_world()
      physics.newMouseJoint(ball, 3, 4)
      ball:setType(body_type)
      ball:setLinearVelocity(5, 6)
      machine.compare(machine.describe(world), machine.describe(copy(world, AS_WORLD)), ROUNDING)
    end
  end)

  it("keeps a rectangle with no area, even one that was given a density", function()
    for _, size in ipairs { { 0, 40 }, { 40, 0 }, { 0, 0 }, { -20, 40 }, { 0.01, 90 } } do
      for angle = 0, 6, 0.7 do
        local world, ball = ball_world()
        local shape = physics.newRectangleShape(5, 6, size[1], size[2], angle)
        physics.newFixture(ball, shape, 0):setDensity(2)
        machine.compare(machine.describe(world), machine.describe(copy(world, AS_WORLD)), 0.01)
      end
    end
  end)

  it("keeps how a body spins whose mass is far from its origin, or that it cannot", function()
    local function response(body)
      body:applyAngularImpulse(100)
      return body:getAngularVelocity()
    end
    for distance = 500, 2500, 50 do
      local world = physics.newWorld()
      local body, rigid =
        physics.newBody(world, 0, 0, "dynamic"), physics.newBody(world, 0, 0, "dynamic")
      physics.newFixture(body, physics.newCircleShape(distance, distance, 3))
      rigid:setMassData(distance, distance / 3, 7, 0)
      body:setAwake(false)
      local loaded = copy { body, rigid }
      assert.is_false(body:isAwake() or loaded[1]:isAwake())
      assert.is_near(1, response(loaded[1]) / response(body), 0.15)
      assert.are.equal(0, response(loaded[2]))
    end
  end)

  it("counts its bodies afresh for each save", function()
    local world, ball = ball_world()
    copy { ball = ball, world = world }
    world:getBodies()[2]:destroy()
    assert.are.equal("dynamic", copy({ ball = ball, world = world }).ball:getType())
  end)

  it("restores user data that points back at its body and its world", function()
    for _, key in ipairs { "before_world", "world_then" } do
      local world, ball, fixture = ball_world()
      local hero = { body = ball, world = world, name = "hero" }
      ball:setUserData(hero)
      fixture:setUserData(false)
      physics.newMouseJoint(ball, 0, 0):setUserData { hero, fixture }
      local loaded = copy { [key] = hero, world = world }
      local body = loaded.world:getBodies()[1]
      assert.are.equal(loaded[key], body:getUserData())
      assert.are.equal(body, loaded[key].body)
      assert.are.equal(loaded.world, loaded[key].world)
      assert.is_false(body:getFixtures()[1]:getUserData())
      assert.are.equal(body:getFixtures()[1], loaded.world:getJoints()[1]:getUserData()[2])
    end
  end)

  it("restores 2000 bodies whose entities each hold the next", function()
    local world, previous = physics.newWorld(), nil
    for number = 1, 2000 do
      previous = { body = physics.newBody(world, number * 30, 0), next = previous }
      previous.body:setUserData(previous)
    end
    local entity = copy({ first = previous }).first
    for number = 2000, 1, -1 do
      assert.are.equal(number * 30, entity.body:getX())
      assert.are.equal(entity, entity.body:getUserData())
      entity = entity.next
    end
  end)

  it("leaves a resting body asleep, and begins no contact twice", function()
    local world, ball = ball_world()
    machine.step(world, 200)
    assert.is_false(ball:isAwake())
    local loaded, begun = copy { ball = ball, world = world }, spy.new(function() end)
    loaded.world:setCallbacks(function()
      begun()
    end)
    machine.step(loaded.world, 2)
    assert.is_false(loaded.ball:isAwake())
    loaded.ball:setAwake(true)
    machine.step(loaded.world, 2)
    assert.spy(begun).was_not_called()
  end)

  it("makes no contact before the game sets a filter that an old file lacks", function()
    local world, ball = ball_world()
    ball:setY(45)
    local text = stow:encode(world):gsub('"hasContactFilter":false', '"hasContactFilter":true')
    assert.are.equal(0, assert(stow:decode(text, AS_WORLD)):getContactCount())
  end)

  it("replaces the one in a table, unless the load fails", function()
    local world, ball = ball_world()
    local state = { ball = ball, world = world, zoom = love.math.newTransform() }
    local text = stow:encode(state)
    fails("FieldMapFailed", stow:decode_into(state, (text:gsub('"matrix":%[', '%0"bad",'))))
    assert.is_true(state.world == world and state.ball == ball and not ball:isDestroyed())
    assert(stow:decode_into(state, text))
    assert.are_not.equal(world, state.world)
    assert.are.equal(state.world, state.ball:getWorld())
  end)

  it("is never populated", function()
    local world, ball = ball_world()
    local message = fails("FieldMapFailed", stow:decode_into(world, stow:encode(machine.build())))
    assert.matches("built anew", message)
    assert.are.same({ 2, ball }, { world:getBodyCount(), world:getBodies()[1] })
  end)

  it("warns when the meter differs", function()
    local text = stow:encode((ball_world()))
    physics.setMeter(64)
    local _, report = stow:decode(text, AS_WORLD)
    physics.setMeter(30)
    assert.matches("30 pixels to a meter, not 64", report.warnings[1])
  end)

  it("names the place of what cannot be saved", function()
    local world, ball = ball_world()
    ball:setUserData { on_hit = print }
    local _, details = fails("SerializationFailed", stow:encode { world = world })
    assert.are.equal("$.world.bodies[2].userData.on_hit", details.path)
  end)

  it("that was destroyed comes back so", function()
    local world = ball_world()
    world:destroy()
    assert.is_true(copy(world, AS_WORLD):isDestroyed())
  end)

  it("refuses parts that are not in a list", function()
    for _, text in ipairs { '{"bodies":5}', '{"joints":{"a":{}}}' } do
      assert.matches("not a list", (fails("FieldMapFailed", stow:decode(text, AS_WORLD))))
    end
  end)

  for complaint, damage in pairs {
    ["%$%.bodies%[2%]%.angle"] = { "bodies", 2, "angle", "steep" },
    ["bodies%[2%].*wobbly"] = { "bodies", 2, "type", "wobbly" },
    ["bodies%[3%].*number"] = { "bodies", 3, "position", { 1 } },
    ["fixtures%[1%].*no bodies%[99%]"] = { "fixtures", 1, "body", 99 },
    ["fixtures%[2%].*'shape' is missing"] = { "fixtures", 2, "shape" },
    ["fixtures%[3%].*Shape expected"] = { "fixtures", 3, "shape", 7 },
    ["joints%[1%].*no 'glue' joint"] = { "joints", 1, "type", "glue" },
    ["joints%[1%].*assertion"] = { "joints", 1, "bodies", { 2, 2 } },
    ["joints%[11%].*e_revoluteJoint"] = { "joints", 11, "joints", { 1, 2 } },
  } do
    it("refuses a damaged file, saying " .. complaint, function()
      local data = cjson.decode(stow:encode(machine.build()))
      data[damage[1]][damage[2]][damage[3]] = damage[4]
      assert.matches(
        complaint,
        (fails("FieldMapFailed", stow:decode(cjson.encode(data), AS_WORLD)))
      )
    end)
  end
end)

describe("a LÖVE Shape", function()
  local stow = moonstow.new()

  it("may be a chain of 10000 points", function()
    local points = {}
    for index = 1, 10000 do
      points[2 * index - 1], points[2 * index] = index * 30, index % 2 * 30
    end
    local chain =
      assert(stow:decode(assert(stow:encode { physics.newChainShape(false, points) })))[1]
    assert.are.same({ 10000, 300000, 0 }, { chain:getVertexCount(), chain:getPoint(10000) })
  end)

  it("is refused if its points make no polygon", function()
    local text = '{"points":[0,0,1,1]}'
    assert.matches(
      "polygon",
      (fails("FieldMapFailed", stow:decode(text, { type = "love.PolygonShape" })))
    )
  end)
end)
