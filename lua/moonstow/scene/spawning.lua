-- The objects that a load or a restore adds to a scene, or takes out of it.
local errors = require "moonstow.base.errors"
local member = require "moonstow.base.member"
local membership = require "moonstow.scene.membership"
local scene = require "moonstow.scene"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

-- What has been spawned into one scene. The session's `loads` lists these.
---@class moonstow.Arrivals
---@field scene moonstow.Scene
---@field spawned string[]
---@field was_destroyed? table<string, true> As the scene had it before anything was spawned.

local spawning = {}

local NONE = tables.NONE

local function unmake(session, target, id, components, object)
  if components and target.despawn then
    local what = ("despawn of '%s'"):format(id)
    sessions.guarded(session, what, target.despawn, id, components, object)
  end
end

-- Takes an object out of its scene, and has `despawn` unmake it.
---@param session moonstow.Session
---@param target moonstow.Scene
---@param id string
---@param is_destroyed? boolean It is gone for good, so that what still refers to it saves as null.
function spawning.despawn(session, target, id, is_destroyed)
  local record = target.records[id]
  if record and target.components then
    sessions.guarded(session, ("components of '%s'"):format(id), membership.refresh, target, id)
  end
  local forget = is_destroyed and target.destroy or target.remove
  unmake(session, target, id, forget(target, id), record and record.object)
end

-- Has `spawn` make an object. The scene may lack it even so.
---@param session moonstow.Session
---@param arrivals moonstow.Arrivals
---@param id string
---@param prefab string?
---@param fallback? fun(): moonstow.Components, moonstow.ObjectOptions If `spawn` makes nothing.
function spawning.spawn(session, arrivals, id, prefab, fallback)
  local target, components, given = arrivals.scene, nil, nil
  arrivals.was_destroyed = arrivals.was_destroyed or tables.copy(target.destroyed)
  target.arrivals = arrivals.spawned -- `spawn` may add the object itself, or others, and then raise
  if target.spawn then
    components, given = target.spawn(prefab, id)
  end
  if fallback and not components then
    components, given = fallback()
  end
  local err = components and not target.records[id] and scene.insert(target, id, components, given)
  target.arrivals = nil
  if err then
    unmake(session, target, id, components, type(given) == "table" and given.object or nil)
    local format = "what `spawn` made for '%s' is wrong: %s"
    errors.raise("FieldMapFailed", format, wording.shown(id), err)
  end
end

---@param session moonstow.Session
---@param arrivals moonstow.Arrivals
function spawning.take_back(session, arrivals)
  local target, spawned = arrivals.scene, arrivals.spawned
  target.arrivals = nil
  for i = #spawned, 1, -1 do
    spawning.despawn(session, target, spawned[i], (arrivals.was_destroyed or NONE)[spawned[i]])
  end
  target.destroyed = arrivals.was_destroyed or target.destroyed
end

-- After a failure, unmakes what was spawned.
---@param session moonstow.Session
function spawning.abandon(session)
  for _, arrivals in ipairs(session.loads or NONE) do
    spawning.take_back(session, arrivals)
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

local function wake(session, arrivals, callback)
  for _, id in ipairs(arrivals.spawned) do
    for _, component in ipairs(components_in_order(arrivals.scene:get(id) or NONE)) do
      local method = member.get(component, callback)
      if method then
        sessions.guarded(session, ("%s of '%s'"):format(callback, id), method, component)
      end
    end
  end
end

-- Wakes and starts what was spawned, and then calls the scenes' listeners.
---@param session moonstow.Session
function spawning.announce(session)
  for _, callback in ipairs { "on_awake", "on_start" } do
    for _, arrivals in ipairs(session.loads or NONE) do
      wake(session, arrivals, callback)
    end
  end
  for _, arrivals in ipairs(session.loads or NONE) do
    scene.announce(arrivals.scene, "loaded", session)
  end
end

return spawning
