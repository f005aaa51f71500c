-- Finds, among today's tables, those that a saved template shared with its objects.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- A table that a saved template shared.
---@class moonstow.Loan
---@field saved table
---@field at_place? table What today's template has there, if that is no loan's match.
---@field is_keyed? boolean No list lies on the path, so other entries cannot have shifted it.
---@field match? table Today's table that it is.
---@field is_renamed? boolean `at_place` has other texts.
---@field aliases table[] What today's template has at its other keyed places.

local NONE = tables.NONE
local MAX_RIVALS = 64 -- tables with the same texts that are searched, so that the time stays linear

-- Also gives the loan, or else true, for each of today's tables at a keyed place of an old one.
local function find_loans(old, today)
  local queue, seen, loans, settled = {}, {}, {}, {}
  queue[1] = { saved = old.object, at_place = today, is_keyed = true }
  for _, place in ipairs(queue) do
    local node, later = place.saved, place.at_place
    if later and place.is_keyed then
      settled[later] = old.shared[node] and place or settled[later] or true
    end
    loans[#loans + 1] = old.shared[node] and place or nil
    local is_keyed = place.is_keyed and Template.is_record(node)
    for _, key in ipairs(old.shared[node] and NONE or likeness.branches(node)) do
      local inner, at_place = node[key], later and type(later[key]) == "table" and later[key] or nil
      if not seen[inner] then
        seen[inner] = { saved = inner, at_place = at_place, is_keyed = is_keyed, aliases = {} }
        queue[#queue + 1] = seen[inner]
      elseif at_place and is_keyed then
        table.insert(seen[inner].aliases, at_place)
      end
    end
  end
  return loans, settled
end

local function by_texts(nodes, skipped, is_wanted)
  local index = {}
  for node in next, nodes do
    local texts = not skipped[node] and likeness.texts(node)
    if texts and (not is_wanted or is_wanted(node, texts)) then
      index[texts] = index[texts] or {}
      table.insert(index[texts], node)
    end
  end
  return index
end

-- Gives a function that works out its result once for each table, or each two.
local function remembering(work)
  local results = {}
  return function(node, other)
    results[node] = results[node] or {}
    if results[node][other or node] == nil then
      results[node][other or node] = work(node, other)
    end
    return results[node][other or node]
  end
end

local function find_matches(old, today, known)
  local loans, settled = find_loans(old, today)
  for _, loan in ipairs(loans) do -- an edit may have pointed the first place at another table
    for i, alias in ipairs(loan.at_place and loan.aliases or NONE) do
      if known.differences(loan.saved, alias) < known.differences(loan.saved, loan.at_place) then
        loan.at_place, loan.aliases[i], loan.is_keyed = alias, loan.at_place, true
      end
    end
  end
  local taken, all = {}, nil
  local own = stored.walk(today, function(node)
    return not known.common[node]
  end)

  -- None stands where an object's own table stood, and one at another shared table's place needs
  -- texts to tell it.
  local function is_rival(node, texts)
    return not settled[node] or settled[node] ~= true and texts ~= ""
  end
  local own_rivals = by_texts(own, known.common, is_rival)
  local function is_in_template(node)
    all = all or not own[node] and stored.walk(today)
    return own[node] or all and all[node]
  end
  local function only_rival(loan, fits)
    local found, texts = nil, known.texts(loan.saved)
    for _, list in ipairs { own_rivals[texts] or NONE, known.rivals[texts] or NONE } do
      for _, node in ipairs(#list <= MAX_RIVALS and list or NONE) do
        local is_free = not taken[node] and is_rival(node, texts)
        if is_free and (not fits or fits(loan.saved, node)) and is_in_template(node) then
          if found then
            return nil
          end
          found = node
        end
      end
    end
    return found
  end
  local function unchanged(loan)
    return loan.at_place and known.is_equal(loan.saved, loan.at_place) and loan.at_place
  end
  local function moved(loan)
    return only_rival(loan, known.is_equal)
  end
  local function tuned(loan)
    local later = loan.is_keyed and loan.at_place
    return later and not known.has_other_text(loan.saved, later) and later
  end
  local function moved_and_tuned(loan)
    return known.texts(loan.saved) ~= "" and only_rival(loan)
  end

  for _, find in ipairs { unchanged, moved, tuned, moved_and_tuned } do
    for _, loan in ipairs(loans) do
      local match = not loan.match and find(loan)
      if match and not taken[match] then
        loan.match, taken[match] = match, true
      end
    end
  end
  for _, loan in ipairs(loans) do
    loan.at_place = not (loan.match or taken[loan.at_place]) and loan.at_place or nil
    loan.is_renamed = loan.at_place and known.has_other_text(loan.saved, loan.at_place)
  end
  return loans
end

-- Gives the function that gives the shared tables of a saved template, each with today's where that
-- can be told. No table may change between its calls.
---@param common table<table, any> Today's tables that several templates lead to.
---@return fun(old: moonstow.Template, today: table): moonstow.Loan[]
return function(common)
  local known = { common = common, rivals = by_texts(common, NONE) }
  known.is_equal, known.texts = likeness.comparer(), remembering(likeness.texts)
  known.has_other_text = remembering(likeness.has_other_text)
  known.differences = remembering(likeness.differences)
  return function(old, today)
    return next(old.shared) and find_matches(old, today, known) or {}
  end
end
