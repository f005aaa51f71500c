-- Unity's values and components, where only a binding meets them.
local cjson = require "cjson"
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local game = require "spec.support.unity.game"
local moonstow = require "moonstow"

local plain = components.plain
local exposed, load, stored = game.exposed, game.load, game.stored
local player, vector = game.player, game.vector

for _, binding in ipairs { "xlua", "tolua" } do
  local stow, runtime

  local function start(options, without)
    stow, runtime = game.start(binding, options, without)
  end

  describe("Unity's values in Lua data under " .. binding, function()
    before_each(start)

    it("come back as Unity's, and ours as ours", function()
      local bounds = { center = vector(1), size = vector(2) }
      local state = { ours = moonstow.Vector3(1, 2, 3) }
      state.at = runtime.push(runtime.types.Vector3, vector(1))
      state.zone = runtime.push(runtime.types.Bounds, bounds)
      local loaded = assert(stow:decode(assert(stow:encode(state))))
      assert.are.equal(state.ours, loaded.ours)
      assert.are.same(vector(1), runtime.check(runtime.types.Vector3, loaded.at))
      assert.are.same(bounds, runtime.check(runtime.types.Bounds, loaded.zone))
    end)

    it("are stored and loaded as ours are", function()
      runtime.unwrapped = {}
      for name, members in pairs {
        Vector2 = { x = 1, y = 2 },
        Vector3 = vector(1),
        Vector4 = { x = 1, y = 2, z = 3, w = 4 },
        Quaternion = { x = 1, y = 2, z = 3, w = 4 },
        Color = { r = 1, g = 2, b = 3, a = 4 },
        Rect = { x = 1, y = 2, width = 3, height = 4 },
        Bounds = { center = vector(1), size = vector(4) },
      } do
        local class, text = runtime.types[name], moonstow.new():encode(moonstow[name](members))
        assert.are.equal(text, stow:encode(runtime.push(class, members)))
        assert.are.same(members, runtime.check(class, assert(stow:decode(text, { type = name }))))
      end
    end)

    if binding == "xlua" then -- tolua does not say which type an enum has
      it("may be enums, masks, collections and dates, in a new run", function()
        local types = runtime.types
        local state =
          { mood = runtime.push(types.Mood, 200), moods = runtime.push(types["Mood<>"], { 200 }) }
        state.names = runtime.push(types["string[]"], { "a" })
        state.sees = runtime.push(types.LayerMask, -2)
        state.counts = runtime.push(types["string|int"], { { "a", 1 } })
        state.seen = runtime.push(types["int{}"], { 4 })
        state.when = runtime.push(types.DateTime, { text = "2024-02-29T00:00:00.0000000" })
        local text = assert(stow:encode(state))
        start()
        types = runtime.types
        local loaded = assert(stow:decode(text))
        assert.are.equal(runtime.push(types.Mood, 200), loaded.mood)
        assert.are.equal(-2, runtime.check(types.LayerMask, loaded.sees))
        assert.are.same({ { "a", 1 } }, runtime.check(types["string|int"], loaded.counts))
        assert.are.same({ 200 }, runtime.check(types["Mood<>"], loaded.moods))
        assert.are.same({ "a" }, runtime.check(types["string[]"], loaded.names))
        assert.are.equal(text, stow:encode(loaded))
      end)

      it("are put back in place by an undo, if they are lists or masks", function()
        local types, history = runtime.types, stow:history()
        local moods, sees = runtime.push(types["Mood<>"], { 200 }), runtime.push(types.LayerMask, 2)
        local state = { moods = moods, sees = sees }
        assert(history:record("play", state))
        moods:Clear()
        sees.value = 1
        assert(history:undo())
        assert.is_true(rawequal(moods, state.moods) and rawequal(sees, state.sees))
        assert.are.same({ { 200 }, 2 }, { runtime.check(types["Mood<>"], moods), sees.value })
      end)

      it("may be the enum in a field of a Lua class", function()
        local Npc, angry = {}, runtime.push(runtime.types.Mood, 200)
        stow:class(
          "Npc",
          Npc,
          { fields = { { "mood", "enum", values = { Calm = 0, Angry = 200 } } } }
        )
        local text = assert(stow:encode { setmetatable({ mood = angry }, Npc) })
        assert.are.equal(angry, assert(stow:decode(text))[1].mood)
      end)
    end

    it("take a new size in place, if they are bounds", function()
      local bounds = runtime.push(runtime.types.Bounds, { center = vector(0), size = vector(0) })
      assert(stow:decode_into(bounds, cjson.encode { size = vector(4) }))
      assert.are.same(vector(4), runtime.check(runtime.types.Bounds, bounds).size)
    end)
  end)

  describe("a stock converter that needs " .. binding, function()
    before_each(start)

    it("keeps a Light's cookie oblong", function()
      local light = plain("Light", { cookieSize = 4, cookieSize2D = { x = 4, y = 4 } })
      assert.are.same({ cookieSize = 4 }, stored(light))
      assert(
        load(light, stored(plain("Light", { cookieSize = 4, cookieSize2D = { x = 4, y = 8 } })))
      )
      assert.are.same({ x = 4, y = 8 }, light.cookieSize2D)
    end)

    it("activates a GameObject", function()
      local door = plain("GameObject", { name = "", layer = 0, activeSelf = false })
      assert(load(door, { name = "door", layer = 3, active = true }))
      assert.are.same({ name = "door", layer = 3, active = true }, stored(door))
    end)

    it("stores a Rigidbody under Unity 6's names, and moves no kinematic one", function()
      local body = plain("Rigidbody", { drag = 0, isKinematic = false, velocity = vector(0) })
      local data = { linearDamping = 2, isKinematic = false, linearVelocity = vector(1) }
      assert(load(body, data))
      assert.are.same(data, stored(body))
      assert(load(body, { isKinematic = true, linearVelocity = vector(5) }))
      assert.are.same(vector(1), body.velocity)
    end)

    it("gives a Rigidbody2D no velocity if it is static, and no mass if it computes one", function()
      for speed, without in pairs { linearVelocity = {}, velocity = { "linearVelocity" } } do
        start(nil, without)
        local body = plain("Rigidbody2D", { bodyType = 0, mass = 1, constraints = 0 })
        local data = { bodyType = "Kinematic", useAutoMass = false, mass = 2 }
        data.constraints, data.linearVelocity = "FreezePositionY, FreezeRotation", { x = 1, y = 2 }
        assert(load(body, data))
        assert.are.same(data, stored(body))
        assert(load(body, { bodyType = "Static", linearVelocity = { x = 5, y = 5 } }))
        assert(load(body, { useAutoMass = true, mass = 9 }))
        assert.are.same({ { x = 1, y = 2 }, 2, 6 }, { body[speed], body.mass, body.constraints })
      end
    end)

    it("stores each path of a PolygonCollider2D, and puts them back after a failure", function()
      local a, b, c = { x = 1, y = 2 }, { x = 3, y = 4 }, { x = 5, y = 6 }
      local polygon = plain("PolygonCollider2D", { pathCount = 1, points = { c }, others = {} })
      local data = { paths = { { a }, { b, c } } }
      assert(load(polygon, data))
      assert.are.same({ { a }, { b, c } }, { polygon.points, polygon.others[1] })
      local state = { exposed(polygon), exposed(player()) }
      local text = stow:encode(state):gsub('"x":1', '"x":7'):gsub('"health":10', '"health":""')
      fails("FieldMapFailed", stow:decode_into(state, text))
      assert.are.same(data, stored(polygon))
    end)
  end)

  describe("a destroyed object under " .. binding, function()
    before_each(start)

    for name in ("Light Animator ParticleSystem Texture2D Player Marker"):gmatch("%w+") do
      it("fails the save of a " .. name .. " with its path, and a load into it", function()
        local object = plain(name, {})
        local userdata = exposed(object)
        runtime.destroyed[object] = true
        local message, details = fails("SerializationFailed", stow:encode { gone = userdata })
        assert.matches(name .. " has been destroyed", message)
        assert.matches("^%$%.gone", details.path)
        assert.matches("destroyed", (fails("FieldMapFailed", stow:decode_into(userdata, "{}"))))
      end)
    end

    it("is null where a member refers to it", function()
      local image = plain("Image", { sprite = plain("Sprite", { name = "Heart" }) })
      runtime.destroyed[image.sprite] = true
      assert.are.same({}, stored(image))
    end)
  end)
end
