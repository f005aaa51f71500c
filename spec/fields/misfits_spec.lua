local fails = require "spec.support.fails"
local moonstow = require "moonstow"

describe("a field that no object has", function()
  local stow, Door

  local function declare(declaration)
    stow, Door = moonstow.new(), {}
    stow:class("Door", Door, declaration)
  end

  local function door(members)
    return setmetatable(members, Door)
  end

  it("fails the save if a member differs only in case, underscores or order", function()
    for _, name in ipairs { "is_opne", "isOpen", "IS_OPEN", "_is_open", "open_is" } do
      declare { fields = { { "angle", "float" }, { name, "bool" } } }
      local doors = {}
      for i = 1, 100 do
        doors[i] = door { angle = i, is_open = i == 77 or nil }
      end
      for _ = 1, 2 do
        local message = fails("SerializationFailed", stow:encode(doors))
        assert.matches(("no Door has the field '%s'; did you mean 'is_open'"):format(name), message)
      end
    end
  end)

  it("fails it in a converter, a base and a patch too", function()
    declare { fields = {} }
    stow:register { patch = "Door", fields = { { "Rune", "string" } } }
    fails("SerializationFailed", stow:encode(door { rune = "x" }))
    stow:register { type = "Key", fields = { { "uess", "int" } } }
    fails("SerializationFailed", stow:encode({ uses = 1 }, { type = "Key" }))
    stow:class("Gate", Door, { base = "Lock", fields = {} })
    stow:class("Lock", {}, { fields = { { "pisn", "list", of = "int" } } })
    fails("SerializationFailed", stow:encode(door { pins = { 1 } }))
  end)

  it("is no slip for a likeness, a method, a member of another kind, or other digits", function()
    declare { fields = { { "target", "any" }, { "left", "int" }, { "row12", "int" } } }
    assert(stow:encode(door { targets = {}, Target = print, felt = "soft", row21 = 1 }))
  end)

  it("is no slip for a member that is stored, or left out on purpose", function()
    declare {
      fields = {
        { "name", "string" },
        { "mean", "string" },
        { "amen", "string", serialize = false },
      },
      skip = { "_name" },
    }
    assert(stow:encode(door { mean = "a", amen = "b", _name = "c" }))
  end)

  it("is no slip if another object has it, also a subclass's or in an earlier save", function()
    declare { fields = { { "target", "string" } } }
    local Gate = {}
    stow:class("Gate", Gate, { base = "Door", fields = {} })
    assert(stow:encode { door { _target = "a" }, setmetatable({ target = "b" }, Gate) })
    declare { fields = { { "target", "string" } } }
    assert(stow:encode { door { _target = "a" }, door { target = "b" } })
    assert(stow:encode(door { _target = "a" }))
  end)

  it("is no slip if a getter or the metatable gives it", function()
    declare { fields = { { "hp", "int" }, { "mp", "int", get = function() end } } }
    function Door.__index(self, name)
      return rawget(self, "_" .. name)
    end
    assert(stow:encode(door { _hp = 1, _mp = 2 }))
  end)
end)

describe("a table with the name of a stock type", function()
  local function encode(name, members, prepare)
    local stow, Class = moonstow.new(), {}
    stow:bind(name, Class)
    if prepare then
      prepare(stow, Class)
    end
    return stow:encode { setmetatable(members, Class) }
  end

  it("is refused, with the cure, if it plainly is something else", function()
    for name, members in pairs {
      Camera = { zoom = 2, enabled = true },
      Light = { x = 1, y = 2, intensity = 1 },
      Image = { frames = {} },
      Animator = { frame = 1 },
      Rect = { x = 1, y = 2, width = 3, height = 4, r = 1, g = 1, b = 1, a = 1, zoom = 2 },
    } do
      assert.matches(
        "would lose '.*stow:class",
        (fails("SerializationFailed", encode(name, members)))
      )
    end
    local camera = setmetatable({ zoom = 2 }, { __name = "Camera" })
    fails("SerializationFailed", moonstow.new():encode { camera })
  end)

  it("is saved if it is a stand-in with further members, or has nothing to lose", function()
    assert(encode("Camera", { fieldOfView = 60, tag = "Main", aspect = 1, pixelWidth = 4, id = 7 }))
    assert(encode("Color", { r = 1, g = 0, b = 0, a = 1, name = "red", h = 0, s = 1, v = 1 }))
    assert(encode("Animator", { layerCount = 0, speed = 1 }))
    assert(encode("Camera", { name = "main", render = print }))
  end)

  it("is saved once it is a class, or has a converter", function()
    assert.matches(
      "zoom",
      encode("Camera", { zoom = 2 }, function(stow, Class)
        stow:class("Camera", Class)
      end)
    )
    assert.matches(
      "zoom",
      encode("Camera", { zoom = 2 }, function(stow)
        stow:register { type = "Camera", extends = "Camera", fields = { { "zoom", "int" } } }
      end)
    )
  end)
end)
