-- A wolf hunts a deer. A load brings the deer back, and the wolf is after it again.
local moonstow = require "moonstow"
local Health, Hunter = _G.Health, _G.Hunter

local COMPONENTS, NO_ENTITY = { Health = Health, Hunter = Hunter }, 0xFFFFFFFF

-- A scene knows an entity by a table, since its number will be another after a load.
local entities = {}

local function create()
  local entity = { number = _G.create_entity() }
  entities[entity.number] = entity
  return entity
end

local function destroy(entity)
  entities[entity.number] = nil
  _G.destroy_entity(entity.number)
end

local function get_prey(hunter)
  return entities[hunter.prey]
end

local function set_prey(hunter, entity)
  hunter.prey = entity and entity.number or NO_ENTITY
end

local stow = moonstow.new()
stow:register { type = "Health", fields = { { "points", "int" } } }
stow:register {
  type = "Hunter",
  fields = {
    { "prey", "ref", optional = true, get = get_prey, set = set_prey },
    { "trophies", "list", of = "string" },
  },
}

local scene = stow:scene {
  components = function(_, entity)
    return { Health = Health.of(entity.number), Hunter = Hunter.of(entity.number) }
  end,
  attach = function(_, name, entity)
    return COMPONENTS[name].attach(entity.number)
  end,
  detach = function(_, name, _, entity)
    COMPONENTS[name].detach(entity.number)
  end,
  spawn = function()
    return {}, { object = create() }
  end,
  despawn = function(_, _, entity)
    destroy(entity)
  end,
}

local deer, wolf = create(), create()
Health.attach(deer.number).points = 4
Health.attach(wolf.number).points = 12
set_prey(Hunter.attach(wolf.number), deer)
scene:add("deer", nil, { object = deer, prefab = "animal" })
scene:add("wolf", nil, { object = wolf, prefab = "animal" })

local before, history = assert(stow:encode(scene)), stow:history()
print("before the kill", before)

assert(history:record("kill", scene))
scene:remove("deer")
destroy(deer) -- EnTT moves the wolf's Health into the gap
Hunter.of(wolf.number).trophies = { "antlers" }
local after = assert(stow:encode(scene))
print("after the kill", after)

assert(history:undo() and stow:encode(scene) == before)
assert(history:redo() and stow:encode(scene) == after)
assert(not stow:decode_into(scene, (before:gsub("12", '"twelve"'))) and stow:encode(scene) == after)
assert(stow:decode_into(scene, before) and stow:encode(scene) == before)
local prey = get_prey(Hunter.of(wolf.number))
print("the wolf's prey has " .. Health.of(prey.number).points .. " points again")
