-- A small game whose state uses most of what a save can hold: a scene, classes, sharing, a loop, a
-- converter with `write` and `read`, a texture, and keys and values that JSON lacks.
local moonstow = require "moonstow"

local game = {}

local Hero, Item, Dice = {}, {}, {}

local DICE = {
  type = "Dice",
  metatable = Dice,
  write = function(dice)
    return { seed = tostring(dice.seed) }
  end,
  read = function(data, dice, ctx)
    local seed = tonumber(ctx:get(data, "seed", "string") or "")
    if not seed then
      return nil, "the seed is not a number"
    end
    dice = dice or setmetatable({}, Dice)
    dice.seed = seed
    return dice
  end,
}

function game.engine(options)
  local stow = moonstow.new(options)
  stow:register(DICE)
  stow:class("Hero", Hero, {})
  stow:class("Item", Item, {
    fields = {
      { "name", "string" },
      { "count", "int" },
      { "rarity", "enum", values = { Common = 0, Rare = 1 } },
      { "tags", "list", of = "string" },
      { "owner", "any" },
    },
  })
  return stow
end

local function transform(x)
  return {
    position = { x = x, y = 0.5, z = 0 },
    localScale = moonstow.Vector3(x, x, x),
    rotation = moonstow.Quaternion(0, 0, 0, 1),
  }
end

local function new_scene(stow, turn, door)
  local scene = stow:scene {
    spawn = function()
      return { Transform = transform(0) }
    end,
  }
  scene:add(
    "door",
    { Transform = transform(turn), Dice = setmetatable({ seed = turn }, Dice) },
    { object = door }
  )
  scene:add("bat." .. turn, { Transform = transform(-turn) }, { prefab = "bat" })
  return scene
end

-- The state at a turn. Every part of it differs from one turn to the next.
function game.state(stow, turn)
  local door = {}
  local hero = setmetatable({ gold = 100 * turn, target = door, ["flag" .. turn] = true }, Hero)
  hero.sword = setmetatable({
    name = "sword " .. turn,
    count = turn,
    rarity = turn % 2 == 0 and "Rare" or "Common",
    tags = { "sharp", tostring(turn) },
    owner = hero,
  }, Item)
  local log = { "turn", turn }
  return {
    scene = new_scene(stow, turn, door),
    hero = hero,
    logs = { log, log },
    dice = setmetatable({ seed = 7 * turn }, Dice),
    portrait = moonstow.Texture2D(2, 2, "RGBA32", string.char(turn):rep(16)),
    odd = { [1000 + turn] = math.huge, [true] = "\255" .. turn, ["$key"] = "é\n" },
    ["only in " .. turn] = 0.1 * turn,
  }
end

return game
