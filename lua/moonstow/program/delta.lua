-- A delta is what a save stores of a scanned table or function that has changed: the members that
-- differ from the scan's record. So an update's new values show wherever play changed nothing.
local Journal = require "moonstow.program.journal"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

local delta = {}

local next, rawequal, rawget, type = next, rawequal, rawget, type
local is_same = Journal.is_same
local METATABLE, NONE = paths.METATABLE, tables.NONE

-- The members of a delta that are not the value's. Its own keys that start with "<" get another.
delta.REMOVED = "<removed>" -- a list of keys
delta.KEPT = "<kept>" -- a list of the keys whose members could not be stored
delta.METATABLE = "<metatable>" -- false for none
delta.WHOLE = "<whole>" -- "list": it has all the keys that are no strings; or "all"
delta.WITHIN = "<within>" -- the changes under it

---@param key any
---@return any
function delta.escaped(key)
  return type(key) == "string" and key:byte() == 60 and "<" .. key or key
end

-- The value's own key that a delta's key stands for, or nil.
---@param key any
---@return any
function delta.own_key(key)
  if type(key) ~= "string" or key:byte() ~= 60 then
    return key
  end
  return key:byte(2) == 60 and key:sub(2) or nil
end

-- The keys of a table or function whose members are not those of the record, or are to be replaced.
---@param scan moonstow.Scan
---@param node integer
---@param is_replaced? fun(value: any): boolean
---@return table<any, true> keys, table before, table now
function delta.changed_keys(scan, node, is_replaced)
  local value, keys = scan.values[node], {}
  local now = scan:contents(value)
  if not now then
    return keys, NONE, NONE
  end
  local before, metatable = scan:recorded(node)
  for key, member in next, now do
    if
      not is_same(before[key], member)
      or is_replaced and (is_replaced(member) or is_replaced(key))
    then
      keys[key] = true
    end
  end
  local anchor = scan.anchors.by_object[value]
  for key in next, before do
    if type(rawget(now, key)) == "nil" and not (anchor and anchor:stores(key)) then
      keys[key] = true
    end
  end
  if type(value) == "table" and not anchor and not rawequal(native.metatable(value), metatable) then
    keys[METATABLE], before[METATABLE] = true, metatable
  end
  return keys, before, now
end

local function note(members, list, key)
  members[list] = members[list] or {}
  table.insert(members[list], key)
end

-- The delta of some members. A list is stored whole, since an update may shift its entries.
---@param value table|function
---@param keys table<any, true> Those that have changed.
---@param verdict fun(key: any, member: any): boolean? Whether to store one; nil to pass over it.
---@param whole? "all"
---@return table? members Nil if there is nothing to store.
function delta.of(value, keys, verdict, whole)
  local members = {}
  local function add(key, member)
    local is_stored, is_metatable = verdict(key, member), rawequal(key, METATABLE)
    if is_stored and is_metatable then
      members[delta.METATABLE] = member or false
    elseif is_stored and type(member) ~= "nil" then
      members[delta.escaped(key)] = member
    elseif is_stored == false or is_stored and type(key) == "string" then
      note(
        members,
        is_stored and delta.REMOVED or delta.KEPT,
        is_metatable and delta.METATABLE or key
      )
    end
    return is_stored ~= nil
  end
  local is_list = false
  for key in next, keys do
    local is_told = add(key, Journal.get(value, key))
    is_list = is_list or is_told and type(key) ~= "string" and not rawequal(key, METATABLE)
  end
  members[delta.WHOLE] = whole or is_list and "list" or nil
  for key, member in next, members[delta.WHOLE] and value or NONE do
    if not keys[key] and (whole or type(key) ~= "string") then
      add(key, member)
    end
  end
  if members[delta.REMOVED] then
    members[delta.REMOVED] = tables.sorted(members[delta.REMOVED])
  end
  return type(next(members)) ~= "nil" and members or nil
end

---@param members table
---@param name string
---@return any[]
function delta.list(members, name)
  local list = rawget(members, name)
  return type(list) == "table" and not native.metatable(list) and list or NONE
end

-- The set of the keys that a load leaves as they are.
---@param members table
---@return table<any, true>
function delta.kept(members)
  local kept = {}
  for _, key in ipairs(delta.list(members, delta.KEPT)) do
    kept[key == delta.METATABLE and METATABLE or key == key and key] = true
  end
  return kept
end

-- Calls `set(key, value)` for each member that a delta sets or removes.
---@param holder any
---@param members table
---@param set fun(key: any, value: any)
function delta.each(holder, members, set)
  local whole, kept = type(holder) == "table" and rawget(members, delta.WHOLE), delta.kept(members)
  for key, member in next, whole and tables.raw_copy(holder) or NONE do
    -- An update may have given a table a new method.
    local is_covered = type(key) ~= "string" or whole == "all" and type(member) ~= "function"
    if is_covered and not kept[key] and type(rawget(members, delta.escaped(key))) == "nil" then
      set(key, nil)
    end
  end
  for _, key in ipairs(delta.list(members, delta.REMOVED)) do
    if type(key) == "string" then
      set(key, nil)
    end
  end
  for stored, member in next, members do
    local key = delta.own_key(stored)
    if type(key) ~= "nil" then
      set(key, member)
    end
  end
  local metatable = rawget(members, delta.METATABLE)
  if type(holder) == "table" and (metatable == false or type(metatable) == "table") then
    set(METATABLE, metatable or nil)
  end
end

-- Sets a delta's members in a table that no scan knows.
---@param holder table
---@param members table
---@param journal moonstow.Journal
function delta.fill(holder, members, journal)
  delta.each(holder, members, function(key, member)
    local has_finalizer = rawequal(key, METATABLE) and member and rawget(member, "__gc") ~= nil
    if key ~= "__gc" and not has_finalizer then
      journal:set(holder, key, member)
    end
  end)
end

-- Before the proof of a value that a load is to leave as it finds it.
delta.AS_IT_IS = "live "

return delta
