-- What must hold for any state.
local graphs = require "spec.support.graphs"
local identities = require "spec.support.identities"
local new_state = require "spec.support.states"
local seeded = require "spec.support.random"
local seeds = require "spec.support.seeds"
local sliced = require "spec.support.sliced"
local types = require "spec.support.state_types"

local stow, disk = types.new_stow {}

-- As `assert`, which busted makes too slow for this many calls.
local function must(result, message)
  return result or error(message, 2)
end

local function for_each_seed(name, property)
  it(name, function()
    seeds.check(property)
  end)
end

local function saved(seed)
  local state = new_state(stow, seed, 1):anchor(stow)
  return state, must(stow:encode(state.root))
end

-- The same level at another moment, or as it was saved.
local function new_target(engine, seed)
  return new_state(engine, seed, seed % 3 == 0 and 1 or 2):anchor(engine)
end

local function assert_loads_as(state, engine, text)
  local target = new_target(engine, state.seed)
  must(engine:decode_into(target.root, text))
  graphs.assert_same_shape(state:view(), target:view(), function(node)
    return state.sorts[node] == "holes"
  end)
end

local function identities_of(state)
  return identities(function()
    return state:view()
  end)
end

local function break_member(text, seed)
  local _, count = text:gsub('"label":%-?%d+', "")
  local random = seeded(seed * 7919)
  random()
  local left = random(count)
  return (
    text:gsub('"label":%-?%d+', function()
      left = left - 1
      return left == 0 and '"label":{"$type":"Missing"}' or nil
    end)
  )
end

describe("a random state", function()
  for_each_seed("loads equal to what was saved, sharing included", function(seed)
    local state, text = saved(seed)
    assert_loads_as(state, stow, text)
  end)

  for_each_seed("does so too in the smallest steps, between which the game plays on", function(seed)
    local state, text = saved(seed)
    local target, steps = new_target(stow, seed), 0
    local assert_unchanged = identities_of(target)
    must(sliced.decode(stow, text, { target = target.root }, function()
      steps = steps + 1
      if steps % 5 == seed % 5 then
        assert_unchanged()
        assert_unchanged = identities_of(target:change(3 + steps))
      end
    end))
    must(steps > 0, "the load did not pause")
    graphs.assert_same_shape(state:view(), target:view())
  end)

  for_each_seed("gives the same bytes wherever it lies in memory", function(seed)
    local state, text = saved(seed)
    must(select(2, saved(seed)) == text and state, "the texts differ")
  end)

  local frugal = {}
  for i = 1, 8 do
    frugal[i] = types.new_stow { limits = { bytes = 100 * 2 ^ i } }
  end
  for_each_seed("is saved whole or refused, under any limit on its size", function(seed)
    local engine = frugal[seed % #frugal + 1]
    local state = new_state(engine, seed, 1):anchor(engine)
    local assert_unchanged = identities_of(state)
    local text, message, details = engine:encode(state.root)
    assert_unchanged()
    must(text or details.code == "LimitExceeded", message)
    if text then
      assert_loads_as(state, engine, text)
    end
  end)

  for_each_seed("keeps every table as it was through a load that fails", function(seed)
    local _, text = saved(seed)
    local target = new_target(stow, seed)
    local assert_unchanged = identities_of(target)
    types.raises = seed % 4 == 0
    local loaded = stow:decode_into(target.root, types.raises and text or break_member(text, seed))
    types.raises = false
    must(not loaded, "the load did not fail")
    assert_unchanged()
  end)

  local old = stow:slots { dir = "saves", backups = 0 }
  local new = stow:slots { dir = "saves", version = 2, migrations = { types.unchanged } }
  for_each_seed("is not changed by a slot's migration that changes nothing", function(seed)
    local state = new_state(stow, seed, 1):anchor(stow)
    must(old:save("slot", state.root))
    local target = new_target(stow, seed)
    must(new:load_into("slot", target.root))
    for path in pairs(disk) do
      disk[path] = not path:find("^saves/") and disk[path] or nil
    end
    graphs.assert_same_shape(state:view(), target:view())
  end)

  local later = types.new_stow { is_later = true }
  for_each_seed("is not changed by types' migrations that change nothing", function(seed)
    local state, text = saved(seed)
    assert_loads_as(state, later, text)
  end)

  for_each_seed("is what its diff makes of the base, in this version or a later", function(seed)
    local state = new_state(stow, seed, 1):change(3)
    local text = must(stow:encode(state.root, { base = new_state(stow, seed, 1).root }))
    for _, engine in ipairs { stow, later } do
      local base = new_state(engine, seed, 1)
      must(engine:decode_into(base.root, text))
      graphs.assert_same_shape(state:view(), base:view())
    end
  end)

  for_each_seed("is put back by undo and by redo, in the same tables", function(seed)
    local state, history = new_state(stow, seed, 1):anchor(stow), stow:history()
    local scene = state.root.scene
    -- An object that is spawned again has new tables, so only its contents can be compared.
    local respawns = scene and seed % 2 == 0
    if not respawns then
      state.respawn = function() end
    end
    local assert_as_before = identities_of(state)
    must(history:record("play", { state.root }))
    local assert_as_after = identities_of(state:change(3))
    must(history:undo())
    if respawns then
      local expected = new_state(stow, seed, 1):anchor(stow)
      return graphs.assert_same_shape(expected:view(), state:view())
    end
    assert_as_before()
    must(history:redo())
    assert_as_after()
  end)

  local reloading = types.new_stow {}
  for_each_seed("goes back and forth through several steps, with reloads between", function(seed)
    local state, history = new_state(reloading, seed, 1):anchor(reloading), reloading:history()
    state.respawn = function() end
    local function reload(step)
      if (seed + step) % 3 == 0 then
        types.declare_classes(reloading)
      end
    end
    local before, after, assert_detached_are_redone = {}, {}, nil
    for step = 1, 3 do
      local reached
      before[step], reached = identities_of(state)
      must(history:record("play", { state.root }))
      state:change(2 + step)
      after[step] = identities_of(state)
      assert_detached_are_redone = identities(function()
        return reached
      end)
      reload(step)
    end
    for step = 3, 1, -1 do
      must(history:undo())
      before[step]()
      reload(step + 1)
    end
    for step = 1, 3 do
      must(history:redo())
      after[step]()
    end
    assert_detached_are_redone()
  end)

  for_each_seed("is put back by each of its snapshots, in any order", function(seed)
    local state, random, taken = new_state(stow, seed, 1):anchor(stow), seeded(seed * 7919), {}
    state.respawn = function() end -- an object that is spawned again has new tables
    for variant = 3, 10 do
      if random(3) > 1 or not taken[1] then
        taken[#taken + 1] = { must(stow:snapshot { state.root }), (identities_of(state)) }
      else
        local snapshot, assert_as_then = (table.unpack or unpack)(taken[random(#taken)])
        must(snapshot:restore())
        assert_as_then()
      end
      state:change(variant)
    end
  end)

  local lacking = {}
  for i, id in ipairs(types.MODS) do
    lacking[i] = types.new_stow { without = id }
  end
  for_each_seed("is whole again when a mod returns that one save was made without", function(seed)
    local state, text = saved(seed)
    local engine = lacking[seed % #lacking + 1]
    local between = new_state(engine, seed, 2):anchor(engine):clear()
    must(engine:decode_into(between.root, text, { unknown = "keep" }))
    assert_loads_as(state, stow, must(engine:encode(between.root)))
  end)
end)
