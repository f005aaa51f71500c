local member = moonstow.member

local function get_main(system, name)
  return member(member(system, "main"), name)
end

local function plain(setting)
  return member(setting, "constant") or setting
end

-- Unity's `main` writes through to its system and cannot be assigned. A mere copy has to be.
local function set_main(system, name, value)
  local main = system.main or {}
  main[name] = value
  if plain(get_main(system, name)) ~= plain(main[name]) then
    system.main = main
  end
end

local function setting(name, kind)
  return {
    name,
    kind,
    get = function(system)
      return get_main(system, name)
    end,
    set = function(system, value)
      set_main(system, name, value)
    end,
  }
end

local function constant_of(curve)
  local mode = member(curve, "mode")
  return (mode == "Constant" or mode == 0) and curve.constant or nil
end

-- Many systems may hold the same plain table.
local function unshared(curve)
  if getmetatable(curve) then
    return curve
  end
  local copy = {}
  for key, value in pairs(curve) do
    copy[key] = value
  end
  return copy
end

-- Curves and ranges belong to the scene: only a constant is stored, and only one is overwritten.
local function start_value(name)
  local function get(system)
    return constant_of(get_main(system, name))
  end
  local function set(system, value)
    local curve = unshared(system.main[name])
    curve.constant = value
    set_main(system, name, curve)
  end
  return { name, "float", get = get, set = set, apply_if = get }
end

local function later() end

local function stored(data, name, kind, system)
  if type(data[name]) == kind then
    return data[name]
  end
  return member(system, name)
end

-- Simulating discards the live particles, so it waits until the whole load has succeeded.
local function resume(system, data)
  local playing = stored(data, "isPlaying", "boolean", system)
  local paused = stored(data, "isPaused", "boolean", system)
  local time = stored(data, "time", "number", system)
  if not member(system, "Simulate") then
    system.isPlaying, system.isPaused, system.time = playing, paused, time
  elseif playing or paused then
    system:Simulate(time)
    if paused then
      system:Pause()
    else
      system:Play()
    end
  else
    system:Stop()
    system:Clear()
  end
end

return {
  type = "ParticleSystem",
  fields = {
    { "isPlaying", "bool", set = later },
    { "isPaused", "bool", set = later },
    { "time", "float", set = later },
    setting("loop", "bool"),
    setting("simulationSpeed", "float"),
    start_value "startLifetime",
    start_value "startSpeed",
    start_value "startSize",
  },
  after_load = resume,
}
