-- Scenes whose objects gain and lose components, identities, and a level's own file.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local Burn, Body = { __name = "Burn" }, { __name = "Body" }

local function new(class, heat)
  return setmetatable({ heat = heat }, class)
end

local function new_stow(options)
  local stow = moonstow.new(options)
  stow:register { type = "Body", component = true, fields = { { "heat", "int" } } }
  stow:register {
    type = "Burn",
    component = true,
    fields = { { "heat", "int" } },
    create = function()
      return new(Burn)
    end,
  }
  return stow
end

describe("a component that a save lacks", function()
  it("is removed if play attached it and a load could make it again", function()
    local stow, components = new_stow(), { new(Body, 1) }
    local scene = stow:scene()
    scene:add("imp", components)
    local text = stow:encode(scene)
    components[2] = new(Burn, 5)
    fails("FieldMapFailed", stow:decode_into(scene, (text:gsub('"heat":1', '"heat":"x"'))))
    assert.are.equal(2, #components)
    assert(stow:decode_into(scene, text))
    assert.are.same({ { heat = 1 } }, components)
  end)

  it("stays if its object was added with it, as after an update", function()
    local stow = new_stow()
    local old, updated = stow:scene(), stow:scene()
    old:add("imp", { new(Body, 1) })
    updated:add("imp", { new(Body, 2), new(Burn, 5) })
    assert(stow:decode_into(updated, stow:encode(old)))
    assert.are.same({ { heat = 1 }, { heat = 5 } }, updated:get("imp"))
  end)
end)

describe("a component that two live places share, and the file does not", function()
  local Holder = { __name = "Holder" }

  local function load(class, first, second)
    local stow, shared, name = new_stow(), new(class, 0), class.__name
    stow:register { type = "Holder", fields = { { "a", name }, { "b", name } } }
    local holder = setmetatable({ a = shared, b = shared }, Holder)
    local text = ('{"a":{"heat":%d},"b":{"heat":%d}}'):format(first, second)
    return holder, stow:decode_into(holder, text)
  end

  it("is parted if a load can make another", function()
    local holder = load(Burn, 1, 2)
    assert.are.same({ a = { heat = 1 }, b = { heat = 2 } }, holder)
  end)

  it("else fails the load, unless the two are equal", function()
    local holder, _, message, details = load(Body, 1, 2)
    assert.matches("the live Body here is also at a place", message)
    assert.are.same({ "$.b", 0 }, { details.path, holder.a.heat })
    assert.are.equal(3, load(Body, 3, 3).b.heat)
  end)
end)

describe("a scene with attach and detach", function()
  local stow, scene, components, calls

  before_each(function()
    stow, components, calls = new_stow(), { Burn = new(Burn, 5) }, {}
    scene = stow:scene {
      attach = function(id, name)
        calls[#calls + 1] = "+" .. id .. name
        return new(name == "Body" and Body or Burn, 0)
      end,
      detach = function(id, name)
        calls[#calls + 1] = "-" .. id .. name
      end,
    }
    scene:add("imp", components)
  end)

  it("follows a file, and detaches only what it attached if the load fails", function()
    fails("FieldMapFailed", stow:decode_into(scene, '{"objects":{"imp":{"Body":{"heat":"x"}}}}'))
    assert.are.same({ { "+impBody", "-impBody" }, { Burn = { heat = 5 } } }, { calls, components })
    calls = {}
    assert(stow:decode_into(scene, '{"objects":{"imp":{"Body":{"heat":2}}}}'))
    assert.are.same({ { "+impBody", "-impBurn" }, { Body = { heat = 2 } } }, { calls, components })
  end)

  it("follows an undo", function()
    local history = stow:history()
    history:record("swap", scene)
    components.Burn, components.Body = nil, new(Body, 2)
    assert(history:undo())
    assert.are.same({ { "+impBurn", "-impBody" }, { Burn = { heat = 5 } } }, { calls, components })
  end)

  it("fails a load if attach makes nothing", function()
    scene = stow:scene { attach = function() end }
    scene:add("imp", {})
    local text = '{"objects":{"imp":{"Body":{}}}}'
    assert.matches(
      "`attach` made no Body",
      (fails("FieldMapFailed", stow:decode_into(scene, text)))
    )
  end)
end)

describe("host.identity", function()
  local FILE = debug.getinfo(1, "S").source:sub(2)

  local function handle(id)
    local userdata = _G.newproxy and _G.newproxy() or assert(io.open(FILE))
    if not _G.newproxy then
      userdata:close()
    end
    debug.setmetatable(userdata, { __index = { id = id } })
    return userdata
  end

  local function identity(object)
    return object.id
  end

  it("makes any handle of an entity refer to it", function()
    local stow, imp = new_stow { host = { identity = identity } }, handle(7)
    local state = { scene = stow:scene(), boss = handle(7) }
    state.scene:add("imp", {}, { object = imp })
    assert(stow:decode_into(state, assert(stow:encode(state))))
    assert.is_true(rawequal(imp, state.boss))
  end)

  it("fails a save if it gives no string or number", function()
    local stow = new_stow { host = { identity = identity } }
    assert.matches("gave a table", (fails("SerializationFailed", stow:encode { handle {} })))
  end)
end)

describe("anchors = false", function()
  it("stores an anchor and a changed scanned value by name alone", function()
    local stow, player, rules = moonstow.new(), { gold = 1 }, { gravity = { y = 10 } }
    stow:anchor("player", player)
    stow:resources("rules", rules)
    player.gold, rules.gravity.y = 4321, 8765
    local text = assert(stow:encode({ player, rules.gravity }, { anchors = false }))
    assert.is_nil(text:find("4321") or text:find("8765"))
    player.gold, rules.gravity.y = 2, 20
    local level = assert(stow:decode(text))
    assert.is_true(rawequal(level[1], player) and rawequal(level[2], rules.gravity))
    assert.are.same({ 2, 20 }, { player.gold, rules.gravity.y })
  end)
end)
