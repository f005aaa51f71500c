-- A Source and a ParticleSystem are components: a load sets the game's own. It can also make a
-- ParticleSystem whose texture is in the save. What is heard or seen at once waits until the whole
-- load has succeeded.
local metatables = debug.getregistry()

local function accessors(name)
  local property = name:gsub("^.", string.upper)
  return "get" .. property, "set" .. property
end

local function single(name, kind, getter)
  local get, set = accessors(name)
  return { name, kind, get = getter or get, set = set }
end

-- A property whose getter returns several values, stored as a list.
local function several(name, kind)
  local getter, setter = accessors(name)
  local function get(object)
    return { object[getter](object) }
  end
  local function set(object, values)
    object[setter](object, unpack(values))
  end
  return { name, "list", of = kind or "float", get = get, set = set }
end

-- LÖVE raises on any use of a property that does not apply to an object.
local function only_if(applies, field)
  field.write_if, field.apply_if = applies, applies
  return field
end

local function later() end

-- LÖVE cuts an angle down to whole degrees, so one that it has rounded itself would lose another.
local function mid_degree(angle)
  local degrees = math.floor(math.abs(math.deg(angle)) + 0.01) + 0.5
  return math.rad(angle < 0 and -degrees or degrees)
end

local cone = several "cone"

function cone.set(source, values)
  assert(#values >= 2, "a cone has two angles")
  source:setCone(mid_degree(values[1]), mid_degree(values[2]), unpack(values, 3))
end

local function is_mono(source)
  return source:getChannelCount() == 1
end

local function is_seekable(source)
  return source:getType() ~= "queue"
end

local function resume_source(source, data, ctx)
  if data.playing == false or (data.playing == true and not ctx.host.is_playing()) then
    -- A paused source keeps one of the few voices, so stop it if a seek can put it back.
    local can_stop = data.time == 0 or (type(data.time) == "number" and is_seekable(source))
    source[can_stop and "stop" or "pause"](source)
  end
  if type(data.time) == "number" and is_seekable(source) then
    local duration = source:getDuration() -- negative if unknown
    local is_inside = data.time > 0 and (duration < 0 or data.time < duration)
    source:seek(is_inside and data.time or 0)
  end
  if data.playing == true and ctx.host.is_playing() then
    source:play()
  end
end

---@type moonstow.Converter
local source = {
  type = "love.Source",
  metatable = metatables.Source,
  fields = {
    single("volume", "float"),
    several "volumeLimits",
    single("pitch", "float"),
    { "filter", "map", of = "any", optional = true, get = "getFilter", set = "setFilter" },
    only_if(is_seekable, single("looping", "bool", "isLooping")),
    only_if(is_mono, single("relative", "bool", "isRelative")),
    only_if(is_mono, several "position"),
    only_if(is_mono, several "velocity"),
    only_if(is_mono, several "direction"),
    only_if(is_mono, cone),
    only_if(is_mono, several "attenuationDistances"),
    only_if(is_mono, single("rolloff", "float")),
    only_if(is_mono, single("airAbsorption", "float")),
    { "playing", "bool", get = "isPlaying", set = later },
    { "time", "float", get = "tell", set = later },
  },
  after_load = resume_source,
}

-- What particles are drawn with. It has a type of its own, since only `write` is given a ctx.
local function get_look(system)
  return { texture = system:getTexture(), quads = system:getQuads() }
end

-- An Image with no name is left out, and the game then makes the system itself.
local function write_look(look, ctx)
  local texture = look.texture
  local is_named = ctx:is_named(texture)
  local has_pixels = texture:typeOf("Canvas") and texture:isReadable()
  return {
    [is_named and "texture" or "canvas"] = (is_named or has_pixels) and texture
      or ctx:leave_out(texture),
    quads = look.quads,
  }
end

local function read_look(data, _, ctx)
  local texture = ctx:get(data, "texture", "any") or ctx:get(data, "canvas", "any")
  return { texture = texture, quads = ctx:get(data, "quads", { "list", of = "any" }) or {} }
end

local function create_particles(data, ctx)
  local look = ctx:get(data, "look", "love.ParticleLook")
  if not (look and look.texture) then
    return nil,
      "a ParticleSystem cannot be made without its texture; name that with stow:resource before "
        .. "saving, or load into a target that has a ParticleSystem here"
  end
  local system = love.graphics.newParticleSystem(look.texture)
  system:setQuads(look.quads)
  return system
end

local function has_particles(system)
  return system:getCount() > 0
end

local offset = several "offset"

function offset.set(_, values)
  assert(#values == 2, "an offset has two numbers")
end

-- Any offset ends the centring on the texture, a new buffer size discards the live particles, and a
-- new lifetime restarts the emitter's clock.
local function resume_particles(system, data, ctx)
  -- A live system keeps a canvas that the game may be drawing on, but takes another named texture.
  local look = data.look and data.look.texture and ctx:get(data, "look", "love.ParticleLook")
  if look and look.texture and look.texture ~= system:getTexture() then
    system:setTexture(look.texture)
    system:setQuads(look.quads)
  end
  local x, y = system:getOffset()
  if type(data.offset) == "table" and (data.offset[1] ~= x or data.offset[2] ~= y) then
    system:setOffset(unpack(data.offset))
  end
  for _, name in ipairs { "bufferSize", "emitterLifetime" } do
    local get, set = accessors(name)
    if type(data[name]) == "number" and data[name] ~= system[get](system) then
      system[set](system, data[name])
    end
  end
  if data.count then
    ctx:warn("a save cannot hold the live particles of a ParticleSystem")
  end
  if data.active == true then
    system:start()
  elseif data.active == false and system:isActive() then
    system:stop()
  end
end

---@type moonstow.Converter
local particle_system = {
  type = "love.ParticleSystem",
  metatable = metatables.ParticleSystem,
  component = true,
  create = create_particles,
  fields = {
    { "look", "love.ParticleLook", get = get_look, write_only = true },
    several "position",
    several("emissionArea", "any"),
    single("emissionRate", "float"),
    single("insertMode", "string"),
    several "particleLifetime",
    single("direction", "float"),
    single("spread", "float"),
    several "speed",
    several "linearAcceleration",
    several "radialAcceleration",
    several "tangentialAcceleration",
    several "linearDamping",
    several "sizes",
    single("sizeVariation", "float"),
    several "rotation",
    single("relativeRotation", "bool", "hasRelativeRotation"),
    several "spin",
    single("spinVariation", "float"),
    offset,
    several("colors", { "list", of = "float" }),
    { "bufferSize", "uint", get = "getBufferSize", set = later },
    { "emitterLifetime", "float", get = "getEmitterLifetime", set = later },
    { "count", "uint", get = "getCount", write_if = has_particles, write_only = true },
    { "active", "bool", get = "isActive", set = later },
  },
  after_load = resume_particles,
}

local converters = {}
if source.metatable then
  converters[1] = source
end
if particle_system.metatable then
  table.insert(converters, particle_system)
  table.insert(converters, { type = "love.ParticleLook", write = write_look, read = read_look })
end
return converters
