-- Works out which table of the base each table of an edited copy is. Ids cannot tell, since an edit
-- changes them, so places and contents do. Where two fit equally neither is matched, and the merge
-- then has a conflict if the other side depends on that table.
local tables = require "moonstow.base.tables"

---@class moonstow.cli.Matcher
---@field original table<moonstow.cli.Node, moonstow.cli.Node> By the copy's table.
---@field copy table<moonstow.cli.Node, moonstow.cli.Node> By the base's.
---@field queue moonstow.cli.Node[] Matched tables of the base, whose members are yet to meet.
---@field candidates table<moonstow.cli.Node, table<moonstow.cli.Node, table>>
---@field pending table[] The candidates that are yet to be judged.
---@field digests table<moonstow.cli.Node, string>[] Of whole tables, and of their scalars alone.
---@field numbers table<string, string> A short name for each digest.
---@field count integer
---@field owns table<moonstow.cli.Node, true> The tables of the copy.
local Matcher = {}
Matcher.__index = Matcher

local LEAST_LIKENESS = 0.5 -- below which one item of a list has replaced another
local PLACE_WEIGHT = 0.6 -- of each place that holds both, against a likeness of at most 1
local POSITION_WEIGHT = 0.01
local MOST_COMPARISONS = 10000 -- among the edited items of one list
local LIKENESS_DEPTH = 3

