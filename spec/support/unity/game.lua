-- What the specs of Unity's bindings share. The functions work on the engine that was started last.
local assert = require "luassert"
local cjson = require "cjson"
local components = require "spec.support.components"
local worlds = require "spec.support.worlds"

local game = {}

local stow, runtime

-- As `worlds.unity`.
function game.start(binding, options, without)
  stow, runtime = worlds.unity(binding, options, without)
  return stow, runtime
end

function game.exposed(object)
  return runtime.push(runtime.class_of(object), object)
end

function game.stored(object)
  return cjson.decode((assert(stow:encode(game.exposed(object)))))
end

function game.load(object, data, options)
  return stow:decode_into(game.exposed(object), cjson.encode(data), options)
end

function game.vector(x)
  return { x = x, y = x + 1, z = x + 2 }
end

function game.player(changes)
  local members = { health = 10, timer = 1, mood = 0, perks = 0, level = 1, gold = 0, speed = 1 }
  members.sees, members.zone = 0, { center = game.vector(0), size = game.vector(2) }
  members.cell, members.stamina = { x = 0, y = 0 }, { now = 1, max = 2, cell = { x = 0, y = 0 } }
  members.cache, members.limit, members.Score, members.initial = 1, 2, 3, 97
  for name, value in pairs(changes or {}) do
    members[name] = value
  end
  return components.plain("Player", members)
end

return game
