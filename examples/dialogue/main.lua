-- Saves a dialogue in mid-sentence, and finishes it in a game that has started afresh.
local moonstow = require "moonstow"

local folder = arg[0]:match "^(.*)[/\\]" or "."

local function start()
  local stow = moonstow.new { closures = { folder } }
  return dofile(folder .. "/scene.lua"), stow:slots { dir = folder .. "/saves" }
end

local scene, saves = start()
local state = { box = { lines = {} }, script = coroutine.create(scene.ferry) }
for _ = 1, 29 do
  assert(coroutine.resume(state.script, state.box, 7))
end
assert(saves:save("ferry", state))
print(("Saved at   %s: %s"):format(state.box.speaker, state.box.text))

saves = select(2, start())
state = assert(saves:load "ferry")
assert(coroutine.resume(state.script))
print(("Goes on at %s: %s\n"):format(state.box.speaker, state.box.text))
while coroutine.status(state.script) ~= "dead" do
  assert(coroutine.resume(state.script))
end
print(table.concat(state.box.lines, "\n"))
assert(state.box.lines[4] == "Ferryman: Keep your other 5 dry.")
