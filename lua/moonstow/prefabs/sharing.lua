-- Finds out which parts of today's template its objects hold themselves, and of which they have
-- copies. Only an object that `spawn` has made can tell for sure.
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local membership = require "moonstow.scene.membership"
local scene_load = require "moonstow.scene.load"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

---@alias moonstow.Examples { [integer]: string, are_new?: true } Ids; new if the load spawned them.

local sharing = {}

-- In `shared_parts`: a scene's first object held the part, so it was not play that gave it that.
sharing.FROM_SPAWN = "spawn"

local NONE = tables.NONE
local MAX_EXAMPLES = 16 -- several, since play may have given one a table of its own

-- Notes the parts that an object shares in the engine, and those that it has copies of in `copied`.
-- A table that a template used to share is no copy.
---@param compiler moonstow.Compiler
---@param name string
---@param object table The template as plain data.
---@param parts table<table, moonstow.TemplatePart>
---@param example table<string, any> The object's components, by key.
---@param copied table<table, true>
---@return table<table, true> held The parts that the object shares.
function sharing.compare(compiler, name, object, parts, example, copied)
  local shared = compiler.settings.scene_index.shared_parts
  local queue, beside, held = { object }, { [object] = example }, {}
  for _, holder in ipairs(queue) do
    for key, node in next, holder do
      local other = type(node) == "table" and capture.object_at(beside[holder], key)
      if other and parts[node] and rawequal(parts[node].live, other) then
        shared[other] = shared[other] or {}
        shared[other][name], held[node] = shared[other][name] or true, true
      elseif other and not (shared[other] or beside[node]) then
        queue[#queue + 1], beside[node], copied[node] =
          node, other, parts[node] and true or copied[node]
      end
    end
  end
  return held
end

local function list_examples(target)
  local by_prefab = {}
  for id, record in pairs(target.records) do
    local ids = by_prefab[record.prefab or false] or {}
    by_prefab[record.prefab or false], ids[#ids + 1] = ids, #ids < MAX_EXAMPLES and id or nil
  end
  return by_prefab
end

-- The ids of the file's objects, in the order in which a load spawns, and the prefab of each.
local function list_stored(stored_scene, folding)
  local prefabs = {}
  for id, object in next, stored_scene.objects do
    local is_object = type(id) == "string" and not id:find("^%$") and type(object) == "table"
    for _, own in ipairs(is_object and (folding and folding:ids_for(id) or { id }) or NONE) do
      prefabs[own] = type(object["$prefab"]) == "string" and object["$prefab"]
    end
  end
  return tables.sorted_keys(prefabs), prefabs
end

-- Gives the function that lists some live objects of a prefab. If the scene has none, that spawns
-- the file's objects ahead of the load, up to the first of them.
---@param session moonstow.Session
---@param stored_scene moonstow.StoredScene
---@param folding? moonstow.Folding
---@return fun(name: string): moonstow.Examples
function sharing.examples(session, stored_scene, folding)
  local load = session.prefabs[stored_scene.number]
  local by_prefab, ids, prefabs, at = nil, nil, NONE, 0
  return function(name)
    local target = assert(load.scene)
    by_prefab = by_prefab or list_examples(target)
    while not by_prefab[name] and stored_scene.is_in_place do
      if not ids then
        ids, prefabs = list_stored(stored_scene, folding)
      end
      at = at + 1
      local id = ids[at]
      if not id then
        break
      elseif not target.records[id] then
        scene_load.spawn_early(session, load, id, prefabs[id] or nil)
        by_prefab[prefabs[id]] = by_prefab[prefabs[id]] or { id, are_new = true }
      end
    end
    return by_prefab[name] or NONE
  end
end

-- Where no object has anything, `prefab` is asked again. If it makes its components anew, it is
-- taken to make them as `spawn` does.
local function compare_with_another(compiler, target, name, current, copied)
  local another = attaching.by_key(compiler, (templates.ask(target, name) or NONE).components or {})
  for key, component in pairs(current.live) do
    another[key] = not rawequal(another[key], component) and another[key] or nil
  end
  local parts = setmetatable({}, { __index = current.parts })
  for node in next, copied do
    parts[node] = false
  end
  sharing.compare(compiler, name, current.object, parts, another, copied)
end

-- Gives the outermost parts that objects share, and those that any of them has a copy of.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param name string
---@param current moonstow.CurrentTemplate
---@param examples moonstow.Examples
---@return table<table, true> roots, table<table, true> copied
function sharing.of(compiler, target, name, current, examples)
  local shared, copied = compiler.settings.scene_index.shared_parts, {}
  for _, id in ipairs(examples) do
    membership.refresh(target, id)
    local components = (target.records[id] or NONE).components or NONE
    local example = attaching.by_key(compiler, components)
    sharing.compare(compiler, name, current.object, current.parts, example, copied)
  end
  for node in next, examples.are_new and copied or NONE do -- `spawn` may have been reloaded
    (shared[current.parts[node].live] or {})[name] = nil
  end
  local function find_roots()
    local roots, is_known = {}, true
    stored.walk(current.object, function(node)
      local part = current.parts[node]
      roots[node] = part and (shared[part.live] or NONE)[name] and true
      is_known = is_known and (not part or roots[node] or copied[node])
      return not roots[node]
    end)
    return roots, is_known
  end
  local roots, is_known = find_roots()
  if not is_known then
    compare_with_another(compiler, target, name, current, copied)
    roots = find_roots()
  end
  return roots, copied
end

return sharing
