local isomorphic = require "spec.support.isomorphic"
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local prefabs = require "spec.support.prefabs"
local seeds = require "spec.support.seeds"

-- A release whose bat has one component, which `make` gives.
local function release(make, converter)
  local function bat()
    return { Script = make() }
  end
  return prefabs.game { bat = bat, converters = { Script = converter } }
end

-- Gives the played bat's component after the update, an untouched one's, and the warnings.
local function update(old, play, new, converter)
  local game = release(old)
  game.place("untouched")
  play(game.place("played").Script)
  local later, report = release(new, converter).load(game.save(), {})
  return later.get("played").Script, later.get("untouched").Script, report.warnings
end

describe("an edit of a template", function()
  it("may rename a member of an open type", function()
    local played, untouched = update(function()
      return { hp = 10, coins = 1, speed = 1 }
    end, function(script)
      script.hp, script.coins = 5, nil
    end, function()
      return { health = 20, gold = 2, speed = 2 }
    end, { open = true, was = { health = "hp", gold = "coins" } })
    assert.are.same({ health = 5, speed = 2 }, played)
    assert.are.same({ health = 20, gold = 2, speed = 2 }, untouched)
  end)

  describe("that shares tables with its objects", function()
    local function holding(members)
      return function()
        local script = {}
        for key, value in pairs(members) do
          script[key] = key == "spells" and { value[1], value[2] } or value
        end
        return script
      end
    end
    local function learn(script)
      script.known = { [script.spells[1]] = true }
      table.insert(script.spells, { name = "heal" })
    end

    it("may move them, and tune them", function()
      for damage = 1, 2 do
        local fire, ice = { name = "fire", damage = damage }, { name = "ice", damage = 1 }
        local old = holding { spells = { { name = "fire", damage = 1 } } }
        local played, untouched, warnings = update(old, learn, holding { spells = { ice, fire } })
        assert.are.same({ fire, { name = "heal" } }, played.spells)
        assert.is_true(played.spells[1] == fire and played.known[fire])
        assert.is_true(untouched.spells[2] == fire and untouched.spells[1].name == "ice")
        assert.are.same({}, warnings)
      end
    end)

    it("may replace one, which an override keeps", function()
      local bow = { name = "bow", damage = 1 }
      local old = holding { hand = { name = "sword", damage = 1 } }
      local played, untouched = update(old, function(script)
        script.bag, script.hand = { script.hand }, nil
      end, holding { hand = bow })
      assert.are.same({ bag = { { name = "sword", damage = 1 } } }, played)
      assert.are.equal(bow, untouched.hand)
    end)

    it("leaves the saved contents where two fit equally", function()
      local new = holding { spells = { { damage = 2 }, { damage = 3 } } }
      assert.are.same(
        { damage = 1 },
        update(holding { spells = { { damage = 1 } } }, learn, new).spells[1]
      )
    end)

    local function spend(script)
      script.pool.gold = 3
    end

    it("leaves play's change to one that is anchored", function()
      local function anchoring(pool)
        local game = release(holding { pool = pool })
        game.stow:anchor("pool", pool)
        return game
      end
      local game, pool = anchoring { gold = 100 }, { gold = 100 }
      spend(game.place("a").Script)
      assert.are.equal(pool, anchoring(pool).load(game.save()).get("a").Script.pool)
      assert.are.equal(3, pool.gold)
    end)
  end)

  describe("with aliases", function()
    local function armed(damage, active)
      return function()
        local gun, spare = { damage = damage, ammo = 9 }, { damage = -damage, ammo = 1 }
        local script = { gun = gun, spare = spare, all = { gun } }
        gun.parts, script.active = { gun = gun }, script[active]
        return script
      end
    end
    local function shoot(script)
      script.gun.ammo = 3
    end
    local function check(script, active)
      local gun = script.gun
      assert.are.same({ 2, 3, -2 }, { gun.damage, gun.ammo, script.spare.damage })
      assert.is_true(gun == script.all[1] and gun == gun.parts.gun)
      assert.are.equal(script[active], script.active)
    end

    it("reaches a changed table that has several places", function()
      check(update(armed(1, "gun"), shoot, armed(2, "gun")), "gun")
    end)

    it("may add one, drop one or point one elsewhere", function()
      for _, case in ipairs { { "none", "gun" }, { "gun", "none" }, { "gun", "spare" } } do
        check(update(armed(1, case[1]), shoot, armed(2, case[2])), case[2])
      end
    end)

    it("leaves one that play has made or pointed elsewhere", function()
      for _, active in ipairs { "none", "gun" } do
        local played = update(armed(1, active), function(script)
          script.gun.ammo, script.active = 3, script.spare
        end, armed(2, active))
        check(played, "spare")
      end
    end)

    it("may add one to a table that play has removed", function()
      local played = update(armed(1, "none"), function(script)
        script.spare = nil
      end, armed(2, "spare"))
      assert.is_true(played.active == nil and played.spare == nil)
    end)
  end)

  it("follows two tables that play has swapped", function()
    local function equipped(block)
      return function()
        return { left = { name = "shield", block = block }, right = { name = "sword", wear = 0 } }
      end
    end
    local played = update(equipped(), function(script)
      script.left, script.right, script.right.wear = script.right, script.left, 2
    end, equipped(5))
    assert.are.same({ name = "sword", wear = 2 }, played.left)
    assert.are.same({ name = "shield", block = 5 }, played.right)
  end)

  it("may add references to a component that an object has removed", function()
    local game = prefabs.game()
    game.place("a").Health = nil
    local later = prefabs.updated(function(bat)
      bat.Script.health = bat.Health
      bat.Follow = { target = bat.Health, others = { bat.Health, bat.Script } }
    end)
    local a = later.load(game.save()).get("a")
    assert.is_true(a.Health == nil and a.Script.health == nil and a.Follow.target == nil)
    assert.are.same({ a.Script }, a.Follow.others)
  end)

  describe("that drops a component which the save refers to", function()
    local function armed(has_gun, is_class)
      local stow, Thief, Gun = moonstow.new(), {}, { __name = "Gun" }
      stow:class("Thief", Thief)
      if is_class then
        stow:class("Gun", Gun)
      else
        stow:register { type = "Gun", fields = { { "ammo", "int" } } }
      end
      local function bat()
        local gun = has_gun and setmetatable({ ammo = 1 }, Gun) or nil
        return { Thief = setmetatable({}, Thief), Gun = gun }
      end
      return prefabs.game { stow = stow, bat = bat }, Gun
    end
    local function save(is_class)
      local game = armed(true, is_class)
      game.place("a").Thief.loot = game.place("b").Gun
      return game.save()
    end

    it("leaves that one to its object", function()
      local later, Gun = armed(false, true)
      local gun = later.load(save(true)).get("b").Gun
      assert.is_true(gun == later.get("a").Thief.loot and getmetatable(gun) == Gun)
      assert.is_true(gun.ammo == 1 and later.get("a").Gun == nil)
    end)

    it("gives nil and a warning if nothing can make it", function()
      local later, report = armed(false, false).load(save(false), {})
      assert.is_nil(later.get("a").Thief.loot)
      assert.matches("has no Gun, and nothing can make one for the object 'b'", report.warnings[1])
    end)
  end)

  it("of any kind gives an untouched object today's template, and loses no change", function()
    local function graph(seed, more)
      return function()
        local random, made = new_random(seed), { {} }
        for step = 1, 24 + more do
          local values = { random(3), made[random(#made)], {}, {}, "text" .. random(2) }
          local value = values[random(6)]
          made[random(#made)][({ "a", "b", "c", "d", step % 5 == 0 and 1 or "e" })[random(5)]] =
            value
          made[#made + 1] = (value == values[3] or value == values[4]) and value or nil
        end
        return { data = made[1] }
      end
    end
    local function tables_in(root)
      local list, seen = { root }, { [root] = true }
      for _, node in ipairs(list) do
        for _, key in ipairs { "data", "a", "b", "c", "d", "e", 1 } do
          if type(node[key]) == "table" and not seen[node[key]] then
            list[#list + 1], seen[node[key]] = node[key], true
          end
        end
      end
      return list
    end
    local function marks_in(root)
      local marks = {}
      for _, node in ipairs(tables_in(root)) do
        marks[node.mark or 0] = node.mark
      end
      return marks
    end
    seeds.check(function(seed)
      local random, marks = new_random(seed + 7777), nil
      local new = graph(seed + math.floor(random(4) / 4), random(17) - 9)
      local played, untouched = update(graph(seed, 0), function(script)
        local all = tables_in(script)
        for mark = 1, random(3) do
          all[random(#all)].mark = mark
          all[random(#all)][({ "a", "b", "c" })[random(3)]] = all[random(#all * 2)]
        end
        marks = marks_in(script)
      end, new)
      assert(isomorphic(new(), untouched))
      assert.are.same(marks, marks_in(played))
    end)
  end)
end)
