-- Merges two edited copies of a graph, table by table and member by member.
local graph = require "moonstow.cli.merge.graph"
local match = require "moonstow.cli.merge.matching"
local merge_lists = require "moonstow.cli.merge.lists"
local overrides = require "moonstow.cli.merge.overrides"
local tables = require "moonstow.base.tables"

---@alias moonstow.cli.Conflict { path: string, message: string }

-- A table's identity is its node in the base, or its own node if it is new.
---@class moonstow.cli.Merger
---@field ours moonstow.cli.Matcher
---@field theirs moonstow.cli.Matcher
---@field in_base table<moonstow.cli.Node, true>
---@field twins table<moonstow.cli.Node, moonstow.cli.Node> Our new table, for their equal one.
---@field merged table<moonstow.cli.Node, moonstow.cli.Node> By identity.
---@field root_name string
---@field conflicts moonstow.cli.Conflict[]
local Merger = {}
Merger.__index = Merger

local BOTH_CHANGED = "both sides changed it"
local RESHAPED = "one side changed its fields or their version, and the other its objects; "
  .. "load and save the older one first"
local TYPE, VERSION, OBJECTS = '"$type"', '"$version"', '"objects"'

function Merger:conflict(node, key, message)
  local path = node and graph.path(node, key, self.root_name) or self.root_name
  self.conflicts[#self.conflicts + 1] = { path = path, message = message }
end

function Merger:identity(value)
  return self.ours.original[value] or self.theirs.original[value] or value
end

function Merger:members(node)
  local members = {}
  for key, value in pairs(node.values) do
    members[key] = self:identity(value)
  end
  return members
end

-- Whether both sides made the same value. Their new tables then count as ours.
function Merger:are_alike(ours, theirs)
  local twins, taken, queue = {}, {}, { ours or false, theirs or false }
  while #queue > 0 do
    local b, a = self:identity(table.remove(queue)), self:identity(table.remove(queue))
    if a ~= (twins[b] or self.twins[b] or b) then
      local are_new = type(a) == "table"
        and type(b) == "table"
        and not (self.in_base[a] or self.in_base[b])
      if
        not are_new
        or twins[b]
        or self.twins[b]
        or taken[a]
        or a.kind ~= b.kind
        or #a.keys ~= #b.keys
      then
        return false
      end
      twins[b], taken[a] = a, true
      for _, key in ipairs(a.keys) do
        queue[#queue + 1] = a.values[key]
        queue[#queue + 1] = b.values[key] or false
      end
    end
  end
  tables.assign(self.twins, twins)
  return true
end

function Merger:choose(base, ours, theirs, node, key)
  if ours == base then
    return theirs
  elseif theirs ~= base and not self:are_alike(ours, theirs) then
    local message = ours and theirs and BOTH_CHANGED
      or "one side removed it, and the other changed it"
    self:conflict(node, key, message)
  end
  return ours
end

-- A table gets its `$type` by being shared, which is no edit.
function Merger:is_edited(base, copy)
  local members = self:members(copy)
  for key, value in pairs(tables.copy(base.values, members)) do
    local comes_with_id = key == TYPE and not (base.values[key] and members[key])
    if not comes_with_id and (base.values[key] ~= value or members[key] ~= value) then
      return true
    end
  end
  return false
end

-- Ours, with each key that only they have after the one that it follows there; or by name, if both
-- sides are sorted, as a save writes them.
local function keys_of_both(ours, theirs)
  local keys, following, is_sorted = {}, { [false] = {} }, true
  local previous = false ---@type any
  for i, key in ipairs(theirs.keys) do
    previous = ours.values[key] and key or previous
    following[previous] = following[previous] or {}
    following[previous][#following[previous] + 1] = not ours.values[key] and key or nil
    is_sorted = is_sorted and (i == 1 or theirs.keys[i - 1] < key)
  end
  for i = 0, #ours.keys do
    keys[#keys + 1] = ours.keys[i]
    is_sorted = is_sorted and (i < 2 or ours.keys[i - 1] < ours.keys[i])
    for _, key in ipairs(following[ours.keys[i] or false] or tables.NONE) do
      keys[#keys + 1] = key
    end
  end
  if is_sorted then
    table.sort(keys)
  end
  return keys
end

function Merger:merge_members(merged, base, ours, theirs)
  local our_members, their_members = self:members(ours), self:members(theirs)
  local our_type, their_type = our_members[TYPE], their_members[TYPE]
  local is_reshaped = our_members[VERSION] ~= their_members[VERSION]
    or our_type and their_type and our_type ~= their_type
  if is_reshaped and self:is_edited(base, ours) and self:is_edited(base, theirs) then
    return self:conflict(
      ours,
      nil,
      "one side changed its type or version, and the other its members"
    )
  end
  for _, key in ipairs(keys_of_both(ours, theirs)) do
    local value = self:choose(base.values[key], our_members[key], their_members[key], ours, key)
    if key == TYPE and (ours.id or theirs.id) then -- the merge may still share it
      value = value or our_type or their_type
    end
    if value then
      graph.put(merged, key, value)
    end
  end
end

function Merger:merge_items(merged, base, ours, theirs)
  local items, position = merge_lists(
    base.values,
    self:members(ours),
    self:members(theirs),
    function(a, b)
      return self:are_alike(a, b)
    end
  )
  if not items then
    self:conflict(base, position, BOTH_CHANGED)
  end
  for i, item in ipairs(items or tables.NONE) do
    graph.put(merged, i, item)
  end
end

function Merger:merge_table(identity)
  local ours, theirs = self.ours.copy[identity], self.theirs.copy[identity]
  if not (ours and theirs) then
    local source = ours or theirs or identity
    if self.in_base[identity] then
      self:conflict(identity, nil, "one side removed it, and the other refers to it")
    end
    local merged = graph.node(source.kind)
    merged.keys, merged.values = source.keys, self:members(source)
    return merged
  end
  local kind = (
    ours.keys[1] and ours
    or theirs.keys[1] and theirs
    or identity.keys[1] and identity
    or ours
  ).kind
  local merged = graph.node(kind)
  if theirs.keys[1] and theirs.kind ~= kind then
    self:conflict(ours, nil, BOTH_CHANGED)
  elseif kind == "array" then
    self:merge_items(merged, identity, ours, theirs)
  else
    self:merge_members(merged, identity, ours, theirs)
  end
  if not merged.keys[1] then
    merged.kind = ours.kind == identity.kind and theirs.kind or ours.kind
  end
  return merged
end

function Merger:check_removed(base)
  for _, node in ipairs(base.nodes) do
    local ours, theirs = self.ours.copy[node], self.theirs.copy[node]
    if not (ours and theirs) and (ours or theirs) and self:is_edited(node, ours or theirs) then
      self:conflict(node, nil, "one side removed it, and the other changed it")
    end
  end
end

-- The scene objects that only one side has removed: by id, that side.
function Merger:removed_objects(base)
  local removers = {}
  for _, node in ipairs(base.nodes) do
    local objects = node.values['"modules"'] and node.values[OBJECTS]
    local ours, theirs = self.ours.copy[objects], self.theirs.copy[objects]
    for _, id in ipairs(ours and theirs and objects.keys or tables.NONE) do
      removers[id] = theirs.values[id] and not ours.values[id] and self.ours
        or ours.values[id] and not theirs.values[id] and self.theirs
        or nil
    end
  end
  return removers
end

local function holds(node, value)
  for _, held in pairs(node and node.values or tables.NONE) do
    if held == value then
      return true
    end
  end
  return false
end

-- A `ref` field holds a bare id, so any new string that is a removed object's id counts.
function Merger:check_scene_references(base)
  local removers = self:removed_objects(base)
  for identity, node in pairs(next(removers) and self.merged or tables.NONE) do
    for key, value in pairs(node.values) do
      local id = type(value) == "string"
        and (
          value:match('^{"%$object":(".-"),"%$')
          or value:match('^{"%$object":(".*")}$')
          or value
        )
      local remover = key ~= '"$prefab"' and removers[id]
      local is_known = remover
        and holds(
          remover.copy[identity]
            or not self.in_base[identity] and remover.owns[identity] and identity,
          value
        )
      if remover and not is_known then
        self:conflict(
          node,
          key,
          ("one side removed the object %s, and the other refers to it"):format(id)
        )
      end
    end
  end
end

-- Gives the merge as compact JSON, or else nil; and adds to the conflicts.
---@param base moonstow.cli.Graph
---@param ours moonstow.cli.Graph
---@param theirs moonstow.cli.Graph
---@param root_name string What paths start with.
---@param conflicts moonstow.cli.Conflict[]
---@return string?
return function(base, ours, theirs, root_name, conflicts)
  local earlier, graphs = #conflicts, { base, ours, theirs }
  local dropped = overrides.prepare(graphs, function(scene, prefab)
    local place = { parent = scene, key = '"$prefabs"' } ---@type any
    conflicts[#conflicts + 1] = { path = graph.path(place, prefab, root_name), message = RESHAPED }
  end)
  base, ours, theirs = graphs[1], graphs[2], graphs[3]
  local self = setmetatable({
    ours = match(base, ours),
    theirs = match(base, theirs),
    in_base = tables.set(base.nodes),
    twins = {},
    merged = {},
    root_name = root_name,
    conflicts = conflicts,
  }, Merger)
  if dropped then
    overrides.restore(graphs, dropped, self)
  end
  local root = self:choose(base.root, self:identity(ours.root), self:identity(theirs.root))
  -- All twins are known once the base's tables are merged, so those come before any is linked.
  for _, node in ipairs(base.nodes) do
    self.merged[node] = self.ours.copy[node] and self.theirs.copy[node] and self:merge_table(node)
      or nil
  end
  local result = graph.link(root, function(identity)
    identity = self.twins[identity] or identity
    self.merged[identity] = self.merged[identity] or self:merge_table(identity)
    return self.merged[identity]
  end)
  self:check_removed(base)
  self:check_scene_references(base)
  if dropped then
    overrides.finish(result)
  end
  return #conflicts == earlier and graph.write(result.root) or nil
end
