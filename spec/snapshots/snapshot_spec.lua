local moonstow = require "moonstow"

describe("a snapshot", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  it("puts members and metatables back into the same tables, any number of times", function()
    local Bat = {}
    local bat = setmetatable({ x = 1, 10, 20 }, Bat)
    local world = { enemies = { bat }, [bat] = true }
    local taken = assert(stow:snapshot(world))
    for round = 1, 3 do
      bat.x, bat[2], bat[round + 2], world[bat], world.enemies = 1.5, nil, round, nil, {}
      setmetatable(bat, nil)
      assert.are.same({ true }, { taken:restore() })
      assert.are.equal(bat, world.enemies[1])
      assert.are.equal(Bat, getmetatable(bat))
      assert.are.same({ x = 1, 10, 20 }, bat)
      assert.is_true(world[bat])
    end
  end)

  it("covers the scanned tables that it leads to, as a save does, but no named one", function()
    local own, level, palette = moonstow.new(), { door = { open = false } }, { size = 1 }
    own:resources("level", level)
    own:resource("palette", palette)
    local taken = assert(own:snapshot { room = level, colours = palette })
    level.door.open, level.key, palette.size = true, {}, 2
    assert(taken:restore())
    assert.are.same({ { door = { open = false } }, 2 }, { level, palette.size })
  end)

  it("of a whole game has its anchors, but not what they skip", function()
    local own, hero, apart =
      moonstow.new(), { hp = 5, bag = { "rope" }, view = 1 }, { list = { 1 } }
    local turns = 0
    local function tick()
      turns = turns + 1
      return turns
    end
    own:anchor("hero", hero, { skip = { "view" } })
    own:anchor("apart", apart)
    own:anchor("turns", tick, { only = { "turns" } })
    local taken = moonstow.game({ stow = own, roots = { hero = hero } }):snapshot()
    hero.hp, hero.bag[2], hero.view, apart.list[1] = tick(), "lamp", 2, 9
    assert.are.same({ true }, { taken:restore() })
    assert.are.same({ hp = 5, bag = { "rope" }, view = 2 }, hero)
    assert.are.same({ 1, 1 }, { apart.list[1], tick() })
  end)

  it("of a whole game has its scenes, and so has a save", function()
    local own = moonstow.new { host = { files = (require "spec.support.memory_files")() } }
    local scene, camera = own:scene(), { fieldOfView = 60 }
    scene:add("eye", { Camera = camera })
    local level = { scene = scene }
    local game = moonstow.game { stow = own, roots = { level = level } }
    camera.fieldOfView = 45
    local taken = assert(game:save "a") and game:snapshot()
    camera.fieldOfView = 10
    assert.are.same({ true, 45 }, { taken:restore(), camera.fieldOfView })
    camera.fieldOfView = 10
    assert(game:load "a")
    assert.are.equal(45, camera.fieldOfView)
    level.cellar = own:scene()
    assert.matches("play has made the Scene at .*cellar", select(2, game:save "a"))
    own:anchor("cellar", level.cellar)
    assert(game:save "a" and game:load "a")
  end)

  it("of a whole game points its holders at an object that is spawned again", function()
    local own, Stats =
      moonstow.new { host = { files = (require "spec.support.memory_files")() } }, {}
    own:class("Stats", Stats)
    local function spawn()
      return { Stats = setmetatable({ hp = 10 }, Stats) }
    end
    local scene = own:scene { spawn = spawn }
    local level = { scene = scene }
    local game = moonstow.game { stow = own, roots = { level = level } }
    scene:add("chief", spawn(), { prefab = "goblin" })
    local first = scene:get("chief").Stats
    first.hp, level.boss, level.seen = 7, first, { [first] = true }
    local taken = game:snapshot()
    for _ = 1, 2 do
      scene:destroy "chief"
      assert(taken:restore())
      local again = scene:get("chief").Stats
      assert.are.same({ true, 7 }, { again ~= first, again.hp })
      assert.is_true(level.boss == again and next(level.seen) == again and not level.seen[first])
    end
  end)

  it("of a whole game needs the engine of each scene that is not ignored", function()
    local roots = { level = { scene = stow:scene() } }
    local own = { host = { files = (require "spec.support.memory_files")() } }
    assert.error_matches(function()
      moonstow.game { stow = own, roots = roots }
    end, "roots.level.scene is a scene of another engine")
    assert(moonstow.game({ stow = own, roots = roots, ignore = { "level.scene" } }):save "a")
  end)

  it("points at what a save would refuse", function()
    local thread = coroutine.create(function() end)
    local door = { swing = thread, on_open = print, log = io.stderr }
    local taken = assert(stow:snapshot(door))
    door.swing, door.on_open, door.log = nil, nil, nil
    assert(taken:restore())
    assert.are.same({ swing = thread, on_open = print, log = io.stderr }, door)
  end)

  it("makes no garbage when it restores plain tables", function()
    local points = {}
    for i = 1, 5000 do
      points[i] = { x = i }
    end
    local taken = assert(stow:snapshot(points))
    for _, point in ipairs(points) do
      point.x = 0
    end
    collectgarbage("stop")
    local before = collectgarbage("count")
    local restored = taken:restore()
    local garbage = collectgarbage("count") - before
    collectgarbage("restart")
    assert.is_true(restored and garbage < 8)
    assert.are.equal(5000, points[5000].x)
  end)

  it("changes nothing if a setter fails its restore", function()
    local Gauge, is_stuck = {}, false
    local function set(gauge, level)
      gauge.level = assert(not is_stuck and level, "stuck")
    end
    stow:class("Gauge", Gauge, { fields = { { "level", "int", set = set } } })
    local state = { gold = 1, gauge = setmetatable({ level = 1 }, Gauge) }
    local taken = assert(stow:snapshot(state))
    state.gold, state.gauge.level, is_stuck = 2, 2, true
    assert.are.equal("FieldMapFailed", select(3, taken:restore()).code)
    assert.are.same({ gold = 2, gauge = { level = 2 } }, state)
  end)

  it("refuses what is no object", function()
    assert.are.equal("InvalidArgument", select(3, stow:snapshot(5)).code)
  end)
end)

