-- Saves a small scene, changes it, and loads it back. Usage: main.lua [SAVE_FOLDER]
local here = arg[0]:match("^.*/") or "./"
local game = dofile(here .. "game.lua")
local moonstow = require "moonstow"

local stow = moonstow.new { converters = { here .. "converters" } }
stow:bind("Transform", game.Transform)
stow:bind("Furnace", game.Furnace)

local world = game.new_world()
local scene = stow:scene()
scene:add("wagon", {
  Transform = world.wagon,
  SpriteRenderer = world.sprite,
  Texture2D = world.banner,
  Furnace = world.furnace,
})
scene:add("lantern", { Transform = world.lantern, Light = world.light })
scene:add("camera", { Transform = world.eye, Camera = world.camera })

local function readings()
  return {
    { "wagon position", world.wagon.position },
    { "lantern position", world.lantern.position },
    { "lantern in wagon", world.lantern.localPosition },
    { "light type", world.light.type },
    { "light intensity", world.light.intensity },
    { "field of view", world.camera.fieldOfView },
    { "sprite flipped", world.sprite.flipX },
    { "texture pixels", ("%02x"):rep(6):format(world.banner.pixels:byte(1, 6)) },
    { "furnace heat", world.furnace:getTemperature() },
    { "furnace coal", world.furnace.fuel.coal },
  }
end

local saves = stow:slots { dir = arg[1] or "saves", pretty = true }

local saved = readings()
assert(saves:save("demo", scene, { meta = { chapter = 3 } }))

game.play(world)
local changed = readings()

assert(saves:load_into("demo", scene))
local loaded = readings()

local function print_row(name, ...)
  print(("%-18s%-26s%-26s%s"):format(name, ...))
end

print_row("", "saved", "changed", "loaded")
for row, reading in ipairs(saved) do
  print_row(reading[1], tostring(reading[2]), tostring(changed[row][2]), tostring(loaded[row][2]))
  assert(loaded[row][2] == reading[2], reading[1] .. " did not come back")
end
print("\nThe save is " .. saves:path("demo"))
