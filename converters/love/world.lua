-- A World stores all its bodies, fixtures and joints, and a load builds it anew. Such a part that
-- the game holds elsewhere is stored as its world and its index there.
if not love.physics or love.getVersion() >= 12 then
  return {}
end

local ffi = require "ffi"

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

-- Set once all is built: Box2D refuses to weigh some shapes, and may never have weighed these.
local DENSITY = { { "density", "float" } }

local FIXTURE = {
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

-- LÖVE refuses a kinematic body, though one may have become so since.
local function new_mouse(body, _, _, x, y)
  local body_type = body:getType()
  body:setType("dynamic")
  local joint = physics.newMouseJoint(body, x, y)
  body:setType(body_type)
  return joint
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

-- The inertia about the centre of mass, or 0 if the body cannot spin. LÖVE tells only that about
-- the origin, so this gives the body a push and takes it back.
local function measure_inertia(body)
  local spin, is_awake = body:getAngularVelocity(), body:isAwake()
  body:setAngularVelocity(0)
  body:applyAngularImpulse(1, not is_awake)
  local response = body:getAngularVelocity()
  body:setAngularVelocity(spin)
  if not is_awake then
    body:setAwake(false)
  end
  return response > 0 and 1 / response or 0
end

local function write_body(body)
  local x, y, mass, inertia = body:getMassData()
  local record = write_properties(body, BODY, { massData = { x, y, mass, inertia } })
  -- Far from the origin, rounding hides most of the inertia that counts.
  if inertia < mass * (x * x + y * y) * 1.001 then
    record.centralInertia = measure_inertia(body)
  end
  return write_properties(body, MOTION, record)
end

local function write_fixture(fixture, index)
  local record = { body = index[fixture:getBody()], shape = fixture:getShape() }
  return write_properties(fixture, FIXTURE, write_properties(fixture, DENSITY, record))
end

local function write_joint(joint, index)
  local form = JOINTS[joint:getType()]
  local connects = form.connects or "bodies"
  local first, second = method(joint, "get", connects)(joint)
  local record = { type = joint:getType(), [connects] = { index[first], index[second] } }
  return write_properties(joint, form.properties, write_properties(joint, form.arguments, record))
end

local WRITERS = { bodies = write_body, fixtures = write_fixture, joints = write_joint }

local CALLBACKS = { "beginContact", "endContact", "preSolve", "postSolve" }

local function write_callbacks(world)
  local callbacks, live = { contactFilter = world:getContactFilter() }, { world:getCallbacks() }
  for position, name in ipairs(CALLBACKS) do
    callbacks[name] = live[position]
  end
  return next(callbacks) and callbacks
end

-- The program's own tables may hold a World and its parts, which a load builds anew.
local function write_holders(world, parts, ctx)
  local all = { world }
  for _, list in ipairs { parts.bodies, parts.fixtures, parts.joints } do
    for _, part in ipairs(list) do
      all[#all + 1] = part
    end
  end
  return moonstow.holders(ctx, all)
end

local function write_world(world, ctx)
  if world:isDestroyed() then
    return { destroyed = true }
  end
  local parts = list_parts(world, ctx)
  local data = write_properties(world, WORLD, { meter = physics.getMeter() })
  data.hasContactFilter = world:getContactFilter() ~= nil
  data.callbacks, data.holders = write_callbacks(world), write_holders(world, parts, ctx)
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

local function append(list, items)
  for _, item in ipairs(items) do
    list[#list + 1] = item
  end
end

local function build_body(record, parts, ctx)
  return read_properties(physics.newBody(parts.world), BODY, record, ctx)
end

local function build_fixture(record, parts, ctx, position)
  local body = part_at(parts, "bodies", required(record, "body", "int", ctx))
  parts.shapes[position] = required(record, "shape", "any", ctx)
  local fixture = physics.newFixture(body, parts.shapes[position], 0)
  return read_properties(fixture, FIXTURE, record, ctx)
end

local function restore_density(record, parts, ctx, position)
  parts.fixtures[position]:setDensity(ctx:get(record, "density", "float", 1))
  return parts.fixtures[position]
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
    append(arguments, argument[2] == NUMBERS and value or { value })
  end
  return read_properties(form.new(unpack(arguments)), form.properties, record, ctx)
end

local FLOAT_STEP = 2 ^ -24

-- Tries the single-precision neighbours of `inertia`, for the one that leaves `central`.
local function fit_inertia(body, x, y, mass, inertia, central)
  local best, least_error = 0, math.huge
  for steps = -16, 16 do
    local candidate = inertia * (1 + steps * FLOAT_STEP)
    if pcall(body.setMassData, body, x, y, mass, candidate) then
      local off_by = math.abs(measure_inertia(body) - central)
      if off_by < least_error then
        best, least_error = candidate, off_by
      end
    end
  end
  return best
end

-- Box2D refuses an inertia that the offset of the centre accounts for alone, but takes 0 for it.
local function restore_mass(record, parts, ctx, position)
  local body, stored = parts.bodies[position], ctx:get(record, "massData", NUMBERS)
  if not stored then
    body:resetMassData()
    return body
  end
  local x, y, mass, inertia = unpack(stored)
  local central = ctx:get(record, "centralInertia", "float")
  if central and central > 0 then
    inertia = fit_inertia(body, x, y, mass, inertia, central)
  elseif central or inertia <= mass * (x * x + y * y) * (1 + 1e-6) then
    inertia = 0
  end
  body:setMassData(x, y, mass, inertia)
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

-- A fixture copies its shape, while the game may already have been given the loaded one. So their
-- Lua handles trade objects. In LÖVE 11 a handle is two pointers, to a type and to an object.
local function attach_shapes(parts, ctx)
  local partners = {}
  for position, loaded in ipairs(parts.shapes) do
    if not partners[loaded] and not ctx:is_named(loaded) then -- a named shape is the game's own
      local own = parts.fixtures[position]:getShape()
      local a, b = ffi.cast("void **", loaded), ffi.cast("void **", own)
      a[1], b[1] = b[1], a[1]
      partners[loaded], partners[own] = own, loaded
    end
  end
  local handles = metatables._loveobjects -- by the address of their object
  for address, handle in pairs(handles) do
    handles[address] = partners[handle] or handle
  end
end

local function create_world(data, ctx)
  local world = read_properties(physics.newWorld(), WORLD, data, ctx)
  local parts = { world = world, bodies = {}, fixtures = {}, joints = {}, shapes = {}, held = {} }
  each(data, "bodies", build_body, parts, ctx)
  each(data, "fixtures", build_fixture, parts, ctx)
  attach_shapes(parts, ctx)
  each(data, "joints", build_joint, parts, ctx)
  each(data, "fixtures", restore_density, parts, ctx)
  each(data, "bodies", restore_mass, parts, ctx)
  -- Finds the contacts, so that resting bodies stay asleep and no contact begins a second time.
  -- A contact filter is only asked about new contacts, so those must wait for the game to set it.
  if not ctx:get(data, "hasContactFilter", "bool") then
    world:update(0)
  end
  each(data, "bodies", restore_motion, parts, ctx)
  known_parts(ctx)[world] = parts
  return world
end

local function read_callbacks(stored, world, ctx)
  local callbacks = {}
  for position, name in ipairs(CALLBACKS) do
    callbacks[position] = ctx:get(stored, name, "any")
  end
  world:setCallbacks(unpack(callbacks, 1, #CALLBACKS))
  world:setContactFilter(ctx:get(stored, "contactFilter", "any"))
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
  read_callbacks(data.callbacks, world, ctx)
  ctx:get(data, "holders", "any")
  local meter = ctx:get(data, "meter", "float", physics.getMeter())
  if meter ~= physics.getMeter() then
    ctx:warn(
      ("the World was saved at %g pixels to a meter, not %g"):format(meter, physics.getMeter())
    )
  end
  return world
end

-- The filter is the game's code, so it may run only once the load has succeeded.
local function find_filtered_contacts(world, bodies)
  local callbacks, was_awake = { world:getCallbacks() }, {}
  for position, body in ipairs(bodies) do
    was_awake[position] = body:isAwake()
  end
  world:setCallbacks()
  local found, err = pcall(world.update, world, 0)
  world:setCallbacks(unpack(callbacks, 1, #CALLBACKS))
  for position, body in ipairs(bodies) do
    body:setAwake(was_awake[position])
  end
  assert(found, err)
end

-- LÖVE destroys a World that nothing holds, whoever holds its parts. So the loaded ones hold it.
-- User data may hold them in turn, which is why this waits until the load has succeeded.
local world_of_part = setmetatable({}, { __mode = "k" })

local function finish_world(world, data, ctx)
  local parts = known_parts(ctx)[world]
  for _, list in ipairs { parts.held, parts.shapes } do
    for _, part in ipairs(list) do
      world_of_part[part] = world
    end
  end
  if data.destroyed == true then
    world:destroy()
  elseif data.callbacks and data.callbacks.contactFilter then
    find_filtered_contacts(world, parts.bodies)
  end
end

-- A destroyed part is stored as a number, which tells it from the others of the same save.
local function write_destroyed(part, ctx)
  local known = known_parts(ctx)
  if not known[part] then
    known.destroyed = (known.destroyed or 0) + 1
    known[part] = known.destroyed
  end
  return { destroyed = known[part] }
end

-- `make` takes two bodies.
local function new_destroyed(make)
  local world = physics.newWorld()
  local part =
    make(physics.newBody(world, 0, 0, "dynamic"), physics.newBody(world, 0, 0, "dynamic"))
  world:destroy()
  return part
end

local function part_converter(name, list, body_of, make)
  local function write(part, ctx)
    if part:isDestroyed() then
      return write_destroyed(part, ctx)
    end
    local world = body_of(part):getWorld()
    return { world = ctx:write(world, "love.World"), index = list_parts(world, ctx).index[part] }
  end
  local function read(data, _, ctx)
    local known, destroyed = known_parts(ctx), ctx:get(data, "destroyed", "int")
    if destroyed then
      known[name .. destroyed] = known[name .. destroyed] or new_destroyed(make)
      return known[name .. destroyed]
    end
    local parts = known[required(data, "world", "love.World", ctx)]
    local part = part_at(parts, list, required(data, "index", "int", ctx))
    parts.held[#parts.held + 1] = part
    return part
  end
  local metatable = metatables[name]
  return { type = "love." .. name, metatable = metatable, value = true, write = write, read = read }
end

local function itself(body)
  return body
end

local function any_fixture(body)
  return physics.newFixture(body, physics.newCircleShape(1))
end

local ANY_ARGUMENTS = { [ANCHORS] = { 0, 0, 0, 0 }, [AXIS] = { 1, 0 }, [COLLIDE] = { false } }

local function any_joint(form, a, b)
  local arguments = form == JOINTS.mouse and { a } or { a, b }
  if form == JOINTS.gear then
    arguments = { any_joint(JOINTS.revolute, a, b), any_joint(JOINTS.revolute, b, a) }
  end
  for _, argument in ipairs(form.arguments) do
    append(arguments, ANY_ARGUMENTS[argument] or argument[2] == NUMBERS and { 0, 0, 0, 0 } or { 1 })
  end
  return form.new(unpack(arguments))
end

---@type moonstow.Converter[]
local converters = {
  {
    type = "love.World",
    metatable = metatables.World,
    write = write_world,
    create = create_world,
    read = read_world,
    after_load = finish_world,
  },
  part_converter("Body", "bodies", itself, itself),
  part_converter("Fixture", "fixtures", metatables.Fixture.getBody, any_fixture),
}

local function first_body(joint)
  return (joint:getBodies())
end

-- In LÖVE 11.4 a distance joint has no metatable but that of Joint.
for kind, form in pairs(JOINTS) do
  local name = kind:gsub("^.", string.upper) .. "Joint"
  local converter = part_converter(name, "joints", first_body, function(a, b)
    return any_joint(form, a, b)
  end)
  converter.metatable = converter.metatable or metatables.Joint
  converters[#converters + 1] = converter
end

return converters
