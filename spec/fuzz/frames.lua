-- A text with coroutines loads or is refused. What loads can be saved again and resumed, whatever
-- its frames hold, and the VM stays sound.
local new_mutator = require "spec.fuzz.support.mutator"
local support = require "spec.support.program"

local MOST_STEPS = 10000 -- a file may give a loop any limit

local stow, new_state = support
  .game({
    ["main.lua"] = [[
local function say(x) local answer = coroutine.yield(x) return answer end
local function count(state, n, ...)
  for i = 1, n do
    for x = 0.5, 2 do
      state.sum = state.sum + say(i * x)
    end
    state.bump = function() n = n + 1 end
    for key, value in pairs(state.list) do
      for _, item in ipairs { key, value } do
        state.list[#state.list] = say(item .. say(n))
      end
    end
  end
  return ...
end
local function run(state)
  local ok, why = xpcall(count, function(m) return m end, state, 2, nil, "a")
  repeat local done = pcall(say, why) until done or ok
end
return function()
  local state = { sum = 0, list = { 1, 2 }, thread = coroutine.create(run) }
  state.wrapper, state.failed = coroutine.wrap(count), coroutine.create(count)
  coroutine.resume(state.failed)
  return state
end]],
  })
  :start()

local seeds, state = {}, new_state()
for turn = 1, 16 do
  seeds[#seeds + 1] = turn % 3 == 1 and assert(stow:encode(state)) or nil
  coroutine.resume(state.thread, turn == 1 and state or turn)
end

local function stop()
  error("too many steps")
end

local function resume_all(value, seen)
  if type(value) == "thread" then
    debug.sethook(value, stop, "", MOST_STEPS)
    for turn = 1, 8 do
      coroutine.resume(value, turn)
    end
    pcall(rawget(coroutine, "close"), value)
  elseif type(value) == "table" and not seen[value] then
    seen[value] = true
    for _, member in next, value do
      resume_all(member, seen)
    end
  end
end

return {
  seeds = seeds,
  mutate = new_mutator(seeds),
  check = function(text)
    local value, message, details = stow:decode(text, { strict = #text % 4 > 0 })
    if details then
      return assert(details.code ~= "Internal" and not message:find "lua/moonstow/", message)
    end
    for _ = 1, 2 do
      local _, why = stow:encode(value)
      assert(type(why) ~= "string" or not why:find "lua/moonstow/[%w/_]+%.lua:%d+: ", why)
      resume_all(value, {})
    end
  end,
}
