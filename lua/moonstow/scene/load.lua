-- The hooks for loading scenes: spawning, despawning, and entries with no converter.
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local member = require "moonstow.base.member"
local membership = require "moonstow.scene.membership"
local scene = require "moonstow.scene"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"
local unknown_data = require "moonstow.unknown.scenes"
local wording = require "moonstow.base.wording"

-- One scene's part in a load.
---@class moonstow.SceneLoad
---@field scene moonstow.Scene
---@field number integer
---@field ids? table<string, true> Those in the file, or nil if they are the scene's own.
---@field modules table
---@field destroyed table<string, true>
---@field was_destroyed? table<string, true> As the scene had it before anything was spawned.
---@field diff boolean
---@field removed table<string, true>
---@field spawned string[]
---@field unknown_data table<string, table<string, any>>
---@field unknown_objects table<string, table>
---@field stored? any C's: where the file has each object.
---@field attached { id: string, key: string }[] The components that it has made.

local scene_load = {}

local NONE = tables.NONE

-- A member of the file that is null counts as absent.
local function set_of(list, what, default)
  if list == nil or list == json.null then
    return tables.copy(default)
  end
  local set = {}
  for key, id in pairs(type(list) == "table" and list or { false }) do
    if type(key) ~= "number" or type(id) ~= "string" then
      errors.raise("FieldMapFailed", "expected a list of ids as the scene's '%s'", what)
    else
      set[id] = true
    end
  end
  return set
end

local function despawn(session, target, id, components)
  if components and target.despawn then
    sessions.guarded(session, ("despawn of '%s'"):format(id), target.despawn, id, components)
  end
end

local function set_component(target, id, key, component)
  if target.records[id] then
    target.records[id].components[key] = component
    membership.reindex(target, id)
  end
end

-- After a failed load, unmakes what it spawned.
---@param session moonstow.Session
function scene_load.abandon(session)
  for _, load in ipairs(session.loads or NONE) do
    local target = load.scene
    target.arrivals = nil
    for _, made in ipairs(load.attached) do
      set_component(target, made.id, made.key, nil)
    end
    for i = #load.spawned, 1, -1 do
      despawn(session, target, load.spawned[i], target:remove(load.spawned[i]))
    end
    target.destroyed = load.was_destroyed or target.destroyed
  end
end

local function absent_ids(load)
  local absent = {}
  for id in pairs(load.scene.records) do
    absent[id] = not load.ids[id] or nil
  end
  return tables.sorted_keys(absent)
end

local function drop_absent(session, load)
  local target = load.scene
  for _, id in ipairs(load.ids and absent_ids(load) or NONE) do
    local record = target.records[id] -- a `despawn` may have removed it along with another
    if record then
      local transient = session.step or (record.prefab and not load.diff)
      if transient or load.destroyed[id] or load.removed[id] then
        despawn(session, target, id, target:remove(id))
      elseif not load.diff then
        local format = "the object %s is not in the save, and is left as it is"
        sessions.append(session, "warnings", format:format(scene.label(target, id)))
      end
    end
  end
end

-- Makes the scenes match the file, now that the load has succeeded.
---@param session moonstow.Session
function scene_load.commit(session)
  if not session.loads then
    return
  end
  session.linked = {}
  for _, load in ipairs(session.loads) do
    drop_absent(session, load)
    if not session.step then
      unknown_data.keep(load, session.made_of_data, session.linked)
    end
    for id in pairs(load.destroyed) do
      load.destroyed[id] = not load.scene.records[id] or nil
    end
    load.scene.destroyed = load.destroyed
  end
end

-- Named components by name, then listed ones by position.
local function components_in_order(components)
  local named, ordered = {}, {}
  for key, component in next, components do
    named[type(key) == "string" and key or ("~%010d"):format(key)] = component
  end
  for i, key in ipairs(tables.sorted_keys(named)) do
    ordered[i] = named[key]
  end
  return ordered
end

local function wake(session, load, callback)
  for _, id in ipairs(load.spawned) do
    for _, component in ipairs(components_in_order(load.scene:get(id) or NONE)) do
      local method = member.get(component, callback)
      if method then
        sessions.guarded(session, ("%s of '%s'"):format(callback, id), method, component)
      end
    end
  end
end

-- Wakes and starts what was spawned, and then calls the scenes' listeners.
---@param session moonstow.Session
function scene_load.announce(session)
  for _, callback in ipairs { "on_awake", "on_start" } do
    for _, load in ipairs(session.loads or NONE) do
      wake(session, load, callback)
    end
  end
  for _, load in ipairs(session.loads or NONE) do
    scene.announce(load.scene, "loaded", session)
  end
end

local function load_of(session, target)
  return session.load_of[target]
end

local function open_scene(session, target, ids, number, modules, destroyed, diff, removed, stored)
  session.loads, session.load_of = session.loads or {}, session.load_of or {}
  if load_of(session, target) then
    errors.raise("FieldMapFailed", "the file has two scenes for one scene of the target")
  end
  local load = {
    scene = target,
    number = type(number) == "number" and number == number and number or 1,
    ids = ids,
    modules = type(modules) == "table" and modules or NONE,
    destroyed = set_of(destroyed, "destroyed", diff and target.destroyed or nil),
    diff = diff,
    removed = set_of(removed, "$removed"),
    spawned = {},
    unknown_data = {},
    unknown_objects = {},
    attached = {},
    stored = stored,
  }
  table.insert(session.loads, load)
  session.load_of[target], session.load_of[load.number] = load, session.load_of[load.number] or load
  return target.records
