-- A game whose objects are placed from templates. Each call is a new run, or a new release.
local moonstow = require "moonstow"

local prefabs = {}

local CONVERTERS = {
  Health = { fields = { { "hp", "int" }, { "armour", "int" }, { "curse", "string" } } },
  Follow = { fields = { { "target", "ref" }, { "others", "list", of = "ref" } } },
  Glow = { fields = { { "power", "double" } } },
  Loot = { fields = { { "items", "list", of = "string" } } },
  Script = { open = true, behaviour = true },
}

function prefabs.bat()
  return { Health = { hp = 5, armour = 1 }, Script = { stats = { speed = 2, luck = 1 } } }
end

-- `given.bat` makes the components of a bat, and perhaps its entity. `given.converters` replace the
-- usual ones, and `given.hooks` are the scene's.
function prefabs.game(given)
  given = given or {}
  local stow = given.stow or moonstow.new()
  local all = {}
  for _, converters in ipairs { CONVERTERS, given.converters or {} } do
    for name, converter in pairs(converters) do
      all[name] = converter
    end
  end
  for name, converter in pairs(all) do
    if converter then
      converter.type = name
      stow:register(converter)
    end
  end
  local game = { stow = stow, entities = {} }
  local function make(name, id)
    if name == (given.name or "bat") then
      local components, entity = (given.bat or prefabs.bat)()
      game.entities[id or "template"] = entity
      return components, { prefab = name, object = entity }
    end
  end
  local hooks = { spawn = make, prefab = make }
  for name, hook in pairs(given.hooks or {}) do
    hooks[name] = hook or nil
  end
  game.scene = stow:scene(hooks)
  function game.place(id, scene)
    scene = scene or game.scene
    scene:add(id, hooks.spawn(given.name or "bat", id))
    return scene:get(id)
  end
  function game.get(id)
    return game.scene:get(id)
  end
  function game.save(options)
    return assert(stow:encode(game.scene, options))
  end
  function game.load(text, options)
    local _, report = assert(stow:decode_into(game.scene, text, options))
    assert(options or not report.warnings[1], report.warnings[1])
    return game, report
  end
  return game
end

-- The same, with a bat that `edit` has changed.
function prefabs.updated(edit, given)
  given = given or {}
  local make = given.bat or prefabs.bat
  function given.bat()
    local components, entity = make()
    edit(components, entity)
    return components, entity
  end
  return prefabs.game(given)
end

return prefabs
