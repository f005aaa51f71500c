-- The table of names. A capture asks `locate` about its keys, and about no other values.
local native = require "moonstow.native"

-- How a value is stored by name. A scan, an anchor and a loader's call are entries too.
---@class moonstow.NameEntry
---@field kind "late"|"methods"|"call"|"retired"|"scan"|"given"|"class"|"anchor"|"changes"
---@field name? string

---@class moonstow.Names
---@field known table<any, moonstow.NameEntry|true> True where another part knows what to do.
---@field large? moonstow.Scan The scan whose values `known` has through its `__index`.
---@field filter userdata Lets C skip most look-ups in `known`.
local Names = {}
Names.__index = Names

-- A value that has several names is stored under the last kind here.
local RANKS = {
  late = 1,
  methods = 1,
  call = 1,
  retired = 2,
  scan = 3,
  given = 4,
  class = 5,
  anchor = 6,
  changes = 6,
}
local LARGE = 1000 -- values

---@return moonstow.Names
function Names.new()
  local known = setmetatable({}, { __mode = "k" })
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
  if rawget(self.known, value) == entry then
    self.known[value] = true
  end
end

local function gives_way(entry)
  return not entry or entry == true or RANKS[entry.kind] < RANKS.scan
end

-- Gives a scan's values its entry, where they have no better one. Putting them in a table takes a
-- third of a scan's time, so those of one large scan are looked up in its record.
---@param scan moonstow.Scan
---@return integer count Of all that it names.
function Names:add_scan(scan)
  local known, count = self.known, scan.record:name(scan.unnamed, scan.is_game)
  local find = scan.record:finder(scan)
  if self.large or count < LARGE then
    for _, value in ipairs(scan.values) do
      if find(known, value) and gives_way(known[value]) then
        self:add(value, scan)
      end
    end
    return count
  end
  for value, entry in next, known do
    known[value] = not (gives_way(entry) and find(known, value)) and entry or nil
  end
  self.large, getmetatable(known).__index = scan, find
  native.list_names(self.filter, scan.values)
  return count
end

---@param scan moonstow.Scan
function Names:remove_scan(scan)
  for _, value in ipairs(scan.values) do
    self:remove(value, scan)
  end
  if self.large == scan then
    self.large, getmetatable(self.known).__index = nil, nil
    native.list_names(self.filter, nil)
  end
end

return Names
