-- Objects whose fields run no code are logged by C. A host that tells types has each get an entry.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local FIELDS = {
  { "at", "Vector3" },
  { "speed", "double" },
  { "name", "string" },
  { "next", "Body" },
  { "tags", "list", of = "string" },
}

for way, host in pairs { logged = {}, ["as entries"] = { type_of = function() end } } do
  describe("the fields of a component, " .. way, function()
    local stow, scene, history, body, spawned

    local function new_body(members)
      members.at = members.at or { x = 1, y = 2, z = 3 }
      return members
    end

    before_each(function()
      stow, body = moonstow.new { host = host }, new_body { speed = 1, tags = { "a" }, cache = 1 }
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
