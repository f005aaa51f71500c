-- The rules at one moment. What they say of a type never changes, so a save can finish with those
-- it began with. Types that are new may come to be known, since the next registry shares the index.
local Inheritance = require "moonstow.rules.inheritance"
local definition = require "moonstow.rules.definition"
local patches = require "moonstow.rules.patches"
local ranking = require "moonstow.rules.ranking"
local report = require "moonstow.rules.report"
local schema = require "moonstow.rules.schema"
local script_error = require "moonstow.declare.script_error"
local tables = require "moonstow.base.tables"

---@class moonstow.Registry
---@field inspects_plain_tables boolean A table with no metatable might have a type.
---@field settings moonstow.RuleSettings
---@field index moonstow.Index
---@field inheritance moonstow.Inheritance
---@field world moonstow.World
---@field definitions table<string, table<string, moonstow.Definition>> By type and policy.
local Registry = {
  describe = report.describe,
  explain = report.explain,
  patches = patches.of,
  schema = schema.of,
}
Registry.__index = Registry

local function traits_of(self, name)
  local _, whole = self.inheritance:winner(name)
  if not whole then
    return nil
  end
  local class = self.index.classes[name]
  local making = definition.making(self, name, definition.reflected(self, name, whole))
  return { class = class and class.class, component = making.component }
end

local function world_of(self)
  local traits = {}
  return {
    unity_version = self.settings.unity_version,
    type_of = function(object)
      return (self:type_of(object))
    end,
    traits = function(name)
      if name and not traits[name] then
        traits[name] = traits_of(self, name)
      end
      return traits[name]
    end,
  }
end

---@param index moonstow.Index
---@param settings moonstow.RuleSettings
---@return moonstow.Registry
function Registry.new(index, settings)
  local self = setmetatable({
    inspects_plain_tables = (settings.host.type_of or index.identity.matchers[1]) ~= nil,
    settings = settings,
    index = index,
    inheritance = Inheritance.new(index),
    definitions = {},
  }, Registry)
  self.world = world_of(self)
  return self
end

---@param object any
---@return string? name
---@return boolean by_metatable All objects with this metatable get this answer.
function Registry:type_of(object)
  return self.index.identity:type_of(object)
end

local function add_lineage(self, names, name)
  for _, ancestor in ipairs(self.index.identity:lineage(name)) do
    if not names[ancestor] then
      names[#names + 1], names[ancestor] = ancestor, true
    end
  end
end

-- The type, its bases, and the types whose converters it is built from, nearest first.
---@param name string
---@return string[]
function Registry:ancestry(name)
  local names = {}
  local _, whole = self.inheritance:winner(name)
  add_lineage(self, names, name)
  while whole and whole.type do
    add_lineage(self, names, whole.type)
    whole = whole.parent
  end
  return names
end

-- A mod cannot declare a base, so its types also derive from what they extend.
---@param name string
---@param base string
---@return boolean
function Registry:is_a(name, base)
  local entries = self.index.by_type[name]
  local derives = entries and ranking.is_mod(entries[1])
  for _, ancestor in ipairs(derives and self:ancestry(name) or self.index.identity:lineage(name)) do
    if ancestor == base then
      return true
    end
  end
  return false
end

-- Follows the `was` of types. A former name that a type has taken again means that type.
---@param stored string
---@return string
function Registry:current_name(stored)
  local renamed = self.index.renamed[stored]
  if not renamed or not self.index.by_type[stored] then
    return renamed or stored
  end
  local metatable = (self:binding(stored) or {}).metatable
  return self.index.identity.names[metatable] == renamed and renamed or stored
end

-- The other names that mean this type, in order.
---@param name string
---@return string[]
function Registry:former_names(name)
  local names = {}
  for _, entry in ipairs(self.index.by_type[name] or {}) do
    for _, former in ipairs(entry.converter.former_names) do
      names[former] = former ~= name and self:current_name(former) == name or nil
    end
  end
  return tables.sorted_keys(names)
end

-- Whether what was stored as one type loads where another is wanted. Either may be a former name.
---@param wanted string
---@param stored string
---@return boolean
function Registry:accepts(wanted, stored)
  return self:is_a(self:current_name(stored), self:current_name(wanted))
end

-- The module that converts a type, or that would if it were present.
local function module_of(self, name)
  local entry = script_error.surface(self.inheritance.winner, self.inheritance, name)
  if entry then
    return entry.module
  end
  local waiting = self.index:candidates(name)[1]
  local extended = waiting and waiting.converter.extends
  return self.index:absent_module(name) or (extended and self.index:absent_module(extended))
end

-- The end of a message about a type that has no converter.
---@param name string
---@return string
function Registry:remedy(name)
  local module = module_of(self, name)
  local waiting = self.index:candidates(name)[1]
  if self.inheritance.errors[waiting] then
    return tostring(self.inheritance.errors[waiting])
  elseif waiting and not module then
    return ("it extends '%s', which has none either"):format(waiting.converter.extends)
  elseif module then
    return ("its module, '%s', is turned off or lacks a package"):format(module)
  end
  return "give it one with a converter script, stow:register or stow:class"
end

---@param name string
---@return moonstow.Binding?
function Registry:binding(name)
  return self.index.identity.bindings[name]
end

-- Owners whose policies come to the same for this type share one definition.
local function define(self, name, fallback)
  local entry, whole = self.inheritance:winner(name)
  if not entry then
    return nil
  end
  local policy = definition.policy_of(whole, fallback)
  local known = self.definitions[name] or {}
  local key = "under " .. (policy or "none")
  known[key] = known[key] or definition.new(self, name, entry, whole, policy)
  known[fallback], self.definitions[name] = known[key], known
  return known[key]
end

-- Unknown names are not remembered, since files can hold any number of them.
---@param name string
---@param owner_policy? string Applies to a class that declares no policy of its own.
---@return moonstow.Definition?
function Registry:resolve(name, owner_policy)
  local fallback = owner_policy or self.settings.policy
  local known = self.definitions[name]
  return known and known[fallback] or script_error.surface(define, self, name, fallback)
end

return Registry
