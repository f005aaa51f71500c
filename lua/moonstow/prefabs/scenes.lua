-- The two forms of a scene in plain data. A file has its templates in `$prefabs`, and only the
-- overrides of their objects. A capture and a migration have every object whole, and the templates
-- among them.
local Template = require "moonstow.prefabs.template"
local errors = require "moonstow.base.errors"
local overrides_of = require "moonstow.prefabs.overrides"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"
local unknown = require "moonstow.base.unknown"
local wording = require "moonstow.base.wording"

-- A scene whose templates have been taken out of its data.
---@class moonstow.StoredScene
---@field data table
---@field number number By which references name it.
---@field objects table<string, table>
---@field templates table<string, moonstow.Template> By the prefab's name.
---@field prefabs table<string, string> By id, that of each object that has overrides.
---@field originals table<string, table<table, table|true>> By the prefab's name; a save makes one.
---@field is_in_place? boolean The load's target has a scene at its place.
---@field current table<string, moonstow.CurrentTemplate> Today's, once a load has asked for them.

local next, type = next, type

local scenes = {}

local NONE, ORIGINALS = tables.NONE, templates.ORIGINALS
local REFERS_TO_TEMPLATE = "something refers to a part of the template '%s', and not to an "
  .. "object's copy of that; a load could not find it"

---@return any
local function prefab_of(object)
  return type(object) == "table" and object["$prefab"] or false
end

-- Replaces each object with what the function for its prefab makes of it, if there is one.
---@param scene { objects: table<string, table> }
---@param makers table<string, fun(id: string, object: table): table>
function scenes.convert(scene, makers)
  for id, object in next, scene.objects do
    local make = makers[prefab_of(object)]
    if make then
      scene.objects[id] = make(id, object)
    end
  end
end

-- The tables of the data that are not only in objects that have a prefab.
---@param data any
---@return table<table, any>
function scenes.state_in(data)
  return stored.walk(data, function(node)
    return not node["$prefab"]
  end)
end

-- Joins what templates have for their originals, which is one table unless a file was edited.
---@param notes any[]
---@return table<table, table|true>
function scenes.join_originals(notes)
  local originals, seen = {}, {}
  for _, note in ipairs(notes) do
    if type(note) == "table" and not seen[note] then
      seen[note] = true
      for node, was in next, note do
        originals[node] = type(node) == "table" and (type(was) == "table" and was or true) or nil
      end
    end
  end
  return originals
end

-- Takes from a template among the objects what `expand`, or a capture, has put there.
---@param template table
---@return any note
function scenes.take_note(template)
  local note = template[ORIGINALS]
  template[ORIGINALS] = nil
  return note
end

-- ---- From a file's form

---@return any name, moonstow.Template
local function read_template(key, entry)
  local name = type(key) == "string" and key:gsub("^%$%$", "$") ---@type any
  local is_sound = name
    and type(entry) == "table"
    and Template.is_record(entry.components)
    and type(entry.shared or NONE) == "table"
    and type(entry.originals or NONE) == "table"
  if not is_sound then
    local format = 'the marker "$prefabs" needs an object with "components" for \'%s\''
    errors.raise("ParseError", format, wording.shown(tostring(key)))
  end
  -- An edited file may share other tables too, and an object's update would then change them.
  local as_stored = Template.new(entry.components, entry.shared or NONE)
  local object = as_stored:instantiate(templates.id_of(name), { ["$prefab"] = name })
  return name, Template.new(object, as_stored.shared)
end

