-- The coroutines of one load. Each is made empty, so that loops can lead back to it, and is entered
-- once all values are there. Only then do its locals exist, for closures to be joined to.
local bookmark = require "moonstow.program.coroutines.bookmark"
local debugging = require "moonstow.program.coroutines.debugging"
local entry = require "moonstow.program.coroutines.entry"
local errors = require "moonstow.base.errors"
local failure = require "moonstow.program.coroutines.failure"
local loops = require "moonstow.program.coroutines.loops"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local variants = require "moonstow.program.coroutines.variant"
local vm = require "moonstow.program.coroutines.vm"
local wording = require "moonstow.base.wording"

---@class moonstow.CoroutineLoad
---@field closures moonstow.Closures
---@field found table<moonstow.Site, table<string, moonstow.Variant>> By bookmark.
---@field sites table<function, moonstow.Site>
---@field captors table<table, function> For the box of each shared local, a closure that has it.
---@field arrivals moonstow.Arrival[] Those that await `finish`.
---@field warn fun(message: string)
local Load = {}
Load.__index = Load

local NONE = tables.NONE
local STATES = tables.set { "new", "suspended", "saving", "dead", "failed", "wrapped" }

local function damaged(what)
  errors.raise("FieldMapFailed", "this coroutine is damaged: %s", what)
end

-- A table with a metatable could run a function that the file has chosen.
local function plain(value, what)
  if type(value) ~= "table" or native.metatable(value) then
    damaged(what .. " must be a plain table")
  end
  return value
end

local function site_of(self, fn)
  local site, why = self.sites[fn], nil
  if not site then
    site, why = self.closures:site_of(fn)
    self.sites[fn] = site
  end
  return site or errors.raise("ResourceUnavailable", "cannot resume a function: %s", why)
end

local function variant_at(self, site, text)
  local known = self.found[site] or {}
  self.found[site] = known
  if not known[text] then
    local point, why = bookmark.find(text, site)
    if point then
      known[text], why = variants.of(point)
    elseif not why then
      damaged("`at` does not name a call")
    end
    if why then
      errors.raise("ResourceUnavailable", "%s", why)
    end
  end
  return known[text]
end

local function protection(stored)
  local handler = stored.handler == "traceback" and vm.traceback or stored.handler
  if
    stored.protects ~= "pcall" and (stored.protects ~= "xpcall" or type(handler) ~= "function")
  then
    damaged('`protects` must be "pcall", or "xpcall" with a handler')
  end
  return { protects = stored.protects, handler = handler }
end

local function check_varargs(varargs, definition)
  local count = plain(varargs, "`...`").n
  if not definition.varargs or type(count) ~= "number" or count % 1 ~= 0 then
    damaged("`...` must have a count, and a function that takes it")
  elseif count < 0 or count > vm.MOST_VARARGS then
    damaged("`...` has too many values")
  end
end

local function add_loop(arrival, point, variable)
  local key, loop = point.keys[variable], variable.loop
  if arrival.loops == NONE then
    arrival.loops, arrival.values = {}, tables.raw_copy(arrival.values)
  end
  local values = arrival.values
  if point.live[variable] and type(values[key]) == "nil" then
    damaged("a loop has no state")
  end
  arrival.loops[key] = loops.prepare(loop, key, values[key], values, point.keys[loop.variables[1]])
    or damaged("a loop's state is not one that it can be in")
end

local function arrival_of(self, stored)
  local fn, at = plain(stored, "a frame")["function"], stored.at
  if type(stored.protects) ~= "nil" then
    return protection(stored)
  elseif type(fn) ~= "function" or type(at) ~= "string" then
    damaged("a frame must have `function` and `at`")
  end
  local variant = variant_at(self, site_of(self, fn), at)
  local point, values = variant.point, plain(stored.values or NONE, "`values`")
  local arrival = { fn = fn, variant = variant, values = values, loops = NONE }
  arrival.shared = plain(stored.shared or NONE, "`shared`")
  for _, box in next, arrival.shared do
    if not native.is_box(box, self.closures.known) then
      damaged("a shared local must be a list of at most one value")
    end
  end
  arrival.captors = variant.has_captors and {} or NONE
  if type(values["..."]) ~= "nil" then
    check_varargs(values["..."], point.site.definition)
  end
  for _, variable in ipairs(point.variables) do
    if variable.loop then
      add_loop(arrival, point, variable)
    end
  end
  return arrival
end

