-- Reads a suspended coroutine's frames into plain tables, or says why it could not be resumed.
local bookmark = require "moonstow.program.coroutines.bookmark"
local entry = require "moonstow.program.coroutines.entry"
local loops = require "moonstow.program.coroutines.loops"
local native = require "moonstow.native"
local pending = require "moonstow.program.coroutines.pending"
local tables = require "moonstow.base.tables"
local variants = require "moonstow.program.coroutines.variant"
local vm = require "moonstow.program.coroutines.vm"

-- How to read the frames that wait at one point.
---@class moonstow.Reading
---@field point moonstow.Point
---@field slots table<string, integer> Of the values that are stored as they are, by key.
---@field shared string[] The keys of those that closures may share.
---@field loops { key: string, slot: integer, loop: moonstow.Node, is_live: boolean }[]

local capture = {}

local NONE = tables.NONE
local OWN_CHUNKS = "^@lua/moonstow/"
local WAITS = { [entry.wait] = "suspended", [entry.wait_as_save] = "saving" }
-- Of PUC Lua's. They have more while they close variables after an error.
local PROTECTED_SLOTS = { pcall = 1, xpcall = 3 }

local function new_reading(point, thread, depth, frame)
  local reading = { point = point, slots = point:operand_slots(frame), shared = {}, loops = {} }
  local slots = assert(point:variable_slots(select(4, native.waiting_call(thread, depth))))
  point:find_live()
  for _, variable in ipairs(point.variables) do
    local key, slot, is_live = point.keys[variable], slots[variable], point.live[variable]
    if variable.loop then
      table.insert(
        reading.loops,
        { key = key, slot = slot, loop = variable.loop, is_live = is_live }
      )
    elseif is_live then
      reading.slots[key] = slot
      reading.shared[#reading.shared + 1] = (variable.captured or key:find("^_ENV")) and key or nil
    end
  end
  return reading
end

local function reading_of(site, variant, thread, depth, frame)
  site.readings = site.readings or {}
  local known = variant and variant.readings or site.readings
  local shift = pending.shift(site, frame.fn)
  local key = shift == 0 and frame.key or frame.key .. shift
  if not known[key] then
    local point, why = pending.find(site, variant, thread, depth, frame)
    if point and not point.is_tail then
      why = select(2, variants.of(point))
    end
    if why then
      return nil, why
    end
    known[key] = new_reading(point, thread, depth, frame)
  end
  return known[key]
end

local function read_values(reading, fn, thread, depth, frame)
  local point, values = reading.point, {}
  for key, slot in pairs(reading.slots) do
    values[key] = frame[slot]
  end
  for _, loop in ipairs(reading.loops) do
    local why
    values[loop.key], why = loops.read(loop.loop, frame, loop.slot, loop.is_live)
    if why then
      return nil, why
    end
  end
  if point.live[point.site.definition.varargs or NONE] then
    values["..."] = native.varargs(thread, depth)
    if values["..."].n > vm.MOST_VARARGS then
      return nil, ("it has more than %d varargs; pass a table"):format(vm.MOST_VARARGS)
    end
  end
  if point.target and not reading.slots["(target)"] then -- another VM would have read it already
    values["(target)"] = native.upvalues(fn)[point.statement[1][1].variable.name]
  end
  return values
end

local function site_of(self, fn)
  local site, why = self.sites[fn], nil
  if not site then
    site, why = self.closures.sources:site_of(fn, self.memo)
    self.sites[fn] = site
  end
  return site, why
end

-- `arrival` is given if the frame runs a variant; `is_unmoved` if that has not been resumed.
local function read_function(self, thread, depth, frame, arrival, is_unmoved)
  local fn, variant = arrival and arrival.fn or frame.fn, arrival and arrival.variant
  local site, reading, values, why
  if is_unmoved then
    variant.entry = variant.entry or new_reading(variant.point, thread, depth, frame)
    reading = variant.entry
  else
    site, why = variant and variant.point.site, nil
    if not site then
      site, why = site_of(self, fn)
    end
    if site then
      reading, why = reading_of(site, variant, thread, depth, frame)
    end
  end
  if reading then
    values, why = read_values(reading, fn, thread, depth, frame)
  end
  if not (reading and values) or reading.point.is_tail then
    return nil, why
  end
  local stored = { ["function"] = fn, at = bookmark.spell(reading.point) }
  stored.values = next(values) and values or nil
  stored.shared = reading.shared[1] and self.sharing:add(thread, depth, reading, values) or nil
  return stored
end

local function read_protection(frame, is_unmoved)
  local name = frame.fn == vm.pcall and "pcall" or frame.fn == vm.xpcall and "xpcall"
  if not name then
    return nil, "it waits inside a function written in C; only `pcall` and `xpcall` can be resumed"
  elseif not (vm.is_luajit or is_unmoved or frame.temporaries == PROTECTED_SLOTS[name]) then
    return nil, "it waits in a `__close` that an error has called"
  end
  local handler = name == "xpcall" and frame[vm.HANDLER_SLOTS.handler] or nil
  return {
    protects = name,
    handler = handler and handler == vm.traceback and "traceback" or handler,
  }
end

-- The state of a coroutine, and the depth of the last frame that is the game's.
local function extent(frames, is_running)
  if is_running then
    for depth, frame in ipairs(frames) do
      local is_entry = frame.fn == entry.base or frame.fn == entry.enter_next
      if not is_entry and (native.function_source(frame.fn) or ""):find(OWN_CHUNKS) then
        return "saving", depth - 1
      end
    end
  end
  local state = WAITS[(frames[#frames - 1] or NONE).fn or NONE]
  if state then
    return state, #frames - 2, true
  end
  return "suspended", #frames - (frames[#frames].fn == vm.yield and 1 or 0)
end

-- Each variant runs once, so all frames before the last of them are where a load has put them.
local function count_unmoved(frames, last, originals)
  for depth = last, 1, -1 do
    if originals[frames[depth].fn] or frames[depth].fn == entry.enter_next then
      return depth - 1
    end
  end
  return 0
end

local function refusal(thread, frames, depth, why)
  for at = math.min(depth, #frames - 1), 1, -1 do
    local chunk_name = native.function_source(frames[at].fn)
    if chunk_name and not chunk_name:find(OWN_CHUNKS) then
      local line = native.waiting_call(thread, at)
      return ("at %s:%d, %s"):format(chunk_name:gsub("^[@=]", ""), line, why)
    end
  end
  return why
end

---@param self moonstow.CoroutineSave
---@param thread thread It has started, and is suspended or running.
---@param frames moonstow.native.Frame[]
---@param is_running boolean
---@return string? state
---@return table[]|string frames_or_why
function capture.frames(self, thread, frames, is_running)
  local state, last, is_fresh = extent(frames, is_running)
  local originals = frames[1].fn == entry.base and frames[1][1] or NONE
  local unmoved = is_fresh and last or count_unmoved(frames, last, originals)
  local list = {}
  for depth = 1, last do
    local frame = frames[depth]
    local fn, stored, why = frame.fn, nil, nil
    if fn == vm.pcall or fn == vm.xpcall or not frame.key or not native.function_source(fn) then
      stored, why = read_protection(frame, depth <= unmoved)
    elseif fn ~= entry.base and fn ~= entry.enter_next then
      local arrival = originals[fn]
      stored, why = read_function(self, thread, depth, frame, arrival, arrival and depth <= unmoved)
    end
    if why then
      return nil, refusal(thread, frames, depth, why)
    end
    list[#list + 1] = stored
  end
  return state, list
end

return capture
