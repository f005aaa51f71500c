-- Random states of a game. A seed fixes the nodes of one, and a variant what they hold.
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local seeded = require "spec.support.random"
local types = require "spec.support.state_types"

local State = {}
State.__index = State

local metatables = types.metatables

local function words(text)
  local list = {}
  for word in text:gmatch("%a+") do
    list[#list + 1] = word
  end
  return list
end

local SORTS = words "plain plain list stack party bag stock Open Derived Listed Listed Boxed Gauge"
local LATER_SORTS = words "Unnamed Wand Cat Elite holes holes set set"
local COMPONENTS = words "Part Shop Script"
local KEYS = { "left", "right", "$id", "", "é", 1, 2, 7, 0.5, true, "\255" }
local SPECIAL = { true, false, math.huge, graphs.NAN, graphs.NEGATIVE_ZERO, "\255\0", "$ref" }

-- The pool that a typed field draws a node of this sort from.
local POOLS = {
  Derived = "Open",
  stack = "Open",
  Wand = "Listed",
  Elite = "Listed",
  Shop = "Part",
  Script = "Part",
}

local function pick(random, list)
  return list[random(#list)]
end

local function empty(node)
  for key in next, node do
    node[key] = nil
  end
end

-- Neighbouring seeds would otherwise start with nearly the same numbers.
local function stream(seed, variant)
  local random = seeded(seed * 7919 + variant * 104729)
  random()
  random()
  return random
end

function State:add(sort)
  local node = sort == "holes" and { 1, 2, 3, 4, 5, 6 } or {}
  setmetatable(node, metatables[sort == "stack" and "Open" or sort])
  local pool = POOLS[sort] or sort
  self.pools[pool] = self.pools[pool] or {}
  table.insert(self.pools[pool], node)
  table.insert(self.nodes, node)
  self.sorts[node], self.labels[node] = sort, #self.nodes
  return node
end

function State:any(random)
  local sort = random(12)
  if sort <= 7 then
    return pick(random, self.nodes)
  elseif sort == 8 then
    return pick(random, types.RESOURCES)
  elseif sort == 9 then
    return random(2) == 1 and moonstow.Vector2(random(), 1) or {}
  elseif sort == 10 then
    return pick(random, SPECIAL)
  end
  return sort == 11 and graphs.text(random) or graphs.number(random)
end

function State:of(pool, random)
  return self.pools[pool] and pick(random, self.pools[pool])
end

local FILLERS = {}

local function sequence_of(pool)
  return function(self, node, random)
    for i = 1, random(4) - 1 do
      if pool then
        node[i] = self:of(pool, random)
      else
        node[i] = self:any(random)
      end
    end
  end
end

FILLERS.list, FILLERS.stack = sequence_of(nil), sequence_of(nil)
FILLERS.party, FILLERS.bag = sequence_of("Open"), sequence_of("Listed")

function FILLERS.stock(self, node, random)
  local count = random(3) - 1
  for i = 1, count do
    node[count == 1 and i or "item" .. i] = self:any(random)
  end
end

function FILLERS.plain(self, node, random)
  for _ = 1, random(4) - 1 do
    local key = random(8) == 1 and self:of("Listed", random) or pick(random, KEYS)
    node[key] = self:any(random)
  end
end

-- A constructor gives a table room for all its items, so `#` may pass over the holes.
function FILLERS.holes(self, node, random)
  for i = 1, 6 do
    node[i] = random(2) == 1 and self:any(random) or nil
  end
end

function FILLERS.set(self, node, random)
  for _ = 1, random(6) do
    node[self:of(pick(random, { "Listed", "plain", "Gauge" }), random) or "none"] = true
  end
end

local function fill_optional(node, random)
  node.curse = random(2) == 1 and "poison" or nil
  node.mood = random(3) > 1 and random(2) - 1 or nil
end

function FILLERS.Listed(self, node, random)
  fill_optional(node, random)
  node.moods = random(2) == 1 and { random(4) - 1, 3 } or nil
  node.left, node.mana, node.pet = self:any(random), self:any(random), self:any(random)
  node.peer, node.next = self:of("Open", random), self:of("Listed", random)
  for _, name in ipairs { "party", "bag", "stock" } do
    node[name] = self:of(name, random) or {}
  end
  node.blob, node.spot = string.char(random(256) - 1), moonstow.Vector2(random(), 0.1)
end

function FILLERS.Wand(self, node, random)
  FILLERS.Listed(self, node, random)
  node.spell = self:any(random)
end

FILLERS.Elite = FILLERS.Wand

function FILLERS.Shop(self, node, random)
  node.left = self:any(random)
end
FILLERS.Cat, FILLERS.Aura = FILLERS.Shop, FILLERS.Shop

function FILLERS.Boxed(self, node, random)
  node.left, node.right = self:any(random), self:any(random)
end

function FILLERS.Gauge(_, node, random)
  node.low, node.high = random(100), random(100)
end

function FILLERS.Part(self, node, random)
  fill_optional(node, random)
  node.left, node.pet, node.target = self:any(random), self:any(random), self:of("Part", random)
end

local UNLABELLED = { list = true, stack = true, party = true, bag = true, holes = true }

function State:fill(node, random)
  empty(node)
  local sort = self.sorts[node]
  local fill = FILLERS[sort] or FILLERS.plain
  fill(self, node, random)
  node.label = not UNLABELLED[sort] and self.labels[node] or nil
end

local function new_spawned(prefab)
  return { [prefab] = setmetatable({ label = 0 }, metatables[prefab]) }, { prefab = prefab }
end

-- Adds or removes the objects that no node refers to.
function State:respawn(random)
  local scene = self.root.scene
  for _, prefab in ipairs(scene and COMPONENTS or {}) do
    if random(3) == 1 and scene:get(prefab) then
      scene:destroy(prefab)
    elseif random(3) == 1 and not scene:get(prefab) then
      local components, options = new_spawned(prefab)
      components[prefab].left = self:any(random)
      scene:add(prefab, components, options)
    end
  end
end

-- Plays for a while: some nodes get other contents, and objects come and go.
function State:change(variant)
  local random = stream(self.seed, variant)
  for _ = 1, random(4) do
    self:fill(pick(random, self.nodes), random)
  end
  self.root[pick(random, { "first", "second" })] = self:any(random)
  self:respawn(random)
  return self
end

-- Longer than a file may nest.
local function new_chain(random, last)
  local sort = pick(random, { "plain", "Open", "Listed", "Boxed" })
  for i = 1, 90 + random(30) do
    last = setmetatable({ label = -i, left = last }, metatables[sort])
  end
  return last
end

local function add_scene(self, stow, random)
  self.root.scene = stow:scene { spawn = new_spawned }
  for i = 1, random(3) do
    local components = {}
    for _ = 1, random(2) do
      local sort = pick(random, COMPONENTS)
      components[sort] = components[sort] or self:add(sort)
    end
    components["magic.Aura"] = random(4) == 1 and self:add("Aura") or nil
    self.root.scene:add("object" .. i, components)
  end
end

-- Leaves the level as a game with no mods builds it: its objects, with nothing in them.
function State:clear()
  local view = self:view()
  for _, components in pairs(view.scene or {}) do
    components["magic.Aura"] = nil
    for _, component in pairs(components) do
      empty(component)
    end
  end
  empty(self.anchored or {})
  self.root = { scene = self.root.scene }
  return self
end

-- The root, with its scene as a plain table of each object's components.
function State:view()
  local view = {}
  for key, value in pairs(self.root) do
    view[key] = value
  end
  view.scene = view.scene and {}
  if view.scene then
    for id, components in self.root.scene:each() do
      view.scene[id] = components
    end
  end
  return view
end

-- Makes this state's table the one that `stow` refills, if the seed has an anchor.
function State:anchor(stow)
  if self.anchored then
    stow:anchor("settings", self.anchored)
    self.root.settings = self.anchored
  end
  return self
end

return function(stow, seed, variant)
  local self = { seed = seed, root = {}, nodes = {}, pools = {}, sorts = {}, labels = {} }
  local random = stream(seed, 0)
  setmetatable(self, State)
  for _ = 1, random(random(10) == 1 and 24 or 8) do
    self:add(pick(random, random(6) == 1 and LATER_SORTS or SORTS))
  end
  self.anchored = random(4) == 1 and self:add("plain") or nil
  if random(2) == 1 then
    add_scene(self, stow, random)
  end

  random = stream(seed, variant)
  for _, node in ipairs(self.nodes) do
    self:fill(node, random)
  end
  local root = self.root
  root.first, root.second, root.third = self.nodes[1], self:any(random), self:any(random)
  root.chain = random(40) == 1 and new_chain(random, self:any(random)) or nil
  root.alarm = setmetatable({ label = 0 }, metatables.Alarm)
  self:respawn(random)
  return self
end
