-- A World stores all its bodies, fixtures and joints, and a load builds it anew. Such a part that
-- the game holds elsewhere is stored as its world and its index there.
if not love.physics then
  return {}
end

local physics, metatables = love.physics, debug.getregistry()

local NUMBERS = { "list", of = "float" }

-- A property is `{ name, kind, getter }`, set by "setName". The getter defaults to "getName", or to
-- "isName" for a bool. The several values of one with the kind NUMBERS are stored as a list.
local WORLD = { { "gravity", NUMBERS }, { "sleepingAllowed", "bool" } }

local BODY = {
  { "type", { "enum", values = { static = 0, kinematic = 1, dynamic = 2 } } },
  { "position", NUMBERS },
  { "angle", "float" },
  { "linearDamping", "float" },
  { "angularDamping", "float" },
  { "gravityScale", "float" },
  { "fixedRotation", "bool" },
  { "bullet", "bool" },
  { "sleepingAllowed", "bool" },
  { "active", "bool" },
}

-- Set last: a new mass changes the velocity, and joints and contacts wake a body.
local MOTION =
  { { "linearVelocity", NUMBERS }, { "angularVelocity", "float" }, { "awake", "bool" } }

local FIXTURE = {
  { "density", "float" },
  { "friction", "float" },
  { "restitution", "float" },
  { "sensor", "bool" },
  { "filterData", NUMBERS },
}

local FREQUENCY, DAMPING_RATIO = { "frequency", "float" }, { "dampingRatio", "float" }
local MAX_FORCE, MAX_TORQUE = { "maxForce", "float" }, { "maxTorque", "float" }
local MOTOR_ENABLED, MOTOR_SPEED = { "motorEnabled", "bool" }, { "motorSpeed", "float" }
local MAX_MOTOR_TORQUE = { "maxMotorTorque", "float" }
local LIMITS, LIMITS_ENABLED =
  { "limits", NUMBERS }, { "limitsEnabled", "bool", "areLimitsEnabled" }
local ANCHORS, AXIS = { "anchors", NUMBERS }, { "axis", NUMBERS }
local COLLIDE = { "collideConnected", "bool", "getCollideConnected" }
local REFERENCE_ANGLE = { "referenceAngle", "float" }

-- A pulley takes its lengths from where its bodies are, so they hang at the stored ones meanwhile.
local function new_pulley(a, b, x1, y1, x2, y2, gx1, gy1, gx2, gy2, length_a, length_b, ...)
  local ax, ay = a:getPosition()
  local bx, by = b:getPosition()
  local hang1, hang2 = gy1 + length_a, gy2 + length_b
  a:setPosition(ax + gx1 - x1, ay + hang1 - y1)
  b:setPosition(bx + gx2 - x2, by + hang2 - y2)
  local joint = physics.newPulleyJoint(a, b, gx1, gy1, gx2, gy2, gx1, hang1, gx2, hang2, ...)
  a:setPosition(ax, ay)
  b:setPosition(bx, by)
  return joint
end

local function new_mouse(body, _, _, x, y)
  return physics.newMouseJoint(body, x, y)
end

-- `new` takes what the joint connects and then the values of `arguments`.
local JOINTS = {
  distance = {
    new = physics.newDistanceJoint,
    arguments = { ANCHORS, COLLIDE },
    properties = { { "length", "float" }, FREQUENCY, DAMPING_RATIO },
  },
  friction = {
    new = physics.newFrictionJoint,
    arguments = { ANCHORS, COLLIDE },
    properties = { MAX_FORCE, MAX_TORQUE },
  },
  gear = {
    new = physics.newGearJoint,
    connects = "joints",
    arguments = { { "ratio", "float" }, COLLIDE },
    properties = {},
  },
  motor = {
    new = physics.newMotorJoint,
    arguments = { { "correctionFactor", "float" }, COLLIDE },
    properties = {
      { "linearOffset", NUMBERS },
      { "angularOffset", "float" },
      MAX_FORCE,
      MAX_TORQUE,
    },
  },
  mouse = {
    new = new_mouse,
    arguments = { ANCHORS },
    properties = { { "target", NUMBERS }, MAX_FORCE, FREQUENCY, DAMPING_RATIO },
  },
  prismatic = {
    new = physics.newPrismaticJoint,
    arguments = { ANCHORS, AXIS, COLLIDE, REFERENCE_ANGLE },
    properties = {
      LIMITS,
      LIMITS_ENABLED,
      MOTOR_ENABLED,
      MOTOR_SPEED,
      { "maxMotorForce", "float" },
    },
  },
  pulley = {
    new = new_pulley,
    arguments = {
      ANCHORS,
      { "groundAnchors", NUMBERS },
      { "lengthA", "float" },
      { "lengthB", "float" },
      { "ratio", "float" },
      COLLIDE,
    },
    properties = {},
  },
  revolute = {
    new = physics.newRevoluteJoint,
    arguments = { ANCHORS, COLLIDE, REFERENCE_ANGLE },
    properties = { LIMITS, LIMITS_ENABLED, MOTOR_ENABLED, MOTOR_SPEED, MAX_MOTOR_TORQUE },
  },
  rope = {
    new = physics.newRopeJoint,
    arguments = { ANCHORS, { "maxLength", "float" }, COLLIDE },
    properties = {},
  },
  weld = {
    new = physics.newWeldJoint,
    arguments = { ANCHORS, COLLIDE, REFERENCE_ANGLE },
    properties = { FREQUENCY, DAMPING_RATIO },
  },
  wheel = {
    new = physics.newWheelJoint,
    arguments = { ANCHORS, AXIS, COLLIDE },
    properties = {
      { "springFrequency", "float" },
      { "springDampingRatio", "float" },
      MOTOR_ENABLED,
      MOTOR_SPEED,
      MAX_MOTOR_TORQUE,
    },
  },
}

