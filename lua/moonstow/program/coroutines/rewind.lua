-- The coroutines of one snapshot. No VM can move a coroutine back, so a restore makes a new one
-- from the frames that the old one had, and puts it in the old one's places.
local coroutine_load = require "moonstow.program.coroutines.load"
local coroutine_save = require "moonstow.program.coroutines.save"
local debugging = require "moonstow.program.coroutines.debugging"
local entry = require "moonstow.program.coroutines.entry"
local joins = require "moonstow.program.coroutines.joins"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"
local vm = require "moonstow.program.coroutines.vm"

-- One coroutine, as the snapshot found it.
---@class moonstow.PastCoroutine
---@field original thread
---@field state? string Nil if it could not be resumed.
---@field members table
---@field why? string
---@field result? any For one that is "saving": what its call is to return.
---@field held any[] The objects in its frames.
---@field boxes table[] Of its locals that the snapshot's closures share.
---@field thread thread The original, or the last one that a restore has made.
---@field stack? table That of `thread`, while `thread` stood where the original did.
---@field given any[] What `thread` has for each of `held`.
---@field captors function[] For each of `boxes`, a closure that has that local of `thread`.

---@class moonstow.Rewind
---@field closures moonstow.Closures
---@field joins moonstow.Joins
---@field pasts moonstow.PastCoroutine[]
---@field wrapped table<function, thread> The original that each wrapper had.
---@field sharers table<table, { fn: function, name: string }[]> By box.
---@field save? moonstow.CoroutineSave Until `finish`.
---@field result any What the call that takes the snapshot returns.
local Rewind = {}
Rewind.__index = Rewind

local NONE = tables.NONE

-- Only its wrapper may have kept a running coroutine from the collector.
local unwrapped = {}

local function map_table(source, map, depth)
  local copy = {}
  for key, value in next, source do
    local is_own = depth == 1 and (key == "..." or key:find "^%(for%)")
      or depth == 2 and key == "keys"
    copy[key] = is_own and map_table(value, map, depth + 1) or map(value)
  end
  return copy
end

-- A copy of a coroutine's members, with `map` applied to each of the game's values.
local function map_members(members, map)
  local copy = { ["function"] = map(members["function"]), error = map(members.error), frames = {} }
  copy.closing = members.closing and map_table(members.closing, map, 3)
  copy.hook, copy.traceback = members.hook and map_table(members.hook, map, 3), members.traceback
  for index, frame in ipairs(members.frames or NONE) do
    local mapped = tables.copy(frame, { values = map_table(frame.values or NONE, map, 1) })
    mapped["function"], mapped.handler = map(frame["function"]), map(frame.handler)
    copy.frames[index] = mapped
  end
  return copy
end

