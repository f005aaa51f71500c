-- A template as plain data, and the objects that are made of it and their overrides.
local native = require "moonstow.native"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

local getmetatable, next, setmetatable, type = getmetatable, next, setmetatable, type

---@class moonstow.Template
---@field object table Its components by key, and its `$prefab`.
---@field shared table<table, any> The tables that its objects hold too, and have no copies of.
---@field places table<any, integer> How many places in it hold each table.
---@field records table<table, integer> The tables that an override may patch, and their sizes.
---@field own_ids table<string, true> The strings that stand for the id of each object.
---@field size integer Its text has at least so many bytes.
---@field private own table[] The tables that each object gets a copy of.
local Template = {}
Template.__index = Template

local MAX_DEPTH = 32 -- below which a table is one value, so that recursion is safe
local NOT_IN_RECORDS = tables.copy(stored.WHOLE, { ["$anchor"] = true, ["$diff"] = true })

-- Whether a table is members by name, and not one value, as a list or a reference is.
---@param value any
---@return boolean
function Template.is_record(value)
  if type(value) ~= "table" or getmetatable(value) or value["$type"] == "Scene" then
    return false
  end
  for key in next, value do
    if type(key) ~= "string" or NOT_IN_RECORDS[key] then
      return false
    end
  end
  return true
end

-- Whether a table only spells out a value, such as a reference. It may not have two places.
---@param value any
---@return boolean
function Template.is_spelling(value)
  return type(value) == "table" and (stored.has_any(value, stored.NAMES) or value["$bytes"] ~= nil)
end

local function note_records(self, node, depth)
  self.records[node] = 0
  for _, inner in next, node do
    self.records[node] = self.records[node] + 1
    local is_own = self.places[inner] == 1 and not self.shared[inner]
    if is_own and depth < MAX_DEPTH and Template.is_record(inner) then
      note_records(self, inner, depth + 1)
    end
  end
end

---@param object table
---@param shared table<table, any>
---@return moonstow.Template
function Template.new(object, shared)
  local self = { object = object, shared = shared, records = {}, own_ids = {}, own = {}, size = 0 }
  local function note(value)
    self.size = self.size + 1 + (type(value) == "string" and #value or 0)
    if templates.name_of(value) then
      self.own_ids[value] = true
    end
  end
  self.places = stored.walk(object, function(node)
    if shared[node] and node ~= object then
      return false
    end
    self.own[#self.own + 1] = node
    for key, value in next, node do
      note(type(key) == "string" and key .. ":" or "")
      note(value)
    end
    return true
  end)
  note_records(self, object, 1)
  return setmetatable(self, Template)
end

local function patch(self, node, copies, overrides)
  local copy, removed = copies[node], overrides["$removed"]
  for _, key in ipairs(type(removed) == "table" and removed or tables.NONE) do
    copy[key == key and key] = nil -- NaN is no key
  end
  for key, value in next, overrides do
    if type(value) == "table" and value["$diff"] and self.records[node[key]] then
      copy[key] = patch(self, node[key], copies, value)
    elseif key ~= "$diff" and key ~= "$removed" then
      copy[key] = value
    end
  end
  return copy
end

-- The whole object, as plain data.
---@param id string
---@param overrides table
---@return table
function Template:instantiate(id, overrides)
  local copies, own = {}, self.own
  for own_id in next, self.own_ids do
    copies[own_id] = id
  end
  for i = 1, #own do
    local node = own[i]
    copies[node] = self.records[node] and {}
      or setmetatable(native.table_like(node), getmetatable(node))
  end
  for i = 1, #own do
    local copy = copies[own[i]]
    for key, value in next, own[i] do
      copy[copies[key] or key] = copies[value] or value
    end
  end
  return patch(self, self.object, copies, overrides)
end

return Template
