-- What differs between two saves, worked out on their JSON so that it holds for every converter.
local native = require "moonstow.native"
local runner = require "moonstow.run.runner"

-- An object with one of these is a single value.
local INDIVISIBLE = { "$whole", "$value", "$ref", "$number", "$bytes", "$object", "$root" }
-- These say what an object is, and go with any patch of it.
local IDENTITY = { ["$id"] = true, ["$type"] = true, ["$bound"] = true }
-- These cannot be patched, so an object can be only while they stay as they are.
local OTHER_KEYS = { ["$items"] = true, ["$pairs"] = true }

local function is_object(value)
  return type(value) == "table" and value[1] == nil and getmetatable(value) ~= runner.LIST_MARK
end

local function same(a, b)
  if type(a) == "number" and type(b) == "number" then
    return a == b and 1 / a == 1 / b and tostring(a) == tostring(b)
  elseif type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return is_object(a) == is_object(b)
end

local function has_sharing(value)
  for key, inner in pairs(type(value) == "table" and value or {}) do
    if key == "$id" or key == "$ref" or key == "$list" or has_sharing(inner) then
      return true
    end
  end
  return false
end

local function without_hints(value)
  if type(value) == "table" then
    value["$whole"] = nil
    for _, inner in pairs(value) do
      without_hints(inner)
    end
  end
  return value
end

-- Ids mean something only within one file. So once a change touches any sharing, the diff has to
-- spell all of it out; until then the target's own sharing is left alone.
---@class moonstow.Differ
---@field spells_sharing boolean
---@field touched_sharing? boolean
local Differ = {}
Differ.__index = Differ

function Differ:is_unchanged(value, base)
  return same(value, base) and not (self.spells_sharing and has_sharing(value))
end

function Differ:can_patch(value, base)
  if not is_object(value) or not is_object(base) or value["$type"] ~= base["$type"] then
    return false
  end
  for _, marker in ipairs(INDIVISIBLE) do
    if value[marker] ~= nil or base[marker] ~= nil then
      return false
    end
  end
  for marker in pairs(OTHER_KEYS) do
    if not self:is_unchanged(value[marker], base[marker]) then
      return false
    end
  end
  return true
end

function Differ:removals(value, base)
  local removed = {}
  for key, old in pairs(base) do
    if value[key] == nil and not IDENTITY[key] then
      removed[key] = true
      self.touched_sharing = self.touched_sharing or has_sharing(old)
    end
  end
  return next(removed) and native.sorted_keys(removed)
end

-- Nil if nothing differs.
function Differ:patch(value, base)
  if not self:can_patch(value, base) then
    if self:is_unchanged(value, base) then
      return nil
    end
    self.touched_sharing = self.touched_sharing or has_sharing(value) or has_sharing(base)
    return value
  end
  local patch = { ["$removed"] = self:removals(value, base) }
  for key, inner in pairs(value) do
    if not IDENTITY[key] then
      patch[key] = self:patch(inner, base[key])
    end
  end
  self.touched_sharing = self.touched_sharing or value["$id"] ~= base["$id"]
  if next(patch) == nil and not (self.spells_sharing and value["$id"]) then
    return nil
  end
  for key in pairs(IDENTITY) do
    patch[key] = value[key]
  end
  patch["$diff"] = true
  return patch
end

-- Both arguments and the result are decoded JSON.
---@param value any
---@param base any
---@return any
return function(value, base)
  local differ = setmetatable({ spells_sharing = false }, Differ)
  local patch = differ:patch(value, base)
  if differ.touched_sharing then
    differ.spells_sharing = true
    patch = differ:patch(value, base)
  end
  if patch == nil then
    return differ:can_patch(value, base) and { ["$diff"] = true } or without_hints(value)
  end
  return without_hints(patch)
end
