-- What overrides cost, against the same scene with whole objects, and how that grows.
local moonstow = require "moonstow"
local scaling = require "bench.harness.scaling"

local OBJECTS = 10000

local function new_game(has_overrides, hp)
  local stow = moonstow.new()
  stow:register { type = "Health", fields = { { "hp", "int" }, { "armour", "int" } } }
  local function make(name)
    local transform = { position = moonstow.Vector3(), rotation = moonstow.Quaternion(0, 0, 0, 1) }
    return { Health = { hp = hp, armour = 1 }, Transform = transform }, { prefab = name }
  end
  local scene = stow:scene { prefab = has_overrides and make or nil }
  for i = 1, OBJECTS do
    scene:add("bat." .. i, make("bat"))
    scene:get("bat." .. i).Transform.position.x = i
  end
  return stow, scene
end

local function saving(has_overrides)
  local stow, scene = new_game(has_overrides, 5)
  return function()
    return assert(stow:encode(scene))
  end
end

local function loading(text, has_overrides, hp)
  local stow, scene = new_game(has_overrides, hp)
  return function()
    return (assert(stow:decode_into(scene, text)))
  end
end

local function save()
  local function check(text, whole)
    local stow, scene = new_game(false, 0)
    assert(stow:encode((assert(stow:decode_into(scene, text)))) == whole)
  end
  return { subject = saving(true), baseline = saving(false), check = check }
end

local function load_with(hp)
  return function()
    local text = saving(true)()
    return {
      bytes = #text,
      subject = loading(text, true, hp),
      baseline = loading(saving(false)(), false, hp),
      check = function(scene)
        assert(scene:get("bat.7").Health.hp == hp and scene:get("bat.7").Transform.position.x == 7)
      end,
    }
  end
end

-- A run with `count` prefabs, which share one table of `count` entries.
local function new_sharers(count, tax)
  local stow, pool = moonstow.new(), {}
  stow:register { type = "Script", open = true }
  for i = 1, count do
    pool["entry" .. i] = { gold = 100, tax = tax }
  end
  local function make(name)
    return { Script = { pool = pool } }, { prefab = name }
  end
  return stow, stow:scene { spawn = make, prefab = make }, pool, make
end

-- One run adds an object of each prefab, changes each entry and saves. The next release loads that.
local function sharers(count)
  local function subject()
    local stow, scene, pool, make = new_sharers(count, 1)
    for i = 1, count do
      scene:add("object" .. i, make("prefab" .. i))
    end
    for _, entry in pairs(pool) do
      entry.gold = 3
    end
    local text = assert(stow:encode(scene))
    stow, scene, pool = new_sharers(count, 2)
    assert(stow:decode_into(scene, text))
    return pool
  end
  local function check(pool)
    assert(pool.entry7.gold == 3 and pool.entry7.tax == 2)
  end
  return { subject = subject, check = check }
end

return {
  { name = "prefab save", setup = save },
  { name = "prefab load", setup = load_with(5) },
  { name = "prefab load, after an edit of the template", setup = load_with(9) },
  scaling("prefabs that share a table", sharers, 40, { time_ratio = 13 }),
}
