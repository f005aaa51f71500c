-- Stands in for a game and its engine. It knows nothing about saving.
local moonstow = require "moonstow"

local Vector3, Quaternion, Color = moonstow.Vector3, moonstow.Quaternion, moonstow.Color

local game = { Transform = {}, Furnace = {} }

-- As in an engine, a transform holds its local values and derives `position` from its parent.
local function origin(transform)
  local parent = rawget(transform, "parent")
  return parent and parent.position or Vector3(0, 0, 0)
end

function game.Transform:__index(name)
  if name == "position" then
    return origin(self) + self.localPosition
  end
end

function game.Transform:__newindex(name, value)
  if name == "position" then
    self.localPosition = value - origin(self)
  end
end

local function new_transform(position, parent)
  return setmetatable({
    parent = parent,
    localPosition = position,
    localRotation = Quaternion(0, 0, 0, 1),
    localScale = Vector3(1, 1, 1),
  }, game.Transform)
end

game.Furnace.__index = game.Furnace

function game.Furnace:getTemperature()
  return self.kelvin - 273
end

function game.Furnace:setTemperature(celsius)
  self.kelvin = celsius + 273
end

function game.new_world()
  local wagon = new_transform(Vector3(10, 0, 4))
  return {
    wagon = wagon,
    sprite = { color = Color(1, 1, 1, 1), flipX = false },
    banner = moonstow.Texture2D(2, 1, "RGB24", "\255\0\0\255\255\0"),
    furnace = setmetatable({ kelvin = 1173, fuel = { coal = 12 } }, game.Furnace),
    lantern = new_transform(Vector3(0, 2, 0), wagon),
    light = { type = "Point", color = Color(1, 0.75, 0.5, 1), intensity = 1.5 },
    eye = new_transform(Vector3(0, 3, -8), wagon),
    camera = { fieldOfView = 60.5, clearFlags = "Skybox" },
  }
end

function game.play(world)
  world.wagon.position = Vector3(55, 0, -3)
  world.lantern.localPosition = Vector3(1, 1, 0)
  world.sprite.flipX = true
  world.banner.pixels = "\0\0\255\0\0\0"
  world.furnace:setTemperature(20.5)
  world.furnace.fuel.coal = 0
  world.light.type, world.light.intensity = "Spot", 0.25
  world.camera.fieldOfView = 35.5
end

return game
