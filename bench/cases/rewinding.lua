-- Snapshots and undo of `actors`, against the copying that a game would write by hand.
local actors = require("bench.workloads.games").actors
local moonstow = require "moonstow"
local rewind = require "bench.workloads.rewind"
local same = require "bench.harness.same"
local scaling = require "bench.harness.scaling"
local scenes = require "bench.scenes"

local RING, FRAMES, RING_ACTORS = 60, 10000, 2000

local function new_game(size)
  local stow, state = moonstow.new(), actors.generate(size)
  actors.declare(stow)
  local at_first = actors.flatten(state)
  return stow, state, function()
    same(actors.flatten(state), at_first)
  end
end

local function snapshot(size)
  local stow, state, check_as_at_first = new_game(size)
  return {
    subject = function()
      return assert(stow:snapshot(state))
    end,
    baseline = function()
      return rewind.copy(state)
    end,
    check = function(taken)
      rewind.play(state)
      assert(taken:restore())
      check_as_at_first()
    end,
  }
end

local function restore(size)
  local stow, state, check_as_at_first = new_game(size)
  local taken, copies = assert(stow:snapshot(state)), rewind.copy(state)
  return {
    prepare = function()
      rewind.play(state)
    end,
    subject = function()
      return assert(taken:restore())
    end,
    baseline = function()
      return rewind.put_back(copies)
    end,
    check = function()
      rewind.play(state)
      assert(taken:restore())
      check_as_at_first()
    end,
  }
end

-- An undo also copies the present, for a redo.
local function undo(size)
  local stow, state, check_as_at_first = new_game(size)
  local history, copies = stow:history(), rewind.copy(state)
  local trial = {}
  function trial.prepare()
    assert(history:record("play", state))
    rewind.play(state)
  end
  function trial.subject()
    return assert(history:undo())
  end
  function trial.baseline()
    return rewind.copy(state), rewind.put_back(copies)
  end
  function trial.check()
    trial.prepare()
    trial.subject()
    check_as_at_first()
  end
  return trial
end

-- Each side is one snapshot and one restore. The check plays with a ring, and watches the memory.
local function ring()
  local stow, state = new_game(RING_ACTORS)
  local memory, trial = require "helper.memory", {}
  function trial.subject()
    local taken = assert(stow:snapshot(state))
    rewind.play(state)
    return assert(taken:restore())
  end
  function trial.baseline()
    local copies = rewind.copy(state)
    rewind.play(state)
    return rewind.put_back(copies)
  end
  function trial.check()
    local taken, growths = {}, {}
    local resident = memory.start()
    for frame = 1, FRAMES do
      taken[frame % RING + 1] = assert(stow:snapshot(state))
      rewind.play(state)
      if frame % 10 == 0 then
        assert(taken[(frame - 5) % RING + 1]:restore())
      end
      growths[#growths + 1] = frame % (FRAMES / 5) == 0 and resident and memory.finish() - resident
        or nil
    end
    assert(not resident or growths[5] < 1.25 * growths[1], "the ring's memory keeps growing")
  end
  return trial
end

-- A history with text in between would do what the baseline does.
local function scene_undo()
  local stow, world = scenes.engine(), scenes.world(10000)
  local scene, history = scenes.of(stow, world), stow:history()
  local script, trial = world.entities[1].Script, {}
  local gold = script.gold
  function trial.subject()
    assert(history:record("play", scene))
    script.gold = gold + 1
    return history:undo() and script.gold
  end
  function trial.baseline()
    local before = assert(stow:encode(scene))
    script.gold = gold + 1
    return stow:encode(scene) and stow:decode_into(scene, before) and script.gold
  end
  function trial.check(undone, loaded)
    assert(undone == gold and loaded == gold)
  end
  return trial
end

local function case(name, new_trial, speedup, on_luajit)
  return {
    name = "rewind: " .. name,
    targets = { speedup = not jit and speedup or on_luajit },
    setup = function()
      return new_trial(actors.size)
    end,
  }
end

return {
  case("snapshot", snapshot, 5, 3),
  case("restore after a frame", restore, 4, 2.5),
  case("undo", undo, 2, 1.2),
  case("both, for a ring of 2,000 actors", ring, 4),
  { name = "rewind: a whole scene, recorded and undone", setup = scene_undo },
  scaling("actors: snapshot", snapshot, 2000, { time_ratio = 12 }),
  scaling("actors: restore", restore, 2000, { time_ratio = 12 }),
}
