-- Follows one entry of a list through an edit of the list.
local alignment = {}

---@class moonstow.AlignedEntry
---@field code string Equal in the two lists if the entry was not edited.
---@field shape string Equal if it was only tuned.

-- For the entries that were not edited: the new position of each old one, and the reverse.
local function unedited(old, new)
  local forward, backward, first, trimmed = {}, {}, 1, 0
  local function link(from, to)
    if not forward[from] and not backward[to] and old[from].code == new[to].code then
      forward[from], backward[to] = to, from
      return true
    end
  end
  local shorter = math.min(#old, #new)
  while first <= shorter and link(first, first) do
    first = first + 1
  end
  while trimmed < shorter and link(#old - trimmed, #new - trimmed) do
    trimmed = trimmed + 1
  end
  for from = first, #old - trimmed do
    for to = first, #new - trimmed do
      link(from, to)
    end
  end
  return forward, backward
end

-- The positions from `first` to `last` that are not linked, and that have `shape` if it is given.
local function unlinked(list, links, first, last, shape)
  local positions = {}
  for at = first, last do
    positions[#positions + 1] = not links[at] and (shape or list[at].shape) == list[at].shape and at
      or nil
  end
  return positions
end

-- Where the entry that was `old[position]` is in `new`. An edited one is found only between the
-- same neighbours, and only if no other entry can have taken its place.
---@param old moonstow.AlignedEntry[]
---@param position integer
---@param new moonstow.AlignedEntry[]
---@return integer?
function alignment.follow(old, position, new)
  local forward, backward = unedited(old, new)
  if forward[position] then
    return forward[position]
  end
  local before, after = position, position
  repeat
    before = before - 1
  until before == 0 or forward[before]
  repeat
    after = after + 1
  until after > #old or forward[after]
  local first, last = (forward[before] or 0) + 1, (forward[after] or #new + 1) - 1
  for _, shape in ipairs { old[position].shape, false } do
    local gone = unlinked(old, forward, before + 1, after - 1, shape)
    local come = unlinked(new, backward, first, last, shape)
    local all_gone = #unlinked(old, forward, 1, #old, shape)
    if come[1] then
      local is_balanced = #gone == #come and all_gone <= #unlinked(new, backward, 1, #new, shape)
      for index, at in ipairs(is_balanced and gone or {}) do
        if
          at == position
          and (shape or not unlinked(old, forward, 1, #old, new[come[index]].shape)[1])
        then
          return come[index]
        end
      end
      return nil
    end
  end
  return nil
end

return alignment
