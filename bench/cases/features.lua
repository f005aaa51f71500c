-- What each feature costs on `actors`, against the plain save or load of declared classes.
local actors = require("bench.workloads.games").actors
local moonstow = require "moonstow"
local native = require("moonstow")._require "moonstow.native"
local new_folder = require "spec.support.folder"
local same = require "bench.harness.same"
local scaling = require "bench.harness.scaling"

local Actor, Item, Vec = actors.classes.Actor, actors.classes.Item, actors.classes.Vec

local function plain_engine()
  local stow = moonstow.new()
  actors.declare(stow)
  return stow
end

-- Engines that differ from the plain one in one way.
local ENGINES = {}

function ENGINES.scanned()
  local stow = moonstow.new()
  stow:resources("classes", actors.classes)
  return stow
end

local function without_items()
  local stow = moonstow.new()
  stow:class("Actor", Actor)
  stow:class("Vec", Vec)
  return stow
end

function ENGINES.read()
  local stow = without_items()
  stow:register {
    type = "Item",
    metatable = Item,
    write = function(item)
      return { name = item.name, count = item.count, wear = item.wear }
    end,
    read = function(data)
      return setmetatable({ name = data.name, count = data.count, wear = data.wear }, Item)
    end,
  }
  return stow
end

function ENGINES.migration()
  local stow = without_items()
  local function whole_count(item)
    item.count = math.floor(item.count)
    return item
  end
  stow:class("Item", Item, { version = 2, migrations = { whole_count } })
  return stow
end

local function save_by(size, name)
  local plain, stow, state = plain_engine(), ENGINES[name](), actors.generate(size)
  return {
    subject = function()
      return assert(stow:encode(state))
    end,
    baseline = function()
      return assert(plain:encode(state))
    end,
    check = function(text)
      same(actors.flatten(assert(stow:decode(text))), actors.flatten(state))
    end,
  }
end

local function load_by(size, name)
  local plain, stow, state = plain_engine(), ENGINES[name](), actors.generate(size)
  local plain_text = assert(plain:encode(state))
  local text = name == "migration" and plain_text or assert(stow:encode(state))
  return {
    bytes = #text,
    subject = function()
      return (assert(stow:decode(text)))
    end,
    baseline = function()
      return (assert(plain:decode(plain_text)))
    end,
    check = function(loaded)
      same(actors.flatten(loaded), actors.flatten(state))
    end,
  }
end

local function keep(size, action)
  local plain, stow, state = plain_engine(), without_items(), actors.generate(size)
  local text = assert(plain:encode(state))
  local function load()
    return (assert(stow:decode(text, { unknown = "keep" })))
  end
  local trial, kept = { bytes = #text }, action == "save" and load()
  function trial.subject()
    return kept and assert(stow:encode(kept)) or load()
  end
  function trial.baseline()
    return kept and assert(plain:encode(state)) or (assert(plain:decode(text)))
  end
  function trial.check(result)
    local saved = kept and result or assert(stow:encode(result))
    same(actors.flatten(assert(plain:decode(saved))), actors.flatten(state))
  end
  return trial
end

local function diff(size)
  local stow, state, base = plain_engine(), actors.generate(size), actors.generate(size)
  state.actors[size / 2].hp = 1000
  return {
    subject = function()
      return assert(stow:encode(state, { base = base }))
    end,
    baseline = function()
      return assert(stow:encode(state))
    end,
    check = function(text)
      assert(#text < 1000, "the diff is not small")
      local patched = assert(stow:decode_into(actors.generate(size), text))
      same(actors.flatten(patched), actors.flatten(state))
    end,
  }
end

local function slot_migration(size)
  local stow, state, folder = plain_engine(), actors.generate(size), new_folder()
  local function unchanged(data)
    return data
  end
  local saves = stow:slots { dir = folder.root }
  local later = stow:slots { dir = folder.root, version = 2, migrations = { unchanged } }
  assert(saves:save("actors", state))
  return {
    subject = function()
      return (assert(later:load("actors")))
    end,
    baseline = function()
      return (assert(saves:load("actors")))
    end,
    check = function(loaded)
      same(actors.flatten(loaded), actors.flatten(state))
    end,
    finish = function()
      folder:remove()
    end,
  }
end

-- The time is that of the steps alone, since a game draws while the worker opens the file.
local function in_steps(size, figure)
  local stow, state, folder = plain_engine(), actors.generate(size), new_folder()
  local saves, spent, trial = stow:slots { dir = folder.root, backups = 0 }, 0, {}
  assert(saves:save("actors", state))
  function trial.clock()
    return spent
  end
  function trial.subject()
    local job, steps = assert(saves:load_async("actors")), {}
    repeat
      local start = native.clock()
      local done, progress = job:step(0.004)
      steps[#steps + 1] = progress > 0 and native.clock() - start or nil
    until done
    table.sort(steps)
    for index, seconds in ipairs(steps) do
      spent = spent + ((figure == "all" or index == math.ceil(#steps * 0.8)) and seconds or 0)
    end
    return (assert(job:wait()))
  end
  trial.baseline = figure == "all"
    and function()
      local start = native.clock()
      local loaded = assert(saves:load("actors"))
      spent = spent + native.clock() - start
      return loaded
    end
  function trial.check(loaded)
    same(actors.flatten(loaded), actors.flatten(state))
  end
  function trial.finish()
    folder:remove()
  end
  return trial
end

local cases = {}
for _, row in ipairs {
  { "classes that a scan named, save", save_by, "scanned", { time_ratio = 1.25 } },
  { "classes that a scan named, load", load_by, "scanned", { time_ratio = 1.25 } },
  { "`read` for the items, load", load_by, "read", { time_ratio = 2 } },
  { "a migration of the items, load", load_by, "migration", { time_ratio = 3 } },
  { "a migration of the slot, load", slot_migration },
  { "the items kept unknown, load", keep, "load", { time_ratio = 3 } },
  { "the items kept unknown, save", keep, "save", { time_ratio = 3 } },
  { "a diff of one member", diff, nil, { time_ratio = 3 } },
  { "steps of 4 ms, all together", in_steps, "all", { time_ratio = 1.3 } },
  { "steps of 4 ms, 80th percentile", in_steps, "most", { seconds = 0.008 } },
} do
  local name, new_trial, variant = row[1], row[2], row[3]
  cases[#cases + 1] = {
    name = "feature: " .. name,
    targets = row[4],
    setup = function()
      return new_trial(actors.size, variant)
    end,
  }
end
cases[#cases + 1] = scaling("actors: migration", load_by, 2000, { time_ratio = 12 }, "migration")
cases[#cases + 1] = scaling("actors: kept, load", keep, 2000, { time_ratio = 12 }, "load")
cases[#cases + 1] = scaling("actors: diff", diff, 2000, { time_ratio = 12 })
return cases
