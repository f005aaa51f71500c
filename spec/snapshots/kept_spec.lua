local moonstow = require "moonstow"

local KEEP = { unknown = "keep" }

describe("the members that a load has kept", function()
  local stow, Hero, hero
  local function load(object, members)
    assert(stow:decode_into(object, ('{"hp":1%s}'):format(members), KEEP))
    return object
  end

  local function new_hero(members)
    return load(setmetatable({}, Hero), members)
  end

  before_each(function()
    stow, Hero = moonstow.new(), {}
    stow:class("Hero", Hero, { fields = { { "hp", "int" } } })
    hero = new_hero(',"mana":5')
  end)

  it("are put back or taken away, for the snapshot's objects alone", function()
    local party = { gains = new_hero(""), loses = new_hero(',"mana":1'), changes = hero }
    local outsider = new_hero("")
    local before, taken = assert(stow:encode(party)), assert(stow:snapshot(party))
    for _ = 1, 2 do
      load(party.gains, ',"mana":2')
      load(party.loses, "")
      load(party.changes, ',"rage":3')
      load(outsider, ',"mana":4')
      assert.are_not.equal(before, stow:encode(party))
      assert(taken:restore())
      assert.are.equal(before, stow:encode(party))
      assert.are.equal('{"mana":4,"hp":1}', stow:encode(outsider))
    end
  end)

  it("stay when only the fields have changed", function()
    local taken = assert(stow:snapshot(hero))
    hero.hp = 9
    assert(taken:restore())
    assert.are.equal('{"mana":5,"hp":1}', stow:encode(hero))
  end)

  it("come back with a redo", function()
    local history, plain = stow:history(), new_hero("")
    assert(history:record("paste", plain))
    load(plain, ',"mana":2')
    assert(history:undo())
    assert.are.equal('{"hp":1}', stow:encode(plain))
    assert(history:redo())
    assert.are.equal('{"mana":2,"hp":1}', stow:encode(plain))
  end)

  it("stay as they were if the restore fails", function()
    local Latch = {}
    stow:class("Latch", Latch, { fields = { { "n", "int", set = error } } })
    local state = { hero = hero, plain = new_hero(""), latch = setmetatable({ n = 1 }, Latch) }
    local taken = assert(stow:snapshot(state))
    load(state.hero, "")
    load(state.plain, ',"mana":2')
    state.latch.n = 2
    local later = assert(stow:encode(state))
    assert.is_nil((taken:restore()))
    assert.are.equal(later, stow:encode(state))
  end)

  it("go to the object that is spawned in the place of theirs, and to no other", function()
    local scene = stow:scene {
      spawn = function()
        return { new_hero(',"rage":3') }
      end,
    }
    scene:add("a", { hero })
    scene:add("b", { new_hero("") })
    local before, taken = assert(stow:encode(scene)), assert(stow:snapshot(scene))
    scene:destroy("a")
    scene:destroy("b")
    assert(taken:restore())
    assert.are.equal(before, stow:encode(scene))
  end)

  it("are put back under rules that have been reloaded", function()
    local taken = assert(stow:snapshot(hero))
    load(hero, ',"mana":7')
    stow:register { type = "Lamp", fields = { { "lit", "bool" } } }
    assert(taken:restore())
    assert.are.equal('{"mana":5,"hp":1}', stow:encode(hero))
  end)
end)
