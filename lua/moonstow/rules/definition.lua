-- Applies a policy to a type's winning converter, which gives all that a plan needs to know.
local errors = require "moonstow.base.errors"
local fields = require "moonstow.declare.fields"
local policies = require "moonstow.policies.all"
local ranking = require "moonstow.rules.ranking"
local tables = require "moonstow.base.tables"
local values = require "moonstow.rules.values"

---@class moonstow.Definition
---@field type string The name asked for, also when a base's converter serves it.
---@field module string
---@field script? string
---@field fields? moonstow.Field[]
---@field write? function
---@field read? function
---@field after_load? function
---@field value? boolean
---@field component? boolean It can only be populated.
---@field create? function
---@field keeps_live? boolean The engine's object has members that no save holds, so it is filled.
---@field metatable? table In place of `create`: an instance is an empty table with this.
---@field abstract? boolean
---@field merge? boolean
---@field callbacks? boolean
---@field acyclic? boolean
---@field policy? string To hand on to the classes that an open instance holds.
---@field open? boolean
---@field skip? table<string, true>
---@field renamed? table<string, string>
---@field versions? moonstow.Version[] Those above 1, from the furthest base to the type itself.
---@field removed? table<string, true> Stored members that are dropped on purpose.
---@field patches? moonstow.Patch[] Sorted by module.
---@field is_stock? boolean
---@field is_engines? boolean A binding reaches its members.
---@field patched? table<string, moonstow.Field> The members of an open class that patches store.
---@field declared? table<string, true> With `fields`: what is stored, or left out on purpose.
---@field check_skip? fun(object: table) For a save: raises if `skip` seems to hold a path.
---@field filter? fun(name: any, value: any, is_engine_object: fun(value: any): boolean): boolean

local definition = {}

-- The name of the policy that holds for `whole`, or nil if it is a converter with none.
---@param whole moonstow.Whole
---@param fallback string
---@return string?
function definition.policy_of(whole, fallback)
  return whole.policy or (whole.governed and fallback or nil)
end

-- Why `field` is left out, or nil if it is stored.
---@param registry moonstow.Registry
---@param whole moonstow.Whole
---@param field moonstow.Field
---@param policy string?
---@return string?
function definition.drops_field(registry, whole, field, policy)
  if whole.skip and whole.skip[field.name] then
    return "it is listed in skip"
  elseif field.editor_only and not registry.settings.editor then
    return "it is editor_only"
  end
  return policies[policy or "default"].drops_field(field, registry.world)
end

local function declared_by_engine(registry, name)
  local adapter = registry.index.identity:adapter_for(name)
  return adapter and adapter:declaration(name) or tables.NONE
end

-- `whole`, with the field list that the game's engine has for the type if it was open.
---@param registry moonstow.Registry
---@param name string
---@param whole moonstow.Whole
---@return moonstow.Whole
function definition.reflected(registry, name, whole)
  local declared = declared_by_engine(registry, name)
  if whole.open and declared.write then
    whole = tables.copy(whole, { write = declared.write, read = declared.read })
    whole.open, whole.fields, whole.value = nil, nil, declared.value
  elseif whole.open and declared.fields then
    whole = tables.copy(whole, { before_save = declared.before_save, is_reflected = true })
    whole.open, whole.fields = nil, fields.join(declared.fields, whole.fields)
  elseif not (whole.value and declared.after_load) then
    return whole
  end
  local first, second = declared.after_load, whole.after_load
  local both = first and second and function(...)
    first(...)
    second(...)
  end
  return tables.copy(whole, { after_load = both or first })
end

-- How instances come to be: the `value`, `component`, `create` and `metatable` of a definition.
---@param registry moonstow.Registry
---@param name string
---@param whole moonstow.Whole
---@return table
function definition.making(registry, name, whole)
  local class = registry.index.classes[name]
  if whole.behaviour or whole.component or (class and class.behaviour) then
    return { component = true, create = whole.component and whole.create or nil }
  end
  local bound = registry:binding(name) or {}
  -- A mod cannot call `stow:class`, so what it derives from a class is made as that is.
  local entry = whole.governed and registry.inheritance:winner(name)
  local is_class = class or (entry and ranking.is_mod(entry))
  local metatable = is_class and not bound.create and bound.metatable or nil
  local create = bound.create
  -- A base's `create` makes the base, so the subclass's own way comes first.
  if whole.create and (whole.type == name or not (create or metatable)) then
    create, metatable = whole.create, nil
  end
  local value = values.is_value(whole, registry.inheritance) or nil
  local engine_create = not (create or whole.read) and declared_by_engine(registry, name).create
  local adapter = registry.index.identity:adapter_for(name)
  local may_be_view = adapter and adapter.views and adapter:declaration(name) and not whole.read
  if engine_create or (create and may_be_view) then
    return { create = engine_create or create, value = value, keeps_live = not value }
  end
  if not (create or metatable or value or whole.read) then
    create = not bound.type and values.stock_create(whole) or nil
    return { create = create, component = not create or nil }
  end
  return { create = create, metatable = metatable, value = value }
end

local function under_policy(kind, policy)
  local copy = tables.copy(kind)
  copy.policy = policy
  copy.exact = kind.type and policies[policy].exact
  copy.of = kind.of and under_policy(kind.of, policy)
  return copy
