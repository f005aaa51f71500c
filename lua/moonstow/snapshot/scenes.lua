-- A snapshot's scenes: which objects and components exist, and which object now stands for one that
-- was despawned and spawned again.
local component_keys = require "moonstow.base.component_keys"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local spawning = require "moonstow.scene.spawning"
local tables = require "moonstow.base.tables"

-- One object of a scene, as it was.
---@class moonstow.Holding
---@field record moonstow.SceneRecord The last that it has been matched with.
---@field past moonstow.SceneRecord A copy, with a copy of its components.
---@field arrangement? table Where its past components lie in a record that was spawned anew.
---@field is_whole? boolean The snapshot has which components it had, and does not just mention one.

-- A scene that the snapshot has whole.
---@class moonstow.PastScene
---@field scene moonstow.Scene
---@field destroyed table<string, true>
---@field unknown? moonstow.UnknownData

---@class moonstow.SnapshotScenes
---@field compiler moonstow.Compiler
---@field takes_scenes boolean A scene that is only pointed at is taken in too.
---@field whole moonstow.PastScene[]
---@field is_whole table<moonstow.Scene, true>
---@field holdings table<moonstow.Scene, table<string, moonstow.Holding>>
---@field replacements table<any, any> What now stands for each object or component that is gone.
local Scenes = {}
Scenes.__index = Scenes

local NONE = tables.NONE

---@param compiler moonstow.Compiler
---@return moonstow.SnapshotScenes
function Scenes.new(compiler)
  local self = { compiler = compiler, takes_scenes = true, whole = {}, is_whole = {} }
  self.holdings, self.replacements = {}, {}
  return setmetatable(self, Scenes)
end

local function home_of(self, value)
  local scene_index = self.compiler.settings.scene_index
  return scene_index:knows(value)
    and scene_index:newest_with(value, function(scene)
      return scene.ids[value]
    end)
end

local function hold(self, scene, id)
  local holdings, record = self.holdings[scene] or {}, scene.records[id]
  self.holdings[scene] = holdings
  if not holdings[id] then
    local past = tables.copy(record, { components = tables.raw_copy(record.components) })
    holdings[id] = { record = record, past = past }
  end
  return holdings[id]
end

-- Notes which object of a scene the value is a part of. Gives whether it is itself a scene.
---@param value any
---@return boolean
function Scenes:note(value)
  local scene = home_of(self, value)
  if scene then
    hold(self, scene, scene.ids[value])
  end
  return self.compiler.settings.scene_index.scenes[value] ~= nil
end

---@param value any
---@return boolean
function Scenes:takes_in(value)
  return self.takes_scenes and self.compiler.settings.scene_index.scenes[value] ~= nil
end

-- A component that is held by name is taken as that type.
local function add_component(self, recorder, slot, component)
  local compiler, name = self.compiler, type(slot) == "string" and component_keys.type_of(slot)
  recorder.subjects[component] = true
  local kind = name and compiler:definition(name) and compiler:kind(name)
  recorder:add(component, compiler.kind_descriptions[kind or false])
end

local function add_object(self, recorder, scene, id)
  local holding = hold(self, scene, id)
  holding.is_whole = true
  for slot, component in next, holding.past.components do
    add_component(self, recorder, slot, component)
  end
end

