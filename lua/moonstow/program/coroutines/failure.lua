-- A coroutine that has ended in an error. From Lua 5.4 on, `coroutine.close` gives that error, and
-- only then closes the coroutine's `<close>` variables.
local entry = require "moonstow.program.coroutines.entry"
local loops = require "moonstow.program.coroutines.loops"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local vm = require "moonstow.program.coroutines.vm"

local failure = {}

local NONE = tables.NONE
local get_info, get_local = rawget(debug or NONE, "getinfo"), rawget(debug or NONE, "getlocal")

local function add_closing(closing, thread, level, site)
  local names, loop_slots = site and site.definition.closing or NONE, 0
  for slot = 1, math.huge do
    local name, value = get_local(thread, level, slot)
    if not name then
      return
    end
    loop_slots = name == "(for state)" and loop_slots + 1 or 0
    local closes = loop_slots == loops.CLOSING + 1 or names[name]
    if closes and rawget(native.metatable(value) or NONE, "__close") then
      closing[#closing + 1] = value
    end
  end
end

-- The members of a coroutine that is dead, if it has failed.
---@param thread thread
---@param site_of fun(fn: function): moonstow.Site?
---@return { error?: any, closing?: any[] }?
function failure.describe(thread, site_of)
  local has_failed, raised = native.failure(thread)
  if not (has_failed and vm.close and get_info and get_local) then
    return has_failed and { error = raised } or nil
  end
  local levels, closing, originals = {}, {}, NONE
  while #levels < vm.MOST_FRAMES and get_info(thread, #levels, "") do
    levels[#levels + 1] = get_info(thread, #levels, "f").func
  end
  if levels[#levels] == entry.base then
    originals = select(2, get_local(thread, #levels - 1, 1))
  end
  for level = #levels - 1, 0, -1 do
    local fn = levels[level + 1]
    add_closing(closing, thread, level, site_of(originals[fn] and originals[fn].fn or fn))
  end
  return { error = raised, closing = closing[1] and closing or nil }
end

-- A loop's fourth value is a `<close>` variable, in a syntax that every VM accepts.
local function fail(raised, closing, index)
  if type(closing[index]) ~= "nil" then
    for _ in next, closing, nil, closing[index] do
      fail(raised, closing, index + 1)
    end
  end
  error(raised, 0)
end

-- Ends a coroutine that has not started.
---@param thread thread
---@param raised any
---@param closing any[]
function failure.enter(thread, raised, closing)
  native.set_body(thread, fail)
  vm.resume(thread, raised, closing, 1)
end

return failure
