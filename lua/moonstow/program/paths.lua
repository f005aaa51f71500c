-- Spells and reads the steps of a scanned name, the same on every VM.
--
--   .name  [3]  [true]  ["any text"]  a member
--   ^name                             an upvalue
--   <metatable>
local native = require "moonstow.native"

local paths = {}

-- The key of the step from a table to its metatable.
paths.METATABLE = native.METATABLE_KEY

-- Of the steps of a path that is only for people to read.
paths.MOST_SHOWN = 60

local METATABLE_STEP = "<metatable>"
local NAME = "[A-Za-z_][A-Za-z0-9_]*"
local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge }

local function unescape(digits)
  return tonumber(digits) < 256 and string.char(tonumber(digits) --[[@as integer]]) or nil
end

---@param key any
---@return boolean
function paths.can_spell(key)
  return type(key) == "string" or type(key) == "number" or type(key) == "boolean"
end

paths.step = native.step

-- The key of the step at `at`, and where the next step starts; or nil if there is no step.
---@param name string
---@param at integer
---@return any key, integer? after
function paths.read(name, at)
  if name:sub(at, at + #METATABLE_STEP - 1) == METATABLE_STEP then
    return paths.METATABLE, at + #METATABLE_STEP
  end
  local key, after = name:match("^[.^](" .. NAME .. ")()", at)
  if key then
    return key, after
  end
  key, after = name:match('^%["([^"]*)"%]()', at)
  if key then
    return key:gsub("\\(%d%d%d)", unescape), after
  end
  key, after = name:match("^%[([^%]]*)%]()", at)
  if key and WORDS[key] ~= nil then
    return WORDS[key], after
  end
  key = key and tonumber(key)
  return key, key and after
end

-- The keys of all the steps from `at` on, or nil if one is malformed.
---@param name string
---@param at integer
---@return any[]?
function paths.keys(name, at)
  local keys = {}
  while at <= #name do
    local key, after = paths.read(name, at)
    if not after or key ~= key then
      return nil
    end
    keys[#keys + 1], at = key, after
  end
  return keys
end

return paths
