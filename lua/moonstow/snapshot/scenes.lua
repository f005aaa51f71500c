-- A snapshot's scenes: which objects and components exist, and which object now stands for one that
-- was despawned and spawned again.
local attaching = require "moonstow.scene.attaching"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local fields = require "moonstow.snapshot.fields"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local spawning = require "moonstow.scene.spawning"
local tables = require "moonstow.base.tables"

-- One object of a scene, as it was.
---@class moonstow.Holding
---@field record moonstow.SceneRecord The last that it has been matched with.
---@field past table What of the record is state, with a copy of its components.
---@field arrangement? table Where its past components lie in a record that was spawned anew.
---@field subjects? table<any, true> The components that it has, if not all.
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
---@field kinds table<string|integer, moonstow.KindDescription> Of components, by their slot.
---@field holdings table<moonstow.Scene, table<string, moonstow.Holding>>
---@field movable table<any, moonstow.Holding> The components that came from a scene's `components`.
---@field lost table<any, true> Those that nothing stands for now, which must not be read.
---@field replacements table<any, any> What now stands for each object or component that is gone.
local Scenes = {}
Scenes.__index = Scenes

local NONE = tables.NONE

-- These run for each object, and a global costs two lookups in our environment.
local next, rawequal, rawget = next, rawequal, rawget

---@param compiler moonstow.Compiler
---@return moonstow.SnapshotScenes
function Scenes.new(compiler)
  local self = { compiler = compiler, takes_scenes = true, whole = {}, is_whole = {}, kinds = {} }
  self.holdings, self.replacements, self.movable, self.lost = {}, {}, {}, {}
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
    local holding = { record = record, is_whole = false, past = NONE }
    if scene.components then
      membership.refresh(scene, id)
      for _, component in next, record.components do
        self.movable[component] = holding
      end
    end
    holding.past = {
      name = record.name,
      object = record.object,
      prefab = record.prefab,
      unknown_data = record.unknown_data,
      components = tables.raw_copy(record.components),
    }
    holdings[id] = holding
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
  local compiler, kind = self.compiler, self.kinds[slot]
  if not kind then
    local name = type(slot) == "string" and component_keys.type_of(slot)
    kind = name and compiler:definition(name) and compiler.kind_descriptions[compiler:kind(name)]
      or fields.NO_KIND
    self.kinds[slot] = kind
  end
  recorder.subjects[component] = true
  if not (recorder.logger and recorder.logger:add(component, kind)) then
    recorder:add(component, kind)
  end
end

local function add_object(self, recorder, scene, id)
  local holding = hold(self, scene, id)
  holding.is_whole = true
  local components, logger = holding.past.components, recorder.logger
  if logger and native.log_components(logger, components, self.kinds) then
    return
  end
  for slot, component in next, components do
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
  local holding = hold(self, scene, scene.ids[object])
  holding.subjects = holding.subjects or {}
  holding.subjects[object] = true
  for slot, component in next, record.components do
    if rawequal(component, object) then
      add_component(self, recorder, slot, component)
    end
  end
  return true
end

-- ---- Restoring

-- Whether the game, and not the object's table, says which components an object has.
local function has_hooks(scene)
  return scene.components or scene.attach or scene.detach
end

local function replace(self, past, current, changes)
  local previous = self.replacements[past] or past
  if past and current and not rawequal(previous, current) then
    self.replacements[past], changes[previous] = current, current
  end
end

-- A new record's components lie where `spawn` put them. Those that it lacks are added.
local function follow(self, holding, record, changes)
  local past, slots = holding.past, attaching.slots_by_key(self.compiler, record.components)
  local components, past_slots = {}, attaching.slots_by_key(self.compiler, past.components)
  local lacking = {}
  for _, key in ipairs(tables.sorted_keys(past_slots)) do
    local component = past.components[past_slots[key]]
    self.lost[component] = self.movable[component] and not slots[key] or nil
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
    local may_change = has_hooks(scene)
    for id, holding in pairs(holdings) do
      local record = scene.records[id]
      if record and (may_change or record ~= holding.record) then
        changes = changes or {}
        membership.refresh(scene, id)
        follow(self, holding, record, changes)
      elseif not record and scene.components then
        for _, component in next, holding.past.components do
          self.lost[component] = true
        end
      end
    end
  end
  if changes and next(changes) then
    native.replace_copied(copies, changes)
  end
end

