-- Objects whose fields run no code are copied by C. A field with `write_if` has each get an entry.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local function always()
  return true
end

for way, write_if in pairs { copied = false, ["as entries"] = always } do
  local FIELDS = {
    { "at", "Vector3" },
    { "speed", "double", write_if = write_if or nil },
    { "name", "string" },
    { "next", "Body" },
    { "tags", "list", of = "string" },
  }

  describe("the fields of a component, " .. way, function()
    local stow, scene, history, body, spawned

    local function new_body(members)
      members.at = members.at or { x = 1, y = 2, z = 3 }
      return members
    end

    before_each(function()
      stow, body = moonstow.new(), new_body { speed = 1, tags = { "a" }, cache = 1 }
      stow:register { type = "Body", component = true, fields = FIELDS }
      history = stow:history()
      scene = stow:scene {
        spawn = function()
          return { Body = spawned }
        end,
      }
      scene:add("a", { Body = body }, { prefab = "ball" })
    end)

    it("come back exactly, and its other members stay", function()
      local at, tags = body.at, body.tags
      assert(history:record("play", scene))
      at.x, tags[2] = 9, "b"
      body.at, body.speed, body.name, body.tags, body.cache =
        { x = 0, y = 0, z = 0 }, 1.0, "n", nil, 2
      setmetatable(body, {})
      assert(history:undo())
      assert.are.same({ at = { x = 1, y = 2, z = 3 }, speed = 1, tags = { "a" }, cache = 2 }, body)
      assert.are.equal(at, body.at)
      assert.are.equal(tags, body.tags)
      assert.are.equal("1", tostring(body.speed))
      assert.is_nil(getmetatable(body))
      assert(history:redo())
      assert.are.same({ 9, 0, "n" }, { at.x, body.at.x, body.name })
    end)

    it("lead to values that are userdata, and along a long ring", function()
      local last = body
      for _ = 1, 300 do
        last.next = new_body { at = moonstow.Vector3(1, 2, 3) }
        last = last.next
      end
      last.next = body.next
      local taken = assert(stow:snapshot(scene))
      body.next.at.y, last.at.y, last.next = 7, 7, nil
      assert(taken:restore())
      assert.are.same({ 2, 2 }, { body.next.at.y, last.at.y })
      assert.are.equal(body.next, last.next)
    end)

    it("go to the object that is spawned in its place, through its `__newindex`", function()
      local behind = {}
      spawned = setmetatable({}, { __index = behind, __newindex = behind })
      scene:add("b", { Body = new_body { next = body } })
      assert(history:record("destroy", scene))
      scene:destroy("a")
      assert(history:undo())
      assert.are.same({ at = body.at, speed = 1, tags = { "a" } }, behind)
      assert.is_nil(next(spawned))
      assert.are.equal(spawned, scene:get("b").Body.next)
    end)

    it("leave a member that a vector has gained", function()
      assert(history:record("play", scene))
      body.at.x, body.at.length = 9, 9
      assert(history:undo())
      assert.are.same({ x = 1, y = 2, z = 3, length = 9 }, body.at)
    end)

    it("go to the right objects when a pool hands out each in the other's place", function()
      local other = new_body { speed = 2, next = body }
      local pool = { a = other, b = body }
      scene = stow:scene {
        spawn = function(_, id)
          return { Body = pool[id] }
        end,
      }
      scene:add("a", { Body = body })
      scene:add("b", { Body = other })
      local taken = assert(stow:snapshot(scene))
      for _ = 1, 3 do
        scene:destroy("a")
        scene:destroy("b")
        assert(taken:restore())
        assert.are.same({ 1, 2 }, { pool.a.speed, pool.b.speed })
        assert.is_nil(pool.a.next)
        assert.are.equal(pool.a, pool.b.next)
        pool.a, pool.b = pool.b, pool.a
      end
    end)

    it("go to a pooled object that the step also knows from a later time", function()
      local later = new_body { speed = 2 }
      assert(history:record("add", scene))
      scene:add("b", { Body = later })
      spawned = later
      assert(history:undo())
      assert(history:redo())
      scene:destroy("a")
      scene:destroy("b")
      assert(history:undo())
      assert.are.equal(later, scene:get("a").Body)
      assert.are.equal(1, later.speed)
    end)

    it(
      "stay shared with an object that has not changed, each time that they are spawned",
      function()
        scene:add("b", { Body = body })
        local taken = assert(stow:snapshot(scene))
        for _ = 1, 2 do
          spawned = new_body {}
          scene:destroy("a")
          assert(taken:restore())
          assert.are.equal(spawned, scene:get("b").Body)
          assert.are.equal(1, spawned.speed)
        end
      end
    )

    it("may have long names", function()
      local name = ("long"):rep(20)
      stow:register { type = "Sign", component = true, fields = { { name, "int" } } }
      local sign = { [name] = 1 }
      scene:add("b", { Sign = sign })
      assert(history:record("play", scene))
      sign[name] = 2
      assert(history:undo())
      assert.are.equal(1, sign[name])
    end)

    it("follow a converter that has changed since", function()
      assert(history:record("play", scene))
      local fields = { { "pace", "double", was = "speed" } }
      stow:register { type = "Body", component = true, priority = 1, fields = fields }
      body.pace = 5
      assert(history:undo())
      assert.are.equal(1, body.pace)
    end)

    it("stay as they were if the restore fails", function()
      local function refuse()
        error("stuck")
      end
      stow:register { type = "Latch", component = true, fields = { { "n", "int", set = refuse } } }
      local latch = { n = 1 }
      scene:add("b", { Latch = latch })
      assert(history:record("play", scene))
      latch.n, body.speed, body.at.x = 2, 2, 2
      fails("FieldMapFailed", history:undo())
      assert.are.same({ 2, 2 }, { body.speed, body.at.x })
    end)
  end)
