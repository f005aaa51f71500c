-- What the specs of scenes share: an engine with a few components, and a small game.
local moonstow = require "moonstow"

local scenes = {}

---@param given? table Options for the engine.
function scenes.engine(given)
  local stow = moonstow.new(given)
  stow:register {
    { type = "Health", fields = { { "hp", "int" } } },
    { type = "Follow", fields = { { "target", "ref" }, { "others", "list", of = "ref" } } },
    { type = "Script", open = true, behaviour = true },
  }
  return stow
end

-- Returns a function that makes a table of this type.
function scenes.maker(name, methods)
  local metatable = { __name = name, __index = methods }
  return function(members)
    return setmetatable(members or {}, metatable)
  end
end

scenes.health = scenes.maker("Health")
scenes.follow = scenes.maker("Follow")
scenes.script = scenes.maker("Script")

-- The components of an actor, and the options that `add` takes for it.
function scenes.actor(hp, prefab)
  local actor =
    { health = scenes.health { hp = hp }, follow = scenes.follow(), script = scenes.script() }
  return { actor.health, actor.follow, actor.script }, { object = actor, prefab = prefab }
end

-- A scene of actors with these ids, which spawns more and logs that. Returns the scene, its actors
-- by id, and the log.
function scenes.game(stow, ids)
  local actors, log = {}, {}
  local function make(id)
    local components, options = scenes.actor(10)
    actors[id] = options.object
    return components, options
  end
  local scene = stow:scene {
    spawn = function(prefab, id)
      log[#log + 1] = ("spawn %s %s"):format(tostring(prefab), id)
      return make(id)
    end,
    despawn = function(id, components)
      log[#log + 1] = "despawn " .. id
      assert(components[1] == actors[id].health)
      actors[id] = nil
    end,
  }
  for id, prefab in ids:gmatch("([%w.]+):?(%w*)") do
    local components, options = make(id)
    options.prefab = prefab ~= "" and prefab or nil
    scene:add(id, components, options)
  end
  return scene, actors, log
end

return scenes