local function method(object, verb, name)
  return object[verb .. name:gsub("^.", string.upper)]
end

local function write_properties(object, properties, record)
  for _, property in ipairs(properties) do
    local name, kind, getter = unpack(property)
    local get = getter and object[getter] or method(object, kind == "bool" and "is" or "get", name)
    record[name] = kind == NUMBERS and { get(object) } or get(object)
  end
  return record
end

local function read_properties(object, properties, record, ctx)
  for _, property in ipairs(properties) do
    local name, kind = unpack(property)
    local value = ctx:get(record, name, kind)
    if value ~= nil then
      method(object, "set", name)(object, unpack(kind == NUMBERS and value or { value }))
    end
  end
  return object
end

-- The parts of each world that a save or load has met, by its ctx: the lists `bodies`, `fixtures`
-- and `joints`, oldest first, and while saving the `index` of each part in its list.
local parts_by_ctx = setmetatable({}, { __mode = "k" })

local function known_parts(ctx)
  parts_by_ctx[ctx] = parts_by_ctx[ctx] or {}
  return parts_by_ctx[ctx]
end

-- LÖVE lists the newest first.
local function append_reversed(list, items, index)
  for position = #items, 1, -1 do
    list[#list + 1] = items[position]
    index[items[position]] = #list
  end
end

local function list_parts(world, ctx)
  local known = known_parts(ctx)
  if not known[world] then
    local parts = { bodies = {}, fixtures = {}, joints = {}, index = {} }
    append_reversed(parts.bodies, world:getBodies(), parts.index)
    append_reversed(parts.joints, world:getJoints(), parts.index)
    for _, body in ipairs(parts.bodies) do
      append_reversed(parts.fixtures, body:getFixtures(), parts.index)
    end
    known[world] = parts
  end
  return known[world]
end

local function write_body(body)
  local record = write_properties(body, BODY, { massData = { body:getMassData() } })
  return write_properties(body, MOTION, record)
end

local function write_fixture(fixture, index)
  local record = { body = index[fixture:getBody()], shape = fixture:getShape() }
  return write_properties(fixture, FIXTURE, record)
end

local function write_joint(joint, index)
  local form = JOINTS[joint:getType()]
  local connects = form.connects or "bodies"
  local first, second = method(joint, "get", connects)(joint)
  local record = { type = joint:getType(), [connects] = { index[first], index[second] } }
  return write_properties(joint, form.properties, write_properties(joint, form.arguments, record))
end

local WRITERS = { bodies = write_body, fixtures = write_fixture, joints = write_joint }

local function write_world(world, ctx)
  if world:isDestroyed() then
    return nil, "the World has been destroyed"
  end
  local parts = list_parts(world, ctx)
  local data = write_properties(world, WORLD, { meter = physics.getMeter() })
  data.hasContactFilter = world:getContactFilter() ~= nil
  for list, write in pairs(WRITERS) do
    data[list] = moonstow.json.array {}
    for position, part in ipairs(parts[list]) do
      data[list][position] = write(part, parts.index)
      data[list][position].userData = part:getUserData()
    end
  end
  return data
end

local function required(record, name, kind, ctx)
  local value = ctx:get(record, name, kind)
  if value == nil then
    error(("the member '%s' is missing"):format(name), 0)
  end
  return value
end

local function part_at(parts, list, index)
  return parts[list][index] or error(("the World has no %s[%s]"):format(list, index), 0)
end

local function build_body(record, parts, ctx)
  return read_properties(physics.newBody(parts.world), BODY, record, ctx)
end

local function build_fixture(record, parts, ctx)
  local body = part_at(parts, "bodies", required(record, "body", "int", ctx))
  local shape, density = required(record, "shape", "any", ctx), ctx:get(record, "density", "float")
  return read_properties(physics.newFixture(body, shape, density), FIXTURE, record, ctx)
end

local function build_joint(record, parts, ctx)
  local name = required(record, "type", "string", ctx)
  local form = JOINTS[name] or error(("there is no '%s' joint"):format(name), 0)
  local arguments, connects = {}, form.connects or "bodies"
  for position, index in ipairs(required(record, connects, { "list", of = "int" }, ctx)) do
    arguments[position] = part_at(parts, connects, index)
  end
  for _, argument in ipairs(form.arguments) do
    local value = required(record, argument[1], argument[2], ctx)
    for _, item in ipairs(argument[2] == NUMBERS and value or { value }) do
      arguments[#arguments + 1] = item
    end
  end
  return read_properties(form.new(unpack(arguments)), form.properties, record, ctx)
end

-- Box2D refuses an inertia that the offset of the centre accounts for alone, but takes 0 for it.
local function restore_mass(record, parts, ctx, position)
  local body, stored = parts.bodies[position], ctx:get(record, "massData", NUMBERS)
  if stored then
    local x, y, mass, inertia = unpack(stored)
    body:setMassData(x, y, mass, inertia > mass * (x * x + y * y) * (1 + 1e-6) and inertia or 0)
  end
  return body
end

local function restore_motion(record, parts, ctx, position)
  return read_properties(parts.bodies[position], MOTION, record, ctx)
end

-- Runs `step` on each record of a list, and names the record in whatever LÖVE says against it.
local function each(data, list, step, parts, ctx)
  local records = data[list] or {}
  if type(records) ~= "table" or (#records == 0 and next(records)) then
    error(("the member '%s' is not a list"):format(list), 0)
  end
  for position, record in ipairs(records) do
    local built, part = pcall(step, record, parts, ctx, position)
    if not built and type(part) == "string" then
      error(("%s[%d]: %s"):format(list, position, (part:gsub("^%S+:%d+: ", ""))), 0)
    elseif not built then
      error(part, 0)
    end
    parts[list][position] = part
  end
end

local function create_world(data, ctx)
  local world = read_properties(physics.newWorld(), WORLD, data, ctx)
  local parts = { world = world, bodies = {}, fixtures = {}, joints = {} }
  each(data, "bodies", build_body, parts, ctx)
  each(data, "fixtures", build_fixture, parts, ctx)
  each(data, "bodies", restore_mass, parts, ctx) -- which each fixture has reset
  each(data, "joints", build_joint, parts, ctx)
  -- Finds the contacts, so that resting bodies stay asleep and no contact begins a second time.
  -- A contact filter is only asked about new contacts, so those must wait for the game to set it.
  if not ctx:get(data, "hasContactFilter", "bool") then
    world:update(0)
  end
  each(data, "bodies", restore_motion, parts, ctx)
  known_parts(ctx)[world] = parts
  return world
end

-- User data comes after `create`, because it may hold parts of this very world.
local function read_world(data, world, ctx)
  local parts = known_parts(ctx)[world]
  if not parts or parts.index then
    return nil, "a World is built anew, never populated: load it, or a table that holds it"
  end
  for list in pairs(WRITERS) do
    for position, part in ipairs(parts[list]) do
      part:setUserData(ctx:get(data[list][position], "userData", "any"))
    end
  end
  local meter = ctx:get(data, "meter", "float", physics.getMeter())
  if meter ~= physics.getMeter() then
    ctx:warn(
      ("the World was saved at %g pixels to a meter, not %g"):format(meter, physics.getMeter())
    )
  end
  return world
end

local function part_converter(name, list, body_of)
  local function write(part, ctx)
    if part:isDestroyed() then
      return nil, ("the %s has been destroyed"):format(name)
    end
    local world = body_of(part):getWorld()
    return { world = ctx:write(world, "love.World"), index = list_parts(world, ctx).index[part] }
  end
  local function read(data, _, ctx)
    local parts = known_parts(ctx)[required(data, "world", "love.World", ctx)]
    return part_at(parts, list, required(data, "index", "int", ctx))
  end
  local metatable = metatables[name]
  return { type = "love." .. name, metatable = metatable, value = true, write = write, read = read }
end

local converters = {
  {
    type = "love.World",
    metatable = metatables.World,
    write = write_world,
    create = create_world,
    read = read_world,
  },
  part_converter("Body", "bodies", function(body)
    return body
  end),
  part_converter("Fixture", "fixtures", function(fixture)
    return fixture:getBody()
  end),
}

local function first_body(joint)
  return (joint:getBodies())
end

-- In LÖVE 11.4 a distance joint has no metatable but that of Joint.
for kind in pairs(JOINTS) do
  local name = kind:gsub("^.", string.upper) .. "Joint"
  local converter = part_converter(name, "joints", first_body)
  converter.metatable = converter.metatable or metatables.Joint
  converters[#converters + 1] = converter
end

return converters
