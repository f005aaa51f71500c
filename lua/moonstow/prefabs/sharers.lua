-- Decides what objects hold in place of each table that their template shares, or shared at the
-- save. Several templates may share one table, so each stage is done for all before the next.
local Template = require "moonstow.prefabs.template"
local find_heirs = require "moonstow.prefabs.heirs"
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
---@field examples fun(name: string): moonstow.Examples
---@field lent table<table, table> What objects hold in place of a copy of one of today's tables.
---@field package is_new fun(node: table): any If it is a part where objects had no table of theirs.
---@field package roots table<table, true> The outermost of today's parts that objects share.
---@field package copied table<table, true> Those that they have copies of.
---@field package loans moonstow.Loan[]

-- What the templates of one scene have between them. Each scene has its own data for today's parts.
---@class moonstow.SceneSharing
---@field parts table<table, moonstow.TemplatePart>
---@field common table<table, any> Today's tables that several templates lead to.
---@field roots table<table, true> Those of all its templates.
---@field copied table<table, true> The same, but for those that any of the templates shares.
---@field sharers moonstow.Sharers[]
---@field claims moonstow.Claim[] Those that were granted.
---@field twins table<table, table> The first heir of each saved table.

local NONE = tables.NONE

---@return moonstow.SceneSharing
local function new_scene_sharing(compiler, first)
  local parts, common, entrances = first.current.parts, reach.common(first.scene.current)
  for node in next, entrances do
    originals.expect(compiler, parts[node]) -- the load's spawns meet each prefab
  end
  return { parts = parts, common = common, roots = {}, copied = {}, sharers = {} }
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
    self.roots, self.copied = sharing.of(compiler, self.target, self.name, current, examples)
  end
  tables.assign(scene.roots, self.roots)
  tables.assign(scene.copied, self.copied)
  table.insert(scene.sharers, self)
end

-- Where today's table has other texts, it still takes what play has changed, as an object's own
-- would.
local function add_claims(claims, loan, is_played)
  local saved, later = loan.saved, loan.match or is_played and loan.at_place
  if later and (loan.match or loan.is_keyed or not loan.is_renamed) then
    local claim = { saved = saved, later = later, is_loan = true, is_unplayed = not is_played }
    claims[#claims + 1], claim.is_guess = claim, not loan.match
  end
  for _, alias in ipairs(loan.aliases) do
    claims[#claims + 1] = { saved = saved, later = alias, is_guess = true }
  end
end

local function match(scene, is_played, is_state)
  local loans_of, claims, lent = lending(scene.common), {}, {}
  for _, sharers in ipairs(scene.sharers) do
    sharers.loans = loans_of(sharers.old, sharers.current.object)
    for _, loan in ipairs(sharers.loans) do
      if not is_state[loan.saved] then
        lent[loan.saved] = true
        add_claims(claims, loan, is_played[loan.saved])
      end
    end
  end
  scene.claims, scene.twins = find_heirs(claims, lent, scene.roots, scene.parts)
end

-- A table is judged by its original members: state that play has put in it is one more change.
-- Gives the saved tables that are, or lead to, one that play has changed, and the game's state.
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
  for _, scene in ipairs(scenes) do
    match(scene, is_played, is_state)
  end
  played.swap(saved_originals)
  return is_played, is_state
end

-- An override keeps a table that is replaced.
local function note_heirs(scene, found)
  for node in next, stored.walk(scene.roots) do
    scene.copied[node] = nil
  end
  for _, claim in ipairs(scene.claims) do
    local saved, later = claim.saved, claim.later
    local is_replaced = claim.is_guess and claim.is_loan
    local successor = later["$resource"] or not Template.is_spelling(later) and later
    if not (scene.copied[later] or is_replaced) then
      found.successors[saved] = found.successors[saved] or successor or nil
    end
    found.refilled[later] = not scene.copied[later] or nil
  end
end

-- Objects hold the saved table if it is the game's state, and otherwise today's.
local function lend(self, found, is_state)
  local lent = {}
  for _, loan in ipairs(self.loans) do
    local later = loan.match or loan.at_place
    local is_copied = self.copied[later] and not self.roots[later]
    if later and is_state[loan.saved] then
      lent[later] = loan.saved
    elseif later and not (is_copied or Template.is_spelling(later)) then
      lent[later] = later
    end
  end
  for root in next, self.roots do
    lent[root] = lent[root] or (found.refilled[root] or self.is_new(root)) and root or nil
  end
  for later, held in next, lent do
    found.lent[later] = held == later or found.lent[later] or nil
  end
  self.lent = lent
end

-- Sets `lent` in each.
---@param compiler moonstow.Compiler
---@param all moonstow.Sharers[] Scene by scene.
---@param saved_originals table<table, table|true>
---@param facts moonstow.FileFacts
---@return moonstow.LentTables
return function(compiler, all, saved_originals, facts)
  local found = { parts = {}, lent = {}, refilled = {}, changed = {}, successors = {} }
  local scenes = {} ---@type moonstow.SceneSharing[]
  for i, sharers in ipairs(all) do
    if i == 1 or sharers.scene ~= all[i - 1].scene then
      scenes[#scenes + 1] = new_scene_sharing(compiler, sharers)
    end
    survey(compiler, sharers, scenes[#scenes])
  end
  for _, scene in ipairs(scenes) do
    tables.assign(found.parts, scene.parts)
    tables.assign(found.changed, originals.of_changed(compiler, scene.parts, scene.roots, NONE))
  end
  played.swap(found.changed)
  local is_played, is_state = match_all(all, scenes, saved_originals, facts.state)
  local function is_skipped(saved)
    return facts.state[saved] or not is_played[saved]
  end
  for _, scene in ipairs(scenes) do
    local touched =
      played.apply(saved_originals, scene.claims, scene.twins, scene.parts, is_skipped)
    tables.assign(found.changed, touched)
    note_heirs(scene, found)
    for _, sharers in ipairs(scene.sharers) do
      lend(sharers, found, is_state)
      for saved in next, sharers.old.shared do
        local is_kept = is_played[saved] and not (scene.twins[saved] or is_state[saved])
        facts.kept[saved] = is_kept or facts.kept[saved]
      end
    end
  end
  return found
end
