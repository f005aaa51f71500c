-- What only a binding meets: C# scripts, older versions of Unity, and destroyed objects.
local cjson = require "cjson"
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local worlds = require "spec.support.worlds"

local plain = components.plain

local function vector(x)
  return { x = x, y = x + 1, z = x + 2 }
end

local function player(changes)
  local members = { health = 10, timer = 1, mood = 0, perks = 0, level = 1, gold = 0, speed = 1 }
  members.sees, members.zone = 0, { center = vector(0), size = vector(2) }
  members.cell, members.stamina = { x = 0, y = 0 }, { now = 1, max = 2, cell = { x = 0, y = 0 } }
  members.cache, members.limit, members.Score, members.initial = 1, 2, 3, 97
  for name, value in pairs(changes or {}) do
    members[name] = value
  end
  return plain("Player", members)
end

local SAVED = {
  health = 77,
  title = "Sir",
  mood = "Angry",
  perks = "Fast, Tough",
  level = 255,
  initial = 233,
  rooms = { { x = 1, y = 2, width = 3, height = 4 } },
  gold = 4294967296,
  speed = 0.5,
  sees = -2,
  zone = { center = vector(1), size = vector(4) },
  cell = { x = 3, y = -4 },
  blob = "AAEC",
  names = { "a", "b" },
  moods = { "Angry", "Calm" },
  path = { vector(1), vector(2) },
  bag = {
    { id = "p", count = 2, icon = cjson.null },
    { ["$type"] = "Game.Sword", id = "s", count = 1, edge = 0.5, icon = cjson.null },
  },
  curve = { keys = { { time = 1, value = 2 } } },
  held = { id = "new", count = 3 },
  stamina = { now = 5, max = 6, cell = { x = 7, y = 8 } },
  stats = { { now = 9, max = 10, cell = { x = 11, y = 12 }, bar = cjson.null } },
}

