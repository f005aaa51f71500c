-- Makes a file's objects whole, of today's templates and their overrides, before the load reads it.
local Folding = require "moonstow.prefabs.folding"
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local originals = require "moonstow.prefabs.originals"
local overrides_of = require "moonstow.prefabs.overrides"
local program_load = require "moonstow.program.load"
local rebase = require "moonstow.prefabs.rebase"
local runner = require "moonstow.base.runner"
local scenes = require "moonstow.prefabs.scenes"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

-- Today's edition of a template.
---@class moonstow.CurrentTemplate
---@field object table As plain data.
---@field live table<string, any> Its components, by key.
---@field parts table<table, moonstow.TemplatePart> Of all the scene's templates.

local prefab_load = {}

local NONE = tables.NONE

-- The live scene at the place of each stored one, in the target or in an anchor.
local function live_scenes(compiler, session, data, places)
  local found, anchored = {}, program_load.anchored_contents(compiler)
  local function visit(node, live)
    found[node] = compiler.settings.scene_index.scenes[live] and live or found[node]
    return type(live) == "table" and not found[node]
  end
  if session.target then
    stored.walk_beside(data, session.target, visit)
  end
  for node in pairs(next(anchored) and places or NONE) do
    local live = type(node["$anchor"]) == "string" and anchored[node["$anchor"]:match("^[^\n]*")]
    if live then
      stored.walk_beside(node, live, visit)
    end
  end
  return found
end

-- A load that starts over without folding does not ask again.
local function ask(session, target, number, name)
  local key = number .. ":" .. name
  if session.templates[key] == nil then
    session.templates[key] = target and target.prefab and templates.ask(target, name) or false
  end
  return session.templates[key]
end

-- Notes in the session what the scene's own load is to know of its prefabs.
---@param stored_scene moonstow.StoredScene
---@return table<string, moonstow.CurrentTemplate>, boolean? has_mark
local function ask_for_templates(compiler, session, stored_scene, target)
  local number = stored_scene.number
  local prefabs, current =
    { scene = target, live = {}, kept = {}, of_object = stored_scene.prefabs }, {}
  session.prefabs[number] = prefabs
  for _, name in ipairs(tables.sorted_keys(stored_scene.templates)) do
    local template = stored_scene.templates[name]
    local record = ask(session, target, number, name)
    if record then
      prefabs.live[name], record.example = record, template.object
    elseif not next(template.shared) then
      prefabs.kept[name] = template.object
    end
  end
  if not next(prefabs.live) then
    return current
  end
  local text = capture.text(compiler, target, number, prefabs.live)
  local objects, spares = capture.read(compiler, text, number), capture.read(compiler, text, number)
  local parts, spare_parts = {}, {}
  for _, name in ipairs(tables.sorted_keys(prefabs.live)) do
    local record = prefabs.live[name]
    local object, spare = objects[templates.id_of(name)], spares[templates.id_of(name)]
    local live = attaching.by_key(compiler, record.components)
    capture.parts(compiler, object, live, parts)
    capture.parts(compiler, spare, live, spare_parts)
    for key in pairs(live) do
      if object[key] == nil then -- it has no converter
        object[key] = record.example[key]
      end
    end
    current[name] = { object = object, live = live, parts = parts }
  end
  originals.remember(compiler, spares, spare_parts)
  return current, Folding.has_mark(text)
end

-- A live object may hold one of its template's objects where the file has another.
local function protect(compiler, session, template, live)
  stored.walk_beside(template.object, live, function(node, part)
    local is_own = not (template.shared[node] or node["$object"])
    session.template_parts[part] = is_own or nil
    compiler.settings.names:add(part)
    return is_own and type(part) == "table"
  end)
end

local function is_unchanged(old, current)
  if next(old.shared) then
    return false
  end
  local places = stored.walk(current.object)
  local changes = overrides_of(old, places)(templates.id_of(old.object["$prefab"]), current.object)
  changes["$prefab"] = nil
  return next(changes) == nil
end

-- Gives the text with whole objects, or nil if the work cannot be done on stand-ins.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param kind? moonstow.KindDescription The root's.
---@param folding? moonstow.Folding
---@return string?
function prefab_load.apply(compiler, session, data, kind, folding)
  local found, places = scenes.open(data, compiler.settings.limits.bytes)
  local targets, has_changed = live_scenes(compiler, session, data, places), false
  session.prefabs, session.lent, session.template_parts = {}, {}, {}
  session.resources, session.templates = session.resources or {}, session.templates or {}
  for _, stored_scene in ipairs(found) do
    local target = targets[stored_scene.data]
      or compiler.settings.scene_index:newest(function(candidate)
        return candidate.prefab
      end)
    local has_mark
    stored_scene.is_in_place = targets[stored_scene.data] ~= nil
    stored_scene.current, has_mark = ask_for_templates(compiler, session, stored_scene, target)
    if folding and has_mark then
      return nil
    elseif folding then
      folding:extend(stored_scene.prefabs)
    end
    for name, current in pairs(stored_scene.current) do
      has_changed = has_changed or not is_unchanged(stored_scene.templates[name], current)
    end
  end
  if has_changed and not rebase(compiler, session, data, kind, found, folding) then
    return nil
  end
  for _, stored_scene in ipairs(found) do
    for name, current in pairs(stored_scene.current) do
      protect(compiler, session, stored_scene.templates[name], current.live)
    end
    if not has_changed then
      scenes.make_whole(stored_scene)
    end
  end
  local text, err, details = runner.write_plain(compiler.runner, "data", data)
  if folding then
    text = text and folding:unfold(text, compiler.settings.limits.bytes)
  elseif details then
    errors.raise(details.code, "%s", err)
  end
  if text then
    session.from, session.source = 0, session.source and "the whole objects of " .. session.source
  end
  return text
end

-- A fault in the file is left to the unfolded text, which can say where it is.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param kind? moonstow.KindDescription
---@param groups userdata
---@param folded string
---@return string?
function prefab_load.apply_folded(compiler, session, kind, groups, folded)
  local request = { strict = true, keeps_digits = true, from = session.from }
  local warnings = #session.warnings
  local data = native.read(compiler.runner, request, nil, "data", nil, folded, true)
  local text = data and prefab_load.apply(compiler, session, data, kind, Folding.new(groups))
  while not text and #session.warnings > warnings do -- the load starts over
    table.remove(session.warnings)
  end
  return text
end

return prefab_load