describe("a history", function()
  local stow, history
  before_each(function()
    stow = moonstow.new()
    history = stow:history()
  end)

  it("says what it can undo and redo, and forgets it all", function()
    local hero = {}
    assert.are.same(
      { false, false, {} },
      { history:can_undo(), history:can_redo(), history:labels() }
    )
    assert(history:record("first", hero) and history:record("second", hero))
    assert.are.same({ "first", "second" }, history:labels())
    assert(history:undo())
    assert.are.same({ true, true }, { history:can_undo(), history:can_redo() })
    history:clear()
    assert.are.same({ false, false }, { history:can_undo(), history:can_redo() })
  end)

  it("redoes a change to an object that the step also detached", function()
    local sword = { uses = 3 }
    local hero = { hand = sword }
    assert(history:record("break", { hero }))
    sword.uses, hero.hand = 0, nil
    assert(history:undo() and history:redo())
    assert.are.same({ {}, 0 }, { hero, sword.uses })
  end)

  it("records a list of tables itself, as well as its items", function()
    local bag = { { name = "rope" }, { name = "lamp" } }
    assert(history:record("drop", bag))
    table.remove(bag).name = nil
    assert(history:undo())
    assert.are.same({ { name = "rope" }, { name = "lamp" } }, bag)
  end)

  it("undoes a change that put in what cannot be saved", function()
    local door = { open = false }
    assert(history:record("open", door))
    door.open, door.swing = true, coroutine.create(function() end)
    assert(history:undo())
    assert.are.same({ open = false }, door)
  end)

  it("migrates a step that is older than its type", function()
    local Item, fields = {}, { { "mass", "double" } }
    stow:class("Item", Item, { fields = fields })
    local item = setmetatable({ mass = 1000 }, Item)
    assert(history:record("edit", item))
    local function to_kilos(data)
      return { mass = data.mass / 1000 }
    end
    stow:class("Item", Item, { version = 2, migrations = { to_kilos }, fields = fields })
    item.mass = 2
    assert(history:undo())
    assert.are.equal(1, item.mass)
  end)

  it("puts back the members that a load had kept", function()
    local Hero = {}
    stow:class("Hero", Hero, { fields = { { "hp", "int" } } })
    local hero = setmetatable({}, Hero)
    assert(stow:decode_into(hero, '{"hp":1,"mana":5}', { unknown = "keep" }))
    assert(history:record("paste", hero))
    assert(stow:decode_into(hero, '{"hp":2,"mana":7}', { unknown = "keep" }))
    assert(history:undo())
    assert.are.equal('{"mana":5,"hp":1}', stow:encode(hero))
  end)

  it("does not assign a field that the object never had", function()
    local data, Strict = { position = moonstow.Vector3(1, 2, 3) }, {}
    Strict.__index = data
    function Strict.__newindex(_, key, value)
      data[key] = assert(data[key] and value, key)
    end
    stow:bind("Transform", Strict)
    local transform = setmetatable({}, Strict)
    assert(history:record("move", transform))
    transform.position = moonstow.Vector3()
    assert(history:undo())
    assert.are.equal(moonstow.Vector3(1, 2, 3), transform.position)
  end)
end)
