-- Lets scenes with prefab overrides merge as whole ones do. While they merge, a patch that one side
-- has is in all three, if only empty, and what a patch removes is a member with a value of its own.
local graph = require "moonstow.cli.merge.graph"
local originals = require "moonstow.cli.merge.originals"
local tables = require "moonstow.base.tables"

local overrides = {}

local NONE = tables.NONE
local PREFABS, PREFAB, OBJECTS = '"$prefabs"', '"$prefab"', '"objects"'
local DIFF, REMOVED, GONE = '"$diff"', '"$removed"', "gone"
local VERSION = '"$version"'
local NOTES = tables.set { '"$nil"', '"$numeric"', '"shared"', '"originals"' }
local SIDES = 3 -- the base, ours and theirs

---@return any
local function member(node, key)
  return type(node) == "table" and node.values[key] or nil
end

---@return any[]
local function keys_of(node)
  return type(node) == "table" and node.keys or NONE
end

-- A save sorts its keys.
local function set(node, key, value)
  node.values[key] = value
  node.keys = tables.sorted_keys(node.values)
  return value
end

---@return any[]
local function members(nodes, key)
  return { member(nodes[1], key), member(nodes[2], key), (member(nodes[3], key)) }
end

local function all_keys(nodes)
  local keys = {}
  for side = 1, SIDES do
    tables.assign(keys, tables.set(keys_of(nodes[side])))
  end
  return keys
end

local function is_object(node)
  return type(node) == "table" and node.kind == "object"
end

-- Whether `new` lacks a member of `old` or has another version; with `wholly`, whether it differs
-- at all. Shared tables are passed over, which ends any loop.
local function differs(old, new, wholly)
  if type(old) ~= "table" or type(new) ~= "table" then
    return not new or wholly and old ~= new
  elseif old.places > 1 or not (wholly or is_object(old)) then
    return false
  end
  for _, key in ipairs(old.keys) do
    if (wholly or not NOTES[key]) and differs(old.values[key], new.values[key], wholly) then
      return true
    end
  end
  local version, later = member(old, VERSION), member(new, VERSION)
  return wholly and #old.keys ~= #new.keys or later and differs(version, later, true) or false
end

local function align(nodes)
  for side = 1, SIDES do
    local removed = member(nodes[side], REMOVED)
    for _, key in ipairs(type(removed) == "table" and removed.values or NONE) do
      set(nodes[side], type(key) == "string" and key or REMOVED, GONE)
      set(nodes[side], REMOVED, nil)
    end
  end
  for key in pairs(all_keys(nodes)) do
    local inner, has_patch = members(nodes, key), false
    for side = 1, SIDES do
      has_patch = has_patch or member(inner[side], DIFF) and inner[side].places == 1
    end
    for side = 1, has_patch and SIDES or 0 do
      if nodes[side] and not inner[side] then
        inner[side] = set(nodes[side], key, graph.node("object"))
        set(inner[side], DIFF, "true")
      end
      inner[side] = member(inner[side], DIFF) and inner[side] or nil
    end
    if has_patch then
      align(inner)
    end
  end
end

-- By side, the prefabs that its objects have: true if it has added or changed one of those.
local function prefabs_in_use(objects)
  local used = { {}, {}, {} }
  for id in pairs(all_keys(objects)) do
    local object = members(objects, id)
    for side = 1, SIDES do
      local name = member(object[side], PREFAB)
      if name then
        used[side][name] = used[side][name] or differs(object[side], object[1], true)
      end
    end
  end
  return used
end