-- Equal for tables of equal contents. A shared member counts by its scalars, which ends any loop.
function Matcher:digest(value, shallow)
  local known = self.digests[shallow and 2 or 1]
  if type(value) == "string" or known[value] then
    return known[value] or value
  end
  local parts = { value.kind }
  for _, key in ipairs(value.keys) do
    local inner = value.values[key]
    if key ~= '"$type"' and (type(inner) == "string" or not shallow) then
      parts[#parts + 1] = key .. ":" .. self:digest(inner, type(inner) == "table" and inner.id)
    end
  end
  local text = table.concat(parts, ",")
  if not self.numbers[text] then
    self.count = self.count + 1
    self.numbers[text] = "#" .. self.count
  end
  known[value] = self.numbers[text]
  return known[value]
end

-- From 0 to 1: the share of their members that are the same.
function Matcher:likeness(old, new, depth)
  if type(old) ~= "table" or type(new) ~= "table" then
    return old == new and 1 or 0
  elseif self.copy[old] or self.original[new] then
    return self.copy[old] == new and 1 or 0
  elseif depth == 0 or not (old.keys[1] or new.keys[1]) then
    return self:digest(old) == self:digest(new) and 1 or 0
  end
  local same = 0
  for _, key in ipairs(old.keys) do
    same = same + self:likeness(old.values[key], new.values[key], depth - 1)
  end
  return same / math.max(#old.keys, #new.keys)
end

function Matcher:is_open(old, new)
  return type(old) == "table"
    and type(new) == "table"
    and not (self.copy[old] or self.original[new])
    and (old.kind == new.kind or not (old.keys[1] and new.keys[1])) -- an empty list is `{}`
end

function Matcher:match(old, new)
  self.copy[old], self.original[new], self.queue[#self.queue + 1] = new, old, old
end

function Matcher:propose(old, new, weight)
  self.candidates[old] = self.candidates[old] or {}
  local candidate = self.candidates[old][new] or { old = old, new = new, places = 0, weight = 0 }
  self.candidates[old][new], candidate.weight = candidate, candidate.weight + weight
  if not candidate.is_pending then
    self.pending[#self.pending + 1], candidate.is_pending = candidate, true
  end
  return candidate
end

-- Two values have the same place. They are one table for sure if all their places agree.
function Matcher:meet(old, new)
  if not self:is_open(old, new) then
    return
  end
  local has_one_place = old.places == 1 and new.places == 1
  local candidate = has_one_place and { places = 0 } or self:propose(old, new, PLACE_WEIGHT)
  candidate.places = candidate.places + 1
  if candidate.places == old.places and candidate.places == new.places then
    self:match(old, new)
  end
end

function Matcher:meet_edited_items(olds, news)
  local compares_all = #olds * #news <= MOST_COMPARISONS
  for i, old in ipairs(olds) do
    for j = compares_all and 1 or i, compares_all and #news or #olds == #news and i or 0 do
      if
        self:is_open(old, news[j])
        and self:likeness(old, news[j], LIKENESS_DEPTH) >= LEAST_LIKENESS
      then
        self:propose(old, news[j], i == j and POSITION_WEIGHT or 0)
      end
    end
  end
end

-- Items that are as they were meet first: those at either end, and then those that have moved.
function Matcher:meet_items(old, new)
  local first, last, shift = 1, #old, #new - #old
  local function meet_equal(i, j)
    local equal = self:digest(old[i]) == self:digest(new[j])
    if equal then
      self:meet(old[i], new[j])
    end
    return equal
  end
  while first <= math.min(last, last + shift) and meet_equal(first, first) do
    first = first + 1
  end
  while first <= math.min(last, last + shift) and meet_equal(last, last + shift) do
    last = last - 1
  end
  local waiting, met, olds, news = {}, {}, {}, {}
  for j = last + shift, first, -1 do
    local digest = self:digest(new[j])
    waiting[digest] = waiting[digest] or {}
    table.insert(waiting[digest], j)
  end
  for i = first, last do
    local j = table.remove(waiting[self:digest(old[i])] or {})
    if j then
      met[j] = meet_equal(i, j)
    elseif type(old[i]) == "table" then
      olds[#olds + 1] = old[i]
    end
  end
  for j = first, last + shift do
    news[#news + 1] = not met[j] and type(new[j]) == "table" and new[j] or nil
  end
  self:meet_edited_items(olds, news)
end

function Matcher:descend()
  while self.queue[1] do
    local old = table.remove(self.queue)
    local new = self.copy[old]
    if old.kind == "array" then
      self:meet_items(old.values, new.values)
    else
      for _, key in ipairs(old.keys) do
        self:meet(old.values[key], new.values[key])
      end
    end
  end
end

-- Matches each candidate that beats all others for both of its tables. The rest stay pending.
function Matcher:judge()
  local open, best, is_tied = {}, {}, {}
  for _, candidate in ipairs(self.pending) do
    if self:is_open(candidate.old, candidate.new) then
      open[#open + 1] = candidate
      candidate.score = candidate.weight
        + self:likeness(candidate.old, candidate.new, LIKENESS_DEPTH)
      for _, node in ipairs { candidate.old, candidate.new } do
        if not best[node] or candidate.score >= best[node] then
          best[node], is_tied[node] = candidate.score, candidate.score == best[node]
        end
      end
    end
  end
  self.pending = open
  for _, candidate in ipairs(open) do
    local old, new, score = candidate.old, candidate.new, candidate.score
    if score == best[old] and score == best[new] and not (is_tied[old] or is_tied[new]) then
      self:match(old, new)
    end
  end
end

-- By digest, the one table that has it, or false if several do.
function Matcher:unique_tables(nodes)
  local found = {}
  for _, node in ipairs(nodes) do
    found[self:digest(node)] = found[self:digest(node)] == nil and node
  end
  return found
end

-- A shared table may have left all of its places, and is then known by its contents alone.
function Matcher:propose_moved(base, edited)
  local olds, news = self:unique_tables(base.nodes), self:unique_tables(edited.nodes)
  for _, old in ipairs(base.nodes) do
    local new = olds[self:digest(old)] and news[self:digest(old)]
    if new and (old.id or new.id) and self:is_open(old, new) then
      self:propose(old, new, 0)
    end
  end
end

---@param base moonstow.cli.Graph
---@param edited moonstow.cli.Graph
---@return moonstow.cli.Matcher
return function(base, edited)
  local self = setmetatable({
    original = {},
    copy = {},
    queue = {},
    candidates = {},
    pending = {},
    digests = { {}, {} },
    numbers = {},
    count = 0,
    owns = tables.set(edited.nodes),
  }, Matcher)
  if self:is_open(base.root, edited.root) then
    self:match(base.root, edited.root)
  end
  self:propose_moved(base, edited)
  repeat
    self:descend()
    self:judge()
  until not self.queue[1]
  return self
end
