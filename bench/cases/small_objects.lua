-- The cost of a call: many small objects saved one by one, as for network messages.
local cjson = require "cjson"
local same = require "bench.harness.same"
local scenes = require "bench.scenes"

local COUNT = 200

local function copy(script)
  local target = script.target
  return {
    displayName = script.displayName,
    state = script.state,
    health = script.health,
    speed = script.speed,
    level = script.level,
    gold = script.gold,
    alive = script.alive,
    target = { x = target.x, y = target.y, z = target.z },
  }
end

local function setup()
  local stow, entities = scenes.engine(), scenes.world(COUNT).entities
  local options, texts, trial = { type = "Script" }, {}, {}
  function trial.subject()
    for index = 1, COUNT do
      texts[index] = assert(stow:encode(entities[index].Script, options))
    end
  end
  function trial.baseline()
    for index = 1, COUNT do
      texts[index] = cjson.encode(copy(entities[index].Script))
    end
  end
  function trial.check()
    trial.subject()
    trial.bytes = #table.concat(texts)
    for index = 1, COUNT do
      same(cjson.decode(texts[index]), entities[index].Script)
    end
  end
  return trial
end

return { { name = "200 small objects", setup = setup, targets = { speedup = 2 } } }
