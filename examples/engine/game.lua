-- A lighthouse: a lamp on a turning tower, watched by a camera. Run by main.c.
-- luacheck: read globals engine
local moonstow = require "moonstow"

local folder = ...
local Vector3 = moonstow.Vector3

local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

local function write(path, text)
  local file = assert(io.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
end

-- The converter is edited below, so the game works on a copy.
local scratch = os.tmpname()
local converter = scratch .. ".lua"
write(converter, read(folder .. "/spinner.lua"))
local stow = moonstow.new { converters = { converter } }
local saves = stow:slots { dir = scratch .. ".saves" }

local tower = engine.add()
tower.Transform.localPosition = Vector3(10, 0, 0)
tower.BoxCollider.size.y = 8
tower.BoxCollider.sharedMaterial = "Stone"
tower.Spinner.speed = 0.5

local lamp = engine.add(tower.Transform)
lamp.Transform.localPosition = Vector3(2, 8, 0)
lamp.Light.color = moonstow.Color(1, 0.9, 0.6)

local viewer = engine.add()
viewer.Camera.fieldOfView = 45

local scene = stow:scene()
scene:add("tower", { tower.Transform, tower.BoxCollider, tower.Spinner })
scene:add("lamp", { lamp.Transform, lamp.Light })
scene:add("viewer", { viewer.Transform, viewer.Camera })

local function show(moment)
  local at = lamp.Transform.position
  local line = "%-12s the lamp is at %5.2f, %4.2f, %5.2f with intensity %g"
  print(line:format(moment, at.x, at.y, at.z, lamp.Light.intensity))
end

local function run(frames)
  for _ = 1, frames do
    engine.update(1 / 60)
    stow:poll()
  end
end

run(60)
assert(saves:save("quick", scene))
local saved_position = Vector3(lamp.Transform.position)
show("saved:")

lamp.Light.intensity = 0
run(120)
show("played on:")

assert(saves:load_into("quick", scene))
assert(tower.Transform.dirty, "the after-load callback marks what was loaded")
engine.update(0)
show("loaded:")
assert(lamp.Transform.position == saved_position and lamp.Light.intensity == 1)

print("Light:       " .. assert(stow:encode(lamp.Light)))
print("Spinner:     " .. assert(stow:encode(tower.Spinner)))
write(converter, (read(converter):gsub('{ "speed", "float" },', '%0 { "steps", "uint" },')))
assert(stow:reload())
print("reloaded:    " .. assert(stow:encode(tower.Spinner)))
assert(stow:encode(tower.Spinner):find("steps"))

-- The scene still lists the lamp, whose memory is gone: an error, and the old save stays.
engine.remove(lamp.Transform)
local saved, problem = saves:save("quick", scene)
assert(not saved)
print("lamp freed:  " .. problem)

assert(saves:delete("quick"))
os.remove(scratch .. ".saves")
os.remove(converter)
os.remove(scratch)
