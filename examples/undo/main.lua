-- A level editor's undo: move a crate, delete it, and take both back.
local moonstow = require "moonstow"

local stow = moonstow.new()
stow:register { type = "Spotlight", fields = { { "target", "ref" } } }

local function new_crate()
  local crate = { position = moonstow.Vector3(0, 0, 0) }
  return { Transform = crate }, { prefab = "crate" }
end

local scene, spotlight = stow:scene { spawn = new_crate }, {}
scene:add("crate", new_crate())
scene:add("light", { Spotlight = spotlight })
spotlight.target = scene:get("crate").Transform

local function show(action)
  local crate = scene:get("crate")
  local place = crate and "at " .. tostring(crate.Transform.position) or "gone"
  local lit = crate and spotlight.target == crate.Transform
  print(("%-12s the crate is %s%s"):format(action, place, lit and ", in the spotlight" or ""))
end

local history = stow:history { limit = 100 }
show("Start")

assert(history:record("Move", scene:get("crate")))
scene:get("crate").Transform.position = moonstow.Vector3(4, 0, 2)
show("Move")

assert(history:record("Delete", { scene }))
scene:destroy("crate")
spotlight.target = nil
show("Delete")

show("Undo " .. history:undo())
show("Undo " .. history:undo())
assert(spotlight.target.position == moonstow.Vector3(0, 0, 0))

show("Redo " .. history:redo())
assert(scene:get("crate").Transform.position == moonstow.Vector3(4, 0, 2))
