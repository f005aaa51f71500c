---@meta

---@class moonstow.native
local native = {}

---@return table
function native.globals() end

---@return table<any, any>
function native.loaded_modules() end

---@param fn function
---@return string? chunk_name Nil for a C function.
---@return integer first_line
---@return integer last_line
function native.function_source(fn) end

-- By name, less `_ENV`, so that it is the same on every VM.
---@param fn function
---@return table<string, any>
function native.upvalues(fn) end

---@param fn function
---@return string[]
function native.upvalue_names(fn) end

---@param fn function
---@param name string
---@return integer? number
function native.find_upvalue(fn, name) end

---@param fn function
---@param number integer
---@return any value
---@return lightuserdata identity Nil on Lua 5.1.
function native.upvalue(fn, number) end

---@param fn function
---@param number integer
---@param value any
function native.set_upvalue(fn, number, value) end

-- Each upvalue's owner, or else its box, which is made if need be. `_ENV` is left out if it is the
-- globals. This and the next two are absent on Lua 5.1.
---@param fn function
---@param names string[] As `upvalue_names` gives them.
---@param owners table<lightuserdata, function>
---@param boxes table<lightuserdata, table>
---@return table<string, table|function> members
---@return boolean has_owner
function native.box_upvalues(fn, names, owners, boxes) end

-- Whether it is a table with no metatable and no key but 1, and is not a key of `named`.
---@param value any
---@param named table
---@return boolean
function native.is_box(value, named) end

-- Checks all the members, then sets or joins each upvalue. It ignores an `_ENV` that is not one.
---@param fn function
---@param site moonstow.Site The one that made `fn`.
---@param members table
---@param holders table<table, function> The closure that has each box's variable.
---@param named table As for `is_box`.
---@param may_join fun(site: moonstow.Site, owner: function): boolean
---@return any name
---@return "unknown"|"missing"|"box"|"join"|nil err
function native.bind_upvalues(fn, site, members, holders, named, may_join) end

-- This and `set_environment` are on Lua 5.1 and LuaJIT only.
---@param fn function
---@return table
function native.environment(fn) end

---@param fn function
---@param environment table
function native.set_environment(fn, environment) end

---@param fn function
---@return string
function native.bytecode(fn) end

-- A short string that the closures of one piece of code share, within a process.
---@param fn function
---@param memo? table Spares the work for code that it has met. It gets light userdata as keys.
---@return string? id Nil for a C function.
function native.code_id(fn, memo) end

---@param text string
---@return string digits Sixteen, in hex.
function native.hash(text) end

---@param fn function
---@return thread?
function native.wrapped_coroutine(fn) end

---@param coroutine thread
---@return function? body Nil once it has ended.
function native.coroutine_body(coroutine) end
