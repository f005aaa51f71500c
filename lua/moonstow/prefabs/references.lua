-- Mends the references to components that objects lack once they have today's templates.
local attaching = require "moonstow.scene.attaching"
local component_keys = require "moonstow.base.component_keys"
local json = require "moonstow.json"
local sessions = require "moonstow.base.sessions"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local LOST = "the template '%s' has no %s, and nothing can make one for the object '%s'; "
  .. "references to it are nil"

local function can_have(compiler, session, scene, id, key)
  local prefabs = session.prefabs[scene.number]
  local target, template = prefabs.scene, prefabs.live[scene.prefabs[id]]
  if not compiler:definition((component_keys.split(key))) then
    return session.unknown == "keep" or scene.objects[id][key] ~= nil
  end
  local record = target.records[id]
  return target.attach
    or attaching.can_make(compiler, target, template, key)
    or record and attaching.by_key(compiler, record.components)[key]
end

-- A component that its template has lost stays while something refers to it, if it can be made. A
-- reference to any other that its object lacks is nil.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param found moonstow.StoredScene[]
---@param before table<table, table> For each updated object, the components that it had.
---@param folding? moonstow.Folding
---@return boolean mended Not if one leads to a folded object, whose case may not be its group's.
return function(compiler, session, data, found, before, folding)
  local by_number, roots, seen, warnings = {}, { data }, {}, {}
  local stand_ins, is_mended = {}, true
  for _, scene in ipairs(found) do
    by_number[scene.number] = scene
    stand_ins[scene] = folding and folding:stand_ins(scene.prefabs) or tables.NONE
  end

  local function mend(reference, scene, id)
    local object, prefab = scene.objects[id], scene.prefabs[id]
    local name, suffix = component_keys.split(reference["$component"])
    local key = compiler.registry:current_name(name) .. suffix
    local saved = before[object][key]
    if object[key] ~= nil and scene.current[prefab].object[key] ~= nil then
      return
    elseif stand_ins[scene][id] then
      is_mended = false
      return
    elseif saved ~= nil and can_have(compiler, session, scene, id, key) then
      object[key], roots[#roots + 1] = saved, object[key] == nil and saved or nil
      return
    elseif saved ~= nil then
      warnings[LOST:format(wording.shown(prefab), wording.shown(key), wording.shown(id))] = true
    end
    reference["$object"], reference["$component"], reference["$scene"] = json.null, nil, nil
  end

  for _, root in ipairs(roots) do
    stored.walk(root, function(node)
      local scene = type(node["$component"]) == "string" and by_number[node["$scene"] or 1]
      local id = node["$object"]
      id = scene and not scene.objects[id] and stand_ins[scene][id] or id
      if scene and before[scene.objects[id]] then
        mend(node, scene, id)
      elseif scene and not scene.objects[id] and folding and folding:is_stand_in(id) then
        is_mended = false -- each of the group refers to its namesake in another scene
      end
      local is_new = not seen[node]
      seen[node] = true
      return is_new
    end)
  end
  for _, warning in ipairs(tables.sorted_keys(warnings)) do
    sessions.append(session, "warnings", warning)
  end
  return is_mended
end
