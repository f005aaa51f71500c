-- Gives an object that is added to a scene what a load has kept for its id, as when a player joins
-- after the server has loaded.
local kept_save = require "moonstow.unknown.kept_save"
local marks = require "moonstow.base.marks"
local objects = require "moonstow.base.objects"
local stored = require "moonstow.base.stored"

local joining = {}

-- Puts names in place of the links to live values, so that those stay shared.
local function name_links(data)
  local resources, count = {}, 0
  stored.rewrite(data, function(value)
    if getmetatable(value) ~= marks.PLACEHOLDER then
      return value, type(value) == "table"
    elseif not objects.has_identity(value[2]) then
      return value[2]
    end
    count = count + 1
    resources["kept:" .. count] = value[2]
    return { ["$resource"] = "kept:" .. count }
  end)
  return resources
end

-- A diff of the scene that has only this object, as plain data, and the values that it names.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param id string
---@return table diff, table<string, any> resources
function joining.diff(compiler, target, id)
  local kept = kept_save.copy(compiler, {}, target.unknown.objects[id])
  local resources = name_links(kept)
  return { ["$diff"] = true, objects = { ["$diff"] = true, [id] = kept } }, resources
end

return joining
