---@meta

---@class moonstow.native
local native = {}

-- An empty table that will have the same `#` as this one, holes and all, once it has the same keys.
---@param original table
---@return table
function native.table_like(original) end

-- A table with the same members and the same `#`, and no metatable.
---@param original table
---@return table
function native.raw_copy(original) end

-- Whether none of its keys and values is a table.
---@param value table
---@return true?
function native.is_flat(value) end
