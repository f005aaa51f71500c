local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"

local LEVELS = { Low = 0, High = 1 }

-- A field, and the initials of the policies that store it: default, unity and flax.
local FIELDS = {
  { "duf", { "public", "int" } },
  { "d", { "private", "int", access = "private" } },
  { "d", { "protected", "int", access = "protected" } },
  { "d", { "_underscored", "int" } },
  { "duf", { "marked", "int", access = "private", serialize = true } },
  { "", { "unmarked", "int", serialize = false } },
  { "", { "static", "int", static = true, serialize = true } },
  { "", { "const", "int", const = true } },
  { "d", { "readonly", "int", readonly = true, serialize = true } },
  { "df", { "property", "int", property = true } },
  { "df", { "marked_property", "int", property = true, access = "private", serialize = true } },
  { "duf", { "vector", "Vector3" } },
  { "duf", { "serializable", "Marked" } },
  { "df", { "not_serializable", "Unmarked" } },
  { "df", { "heir_of_serializable", "UnmarkedHeir" } },
  { "df", { "generic", "Generic" } },
  { "duf", { "concrete", "Concrete" } },
  { "df", { "abstract", "Abstract" } },
  { "d", { "no_converter", "Mystery" } },
  { "df", { "texture", "Texture2D" } },
  { "df", { "any", "any" } },
  { "df", { "map", "map", of = "int" } },
  { "df", { "datetime", "datetime" } },
  { "df", { "ref", "ref" } },
  { "df", { "asset", "asset" } },
  { "df", { "component", "Camera" } },
  { "duf", { "short_enum", "enum", values = LEVELS, underlying = "short" } },
  { "df", { "long_enum", "enum", values = LEVELS, underlying = "long" } },
  { "df", { "ulong_flags", "flags", values = LEVELS, underlying = "ulong" } },
}

local function declare_types(stow)
  stow:class("Marked", {}, { serializable = true })
  stow:class("Unmarked", {})
  stow:class("UnmarkedHeir", {}, { base = "Marked" })
  stow:class("Generic", {}, { serializable = true, generic = true })
  stow:class("Concrete", {}, { serializable = true, base = "Generic" })
  stow:class("Abstract", {}, { serializable = true, abstract = true })
end

local function as_list(field)
  local element = { field[2], of = field.of, values = field.values, underlying = field.underlying }
  local list = {}
  for key, value in pairs(field) do
    list[key] = value
  end
  list[2], list.of = "list", element
  return list
end

for _, policy in ipairs { "default", "unity", "flax" } do
  describe("the policy " .. policy, function()
    for _, row in ipairs(FIELDS) do
      local stored, field = row[1]:find(policy:sub(1, 1)) ~= nil, row[2]
      it((stored and "stores " or "leaves out ") .. field[1] .. ", alone and in a list", function()
        local stow = moonstow.new { policy = policy }
        declare_types(stow)
        for _, form in ipairs { field, as_list(field) } do
          stow:class("Owner", {}, { fields = { form } })
          assert.are.same({ stored and field[1] or nil }, stow:describe("Owner").fields)
          assert.are.equal(stored, stow:explain("Owner")[1].stored)
        end
      end)
    end
  end)
end

