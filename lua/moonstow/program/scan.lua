-- One scan: all that could be reached from a root at one moment. Its record, in C, has each table's
-- members and each function's upvalues as they were. Names are paths through that record, spelt
-- only when they are asked for, so later changes move none.
local Formers = require "moonstow.program.former"
local Guard = require "moonstow.program.guard"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

-- The tables below go by the numbers of the record's nodes.
---@class moonstow.Scan: moonstow.NameEntry
---@field prefix string
---@field record moonstow.native.Record
---@field values any[]
---@field is_game? boolean It is one of `moonstow.game`, whose saves hold the whole record.
---@field unnamed table<integer, true> Those that were only passed through.
---@field whole table<integer, true> Those that are state, of which a save stores every member.
---@field frozen table<integer, true> Those that are ignored.
---@field ignored table<integer, table<any, true>> The keys of the members that are.
---@field ignored_paths table<string, { holder: integer, key: any }>
---@field proofs? table<integer, string[]> The name and proof of each node that a save has named.
---@field described? moonstow.Formers
---@field starts table<integer, any> The state of each object that has a converter.
---@field strays table<any, true> What it left alone because play had made it.
---@field anchors moonstow.Anchors
local Scan = {}
Scan.__index = Scan

---@class moonstow.ScanRules
---@field guard moonstow.NameGuard
---@field anchors moonstow.Anchors
---@field avoided table<any, any>[] Sets of values to stay out of.
---@field hidden? table<any, true> Keys of the root to stay out of.
---@field foreign? table<any, any> The table of names, if what has one is to be left alone.
---@field strays? table<any, true>
---@field is_game? boolean

local next, rawequal, rawget, type = next, rawequal, rawget, type
local metatable_of = native.metatable
local unpack = rawget(table, "unpack") or unpack
local NONE = tables.NONE

-- What a scan sees in a value now, less what anchors store. False if it does not look inside: a
-- weak table holds whatever the collector has left, and only a whole game has to store that.
---@param value any
---@return table|false
function Scan:contents(value)
  local anchors = self.anchors
  if type(value) == "function" and not Guard.is_built_in(value) then
    local upvalues = native.upvalues(value)
    for name in next, next(anchors.variables) and upvalues or NONE do
      if anchors.variables[anchors.variable(value, name)] then
        upvalues[name] = nil
      end
    end
    return upvalues
  elseif type(value) ~= "table" then
    return false
  elseif not self.is_game and rawget(metatable_of(value) or NONE, "__mode") then
    return false
  end
  local anchor = anchors.by_object[value]
  local members = anchor and tables.raw_copy(value) or value
  for key in next, anchor and anchor:members() or NONE do
    members[key] = nil
  end
  return members
end

-- A table that an anchor holds is state. Where the program holds it too, it needs a name to be
-- refilled by, but the tables within it are the save's.
local function shallow(members)
  local shown = {}
  for key, member in next, members or NONE do
    if type(member) == "function" or paths.can_spell(member) then
      shown[key] = paths.can_spell(key) and member or nil
    end
  end
  return shown
end

-- The walk takes most values as they are. It looks at a special one through `contents`.
local function walk(self, root, rules, state)
  local guard, anchors = rules.guard, rules.anchors
  local anchored_chunks, special, avoided =
    {},
    { [root] = rules.hidden and next(rules.hidden) ~= nil or nil },
    tables.raw_copy(guard.closed)
  for _, known in ipairs { guard.passages, anchors.by_object, state } do
    for value in next, known do
      special[value] = true
      anchored_chunks[type(value) == "function" and native.function_source(value) or ""] = true
    end
  end
  for _, set in ipairs { rules.strays or NONE, unpack(rules.avoided) } do
    for value in next, set do
      avoided[value] = true
    end
  end

  local function is_special(value)
    if type(value) == "function" then
      local chunk_name = native.function_source(value)
      return Guard.is_built_in(value) or anchored_chunks[chunk_name] or Guard.wrappers[value]
    end
    local metatable = metatable_of(value)
    return metatable and (rawget(metatable, "__mode") or guard:inherits_closed(metatable))
  end

  local function examine(value)
    if rawequal(value, guard.package_library) then
      return true, { loaded = native.loaded_modules() }
    elseif not (guard.passages[value] or guard:admits(value)) then
      return false
    elseif not (special[value] or is_special(value)) then
      return true
    end
    local shown = self:contents(value)
    if shown and rules.hidden and rawequal(value, root) then
      shown = tables.raw_copy(shown)
      for key in next, rules.hidden do
        shown[key] = nil
      end
    end
    return true, state[value] and not rawequal(value, root) and shallow(shown) or shown
  end

  return native.walk(root, special, avoided, examine, rules.foreign)
