local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

describe("a history", function()
  local stow, history
  before_each(function()
    stow = scenes.engine()
    history = stow:history()
  end)

  local function count_to(last, counter)
    for n = 1, last do
      assert.is_true(history:record("to " .. n, { counter }))
      counter.n = n
    end
    return counter
  end

  it("undoes and redoes in order, giving each label and then nil", function()
    local counter = count_to(2, {})
    for _, expected in ipairs {
      { "undo", "to 2", 1 },
      { "undo", "to 1" },
      { "undo" },
      { "redo", "to 1", 1 },
      { "redo", "to 2", 2 },
      { "redo", nil, 2 },
    } do
      assert.are.equal(expected[2], history[expected[1]](history))
      assert.are.equal(expected[3], counter.n)
    end
  end)

  it("forgets what could be redone at the next record", function()
    local counter = count_to(2, {})
    history:undo()
    assert(history:record("other", counter))
    assert.is_nil(history:redo())
    assert.are.equal("other", history:undo())
    assert.are.equal("to 1", history:undo())
  end)

  for limit, given in pairs { [100] = {}, [3] = { limit = 3 } } do
    it("keeps the last " .. limit .. " steps", function()
      history = stow:history(given)
      local counter, undone = count_to(120, {}), 0
      while history:undo() do
        undone = undone + 1
      end
      assert.are.equal(limit, undone)
      assert.are.equal(120 - limit, counter.n)
    end)
  end

  it("refuses wrong options and arguments", function()
    rules.raises("unknown option 'limits'", stow.history, stow, { limits = 3 })
    rules.raises("at least 1", stow.history, stow, { limit = 0 })
    fails("InvalidArgument", history:record({}, {}))
    fails("InvalidArgument", history:record("x", 3))
    assert.is_nil(history:undo())
  end)

  it("puts the very same tables and instances back, with their contents", function()
    local item = rules.class(stow, "Item") { uses = 3 }
    local bag = { item }
    local hero = { bag = bag, hand = item }
    local selection = { hero }
    assert(history:record("break", selection))
    selection[1] = nil
    local shards = {}
    item.uses, bag[1], hero.bag, hero.hand = 0, nil, shards, nil
    assert(history:undo())
    assert.is_true(hero.bag == bag and bag[1] == item and hero.hand == item and item.uses == 3)
    assert(history:redo())
    assert.is_true(hero.bag == shards and hero.hand == nil)
    assert.is_nil(selection[1])
  end)

  it("restores value types and textures in place", function()
    local V = moonstow.Vector3
    local point, box = V(1, 2, 3), moonstow.Bounds(V(1, 1, 1), V(2, 2, 2))
    local texture = moonstow.Texture2D(1, 1, "R8", "a")
    local holder = { box = moonstow.Bounds(V(1, 1, 1), V(2, 2, 2)) }
    assert(history:record("edit", { point, box, texture, holder }))
    point.x, box.center, texture.pixels, holder.box.size = 9, V(9, 9, 9), "b", V(0, 0, 0)
    assert(history:undo())
    assert.are.equal(V(1, 2, 3), point)
    assert.are.equal(V(1, 1, 1), box.center)
    assert.are.equal(V(2, 2, 2), holder.box.size)
    assert.are.equal("a", texture.pixels)
  end)

  it("goes through converters, so a slider moves in silence and an asset is itself", function()
    local slider, state = components.slider(0, 10, 5)
    local sprite = { name = "idle" }
    local image = components.plain("Image", {})
    image.sprite = sprite
    assert(history:record("restyle", { slider, image }))
    state.minValue, state.maxValue, state.value, image.sprite = 20, 100, 50, nil
    assert(history:undo())
    assert.are.same({ minValue = 0, maxValue = 10, value = 5, events = {} }, state)
    assert.are.equal(sprite, image.sprite)
    assert(history:redo())
    assert.is_nil(image.sprite)
  end)

  it("leaves alone what a policy or skip does not store", function()
    local door = rules.class(stow, "Door", {
      policy = "unity",
      fields = { { "open", "bool" }, { "_timer", "int" }, { "keys", "map", of = "int" } },
    }) { open = false, _timer = 1 }
    local lamp = rules.class(stow, "Lamp", { skip = { "glow" } }) { glow = 1 }
    assert(history:record("enter", { door, lamp }))
    door.open, door._timer, door.keys, lamp.glow, lamp.lit = true, 2, { iron = 1 }, 2, true
    assert(history:undo())
    assert.are.same({ open = false, _timer = 2, keys = { iron = 1 } }, door)
    assert.are.same({ glow = 2 }, lamp)
  end)

  it("takes back a new member of a class that merges", function()
    local Mover = {}
    stow:bind("Mover", Mover, { base = "MonoBehaviour" })
    local mover = setmetatable({ speed = 1 }, Mover)
    assert(history:record("stun", mover))
    mover.stunned, mover._timer = true, 3
    assert(history:undo())
    assert.are.same({ speed = 1, _timer = 3 }, mover)
  end)

  it("changes nothing and keeps the step if an undo fails", function()
    local jammed = false
    local function set(lock, turns)
      assert(not (jammed and turns == 1), "jammed")
      lock.turns = turns
    end
    local lock =
      rules.class(stow, "Lock", { fields = { { "turns", "int", set = set } } }) { turns = 1 }
    local door = { open = false }
    assert(history:record("unlock", { door, lock }))
    door.open, lock.turns, jammed = true, 2, true
    rules.contains(fails("FieldMapFailed", history:undo()), "jammed")
    assert.is_true(door.open)
    assert.is_nil(history:redo())
    jammed = false
    assert.are.equal("unlock", history:undo())
    assert.is_false(door.open)
  end)

  it("still works once the rules have changed", function()
    local health = scenes.health { hp = 1 }
    assert(history:record("hurt", health))
    stow:register { type = "Health", fields = { { "life", "int", was = "hp" } } }
    assert(history:undo())
    assert.are.equal(1, health.life)
  end)

  describe("over a scene", function()
    local scene, actors, log
    before_each(function()
      scene, actors, log = scenes.game(stow, "bat:bat coin hero")
      actors.hero.follow.target, actors.hero.script.foe = actors.bat, actors.bat.health
    end)

    it("restores references, but not the objects and scenes that they lead to", function()
      local hero = actors.hero
      hero.script.scene = scene
      assert(history:record("retarget", { hero.follow, hero.script }))
      hero.follow.target, hero.script.foe, actors.bat.health.hp = actors.coin, nil, 1
      assert(history:undo())
      assert.are.equal(actors.bat, hero.follow.target)
      assert.are.equal(actors.bat.health, hero.script.foe)
      assert.are.equal(1, actors.bat.health.hp)
    end)

    it(
      "takes an entity or its table of components for all of them, as the types they have",
      function()
        local entity, health = setmetatable({}, {}), { hp = 1, on_death = print }
        scene:add("crate", { Health = health }, { object = entity })
        for _, objects in ipairs { { entity }, { health }, scene:get("crate") } do
          health.hp = 1
          assert(history:record("smash", objects))
          health.hp, health.dented = 0, true
          assert(history:undo())
          assert.are.same({ hp = 1, on_death = print, dented = true }, health)
        end
      end
    )

    it("undoes a destroy through spawn, and earlier steps follow the new object", function()
      assert(history:record("hurt", actors.bat))
      actors.bat.health.hp = 1
      assert(history:record("kill", scene))
      scene:destroy("bat")
      assert.are.equal("kill", history:undo())
      assert.are.same({ "spawn bat bat" }, log)
      assert.are.equal(1, actors.bat.health.hp)
      assert.are.equal(actors.bat, actors.hero.follow.target)
      assert.are.equal(actors.bat.health, actors.hero.script.foe)
      assert.are.equal("hurt", history:undo())
      assert.are.equal(10, actors.bat.health.hp)
      assert(history:redo() and history:redo())
      assert.is_nil(scene:get("bat"))
      assert.are.same({ "bat" }, rules.stored(stow, scene).destroyed)
    end)

    it("undoes an add, and with no spawn puts the very same components back", function()
      local plain, list = stow:scene(), { scenes.health { hp = 1 } }
      assert(history:record("place", plain))
      plain:add("crate", list, { prefab = "crate" })
      plain:add("rock", {})
      local text = assert(stow:encode(plain))
      assert(history:undo())
      assert.are.same({}, rules.stored(stow, plain).objects)
      assert(history:redo())
      assert.are.equal(list, plain:get("crate"))
      assert.are.equal(text, stow:encode(plain))
    end)

    it("takes in the scene of a state table, with one hero", function()
      local state = { player = actors.hero, world = { scene } }
      assert(history:record("die", state))
      actors.bat.health.hp = 1
      scene:destroy("hero")
      state.player = nil
      assert(history:undo())
      assert.are.equal(10, actors.bat.health.hp)
      assert.are.equal(scene:get("hero")[1], state.player.health)
    end)

    it("keeps the entries that it carries for a missing mod", function()
      local text = '{"objects":{"bat":{"Magic":{"mana":5}},"coin":{},"hero":{}}}'
      assert(stow:decode_into(scene, text, { strict = false }))
      local before = assert(stow:encode(scene))
      assert(history:record("kill", scene))
      scene:destroy("bat")
      assert(history:undo())
      assert.are.equal(before, stow:encode(scene))
    end)
  end)
end)
