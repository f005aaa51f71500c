-- Moves a file's objects from its own templates to today's. Whole objects are migrated along with
-- their templates, and what then differs between the two is put over today's template.
local Template = require "moonstow.prefabs.template"
local component_keys = require "moonstow.base.component_keys"
local hooks_for_versions = require "moonstow.versions.hooks"
local overrides_of = require "moonstow.prefabs.overrides"
local scenes = require "moonstow.prefabs.scenes"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

local NONE = tables.NONE

local function rename(holder, old, new)
  if holder[old] ~= nil and holder[new] == nil then
    holder[old], holder[new] = nil, holder[old]
  end
end

-- Gives types and fields the names that they have in today's templates.
local function update_names(registry, found, owners)
  for instance, owner in pairs(owners) do
    if type(instance["$type"]) == "string" then
      instance["$type"] = registry:current_name(instance["$type"])
    end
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

-- Leaves the objects whole. Gives each instance's definition.
local function migrate(compiler, session, data, kind, found)
  for _, scene in ipairs(found) do
    scenes.expand(scene)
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

-- Replaces each table that `replacement_of` gives another for, and does not go into that.
local function replace(root, replacement_of)
  local is_new = {}
  stored.walk(root, function(node)
    for key, value in next, is_new[node] and NONE or node do
      local replacement = type(value) == "table" and replacement_of(value)
      if replacement then
        node[key], is_new[replacement] = replacement, true
      end
    end
    return not is_new[node]
  end)
end

-- Today's template, which holds the tables that the old one shared with its objects. Of those that
-- are not the game's state, `successors` gains today's: the live one's name, or else its data.
local function edition_of(session, old, current, state, successors)
  local lives, predecessors = {}, {}
  stored.walk_beside(old.object, current.live, function(node, live)
    lives[node] = live
    return next(old.shared) ~= nil and not old.shared[node]
  end)
  stored.walk_beside(old.object, current.object, function(node, later)
    if old.shared[node] then
      predecessors[later] = node
      if not holds_state(node, state) then
        successors[node] = lives[node] and "template:" .. #session.lent + 1 or later
      end
      if lives[node] and successors[node] then
        table.insert(session.lent, successors[node])
        session.lent[successors[node]], session.resources[successors[node]] = true, lives[node]
      end
    end
    return not old.shared[node]
  end)
  replace(current.object, function(node)
    return predecessors[node]
  end)
  return Template.new(current.object, old.shared)
end

-- Leaves every object whole, and today's templates in each scene's `templates`.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param kind? moonstow.KindDescription The root's.
---@param found moonstow.StoredScene[]
return function(compiler, session, data, kind, found)
  local owners = migrate(compiler, session, data, kind, found)
  local places, successors = stored.walk(data), {}
  local state = stored.walk(data, function(node)
    return not node["$prefab"]
  end)
  for _, scene in ipairs(found) do
    local makers = {}
    for name, current in pairs(scene.current) do
      local old = scene.templates[name]
      local template = edition_of(session, old, current, state, successors)
      local overrides = overrides_of(old, places, { template = template, owners = owners })
      scene.templates[name], makers[name] =
        template, function(id, object)
          return template:instantiate(id, overrides(id, object))
        end
    end
    scenes.convert(scene, makers)
  end
  replace(next(successors) and data, function(node)
    local successor = successors[node]
    return type(successor) == "string" and { ["$resource"] = successor } or successor
  end)
end
