-- Looks through the plain tables in an open class's member, for a policy to judge what they hold.
local json = require "moonstow.json"
local objects = require "moonstow.base.objects"

local members = {}

local SCALARS = { ["nil"] = true, boolean = true, number = true, string = true }

local function is_scalar(value)
  return SCALARS[type(value)] or rawequal(value, json.null)
end

local function queue_contents(plain, queue, seen)
  local function add(value)
    if not is_scalar(value) and not seen[value] then
      queue[#queue + 1], seen[value] = value, true
    end
  end
  for key, value in next, plain do
    add(key)
    add(value)
  end
end

-- Shows `judge` each object in `value` that is not plain data, and returns its first objection.
---@param value any
---@param world moonstow.World
---@param is_engine_object fun(value: any): boolean
---@param judge fun(object: any, type_name: string?): string?
---@return string?
function members.search(value, world, is_engine_object, judge)
  if is_scalar(value) then
    return nil
  end
  local queue, seen = { value }, { [value] = true }
  while #queue > 0 do
    local object = table.remove(queue)
    local type_name = world.type_of(object)
    if not type_name and objects.is_plain_table(object) and not is_engine_object(object) then
      queue_contents(object, queue, seen)
    else
      local reason = judge(object, type_name)
      if reason then
        return reason
      end
    end
  end
  return nil
end

return members
