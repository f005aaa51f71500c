local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local seeds = require "spec.support.seeds"

local stow = moonstow.new()
stow:register { type = "Script", open = true }

-- A run that has one prefab for each of the scripts. Its objects share the script's tables.
local function release(scripts)
  local function make(name)
    local script = {}
    for key, value in pairs(scripts[tonumber(name)]) do
      script[key] = value
    end
    return { Script = script }, { prefab = name }
  end
  return stow:scene { spawn = make, prefab = make }, make
end

local function start(scripts)
  local scene, make = release(scripts)
  for i in ipairs(scripts) do
    scene:add("o" .. i, make(tostring(i)))
  end
  return scene
end

-- Saves the scene, and loads that with today's scripts.
local function reload(scene, scripts)
  return assert(stow:decode_into(release(scripts), assert(stow:encode(scene))))
end

-- The same once play has used `item`. Gives the first object's script.
local function update(scripts, item, later)
  local scene = start(scripts)
  item.uses = 2
  return reload(scene, later):get("o1").Script
end

describe("play's change to a shared table that an update rearranges", function()
  local PLACES = {
    ["in a component"] = function(holder)
      return { holder }
    end,
    ["in a shared table"] = function(holder)
      return { { pool = holder } }
    end,
  }

  for where, scripts in pairs(PLACES) do
    it("goes to each table that it is split into, " .. where, function()
      local item = { uses = 9, cost = 1 }
      local a, b = { uses = 9, cost = 2 }, { uses = 9, cost = 3 }
      update(scripts { a = item, b = item }, item, scripts { a = a, b = b })
      assert.are.same({ { uses = 2, cost = 2 }, { uses = 2, cost = 3 } }, { a, b })
    end)

    it("does not follow an alias to another table, " .. where, function()
      local function arms(cost, best)
        local all =
          { sword = { uses = 9, edge = 1, cost = cost }, whip = { uses = 5, cost = cost } }
        all.best = all[best]
        return all
      end
      local old, new = arms(1, "sword"), arms(2, "whip")
      local script = update(scripts(old), old.sword, scripts(new))
      local held = script.pool or script
      assert.is_true(held.sword == new.sword and held.whip == new.whip and held.best == new.whip)
      assert.are.same({ uses = 2, edge = 1, cost = 2 }, new.sword)
      assert.are.same({ uses = 5, cost = 2 }, new.whip)
    end)

    it("stays out of a new table that has taken the place of an alias, " .. where, function()
      local item = { name = "sword", uses = 9 }
      local a, b = { name = "axe", uses = 9 }, { name = "sword", uses = 9, cost = 1 }
      local spare = { spare = { name = "sword" } } -- so the name alone does not tell
      local old, new = scripts { a = item, b = item }, scripts { a = a, b = b }
      old[2], new[2] = spare, spare
      update(old, item, new)
      assert.are.same({ 9, 2 }, { a.uses, b.uses })
    end)

    it("stays with a table that has gained a text, " .. where, function()
      local item = { kind = "shop", uses = 9 }
      local a, b = { kind = "shop", sign = "open", uses = 9 }, { kind = "shop", uses = 7 }
      update(scripts { a = item }, item, scripts { a = a, b = b })
      assert.are.same({ 2, 7 }, { a.uses, b.uses })
    end)

    it("follows an entry with no name down its list, " .. where, function()
      local item, first, moved =
        { uses = 9, cost = 1 }, { uses = 9, cost = 5 }, { uses = 9, cost = 1 }
      update(scripts { list = { item } }, item, scripts { list = { first, moved } })
      assert.are.same({ 9, 2 }, { first.uses, moved.uses })
    end)

    it("follows its contents or its name into a new table, " .. where, function()
      for _, name in ipairs { false, "sword" } do
        local item, moved = { name = name, uses = 9, cost = 1 }, { name = name, uses = 9 }
        moved.cost = name and 2 or 1
        local script = update(scripts { item = item }, item, scripts { bag = { moved } })
        local held = script.pool or script
        assert.is_true(held.item == nil and held.bag[1] == moved)
        assert.are.same({ name = name, uses = 2, cost = name and 2 or 1 }, moved)
      end
    end)
  end

  it("goes to the table that two have become", function()
    local first, second = { vault = { uses = 9, gems = 1 } }, { vault = { uses = 9, gems = 1 } }
    local scene, pool = start { { a = first }, { a = second } }, { vault = { size = 4 } }
    first.vault.uses, second.vault.gems = 2, 0
    reload(scene, { { a = pool }, { a = pool } })
    assert.are.same({ vault = { uses = 2, gems = 0, size = 4 } }, pool)
  end)

  local KEYS, SCRIPTS, TABLES = { "a", "b", "c", "d" }, 2, 7

  -- The scripts, and then tables that each have a name.
  local function new_graph(seed, edition)
    local random, all = new_random(seed * 7919), {}
    for i = 1, SCRIPTS + TABLES do
      all[i] = i > SCRIPTS and { name = "t" .. i, edition = edition } or {}
      if i > SCRIPTS then
        all[random(i - 1)][KEYS[random(#KEYS)]] = all[i]
        all[random(i)][KEYS[random(#KEYS)]] = all[SCRIPTS + random(i - SCRIPTS)]
      end
    end
    return all, { all[1], all[2] }
  end

  local function scramble(random, all, first, count)
    for _ = 1, count do
      local values = { random(3), {}, all[SCRIPTS + random(TABLES)], all[SCRIPTS + random(TABLES)] }
      all[first + random(#all - first)][KEYS[random(#KEYS)]] = values[random(5)]
    end
  end

  local function reached(node, found)
    for _, inner in pairs(node) do
      if type(inner) == "table" and not found[inner] then
        found[inner] = true
        reached(inner, found)
      end
    end
    return found
  end

  local function label(value)
    return type(value) == "table" and (value.name or "a table") or value
  end

  it("reaches the table of the same name, and no other, after random edits", function()
    seeds.check(function(seed)
      local random, first = new_random(seed * 104729), new_graph(seed, 1)
      local old, scripts = new_graph(seed, 1)
      local scene, was_shared = start(scripts), reached(scripts, {})
      scramble(random, old, SCRIPTS, 1 + seed % 5)
      local new, later = new_graph(seed, 2)
      local unplayed, edits = new_graph(seed, 2), random(1000000)
      scramble(new_random(edits), new, 0, 1 + seed % 4)
      scramble(new_random(edits), unplayed, 0, 1 + seed % 4)
      local is_saved, is_shared = reached(scripts, {}), reached(later, {})
      local loaded, is_held, by_name = reload(scene, later), {}, {}
      for i = 1, SCRIPTS do
        reached(loaded:get("o" .. i).Script, is_held)
      end
      for _, node in ipairs(new) do
        by_name[label(node)] = node
      end
      for i = SCRIPTS + 1, #old do
        if was_shared[old[i]] and is_saved[old[i]] and is_shared[new[i]] and is_held[new[i]] then
          assert(new[i].edition == 2)
          for _, key in ipairs(KEYS) do
            local is_played = label(old[i][key]) ~= label(first[i][key])
            local saved = old[i][key]
            local wanted = (is_played and old or unplayed)[i][key]
            -- A table that the update has dropped may stay, or pass for the one now at its place.
            local is_dropped = was_shared[saved] and not is_shared[by_name[label(saved)]]
            if not is_dropped then
              assert(label(wanted) == label(new[i][key]), ("t%d.%s is wrong"):format(i, key))
            end
          end
        end
      end
    end)
  end)
end)
