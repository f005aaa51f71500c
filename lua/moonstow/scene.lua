-- A set of objects, each with an id and components, to save and to load into.
local Order = require "moonstow.scene.order"
local guid = require "moonstow.guid"
local json = require "moonstow.json"
local marks = require "moonstow.base.marks"
local membership = require "moonstow.scene.membership"
local options = require "moonstow.base.options"
local sessions = require "moonstow.base.sessions"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"

---@alias moonstow.Components any[]|table<string, any>

---@class moonstow.ObjectOptions
---@field name? string For messages.
---@field object? any The entity that owns the components.
---@field prefab? string What `spawn` makes it from.

---@class moonstow.SceneRecord: moonstow.ObjectOptions
---@field components moonstow.Components
---@field indexed table<any, true> What `ids` has under this id.
---@field footprint? string Where its parts lie in memory, so that C can prefetch them.
---@field unknown_data? table<string, any> Stored components that have no converter, by key.

---@alias moonstow.SceneSharers { ids: string[], positions: table<string, integer> }

---@class moonstow.SceneOptions
---@field spawn? fun(prefab: string?, id: string): moonstow.Components?, moonstow.ObjectOptions?
---@field despawn? fun(id: string, components: moonstow.Components, object: any)
---@field prefab? fun(name: string): moonstow.Components?, moonstow.ObjectOptions?
---@field components? fun(id: string, object: any): moonstow.Components
---@field attach? fun(id: string, type: string, object: any): any
---@field detach? fun(id: string, type: string, component: any, object: any)

---@class moonstow.Scene: moonstow.SceneOptions
---@field scene_index moonstow.SceneIndex
---@field records table<string, moonstow.SceneRecord>
---@field ids table<any, string> Of each object and component; for a shared one, any sharer's.
---@field sharers table<any, moonstow.SceneSharers> For each that several objects have.
---@field late table<any, true> The components that came after their object was added.
---@field gone table<any, "removed"|"destroyed"> What it once held.
---@field destroyed table<string, true>
---@field unknown? moonstow.UnknownData
---@field kept_templates? table<string, table> Those of the last load that `prefab` did not know.
---@field met_prefabs table<string, true> Those that an object has been added with.
---@field arrivals? string[] Where to list new ids, while a load spawns.
---@field listeners table<string, function[]>
---@field order moonstow.Order
local Scene = marks.SCENE
Scene.__index = Scene

local SCENE_OPTIONS = {
  spawn = "function",
  despawn = "function",
  prefab = "function",
  components = "function",
  attach = "function",
  detach = "function",
}
local OBJECT_OPTIONS = { name = "string", object = "table|userdata|cdata", prefab = "string" }

local scene = {}

---@param scene_index moonstow.SceneIndex
---@param given? moonstow.SceneOptions
---@return moonstow.Scene? scene, string? err
function scene.new(scene_index, given)
  local err = options.error_in(given, SCENE_OPTIONS)
  if err then
    return nil, err
  end
  local self = setmetatable({
    scene_index = scene_index,
    records = {},
    ids = {},
    sharers = tables.weak_keyed(),
    late = tables.weak_keyed(),
    gone = tables.weak_keyed(),
    destroyed = {},
    met_prefabs = {},
    listeners = { loaded = {}, saved = {} },
    order = Order.new(),
  }, Scene)
  tables.assign(self, given)
  scene_index:add(self)
  return self
end

local function id_error(self, id)
  if type(id) ~= "string" then
    return ("expected a string as the id, found a %s"):format(type(id))
  elseif id == "" or id:find("^%$") or (id:find("[\128-\255]") and not json.encode(id)) then
    return "an id is UTF-8 text that is not empty and does not start with '$'"
  end
  return self.records[id] and ("the scene already has an object with the id '%s'"):format(id)
end

