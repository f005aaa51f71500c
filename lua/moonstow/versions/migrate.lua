-- Finds every instance in a file's plain data, and brings it up to its type's version. An outer one
-- goes first, since its migrations may move or retype what it holds.
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local stored = require "moonstow.base.stored"
local stored_names = require "moonstow.versions.stored_names"
local tables = require "moonstow.base.tables"
local versions = require "moonstow.versions.instance"

local is_flat, metatable_of, next, type = native.is_flat, native.metatable, next, type

local NONE = tables.NONE
local ANY = { kind = "any" }

-- How much deeper than the data instances may nest before their steps count as endless.
local SPARE_NESTING = 1000
local ENDLESS = "the migrations of %s make old instances without end; give each instance that a "
  .. 'step makes its "$version"'
local LIVE = "a migration returned a live %s, where it takes the data that its `write` gives"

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
---@field instance_of table<table, table|false> By each result of steps, its only instance.
---@field places? table<table, integer> As `stored.walk` gave before the first step.
---@field live table<table, moonstow.Definition> The game's own instances that steps have added.
---@field nesting integer[] The length of `waiting` at each instance that holds the present one.
---@field most_nesting? integer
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
  self.places = self.places or stored.walk(self.root)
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

-- What a step points at its result is to point at the instance, unless that table is shared.
function Migrator:note_result(result, instance)
  if (self.places[result] or 0) <= 1 then
    self.instance_of[result] = self.instance_of[result] == nil and instance
  end
end

