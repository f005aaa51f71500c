-- What a table that a loader made was like when it was new, to tell what has been set on it since.
-- An outline keeps none of the table's objects alive.
local objects = require "moonstow.base.objects"

---@class moonstow.Outline
---@field members table Weak in its keys and values.
---@field inner table<any, moonstow.Outline> By key, for the plain tables among the members.

local outline = {}

local DEEPEST, WEAK = 4, { __mode = "kv" }

local function draw(value, depth, seen)
  local made = { members = setmetatable({}, WEAK), inner = {} }
  seen[value] = true
  for key, member in next, value do
    made.members[key] = member
    local is_entered = depth < DEEPEST and objects.is_plain_table(member) and not seen[member]
    if is_entered and not objects.has_identity(key) then
      made.inner[key] = draw(member, depth + 1, seen)
    end
  end
  return made
end

---@param value table
---@return moonstow.Outline
function outline.of(value)
  return draw(value, 1, {})
end

-- The keys whose members have been set or removed, or changed within. A member that has a name of
-- its own answers for its own contents.
---@param value table
---@param made moonstow.Outline
---@param names moonstow.Names
---@return table<any, true>
function outline.changed_keys(value, made, names)
  local keys = {}
  for _, side in ipairs { value, made.members } do
    for key in next, side do
      local now, was, inner = rawget(value, key), made.members[key], made.inner[key]
      local is_same = rawequal(now, was) or type(now) == "number" and now ~= now and was ~= was
      if
        not is_same
        or inner and not names:entry(now) and next(outline.changed_keys(now, inner, names)) ~= nil
      then
        keys[key] = true
      end
    end
  end
  return keys
end

return outline
