-- Compares tables of plain data. A file has no identities, so only a table's members can tell which
-- table of a template it is. Its texts, such as a name, tell more than its numbers do.
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"

local getmetatable, next, type = getmetatable, next, type

local likeness = {}

local NUMBER_TYPE = rawget(math, "type") or type
local KIND_MARKERS = tables.sorted_keys(stored.IDENTITY)

-- `id` is that of the object, which a template's own id stands for.
---@param value any
---@param base any
---@param id? string
---@return boolean
function likeness.is_same_scalar(value, base, id)
  if value ~= base then
    return value ~= value and base ~= base or value == id and templates.name_of(base) ~= nil
  end
  -- Equal numbers may still be an integer and a float, or zeros of two signs.
  return NUMBER_TYPE(value) == NUMBER_TYPE(base) and (value ~= 0 or 1 / value == 1 / base)
end

local is_same_scalar = likeness.is_same_scalar

-- Whether two tables have one type and, unless `any_version`, one version.
---@param value table
---@param base table
---@param any_version any What has been migrated differs only in the versions of absent mods.
---@return boolean
function likeness.is_same_kind(value, base, any_version)
  for i = 1, #KIND_MARKERS do
    local marker = KIND_MARKERS[i]
    if value[marker] ~= base[marker] and not (any_version and marker == "$version") then
      return false
    end
  end
  return getmetatable(value) == getmetatable(base)
end

-- How many members differ, where any two tables count as the same.
---@param value table
---@param base table
---@param id? string
---@return integer count, boolean has_other_text
function likeness.differences(value, base, id)
  local count, has_other_text = 0, false
  for key, inner in next, value do
    local kind, other = type(inner), base[key]
    if not (kind == "table" and type(other) == kind or is_same_scalar(inner, other, id)) then
      count, has_other_text = count + 1, has_other_text or kind == "string" and type(other) == kind
    end
  end
  for key in next, base do
    count = value[key] == nil and count + 1 or count
  end
  return count, has_other_text
end

---@param value table
---@param base table
---@return boolean
function likeness.has_other_text(value, base)
  return (select(2, likeness.differences(value, base)))
end

-- Gives the function that tells whether two tables have the same contents, at any depth. It
-- compares no two tables twice, so the data may not change.
---@return fun(value: table, base: table): boolean
function likeness.comparer()
  local verdicts = {}
  return function(value, base)
    local queue, beside, holders, unequal = { value }, { [value] = base }, { [value] = {} }, {}
    for _, node in ipairs(queue) do
      verdicts[node] = verdicts[node] or {}
      local other = beside[node]
      local is_open = verdicts[node][other] == nil
      if is_open then
        verdicts[node][other] = getmetatable(node) == getmetatable(other)
          and likeness.differences(node, other) == 0
      end
      unequal[#unequal + 1] = not verdicts[node][other] and node or nil
      for key, inner in next, is_open and verdicts[node][other] and node or tables.NONE do
        if type(inner) == "table" then
          if not beside[inner] then
            queue[#queue + 1], beside[inner], holders[inner] = inner, other[key], {}
          end
          table.insert(holders[inner], node)
        end
      end
    end
    for _, node in ipairs(unequal) do
      for _, holder in ipairs(holders[node]) do
        unequal[#unequal + 1] = verdicts[holder][beside[holder]] and holder or nil
        verdicts[holder][beside[holder]] = false
      end
    end
    return verdicts[value][base]
  end
end

---@param value table
---@param base table
---@return boolean
function likeness.is_equal(value, base)
  return likeness.differences(value, base) == 0 and likeness.comparer()(value, base)
end

-- A string that tables with the same texts have in common. It is empty if there are none.
---@param node table
---@param id? string
---@param kind? type Of the members to take in place of the strings.
---@return string
function likeness.texts(node, id, kind)
  local texts = {}
  for key, value in next, node do
    if type(value) == (kind or "string") and value ~= id and not templates.name_of(value) then
      texts[#texts + 1] = (type(key) == "table" and "" or tostring(key)) .. "=" .. value
    end
  end
  table.sort(texts)
  return table.concat(texts, "\n")
end

-- The keys under which a table holds tables, in an order that is the same in every run.
---@param node table
---@return any[]
function likeness.branches(node)
  local keys = {}
  for key, value in next, node do
    keys[#keys + 1] = type(value) == "table" and type(key) ~= "table" and key or nil
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    end
    return type(a) ~= "boolean" and a < b
  end)
  return keys
end

return likeness
