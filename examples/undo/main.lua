-- A session in the level editor, which ends with two designers' edits of one level.
-- Usage: main.lua [LEVEL_FOLDER [MOONSTOW_COMMAND]]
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

local function show_lamps(action)
  local lamp, torch = editor.scene:get("lamp").Spotlight, editor.scene:get("torch").Spotlight
  local format = "%-20s the lamp has power %g and range %g; the torch %g and %g"
  print(format:format(action, lamp.power, lamp.range, torch.power, torch.range))
  return lamp, torch
end

editor:place("lamp", "torch")
editor:dim("torch", 0.5)
editor:edit_prefab("lamp", "power", 4)
editor:edit_prefab("lamp", "range", 25)
local lamp, torch = show_lamps("Edit lamp")
assert(lamp.power == 4 and torch.power == 0.5 and torch.range == 25)
show_lamps("Undo " .. editor.history:undo())
assert(torch.range == 10 and editor.prefabs.lamp.range == 10)

local spotlight = editor.scene:get("lamp").Spotlight
spotlight.flicker = true -- which its converter does not store
print("Not saved: " .. select(2, editor:save("base")))
spotlight.flicker = nil
assert(editor:save("base"))

editor:move("crate", 8, 0, 2)
editor:dim("lamp", 2)
assert(editor:save("ours"))

editor:open("base")
assert(not editor.history:can_undo())
editor:place("crate", "barrel")
editor:aim("lamp", "barrel")
assert(editor:save("theirs"))

-- Git runs the first of these by itself, once it is the levels' merge driver.
local function run(arguments)
  local line = (arg[2] or "moonstow")
    .. " "
    .. arguments:gsub("%S+%.%a+", function(file)
      return '"' .. folder .. "/" .. file .. '"'
    end)
  print("$ " .. line)
  local status = not arg[2] or os.execute(line)
  assert(status == true or status == 0)
end

run("merge base.save ours.save theirs.save")
run("view ours.save base.save --out level.html")
if arg[2] then
  editor:open("ours")
  assert(show_lamps("Merged").power == 2 and lamp.target == editor.scene:get("barrel").Transform)
  assert(editor.scene:get("crate").Transform.position.x == 8)
end
