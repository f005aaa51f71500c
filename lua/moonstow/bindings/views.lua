-- The userdata that getters give and that point into an engine's memory. The memory may move or be
-- freed, so a rollback or a snapshot finds a member's view again, and copies a container's item.
local tables = require "moonstow.base.tables"

-- Gives the engine's own copy of a view, or else where the view lies.
---@alias moonstow.Copier fun(view: any): any, string?

---@class moonstow.Views
---@field identities? moonstow.Identities
---@field registry? moonstow.Registry The rules that are in use.
---@field lists table<table, true> The tables that were made of containers.
---@field private adapter moonstow.Adapter
---@field private members table<any, { owner: any, get: function }>
---@field private items table<any, any> What holds each; this keeps it alive.
---@field private copiers table<any, moonstow.Copier> For each item of a container, and each handle.
---@field private copies table<any, any>
---@field private partial table<any, string> What to report of a view whose copy may lack members.
local Views = {}
Views.__index = Views

---@param adapter moonstow.Adapter
---@return moonstow.Views
function Views.new(adapter)
  local self = { adapter = adapter, partial = tables.weak_keyed() }
  self.lists, self.members = tables.weak_keyed(), tables.weak_keyed()
  self.items, self.copies, self.copiers =
    tables.weak_keyed(), tables.weak_keyed(), tables.weak_keyed()
  return setmetatable(self, Views)
end

local function definition_of(self, object)
  local name = self.adapter.binding.type_of(object)
  return self.registry and self.registry:resolve(name) or tables.NONE, name
end

local function maker_of(self, object)
  local definition, name = definition_of(self, object)
  return definition.create or (self.adapter:declaration(name) or tables.NONE).create, name
end

local function make_like(self, object)
  local create = maker_of(self, object)
  return create and create()
end

local function place_of(self, owner, kind)
  local name = self.adapter.binding.type_of(owner) or type(owner)
  return kind and kind.name and name .. "." .. kind.name or "a " .. name
end

-- The engine's own copy has the members that Lua cannot see, too. A save never asks for one.
local function copier_for(self, container, owner, kind)
  local ask, copier = container and self.adapter.binding.copier, nil
  local function make(object)
    return make_like(self, object)
  end
  return function(item)
    if copier == nil then
      copier = ask and ask(container, owner, make) or false
    end
    local copy = copier and copier(item)
    return copy, not copy and place_of(self, owner, kind) or nil
  end
end

local function take_container(self, container, owner, items, are_pointers, kind)
  local of, copier = kind and kind.of, copier_for(self, container, owner, kind)
  if are_pointers and not (of and of.kind == "ref") then
    error('this container holds pointers, which a load cannot own; declare it `of = "ref"`', 0)
  end
  for key, item in next, items do
    items[key] = self:take(item, of, container)
    if self.items[item] ~= nil then
      self.copiers[item] = copier
    end
  end
  self.lists[items] = true
  return items
end

-- A new object with the view's members, or nil if its type cannot be made.
local function copy_members(self, view)
  local copy = make_like(self, view)
  if copy then
    self.adapter.binding.copy(view, copy)
  end
  return copy
end

-- What a field has for a value that `get` gave for `owner`, or for an item of that container.
---@param value any
---@param kind moonstow.Kind?
---@param owner any
---@param get? fun(owner: any): any
---@return any
function Views:take(value, kind, owner, get)
  local binding, identities = self.adapter.binding, self.identities
  if type(value) ~= "userdata" or not binding.type_of(value) then
    return value
  elseif binding.contents then
    local items, are_pointers = binding.contents(value)
    if items then
      return take_container(self, value, owner, items, are_pointers, kind)
    end
  end
  local is_handle = identities and identities:is_entity_type(value)
  if identities and is_handle and get and identities:is_blank(value, (maker_of(self, value))) then
    return nil
  end
  local held = identities and identities:member(value)
  if held or not binding.is_view(value) or (kind and kind.kind == "ref" and not is_handle) then
    return held or value
  end
  local copy = definition_of(self, value).value and copy_members(self, value)
  if copy then
    return copy
  elseif is_handle or not get then
    self.items[value], self.copiers[value] = owner, get and copier_for(self, nil, owner, kind)
  else
    self.members[value] = { owner = owner, get = get }
  end
  return value
end

-- What to assign in place of nil, over a member that is a handle.
---@param live any
---@return any
function Views:null_for(live)
  local is_handle = self.identities and self.identities:is_entity_type(live)
  return is_handle and self.adapter.binding.is_view(live) and make_like(self, live) or nil
end

-- Whether a load makes a new object in this one's place. An item always goes with its list.
---@param object any
---@param create function
---@return boolean?
function Views:is_replaceable(object, create)
  local ask = self.adapter.binding.is_replaceable
  return self.items[object] ~= nil or (ask and self.adapter:owns(object) and ask(object, create))
end

---@param value any
---@return boolean
function Views:has(value)
  return self.items[value] ~= nil or self.members[value] ~= nil
end

-- What all the views of one object share.
---@param object any
---@return (string|number)?
function Views:address_of(object)
  local identity = self.adapter.binding.identity
  return identity and type(object) == "userdata" and identity(object) or nil
end

-- Copies an item now, for `current` to give in its place.
---@param value any
function Views:pin(value)
  if self.items[value] == nil or self.copies[value] then
    return
  end
  local copy, place = self.copiers[value](value)
  if copy then
    self.copies[value] = copy
    return
  end
  local _, name = maker_of(self, value)
  local format = "a %s cannot be copied; bind a default constructor, or give its converter `create`"
  copy = copy_members(self, value) or error(format:format(name), 0)
  self.copies[value] = copy
  -- A binding that has no `copier` has a `copy` that sees all. A handle is what it equals.
  local is_same_handle = self.identities and self.identities:is_entity_type(value) and copy == value
  if self.adapter.binding.copier and not is_same_handle then
    self.partial[value] = (
      "each %s in %s has been put back with only its bound members, since "
      .. "the engine cannot copy it there"
    ):format(name, place)
  end
end

-- What stands for a recorded view now.
---@param value any
---@param restoring moonstow.Restoring
---@return any
function Views:current(value, restoring)
  local place = self.members[value]
  if place then
    return place.get(restoring:current(place.owner))
  end
  self.adapter.losses:note(self.partial[value])
  return self.copies[value] or value
end

return Views
