-- Decides what objects hold in place of each table that their template shares, or shared at the
-- save. Several templates may share one table, so each stage is done for all before the next.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local loans_of = require "moonstow.prefabs.lending"
local originals = require "moonstow.prefabs.originals"
local played = require "moonstow.prefabs.played"
local sharing = require "moonstow.prefabs.sharing"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- One template's part in a load whose templates have changed.
---@class moonstow.Sharers
---@field scene moonstow.StoredScene
---@field target moonstow.Scene
---@field name string
---@field old moonstow.Template
---@field originals table<table, table|true> The saved template's.
---@field current moonstow.CurrentTemplate
---@field examples fun(name: string): string[]
---@field lent table<table, table> What objects hold in place of a copy of one of today's tables.
---@field package new table<table, true> Today's parts where objects had no table of their own.
---@field package roots table<table, true> The outermost of today's parts that objects share.
---@field package copied table<table, true> Those that they have copies of.
---@field package loans moonstow.Loan[]
---@field package twins table<table, table> Today's table for each saved one in the loans.

local NONE = tables.NONE

local function has_other_text(node, other)
  return (select(2, likeness.differences(node, other)))
end

local function find_new_parts(old, current)
  local new = {}
  for node, part in next, current.parts do
    new[node] = not part.is_guessed or nil
  end
  stored.walk_beside(current.object, old.object, function(node, saved)
    local is_own = type(saved) == "table" and not old.shared[saved]
    if is_own and not has_other_text(node, saved) then
      new[node] = nil
    end
    return is_own
  end)
  return new
end

-- Notes what objects share today. `changed` gains the original of what play has changed of that.
local function survey(compiler, self, changed)
  local current = self.current
  self.new, self.roots, self.copied = find_new_parts(self.old, current), NONE, NONE
  if next(self.new) or next(self.old.shared) then
    self.roots, self.copied =
      sharing.of(compiler, self.target, self.name, current, self.examples(self.name))
  end
  tables.assign(changed, originals.of_changed(compiler, current.parts, self.roots, NONE))
end

local function has_changes(root, changed, state)
  local found = false
  stored.walk(next(changed) and root, function(node)
    found = found or changed[node] ~= nil
    return not (found or state[node])
  end)
  return found
end

-- Where today's table has other texts, it still takes what play has changed, as an object's own
-- would.
local function heir_of(loan)
  local later = loan.match or loan.is_played and loan.at_place
  local fits = later and (loan.match or loan.is_keyed or not has_other_text(loan.saved, later))
  return fits and (not loan.is_played or played.may_merge(loan.saved, later)) and later or nil
end

-- A table is judged by its original members: state that play has put in it is one more change.
local function match(self, state)
  local is_played = {}
  for root in next, self.old.shared do
    is_played[root] = has_changes(root, self.originals, state)
  end
  played.swap(self.originals)
  self.loans, self.twins = loans_of(self.old, self.current.object), {}
  for _, loan in ipairs(self.loans) do
    loan.is_state, loan.is_played = Template.holds_state(loan.saved, state), is_played[loan.saved]
    loan.heir = not loan.is_state and heir_of(loan) or nil
    if loan.heir then
      played.pair(loan.saved, loan.heir, self.current.parts, self.twins)
    end
  end
  played.swap(self.originals)
end

-- Objects hold the saved table if it is the game's state, and otherwise today's.
local function lend(self, facts, found)
  local lent, twins, parts = {}, self.twins, self.current.parts
  for _, loan in ipairs(self.loans) do
    local later = loan.match or loan.at_place
    if later and loan.is_state then
      lent[later] = loan.saved
    elseif later and not (self.copied[later] or Template.is_spelling(later)) then
      lent[later] = later
    end
    if loan.heir then
      local touched = played.apply(loan.saved, self.originals, twins, parts, facts.state)
      tables.assign(found.changed, touched)
    end
    facts.kept[loan.saved] = loan.is_played and not (loan.heir or loan.is_state) or nil
  end
  for _, later in next, twins do
    lent[later] = lent[later] or self.roots[later] and later
    found.refilled[later] = lent[later] == later or found.refilled[later] or nil
  end
  for root in next, self.roots do
    lent[root] = lent[root] or self.new[root] and root
  end
  for later, held in next, lent do
    found.lent[later] = held == later or found.lent[later] or nil
  end
  for _, loan in ipairs(self.loans) do
    twins[loan.saved] = loan.match and loan.heir -- an override keeps a table that is replaced
  end
  for saved, later in next, twins do
    local successor = later["$resource"] or not Template.is_spelling(later) and later
    found.successors[saved] = not self.copied[later] and successor or found.successors[saved]
  end
  self.lent = lent
  tables.assign(found.parts, parts)
end

-- Sets `lent` in each.
---@param compiler moonstow.Compiler
---@param all moonstow.Sharers[]
---@param facts moonstow.FileFacts
---@return moonstow.LentTables
return function(compiler, all, facts)
  local found = { parts = {}, lent = {}, refilled = {}, changed = {}, successors = {} }
  for _, sharers in ipairs(all) do
    survey(compiler, sharers, found.changed)
  end
  played.swap(found.changed)
  for _, sharers in ipairs(all) do
    match(sharers, facts.state)
  end
  for _, sharers in ipairs(all) do
    lend(sharers, facts, found)
  end
  return found
end
