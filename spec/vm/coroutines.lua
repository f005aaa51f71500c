-- Random coroutines, with no busted: MOONSTOW_SEEDS of them.
--
--     VM spec/vm/coroutines.lua                           plays them, with a save at every yield
--     VM spec/vm/coroutines.lua hot                       the same, once LuaJIT has compiled them
--     VM spec/vm/coroutines.lua rewind                    rewinds them; also `rewind-hot`
--     VM spec/vm/coroutines.lua write | OTHER ... read    the other VM goes on from each save
package.path = "./?.lua;" .. package.path
local resuming = require "spec.support.resuming"
local seeds = require "spec.support.seeds"

local function write(seed)
  local stow, new_state = resuming.start(seed)
  resuming.play(new_state(), 1, function(state)
    io.write(assert(stow:encode(state)), "\n")
  end)
  io.write "\n"
end

local function read(seed)
  local texts = {}
  for line in
    function()
      return assert(io.read(), "the writer has stopped"):match ".+"
    end
  do
    texts[#texts + 1] = line
  end
  local stow, expected = resuming.start(seed), resuming.expected(seed)
  assert(texts[1], "no save")
  for turn, text in ipairs(texts) do
    assert(resuming.play(assert(stow:decode(text)), turn) == expected, "it plays differently")
  end
end

local HOT_TURNS = 80
local MODES = { play = resuming.check, rewind = resuming.check_rewinds, write = write, read = read }
for mode, check in pairs { hot = resuming.check, ["rewind-hot"] = resuming.check_rewinds } do
  MODES[mode] = function(seed)
    check(seed, HOT_TURNS)
  end
end

seeds.check(assert(MODES[arg[1] or "play"], "no such mode"))
io.stderr:write(("%d programs: %s done\n"):format(seeds.COUNT, arg[1] or "play"))
