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

-- Of the paired tables and those under them, the ones that play has changed, or that hold one which
-- has no twin to take that.
local function find_changes(originals, twins, is_skipped)
  local holders, queue, changed, paired = {}, {}, {}, {}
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
---@param claims moonstow.Claim[] Those that were granted.
---@param twins table<table, table>
---@param parts table<table, moonstow.TemplatePart>
---@param is_skipped fun(saved: table): any
---@return table<table, true>
function played.apply(originals, claims, twins, parts, is_skipped)
  local changed, touched = find_changes(originals, twins, is_skipped), {}
  for _, claim in ipairs(claims) do
    local node, later = claim.saved, claim.later
    local was = originals[node] or node
    if changed[node] and is_one_value(node, was, later, parts[later]) then
      take_members(later, node, claim.twins)
    elseif changed[node] then
      ---@cast was table
      for key in next, tables.copy(was, node) do
        local value = node[key]
        local is_played = not is_same(value, was[key]) or changed[value] and not twins[value]
        if is_played and not stored.IDENTITY[key] then
          later[key] = mapped(value, claim.twins)
        end
      end
    end
    touched[later] = changed[node] or touched[later]
  end
  return touched
end

return played
