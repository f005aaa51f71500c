-- Decides what objects hold in place of each table that their template shares, or shared at the
-- save. Several templates may share one table, so each stage is done for all before the next,
-- and what one template has done for a table, the others do not repeat.
local Template = require "moonstow.prefabs.template"
local lending = require "moonstow.prefabs.lending"
local likeness = require "moonstow.prefabs.likeness"
local originals = require "moonstow.prefabs.originals"
local played = require "moonstow.prefabs.played"
local reach = require "moonstow.prefabs.reach"
local sharing = require "moonstow.prefabs.sharing"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- One template's part in a load whose templates have changed.
---@class moonstow.Sharers
---@field scene moonstow.StoredScene
---@field target moonstow.Scene
---@field name string
---@field old moonstow.Template
---@field current moonstow.CurrentTemplate
---@field examples fun(name: string): string[]
---@field lent table<table, table> What objects hold in place of a copy of one of today's tables.
---@field package is_new fun(node: table): any If it is a part where objects had no table of theirs.
---@field package roots table<table, true> The outermost of today's parts that objects share.
---@field package copied table<table, true> Those that they have copies of.
---@field package loans moonstow.Loan[]
---@field package twins table<table, table> Today's table for each saved one in the loans.
---@field package done table<table, true> The saved ones that an earlier template has gone into.

-- What the templates of one scene have between them. Each scene has its own data for today's parts.
---@class moonstow.SceneSharing
---@field parts table<table, moonstow.TemplatePart>
---@field common table<table, any> Today's tables that several templates lead to.
---@field roots table<table, true> Those of all its templates.
---@field twins table<table, table> The same.
---@field merged table<table, table<table, true>> By saved table, the twins gone into.
---@field loans_of? fun(old: moonstow.Template, today: table): moonstow.Loan[]

local NONE = tables.NONE

---@return moonstow.SceneSharing
local function new_scene_sharing(compiler, first)
  local parts, common, entrances = first.current.parts, reach.common(first.scene.current)
  for node in next, entrances do
    originals.expect(compiler, parts[node]) -- the load's spawns meet each prefab
  end
  return { parts = parts, common = common, roots = {}, twins = {}, merged = {} }
end

local function new_part_test(old, current)
  local own = {}
  stored.walk_beside(current.object, old.object, function(node, saved)
    local is_own = type(saved) == "table" and not old.shared[saved]
    own[node] = is_own and not likeness.has_other_text(node, saved)
    return is_own
  end)
  return function(node)
    local part = current.parts[node]
    return part and not (part.is_guessed or own[node])
  end
end

-- Notes what objects share today.
local function survey(compiler, self, scene)
  local current, may_share = self.current, next(self.old.shared)
  self.is_new, self.roots, self.copied = new_part_test(self.old, current), NONE, NONE
  stored.walk(current.object, function(node)
    may_share = may_share or self.is_new(node)
    return not may_share
  end)
  if may_share then
    local examples = self.examples(self.name)
    self.roots, self.copied =
      sharing.of(compiler, self.target, self.name, current, examples, scene.common)
  end
  tables.assign(scene.roots, self.roots)
end

-- Where today's table has other texts, it still takes what play has changed, as an object's own
-- would.
local function heir_of(loan)
  local later = loan.match or loan.is_played and loan.at_place
  local fits = later and (loan.match or loan.is_keyed or not loan.is_renamed)
  return fits and (not loan.is_played or played.may_merge(loan.saved, later)) and later or nil
end

local function match(self, scene, is_played, is_state)
  local twins, done = {}, {}
  local function is_done(saved)
    done[saved] = (scene.merged[saved] or NONE)[twins[saved]]
    return done[saved]
  end
  scene.loans_of = scene.loans_of or lending(scene.common)
  self.loans, self.twins, self.done = scene.loans_of(self.old, self.current.object), twins, done
  for _, loan in ipairs(self.loans) do
    loan.is_state, loan.is_played = is_state[loan.saved], is_played[loan.saved]
    loan.heir = not loan.is_state and heir_of(loan) or nil
    if loan.heir then
      played.pair(loan.saved, loan.heir, scene.parts, twins, is_done)
    end
  end
  for saved, later in next, twins do
    if not self.copied[later] then -- or else the tables within it get no successors here
      scene.merged[saved], scene.twins[saved] = scene.merged[saved] or {}, later
      scene.merged[saved][later] = true
    end
  end
end

-- A table is judged by its original members: state that play has put in it is one more change.
-- Gives the saved tables that are, or lead to, one that play has changed.
local function match_all(all, scenes, saved_originals, state)
  local shared = {}
  for _, sharers in ipairs(all) do
    tables.assign(shared, sharers.old.shared)
  end
  local is_played = reach.leading_to(shared, function(node)
    return saved_originals[node]
  end, state)
  played.swap(saved_originals)
  local is_state = reach.leading_to(shared, function(node)
    return state[node] or node["$anchor"]
  end)
  for _, sharers in ipairs(all) do
    match(sharers, scenes[sharers.scene], is_played, is_state)
  end
  played.swap(saved_originals)
  return is_played
end

-- Gives the set of today's tables that play's changes have gone into.
local function merge(self, scene, saved_originals, is_played, state)
  local all_twins = setmetatable(tables.copy(self.twins), { __index = scene.twins })
  local function is_skipped(saved)
    return state[saved] or self.done[saved] or not is_played[saved]
  end
  return played.apply(saved_originals, self.twins, scene.parts, is_skipped, all_twins)
end

-- Objects hold the saved table if it is the game's state, and otherwise today's.
local function lend(self, facts, found)
  local lent, twins = {}, self.twins
  for _, loan in ipairs(self.loans) do
    local later = loan.match or loan.at_place
    if later and loan.is_state then
      lent[later] = loan.saved
    elseif later and not (self.copied[later] or Template.is_spelling(later)) then
      lent[later] = later
    end
    facts.kept[loan.saved] = loan.is_played and not (loan.heir or loan.is_state) or nil
  end
  for _, later in next, twins do
    lent[later] = lent[later] or self.roots[later] and later
    found.refilled[later] = lent[later] == later or found.refilled[later] or nil
  end
  for root in next, self.roots do
    lent[root] = lent[root] or self.is_new(root) and root or nil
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
end

-- Sets `lent` in each.
---@param compiler moonstow.Compiler
---@param all moonstow.Sharers[]
---@param saved_originals table<table, table|true>
---@param facts moonstow.FileFacts
---@return moonstow.LentTables
return function(compiler, all, saved_originals, facts)
  local found = { parts = {}, lent = {}, refilled = {}, changed = {}, successors = {} }
  local scenes = {} ---@type table<moonstow.StoredScene, moonstow.SceneSharing>
  for _, sharers in ipairs(all) do
    scenes[sharers.scene] = scenes[sharers.scene] or new_scene_sharing(compiler, sharers)
    survey(compiler, sharers, scenes[sharers.scene])
  end
  for _, scene in pairs(scenes) do
    tables.assign(found.parts, scene.parts)
    tables.assign(found.changed, originals.of_changed(compiler, scene.parts, scene.roots, NONE))
  end
  played.swap(found.changed)
  local is_played = match_all(all, scenes, saved_originals, facts.state)
  for _, sharers in ipairs(all) do
    local scene = scenes[sharers.scene]
    tables.assign(found.changed, merge(sharers, scene, saved_originals, is_played, facts.state))
    lend(sharers, facts, found)
  end
  return found
end
