-- Which tables of plain data lead to which, found for all templates in one walk.
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

local reach = {}

local NONE = tables.NONE

-- The tables in or under `roots` that are marked, or that lead to a marked one.
---@param roots table<table, any>
---@param is_marked fun(node: table): any
---@param closed? table<table, any> The tables that no way leads through.
---@return table<table, true>
function reach.leading_to(roots, is_marked, closed)
  local holders, queue, found = {}, {}, {}
  local function note(node, inner)
    if type(inner) == "table" then
      holders[inner] = holders[inner] or {}
      table.insert(holders[inner], node)
    end
  end
  stored.walk(roots, function(node)
    local is_open = not (closed or NONE)[node]
    queue[#queue + 1] = node ~= roots and is_marked(node) and node or nil
    for key, inner in next, is_open and node ~= roots and node or NONE do
      note(node, key)
      note(node, inner)
    end
    return is_open
  end)
  for _, node in ipairs(queue) do
    for _, holder in ipairs(not found[node] and holders[node] or NONE) do
      queue[#queue + 1] = holder
    end
    found[node] = true
  end
  return found
end

-- The tables that more than one of the templates lead to, and the ones by which they enter those.
---@param current table<string, moonstow.CurrentTemplate>
---@return table<table, any> all, table<table, true> entrances
function reach.common(current)
  local seen, common = {}, {}
  for _, template in pairs(current) do
    stored.walk(template.object, function(node)
      common[node], seen[node] = seen[node], true
      return not common[node]
    end)
  end
  local all = stored.walk(common)
  all[common] = nil
  return all, common
end

return reach
