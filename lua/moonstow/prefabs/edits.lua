-- What has become of a saved template's tables in today's.
local Template = require "moonstow.prefabs.template"
local likeness = require "moonstow.prefabs.likeness"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local twin_finder = require "moonstow.prefabs.twins"

---@class moonstow.TemplateEdits
---@field successors table<table, table> Today's table for each of the saved template's.
---@field inherited table<table, true> The values of `successors`.
---@field edited table<table, string[]> The keys to update, of each table that merges by member.

-- The members of what `write` gave, or of a rotation, mean nothing apart from each other.
local function is_one_value(owner)
  return owner and (owner.write or owner.type == "Quaternion")
end

---@param old moonstow.Template
---@param today moonstow.Template
---@param owners table<table, moonstow.Definition>
---@return moonstow.TemplateEdits
return function(old, today, owners)
  local function merges(base, later)
    return not old.shared[base]
      and Template.is_record(base)
      and Template.is_record(later)
      and likeness.is_same_kind(base, later, owners[base])
      and not is_one_value(owners[base])
  end
  local rules = { places = old.places, can_open = merges, may_join = true }
  local found = twin_finder(today, rules)(old.object)
  local successors, inherited, edited = {}, {}, {}
  for base, later in next, found.twins do
    if not old.shared[base] then
      successors[base], inherited[later] = later, true
    end
  end

  local function is_edit(base, later)
    if type(base) ~= "table" or type(later) ~= "table" then
      return base == nil or not likeness.is_same_scalar(base, later)
    elseif successors[base] ~= later or old.places[base] > 1 or today.places[later] > 1 then
      return true
    end
    return not (found.opened[base] or native.is_flat(base) and likeness.is_equal(base, later))
  end
  for base in next, found.opened do
    local keys, later = {}, successors[base]
    for key in next, tables.copy(base, later) do
      keys[#keys + 1] = is_edit(base[key], later[key]) and key or nil
    end
    edited[base] = keys
  end
  return { successors = successors, inherited = inherited, edited = edited }
end
