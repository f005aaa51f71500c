---@meta

-- These are absent on Lua 5.1. A frame's depth counts from the coroutine's first, which is 1.
---@class moonstow.native
local native = {}

-- Its list part has the values of its locals, and then of its temporaries.
---@class moonstow.native.Frame
---@field fn function
---@field locals integer This and the rest are absent in a coroutine's last frame.
---@field temporaries integer
---@field key string A hash of `temporaries` and of what `waiting_call` gives.

---@param thread thread
---@param gap 0|1 The slots that this VM leaves between a function and its arguments.
---@param most integer
---@return moonstow.native.Frame[]? frames Nil if there are more than `most`.
function native.frames(thread, gap, most) end

---@param thread thread
---@param depth integer
---@return integer line
---@return string name Of the callee; empty if the VM does not tell.
---@return "call"|"tail call"|"metamethod" kind
---@return string[] locals
function native.waiting_call(thread, depth) end

---@param thread thread
---@param depth integer
---@return { n: integer, [integer]: any }
function native.varargs(thread, depth) end

-- Sets the slot `slots[key]` to `values[key]`. The VM trusts the types of a numeric loop's slots.
---@param thread thread
---@param level integer Where to start looking for the frame of `fn`.
---@param fn function
---@param slots table<string, integer>
---@param values table<string, any>
---@return integer level
function native.fill_frame(thread, level, fn, slots, values) end

-- Which locals are upvalues of the given functions.
---@param locals any[] A thread, a depth and a slot for each.
---@param ... table<any, function>
---@return table<integer, lightuserdata> identities By the local's number.
function native.captured_locals(locals, ...) end

---@param table table
---@param control any Of a loop over `next`.
---@return any[]
function native.remaining_keys(table, control) end

---@param thread thread It has not started.
---@param body function? With none, the coroutine is dead.
function native.set_body(thread, body) end

---@param fn function
---@param sample function What `coroutine.wrap` has made.
---@return boolean
function native.is_wrapper(fn, sample) end

---@param wrapper function
---@param thread thread
function native.set_wrapped(wrapper, thread) end

---@param fn function
---@param name string Of the upvalue that is to be one of the source's.
---@param source function
---@param number? integer Which one; by default the first.
function native.join_upvalue(fn, name, source, number) end

---@param thread thread
---@return true? has_failed, any raised
function native.failure(thread) end

-- Gives nothing on LuaJIT, which has one hook for all coroutines.
---@param thread thread
---@return true? is_hooked, boolean? is_as_main_thread
function native.is_hooked(thread) end

-- Gives `fn` the variables and the environment of `source`.
---@param fn function
---@param source function
function native.share_upvalues(fn, source) end
