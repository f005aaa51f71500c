-- Stored components that have no converter, and objects that cannot be spawned, which a scene keeps
-- from a load for its next save.
local component_keys = require "moonstow.base.component_keys"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

-- What a scene knows about the entries that its records carry.
---@class moonstow.UnknownData
---@field modules table<string, string|false> The module that wrote each type.
---@field objects table<string, table> By id.
---@field mentioned table<string, true> The objects with a prefab that an entry may refer to.

local unknown_data = {}

local NONE = tables.NONE

local function unknown_of(target)
  target.unknown = target.unknown or { modules = {}, objects = {}, mentioned = {} }
  return target.unknown
end

-- Notes which spawned objects kept data may refer to.
---@param target moonstow.Scene
---@param strings table<any, true> All that are in that data.
function unknown_data.note_mentions(target, strings)
  for id in pairs(strings) do
    if (target.records[id] or NONE).prefab then
      unknown_of(target).mentioned[id] = true
    end
  end
end

local function forget_all(target)
  for id, record in pairs(target.unknown and target.records or NONE) do
    if record.unknown_data then
      target.order:touch(id)
      record.unknown_data = nil
    end
  end
  target.unknown = nil
end

local function take_over(load, entries, live, seen)
  local modules = unknown_of(load.scene).modules
  for key in pairs(entries) do
    local name = component_keys.split(key)
    local module = type(load.modules[name]) == "string" and load.modules[name]
    modules[name] = module or modules[name] or false
  end
  unknown.link(entries, live or NONE, seen)
end

-- Takes over the entries of a load that has succeeded.
---@param load moonstow.SceneLoad
---@param live table<table, any>? What the load made of each table that is shared in the file.
---@param seen table<table, true> The tables of this load's entries that are linked already.
function unknown_data.keep(load, live, seen)
  local target = load.scene
  if not load.diff then
    forget_all(target)
  end
  for id, entries in pairs(load.unknown_data) do
    local record = target.records[id] or {}
    target.order:touch(id)
    take_over(load, entries, live, seen)
    record.unknown_data = unknown.merged(record.unknown_data or NONE, entries)
  end
  for id, object in pairs(load.unknown_objects) do
    take_over(load, object, live, seen)
    target.unknown.objects[id] = unknown.patched(target.unknown.objects[id], object)
  end
  for id in pairs(load.diff and target.unknown and target.unknown.objects or NONE) do
    if load.removed[id] or load.destroyed[id] then
      target.unknown.objects[id] = nil
    end
  end
end

-- Whether the object has a live component for this key, and that has a converter.
local function has_converted(compiler, record, key)
  local name, suffix = component_keys.split(key)
  if rawget(record.components, key) then
    return compiler:definition(name)
  end
  local count = 0
  for place, component in next, record.components do
    local own = type(place) == "string" and place or compiler:type_of(component)
    count = own == name and count + 1 or count
  end
  return count > (tonumber(suffix:match("^#?(%d*)")) or 0) and compiler:definition(name)
end

-- The modules of what the next save carries. An entry gives way to a live component that has
-- gained a converter.
---@param compiler moonstow.Compiler
---@param target moonstow.Scene
---@return table<string, string>
function unknown_data.modules(compiler, target)
  local modules = {}
  for id, record in pairs(target.unknown and target.records or NONE) do
    for key in pairs(record.unknown_data or NONE) do
      local name = component_keys.split(key)
      modules[name] = target.unknown and target.unknown.modules[name] or nil
      if has_converted(compiler, record, key) then
        target.order:touch(id)
        record.unknown_data[key] = nil
      end
    end
  end
  for _, object in pairs(target.unknown and target.unknown.objects or NONE) do
    for key in pairs(object) do
      local name = component_keys.split(key)
      modules[name] = target.unknown and target.unknown.modules[name] or nil
    end
  end
  return modules
end

local function module_of(target, key)
  local name = component_keys.split(key)
  return target.unknown.modules[name] or unknown.prefix(name) or false
end

-- Whether a reference to an object, or to its component with this key, has anything to lead to.
---@param target moonstow.Scene
---@param id string
---@param key string?
---@param drop table<string, true>
---@return boolean
function unknown_data.will_save(target, id, key, drop)
  local is_there = target.records[id] or (target.unknown and target.unknown.objects[id])
  return is_there ~= nil and not (key and target.unknown and drop[module_of(target, key)])
end

-- What a save is to have in place of some of the scene's records: those that carry entries, and
-- the objects that could not be spawned. Also gives the ids of such objects that it drops.
---@param target moonstow.Scene
---@param drop table<string, true>
---@param use fun(module: string, name: string?) Is told of each entry that stays.
---@return table<string, table> records, table<string, true> dropped
function unknown_data.to_save(target, drop, use)
  local records, dropped = {}, {}
  local function staying(entries)
    local rest, whole = {}, true
    for key, data in pairs(entries) do
      local module = key == "$prefab" and unknown.prefix(data) or module_of(target, key)
      whole, rest[key] = whole and not drop[module], data
      if drop[module] then
        rest[key] = nil
      elseif module then
        use(module, key ~= "$prefab" and component_keys.split(key) or nil)
      end
    end
    return rest, whole
  end
  for id, record in pairs(target.records) do
    if record.unknown_data then
      records[id] = tables.copy(record, { unknown_data = (staying(record.unknown_data)) })
    end
  end
  for id, object in pairs(target.unknown.objects) do
    local rest, whole = staying(object)
    -- Its components tell whose it is only if its prefab does not.
    whole = whole or unknown.prefix(rest["$prefab"]) ~= nil
    if whole and not target.records[id] then
      records[id] = { components = NONE, unknown_data = rest }
    end
    dropped[id] = not whole and not target.records[id] or nil
  end
  return records, dropped
end

-- The ids that a save lists as destroyed. A spawned object that has left is among them if an entry
-- may refer to it, since that reference would otherwise dangle.
---@param target moonstow.Scene
---@return table<string, true>
function unknown_data.destroyed(target)
  if not target.unknown then
    return target.destroyed
  end
  local destroyed = tables.copy(target.destroyed)
  for id in pairs(target.unknown.mentioned) do
    destroyed[id] = not (target.records[id] or target.unknown.objects[id]) or nil
  end
  return destroyed
end

return unknown_data
