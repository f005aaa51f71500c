-- A scene's objects sorted by id, as the flat list that src/bind/scene/order.h describes. A game
-- adds and removes a few objects between saves, so changes are merged in and the rest is not sorted
-- again.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

---@class moonstow.Order
---@field private entries any[]
---@field private changed table<string, true> The ids whose entries are out of date.
---@field private lent boolean A save or a load may still be walking `entries`.
local Order = {}
Order.__index = Order

local STRIDE, COMPONENTS, EXTRAS = 4, 2, 3

---@return moonstow.Order
function Order.new()
  return setmetatable({ entries = {}, changed = {}, lent = false }, Order)
end

-- Appends the entries after position `from`, up to and with `to`.
local function append(list, entries, from, to)
  local shift = #list - from
  for at = from + 1, to do
    list[at + shift] = entries[at]
  end
  return list
end

-- For an object that is new, or whose record has changed.
---@param id string
function Order:touch(id)
  self.changed[id] = true
end

-- For an object that is leaving, whose components must not stay alive until the next save.
---@param id string
function Order:drop(id)
  local at, found = native.find_in_order(self.entries, id)
  self.changed[id] = found or nil
  if found and self.lent then
    self.entries, self.lent = append({}, self.entries, 0, #self.entries), false
  end
  if found then
    self.entries[at + COMPONENTS], self.entries[at + EXTRAS] = false, false
  end
end

-- What is stored beside an object's components, or false if nothing is.
local function extras_of(prefab, unknown_data)
  return (prefab or unknown_data) and tables.copy(unknown_data, { ["$prefab"] = prefab }) or false
end

local function merge(entries, changed, records)
  local merged, copied = {}, 0
  for _, id in ipairs(tables.sorted_keys(changed)) do
    local at, found = native.find_in_order(entries, id)
    append(merged, entries, copied, at)
    copied = found and at + STRIDE or at
    local record, last = records[id], #merged
    if record then
      merged[last + 1], merged[last + 2] = id, record.components
      merged[last + 3] = extras_of(record.prefab, record.unknown_data)
      merged[last + 4] = record.footprint or false
    end
  end
  return append(merged, entries, copied, #entries)
end

-- The list, which later changes to the scene leave as it is.
---@param records table<string, moonstow.SceneRecord>
---@return any[]
function Order:lend(records)
  if next(self.changed) then
    self.entries, self.changed = merge(self.entries, self.changed, records), {}
  end
  self.lent = true
  return self.entries
end

-- A list of the records, by id.
---@param records table<string, moonstow.SceneRecord>
---@return moonstow.SceneRecord[]
function Order:records(records)
  local entries, list, count = self:lend(records), {}, 0
  for at = 1, #entries, STRIDE do
    count = count + 1
    list[count] = records[entries[at]]
  end
  return list
end

-- A copy of such a list, with these records in it.
---@param entries any[]
---@param records table<string, table>
---@return any[]
function Order.with(entries, records)
  return merge(entries, records, records)
end

return Order
