-- What differs between two saves, worked out on their JSON so that it holds for every converter.
local json = require "moonstow.json"
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- These run for each member, and a global costs two lookups in our environment.
local getmetatable, pairs, type = getmetatable, pairs, type

local NONE = tables.NONE
local IDENTITY = stored.IDENTITY
-- These tell the form of members. A patch has `$removed` in place of the first.
local NOTES = tables.set { "$nil", "$numeric", "$length" }
-- These hold the members whose keys are no JSON names.
local ODD_MEMBERS = { ["$items"] = true, ["$pairs"] = true }

local function is_object(value)
  return type(value) == "table" and value[1] == nil and getmetatable(value) ~= marks.LIST
end

-- A reference to a destroyed object, which loads as nil.
local function is_gone(value)
  return type(value) == "table" and value["$object"] == json.null
end

-- Stands for a member that `write_if` kept back, which is neither stored nor removed.
local function is_withheld(value)
  return type(value) == "table" and value["$whole"] == false
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b and (type(a) ~= "number" or native.identical(a, b))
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

-- For what the two sides have in common, which src/core/prune.h has cut out of both.
local function is_stand_in(value)
  return type(value) == "table" and value["$same"] ~= nil
end

local function is_list(value)
  return type(value) == "table" and not is_object(value)
end

