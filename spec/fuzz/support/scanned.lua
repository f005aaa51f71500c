-- For texts with proofs and deltas: a refused load changes nothing, and none changes a library.
local moonstow = require "moonstow"

local scanned = {}

local function start()
  local stow, art = moonstow.new(), {}
  local G = { math = math, art = art, rules = { price = 5, tax = 1 }, state = { bag = {} } }
  G.items = { { name = "sword" }, { name = "rope" }, { name = "rope" } }
  G.modes = { idle = { __index = G.rules }, run = { __index = G.items } }
  G.hero = setmetatable({ item = G.items[1] }, G.modes.idle)
  function art.load(path)
    return { path = path, draw = type }
  end
  stow:loaders("art", art, { "load" })
  stow:anchor("state", G.state)
  stow:resources("G", G)
  return stow, G
end

local function text_of(G)
  local seen = { G.rules, G.items, G.state, G.hero.item, getmetatable(G.hero) == G.modes.idle }
  return assert(moonstow.json.encode(seen))
end

local stow, G = start()
local START, FLOOR = text_of(G), math.floor
scanned.seeds = { assert(stow:encode { G.items[2], G.items[3], G.hero, G.hero, math.floor }) }
G.rules.price, G.rules.tax, G.items[1].name, G.state.bag[1] = 6, nil, "axe", G.items[2]
G.state.sprite = G.art.load "orc.png"
G.state.sprite.scale = 2
setmetatable(G.hero, G.modes.run)
for _, value in ipairs { { G.rules }, { G.hero, G.items }, stow:anchors() } do
  scanned.seeds[#scanned.seeds + 1] = assert(stow:encode(value))
end

function scanned.check(text, check_outcome)
  stow, G = start()
  local is_loaded = check_outcome(stow:decode(text, { strict = #text % 2 == 0 }))
  assert(is_loaded or text_of(G) == START, "a failed load changed a scanned value")
  assert(math.floor == FLOOR and not getmetatable(math), "a load changed a library")
end

return scanned
