-- Moves a file's objects from its own templates to today's. Whole objects are migrated along with
-- their templates, and then take the edits that lead from those to today's.
local Template = require "moonstow.prefabs.template"
local component_keys = require "moonstow.base.component_keys"
local hooks_for_versions = require "moonstow.versions.hooks"
local lend = require "moonstow.prefabs.sharers"
local mend_references = require "moonstow.prefabs.references"
local migration = require "moonstow.versions.migrate"
local name_lent = require "moonstow.prefabs.naming"
local open = require "moonstow.objects.open"
local scenes = require "moonstow.prefabs.scenes"
local sharing = require "moonstow.prefabs.sharing"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"
local updater = require "moonstow.prefabs.update"

local NONE = tables.NONE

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

-- Leaves the objects whole. Gives each instance's definition and the file's originals, or nil if a
-- stand-in would have to be migrated: a step may do anything with a value.
local function migrate(compiler, session, data, kind, found, folding)
  for _, scene in ipairs(found) do
    scenes.expand(scene)
  end
  if folding and session.may_be_outdated and migration.is_needed(compiler, data, kind) then
    return nil
  end
  local owners = hooks_for_versions.migrate_in_place(compiler, session, data, kind)
  update_names(compiler.registry, found, owners)
  local notes = {}
  for _, scene in ipairs(found) do
    for name, old in pairs(scene.templates) do
      scene.objects[templates.id_of(name)] = nil
      notes[#notes + 1] = scenes.take_note(old.object)
      scene.templates[name] = Template.new(old.object, old.shared)
    end
  end
  return owners, scenes.join_originals(notes)
end

-- Gives the tables that the game holds, along with all that is not one object's own.
local function find_outside(data, places, found)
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
  return outside
end

local function list_sharers(session, found, folding)
  local all = {}
  for _, scene in ipairs(found) do
    local examples = sharing.examples(session, scene, folding)
    for _, name in ipairs(tables.sorted_keys(scene.current)) do
      all[#all + 1] = {
        scene = scene,
        target = session.prefabs[scene.number].scene,
        name = name,
        old = scene.templates[name],
        current = scene.current[name],
        examples = examples,
      }
    end
  end
  return all
end

-- Leaves every object whole, and today's templates in each scene's `templates`.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param kind? moonstow.KindDescription The root's.
---@param found moonstow.StoredScene[]
---@param folding? moonstow.Folding
---@return boolean done False if the work cannot be done on stand-ins.
return function(compiler, session, data, kind, found, folding)
  local owners, originals = migrate(compiler, session, data, kind, found, folding)
  if not (owners and originals) then
    return false
  end
  local places, before, makers = stored.walk(data), {}, {}
  local facts = { owners = owners, places = places, state = scenes.state_in(data), kept = {} }
  facts.outside = find_outside(data, places, found)
  local all = list_sharers(session, found, folding)
  local lent = lend(compiler, all, originals, facts)
  for _, sharers in ipairs(all) do
    local scene, today = sharers.scene, Template.new(sharers.current.object, sharers.lent)
    local update = updater(sharers.old, today, sharers.lent, facts)
    scene.templates[sharers.name], makers[scene] = today, makers[scene] or {}
    makers[scene][sharers.name] = function(id, object)
      before[object] = tables.copy(object)
      update(id, object)
      return object
    end
  end
  for _, scene in ipairs(found) do
    scenes.convert(scene, makers[scene] or NONE)
  end
  local is_mended = mend_references(compiler, session, data, found, before, folding)
  name_lent(compiler, session, data, lent)
  return is_mended
end
