-- Finds every instance in a file's plain data, and brings it up to its type's version. An outer one
-- goes first, since its migrations may move or retype what it holds.
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local stored = require "moonstow.base.stored"
local stored_names = require "moonstow.versions.stored_names"
local tables = require "moonstow.base.tables"
local versions = require "moonstow.versions.instance"

local is_flat, next, type = native.is_flat, next, type

local NONE = tables.NONE
local ANY = { kind = "any" }

-- A marker of a `list` or a `map`, such as a patch's `$removed`, is none of its elements.
local KINDS_OF_MARKERS = {}
for name in pairs(native.markers) do
  KINDS_OF_MARKERS[name] = ANY
end

---@class moonstow.Migrator
---@field compiler moonstow.Compiler
---@field waiting any[] A table, a key of it, and the kind of that place; and so on.
---@field seen table<any, table<table, true>> By the kind or definition that each was visited as.
---@field kinds table<table, table<string, moonstow.Kind>> Of the stored members of each definition.
---@field parts table<moonstow.Patch, moonstow.Definition>
---@field noted table<table, true> The definitions whose modules have been noted.
---@field instance_of table<table, table> By each draft that steps gave back, its instance.
---@field migrated table<table, true> Instances that may have no `$version` to show that they are.
---@field blamed? string|false The module whose steps have run, unless those of several have.
---@field root any[] Holds the data as its only item.
---@field sandboxed table<string, true> The sandboxed modules whose steps may have run.
---@field owners? table<table, moonstow.Definition> Of each instance, where that is wanted.
---@field only_looks? boolean It runs no step.
---@field check_names? fun(text: string)
local Migrator = {}
Migrator.__index = Migrator

function Migrator:add(holder, key, kind)
  if type(holder[key]) == "table" or (holder[key] ~= nil and kind.type) then
    local waiting = self.waiting
    local last = #waiting
    waiting[last + 1], waiting[last + 2], waiting[last + 3] = holder, key, kind
  end
end

function Migrator:is_new(value, as)
  self.seen[as] = self.seen[as] or {}
  local is_new = not self.seen[as][value]
  self.seen[as][value] = true
  return is_new
end

-- `kinds` has those of the members that are declared.
function Migrator:add_members(data, kinds, usual)
  for key, value in next, data do
    local kind = kinds[key] or usual
    if kind.type or type(value) == "table" then
      self:add(data, key, kind)
    end
    if type(key) == "table" then
      self:add({ key }, 1, ANY)
    end
  end
end

local function kinds_of(owner)
  local kinds = {}
  for _, field in ipairs(owner.fields or NONE) do
    kinds[field.name] = field
    for _, former in ipairs(field.was or NONE) do
      kinds[former.name] = not former.convert and field or nil
    end
  end
  return kinds
end

function Migrator:note_modules(owner)
  self.noted[owner] = true
  for _, declared in ipairs(owner.versions) do
    self.blamed = (self.blamed == nil or self.blamed == declared.module) and declared.module
    if self.compiler.registry.index.sandboxed[declared.module] then
      self.sandboxed[declared.module] = true
      self.check_names = self.check_names
        or stored_names.checker(self.compiler, self.root[1], self.sandboxed)
    end
  end
end

function Migrator:add_fields(instance, owner)
  self.kinds[owner] = self.kinds[owner] or kinds_of(owner)
  self:add_members(instance, self.kinds[owner], ANY)
end

function Migrator:visit_instance(instance, owner)
  local registry = self.compiler.registry
  if owner.versions and not versions.is_current(registry, owner, instance["$version"]) then
    if self.only_looks then
      self.noted[owner] = true
      return
    end
    if not self.noted[owner] then
      self:note_modules(owner)
    end
    local draft = versions.migrate(registry, owner, instance)
    if draft then
      self.instance_of[draft] = instance
    end
  end
  if self.owners then
    self.owners[instance] = owner
  end
  self:add_fields(instance, owner)
  local patches = instance["$patches"]
  for _, patch in ipairs(type(patches) == "table" and owner.patches or NONE) do
    self.parts[patch] = self.parts[patch] or tables.copy(patch, { type = owner.type })
    if type(patches[patch.module]) == "table" then
      self:visit_instance(patches[patch.module], self.parts[patch])
    end
  end
end

function Migrator:visit_scene(scene)
  for _, object in pairs(type(scene.objects) == "table" and scene.objects or NONE) do
    for key in pairs(type(object) == "table" and object or NONE) do
      if type(key) == "string" and not key:find("^%$") then
        self:add(object, key, { type = (component_keys.split(key)) })
      end
    end
  end
end

