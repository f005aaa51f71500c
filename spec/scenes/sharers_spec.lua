local moonstow = require "moonstow"
local rules = require "spec.support.rules"

describe("a component that several objects share", function()
  local stow, paint, watcher
  before_each(function()
    stow, paint = moonstow.new(), { n = 5, tags = { "red" } }
    watcher = { target = paint }
    stow:register { type = "Paint", fields = { { "n", "int" }, { "tags", "any" } } }
    stow:register { type = "Watcher", fields = { { "target", "ref" } } }
  end)

  local function own_paint(_, id)
    return id == "w" and { Watcher = {} } or { Paint = { n = 0 } }
  end

  local function level(ids, options)
    local scene = stow:scene(options)
    for id in ids:gmatch(".") do
      scene:add(id, { Paint = paint })
    end
    scene:add("w", { Watcher = watcher })
    return scene
  end

  local function stored_owner(scene)
    return rules.stored(stow, scene).objects.w.Watcher.target["$object"]
  end

  it("is referred to by the first id, in whatever order they came and went", function()
    for _, ids in ipairs { "abcd", "dcba", "cadb" } do
      local scene = level(ids)
      assert.are.equal("a", stored_owner(scene))
      scene:destroy("c")
      scene:remove("a")
      assert.are.equal("b", stored_owner(scene))
      scene:get("b").Paint = nil
      assert.are.equal("d", stored_owner(scene))
      scene:get("b").Paint = paint
      assert.are.equal("b", stored_owner(scene))
    end
  end)

  it("is referred to by an object that still has it, in a save without the scene", function()
    for _, keeper in ipairs { "a", "b", "c" } do
      local scene = level("abc")
      for id, components in scene:each() do
        components.Paint = id == keeper and paint or nil
      end
      local text = assert(stow:encode(watcher, { type = "Watcher" }))
      assert.are.equal(paint, assert(stow:decode_into({}, text, { type = "Watcher" })).target)
    end
  end)

  it("is not remembered for each object that once had it", function()
    local scene = level("a")
    local function kib_after(first, last)
      for i = first, last do
        scene:add("shot" .. i, { Paint = paint })
        scene:remove("shot" .. i - 1)
      end
      collectgarbage()
      collectgarbage()
      return collectgarbage("count")
    end
    local before = kib_after(1, 1000)
    assert.is_true(kib_after(1001, 21000) - before < 300)
  end)

  describe("and that is the entity of one", function()
    local function spawn(prefab, id)
      local components = own_paint(prefab, id)
      return components, { object = id == "b" and components.Paint or nil }
    end

    local function with_entity(options)
      local scene = level("a", options)
      scene:add("b", { Paint = paint }, { object = paint })
      scene:add("c", { Paint = paint })
      return scene
    end

    it("loads as that entity", function()
      local fresh = stow:scene { spawn = spawn }
      assert(stow:decode_into(fresh, assert(stow:encode(with_entity()))))
      assert.are.equal(fresh:get("b").Paint, fresh:get("w").Watcher.target)
    end)

    it("is that entity after a restore", function()
      for _, ids in ipairs { "a", "b", "c", "abc" } do
        watcher.target = paint
        local scene = with_entity { spawn = spawn }
        local text, taken = assert(stow:encode(scene)), assert(stow:snapshot(scene))
        for id in ids:gmatch(".") do
          scene:destroy(id)
        end
        assert(taken:restore())
        assert.are.equal(text, stow:encode(scene))
        assert.are.equal(not ids:find("b"), watcher.target == paint)
      end
    end)
  end)

  local function detach() end
  for name, options in pairs {
    ["has no `spawn`"] = {},
    ["spawns each its own"] = { spawn = own_paint },
    ["has hooks, and spawns each its own"] = { spawn = own_paint, detach = detach },
  } do
    for _, ids in ipairs { "a", "b", "c", "ab", "bc", "abc" } do
      it(("saves as before once %s is back in a scene that %s"):format(ids, name), function()
        local scene, history = level("bca", options), stow:history()
        local text, taken = assert(stow:encode(scene)), assert(stow:snapshot(scene))
        for _ = 1, 2 do
          assert(history:record("destroy", scene))
          for _, components in scene:each() do
            (components.Paint or {}).n = 9
          end
          for id in ids:gmatch(".") do
            scene:destroy(id)
          end
          local later = assert(stow:encode(scene))
          assert(history:undo())
          assert.are.equal(text, stow:encode(scene))
          assert.are.equal(scene:get("a").Paint, watcher.target)
          assert(history:redo())
          assert.are.equal(later, stow:encode(scene))
          assert(taken:restore())
          assert.are.equal(text, stow:encode(scene))
        end
      end)
    end
  end
end)