local function prepare_scene(scenes, conflict, dropped)
  local objects, lists = members(scenes, OBJECTS), members(scenes, PREFABS)
  local used = prefabs_in_use(objects)
  for side = 1, SIDES do
    lists[side] = is_object(lists[side]) and lists[side]
      or set(scenes[side], PREFABS, graph.node("object"))
  end
  for name in pairs(all_keys(lists)) do
    local template, is_reshaped, unused = members(lists, name), {}, {}
    for side = 2, SIDES do -- a save has only the templates that it uses
      unused[#unused + 1] = used[side][name] == nil and not template[side] and side or nil
      is_reshaped[side] = template[1] and differs(template[1], template[side])
        or not template[1] and used[1][name] ~= nil and template[side] ~= nil
    end
    if #unused == 1 and template[1] then
      local side = unused[1]
      table.insert(dropped[side], { list = lists[side], name = name, template = template[1] })
    elseif
      not unused[1]
      and is_reshaped[2] ~= is_reshaped[3]
      and used[is_reshaped[2] and 3 or 2][name]
    then
      conflict(scenes[2], name)
    end
  end
  for id in pairs(all_keys(objects)) do
    local object = members(objects, id)
    for side = 1, SIDES do
      object[side] = is_object(object[side]) and member(object[side], PREFAB) and object[side]
        or nil
    end
    align(object)
  end
end

local function templates_in(nodes)
  local found = {}
  for _, node in ipairs(nodes) do
    for _, name in ipairs(keys_of(node.values[PREFABS])) do
      local template = member(node.values[PREFABS], name)
      found[#found + 1] = is_object(template) and template or nil
    end
  end
  return found
end

-- The table at the same place in another graph.
local function counterpart(node, root)
  local keys = {}
  while node.parent do
    keys[#keys + 1], node = node.key, node.parent
  end
  for i = #keys, 1, -1 do
    root = member(root, keys[i])
  end
  return root
end

-- Rewrites the three graphs, if they have any overrides. `conflict` is told of a template that one
-- side has reshaped, where the other has overrides for the old shape.
---@param graphs moonstow.cli.Graph[] The base, ours and theirs.
---@param conflict fun(scene: moonstow.cli.Node, prefab: string)
---@return table[][]? dropped By side, the base's templates that only the other side still uses.
function overrides.prepare(graphs, conflict)
  local found, dropped = {}, { {}, {}, {} }
  for _, side in ipairs(graphs) do
    for _, node in ipairs(side.nodes) do
      local scenes = {}
      for i = 1, node.values[PREFABS] and SIDES or 0 do
        local scene = counterpart(node, graphs[i].root)
        scenes[#scenes + 1] = is_object(member(scene, OBJECTS)) and scene or nil
      end
      found[scenes[1] or false] = scenes[SIDES] and scenes or found[scenes[1] or false]
    end
  end
  for _, scenes in pairs(found) do
    prepare_scene(scenes, conflict, dropped)
  end
  for i = 1, next(found) and SIDES or 0 do
    originals.spread(templates_in(graph.relink(graphs[i]).nodes))
    graphs[i] = graph.relink(graphs[i])
  end
  return next(found) and dropped
end

-- Has each table of the base in or under `root` that the side lacks count as one it left alone.
local function put_back(root, copies)
  local queue = { root }
  for _, node in ipairs(queue) do
    if type(node) == "table" and not copies[node] then
      copies[node] = node
      for _, key in ipairs(node.keys) do
        queue[#queue + 1] = node.values[key]
      end
    end
  end
end

-- Gives each side the templates that it dropped, and their originals. The sides must be matched
-- with the base by now, so that a table which the side still has stays one table.
---@param graphs moonstow.cli.Graph[]
---@param dropped table[][]
---@param merger moonstow.cli.Merger
function overrides.restore(graphs, dropped, merger)
  local templates = {}
  for side = 1, SIDES do
    templates[side] = templates_in(graphs[side].nodes)
  end
  local lists = originals.key_entries(templates, function(value)
    return merger:identity(value)
  end)
  for side, copies in pairs { [2] = merger.ours.copy, [3] = merger.theirs.copy } do
    for _, place in ipairs(dropped[side]) do
      put_back(set(place.list, place.name, place.template), copies)
    end
    for name, entry in pairs(lists[1].values) do
      if copies[entry.values[1]] == entry.values[1] then
        put_back(entry, copies)
        graph.put(lists[side], name, entry)
      end
    end
  end
end

-- Gives the merge the form of a file again.
---@param merged moonstow.cli.Graph
function overrides.finish(merged)
  originals.gather(merged, templates_in(merged.nodes))
  for i = #merged.nodes, 1, -1 do
    local node, removed = merged.nodes[i], graph.node("array")
    for _, key in ipairs(is_object(node) and keys_of(node) or NONE) do
      local value = node.values[key]
      if value == GONE then
        graph.put(removed, #removed.keys + 1, key)
      end
      local is_empty = #keys_of(value) == (key == PREFABS and 0 or member(value, DIFF) and 1)
      if value == GONE or is_empty then
        set(node, key, nil)
      end
    end
    if removed.keys[1] and (node.values[DIFF] or node.values[PREFAB]) then
      set(node, REMOVED, removed)
    end
  end
  graph.relink(merged)
end

return overrides