-- About the size of its text. It may stop counting once that is over `limit`.
local function size_of(value, limit)
  if type(value) ~= "table" then
    return #tostring(value) + 1
  elseif is_stand_in(value) then
    return value.size
  end
  local size = 2
  for key, inner in pairs(value) do
    if size > limit then
      break
    end
    size = size + (type(key) == "string" and #key + 3 or 0) + size_of(inner, limit - size)
  end
  return size
end

-- Whether a node is shared, or refers to one that is.
local function is_shared(node)
  return node["$id"] or node["$ref"] or node["$list"] or node["$same"] and node.shared
end

local function is_scene(node)
  return node["$type"] == "Scene"
end

local function contains(value, wanted)
  if type(value) ~= "table" then
    return false
  end
  for _, inner in pairs(value) do
    if contains(inner, wanted) then
      return true
    end
  end
  return wanted(value) and true or false
end

-- Takes out the writer's hints to this file, and puts back what was cut. `expand` gives the list of
-- the values that a stand-in stands for.
local function to_store(value, expand)
  if is_stand_in(value) then
    return to_store(expand(value)[1], expand)
  elseif is_list(value) then
    local items = json.array {}
    for _, item in ipairs(value) do
      for _, inner in ipairs(is_stand_in(item) and expand(item) or { item }) do
        items[#items + 1] = to_store(inner, expand)
      end
    end
    return items
  elseif type(value) == "table" then
    value["$whole"], value["$native"] = nil, nil
    for key, inner in pairs(value) do
      if is_withheld(inner) then
        value[key] = nil
      else
        value[key] = to_store(inner, expand)
      end
    end
  end
  return value
end

-- A list as the object that has its items by position, less those that were cut. Nil if an item is
-- gone, since a position then need not mean the same on both sides.
local function by_position(list)
  local id = type(list[1]) == "table" and list[1]["$list"] or nil
  local entries, position = {}, 1
  for index = id and 2 or 1, #list do
    local item = list[index]
    if is_gone(item) then
      return nil
    end
    entries[#entries + 1] = not is_stand_in(item) and { position, item } or nil
    position = position + (is_stand_in(item) and item.count or 1)
  end
  return { ["$id"] = id, ["$pairs"] = entries }
end

-- An object's odd keys in order, and their values. Nil if a key is a table or an item is gone,
-- since then a key need not mean the same on both sides.
local function odd_members(node)
  local keys, values = {}, {}
  for position, item in ipairs(node["$items"] or NONE) do
    if is_gone(item) then
      return nil
    end
    keys[position], values[position] = position, item
  end
  for _, pair in ipairs(node["$pairs"] or NONE) do
    if type(pair[1]) == "table" then
      return nil
    end
    keys[#keys + 1], values[pair[1]] = pair[1], pair[2]
  end
  return keys, values
end

local function has_odd_members(node)
  return node["$items"] or node["$pairs"]
end

-- Ids mean something only within one file. So once a change touches any sharing, the diff has to
-- spell all of it out; until then the target's own sharing is left alone.
---@class moonstow.Differ
---@field spells_sharing boolean
---@field touched_sharing? boolean
---@field in_struct? boolean
local Differ = {}
Differ.__index = Differ

function Differ:touch(value)
  self.touched_sharing = self.touched_sharing or contains(value, is_shared)
end

-- A scene is never left out, since it tells the load where references lead.
function Differ:is_unchanged(value, base)
  return same(value, base)
    and not contains(value, is_scene)
    and not (self.spells_sharing and contains(value, is_shared))
end

function Differ:can_patch(value, base)
  if not is_object(value) or not is_object(base) or is_stand_in(value) then
    return false
  elseif value["$whole"] ~= nil or base["$whole"] ~= nil then
    return false
  elseif stored.has_any(value, stored.WHOLE) or stored.has_any(base, stored.WHOLE) then
    return false
  end
  for marker in pairs(IDENTITY) do
    if marker ~= "$id" and value[marker] ~= base[marker] then
      return false
    end
  end
  if not self:is_unchanged(value["$meta"], base["$meta"]) then
    return false
  elseif not (has_odd_members(value) or has_odd_members(base)) then
    return true
  end
  return odd_members(value) and odd_members(base)
    or self:is_unchanged(value["$items"], base["$items"])
      and self:is_unchanged(value["$pairs"], base["$pairs"])
end

function Differ:is_removed(value, base)
  if value ~= nil and not is_gone(value) or is_gone(base) then
    return false
  end
  self:touch(base)
  return true
end

-- Nil unless a patch by position is shorter than the list, or spares the diff all the sharing.
function Differ:list_patch(value, base, out_of_order)
  if self.spells_sharing or self.in_struct or not (is_list(value) and is_list(base)) then
    return nil
  end
  local new, old = by_position(value), by_position(base)
  if not (new and old) or new["$id"] ~= old["$id"] then
    return nil
  end
  local patch = self:patch(new, old, out_of_order)
  local size = size_of(patch, math.huge)
  return (size < size_of(value, size) or contains(value, is_shared)) and patch or nil
end

-- What to store for one member, or nil if it is the same or has no value.
function Differ:member(value, base, out_of_order)
  -- A load takes an object's components, and what mods add to it, in another order than a diff has
  -- them. So it may reach a shared table at another place, where there is nothing to patch.
  local ambiguous = out_of_order and self.spells_sharing and is_object(value) and value["$id"]
  if not ambiguous and self:can_patch(value, base) then
    return self:patch(value, base, out_of_order)
  elseif is_gone(value) or is_withheld(value) or self:is_unchanged(value, base) then
    return nil
  end
  local patch = self:list_patch(value, base, out_of_order)
  if not patch then
    self:touch(value)
    self:touch(base)
  end
  return patch or value
end

-- Gives the changed pairs, and adds to the list of removed keys.
function Differ:odd_changes(value, base, out_of_order, removed)
  local keys, values = odd_members(value)
  local old_keys, old_values = odd_members(base)
  if not (keys and values and old_keys and old_values) then
    return nil
  end
  for _, key in ipairs(old_keys) do
    if self:is_removed(values[key], old_values[key]) then
      removed[#removed + 1] = key
    end
  end
  local changed = {}
  for _, key in ipairs(keys) do
    local change = self:member(values[key], old_values[key], out_of_order)
    changed[#changed + 1] = change ~= nil and { key, change } or nil
  end
  return changed[1] and changed
end

function Differ:changes(value, base, out_of_order)
  local patch, gone = {}, {}
  for key, inner in pairs(value) do
    if not (IDENTITY[key] or ODD_MEMBERS[key] or NOTES[key]) then
      patch[key] = self:member(inner, base[key], out_of_order or key == "$patches")
    end
  end
  for key, old in pairs(base) do
    if
      not (IDENTITY[key] or ODD_MEMBERS[key] or NOTES[key]) and self:is_removed(value[key], old)
    then
      gone[key] = true
    end
  end
  local removed = next(gone) and tables.sorted_keys(gone) or {}
  if has_odd_members(value) or has_odd_members(base) then
    patch["$pairs"] = self:odd_changes(value, base, out_of_order, removed)
  end
  patch["$removed"] = removed[1] ~= nil and removed or nil
  return patch
end

-- Nil if nothing differs.
function Differ:patch(value, base, out_of_order)
  local in_struct = self.in_struct
  self.in_struct = in_struct or value["$native"]
  local patch = self:changes(value, base, out_of_order or is_scene(value))
  self.in_struct = in_struct
  self.touched_sharing = self.touched_sharing or value["$id"] ~= base["$id"]
  if is_scene(value) then
    patch.number = value.number
  elseif next(patch) == nil and not (self.spells_sharing and value["$id"]) then
    return nil
  end
  for key in pairs(IDENTITY) do
    patch[key] = value[key]
  end
  patch["$numeric"], patch["$length"] = value["$numeric"], value["$length"]
  patch["$diff"] = true
  return patch
end

function Differ:root(value, base, out_of_order)
  if is_object(value) and is_object(base) then
    base["$type"] = value["$type"] -- a root has one only if it is shared
  end
  if not self:can_patch(value, base) then
    return self:list_patch(value, base, out_of_order) or value
  end
  return self:patch(value, base, out_of_order) or { ["$diff"] = true }
end

-- Gives the diff of two texts as decoded JSON. `decode` raises if it fails.
---@param text string
---@param base string
---@param of_scene boolean
---@param decode fun(text: string): any
---@return any
return function(text, base, of_scene, decode)
  local new, old = native.prune(text, base, text:find('Scene"', 1, true) ~= nil)
  local differ = setmetatable({ spells_sharing = false }, Differ)
  local patch = differ:root(decode(new or text), decode(old or base), of_scene)
  if differ.touched_sharing then
    differ.spells_sharing = true
    patch = differ:root(decode(text), decode(base), of_scene)
  end
  return to_store(patch, function(stand_in)
    local from = stand_in["$same"]
    return decode("[" .. text:sub(from + 1, from + stand_in.size) .. "]")
  end)
end
