-- Finds the assignments in the source that may have set a member of a scanned value.
local Uses = require "moonstow.game.chance.uses"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- What the nodes at one place of the game have in common, such as all the cells of a map.
---@class moonstow.Setting
---@field names moonstow.Chain The last few on the way there.
---@field near table<string, true> The files of the functions, classes and module on that way.
---@field inner table<any, moonstow.Setting>
---@field candidates table<string, table> What `candidates_for` has given.
---@field adders? moonstow.Assignment[] What `of_items` has given.
---@field makers? table<string, true>

---@class moonstow.Setters
---@field origin moonstow.Origin
---@field uses moonstow.Uses
---@field settings table<integer, moonstow.Setting> By node.
---@field compared table<integer, { before: table, now: table }> By node.
local Setters = { OBJECT = {} }
Setters.__index = Setters

local NONE = tables.NONE
local MOST_NAMES, FEW, MOST_CANDIDATES = 6, 16, 64
local OBJECTS = setmetatable({}, {
  __index = function()
    return Setters.OBJECT
  end,
})

-- The nodes from the root down to `node`, less those that `known` has.
---@param record moonstow.native.Record
---@param node integer?
---@param known table<integer, any>
---@return fun(): integer?
function Setters.way_to(record, node, known)
  local way = {}
  while node and known[node] == nil do
    way[#way + 1], node = node, record:parent(node)
  end
  local index = #way + 1
  return function()
    index = index - 1
    return way[index]
  end
end

-- A function's own file; for a table, those of its functions and of its class's.
local function add_files(self, node, files)
  local record = self.origin.record
  local class = record:child(node, native.METATABLE_KEY)
  local functions = { node }
  for _, holder in
    ipairs(
      record:kind(node) == "table" and { node, class, class and record:child(class, "__index") }
        or NONE
    )
  do
    for _, child in ipairs((record:children(holder))) do
      functions[#functions + 1] = child
    end
  end
  for _, fn in ipairs(functions) do
    local kind, _, chunk_name = record:kind(fn)
    files[kind == "function" and self.uses.build:locate(chunk_name) or ""] = true
  end
end

local function names_with(names, key)
  local longer = { is_global = names.is_global and #names < MOST_NAMES }
  for index = math.max(1, #names - MOST_NAMES + 2), #names do
    longer[#longer + 1] = names[index]
  end
  longer[#longer + 1] = type(key) == "string" and key or nil
  return longer
end

local function new_setting(self, outer, node, key)
  local setting = { inner = {}, candidates = {}, near = tables.copy(outer and outer.near) }
  local holder, module = self.origin.record:parent(node), (self.origin.part or NONE).module
  if not outer or holder == 1 then -- the scan's root, and its parts such as the globals
    setting.names = { is_global = key == "G" or key == "defined" }
    setting.near[module and self.uses.build:locate(module.path) or ""] = true
    setting.is_modules = key == "modules"
    return setting
  elseif outer.is_modules and type(key) == "string" then
    setting.near[self.uses:module(key) or ""] = true
  end
  setting.names = names_with(outer.names, key)
  add_files(self, node, setting.near)
  return setting
end

-- What a node has in common with those at the same place.
---@param node integer
---@return moonstow.Setting
function Setters:setting(node)
  local record = self.origin.record
  for step in Setters.way_to(record, node, self.settings) do
    local holder, key = record:parent(step)
    local outer = self.settings[holder]
    local inner = outer and outer.inner or {}
    local id = (type(key) == "string" and key or "")
      .. " "
      .. (record:child(step, native.METATABLE_KEY) or "")
    inner[id] = inner[id] or new_setting(self, outer, step, key)
    self.settings[step] = inner[id]
  end
  return self.settings[node]
end

-- The members of a node at the two starts, with OBJECT for each that is no scalar.
---@param node integer
---@return table before, table now
function Setters:members(node)
  if not self.compared[node] then
    local origin, other = self.origin, self.origin:partner(node)
    self.compared[node] = {
      before = origin.record:members(node, OBJECTS),
      now = other and origin.part.scan.record:members(other, OBJECTS) or NONE,
    }
  end
  return self.compared[node].before, self.compared[node].now
end

-- The candidates that assign to the locals of that name, in a function's file.
local function local_candidates(self, node, name, use)
  local path = self.uses.build:locate(select(3, self.origin.record:kind(node)))
  local file, candidates = path and self.uses:file(path), {}
  for _, variable in ipairs(file and file.locals[name] or NONE) do
    for _, assignment in ipairs(variable.captured and file[use][variable] or NONE) do
      candidates[#candidates + 1] = { assignment = assignment, fit = 2 }
    end
  end
  return candidates
end

local function candidates_of(self, node, key, use)
  if self.origin.record:kind(node) == "function" then
    return local_candidates(self, node, key, use)
  end
  local setting = self:setting(node)
  local candidates = self.uses:candidates(use, names_with(setting.names, key), setting.near)
  -- One of `roots` is most likely a local of that name, and so is a module.
  for _, file in
    ipairs(
      not setting.names[1] and not setting.names.is_global and self.uses:files_with(key, use, NONE)
        or NONE
    )
  do
    for _, variable in ipairs(file.locals[key] or NONE) do
      for _, assignment in ipairs(file[use][variable] or NONE) do
        candidates[#candidates + 1] = { assignment = assignment, fit = 1 }
      end
    end
  end
  return candidates
end

-- The first text that a constructor spells, and its key.
local function label_of(assignment)
  for _, field in ipairs(assignment.at.kind == "field" and assignment.at.parent or NONE) do
    local text = field.name and (assignment.file:literal(field[1]) or NONE)[1]
    if type(text) == "string" and field ~= assignment.at then
      return field.name, text
    end
  end
  return nil
end

local function file_under(lists, key, value, candidate)
  lists[key] = lists[key] or {}
  lists[key][value] = lists[key][value] or {}
  table.insert(lists[key][value], candidate)
end

-- The candidates for a member. One that gives a literal is `spelt`, by its key and that value, as
-- it fits only a table that has the same. So is one of a long list of definitions, by its label.
local function candidates_for(self, node, key)
  local cache = self:setting(node).candidates
  if not cache[key] then
    local all = candidates_of(self, node, key, "values")
    cache[key] = { computed = {}, spelt = {} }
    for _, candidate in ipairs(all) do
      local assignment = candidate.assignment
      local own_key, value = key, (assignment.file:literal(assignment.value) or NONE)[1]
      if value == nil and #all > FEW then
        own_key, value = label_of(assignment)
      end
      if value == nil then
        table.insert(cache[key].computed, candidate)
      else
        file_under(cache[key].spelt, own_key, value, candidate)
      end
    end
  end
  return cache[key]
end

-- A constructor fits a table better if it spells another of the table's texts, and not at all if it
-- has a member that the table had at neither start.
local function refitted(candidate, before, now)
  local assignment, fit = candidate.assignment, candidate.fit
  for _, field in ipairs(assignment.at.kind == "field" and assignment.at.parent or NONE) do
    local member = field.name and now[field.name]
    if
      field.name
      and member == nil
      and before[field.name] == nil
      and field[1].kind ~= "name"
      and field[1].kind ~= "index"
    then
      return { assignment = assignment, fit = 0 }
    elseif
      type(member) == "string"
      and field ~= assignment.at
      and (assignment.file:literal(field[1]) or NONE)[1] == member
    then
      fit = candidate.fit + 0.5
    end
  end
  return { assignment = assignment, fit = fit }
end

-- The nearest member with a name that a node is, or is an item of.
local function named_member(record, node)
  local holder, key = record:parent(node)
  for _ = 1, MOST_NAMES do
    if holder and type(key) ~= "string" then
      holder, key = record:parent(holder)
    end
  end
  return holder, type(key) == "string" and key or nil
end

local function add_callees(file, node, names)
  for _, name in ipairs(node.kind == "call" and file:callee(node) or NONE) do
    names[name] = true
  end
  for _, child in ipairs(node) do
    add_callees(file, child, names)
  end
end

-- The names in the calls that may have made a node.
local function makers_of(self, node)
  local setting, holder, key = self:setting(node), named_member(self.origin.record, node)
  if not setting.makers then
    setting.makers = {}
    for _, assignment in
      ipairs(key and self.uses:best(candidates_for(self, holder, key).computed, "values") or NONE)
    do
      add_callees(assignment.file, assignment.value, setting.makers)
    end
  end
  return setting.makers
end

local function is_within(assignment, callees)
  local name, class = Uses.names_of(assignment.file, Uses.function_around(assignment.at))
  return callees[class or name or false]
end

-- The assignments that may have set a member at either start, and how well they fit.
---@param node integer
---@param key any
---@return moonstow.Assignment[] assignments, number fit
function Setters:of_member(node, key)
  if type(key) ~= "string" then
    return NONE, 0
  end
  local before, now = self:members(node)
  local all, candidates = candidates_for(self, node, key), {}
  local lists, makers = { all.computed }, makers_of(self, node)
  for own_key, by_value in pairs(all.spelt) do
    lists[#lists + 1] = by_value[now[own_key]]
    lists[#lists + 1] = before[own_key] ~= now[own_key] and by_value[before[own_key]] or nil
  end
  for _, list in ipairs(lists) do
    for index = 1, math.min(#list, MOST_CANDIDATES) do
      local candidate = refitted(list[index], before, now)
      local bonus = candidate.fit > 0 and is_within(candidate.assignment, makers) and 0.25 or 0
      candidates[#candidates + 1], candidate.fit = candidate, candidate.fit + bonus
    end
  end
  return self.uses:best(candidates, "values")
end

-- The assignments to the items of a node, or of the list that it is an item of.
---@param node integer
---@return moonstow.Assignment[]
function Setters:of_items(node)
  local setting, holder, key = self:setting(node), named_member(self.origin.record, node)
  setting.adders = setting.adders
    or self.uses:best(key and candidates_of(self, holder, key, "items") or NONE, "items")
  return setting.adders
end

-- The assignments that may have made a node, or the list that it is an item of.
---@param node integer
---@return moonstow.Assignment[] assignments, number fit
function Setters:of_node(node)
  return self:of_member(named_member(self.origin.record, node))
end

---@param origin moonstow.Origin
---@param uses moonstow.Uses
---@return moonstow.Setters
function Setters.new(origin, uses)
  return setmetatable({ origin = origin, uses = uses, settings = {}, compared = {} }, Setters)
end

return Setters
