-- Pairs the tables of an object, or of an earlier template, with a template's. A table's twin is
-- the one at its place. Where aliases or a swap leave a choice, it is the one that it is most like.
local likeness = require "moonstow.prefabs.likeness"

local type = type

---@class moonstow.TwinRules
---@field places table<any, integer> How many places hold each of the tables to be paired.
---@field can_open fun(value: table, base: table): boolean Whether their members can be twins.
---@field origin_of? fun(value: table, id: string): table? The template's table with the same texts.
---@field may_join? boolean Several tables with the same texts may have one twin.

---@class moonstow.Twins
---@field paired table[] The tables that have a twin, in an order that is the same in every run.
---@field twins table<table, table>
---@field opened table<table, integer> Those that `can_open`, and how many members differ.

-- How strong a claim to a twin is, from the strongest.
local IN_PLACE, MOVED, WITH_OTHER_TEXT, REPLACED = 1, 2, 3, 4

local function is_stronger(a, b)
  if a.rank ~= b.rank then
    return a.rank < b.rank
  elseif a.differences ~= b.differences then
    return a.differences < b.differences
  end
  return a.order < b.order
end

local function add_claim(claims, value, base, rank, differences)
  claims[#claims + 1] =
    { value = value, base = base, rank = rank, differences = differences, order = #claims }
end

-- Gives the function that finds the twins of the tables under `root`.
---@param template moonstow.Template
---@param rules moonstow.TwinRules
---@return fun(root: table, id?: string): moonstow.Twins
return function(template, rules)
  local branches = {}
  local paired, twins, opened, taken, claims, id

  local function pair(value, base, rank, differences)
    paired[#paired + 1], twins[value], taken[base] = value, base, true
    opened[value] = rank ~= REPLACED and differences or nil
  end

  local function meet(value, base)
    local differences, has_other_text = likeness.differences(value, base, id)
    local rank = not rules.can_open(value, base) and REPLACED
      or has_other_text and WITH_OTHER_TEXT
      or IN_PLACE
    local origin = has_other_text and rules.origin_of and rules.origin_of(value, id)
    local from_origin = origin and likeness.differences(value, origin, id)
    if origin and from_origin < differences then
      add_claim(claims, value, origin, MOVED, from_origin)
    elseif rank == IN_PLACE and rules.places[value] == 1 and template.places[base] == 1 then
      return not taken[base] and pair(value, base, rank, differences)
    end
    add_claim(claims, value, base, rank, differences)
  end

  local function open(value, base)
    branches[base] = branches[base] or likeness.branches(base)
    for _, key in ipairs(branches[base]) do
      local inner = value[key]
      if type(inner) == "table" and not twins[inner] and not template.shared[base[key]] then
        meet(inner, base[key])
      end
    end
  end

  return function(root, object_id)
    paired, twins, opened, taken, claims, id = {}, {}, {}, {}, {}, object_id
    pair(root, template.object, IN_PLACE, (likeness.differences(root, template.object, id)))
    for at, value in ipairs(paired) do
      if opened[value] then
        open(value, twins[value])
      end
      if at == #paired and claims[1] then
        table.sort(claims, is_stronger)
        for _, claim in ipairs(claims) do
          local is_free = not taken[claim.base] or rules.may_join and claim.rank == IN_PLACE
          if is_free and not twins[claim.value] then
            pair(claim.value, claim.base, claim.rank, claim.differences)
          end
        end
        claims = {}
      end
    end
    return { paired = paired, twins = twins, opened = opened }
  end
end
