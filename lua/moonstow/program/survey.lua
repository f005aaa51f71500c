-- What one save or load finds to have changed among the scanned values, and which members a file
-- may hold.
local Guard = require "moonstow.program.guard"
local Journal = require "moonstow.program.journal"
local delta = require "moonstow.program.delta"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"

---@alias moonstow.MemberHook fun(scan: moonstow.Scan, node: integer, key: any, member: any): any

---@class moonstow.Survey
---@field program moonstow.Program
---@field guard moonstow.NameGuard
---@field can_store fun(value: any): boolean As if the value had no name.
---@field statuses table<any, moonstow.ObjectStatus> By object.
---@field deltas table<any, table|false> By value.
---@field visit integer
---@field is_replaced fun(value: any): boolean
---@field on_shut? moonstow.MemberHook Told of a member that holds what no file may.
---@field lose? moonstow.MemberHook Whether a member that has changed must be left out.
local Survey = {}
Survey.__index = Survey

local next, rawequal, type = next, rawequal, type
local NONE = tables.NONE
local GLOBALS = native.globals()

-- A load calls the first four, so no file chooses them.
local NEVER_SET = tables.set {
  "on_serializing",
  "on_serialized",
  "on_deserializing",
  "on_deserialized",
  "__gc",
  "_ENV",
}
local HOSTS_GLOBALS = tables.set { "arg", "package", "love", "_VERSION", "_G" }

local visits = 0

---@param program moonstow.Program
---@param can_store fun(value: any): boolean
---@return moonstow.Survey
function Survey.new(program, can_store)
  visits = visits % 0x7fffffff + 1
  local self = { program = program, guard = program.resources:guard(), can_store = can_store }
  self.statuses, self.deltas, self.visit = {}, {}, visits
  local known = program.names.known
  function self.is_replaced(value)
    local kind = type(value)
    if kind == "number" or kind == "string" or kind == "boolean" then
      return false
    end
    local scan = known[value]
    if kind == "table" or kind == "function" and not native.wrapped_coroutine(value) then
      return (not scan or scan == true) and self:is_stray(value)
    elseif not scan or scan == true or scan.kind ~= "scan" then
      return self:is_stray(value)
    end
    ---@cast scan any
    return self:status(scan, scan.record:number(value)) == "replaced"
  end
  return setmetatable(self, Survey)
end

-- Whether a scan met a value and gave it no name, though it is the game's own.
---@param value any
---@return boolean
function Survey:is_stray(value)
  local scan = self.scan
  local node = scan.record:number(value)
  return scan.strays[value] or node and not scan.unnamed[node] and not scan:names(node) or false
end

---@param scan moonstow.Scan
---@param node integer
---@return moonstow.ObjectStatus
function Survey:status(scan, node)
  local object = scan.values[node]
  if not self.statuses[object] then
    local is_its_own = self.program.names:entry(object) == scan
    self.statuses[object] = is_its_own
        and watch.status(self.program.codec, scan, node, self.can_store)
      or "same"
  end
  return self.statuses[object]
end

-- Whether a member that holds `value` is the engine's, moonstow's or a way to the OS.
---@param value any
---@return boolean
function Survey:is_shut(value)
  if not self.guard:shuts(value) or self.program.scenes[value] or rawequal(value, GLOBALS) then
    return false
  end
  local is_chunk = self.program.game and self.program.game.chunks[value]
  return not is_chunk and (not self.program.names:entry(value) or self.guard:forbids(value))
end

local function is_built_in(self, value)
  return self.program.libraries[value]
    or type(value) == "function"
      and Guard.is_built_in(value)
      and not native.wrapped_coroutine(value)
end

-- Whether a file may change a member from `old` to `new`. Of LÖVE's table it may set the callbacks.
---@param scan moonstow.Scan
---@param node integer
---@param key any
---@param old any
---@param new any
---@return boolean
function Survey:may_set(scan, node, key, old, new)
  local holder, program = scan.values[node], self.program
  local entry, anchor = program.names.known[holder], program.anchors.by_object[holder]
  if NEVER_SET[key] or scan.frozen[node] or (scan.ignored[node] or NONE)[key] then
    return false
  elseif entry ~= scan and entry and entry ~= true and entry.kind == "given" then
    return false
  elseif
    anchor
    and (
      scan.anchors.by_object[holder] and anchor:stores(key)
      or not scan.is_game
      or anchor.skip[key] and not anchor.is_closed
    )
  then
    return false
  elseif
    rawequal(key, paths.METATABLE)
    and (program.libraries[holder] or new and rawget(new, "__gc") ~= nil)
  then
    return false
  elseif
    objects.has_identity(old) and self:is_shut(old)
    or objects.has_identity(new) and self:is_shut(new)
  then
    return false
  elseif rawequal(holder, GLOBALS) then
    return not HOSTS_GLOBALS[key]
      and not (self.guard.standard[key] and is_built_in(self, old))
      and not program.libraries[old]
  elseif program.libraries[holder] then
    local is_callback = (old == nil or type(old) == "function")
      and (new == nil or type(new) == "function")
    return is_callback and rawequal(holder, rawget(GLOBALS, "love")) and Guard.is_love_callback(key)
  end
  return true
