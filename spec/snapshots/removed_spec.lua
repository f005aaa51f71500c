-- What has been taken out of a scene, and lives on as data, such as an item that was picked up.
local moonstow = require "moonstow"

local Coin = {}

for sort, metatable in pairs { ["an instance"] = Coin, ["a plain table"] = false } do
  describe(sort .. " that has left its scene", function()
    local stow, scene, coin, state, history

    local function new_coin(worth)
      return setmetatable({ worth = worth }, metatable or nil)
    end

    before_each(function()
      stow, coin = moonstow.new(), new_coin(1)
      stow:class("Coin", Coin, { fields = { { "worth", "int" }, { "mark", "any" } } })
      scene = stow:scene {
        spawn = function()
          return { Coin = coin }
        end,
      }
      scene:add("a", { Coin = coin })
      state, history = { scene = scene, bag = { coin } }, stow:history()
    end)

    local function is_rewound()
      assert(history:record("spend", state))
      coin.worth, coin.mark = 2, "bitten"
      assert(history:undo())
      return coin.worth == 1 and coin.mark == nil
    end

    it("is state once its object has been removed", function()
      scene:remove("a")
      assert.is_true(is_rewound())
      assert(history:redo())
      assert.are.same({ worth = 2, mark = "bitten" }, coin)
    end)

    it("is state once it has been taken out of its object's table", function()
      scene:get("a").Coin = nil
      assert.is_true(is_rewound())
    end)

    it("is only pointed at if its object has been destroyed", function()
      scene:destroy("a")
      assert.is_false(is_rewound())
    end)

    it("is redone, though it has joined a scene that was not recorded", function()
      scene:remove("a")
      assert(history:record("drop", state.bag))
      scene:add("b", { Coin = coin })
      coin.worth = 2
      assert(history:undo())
      assert.are.equal(1, coin.worth)
      assert(history:redo())
      assert.are.equal(2, coin.worth)
    end)

    it("takes the state of the object that a pool hands it out for", function()
      scene:remove("a")
      scene:add("b", { Coin = new_coin(5) })
      assert(history:record("destroy", state))
      scene:destroy("b")
      assert(history:undo())
      assert.are.equal(coin, scene:get("b").Coin)
      assert.are.equal(5, coin.worth)
    end)
  end)
end

describe("an undo", function()
  it("does not read a component that the game has removed and freed since", function()
    local stow, Door = moonstow.new(), {}
    local function angle_of(door)
      return door.hinge.angle
    end
    local function turn(door, angle)
      door.hinge.angle = angle
    end
    local function new_door(angle)
      return { setmetatable({ hinge = { angle = angle } }, Door) }
    end
    stow:class("Door", Door, { fields = { { "angle", "int", get = angle_of, set = turn } } })
    local scene, history = stow:scene { spawn = new_door }, stow:history()
    local components = new_door(5)
    scene:add("a", components)
    assert(history:record("remove", scene))
    scene:remove("a")
    components[1].hinge = nil
    assert(history:undo())
    assert.are.equal(5, scene:get("a")[1].hinge.angle)
  end)
end)
