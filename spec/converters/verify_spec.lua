local moonstow = require "moonstow"

describe("stow:verify", function()
  local stow, Door
  before_each(function()
    stow, Door = moonstow.new(), {}
    stow:register { type = "Door", metatable = Door, fields = { { "open", "bool" } } }
  end)

  local function losses_of(value)
    local lines = {}
    for i, loss in ipairs(stow:verify(value)) do
      lines[i] = loss.path .. ": " .. loss.message
    end
    return lines
  end

  it("finds nothing in data that comes back", function()
    local key = { 1 }
    local data =
      { 0 / 0, [key] = key, at = moonstow.Vector3(1, 2, 3), list = moonstow.json.array() }
    data.self = data
    assert.are.same({}, losses_of(data))
  end)

  it(
    "lists what a component's converter leaves out, wherever it is, and changes nothing",
    function()
      local door = setmetatable({ open = true, code = "1234" }, Door)
      local scene = stow:scene()
      assert.are.same({ '$.code: "1234" would come back as nil' }, losses_of(door))
      assert.are.same(
        { '$.doors[1].code: "1234" would come back as nil' },
        losses_of { doors = { door } }
      )
      scene:add("gate", { door })
      assert.are.same(
        { '$.objects.gate.Door.code: "1234" would come back as nil' },
        losses_of(scene)
      )
      assert.are.same({ open = true, code = "1234" }, door)
    end
  )

  it("finds a wrong value, a lost metatable and lost sharing", function()
    local Bag = {}
    stow:register {
      type = "Bag",
      metatable = Bag,
      write = function(bag)
        return { weight = math.floor(bag.weight), count = #bag.items }
      end,
      read = function(data)
        return { weight = data.weight, items = { data.count } }
      end,
    }
    local items = { 1 }
    assert.are.same({
      "$.bag: would come back without a metatable",
      "$.bag.items: is shared, and would come back as a copy",
      "$.bag.weight: 2.5 would come back as 2",
    }, losses_of { all = items, bag = setmetatable({ weight = 2.5, items = items }, Bag) })
  end)

  it("gives a failure with its path", function()
    assert.are.equal("$.on_hit", stow:verify({ on_hit = function() end })[1].path)
  end)

  it("leaves the tables of an anchor in place", function()
    local bag = {}
    local state = stow:anchor("state", { bag = bag })
    assert.are.same({}, losses_of { state })
    assert.truthy(losses_of(state)[1]:find("an anchor loads in place"))
    assert.is_true(state.bag == bag)
  end)
end)
