-- Lets a template's `originals` merge by member. While they merge, a table that play has changed
-- has one more member for each change, with the value from before. So a side's edit of the
-- template stays an edit, and its play stays play, whatever the other side has done to that table.
local graph = require "moonstow.cli.merge.graph"
local tables = require "moonstow.base.tables"

local originals = {}

local NONE = tables.NONE
local ORIGINALS, PAIRS, SHARED, TYPE = '"originals"', '"$pairs"', '"shared"', '"$type"'
local BEFORE, ABSENT = "before play, ", "absent" -- no JSON is like either

---@return table<any, any>
local function values_of(node)
  return type(node) == "table" and node.values or NONE
end

local function new_node(kind, values)
  local node = graph.node(kind)
  node.keys, node.values = kind == "object" and tables.sorted_keys(values) or {}, values
  for i in ipairs(values) do
    node.keys[i] = i
  end
  return node
end

local function is_record(node)
  return type(node) == "table"
    and node.kind == "object"
    and not (node.values[PAIRS] or node.values['"$items"'])
end

local function entries_of(template)
  return values_of(values_of(template.values[ORIGINALS])[PAIRS])
end

local function set_entries(template, entries)
  local list = entries and new_node("object", { [PAIRS] = new_node("array", entries) })
  template.values[ORIGINALS] = list
  template.keys = tables.sorted_keys(template.values)
end

-- The other entries, such as those of lists, stay to merge as the items of a list do.
---@param template moonstow.cli.Node
function originals.spread(template)
  local others = {}
  for _, entry in ipairs(entries_of(template)) do
    local node, was = values_of(entry)[1], values_of(entry)[2]
    if is_record(node) and is_record(was) and node.values[TYPE] == was.values[TYPE] then
      for _, key in ipairs(tables.sorted_keys(tables.copy(node.values, was.values))) do
        if key:find('^"') and node.values[key] ~= was.values[key] then
          graph.put(node, BEFORE .. key, was.values[key] or ABSENT)
        end
      end
    else
      others[#others + 1] = entry
    end
  end
  set_entries(template, others)
end

-- Takes out the members that `spread` has added. Gives the original, if there were any.
local function take_original(node)
  local keys, before = {}, {}
  for _, key in ipairs(node.keys) do
    if type(key) == "string" and key:sub(1, #BEFORE) == BEFORE then
      before[key:sub(#BEFORE + 1)], node.values[key] = node.values[key], nil
    else
      keys[#keys + 1] = key
    end
  end
  node.keys = keys
  local values = next(before) and tables.copy(node.values)
  for key, value in pairs(before) do
    values[key] = value ~= ABSENT and value or nil
  end
  return values and new_node("object", values)
end

---@param merged moonstow.cli.Graph Its places have to be counted again afterwards.
---@param templates moonstow.cli.Node[]
function originals.gather(merged, templates)
  local by_node = {}
  for _, node in ipairs(merged.nodes) do
    by_node[node] = take_original(node)
  end
  for _, template in ipairs(templates) do
    local entries, queue, seen = tables.copy(entries_of(template)), { template.values[SHARED] }, {}
    for _, node in ipairs(queue) do
      entries[#entries + 1] = by_node[node] and new_node("array", { node, by_node[node] })
      for _, key in ipairs(type(node) == "table" and node.keys or NONE) do
        local inner = node.values[key]
        queue[#queue + 1], seen[inner] = not seen[inner] and inner or nil, true
      end
    end
    set_entries(template, entries[1] and entries)
  end
end

return originals
