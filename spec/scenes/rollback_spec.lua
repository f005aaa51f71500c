local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

local PLACED = { "a", "m", "z" }
local SPAWNED = { "b", "n" }

-- Each kind of component stores `n` and a reference, and passes a `trip` on its way in.
local KINDS = { "Plain", "Setter", "Proxy", "Scripted", "Open", "Settled", "Nested" }
local FIELDS = { { "peer", "ref" }, { "at", "Vector3" }, { "bag", "any" }, { "n", "int" } }

local function with_last(field)
  return { FIELDS[1], FIELDS[2], FIELDS[3], field }
end

local function trip(n)
  assert(n ~= -1, "tripped")
  return n
end

local function read_scripted(data, object, ctx)
  object.peer, object.at = ctx:get(data, "peer", "ref"), ctx:get(data, "at", "Vector3", object.at)
  object.bag = data.bag
  object.n = trip(ctx:get(data, "n", "int"))
  return object
end

local function new_engine()
  local stow = moonstow.new()
  local function set(object, n)
    object.n = n
    trip(n)
  end
  local function write(object, ctx)
    local peer, at = ctx:write(object.peer, "ref"), ctx:write(object.at, "Vector3")
    return { peer = peer, at = at, bag = object.bag, n = object.n }
  end
  stow:register {
    { type = "Plain", fields = FIELDS },
    { type = "Setter", fields = with_last { "n", "int", set = set } },
    { type = "Proxy", fields = FIELDS },
    { type = "Scripted", write = write, read = read_scripted },
    { type = "Open", open = true, behaviour = true },
    { type = "Settled", fields = FIELDS, behaviour = true },
    { type = "Nested", fields = { { "inner", "Setter" } } },
  }
  return stow
end

local SETTLED = {
  on_deserialized = function(self)
    trip(self.n)
  end,
}

-- Returns a component, and the table that holds its members.
local function new_component(kind, n)
  local state = { n = n, at = { x = n, y = 0, z = 0 }, bag = { coins = { n } } }
  if kind == "Nested" then
    return scenes.maker(kind) { inner = state }, state
  elseif kind ~= "Proxy" then
    return scenes.maker(kind, kind == "Settled" and SETTLED or nil)(state), state
  end
  local function assign(_, key, value)
    state[key] = key == "n" and trip(value) or value
  end
  return setmetatable({}, { __name = kind, __index = state, __newindex = assign }), state
end

