-- Pairs the tables that a scene's saved templates shared, and the tables within those, with
-- today's. Every saved table has its original members meanwhile.
local likeness = require "moonstow.prefabs.likeness"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- That one of today's tables is to take what play had changed in a saved one.
---@class moonstow.Claim
---@field saved table
---@field later table
---@field is_loan? boolean It is for an outermost table, at its own place.
---@field is_unplayed? boolean There is nothing to merge, so anything can be the heir.
---@field may_join? boolean Its holder has the same heir as another saved table.
---@field is_guess? boolean Nothing but a place speaks for it.
---@field twins? table<table, table> Each table that a saved one is split into has its own.

local NONE = tables.NONE

-- A table names its type only where its place does not.
local function may_merge(saved, later)
  return not (stored.has_any(later, stored.WHOLE) and later["$value"] == nil or later["$anchor"])
    and (saved["$type"] == later["$type"] or not (saved["$type"] and later["$type"]))
end

-- What a table that has moved is known by: its texts, or else its numbers.
local function signature(node)
  local texts = likeness.texts(node)
  return texts ~= "" and texts or likeness.texts(node, nil, "number")
end

-- By signature, the one table that has it, or false.
local function by_signature(list)
  local found = {}
  for _, node in ipairs(list) do
    local key = type(node) == "table" and signature(node) or ""
    found[key] = key ~= "" and found[key] == nil and node
  end
  return found
end

-- Also gives whether that is a guess.
local function find_item(item, at_place, items)
  local key, is_table = signature(item), type(at_place) == "table"
  local found = is_table and signature(at_place) == key and at_place or items[key]
  return found or is_table and likeness.texts(at_place) == likeness.texts(item) and at_place,
    not found
end

local function all_under(roots)
  local list = {}
  for node in next, stored.walk(roots) do
    list[#list + 1] = node
  end
  return list
end

local function places_under(claims, side)
  local roots, seen = {}, {}
  for _, claim in ipairs(claims) do
    seen[claim.saved] = seen[claim.saved] or {}
    roots[#roots + 1] = not seen[claim.saved][claim.later] and claim[side] or nil
    seen[claim.saved][claim.later] = true
  end
  return stored.walk(roots)
end

local function is_stronger(a, b)
  if a.is_renamed ~= b.is_renamed then
    return b.is_renamed
  end
  return a.differences < b.differences or a.differences == b.differences and a.order < b.order
end

-- Tables that have one place each are paired by it. Aliases wait for those, and then the most alike
-- go first. Tables that have moved come next, and last those that an edit has split or joined.
---@param claims moonstow.Claim[] For the outermost tables.
---@param lent table<table, any> All the outermost saved tables, with a claim or without.
---@param shared table<table, any> Today's outermost shared tables.
---@param parts table<table, moonstow.TemplatePart> Today's.
---@return moonstow.Claim[] granted, table<table, table> twins The first heir of each saved table.
return function(claims, lent, shared, parts)
  local places, later_places = places_under(claims, "saved"), places_under(claims, "later")
  local olds, news = by_signature(all_under(lent)), by_signature(all_under(shared))
  local granted, twins, taken, seen, waiting, rest, opened = {}, {}, {}, {}, {}, {}, 0

  local function grant(claim)
    local saved, later, family = claim.saved, claim.later, claim.twins or twins
    claim.twins = rawget(family, saved) and setmetatable({}, { __index = twins }) or family
    claim.twins[saved], twins[saved] = later, twins[saved] or later
    granted[#granted + 1], claim.is_join, taken[later] = claim, taken[later], true
  end
  local function consider(claim)
    if twins[claim.saved] or taken[claim.later] then
      rest[#rest + 1] = claim
    else
      grant(claim)
    end
  end
  -- Whether `other` lacks one of the texts by which `node` is known elsewhere.
  local function has_namesake(node, other)
    for key, value in next, node do
      if type(value) == "string" and other[key] ~= value then
        return olds[signature(node)] and news[signature(node)]
      end
    end
  end
  local function offer(claim)
    local saved, later = claim.saved, claim.later
    seen[saved] = seen[saved] or {}
    local fits = claim.is_unplayed or (claim.is_loan or parts[later]) and may_merge(saved, later)
    if seen[saved][later] or not fits then
      return
    end
    seen[saved][later], claim.order = true, #waiting
    claim.differences, claim.is_renamed = likeness.differences(saved, later)
    if has_namesake(saved, later) or has_namesake(later, saved) then
      return
    elseif places[saved] == 1 and later_places[later] == 1 and not claim.is_guess then
      return consider(claim)
    end
    waiting[#waiting + 1] = claim
  end
  local function open(holder)
    local today = holder.later
    local items = today[1] ~= nil and by_signature(today)
    for _, key in ipairs(likeness.branches(holder.saved)) do
      local claim = { saved = holder.saved[key], later = today[key], twins = holder.twins }
      if items and type(key) == "number" then
        claim.later, claim.is_guess = find_item(claim.saved, claim.later, items)
      end
      claim.may_join = holder.is_join
      offer(claim)
    end
  end
  local function settle(offered)
    for _, claim in ipairs(offered) do
      offer(claim)
    end
    while granted[opened + 1] or waiting[1] do
      while granted[opened + 1] do
        opened = opened + 1
        open(granted[opened])
      end
      table.sort(waiting, is_stronger)
      for _, claim in ipairs(waiting) do
        consider(claim)
      end
      waiting = {}
    end
  end

  settle(claims)
  local moved = {}
  for _, key in ipairs(tables.sorted_keys(olds)) do
    local saved, later = olds[key], news[key]
    local is_free = saved and later and not (twins[saved] or taken[later])
    moved[#moved + 1] = is_free and { saved = saved, later = later } or nil
  end
  settle(moved)
  for _, claim in ipairs(rest) do
    local is_other = claim.is_renamed and rawget(claim.twins or twins, claim.saved)
    local may_split = not taken[claim.later] and (claim.is_loan or not is_other)
    if may_split or (claim.is_loan or claim.may_join) and not twins[claim.saved] then
      grant(claim)
      settle(NONE)
    end
  end
  return granted, twins
end
