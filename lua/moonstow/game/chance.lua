-- Tells what differs between two starts by chance, such as a world made at random, from what an
-- update has changed. In the same build all is by chance. After an update the source has to tell: a
-- member is the save's if the code that sets it rolls dice. What comes from C code is in doubt.
local Dice = require "moonstow.game.chance.dice"
local Formers = require "moonstow.program.former"
local Setters = require "moonstow.game.chance.setters"
local Update = require "moonstow.game.chance.update"
local Uses = require "moonstow.game.chance.uses"
local tables = require "moonstow.base.tables"

-- The verdicts on one scan of a save.
---@class moonstow.Chance
---@field origin moonstow.Origin
---@field update moonstow.Update
---@field dice moonstow.Dice
---@field order moonstow.Dice
---@field changes moonstow.Dice
---@field setters moonstow.Setters
---@field outside? moonstow.Chance The same verdicts, with C code in the place of dice.
---@field items table<moonstow.Setting, moonstow.Odds>
---@field rolled table<integer, boolean> By node, whether dice chose it or one that it lies in.
---@field lists table<integer, moonstow.Odds> Those of its items' order and number.
---@field keys_within table<integer, table<any, true>> The keys that its items had.
local Chance = {}
Chance.__index = Chance

local NONE = tables.NONE
local FIXED, MAYBE, ROLLED = Dice.FIXED, Dice.MAYBE, Dice.ROLLED
local OBJECT = Setters.OBJECT
local MOST_LEVELS = 4
local MOST_EXAMINED = 200 -- tables of a list's entries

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

local function odds_of_items(self, node)
  local setting = self.setters:setting(node)
  self.items[setting] = self.items[setting] or self.dice:of_items(self.setters:of_items(node))
  return self.origin.random[node] and ROLLED or self.items[setting]
end

local function odds_of(self, assignments, fit)
  return math.min(self.dice:of_value(assignments), fit > 0 and ROLLED or MAYBE)
end

-- The globals and the modules have no name, and dice choose none of their members.
local function are_items_rolled(self, node)
  return self.setters:setting(node).names[1] ~= nil and odds_of_items(self, node) == ROLLED
end

local function is_rolled(self, node)
  local record = self.origin.record
  for step in Setters.way_to(record, node, self.rolled) do
    local holder, key = record:parent(step)
    self.rolled[step] = false
    if holder and holder > 1 and record:kind(step) == "table" then
      self.rolled[step] = self.rolled[holder]
        or are_items_rolled(self, holder)
        or odds_of(self, self.setters:of_member(holder, key)) == ROLLED
    end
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
      tables.assign(self.keys_within[holder], (self.setters:members(child)))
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
  local before, now = self.setters:members(node)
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
  local assignments, fit = self.setters:of_node(node)
  for _, assignment in ipairs(fit > 0 and assignments or NONE) do
    local value = assignment.value
    if value.kind ~= "call" and not (value.kind == "table" and value[1]) then
      return false
    end
  end
  return fit > 0 and self.dice:of_value(assignments) == FIXED
end

local function odds_of_member(self, node, key)
  local before, now = self.setters:members(node)
  local assignments, fit = self.setters:of_member(node, key)
  local odds = odds_of(self, assignments, fit)
  if fit < 2 and are_items_rolled(self, node) then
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
    for key, member in next, node ~= list and (self.setters:members(node)) or NONE do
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

-- Whether a member, or a table near above it, depends on the order in which `pairs` gave its keys.
-- And whether it depends on a file that has changed.
local function is_by_order(self, node, key)
  local is_touched = false
  for _ = 1, MOST_LEVELS do
    local values, items = self.setters:of_member(node, key), self.setters:of_items(node)
    for _, assignments in ipairs { values, type(key) ~= "string" and items or nil } do
      is_touched = is_touched or self.changes:of_items(assignments) == ROLLED
      if self.order:of_items(assignments) == ROLLED then
        return true, is_touched
      end
    end
    node, key = self.origin.record:parent(node)
    if not node then
      break
    end
  end
  return false, is_touched
end