describe("under unity", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  local function class(name, declaration)
    return rules.class(stow, name, declaration)
  end

  local function asset(fields, members)
    return class("Asset", { policy = "unity", fields = fields })(members)
  end

  it("a nested class must be serializable", function()
    local plain, marked = class("Plain"), class("Marked", { serializable = true })
    local object = asset(
      { { "lost", "Plain" }, { "kept", "Marked" } },
      { lost = plain { n = 1 }, kept = marked { n = 2, _cache = 3 } }
    )
    assert.are.same({ kept = { n = 2 } }, rules.stored(stow, object))
  end)

  it("a concrete subclass of a generic class is stored with the generic's fields", function()
    local fields = { { "value", "int" } }
    local generic = class("Box", { serializable = true, generic = true, fields = fields })
    local concrete = class("IntBox", { serializable = true, base = "Box", fields = {} })
    local object = asset(
      { { "lost", "Box" }, { "kept", "IntBox" }, { "list", "list", of = "int" } },
      { lost = generic { value = 1 }, kept = concrete { value = 2 }, list = { 3 } }
    )
    assert.are.same({ kept = { value = 2 }, list = { 3 } }, rules.stored(stow, object))
  end)

  it("a subclass instance in a base's field is stored and loaded as the base", function()
    local _, Base = class("Base", { serializable = true, fields = { { "a", "int" } } })
    local heir, Heir =
      class("Heir", { serializable = true, base = "Base", fields = { { "b", "int" } } })
    local object = asset(
      { { "own", "Heir" }, { "sliced", "Base" }, { "all", "list", of = "Base" } },
      {
        own = heir { a = 1, b = 2 },
        sliced = heir { a = 3, b = 4 },
        all = { heir { a = 5, b = 6 } },
      }
    )
    local expected = { own = { a = 1, b = 2 }, sliced = { a = 3 }, all = { { a = 5 } } }
    assert.are.same(expected, rules.stored(stow, object))
    local copy = rules.reloaded(stow, object)
    assert.are.equal(Heir, getmetatable(copy.own))
    assert.are.equal(Base, getmetatable(copy.sliced))
    assert.are.equal(Base, getmetatable(copy.all[1]))
  end)

  it("a datetime and engine objects are neither written nor read", function()
    local object = asset(
      { { "when", "datetime" }, { "target", "ref" }, { "clips", "list", of = "asset" } },
      { when = 5, target = "live", clips = { "step" } }
    )
    assert.are.equal("{}", stow:encode(object))
    assert(stow:decode_into(object, '{"when":"2020-01-01T00:00:00Z","target":null,"clips":[]}'))
    assert.are.same({ when = 5, target = "live", clips = { "step" } }, object)
  end)

  it("enums over anything but byte and int need version 5.6", function()
    local fields = {}
    for i, underlying in ipairs { "byte", "int", "short", "uint", "long" } do
      fields[i] = { underlying, "enum", values = LEVELS, underlying = underlying }
    end
    for version, count in pairs { ["5.5.4p1"] = 2, ["5.6"] = 4, ["2022.3.1f1"] = 4 } do
      stow = moonstow.new { unity_version = version }
      assert.are.equal(count, #stow:describe(asset(fields)).fields)
    end
  end)

  it("a nested class follows its owner's policy unless it has its own", function()
    local fields = { { "secret", "int", access = "private" } }
    local follower = class("Follower", { serializable = true, fields = fields })
    local rebel = class("Rebel", { serializable = true, policy = "default", fields = fields })
    local object = asset(
      { { "a", "Follower" }, { "b", "Rebel" } },
      { a = follower { secret = 1 }, b = rebel { secret = 2 } }
    )
    assert.are.same({ a = {}, b = { secret = 2 } }, rules.stored(stow, object))
    assert.are.same({ secret = 1 }, rules.stored(stow, object.a))
  end)

  describe("an open behaviour", function()
    local mover, kept
    before_each(function()
      local Mover, Camera = {}, {}
      stow:bind("Mover", Mover, { base = "MonoBehaviour" })
      stow:bind("Camera", Camera)
      local camera, entity = setmetatable({}, Camera), { name = "door" }
      local marked = class("Marked", { serializable = true }) { n = 1 }
      kept = { speed = 2, stats = { hp = { 1, 2 } }, at = moonstow.Vector2(1, 2), marked = marked }
      kept.empty, kept.null = moonstow.json.array {}, { moonstow.json.null }
      mover = setmetatable({
        _private = 1,
        callback = print,
        file = io.stdout,
        camera = camera,
        cameras = { camera },
        texture = setmetatable({ isReadable = false }, { __name = "Texture2D" }),
        by_camera = { deep = { [camera] = true } },
        unmarked = class("Unmarked") { n = 1 },
        door = entity,
      }, Mover)
      for name, value in pairs(kept) do
        mover[name] = value
      end
    end)

    local function in_scene()
      local scene = stow:scene()
      scene:add("door", {}, { object = mover.door })
      scene:add("hero", { mover })
      return scene
    end

    it("stores its public data and nothing else", function()
      local names = {}
      for name in pairs(rules.stored(stow, in_scene()).objects.hero.Mover) do
        names[name] = kept[name] or "unexpected"
      end
      assert.are.same(kept, names)
    end)

    it("hands its policy on to the classes that it holds", function()
      kept.marked._cache = 2
      local data = rules.stored(stow, in_scene()).objects.hero.Mover
      assert.are.same({ ["$type"] = "Marked", n = 1 }, data.marked)
    end)

    it("merges, and leaves private members and engine objects alone", function()
      local camera = mover.camera
      assert(stow:decode_into(mover, '{"speed":5,"_private":9,"camera":{}}'))
      assert.are.same({ 5, 1 }, { mover.speed, mover._private })
      assert.are.equal(camera, mover.camera)
      assert.are.equal(kept.stats, mover.stats)
    end)
  end)
end)

describe("under flax", function()
  local stow
  before_each(function()
    stow = moonstow.new { policy = "flax" }
  end)

  it("an inherited member must be protected or public, unlike under unity", function()
    stow:class("Base", {}, {
      fields = {
        { "private", "int", access = "private", serialize = true },
        { "protected", "int", access = "protected", serialize = true },
      },
    })
    stow:class("Heir", {}, { base = "Base", fields = {} })
    assert.are.same({ "private", "protected" }, stow:describe("Base").fields)
    assert.are.same({ "protected" }, stow:describe("Heir").fields)
    assert.is_true(stow:explain("Heir", "unity")[1].stored)
  end)

  it("a load populates, so what the file lacks keeps its default", function()
    local new = rules.class(stow, "Lamp", { fields = { { "on", "bool" }, { "range", "int" } } })
    local lamp = assert(stow:decode_into(new { on = false, range = 5 }, '{"on":true}'))
    assert.are.same({ on = true, range = 5 }, lamp)
  end)

  it("a loop through ordinary objects is an error with its path", function()
    local new = rules.class(stow, "Node", { fields = { { "next", "Node" } } })
    local node = new()
    node.next = new { next = node }
    assert.are.equal("$.next.next", select(2, fails("SerializationFailed", stow:encode(node))).path)
  end)

  it("scene objects are inline ids, and may form loops", function()
    local new = rules.class(stow, "Follow", { behaviour = true, fields = { { "target", "ref" } } })
    local scene, cat, mouse, id = stow:scene(), {}, {}, moonstow.guid()
    local chasing = new { target = mouse }
    scene:add("cat", { chasing }, { object = cat })
    scene:add(id, { new { target = cat } }, { object = mouse })
    assert.are.equal(id, rules.stored(stow, scene).objects.cat.Follow.target)
    local text = assert(stow:encode(scene))
    chasing.target = nil
    assert(stow:decode_into(scene, text))
    assert.are.equal(mouse, chasing.target)
  end)

  it("an open class stores its public members whose types have converters", function()
    local new = rules.class(stow, "Lamp")
    local lamp = new { on = true, _age = 1, file = io.stdout, hooks = { print }, bulb = new() }
    local data = rules.stored(stow, lamp)
    assert.are.same({ on = true, bulb = { ["$type"] = "Lamp" } }, data)
  end)
end)

describe("explain", function()
  it("gives the reason for each field under any policy", function()
    local stow = moonstow.new()
    stow:class("Hero", {}, { fields = { { "hp", "int" }, { "born", "datetime" } } })
    assert.are.same({
      { name = "hp", stored = true, reason = "the unity policy stores it" },
      { name = "born", stored = false, reason = "a datetime is not serializable" },
    }, stow:explain("Hero", "unity"))
    rules.contains(fails("InvalidArgument", stow:explain("Hero", "untiy")), "did you mean 'unity'?")
    rules.contains(fails("TypeUnavailable", stow:explain("Heor")), "did you mean 'Hero'?")
  end)

  it("goes through the members of an open class's instance", function()
    local stow = moonstow.new()
    local hero = rules.class(stow, "Hero", { skip = "sprite" }) { _seed = 1, hp = 2, sprite = 3 }
    assert.are.same({
      { name = "_seed", stored = false, reason = "it is private" },
      { name = "hp", stored = true, reason = "the flax policy stores it" },
      { name = "sprite", stored = false, reason = "it is listed in skip" },
    }, stow:explain(hero, "flax"))
  end)
end)
