-- Orders the converters that could serve a type.

-- A converter, and where it came from.
---@class moonstow.Entry
---@field converter moonstow.Converter
---@field module string
---@field script? string
---@field sequence integer Which root or call added it. Classes have 0, so converters override them.
---@field index integer Its position within that.

local ranking = {}

local LAYERS = { core = 1, dev = 3 }
local MODULE_LAYER = 2

---@param entry moonstow.Entry
---@return integer
function ranking.layer(entry)
  return LAYERS[entry.module] or MODULE_LAYER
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

-- The converters of a type, and those of its bases that serve subclasses, with the winner first.
---@param by_type table<string, moonstow.Entry[]>
---@param lineage string[] A type and its bases.
---@return moonstow.Entry[]
function ranking.candidates(by_type, lineage)
  local entries, distance = {}, {}
  for i, name in ipairs(lineage) do
    distance[name] = i
    for _, entry in ipairs(by_type[name] or {}) do
      if i == 1 or entry.converter.subclasses then
        entries[#entries + 1] = entry
      end
    end
  end
  return sort(entries, function(a, b)
    local nearer = distance[b.converter.type] - distance[a.converter.type]
    return nearer > 0 or (nearer == 0 and loaded_before(b, a))
  end)
end

return ranking