-- The slot of each value, which is learnt from the first frame that a variant has. Locals that
-- nothing will read are set too: to nil, in place of R.
local function slots_of(arrival, thread)
  local frames, depth = assert(vm.frames(thread)), 1
  while frames[depth].fn ~= arrival.closure do
    depth = depth + 1
  end
  local point = arrival.variant.point
  local slots = point:operand_slots(frames[depth])
  local of_variables = assert(point:variable_slots(select(4, native.waiting_call(thread, depth))))
  for variable, slot in pairs(of_variables) do
    slots[point.keys[variable]] = not (variable.constant or variable.loop) and slot or nil
  end
  for variable, slot in pairs(of_variables) do
    local loop = variable.loop
    if loop then
      loops.add_slots(loop, point.keys[variable], slot, slots, point.keys[loop.variables[1]])
    end
  end
  return slots
end

local function enter_frames(self, thread, frames, result)
  local arrivals = {}
  for index, stored in ipairs(plain(frames, "`frames`")) do
    arrivals[index] = index <= vm.MOST_FRAMES and arrival_of(self, stored)
      or damaged("it has too many frames")
  end
  if #arrivals ~= #frames or not entry.run(thread, arrivals, result) then
    damaged("its frames cannot be entered")
  end
  local level = 0
  for index = #arrivals, 1, -1 do
    local arrival = arrivals[index]
    local variant = arrival.variant
    if variant then
      variant.slots = variant.slots or slots_of(arrival, thread)
      level = native.fill_frame(thread, level, arrival.closure, variant.slots, arrival.values)
      for key, box in next, arrival.shared do
        self.captors[box] = arrival.captors[key] -- none if the frame no longer uses the local
      end
      arrival.values, arrival.loops, arrival.shared = NONE, NONE, NONE -- the thread keeps it
      self.arrivals[#self.arrivals + 1] = arrival
    elseif arrival.protects == "xpcall" then
      level = native.fill_frame(thread, level + 1, vm.xpcall, vm.HANDLER_SLOTS, arrival)
    end
  end
end

-- Gives a coroutine from `make` its state. Raises if that is damaged, or the code has changed.
---@param made thread|function
---@param state string
---@param members any As the file has them.
---@param result? any For one that is "saving": what its call returns, if not true.
function Load:enter(made, state, members, result)
  if type(members.hook) ~= "nil" and not debugging.is_hook(plain(members.hook, "`hook`")) then
    damaged("`hook` must have `function`, `mask` and `count`")
  elseif state == "wrapped" then
    if type(members.coroutine) ~= "thread" then
      damaged("it wraps no coroutine")
    end
    native.set_wrapped(made --[[@as function]], members.coroutine)
  elseif state == "new" or state == "dead" then
    local body = state == "new" and members["function"] or nil
    if state == "new" and type(body) ~= "function" then
      damaged("it has no function")
    end
    native.set_body(made --[[@as thread]], body)
  elseif state == "failed" then
    failure.enter(made --[[@as thread]], members.error, plain(members.closing or NONE, "`closing`"))
  else
    enter_frames(self, made, members.frames, state == "saving" and (result or true))
  end
  if state ~= "wrapped" and state ~= "dead" then
    debugging.enter(made --[[@as thread]], members, self.warn)
  end
end

-- Joins closures to the frames' locals, and then the frames to the upvalues of their functions.
---@param members_of table<function, table<string, any>> The box of each upvalue of each closure.
function Load:finish(members_of)
  for fn, members in next, next(self.captors) and members_of or NONE do
    for name, box in next, members do
      if self.captors[box] then
        native.join_upvalue(fn, name, self.captors[box])
      end
    end
  end
  for _, arrival in ipairs(self.arrivals) do
    native.share_upvalues(arrival.closure, arrival.fn)
  end
  self.arrivals = {}
end

local load = {}

---@param state string
---@return string? why Why `make` cannot be called for this state.
function load.why_not(state)
  if not vm.is_supported then
    return "cannot make a coroutine without Lua's `coroutine` library"
  elseif not STATES[state] then
    return ("cannot make a coroutine that is '%s'"):format(wording.shown(state))
  end
  return nil
end

-- A coroutine that awaits `enter`.
---@param state string
---@return thread|function
function load.make(state)
  return (state == "wrapped" and vm.wrap or vm.create)(entry.base)
end

-- Leaves a coroutine that `enter` has failed on dead, if it has not started.
---@param made thread|function
function load.abandon(made)
  pcall(native.set_body, vm.thread_of(made))
end

---@param closures moonstow.Closures
---@param warn fun(message: string)
---@return moonstow.CoroutineLoad
function load.new(closures, warn)
  local self = { closures = closures, warn = warn }
  self.found, self.sites, self.captors, self.arrivals = {}, {}, {}, {}
  return setmetatable(self, Load)
end

return load
