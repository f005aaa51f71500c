-- A session in the level editor, which ends with two designers' edits of one level.
-- Usage: main.lua [LEVEL_FOLDER]
local Editor = dofile((arg[0]:match("^.*/") or "./") .. "editor.lua")
local folder = arg[1] or "saves"
local editor = Editor.new(folder)

local function show(action)
  local crate, lamp = editor.scene:get("crate"), editor.scene:get("lamp")
  local place = crate and "at " .. tostring(crate.Transform.position) or "gone"
  local is_lit = crate and lamp.Spotlight.target == crate.Transform
  local format = "%-20s the crate is %s%s  [%s]"
  print(format:format(action, place, is_lit and ", lit" or "", editor:menu()))
  return is_lit
end

editor:place("crate", "crate")
editor:place("lamp", "lamp")
editor:aim("lamp", "crate")
editor:move("crate", 4, 0, 2)
show("Move crate")

editor:delete("crate")
show("Delete crate")
assert(show("Undo " .. editor.history:undo()))

editor:play(function(scene)
  scene:get("crate").Transform.position.y = -50
  show("Playing")
end)
show("Stopped")
assert(editor.scene:get("crate").Transform.position.y == 0)

local spotlight = editor.scene:get("lamp").Spotlight
spotlight.flicker = true -- which its converter does not store
print("Not saved: " .. select(2, editor:save("base")))
spotlight.flicker = nil
assert(editor:save("base"))

editor:move("crate", 8, 0, 2)
assert(editor:save("ours"))

editor:open("base")
assert(not editor.history:can_undo())
editor:place("crate", "barrel")
editor:aim("lamp", "barrel")
assert(editor:save("theirs"))

print(("\nIn %s, join the two edits and look at the result:"):format(folder))
print("  moonstow merge base.save ours.save theirs.save")
print("  moonstow view ours.save base.save --out level.html")
