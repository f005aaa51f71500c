-- Finds, among today's tables, those that a saved template shared with its objects.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- A table that a saved template shared.
---@class moonstow.Loan
---@field saved table
---@field path string Of a place that it had in the template.
---@field at_place? table What today's template has there, if that is no loan's match.
---@field is_keyed? boolean No list lies on the path, so other entries cannot have shifted it.
---@field match? table Today's table that it is.
---@field is_state? boolean It is, or holds, something that the game saves beside the scene.
---@field heir? table Today's table that takes what play had changed.
---@field is_played? boolean Play had changed something in it.

local MAX_RIVALS = 64 -- tables with the same texts that are searched, so that the time stays linear

-- Also gives the loan, or else true, for each of today's tables at a keyed place of an old one.
local function find_loans(old, today)
  local queue, seen, loans, settled = {}, {}, {}, {}
  queue[1] = { saved = old.object, path = "", at_place = today, is_keyed = true }
  for _, place in ipairs(queue) do
    local node, later = place.saved, place.at_place
    if later and place.is_keyed then
      settled[later] = old.shared[node] and place or settled[later] or true
    end
    loans[#loans + 1] = old.shared[node] and place or nil
    local is_keyed = place.is_keyed and Template.is_record(node)
    for _, key in ipairs(old.shared[node] and tables.NONE or likeness.branches(node)) do
      if not seen[node[key]] then
        local step = type(key) == "string" and "." .. key or "[" .. tostring(key) .. "]"
        seen[node[key]] = true
        queue[#queue + 1] = {
          saved = node[key],
          path = place.path .. step,
          at_place = later and type(later[key]) == "table" and later[key] or nil,
          is_keyed = is_keyed,
        }
      end
    end
  end
  return loans, settled
end

-- By their texts, today's tables that a shared one may have become. None stands where an
-- object's own table stood, and one at another shared table's place needs texts to tell it.
local function index_rivals(today, settled)
  local rivals = {}
  for node in next, stored.walk(today) do
    local texts = likeness.texts(node)
    if not settled[node] or settled[node] ~= true and texts ~= "" then
      rivals[texts] = rivals[texts] or {}
      table.insert(rivals[texts], node)
    end
  end
  return rivals
end

-- Gives the shared tables of the saved template, each with today's where that can be told.
---@param old moonstow.Template
---@param today table
---@return moonstow.Loan[]
return function(old, today)
  if not next(old.shared) then
    return {}
  end
  local loans, settled = find_loans(old, today)
  local rivals, taken = index_rivals(today, settled), {}

  local function only_rival(loan, fits)
    local found, list = nil, rivals[likeness.texts(loan.saved)] or tables.NONE
    for _, node in ipairs(#list <= MAX_RIVALS and list or tables.NONE) do
      if not taken[node] and (not fits or fits(loan.saved, node)) then
        if found then
          return nil
        end
        found = node
      end
    end
    return found
  end
  local function unchanged(loan)
    return loan.at_place and likeness.is_equal(loan.saved, loan.at_place) and loan.at_place
  end
  local function moved(loan)
    return only_rival(loan, likeness.is_equal)
  end
  local function tuned(loan)
    local later = loan.is_keyed and loan.at_place
    return later and not select(2, likeness.differences(loan.saved, later)) and later
  end
  local function moved_and_tuned(loan)
    return likeness.texts(loan.saved) ~= "" and only_rival(loan)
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
  end
  return loans
end
