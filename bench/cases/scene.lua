-- A scene of Lua tables, against hand-written copies around lua-cjson.
local buffer = require "bench.harness.string_buffer"
local scenes = require "bench.scenes"

local workload = scenes.workload
local ENTITIES = 10000

local function save()
  local trial, world = scenes.saving(ENTITIES)
  function trial.baseline()
    return workload.save(world)
  end
  trial.string_buffer = buffer
    and function()
      return buffer.encode(workload.to_table(world))
    end
  return trial
end

local function load()
  local trial, source, target = scenes.loading(ENTITIES)
  local text, binary = workload.save(source), buffer and buffer.encode(workload.to_table(source))
  function trial.baseline()
    workload.load(target, text)
  end
  trial.string_buffer = buffer
    and function()
      workload.apply(target, buffer.decode(binary))
    end
  return trial
end

return {
  { name = "scene save", setup = save, targets = { speedup = 5, garbage_per_byte = 1.2 } },
  { name = "scene load", setup = load, targets = { speedup = 2.3, garbage_ratio = 0.7 } },
}
