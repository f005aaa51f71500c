-- Tells what differs between two starts by chance, such as a world made at random, from what an
-- update has changed. In the same build all is by chance. After an update the source has to tell: a
-- member is the save's if the code that sets it rolls dice.
local Dice = require "moonstow.game.dice"
local Formers = require "moonstow.program.former"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- What the nodes at one place of the game have in common, such as all the cells of a map.
---@class moonstow.Setting
---@field names moonstow.Chain The last few on the way there.
---@field near table<string, true> The files of the functions, classes and module on that way.
---@field inner table<any, moonstow.Setting>
---@field places table<string, table> What `places_for` has given.
---@field items? moonstow.Odds
---@field makers? table<string, true>

-- The verdicts on one scan of a save.
---@class moonstow.Chance
---@field origin moonstow.Origin
---@field update moonstow.Update
---@field dice moonstow.Dice
---@field settings table<integer, moonstow.Setting> By node, as are the next four.
---@field members table<integer, { before: table, now: table }>
---@field rolled table<integer, boolean> Whether dice chose the node, or one that it lies in.
---@field lists table<integer, moonstow.Odds> Those of its items' order and number.
---@field keys_within table<integer, table<any, true>> The keys that its items had.
local Chance = {}
Chance.__index = Chance

local NONE = tables.NONE
local FIXED, MAYBE, ROLLED = Dice.FIXED, Dice.MAYBE, Dice.ROLLED
local MOST_NAMES = 6
local MOST_EXAMINED = 200 -- tables of a list's entries
local OBJECT = {} -- stands for any member that is no scalar
local OBJECTS = setmetatable({}, {
  __index = function()
    return OBJECT
  end,
})

-- The outermost list that a member is in, if there is one.
---@param record moonstow.native.Record
---@param node integer The member's holder.
---@param key any
---@return integer?
function Chance.list_around(record, node, key)
  local list
  local holder = node ---@type integer?
  while holder do
    list = Formers.is_position(key) and holder > 1 and holder or list
    holder, key = record:parent(holder)
  end
  return list
end

-- The nodes from the root down to `node`, less those that `known` has.
local function way_to(record, node, known)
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
    files[kind == "function" and self.update.build:locate(chunk_name) or ""] = true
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
  local setting = { inner = {}, places = {}, near = tables.copy(outer and outer.near) }
  local holder, module = self.origin.record:parent(node), (self.origin.part or NONE).module
  if not outer or holder == 1 then -- the scan's root, and its parts such as the globals
    setting.names = { is_global = key == "G" or key == "defined" }
    setting.near[module and self.update.build:locate(module.path) or ""] = true
    setting.is_modules = key == "modules"
    return setting
  elseif outer.is_modules and type(key) == "string" then
    setting.near[self.update:module(key) or ""] = true
  end
  setting.names = names_with(outer.names, key)
  add_files(self, node, setting.near)
  return setting
end

local function setting_of(self, node)
  local record = self.origin.record
  for step in way_to(record, node, self.settings) do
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

local function members_of(self, node)
  if not self.members[node] then
    local origin, other = self.origin, self.origin:partner(node)
    self.members[node] = {
      before = origin.record:members(node, OBJECTS),
      now = other and origin.part.scan.record:members(other, OBJECTS) or NONE,
    }
  end
  return self.members[node].before, self.members[node].now
end

