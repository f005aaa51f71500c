-- A wolf hunts a deer. The load brings the deer back, and the wolf is after it again.
local moonstow = require "moonstow"
local Entity, Health, Hunter = _G.Entity, _G.Health, _G.Hunter

local stow = moonstow.new { binding = "sol2", converters = _G.GAME_FOLDER .. "/converters" }
local COMPONENTS = { Health = Health, Hunter = Hunter }

local scene = stow:scene {
  components = function(_, entity)
    return { Health = Health.of(entity), Hunter = Hunter.of(entity) }
  end,
  attach = function(_, name, entity)
    return COMPONENTS[name].attach(entity)
  end,
  detach = function(_, name, _, entity)
    COMPONENTS[name].detach(entity)
  end,
  spawn = function()
    return {}, { object = Entity.create() }
  end,
  despawn = function(_, _, entity)
    entity:destroy()
  end,
}

local deer, wolf = Entity.create(), Entity.create()
Health.attach(deer).points = 4
Health.attach(wolf).points = 12
Hunter.attach(wolf).prey = deer
scene:add("deer", nil, { object = deer, prefab = "animal" })
scene:add("wolf", nil, { object = wolf, prefab = "animal" })

local before = assert(stow:encode(scene))
print("before the kill", before)

scene:remove("deer")
deer:destroy() -- EnTT moves the wolf's Health into the gap
Hunter.of(wolf).trophies = { "antlers" }
print("after the kill", assert(stow:encode(scene)))

assert(stow:decode_into(scene, before))
assert(stow:encode(scene) == before)
print("the wolf's prey has " .. Health.of(Hunter.of(wolf).prey).points .. " points again")
