-- Gives today's edition of a shared table what play had changed in the saved one.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

local played = {}

local NONE = tables.NONE

local function mapped(value, map)
  return map[value] or Template.is_spelling(value) and tables.copy(value) or value
end

-- Gives a table the members of another, but for the markers that say what it is.
local function take_members(node, source, map)
  for key in next, node do
    node[key] = stored.IDENTITY[key] and node[key] or nil
  end
  for key, value in next, source do
    if not stored.IDENTITY[key] then
      node[mapped(key, map)] = mapped(value, map)
    end
  end
  setmetatable(node, getmetatable(source))
end

-- Exchanges the members of each table with those of its original.
---@param originals table<table, table|true>
function played.swap(originals)
  for node, was in next, originals do
    if type(was) == "table" then
      local members = setmetatable(tables.raw_copy(node), getmetatable(node))
      take_members(node, was, NONE)
      take_members(was, members, NONE)
    end
  end
end

-- A table names its type only where its place does not.
---@param saved table
---@param later table
---@return boolean
function played.may_merge(saved, later)
  return not (stored.has_any(later, stored.WHOLE) and later["$value"] == nil or later["$anchor"])
    and (saved["$type"] == later["$type"] or not (saved["$type"] and later["$type"]))
end

-- Today's table for one of a list, which an edit may have moved.
---@return any
local function find_item(item, at_place, by_texts)
  local texts = likeness.texts(item)
  if type(at_place) == "table" and likeness.texts(at_place) == texts then
    return at_place
  end
  return texts ~= "" and by_texts[texts]
end

-- Pairs the tables under a saved one, which has its original members, with those under today's.
---@param root table
---@param later table
---@param parts table<table, moonstow.TemplatePart> Today's.
---@param twins table<table, table> Gains today's table for each saved one.
---@param is_done fun(saved: table): any Whether another template has given it the same twin.
function played.pair(root, later, parts, twins, is_done)
  twins[root] = later
  local queue, taken = { not is_done(root) and root or nil }, { [later] = true }
  for _, node in ipairs(queue) do
    local today, by_texts = twins[node], {}
    for _, item in ipairs(today) do
      local texts = type(item) == "table" and likeness.texts(item) or ""
      by_texts[texts] = by_texts[texts] == nil and item
    end
    for _, key in ipairs(likeness.branches(node)) do
      local inner, other = node[key], today[key]
      if type(key) == "number" and today[1] ~= nil then
        other = find_item(inner, other, by_texts)
      end
      if parts[other] and not (twins[inner] or taken[other]) and played.may_merge(inner, other) then
        twins[inner], taken[other] = other, true
        queue[#queue + 1] = not is_done(inner) and inner or nil
      end
    end
  end
end

-- Of the paired tables and those under them, the ones that play has changed, or that hold one which
-- has no twin to take that.
local function find_changes(originals, twins, is_skipped)
  local holders, queue, changed = {}, {}, {}
  local paired = {}
  for saved in next, twins do
    paired[saved] = true
  end
  stored.walk(paired, function(node)
    if node == paired or is_skipped(node) then
      return node == paired
    end
    queue[#queue + 1], changed[node] = originals[node] and node, originals[node] and true
    for _, inner in next, node do
      if type(inner) == "table" and not twins[inner] then
        holders[inner] = holders[inner] or {}
        table.insert(holders[inner], node)
      end
    end
    return true
  end)
  for _, node in ipairs(queue) do
    for _, holder in ipairs(holders[node] or NONE) do
      queue[#queue + 1], changed[holder] = not changed[holder] and holder or nil, true
    end
  end
  return changed
end

local function is_one_value(node, was, later, part)
  return was == true
    or not (Template.is_record(node) and Template.is_record(was) and Template.is_record(later))
    or ((part or NONE).definition or NONE).write
end

local function is_same(value, was)
  if Template.is_spelling(value) and type(was) == "table" then
    return likeness.is_equal(value, was)
  end
  return likeness.is_same_scalar(value, was)
end

-- Gives the set of today's tables that it has changed.
---@param originals table<table, table|true>
---@param twins table<table, table>
---@param parts table<table, moonstow.TemplatePart>
---@param is_skipped fun(saved: table): any
---@param all_twins table<table, table> As `twins`, with those that other templates have found.
---@return table<table, true>
function played.apply(originals, twins, parts, is_skipped, all_twins)
  local changed, touched = find_changes(originals, twins, is_skipped), {}
  for node in next, changed do
    local was, later = originals[node] or node, twins[node]
    if later and is_one_value(node, was, later, parts[later]) then
      take_members(later, node, all_twins)
    elseif later then
      ---@cast was table
      for key in next, tables.copy(was, node) do
        local value = node[key]
        local is_played = not is_same(value, was[key]) or changed[value] and not twins[value]
        if is_played and not stored.IDENTITY[key] then
          later[key] = mapped(value, all_twins)
        end
      end
    end
    touched[later or false] = later and true
  end
  return touched
end

return played
