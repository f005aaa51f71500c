---@meta

---@class moonstow.native
local native = {}

-- Shallow copies of tables. See src/bind/rewind/copies.h.
---@param direct boolean
---@param callback_names string[] A table with a metatable and one of these members is no plain one.
---@param expected? string The sizes that they will probably have.
---@return userdata copies
function native.new_copies(direct, callback_names, expected) end

-- Copies each plain table that `value` leads to. Other copies stand for the tables that they have.
---@param copies userdata
---@param value any
---@param judge fun(object: table): boolean, boolean Is it plain? Does its metatable tell?
---@param others any[] Gains each object that is no plain table, or that has a name.
---@param known table<any, any>
---@param filter userdata?
---@param asks_always boolean? A table with no metatable is judged too.
function native.copy_reachable(copies, value, judge, others, known, filter, asks_always) end

---@param copies userdata
---@param object table
function native.copy_table(copies, object) end

---@param copies userdata
---@return integer
function native.count_copies(copies) end

---@param copies userdata
---@return table[]
function native.copied_tables(copies) end

---@param copies userdata
---@param replacements table<any, any>
function native.replace_copied(copies, replacements) end

---@param copies userdata
---@return string sizes
function native.end_copies(copies) end

-- Gives tables their members and metatables back, all or nothing.
---@param copies userdata
---@param skipped integer
---@param last integer
function native.put_back(copies, skipped, last) end

-- Nothing unless the object is a native struct with this member or, with no name, a native list.
---@param object any
---@param name string?
---@return string?
function native.pack_member(object, name) end

---@param object userdata
---@param name string?
---@param packed string
function native.unpack_member(object, name, packed) end

---@param object any
function native.announce_struct(object) end
