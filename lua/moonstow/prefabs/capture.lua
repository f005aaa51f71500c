-- Today's templates as plain data, and the live table that each table of that data was made of.
local SceneIndex = require "moonstow.scene.index"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local runner = require "moonstow.base.runner"
local scene = require "moonstow.scene"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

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
---@return string
function capture.text(compiler, target, number, asked)
  local list = { target }
  if number ~= 1 then
    list = { scene.new(SceneIndex.new(compiler.settings.names)), target }
  end
  local session = { only_templates = { [target] = asked }, names_only = true }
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

-- By its plain data, each part of a template. A value type and what has a name are no parts.
---@param compiler moonstow.Compiler
---@param object table The template as plain data.
---@param components table<string, any> The live ones, by key.
---@return table<table, moonstow.TemplatePart>
function capture.parts(compiler, object, components)
  local parts, queue = {}, {}
  for key, component in pairs(components) do
    if type(object[key]) == "table" then
      local kind = { type = (component_keys.split(key)) }
      queue[#queue + 1] = { object[key], new_part(compiler, object[key], component, kind) }
    end
  end
  for _, entry in ipairs(queue) do
    local holder = entry[2]
    local is_closed = parts[entry[1]] and is_opaque(holder)
    for key, node in next, is_closed and NONE or entry[1] do
      local is_new = type(node) == "table" and not parts[node] and not stored.has_any(node, NAMING)
      local live = is_new and capture.object_at(holder.live, key)
      local part = live and new_part(compiler, node, live, kind_at(holder, key))
      if part and not (part.definition or NONE).value then
        part.is_guessed = holder.is_guessed or is_opaque(holder)
        parts[node], queue[#queue + 1] = part, { node, part }
      end
    end
  end
  return parts
end

return capture
