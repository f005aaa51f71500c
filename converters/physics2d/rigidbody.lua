local BodyType = { Dynamic = 0, Kinematic = 1, Static = 2 }
local Interpolation = { None = 0, Interpolate = 1, Extrapolate = 2 }
local Detection = { Discrete = 0, Continuous = 1 }
local SleepMode = { NeverSleep = 0, StartAwake = 1, StartAsleep = 2 }
local Constraints = { None = 0, FreezePositionX = 1, FreezePositionY = 2, FreezeRotation = 4 }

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
      { "useAutoMass", "bool" },
      { "mass", "float", apply_if = has_own_mass },
      renamed("linearDamping", "float", "drag"),
      renamed("angularDamping", "float", "angularDrag"),
      { "gravityScale", "float" },
      { "interpolation", "enum", values = Interpolation },
      { "collisionDetectionMode", "enum", values = Detection },
      { "sleepMode", "enum", values = SleepMode },
      { "constraints", "flags", values = Constraints },
      { "position", "Vector2" },
      { "rotation", "float" },
      renamed("linearVelocity", "Vector2", "velocity", can_move),
      { "angularVelocity", "float", apply_if = can_move },
      { "sharedMaterial", "asset", asset_type = "UnityEngine.PhysicsMaterial2D" },
    },
  },
}
