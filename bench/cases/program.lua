-- Naming a program's values, and saving and loading its closures.
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local scaling = require "bench.harness.scaling"
local support = require "spec.support.program"

local SITES, CLOSURES, VALUES = 20, 10000, 50000

-- Definitions as games keep them: each is three tables and a function.
local function definitions(count)
  local root = {}
  for index = 1, count / 4 do
    root["item" .. index] = {
      price = index,
      frames = { 1, 2, 3 },
      size = { width = 16, height = 16 },
      use = function()
        return index
      end,
    }
  end
  return root
end

local function scanning(count)
  local root, trial = definitions(count), {}
  function trial.subject()
    return moonstow.new():resources("G", root)
  end
  function trial.check(named)
    assert(named == count + 1)
  end
  return trial
end

-- The first save of a game in which a hundredth of the values have changed, against its scan.
local function stalling(count)
  local folder, root, game, job = new_folder(), nil, nil, nil
  local trial = { clock = support.native.clock }
  local function scan()
    return moonstow.game { source = folder.root, dir = folder.root, roots = { items = root } }
  end
  function trial.prepare(side)
    job = job and assert(job:wait()) and nil
    root = definitions(count)
    game = side == "subject" and scan() or nil
    for index = 1, game and count / 100 or 0 do
      root["item" .. index * 25].size.width = 0
    end
    -- glibc sorts 10,000 freed blocks at each large request, and the last game leaves many more.
    collectgarbage()
    collectgarbage()
    for size = 1, 32 do
      trial.block = ("x"):rep(32768 + size)
    end
  end
  function trial.subject()
    job = assert(game:save_async "stall")
  end
  trial.baseline = scan
  function trial.check()
    trial.prepare()
    assert(scan():load "stall" and root.item25.size.width == 0 and root.item26.size.width == 16)
  end
  function trial.finish()
    trial.prepare()
    folder:remove()
  end
  return trial
end

local function new_closures(count)
  local lines = { "return {" }
  for site = 1, SITES do
    lines[site + 1] = ([[function(actor, left) return function(dt)
      left = left - dt
      actor.x = math.min(actor.x + dt * %d, 100)
      return left
    end end,]]):format(site)
  end
  local stow, makers = support.game({ ["main.lua"] = table.concat(lines, "\n") .. "}" }):start()
  local list = {}
  for index = 1, count do
    list[index] = makers[index % SITES + 1]({ x = 0 }, index)
  end
  return stow, list
end

local function saving(count)
  local stow, list = new_closures(count)
  local trial = {}
  function trial.subject()
    return assert(stow:encode(list))
  end
  function trial.check(text)
    assert(stow:decode(text)[count](1) == count - 1)
  end
  return trial
end

local function loading(count)
  local stow, list = new_closures(count)
  local text, trial = assert(stow:encode(list)), {}
  function trial.subject()
    return (assert(stow:decode(text)))
  end
  function trial.check(loaded)
    assert(loaded[count](1) == count - 1)
  end
  return trial
end

local function timed(name, new_trial, count, seconds)
  return {
    name = name,
    targets = { seconds = seconds },
    setup = function()
      return (new_trial(count))
    end,
  }
end

local cases = {
  timed("program: scan 50,000 values", scanning, VALUES, 0.03),
  {
    name = "program: a game's stall, against its scan",
    targets = { speedup = 4 },
    setup = function()
      return stalling(VALUES)
    end,
  },
}
if support.native.bind_upvalues then
  cases[3] = timed("program: save 10,000 closures", saving, CLOSURES, 0.05)
  cases[4] = timed("program: load 10,000 closures", loading, CLOSURES, 0.05)
  cases[5] = scaling("closures, save", saving, CLOSURES, { time_ratio = 13 })
  cases[6] = scaling("closures, load", loading, CLOSURES, { time_ratio = 13 })
end
return cases
