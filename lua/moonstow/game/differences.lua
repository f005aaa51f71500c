-- Members that differed at the two starts of a game, for a load's report. A list is told as a
-- whole, and so is a table of data in which many members differed.
local Chance = require "moonstow.game.chance"
local tables = require "moonstow.base.tables"

---@class moonstow.Differences
---@field by_holder table<string, table<string, true>> The members' paths, by that of their holder.
---@field doubts table<string, true> The paths that may differ by chance or by an update.
local Differences = {}
Differences.__index = Differences

local MOST_LISTED = 8

---@return moonstow.Differences
function Differences.new()
  return setmetatable({ by_holder = {}, doubts = {} }, Differences)
end

---@param origin moonstow.Origin
---@param node integer
---@param key any
---@param is_in_doubt? boolean
function Differences:add(origin, node, key, is_in_doubt)
  local list = Chance.list_around(origin.record, node, key)
  local holder = origin:path(list or node)
  local members, path = self.by_holder[holder] or {}, list and holder or origin:path(node, key)
  self.by_holder[holder], members[path] = members, true
  self.doubts[path] = is_in_doubt or self.doubts[path] or nil
end

-- The paths as `ignore` takes them, or nil if there are none.
---@return string[]?
function Differences:paths()
  local all = {}
  for holder, members in pairs(self.by_holder) do
    local listed = tables.sorted_keys(members)
    local is_whole = #listed > MOST_LISTED and holder:find(".", 1, true)
    for _, path in ipairs(is_whole and { holder } or listed) do
      all[path:match("^G%.(.*)") or path:match("^roots%.(.*)") or path] = true
    end
  end
  return next(all) and tables.sorted_keys(all) or nil
end

-- The first paths that are in doubt, for a message; nil if none is.
---@return string?
function Differences:in_doubt()
  local doubts = tables.sorted_keys(self.doubts)
  local listed = table.concat(doubts, ", ", 1, math.min(#doubts, MOST_LISTED))
  local others = doubts[MOST_LISTED + 1] and (" and %d more"):format(#doubts - MOST_LISTED)
  return doubts[1] and listed .. (others or "")
end

return Differences
