---@meta
-- What lua-language-server shows a game of moonstow. docs/api.md has every call and option.

---@class moonstow
---@field [string] any
---@field version string
local moonstow = {}

-- Makes a `stow`, with its own converters and scenes. Raises if an option or a script is wrong.
---@param options? table
---@return moonstow.Engine
function moonstow.new(options) end

---@class moonstow.Engine
---@field [string] any
local Engine = {}

-- A folder of save files.
---@param options? table
---@return moonstow.Slots
function Engine:slots(options) end

---@class moonstow.Slots
---@field [string] any
local Slots = {}

-- Replaces the slot's file, or fails and leaves it as it was.
---@param slot string
---@param value any
---@param options? table
---@return boolean? saved
---@return any ... # After a failure, the message and the details.
function Slots:save(slot, value, options) end

---@param slot string
---@param options? table
---@return any value
---@return any ... # The report; or after a failure, the message and the details.
function Slots:load(slot, options) end
