-- A file of overrides loads or is refused, and does the same whether or not its objects are folded.
local moonstow = require "moonstow"
local new_mutator = require "spec.fuzz.support.mutator"
local prefabs = require "spec.support.prefabs"

local MARK = moonstow._require("moonstow.native").fold_mark -- a text that has it is not folded
local stow = prefabs.game({ stow = moonstow.new { limits = { bytes = 2 ^ 20 } } }).stow

-- Gives a scene, the function that makes its bats, and the table that those share.
local function new_release(number)
  local pool = { gold = 100, tax = number, spells = { { name = "fire", uses = 9 } } }
  local function make(name)
    local bat, bag = prefabs.bat(), { name = "bag", size = number }
    bat.Script.pool, bat.Script.bag, bat.Script.held = pool, bag, bag
    bat.Follow, bat.Glow = { target = bat.Health }, number == 1 and { power = 1 } or nil
    return name == "bat" and bat or nil, { prefab = name }
  end
  return stow:scene { spawn = make, prefab = make }, make, pool
end

local function new_seed(play)
  local scene, make, pool = new_release(1)
  for i, id in ipairs { "a", "b", "c", "d", "e" } do
    scene:add(id, make("bat"))
    play(scene:get(id), 10 + i, pool, scene:get("a"))
  end
  return assert(stow:encode { scene }):sub(2, -2)
end

local seeds = {
  new_seed(function(bat, n)
    bat.Health.hp, bat.Health.curse, bat.Glow.power = n, 'a"' .. n, n / 2
  end),
  new_seed(function(bat, n, pool)
    bat.Script.bag.size, bat.Script.stats.luck, pool.gold, pool.spells[1].uses = n, nil, 3, 2
  end),
  new_seed(function(bat, n, pool, first)
    bat.Follow.others, bat.Script.list = { first.Glow }, { n, pool.spells[1], [bat.Script.bag] = n }
  end),
}

local function check_message(message)
  assert(not message:find("moonstow/[%w_/]+%.lua:%d"), "the library raised: " .. message)
end

-- The code of the load's failure, or else the text of the next save.
local function outcome(text, release, note)
  local scene, _, pool = new_release(release)
  local file, before = ('[%s,"%s"]'):format(text, note), assert(stow:encode(pool))
  local loaded, message, details = stow:decode_into({ scene }, file, { strict = #text % 2 == 0 })
  if not loaded then
    check_message(message)
    assert(stow:encode(pool) == before, "a failed load changed the shared table: " .. message)
    assert(not scene:each()(), "a failed load kept what it spawned: " .. message)
    return assert(details.code)
  end
  local saved, complaint = stow:encode({ scene, note }, { pretty = true })
  check_message(saved and "" or complaint)
  return saved and (saved:gsub(MARK, ""))
end

for _, seed in ipairs(seeds) do
  assert(outcome(seed, 2, ""):find("$prefabs", 1, true), "a seed does not load")
end

return {
  seeds = seeds,
  mutate = new_mutator(seeds),
  check = function(text)
    if not select(3, moonstow.json.decode(text)) then
      local release = #text % 3 == 0 and 1 or 2
      local folded, unfolded = outcome(text, release, ""), outcome(text, release, MARK)
      assert(folded == unfolded, ("folded: %s\nunfolded: %s"):format(folded, unfolded))
    end
  end,
}
