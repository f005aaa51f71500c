-- A coroutine's debug hook, and the traceback of one that has failed.
local fails = require "spec.support.fails"
local support = require "spec.support.program"

if not support.native.frames then
  return
end

local SOURCE = [[
local module = {}
function module.play(state)
  for turn = 1, 3 do
    coroutine.yield(turn)
    state.turns = turn
  end
  error "the end"
end
function module.tracer(lines)
  return function(_, line) lines[line] = (lines[line] or 0) + 1 end
end
return module
]]

local function start()
  return support.game({ ["main.lua"] = SOURCE }):start()
end

-- A state whose coroutine waits in its first turn, with a hook that counts the runs of each line.
local function hooked()
  local stow, module = start()
  local state = { lines = {}, thread = coroutine.create(module.play) }
  assert(coroutine.resume(state.thread, state))
  debug.sethook(state.thread, module.tracer(state.lines), "l", 1000)
  return stow, state
end

describe("a coroutine's debug hook", function()
  if jit then
    it("is not set by a load, where one hook serves all coroutines", function()
      local stow, module = start()
      local text = assert(stow:encode { coroutine.create(module.play), module.play })
      local hook = '"hook":{"function":' .. text:match(",(%b{})%]$") .. ',"mask":"l","count":0},'
      local _, report = assert(stow:decode((text:gsub('"new",', function(state)
        return state .. hook
      end))))
      assert.is_nil((debug.gethook()))
      assert.matches("of main.lua:2 is left without its debug hook", report.warnings[1])
    end)
    return
  end

  it("is saved with its upvalues, and does not see the load", function()
    local stow, original = hooked()
    local state, report = assert(start():decode(assert(stow:encode(original))))
    assert.same({ {}, {} }, { state.lines, report.warnings })
    assert.same({ "l", 1000 }, { select(2, debug.gethook(state.thread)) })
    assert(coroutine.resume(state.thread))
    assert.equal(1, state.lines[5])
  end)

  it("is saved before the coroutine starts", function()
    local stow, module = start()
    local thread = coroutine.create(module.play)
    debug.sethook(thread, module.tracer {}, "cr")
    thread = assert(stow:decode(assert(stow:encode { thread })))[1]
    assert.same({ "cr", 0 }, { select(2, debug.gethook(thread)) })
  end)

  it("is left out with a warning if it cannot be stored", function()
    local stow, state = hooked()
    debug.sethook(state.thread, function() end, "l")
    local text, report = assert(stow:encode(state))
    assert.matches("of main.lua:2 is left without its debug hook, since", report.warnings[1])
    assert.is_nil((debug.gethook(assert(stow:decode(text)).thread)))
  end)

  it("is put back by a restore, whether the coroutine has moved or not", function()
    for _, act in ipairs { coroutine.resume, debug.sethook } do
      local stow, state = hooked()
      local hook, snapshot = debug.gethook(state.thread), assert(stow:snapshot(state))
      act(state.thread)
      assert(snapshot:restore())
      assert.same({}, state.lines)
      assert.same({ hook, "l", 1000 }, { debug.gethook(state.thread) })
    end
  end)

  it("fails the load if it is damaged", function()
    local stow, state = hooked()
    local text = assert(stow:encode(state))
    for old, new in pairs { ['"count":1000'] = '"count":1e12', ['"mask":"l"'] = '"mask":1' } do
      local message = fails("FieldMapFailed", stow:decode((text:gsub(old, new))))
      assert.matches("`hook` must have", message)
    end
  end)
end)

it("each load of a coroutine that had failed reports the traceback that it had", function()
  local stow, module = start()
  local list = { coroutine.create(module.play) }
  repeat
  until not coroutine.resume(list[1], {})
  local traceback = debug.traceback(list[1])
  local report
  assert.matches("main.lua:7", traceback)
  for _ = 1, 2 do
    list, report = assert(stow:decode(assert(stow:encode(list))))
    assert.same({ "a coroutine that had failed no longer has its " .. traceback }, report.warnings)
  end
end)
