-- What overrides cost, against the same scene with whole objects.
local moonstow = require "moonstow"

local OBJECTS = 10000

local function new_game(has_overrides, hp)
  local stow = moonstow.new()
  stow:register { type = "Health", fields = { { "hp", "int" }, { "armour", "int" } } }
  local function make(name)
    local transform = { position = moonstow.Vector3(), rotation = moonstow.Quaternion(0, 0, 0, 1) }
    return { Health = { hp = hp, armour = 1 }, Transform = transform }, { prefab = name }
  end
  local scene = stow:scene { prefab = has_overrides and make or nil }
  for i = 1, OBJECTS do
    scene:add("bat." .. i, make("bat"))
    scene:get("bat." .. i).Transform.position.x = i
  end
  return stow, scene
end

local function saving(has_overrides)
  local stow, scene = new_game(has_overrides, 5)
  return function()
    return assert(stow:encode(scene))
  end
end

local function loading(text, has_overrides, hp)
  local stow, scene = new_game(has_overrides, hp)
  return function()
    return (assert(stow:decode_into(scene, text)))
  end
end

local function save()
  local function check(text, whole)
    local stow, scene = new_game(false, 0)
    assert(stow:encode((assert(stow:decode_into(scene, text)))) == whole)
  end
  return { subject = saving(true), baseline = saving(false), check = check }
end

local function load_with(hp)
  return function()
    local text = saving(true)()
    return {
      bytes = #text,
      subject = loading(text, true, hp),
      baseline = loading(saving(false)(), false, hp),
      check = function(scene)
        assert(scene:get("bat.7").Health.hp == hp and scene:get("bat.7").Transform.position.x == 7)
      end,
    }
  end
end

return {
  { name = "prefab save", setup = save },
  { name = "prefab load", setup = load_with(5) },
  { name = "prefab load, after an edit of the template", setup = load_with(9) },
}
