-- The built-in functions that coroutines are made of, and how this VM lays out its frames.
local member = require "moonstow.base.member"
local native = require "moonstow.native"

local function library(name)
  return native.loaded_modules()[name] or rawget(native.globals(), name)
end

local vm = {
  pcall = pcall,
  xpcall = xpcall,
  next = next,
  ipairs_step = ipairs {},
  debug = library "debug",
  traceback = member.get(library "debug", "traceback"),
  is_luajit = native.environment ~= nil,
  -- Where the frame of an `xpcall` has its handler.
  HANDLER_SLOTS = { handler = native.environment and 1 or 2 },
  -- The slots between a function and its arguments.
  gap = 0,
  -- Reading a frame takes time for each frame above it.
  MOST_FRAMES = 5000,
  MOST_VARARGS = 4000,
}

for _, name in ipairs { "close", "create", "resume", "running", "status", "wrap", "yield" } do
  vm[name] = member.get(library "coroutine", name)
end

---@param value any A coroutine, or a function that wraps one.
---@return thread
function vm.thread_of(value)
  return type(value) == "thread" and value or native.wrapped_coroutine(value) --[[@as thread]]
end

-- A coroutine's frames, unless it has too many. A load adds up to two of its own to each.
---@param thread thread
---@param most? integer
---@return moonstow.native.Frame[]?
function vm.frames(thread, most)
  return native.frames(thread, vm.gap, most or (3 * vm.MOST_FRAMES))
end

vm.is_supported = native.frames ~= nil and vm.wrap ~= nil

if vm.is_supported then
  local probe = vm.create(function()
    vm.thread_of(vm.yield())
  end)
  vm.resume(probe)
  vm.gap = assert(vm.frames(probe))[1].temporaries - 1
  vm.wrapper = vm.wrap(function() end)
end

return vm
