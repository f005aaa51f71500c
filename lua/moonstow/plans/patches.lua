-- Compiles what modules add to a type. Each module's fields have a plan of their own, a *part*,
-- which runs on the same object.
local describe_plan = require "moonstow.plans.describe_plan"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local unknown = require "moonstow.base.unknown"

local function has_any(object, fields)
  for _, field in ipairs(fields) do
    if field.get or type(member.get(object, field.name)) ~= "nil" then
      return true
    end
  end
  return false
end

-- A module that arrives after the load has not read what was kept for it, which must then stay.
local function getter_for(patch)
  return function(object)
    local kept = unknown.members[object]
    if kept and kept.patches[patch.module] then
      if not has_any(object, patch.fields) then
        return nil
      end
      kept.patches[patch.module] = nil
    end
    return object
  end
end

local function compile(compiler, description)
  description.part = true
  description.compiled = native.compile_plan(compiler.runner, description)
  return description
end

-- The plan of `$patches`, which has a field for each module.
---@param compiler moonstow.Compiler
---@param definition moonstow.Definition
---@return userdata plan, moonstow.PlanDescription[] parts
return function(compiler, definition)
  local name, fields, parts = definition.type, {}, {}
  for i, patch in ipairs(definition.patches or {}) do
    local added = { type = name, module = patch.module, fields = patch.fields or {} }
    added.component, added.removed, added.versions = true, patch.removed, patch.versions
    added.declared, added.is_engines = definition.declared, definition.is_engines
    parts[i] = compile(compiler, describe_plan(added, compiler.settings, compiler.registry))
    fields[i] = { name = patch.module, kind = "type", type = name, get = getter_for(added) }
  end
  local modules = { type = name, module = "core", fields = fields, component = true }
  local description = describe_plan(modules, compiler.settings, compiler.registry)
  for i, field in ipairs(description.fields) do
    field.kind.fixed = parts[i]
  end
  description.holds_patches = true
  return compile(compiler, description).compiled, parts
end
