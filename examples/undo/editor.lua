-- A level editor with no window. Each command records what it is about to change.
local moonstow = require "moonstow"

local Editor = {}
Editor.__index = Editor

---@type moonstow.Converter
local SPOTLIGHT = {
  type = "Spotlight",
  fields = { { "power", "float" }, { "range", "float" }, { "target", "ref" } },
}

function Editor.new(folder)
  local stow = moonstow.new { editor = true }
  stow:register(SPOTLIGHT)
  local prefabs = { crate = { height = 0 }, lamp = { height = 3, power = 1, range = 10 } }
  local function make(name)
    local prefab = prefabs[name]
    return {
      Transform = { position = moonstow.Vector3(0, prefab.height, 0) },
      Spotlight = prefab.power and { power = prefab.power, range = prefab.range },
    }, { prefab = name }
  end
  return setmetatable({
    stow = stow,
    prefabs = prefabs,
    make = make,
    scene = stow:scene { spawn = make, prefab = make }, -- so a level has only its overrides
    history = stow:history { limit = 100 },
    levels = stow:slots { dir = folder, pretty = true }, -- indented, for git
  }, Editor)
end

function Editor:place(prefab, id)
  assert(self.history:record("Place " .. id, { self.scene }))
  self.scene:add(id, self.make(prefab))
end

function Editor:move(id, x, y, z)
  assert(self.history:record("Move " .. id, self.scene:get(id)))
  self.scene:get(id).Transform.position = moonstow.Vector3(x, y, z)
end

function Editor:dim(id, power)
  assert(self.history:record("Dim " .. id, self.scene:get(id)))
  self.scene:get(id).Spotlight.power = power
end

-- A load puts the level's overrides over the edited prefab.
function Editor:edit_prefab(name, setting, value)
  assert(self.history:record("Edit " .. name, { self.prefabs, self.scene }))
  local overrides = assert(self.stow:encode(self.scene))
  self.prefabs[name][setting] = value
  assert(self.stow:decode_into(self.scene, overrides))
end

function Editor:aim(id, target)
  assert(self.history:record("Aim " .. id, self.scene:get(id)))
  self.scene:get(id).Spotlight.target = self.scene:get(target).Transform
end

function Editor:delete(id)
  assert(self.history:record("Delete " .. id, { self.scene }))
  local deleted = self.scene:remove(id)
  for _, components in self.scene:each() do
    if components.Spotlight and components.Spotlight.target == deleted.Transform then
      components.Spotlight.target = nil
    end
  end
end

-- Runs the game in the level, and then puts the level back.
function Editor:play(game)
  local before = assert(self.stow:snapshot(self.scene))
  game(self.scene)
  assert(before:restore())
end

-- The entries of the Edit menu that are enabled.
function Editor:menu()
  local labels, entries = self.history:labels(), {}
  entries[#entries + 1] = self.history:can_undo() and "Undo " .. labels[#labels] or nil
  entries[#entries + 1] = self.history:can_redo() and "Redo" or nil
  return table.concat(entries, ", ")
end

-- Refuses a level that would not come back as it is.
function Editor:save(name)
  local loss = self.stow:verify(self.scene)[1]
  if loss then
    return nil, loss.path .. ": " .. loss.message
  end
  return self.levels:save(name, self.scene)
end

function Editor:open(name)
  assert(self.levels:load_into(name, self.scene))
  self.history:clear()
end

return Editor
