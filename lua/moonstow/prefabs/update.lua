-- Gives a whole object the edits that its template has had since the save: a merge of three graphs.
-- `value` is the object's, `base` the saved template's, and `later` today's. The object's tables
-- are changed in place, so each stays one table, however many places hold it.
local Template = require "moonstow.prefabs.template"
local edits_of = require "moonstow.prefabs.edits"
local json = require "moonstow.json"
local likeness = require "moonstow.prefabs.likeness"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local twin_finder = require "moonstow.prefabs.twins"

local getmetatable, next, type = getmetatable, next, type

local NONE = tables.NONE
local LISTS_OF_FIELDS = { ["$nil"] = true, ["$numeric"] = true }

-- What an update knows of the whole file.
---@class moonstow.FileFacts
---@field owners table<table, moonstow.Definition> Of each instance.
---@field places table<any, integer> How many places hold each table.
---@field outside table<table, true> The tables that more than one object holds, or the game.
---@field state table<table, any> Those that the game holds.
---@field kept table<table, true> The shared tables that play has changed, and that have no heir.

---@class moonstow.ObjectUpdate: moonstow.FileFacts, moonstow.TemplateEdits
---@field today moonstow.Template
---@field lent table<table, table> What objects hold in place of a copy of one of today's tables.
---@field id string Of the object at hand, as are the fields below.
---@field twins table<table, table> The saved template's table for each of the object's.
---@field merging table<table, true> The tables that take edits member by member.
---@field settled table<table, true> Those of them that keep a place which today's template has.
---@field changed table<table, true> The tables that play has changed, at any depth.
---@field images table<table, table|false> The object's table for each of today's.
local Update = {}
Update.__index = Update

-- Whether a member is what the saved template has there, or the twin of that.
function Update:is_inherited(inner, base)
  if type(inner) == "table" then
    return inner == base and not self.kept[inner] or base ~= nil and self.twins[inner] == base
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

-- A change to a table is also one to its holders, except to a list if the table is settled. Tables
-- that do not merge, such as a list of lists, are kept or replaced together, and are kept if an
-- override holds one of them.
function Update:find_changes(paired, opened)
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
    if opened[value] ~= 0 then
      mark(value)
    end
    for key, inner in next, opened[value] and value or NONE do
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

function Update:is_override(value, key)
  local base = self.twins[value]
  local inner, later = value[key], self.successors[base][key]
  if key == "$version" or not self:is_inherited(inner, base[key]) then
    return true
  end
  -- A changed table gives up an alias that the template has dropped, or pointed at another table.
  local is_redirected = later == nil
    or self.inherited[later] and later ~= self.successors[base[key]]
  return self.changed[inner] and not (is_redirected and self.settled[inner])
end

-- The set of a table's keys that the template's edits leave alone.
function Update:overrides_in(value, keys)
  local overrides = {}
  for _, key in ipairs(keys) do
    overrides[key] = self:is_override(value, key) or nil
  end
  for _, field in ipairs((self.owners[value] or NONE).fields or NONE) do
    for _, former in ipairs(field.was or NONE) do
      overrides[field.name] = overrides[field.name] or self:is_override(value, former.name)
    end
  end
  return overrides
end

-- A damaged file may have anything in a list of fields, or in its place.
local function set_of(list)
  local names = {}
  for _, name in ipairs(type(list) == "table" and list or NONE) do
    if type(name) == "string" then
      names[name] = true
    end
  end
  return names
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

function Update:merge(value, base)
  local keys, later = self.edited[base], self.successors[base]
  local overrides = self.changed[value] and self:overrides_in(value, keys) or NONE
  for _, key in ipairs(keys) do
    if LISTS_OF_FIELDS[key] then
      value[key] = merge_names(value[key], base[key], later[key], overrides)
    elseif not overrides[key] then
      value[key] = self:image(later[key])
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
    return not self.outside[value]
      and likeness.is_same_kind(value, base, self.owners[value])
      and (not self.edited[base] or Template.is_record(value))
  end
  function rules.origin_of(value, id)
    local base = by_texts[likeness.texts(value, id)]
    return base and self.owners[base] == self.owners[value] and rules.can_open(value, base) and base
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
  local self = setmetatable(tables.copy(facts, edits_of(old, today, facts.owners)), Update)
  self.today, self.lent = today, lent
  local find_twins = twin_finder(old, self:rules_for_objects(old))
  return function(id, object)
    local found = find_twins(object, id)
    local paired, twins = found.paired, found.twins
    self.id, self.twins, self.merging = id, twins, {}
    for _, value in ipairs(paired) do
      self.merging[value] = found.opened[value] and self.edited[twins[value]] and true
    end
    self:find_settled(object)
    self:find_changes(paired, found.opened)
    self:find_images(paired)
    for _, value in ipairs(paired) do
      if self.merging[value] and self.edited[twins[value]][1] then
        self:merge(value, twins[value])
      end
    end
  end
end
