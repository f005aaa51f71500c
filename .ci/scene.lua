-- Usage: scene.lua DIR SLOT
-- Saves a scene to SLOT, then checks that every slot in DIR loads as that scene.
local moonstow = require "moonstow"

local stow = moonstow.new()
local saves = stow:slots { dir = arg[1], compress = true }

local function new_scene(position, far)
  local scene, transform, camera = stow:scene(), { position = position }, { farClipPlane = far }
  scene:add("camera", { Transform = transform, Camera = camera })
  return scene, transform, camera
end

local position = moonstow.Vector3(1 / 3, -2, 1e21)
assert(saves:save(arg[2], (new_scene(position, 750))))

for _, slot in ipairs(assert(saves:list())) do
  local scene, transform, camera = new_scene(moonstow.Vector3(0, 0, 0), 1)
  assert(saves:load_into(slot, scene))
  assert(transform.position == position and camera.farClipPlane == 750, slot)
  print(("%s loaded %s"):format(arg[2], saves:path(slot)))
end
