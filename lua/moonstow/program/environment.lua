-- What a load gives in place of the globals, where a script's environment inherits from them. No
-- file is handed the globals themselves, since the game's code could be led to index them with a
-- key of the file's choosing.
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

local environment = {}

environment.NAME = "environment:"

local GLOBALS = native.globals()
local get_info = type(debug) == "table" and debug.getinfo

-- By function, whether each key is among its constants.
local spelt_by = tables.weak_keyed()

-- Each VM writes a string constant after its length: LuaJIT adds 5, Lua 5.3 and 5.4 add 1 and the
-- latter sets the top bit, Lua 5.5 adds 1 too, and Lua 5.1 ends it with a zero.
local function has_constant(fn, text)
  local code = native.bytecode(fn)
  for _, extra in ipairs(#text < 100 and { 5, 1, 129 } or {}) do
    if code:find(string.char(#text + extra) .. text, 1, true) then
      return true
    end
  end
  return code:find("\0" .. text .. "\0", 1, true) ~= nil
end

local function spells(fn, key)
  local known = spelt_by[fn] or {}
  if known[key] == nil then
    local is_lua = type(key) == "string" and native.function_source(fn)
    spelt_by[fn], known[key] = known, is_lua and has_constant(fn, key) or false
  end
  return known[key]
end

-- The view gives what a file could name anyway. Any other global it gives only to code that spells
-- that global's name, and so could reach it with no help.
---@param program moonstow.Program
---@return table
function environment.view(program)
  local metatable = { __metatable = false }
  function metatable.__index(_, key)
    local value = GLOBALS[key]
    if not objects.has_identity(value) or program.resources:has(value) then
      return value
    end
    local caller = get_info and get_info(2, "f")
    return caller and spells(caller.func, key) and value or nil
  end
  function metatable.__newindex(_, key, value)
    local game = program.game
    if not (game and game:may_set_global(key, value)) then
      error(("a loaded value may not set the global '%s'"):format(tostring(key)), 2)
    end
    GLOBALS[key] = value
  end
  return setmetatable({}, metatable)
end

return environment
