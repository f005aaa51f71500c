-- Compares a live function's bytecode with that of one that was compiled apart from its file.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local bytecode = {}

-- As it runs, LuaJIT may rewrite two instructions of a loop over `next`, and it dumps them so. This
-- finds which, by making it happen. Other VMs give an empty map.
local function rewritten_opcodes()
  local loop = assert(native.load("for _ in next do end", "=loop", { next = function() end }))
  local before = native.bytecode(loop)
  loop()
  local after, rewritten = native.bytecode(loop), {}
  for at = 1, #before do
    if before:byte(at) ~= after:byte(at) then
      rewritten[before:byte(at)] = after:byte(at)
    end
  end
  return rewritten
end

local REWRITTEN = rewritten_opcodes()

local function depends_on_surroundings(dumps, at)
  for index = 2, #dumps do
    if dumps[index]:byte(at) ~= dumps[1]:byte(at) then
      return true
    end
  end
  return false
end

-- Whether `live` is the same code, but for its surroundings and LuaJIT's rewriting.
---@param live string
---@param dumps string[] One function's, in surroundings that differ in every way that shows.
---@return boolean
function bytecode.is_same(live, dumps)
  local plain, counts, total = dumps[1], {}, 0
  if #live ~= #plain then
    return false
  end
  for at = 1, #live do
    local own, found = plain:byte(at), live:byte(at)
    if own ~= found and not depends_on_surroundings(dumps, at) then
      if REWRITTEN[own] ~= found then
        return false
      end
      counts[own], total = (counts[own] or 0) + 1, total + 1
    end
  end
  for opcode in pairs(total > 0 and REWRITTEN or tables.NONE) do
    if (counts[opcode] or 0) * 2 ~= total then -- they go in pairs; a changed letter does not
      return false
    end
  end
  return true
end

return bytecode
