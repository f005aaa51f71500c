local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local resuming = require "spec.support.resuming"
local seeds = require "spec.support.seeds"
local support = require "spec.support.program"

if not support.native.frames then
  return
end

local function resumed(thread, ...)
  return select(2, assert(coroutine.resume(thread, ...)))
end

local function restore(snapshot)
  local ok, report = snapshot:restore()
  assert.same({ true }, { ok, report })
end

-- Each gives a function that takes a snapshot of the state.
local TAKERS = {
  ["stow:snapshot"] = function(stow, state)
    return function()
      return stow:snapshot(state)
    end
  end,
  ["game:snapshot"] = function(stow, state)
    local game = moonstow.game { stow = stow, roots = { state = state } }
    return function()
      return game:snapshot()
    end
  end,
}

for name, taker in pairs(TAKERS) do
  -- A state whose `thread` has this body from its second line on, and is given the state.
  local function start(body)
    local stow, fn =
      support.game({ ["main.lua"] = "return function(state)\n" .. body .. "\nend" }):start()
    local state = {}
    local take = taker(stow, state)
    state.thread = coroutine.create(fn)
    return state, take, stow
  end

  describe(name .. " rewinds a coroutine", function()
    it("any number of times, with the tables that only it holds", function()
      local state, take =
        start "local t = { n = 0 }\nwhile true do t.n = t.n + 1\ncoroutine.yield(t.n) end"
      local unstarted = take()
      resumed(state.thread)
      local started = take()
      for _ = 1, 3 do
        assert.same({ 2, 3 }, { resumed(state.thread), resumed(state.thread) })
        restore(unstarted)
        assert.equal(1, resumed(state.thread))
        restore(started)
      end
    end)

    it("in every place that holds it, and keeps one that has not moved", function()
      local state, take = start "for i = 1, 9 do\ncoroutine.yield(i) end"
      local thread = state.thread
      state.waits, state.get = { [thread] = 5 }, function()
        return thread
      end
      resumed(thread)
      local snapshot = take()
      restore(snapshot)
      assert.equal(thread, state.thread)
      for _ = 1, 2 do
        assert.equal(2, resumed(state.thread))
        restore(snapshot)
        assert.same({ [state.thread] = 5 }, state.waits)
        assert.equal(state.thread, state.get())
      end
    end)

    it("in a table that only it holds", function()
      local state, take = start [[
        local own = { thread = coroutine.running() }
        for _ = 1, 9 do
          coroutine.yield(own.thread) end]]
      local snapshot = resumed(state.thread) and take()
      resumed(state.thread)
      restore(snapshot)
      assert.equal(state.thread, resumed(state.thread))
    end)

    it("behind the very same wrapper, and within a coroutine that has not moved", function()
      local state, take = start [[
        local function count() for i = 1, 9 do
          coroutine.yield(i) end end
        local inner = coroutine.create(count)
        state.inner, state.next = inner, coroutine.wrap(count)
        coroutine.yield()
        return select(2, coroutine.resume(inner))]]
      resumed(state.thread, state)
      local wrapper = state.next
      local snapshot = wrapper() and resumed(state.inner) and take()
      assert.same({ 2, 2 }, { wrapper(), resumed(state.inner) })
      restore(snapshot)
      assert.same({ 2, 2, wrapper }, { wrapper(), resumed(state.thread), state.next })
    end)

    it("whose locals closures share, in a turn that looks like the last", function()
      local state, take = start [[
        while true do
          local n = 0
          state.bump = function() n = n + 1 end
          coroutine.yield()
          state.seen = n
        end]]
      resumed(state.thread, state)
      local snapshot = take()
      resumed(state.thread)
      restore(snapshot)
      for _ = 1, 200 do
        state.bump()
      end
      restore(snapshot)
      for _ = 1, 300 do
        state.bump()
      end
      resumed(state.thread)
      assert.equal(300, state.seen)
    end)

    it("and a later snapshot's closures still share what was its local", function()
      local state, take = start [[
        local n = 0
        state.bump = function() n = n + 1 end
        coroutine.yield()
        state.get = function() return n end]]
      resumed(state.thread, state)
      local earlier = take()
      resumed(state.thread)
      state.thread = nil
      local later = take()
      restore(earlier)
      restore(later)
      state.bump()
      assert.equal(1, state.get())
    end)

    it("to the call that took the snapshot, which gives that again", function()
      local state, take = start "local snapshot, how = state.take()\ncoroutine.yield(snapshot, how)"
      state.take = take
      local snapshot, how = resumed(state.thread, state)
      assert.is_nil(how)
      restore(snapshot)
      local again = take()
      for _ = 1, 2 do
        local given, said = resumed(state.thread)
        assert.is_true(given == snapshot and said == "loaded")
        restore(again)
      end
    end)

    it("or else says why not, if it has moved", function()
      local state, take = start "for i = 1, 9 do\nlocal _ = { coroutine.yield(i) } end"
      resumed(state.thread)
      local snapshot = take()
      restore(snapshot)
      resumed(state.thread)
      local ok, report = snapshot:restore()
      assert.is_true(ok)
      assert.matches("not been rewound: at main.lua:3, it waits inside", report.warnings[1])
    end)
  end)
