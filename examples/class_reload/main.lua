-- Replaces a class while its instances live: save with the old class, and load with the new one.
local here = arg[0]:match("^.*/") or "./"
local moonstow = require "moonstow"

local stow = moonstow.new()

local function load_class(file)
  local class, declaration = dofile(here .. file)
  stow:class("Slime", class, declaration)
  return class
end

local function show(title, state)
  print(title)
  for _, slime in ipairs(state.slimes) do
    print("  " .. slime:speak())
  end
end

local Slime = load_class("slime_1.lua")
local blob = setmetatable({ name = "Blob", life = 7 }, Slime)
local drip = setmetatable({ name = "Drip", life = 3, friend = blob }, Slime)
blob.friend = drip
local state = { slimes = { blob, drip }, selected = drip }
show("Before the reload", state)

local text = assert(stow:encode(state))
Slime = load_class("slime_2.lua")
assert(stow:decode_into(state, text))
show("After it", state)

assert(getmetatable(state.selected) == Slime and state.selected.health == 3)
assert(state.selected == state.slimes[2] and state.selected.friend == state.slimes[1])
