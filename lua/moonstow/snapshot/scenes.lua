-- A snapshot's scenes: which objects and components exist, and which object now stands for one that
-- was despawned and spawned again.
local attaching = require "moonstow.scene.attaching"
local errors = require "moonstow.base.errors"
local layouts = require "moonstow.snapshot.layouts"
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

-- A scene that the snapshot has whole. If it has no hooks, the copies watch its records, and an
-- object gets a holding only once it has changed.
---@class moonstow.PastScene
---@field scene moonstow.Scene
---@field records table<string, moonstow.SceneRecord>
---@field destroyed table<string, true>
---@field unknown? moonstow.UnknownData

---@class moonstow.SnapshotScenes
---@field compiler moonstow.Compiler
---@field takes_scenes boolean A scene that is only pointed at is taken in too.
---@field whole moonstow.PastScene[]
---@field is_whole table<moonstow.Scene, moonstow.PastScene>
---@field holdings table<moonstow.Scene, table<string, moonstow.Holding>>
---@field movable table<any, moonstow.Holding> The components that came from a scene's `components`.
---@field lost table<any, true> Those that nothing stands for now, which must not be read.
---@field has_unfollowed? boolean The copies do not yet speak of all the replacements.
---@field replacements table<any, any> What now stands for each object or component that is gone.
---@field stand_ins table<any, true> The replacements, as a set.
---@field doubles table<any, table> What else stands for a shared one, as a list and as a set.
local Scenes = {}
Scenes.__index = Scenes

local NONE = tables.NONE

---@param compiler moonstow.Compiler
---@return moonstow.SnapshotScenes
function Scenes.new(compiler)
  local self = { compiler = compiler, takes_scenes = true, whole = {}, is_whole = {} }
  self.holdings, self.replacements, self.movable, self.lost = {}, {}, {}, {}
  self.doubles, self.stand_ins = NONE, NONE
  return setmetatable(self, Scenes)
end

local function home_of(self, value)
  local scene_index = self.compiler.settings.scene_index
  return scene_index:knows(value)
    and scene_index:newest_with(value, function(scene)
      return scene.ids[value]
    end)
end

-- Whether the game, and not the object's table, says which components an object has.
local function has_hooks(scene)
  return scene.components or scene.attach or scene.detach
end

-- `earlier` has the past members of the record and of its components, where those have changed.
local function new_holding(record, earlier)
  local was = earlier[record] or record
  local past = { name = record.name, object = record.object }
  past.prefab, past.unknown_data = was.prefab, was.unknown_data
  past.components = earlier[record.components] or tables.raw_copy(record.components)
  return { record = record, is_whole = false, past = past }
end

local function holdings_of(self, scene)
  self.holdings[scene] = self.holdings[scene] or {}
  return self.holdings[scene]
end

local function hold(self, scene, id)
  local holdings = holdings_of(self, scene)
  if not holdings[id] then
    membership.refresh(scene, id)
    holdings[id] = new_holding(scene.records[id], NONE)
    for _, component in next, scene.components and holdings[id].past.components or NONE do
      self.movable[component] = holdings[id]
    end
  end
  return holdings[id]
end

-- Notes which object of a scene the value is a part of. Gives whether it is itself a scene.
---@param value any
---@return boolean
function Scenes:note(value)
  local scene = home_of(self, value)
  if scene and not self.is_whole[scene] then
    hold(self, scene, scene.ids[value])
  end
  return self.compiler.settings.scene_index.scenes[value] ~= nil
end

---@param value any
---@return boolean
function Scenes:takes_in(value)
  return self.takes_scenes and self.compiler.settings.scene_index.scenes[value] ~= nil
end

local function add_component(recorder, slot, component)
  recorder:add(component, type(slot) == "string" and slot or layouts.LISTED)
end

local function add_object(self, recorder, scene, id)
  local holding = hold(self, scene, id)
  holding.is_whole = true
  for slot, component in next, holding.past.components do
    add_component(recorder, slot, component)
  end
end

