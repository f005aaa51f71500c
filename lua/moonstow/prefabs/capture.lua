-- Today's templates as plain data, and the live table that each table of that data was made of.
local SceneIndex = require "moonstow.scene.index"
local attaching = require "moonstow.scene.attaching"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local runner = require "moonstow.base.runner"
local scene = require "moonstow.scene"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

-- A table or an object within a template's components, which the template's objects could share.
---@class moonstow.TemplatePart
---@field live any
---@field kind moonstow.Kind Of its place.
---@field definition? moonstow.Definition
---@field is_guessed? boolean It has the key of something that its component's `write` gave.

local capture = {}

local NONE = tables.NONE
local NAMING = tables.copy(stored.NAMES, { ["$anchor"] = true })

-- A reference names its scene unless that is the first, so another scene goes ahead of a target
-- that is not.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@param number number The scene's.
---@param asked table<string, moonstow.TemplateRecord>
---@param template_of? table<any, table> Other values to store as references to a template.
---@return string
function capture.text(compiler, target, number, asked, template_of)
  local list = { target }
  if number ~= 1 then
    list = { scene.new(SceneIndex.new(compiler.settings.names)), target }
  end
  local session = { only_templates = { [target] = asked }, names_only = true }
  session.template_of = template_of
  local text, err = native.write(compiler.runner, session, list)
  if not text then
    local message, code, module = errors.read(err.raised)
    errors.raise_from(module, err.code or code, "in a template: %s (at %s)", message, err.path)
  end
  return text
end

-- The templates of such a text, by id.
---@param compiler moonstow.Compiler
---@param text string
---@param number number
---@return table<string, table>
function capture.read(compiler, text, number)
  local by_id = runner.read_own(compiler.runner, text)[number == 1 and 1 or 2].objects
  stored.walk(number ~= 1 and by_id, function(node)
    node["$scene"] = node["$scene"] == 2 and number or nil
    return true
  end)
  return by_id
end

-- The table or object that a live one has under a key of its plain data, if any.
---@param live any
---@param key any
---@return any
function capture.object_at(live, key)
  local get = type(live) == "table" and rawget or member.get
  local found = get(live, type(key) == "string" and key:gsub("^%$%$", "$") or key)
  return objects.is_object(found) and found or nil
end

local function new_part(compiler, node, live, kind)
  local name = compiler:type_of(live) or node["$type"] or kind.type
  return { live = live, kind = kind, definition = name and compiler:definition(name, kind.policy) }
end

local function kind_at(part, key)
  for _, field in ipairs((part.definition or NONE).fields or NONE) do
    if field.name == key then
      return field
    end
  end
  return part.kind.of or NONE
end

-- The members of what `write` gave, or of a scene, are not those of the live object.
local function is_opaque(part)
  local definition = part.definition or NONE
  return definition.write ~= nil or definition.type == "Scene"
end

-- Adds each part of a template to `parts`, by its plain data. A value type and what has a name are
-- no parts. One that another template has added is not read again.
---@param compiler moonstow.Compiler
---@param object table The template as plain data.
---@param components table<string, any> The live ones, by key.
---@param parts table<table, moonstow.TemplatePart>
---@return table<table, moonstow.TemplatePart> parts
function capture.parts(compiler, object, components, parts)
  local queue = {}
  for key, component in pairs(components) do
    if type(object[key]) == "table" then
      local kind = { type = (component_keys.split(key)) }
      queue[#queue + 1] = { object[key], new_part(compiler, object[key], component, kind) }
    end
  end
  for _, entry in ipairs(queue) do
    local holder = entry[2]
    local is_closed = parts[entry[1]] and is_opaque(holder)
    local is_guessed = holder.is_guessed or is_opaque(holder)
    for key, node in next, is_closed and NONE or entry[1] do
      local is_new = type(node) == "table"
        and (not parts[node] or parts[node].is_guessed and not is_guessed)
        and not stored.has_any(node, NAMING)
      local live = is_new and capture.object_at(holder.live, key)
      local part = live and new_part(compiler, node, live, kind_at(holder, key))
      if part and not (part.definition or NONE).value then
        part.is_guessed = is_guessed
        parts[node], queue[#queue + 1] = part, { node, part }
      end
    end
  end
  return parts
end

-- The fields of a component in which an empty container changes nothing else.
local function plain_fields(compiler, component, key)
  local definition = compiler:definition((component_keys.split(key))) or NONE
  local is_plain = type(component) == "table"
    and not (definition.write or definition.callbacks)
    and not rawget(native.metatable(component) or NONE, "__gc")
  for _, field in ipairs(definition.fields or NONE) do
    is_plain = is_plain and not (field.get or field.write_if)
  end
  return is_plain and definition.fields or NONE
end

-- A `list` or `map` field takes no reference, so a copy of its component gets an empty container.
local function abridger(compiler, is_known, emptied)
  return function(component, key)
    local copy
    for _, field in ipairs(plain_fields(compiler, component, key)) do
      if field.of and is_known(rawget(component, field.name)) then
        copy = copy or tables.raw_copy(component)
        copy[field.name], emptied[#emptied + 1] = {}, { key = key, name = field.name }
      end
    end
    if copy then
      native.set_metatable(copy, native.metatable(component))
    end
    return copy or component
  end
end

-- One template as plain data, and its parts. A part that `is_known` is not read: a stub, which is
-- in `unread` too, takes its place. The capture asks only about values in the table of names.
---@param compiler moonstow.Compiler
---@param template moonstow.TemplateRecord
---@param is_known fun(value: any): any
---@return table object, table<table, moonstow.TemplatePart> parts, table<any, true> unread
function capture.one(compiler, template, is_known)
  local name, target, by_id, count = assert(template.prefab), template.scene, {}, 0
  local function as_template(template_of, value)
    if is_known(value) then
      count = count + 1
      local alias = name .. ":" .. count
      template_of[value] = { prefab = alias, object = value, scene = target }
      by_id[templates.id_of(alias)] = value
      return template_of[value]
    end
  end
  local template_of, emptied = setmetatable({}, { __index = as_template }), {}
  local asked = tables.copy(template, { abridge = abridger(compiler, is_known, emptied) })
  local text = capture.text(compiler, target, 1, { [name] = asked }, template_of)
  local object, parts, unread = capture.read(compiler, text, 1)[templates.id_of(name)], {}, {}
  for node in next, count > 0 and stored.walk(object) or NONE do
    local live = by_id[node["$object"]]
    parts[node], unread[node] = live and { live = live, kind = NONE }, live and true
  end
  for _, place in ipairs(emptied) do
    unread[(object[place.key] or NONE)[place.name] or false] = true
  end
  capture.parts(compiler, object, attaching.by_key(compiler, template.components), parts)
  return object, parts, unread
end

return capture