-- What a snapshot of the present takes for one of this one's subjects, if anything.
---@param subject any
---@return any
function Scenes:subject_now(subject)
  if not self.lost[subject] then
    return self.replacements[subject] or subject
  end
  local entity = self.movable[subject].record.object
  return entity and home_of(self, entity) and entity or nil
end

local function ids_only_in(these, those)
  local ids = {}
  for id in next, these do
    ids[id] = not those[id] or nil
  end
  return tables.sorted_keys(ids)
end

-- An object that `spawn` does not make comes back with its old components.
local function bring_back(self, session, arrivals, id, past)
  spawning.spawn(session, arrivals, id, past.prefab, function()
    local holding = self.holdings[arrivals.scene][id]
    if arrivals.scene.components then
      errors.raise("FieldMapFailed", "the object '%s' is gone, and `spawn` made nothing for it", id)
    end
    return holding.record.components, { name = past.name, object = holding.record.object }
  end)
end

-- Spawns the objects that have left. Until `commit`, `abandon` can take that back.
---@param session moonstow.Session
function Scenes:spawn_missing(session)
  session.loads = {}
  for i, past in ipairs(self.whole) do
    local holdings = self.holdings[past.scene] or NONE
    session.loads[i] = { scene = past.scene, spawned = {} } --[[@as any]]
    for _, id in ipairs(ids_only_in(holdings, past.scene.records)) do
      if not past.scene.records[id] then
        bring_back(self, session, session.loads[i], id, holdings[id].past)
      end
    end
  end
end

local function match_components(self, session, scene, id, holding)
  local record, past = scene.records[id], holding.past.components
  membership.refresh(scene, id)
  local slots = attaching.slots_by_key(self.compiler, record and record.components or NONE)
  local past_slots = attaching.slots_by_key(self.compiler, past)
  for _, key in ipairs(holding.is_whole and tables.sorted_keys(slots) or NONE) do
    if not past_slots[key] and (scene.detach or not scene.components) then
      attaching.detach_later(session, attaching.place(self.compiler, scene, id, key))
    end
  end
  for _, key in ipairs(tables.sorted_keys(past_slots)) do
    local component, place = past[past_slots[key]], attaching.place(self.compiler, scene, id, key)
    if not slots[key] and (holding.is_whole or (holding.subjects or NONE)[component]) then
      if record and scene.attach then
        attaching.attach(session, place)
      elseif not scene.components then
        attaching.add(session, place, component)
      else
        local why = record and "the scene has no `attach`" or "so is the object"
        errors.raise("FieldMapFailed", "the %s of the object '%s' is gone, and %s", key, id, why)
      end
    end
  end
end

-- In scenes that have hooks for it, attaches the components that have left, and notes the new ones.
---@param session moonstow.Session
function Scenes:attach_missing(session)
  for scene, holdings in pairs(self.holdings) do
    for _, id in ipairs(has_hooks(scene) and tables.sorted_keys(holdings) or NONE) do
      match_components(self, session, scene, id, holdings[id])
    end
  end
end

local function set_components(self, scene, id, wanted)
  local live, replacements, changed = scene.records[id].components, self.replacements, false
  for slot in next, live do
    if not wanted[slot] then
      live[slot], changed = nil, true
    end
  end
  for slot, past in next, wanted do
    local component = replacements[past] or past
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
    for id, holding in pairs(has_hooks(scene) and NONE or holdings) do
      if holding.is_whole and scene.records[id] then
        set_components(self, scene, id, holding.arrangement or holding.past.components)
      end
    end
  end
end

local function commit_scene(self, session, past)
  local scene, holdings = past.scene, self.holdings[past.scene] or NONE
  for _, id in ipairs(ids_only_in(scene.records, holdings)) do
    spawning.despawn(session, scene, id)
  end
  for id, record in next, scene.records do
    local was = holdings[id] and holdings[id].past
    if was and (record.prefab ~= was.prefab or record.unknown_data ~= was.unknown_data) then
      scene.order:touch(id)
      record.prefab, record.unknown_data = was.prefab, was.unknown_data
    end
  end
  local kept = past.unknown
  scene.destroyed = tables.copy(past.destroyed)
  scene.unknown = kept and tables.copy(kept, { objects = tables.copy(kept.objects) })
end

-- Despawns the objects that have come since, now that the restore has succeeded.
---@param session moonstow.Session
---@param may_move boolean Which scenes: those that have `components`, or the others.
function Scenes:commit(session, may_move)
  for _, past in ipairs(self.whole) do
    if (past.scene.components ~= nil) == may_move then
      commit_scene(self, session, past)
    end
  end
end

return Scenes
