-- A scene of an entity system behind sol2. It asks nothing of the double that sol2 itself lacks.
local moonstow, world, vec3 = _G.moonstow or require "moonstow", _G.world, _G.vec3

local COMPONENTS = { Transform = "Transform", ["game::Bag"] = "Bag" }
local BAG = {
  type = "game::Bag",
  fields = {
    { "weights", "list", of = "float" },
    { "items", "list", of = "Item" },
    { "hidden", "list", of = "Item", get = "get_hidden", set = "set_hidden" },
    { "counts", "map", of = "int" },
    { "worn", "map", of = "Item" },
    { "paint", "Paint" },
    { "seen", "list", of = "int" },
    { "path", "list", of = "Vector3" },
    { "material", "Material" },
    { "stats", "Stats" },
    { "target", "ref", optional = true },
    { "friends", "list", of = "ref" },
    { "gold", "int" },
  },
}

local stow = moonstow.new { binding = "sol2" }
stow:register(BAG)
stow:register { type = "Item", fields = { { "name", "string" }, { "stats", "Stats" } } }
stow:register { type = "Stats", fields = { { "level", "int" } } }
stow:register { type = "Material", fields = { { "name", "string" } } }
stow:register { type = "Paint", fields = { { "name", "string" } } }

local entities = {}
local scene = stow:scene {
  components = function(_, entity)
    local list = {}
    list[#list + 1] = world.get(entity, "Transform")
    list[#list + 1] = world.get(entity, "Bag")
    return list
  end,
  attach = function(_, name, entity)
    return world.add(entity, COMPONENTS[name])
  end,
  detach = function(_, name, _, entity)
    world.remove(entity, COMPONENTS[name])
  end,
  spawn = function(_, id)
    entities[id] = world.create()
    return {}, { object = entities[id] }
  end,
  despawn = function(id, _, entity)
    entities[id] = nil
    world.destroy(entity)
  end,
}

local function equal(found, expected)
  if found ~= expected then
    error(("expected %s\nfound    %s"):format(tostring(expected), tostring(found)), 2)
  end
end

local function bag(id)
  return world.get(entities[id], "Bag")
end

local function item(name, icon)
  local made = _G.Item.new()
  made.name, made.icon, made.stats.level = name, icon, icon * 10
  world.note(made, "a note that Lua cannot see, on a " .. name)
  return made
end

local function has_notes(id)
  local own = bag(id)
  for _, held in ipairs { own.items[1], own.worn.head, own:get_hidden()[1] } do
    equal(world.note(held), "a note that Lua cannot see, on a " .. held.name)
  end
end

local function saved()
  collectgarbage()
  return (assert(stow:encode(scene)))
end

local steel = _G.Material.new()
steel.name = "steel"
local function add(id, number)
  entities[id] = world.create()
  scene:add(id, nil, { object = entities[id], prefab = "unit" })
  world.add(entities[id], "Transform").position = vec3(number, 2, 3)
  local own = world.add(entities[id], "Bag")
  own.weights, own.items = { 1.5, 2.5 }, { item("sword", 1), item("shield", 2) }
  own.counts, own.seen, own.path = { size = number }, { 4, 9 }, { vec3(1, 1, 1), vec3(2, 2, 2) }
  own.material, own.gold, own.stats.level, own.stats.cache = steel, number, number, 77
  own.worn = { head = item("helmet", 4), feet = item("boot", 5) }
  own:set_hidden { item("a name too long for a small string's own buffer", 3) }
end
add("a", 1)
add("b", 2)
add("c", 3)
bag("a").target, bag("b").friends = entities.c, { entities.a, entities.c }

local start = saved()
for _, part in ipairs {
  '"weights":[1.5,2.5]',
  '"counts":{"size":1}',
  '"seen":[4,9]',
  '"target":"c"',
  '"target":null',
  '"friends":["a","c"]',
  '"position":{"x":3.0,"y":2.0,"z":3.0}',
} do
  assert(start:find(part, 1, true), part .. " is not in " .. start)
end
equal(select(2, start:gsub("steel", "")), 1)

local function play()
  local own = bag("b")
  own.weights, own.items, own.counts, own.seen = { 9 }, { item("shield", 2) }, { other = 1 }, {}
  own.path, own.target, own.friends = { vec3(7, 7, 7) }, entities.a, {}
  own.material, own.stats.level = _G.Material.new(), 50
  own.worn = { head = item("cap", 6) }
  own:set_hidden {}
  bag("a").target = _G.Entity.new()
  world.remove(entities.a, "Bag")
  world.remove(entities.b, "Transform")
end

-- Each entity is saved with its own values after others have moved.
play()
local played = saved()
local objects = moonstow.json.decode(played).objects
equal(objects.a["game::Bag"], nil)
equal(objects.c["game::Bag"].gold, 3)
equal(objects.c.Transform.position.x, 3)

-- A load that fails at its very end leaves all as it was, with what no converter stores.
equal(stow:decode_into(scene, (start:gsub('"gold":3', '"gold":"none"'))), nil)
equal(saved(), played)
equal(bag("b").items[1].icon, 2)
equal(bag("c"):get_hidden()[1].icon, 3)
has_notes("b")
has_notes("c")

-- A load attaches, shares again, fills a member in place, and gives no item another's members.
assert(stow:decode_into(scene, start))
equal(saved(), start)
bag("a").material.name = "iron"
equal(bag("b").material.name, "iron")
bag("a").material.name = "steel"
equal(bag("b").stats.cache, 77)
equal(bag("b").items[1].icon, 0)

-- It detaches too.
assert(stow:decode_into(scene, played))
equal(saved(), played)
assert(stow:decode_into(scene, start))

-- An empty shared_ptr is empty again after a failure.
world.remove(entities.a, "Bag")
world.add(entities.a, "Bag")
equal(stow:decode_into(scene, (start:gsub('"gold":3', '"gold":"none"'))), nil)
equal(bag("a").material, nil)
assert(stow:decode_into(scene, start))

-- Two places that share an object, for whose type no shared_ptr can be made, cannot part.
local function painted(name)
  local paint = world.paint()
  paint.name = name
  return paint
end
bag("a").paint, bag("b").paint = painted("red"), painted("red")
local alike = saved()
bag("b").paint.name = "blue"
local apart = saved()
bag("a").paint = bag("b").paint
local _, message, details = stow:decode_into(scene, apart)
assert(message:find("the live Paint here is also at a place", 1, true), message)
equal(details.path, '$.objects.b["game::Bag"].paint')
equal(bag("a").paint.name, "blue")
assert(stow:decode_into(scene, alike))
equal(bag("a").paint.name, "red")
world.remove(entities.a, "Bag")
world.remove(entities.b, "Bag")
assert(stow:decode_into(scene, start))

-- Undo and redo, across components that move and entities that come and go.
local history = stow:history()
bag("b").items, bag("b").worn =
  { item("sword", 1), item("shield", 2) }, { head = item("helmet", 4), feet = item("boot", 5) }
bag("b"):set_hidden { item("a name too long for a small string's own buffer", 3) }
bag("b").items[1].icon = 8
assert(history:record("play", scene))
play()
scene:remove("c")
world.destroy(entities.c)
add("d", 4)
played = saved()
for _ = 1, 2 do
  equal(assert(history:undo()), "play")
  equal(saved(), start)
  equal(bag("b").items[1].icon, 8)
  has_notes("b")
  equal(assert(history:redo()), "play")
  equal(saved(), played)
  has_notes("b")
end
assert(history:undo())

-- A step of one component follows it when it moves, and brings it back when it is removed.
assert(history:record("gold", bag("c")))
bag("c").gold = 99
world.remove(entities.a, "Bag")
assert(history:undo())
equal(bag("c").gold, 3)
equal(bag("b").gold, 2)
assert(history:record("bag", bag("b")))
world.remove(entities.b, "Bag")
assert(history:undo())
equal(bag("b").gold, 2)
equal(bag("c").gold, 3)
assert(stow:decode_into(scene, start))

-- Handles, shared pointers and vectors in a Lua table.
local state = { scene = scene, boss = bag("a").target, at = vec3(4, 5, 6) }
state.first, state.second = bag("a").material, bag("b").material
local text = assert(stow:encode(state))
state.boss, state.first, state.second, state.at = nil, nil, nil, nil
assert(stow:decode_into(state, text))
equal(state.boss.id, entities.c.id)
state.first.name = "gold"
equal(state.second.name, "gold")
equal(bag("c").material.name, "gold")
world.get(entities.a, "Transform").position = state.at
equal(world.get(entities.a, "Transform").position.y, 5)

-- A destroyed entity is null to those that still have its handle.
scene:destroy("c")
world.destroy(entities.c)
bag("b").friends = {}
equal(moonstow.json.decode(saved()).objects.a["game::Bag"].target, moonstow.json.null)

-- An edited converter takes over, for an earlier save and an earlier step.
assert(stow:decode_into(scene, start))
assert(history:record("before the edit", scene))
local fields = { { "name", "string" }, { "count", "int", default = 1 }, { "stats", "Stats" } }
stow:register { type = "Item", priority = 1, fields = fields }
play()
assert(history:undo())
equal(bag("b").items[2].stats.level, 20)
assert(stow:decode_into(scene, start))
equal(bag("a").items[2].count, 1)
assert(saved():find('{"name":"shield","count":1,"stats":{"level":20}}', 1, true))
