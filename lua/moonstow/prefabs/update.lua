-- Gives a whole object the edits that its template has had since the save: a merge of three graphs.
-- `value` is the object's, `base` the saved template's, and `later` today's. The object's tables are
-- changed in place, so each stays one table, however many places hold it.
local Template = require "moonstow.prefabs.template"
local json = require "moonstow.json"
local likeness = require "moonstow.prefabs.likeness"
local native = require "moonstow.native"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local twin_finder = require "moonstow.prefabs.twins"

local getmetatable, next, type = getmetatable, next, type

local NONE = tables.NONE
local LISTS_OF_FIELDS = { ["$nil"] = true, ["$numeric"] = true }

-- What an update knows of the whole file.
---@class moonstow.FileFacts
---@field owners table<table, moonstow.Definition> Of each instance.
---@field places table<any, integer> How many places hold each table.
---@field public table<table, true> The tables that more than one object holds, or the game.

---@class moonstow.Update: moonstow.FileFacts
---@field today moonstow.Template
---@field lent table<table, table> What objects hold in place of a copy of one of today's tables.
---@field successors table<table, table> Today's table for each of the saved template's.
---@field inherited table<table, true> The values of `successors`.
---@field merges table<table, true> The saved template's tables whose edits go member by member.
---@field id string Of the object at hand, as are the fields below.
---@field twins table<table, table> The saved template's table for each of the object's.
---@field merging table<table, true> The tables that take edits member by member.
---@field settled table<table, true> Those of them that keep a place which today's template has.
---@field changed table<table, true> The tables that play has changed, at any depth.
---@field images table<table, table|false> The object's table for each of today's.
local Update = {}
Update.__index = Update

local function is_same_kind(value, base, owner)
  for marker in next, stored.IDENTITY do
    -- What has an owner has been migrated, and its version differs only in those of absent mods.
    if value[marker] ~= base[marker] and not (owner and marker == "$version") then
      return false
    end
  end
  return getmetatable(value) == getmetatable(base)
end

-- The members of what `write` gave, or of a rotation, mean nothing apart from each other.
local function is_one_value(owner)
  return owner and (owner.write or owner.type == "Quaternion")
end

function Update:can_open(value, base)
  return not self.public[value]
    and is_same_kind(value, base, self.owners[value])
    and (not self.merges[base] or Template.is_record(value))
end

-- Whether a member is what the saved template has there, or the twin of that.
function Update:is_inherited(inner, base)
  if type(inner) == "table" then
    return inner == base or base ~= nil and self.twins[inner] == base
  end
  return likeness.is_same_scalar(inner, base, self.id)
end

