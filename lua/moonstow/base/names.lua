-- The table of names. A capture asks `locate` about its keys, and about no other values.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- How a value is stored by name. A scan, an anchor and a loader's call are entries too.
---@class moonstow.NameEntry
---@field kind "methods"|"call"|"retired"|"scan"|"given"|"class"|"anchor"|"changes"
---@field name? string
---@field yields? boolean A scan that finds the value takes it over.

---@class moonstow.Names
---@field known table<any, moonstow.NameEntry|true> True where another part knows what to do.
---@field filter userdata Lets C skip most look-ups in `known`.
local Names = {}
Names.__index = Names

-- A value that has several names is stored under the last kind here.
local RANKS =
  { methods = 1, call = 1, retired = 2, scan = 3, given = 4, class = 5, anchor = 6, changes = 6 }

---@return moonstow.Names
function Names.new()
  local known = tables.weak_keyed()
  return setmetatable({ known = known, filter = native.name_filter(known) }, Names)
end

---@param value any
---@return any entry Nil if it has no name.
function Names:entry(value)
  local entry = self.known[value]
  return entry ~= true and entry or nil
end

-- Gives `value` the entry, unless it has one that outranks it.
---@param value any
---@param entry? moonstow.NameEntry
function Names:add(value, entry)
  local old = self.known[value]
  if not old or entry and (old == true or RANKS[entry.kind] >= RANKS[old.kind]) then
    self.known[value] = entry or true
  end
  native.note_name(self.filter, value)
end

-- Takes the entry from `value`, if that is the one that it has.
---@param value any
---@param entry moonstow.NameEntry
function Names:remove(value, entry)
  if self.known[value] == entry then
    self.known[value] = true
  end
end

-- Gives a scan's values its entry, where they have none.
---@param scan moonstow.Scan
---@return integer count Of all that it names.
function Names:add_scan(scan)
  local count, added = scan.record:name(self.known, scan, scan.unnamed, scan.is_game)
  native.note_names(self.filter, added)
  return count
end

return Names
