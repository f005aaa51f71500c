-- Builds the frames of a new coroutine, by running a variant of each function up to its call.
local native = require "moonstow.native"
local vm = require "moonstow.program.coroutines.vm"

-- One frame that is to be entered.
---@class moonstow.Arrival
---@field protects? "pcall"|"xpcall" If so, it has only a `handler`.
---@field handler? function
---@field fn function The game's function.
---@field variant moonstow.Variant
---@field closure function Of the variant.
---@field values table<string, any> By key.
---@field loops table<string, table> The headers of its loops, by key.
---@field shared table<string, table> The box of each local that closures may share.
---@field captors table<string, function> The frame fills it.

local entry = {}

local unpack = rawget(table, "unpack") or unpack
local yield = vm.yield
local STEERING = require("moonstow.program.coroutines.variant").STEERING

local function itself(self)
  return self
end

local function all_but_first(_, ...)
  return ...
end

-- The last frame of a loaded coroutine, until the game resumes it.
local function wait()
  return all_but_first(nil, yield())
end

-- The same, in place of the save or the snapshot that the coroutine was making.
local function wait_as_save(result)
  yield()
  return result, "loaded"
end

local function arguments_of(arrival)
  local count, varargs = #arrival.variant.point.site.definition.parameters, arrival.values["..."]
  local arguments = {}
  for index = 1, varargs.n do
    arguments[count + index] = varargs[index]
  end
  return unpack(arguments, 1, count + varargs.n)
end

-- If a frame could not be entered, as when the stack overflows, the frames before it must not catch
-- that error and run on.
local function unless_entering(state, ...)
  if state.arrivals then
    error("a frame could not be entered", 0)
  end
  return ...
end

-- The door is R[1]. Its own fields are numbered, since a variant indexes it with the game's names.
local function enter_next(door)
  local state = door[1]
  local arrival = state.arrivals[state.entered + 1]
  state.entered = state.entered + 1
  if not arrival then
    return state.wait(state.result)
  elseif arrival.protects == "pcall" then
    return unless_entering(state, vm.pcall(enter_next, door))
  elseif arrival.protects then
    return unless_entering(state, vm.xpcall(enter_next, itself, door)) -- the handler is set later
  end
  state.steering[2] = arrival
  if arrival.values["..."] then
    return arrival.closure(arguments_of(arrival))
  end
  return arrival.closure()
end

local DOOR = { __index = itself, __call = enter_next }
local STEERS = { __index = itself, __call = itself, __close = itself }

-- The first frame of a loaded coroutine. Its first slot tells a later save what the variants are.
local function base(originals, door)
  return all_but_first(originals, enter_next(door))
end

-- A save reads their frames, whose slots LuaJIT's compiler would let go stale.
for _, fn in ipairs { base, enter_next, wait, wait_as_save } do
  native.interpret(fn)
end

entry.base, entry.enter_next, entry.wait, entry.wait_as_save = base, enter_next, wait, wait_as_save

-- The first of the game's functions on the stack of a loaded coroutine.
---@param thread thread
---@return function?
function entry.first_function(thread)
  for _, frame in ipairs(vm.frames(thread) or {}) do
    if frame.fn ~= base and frame.fn ~= enter_next then
      return frame.fn
    end
  end
  return nil
end

-- What a loaded coroutine that waits in its save will be given.
---@param thread thread
---@return any
function entry.result_of(thread)
  local frames = assert(vm.frames(thread))
  return frames[#frames - 1][1]
end

-- If it is a loaded coroutine, gives its variants the variables that their functions have now.
---@param thread thread
function entry.share_upvalues(thread)
  local frames = vm.status(thread) == "suspended" and vm.frames(thread)
  local first = frames and frames[1]
  for closure, arrival in next, first and first.fn == base and first[1] or {} do
    native.share_upvalues(closure, arrival.fn)
  end
end

local function steer(arrivals, steering)
  for _, arrival in ipairs(arrivals) do
    local closure = arrival.closure
    if closure then
      local variant = arrival.variant
      variant.steering = variant.steering or assert(native.find_upvalue(closure, STEERING))
      native.set_upvalue(closure, variant.steering, steering)
    end
  end
end

-- Leaves the coroutine suspended in its frames. Their slots are yet to be filled.
---@param thread thread It was made of `entry.base`, and has not started.
---@param arrivals moonstow.Arrival[]
---@param result any If it was saving: what that call is to return.
---@return boolean ok
function entry.run(thread, arrivals, result)
  local state = { arrivals = arrivals, entered = 0, wait = result and wait_as_save or wait }
  state.result = result
  local door, originals = setmetatable({ state }, DOOR), {}
  state.steering = setmetatable({ door, false }, STEERS)
  for _, arrival in ipairs(arrivals) do
    if arrival.fn then
      arrival.closure = arrival.variant.factory(native.globals())
      originals[arrival.closure] = arrival
    end
  end
  steer(arrivals, state.steering)
  vm.resume(thread, originals, door)
  steer(arrivals, nil)
  state.arrivals, state.steering = nil, nil
  return vm.status(thread) == "suspended" and state.entered == #arrivals + 1
end

return entry
