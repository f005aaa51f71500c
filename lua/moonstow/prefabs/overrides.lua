-- What an object has that differs from its template. Both are plain data, and the result is a diff.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local tables = require "moonstow.base.tables"

local getmetatable, next, type = getmetatable, next, type

local is_same_scalar = likeness.is_same_scalar

-- A shared table can be left out only if all of its places are, or else it would load as two.
---@class moonstow.Overrides
---@field id string
---@field template moonstow.Template
---@field places table<any, integer> How many places in the file hold each table.
---@field pinned table<table, true> The shared tables that have to be stored.
---@field met table[] A shared table for each of its places that is left out.
---@field times table<table, integer> How often each is in `met`.
---@field twins table<table, table> The template's table for each of those.
---@field taken table<table, true> The values of `twins`.
local Overrides = {}
Overrides.__index = Overrides

-- Compares two tables, but for the tables in them, which it adds to `waiting`.
function Overrides:compare(value, base, waiting)
  if self.template.shared[base] then
    return value == base
  elseif self.places[value] > 1 or self.template.places[base] > 1 then
    local twin = self.twins[value]
    if self.pinned[value] or twin ~= base and (twin or self.taken[base]) then
      return false
    end
    self.met[#self.met + 1], self.times[value] = value, (self.times[value] or 0) + 1
    self.twins[value], self.taken[base] = base, true
    if twin then
      return true
    end
  end
  for key, inner in next, value do
    if type(inner) == "table" and type(base[key]) == "table" then
      waiting[#waiting + 1], waiting[#waiting + 2] = inner, base[key]
    elseif not is_same_scalar(inner, base[key], self.id) then
      return false
    end
  end
  for key in next, base do
    if value[key] == nil then
      return false
    end
  end
  return #value == #base and getmetatable(value) == getmetatable(base)
end

function Overrides:forget_after(count)
  while #self.met > count do
    local value = table.remove(self.met)
    self.times[value] = self.times[value] - 1
    if self.times[value] == 0 then
      self.taken[self.twins[value]], self.twins[value], self.times[value] = nil, nil, nil
    end
  end
end

function Overrides:is_same(value, base)
  if type(base) ~= "table" then
    return false
  end
  local waiting, count, at = { value, base }, #self.met, 1
  while waiting[at] do
    if not self:compare(waiting[at], waiting[at + 1], waiting) then
      self:forget_after(count)
      return false
    end
    at = at + 2
  end
  return true
end

local function removed_keys(value, base)
  local removed = {}
  for key in next, base do
    removed[key] = value[key] == nil or nil
  end
  return tables.sorted_keys(removed)
end

-- What to store for a table, or nil if it is the same.
function Overrides:member(value, base)
  if not self.template.records[base] or self.places[value] > 1 or getmetatable(value) then
    return not self:is_same(value, base) and value or nil
  end
  local count = #self.met
  local patch = self:patch(value, base)
  if patch and not (Template.is_record(value) and likeness.is_same_kind(value, base, true)) then
    self:forget_after(count)
    return value
  end
  return patch
end

-- Nil if nothing differs.
function Overrides:patch(value, base)
  local patch, missing = nil, self.template.records[base]
  for key, inner in next, value do
    local other, change = base[key], nil
    if type(inner) == "table" then
      change = self:member(inner, other)
    elseif not is_same_scalar(inner, other, self.id) then
      change = inner
    end
    if change ~= nil then
      patch = patch or {}
      patch[key] = change
    end
    missing = other == nil and missing or missing - 1
  end
  if not patch and missing == 0 then
    return nil
  end
  patch = patch or {}
  patch["$diff"], patch["$removed"] = true, missing > 0 and removed_keys(value, base) or nil
  return patch
end

-- Pins the shared tables that have a place which is not left out. Gives whether there were any.
function Overrides:pin()
  local has_pinned = false
  for value, times in next, self.times do
    if times < self.places[value] then
      self.pinned[value], has_pinned = true, true
    end
  end
  self:forget_after(0)
  return has_pinned
end

-- Gives the function that makes the overrides of one of the template's objects.
---@param template moonstow.Template
---@param places table<any, integer>
---@return fun(id: string, object: table): table
return function(template, places)
  local self = setmetatable({ template = template, places = places }, Overrides)
  self.pinned, self.met, self.times, self.twins, self.taken = {}, {}, {}, {}, {}
  return function(id, object)
    self.id = id
    local patch
    repeat
      patch = self:patch(object, template.object) or {}
    until not self:pin()
    patch["$diff"], patch["$prefab"] = nil, object["$prefab"]
    return patch
  end
end
