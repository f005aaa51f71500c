-- One restore: puts copies and entries back into the live objects.
local Reading = require "moonstow.snapshot.reading"
local callbacks = require "moonstow.objects.callbacks"
local context_of = require "moonstow.objects.context"
local entries = require "moonstow.snapshot.entries"
local frozen = require "moonstow.snapshot.frozen"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

---@class moonstow.Restoring
---@field compiler moonstow.Compiler
---@field session moonstow.Session
---@field private replacements table<any, any>
---@field private verdicts table
local Restoring = {}
Restoring.__index = Restoring

local NONE = tables.NONE

---@param compiler moonstow.Compiler
---@param replacements? table<any, any> The objects that have been spawned in the place of others.
---@return moonstow.Restoring
function Restoring.new(compiler, replacements)
  local self = { compiler = compiler, session = { strict = true }, verdicts = {} }
  self.replacements = replacements or NONE
  return setmetatable(self, Restoring)
end

-- What stands for a recorded value now.
---@param value any
---@return any
function Restoring:current(value)
  if type(value) == "nil" or type(value) == "number" then
    return value
  end
  local views = self.compiler.settings.views
  return self.replacements[value] or views and views:current(value, self) or value
end

-- The live object that an entry fills.
---@param entry moonstow.SnapshotEntry
---@return any
function Restoring:object_of(entry)
  return entry.double or self:current(entry.object)
end

---@return moonstow.Context
function Restoring:context()
  return context_of(self.compiler, self.session)
end

---@return moonstow.Reading
function Restoring:reading()
  self.session.reading_snapshot = self.session.reading_snapshot or Reading.new(self)
  return self.session.reading_snapshot
end

-- Whether two frozen values have the same contents.
---@param a any
---@param b any
---@return boolean
function Restoring:is_same(a, b)
  return not next(self.replacements) and frozen.same(a, b, self.verdicts)
end

local function restore_entry(self, entry, present)
  local object, description = self:object_of(entry), entry.description
  local is_itself = rawequal(object, entry.object)
  if
    type(object) == "table"
    and is_itself
    and not rawequal(native.metatable(object), entry.metatable)
  then
    native.set_metatable(object, entry.metatable)
  end
  if description and description.callbacks then
    callbacks.deserializing(object)
  end
  present = present and present.description == description and present or nil
  entries.restore(self, entry, object, present)
  unknown.members[object] = entry.kept
  if description and (description.callbacks or description.after_load) then
    local data = description.after_load and entries.data_of(self, entry)
    callbacks.loaded(self.session, description, object, data, nil, true)
  end
end

-- Where a recorder's copies and entries were, before and after it took something in.
---@alias moonstow.Span { copies: integer[], entries: integer[], has_other_rules?: boolean }

local function put_copies(copies, span, is_tolerant)
  local skipped, last, has_other_rules = span.copies[1], span.copies[2], span.has_other_rules
  native.put_back(copies, skipped, last, has_other_rules)
  if is_tolerant then
    pcall(native.put_back_userdata, copies, skipped, last, has_other_rules)
  else
    native.put_back_userdata(copies, skipped, last, has_other_rules)
  end
end

-- Tables go first, so that setters and `read` functions see them as they were. They go again
-- afterwards, as those functions may have refilled them with copies.
---@param copies userdata
---@param list moonstow.SnapshotEntry[]
---@param span moonstow.Span
---@param present_of table<any, moonstow.SnapshotEntry>
---@param on_error? fun(entry: moonstow.SnapshotEntry) Lets it go on past an entry that raises.
function Restoring:put_back(copies, list, span, present_of, on_error)
  put_copies(copies, span, on_error)
  for i = span.entries[1] + 1, span.entries[2] do
    local entry = list[i]
    local present = present_of[self:object_of(entry)]
    if not on_error then
      restore_entry(self, entry, present)
    elseif not pcall(restore_entry, self, entry, present) then
      on_error(entry)
    end
  end
  if span.entries[2] > span.entries[1] then
    put_copies(copies, span, on_error)
  end
end

return Restoring
