-- The runner's hooks for loading scenes: spawning, despawning, and entries with no converter.
local callbacks = require "moonstow.run.callbacks"
local member = require "moonstow.member"
local native = require "moonstow.native"
local refusal = require "moonstow.run.refusal"
local scene = require "moonstow.scene"
local types = require "moonstow.run.types"

-- One scene's part in a load.
---@class moonstow.SceneLoad
---@field scene moonstow.Scene
---@field number integer
---@field ids? table<string, true> Those in the file, or nil if they are the scene's own.
---@field modules table
---@field destroyed table<string, true>
---@field was_destroyed table<string, true>
---@field diff boolean
---@field removed table<string, true>
---@field spawned string[]
---@field carried table<string, table<string, any>>

local scene_load = {}

local NONE = {}

local function set_of(list, what)
  local set = {}
  for key, id in pairs(type(list) == "table" and list or { [list or false] = false }) do
    if type(key) ~= "number" or type(id) ~= "string" then
      refusal.raise("FieldMapFailed", "expected a list of ids as the scene's '%s'", what)
    end
    set[id] = true
  end
  return set
end

local function despawn(session, target, id)
  local components = target:remove(id)
  if components and target.despawn then
    callbacks.guarded(session, ("despawn of '%s'"):format(id), target.despawn, id, components)
  end
end

-- After a failed load, unmakes what it spawned.
---@param session moonstow.Session
function scene_load.abandon(session)
  for _, load in ipairs(session.loads or NONE) do
    for i = #load.spawned, 1, -1 do
      despawn(session, load.scene, load.spawned[i])
    end
    for id in pairs(load.was_destroyed) do
      load.scene.destroyed[id] = true
    end
  end
end

local function drop_absent(session, load)
  local target = load.scene
  for _, id in ipairs(load.ids and native.sorted_keys(target.records) or NONE) do
    local record = target.records[id]
    if record and not load.ids[id] then
      if load.destroyed[id] or load.removed[id] or (record.prefab and not load.diff) then
        despawn(session, target, id)
      elseif not load.diff then
        table.insert(
          session.warnings,
          ("the object %s is not in the save, and is left as it is"):format(scene.label(target, id))
        )
      end
    end
  end
end

local function keep_carried(load)
  local target = load.scene
  if not load.diff and next(target.carried_modules) then
    for _, record in pairs(target.records) do
      record.carried = nil
    end
    target.carried_modules, target.order = {}, nil
  end
  for id, entries in pairs(load.carried) do
    for key in pairs(entries) do
      local name = key:match("^[^#]*")
      target.carried_modules[name] = type(load.modules[name]) == "string" and load.modules[name]
    end
    if target.records[id] then
      target.records[id].carried, target.order = entries, nil
    end
  end
end

-- Makes the scenes match the file, now that the load has succeeded.
---@param session moonstow.Session
function scene_load.commit(session)
  for _, load in ipairs(session.loads or NONE) do
    drop_absent(session, load)
    keep_carried(load)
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
    for _, listener in ipairs(load.scene.listeners.loaded) do
      callbacks.guarded(session, 'a listener for "loaded"', listener, load.scene)
    end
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
    destroyed = set_of(
      destroyed or (diff and native.sorted_keys(target.destroyed) or NONE),
      "destroyed"
    ),
    was_destroyed = {},
    diff = diff,
    removed = set_of(removed or NONE, "$removed"),
    spawned = {},
    carried = {},
  })
end

local function admit(session, target, id, prefab)
  if target.records[id] then
    return nil
  end
  local load, shown = load_of(session, target), types.shown(id)
  if not target.spawn then
    return ("the object '%s' is not in the scene, which has no `spawn` to make it"):format(shown)
  end
  load.was_destroyed[id] = target.destroyed[id]
  -- Listed first, since a `spawn` may add the object itself and then raise.
  table.insert(load.spawned, id)
  local components, given = target.spawn(prefab, id)
  if components and not target.records[id] then
    local problem = scene.insert(target, id, components, given)
    if problem then
      refusal.raise("FieldMapFailed", "what `spawn` made for '%s' is wrong: %s", shown, problem)
    end
  end
  if not target.records[id] then
    return ("the object '%s' is not in the scene, and `spawn` made nothing for it"):format(shown)
  end
  target.records[id].prefab = prefab or target.records[id].prefab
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
    local load, name, label =
      load_of(session, target), current:match("^[^#]*"), scene.label(target, id)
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
        return load.scene
      end
    end
    return roster:newest(function(target)
      return target.records[id] and target.ids[session.target or false]
    end) or roster:newest(function(target)
      return target.records[id]
    end)
  end

  function hooks.find(session, id, number, wants_components)
    local target = scene_for(session, id, number)
    local record = target and target.records[id]
    return record and (wants_components and record.components or record.object)
  end
end

return scene_load
