-- The templates that a scene's `prefab` gives. A save captures each as one more object of the
-- scene, so that the same rules store it and its instances.
local attaching = require "moonstow.scene.attaching"
local errors = require "moonstow.base.errors"
local kept_save = require "moonstow.unknown.kept_save"
local membership = require "moonstow.scene.membership"
local native = require "moonstow.native"
local scene = require "moonstow.scene"
local tables = require "moonstow.base.tables"

-- A template, in the form of a scene's record.
---@class moonstow.TemplateRecord: moonstow.ObjectOptions
---@field components moonstow.Components
---@field scene moonstow.Scene
---@field example? table One of its objects, live or as plain data: its components by key.
---@field abridge? fun(component: any, key: string): any Gives what to capture in its place.

local templates = {}

local NONE = tables.NONE
local MAX_DEPTH = 32
local PREFIX = "$$prefab:" -- no object's id starts with `$`, and two make it no marker

-- The member of a template among the objects that has its originals. A capture puts the template's
-- place in the session's `templates_saved` there, by which the save finds them.
templates.ORIGINALS = "(originals)"

-- The id by which a template refers to its own parts.
---@param name string
---@return string
function templates.id_of(name)
  return PREFIX .. name
end

-- The prefab's name, if the value is such an id.
---@param value any
---@return string?
function templates.name_of(value)
  return type(value) == "string" and value:sub(1, #PREFIX) == PREFIX and value:sub(#PREFIX + 1)
    or nil
end

---@param target moonstow.Scene
---@param name string
---@return moonstow.TemplateRecord?
function templates.ask(target, name)
  local components, given = target.prefab(name)
  local err = components and membership.components_error(components)
  if err then
    error(("what `prefab` gave for '%s' is wrong: %s"):format(name, err), 0)
  end
  local object = type(given) == "table" and given.object or nil
  local identities = target.scene_index.identities
  if object and identities then -- so that a copy of its handle finds it
    object = identities:member(object) or object
    identities:note(object, true)
  end
  return components and { components = components, object = object, prefab = name, scene = target }
    or nil
end

-- Raises if an object has a component of its template, which a load would change.
---@param template moonstow.TemplateRecord
function templates.check_apart(template)
  local target = template.scene
  for _, component in next, template.components do
    local id = target.ids[component]
    if id and target.records[id].prefab == template.prefab then
      local format = "the object %s has a component of the template '%s' itself; give it a copy"
      errors.raise_from(nil, nil, format, scene.label(target, id), template.prefab)
    end
  end
end

-- Has the save store a reference to a part of the template as one to the template's id.
local function note_part(compiler, session, template, part)
  local identities = compiler.settings.scene_index.identities
  local identity = identities and identities:of(part)
  if identity then
    session.canonical = session.canonical or {}
    session.canonical[identity] = session.canonical[identity] or part
  end
  session.template_of[part] = template
  compiler.settings.names:add(part)
end

local function scanned_path(names, value)
  local scan = type(value) == "table" and names:entry(value) ---@type any
  local can_copy = scan and not rawget(native.metatable(value) or NONE, "__gc")
  return can_copy and scan.kind == "scan" and scan:path_to(scan.record:number(value))
end

-- A save stores a scanned table by its name, with which no object's copy could be compared. So the
-- save gets copies of the template's scanned tables: those that the example has copies of, and
-- where the example has nothing, those that the scan named by a path through the template.
local function unnamed(names, original, example, copies, depth)
  local path = scanned_path(names, original)
  if not path or copies[original] or depth > MAX_DEPTH then
    return copies[original] or original
  end
  local copy = native.table_like(original)
  copies[original] = copy
  for key, value in next, original do
    local other, inner_path = rawget(example, key), scanned_path(names, value)
    local is_copied = inner_path and inner_path:sub(1, #path) == path
    if inner_path and type(other) == "table" then
      is_copied = not (names:entry(other) or rawget(other, "$resource") or rawget(other, "$anchor"))
    end
    other = type(other) == "table" and other or NONE
    copy[key] = is_copied and unnamed(names, value, other, copies, depth + 1) or value
  end
  native.set_metatable(copy, native.metatable(original))
  return copy
end

local function record_of(compiler, session, template)
  local components, copies = tables.raw_copy(template.components), {}
  for _, component in next, components do
    copies[component] = component -- within the others, it is a reference
  end
  for key, slot in pairs(attaching.slots_by_key(compiler, components)) do
    local component, example = components[slot], (template.example or NONE)[key]
    example, copies[component] = type(example) == "table" and example or NONE, nil
    components[slot] = unnamed(compiler.settings.names, component, example, copies, 1)
    copies[component] = component
    if template.abridge then
      components[slot] = template.abridge(components[slot], key)
    end
  end
  table.insert(session.templates_saved, template)
  local note = not session.only_templates and { [templates.ORIGINALS] = #session.templates_saved }
  return { components = components, prefab = template.prefab, unknown_data = note or nil }
end

-- By name, the template of each prefab that the scene's objects have, or false.
local function templates_in_use(compiler, target)
  local first_ids, found = {}, {}
  for _, object in pairs((target.unknown or NONE).objects or NONE) do
    if type(object["$prefab"]) == "string" then
      first_ids[object["$prefab"]] = false
    end
  end
  for id, record in pairs(target.records) do
    local name = record.prefab
    if name and (not first_ids[name] or id < first_ids[name]) then
      first_ids[name] = id
    end
  end
  for _, name in ipairs(tables.sorted_keys(first_ids)) do
    local template, first = templates.ask(target, name), target.records[first_ids[name]]
    if template and first then
      template.example = attaching.by_key(compiler, first.components)
    end
    found[name] = template or false
  end
  return found
end

-- The records that a save adds to those of the scene, by id.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param target moonstow.Scene
---@return table<string, table>
function templates.to_save(compiler, session, target)
  local records = {}
  session.template_of = session.template_of or {}
  session.templates_saved = session.templates_saved or {}
  local asked = session.only_templates and (session.only_templates[target] or NONE)
  for name, template in pairs(asked or templates_in_use(compiler, target)) do
    local kept = (target.kept_templates or NONE)[name]
    if template then
      templates.check_apart(template)
      for _, component in next, template.components do
        note_part(compiler, session, template, component)
      end
      if template.object then
        note_part(compiler, session, template, template.object)
      end
    end
    records[templates.id_of(name)] = template and record_of(compiler, session, template)
      or kept and { components = NONE, unknown_data = kept_save.copy(compiler, session, kept) }
      or nil
  end
  session.has_templates = session.has_templates or next(records) ~= nil
  return records
end

return templates
