-- Compiles the types and kinds of one registry for the C runner, each when it is first needed.
local cdata = require "moonstow.plans.cdata"
local compile_patches = require "moonstow.plans.patches"
local compound = require "moonstow.plans.compound"
local describe_kind = require "moonstow.plans.describe_kind"
local describe_plan = require "moonstow.plans.describe_plan"
local kinds = require "moonstow.declare.kinds"
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

---@class moonstow.CompilerSettings: moonstow.KindSettings
---@field limits moonstow.Limits
---@field editor boolean
---@field names moonstow.Names
---@field program moonstow.Program
---@field views? moonstow.Views
---@field losses? moonstow.Losses
---@field scene_index moonstow.SceneIndex
---@field kept_modules table<string, string> By type or field, from the files whose data was kept.

---@class moonstow.Compiler
---@field registry moonstow.Registry
---@field settings moonstow.CompilerSettings
---@field runner userdata
---@field by_metatable table<table, userdata>
---@field by_name table<string, userdata>
---@field plans table<moonstow.Definition, table<any, moonstow.PlanDescription>>
---@field kinds table<any, userdata>
---@field kind_descriptions table<userdata, moonstow.KindDescription>
---@field root_kinds table<string?, userdata?> By the `type` option that asks for each.
local Compiler = {}
Compiler.__index = Compiler

local SCENE = { type = "Scene", module = "core", component = true }

---@param registry moonstow.Registry
---@param settings moonstow.CompilerSettings
---@param hooks_for fun(compiler: moonstow.Compiler): moonstow.native.Hooks
---@return moonstow.Compiler
function Compiler.new(registry, settings, hooks_for)
  local self = setmetatable({
    registry = registry,
    settings = settings,
    by_metatable = tables.weak_keyed(),
    by_name = {},
    plans = {},
    root_kinds = {},
    kind_descriptions = {},
    kinds = tables.weak_keyed(),
  }, Compiler)
  if settings.views then
    settings.views.registry = registry
  end
  self.runner = runner.new(settings.limits, {
    plans_by_metatable = self.by_metatable,
    plans_by_name = self.by_name,
    named = settings.names.known,
    kept_members = unknown.members,
    name_filter = settings.names.filter,
    inspects_plain_tables = registry.inspects_plain_tables,
    identifies = settings.scene_index.identities ~= nil,
    names_assets = settings.host.asset_name ~= nil,
    finds_assets = settings.host.find_asset ~= nil,
  }, hooks_for(self))
  return self
end

---@param object any
---@return string? name
---@return boolean by_metatable
function Compiler:type_of(object)
  if rawequal(native.metatable(object), marks.SCENE) then
    return "Scene", true
  end
  local name, by_metatable = self.registry:type_of(object)
  return name ~= "Scene" and name or nil, by_metatable
end

---@param name string
---@param policy? string
---@return moonstow.Definition?
function Compiler:definition(name, policy)
  return name == "Scene" and SCENE or self.registry:resolve(name, policy)
end

-- A value in an untyped place comes back in the form that it had: the host's, or else ours.
local function fit_to_form(self, description, form)
  local bound = self.registry:binding(description.type) or {}
  description.metatable = bound.metatable
  if form == "bound" then
    description.ours = description.ours and not (description.create or bound.metatable)
  elseif form == "ours" and description.ours then
    description.create = nil
  end
end

local function fit_to_precision(description, variant, object, ctype)
  if type(variant) == "number" then
    cdata.fit_value(description, object, ctype)
  elseif variant == "bound" and ctype then
    cdata.fit_value(description, ctype)
  elseif variant == "single" then
    for _, field in ipairs(description.fields) do
      field.kind.single = true
    end
  end
end

-- A variant is "plain", "replaced", a `form`, a ctype's number, or a native struct's userdata.
local function compile(self, definition, variant, object)
  local description = describe_plan(definition, self.settings, self.registry)
  if definition.patches then
    description.patches, description.parts = compile_patches(self, definition)
  end
  local ctype = (self.registry:binding(description.type) or {}).ctype
  if definition.value then
    fit_to_form(self, description, variant)
    fit_to_precision(description, variant, object, ctype)
    if description.form == "fields" then
      description.read = compound.reader(description, self.registry)
    end
  elseif type(variant) == "number" then
    cdata.fit(description, object, ctype)
  elseif variant == "replaced" then
    description.component = false
  elseif type(variant) == "userdata" then
    description.struct = variant
  end
  description.compiled = native.compile_plan(self.runner, description)
  return description
end

-- A field list has a plan of its own for each ctype and each native struct.
local function variant_for(views, definition, object)
  if views and definition.keeps_live and type(object) == "userdata" then
    return views:is_replaceable(object, definition.create) and "replaced" or "plain"
  end
  local ctype = type(object) == "cdata" and cdata.type_key(object)
  if definition.fields and ctype then
    return ctype
  elseif not definition.fields or definition.value then
    return "plain"
  end
  local metatable = type(object) == "userdata" and native.metatable(object)
  return metatable and rawget(metatable, "__struct") or "plain"
end

---@param definition moonstow.Definition
---@param object? any What it will be run on.
---@param form? "bound"|"ours"|"single" For a value type in an untyped place, or in C floats.
---@return moonstow.PlanDescription
function Compiler:plan(definition, object, form)
  local variant = definition.value and form or variant_for(self.settings.views, definition, object)
  local variants = self.plans[definition] or {}
  self.plans[definition] = variants
  variants[variant] = variants[variant] or compile(self, definition, variant, object)
  return variants[variant]
end

local function compile_kind(self, kind)
  local signature = "=" .. kinds.signature(kind)
  if not self.kinds[signature] then
    local description = describe_kind(kind, self.settings)
    local compiled = native.compile_kind(self.runner, description)
    self.kind_descriptions[compiled], self.kinds[signature] = description, compiled
  end
  return self.kinds[signature]
end

-- Raises if `spec` is malformed.
---@param spec any A name, a table such as `of` takes, or a moonstow.Kind.
---@return userdata
function Compiler:kind(spec)
  local known = spec ~= nil and self.kinds[spec]
  if not known then
    local checked = type(spec) == "table" and spec.kind and spec or kinds.parse(spec)
    known = compile_kind(self, checked)
    self.kinds[spec] = known
  end
  return known
end

return Compiler
