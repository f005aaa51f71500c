---@meta

---@class moonstow.native
local native = {}

---@param json string Valid JSON with no byte order mark.
---@return string? text, string? message, moonstow.Details? details
function native.indent(json) end

-- Gives the text the ids that `pretty` would.
---@param data string Compact JSON.
---@return string? text, string? message, moonstow.Details? details
function native.stabilize_ids(data) end
