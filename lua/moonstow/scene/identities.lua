-- Finds a scene's own userdata for an object, where a binding makes a new one at each read.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- The entities of one type. A copy of a handle has another address, so only `==` finds it.
---@class moonstow.Handles
---@field all table<any, true>
---@field by_hash table<any, any>
---@field blank? any What the type's default constructor gives, or false if that is an entity.

---@class moonstow.Identities
---@field private host_identity? function
---@field private binding table
---@field private members table<string|number, any>
---@field private handles table<string, moonstow.Handles>
---@field private destroyed table<any, true> Kept alive, so that handles still find them.
local Identities = {}
Identities.__index = Identities

local function weak_valued()
  return setmetatable({}, { __mode = "v" })
end

-- Nil if neither the host nor the binding has `identity`.
---@param host moonstow.Host
---@param binding moonstow.EngineBinding?
---@return moonstow.Identities?
function Identities.new(host, binding)
  local self = { host_identity = host.identity, binding = binding or tables.NONE }
  self.members, self.handles, self.destroyed = weak_valued(), {}, {}
  return (host.identity or self.binding.identity) and setmetatable(self, Identities) or nil
end

local function ask(identity, value)
  local key = identity and identity(value) or nil
  if key ~= nil and type(key) ~= "string" and (type(key) ~= "number" or key ~= key) then
    error(("`identity` gave a %s; expected a string, a number or nil"):format(type(key)), 0)
  end
  return key
end

---@param value any
---@return (string|number)? identity
---@return boolean? is_hosts
function Identities:of(value)
  if type(value) ~= "userdata" and type(value) ~= "cdata" then
    return nil
  end
  local key = ask(self.host_identity, value)
  return key or ask(self.binding.identity, value), key ~= nil
end

local function type_of(self, value)
  return type(value) == "userdata" and self.binding.type_of and self.binding.type_of(value)
end

local function hash_of(self, handle)
  return self.binding.hash and self.binding.hash(handle) or ""
end

-- Lua 5.1 would not call `__eq` across the several metatables of one type.
local function equal(a, b)
  local compare = rawget(native.metatable(a) or tables.NONE, "__eq")
  return compare ~= nil and compare(a, b)
end

-- For an entity or a component that a scene has taken in.
---@param value any
---@param is_entity boolean
function Identities:note(value, is_entity)
  local key, name = self:of(value), is_entity and type_of(self, value)
  if key then
    self.members[key] = value
  end
  if name then
    local handles = self.handles[name] or { all = tables.weak_keyed(), by_hash = weak_valued() }
    self.handles[name], handles.blank = handles, nil
    handles.all[value], handles.by_hash[hash_of(self, value)] = true, value
  end
end

-- For one that has left its scene. Only a destroyed entity is still found, and stored as null.
---@param value any
---@param is_destroyed_entity boolean
function Identities:forget(value, is_destroyed_entity)
  if is_destroyed_entity then
    self.destroyed[value] = true
    return
  end
  local key, handles = self:of(value), self.handles[type_of(self, value) or false]
  if key and rawequal(self.members[key], value) then
    self.members[key] = nil
  end
  if handles then
    handles.all[value] = nil
  end
end

-- A destroyed entity's handle may be in use again.
local function equal_entity(self, handles, value)
  local found = handles.by_hash[hash_of(self, value)]
  if found and handles.all[found] and equal(found, value) then
    return found
  end
  found = nil
  for other in pairs(handles.all) do
    found = equal(other, value) and (not found or self.destroyed[found]) and other or found
  end
  return found
end

-- The scene's own entity or component that `value` is, if there is one.
---@param value any
---@return any
function Identities:member(value)
  local key, is_hosts = self:of(value)
  local handles = not is_hosts and self.handles[type_of(self, value) or false]
  return self.members[key or false] or handles and equal_entity(self, handles, value) or nil
end

---@param value any
---@return boolean
function Identities:is_entity_type(value)
  return self.handles[type_of(self, value) or false] ~= nil
end

-- Whether a handle is for no entity: it says so, or it is as `create` makes one.
---@param handle any
---@param create function?
---@return boolean
function Identities:is_blank(handle, create)
  local handles = self.handles[type_of(self, handle)]
  if handles.blank == nil then
    local blank = create and create()
    handles.blank = blank and not self:member(blank) and blank or false
  end
  return handles.blank and equal(handles.blank, handle)
    or self.binding.is_null ~= nil and self.binding.is_null(handle)
end

return Identities
