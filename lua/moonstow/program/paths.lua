-- Spells and reads the steps of a scanned name, the same on every VM.
--
--   .name  [3]  [true]  ["any text"]  a member
--   ^name                             an upvalue
--   <metatable>
local native = require "moonstow.native"

local paths = {}

-- The key of the step from a table to its metatable.
paths.METATABLE = native.METATABLE_KEY

local METATABLE_STEP = "<metatable>"
local NAME = "[A-Za-z_][A-Za-z0-9_]*"
local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge }

local function escape(character)
  return ("\\%03d"):format(character:byte())
end

local function unescape(digits)
  return tonumber(digits) < 256 and string.char(tonumber(digits) --[[@as integer]]) or nil
end

-- Bytes above 127 are escaped too, so that a name is text whatever its keys are.
local function escaped(text)
  return (text:gsub('[%z\1-\31"\\\127-\255]', escape))
end

paths.escaped = escaped

local function number_text(number)
  if rawget(math, "type") and math.type(number) == "integer" then
    return ("%d"):format(number)
  end
  local text = (number % 1 == 0 and "%.0f" or "%.17g"):format(number)
  return (text:gsub(",", ".")) -- as some locales write it
end

---@param key any
---@return boolean
function paths.can_spell(key)
  return type(key) == "string" or type(key) == "number" or type(key) == "boolean"
end

---@param key any
---@param is_upvalue? boolean
---@return string
function paths.step(key, is_upvalue)
  local kind = type(key)
  if rawequal(key, paths.METATABLE) then
    return METATABLE_STEP
  elseif kind == "string" and key:find("^" .. NAME .. "$") then
    return (is_upvalue and "^" or ".") .. key
  elseif kind == "string" then
    return '["' .. escaped(key) .. '"]'
  elseif paths.can_spell(key) then
    return "[" .. (kind == "number" and number_text(key) or tostring(key)) .. "]"
  end
  return "[an object]"
end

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

local DEEPEST_SPELT = 60

-- The steps of the best path to a node. With `is_shortened`, a long one has only its last steps.
---@param record moonstow.native.Record
---@param node integer
---@param is_shortened? boolean
---@return string
function paths.to(record, node, is_shortened)
  local backwards, steps = {}, {}
  local holder, key = record:parent(node)
  while holder and not (is_shortened and #backwards == DEEPEST_SPELT) do
    backwards[#backwards + 1] = paths.step(key, record:kind(holder) == "function")
    holder, key = record:parent(holder)
  end
  steps[1] = holder and "[...]" or ""
  for index = #backwards, 1, -1 do
    steps[#steps + 1] = backwards[index]
  end
  return table.concat(steps)
end

return paths
