-- Orders the converters that could serve a type.

-- A converter, and where it came from.
---@class moonstow.Entry
---@field converter moonstow.Converter
---@field module string
---@field script? string
---@field sequence integer Which root or call added it. Classes have 0, so converters override them.
---@field index integer Its position within that.
---@field stock? boolean
---@field sandboxed? boolean

local ranking = {}

local LAYERS = { core = 1, dev = 3 }
local MODULE_LAYER = 2

---@param entry moonstow.Entry
---@return integer
function ranking.layer(entry)
  return LAYERS[entry.module] or MODULE_LAYER
end

-- Whether it is of a module that is not one of ours.
---@param entry moonstow.Entry
---@return boolean
function ranking.is_mod(entry)
  return ranking.layer(entry) == MODULE_LAYER and not entry.stock
end

-- Whether `a` beats `b` by layer or priority; nil if they tie.
local function outranks(a, b)
  if ranking.layer(a) ~= ranking.layer(b) then
    return ranking.layer(a) > ranking.layer(b)
  elseif a.converter.priority ~= b.converter.priority then
    return a.converter.priority > b.converter.priority
  end
  return nil
end

local function loaded_before(a, b)
  return a.sequence < b.sequence or (a.sequence == b.sequence and a.index < b.index)
end

local function sort(entries, break_tie)
  table.sort(entries, function(a, b)
    local wins = outranks(a, b)
    return wins or (wins == nil and break_tie(a, b))
  end)
  return entries
end

-- The order in which `match` functions are asked.
---@param entries moonstow.Entry[]
---@return moonstow.Entry[]
function ranking.sort_matchers(entries)
  return sort(entries, loaded_before)
end

---@param entries moonstow.Entry[]
---@return moonstow.Entry[]
function ranking.weakest_first(entries)
  table.sort(entries, function(a, b)
    local loses = outranks(b, a)
    return loses or (loses == nil and loaded_before(a, b))
  end)
  return entries
end

-- Whether it adds to the converter that it shadows.
---@param entry moonstow.Entry
---@return boolean
function ranking.is_extension(entry)
  return entry.converter.extends == entry.converter.type
end

-- An extension with nothing below it would have no effect, so it goes above the last that is none.
---@param candidates moonstow.Entry[]
---@param name string
---@return moonstow.Entry[]
function ranking.lift_extensions(candidates, name)
  local last = #candidates
  while
    last > 0
    and ranking.is_extension(candidates[last])
    and candidates[last].converter.type == name
  do
    last = last - 1
  end
  if last > 0 and last < #candidates then
    local foundation = table.remove(candidates, last)
    candidates[#candidates + 1] = foundation
  end
  return candidates
end

-- If `entry` is its type's winner, the other mods' converters that it beats only by loading later.
---@param entry moonstow.Entry
---@param candidates moonstow.Entry[]
---@return moonstow.Entry[]
function ranking.tied_with(entry, candidates)
  local winner, tied = nil, {}
  for _, other in ipairs(candidates) do
    if not ranking.is_extension(other) then
      winner = winner or other
      local ties = outranks(entry, other) == nil and other.converter.type == entry.converter.type
      if winner == entry and ties and other.module ~= entry.module and ranking.is_mod(other) then
        tied[#tied + 1] = other
      end
    end
  end
  return tied
end

-- The converters of a type, and those of its bases that serve subclasses, with the winner first.
---@param by_type table<string, moonstow.Entry[]>
---@param lineage string[] A type and its bases.
---@return moonstow.Entry[]
function ranking.candidates(by_type, lineage)
  local entries = {}
  for i, name in ipairs(lineage) do
    for _, entry in ipairs(by_type[name] or {}) do
      if i == 1 or entry.converter.subclasses then
        entries[#entries + 1] = entry
      end
    end
  end
  if not entries[2] then
    return entries
  end
  local distance = {}
  for i, name in ipairs(lineage) do
    distance[name] = i
  end
  return sort(entries, function(a, b)
    local nearer = distance[b.converter.type] - distance[a.converter.type]
    return nearer > 0 or (nearer == 0 and loaded_before(b, a))
  end)
end

return ranking
