local BodyType = { Dynamic = 0, Kinematic = 1, Static = 2 }
local Interpolation = { None = 0, Interpolate = 1, Extrapolate = 2 }
local Detection = { Discrete = 0, Continuous = 1 }
local SleepMode = { NeverSleep = 0, StartAwake = 1, StartAsleep = 2 }
local Constraints = { None = 0, FreezePositionX = 1, FreezePositionY = 2, FreezeRotation = 4 }

-- Unity refuses a velocity for a static body, and a mass where it computes one.
local function can_move(body)
  return moonstow.member(body, "bodyType") ~= BodyType.Static
end

local function has_own_mass(body)
  return not moonstow.member(body, "useAutoMass")
end

---@type moonstow.Converter[]
return {
  moonstow.binding and {
    type = "Rigidbody2D",
    fields = {
      { "bodyType", "enum", values = BodyType },
      { "simulated", "bool" },
      { "useFullKinematicContacts", "bool" },
      { "useAutoMass", "bool" },
      { "mass", "float", apply_if = has_own_mass },
      { "linearDamping", "float" },
      { "angularDamping", "float" },
      { "gravityScale", "float" },
      { "interpolation", "enum", values = Interpolation },
      { "collisionDetectionMode", "enum", values = Detection },
      { "sleepMode", "enum", values = SleepMode },
      { "constraints", "flags", values = Constraints },
      { "includeLayers", "mask" },
      { "excludeLayers", "mask" },
      { "position", "Vector2" },
      { "rotation", "float" },
      { "linearVelocity", "Vector2", apply_if = can_move },
      { "angularVelocity", "float", apply_if = can_move },
      { "sharedMaterial", "asset", asset_type = "UnityEngine.PhysicsMaterial2D" },
    },
  },
}
