-- A Source and a ParticleSystem are components: the game makes them from its sound or texture, and
-- a load sets them. What is heard or seen at once waits until the whole load has succeeded.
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

local function is_mono(source)
  return source:getChannelCount() == 1
end

local function is_seekable(source)
  return source:getType() ~= "queue"
end

local function resume_source(source, data, ctx)
  if data.playing == false or (data.playing == true and not ctx.host.is_playing()) then
    source:pause()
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
    only_if(is_mono, several "cone"),
    only_if(is_mono, several "attenuationDistances"),
    only_if(is_mono, single("rolloff", "float")),
    only_if(is_mono, single("airAbsorption", "float")),
    { "playing", "bool", get = "isPlaying", set = later },
    { "time", "float", get = "tell", set = later },
  },
  after_load = resume_source,
}

-- A new buffer size discards the live particles, and a new lifetime restarts the emitter's clock.
local function resume_particles(system, data)
  for _, name in ipairs { "bufferSize", "emitterLifetime" } do
    local get, set = accessors(name)
    if type(data[name]) == "number" and data[name] ~= system[get](system) then
      system[set](system, data[name])
    end
  end
  if data.active == true then
    system:start()
  elseif data.active == false and system:isActive() then
    system:stop()
  end
end

local particle_system = {
  type = "love.ParticleSystem",
  metatable = metatables.ParticleSystem,
  fields = {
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
    several "offset",
    several("colors", { "list", of = "float" }),
    { "bufferSize", "uint", get = "getBufferSize", set = later },
    { "emitterLifetime", "float", get = "getEmitterLifetime", set = later },
    { "active", "bool", get = "isActive", set = later },
  },
  after_load = resume_particles,
}

local converters = {}
for _, converter in ipairs { source, particle_system } do
  if converter.metatable then
    converters[#converters + 1] = converter
  end
end
return converters