end

describe("a snapshot of a whole scene", function()
  it("calls back its components in the order of their ids", function()
    local stow, order = moonstow.new(), {}
    local Bell = {}
    stow:class("Bell", Bell, { fields = { { "id", "string" } } })
    local scene, expected = stow:scene(), {}
    local function ring(bell)
      order[#order + 1] = bell.id
    end
    for i = 1, 50 do
      expected[i] = ("%02d"):format(i)
      scene:add(expected[i], { setmetatable({ id = expected[i], on_deserialized = ring }, Bell) })
    end
    assert(assert(stow:snapshot(scene)):restore())
    assert.are.same(expected, order)
  end)

  it("calls back in the order of a save, through components and what they hold", function()
    local stow, order, expected = moonstow.new(), {}, {}
    local Bell = {}
    Bell.__index = Bell
    function Bell:on_deserialized()
      order[#order + 1] = self.n
    end
    stow:class("Bell", Bell, { fields = { { "n", "int" } } })
    stow:class("Tower", {}, { fields = { { "bells", "list", of = "Bell" } } })
    local function bell()
      expected[#expected + 1] = #expected + 1
      return setmetatable({ n = #expected }, Bell)
    end
    local scene = stow:scene()
    for i = 1, 50 do
      scene:add(("%02d"):format(i), { bell(), bell(), bell() })
      local bells = {}
      for position = 1, i do
        bells[position] = bell()
      end
      scene:add(("%02d.tower"):format(i), { Tower = { bells = bells } })
    end
    assert(assert(stow:snapshot(scene)):restore())
    assert.are.same(expected, order)
  end)

  for _, what in ipairs { "object", "resource", "anchor" } do
    it("covers an object whose table of components is also its " .. what, function()
      local stow, lamp = moonstow.new(), { lit = true }
      stow:register { type = "Lamp", component = true, fields = { { "lit", "bool" } } }
      local scene, components = stow:scene(), { Lamp = lamp }
      scene:add("a", components, { object = what == "object" and components or nil })
      if what ~= "object" then
        stow[what](stow, "parts", components)
      end
      local taken = assert(stow:snapshot(scene))
      lamp.lit, components.Lamp = false, nil
      assert(taken:restore())
      assert.are.equal(lamp, components.Lamp)
      assert.is_true(lamp.lit)
    end)
  end

  it("gives an open class's members to the instance that is spawned in its place", function()
    local stow, Bag, Sack = moonstow.new(), {}, {}
    stow:class("Bag", Bag)
    local spawned = setmetatable({ stale = true }, Sack)
    local scene = stow:scene {
      spawn = function()
        return { Bag = spawned }
      end,
    }
    scene:add("a", { Bag = setmetatable({ coins = 3 }, Bag) })
    local taken = assert(stow:snapshot(scene))
    scene:destroy("a")
    assert(taken:restore())
    assert.are.same({ coins = 3 }, spawned)
    assert.are.equal(Sack, getmetatable(spawned))
  end)

  it("takes back what a load has kept for an absent mod", function()
    local stow = moonstow.new()
    stow:register { type = "Lamp", component = true, fields = { { "lit", "bool" } } }
    local scene = stow:scene()
    scene:add("a", { Lamp = { lit = true } })
    local before, taken = assert(stow:encode(scene)), assert(stow:snapshot(scene))
    local text = before:gsub('"Lamp":{', '"Glow":{"hue":1},%0')
    assert(stow:decode_into(scene, text, { unknown = "keep" }))
    assert.matches("Glow", stow:encode(scene))
    assert(taken:restore())
    assert.are.equal(before, stow:encode(scene))
  end)
end)
