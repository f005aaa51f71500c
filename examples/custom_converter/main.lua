-- Saves a game's own types through the three scripts in converters/.
local here = arg[0]:match("^.*/") or "./"
local moonstow = require "moonstow"

local Furnace = {}
Furnace.__index = Furnace

function Furnace:getTemperature()
  return self.kelvin - 273
end

function Furnace:setTemperature(celsius)
  self.kelvin = celsius + 273
end

local stow = moonstow.new { converters = { here .. "converters" } }
stow:bind("Furnace", Furnace)

local furnace = setmetatable({
  kelvin = 1473,
  mode = "Smelting",
  fuel = { coal = 12 },
  floor = { tiles = { { "#", ".", "#" }, { "#", "#", "#" } } },
}, Furnace)

local text = assert(stow:encode(furnace))
print("Saved:      " .. text)

furnace.kelvin, furnace.mode, furnace.floor.tiles = 293, "Off", {}
assert(stow:decode_into(furnace, text))
assert(furnace.kelvin == 1473 and furnace.floor.tiles[1][2] == ".")
print(("Loaded:     %s at %g degrees"):format(furnace.mode, furnace:getTemperature()))

assert(stow:decode_into(furnace, '{"contents":{"peat":3}}'))
print(("Older save: %d peat, from a member that was called 'contents'"):format(furnace.fuel.peat))

local _, message = stow:decode_into(furnace, '{"temperature":20,"mode":"Melting"}')
assert(furnace.kelvin == 1473)
print("Bad save:   " .. message)

print("A light:    " .. assert(stow:encode({ intensity = 2, flicker = 0.25 }, { type = "Light" })))
