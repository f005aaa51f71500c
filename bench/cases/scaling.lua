-- Ten times the data should cost about ten times as much. The baseline is the smaller size.
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local scenes = require "bench.scenes"

local SMALL, LARGE = 10000, 100000

local Node = {}

-- Class instances in one long chain, each with a shared neighbour and a table as a key.
local function new_graph(count)
  local random, nodes = new_random(5), {}
  for index = 1, count do
    nodes[index] = setmetatable({ number = index, previous = nodes[index - 1] }, Node)
  end
  for _, node in ipairs(nodes) do
    node.neighbour = nodes[random(count)]
    node.grudges = { [nodes[random(count)]] = random(100) }
  end
  return nodes
end

local function assert_same_graph(copy, nodes)
  assert(#copy == #nodes)
  for index, node in ipairs(nodes) do
    local twin, rival, grudge = copy[index], next(node.grudges)
    assert(getmetatable(twin) == Node and twin.number == index)
    assert(twin.previous == copy[index - 1] and twin.neighbour == copy[node.neighbour.number])
    assert(twin.grudges[copy[rival.number]] == grudge)
  end
end

local function graph_saving(count)
  local stow, nodes = moonstow.new(), new_graph(count)
  stow:class("Node", Node, {})
  local trial = {}
  function trial.subject()
    return assert(stow:encode(nodes))
  end
  function trial.check(text)
    assert_same_graph(assert(stow:decode(text)), nodes)
  end
  return trial, stow, nodes
end

local function graph_loading(count)
  local saving, stow, nodes = graph_saving(count)
  local text = saving.subject()
  local trial = { bytes = #text }
  function trial.subject()
    return (assert(stow:decode(text)))
  end
  function trial.check(copy)
    assert_same_graph(copy, nodes)
  end
  return trial
end

local function scaling(name, new_trial, memory_ratio)
  local function setup()
    local small, trial = new_trial(SMALL), new_trial(LARGE)
    local prepare = { subject = trial.prepare, baseline = small.prepare }
    trial.baseline = small.subject
    trial.prepare = trial.prepare and function(side)
      prepare[side](side)
    end
    return trial
  end
  return { name = name, setup = setup, targets = { time_ratio = 13, memory_ratio = memory_ratio } }
end

return {
  scaling("scaling: 10x the entities, save", scenes.saving, 11),
  scaling("scaling: 10x the entities, load", scenes.loading, 11),
  scaling("scaling: 10x the graph, save", graph_saving, 13),
  scaling("scaling: 10x the graph, load", graph_loading, 13),
}