-- A step may make an instance of its own type, which is old too unless it has a `$version`.
function Migrator:check_nesting(owner)
  local nesting, level = self.nesting, #self.waiting
  while nesting[1] and nesting[#nesting] > level do
    nesting[#nesting] = nil
  end
  nesting[#nesting + 1] = level
  if #nesting > SPARE_NESTING and not self.most_nesting then
    self.most_nesting = 2 * SPARE_NESTING
    for _ in next, stored.walk(self.root) do
      self.most_nesting = self.most_nesting + 1
    end
  elseif #nesting > (self.most_nesting or SPARE_NESTING) then
    errors.raise_from(owner.module, "MigrationFailed", ENDLESS, owner.type)
  end
end

function Migrator:visit_instance(instance, owner)
  local registry = self.compiler.registry
  if owner.versions and self.only_looks then
    -- The load refuses a later version, and knows its place.
    local is_known, is_current = pcall(versions.is_current, registry, owner, instance["$version"])
    if not (is_known and is_current) then
      self.noted[owner], self.kinds[owner] = true, self.kinds[owner] or kinds_of(owner)
      return self:add_members(instance, NONE, ANY) -- today's fields may be of other kinds
    end
  elseif owner.versions and not versions.is_current(registry, owner, instance["$version"]) then
    if not self.noted[owner] then
      self:note_modules(owner)
    end
    local result = versions.migrate(registry, owner, instance)
    if result then
      self:note_result(result, instance)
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

-- The definition of what is in a place of this kind, unless it is only named, is stored as its raw
-- members, or has no converter.
function Migrator:definition_of(value, kind)
  local name = kind.type
  if type(value) == "table" then
    local is_raw = (value["$meta"] or value["$anchor"] or value["$diff"] == "shared")
      and not value["$type"]
    if is_raw or stored.has_any(value, stored.NAMES) then
      return nil
    end
    name = not kind.exact and type(value["$type"]) == "string" and value["$type"] or name
  elseif type(value) == "userdata" then
    return nil -- null
  end
  return name and self.compiler:definition(self.compiler.registry:current_name(name), kind.policy)
end

-- The definition of an instance that a step has made as the game does, with its metatable.
function Migrator:live_definition(value)
  local name = not (rawget(value, "$type") or rawget(value, "$version"))
    and self.compiler:type_of(value)
  local definition = name and self.compiler:definition(name)
  if definition and definition.write then
    errors.raise_from(self.blamed or nil, "MigrationFailed", LIVE, name)
  end
  return definition
end

function Migrator:visit(holder, key, kind)
  local value = holder[key]
  if self.instance_of[value] or self.migrated[value] then
    return -- a step has pointed something back at the instance that it was given
  end
  local metatable = type(value) == "table" and metatable_of(value)
  local class = metatable and metatable ~= marks.LIST and self:live_definition(value)
  if class then
    local is_new = not self.live[value]
    self.live[value] = class
    return is_new and self:add_fields(value, class)
  end
  local definition = self:definition_of(value, kind)
  if definition and definition.versions and not self.only_looks then
    self:check_nesting(definition)
    if type(value) ~= "table" or metatable == marks.LIST and next(value) == nil then
      value = { ["$value"] = value }
      holder[key] = value
    end
  elseif definition and definition.versions and type(value) ~= "table" then
    self.noted[definition] = true -- it has no `$version`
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
  self.migrated, self.live, self.nesting = NONE, {}, {}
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

function Migrator:replace_results(places)
  local instance_of = self.instance_of
  for result, instance in next, instance_of do
    if instance and places[result] then
      stored.rewrite(self.root, function(value)
        return instance_of[value] or value, type(value) == "table"
      end)
      return stored.walk(self.root)
    end
  end
  return places
end

-- As in a save, an instance names its type if a load may first come to it by an untyped place.
function Migrator:name_shared(places)
  for owner in next, self.kinds do
    for instance in next, not owner.value and self.seen[owner] or NONE do
      if (places[instance] or 0) > 1 then
        instance["$type"] = instance["$type"] or owner.type
      end
    end
  end
end

-- A live instance has its markers only while it is written, since the game may hold it too.
function Migrator:write()
  for instance, owner in next, self.live do
    rawset(instance, "$type", owner.type)
    rawset(instance, "$version", versions.to_store(self.compiler.registry, owner) or nil)
  end
  local text, err = runner.write_plain(self.compiler.runner, "data", self.root[1])
  for instance in next, self.live do
    rawset(instance, "$type", nil)
    rawset(instance, "$version", nil)
  end
  return text, err
end

-- Visits all that waits, and gives the text of the data, or nil and why it has none.
function Migrator:print()
  self:visit_all()
  if next(self.instance_of) or next(self.seen) then
    self:name_shared(self:replace_results(stored.walk(self.root)))
  end
  return self:write()
end

-- The same, but it raises. `descriptions` are for data that is a list of instances from all over.
function Migrator:finish(descriptions)
  local text, err = self:print()
  if not text then
    err = err:gsub("^%$%[(%d+)%]", function(index)
      return descriptions and descriptions[tonumber(index)].type
    end)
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

-- Whether a text has a shared table that names no type. A search is quick if it starts with `$`.
local function shares_untyped(text)
  local _, at = 0, 0
  while at do
    _, at = text:find('$id":', at + 1, true)
    if at and not text:find('^%d+,"%$type"', at + 1) then
      return true
    end
  end
  return text:find('$list":', 1, true) ~= nil
end

-- The text of what a slot's steps have made, whose instances are yet to be migrated. Only a live
-- instance, or a shared one that needs its `$type`, calls for a walk.
---@param compiler moonstow.Compiler
---@param data any
---@param type_name? string The root's.
---@return string? text, string? err
function migrate.text_of(compiler, data, type_name)
  local session = {}
  local text = native.write(compiler.runner, session, data, "data")
  local has_types = text and (type_name or text:find('$type"', 1, true))
  if text and not (session.has_metatables or has_types and shares_untyped(text)) then
    return text
  end
  local migrator = new_migrator(compiler, data)
  migrator.only_looks = true
  migrator:add(migrator.root, 1, { type = type_name })
  return migrator:print()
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
  local migrator, migration_of = new_migrator(compiler, instances), {}
  migrator.places = NONE -- they share nothing
  for index = 1, #instances do
    local owner, version = descriptions[index].definition, bare[index]
    if version then
      local migration = migration_of[owner]
      if not migration then
        migrator:note_modules(owner)
        migration = versions.members_migration(compiler.registry, owner)
        migration_of[owner] = migration
      end
      local members, result = migration(instances[index], version)
      instances[index] = members
      if result and not is_flat(members) then
        migrator:note_result(result, members)
      end
      if owner.fields or not is_flat(members) then
        migrator:add_fields(members, owner)
      end
    else
      migrator:visit_instance(instances[index], owner)
    end
  end
  migrator.migrated = migrator.waiting[1] and tables.set(instances) or NONE
  return migrator:finish(descriptions)
end

return migrate