end

describe("a snapshot of a coroutine", function()
  local function start(body, ...)
    local source = "local stow = ...\nreturn function(state)\n" .. body .. "\nend"
    local stow, fn = support.game({ ["main.lua"] = source }):start(...)
    return { thread = coroutine.create(fn) }, stow, fn
  end

  it("plays random programs the same, also after undos and redos", function()
    seeds.check(function(seed)
      return seed % 3 == 0 and resuming.check_rewinds(seed, jit and seed % 9 == 0 and 80 or nil)
    end)
  end)

  it("does so in a whole game", function()
    for seed = 1, 4 do
      resuming.check_rewinds(seed, nil, true)
    end
  end)

  it("may be taken and restored by that coroutine", function()
    local state, _, fn = start [[
      local checkpoint, how = stow:snapshot(state)
      coroutine.yield(how or "first")
      checkpoint:restore()
      coroutine.wrap(collectgarbage)()
      return "orphan"]]
    state.thread = coroutine.wrap(fn)
    assert.equal("first", state.thread(state))
    for _ = 1, 2 do
      assert.same({ "orphan", "loaded" }, { state.thread(), (state.thread()) })
    end
  end)

  it("goes on over the keys that a loop had left, though the restore has moved them", function()
    local state, stow = start "for key in pairs(state.set) do\ncoroutine.yield(key) end"
    state.set = { a = 1, b = 1, c = 1, d = 1 }
    local seen = { [resumed(state.thread, state)] = 1 }
    local snapshot = assert(stow:snapshot(state))
    for key in pairs(state.set) do
      state.set[key] = nil
    end
    for index = 1, 99 do
      state.set[index] = 1
    end
    restore(snapshot)
    for _ = 1, 3 do
      seen[resumed(state.thread)] = 1
    end
    assert.same(state.set, seen)
  end)

  it("is put in each kind of field, and in what `read` is given", function()
    local _, stow, count = start "for i = 1, 9 do\ncoroutine.yield(i) end"
    local Actor, Brain, thread = {}, {}, coroutine.create(count)
    local function get(actor)
      return actor.hidden
    end
    local function set(actor, value)
      actor.hidden = value
    end
    local fields = { { "own", "any" }, { "list", "list", of = "any" } }
    fields[3] = { "lent", "any", get = get, set = set }
    stow:class("Actor", Actor, { fields = fields })
    stow:register {
      type = "Brain",
      metatable = Brain,
      write = function(brain)
        return { script = brain.thread }
      end,
      read = function(data, brain)
        brain.thread = data.script
        return brain
      end,
    }
    local actor = setmetatable({ own = thread, list = { thread }, hidden = thread }, Actor)
    local brain, scene = setmetatable({ thread = thread }, Brain), stow:scene()
    scene:add("orc", { actor, brain })
    local snapshot = resumed(thread) and assert(stow:snapshot(scene))
    for _ = 1, 3 do
      assert.same({ 2, 3 }, { resumed(actor.own), resumed(actor.list[1]) })
      assert.same({ 4, 5 }, { resumed(actor.hidden), resumed(brain.thread) })
      restore(snapshot)
    end
  end)

  it("changes nothing if the restore fails", function()
    local state, stow = start [[
      local n = 0
      state.bump = function() n = n + 1 end
      state.next = coroutine.wrap(function() for i = 1, 9 do
        coroutine.yield(i) end end)
      while true do
        coroutine.yield(n)
      end]]
    local Door, is_stuck = {}, true
    local function set(door, open)
      door.open = assert(open or not is_stuck, "stuck") and open
    end
    stow:class("Door", Door, { fields = { { "open", "bool", set = set } } })
    state.door = setmetatable({ open = false }, Door)
    resumed(state.thread, state)
    local thread, snapshot = state.thread, assert(stow:snapshot(state))
    state.door.open = state.next() == 1
    state.bump()
    fails("FieldMapFailed", snapshot:restore())
    state.bump()
    assert.same({ thread, 2, 2 }, { state.thread, resumed(thread), state.next() })
    is_stuck = false
    restore(snapshot)
    state.bump()
    assert.same({ 1, 1 }, { resumed(state.thread), state.next() })
  end)

  it("holds no more memory after many restores", function()
    local state, stow = start [[
      local n = 0
      state.f = function() return n end
      while true do n = n + 1
        coroutine.yield() end]]
    resumed(state.thread, state)
    local snapshot, other = assert(stow:snapshot(state)), assert(stow:snapshot(state))
    local made = setmetatable({}, { __mode = "k" })
    for _ = 1, 50 do
      made[state.thread] = resumed(state.thread) or true
      restore(snapshot)
    end
    collectgarbage()
    collectgarbage()
    local count = 0
    for _ in pairs(made) do
      count = count + 1
    end
    assert.is_true(count < 5)
    restore(other)
  end)
end)
