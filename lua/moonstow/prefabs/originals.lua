-- Play can change a table that a template shares with its objects. So the engine remembers each
-- part of a template as it first met it, as plain data: its *original*. What differs from that is
-- play's. A part that a save has met first has `false` for its original, and is all play's.
local Template = require "moonstow.prefabs.template"
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local likeness = require "moonstow.prefabs.likeness"
local sharing = require "moonstow.prefabs.sharing"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

local originals = {}

local NONE = tables.NONE

-- Takes over the data of templates whose parts may be new. A part that is not keeps its original.
---@param compiler moonstow.Compiler
---@param object table
---@param parts table<table, moonstow.TemplatePart>
function originals.remember(compiler, object, parts)
  local known, earlier = compiler.settings.scene_index.originals, {}
  for node, part in next, parts do
    earlier[node] = known[part.live] or nil
    if known[part.live] == nil then
      known[part.live] = node
    end
  end
  for node in next, next(earlier) and stored.walk(object) or NONE do
    for key, value in next, tables.raw_copy(node) do
      node[key] = nil
      node[earlier[key] or key] = earlier[value] or value
    end
  end
end

-- For a remembered part that more templates may have, so that `meet` need not read it again.
---@param compiler moonstow.Compiler
---@param part? moonstow.TemplatePart
function originals.expect(compiler, part)
  if part then
    compiler.settings.names:add(part.live)
  end
end

-- Gives false, with nothing remembered, if the example has a copy of a part that was not read: the
-- example may share tables within that.
local function meet(compiler, template, is_known)
  local index, name, copied = compiler.settings.scene_index, template.prefab, {}
  local object, parts, unread = capture.one(compiler, template, is_known)
  for node in next, sharing.compare(compiler, name, object, parts, template.example, copied) do
    index.shared_parts[parts[node].live][name] = sharing.FROM_SPAWN
  end
  for node in next, unread do
    if copied[node] then
      return false
    end
  end
  stored.walk(object, function(node)
    local is_met_again = parts[node] and index.originals[parts[node].live]
    if is_met_again then
      originals.expect(compiler, parts[node])
    end
    return not is_met_again
  end)
  originals.remember(compiler, object, parts)
  return true
end

-- For a scene's first object of a prefab.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param record moonstow.SceneRecord
function originals.meet(compiler, target, record)
  local function is_known(value)
    local settings = compiler.settings
    return settings.scene_index.originals[value] and not settings.names:entry(value)
  end
  local template = templates.ask(target, record.prefab --[[@as string]])
  if template then
    template.example = attaching.by_key(compiler, record.components)
    if not meet(compiler, template, is_known) then
      meet(compiler, template, function() end)
    end
  end
end

-- Gives the function that copies an original into a graph that has the parts as `nodes`.
local function copier(nodes)
  local copies = {}
  return function(root)
    local result = setmetatable({}, getmetatable(root))
    local queue = { { root, result } }
    local function copy_of(original)
      if type(original) == "table" and not (nodes[original] or copies[original]) then
        copies[original] = setmetatable({}, getmetatable(original))
        queue[#queue + 1] = { original, copies[original] }
      end
      return nodes[original] or copies[original] or original
    end
    for _, pair in ipairs(queue) do
      for key, value in next, pair[1] do
        pair[2][copy_of(key)] = copy_of(value)
      end
    end
    return result
  end
end

-- Leaves `was` with the node's own markers, and with its very members where those are equal.
local function has_changed(node, was, parts)
  for marker in next, stored.IDENTITY do
    was[marker] = node[marker]
  end
  local is_changed = likeness.differences(node, was) > 0
  for key, inner in next, node do
    local other = was[key]
    if type(inner) == "table" and type(other) == "table" and inner ~= other then
      local is_same = not (parts[inner] or parts[other]) and likeness.is_equal(inner, other)
      was[key] = is_same and not Template.is_spelling(inner) and inner or other
      is_changed = is_changed or not is_same
    end
  end
  return is_changed
end

-- For each table in or under one of `roots` that play has changed, a table of the same graph with
-- what it held.
---@param compiler moonstow.Compiler
---@param parts table<table, moonstow.TemplatePart>
---@param roots table<table, any>
---@param state table<table, any> The tables to pass over.
---@return table<table, table>
function originals.of_changed(compiler, parts, roots, state)
  local known, nodes, changed = compiler.settings.scene_index.originals, {}, {}
  for node, part in next, parts do
    if known[part.live] then
      nodes[known[part.live]] = node
    end
  end
  local copy = copier(nodes)
  stored.walk(roots, function(node)
    local part = not state[node] and parts[node]
    local type_name = part and (part.definition or NONE).type or nil
    if part and known[part.live] and type_name ~= "Scene" then
      local was = copy(known[part.live])
      changed[node] = has_changed(node, was, parts) and was or nil
      was["$type"] = was["$type"] or type_name -- for its migrations
    end
    return node == roots or part
  end)
  return changed
end

-- What a file has: the same, and true for each root that has no original and for such parts within
-- it. Those never get one, or a load would take what play has put in them for the template's own.
---@param compiler moonstow.Compiler
---@param parts table<table, moonstow.TemplatePart>
---@param shared table<table, any>
---@param state table<table, any> The game's own tables, to which a load gives their saved contents.
---@return table<table, table|true>
function originals.to_save(compiler, parts, shared, state)
  local known = compiler.settings.scene_index.originals
  local saved = originals.of_changed(compiler, parts, shared, state) ---@type table<table, any>
  stored.walk(shared, function(node)
    local part = parts[node]
    local is_unknown = part and not known[part.live] or not part and shared[node]
    if is_unknown and not (state[node] or node["$anchor"]) then
      saved[node] = true
      if part then
        known[part.live] = false
      end
    end
    return node == shared or saved[node] == true
  end)
  return saved
end

return originals
