-- Runs a converter's `read` on what its `write` once gave, with no text in between.
--
-- `read` may empty a live table and then copy from its data, so the data holds copies. Where `read`
-- keeps such a copy, the live table is then put in its place.
local base64 = require "moonstow.base64"
local errors = require "moonstow.base.errors"
local frozen = require "moonstow.snapshot.frozen"
local functions = require "moonstow.objects.functions"
local json = require "moonstow.json"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local runner = require "moonstow.base.runner"
local tables = require "moonstow.base.tables"

-- The data that one restore has made.
---@class moonstow.Reading
---@field restoring moonstow.Restoring
---@field copies table<moonstow.Frozen, table>
---@field originals table<table, table> The live table that each copy is of.
---@field written table<table, table> By copy and key, the values that `ctx:write` was given.
---@field searched table<table, true>
local Reading = {}
Reading.__index = Reading

-- How far below an object its `read` is taken to have put the tables of its data.
local SEARCHED_LEVELS = 4

local function stored_form(kind, value)
  if kind and kind.id == "bytes" then
    return base64.encode(value)
  end
  return kind and kind.id == "coded" and kind.store(value) or value
end

local function copy_of(self, value, waiting)
  if not frozen.is(value) or value.value_type then
    return (frozen.thaw(value, self.restoring))
  elseif not value.size then
    local inner = copy_of(self, value.members[1], waiting)
    return stored_form(value.written_as, inner), inner
  elseif not self.copies[value] then
    local copy = {}
    native.set_metatable(copy, objects.is_plain_table(value.original) and value.metatable or nil)
    self.copies[value], self.originals[copy], waiting[#waiting + 1] = copy, value.original, value
    objects.originals[copy] = value.original
  end
  return self.copies[value]
end

-- What `read` is given for a frozen value.
---@param value any
---@return any
function Reading:data_of(value)
  local waiting = {}
  local data = copy_of(self, value, waiting)
  while waiting[1] do
    local node = table.remove(waiting)
    local copy = self.copies[node]
    for key, inner in next, node.members do
      local current, shown, written = self.restoring:current(key), copy_of(self, inner, waiting)
      copy[current] = shown
      if type(written) ~= "nil" then
        self.written[copy] = self.written[copy] or {}
        self.written[copy][current] = written
      end
    end
  end
  return data
end

-- Lets `ctx:get` read from a table that a migration has made, and from the tables within it.
---@param data table
function Reading:adopt(data)
  local waiting = { data }
  while waiting[1] do
    local holder = table.remove(waiting)
    self.originals[holder] = self.originals[holder] or holder
    for _, inner in next, holder do
      local is_new = objects.is_plain_table(inner) and not self.originals[inner]
      waiting[#waiting + 1] = is_new and inner or nil
    end
  end
end

-- For plain members that `write` spelt out and `read` takes for a type, which only a load can make.
local function load_as(self, compiled, data, live)
  local compiler = self.restoring.compiler
  local definition = compiler:definition(compiler.kind_descriptions[compiled].type)
  local target = definition and definition.component and live or nil
  local value, err = native.write(compiler.runner, { is_whole = true }, data)
  if value then
    value, err = native.read(compiler.runner, { strict = true }, target, nil, compiled, value)
  end
  if type(value) == "nil" then
    local _, message, details = runner.fail(err, "FieldMapFailed")
    errors.raise(details.code, "%s", message)
  end
  return value
end

local function convert(self, kind, value, live)
  if kind.id == "coded" then
    return kind.restore(value, live)
  elseif kind.id == "bytes" then
    return (base64.decode(value))
  elseif not self.originals[value] then
    return value
  elseif kind.id == "type" then
    return load_as(self, self.restoring.compiler:kind(kind.type), value, live)
  elseif not kind.of then
    return value
  end
  local items, written = {}, self.written[value] or tables.NONE
  for key, item in next, value do
    items[key] = written[key]
    if type(items[key]) == "nil" then
      items[key] = convert(self, kind.of, item)
    end
  end
  local is_alike = next(written) == nil and kind.of.id ~= "coded" and kind.of.id ~= "type"
  self.originals[items] = is_alike and self.originals[value] or nil
  return items
end

-- Serves `ctx:get`, as native.read_member does in a load.
---@param data any
---@param key any
---@param compiled userdata The kind.
---@param live any
---@return any value, true? known
function Reading:member(data, key, compiled, live)
  if type(data) == "table" and not self.originals[data] and objects.is_plain_table(data) then
    return nil
  end
  local value = data
  if key ~= nil then
    local written = (self.written[data or false] or tables.NONE)[key]
    if type(written) ~= "nil" then
      return written, true
    end
    value = nil
    if type(data) == "table" then
      value = data[key]
    end
  end
  if type(value) == "nil" or rawequal(value, json.null) then
    return live, true
  end
  return convert(self, self.restoring.compiler.kind_descriptions[compiled], value, live), true
end

local function give_back_originals(self, holder, levels)
  local originals = self.originals
  for key, value in next, tables.raw_copy(holder) do
    if originals[key] then
      rawset(holder, key, nil)
    end
    rawset(holder, originals[key] or key, originals[value] or value)
    local is_new = levels > 1 and not originals[value] and not self.searched[value]
    if is_new and objects.is_plain_table(value) then
      self.searched[value] = true
      give_back_originals(self, value, levels - 1)
    end
  end
end

-- Raises if `read` refuses. With no `object`, it makes one.
---@param description moonstow.PlanDescription
---@param data any
---@param object any
---@return any object
function Reading:read(description, data, object)
  local made, message, details = description.read(data, object, self.restoring:context())
  local is_alike = type(made) == "table"
    and type(object) == "table"
    and rawequal(native.metatable(made), native.metatable(object))
  if is_alike and not description.value and not rawequal(made, object) then
    made = objects.refill(object, made) -- it stays the very table, though `read` made a new one
  end
  made, message =
    functions.judge_read(description, object, type(object) ~= "nil", made, message, details)
  if message then
    errors.raise_from(description.module, "FieldMapFailed", "%s", message)
  elseif type(made) == "table" then
    give_back_originals(self, made, SEARCHED_LEVELS)
  end
  return made
end

---@param restoring moonstow.Restoring
---@return moonstow.Reading
function Reading.new(restoring)
  local self = { restoring = restoring, copies = {}, originals = {}, written = {}, searched = {} }
  return setmetatable(self, Reading)
end

return Reading
