local Interpolation = { None = 0, Interpolate = 1, Extrapolate = 2 }
local Detection = { Discrete = 0, Continuous = 1, ContinuousDynamic = 2, ContinuousSpeculative = 3 }
local Constraints = {
  None = 0,
  FreezePositionX = 2,
  FreezePositionY = 4,
  FreezePositionZ = 8,
  FreezeRotationX = 16,
  FreezeRotationY = 32,
  FreezeRotationZ = 64,
}

-- Unity 6 renamed some members. Either Unity stores them under the new names.
local function renamed(name, kind, old_name, apply_if)
  local function own_name(body)
    return moonstow.member(body, name) == nil and old_name or name
  end
  local function get(body)
    return moonstow.member(body, own_name(body))
  end
  local function set(body, value)
    moonstow.set_member(body, own_name(body), value)
  end
  return { name, kind, get = get, set = set, apply_if = apply_if }
end

-- Unity refuses a velocity for a kinematic body.
local function is_dynamic(body)
  return not moonstow.member(body, "isKinematic")
end

---@type moonstow.Converter[]
return {
  moonstow.binding and {
    type = "Rigidbody",
    fields = {
      { "mass", "float" },
      renamed("linearDamping", "float", "drag"),
      renamed("angularDamping", "float", "angularDrag"),
      { "useGravity", "bool" },
      { "isKinematic", "bool" },
      { "interpolation", "enum", values = Interpolation },
      { "collisionDetectionMode", "enum", values = Detection },
      { "constraints", "flags", values = Constraints },
      { "detectCollisions", "bool" },
      { "position", "Vector3" },
      { "rotation", "Quaternion" },
      renamed("linearVelocity", "Vector3", "velocity", is_dynamic),
      { "angularVelocity", "Vector3", apply_if = is_dynamic },
    },
  },
}
