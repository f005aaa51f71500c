-- The controller decides which members there are, so this is no field list.
-- An animator with no methods keeps its state in each parameter's `value` and in `layers`.
local member = moonstow.member

-- For a member that is always there, only a binding needs the slower call.
local known_member = moonstow.binding and member or function(object, name)
  return object[name]
end

local FLOAT = { kind = "float", get = "GetFloat", set = "SetFloat" }
local INT = { kind = "int", get = "GetInteger", set = "SetInteger" }
local BOOL = { kind = "bool", get = "GetBool", set = "SetBool" }

-- By the name and by the number of a parameter's type. Triggers are momentary, and not stored.
local ACCESS = { float = FLOAT, int = INT, bool = BOOL, [1] = FLOAT, [3] = INT, [4] = BOOL }
ACCESS.Float, ACCESS.Int, ACCESS.Bool = FLOAT, INT, BOOL

local OBJECT = { "map", of = "any" }

local function access_to(parameter)
  local sort = known_member(parameter, "type")
  return ACCESS[sort] or ACCESS[type(sort) == "string" and sort:lower()]
end

local function get_parameter(animator, parameter, access)
  local get = member(animator, access.get)
  if get then
    return get(animator, known_member(parameter, "name"))
  end
  return parameter.value
end

local function set_parameter(animator, parameter, access, value)
  local set = member(animator, access.set)
  if set then
    set(animator, known_member(parameter, "name"), value)
  else
    parameter.value = value
  end
end

local function get_state(animator, layer)
  local get = member(animator, "GetCurrentAnimatorStateInfo")
  local state = get and get(animator, layer) or animator.layers[layer + 1]
  return known_member(state, "shortNameHash"), known_member(state, "normalizedTime")
end

local function set_state(animator, layer, hash, time)
  if member(animator, "Play") then
    animator:Play(hash, layer, time)
  else
    animator.layers[layer + 1] = { shortNameHash = hash, normalizedTime = time }
  end
end

local function write(animator, ctx)
  if not member(animator, "runtimeAnimatorController") then
    return {}
  end
  local parameters, layers = {}, moonstow.json.array({})
  for _, parameter in ipairs(known_member(animator, "parameters") or {}) do
    local access = access_to(parameter)
    if access then
      parameters[known_member(parameter, "name")] =
        ctx:write(get_parameter(animator, parameter, access), access.kind)
    end
  end
  for layer = 1, known_member(animator, "layerCount") or 0 do
    local hash, time = get_state(animator, layer - 1)
    layers[layer] =
      { stateHash = ctx:write(hash, "int"), normalizedTime = ctx:write(time, "float") }
  end
  return { parameters = parameters, layers = layers }
end

local function read_parameters(animator, stored, ctx)
  for _, parameter in ipairs(known_member(animator, "parameters") or {}) do
    local access = access_to(parameter)
    local value = access and ctx:get(stored, known_member(parameter, "name"), access.kind)
    if value ~= nil then
      set_parameter(animator, parameter, access, value)
    end
  end
end

local function read_states(animator, stored, ctx)
  local states = {}
  for layer = 1, math.min(#stored, known_member(animator, "layerCount") or 0) do
    if ctx:get(stored, layer, OBJECT) then
      local hash, time = get_state(animator, layer - 1)
      states[layer] = {
        hash = ctx:get(stored[layer], "stateHash", "int", hash),
        time = ctx:get(stored[layer], "normalizedTime", "float", time),
      }
    end
  end
  return states
end

-- Entering a state runs the game's callbacks, so `read` leaves that to `after_load`.
local waiting_states = setmetatable({}, { __mode = "k" })

local function read(data, animator, ctx)
  waiting_states[animator] = nil
  if member(animator, "runtimeAnimatorController") then
    if ctx:get(data, "parameters", OBJECT) then
      read_parameters(animator, data.parameters, ctx)
    end
    if ctx:get(data, "layers", { "list", of = "any" }) then
      waiting_states[animator] = read_states(animator, data.layers, ctx)
    end
  end
  return animator
end

local function enter_states(animator)
  local states = waiting_states[animator]
  for layer = 1, states and known_member(animator, "layerCount") or 0 do
    if states[layer] then
      set_state(animator, layer - 1, states[layer].hash, states[layer].time)
    end
  end
end

---@type moonstow.Converter
return {
  type = "Animator",
  component = true,
  write = write,
  read = read,
  after_load = enter_states,
}
