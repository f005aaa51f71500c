---@meta moonstow.native

-- The C functions that the library's Lua is built on. The other files here add to this class.
---@class moonstow.native
local native = {}

-- A value's metatable, even one that `__metatable` hides.
---@param value any
---@return any
function native.metatable(value) end

-- The texts of the embedded files whose paths start with `prefix`, by path.
---@param prefix string
---@return table<string, string>
function native.embedded(prefix) end

-- The pointer that a userdata's memory starts with.
---@param userdata userdata
---@return string?
function native.pointee(userdata) end

-- A smart pointer of the same type as one of sol2's, that holds nothing.
---@param smart_pointer userdata
---@return userdata
function native.empty_like(smart_pointer) end

-- The registry's tables whose keys start with `prefix`, by key.
---@param prefix string
---@return table<string, table>
function native.registered(prefix) end

return native