-- The places that assign to the locals of that name, in a function's file.
local function local_places(self, node, name, use)
  local path = self.update.build:locate(select(3, self.origin.record:kind(node)))
  local file, places = path and self.update:file(path), {}
  for _, variable in ipairs(file and file.locals[name] or NONE) do
    for _, assignment in ipairs(variable.captured and file[use][variable] or NONE) do
      places[#places + 1] = { assignment = assignment, fit = 2 }
    end
  end
  return places
end

local function places_of(self, node, key, use)
  if self.origin.record:kind(node) == "function" then
    return local_places(self, node, key, use)
  end
  local setting = setting_of(self, node)
  local places = self.dice:places(use, names_with(setting.names, key), setting.near)
  -- One of `roots` is most likely a local of that name, and so is a module.
  for _, file in
    ipairs(
      not setting.names[1] and not setting.names.is_global and self.update:using(key, use, NONE)
        or NONE
    )
  do
    for _, variable in ipairs(file.locals[key] or NONE) do
      for _, assignment in ipairs(file[use][variable] or NONE) do
        places[#places + 1] = { assignment = assignment, fit = 1 }
      end
    end
  end
  return places
end

-- The places that may set a member: `computed`, and `spelt` by the literal that they give.
local function places_for(self, node, key)
  local cache = setting_of(self, node).places
  if not cache[key] then
    cache[key] = { computed = {}, spelt = {} }
    for _, place in ipairs(places_of(self, node, key, "values")) do
      local literal = (place.assignment.file:literal(place.assignment.value) or NONE)[1]
      local list = literal == nil and cache[key].computed or cache[key].spelt[literal] or {}
      list[#list + 1] = place
      if literal ~= nil then
        cache[key].spelt[literal] = list
      end
    end
  end
  return cache[key]
end

-- A constructor fits a table better if it spells another of the table's texts, and not at all if it
-- has a member that the table had at neither start.
local function refitted(place, before, now)
  local assignment, fit = place.assignment, place.fit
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
      fit = place.fit + 0.5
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
  local setting, holder, key = setting_of(self, node), named_member(self.origin.record, node)
  if not setting.makers then
    setting.makers = {}
    for _, assignment in
      ipairs(key and self.dice:best(places_for(self, holder, key).computed) or NONE)
    do
      add_callees(assignment.file, assignment.value, setting.makers)
    end
  end
  return setting.makers
end

-- The assignments that may have set a member at either start, and how well they fit.
local function assignments_for(self, node, key)
  if type(key) ~= "string" then
    return NONE, 0
  end
  local before, now = members_of(self, node)
  local all, places = places_for(self, node, key), {}
  local old = before[key] ~= now[key] and all.spelt[before[key]]
  for _, list in ipairs { all.computed, all.spelt[now[key]] or NONE, old or NONE } do
    for index = 1, math.min(#list, MOST_EXAMINED) do
      local place = refitted(list[index], before, now)
      local is_makers = place.fit > 0 and Dice.is_within(place.assignment, makers_of(self, node))
      places[#places + 1], place.fit = place, place.fit + (is_makers and 0.25 or 0)
    end
  end
  return self.dice:best(places)
end

-- The assignments to the items of a node, or of the list that it is an item of.
local function item_assignments(self, node)
  local holder, key = named_member(self.origin.record, node)
  local assignments, fit = self.dice:best(key and places_of(self, holder, key, "items") or NONE)
  return fit > 0 and assignments or NONE
end

local function odds_of_items(self, node)
  local setting = setting_of(self, node)
  setting.items = setting.items or self.dice:of_items(item_assignments(self, node))
  return self.origin.random[node] and ROLLED or setting.items
end

local function odds_of(self, assignments, fit)
  return math.min(self.dice:of_value(assignments), fit > 0 and ROLLED or MAYBE)
end

local function is_rolled(self, node)
  local record = self.origin.record
  for step in way_to(record, node, self.rolled) do
    local holder, key = record:parent(step)
    local is_its_own = holder and holder > 1 and record:kind(step) == "table"
    self.rolled[step] = is_its_own
        and (self.rolled[holder] or odds_of_items(self, holder) == ROLLED and setting_of(
          self,
          holder
        ).names[1] ~= nil or odds_of(self, assignments_for(self, holder, key)) == ROLLED)
      or false
  end
  return self.rolled[node]
end

-- Whether a table that was stored under this key, or any entry of the same list, had that member.
local function had_key(self, node, key)
  local holder, own_key = self.origin.record:parent(node)
  if not (holder and Formers.is_position(own_key)) then
    return false
  elseif not self.keys_within[holder] then
    self.keys_within[holder] = {}
    for _, child in ipairs((self.origin.record:children(holder))) do
      tables.assign(self.keys_within[holder], self.origin.record:members(child, OBJECTS))
    end
  end
  return self.keys_within[holder][key] ~= nil
end

-- Whether the update has brought a member that the saved game lacked.
local function is_new(self, node, key, assignments)
  for _, assignment in ipairs(assignments) do
    if self.update.changed[assignment.file.path] and not self.dice:decide(assignment) then
      return not (is_rolled(self, node) and had_key(self, node, key))
    end
  end
  return false
end

-- Whether nothing but an update can have made a member differ, even in what dice chose.
local function is_tuned(self, node, key, assignments)
  local before, now = members_of(self, node)
  local is_spelt = false
  for _, assignment in ipairs(assignments) do
    local literal = (assignment.file:literal(assignment.value) or NONE)[1]
    if literal ~= nil and literal == before[key] then
      return false
    end
    is_spelt = is_spelt or literal ~= nil or assignment.value.kind == "function"
  end
  return is_spelt or #assignments == 1 and now[key] ~= OBJECT
end

-- Whether the table was made by a call with no dice in its arguments.
local function is_made_plainly(self, node)
  local assignments, fit = assignments_for(self, named_member(self.origin.record, node))
  for _, assignment in ipairs(fit > 0 and assignments or NONE) do
    local value = assignment.value
    if value.kind ~= "call" and not (value.kind == "table" and value[1]) then
      return false
    end
  end
  return fit > 0 and self.dice:of_value(assignments) == FIXED
end

local function odds_of_member(self, node, key)
  local before, now = members_of(self, node)
  local assignments, fit = assignments_for(self, node, key)
  local odds = odds_of(self, assignments, fit)
  if fit < 2 and setting_of(self, node).names[1] and odds_of_items(self, node) == ROLLED then
    return ROLLED
  elseif before[key] == nil and is_new(self, node, key, assignments) then
    return FIXED
  elseif is_rolled(self, node) then
    return odds == FIXED and fit > 0 and is_tuned(self, node, key, assignments) and FIXED or ROLLED
  elseif odds ~= FIXED and self.update:spells(key, now[key]) then
    return FIXED
  end
  for _, assignment in ipairs(odds == MAYBE and fit > 0 and assignments or NONE) do
    if self.dice:of_value { assignment } == ROLLED then
      return self.dice:decide(assignment) and fit > 2 and ROLLED or MAYBE
    end
  end
  return odds == MAYBE and is_made_plainly(self, node) and FIXED or odds
end

local function is_as_it_was(origin, node)
  local other, record = origin:partner(node), origin.record
  local live = other and origin.part.scan.record
  return other
    and live:digest(other) == record:digest(node)
    and select(2, live:parent(other)) == select(2, record:parent(node))
end

-- The highest odds among the scalars of the entries that differ, and under them.
local function odds_within(self, list)
  local record, odds, queue = self.origin.record, FIXED, { list }
  for _, node in ipairs(queue) do
    for key, member in next, node ~= list and (members_of(self, node)) or NONE do
      local is_asked = odds < ROLLED and type(key) == "string" and member ~= OBJECT
      odds = math.max(odds, is_asked and odds_of_member(self, node, key) or FIXED)
    end
    for _, child in ipairs((record:children(node))) do
      local is_its = record:parent(child) == node and record:kind(child) == "table"
      local is_examined = is_its and #queue < MOST_EXAMINED and not is_as_it_was(self.origin, child)
      queue[#queue + 1] = is_examined and child or nil
    end
  end
  return odds
end

-- How many of a list's entries the other start has too, and how many it has of its own. An entry
-- that has no text is too easily taken for another.
local function compare_entries(origin, list)
  local children, other, kept = origin.record:children(list), origin:partner(list), 0
  for _, child in ipairs(other and children or NONE) do
    local is_kept = origin:partner(child) and origin.formers:describe(child).label
    kept = kept + (is_kept and 1 or 0)
  end
  return kept, #children, other and #origin.part.scan.record:children(other) or 0
end

local function is_by_pairs(assignment)
  local node = assignment.at
  while node.kind ~= "function" and node.kind ~= "for" do
    node = node.parent
  end
  local iterator = node[1]
    and assignment.file:chain(node[1].kind == "call" and node[1][1] or node[1])[1]
  return iterator == "pairs" or iterator == "next"
end

-- Whether a list has the same items in another order, which `pairs` gave it.
local function is_unordered(self, list)
  local is_found = false
  for _, assignment in ipairs(item_assignments(self, list)) do
    if assignment.position and assignment.file:callee(assignment.at)[2] == "sort" then
      return false
    end
    is_found = is_found or not assignment.position and is_by_pairs(assignment)
  end
  local before, now = members_of(self, list)
  local counts = {}
  for index = 1, is_found and math.max(#before, #now) or 0 do
    local old, new = tostring(before[index]), tostring(now[index])
    counts[old] = (counts[old] or 0) + 1
    counts[new] = (counts[new] or 0) - 1
  end
  for _, count in pairs(counts) do
    is_found = is_found and count == 0
  end
  return is_found
end

local function odds_of_list(self, list)
  local odds = is_rolled(self, list) and ROLLED or odds_of_items(self, list)
  local kept, before, now = compare_entries(self.origin, list)
  if odds == ROLLED or kept == before and is_unordered(self, list) then
    return ROLLED
  elseif kept > 0 and kept == math.min(before, now) then
    return FIXED
  end
  return math.max(odds, odds_within(self, list))
end

-- Whether a member that differs at the two starts is to be the save's, and if that is in doubt.
---@param node integer
---@param key any
---@return boolean is_saves, boolean is_in_doubt
function Chance:is_saves(node, key)
  local odds
  if Formers.is_position(key) then
    self.lists[node] = self.lists[node] or odds_of_list(self, node)
    odds = self.lists[node]
  else
    odds = odds_of_member(self, node, key)
  end
  return odds ~= FIXED, odds == MAYBE
end

---@param origin moonstow.Origin
---@param dice moonstow.Dice
---@return moonstow.Chance
function Chance.new(origin, dice)
  local self = { origin = origin, dice = dice, update = dice.update, settings = {}, members = {} }
  self.rolled, self.lists, self.keys_within = {}, {}, {}
  return setmetatable(self, Chance)
end

return Chance