---@param recorder moonstow.Recorder
---@param scene moonstow.Scene
function Scenes:record(recorder, scene)
  if self.is_whole[scene] then
    return
  end
  local kept = scene.unknown
  self.is_whole[scene], self.whole[#self.whole + 1] =
    true, {
      scene = scene,
      destroyed = tables.copy(scene.destroyed),
      unknown = kept and tables.copy(kept, { objects = tables.copy(kept.objects) }),
    }
  for _, id in ipairs(tables.sorted_keys(scene.records)) do
    add_object(self, recorder, scene, id)
  end
end

-- Takes in one of the objects that the snapshot is of, if that belongs to a scene. An entity brings
-- its components with it.
---@param recorder moonstow.Recorder
---@param object any
---@return boolean
function Scenes:add_subject(recorder, object)
  local scene = home_of(self, object)
  if not scene then
    return false
  end
  local record = scene.records[scene.ids[object]]
  self.takes_scenes = false
  if rawequal(record.object, object) then
    add_object(self, recorder, scene, scene.ids[object])
    return type(object) ~= "table" or native.metatable(object) and not recorder:describe(object)
  end
  for slot, component in next, record.components do
    if rawequal(component, object) then
      add_component(self, recorder, slot, component)
    end
  end
  return true
end

-- ---- Restoring

-- Where an object has each component, by the key that a file would give it.
local function slots_by_key(compiler, components)
  local slots = {}
  for slot in next, components do
    slots[slot] = type(slot) == "string" and slot or nil
  end
  for position, component in ipairs(components) do
    local name, ordinal = tostring(compiler:type_of(component)), 0
    local key = name
    while slots[key] do
      ordinal = ordinal + 1
      key = name .. "#" .. ordinal
    end
    slots[key] = position
  end
  return slots
end

local function replace(self, past, current, changes)
  local previous = self.replacements[past] or past
  if past and current and not rawequal(previous, current) then
    self.replacements[past], changes[previous] = current, current
  end
end

-- A new record's components lie where `spawn` put them. Those that it lacks are added.
local function follow(self, holding, record, changes)
  local past, slots = holding.past, slots_by_key(self.compiler, record.components)
  local components, past_slots = {}, slots_by_key(self.compiler, past.components)
  local lacking = {}
  for _, key in ipairs(tables.sorted_keys(past_slots)) do
    local component = past.components[past_slots[key]]
    if slots[key] then
      replace(self, component, record.components[slots[key]], changes)
      components[slots[key]] = component
    elseif past_slots[key] == key then
      components[key] = component
    else
      lacking[#lacking + 1] = component
    end
  end
  for position = 1, #record.components + #lacking do
    components[position] = components[position] or table.remove(lacking, 1)
  end
  replace(self, past.object, record.object, changes)
  holding.record, holding.arrangement = record, components
end

-- Matches each object that has been spawned again with the one that the snapshot had.
---@param copies userdata
function Scenes:follow(copies)
  local changes
  for scene, holdings in pairs(self.holdings) do
    for id, holding in pairs(holdings) do
      if scene.records[id] and scene.records[id] ~= holding.record then
        changes = changes or {}
        follow(self, holding, scene.records[id], changes)
      end
    end
  end
  if changes and next(changes) then
    native.replace_copied(copies, changes)
  end
end

-- An object that `spawn` does not make comes back with its old components.
local function bring_back(self, session, arrivals, id, past)
  spawning.spawn(session, arrivals, id, past.prefab, function()
    local holding = self.holdings[arrivals.scene][id]
    return holding.record.components, { name = past.name, object = holding.record.object }
  end)
end

-- Spawns the objects that have left. Until `commit`, `abandon` can take that back.
---@param session moonstow.Session
function Scenes:spawn_missing(session)
  session.loads = {}
  for i, past in ipairs(self.whole) do
    local holdings = self.holdings[past.scene] or NONE
    session.loads[i] = { scene = past.scene, spawned = {} }
    for _, id in ipairs(tables.sorted_keys(holdings)) do
      if not past.scene.records[id] then
        bring_back(self, session, session.loads[i], id, holdings[id].past)
      end
    end
  end
end

local function set_components(self, scene, id, wanted)
  local live, changed = scene.records[id].components, false
  for slot in next, live do
    if type(wanted[slot]) == "nil" then
      live[slot], changed = nil, true
    end
  end
  for slot, past in next, wanted do
    local component = self.replacements[past] or past
    if not rawequal(rawget(live, slot), component) then
      live[slot], changed = component, true
    end
  end
  if changed then
    membership.reindex(scene, id)
  end
end

-- Gives each object the components that it had.
function Scenes:arrange()
  for scene, holdings in pairs(self.holdings) do
    for id, holding in pairs(holdings) do
      if holding.is_whole and scene.records[id] then
        set_components(self, scene, id, holding.arrangement or holding.past.components)
      end
    end
  end
end

-- Despawns the objects that have come since, now that the restore has succeeded.
---@param session moonstow.Session
function Scenes:commit(session)
  for _, past in ipairs(self.whole) do
    local scene, holdings = past.scene, self.holdings[past.scene] or NONE
    for _, id in ipairs(tables.sorted_keys(scene.records)) do
      local record, was = scene.records[id], holdings[id] and holdings[id].past
      if not was then
        spawning.despawn(session, scene, id, scene:remove(id))
      elseif
        record and (record.prefab ~= was.prefab or record.unknown_data ~= was.unknown_data)
      then
        scene.order:touch(id)
        record.prefab, record.unknown_data = was.prefab, was.unknown_data
      end
    end
    local kept = past.unknown
    scene.destroyed = tables.copy(past.destroyed)
    scene.unknown = kept and tables.copy(kept, { objects = tables.copy(kept.objects) })
  end
end

return Scenes
