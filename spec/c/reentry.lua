-- Interrupts each call with calls of its own kind: from a finalizer at each allocation in turn, and
-- from a debug hook at each line in turn. Both must give what they give alone.
local faults = ...
local game = require "spec.support.game"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local dir = os.tmpname()
assert(os.remove(dir))

if jit then
  jit.off() -- compiled code calls no hooks
end

-- So that each step of the collector is a whole cycle.
if _VERSION == "Lua 5.4" then
  collectgarbage("incremental", 200, 1000, 40)
elseif _VERSION == "Lua 5.5" then
  collectgarbage("param", "stepmul", 0)
else
  collectgarbage("setstepmul", _VERSION == "Lua 5.1" and 0 or 2 ^ 20)
end

local stow = game.engine()
local saves = stow:slots { dir = dir, backups = 0 }
local TEXTS =
  { assert(stow:encode(game.state(stow, 1))), (assert(stow:encode(game.state(stow, 2)))) }

local function assert_turn(state, turn)
  assert(assert(stow:encode(state)) == TEXTS[turn], "the state is wrong")
end

-- Each prepares a call that uses the named slot, and gives that call and a check of its result.
local CALLS = {}

function CALLS.encode()
  local state = game.state(stow, 1)
  return function()
    return assert(stow:encode(state))
  end, function(text)
    assert(text == TEXTS[1], text)
  end
end

function CALLS.decode_into()
  local state = game.state(stow, 2)
  return function()
    return (assert(stow:decode_into(state, TEXTS[1])))
  end, function()
    assert_turn(state, 1)
  end
end

function CALLS.json()
  return function()
    return assert(moonstow.json.encode(assert(moonstow.json.decode('{"a":[1,{"b":"c"}]}'))))
  end, function(text)
    assert(text == '{"a":[1,{"b":"c"}]}', text)
  end
end

local function using(folder)
  return function(slot)
    local value = { slot }
    return function()
      local first = assert(folder:save_async(slot, 1))
      local second = assert(folder:save_async(slot, value))
      assert(first:wait() and second:wait() and folder:save(slot, value, { meta = value }))
      return { assert(folder:load(slot))[1], assert(folder:meta(slot))[1] }
    end, function(read)
      assert(read[1] == slot and read[2] == slot)
      assert(#folder.stow.files.list(dir) <= 2, "a save of our own was set aside")
    end
  end
end

CALLS.slots = using(saves)
CALLS.hosted_slots =
  using(moonstow.new({ host = { files = memory_files() } }):slots { dir = dir, backups = 0 })

function CALLS.history()
  local hero, history = game.state(stow, 1).hero, stow:history()
  return function()
    assert(history:record("Rob", { hero }))
    hero.gold, hero.sword.count = 0, 0
    assert(history:undo())
  end, function()
    assert(hero.gold == 100 and hero.sword.count == 1)
  end
end

local declared = 0

function CALLS.declare(slot)
  local Class = {}
  declared = declared + 1
  local field = "f" .. declared
  return function()
    stow:class(slot, Class, { fields = { { field, "int" } } })
  end, function()
    local text = assert(stow:encode(setmetatable({ [field] = 1 }, Class)))
    assert(text == ('{"%s":1}'):format(field), text)
  end
end

local function drop_with_finalizer(finalize)
  if newproxy then
    getmetatable(newproxy(true)).__gc = finalize
  else
    setmetatable({}, { __gc = finalize })
  end
end

-- Each runs `act`, and `interrupt` at the nth chance. It gives whether there was one, and then
-- what pcall does.
local WAYS = {}

function WAYS.finalizer(n, act, interrupt)
  if n <= 8 then
    collectgarbage() -- a cycle that is under way would spare it, and a short call has few chances
  end
  collectgarbage("stop")
  drop_with_finalizer(interrupt)
  local reached, ok, result = faults.call(n, act)
  collectgarbage("restart")
  return reached, ok, result
end

-- Only the first time that a line runs is a chance.
function WAYS.hook(n, act, interrupt)
  local lines, count = {}, 0
  debug.sethook(function(_, line)
    local at = count < n and debug.getinfo(2, "S").short_src .. line
    if at and not lines[at] then
      lines[at], count = true, count + 1
      if count == n then
        interrupt()
      end
    end
  end, "l")
  local ok, result = pcall(act)
  debug.sethook()
  return count >= n, ok, result
end

local function try(name, way, n)
  local inner, check_inner = CALLS[name]("inner")
  local act, check = CALLS[name]("outer")
  local is_running, outcome = true, nil
  stow.compiler = nil -- so that compiling is interrupted too
  local reached, ok, result = WAYS[way](n, act, function()
    outcome = is_running and { pcall(inner) } or nil
  end)
  is_running = false
  local passed, problem = pcall(function()
    assert(ok, result)
    check(result)
    if outcome then
      assert(outcome[1], outcome[2])
      check_inner(outcome[2])
    end
  end)
  assert(passed, ("%s, from a %s at chance %d: %s"):format(name, way, n, tostring(problem)))
  return reached, outcome ~= nil
end

for name in pairs(CALLS) do
  for way in pairs(WAYS) do
    local n, interrupted = 0, 0
    repeat
      n = n + 1
      local reached, was_interrupted = try(name, way, n)
      interrupted = interrupted + (was_interrupted and 1 or 0)
    until not reached
    print(("%s, from a %s: interrupted %d times of %d"):format(name, way, interrupted, n))
    assert(interrupted > 0, "nothing interrupts")
  end
end

assert(saves:delete("inner") and saves:delete("outer"))
assert(os.remove(dir))
