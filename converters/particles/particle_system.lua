local member, set_member = moonstow.member, moonstow.set_member

local function get_main(system, name)
  return member(member(system, "main"), name)
end

local function scalar(module, name)
  local value = member(module, name)
  return member(value, "constant") or value
end

-- Unity's `main` writes through to its system and cannot be assigned. A mere copy has to be.
local function set_main(system, name, value)
  local main = member(system, "main") or {}
  set_member(main, name, value)
  if scalar(member(system, "main"), name) ~= scalar(main, name) then
    set_member(system, "main", main)
  end
end

local function setting(name, kind)
  local function get(system)
    return get_main(system, name)
  end
  local function set(system, value)
    set_main(system, name, value)
  end
  return { name, kind, get = get, set = set }
end

-- Many systems may hold the same table. One with no members of its own is a binding's proxy.
local function unshared(curve)
  if type(curve) ~= "table" or rawget(curve, "constant") == nil then
    return curve
  end
  local copy = {}
  for key, value in next, curve do
    copy[key] = value
  end
  return setmetatable(copy, getmetatable(curve))
end

-- Curves and ranges belong to the scene: only a constant is stored, and only one is overwritten.
local function start_value(name)
  local function get(system)
    local curve = get_main(system, name)
    local mode = member(curve, "mode")
    return (mode == "Constant" or mode == 0) and member(curve, "constant") or nil
  end
  local function set(system, value)
    local live = value and get(system)
    if live and live ~= value then
      local curve = unshared(get_main(system, name))
      set_member(curve, "constant", value)
      set_main(system, name, curve)
    end
  end
  return { name, "float", get = get, set = set }
end

local function later() end

-- False if the system has no such method.
local function call(system, name, ...)
  local method = member(system, name)
  if method then
    method(system, ...)
  end
  return method ~= nil
end

local function switch(system, method, playing, paused)
  if not call(system, method) then
    set_member(system, "isPlaying", playing)
    set_member(system, "isPaused", paused)
  end
end

local function seek(system, time, method, ...)
  if not call(system, method, ...) then
    set_member(system, "time", time)
  end
end

local function restart(system, playing, paused, time)
  if playing or paused then
    seek(system, time, "Simulate", time or 0)
    switch(system, paused and "Pause" or "Play", playing, paused)
  else
    switch(system, "Stop", playing, paused)
    seek(system, time, "Clear")
  end
end

-- Simulating discards the live particles, so it waits until the whole load has succeeded.
local function resume(system, data)
  local time = type(data.time) == "number" and data.time
  local playing, paused = data.isPlaying, data.isPaused
  if not time and type(playing) ~= "boolean" and type(paused) ~= "boolean" then
    return
  elseif type(paused) ~= "boolean" then
    paused = playing ~= true and member(system, "isPaused")
  end
  if type(playing) ~= "boolean" then
    playing = not paused and member(system, "isPlaying")
  end
  restart(system, playing, paused, time or member(system, "time"))
end

---@type moonstow.Converter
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
