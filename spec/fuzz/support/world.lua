-- The game of spec/support, with a scene that despawns and a class that has every kind of field.
local game = require "spec.support.game"
local moonstow = require "moonstow"

local world = {}

local Record, Relic, Gauge = {}, {}, {}
Gauge.__index = Gauge

function Gauge:setLevel(level)
  self.level = level
  if level > 100 then
    error("too high", 0)
  end
end

function Record.on_deserialized(record)
  if record.count == 2 then
    error("unlucky", 0)
  end
end

local RECORD_FIELDS = {
  { "on", "bool" },
  { "count", "int", was = "amount" },
  { "size", "uint" },
  { "layers", "mask" },
  { "speed", "float", optional = true },
  { "blob", "bytes" },
  { "born", "datetime" },
  { "mood", "enum", values = { Calm = 0, Angry = 1 } },
  { "axes", "flags", values = { X = 1, Y = 2 } },
  { "sound", "asset" },
  { "path", "list", of = "Vector2" },
  { "stock", "map", of = "int" },
  { "area", "Bounds" },
  { "next", "Record", optional = true },
  { "gauge", "Gauge" },
  { "extra", "any" },
  { "friend", "ref" },
}

function world.engine()
  local stow = game.engine { limits = { bytes = 2 ^ 20, pixels = 2 ^ 16 } }
  local level = { "level", "int", set = "setLevel" }
  stow:register { type = "Gauge", metatable = Gauge, fields = { level } }
  stow:class("Record", Record, { fields = RECORD_FIELDS })
  stow:class("Relic", Relic, { base = "Record", fields = { { "age", "double" } } })
  return stow
end

local function gauge(level)
  return setmetatable({ level = level }, Gauge)
end

function world.record(turn)
  local ally = { "ally" }
  return setmetatable({
    on = turn == 1,
    count = -turn,
    size = turn,
    layers = turn,
    speed = turn / 2,
    blob = "\255" .. turn,
    born = 1000000000 + turn,
    mood = turn % 2,
    axes = turn + 1,
    sound = "roar " .. turn,
    path = { moonstow.Vector2(turn, 2), { x = turn, y = 0 } },
    stock = { coal = turn },
    area = moonstow.Bounds(moonstow.Vector3(turn, 2, 3), moonstow.Vector3(4, 5, 6)),
    next = setmetatable({ age = turn }, Relic),
    gauge = gauge(turn),
    extra = ally,
    friend = ally,
  }, Record)
end

-- Its second result has the ids of what has been spawned and not despawned.
function world.scene(stow, turn)
  local spawned, chest, twin = {}, {}, gauge(turn)
  local scene = stow:scene {
    spawn = function(prefab, id)
      spawned[id] = prefab and true
      return prefab and { gauge(0), setmetatable({}, Record) }, { object = {} }
    end,
    despawn = function(id)
      spawned[id] = nil
    end,
  }
  local keeper = setmetatable({ friend = twin, extra = chest }, Record)
  scene:add("chest", { gauge(0), twin, keeper }, { object = chest })
  scene:add("rat." .. turn, { gauge(turn) }, { prefab = "rat" })
  scene:add("coin", { gauge(1) })
  if turn > 1 then
    scene:destroy("coin")
  end
  return scene, spawned
end

function world.state(stow, turn)
  local state = game.state(stow, turn)
  local cellar, spawned = world.scene(stow, turn)
  state.cellar, state.prize = cellar, cellar:get("chest")[2]
  return state, spawned
end

return world
