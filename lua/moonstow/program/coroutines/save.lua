-- The coroutines of one save, each as a state and members: see `$coroutine` in docs/format.md.
local capture = require "moonstow.program.coroutines.capture"
local debugging = require "moonstow.program.coroutines.debugging"
local failure = require "moonstow.program.coroutines.failure"
local native = require "moonstow.native"
local sharing = require "moonstow.program.coroutines.sharing"
local vm = require "moonstow.program.coroutines.vm"

---@class moonstow.CoroutineSave
---@field closures moonstow.Closures
---@field memo table
---@field sites table<function, moonstow.Site>
---@field states table<any, string|false>
---@field members table<any, any>
---@field sharing moonstow.Sharing
local Save = {}
Save.__index = Save

local MAIN = "it is the main thread"
local RESUMER = "it has resumed the coroutine that is saving; have the inner one set a flag, and "
  .. "save when both have yielded"

local function is_main(thread)
  local running, is_main_thread = vm.running()
  return running == thread and is_main_thread
end

local function describe(self, value)
  if type(value) == "function" then
    return "wrapped", { coroutine = native.wrapped_coroutine(value) }
  end
  local status = vm.status(value)
  if status == "dead" then
    local members = failure.describe(value, function(fn)
      return (self.closures.sources:site_of(fn, self.memo))
    end)
    return members and "failed" or "dead", members
  elseif status == "normal" or (status == "running" and is_main(value)) then
    return nil, status == "normal" and RESUMER or MAIN
  end
  local frames = vm.frames(value, vm.MOST_FRAMES)
  if not frames then
    return nil, ("it is more than %d calls deep"):format(vm.MOST_FRAMES)
  elseif not frames[1] then
    return "new", { ["function"] = native.coroutine_body(value) }
  end
  local state, list = capture.frames(self, value, frames, status == "running")
  return state, state and { frames = list } or list
end

-- It is worked out once, since a local that `sharing` knew twice would be found only once.
---@param value thread|function
---@return string? state
---@return table|string|nil members_or_why
function Save:describe(value)
  if self.states[value] == nil then
    local state, members = describe(self, value)
    if state and state ~= "wrapped" and state ~= "dead" then
      debugging.describe(value --[[@as thread]], state, members --[[@as table]])
    end
    self.states[value], self.members[value] = state or false, members
  end
  return self.states[value] or nil, self.members[value]
end

local save = { MAIN = MAIN }

-- A text that changes when a coroutine moves on to another call, or its numbers and texts change.
---@param value thread|function
---@return string
function save.progress(value)
  local thread = vm.thread_of(value)
  local frames = vm.is_supported and vm.frames(thread)
  local pieces = { vm.status and vm.status(thread) }
  if vm.is_supported and debugging.hook_of(thread) then
    pieces[2], pieces[3] = select(2, debugging.hook_of(thread))
  end
  for _, frame in ipairs(frames or {}) do
    pieces[#pieces + 1] = frame.key
    for slot = 1, frame.locals or 0 do
      local kind = type(frame[slot])
      pieces[#pieces + 1] = (kind == "number" or kind == "string") and frame[slot] or kind
    end
  end
  return native.hash(table.concat(pieces, " "))
end

-- Whether it is a coroutine, or a function that `coroutine.wrap` made.
---@param value any
---@return boolean
function save.takes(value)
  local kind = vm.is_supported and type(value)
  return kind == "thread" or (kind == "function" and native.is_wrapper(value, vm.wrapper))
end

---@param closures moonstow.Closures
---@param memo table The one that this save gives to `Closures:describe`.
---@return moonstow.CoroutineSave
function save.new(closures, memo)
  local self = { closures = closures, memo = memo, sites = {}, states = {}, members = {} }
  self.sharing = sharing.new(closures, memo)
  return setmetatable(self, Save)
end

return save
