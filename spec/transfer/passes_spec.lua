-- What follows from building new objects first, and changing live ones last.
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"

describe("a load", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  for _, name in ipairs { "dice", "z_dice" } do
    it("restores a generator that `create` uses, if its anchor is " .. name, function()
      local dice, Shop = stow:anchor(name, { n = 1 }), {}
      local function new_shop()
        dice.n = dice.n + 1
        return setmetatable({ stock = dice.n }, Shop)
      end
      stow:class("Shop", Shop, { fields = { { "stock", "int" } }, create = new_shop })
      stow:anchor("world", { shop = new_shop() })
      assert(stow:decode(assert(stow:encode(stow:anchors()))))
      assert.are.equal(2, dice.n)
    end)
  end

  it("clears a member that holds the instance's own class, if the file lacks it", function()
    local Orc = {}
    stow:class("Orc", Orc)
    local boss = stow:anchor("boss", setmetatable({ hp = 5 }, Orc))
    local text = assert(stow:encode(stow:anchors()))
    boss.summons = Orc
    assert(stow:decode(text))
    assert.are.same({ hp = 5 }, boss)
  end)

  it("migrates old instances before it makes any, so `create` runs once for each", function()
    local Item, made = {}, 0
    local function create()
      made = made + 1
      return setmetatable({}, Item)
    end
    local function renamed(data)
      return { mass = data.weight }
    end
    local fields = { { "mass", "int" } }
    stow:class(
      "Item",
      Item,
      { fields = fields, create = create, version = 2, migrations = { renamed } }
    )
    local text = '[{"$type":"Item","$version":2,"mass":1},{"$type":"Item","weight":2}]'
    assert.are.same({ { mass = 1 }, { mass = 2 } }, (assert(stow:decode(text))))
    assert.are.equal(2, made)
  end)

  if _VERSION ~= "Lua 5.1" or jit then
    it("gives a setter a closure that can be called", function()
      local folder, Button = new_folder(), {}
      finally(function()
        folder:remove()
      end)
      folder:write("ui.lua", "return function(hero) return function() return hero.name end end")
      stow = moonstow.new { closures = { folder.root } }
      local function set(button, label)
        button.label, button.text = label, label()
      end
      stow:class("Button", Button, { fields = { { "label", "any", set = set } } })
      local button = setmetatable({ label = dofile(folder:path "ui.lua") { name = "Ada" } }, Button)
      assert.are.equal("Ada", assert(stow:decode(assert(stow:encode { button })))[1].text)
    end)
  end
end)
