-- LÖVE 12 attaches Shapes to Bodies with no Fixture, makes a Canvas a Texture, and describes a
-- Mesh's vertices in another way. The converters of those types would lose state there, so these
-- take their place and say why.
local major, minor = love.getVersion()
if major < 12 then
  return {}
end

local REWORKED = [[
  World Body Fixture CircleShape PolygonShape EdgeShape ChainShape
  DistanceJoint FrictionJoint GearJoint MotorJoint MouseJoint PrismaticJoint PulleyJoint
  RevoluteJoint RopeJoint WeldJoint WheelJoint Canvas Mesh
]]

local REASON = "the stock converter of a %s needs LÖVE 11, and this is LÖVE %d.%d; "
  .. "name the object with stow:resource, or write a converter for love.%s"

local metatables = debug.getregistry()

local function is_canvas(object)
  local is_texture = type(object) == "userdata" and getmetatable(object) == metatables.Texture
  return is_texture and object:isCanvas()
end

local converters = {}
for name in REWORKED:gmatch("%a+") do
  local function refuse()
    return nil, REASON:format(name, major, minor, name)
  end
  converters[#converters + 1] = {
    type = "love." .. name,
    metatable = metatables[name],
    match = name == "Canvas" and is_canvas or nil,
    write = refuse,
    read = refuse,
  }
end
return converters
