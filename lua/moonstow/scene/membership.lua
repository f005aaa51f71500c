-- Keeps a scene's `ids`, `sharers` and `gone` in step with what its objects hold.
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

local membership = {}

local NONE = tables.NONE

local function join_sharers(scene, value, id)
  local first = scene.ids[value]
  local sharers = scene.sharers[value] or { ids = { first }, positions = { [first] = 1 } }
  local position = sharers.positions[id] or #sharers.ids + 1
  sharers.ids[position] = id
  sharers.positions[id], scene.sharers[value] = position, sharers
end

-- Gives the id of an object that still has the value, if there is one.
local function leave_sharers(scene, value, id)
  local sharers = scene.sharers[value]
  local position = sharers and sharers.positions[id]
  if not position then
    return nil
  end
  local ids = sharers.ids
  ids[position], sharers.positions[ids[#ids]] = ids[#ids], position
  ids[#ids], sharers.positions[id] = nil, nil
  scene.sharers[value] = ids[2] and sharers or nil
  return ids[1]
end

---@param scene moonstow.Scene
---@param id string
---@param fate "removed"|"destroyed"
function membership.unindex(scene, id, fate)
  local record, identities = scene.records[id], scene.scene_index.identities
  for value in pairs(record.indexed) do
    local other = leave_sharers(scene, value, id)
    if scene.ids[value] == id then
      scene.ids[value], scene.gone[value] = other, not other and fate or nil
      if identities and scene.gone[value] then
        identities:forget(value, fate == "destroyed" and rawequal(value, record.object))
      end
    end
  end
end

---@param scene moonstow.Scene
---@param id string
function membership.index(scene, id)
  local record, indexed = scene.records[id], {}
  for _, component in next, record.components do
    indexed[component] = true
  end
  if record.object then
    indexed[record.object] = true
  end
  local identities = scene.scene_index.identities
  for value in pairs(indexed) do
    if identities then
      identities:note(value, rawequal(value, record.object))
    end
    if (scene.ids[value] or id) ~= id then
      join_sharers(scene, value, id)
    end
    scene.ids[value], scene.gone[value] = scene.ids[value] or id, nil
    scene.scene_index:note(value, scene)
  end
  record.indexed = indexed
  record.footprint = native.footprint(id, record.components)
end

local function is_indexed(record)
  local count = record.object and 1 or 0
  for _, component in next, record.components do
    if not record.indexed[component] then
      return false
    end
    count = rawequal(component, record.object) and count or count + 1
  end
  for _ in pairs(record.indexed) do
    count = count - 1
  end
  return count >= 0
end

-- Catches up with components that were put in, or taken out of, an object's table after `add`.
---@param scene moonstow.Scene
---@param id string
---@return boolean changed
function membership.reindex(scene, id)
  if is_indexed(scene.records[id]) then
    return false
  end
  for _, component in next, scene.records[id].components do
    scene.late[component] = scene.late[component] or not scene.records[id].indexed[component] or nil
  end
  scene.order:touch(id)
  membership.unindex(scene, id, "removed")
  membership.index(scene, id)
  return true
end

-- Makes `ids` name the owner of a value that several objects have: the object whose entity it is,
-- or else the first by id. The order in which they came is no state, so a save must not show it.
---@param scene moonstow.Scene
---@param value any
function membership.choose_owner(scene, value)
  local sharers, owner = scene.sharers[value], nil
  for _, id in ipairs(sharers and tables.sorted_keys(sharers.positions) or NONE) do
    local record = scene.records[id]
    if record then
      membership.reindex(scene, id)
      if rawequal(record.object, value) then
        owner = id
        break
      end
      owner = owner or record.indexed[value] and id
    end
  end
  scene.ids[value] = owner or scene.ids[value]
end

---@param components any
---@return string?
function membership.components_error(components)
  if type(components) ~= "table" then
    return "expected a list of components, or a table of them by type"
  elseif rawget(native.metatable(components) or NONE, "__name") and next(components) == nil then
    return "expected a list of components, found one component"
  end
  for key, component in next, components do
    if not objects.is_object(component) then
      local found = ("the component at '%s' is a %s"):format(tostring(key), type(component))
      return found .. "; expected a list of components, such as { enemy }"
    elseif type(key) ~= "string" and not (type(key) == "number" and key >= 1 and key % 1 == 0) then
      return "components are listed from 1, or kept under the names of their types"
    end
  end
  return nil
end

local function is_same(identities, old, new)
  local key = identities and identities:of(old)
  return key and key == identities:of(new)
end

-- Asks a scene's `components` where an object's components are now.
---@param scene moonstow.Scene
---@param id string
function membership.refresh(scene, id)
  local record = scene.components and scene.records[id]
  if not record then
    return
  end
  local live, fresh = record.components, scene.components(id, record.object)
  local err = membership.components_error(fresh)
  if err then
    error(("what `components` gave for '%s' is wrong: %s"):format(id, err), 0)
  end
  for slot in next, live do
    if type(fresh[slot]) == "nil" then
      live[slot] = nil
    end
  end
  for slot, component in next, fresh do
    live[slot] = is_same(scene.scene_index.identities, live[slot], component) and live[slot]
      or component
  end
  membership.reindex(scene, id)
end

---@param scene moonstow.Scene
function membership.refresh_all(scene)
  for id in pairs(scene.components and scene.records or NONE) do
    membership.refresh(scene, id)
  end
end

-- The scene's own userdata for `value`, or else `value`. Only an entity is sure not to move,
-- so for anything else the scenes are refreshed, unless `refreshed` has them.
---@param scene_index moonstow.SceneIndex
---@param value any
---@param refreshed table<moonstow.Scene, true>
---@return any
function membership.resolve(scene_index, value, refreshed)
  local identities = scene_index.identities
  if not (identities and identities:of(value)) then
    return value
  end
  for scene in pairs(identities:is_entity_type(value) and NONE or scene_index.scenes) do
    if not refreshed[scene] then
      refreshed[scene] = true
      membership.refresh_all(scene)
    end
  end
  return identities:member(value) or value
end

return membership