-- Whether a list that nothing sorts has the same scalars at both starts.
local function is_permutation(self, list)
  for _, assignment in ipairs(self.setters:of_items(list)) do
    if assignment.position and assignment.file:callee(assignment.at)[2] == "sort" then
      return false
    end
  end
  local before, now = self.setters:members(list)
  local counts = {}
  for index = 1, #before do
    local old, new = tostring(before[index]), tostring(now[index])
    counts[old] = (counts[old] or 0) + 1
    counts[new] = (counts[new] or 0) - 1
  end
  for _, count in pairs(counts) do
    if count ~= 0 then
      return false
    end
  end
  return true
end

local function is_unordered(self, list)
  local before, now = self.setters:members(list)
  if #before ~= #now then
    return false
  end
  local is_by_pairs, is_touched = is_by_order(self, list, 1)
  return is_by_pairs and (not is_touched or is_permutation(self, list))
end

local function odds_of_list(self, list)
  local odds = is_rolled(self, list) and ROLLED or odds_of_items(self, list)
  local kept, before, now = compare_entries(self.origin, list)
  if odds == ROLLED or (kept == before or kept == 0) and is_unordered(self, list) then
    return ROLLED
  elseif kept > 0 and kept == math.min(before, now) then
    return FIXED
  end
  return math.max(odds, odds_within(self, list))
end

-- Whether a number may have been counted off in a loop of `pairs`, where the update has no part.
local function is_counted_off(self, node, key)
  local before, now = self.setters:members(node)
  if type(before[key]) ~= "number" or type(now[key]) ~= "number" then
    return false
  end
  local is_by_pairs, is_touched = is_by_order(self, node, key)
  return is_by_pairs and not is_touched
end

local function without_addresses(text)
  return (text:gsub(": 0x%x+", ":"):gsub(": %x%x%x%x%x%x%x%x+", ":"))
end

-- Whether a member, or its key, is what `tostring` has made of an object.
local function is_address(self, node, key)
  local before, now = self.setters:members(node)
  local old, new = before[key], now[key]
  return type(key) == "string" and without_addresses(key) ~= key
    or type(old) == "string"
      and type(new) == "string"
      and without_addresses(old) == without_addresses(new)
end

local function odds_of_difference(self, node, key)
  if Formers.is_position(key) then
    self.lists[node] = self.lists[node] or odds_of_list(self, node)
    return self.lists[node]
  end
  local odds = odds_of_member(self, node, key)
  return odds == FIXED and is_counted_off(self, node, key) and ROLLED or odds
end

-- Whether a member that differs at the two starts is to be the save's, and if that is in doubt.
-- One that comes from C code is the save's only if the update has no way to it.
---@param node integer
---@param key any
---@return boolean is_saves, boolean is_in_doubt
function Chance:is_saves(node, key)
  local odds = odds_of_difference(self, node, key)
  if odds ~= FIXED or is_address(self, node, key) then
    return true, odds == MAYBE
  elseif odds_of_difference(self.outside, node, key) == FIXED then
    return false, false
  end
  return not (self.update.may_be_read or select(2, is_by_order(self, node, key))), true
end

-- Gives a function that makes the verdicts for each scan of a save, or nil in the same build.
---@param build moonstow.Build
---@param hashes table<string, string> Of the files, as the save has them.
---@return (fun(origin: moonstow.Origin): moonstow.Chance)?
function Chance.since(build, hashes)
  local update = Update.since(build, hashes)
  if not update then
    return nil
  end
  local uses = Uses.new(update)
  local rolls, outside = Dice.rolls(uses), Dice.outside(uses)
  local order, changes = Dice.order(uses), Dice.changes(uses)
  return function(origin)
    local setters = Setters.new(origin, uses)
    local function new(dice)
      local self = { origin = origin, update = update, setters = setters, dice = dice }
      self.order, self.changes = order, changes
      self.items, self.rolled, self.lists, self.keys_within = {}, {}, {}, {}
      return setmetatable(self, Chance)
    end
    return tables.assign(new(rolls), { outside = new(outside) })
  end
end

return Chance
