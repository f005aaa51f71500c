-- The hooks for loading scenes: spawning, despawning, and entries with no converter.
local attaching = require "moonstow.scene.attaching"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local scene = require "moonstow.scene"
local sessions = require "moonstow.base.sessions"
local spawning = require "moonstow.scene.spawning"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"
local unknown_data = require "moonstow.unknown.scenes"
local wording = require "moonstow.base.wording"

-- One scene's part in a load.
---@class moonstow.SceneLoad: moonstow.Arrivals
---@field number integer
---@field ids? table<string, true> Those in the file, or nil if they are the scene's own.
---@field modules table
---@field destroyed table<string, true>
---@field diff boolean
---@field removed table<string, true>
---@field unknown_data table<string, table<string, any>>
---@field unknown_objects table<string, table>
---@field stored? any C's: where the file has each object.
---@field matched table<string, true> The objects whose components were compared with the file's.
---@field prefabs? moonstow.PrefabLoad

-- What a load knows of a scene that has overrides.
---@class moonstow.PrefabLoad
---@field scene? moonstow.Scene The one whose `prefab` it has asked.
---@field live table<string, moonstow.TemplateRecord>
---@field kept table<string, table> The file's own templates, where `prefab` gave none.
---@field of_object table<string, string> The prefab of each object that had overrides.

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

-- After a failed load, unmakes what it attached and spawned.
---@param session moonstow.Session
function scene_load.abandon(session)
  attaching.abandon(session)
  spawning.abandon(session)
  for _, arrivals in pairs(session.early or NONE) do
    spawning.take_back(session, arrivals)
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
      local transient = record.prefab and not load.diff
      if transient or load.destroyed[id] or load.removed[id] then
        spawning.despawn(session, target, id, load.destroyed[id])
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
    if not load.scene.components then
      drop_absent(session, load)
    end
    unknown_data.keep(load, session.made_of_data, session.linked)
    for id in pairs(load.destroyed) do
      load.destroyed[id] = not (load.scene.records[id] and (not load.ids or load.ids[id])) or nil
    end
    load.scene.destroyed = load.destroyed
    if not load.diff then
      load.scene.kept_templates = load.prefabs and load.prefabs.kept
    end
  end
end

-- The rest of a commit, which may move components, and so waits until `after_load` has had them.
---@param session moonstow.Session
function scene_load.take_away(session)
  attaching.commit(session)
  for _, load in ipairs(session.loads or NONE) do
    if load.scene.components then
      drop_absent(session, load)
    end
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
    matched = {},
    stored = stored,
  }
  local early = (session.early or NONE)[target]
  if early then
    load.spawned, load.was_destroyed, session.early[target] =
      early.spawned, early.was_destroyed, nil
  end
  load.prefabs = session.prefabs and session.prefabs[load.number]
  if load.prefabs and (load.prefabs.scene or NONE).prefab ~= target.prefab then
    local warning = "a scene is not where the file has it, and got the templates of the newest one"
    sessions.append(session, "warnings", warning)
  end
  table.insert(session.loads, load)
  session.load_of[target], session.load_of[load.number] = load, session.load_of[load.number] or load
  return target.records
end

local function spawn(session, arrivals, prefabs, id, prefab)
  local target = arrivals.scene
  spawning.spawn(session, arrivals, id, prefab)
  local record = target.records[id]
  if record then
    target.order:touch(id)
    record.prefab = prefab or record.prefab
    membership.refresh(target, id)
  end
  if record and prefabs and prefabs.live[prefab] then
    templates.check_apart(prefabs.live[prefab])
  end
  return record
end

-- Spawns one of the file's objects before the load has come to its scene.
---@param session moonstow.Session
---@param prefabs moonstow.PrefabLoad
---@param id string
---@param prefab string?
function scene_load.spawn_early(session, prefabs, id, prefab)
  local target = assert(prefabs.scene)
  if target.spawn then
    session.early = session.early or {}
    session.early[target] = session.early[target] or { scene = target, spawned = {} }
    spawn(session, session.early[target], prefabs, id, prefab)
  end
end

-- For an object that is not in the scene. If it cannot be made, this gives a complaint or else the
-- function that keeps its data.
local function admit(session, target, id, prefab)
  local load = assert(load_of(session, target))
  local record = spawn(session, load, load.prefabs, id, prefab)
  if not record and session.unknown == "keep" then
    return function(data)
      load.unknown_objects[id] = data
    end
  elseif not record then
    local why = target.spawn and "and `spawn` made nothing for it"
      or "which has no `spawn` to make it"
    return ("the object '%s' is not in the scene, %s"):format(wording.shown(id), why)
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
  local template = load.prefabs and load.prefabs.live[load.prefabs.of_object[id]]
  local is_makeable, metatable = attaching.can_make(compiler, load.scene, template, current_key)
  local function attach(component)
    if metatable then
      native.set_metatable(component, metatable)
    end
    attaching.add(session, attaching.place(compiler, load.scene, id, current_key), component)
    if session.component_keys then
      session.component_keys[load.scene:get(id) or NONE] = nil
    end
  end
  if definition and is_makeable then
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
  if record and wants_components then
    membership.refresh(target --[[@as moonstow.Scene]], id)
  end
  return record and (wants_components and record.components or record.object), load
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function scene_load.install(hooks, compiler)
  local registry = compiler.registry

  hooks.open_scene, hooks.admit = open_scene, admit

  function hooks.stored_keys(session, target, id, keys)
    local load, stored = load_of(session, target), {}
    if target.records[id] and not load.matched[id] then
      for key, has_value in pairs(keys) do
        stored[hooks.current_key(key)] = has_value
      end
      load.matched[id] = true
      attaching.match(compiler, session, load, id, stored)
    end
  end

  function hooks.order_of(target)
    membership.refresh_all(target)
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
