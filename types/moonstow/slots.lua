---@meta
-- Folders of saves, and whole games.

---@class moonstow.FolderOptions
---@field dir? string "saves" by default.
---@field version? integer Of the game's data.
---@field migrations? table<integer, fun(data: any): any> From version n to n + 1.
---@field backups? integer
---@field compress? boolean
---@field key? string Encrypts the saves.
---@field pretty? boolean
---@field accept_plain? boolean Also loads plain JSON.
---@field import? fun(bytes: string): any, any Reads any file that is not moonstow's.

---@class moonstow.SlotsOptions: moonstow.FolderOptions
---@field [string] moonstow.NoSuchKey

---@class moonstow.SaveOptions
---@field meta? table Data for a load menu.
---@field type? string
---@field drop? string[]
---@field anchors? boolean
---@field [string] moonstow.NoSuchKey

---@class moonstow.LoadOptions: moonstow.ReadOptions
---@field recover? boolean Loads a backup if the slot is damaged or missing.
---@field verify? boolean If false, the checksum is not tested.
---@field trust? boolean A save that wires functions needs no signature.
---@field into? any For `load_async`.
---@field [string] moonstow.NoSuchKey

---@class moonstow.SaveJob
local SaveJob = {}

-- It never blocks.
---@return boolean
function SaveJob:done() end

-- Gives what `save` would.
---@return true?
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function SaveJob:wait() end

---@class moonstow.LoadJob
local LoadJob = {}

-- Works for about that long.
---@param seconds number
---@return boolean done
---@return number progress
function LoadJob:step(seconds) end

-- Finishes the load, and gives what `load` would.
---@return any value
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function LoadJob:wait() end

-- Ends the load with nothing changed.
function LoadJob:cancel() end

---@class moonstow.Slots
local Slots = {}

-- Replaces the slot's file, or fails and leaves it as it was.
---@param slot string
---@param value any
---@param options? moonstow.SaveOptions
---@return true?
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Slots:save(slot, value, options) end

---@param slot string
---@param value any
---@param options? moonstow.SaveOptions
---@return moonstow.SaveJob
function Slots:save_async(slot, value, options) end

---@param slot string
---@param options? moonstow.LoadOptions
---@return any value
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Slots:load(slot, options) end

---@param slot string
---@param target any
---@param options? moonstow.LoadOptions
---@return any target
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Slots:load_into(slot, target, options) end

---@param slot string
---@param options? moonstow.LoadOptions
---@return moonstow.LoadJob
function Slots:load_async(slot, options) end

-- The names of the slots; with `details`, `{ name, time, size, meta }` for each, newest first.
---@param options? { details?: boolean }
---@return any[]?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Slots:list(options) end

---@param slot string
---@return boolean
function Slots:exists(slot) end

---@param slot string
---@return table?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Slots:meta(slot) end

-- The mods whose data the save holds.
---@param slot string
---@return { id: string, present: boolean }[]?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Slots:modules(slot) end

---@param slot string
---@return string
function Slots:path(slot) end

-- Removes the slot and its backups.
---@param slot string
---@return true?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Slots:delete(slot) end

-- Replaces the slot with its newest intact backup.
---@param slot string
---@return true?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Slots:restore(slot) end

---@class moonstow.GameOptions: moonstow.FolderOptions
---@field source? string|string[] The folders of the game's code.
---@field ignore? any[] Paths or values that are neither stored nor touched.
---@field roots? table<string, any> More to scan, by name.
---@field stow? moonstow.Engine|moonstow.EngineOptions
---@field [string] moonstow.NoSuchKey

---@class moonstow.Game
---@field stow moonstow.Engine
---@field slots moonstow.Slots
local Game = {}

---@param slot string
---@param options? moonstow.SaveOptions
---@return true?
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Game:save(slot, options) end

---@param slot string
---@param options? moonstow.SaveOptions
---@return moonstow.SaveJob
function Game:save_async(slot, options) end

---@param slot string
---@param options? moonstow.LoadOptions
---@return true?
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Game:load(slot, options) end

---@param slot string
---@param options? moonstow.LoadOptions
---@return moonstow.LoadJob
function Game:load_async(slot, options) end

---@return moonstow.Snapshot?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Game:snapshot() end

---@return moonstow.Finding[]
function Game:check() end
