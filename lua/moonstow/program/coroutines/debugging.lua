-- What the debug library knows of a coroutine: its hook and, once it has failed, its traceback.
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local vm = require "moonstow.program.coroutines.vm"
local wording = require "moonstow.base.wording"

local debugging = {}

local MOST_COUNT = 2 ^ 31 - 1
local LONGEST_TRACEBACK = 4000 -- bytes

-- LuaJIT has one hook for all coroutines.
local library = not vm.is_luajit and vm.debug or nil
local get_hook, set_hook = member.get(library, "gethook"), member.get(library, "sethook")

local tracebacks = tables.weak_keyed() -- those that loaded coroutines had

-- A hook that C has set for the whole program passes to each new coroutine by itself.
---@param thread thread
---@return function|false|nil hook False if C has set it for this coroutine alone.
---@return string? mask, integer? count
function debugging.hook_of(thread)
  local is_hooked, is_as_main = native.is_hooked(thread)
  local hook, mask, count
  if is_hooked and get_hook then
    hook, mask, count = get_hook(thread)
  end
  if type(hook) == "function" then
    return hook, mask, count
  elseif is_hooked and not is_as_main and (hook or not get_hook) then
    return false
  end
  return nil
end

-- Adds the members `hook` and `traceback`, where the coroutine has those.
---@param thread thread
---@param state string
---@param members table
function debugging.describe(thread, state, members)
  local hook, mask, count = debugging.hook_of(thread)
  if hook ~= nil then
    members.hook = { ["function"] = hook or nil, mask = mask, count = count }
  end
  if state == "failed" and vm.traceback then
    members.traceback = tracebacks[thread] or vm.traceback(thread)
  end
end

-- One that C had set is empty.
---@param hook table As a file has it.
---@return boolean
function debugging.is_hook(hook)
  local count = hook.count
  return next(hook) == nil
    or type(hook["function"]) == "function"
      and type(hook.mask) == "string"
      and type(count) == "number"
      and count % 1 == 0
      and count >= 0
      and count <= MOST_COUNT
end

-- The warning that a coroutine has lost its hook.
---@param members table The coroutine's.
---@param why string
---@return string
function debugging.without_hook(members, why)
  local fn, chunk_name, line = members["function"], nil, nil
  for _, frame in ipairs(type(members.frames) == "table" and members.frames or tables.NONE) do
    fn = fn or frame["function"]
  end
  if type(fn) == "function" then
    chunk_name, line = native.function_source(fn)
  end
  local place = chunk_name and (" of %s:%d"):format(chunk_name:gsub("^[@=]", ""), line) or ""
  return ("a coroutine%s is left without its debug hook, %s"):format(place, why)
end

debugging.SET_BY_C = "which C has set"

-- Gives a new coroutine what `describe` found, and warns of what it cannot.
---@param thread thread It has its frames, so that the hook does not see them being entered.
---@param members table
---@param warn fun(message: string)
function debugging.enter(thread, members, warn)
  local hook, traceback = members.hook, members.traceback
  if hook and hook["function"] and set_hook then
    set_hook(thread, hook["function"], hook.mask, hook.count)
  elseif hook then
    local why = hook["function"] and "since this Lua cannot hook one coroutine"
    warn(debugging.without_hook(members, why or debugging.SET_BY_C))
  end
  if type(traceback) == "string" then
    tracebacks[thread] = traceback
    local shown = wording.shortened(traceback, LONGEST_TRACEBACK):gsub("[^%C\n\t]", "?")
    warn("a coroutine that had failed no longer has its " .. shown)
  end
end

return debugging