end

---@param prefix string
---@param root any
---@param rules moonstow.ScanRules
---@return moonstow.Scan
function Scan.new(prefix, root, rules)
  local guard, anchors = rules.guard, rules.anchors
  local self = setmetatable({
    kind = "scan",
    prefix = prefix,
    is_game = rules.is_game,
    anchors = anchors,
    strays = rules.strays or NONE,
    unnamed = {},
    whole = {},
    frozen = {},
    ignored = { tables.copy(rules.hidden) },
    ignored_paths = {},
    starts = {},
  }, Scan)
  local state = anchors:stored_tables()
  local record, values, suspects = walk(self, root, rules, state)
  self.record, self.values = record, values
  for _, node in ipairs(suspects) do
    local value = values[node]
    local exposes = type(value) == "table" and guard:exposes(value, (self:recorded(node)))
    self.unnamed[node] = (exposes or guard.passages[value]) and true or nil
    self.whole[node] = node > 1 and state[value] or nil
  end
  return self
end

-- The members that a node had, and its metatable.
---@param node integer
---@return table members, table? metatable
function Scan:recorded(node)
  local members = self.record:members(node, self.values)
  local metatable = members[paths.METATABLE]
  members[paths.METATABLE] = nil
  if type(self.values[node]) == "function" then
    members._ENV = nil
  end
  return members, metatable
end

-- Whether a file may be given the node's value.
---@param node integer?
---@return boolean
function Scan:names(node)
  if not node or self.unnamed[node] or self.record:kind(node) == "left" then
    return false
  end
  return self.is_game or select(3, self.record:parent(node)) ~= false
end

---@param node integer
---@return string
function Scan:path_to(node)
  return self.record:path(node, self.is_game and paths.MOST_SHOWN or nil, self.prefix)
end

-- The node at the end of some steps from the root.
---@param keys any[]?
---@param node? integer Where to start, if not at the root.
---@return integer?
function Scan:follow(keys, node)
  node = keys and (node or 1)
  for _, key in ipairs(keys or NONE) do
    node = node and key ~= "_ENV" and self.record:child(node, key) or nil
  end
  return node
end

-- What a name means if it is taken for a mere path, as one of format 2 is.
---@param name string
---@return any value Nil if the path leads to nothing that has a name.
function Scan:find(name)
  local steps = name:sub(1, #self.prefix) == self.prefix and name:sub(#self.prefix + 1)
  local node = steps and self.is_game and tonumber(steps:match("^#(%d+)$") or "")
  if node then
    node = node >= 1 and node <= self.record:count() and node or nil
  elseif steps then
    node = self:follow(paths.keys(self.prefix == "" and "." .. steps or steps, 1))
  end
  return node and self:names(node) and self.values[node] or nil
end

-- The holder and the key that a path of `ignore` ends in. The member itself may come later.
local function member_at(self, path, starts)
  local keys, found = paths.keys((path:find("^%[") and "" or ".") .. path, 1), nil
  local key = keys and table.remove(keys)
  for _, start in ipairs(keys and starts or NONE) do
    local first = self:follow(start)
    local holder = first and self:follow(keys, first)
    local exists = holder and type(self:recorded(holder)[key]) ~= "nil"
    found = (exists or not found) and holder or found
    if exists then
      break
    end
  end
  return found, key
end

-- Leaves some values and members out of all saves and loads, with all that only they lead to.
---@param list any Values, and paths.
---@param starts any[][] The keys from the root to each place that a path may start from.
---@return string? err
function Scan:ignore(list, starts)
  if not tables.is_list(list) then
    return "option 'ignore': expected a list of paths and values"
  end
  local nodes, err = {}, nil
  for _, item in ipairs(list) do
    local node = self.record:number(item)
    if type(item) == "string" then
      local holder, key = member_at(self, item, starts)
      if holder then
        self.ignored[holder] = tables.assign(self.ignored[holder] or {}, { [key] = true })
        self.ignored_paths[item] = { holder = holder, key = key }
        node = self.record:child(holder, key)
      else
        local format = "option 'ignore': the scan has found nothing that could hold '%s'"
        err = err or format:format(wording.shown(item))
      end
    elseif not objects.has_identity(item) then
      return "option 'ignore': expected a path or a value, found a " .. type(item)
    end
    nodes[node or 0] = true
  end
  self.frozen = list[1] and self.record:behind(nodes) or self.frozen
  return err
end

---@return moonstow.Formers
function Scan:formers()
  self.described = self.described or Formers.new(self.record)
  return self.described
end

return Scan
