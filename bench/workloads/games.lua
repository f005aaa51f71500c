-- Three states as Lua games really hold them, each with what its developer writes by hand today:
-- `flatten` turns the state into a tree for lua-cjson or string.buffer, and `rebuild` undoes it.
-- Each has generate(size, seed), declare(stow), flatten(state), rebuild(tree) and a size.
local floor = math.floor

local function rng(seed)
  local s = seed or 12345
  return function()
    s = s * 16807 % 2147483647
    return s / 2147483647
  end
end

local function same(value)
  return value
end

-- Instances of open classes that hold vector objects and point at each other.
local Actor, Item, Vec = {}, {}, {}
local KINDS, ITEMS =
  { "goblin", "wolf", "guard", "villager" }, { "rope", "lamp", "sword", "potion", "key" }
local function vec(x, y)
  return setmetatable({ x = x, y = y }, Vec)
end

local actors = { size = 20000, classes = { Actor = Actor, Item = Item, Vec = Vec } }

function actors.declare(stow)
  stow:class("Actor", Actor)
  stow:class("Item", Item)
  stow:class("Vec", Vec)
end

function actors.generate(size, seed)
  local r, list = rng(seed), {}
  for i = 1, size do
    local bag = {}
    for j = 1, floor(r() * 4) do
      bag[j] = setmetatable(
        { name = ITEMS[floor(r() * #ITEMS) + 1], count = floor(r() * 20), wear = r() },
        Item
      )
    end
    list[i] = setmetatable({
      kind = KINDS[floor(r() * #KINDS) + 1],
      hp = floor(r() * 100),
      alive = r() < 0.9,
      cooldown = r() * 3,
      pos = vec(r() * 4000, r() * 4000),
      vel = vec(r() * 10 - 5, r() * 10 - 5),
      bag = bag,
    }, Actor)
  end
  for i = 1, size do
    if r() < 0.5 then
      list[i].target = list[floor(r() * size) + 1]
    end
  end
  return { actors = list, player = list[1], clock = 1234.5 }
end

function actors.flatten(state)
  local ids, out = {}, {}
  for i, a in ipairs(state.actors) do
    ids[a] = i
  end
  for i, a in ipairs(state.actors) do
    local bag = {}
    for j, item in ipairs(a.bag) do
      bag[j] = { name = item.name, count = item.count, wear = item.wear }
    end
    out[i] = {
      kind = a.kind,
      hp = a.hp,
      alive = a.alive,
      cooldown = a.cooldown,
      bag = bag,
      target = ids[a.target],
      pos = { x = a.pos.x, y = a.pos.y },
      vel = { x = a.vel.x, y = a.vel.y },
    }
  end
  return { actors = out, player = ids[state.player], clock = state.clock }
end

function actors.rebuild(tree)
  local list = tree.actors
  for _, a in ipairs(list) do
    setmetatable(a, Actor)
    setmetatable(a.pos, Vec)
    setmetatable(a.vel, Vec)
    a.hp, a.target = floor(a.hp), list[a.target]
    for _, item in ipairs(a.bag) do
      setmetatable(item, Item).count = floor(item.count)
    end
  end
  tree.player = list[tree.player]
  return tree
end

-- A tile map: three layers of rows of small integers. `size` counts the tiles of one layer.
local tiles = { size = 512 * 512, declare = same, flatten = same, rebuild = same }

function tiles.generate(size, seed)
  local r, side, layers = rng(seed), floor(math.sqrt(size)), {}
  for l = 1, 3 do
    layers[l] = {}
    for y = 1, side do
      local row = {}
      for x = 1, side do
        row[x] = r() < 0.3 * l and 0 or floor(r() * 300)
      end
      layers[l][y] = row
    end
  end
  return { layers = layers, side = side }
end

-- A sparse world keyed by a position hash, with a set of its own cells.
local chunks = { size = 60000, declare = same }

function chunks.generate(size, seed)
  local r, cells, dirty = rng(seed), {}, {}
  for i = 1, size do
    local cell = { block = ITEMS[floor(r() * #ITEMS) + 1], light = floor(r() * 16), growth = r() }
    cells[i * 65537 % 16777259] = cell
    if r() < 0.1 then
      dirty[cell] = true
    end
  end
  return { cells = cells, dirty = dirty }
end

function chunks.flatten(state)
  local out = {}
  for at, cell in pairs(state.cells) do
    out[#out + 1] = {
      at = at,
      block = cell.block,
      light = cell.light,
      growth = cell.growth,
      dirty = state.dirty[cell],
    }
  end
  return out
end

function chunks.rebuild(tree)
  local cells, dirty = {}, {}
  for _, cell in ipairs(tree) do
    cells[floor(cell.at)], dirty[cell] = cell, cell.dirty
    cell.at, cell.dirty, cell.light = nil, nil, floor(cell.light)
  end
  return { cells = cells, dirty = dirty }
end

return { actors = actors, tiles = tiles, chunks = chunks }