for _, binding in ipairs { "xlua", "tolua" } do
  local stow, runtime

  local function start(options, without)
    stow, runtime = worlds.unity(binding, options, without)
  end

  local function exposed(object)
    return runtime.push(runtime.class_of(object), object)
  end

  local function stored(object)
    return cjson.decode((assert(stow:encode(exposed(object)))))
  end

  local function load(object, data, options)
    return stow:decode_into(exposed(object), cjson.encode(data), options)
  end

  describe("the double of " .. binding, function()
    before_each(start)

    it("is beyond an engine with no binding", function()
      local light, bare = exposed(plain("Light", { type = 2 })), moonstow.new()
      assert.are.equal("userdata", type(light))
      assert.is_nil((bare:encode(light)))
      fails("SerializationFailed", bare:encode(light, { type = "Light" }))
    end)

    it("copies structs, counts from 0, and raises on an unknown assignment", function()
      local script = exposed(player { path = { vector(1) } })
      local light = exposed(plain("Light", { color = { r = 1, g = 1, b = 1, a = 1 } }))
      light.color.r = 0
      assert.are.equal(1, light.color.r)
      assert.is_false(pcall(function()
        light.glow = 1
      end))
      assert.are.equal(binding == "xlua", (pcall(function()
        return light.glow
      end)))
      assert.are.equal(binding == "xlua", (pcall(function()
        assert(script.path[0].x == 1 and script.path.Length == 1)
      end)))
    end)
  end)

  describe("a C# script under " .. binding, function()
    before_each(start)

    it("stores the fields that Unity would, and no others", function()
      local script = player { target = plain("Transform", {}), grid = { { 1 } }, secret = {} }
      local _, report = assert(load(script, SAVED))
      assert.are.same({}, report.warnings)
      assert.are.same(SAVED, stored(script))
      assert.are.same({ 77, 200, 3, 1 }, { script.health, script.mood, script.perks, script.timer })
      assert.are.same({ 200, 0 }, script.moods)
    end)

    it("keeps the references that its scene gave to what it holds", function()
      local icon = plain("Sprite", { name = "heart" })
      local script = player { held = plain("Item", { id = "old", count = 0, icon = icon }) }
      script.stamina.bar = icon
      assert(load(script, SAVED))
      assert.are.same(SAVED, stored(script))
      assert.are.equal(icon, script.held.icon)
      assert.are.equal(icon, script.stamina.bar)
    end)

    it("gives each of two places that share an object its own again", function()
      local item = plain("Item", { count = 0 })
      local script = player { bag = { item, item } }
      assert(load(script, { bag = { { count = 1 }, { count = 2 } } }))
      assert.are.same({ 1, 2 }, { script.bag[1].count, script.bag[2].count })
    end)

    it("gives no item the class of the one that was in its place", function()
      local script = player { bag = { plain("Sword", { count = 0, edge = 1 }) } }
      assert(load(script, { bag = { { count = 1 } } }))
      assert.are.same({ { count = 1, id = cjson.null, icon = cjson.null } }, stored(script).bag)
    end)

    it(
      "stores a gradient, a matrix, and a data class's collections, nullables and dates",
      function()
        local red = { r = 1, g = 0, b = 0, a = 1 }
        local data = { years = 1, spells = {}, pose = { m00 = 1, m03 = 2, m30 = 3, m33 = 4 } }
        data.glow = { mode = "Fixed", colorKeys = { { color = red, time = 0.5 } } }
        data.glow.alphaKeys = { { alpha = 0.25, time = 1 } }
        data.diary = { best = 12, when = "2024-02-29T01:02:03.0000004Z", worn = cjson.null }
        data.diary.counts = { keys = { "a", "b" }, values = { 2, 1 } }
        data.diary.seen = { items = { 4, 9 } }
        local mage = plain("Mage", { pose = { m00 = 0, m03 = 0, m30 = 0, m33 = 0 }, unsaved = {} })
        assert(load(mage, data))
        assert.are.same({ { "a", 2 }, { "b", 1 } }, { mage.diary.counts[1], mage.diary.counts[2] })
        mage.diary.counts, mage.diary.seen = { { "b", 1 }, { "a", 2 } }, { 9, 4 }
        assert.are.same(data, stored(mage))

        local other =
          { best = cjson.null, when = "1999-01-01T00:00:00.0000000", seen = { items = {} } }
        other.counts = { keys = { "z" }, values = { 5 } }
        fails("FieldMapFailed", load(mage, { diary = other, years = "x" }))
        assert.are.same(data, stored(mage))
        assert(load(mage, { diary = other }))
        other.worn = cjson.null
        assert.are.same(other, stored(mage).diary)
      end
    )

    it("has the very list that it had after a failed load", function()
      local script = player { moods = { 200 } }
      local moods = script.moods
      fails("FieldMapFailed", load(script, { moods = { "Calm", "Calm" }, title = 1 }))
      assert.are.equal(moods, script.moods)
      assert.are.same({ 200 }, moods)
    end)

    it(
      "has fields that are obsolete, of an interface, or of a class with no constructor",
      function()
        local shrine = plain("Shrine", { old = 1, seed = 0, relics = {} })
        local data = { old = 2, seed = 3, relics = { { age = 9 } } }
        data.effect = { ["$type"] = "Game.Relic", age = 4 }
        assert(load(shrine, data))
        assert.are.same(data, stored(shrine))
      end
    )

    if math.type and binding == "xlua" then
      it("keeps every bit of a ulong", function()
        local shrine = plain("Shrine", { old = 1, seed = 0 })
        assert(load(shrine, { seed = "18446744073709551615" }))
        assert.are.same({ -1, "18446744073709551615" }, { shrine.seed, stored(shrine).seed })
        fails("FieldMapFailed", load(shrine, { seed = "18446744073709551616" }))
      end)
    end

    it("uses a converter that has no `create`", function()
      stow:register { type = "Game.Secret", fields = { { "code", "int" } } }
      local script = player()
      assert(load(script, { secret = { code = 7 } }))
      assert.are.same({ code = 7 }, stored(script).secret)
    end)

    it("fails the save over a field that Unity would store and no converter can", function()
      local label = exposed(plain("Label", { style = {} }))
      assert.matches("GUIStyle has no converter", (fails("TypeUnavailable", stow:encode(label))))
    end)

    it("restores null, and fills in for one in a list as Unity does", function()
      local script = player { title = "Sir", held = plain("Item", { count = 0 }) }
      assert(stow:decode_into(exposed(script), stow:encode(exposed(player()))))
      assert.are.same({}, { script.title, script.held })
      assert.are.same({ "a", "", "c" }, stored(player { names = { "a", false, "c" } }).names)
    end)

    it("reads a field under its former name", function()
      local script = player()
      assert(load(script, { coins = 12 }))
      assert.are.equal(12, script.gold)
    end)

    for path, data in pairs {
      level = { level = 256 },
      health = { health = 2 ^ 31 },
      speed = { speed = 1e39 },
      mood = { mood = "Sad" },
      ["stamina.max"] = { stamina = { now = 9, max = -2 ^ 31 - 1 } },
    } do
      it("refuses what does not fit " .. path .. ", and rolls back", function()
        local script = player { held = plain("Item", { id = "old", count = 0 }), names = { "z" } }
        local before, file = stored(script), {}
        for name, value in pairs(SAVED) do
          file[name] = data[name] or value
        end
        local _, details = fails("FieldMapFailed", load(script, file))
        assert.are.equal("$." .. path, details.path)
        assert.are.same(before, stored(script))
      end)
    end

    it("lets a file make only the game's serializable types", function()
      assert.is_table(runtime.boxes[stow:decode('{"$type":"Game.Item","count":1}')])
      for _, name in ipairs { "System.Text.StringBuilder", "Game.Secret", "A`1[[B, C]]" } do
        fails("TypeUnavailable", stow:decode(cjson.encode { ["$type"] = name }))
      end
      fails("FieldMapFailed", stow:decode('{"$type":"Game.Player"}'))
    end)

    it("says which fields it leaves out, and which of a converter's it lacks", function()
      local reasons = {}
      for _, verdict in ipairs(stow:explain(exposed(player()))) do
        reasons[verdict.name] = verdict.reason
      end
      assert.matches("Game.Secret is not serializable", reasons.secret)
      stow:register { type = "Game.Player", fields = { { "timer", "int" }, { "tiemr", "int" } } }
      assert.are.same({ "tiemr" }, stow:describe(exposed(player())).missing)
    end)

    it("may have no fields, but is not a Lua table", function()
      assert.are.same({}, stored(plain("Marker", {})))
      fails("SerializationFailed", stow:encode({ own = 1 }, { type = "MonoBehaviour" }))
    end)

    it("is told before a save and after a load", function()
      local ledger, calls = plain("Ledger", {}), 0
      function ledger:OnBeforeSerialize()
        self.keys = { "fresh" }
      end
      function ledger.OnAfterDeserialize()
        calls = calls + 1
      end
      assert.are.same({ keys = { "fresh" } }, stored(ledger))
      fails("FieldMapFailed", load(ledger, { keys = 1 }))
      assert(load(ledger, { keys = { "old" } }))
      assert.are.same({ 1, { "old" } }, { calls, ledger.keys })
      local userdata = exposed(ledger)
      runtime.destroyed[ledger] = true
      assert.matches("destroyed", (fails("SerializationFailed", stow:encode(userdata))))
    end)

    it("can have a converter of its own, with private fields and properties", function()
      local Mood = { Calm = 0, Cross = 200 }
      local fields = { { "timer", "float" }, { "Score", "int" }, { "mood", "enum", values = Mood } }
      fields[4] = { "moods", "list", of = "enum", values = Mood }
      stow:register { type = "Game.Player", fields = fields }
      local script, data = player(), { timer = 4, Score = 5, mood = "Cross", moods = { "Cross" } }
      assert(load(script, data))
      assert.are.same(data, stored(script))
    end)

    it("is not taken for Unity's type of the same name, nor a Lua class for it", function()
      local lamp = runtime.push(runtime.types["global::Light"], { watts = 40 })
      assert.are.equal('[{"$type":"global::Light","watts":40}]', stow:encode { lamp })
      local Marker = {}
      stow:class("Game.Marker", Marker)
      local text = stow:encode { setmetatable({ _own = 1 }, Marker) }
      assert.are.same({ { _own = 1 } }, (stow:decode(text)))
    end)
  end)

  describe("a reference in a list's item under " .. binding, function()
    local sword, shield, script

    local function item(icon)
      return plain("Item", { count = 0, icon = icon })
    end

    local function assert_icons(first, second)
      assert.are.equal(first, script.bag[1].icon)
      assert.are.equal(second, script.bag[2].icon)
    end

    -- As another run would have marked them.
    local function from_another_run()
      return (stow:encode(exposed(script)):gsub("#%d+", "#1"))
    end

    before_each(function()
      start()
      sword, shield = plain("Sprite", { name = "icon" }), plain("Sprite", { name = "icon" })
      script, runtime.loaded = player { bag = { item(sword), item(shield) } }, { shield, sword }
    end)

    it("is the very object wherever the item lands, and as it was after a failed load", function()
      local data = stored(script)
      table.remove(script.bag, 1)
      fails("FieldMapFailed", load(script, { bag = data.bag, title = 1 }))
      assert.are.equal(shield, script.bag[1].icon)
      assert(load(script, data))
      assert_icons(sword, shield)
    end)

    it("goes by name in another run, and is null if nothing has that", function()
      sword.name, shield.name = "sword", "shield"
      local text = from_another_run()
      table.remove(script.bag, 1)
      assert(stow:decode_into(exposed(script), text))
      assert_icons(sword, shield)
      runtime.destroyed[sword], runtime.loaded = true, { shield }
      script.bag = { item(shield) }
      assert(stow:decode_into(exposed(script), text))
      assert_icons(nil, shield)
    end)

    it("is the item's own among namesakes of another run, or else fails the load", function()
      local text = from_another_run()
      assert(stow:decode_into(exposed(script), text))
      assert_icons(sword, shield)
      script.bag = {}
      local message, details = fails("FieldMapFailed", stow:decode_into(exposed(script), text))
      assert.matches("several loaded Sprite objects are named 'icon'", message)
      assert.are.same({ "$.bag[1].icon", {} }, { details.path, script.bag })
    end)

    it("may be in a list, with nulls, or in a dictionary's value", function()
      local mage = plain("Mage", { years = 0 })
      mage.spells = { plain("Spell", { frames = { sword, false } }) }
      mage.spells[2] = plain("Spell", { frames = { shield } })
      mage.diary = plain("Diary", { worn = { { "arm", item(shield) } } })
      local data, frames = stored(mage), mage.spells[2].frames
      table.remove(mage.spells, 1)
      fails("FieldMapFailed", load(mage, { spells = data.spells, years = "x" }))
      assert.are.equal(frames, mage.spells[1].frames)
      assert(load(mage, data))
      assert.are.equal(sword, mage.spells[1].frames[1])
      assert.is_false(mage.spells[1].frames[2])
      assert.are.equal(shield, mage.spells[2].frames[1])
      assert.are.equal(shield, mage.diary.worn[1][2].icon)
    end)
  end)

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

  describe("an older Unity under " .. binding, function()
    local NEWER = { "includeLayers", "excludeLayers", "providesContacts", "compositeOperation" }

    it("loads a save from a newer one, and saves what it has", function()
      for _, name in ipairs { "BoxCollider", "BoxCollider2D" } do
        start()
        local members = { isTrigger = true, includeLayers = 5, compositeOperation = "Flip" }
        members.providesContacts, members.excludeLayers = true, 1
        local data = stored(plain(name, members))
        assert.are.equal(5, data.includeLayers)
        start(nil, NEWER)
        local old = plain(name, { isTrigger = false })
        assert(load(old, data))
        assert.are.same({ isTrigger = true }, old)
        assert.are.same({ isTrigger = true }, stored(old))
      end
    end)

    it("finds a PhysicMaterial", function()
      start(nil, { "UnityEngine.PhysicsMaterial" })
      function runtime.resources(name, type_name)
        return name .. " " .. type_name
      end
      local box = plain("BoxCollider", {})
      assert(load(box, { sharedMaterial = "Ice" }))
      assert.are.equal("Ice UnityEngine.PhysicMaterial", box.sharedMaterial)
    end)

    it("resizes a texture, which keeps having mip levels", function()
      local file = moonstow.new():encode(moonstow.Texture2D(3, 2, "R8", "abcdef"))
      for _, without in ipairs { {}, { "Reinitialize" } } do
        start(nil, without)
        local texture = plain("Texture2D", { width = 4, height = 4, format = 63, mipmapCount = 3 })
        texture.pixels = ("x"):rep(16)
        assert(stow:decode_into(exposed(texture), file))
        assert.are.same({ "abcdef", 2 }, { texture.pixels, texture.mipmapCount })
        assert.are.equal(file, stow:encode(exposed(texture)))
      end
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

  describe("the host hooks of " .. binding, function()
    it("are Unity's unless the game gives its own", function()
      local source = plain("AudioSource", { isPlaying = false, time = 0 })
      start()
      runtime.is_playing = false
      assert(load(source, { isPlaying = true }))
      assert.is_false(source.isPlaying)
      start {
        host = {
          is_playing = os.time,
          find_asset = function()
            return runtime.push(runtime.types.AudioClip, "Own")
          end,
        },
      }
      runtime.is_playing = false
      assert(load(source, { isPlaying = true, clip = "Theme" }))
      assert.are.same({ true, "Own" }, { source.isPlaying, source.clip })
    end)
  end)
end

describe("tolua", function()
  it("names a type whose method it has not wrapped", function()
    local stow, runtime = worlds.unity "tolua"
    table.insert(runtime.unwrapped, "Toggle")
    local toggle = plain("Toggle", { isOn = false })
    local userdata = runtime.push(runtime.types.Toggle, toggle)
    local message = fails("FieldMapFailed", stow:decode_into(userdata, '{"isOn":true}'))
    assert.matches("UnityEngine.UI.Toggle.SetIsOnWithoutNotify; add the type", message, 1, true)
    assert.is_false(toggle.isOn)
  end)

  it("fails the save of an object that Lua has had destroyed, and so detached", function()
    local stow, runtime = worlds.unity "tolua"
    for _, object in ipairs { plain("Light", {}), player() } do
      local userdata = runtime.push(runtime.class_of(object), object)
      runtime.boxes[userdata].value = nil
      assert.matches("destroyed", (fails("SerializationFailed", stow:encode { userdata })))
    end
  end)
end)

describe("a game's own binding", function()
  local SCRIPT = [[
    local binding = {}
    function binding.type_of(object) return type(object) == "table" and object.Class or nil end
    function binding.get(object, name) return object["m_" .. name] end
    function binding.set(object, name, value) object["m_" .. name] = value end
    return binding
  ]]

  it("is a script, however an editor saved it", function()
    local folder = new_folder()
    for _, text in ipairs { SCRIPT, "\239\187\191" .. SCRIPT:gsub("\n", "\r\n") } do
      local stow = moonstow.new { binding = folder:write("engine.lua", text) }
      local group = setmetatable({ Class = "CanvasGroup", m_alpha = 1 }, {})
      assert(stow:decode_into(group, '{"alpha":0.5}'))
      assert.are.same({ 0.5, '{"alpha":0.5}' }, { group.m_alpha, stow:encode(group) })
    end
    local path = folder:write("bad.lua", "return {\n  type_of = print,\n  bases_of = print,\n}")
    local _, message = pcall(moonstow.new, { binding = path })
    assert.matches("bad.lua:3: .*did you mean 'base_of'", message)
    folder:remove()
  end)

  for complaint, binding in pairs {
    ["did you mean 'xlua'"] = "xLua",
    ["not xLua's"] = "xlua",
    ["not tolua's"] = "tolua",
    ["needs 'type_of'"] = {},
    ["need each other"] = { type_of = print, get_pixels = print },
    ["expected string or table"] = true,
  } do
    it("is refused, saying " .. complaint, function()
      assert.error_matches(function()
        moonstow.new { binding = binding }
      end, complaint)
    end)
  end
end)
