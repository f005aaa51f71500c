-- Lets the templates' `originals` merge by member. While they merge, a table that play has
-- changed has one more member for each change, with the value from before. So a side's edit of the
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

---@return any
local function list_of(template)
  return values_of(template.values[ORIGINALS])[PAIRS] or false
end

-- The entries of the templates' `originals`, by their key. Most templates have the same list.
local function entries_of(templates)
  local entries, seen = {}, {}
  for _, template in ipairs(templates) do
    local list = list_of(template)
    for _, entry in pairs(seen[list] and NONE or values_of(list)) do
      entries[values_of(entry)[1] or false] = entry
    end
    seen[list] = true
  end
  return entries
end

-- What the templates share, and the tables within that, breadth first.
local function shared_by(templates)
  local queue, seen = {}, {}
  for _, template in ipairs(templates) do
    queue[#queue + 1] = template.values[SHARED]
  end
  for _, node in ipairs(queue) do
    for _, key in ipairs(type(node) == "table" and node.keys or NONE) do
      local inner = node.values[key]
      queue[#queue + 1], seen[inner] = not seen[inner] and inner or nil, true
    end
  end
  return queue
end

local function set_entries(templates, entries)
  local list = entries and new_node("object", { [PAIRS] = new_node("array", entries) })
  for _, template in ipairs(templates) do
    template.values[ORIGINALS] = template.values[SHARED] and list
    template.keys = tables.sorted_keys(template.values)
  end
end

-- The other entries, such as those of lists, stay in `originals`.
---@param templates moonstow.cli.Node[] All of one side.
function originals.spread(templates)
  local entries, others = entries_of(templates), {}
  for _, node in ipairs(shared_by(templates)) do
    local was = values_of(entries[node])[2]
    if is_record(node) and is_record(was) and node.values[TYPE] == was.values[TYPE] then
      for _, key in ipairs(tables.sorted_keys(tables.copy(node.values, was.values))) do
        if key:find('^"') and node.values[key] ~= was.values[key] then
          graph.put(node, BEFORE .. key, was.values[key] or ABSENT)
        end
      end
    else
      others[#others + 1] = entries[node]
    end
  end
  set_entries(templates, others)
end

-- Makes those entries merge by their table, and not by their position.
---@param templates moonstow.cli.Node[][] By side.
---@param identity fun(value: any): any
---@return table<integer, moonstow.cli.Node> lists By side: the base's, and its copies.
function originals.key_entries(templates, identity)
  local names, count, lists = {}, 0, {}
  for side, own in ipairs(templates) do
    for _, template in ipairs(own) do
      local list = list_of(template)
      lists[side] = list and (side == 1 or identity(list) == lists[1]) and list or lists[side]
    end
    local list, entries = lists[side] or graph.node("array"), {}
    for _, entry in ipairs(list.values) do
      local node = identity(entry.values[1])
      count = count + 1
      names[node] = names[node] or tostring(count)
      entries[names[node]] = entry
    end
    list.kind, list.keys, list.values = "object", tables.sorted_keys(entries), entries
    lists[side] = list
  end
  return lists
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
  local by_node, entries = entries_of(templates), {}
  for _, node in ipairs(merged.nodes) do
    local was = take_original(node)
    by_node[node] = was and new_node("array", { node, was }) or by_node[node]
  end
  for _, node in ipairs(shared_by(templates)) do
    entries[#entries + 1] = by_node[node]
  end
  set_entries(templates, entries[1] and entries)
end

return originals
