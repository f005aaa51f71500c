-- What a save of a part of a game keeps of the values that the program holds.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local support = require "spec.support.program"

local it_with_closures = support.it_with_closures

local function saved(stow)
  return assert(stow:encode(stow:anchors()))
end

local function with_variables(G)
  local stow = moonstow.new()
  stow:anchor("globals", G, { variables = true })
  return stow
end

describe("a scanned table", function()
  local function start()
    local G, stow = { player = { hp = 10 }, state = {} }, moonstow.new()
    stow:anchor("state", G.state)
    stow:resources("G", G)
    return stow, G
  end

  it("that has changed is stored and refilled", function()
    local stow, G = start()
    G.state.hero, G.player.hp = G.player, 3
    local other, H = start()
    assert(other:decode(saved(stow)))
    assert.is_true(H.state.hero == H.player and H.player.hp == 3)
  end)

  it("is found without the scratch variable that held it, and after its alias has moved", function()
    local function boot(alias)
      local G, stow = { kinds = { orc = { hp = 5 }, elf = { hp = 3 } } }, moonstow.new()
      G.current = G.kinds[alias]
      stow:resources("G", G)
      return stow, G
    end
    local stow, G = boot "orc"
    local text = assert(stow:encode { G.kinds.orc })
    for _, alias in ipairs { "none", "elf" } do
      stow, G = boot(alias)
      assert.are.equal(G.kinds.orc, assert(stow:decode(text))[1])
    end
  end)

  it("is not taken for one that another scan gives the same path", function()
    local G, mod, stow = { mods = { sword = { 1 } } }, { sword = { 99 } }, moonstow.new()
    stow:resources("G", G)
    stow:resources("G.mods", mod)
    local loaded = assert(stow:decode(assert(stow:encode { G.mods.sword, mod.sword })))
    assert.is_true(loaded[1] == G.mods.sword and loaded[2] == mod.sword)
  end)

  it("at the end of a long chain has a name", function()
    local first, stow = {}, moonstow.new()
    local last = first
    for _ = 1, 20000 do
      last.next = {}
      last = last.next
    end
    stow:resources("list", first)
    assert.is_true(last == assert(stow:decode(assert(stow:encode { last })))[1])
  end)
end)

describe("an anchor", function()
  it("that held a table of the program's holds the same after a load", function()
    local G, stow = { states = { menu = { title = "Menu" } } }, moonstow.new()
    G.current = G.states.menu
    stow:anchor("globals", G, { only = { "current" } })
    stow:resources("G", G)
    assert(stow:decode(saved(stow)))
    assert.are.equal(G.states.menu, G.current)
  end)

  it("gets its metatable back", function()
    local states, stow = { idle = { name = "idle" }, run = { name = "run" } }, moonstow.new()
    local player = stow:anchor("player", setmetatable({}, states.idle))
    stow:resources("states", states)
    setmetatable(player, states.run)
    local text = saved(stow)
    setmetatable(player, states.idle)
    assert(stow:decode(text))
    assert.are.equal(states.run, getmetatable(player))
  end)

  it("reports the members that it no longer stores", function()
    local G = {}
    local stow = with_variables(G)
    G.boss = { hp = 3 }
    local _, report = assert(with_variables({ boss = { hp = 100 } }):decode(saved(stow)))
    assert.are.same({ "$.globals.boss" }, report.ignored)
  end)

  it("keeps the constants that an update has added", function()
    local G = { score = 0, max_speed = 5 }
    assert(with_variables(G):decode(saved(with_variables { score = 7 })))
    assert.are.same({ score = 7, max_speed = 5 }, G)
  end)

  it("fails the save if `only` is misspelt", function()
    local stow = moonstow.new()
    stow:anchor("globals", { score = 5 }, { only = { "scroe" } })
    assert.matches("score", (fails("SerializationFailed", stow:encode(stow:anchors()))))
  end)

  it("fails the save for a component that play has made, and for no other", function()
    local stow, Door = moonstow.new(), {}
    stow:register { type = "Door", fields = { { "open", "bool" } } }
    stow:bind("Door", Door)
    local doors = stow:anchor("doors", { setmetatable({ open = true }, Door) })
    assert(stow:decode(saved(stow)))
    doors[2] = setmetatable({ open = true }, Door)
    local message = fails("SerializationFailed", stow:encode(stow:anchors()))
    assert.matches("play has made the Door at [2]", message, 1, true)
  end)
end)