-- A world whose numbers all start above `serial`, so that each is found once in its save.
local function new_world(stow, serial, ids)
  local world = { states = {}, entities = {}, alive = {} }
  local function make(id)
    local list, states = {}, {}
    for i, kind in ipairs(KINDS) do
      serial = serial + 1
      list[i], states[i] = new_component(kind, serial)
    end
    world.states[id], world.entities[id], world.alive[id] = states, {}, true
    return list, { object = world.entities[id] }
  end
  world.scene = stow:scene {
    spawn = function(_, id)
      assert(id ~= world.barren, "tripped")
      return make(id)
    end,
    despawn = function(id)
      world.states[id], world.entities[id], world.alive[id] = nil, nil, nil
    end,
  }
  for _, id in ipairs(ids) do
    local list, options = make(id)
    options.prefab = id:find("[bny]") and "bat" or nil
    world.scene:add(id, list, options)
  end
  for at, id in ipairs(ids) do
    local other = ids[at % #ids + 1]
    for i, state in ipairs(world.states[id]) do
      state.peer = i % 2 == 0 and world.entities[other] or world.scene:get(other)[i]
    end
  end
  world.state = { hero = world.entities[ids[2]], level = serial, scene = world.scene }
  return world
end

-- A `read` function puts equal values back, where the undo log puts the very same ones back.
local function identities(world)
  local seen = { tostring(world.state.hero) }
  for id, states in pairs(world.states) do
    for i, state in ipairs(states) do
      local at = KINDS[i] ~= "Scripted" and tostring(state.at) .. tostring(state.bag)
      seen[id .. i] = { tostring(world.scene:get(id)[i]), tostring(state.peer), at }
    end
  end
  return seen
end

describe("a failed strict load leaves the world as it was", function()
  local stow, saved, text, world
  before_each(function()
    stow = new_engine()
    saved = new_world(stow, 1000, { "a", "b", "coin", "m", "n", "z" })
    saved.scene:destroy("coin")
    text = assert(stow:encode(saved.state))
    world = new_world(stow, 2000, { "a", "b", "coin", "m", "y", "z" })
    world.scene:destroy("b")
    world.states.b, world.alive.b = nil, nil
  end)

  local function fails_cleanly(code, broken)
    local before, same = assert(stow:encode(world.state)), identities(world)
    local message, details = fails(code, stow:decode_into(world.state, broken))
    assert.are.equal(before, stow:encode(world.state))
    assert.are.same(same, identities(world))
    assert.are.same({ a = true, coin = true, m = true, y = true, z = true }, world.alive)
    return message, details
  end

  -- Calls `check` with the save in which each component in turn has this in place of its number.
  local function inject(skipped, replacement, check)
    for _, ids in ipairs { PLACED, SPAWNED } do
      for _, id in ipairs(ids) do
        for i, kind in ipairs(KINDS) do
          local broken, count = text:gsub('"n":' .. saved.states[id][i].n, '"n":' .. replacement)
          assert.are.equal(1, count)
          if not skipped:find(kind) then
            check(broken, ("$.scene.objects.%s.%s"):format(id, kind), kind)
          end
        end
      end
    end
  end

  after_each(function()
    world.barren = nil
    assert(stow:decode_into(world.state, text))
    assert.are.same({ a = true, b = true, m = true, n = true, z = true }, world.alive)
    assert.are.equal(world.entities.b, world.state.hero)
    assert.are.equal(saved.states.z[1].n, world.states.z[1].n)
  end)

  it("whichever component has a member of the wrong type", function()
    inject("Open", '"many"', function(broken, path)
      rules.contains(select(2, fails_cleanly("FieldMapFailed", broken)).path, path)
    end)
  end)

  it("whichever setter, read or on_deserialized raises", function()
    inject("Plain Open", "-1", function(broken)
      rules.contains(fails_cleanly("FieldMapFailed", broken), "tripped")
    end)
  end)

  it("whichever component has a dangling reference", function()
    inject("", '{"$object":"nobody"}', function(broken)
      fails_cleanly("FieldMapFailed", broken)
    end)
  end)

  it("whichever component is followed by one with no converter", function()
    inject("Nested", '1},"Unknown":{"n":1', function(broken)
      fails_cleanly("TypeUnavailable", broken)
    end)
  end)

  it("whichever spawn raises", function()
    for _, id in ipairs(SPAWNED) do
      world.barren = id
      local message, details = fails_cleanly("FieldMapFailed", text)
      rules.contains(message, "tripped")
      assert.are.equal("$.scene.objects." .. id, details.path)
    end
  end)

  it("if the failure comes after the scene", function()
    fails_cleanly("TypeUnavailable", text:sub(1, -2) .. ',"zoo":{"$type":"Unknown"}}')
  end)

  it("wherever the text is cut short", function()
    for size = 1, #text - 1, 211 do
      fails_cleanly("ParseError", text:sub(1, size))
    end
  end)
end)

describe("a failed load of stock components", function()
  it("fires no event, and puts a parented transform back", function()
    local stow = moonstow.new()
    local function build(n)
      local transform, place = components.transform(
        { x = n, y = 0, z = 0 },
        { x = 1, y = n, z = 0 }
      )
      local slider, slid = components.slider(n * 20, n * 20 + 10, n * 20 + 5)
      local toggle, toggled = components.toggle(n == 1)
      local scene = stow:scene()
      scene:add("a", { transform, slider, toggle })
      scene:add("z", { CanvasGroup = { alpha = 0.5 } })
      return scene, { place, slid, toggled }
    end
    local broken = assert(stow:encode((build(1)))):gsub('"alpha":0.5', '"alpha":[]')
    local scene, states = build(2)
    fails("FieldMapFailed", stow:decode_into(scene, broken))
    assert.are.same(select(2, build(2)), states)
  end)
end)
