-- The runner's hooks for loading scenes: spawning, despawning, and entries with no converter.
local callbacks = require "moonstow.hooks.callbacks"
local carried = require "moonstow.scene.carried"
local json = require "moonstow.json"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local refusal = require "moonstow.base.refusal"
local scene = require "moonstow.scene"
local tables = require "moonstow.base.tables"
local types = require "moonstow.hooks.types"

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
---@field carried table<string, table<string, any>>

local scene_load = {}

local NONE = {}

-- A member of the file that is null counts as absent.
local function set_of(list, what, default)
  if list == nil or list == json.null then
    return tables.assign({}, default)
  end
  local set = {}
  for key, id in pairs(type(list) == "table" and list or { false }) do
    if type(key) ~= "number" or type(id) ~= "string" then
      refusal.raise("FieldMapFailed", "expected a list of ids as the scene's '%s'", what)
    else
      set[id] = true
    end
  end
  return set
end

local function despawn(session, target, id, components)
  if components and target.despawn then
    callbacks.guarded(session, ("despawn of '%s'"):format(id), target.despawn, id, components)
  end
end

-- After a failed load, unmakes what it spawned.
---@param session moonstow.Session
function scene_load.abandon(session)
  for _, load in ipairs(session.loads or NONE) do
    local target = load.scene
    target.arrivals = nil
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
  return native.sorted_keys(absent)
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
        table.insert(
          session.warnings,
          ("the object %s is not in the save, and is left as it is"):format(scene.label(target, id))
        )
      end
    end
  end
end

-- Makes the scenes match the file, now that the load has succeeded.
---@param session moonstow.Session
function scene_load.commit(session)
  local linked = session.loads and {}
  for _, load in ipairs(session.loads or NONE) do
    drop_absent(session, load)
    if not session.step then
      carried.keep(load, session.made_of_data, linked)
    end
    for id in pairs(load.destroyed) do
      load.destroyed[id] = not load.scene.records[id] or nil
    end
    load.scene.destroyed = load.destroyed
  end
end

local function components_in_order(components)
  local named, ordered = {}, {}
  for key, component in next, components do
    named[type(key) == "string" and key or ("~%010d"):format(key)] = component
  end
  for i, key in ipairs(native.sorted_keys(named)) do
    ordered[i] = named[key]
  end
  return ordered
end

local function wake(session, load, callback)
  for _, id in ipairs(load.spawned) do
    for _, component in ipairs(components_in_order(load.scene:get(id) or NONE)) do
      local method = member.get(component, callback)
      if method then
        callbacks.guarded(session, ("%s of '%s'"):format(callback, id), method, component)
      end
    end
  end
end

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
  for _, load in ipairs(session.loads) do
    if load.scene == target then
      return load
    end
  end
  return nil
end

local function open_scene(session, target, ids, number, modules, destroyed, diff, removed)
  session.loads = session.loads or {}
  if load_of(session, target) then
    refusal.raise("FieldMapFailed", "the file has two scenes for one scene of the target")
  end
  table.insert(session.loads, {
    scene = target,
    number = number or 1,
    ids = ids,
    modules = type(modules) == "table" and modules or NONE,
    destroyed = set_of(destroyed, "destroyed", diff and target.destroyed or nil),
    diff = diff,
    removed = set_of(removed, "$removed"),
    spawned = {},
    carried = {},
  })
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
  local problem = scene.insert(target, id, components, given)
  if problem then
    despawn(session, target, id, components)
    local format = "what `spawn` made for '%s' is wrong: %s"
    refusal.raise("FieldMapFailed", format, types.shown(id), problem)
  end
end

-- Gives a complaint if the object is not in the scene and cannot be made.
local function admit(session, target, id, prefab)
  if target.records[id] then
    return nil
  end
  local load = assert(load_of(session, target))
  load.was_destroyed = load.was_destroyed or tables.assign({}, target.destroyed)
  -- `spawn` may add the object itself, or others with it, and then raise.
  target.arrivals = load.spawned
  local components, given = spawn(session, target, id, prefab)
  if components and not target.records[id] then
    insert(session, target, id, components, given)
  end
  target.arrivals = nil
  local record = target.records[id]
  if not record then
    local why = target.spawn and "and `spawn` made nothing for it"
      or "which has no `spawn` to make it"
    return ("the object '%s' is not in the scene, %s"):format(types.shown(id), why)
  end
  record.prefab = prefab or record.prefab
  if session.step then
    session.step:revive(target, id)
  end
  return nil
end

---@param rules moonstow.Rules
---@param hooks table
function scene_load.install(rules, hooks)
  local registry, roster = rules.registry, rules.settings.roster

  hooks.order_of, hooks.open_scene, hooks.admit = scene.order, open_scene, admit

  function hooks.current_key(key)
    local name, twin = key:match("^([^#]*)(.*)$")
    return registry:current_name(name) .. twin
  end

  function hooks.stray(session, target, id, key, renamed)
    local current = hooks.current_key(key)
    if current ~= key and not renamed then
      return current, nil
    end
    local load = assert(load_of(session, target))
    local name, label = current:match("^[^#]*"), scene.label(target, id)
    if rules:definition(name) then
      return ("the object %s has no %s to load this into"):format(label, types.shown(current)),
        false
    end
    local module = load.modules[key:match("^[^#]*")]
    local remedy = type(module) == "string"
        and ("the module '%s' wrote it"):format(types.shown(module))
      or types.how_to_provide(registry, name)
    return ("%s on the object %s has no converter; %s"):format(types.shown(name), label, remedy),
      function(data)
        load.carried[id] = load.carried[id] or {}
        load.carried[id][key] = data
      end
  end

  -- A save that holds references but not their scene is loaded against the engine's live scenes.
  local function scene_for(session, id, number)
    for _, load in ipairs(session.loads or NONE) do
      if load.number == number then
        return load.scene, load
      end
    end
    return roster:newest(function(target)
      return target.records[id] and target.ids[session.target or false]
    end) or roster:newest(function(target)
      return target.records[id] and not (session.loads and load_of(session, target))
    end)
  end

  -- Gives false for an object that is gone for good, and nil for one that is unknown.
  function hooks.find(session, id, number, wants_components)
    local target, load = scene_for(session, id, number)
    local record = target and target.records[id]
    if load and load.destroyed[id] and not (record and (load.ids or target.records)[id]) then
      return false
    end
    return record and (wants_components and record.components or record.object)
  end
end

return scene_load