describe("a load", function()
  it("gives what a loader made the members that were set on it", function()
    local stow, art = moonstow.new(), {}
    function art.load(path)
      return { path = path, scale = 1, draw = function() end }
    end
    stow:loaders("art", art, { "load" })
    local sprite = art.load "orc.png"
    sprite.scale = 3
    assert.are.equal(3, assert(stow:decode(assert(stow:encode { sprite })))[1].scale)
  end)

  it("keeps a missing resource, if it is asked to", function()
    local modded, plain = moonstow.new(), moonstow.new()
    local text = assert(modded:encode { modded:resource("tea_mod.tea", {}) })
    assert.are.equal(text, plain:encode((assert(plain:decode(text, { unknown = "keep" })))))
  end)

  it("calls the on_deserialized of a scanned class, once for each instance", function()
    local stow, Layer = moonstow.new(), {}
    Layer.__index = Layer
    function Layer:on_deserialized()
      self.loads = self.loads + 1
    end
    stow:resources("G", { Layer = Layer })
    local layers = {}
    for index = 1, 3 do
      layers[index] = setmetatable({ loads = 0, under = layers[1] }, Layer)
    end
    for _, layer in ipairs(assert(stow:decode(assert(stow:encode(layers))))) do
      assert.are.equal(1, layer.loads)
    end
  end)

  it("reads raw instances as the class that has been declared since", function()
    local function start(declaration)
      local stow, Item = moonstow.new(), { weigh = type }
      Item.__index = Item
      if declaration then
        stow:class("Item", Item, declaration)
      end
      stow:resources("G", { Item = Item })
      return stow, Item
    end
    local stow, Item = start()
    local shared = setmetatable({ grams = 1500 }, Item)
    local text = assert(stow:encode { shared, shared, setmetatable({ grams = 2 }, Item) })
    local function to_mass(data)
      data.mass, data.grams = data.grams, nil
      return data
    end
    for _, declaration in ipairs {
      { fields = { { "mass", "int", was = "grams" } } },
      { fields = { { "mass", "int" } }, version = 2, migrations = { to_mass } },
    } do
      stow, Item = start(declaration)
      local items, report = assert(stow:decode(text))
      assert.are.same({ { mass = 1500 }, { mass = 1500 }, { mass = 2 } }, items)
      assert.is_true(items[1] == items[2] and getmetatable(items[3]) == Item and not report.ignored)
    end
  end)

  it("never calls a function that the file has chosen", function()
    local stow, Hero, calls = moonstow.new(), {}, {}
    Hero.__index = Hero
    function Hero.on_deserialized()
      calls[#calls + 1] = "own"
    end
    stow:class("Hero", Hero)
    stow:resource("reset", function()
      calls[#calls + 1] = "chosen"
    end)
    assert(stow:decode '[{"$type":"Hero","on_deserialized":{"$resource":"reset"}}]')
    assert.are.same({ "own" }, calls)
  end)
end)

describe("a closure that shares a file's local", function()
  local COUNTER = [[
    local stow = ...
    local count, M = 0, {}
    function M.bump() count = count + 1 return count end
    function M.read() return count end
    function M.timer() return function() count = count + 1 end end
    stow:resources("M", M)
    return M
  ]]

  it_with_closures("is joined to it after its owner has stopped using it", function()
    local source = support.game { ["main.lua"] = COUNTER }
    local stow, M = source:start()
    local text = assert(stow:encode { M.timer() })
    source.disk["main.lua"] = COUNTER:gsub("count = count %+ 1 return count", "return 0")
    stow, M = source:start()
    assert(stow:decode(text))[1]()
    assert.are.equal(1, M.read())
  end)
end)
