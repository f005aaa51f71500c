local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local rules = require "spec.support.rules"

local script = rules.script

describe("the winning converter", function()
  local folder
  before_each(function()
    folder = new_folder()
  end)
  after_each(function()
    folder:remove()
  end)

  local function engine(files, host)
    for name, text in pairs(files) do
      folder:write(name, text)
    end
    return moonstow.new { converters = { folder.root }, host = host }
  end

  local function ints(type_name, name, keys)
    local converter = keys or {}
    converter.type, converter.fields = type_name, { { name, "int" } }
    return converter
  end

  it("is dev over module over core, whatever the priorities", function()
    local stow = engine {
      ["a.lua"] = script("Camera", "dev", "priority = -5"),
      ["mod/module.lua"] = 'return { id = "studio.rpg" }',
      ["mod/deep/camera.lua"] = script("Camera", "mod", "priority = 100"),
    }
    assert.are.same({ dev = 1 }, rules.stored(stow, { dev = 1, mod = 2 }, { type = "Camera" }))
    assert.are.same({
      type = "Camera",
      module = "dev",
      script = folder:path("a.lua"),
      fields = { "dev" },
      shadows = {
        { type = "Camera", module = "studio.rpg", script = folder:path("mod/deep/camera.lua") },
        { type = "Camera", module = "core", script = "converters/core/camera.lua" },
      },
    }, stow:describe("Camera"))
  end)

  it("has the higher priority within a layer, and then was loaded last", function()
    local stow = engine {
      ["a.lua"] = script("High", "a", "priority = 1"),
      ["b.lua"] = script("High", "b"),
      ["c.lua"] = script("Last", "c"),
      ["d.lua"] = script("Last", "d"),
    }
    assert.are.same({ "a" }, stow:describe("High").fields)
    assert.are.same({ "d" }, stow:describe("Last").fields)
    stow:register(ints("Last", "registered"))
    folder:write("d.lua", script("Last", "edited"))
    assert(stow:reload())
    assert.are.same({ "registered" }, stow:describe("Last").fields)
  end)

  it("matches exactly unless it serves subclasses", function()
    local stow = moonstow.new()
    stow:bind("Cat", {}, { base = "Animal" })
    stow:register(ints("Animal", "legs"))
    assert.is_nil(stow:describe("Cat"))
    stow:register(ints("Animal", "age", { subclasses = true }))
    assert.are.same({ "age" }, stow:describe("Cat").fields)
  end)

  it("is the nearest type at equal priority, and a base at a higher one", function()
    local bases = { Cat = "Animal", Animal = "Thing", Thing = "Cat" }
    local stow = engine({}, {
      base_of = function(name)
        return bases[name]
      end,
    })
    stow:register(ints("Animal", "animal", { subclasses = true }))
    stow:register(ints("Thing", "thing", { subclasses = true }))
    assert.are.same({ "animal" }, stow:describe("Cat").fields)
    stow:register(ints("Thing", "first", { subclasses = true, priority = 1 }))
    assert.are.same({ "first" }, stow:describe("Cat").fields)
  end)

  it("is not changed by later edits to a registered table", function()
    local stow, converter = moonstow.new(), ints("Door", "width")
    stow:register(converter)
    converter.fields[1][1] = "height"
    assert.are.same({ "width" }, stow:describe("Door").fields)
  end)

  it("belongs to one engine", function()
    moonstow.new():register(ints("Door", "width"))
    assert.is_nil(moonstow.new():describe("Door"))
  end)

  it("can change how vectors are stored, and bounds still load", function()
    local stow = moonstow.new()
    stow:register {
      type = "Vector3",
      write = function(vector)
        return { vector.x, vector.y, vector.z }
      end,
      read = function(data)
        return moonstow.Vector3(data[1], data[2], data[3])
      end,
    }
    local bounds = moonstow.Bounds(moonstow.Vector3(1, 2, 3), moonstow.Vector3(4, 5, 6))
    assert.are.same({ center = { 1, 2, 3 }, size = { 4, 5, 6 } }, rules.stored(stow, bounds))
    assert.are.equal(bounds, rules.reloaded(stow, bounds))
  end)

  it("can give a stock value type a getter, and it is still replaced on load", function()
    local stow, shared = moonstow.new(), moonstow.Vector2(1.5, 2)
    local function rounded(vector)
      return math.floor(vector.x)
    end
    stow:register {
      type = "Vector2",
      extends = "Vector2",
      fields = { { "x", "float", get = rounded } },
    }
    assert.are.equal(moonstow.Vector2(1, 2), rules.reloaded(stow, shared))
    local box = assert(
      stow:decode_into({ size = shared }, '{"size":{"x":7,"y":8}}', { type = "BoxCollider2D" })
    )
    assert.are.same({ 7, 1.5 }, { box.size.x, shared.x })
  end)

  describe("with extends", function()
    it("starts from the other type's fields, and replaces them in place", function()
      local stow = engine {
        ["a.lua"] = [[return { type = "Boss", extends = "Enemy", fields = {
          { "phase", "int" }, { "hp", "float" }, { "xp", "int", serialize = false } } }]],
        ["b.lua"] = script("Enemy", "hp, xp, gold"),
      }
      local boss = { hp = 1.5, xp = 2, gold = 3, phase = 4 }
      assert.are.equal('{"hp":1.5,"gold":3,"phase":4}', stow:encode(boss, { type = "Boss" }))
    end)

    it("of its own type builds on each converter that it shadows", function()
      local stow = moonstow.new()
      stow:register(ints("CanvasGroup", "first", { extends = "CanvasGroup" }))
      stow:register(ints("CanvasGroup", "second", { extends = "CanvasGroup" }))
      assert.are.same(
        { "alpha", "interactable", "blocksRaycasts", "first", "second" },
        stow:describe("CanvasGroup").fields
      )
    end)

    it("keeps `create` for the same type only, and runs both after_load", function()
      local stow, calls = moonstow.new(), {}
      local function note(word)
        return function()
          calls[#calls + 1] = word
          return {}
        end
      end
      stow:register(ints("Door", "a", { create = note("create"), after_load = note("first") }))
      stow:register(ints("Door", "b", { extends = "Door", after_load = note("second") }))
      stow:register { type = "Gate", extends = "Door" }
      assert.are.same({ a = 1, b = 2 }, (stow:decode('{"a":1,"b":2}', { type = "Door" })))
      assert.are.same({ "create", "first", "second" }, calls)
      fails("FieldMapFailed", stow:decode("{}", { type = "Gate" }))
    end)

    it("gives a write and read converter another name, but no fields", function()
      local stow = moonstow.new()
      stow:register { type = "Portrait", extends = "Texture2D" }
      local texture = { width = 1, height = 1, format = "R8", pixels = "x" }
      assert.are.equal(1, rules.stored(stow, texture, { type = "Portrait" }).width)
      local wider = ints("Texture2D", "wrap", { extends = "Texture2D" })
      rules.raises("cannot add fields to Texture2D", stow.register, stow, wider)
    end)

    it("leaves a stock module working when a class takes the name of its base", function()
      local stow = moonstow.new()
      local before = stow:describe("BoxCollider")
      stow:class("Collider", {})
      assert.are.same(before, stow:describe("BoxCollider"))
    end)
  end)
end)

describe("an object's type", function()
  local function named(stow, object)
    return (stow:describe(object) or {}).type
  end

  it("comes from its binding, the host, its __name, and then a match", function()
    local stow = moonstow.new {
      host = {
        type_of = function(object)
          return object.host_type
        end,
      },
    }
    for _, name in ipairs { "Bound", "Hosted", "Named" } do
      stow:register { type = name, fields = {} }
    end
    stow:register {
      type = "Matched",
      fields = {},
      match = function(object)
        return object.inner.flag
      end,
    }
    local bound, with_name = { __name = "Named" }, { __name = "Named" }
    stow:bind("Bound", bound)
    local object = { host_type = "Hosted", inner = { flag = true } }
    assert.are.equal("Bound", named(stow, setmetatable(object, bound)))
    assert.are.equal("Hosted", named(stow, setmetatable(object, with_name)))
    object.host_type = nil
    assert.are.equal("Named", named(stow, object))
    assert.are.equal("Matched", named(stow, setmetatable(object, nil)))
    assert.is_nil(named(stow, {}))
  end)

  it("is found behind __metatable, and stays bound when its converter is overridden", function()
    local stow, hidden = moonstow.new(), { __metatable = "locked" }
    stow:register { type = "Door", metatable = hidden, fields = {} }
    stow:register { type = "Door", fields = { { "width", "int" } } }
    assert.are.same({ width = 2 }, rules.stored(stow, setmetatable({ width = 2 }, hidden)))
  end)

  it("shows the fields that the object lacks", function()
    local stow, door = moonstow.new(), { __index = { getHeight = print } }
    stow:register {
      type = "Door",
      metatable = door,
      fields = { { "widht", "int" }, { "open", "bool" }, { "height", "int", get = "getHeight" } },
    }
    local object = setmetatable({ width = 2, open = false }, door)
    assert.are.same({ "widht" }, stow:describe(object).missing)
  end)
end)

describe("modules", function()
  local function has(type_name, options)
    return moonstow.new(options):describe(type_name) ~= nil
  end

  it("are all present unless the host lists its packages", function()
    assert.is_true(has("Slider"))
    assert.is_false(has("Slider", { host = { packages = {} } }))
    assert.is_true(has("Camera", { host = { packages = {} } }))
  end)

  it("need any one of their alternatives, at a version compared by number", function()
    local function has_text(packages)
      return has("TextMeshProUGUI", { host = { packages = packages } })
    end
    assert.is_true(has_text { ["com.unity.textmeshpro"] = "3.0.6" })
    assert.is_true(has_text { ["com.unity.ugui"] = "2.0.0" })
    assert.is_true(has_text { ["com.unity.ugui"] = "10.1" })
    assert.is_false(has_text { ["com.unity.ugui"] = "1.99.0" })
  end)

  it("can be turned off by their right name", function()
    assert.is_false(has("Slider", { modules = { ugui = false } }))
    assert.is_true(has("Animator", { modules = { ugui = false } }))
    rules.raises(
      "unknown module 'ugiu'; did you mean 'ugui'?",
      has,
      "",
      { modules = { ugiu = false } }
    )
    rules.raises("expected boolean", has, "", { modules = { ugui = "no" } })
    rules.raises("cannot be turned off", has, "", { modules = { core = false } })
  end)

  it("take with them the converters that extend their types", function()
    local stow = moonstow.new { modules = { ugui = false } }
    stow:register { type = "Slider", extends = "Slider", fields = { { "tint", "Color" } } }
    stow:register { type = "Knob", extends = "Slider" }
    stow:register { type = "Dial", extends = "Knob" }
    assert.is_nil(stow:describe("Slider"))
    assert.is_nil(stow:describe("Dial"))
    rules.contains(fails("TypeUnavailable", stow:encode({}, { type = "Knob" })), "ugui")
  end)

  it("do not break the game when they are absent and their scripts raise", function()
    local folder = new_folder()
    finally(function()
      folder:remove()
    end)
    folder:write("net/module.lua", 'return { id = "net", needs = "sockets >= 1.2" }')
    folder:write("net/peer.lua", 'error("no sockets")')
    folder:write("vr/module.lua", 'return { id = "vr", present = function() return false end }')
    folder:write("vr/hand.lua", "_G.hand_script_ran = true")
    folder:write("rig.lua", 'return { type = "Rig", fields = { { "hand", "vr.Hand" } } }')
    local options = { converters = { folder.root }, host = { packages = { sockets = "1.1" } } }
    assert.is_true(has("Rig", options))
    assert.is_nil(rawget(_G, "hand_script_ran"))
    options.host.packages.sockets = "1.2"
    rules.raises("peer.lua:1: no sockets", moonstow.new, options)
  end)
end)