-- As `add`, but gives what is wrong instead of raising it.
---@param self moonstow.Scene
---@param id string
---@param components moonstow.Components
---@param given? moonstow.ObjectOptions
---@return string? err
function scene.insert(self, id, components, given)
  local err = id_error(self, id)
    or membership.components_error(components)
    or options.error_in(given, OBJECT_OPTIONS)
  if err then
    return err
  end
  given = given or {}
  if self.arrivals then -- first, so that the object can be taken out if memory runs out below
    table.insert(self.arrivals, id)
  end
  self.order:touch(id)
  self.records[id] = {
    components = self.components and tables.raw_copy(components) or components,
    name = given.name,
    object = given.object,
    prefab = given.prefab,
    indexed = {},
  }
  self.destroyed[id] = nil
  membership.index(self, id)
  if self.prefab and given.prefab and not self.met_prefabs[given.prefab] then
    self.met_prefabs[given.prefab] = true
    self.scene_index.meet(self, self.records[id])
  end
  return nil
end

-- The scene keeps `components` itself, so one that is put there later is saved too.
---@param id string? A guid is made if this is nil.
---@param components moonstow.Components? Not needed if the scene has `components`.
---@param given? moonstow.ObjectOptions
---@return string id, any? report_or_message
function Scene:add(id, components, given)
  id = id == nil and assert(guid()) or id --[[@as string]]
  components = components or self.components and {} --[[@as table]]
  local err = scene.insert(self, id, components, given)
  if err then
    error("scene:add: " .. err, 2)
  elseif self.unknown and self.unknown.objects[id] and not self.arrivals then
    return id, self.scene_index.join(self, id)
  end
  return id
end

---@param id string
---@return moonstow.Components?
function Scene:get(id)
  membership.refresh(self, id)
  local record = self.records[id]
  return record and record.components
end

-- Iterates over ids and their components, in the order of the ids. The loop may add and remove
-- objects; those that it adds are not visited.
---@return fun(): string?, moonstow.Components?
function Scene:each()
  local ids, position = tables.sorted_keys(self.records), 0
  return function()
    repeat
      position = position + 1
    until not ids[position] or self.records[ids[position]]
    return ids[position], ids[position] and self:get(ids[position])
  end
end

local function forget(self, id, fate)
  local components = self.records[id] and self.records[id].components
  if components then
    self.order:drop(id)
    membership.unindex(self, id, fate)
    self.records[id] = nil
  end
  return components
end

-- Forgets an object, and gives its components if it was there.
---@param id string
---@return moonstow.Components?
function Scene:remove(id)
  return forget(self, id, "removed")
end

-- As `remove`, and the scene's saves record that the object is gone for good.
---@param id string
---@return moonstow.Components?
function Scene:destroy(id)
  if self.records[id] or not id_error(self, id) then
    self.destroyed[id] = true
  end
  return forget(self, id, "destroyed")
end

---@param event "loaded"|"saved"
---@param listener fun(scene: moonstow.Scene)
function Scene:on(event, listener)
  local listeners = self.listeners[event]
  if not listeners then
    local hint = spelling.hint(event, self.listeners)
    error(("scene:on: unknown event '%s'%s"):format(tostring(event), hint), 2)
  elseif type(listener) ~= "function" then
    error(("scene:on: expected a function, found %s"):format(type(listener)), 2)
  end
  listeners[#listeners + 1] = listener
end

-- Calls the event's listeners, but none that they add. What one raises becomes a warning.
---@param self moonstow.Scene
---@param event "loaded"|"saved"
---@param session moonstow.Session
function scene.announce(self, event, session)
  local listeners = self.listeners[event]
  for i = 1, #listeners do
    sessions.guarded(session, ('a listener for "%s"'):format(event), listeners[i], self)
  end
end

-- How messages refer to an object.
---@param self moonstow.Scene
---@param id string
---@return string
function scene.label(self, id)
  local name = self.records[id] and self.records[id].name
  return name and ("'%s' (id '%s')"):format(name, id) or ("'%s'"):format(id)
end

return scene