function Update:find_settled(object)
  local queue, settled = { object }, { [object] = true }
  for _, value in ipairs(queue) do
    local base = self.twins[value]
    local later = self.successors[base]
    for key, inner in next, value do
      local stays = self.merging[inner] and self.twins[inner] == base[key]
      if stays and not settled[inner] and self.successors[base[key]] == later[key] then
        queue[#queue + 1], settled[inner] = inner, true
      end
    end
  end
  self.settled = settled
end

-- A change to a table is one to its holders too, but not to a list if the table is settled elsewhere.
-- Tables that do not merge are kept or replaced as one value with those that hold them, and are kept
-- if an override holds them.
function Update:find_changes(paired)
  local twins, merging, changed, queue = self.twins, self.merging, {}, {}
  local tied, held = {}, {}
  local function tie(from, to)
    tied[from] = tied[from] or {}
    table.insert(tied[from], to)
  end
  local function mark(value)
    queue[#queue + 1], changed[value] = not changed[value] and value or nil, true
  end
  for _, value in ipairs(paired) do
    local base = twins[value]
    local is_open = merging[value] or self:can_open(value, base)
    if not is_open or likeness.differences(value, base, self.id) > 0 then
      mark(value)
    end
    for key, inner in next, is_open and value or NONE do
      if type(inner) == "table" and not self:is_inherited(inner, base[key]) then
        mark(value)
      elseif twins[inner] then
        held[inner] = (held[inner] or 0) + 1
        if merging[value] or not self.settled[inner] then
          tie(inner, value)
        end
        if not (merging[value] or merging[inner]) then
          tie(value, inner)
        end
      end
    end
  end
  for value, times in next, held do
    if times < self.places[value] and not merging[value] then
      mark(value)
    end
  end
  for _, value in ipairs(queue) do
    for _, other in ipairs(tied[value] or NONE) do
      mark(other)
    end
  end
  self.changed = changed
end

-- False stands for an image that is yet to be copied, and nil for one that the object lacks.
function Update:find_images(paired)
  local images, changed = {}, self.changed
  for _, value in ipairs(paired) do
    local later = self.successors[self.twins[value]]
    if later and (not images[later] or changed[value] and not changed[images[later]]) then
      images[later] = (changed[value] or self.merging[value]) and value or false
    end
  end
  self.images = images
end

-- What the object gets for a value of today's template.
function Update:image(root)
  local images, unfilled = self.images, {}
  local function image(later)
    if type(later) ~= "table" then
      return self.today.own_ids[later] and self.id or later
    elseif self.lent[later] or images[later] then
      return self.lent[later] or images[later]
    elseif images[later] == nil and self.inherited[later] then
      return { ["$object"] = json.null } -- the object has removed it, so it loads as nil
    end
    images[later] = setmetatable(native.table_like(later), getmetatable(later))
    unfilled[#unfilled + 1] = later
    return images[later]
  end
  local result = image(root)
  for _, later in ipairs(unfilled) do
    for key, inner in next, later do
      images[later][image(key)] = image(inner)
    end
  end
  return result
end

function Update:is_override(inner, base, later)
  if not self:is_inherited(inner, base) then
    return true
  end
  -- A changed table gives up an alias that the template has dropped, or pointed at another table.
  local is_redirected = later == nil or self.inherited[later] and later ~= self.successors[base]
  return self.changed[inner] and not (is_redirected and self.settled[inner])
end

local function set_of(list)
  return tables.set(type(list) == "table" and list or NONE)
end

local function merge_names(own, old, later, overrides)
  local names = set_of(later)
  own, old = set_of(own), set_of(old)
  for name in pairs(tables.copy(own, tables.copy(old, overrides))) do
    if own[name] ~= old[name] or overrides[name] then
      names[name] = own[name]
    end
  end
  return next(names) and tables.sorted_keys(names)
end

function Update:merge(value, base, later)
  local overrides = { ["$version"] = self.changed[value] }
  for _, holder in ipairs(self.changed[value] and { value, base } or NONE) do
    for key in next, holder do
      overrides[key] = overrides[key] or self:is_override(value[key], base[key], later[key]) or nil
    end
  end
  for _, field in ipairs(self.changed[value] and (self.owners[value] or NONE).fields or NONE) do
    for _, former in ipairs(field.was or NONE) do
      overrides[field.name] = overrides[field.name] or overrides[former.name]
    end
  end
  for marker in next, LISTS_OF_FIELDS do
    if value[marker] or later[marker] then
      value[marker] = merge_names(value[marker], base[marker], later[marker], overrides)
    end
  end
  for key in next, base do
    if later[key] == nil and not (overrides[key] or LISTS_OF_FIELDS[key]) then
      value[key] = nil
    end
  end
  for key, inner in next, later do
    if not (overrides[key] or LISTS_OF_FIELDS[key]) then
      if type(inner) == "table" or self.today.own_ids[inner] then
        value[key] = self:image(inner)
      else
        value[key] = inner
      end
    end
  end
end

function Update:find_successors(old)
  local function can_open(base, later)
    local owner = self.owners[base]
    return not old.shared[base]
      and Template.is_record(base)
      and Template.is_record(later)
      and is_same_kind(base, later, owner)
      and not is_one_value(owner)
  end
  local rules = { places = old.places, can_open = can_open, may_join = true }
  local _, successors = twin_finder(self.today, rules)(old.object)
  self.successors, self.inherited, self.merges = {}, {}, {}
  for base, later in next, successors do
    if not old.shared[base] then
      self.successors[base], self.inherited[later] = later, true
      self.merges[base] = can_open(base, later) or nil
    end
  end
end

function Update:rules_for_objects(old)
  local by_texts, rules = {}, { places = self.places }
  for base in next, old.records do
    local texts = likeness.texts(base)
    by_texts[texts] = by_texts[texts] == nil and texts ~= "" and base
  end
  function rules.can_open(value, base)
    return self:can_open(value, base)
  end
  function rules.origin_of(value, id)
    local base = by_texts[likeness.texts(value, id)]
    return base and self.owners[base] == self.owners[value] and self:can_open(value, base) and base
  end
  return rules
end

-- Gives the function that updates one of the template's objects.
---@param old moonstow.Template
---@param today moonstow.Template
---@param lent table<table, table>
---@param facts moonstow.FileFacts
---@return fun(id: string, object: table)
return function(old, today, lent, facts)
  local self = setmetatable(tables.copy(facts, { today = today, lent = lent }), Update)
  self:find_successors(old)
  local find_twins = twin_finder(old, self:rules_for_objects(old))
  return function(id, object)
    local paired, twins = find_twins(object, id)
    self.id, self.twins, self.merging = id, twins, {}
    for _, value in ipairs(paired) do
      self.merging[value] = self.merges[twins[value]] and self:can_open(value, twins[value]) or nil
    end
    self:find_settled(object)
    self:find_changes(paired)
    self:find_images(paired)
    for _, value in ipairs(paired) do
      if self.merging[value] then
        self:merge(value, twins[value], self.successors[twins[value]])
      end
    end
  end
end
