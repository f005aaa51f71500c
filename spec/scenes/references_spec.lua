local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

describe("a reference into a scene", function()
  local stow, scene, old
  before_each(function()
    stow = scenes.engine()
    scene, old = scenes.game(stow, "a b c:bat")
  end)

  -- The actors of a new game that has loaded the scene.
  local function restarted()
    local text = assert(stow:encode(scene))
    local fresh, actors = scenes.game(stow, "a b")
    assert(stow:decode_into(fresh, text))
    assert.are.equal(text, stow:encode(fresh))
    return actors
  end

  it("is an id for an object, and an id and a type for a component", function()
    old.a.follow.target, old.b.follow.target = old.b, old.a.health
    local objects = rules.stored(stow, scene).objects
    assert.are.equal("b", objects.a.Follow.target)
    assert.are.same({ ["$object"] = "a", ["$component"] = "Health" }, objects.b.Follow.target)
  end)

  it("may loop, point at its owner, or point ahead at what has to be spawned", function()
    old.a.follow.target, old.c.follow.target, old.b.follow.target = old.c, old.a, old.b.follow
    old.a.follow.others = { old.c.health, old.a, old.b }
    local new = restarted()
    assert.are.equal(new.c, new.a.follow.target)
    assert.are.equal(new.a, new.c.follow.target)
    assert.are.equal(new.b.follow, new.b.follow.target)
    for i, expected in ipairs { new.c.health, new.a, new.b } do
      assert.are.equal(expected, new.a.follow.others[i])
    end
  end)

  it("is restored as nil", function()
    local text = assert(stow:encode(scene))
    old.a.follow.target = old.b
    assert(stow:decode_into(scene, text))
    assert.is_nil(old.a.follow.target)
  end)

  it("stays one in open classes and plain tables, as a value or a key", function()
    local quest = rules.class(stow, "Quest")
    old.a.script.enemy = old.c
    old.a.script.memory = { threat = { [old.b] = 3 }, quest { giver = old.c.health } }
    local new = restarted()
    assert.are.equal(new.c, new.a.script.enemy)
    assert.are.equal(3, new.a.script.memory.threat[new.b])
    assert.are.equal(new.c.health, new.a.script.memory[1].giver)
  end)

  it("stays one in a field of the component's type, which is checked", function()
    stow:register { type = "Bar", fields = { { "shows", "Health" } } }
    local bar = { shows = old.b.health }
    scene:add("bar", { Bar = bar })
    local text = assert(stow:encode(scene))
    bar.shows = old.a.health
    assert(stow:decode_into(scene, text))
    assert.are.equal(old.b.health, bar.shows)
    local wrong = text:gsub('"%$component":"Health"', '"$component":"Follow"')
    fails("FieldMapFailed", stow:decode_into(scene, wrong))
  end)

  it("stays one in the data of a converter's functions", function()
    stow:register {
      type = "Leash",
      write = function(leash, ctx)
        return { plain = leash.plain, declared = ctx:write(leash.declared, "ref") }
      end,
      read = function(data, leash, ctx)
        leash.plain, leash.declared = data.plain, ctx:get(data, "declared", "ref")
        return leash
      end,
    }
    local leash = { plain = old.b, declared = old.c }
    scene:add("0", { Leash = leash })
    local text = assert(stow:encode(scene))
    leash.plain, leash.declared = nil, nil
    assert(stow:decode_into(scene, text))
    assert.are.equal(old.b, leash.plain)
    assert.are.equal(old.c, leash.declared)
  end)

  it("finds a twin, a named plain table, and a component that came after add", function()
    local twin, named = scenes.health { hp = 2 }, {}
    table.insert(scene:get("b"), twin)
    scene:add("d", { Transform = named })
    old.a.follow.target, old.a.script.twin, old.a.script.named = twin, twin, named
    local text = assert(stow:encode(scene))
    old.a.follow.target, old.a.script.twin, old.a.script.named = nil, nil, nil
    assert(stow:decode_into(scene, text))
    assert.are.equal(twin, old.a.follow.target)
    assert.are.equal(twin, old.a.script.twin)
    assert.are.equal(named, old.a.script.named)
  end)

  it("follows a component that has moved to another object", function()
    scene:add("d", {})
    old.a.script.watched = old.b.health
    table.insert(scene:get("d"), table.remove(scene:get("b"), 1))
    assert.are.equal("d", rules.stored(stow, scene).objects.a.Script.watched["$object"])
  end)

  it("finds a component that two objects had, after one has gone", function()
    scene:add("d", { old.b.health })
    scene:destroy("d")
    old.a.follow.target = old.b.health
    local new = restarted()
    assert.are.equal(new.b.health, new.a.follow.target)
  end)

  it("does not stand in the way of tables that components share", function()
    local squad = { leader = old.b }
    old.a.script.squad, old.c.script.squad, squad.itself = squad, squad, squad
    local new = restarted()
    assert.are.equal(new.a.script.squad, new.c.script.squad.itself)
    assert.are.equal(new.b, new.a.script.squad.leader)
  end)

  it("loads as nil once its object is destroyed, and leaves no hole in a list", function()
    old.a.follow.target, old.a.follow.others = old.c, { old.c, old.b }
    old.a.script.enemy, old.a.script.seen = old.c.health, { [old.c] = true }
    scene:destroy("c")
    assert(stow:decode_into(scene, assert(stow:encode(scene))))
    assert.is_nil(old.a.follow.target)
    assert.are.equal(1, #old.a.follow.others)
    assert.are.equal(old.b, old.a.follow.others[1])
    assert.are.same({ seen = {} }, old.a.script)
  end)

  it("fails the save, with its path, if its object is nowhere", function()
    old.a.follow.target = {}
    local _, details = fails("SerializationFailed", stow:encode(scene))
    assert.are.equal("$.objects.a.Follow.target", details.path)
  end)

  for _, dangling in ipairs {
    '"nobody"',
    '{"$object":"nobody"}',
    '{"$object":"b","$component":"Camera"}',
    '{"$object":"b","$component":"Health#1"}',
  } do
    it("that dangles as " .. dangling .. " fails, or warns and keeps the live one", function()
      local text = ('{"objects":{"a":{"Follow":{"target":%s}},"b":{},"c":{}}}'):format(dangling)
      old.a.follow.target = old.c
      local message, details = fails("FieldMapFailed", stow:decode_into(scene, text))
      rules.contains(message, "dangling")
      assert.are.equal("$.objects.a.Follow.target", details.path)
      local _, report = assert(stow:decode_into(scene, text, { strict = false }))
      assert.are.equal(1, #report.warnings)
      assert.are.equal(old.c, old.a.follow.target)
    end)
  end

  it("may be one of a long chain", function()
    local function chain()
      local made, links = stow:scene(), {}
      for i = 1, 3000 do
        links[i] = scenes.script()
        made:add("n" .. i, { links[i] })
      end
      return made, links
    end
    local saved, links = chain()
    for i, link in ipairs(links) do
      link.next = links[i % #links + 1]
    end
    local fresh, loaded = chain()
    assert(stow:decode_into(fresh, assert(stow:encode(saved))))
    for i, link in ipairs(loaded) do
      assert(rawequal(link.next, loaded[i % #loaded + 1]))
    end
  end)

  describe("from a larger state", function()
    it("gives one hero, whether it comes before the scene or after", function()
      old.c.health.hp = 3
      local text = assert(stow:encode { player = old.c, scene = scene, vitals = old.c.health })
      local fresh, new = scenes.game(stow, "a b")
      local state = { scene = fresh, stale = true }
      assert(stow:decode_into(state, text))
      assert.are.equal(fresh, state.scene)
      assert.are.equal(new.c, state.player)
      assert.are.equal(new.c.health, state.vitals)
      assert.are.equal(3, state.player.health.hp)
      assert.is_nil(state.stale)
    end)

    it("does so in the scene that is loaded, though a newer one has the same ids", function()
      local text = assert(stow:encode { player = old.a, worlds = { { scene } } })
      local newer = scenes.game(stow, "a b c")
      local state = assert(stow:decode_into({ worlds = { { scene } } }, text))
      assert.are.equal(old.a, state.player)
      assert.are.equal(scene, state.worlds[1][1])
      assert.is_table(newer:get("a"))
    end)

    it("does so when classes hold the scene", function()
      local declared = { fields = { { "hero", "ref" }, { "level", "Scene" } } }
      for name, declaration in pairs { Declared = declared, Open = {} } do
        local game = rules.class(stow, name, declaration)
        local text = assert(stow:encode { game = game { hero = old.c, level = scene } })
        local fresh, new = scenes.game(stow, "a b")
        local state = assert(stow:decode_into({ game = game { level = fresh } }, text))
        assert.are.equal(fresh, state.game.level)
        assert.are.equal(new.c, state.game.hero)
      end
    end)

    it("lets components point back at the scene and the state", function()
      local state = { scene = scene, again = scene }
      old.a.script.scene, old.a.script.state = scene, state
      local fresh, new = scenes.game(stow, "a b")
      local loaded = assert(stow:decode_into({ scene = fresh }, assert(stow:encode(state))))
      assert.are.equal(fresh, loaded.again)
      assert.are.equal(fresh, new.a.script.scene)
      assert.are.equal(loaded, new.a.script.state)
    end)

    it("tells apart two scenes with the same ids", function()
      local cave, below = scenes.game(stow, "a b")
      old.a.follow.target, below.a.follow.target, below.b.follow.target = below.b, old.c, below.a
      local text = assert(stow:encode { cave = cave, town = scene, boss = old.a })
      local town_again, town = scenes.game(stow, "a b")
      local cave_again, caved = scenes.game(stow, "a b")
      local state = assert(stow:decode_into({ cave = cave_again, town = town_again }, text))
      assert.are.equal(town.a, state.boss)
      assert.are.equal(caved.b, town.a.follow.target)
      assert.are.equal(town.c, caved.a.follow.target)
      assert.are.equal(caved.a, caved.b.follow.target)
    end)

    it("fails if the target has no scene at that place", function()
      local text = assert(stow:encode { scene = scene })
      local _, details = fails("FieldMapFailed", stow:decode_into({ level = scene }, text))
      assert.are.equal("$.scene", details.path)
    end)
  end)

  describe("that is saved without the scene", function()
    it("is looked up in the target's own scene if it is declared", function()
      old.a.follow.target = old.b
      local text = assert(stow:encode(old.a.follow))
      local newer = scenes.game(stow, "a b")
      old.a.follow.target = nil
      assert(stow:decode_into(old.a.follow, text))
      assert.are.equal(old.b, old.a.follow.target)
      assert.is_table(newer:get("b"))
    end)

    it("is not taken for an object with that id in the scene that is saved", function()
      local cave, below = scenes.game(stow, "a")
      below.a.follow.target = old.a
      assert(stow:decode_into(cave, assert(stow:encode(cave))))
      assert.are.equal(old.a, below.a.follow.target)
      assert.is_table(scene:get("a"))
    end)

    it("is otherwise stored as the data that it is", function()
      local stored = rules.stored(stow, { vitals = old.a.health })
      assert.are.same({ vitals = { ["$type"] = "Health", hp = 10 } }, stored)
    end)
  end)
end)

describe("a plain reference to a destroyed object's component", function()
  local stow, scene, state, is_stuck, destroyed

  before_each(function()
    local Latch = {}
    stow, is_stuck = moonstow.new(), false
    local function set(latch, n)
      assert(not is_stuck, "stuck")
      latch.n = n
    end
    stow:class("Latch", Latch, { fields = { { "n", "int", set = set } } })
    scene = stow:scene()
    state = { scene = scene, held = setmetatable({ n = 1 }, Latch) }
    scene:add("a", { state.held })
    scene:add("b", { setmetatable({ n = 1 }, Latch) })
    function destroyed()
      return moonstow.json.decode(assert(stow:encode(state))).held["$object"] == moonstow.json.null
    end
  end)

  it("is null again after a redo", function()
    local history = stow:history()
    assert(history:record("destroy", scene))
    scene:destroy("a")
    assert.is_true(destroyed())
    assert(history:undo())
    assert.is_false(destroyed())
    assert(history:redo())
    assert.is_true(destroyed())
  end)

  it("stays null after an undo that fails", function()
    local history = stow:history()
    assert(history:record("destroy", scene))
    scene:destroy("a")
    scene:get("b")[1].n, is_stuck = 2, true
    fails("FieldMapFailed", history:undo())
    assert.is_true(destroyed())
  end)

  it("is null once a load has destroyed it", function()
    local other = stow:scene()
    other:destroy("a")
    assert(stow:decode_into(scene, assert(stow:encode(other))))
    assert.is_true(destroyed())
  end)
end)
