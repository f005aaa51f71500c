-- A game world of entities with three components each, and the code that a Lua developer would
-- write by hand to save it with lua-cjson: no type checks, no rollback, no stable key order.
local cjson = require "cjson"
local new_random = require "spec.support.random"

local workload = {}

local KINDS = { "Archer", "Cart", "Bandit", "Lantern", "Boar", "Altar", "Merchant" }
local MOODS = { "rest", "wander", "follow", "defend", "hide", "gone" }
local SURFACES = { "Default", "Stone", "Steel", "Mud", "Canvas" }

local function to_float32(number)
  if string.pack then
    return (string.unpack("f", string.pack("f", number)))
  end
  return tonumber(require("ffi").new("float", number))
end

local function to_double(number)
  return number + 0.0
end

local function plain_vector(x, y, z)
  return { x = x, y = y, z = z }
end

local function plain_quaternion(x, y, z, w)
  return { x = x, y = y, z = z, w = w }
end

local Dice = {}
Dice.__index = Dice

function Dice:between(low, high)
  return low + self.random() * (high - low)
end

function Dice:chance(probability)
  return self.random() < probability
end

function Dice:one_of(list)
  return list[self.random(#list)]
end

function Dice:vector(x, y, z)
  return self.new_vector(self.round(x), self.round(y), self.round(z))
end

function Dice:quaternion(parts)
  local round = self.round
  return self.new_quaternion(round(parts[1]), round(parts[2]), round(parts[3]), round(parts[4]))
end

function Dice:point(reach, height)
  return self:between(-reach, reach), self:between(0, height), self:between(-reach, reach)
end

-- Half of all things turn about the vertical only, and a fifth not at all.
function Dice:turn()
  local roll, yaw = self.random(), self:between(0, math.pi)
  if roll < 0.5 then
    return { 0, math.sin(yaw), 0, math.cos(yaw) }
  elseif roll < 0.7 then
    return { 0, 0, 0, 1 }
  end
  local tilt, spin = self:between(0, math.pi), self:between(0, 2 * math.pi)
  local a, b = math.sin(tilt), math.cos(tilt)
  return { a * math.sin(spin), b * math.sin(yaw), a * math.cos(spin), b * math.cos(yaw) }
end

local function new_transform(dice)
  local place, turn = { dice:point(500, 40) }, dice:turn()
  local has_parent = dice:chance(0.4)
  local offset = has_parent and { dice:point(5, 3) } or place
  local scale = dice:chance(0.3) and dice:between(0.5, 2) or 1
  return {
    position = dice:vector(place[1], place[2], place[3]),
    rotation = dice:quaternion(turn),
    localPosition = dice:vector(offset[1], offset[2], offset[3]),
    localRotation = dice:quaternion(has_parent and dice:turn() or turn),
    localScale = dice:vector(scale, scale, scale),
  }
end

local function new_collider(dice)
  local width, height, depth = dice:between(0.5, 3), dice:between(0.5, 3), dice:between(0.5, 3)
  return {
    enabled = dice:chance(0.95),
    isTrigger = dice:chance(0.1),
    providesContacts = false,
    contactOffset = dice.round(0.01),
    layerOverridePriority = 0,
    includeLayers = 0,
    excludeLayers = dice.random(256) - 1,
    sharedMaterial = dice:one_of(SURFACES),
    center = dice:vector(0, height / 2, 0),
    size = dice:chance(0.5) and dice:vector(width, height, depth) or dice:vector(1, 1, 1),
  }
end

local function new_script(dice)
  return {
    displayName = ("%s %d"):format(dice:one_of(KINDS), dice.random(9999)),
    state = dice:one_of(MOODS),
    alive = dice:chance(0.9),
    health = dice.round(dice:between(0, 100)),
    speed = dice.round(0.75 + dice.random(28) / 4),
    level = dice.random(59),
    gold = dice.random(99999),
    target = dice:vector(dice:point(500, 40)),
  }
end

local function new_id(random)
  local most = 0x7fffffff
  return ("%08x"):rep(4):format(random(most), random(most), random(most), random(most))
end

-- Worlds of one size have the same ids whatever the `seed`, so one loads into another. Numbers
-- are float32 unless `doubles` is set. `v3` and `quat` construct vectors and quaternions.
function workload.generate(count, options)
  options = options or {}
  local dice = setmetatable({
    random = new_random(options.seed or 2024),
    round = options.doubles and to_double or to_float32,
    new_vector = options.v3 or plain_vector,
    new_quaternion = options.quat or plain_quaternion,
  }, Dice)
  local world, ids = { entities = {}, byId = {} }, new_random(31337)
  for index = 1, count do
    local entity = {
      id = new_id(ids),
      Transform = new_transform(dice),
      BoxCollider = new_collider(dice),
      Script = new_script(dice),
    }
    world.entities[index], world.byId[entity.id] = entity, entity
  end
  return world
end

local function copy_vector(from)
  return { x = from.x, y = from.y, z = from.z }
end

local function copy_quaternion(from)
  return { x = from.x, y = from.y, z = from.z, w = from.w }
end

local function copy_entity(entity)
  local transform, collider, script = entity.Transform, entity.BoxCollider, entity.Script
  return {
    id = entity.id,
    Transform = {
      position = copy_vector(transform.position),
      rotation = copy_quaternion(transform.rotation),
      localPosition = copy_vector(transform.localPosition),
      localRotation = copy_quaternion(transform.localRotation),
      localScale = copy_vector(transform.localScale),
    },
    BoxCollider = {
      enabled = collider.enabled,
      isTrigger = collider.isTrigger,
      providesContacts = collider.providesContacts,
      contactOffset = collider.contactOffset,
      layerOverridePriority = collider.layerOverridePriority,
      includeLayers = collider.includeLayers,
      excludeLayers = collider.excludeLayers,
      sharedMaterial = collider.sharedMaterial,
      center = copy_vector(collider.center),
      size = copy_vector(collider.size),
    },
    Script = {
      displayName = script.displayName,
      state = script.state,
      alive = script.alive,
      health = script.health,
      speed = script.speed,
      level = script.level,
      gold = script.gold,
      target = copy_vector(script.target),
    },
  }
end

function workload.to_table(world)
  local entities, copies = world.entities, {}
  for index = 1, #entities do
    copies[index] = copy_entity(entities[index])
  end
  return { entities = copies }
end

local function fill_vector(live, saved)
  live.x, live.y, live.z = saved.x, saved.y, saved.z
end

local function fill_quaternion(live, saved)
  live.x, live.y, live.z, live.w = saved.x, saved.y, saved.z, saved.w
end

-- lua-cjson reads every number as a float.
local whole = math.floor

local function fill_entity(entity, record)
  local live, saved = entity.Transform, record.Transform
  fill_vector(live.position, saved.position)
  fill_quaternion(live.rotation, saved.rotation)
  fill_vector(live.localPosition, saved.localPosition)
  fill_quaternion(live.localRotation, saved.localRotation)
  fill_vector(live.localScale, saved.localScale)

  live, saved = entity.BoxCollider, record.BoxCollider
  live.enabled = saved.enabled
  live.isTrigger = saved.isTrigger
  live.providesContacts = saved.providesContacts
  live.contactOffset = saved.contactOffset
  live.layerOverridePriority = whole(saved.layerOverridePriority)
  live.includeLayers = whole(saved.includeLayers)
  live.excludeLayers = whole(saved.excludeLayers)
  live.sharedMaterial = saved.sharedMaterial
  fill_vector(live.center, saved.center)
  fill_vector(live.size, saved.size)

  live, saved = entity.Script, record.Script
  live.displayName = saved.displayName
  live.state = saved.state
  live.alive = saved.alive
  live.health = saved.health
  live.speed = saved.speed
  live.level = whole(saved.level)
  live.gold = whole(saved.gold)
  fill_vector(live.target, saved.target)
end

function workload.apply(world, document)
  local records, entities = document.entities, world.byId
  for index = 1, #records do
    local record = records[index]
    local entity = entities[record.id]
    if entity then
      fill_entity(entity, record)
    end
  end
end

function workload.save(world)
  return cjson.encode(workload.to_table(world))
end

function workload.load(world, text)
  workload.apply(world, cjson.decode(text))
end

return workload