end

-- An undo can do without `spawn`, since it has the components that the object had.
local function spawn(session, target, id, prefab)
  local components, given
  if target.spawn then
    components, given = target.spawn(prefab, id)
  end
  local former = session.step and session.step:former(target, id)
  if former and not components then
    return former.components, { name = former.name, object = former.object }
  end
  return components, given
end

local function insert(session, target, id, components, given)
  local err = scene.insert(target, id, components, given)
  if err then
    despawn(session, target, id, components)
    local format = "what `spawn` made for '%s' is wrong: %s"
    errors.raise("FieldMapFailed", format, wording.shown(id), err)
  end
end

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

-- What `spawn` does not bring back in an undo: the components that were attached during play, and
-- the members that a load had kept.
local function inherit(compiler, target, id, former)
  local components = target.records[id].components
  local slots, former_slots = slots_by_key(compiler, components), slots_by_key(compiler, former)
  for _, key in ipairs(tables.sorted_keys(former_slots)) do
    local slot = former_slots[key]
    if slots[key] then
      unknown.members[components[slots[key]]] = unknown.members[former[slot]]
    else
      set_component(target, id, slot == key and key or #components + 1, former[slot])
    end
  end
end

-- For an object that is not in the scene. If it cannot be made, this gives a complaint or else the
-- function that keeps its data.
local function admit(compiler, session, target, id, prefab)
  local load = assert(load_of(session, target))
  load.was_destroyed = load.was_destroyed or tables.copy(target.destroyed)
  -- `spawn` may add the object itself, or others with it, and then raise.
  target.arrivals = load.spawned
  local components, given = spawn(session, target, id, prefab)
  if components and not target.records[id] then
    insert(session, target, id, components, given)
  end
  target.arrivals = nil
  local record = target.records[id]
  if not record and session.unknown == "keep" then
    return function(data)
      load.unknown_objects[id] = data
    end
  elseif not record then
    local why = target.spawn and "and `spawn` made nothing for it"
      or "which has no `spawn` to make it"
    return ("the object '%s' is not in the scene, %s"):format(wording.shown(id), why)
  end
  target.order:touch(id)
  record.prefab = prefab or record.prefab
  if session.step then
    inherit(compiler, target, id, (session.step:former(target, id) or record).components)
    session.step:revive(target, id)
  end
  return nil
end

local function explain_stray(compiler, session, load, id, key, current_key)
  local name, label = component_keys.split(current_key), scene.label(load.scene, id)
  local definition = compiler:definition(name)
  local function keep(data)
    load.unknown_data[id] = load.unknown_data[id] or {}
    load.unknown_data[id][key] = data
  end
  local function attach(component)
    table.insert(load.attached, { id = id, key = current_key })
    set_component(load.scene, id, current_key, component)
    if session.component_keys then
      session.component_keys[load.scene:get(id) or NONE] = nil
    end
  end
  if definition and definition.create and not definition.abstract and not session.step then
    return nil, attach, compiler:plan(definition).compiled
  elseif session.unknown == "keep" then
    return nil, keep
  elseif definition then
    local message = ("the object %s has no %s to load this into"):format(
      label,
      wording.shown(current_key)
    )
    if session.unknown == "fail" then
      errors.raise("FieldMapFailed", "%s", message)
    end
    return nil, nil, nil, message
  end
  local module = load.modules[(component_keys.split(key))]
  local remedy = type(module) == "string"
      and ("the module '%s' wrote it"):format(wording.shown(module))
    or compiler.registry:remedy(name)
  local format = "%s on the object %s has no converter; %s"
  return nil, keep, nil, format:format(wording.shown(name), label, remedy)
end

-- A save that holds references but not their scene is loaded against the engine's live scenes.
local function scene_for(scene_index, session, id, number)
  local load = session.load_of and session.load_of[number]
  if load then
    return load.scene, load
  end
  return scene_index:newest(function(target)
    return target.records[id] and target.ids[session.target or false]
  end) or scene_index:newest(function(target)
    return target.records[id] and not (session.loads and load_of(session, target))
  end)
end

-- Gives false for an object that is gone for good, and nil for one that is unknown. Then the part
-- that its scene has in the load, if any.
---@param scene_index moonstow.SceneIndex
---@param session moonstow.Session
---@param id string
---@param number integer
---@param wants_components boolean
---@return any, moonstow.SceneLoad?
function scene_load.find(scene_index, session, id, number, wants_components)
  local target, load = scene_for(scene_index, session, id, number)
  local record = target and target.records[id]
  if load and load.destroyed[id] and not (record and (load.ids or target.records)[id]) then
    return false
  end
  return record and (wants_components and record.components or record.object), load
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function scene_load.install(hooks, compiler)
  local registry = compiler.registry

  hooks.open_scene = open_scene

  function hooks.admit(...)
    return admit(compiler, ...)
  end

  function hooks.order_of(target)
    return target.order:lend(target.records)
  end

  function hooks.current_key(key)
    local name, suffix = component_keys.split(key)
    return registry:current_name(name) .. suffix
  end

  function hooks.stray(session, target, id, key, renamed)
    local current = hooks.current_key(key)
    if current ~= key and not renamed then
      return current
    end
    return explain_stray(compiler, session, assert(load_of(session, target)), id, key, current)
  end
end

return scene_load
