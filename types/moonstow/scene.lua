---@meta
-- Scenes, snapshots and undo.

---@alias moonstow.Components any[]|table<string, any>

---@class moonstow.ObjectOptions
---@field name? string What messages call the object.
---@field object? any The entity that owns the components.
---@field prefab? string What `spawn` makes it from.
---@field [string] moonstow.NoSuchKey

---@class moonstow.SceneOptions
---@field spawn? fun(prefab: string?, id: string): moonstow.Components?, moonstow.ObjectOptions?
---@field despawn? fun(id: string, components: moonstow.Components, object: any)
---@field prefab? fun(name: string): moonstow.Components?, moonstow.ObjectOptions? A template.
---@field components? fun(id: string, object: any): moonstow.Components?
---@field attach? fun(id: string, type: string, object: any): any
---@field detach? fun(id: string, type: string, component: any, object: any)
---@field [string] moonstow.NoSuchKey

---@class moonstow.Scene
local Scene = {}

-- Raises if the id is taken.
---@param id string? A guid is made if this is nil.
---@param components moonstow.Components?
---@param options? moonstow.ObjectOptions
---@return string id
function Scene:add(id, components, options) end

-- The object's components, or nil.
---@param id string
---@return any
function Scene:get(id) end

-- In the order of the ids.
---@return fun(): string, any
function Scene:each() end

-- Forgets the object.
---@param id string
---@return any components
function Scene:remove(id) end

-- As `remove`, and saves record that the object is gone for good.
---@param id string
---@return any components
function Scene:destroy(id) end

---@param event "saved"|"loaded"
---@param listener fun(scene: moonstow.Scene)
function Scene:on(event, listener) end

---@class moonstow.Snapshot
local Snapshot = {}

-- Puts every object back as it was, or else changes nothing.
---@return true?
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Snapshot:restore() end

---@class moonstow.History
local History = {}

-- Call it before a change.
---@param label string
---@param objects any A list of them, or just one.
---@return true?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function History:record(label, objects) end

---@return string? label
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function History:undo() end

---@return string? label
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function History:redo() end

---@return boolean
function History:can_undo() end

---@return boolean
function History:can_redo() end

-- Of the steps that can be undone, oldest first.
---@return string[]
function History:labels() end

-- Forgets every step.
function History:clear() end
