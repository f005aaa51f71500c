---@meta

---@class moonstow.native
---@field METATABLE_KEY lightuserdata The key of the link from a table to its metatable.
---@field OBJECT_KEY lightuserdata Stands for any key that is an object.
local native = {}

-- What a scan saw: src/bind/lib/record.h. Its nodes are numbered from 1, which is the root.
---@class moonstow.native.Record
local Record = {}

---@alias moonstow.native.NodeKind "table"|"function"|"object"|"left"

-- `examine` says whether to enter a value, and may give a table to see in place of its members, or
-- false for none. If it gives neither, it is not asked about others with that metatable or code,
-- unless they are special. The suspects are the nodes that are special, or hold one or what is
-- left.
---@param root any
---@param special table<any, any> A set.
---@param avoided table<any, any> The set of what to leave.
---@param examine fun(value: any): any, (table|false)?
---@param foreign? table<any, any> The table of names, if what has an entry there is to be left.
---@return moonstow.native.Record record, any[] values, integer[] suspects
function native.walk(root, special, avoided, examine, foreign) end

---@param bytes string
---@return moonstow.native.Record? record Nil if they are malformed.
function native.read_record(bytes) end

---@param key any
---@param is_upvalue? any
---@return string
function native.step(key, is_upvalue) end

-- What a record has as the code of that function.
---@param fn function
---@return integer
function native.code_hash(fn) end

-- Gives the state of `math.random`, and sets it if there are bytes. Nil on Lua 5.1 and 5.3.
---@param random function
---@param bytes? string
---@return string?
function native.generator_state(random, bytes) end

-- Gives a filter the values that its table has through its `__index`.
---@param filter userdata
---@param values? any[]
function native.list_names(filter, values) end

---@return integer
function Record:count() end

---@return string
function Record:bytes() end

---@param node integer
---@return moonstow.native.NodeKind kind, integer code, string chunk_name
function Record:kind(node) end

-- The last step of the best path to a node. The root has none.
---@param node integer
---@return integer? holder, any key, boolean? is_spelt
function Record:parent(node) end

---@param node integer
---@param most? integer Past so many steps, it gives "[...]" and the last ones.
---@param prefix? string After an empty one, the path has no first dot.
---@param mark? string Follows the path, and the node's number follows that.
---@return string
function Record:path(node, most, prefix, mark) end

---@param node integer
---@param values table What to give in place of each node.
---@return table
function Record:members(node, values) end

-- Functions that share an upvalue have the same number for it.
---@param node integer
---@return table<string, integer>
function Record:variables(node) end

---@param node integer
---@return integer[] nodes, any[] keys
function Record:children(node) end

---@param node integer
---@param key any
---@param key_node? integer For OBJECT_KEY.
---@return integer?
function Record:child(node, key, key_node) end

-- The first is on its best path.
---@param node integer
---@param most integer
---@return integer[] holders, any[] keys, table<integer, integer> key_nodes
function Record:holders(node, most) end

---@param kind moonstow.native.NodeKind
---@return integer[]
function Record:all(kind) end

---@return table<string, true>
function Record:chunks() end

---@param node integer
---@return integer digest, integer twins
function Record:digest(node) end

---@param digest integer
---@return integer? node
function Record:only_with(digest) end

---@param node integer
---@return table<integer, integer> weights By hash.
function Record:traits(node) end

-- Adds the plain pairs. Given a rank, it starts after that and stops at the first node in doubt.
---@param live moonstow.native.Record
---@param pairs table<integer, integer|false>
---@param taken table<integer, any>
---@param is_same_build? boolean
---@param rank? integer
---@return integer? node, integer? rank
function Record:pair(live, pairs, taken, is_same_build, rank) end

-- The nodes whose partners have other members.
---@param live moonstow.native.Record
---@param pairs table<integer, integer|false>
---@return integer[]
function Record:differing(live, pairs) end

-- This and the rest are only for a live record.
---@param value any
---@return integer? node
function Record:number(value) end

---@param unnamed table<integer, true>
---@param all? boolean Also those that no name can spell.
---@return integer count
function Record:name(unnamed, all) end

-- An `__index` that gives `entry` for each value that has a name.
---@param entry any
---@return fun(holder: table, value: any): any
function Record:finder(entry) end

-- Has `changes` list the node always.
---@param node integer
function Record:watch(node) end

---@param node integer
---@param look string
function Record:set_look(node, look) end

---@return integer[]
function Record:changes() end

-- Among a node and the data under it, less what an earlier call with this `visit` came by.
---@param node integer
---@param visit integer
---@return integer[]
function Record:changes_within(node, visit) end

-- Nil if the table has any change but new scalars in place of old ones.
---@param node integer
---@return table<string, any>?
function Record:scalar_changes(node) end

-- Those nodes, and all that the root leads to only through one.
---@param nodes table<integer, true>
---@return table<integer, true>
function Record:behind(nodes) end

---@param nodes table<integer, true>
---@return integer[] holders Those that have one of them as a key or a member.
function Record:holders_of(nodes) end
