-- Finds what a misspelt name was meant to be.
local spelling = {}

-- Insertions, deletions, changes and swaps of neighbours each count as one edit.
---@param a string
---@param b string
---@return integer
local function edits_between(a, b)
  local before, above = {}, {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], before[j - 2] + 1)
      end
    end
    before, above = above, row
  end
  return above[#b]
end

-- The key of `known` nearest to `name`, if one is near enough to be a slip.
---@param name any
---@param known table<any, any>
---@return string? nearest
---@return integer edits
function spelling.nearest(name, known)
  name = tostring(name):lower()
  local best, fewest = nil, math.max(2, math.floor(#name / 3)) + 1
  for candidate in pairs(known) do
    if type(candidate) == "string" and math.abs(#candidate - #name) <= fewest then
      local edits = edits_between(name, candidate:lower())
      if edits < #name and (edits < fewest or (best and edits == fewest and candidate < best)) then
        best, fewest = candidate, edits
      end
    end
  end
  return best, fewest
end

-- The end of a message about an unknown name: a suggestion, or nothing.
---@param name any
---@param known table<any, any>
---@return string
function spelling.hint(name, known)
  local nearest = spelling.nearest(name, known)
  return nearest and ("; did you mean '%s'?"):format(nearest) or ""
end

return spelling
