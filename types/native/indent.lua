---@meta

---@class moonstow.native
local native = {}

---@param json string Valid JSON with no byte order mark.
---@return string? text, string? message, moonstow.Details? details
function native.indent(json) end