-- Takes the templates out. Also gives the set of the tables in the rest of the file.
---@param data any
---@param max_bytes integer Of the text, were every object whole.
---@return moonstow.StoredScene[], table<any, integer> places
function scenes.open(data, max_bytes)
  local found, size = {}, 0
  local places = stored.walk(data, function(node)
    local entries = node["$prefabs"]
    if entries == nil then
      return true
    elseif type(entries) ~= "table" or type(node.objects) ~= "table" then
      errors.raise("ParseError", 'the marker "$prefabs" must be an object, beside "objects"')
    end
    local scene = { data = node, objects = node.objects, templates = {}, prefabs = {} }
    scene.originals = {}
    scene.number = type(node.number) == "number" and node.number == node.number and node.number or 1
    for key, entry in pairs(entries) do
      local name, template = read_template(key, entry)
      scene.templates[name], scene.originals[name] = template, entry.originals
    end
    for id, object in next, scene.objects do
      local template = scene.templates[prefab_of(object)]
      if template then
        size, scene.prefabs[id] = size + template.size, object["$prefab"]
      end
    end
    found[#found + 1], node["$prefabs"] = scene, nil
    return true
  end)
  if size > max_bytes then
    local format = "with their templates, the objects are over the limit of %d bytes"
    errors.raise("LimitExceeded", format, max_bytes)
  end
  return found, places
end

---@param scene moonstow.StoredScene
function scenes.make_whole(scene)
  for id, name in pairs(scene.prefabs) do
    scene.objects[id] = scene.templates[name]:instantiate(id, scene.objects[id])
  end
end

-- The same, and puts the templates among the objects, each with its originals for a migration.
---@param scene moonstow.StoredScene
function scenes.expand(scene)
  scenes.make_whole(scene)
  for name, template in pairs(scene.templates) do
    scene.objects[templates.id_of(name)] = template.object
    template.object[ORIGINALS] = scene.originals[name]
  end
end

-- ---- To a file's form

-- Takes the templates from among a scene's objects. Gives them by name, if there are any.
local function take_templates(objects)
  local by_id, by_name = {}, {}
  for id, object in next, objects do
    if type(prefab_of(object)) == "string" and templates.name_of(id) then
      by_id[id], objects[id] = object, nil
    end
  end
  for _, id in ipairs(tables.sorted_keys(by_id)) do
    by_name[by_id[id]["$prefab"]] = by_id[id] -- a migration may have renamed it
  end
  return next(by_name) and by_name
end

-- The tables of a template that the rest of the file holds too, unless most objects have copies
-- that are not play's doing. `note` is the capture's.
local function shared_tables(template, note, objects, places, given)
  local shared, votes, folding = {}, nil, given.folding
  local function count_votes()
    votes = {}
    for id, object in next, objects do
      local ids = folding and folding:ids_for(id)
      local weight = ids and #ids or 1
      stored.walk_beside(template, object, function(node, other)
        votes[node] = (votes[node] or 0) + (node == other and weight or -weight)
        return node ~= other
      end)
    end
    return votes
  end
  local function is_shared(node)
    return ((votes or count_votes())[node] or 0) >= 0
      or given.is_from_spawn and given.is_from_spawn(note, template, node)
  end
  stored.walk(template, function(node)
    if node["$anchor"] or places[node] and is_shared(node) then
      shared[node] = true
    end
    return not shared[node]
  end)
  return shared
end

-- Gives the scene's `$prefabs`, if any. `sharers` gains the templates that share tables.
local function shrink(scene, by_name, places, given, sharers)
  local users, makers, entries = {}, {}, {}
  for id, object in next, scene.objects do
    local name = prefab_of(object)
    if by_name[name] then
      users[name] = users[name] or {}
      users[name][id] = object
    end
  end
  for _, name in ipairs(tables.sorted_keys(users)) do
    local note = scenes.take_note(by_name[name])
    local shared = shared_tables(by_name[name], note, users[name], places, given)
    local template = Template.new(by_name[name], shared)
    local components = template:instantiate(templates.id_of(name), { ["$removed"] = { "$prefab" } })
    makers[name] = overrides_of(template, places)
    local entry = { components = components, shared = next(shared) and shared }
    entries[unknown.stored_key(name)] = entry
    sharers[#sharers + 1] = entry.shared and { entry = entry, note = note, object = by_name[name] }
  end
  scenes.convert(scene, makers)
  return next(entries) and entries
end

-- All templates of a file have the same `originals`, so that it is stored once.
local function add_originals(sharers, given)
  local notes = {}
  for _, sharer in ipairs(sharers) do
    notes[#notes + 1] = sharer.note
  end
  local originals = sharers[1] and given.originals_of and given.originals_of(sharers)
    or scenes.join_originals(notes)
  for _, sharer in ipairs(sharers) do
    sharer.entry.originals = next(originals) and originals
  end
end

-- What a save knows, and a migration does not.
---@class moonstow.Shrinking
---@field folding? moonstow.Folding If the data has stand-ins.
---@field is_from_spawn? fun(note: any, template: table, part: table): any If `spawn` shares it.
---@field originals_of? fun(sharers: { entry: table, note: any, object: table }[]): table

-- Gives every scene in the data a file's form.
---@param data any
---@param given? moonstow.Shrinking
---@return any data
function scenes.shrink(data, given)
  local found, strings = {}, {}
  local places = stored.walk(data, function(node)
    found[node] = type(node.objects) == "table" and take_templates(node.objects) or nil
    for _, value in next, node do
      if type(value) == "string" then
        strings[value] = true
      end
    end
    return true
  end)
  local sharers, entries = {}, {}
  for node, by_name in pairs(found) do
    for _, name in ipairs(tables.sorted_keys(by_name)) do
      if strings[templates.id_of(name)] then
        errors.raise("SerializationFailed", REFERS_TO_TEMPLATE, name)
      end
    end
    entries[node] = shrink(node, by_name, places, given or NONE, sharers)
  end
  add_originals(sharers, given or NONE)
  for node in pairs(found) do
    node["$prefabs"] = entries[node]
  end
  return data
end

return scenes
