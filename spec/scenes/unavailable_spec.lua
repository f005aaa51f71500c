local fails = require "spec.support.fails"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

local TOLERANT = { strict = false }
local box, magic = scenes.maker("BoxCollider"), scenes.maker("Magic")

describe("a component with no converter", function()
  local full, bare
  before_each(function()
    full, bare = scenes.engine(), scenes.engine { modules = { physics3d = false } }
    full:register {
      { type = "Magic", open = true, behaviour = true },
      { type = "Curse", fields = { { "victim", "ref" } } },
    }
  end)

  it("fails a save, naming its type, its object and the remedy", function()
    for component, parts in pairs {
      [box()] = { "BoxCollider", "'physics3d'" },
      [magic()] = { "Magic", "stow:register" },
      [{}] = { "no type", "{ Transform = t }" },
    } do
      local scene = bare:scene()
      scene:add("door.1", { scenes.health { hp = 1 }, component }, { name = "Door" })
      local message = fails("TypeUnavailable", bare:encode(scene))
      for _, part in ipairs { "'Door' (id 'door.1')", parts[1], parts[2] } do
        rules.contains(message, part)
      end
    end
  end)

  describe("in a file", function()
    local text, scene, actors
    before_each(function()
      local saved, old = scenes.game(full, "a b:bat")
      old.a.health.hp = 3
      table.insert(saved:get("a"), box { isTrigger = true })
      table.insert(saved:get("a"), box { isTrigger = false })
      table.insert(saved:get("b"), magic { mana = 0.1, ["$odd"] = { "\255", math.huge } })
      text = assert(full:encode(saved))
      scene, actors = scenes.game(bare, "a")
    end)

    it("fails a strict load, naming the module that wrote it, and applies nothing", function()
      local before = assert(bare:encode(scene))
      local message, details = fails("TypeUnavailable", bare:decode_into(scene, text))
      assert.matches("BoxCollider.*'a'.*'physics3d'", message)
      assert.are.equal("$.objects.a.BoxCollider", details.path)
      assert.are.equal(before, bare:encode(scene))
    end)

    it("is a warning in a tolerant load, and goes into every later save", function()
      local expected = require("cjson").decode(text)
      for _ = 1, 3 do
        local _, report = assert(bare:decode_into(scene, text, TOLERANT))
        assert.are.equal(3, #report.warnings)
        assert.matches("BoxCollider.*'physics3d'", report.warnings[1])
        assert.are.equal(3, actors.a.health.hp)
        assert.are.same(expected, rules.stored(bare, scene))
        text = assert(bare:encode(scene))
      end
    end)

    it("stands in for a live component that cannot be saved", function()
      table.insert(scene:get("a"), box())
      assert(bare:decode_into(scene, text, TOLERANT))
      assert.is_true(rules.stored(bare, scene).objects.a.BoxCollider.isTrigger)
    end)

    it("goes with its object, and with the load of a save that lacks it", function()
      assert(bare:decode_into(scene, text, TOLERANT))
      scene:destroy("b")
      assert.is_nil(rules.stored(bare, scene).modules.Magic)
      assert(bare:decode_into(scene, '{"objects":{"a":{}}}'))
      assert.is_nil(bare:encode(scene):find("BoxCollider"))
    end)

    it("outlasts a load that fails, and a diff", function()
      assert(bare:decode_into(scene, text, TOLERANT))
      local before = assert(bare:encode(scene))
      fails("FieldMapFailed", bare:decode_into(scene, '{"objects":{"a":{"Health":1}}}'))
      assert.are.equal(before, bare:encode(scene))
      local diff = '{"$diff":true,"objects":{"$diff":true,"a":{"$diff":true,"Curse":{}}}}'
      assert(bare:decode_into(scene, diff, TOLERANT))
      local stored = rules.stored(bare, scene).objects.a
      assert.is_true(stored.BoxCollider.isTrigger)
      assert.are.same({}, stored.Curse)
    end)

    it("gives way to a live component once that has a converter", function()
      assert(bare:decode_into(scene, text, TOLERANT))
      bare:register { type = "Magic", fields = { { "mana", "int" } } }
      assert.are.equal(0.1, rules.stored(bare, scene).objects.b.Magic.mana)
      table.insert(scene:get("b"), magic { mana = 5 })
      assert.are.equal(1, select(2, bare:encode(scene):gsub('"mana"', "")))
      assert.are.same({ mana = 5 }, rules.stored(bare, scene).objects.b.Magic)
    end)
  end)

  describe("comes back after a session without its mod", function()
    local function modded_game()
      local scene, actors = scenes.game(full, "a b c:bat")
      for id, actor in pairs(actors) do
        actor.magic, actor.curse = magic(), {}
        table.insert(scene:get(id), actor.magic)
        scene:get(id).Curse = actor.curse
      end
      return { scene = scene }, actors
    end

    local state, old
    before_each(function()
      state, old = modded_game()
    end)

    local function after_session(play)
      local scene, actors = scenes.game(bare, "a b")
      local between = { scene = scene }
      assert(bare:decode_into(between, assert(full:encode(state)), TOLERANT))
      if play then
        play(between, actors)
      end
      local loaded, new = modded_game()
      assert(full:decode_into(loaded, assert(bare:encode(between))))
      return new, loaded
    end

    it("with its references and typed objects", function()
      local spell, Spell = rules.class(full, "Spell")
      old.a.curse.victim = old.c
      old.a.magic.spells = { spell { on = old.b, by = old.c.magic } }
      local new = after_session()
      assert.are.equal(new.c, new.a.curse.victim)
      assert.are.equal(Spell, getmetatable(new.a.magic.spells[1]))
      assert.are.equal(new.b, new.a.magic.spells[1].on)
      assert.are.equal(new.c.magic, new.a.magic.spells[1].by)
    end)

    it("with the tables that it shares, under ids that clash with no others", function()
      local pool = { mana = 5 }
      old.a.magic.pool, old.c.magic.pools, pool.itself = pool, { pool }, pool
      local new, loaded = after_session(function(between)
        between.first = {}
        between.second = between.first
      end)
      assert.are.equal(5, new.a.magic.pool.mana)
      assert.are.equal(new.a.magic.pool, new.c.magic.pools[1].itself)
      assert.are.equal(loaded.first, loaded.second)
      assert.are_not.equal(loaded.first, new.a.magic.pool)
    end)

    it("still sharing a table with the rest of the game", function()
      local purse = { gold = 5 }
      old.a.magic.purse, old.b.script.purse, old.c.magic.owed = purse, purse, { [purse] = 1 }
      local new = after_session(function(_, actors)
        actors.b.script.purse.gold = 6
      end)
      assert.are.equal(new.b.script.purse, new.a.magic.purse)
      assert.are.equal(6, new.a.magic.purse.gold)
      assert.are.equal(1, new.c.magic.owed[new.a.magic.purse])
    end)

    it("still pointing at its scene and the state", function()
      old.a.magic.scene, old.a.magic.state = state.scene, state
      local new, loaded = after_session()
      assert.are.equal(loaded.scene, new.a.magic.scene)
      assert.are.equal(loaded, new.a.magic.state)
    end)

    it("with nil for the objects that have gone meanwhile", function()
      old.a.curse.victim, old.a.magic.foe = old.c, old.b.health
      local new = after_session(function(between)
        between.scene:remove("c")
        between.scene:destroy("b")
      end)
      assert.is_nil(new.a.curse.victim)
      assert.is_nil(new.a.magic.foe)
    end)

    it("however deep it is", function()
      local link, Link = rules.class(full, "Link")
      for _ = 1, 300 do
        old.a.magic.chain = link { next = old.a.magic.chain }
      end
      local node, length = after_session().a.magic.chain, 0
      while getmetatable(node) == Link do
        node, length = node.next, length + 1
      end
      assert.are.equal(300, length)
    end)
  end)
end)
