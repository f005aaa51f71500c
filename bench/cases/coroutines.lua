-- Suspended coroutines, against closures that hold the same values.
local scaling = require "bench.harness.scaling"
local support = require "spec.support.program"

local SITES, COUNT = 20, 1000

local CLOSURE = [[function(actor, left) return function(dt)
  left = left - dt
  actor.x = math.min(actor.x + dt * %d, 100)
  return left
end end,]]

local COROUTINE = [[function(actor, left)
  while true do
    local dt = coroutine.yield(left)
    left = left - dt
    actor.x = math.min(actor.x + dt * %d, 100)
  end
end,]]

local function new_list(template, count)
  local lines = { "return {" }
  for site = 1, SITES do
    lines[site + 1] = template:format(site)
  end
  local stow, makers = support.game({ ["main.lua"] = table.concat(lines, "\n") .. "}" }):start()
  local list = {}
  for index = 1, count do
    local make = makers[index % SITES + 1]
    if template == CLOSURE then
      list[index] = make({ x = 0 }, index)
    else
      list[index] = coroutine.create(make)
      coroutine.resume(list[index], { x = 0 }, index)
    end
  end
  return stow, list, assert(stow:encode(list))
end

local function check_last(list)
  assert(select(2, coroutine.resume(list[#list], 1)) == #list - 1)
end

local function saving(count, template)
  local stow, list = new_list(template or COROUTINE, count)
  local trial = {}
  function trial.subject()
    return assert(stow:encode(list))
  end
  function trial.check(text)
    check_last(stow:decode(text))
  end
  return trial
end

local function loading(count, template)
  local stow, _, text = new_list(template or COROUTINE, count)
  local trial = { check = check_last }
  function trial.subject()
    return (assert(stow:decode(text)))
  end
  return trial
end

local function against_closures(name, new_trial)
  local function setup()
    local trial = new_trial(COUNT)
    trial.baseline = new_trial(COUNT, CLOSURE).subject
    return trial
  end
  return {
    name = ("coroutines: %s 1,000"):format(name),
    setup = setup,
    targets = { time_ratio = 5 },
  }
end

return support.native.frames
    and {
      against_closures("save", saving),
      against_closures("load", loading),
      scaling("coroutines, save", saving, COUNT, { time_ratio = 13 }),
      scaling("coroutines, load", loading, COUNT, { time_ratio = 13 }),
    }
  or {}