-- All that is on a coroutine's stack, as one list with its length in `n`; and where its locals are.
local function stack_of(thread)
  local stack, count, locals = {}, 5, {} ---@type table<any, any>, integer, any[]
  stack[1], stack[2] = vm.status(thread), native.failure(thread)
  stack[3], stack[4], stack[5] = debugging.hook_of(thread)
  local frames = stack[1] == "suspended" and vm.frames(thread)
  for depth, frame in ipairs(frames or NONE) do
    local varargs = native.varargs(thread, depth)
    stack[count + 1], stack[count + 2], count = frame.fn, frame.key, count + 2
    for index = 1, varargs.n do
      stack[count + 1], count = varargs[index], count + 1
    end
    for slot = 1, frame.key and frame.locals + frame.temporaries or 0 do
      stack[count + 1], count = frame[slot], count + 1
      locals[#locals + 1], locals[#locals + 2], locals[#locals + 3] = thread, depth, slot
    end
  end
  stack.n = count
  return stack, locals
end

-- A loop's next turn may look the same, but it has new locals, which the captors do not share.
local function has_moved(past)
  local stack, locals = stack_of(past.thread)
  if not past.stack or stack.n ~= past.stack.n then
    return true
  end
  for index = 1, stack.n do
    if not native.identical(stack[index], past.stack[index]) then
      return true
    end
  end
  local count = 0
  for _ in next, past.captors[1] and native.captured_locals(locals, past.captors) or NONE do
    count = count + 1
  end
  return count < #past.captors
end

-- A restore may change the order of a table's keys, and so lead `next` astray.
local function follows_next(past)
  for index = 3, past.stack.n do
    if rawequal(past.stack[index], vm.next) then
      return true
    end
  end
  return false
end

-- Takes in a coroutine or a wrapper, unless it has been taken in.
---@param value thread|function
---@param add fun(held: any) Takes in an object that it holds.
function Rewind:add(value, add)
  if self.save and self.save.states[value] ~= nil then
    return
  elseif type(value) == "function" then
    self.wrapped[value] = vm.thread_of(value)
    return add(self.wrapped[value])
  end
  self.save = self.save or coroutine_save.new(self.closures, {})
  local state, members = self.save:describe(value)
  if state == "dead" or members == coroutine_save.MAIN then
    return
  end
  local past = { original = value, thread = value, state = state, held = {}, boxes = NONE }
  past.members, past.why = state and members or NONE, not state and members or nil
  past.given, past.captors, past.stack = past.held, NONE, stack_of(value)
  if vm.status(value) == "running" then
    past.stack, past.result = nil, self.result
  elseif state == "saving" then
    past.result = entry.result_of(value)
  end
  past.stack = past.stack and not (state and follows_next(past)) and past.stack or nil
  map_members(past.members, function(held)
    past.held[#past.held + 1] = objects.has_identity(held) and held or nil
  end)
  for _, held in ipairs(past.held) do
    add(held)
  end
  self.pasts[#self.pasts + 1] = past
end

local function keep_promises(self, past)
  past.boxes = {}
  for _, frame in ipairs(past.members.frames or NONE) do
    if frame.shared then
      local boxes, why = self.save.sharing:keep(frame.shared)
      frame.shared, past.why = boxes, past.why or why
      for _, box in next, boxes or NONE do
        past.boxes[#past.boxes + 1] = box
      end
    end
  end
  if past.why then
    past.state, past.boxes = nil, NONE
    past.stack = vm.status(past.thread) ~= "running" and stack_of(past.thread) or nil
  end
end

local function find_sharers(self, functions, box_of)
  for _, fn in ipairs(functions) do
    for number, name in ipairs(native.upvalue_names(fn)) do
      local box = box_of[select(2, native.upvalue(fn, number))]
      if box then
        self.sharers[box] = self.sharers[box] or {}
        table.insert(self.sharers[box], { fn = fn, name = name })
      end
    end
  end
end

-- Finds the closures that share the coroutines' locals, once the snapshot has all of them.
---@param list_functions fun(source: any): function[] Gives its Lua functions.
---@param source any
function Rewind:finish(list_functions, source)
  local save = self.save
  if save and save.sharing.boxes[1] then
    save.memo.kept = list_functions(source)
    for _, past in ipairs(self.pasts) do
      keep_promises(self, past)
    end
    find_sharers(self, save.memo.kept, save.memo)
    for _, past in ipairs(self.pasts) do
      local boxes = past.boxes
      past.boxes, past.captors = {}, {}
      for _, box in ipairs(boxes) do
        local first = (self.sharers[box] or NONE)[1]
        past.boxes[#past.boxes + 1] = first and box
        past.captors[#past.captors + 1] = first and joins.captor_of(first.fn, first.name)
      end
    end
  end
  self.save = nil
end

local function holds_replaced(past, current)
  for index, held in ipairs(past.held) do
    if not rawequal(current(held), past.given[index]) then
      return true
    end
  end
  return false
end

-- Lists the pasts that need a new coroutine, and puts an empty one for each in `threads`.
local function choose(self, threads, current, warn)
  local list = {}
  local function renew(past)
    threads[past.original], list[#list + 1] = coroutine_load.make(past.state), past
  end
  for _, past in ipairs(self.pasts) do
    local is_stale = has_moved(past)
    threads[past.original] = past.thread
    if is_stale and past.state then
      renew(past)
    elseif is_stale then
      warn("a coroutine has not been rewound: " .. past.why)
    end
  end
  repeat -- backwards, since a coroutine is mostly met after those that hold it
    local count = #list
    for index = #self.pasts, 1, -1 do
      local past = self.pasts[index]
      if past.state and threads[past.original] == past.thread and holds_replaced(past, current) then
        renew(past)
      end
    end
  until #list == count
  return list
end

local function adopt(self, past, captor_of, current)
  local thread, given, captors = current(past.original), {}, {}
  past.stack = nil -- so that the next restore starts again, if memory runs out here
  for index, held in ipairs(past.held) do
    given[index] = current(held)
  end
  for index, box in ipairs(past.boxes) do
    captors[index] = captor_of[box]
    for _, sharer in ipairs(self.sharers[box]) do
      self.joins:expect(sharer.fn, sharer.name, captors[index])
    end
  end
  past.thread, past.given, past.captors, past.stack = thread, given, captors, stack_of(thread)
end

-- Makes a new coroutine for each that has moved on, and changes nothing that the game can see.
---@param replacements table<any, any> What stands for the snapshot's other objects now.
---@param warn fun(message: string)
---@return table<thread, thread> threads What stands for each original.
function Rewind:prepare(replacements, warn)
  local threads, load = {}, coroutine_load.new(self.closures, warn)
  local function current(value)
    return objects.has_identity(value) and (threads[value] or replacements[value]) or value
  end
  local list = choose(self, threads, current, warn)
  for _, past in ipairs(list) do
    load:enter(threads[past.original], past.state, map_members(past.members, current), past.result)
  end
  load:finish(NONE)
  for _, past in ipairs(list) do
    adopt(self, past, load.captors, current)
  end
  return threads
end

local function is_active(thread)
  return vm.status(thread) == "running" or vm.status(thread) == "normal"
end

-- Joins the closures to their coroutines' locals, and gives the wrappers their coroutines.
---@param threads table<thread, thread> What stands for each original, if not itself.
function Rewind:install(threads)
  for thread in next, unwrapped do
    unwrapped[thread] = is_active(thread) or nil
  end
  for wrapper in next, self.wrapped do
    unwrapped[vm.thread_of(wrapper)] = is_active(vm.thread_of(wrapper)) or nil
  end
  local has_joined = self.joins:apply()
  for wrapper, original in next, self.wrapped do
    native.set_wrapped(wrapper, threads[original] or original)
  end
  for _, past in ipairs(has_joined and self.pasts or NONE) do
    entry.share_upvalues(past.thread)
  end
end

-- Nil where coroutines are not saved.
---@param closures? moonstow.Closures
---@param has fun(fn: function): any Whether the snapshot has a closure.
---@param result any
---@return moonstow.Rewind?
function Rewind.new(closures, has, result)
  if not (closures and vm.is_supported) then
    return nil
  end
  local self = { closures = closures, joins = joins.new(has), result = result }
  self.pasts, self.wrapped, self.sharers = {}, {}, {}
  return setmetatable(self, Rewind)
end

Rewind.takes = coroutine_save.takes

return Rewind