-- The definition of what is in a place of this kind, unless it is only named or has no converter.
function Migrator:definition_of(value, kind)
  local name = kind.type
  if type(value) == "table" then
    if stored.has_any(value, stored.NAMES) then
      return nil
    end
    name = not kind.exact and type(value["$type"]) == "string" and value["$type"] or name
  elseif type(value) == "userdata" then
    return nil -- null
  end
  return name and self.compiler:definition(self.compiler.registry:current_name(name), kind.policy)
end

function Migrator:visit(holder, key, kind)
  local value = holder[key]
  if self.instance_of[value] or self.migrated[value] then
    return -- a step has pointed something back at the instance that it was given
  end
  local definition = self:definition_of(value, kind)
  if type(value) ~= "table" and definition and definition.versions and definition.write then
    value = { ["$value"] = value }
    holder[key] = value
  end
  if type(value) ~= "table" or not self:is_new(value, definition or kind.of or ANY) then
    return
  elseif not definition then
    self:add_members(value, KINDS_OF_MARKERS, kind.of or ANY)
  elseif definition.type == "Scene" then
    self:visit_scene(value)
  else
    self:visit_instance(value, definition)
  end
end

local function new_migrator(compiler, data)
  local self = { compiler = compiler, waiting = {}, root = { data }, instance_of = {} }
  self.migrated = NONE
  self.seen, self.kinds, self.parts, self.sandboxed, self.noted = {}, {}, {}, {}, {}
  return setmetatable(self, Migrator)
end

function Migrator:visit_all()
  local waiting = self.waiting
  while waiting[1] do
    local last = #waiting
    local holder, key, kind = waiting[last - 2], waiting[last - 1], waiting[last]
    waiting[last], waiting[last - 1], waiting[last - 2] = nil, nil, nil
    self:visit(holder, key, kind)
  end
end

-- What a step has pointed at its draft is to point at the instance.
function Migrator:replace_drafts()
  local instance_of = self.instance_of
  local places = next(instance_of) and stored.walk(self.root) or NONE
  for draft in next, instance_of do
    if places[draft] then
      return stored.rewrite(self.root, function(value)
        return instance_of[value] or value, type(value) == "table"
      end)
    end
  end
end

-- Visits all that waits, and gives the text of the data.
function Migrator:finish()
  self:visit_all()
  self:replace_drafts()
  local text, err = runner.write_plain(self.compiler.runner, "data", self.root[1])
  if not text then
    local format = "a migration returned what cannot be stored: %s"
    errors.raise_from(self.blamed or nil, "MigrationFailed", format, err)
  elseif self.check_names then
    self.check_names(text)
  end
  return text
end

-- These raise if a migration fails. A text is that of the migrated data.
local migrate = {}

---@param compiler moonstow.Compiler
---@param data table
---@param kind? { type: string? }
---@return boolean
function migrate.is_needed(compiler, data, kind)
  local migrator = new_migrator(compiler, data)
  migrator.only_looks = true
  migrator:add(migrator.root, 1, { type = kind and kind.type })
  migrator:visit_all()
  return next(migrator.noted) ~= nil
end

---@param compiler moonstow.Compiler
---@param data table
---@param kind { type: string? }
---@return table<table, moonstow.Definition> owners Of each instance.
---@return boolean has_migrated
function migrate.in_place(compiler, data, kind)
  local migrator = new_migrator(compiler, data)
  migrator.owners = {}
  migrator:add(migrator.root, 1, kind)
  migrator:visit_all()
  local has_migrated = next(migrator.noted) ~= nil
  if has_migrated then
    migrator:finish() -- which checks what the steps have made
  end
  return migrator.owners, has_migrated
end

---@param compiler moonstow.Compiler
---@param data any
---@param kind { type: string? } That of the root, for data that does not say.
---@return string
function migrate.file(compiler, data, kind)
  local migrator = new_migrator(compiler, data)
  migrator:add(migrator.root, 1, kind)
  return migrator:finish()
end

---@param compiler moonstow.Compiler
---@param instances table[]
---@param descriptions moonstow.PlanDescription[] Of the plan of each.
---@param bare (integer|false)[] The version of each that comes with no markers, and gets none.
---@return string
function migrate.instances(compiler, instances, descriptions, bare)
  local migrator, migrate_members = new_migrator(compiler, instances), versions.migrate_members
  local noted = migrator.noted
  for index = 1, #instances do
    local owner, version = descriptions[index].definition, bare[index]
    if version then
      if not noted[owner] then
        migrator:note_modules(owner)
      end
      local members = migrate_members(owner, instances[index], version)
      instances[index] = members
      if owner.fields or not is_flat(members) then
        migrator:add_fields(members, owner)
      end
    else
      migrator:visit_instance(instances[index], owner)
    end
  end
  migrator.migrated = migrator.waiting[1] and tables.set(instances) or NONE
  return migrator:finish()
end

return migrate
