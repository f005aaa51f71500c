-- The components that a load or a restore adds to an object, or takes from it.
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local scene = require "moonstow.scene"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"

---@class moonstow.ComponentPlace
---@field compiler moonstow.Compiler
---@field scene moonstow.Scene
---@field id string
---@field key string

local attaching = {}

local NONE = tables.NONE

-- Where an object has each component, by the key that a file would give it.
---@param compiler moonstow.Compiler
---@param components moonstow.Components
---@return table<string, string|integer>
function attaching.slots_by_key(compiler, components)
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

---@param compiler moonstow.Compiler
---@param components moonstow.Components
---@return table<string, any>
function attaching.by_key(compiler, components)
  local by_key = {}
  for key, slot in pairs(attaching.slots_by_key(compiler, components)) do
    by_key[key] = components[slot]
  end
  return by_key
end

---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param id string
---@param key string
---@return moonstow.ComponentPlace
function attaching.place(compiler, target, id, key)
  return { compiler = compiler, scene = target, id = id, key = key }
end

-- Whether a load can make a component with no `attach`: by its converter's `create`, or as a table
-- if the template's is one. One that the template lacks is a table if all of the template's are.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param template? moonstow.TemplateRecord
---@param key string
---@return boolean, table? metatable For the new table.
function attaching.can_make(compiler, target, template, key)
  local definition = compiler:definition((component_keys.split(key)))
  if not definition or definition.abstract or target.components then
    return false
  elseif definition.create or not template then
    return definition.create ~= nil
  end
  local model = attaching.by_key(compiler, template.components)[key]
  if model then
    return type(model) == "table", native.metatable(model)
  end
  local class = not definition.is_engines and compiler.registry:binding(definition.type) or NONE
  for _, component in next, template.components do
    if
      not (class.metatable and type(component) == "table" or objects.is_plain_table(component))
    then
      return false
    end
  end
  return true, class.metatable
end

-- Notes a component that has been made for an object, so that `abandon` can take it away.
---@param session moonstow.Session
---@param place moonstow.ComponentPlace
---@param component any
function attaching.add(session, place, component)
  local target, id = place.scene, place.id
  sessions.append(session, "attached", place)
  if target.records[id] and not target.components then
    target.records[id].components[place.key] = component
    membership.reindex(target, id)
  end
end

-- Has the scene's `attach` make a component.
---@param session moonstow.Session
---@param place moonstow.ComponentPlace
function attaching.attach(session, place)
  local target, id, name = place.scene, place.id, component_keys.split(place.key)
  local component = target.attach(id, name, target.records[id].object)
  if not objects.is_object(component) then
    local format = "`attach` made no %s for the object %s"
    errors.raise("FieldMapFailed", format, name, scene.label(target, id))
  end
  attaching.add(session, place, component)
end

local function detach(compiler, target, id, key)
  membership.refresh(target, id)
  local record = target.records[id]
  local slot = record and attaching.slots_by_key(compiler, record.components)[key]
  if not slot then
    return
  end
  local components, component = record.components, record.components[slot]
  if slot == key then
    components[slot] = nil
  else
    table.remove(components, slot --[[@as integer]])
  end
  membership.reindex(target, id)
  if target.detach then
    target.detach(id, (component_keys.split(key)), component, record.object)
  end
end

-- The last goes first, so that the keys of those before it stay as they are.
local function detach_all(session, places)
  for i = #places, 1, -1 do
    local place = places[i]
    local what = ("detach of %s from '%s'"):format(place.key, place.id)
    sessions.guarded(session, what, detach, place.compiler, place.scene, place.id, place.key)
  end
end

-- For a component that is to go if the load or the restore succeeds.
---@param session moonstow.Session
---@param place moonstow.ComponentPlace
function attaching.detach_later(session, place)
  sessions.append(session, "surplus", place)
end

---@param session moonstow.Session
function attaching.commit(session)
  detach_all(session, session.surplus or NONE)
end

-- After a failure, takes away what was attached.
---@param session moonstow.Session
function attaching.abandon(session)
  detach_all(session, session.attached or NONE)
end

-- With no `detach`, only what a load could make again goes, and only if play has added it. But
-- overrides tell exactly which components their object has.
local function is_surplus(compiler, load, id, key, component)
  local target, definition = load.scene, compiler:definition((component_keys.split(key)))
  local prefab = load.prefabs and load.prefabs.of_object[id]
  local may_go = prefab and prefab == target.records[id].prefab
    or definition and definition.create and target.late[component]
  return definition and (target.detach or may_go and not target.components)
end

-- Attaches what a file has and an object lacks, and notes what the file lacks.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param load moonstow.SceneLoad
---@param id string
---@param stored table<string, boolean> By current key; false for null.
function attaching.match(compiler, session, load, id, stored)
  local target = load.scene
  local components = target.records[id].components
  membership.reindex(target, id)
  local slots = attaching.slots_by_key(compiler, components)
  for _, key in ipairs(load.diff and NONE or tables.sorted_keys(slots)) do
    if stored[key] == nil and is_surplus(compiler, load, id, key, components[slots[key]]) then
      attaching.detach_later(session, attaching.place(compiler, target, id, key))
    end
  end
  for _, key in ipairs(target.attach and tables.sorted_keys(stored) or NONE) do
    if stored[key] and not slots[key] and compiler:definition(component_keys.type_of(key)) then
      attaching.attach(session, attaching.place(compiler, target, id, key))
    end
  end
end

return attaching
