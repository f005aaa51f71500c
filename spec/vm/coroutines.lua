-- Random coroutines, with no busted: MOONSTOW_SEEDS of them.
--
--     VM spec/vm/coroutines.lua                           plays them, with a save at every yield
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

seeds.check(({ write = write, read = read })[arg[1]] or resuming.check)
io.stderr:write(("%d programs: %s done\n"):format(seeds.COUNT, arg[1] or "play"))
