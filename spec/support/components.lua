-- Components that behave as an engine's do. Each comes with the table of its hidden state, whose
-- `events` lists everything that a player would have noticed.
local components = {}

local function copy(value)
  if type(value) ~= "table" or getmetatable(value) then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

local function clamp(value, min, max)
  return value < min and min or value > max and max or value
end

-- Like a strict binding, it hands out copies and raises on an unknown or read-only member.
-- `class` has the tables `methods`, `get` and `set`; a setter of false means read-only.
local function proxy(name, state, class)
  local methods, get, set = class.methods or {}, class.get or {}, class.set or {}
  local metatable = { __name = name }
  function metatable.__index(_, key)
    if methods[key] then
      return function(_, ...)
        return methods[key](...)
      end
    elseif get[key] then
      return get[key]()
    end
    assert(state[key] ~= nil, name .. " has no member " .. key)
    return copy(state[key])
  end
  function metatable.__newindex(_, key, value)
    if set[key] then
      return set[key](value)
    end
    assert(state[key] ~= nil and set[key] == nil, name .. " cannot set " .. key)
    state[key] = copy(value)
  end
  state.events = {}
  return setmetatable({}, metatable), state
end

local function note(state, event)
  state.events[#state.events + 1] = event
end

function components.plain(name, members)
  return setmetatable(copy(members), { __name = name })
end

function components.strict(name, members)
  return proxy(name, copy(members), {})
end

-- Its parent only translates, so the two rotations are one.
function components.transform(parent, position)
  local state = {
    localPosition = position,
    localRotation = { x = 0, y = 0, z = 0, w = 1 },
    localScale = { x = 1, y = 1, z = 1 },
  }
  local function shifted(v, sign)
    return { x = v.x + sign * parent.x, y = v.y + sign * parent.y, z = v.z + sign * parent.z }
  end
  local get, set = {}, {}
  function get.position()
    return shifted(state.localPosition, 1)
  end
  function set.position(value)
    state.localPosition = shifted(value, -1)
  end
  function get.rotation()
    return copy(state.localRotation)
  end
  function set.rotation(value)
    state.localRotation = copy(value)
  end
  return proxy("Transform", state, { get = get, set = set })
end

function components.collider2d(operation)
  local state = { compositeOperation = operation, radius = 1 }
  local get, set = {}, {}
  function get.usedByComposite()
    return state.compositeOperation ~= "None"
  end
  function set.usedByComposite(used)
    state.compositeOperation = used and "Merge" or "None"
  end
  for _, name in ipairs { "isTrigger", "usedByEffector", "enabled" } do
    state[name] = false
  end
  for _, name in ipairs { "layerOverridePriority", "includeLayers", "excludeLayers" } do
    state[name] = 0
  end
  state.sharedMaterial, state.offset = "Ice", { x = 0, y = 0 }
  return proxy("CircleCollider2D", state, { get = get, set = set })
end

function components.slider(min, max, value)
  local state = { minValue = min, maxValue = max, value = value }
  local methods, set = {}, {}
  function methods.SetValueWithoutNotify(new)
    state.value = clamp(new, state.minValue, state.maxValue)
  end
  for _, name in ipairs { "minValue", "maxValue", "value" } do
    set[name] = function(new)
      local before = state.value
      state[name] = new
      methods.SetValueWithoutNotify(state.value)
      if state.value ~= before then
        note(state, "onValueChanged")
      end
    end
  end
  return proxy("Slider", state, { methods = methods, set = set })
end

function components.toggle(on)
  local state = { isOn = on }
  local methods, set = {}, {}
  function methods.SetIsOnWithoutNotify(new)
    state.isOn = new
  end
  function set.isOn(new)
    state.isOn = new
    note(state, "onValueChanged")
  end
  return proxy("Toggle", state, { methods = methods, set = set })
end

function components.clip(name, length)
  return setmetatable({ name = name, length = length }, { __name = "AudioClip" })
end

function components.audio_source(clip, playing, time)
  local state = { clip = clip, isPlaying = playing, time = time, volume = 1, pitch = 1 }
  state.loop, state.mute, state.spatialBlend, state.panStereo = false, false, 0, 0
  local methods, set = {}, { isPlaying = false }
  function methods.Play()
    state.isPlaying, state.time = true, 0
    note(state, "Play")
  end
  function methods.Stop()
    state.isPlaying, state.time = false, 0
    note(state, "Stop")
  end
  function set.clip(new)
    state.clip, state.isPlaying, state.time = new, false, 0
    note(state, "clip")
  end
  function set.time(new)
    assert(new >= 0 and new <= state.clip.length, "an invalid seek position")
    state.time = new
    note(state, "seek")
  end
  return proxy("AudioSource", state, { methods = methods, set = set })
end

-- `status` is "playing", "paused" or "stopped". `main` writes through, and cannot be assigned.
function components.particle_system(status, time, main)
  local state = { status = status, time = time, settings = copy(main) }
  local module = proxy("MainModule", state.settings, {})
  local methods, get = {}, {}
  for method, result in pairs { Play = "playing", Pause = "paused", Stop = "stopped" } do
    methods[method] = function()
      state.status = result
      note(state, method)
    end
  end
  function methods.Simulate(to)
    state.status, state.time = "paused", to
    note(state, "Simulate")
  end
  function methods.Clear()
    state.time = 0
    note(state, "Clear")
  end
  function get.main()
    return module
  end
  function get.isPlaying()
    return state.status == "playing"
  end
  function get.isPaused()
    return state.status == "paused"
  end
  return proxy("ParticleSystem", state, { methods = methods, get = get, set = { time = false } })
end

-- `parameters` lists `{ name, type, value }`, and `layers` lists `{ hash, time }`.
function components.animator(parameters, layers)
  local state = { runtimeAnimatorController = "controller", parameters = {}, values = {} }
  state.layers, state.layerCount = layers, #layers
  for index, parameter in ipairs(parameters) do
    state.parameters[index] = { name = parameter[1], type = parameter[2] }
    state.values[parameter[1]] = parameter[3]
  end
  local methods = {}
  for suffix, kind in pairs { Float = "number", Integer = "number", Bool = "boolean" } do
    methods["Get" .. suffix] = function(name)
      assert(type(state.values[name]) == kind, "no such parameter")
      return state.values[name]
    end
    methods["Set" .. suffix] = function(name, value)
      assert(type(state.values[name]) == kind and type(value) == kind, "no such parameter")
      state.values[name] = value
    end
  end
  function methods.GetCurrentAnimatorStateInfo(layer)
    return { shortNameHash = layers[layer + 1][1], normalizedTime = layers[layer + 1][2] }
  end
  function methods.Play(hash, layer, time)
    assert(layers[layer + 1], "no such layer")
    layers[layer + 1] = { hash, time }
    note(state, "Play")
  end
  return proxy("Animator", state, { methods = methods })
end

-- Loads `text` into `component` within a scene whose load then fails, and returns the failure.
function components.fail_after_loading(stow, component, text)
  local name = getmetatable(component).__name
  local scene = stow:scene()
  scene:add("it", { component, components.plain("CanvasGroup", { alpha = 1 }) })
  local form = '{"objects":{"it":{"%s":%s,"CanvasGroup":{"alpha":"opaque"}}}}'
  return stow:decode_into(scene, form:format(name, text))
end

return components
