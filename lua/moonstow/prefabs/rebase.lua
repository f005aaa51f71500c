-- Moves a file's objects from its own templates to today's. Whole objects are migrated along with
-- their templates, and then take the edits that lead from those to today's.
local Template = require "moonstow.prefabs.template"
local component_keys = require "moonstow.base.component_keys"
local hooks_for_versions = require "moonstow.versions.hooks"
local loans_of = require "moonstow.prefabs.lending"
local mend_references = require "moonstow.prefabs.references"
local migration = require "moonstow.versions.migrate"
local open = require "moonstow.objects.open"
local scenes = require "moonstow.prefabs.scenes"
local sessions = require "moonstow.base.sessions"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"
local updater = require "moonstow.prefabs.update"
local wording = require "moonstow.base.wording"

local NONE = tables.NONE
local DIFFERS = "the template '%s' shares the table at %s with its objects, and the save has other "
  .. "contents for it; they get today's. If play changes it, anchor it or save it with the scene"

local function rename(holder, old, new)
  if holder[old] ~= nil and holder[new] == nil then
    holder[old], holder[new] = nil, holder[old]
  end
end

-- Gives types and members the names that they have in today's templates.
local function update_names(registry, found, owners)
  for instance, owner in pairs(owners) do
    if type(instance["$type"]) == "string" then
      instance["$type"] = registry:current_name(instance["$type"])
    end
    open.rename(instance, owner.renamed or NONE)
    for _, field in ipairs(owner.fields or NONE) do
      for _, former in ipairs(field.was or NONE) do
        rename(instance, former.name, former.convert and former.name or field.name)
      end
    end
  end
  local current_keys = {}
  for _, scene in ipairs(found) do
    for _, object in pairs(scene.objects) do
      for _, key in ipairs(Template.is_record(object) and tables.sorted_keys(object) or NONE) do
        if not current_keys[key] then
          local name, suffix = component_keys.split(key)
          current_keys[key] = registry:current_name(name) .. suffix
        end
        rename(object, key, current_keys[key])
      end
    end
  end
end

-- Leaves the objects whole. Gives each instance's definition, or nil if a stand-in would have to be
-- migrated: a step may do anything with a value.
local function migrate(compiler, session, data, kind, found, folding)
  for _, scene in ipairs(found) do
    scenes.expand(scene)
  end
  if folding and session.may_be_outdated and migration.is_needed(compiler, data, kind) then
    return nil
  end
  local owners = hooks_for_versions.migrate_in_place(compiler, session, data, kind)
  update_names(compiler.registry, found, owners)
  for _, scene in ipairs(found) do
    for name, old in pairs(scene.templates) do
      scene.objects[templates.id_of(name)] = nil
      scene.templates[name] = Template.new(old.object, old.shared)
    end
  end
  return owners
end

-- Whether a table is, or holds, an anchor or one of `state`.
local function holds_state(root, state)
  local holds = false
  stored.walk(root, function(node)
    holds = holds or state[node] or node["$anchor"]
    return not holds
  end)
  return holds
end

-- Gives the tables that the game holds, and then those along with all that is not one object's own.
local function find_outside(data, places, found)
  local state = stored.walk(data, function(node)
    return not node["$prefab"]
  end)
  local outside, holders = {}, {}
  local function add(node)
    local is_new = not (outside[node] or node["$prefab"])
    outside[node] = is_new or outside[node]
    return is_new
  end
  stored.walk(data, add)
  for _, scene in ipairs(found) do
    for _, template in pairs(scene.templates) do
      stored.walk(template.shared, add)
    end
  end
  local has_aliases = false
  for node, count in next, places do
    has_aliases = has_aliases or count > 1 and not outside[node]
  end
  for object in next, has_aliases and places or NONE do
    stored.walk(object["$prefab"] and object, function(node)
      if holders[node] and not outside[node] then
        stored.walk(node, add)
      end
      holders[node] = object
      return node == object or not (outside[node] or node["$prefab"])
    end)
  end
  return state, outside
end

-- Gives what objects hold in place of each of today's tables that they share. That is the saved
-- table if it is the game's state. Otherwise it is today's, by name if it is a live table, and
-- `successors` gains that for the saved one.
local function lend(session, name, old, current, state, successors)
  local lent, lives = {}, {}
  stored.walk_beside(current.object, current.live, function(node, live)
    lives[node] = live
    return next(old.shared) ~= nil
  end)
  for _, loan in ipairs(loans_of(old, current.object)) do
    local later = loan.match or loan.at_place
    if later and holds_state(loan.saved, state) then
      lent[later] = loan.saved
    elseif later then
      lent[later] = later
      if lives[later] then
        local resource = "template:" .. #session.lent + 1
        table.insert(session.lent, resource)
        session.lent[resource], session.resources[resource] = true, lives[later]
        successors[later] = resource
      end
      successors[loan.saved] = loan.match and (successors[later] or later) or successors[loan.saved]
      if not loan.is_exact then
        local warning = DIFFERS:format(wording.shown(name), wording.shown(loan.path:sub(2)))
        sessions.append(session, "warnings", warning)
      end
    end
  end
  return lent
end

local function replace(data, successors)
  local function successor_of(value)
    local successor = successors[value]
    return type(successor) == "string" and { ["$resource"] = successor } or successor or value
  end
  stored.walk(data, function(node)
    local keys = {}
    for key, value in next, node do
      node[key], keys[#keys + 1] = successor_of(value), successors[key] and key or nil
    end
    for _, key in ipairs(keys) do
      node[successor_of(key)], node[key] = node[key], nil
    end
    return true
  end)
end

-- Leaves every object whole, and today's templates in each scene's `templates`.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param kind? moonstow.KindDescription The root's.
---@param found moonstow.StoredScene[]
---@param folding? moonstow.Folding
---@return boolean done Not if it takes objects that are folded.
return function(compiler, session, data, kind, found, folding)
  local owners = migrate(compiler, session, data, kind, found, folding)
  if not owners then
    return false
  end
  local places, successors, before = stored.walk(data), {}, {}
  local state, outside = find_outside(data, places, found)
  local facts = { owners = owners, places = places, outside = outside }
  for _, scene in ipairs(found) do
    local makers = {}
    for _, name in ipairs(tables.sorted_keys(scene.current)) do
      local old, current = scene.templates[name], scene.current[name]
      local lent = lend(session, name, old, current, state, successors)
      scene.templates[name] = Template.new(current.object, lent)
      local update = updater(old, scene.templates[name], lent, facts)
      makers[name] = function(id, object)
        before[object] = tables.copy(object)
        update(id, object)
        return object
      end
    end
    scenes.convert(scene, makers)
  end
  local is_mended = mend_references(compiler, session, data, found, before, folding)
  replace(next(successors) and data, successors)
  return is_mended
end
