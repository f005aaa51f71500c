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
      { "linearDamping", "float" },
      { "angularDamping", "float" },
      { "useGravity", "bool" },
      { "isKinematic", "bool" },
      { "interpolation", "enum", values = Interpolation },
      { "collisionDetectionMode", "enum", values = Detection },
      { "constraints", "flags", values = Constraints },
      { "detectCollisions", "bool" },
      { "includeLayers", "mask" },
      { "excludeLayers", "mask" },
      { "position", "Vector3" },
      { "rotation", "Quaternion" },
      { "linearVelocity", "Vector3", apply_if = is_dynamic },
      { "angularVelocity", "Vector3", apply_if = is_dynamic },
    },
  },
}
