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
---@return string
function native.pointee(userdata) end

-- A std::vector like sol2's `vector`, with no metatable, whose one item is the memory of `object`.
---@param vector userdata
---@param first_item userdata
---@param count integer
---@param object userdata
---@return userdata?
function native.vector_over(vector, first_item, count, object) end

-- A std::array, with no metatable, of which only the first item exists: the memory of `object`.
---@param object userdata
---@return userdata
function native.array_over(object) end

-- The container that is to `other` what `container` is to `owner`, if it lies within that.
---@param container userdata
---@param owner userdata
---@param other userdata
---@return userdata?
function native.counterpart(container, owner, other) end

-- A smart pointer of the same type as one of sol2's, that holds nothing.
---@param smart_pointer userdata
---@return userdata
function native.empty_like(smart_pointer) end

-- The registry's tables whose keys start with `prefix`, by key.
---@param prefix string
---@return table<string, table>
function native.registered(prefix) end

return native