end

local function stored_fields(registry, whole, policy)
  local stored = {}
  for _, field in ipairs(whole.fields) do
    if not definition.drops_field(registry, whole, field, policy) then
      -- An engine's subclass is kept whole, whatever the policy would cut from it.
      stored[#stored + 1] = policy and not whole.is_reflected and under_policy(field, policy)
        or field
    end
  end
  local first, before_save = stored[1], whole.before_save
  if first and before_save then
    local function write_if(object)
      before_save(object)
      return not first.write_if or first.write_if(object)
    end
    stored[1] = tables.copy(first, { write_if = write_if })
  end
  return stored
end

-- A dot can be part of a member's name, so only an instance shows that a path was meant.
local function skip_checker(name, skip)
  local paths = {}
  for path in pairs(skip) do
    paths[#paths + 1] = path:find(".", 1, true) and path or nil
  end
  return paths[1]
    and function(object)
      for _, path in ipairs(paths) do
        local value = object
        for step in path:gmatch("[^.]+") do
          value = type(value) == "table" and rawget(value, step)
        end
        if value then
          local format =
            "%s: 'skip' takes members, not paths such as '%s'; give what holds it a class"
          errors.raise("SerializationFailed", format, name, path)
        end
      end
    end
end

-- What the bases of an open class declare still decides about those members.
local function open_up(result, registry, whole, policy)
  local skip, renamed = tables.copy(whole.skip), tables.copy(whole.renamed)
  local declared = {}
  for _, field in ipairs(whole.fields or {}) do
    declared[field.name] = true
    skip[field.name] = definition.drops_field(registry, whole, field, policy) and true
    for _, former in ipairs(field.was or {}) do
      renamed[former.name] = renamed[former.name] or (not former.convert and field.name or nil)
    end
  end
  result.open, result.skip, result.renamed = true, skip, renamed
  result.check_skip = skip_checker(result.type, skip)
  local drops, world = policies[policy or "default"].drops_member, registry.world
  result.filter = drops
    and function(name, value, is_engine_object)
      return declared[name] or not drops(name, value, world, is_engine_object)
    end
end

-- A subclass may take up again what its base has dropped.
local function removed_from(part, stored)
  local removed = tables.copy(part.removed)
  for _, field in ipairs(stored or {}) do
    removed[field.name] = nil
  end
  return next(removed) and removed
end

local function declared_members(whole, patches)
  local declared = tables.copy(whole.skip, whole.removed)
  local function add(part)
    for _, field in ipairs(part.fields) do
      declared[field.name] = true
    end
  end
  add(whole)
  for _, patch in ipairs(patches or tables.NONE) do
    add(patch)
  end
  return declared
end

-- A member may be the type's own and also that of several patches, which a load applies in turn. A
-- stored value beats any default, so only the first to have the member sets its default outright.
local function share_members(result)
  local first, patched = {}, {}
  for _, field in ipairs(result.fields or tables.NONE) do
    first[field.name] = { default = true }
  end
  for _, patch in ipairs(result.patches) do
    for i, field in ipairs(patch.fields) do
      local earlier = first[field.name]
      if field.default and not field.set and (earlier or result.open) then
        patch.fields[i] = tables.copy(field, { yields = true })
        patch.fields[i].default = not (earlier and earlier.default) and field.default or nil
      end
      if not (field.get or field.set) then
        first[field.name], patched[field.name] = earlier or field, patched[field.name] or field
      end
    end
  end
  return result.open and next(patched) and patched or nil
end

-- A type's policy and `skip` are not for the fields that others add to it.
local function patches_of(registry, name)
  local list = registry:patches(name)
  for _, patch in ipairs(list or {}) do
    patch.fields = stored_fields(registry, patch --[[@as moonstow.Whole]], nil)
    patch.removed = removed_from(patch, patch.fields)
  end
  return list
end

---@param registry moonstow.Registry
---@param name string
---@param entry moonstow.Entry
---@param whole moonstow.Whole
---@param policy string?
---@return moonstow.Definition
function definition.new(registry, name, entry, whole, policy)
  local class = registry.index.classes[name]
  whole = definition.reflected(registry, name, whole)
  local result = tables.assign(definition.making(registry, name, whole), {
    type = name,
    module = entry.module,
    script = entry.script,
    write = whole.write,
    read = whole.read,
    after_load = whole.after_load,
    merge = whole.merge,
    abstract = class and class.class.abstract,
    callbacks = (class or whole.governed or whole.behaviour) and true,
    policy = policy,
    acyclic = policy and policies[policy].acyclic,
    versions = whole.versions,
    is_stock = entry.stock,
  })
  if whole.open then
    open_up(result, registry, whole, policy)
  elseif not whole.write then
    result.fields = stored_fields(registry, whole, policy)
  end
  result.removed = removed_from(whole, result.fields)
  result.patches = not result.value and patches_of(registry, name) or nil
  result.patched = result.patches and share_members(result)
  result.declared = result.fields and declared_members(whole, result.patches)
  result.component = result.component or result.keeps_live or nil
  local adapter = not result.value and registry.index.identity:adapter_for(name)
  if adapter then
    result.is_engines = true
    adapter:adapt(result)
  end
  return result
end

return definition
