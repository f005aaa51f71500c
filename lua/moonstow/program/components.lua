-- A load fills a component, and cannot make one. So a save of a game refuses one that play has
-- made, which no other run would have.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local components = {}

local NONE = tables.NONE
local GLOBALS = { [native.globals()] = true }

local function definition_of(compiler, value)
  local name = compiler:type_of(value)
  return name and compiler:definition(name)
end

-- What a converter holds, it may make by itself.
local function stores_all(definition)
  local is_partial = definition.filter or next(definition.skip or NONE) or definition.create
  return definition.open and not definition.component and not is_partial
end

-- The components without names that `root` leads to, and the path to each.
local function within(compiler, root)
  local settings, found, steps = compiler.settings, {}, {}
  local record, values = native.walk(root, NONE, GLOBALS, function(value)
    local definition = definition_of(compiler, value)
    return true, type(value) == "table" and (not definition or stores_all(definition)) and value
  end, settings.names.known)
  for node = 2, record:count() do
    local value = values[node]
    local definition = record:kind(node) ~= "left" and definition_of(compiler, value)
    if
      definition
      and definition.component
      and not (definition.create or definition.read)
      and (definition.type == "Scene" or not settings.scene_index:knows(value))
    then
      found[#found + 1], steps[value] = value, record:path(node)
    end
  end
  return found, steps
end

-- Those that an anchor holds now, as a set.
---@param compiler moonstow.Compiler
---@param anchor moonstow.Anchor
---@return table<any, true>?
function components.held_by(compiler, anchor)
  local is_raw = anchor:has_members() and not definition_of(compiler, anchor.object)
  local found = is_raw and within(compiler, anchor:members())
  return found and setmetatable(tables.set(found), { __mode = "k" }) or nil
end

-- Raises if `root` leads to any other than those. An anchor may have a new scene in the next run.
---@param compiler moonstow.Compiler
---@param root table
---@param held? table<any, true> Nil if the root is no anchor.
function components.refuse_new(compiler, root, held)
  local found, steps = within(compiler, root)
  for _, value in ipairs(found) do
    local is_scene = compiler.settings.program.scenes[value]
    if not (held and (held[value] or is_scene)) then
      local format = "play has made the %s at %s, and a load cannot make one; %s"
      local cure = is_scene and "anchor it, before the load too"
        or "give its converter `create`, or put it in a scene"
      local path = steps[value]:gsub("^%.", "")
      errors.raise("SerializationFailed", format, compiler:type_of(value), path, cure)
    end
  end
end

return components
