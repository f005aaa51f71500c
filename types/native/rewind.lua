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

-- Copies each of the tables that they lack, but not what it holds, and empties the list.
---@param copies userdata
---@param tables table[]
function native.copy_each(copies, tables) end

---@param copies userdata
---@return string sizes
function native.end_copies(copies) end

-- Gives tables their members and metatables back, all or nothing.
---@param copies userdata
---@param skipped integer
---@param last integer
function native.put_back(copies, skipped, last) end

---@param size integer How many items the log will probably have.
---@return any[] log, table<any, table> logged
function native.new_log(size) end

-- As `log_fields` for each of a scene object's components, until one is not for the log.
---@param logger moonstow.FieldLogger
---@param components moonstow.Components
---@param kinds table<string|integer, moonstow.KindDescription>
---@return boolean is_done Nothing is left for the recorder.
function native.log_components(logger, components, kinds) end

-- Logs an object's fields, and those of the objects that it holds. See src/bind/rewind/fields.c.
---@param logger moonstow.FieldLogger
---@param object any
---@param kind moonstow.KindDescription
---@return boolean is_logged
function native.log_fields(logger, object, kind) end

-- Logs the objects of an earlier log as they are now, but not what they hold.
---@param logger moonstow.FieldLogger
---@param earlier any[]
---@param skipped table<any, any>
function native.log_again(logger, earlier, skipped) end

-- Gives their fields and metatables back to the log's objects, but for those that were replaced.
---@param log any[]
---@param replacements table<any, any>
function native.put_fields(log, replacements) end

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
