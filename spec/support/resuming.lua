-- Plays the programs of `scripts.lua`. It needs no busted, so every VM can run it.
local script = require "spec.support.scripts"
local support = require "spec.support.program"

local resuming = { MOST_TURNS = 25 }

-- A run of the game: its engine, and the function that gives a new state.
function resuming.start(seed, hot)
  local stow, new_state = support.game({ ["main.lua"] = script(seed, hot) }):start()
  stow:resource("yield", coroutine.yield)
  return stow, new_state
end

-- One turn. Between turns the game calls closures that share the coroutine's locals.
function resuming.turn(state, turn)
  local ok, result = coroutine.resume(state.co, turn % 7, turn)
  assert(ok, result)
  table.insert(state.log, ("turn %.3f"):format((result or 0) + 100))
  if state.shared[turn % 5] then
    state.shared[turn % 5]()
  end
end

-- Plays from a turn to the end, and gives the log. `between` may replace the state after each turn.
function resuming.play(state, first, between)
  for turn = first, resuming.MOST_TURNS do
    state = between and between(state, turn) or state
    if coroutine.status(state.co) == "dead" then
      break
    end
    resuming.turn(state, turn)
  end
  return table.concat(state.log, "\n")
end

-- The log of a run that is never saved. LuaJIT's interpreter is the judge of its compiler.
function resuming.expected(seed, hot)
  local _, new_state = resuming.start(seed, hot)
  support.native.interpret(new_state)
  return resuming.play(new_state(), 1)
end

-- Raises unless the program plays the same with a save and a load before each turn. With `hot`, it
-- is first played until LuaJIT has compiled it, and is saved only now and then.
function resuming.check(seed, hot)
  local stow, new_state = resuming.start(seed, hot)
  for _ = 1, hot and 60 or 0 do
    resuming.play(new_state(), 1)
  end
  local log = resuming.play(new_state(), 1, function(state, turn)
    if not hot or (turn + seed) % 4 == 0 then
      local text = assert(stow:encode(state))
      local loaded = assert(stow:decode(text))
      return (turn + seed) % 3 == 0 and assert(stow:decode(assert(stow:encode(loaded)))) or loaded
    end
  end)
  assert(log == resuming.expected(seed, hot), "it plays differently")
end

-- Raises unless the program plays the same from each of its snapshots, restored in any order, and
-- after undos and redos. With `is_whole`, they are snapshots of a whole game.
function resuming.check_rewinds(seed, hot, is_whole)
  local stow, new_state = resuming.start(seed, hot)
  for _ = 1, hot and 60 or 0 do
    resuming.play(new_state(), 1)
  end
  local roots, expected, snapshots, history = {}, resuming.expected(seed, hot), {}, stow:history()
  local game = is_whole and require("moonstow").game { stow = stow, roots = roots }
  local state = new_state()
  roots.state = state
  local function play_on(turn, between)
    assert(resuming.play(state, turn, between) == expected, "it plays differently")
  end
  local function restore(turn)
    local ok, report = snapshots[turn]:restore()
    assert(ok and not report, ok and report and report.warnings[1] or report)
  end
  play_on(1, function(_, turn)
    snapshots[turn] = game and game:snapshot() or assert(stow:snapshot(state))
  end)
  for round = 1, 4 do
    local turn = (seed + round * 7) % #snapshots + 1
    restore((turn + round) % #snapshots + 1)
    restore(turn)
    play_on(turn, function(_, later)
      snapshots[later] = not game and later % 3 == round and stow:snapshot(state)
        or snapshots[later]
    end)
  end
  restore(1)
  play_on(1, function(_, turn)
    if turn > 2 and turn % 3 == seed % 3 then
      assert(history:undo() and history:undo() and history:redo() and history:redo())
    end
    assert(history:record("turn", state))
  end)
  local turn = #snapshots + 1
  for _ = 0, seed % #snapshots do
    turn = assert(history:undo()) and turn - 1
  end
  play_on(turn)
end

return resuming
