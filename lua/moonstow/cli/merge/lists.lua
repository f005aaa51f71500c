-- Merges two edits of a list. Items are equal if they are the same text, or the same table.

local function is_number(item)
  return type(item) == "string" and item:find("^[-%d]") ~= nil
end

-- Numbers in a list of a fixed length, such as tiles or a matrix, are known by their position.
local function is_grid(base, edited)
  for i, item in ipairs(base) do
    if not (is_number(item) and is_number(edited[i])) then
      return false
    end
  end
  return #base == #edited
end

local function unique_positions(list, first, last)
  local positions = {}
  for i = first, last do
    positions[list[i]] = positions[list[i]] == nil and i
  end
  return positions
end

-- Keeps the longest run of items that both lists have once, and in the same order.
local function keep_unique(base, edited, first, last, kept)
  local olds = unique_positions(base, first, last)
  local news = unique_positions(edited, first, last + #edited - #base)
  local ends, before = {}, {}
  for i = first, last do
    local position = olds[base[i]] and news[base[i]]
    local low, high = 1, #ends + 1
    while position and low < high do
      local middle = math.floor((low + high) / 2)
      if news[base[ends[middle]]] < position then
        low = middle + 1
      else
        high = middle
      end
    end
    if position then
      ends[low], before[i] = i, ends[low - 1]
    end
  end
  local i = ends[#ends]
  while i do
    kept[i], i = news[base[i]], before[i]
  end
end

-- By position in the base, the position of each item that has stayed.
local function align(base, edited)
  local kept, first, last, shift = {}, 1, #base, #edited - #base
  if is_grid(base, edited) then
    for i, item in ipairs(base) do
      kept[i] = item == edited[i] and i or nil
    end
    return kept
  end
  while first <= math.min(last, last + shift) and base[first] == edited[first] do
    kept[first], first = first, first + 1
  end
  while first <= math.min(last, last + shift) and base[last] == edited[last + shift] do
    kept[last], last = last + shift, last - 1
  end
  keep_unique(base, edited, first, last, kept)
  return kept
end

-- Each puts `items` in place of the base's from `from` up to, but not including, `to`.
local function edits_of(base, edited)
  local kept, edits, from, position = align(base, edited), {}, 1, 1
  kept[#base + 1] = #edited + 1
  for i = 1, #base + 1 do
    if kept[i] then
      local items = {}
      for j = position, kept[i] - 1 do
        items[#items + 1] = edited[j]
      end
      edits[#edits + 1] = (items[1] or from < i) and { from = from, to = i, items = items } or nil
      from, position = i + 1, kept[i] + 1
    end
  end
  return edits
end

local function counts_of(list)
  local counts = {}
  for _, item in ipairs(list) do
    counts[item] = (counts[item] or 0) + 1
  end
  return counts
end

-- Whether the merge has an item more often than the two edits call for, as when both sides moved
-- it, or one moved what the other removed.
local function has_surplus(merged, base, ours, theirs)
  base, ours, theirs = counts_of(base), counts_of(ours), counts_of(theirs)
  for item, count in pairs(counts_of(merged)) do
    local our_count, their_count = ours[item] or 0, theirs[item] or 0
    local if_apart = our_count + their_count - (base[item] or 0)
    if count > math.max(if_apart, math.min(our_count, their_count)) then
      return true
    end
  end
  return false
end

local function append(list, items, first, last)
  for i = first or 1, last or #items do
    list[#list + 1] = items[i]
  end
end

local function is_same_edit(a, b, are_alike)
  if a.from ~= b.from or a.to ~= b.to or #a.items ~= #b.items then
    return false
  end
  for i, item in ipairs(a.items) do
    if not are_alike(item, b.items[i]) then
      return false
    end
  end
  return true
end

local function merge_grids(base, ours, theirs)
  local merged = {}
  for i, item in ipairs(base) do
    if ours[i] ~= item and theirs[i] ~= item and ours[i] ~= theirs[i] then
      return nil, i
    end
    merged[i] = ours[i] == item and theirs[i] or ours[i]
  end
  return merged
end

-- Where both sides insert, ours come first. Gives nil and a position if their edits overlap.
---@param base moonstow.cli.Value[]
---@param ours moonstow.cli.Value[]
---@param theirs moonstow.cli.Value[]
---@param are_alike fun(ours: moonstow.cli.Value, theirs: moonstow.cli.Value): boolean
---@return moonstow.cli.Value[]? merged, integer? position
return function(base, ours, theirs, are_alike)
  if is_grid(base, ours) and is_grid(base, theirs) then
    return merge_grids(base, ours, theirs)
  end
  local our_edits, their_edits = edits_of(base, ours), edits_of(base, theirs)
  local merged, at, i, j, last = {}, 1, 1, 1, { items = {} }
  while our_edits[i] or their_edits[j] do
    local edit, other = our_edits[i], their_edits[j]
    if edit and other and is_same_edit(edit, other, are_alike) then
      i, j = i + 1, j + 1
    elseif
      edit
      and (not other or edit.from < other.from or edit.from == other.from and edit.to <= other.to)
    then
      i = i + 1
    else
      edit, j = other, j + 1
    end
    if edit.from < at and (edit.items[1] or last.items[1]) then
      return nil, edit.from
    end
    append(merged, base, at, edit.from - 1)
    append(merged, edit.items)
    if edit.to >= at then
      at, last = edit.to, edit
    end
  end
  append(merged, base, at)
  return not has_surplus(merged, base, ours, theirs) and merged or nil
end
