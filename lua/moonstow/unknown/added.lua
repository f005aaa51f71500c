-- The members that the game puts in a placeholder. They are stored among those of its instance,
-- where the mod finds them once it is back, and `$added` tells them apart until then.
local json = require "moonstow.json"
local kept_save = require "moonstow.unknown.kept_save"
local objects = require "moonstow.base.objects"
local program_save = require "moonstow.program.save"
local sessions = require "moonstow.base.sessions"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

local added = {}

local NONE = tables.NONE

-- The instance's own rules might pass over a member that cannot be stored, so none fails the save.
local function can_write(compiler, session, member)
  local writable, can = session.writable or {}, true
  local function is_writable(value)
    return unknown.absent(value) ~= nil or program_save.can_write(compiler, session, value)
  end
  local reached = stored.walk({ member }, function(node)
    local is_new = can and objects.is_plain_table(node) and not writable[node]
    for key, value in next, is_new and node or NONE do
      can = can and is_writable(key) and is_writable(value)
    end
    return is_new
  end)
  session.writable = tables.assign(writable, can and reached or nil)
  return can
end

-- The data to store. The game has not seen what the mod stored, so it replaces none of that.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param absent moonstow.Absent
---@return any
function added.put_in(compiler, session, absent)
  local data, names = kept_save.copy(compiler, session, absent.data), {}
  local has_members = type(data) == "table" and data["$type"] and data["$value"] == nil
  for key, value in next, absent.placeholder do
    local is_free = has_members
      and type(key) == "string"
      and not key:find "^%$"
      and (absent.data[key] == nil or absent.data[key] == json.null)
    if is_free and can_write(compiler, session, value) then
      data[key] = objects.has_identity(value) and unknown.live(value) or value
      names[#names + 1] = key
    else
      local format = "the member '%s' that the game has put in the placeholder for %s is not saved"
      sessions.append(session, "warnings", format:format(tostring(key), absent.name))
    end
  end
  if names[1] then
    data["$added"] = tables.sorted(names)
  end
  return data
end

-- Follows a load, which has given the placeholder those members. After a diff it also gets those
-- that have not changed.
---@param absent moonstow.Absent Its data is a table.
function added.take_out(absent)
  local data, placeholder = absent.data, assert(absent.placeholder)
  local is_diff = data["$diff"] and absent.base
  local removed = stored.removed_keys(is_diff and data["$removed"] or nil)
  for key, value in next, is_diff and absent.replaced or NONE do
    if type(rawget(placeholder, key)) == "nil" and not removed[key] then
      placeholder[key] = value
    end
  end
  for key in next, placeholder do
    data[key] = nil
  end
  data["$added"], absent.replaced = nil, nil
end

return added