end

-- The keys that have changed and that a load would put back, with their members at the scan.
---@param scan moonstow.Scan
---@param node integer
---@return table<any, true> keys, table before
function Survey:changed_keys(scan, node)
  if scan.frozen[node] then
    return NONE, NONE
  end
  self.scan = scan
  local keys, before = delta.changed_keys(scan, node, self.is_replaced)
  for key in next, keys do
    local member = Journal.get(scan.values[node], key)
    if not self:may_set(scan, node, key, before[key], member) then
      keys[key] = nil
      if self.on_shut and self:may_set(scan, node, key, before[key], nil) then
        self.on_shut(scan, node, key, member)
      end
    end
  end
  return keys, before
end

-- Most changes are new numbers in old members of a table that nothing protects. This gives their
-- delta, and nil for any other.
local function scalar_delta(self, scan, node, value)
  local program, names = self.program, self.program.names
  if
    program.libraries[value]
    or scan.ignored[node]
    or scan.whole[node]
    or scan.frozen[node]
    or (rawget(names.known, value) or names.large) ~= scan
  then
    return nil
  end
  return scan.record:scalar_changes(node)
end

-- What a save stores of a table or function, or nil if that is only its name.
---@param scan moonstow.Scan
---@param node integer
---@return table?
function Survey:delta(scan, node)
  local value = scan.values[node]
  if self.deltas[value] == nil then
    self.deltas[value] = scalar_delta(self, scan, node, value)
  end
  if self.deltas[value] == nil then
    local keys = self:changed_keys(scan, node)
    local function verdict(key, member)
      if not keys[key] and not self:may_set(scan, node, key, member, member) then
        return nil
      end
      return not (self.lose and self.lose(scan, node, key, member))
    end
    local whole = scan.whole[node] and not scan.frozen[node] and "all" or nil
    self.deltas[value] = (whole or next(keys) ~= nil) and delta.of(value, keys, verdict, whole)
      or false
  end
  return self.deltas[value] or nil
end

-- The nearest holders that have names, of a node that is stored without one.
local function add_holders(scan, node, nodes, listed)
  for _, holder in ipairs((scan.record:holders(node, 0x7fffffff))) do
    if not listed[holder] then
      nodes[#nodes + 1], listed[holder] = holder, true
    end
  end
end

-- Sorts the nodes that may have changed into the objects that have, and the tables and functions.
-- To the latter it adds the holders of what is stored without a name.
---@param scan moonstow.Scan
---@param nodes integer[]
---@return integer[] holders, integer[] changed_objects
function Survey:sort(scan, nodes)
  local holders, changed, listed, index = {}, {}, tables.set(nodes), 1
  while nodes[index] do
    local node = nodes[index]
    local status = scan.record:kind(node) == "object" and self:status(scan, node)
    if status == "changed" then
      changed[#changed + 1] = node
    elseif not status then
      holders[#holders + 1] = node
    end
    if
      status == "replaced" or not scan.is_game and not scan.unnamed[node] and not scan:names(node)
    then
      add_holders(scan, node, nodes, listed)
    end
    index = index + 1
  end
  return holders, changed
end

-- Puts back the members that a table or function had at the scan.
---@param scan moonstow.Scan
---@param node integer
---@param journal moonstow.Journal
---@param kept? table<any, true> Keys to leave as they are.
function Survey:reset(scan, node, journal, kept)
  local keys, before = self:changed_keys(scan, node)
  for key in next, scan.whole[node] and NONE or keys do
    if not (kept and kept[key]) then
      journal:set(scan.values[node], key, before[key])
    end
  end
end

-- Sets the members of a delta, and calls `refuse(key)` for each that the value cannot take.
---@param scan moonstow.Scan
---@param node integer
---@param members table
---@param journal moonstow.Journal
---@param refuse fun(key: any)
function Survey:apply(scan, node, members, journal, refuse)
  local holder = scan.values[node]
  delta.each(holder, members, function(key, value)
    local exists = type(holder) == "table"
      or type(key) == "string" and native.find_upvalue(holder, key)
    if exists and self:may_set(scan, node, key, Journal.get(holder, key), value) then
      journal:set(holder, key, value)
    elseif type(value) ~= "nil" then
      refuse(key)
    end
  end)
end

return Survey