---@param recorder moonstow.Recorder
---@param scene moonstow.Scene
function Scenes:record(recorder, scene)
  if self.is_whole[scene] then
    return
  end
  local kept = scene.unknown
  local past = {
    scene = scene,
    records = tables.raw_copy(scene.records),
    destroyed = tables.copy(scene.destroyed),
    unknown = kept and tables.copy(kept, { objects = tables.copy(kept.objects) }),
  }
  self.is_whole[scene], self.whole[#self.whole + 1] = past, past
  if has_hooks(scene) then
    for _, id in ipairs(tables.sorted_keys(scene.records)) do
      add_object(self, recorder, scene, id)
    end
    return
  end
  for _, holding in next, holdings_of(self, scene) do
    holding.is_whole = true
  end
  recorder:add(scene.order:records(scene.records), layouts.RECORDS)
end

-- Takes in one of the objects that the snapshot is of, if that belongs to a scene. An entity brings
-- its components with it.
---@param recorder moonstow.Recorder
---@param object any
---@return boolean
function Scenes:add_subject(recorder, object)
  local scene = home_of(self, object)
  if scene then
    membership.choose_owner(scene, object)
  end
  local record = scene and scene.records[scene.ids[object]]
  if not record then
    return false
  end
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
      add_component(recorder, slot, component)
    end
  end
  return true
end

-- ---- Restoring

-- Of the sharers of a value, the first to be `chosen` says what stands for it. Another sharer may
-- have one of its own by now, which is a double where the snapshot cannot exchange it.
local function replace(self, chosen, past, current, is_fixed)
  if not (past and current) then
    return
  end
  chosen[past] = chosen[past] or current
  if not rawequal(self.replacements[past] or past, chosen[past]) then
    self.replacements[past], self.has_unfollowed = chosen[past], true
  end
  if is_fixed and not rawequal(chosen[past], current) then
    local doubles = self.doubles[past] or {}
    self.doubles[past], doubles[#doubles + 1] = doubles, not doubles[current] and current or nil
    doubles[current] = true
  end
end

-- A new record's components lie where `spawn` put them. Those that it lacks are added.
local function follow(self, chosen, holding, record, is_fixed)
  local past, slots = holding.past, attaching.slots_by_key(self.compiler, record.components)
  local components, past_slots = {}, attaching.slots_by_key(self.compiler, past.components)
  local lacking = {}
  for _, key in ipairs(tables.sorted_keys(past_slots)) do
    local component = past.components[past_slots[key]]
    self.lost[component] = self.movable[component] and not slots[key] or nil
    if slots[key] then
      replace(self, chosen, component, record.components[slots[key]], is_fixed)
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
  holding.record, holding.arrangement = record, components
end

-- Gives a holding to each watched object that has changed, or has left its scene.
local function hold_changed(self, copies)
  local earlier = {}
  for _, row in ipairs(self.whole[1] and native.changed_rows(copies) or NONE) do
    earlier[row.object] = row.members
  end
  for _, past in ipairs(self.whole) do
    local holdings, live = holdings_of(self, past.scene), past.scene.records
    local is_unchanged = not next(earlier) and native.has_just(live, past.records)
    for id, record in next, is_unchanged and NONE or past.records do
      local has_changed = live[id] ~= record or earlier[record] or earlier[record.components]
      if has_changed and not holdings[id] then
        local holding = new_holding(record, earlier)
        holding.is_whole, holdings[id] = true, holding
      end
    end
  end
end

-- Entities go first, and then components by id, as a save chooses among sharers.
local function follow_scene(self, chosen, scene)
  local holdings, may_change = self.holdings[scene], has_hooks(scene)
  local ids = tables.sorted_keys(holdings)
  for id, record in next, ids[1] and (self.is_whole[scene] or NONE).records or NONE do
    if record.object and not holdings[id] then
      replace(self, chosen, record.object, record.object)
    end
  end
  for _, id in ipairs(ids) do
    replace(self, chosen, holdings[id].past.object, (scene.records[id] or NONE).object)
  end
  for _, id in ipairs(ids) do
    local holding, record = holdings[id], scene.records[id]
    if record and (may_change or record ~= holding.record) then
      membership.refresh(scene, id)
      follow(self, chosen, holding, record, may_change and holding.is_whole)
    elseif not record and scene.components then
      for _, component in next, holding.past.components do
        self.lost[component] = true
      end
    end
  end
end

-- Matches each object that has been spawned again with the one that the snapshot had.
---@param copies userdata
function Scenes:follow(copies)
  hold_changed(self, copies)
  local chosen = {}
  self.doubles = {}
  for _, scene in ipairs(self.compiler.settings.scene_index:newest_first(self.holdings)) do
    follow_scene(self, chosen, scene)
  end
  if self.has_unfollowed then
    local stand_ins = {}
    for past, current in next, self.replacements do
      stand_ins[current] = stand_ins[current] or not rawequal(past, current) or nil
    end
    native.replace_copied(copies, self.replacements)
    native.displace_copied(copies, stand_ins)
    self.stand_ins, self.has_unfollowed = stand_ins, false
    hold_changed(self, copies) -- other objects may share a component that has been replaced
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
    if not those[id] then
      ids[id] = true
    end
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
  for _, id in ipairs(ids_only_in(scene.records, past.records)) do
    spawning.despawn(session, scene, id, past.destroyed[id])
  end
  for id, holding in next, holdings do
    local record, was = scene.records[id], holding.past
    if record and (record.prefab ~= was.prefab or record.unknown_data ~= was.unknown_data) then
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
