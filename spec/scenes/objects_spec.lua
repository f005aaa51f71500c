local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

local health = scenes.health

describe("a scene", function()
  local stow, scene
  before_each(function()
    stow = scenes.engine()
    scene = stow:scene()
  end)

  describe("keeps objects:", function()
    it("add returns the id, or makes a guid", function()
      assert.are.equal("door", scene:add("door", {}))
      local first, second = scene:add(nil, {}), scene:add(nil, {})
      assert.matches("^" .. ("[0-9a-f]"):rep(32) .. "$", first)
      assert.are_not.equal(first, second)
      assert.is_table(scene:get(first))
    end)

    it("get returns the components until remove or destroy", function()
      local a, b = { health { hp = 1 } }, { Health = { hp = 2 } }
      scene:add("a", a)
      scene:add("b", b)
      assert.are.equal(a, scene:get("a"))
      assert.are.equal(a, scene:remove("a"))
      assert.are.equal(b, scene:destroy("b"))
      assert.is_nil(scene:get("a"))
      assert.is_nil(scene:get("b"))
      assert.is_nil(scene:remove("never"))
      assert.are.same(
        { objects = {}, modules = {}, destroyed = { "b" } },
        rules.stored(stow, scene)
      )
    end)

    it("each visits them by id, while the loop adds and removes some", function()
      for _, id in ipairs { "c", "a", "d", "b" } do
        scene:add(id, { health { hp = id:byte() } })
      end
      local visited = {}
      for id, held in scene:each() do
        visited[#visited + 1] = id .. held[1].hp
        scene:remove("b")
        scene:add(id .. "'s child", {})
      end
      assert.are.same({ "a97", "c99", "d100" }, visited)
    end)

    it("after any adds and removals, it saves as one that is built afresh", function()
      local random = new_random(8)
      for _ = 1, 300 do
        for _ = 1, random(6) do
          local id = "object " .. random(30)
          if not scene:remove(id) or random(3) == 1 then
            scene:add(id, { health { hp = random(99) } })
          end
        end
        local fresh = stow:scene()
        for id, held in scene:each() do
          fresh:add(id, held)
        end
        assert.are.equal(assert(stow:encode(fresh)), assert(stow:encode(scene)))
      end
    end)

    it("what is removed after a save can be collected", function()
      local watched = setmetatable({}, { __mode = "v" })
      watched[1] = scene:get(scene:add("a", { health { hp = 1 } }))
      assert(stow:encode(scene))
      scene:remove("a")
      collectgarbage()
      collectgarbage()
      assert.is_nil(watched[1])
    end)

    it("what a getter removes during a save is still in that save", function()
      local function remove_b()
        return scene:remove("b") ~= nil
      end
      stow:register { type = "Reaper", fields = { { "reaped", "bool", get = remove_b } } }
      scene:add("a", { Reaper = {} })
      scene:add("b", { health { hp = 1 } })
      assert.are.same({ Health = { hp = 1 } }, rules.stored(stow, scene).objects.b)
      assert.is_nil(rules.stored(stow, scene).objects.b)
    end)

    it("an id that is added again is no longer destroyed", function()
      scene:add("a", {})
      scene:destroy("a")
      scene:add("a", {})
      assert.are.same({}, rules.stored(stow, scene).destroyed)
    end)

    it("a mistake raises, and adds nothing", function()
      scene:add("door", {})
      for part, arguments in pairs {
        ["already has an object with the id 'door'"] = { "door", {} },
        ["expected a string as the id"] = { 7, {} },
        ["does not start with '$'"] = { "$id", {} },
        ["not empty"] = { "", {} },
        ["UTF-8"] = { "\255", {} },
        ["expected a list of components"] = { "a", "Health" },
        ["the component at '1' is a number"] = { "a", { 5 } },
        ["is a number; expected a list of components"] = { "a", { hp = 5 } },
        ["listed from 1"] = { "a", { [0] = health() } },
        ["found one component"] = { "a", (components.toggle(true)) },
        ["unknown option 'prefabs'"] = { "a", {}, { prefabs = "bat" } },
        ["option 'name'"] = { "a", {}, { name = 1 } },
      } do
        rules.raises(part, scene.add, scene, arguments[1], arguments[2], arguments[3])
      end
      assert.is_nil(scene:get("a"))
      rules.raises("unknown option 'spwan'", stow.scene, stow, { spwan = print })
      rules.raises("unknown event 'load'", scene.on, scene, "load", print)
      rules.raises("expected a function", scene.on, scene, "saved", true)
    end)
  end)

  describe("is stored", function()
    it("with its modules, its destroyed ids, prefabs and numbered twins", function()
      local box = scenes.maker("BoxCollider")
      scene:add("door", {
        components.plain("Transform", {}),
        box { isTrigger = true },
        box { isTrigger = false },
      }, { name = "Front door" })
      scene:add("bat.1", { Transform = {} }, { prefab = "bat" })
      scene:add("coin.7", {})
      scene:destroy("coin.7")
      assert.are.same({
        modules = { BoxCollider = "physics3d", Transform = "core" },
        destroyed = { "coin.7" },
        objects = {
          door = {
            Transform = {},
            BoxCollider = { isTrigger = true },
            ["BoxCollider#1"] = { isTrigger = false },
          },
          ["bat.1"] = { ["$prefab"] = "bat", Transform = {} },
        },
      }, rules.stored(stow, scene))
    end)

    it("as the same bytes whatever order its objects came in", function()
      local other = stow:scene()
      for i = 1, 50 do
        scene:add("o" .. i, { Health = { hp = i }, Script = {} })
        other:add("o" .. 51 - i, { Script = {}, Health = { hp = 51 - i } })
      end
      assert.are.equal(assert(stow:encode(scene)), stow:encode(other))
    end)

    it("with the components that its objects have by then", function()
      local list = { health { hp = 1 } }
      scene:add("a", list)
      assert(stow:encode(scene))
      list[1] = scenes.script { late = true }
      local stored = rules.stored(stow, scene)
      assert.are.same({ a = { Script = { late = true } } }, stored.objects)
      assert.are.same({ Script = "dev" }, stored.modules)
    end)

    it("or fails with the path of a wrong value", function()
      scene:add("a", { health { hp = 1 }, health { hp = "full" } })
      local _, details = fails("SerializationFailed", stow:encode(scene))
      assert.are.equal("$.objects.a.Health#1.hp", details.path)
    end)
  end)

  describe("loads", function()
    it("into the very components that it has, listed or named", function()
      local listed, named = health { hp = 1 }, { localScale = moonstow.Vector3(1, 2, 3) }
      scene:add("a", { listed, Transform = named })
      local text = assert(stow:encode(scene, { pretty = true }))
      listed.hp, named.localScale = 9, moonstow.Vector3(0, 0, 0)
      local loaded, report = stow:decode_into(scene, text)
      assert.are.equal(scene, loaded)
      assert.are.same({ warnings = {} }, report)
      assert.are.equal(1, listed.hp)
      assert.are.equal(moonstow.Vector3(1, 2, 3), named.localScale)
    end)

    it("twins by their order among their own type", function()
      local saved, live = {}, { scenes.script() }
      for i = 1, 12 do
        saved[i], live[i + 1] = health { hp = i }, health { hp = 0 }
      end
      scene:add("a", saved)
      local other = stow:scene()
      other:add("a", live)
      assert(stow:decode_into(other, assert(stow:encode(scene))))
      for i = 1, 12 do
        assert.are.equal(i, live[i + 1].hp)
      end
    end)

    it("twins that are plain tables, under the keys that the file has", function()
      local parts = { health { hp = 3 }, Health = { hp = 1 }, ["Health#2"] = { hp = 2 } }
      parts[2] = scenes.follow { target = parts["Health#2"] }
      scene:add("a", parts)
      local text = assert(stow:encode(scene))
      assert.matches('"Health":{"hp":1},"Health#2":{"hp":2},"Health#3":{"hp":3}', text, 1, true)
      parts.Health.hp, parts["Health#2"].hp, parts[1].hp, parts[2].target = 0, 0, 0, nil
      local history = stow:history()
      assert(history:record("load", { parts["Health#2"] }))
      assert(stow:decode_into(scene, text))
      assert.are.equal(text, stow:encode(scene))
      assert(history:undo())
      assert.are.equal(0, parts["Health#2"].hp)
      parts["Health#two"] = {}
      assert.matches("Health#two on the object", (fails("TypeUnavailable", stow:encode(scene))))
    end)

    it("objects and components in any order, and ids that need escapes", function()
      local odd = 'a "b"\n\195\169'
      for _, id in ipairs { odd, "m", "z" } do
        scene:add(id, { health { hp = 0 }, scenes.script() })
      end
      local text = [[{"objects":{"z":{"Script":{"n":1},"Health":{"hp":3}},
        "a \"b\"\n\u00e9":{"Health":{"hp":1}},"m":{"Health":{"hp":2}}}}]]
      assert(stow:decode_into(scene, text))
      local objects = rules.stored(stow, scene).objects
      assert.are.same({ Health = { hp = 1 }, Script = {} }, objects[odd])
      assert.are.same({ Health = { hp = 2 }, Script = {} }, objects.m)
      assert.are.same({ Health = { hp = 3 }, Script = { n = 1 } }, objects.z)
    end)

    it("past a component that only one side has, and warns if that is the file", function()
      scene:add("a", { scenes.script { kept = true } }, { name = "Anvil" })
      local _, report = assert(stow:decode_into(scene, '{"objects":{"a":{"Health":{"hp":1}}}}'))
      assert.are.equal(1, #report.warnings)
      rules.contains(report.warnings[1], "'Anvil' (id 'a') has no Health")
      assert.is_true(scene:get("a")[1].kept)
    end)

    it("a component under its former name", function()
      local new = rules.class(stow, "Vitals", { was = "Life", behaviour = true })
      scene:add("a", { new(), new() })
      assert(stow:decode_into(scene, '{"objects":{"a":{"Life":{"n":1},"Life#1":{"n":2}}}}'))
      assert.are.same({ { n = 1 }, { n = 2 } }, scene:get("a"))
    end)

    it("the rest, when tolerant, past a wrong member, component or object", function()
      for _, id in ipairs { "a", "b", "c", "d" } do
        scene:add(id, { health { hp = 0 } })
      end
      local text =
        '{"objects":{"a":{"Health":{"hp":"x"}},"b":{"Health":3},"c":4,"d":{"Health":{"hp":5}}}}'
      local _, report = assert(stow:decode_into(scene, text, { strict = false }))
      assert.are.equal(3, #report.warnings)
      for i, path in ipairs { "$.objects.a.Health.hp:", "$.objects.b.Health:", "$.objects.c:" } do
        rules.contains(report.warnings[i], path)
      end
      assert.are.equal(0, scene:get("a")[1].hp)
      assert.are.equal(5, scene:get("d")[1].hp)
    end)

    it("empty members as other libraries write them", function()
      assert(stow:decode_into(scene, '{"objects":[],"modules":[],"destroyed":{}}'))
      scene:add("a", {})
      assert(stow:decode_into(scene, '{"objects":{"a":[]},"modules":null,"destroyed":null}'))
    end)

    it("nothing that is not a scene", function()
      for _, text in ipairs {
        "{}",
        "[1]",
        "3",
        '{"objects":3}',
        '{"objects":[1]}',
        '{"objects":{"a":3}}',
        '{"objects":{},"destroyed":"a"}',
        '{"objects":{},"destroyed":[1]}',
        '{"objects":{},"destroyed":{"a":"b"}}',
      } do
        fails("FieldMapFailed", stow:decode_into(scene, text))
      end
      fails("ParseError", stow:decode_into(scene, '{"objects":{"a":{"$prefab":1}}}'))
    end)

    it("only into a scene", function()
      local text = assert(stow:encode(scene))
      rules.contains(fails("FieldMapFailed", stow:decode(text, { type = "Scene" })), "decode_into")
      fails("FieldMapFailed", stow:decode(assert(stow:encode { scene })))
      fails("TypeMismatch", stow:decode_into({}, text, { type = "Scene" }))
    end)

    it("a new scale into one of a hundred transforms that share theirs", function()
      local one = { x = 1, y = 1, z = 1 }
      for i = 1, 100 do
        scene:add("t" .. i, { Transform = { localScale = one } })
      end
      local text = assert(stow:encode(scene)):gsub('"x":1', '"x":2', 1)
      assert(stow:decode_into(scene, text))
      assert.are.same({ x = 2, y = 1, z = 1 }, scene:get("t1").Transform.localScale)
      assert.are.equal(1, one.x)
      for i = 2, 100 do
        assert.are.equal(one, scene:get("t" .. i).Transform.localScale)
      end
    end)
  end)

  it("makes no garbage for each object, beside the text", function()
    for i = 1, 2000 do
      scene:add("o" .. i, { health { hp = i }, Transform = { position = { x = i, y = 0, z = 0 } } })
    end
    local text = assert(stow:encode(scene))
    assert(stow:decode_into(scene, text))
    collectgarbage("stop")
    finally(function()
      collectgarbage("restart")
    end)
    local before = collectgarbage("count")
    assert(stow:decode_into(scene, (stow:encode(scene))))
    assert.is_true((collectgarbage("count") - before) * 1024 < #text + 16000)
  end)
end)
