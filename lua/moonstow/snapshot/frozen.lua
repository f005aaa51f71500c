-- Frozen copies of what a getter or `write` gives. That may be a view of its owner, or a table that
-- the next call refills, so holding the value itself would not hold the past.
local compound = require "moonstow.plans.compound"
local layouts = require "moonstow.snapshot.layouts"
local marks = require "moonstow.base.marks"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

-- A plain table, a value type or a result of `ctx:write`. Any other value stands for itself.
---@class moonstow.Frozen
---@field original any
---@field members table Frozen in turn. A result of `ctx:write` has its value as the first.
---@field row integer A table's, among the recorder's copies.
---@field inner? moonstow.Frozen[] Those of its members that are tables.
---@field metatable? table
---@field value_type? moonstow.PlanDescription
---@field written_as? moonstow.KindDescription
---@field kind? moonstow.KindDescription That of a table's items.
---@field call integer Which call of a getter or `write` gave it.
---@field size integer
---@field checks integer How often a later call has given the same table.
local Frozen = {}

local frozen = {}

-- A getter's own tables are taken to lie no deeper than this. Those below are state.
local FRESH_LEVELS = 3
-- A table that has stayed the same so often is then checked by its first members only, or else many
-- objects that share a large table would take quadratic time.
local WHOLE_CHECKS, FEW_MEMBERS = 8, 64
local MAX_VALUE_NESTING = 100

local NONE = tables.NONE
local BY_IDENTITY = layouts.BY_IDENTITY
local CONTAINERS = { list = true, map = true }

local getmetatable, next, rawequal, type = getmetatable, next, rawequal, type
local identical = native.identical

---@param value any
---@return boolean
local function is_frozen(value)
  return type(value) == "table" and rawequal(getmetatable(value), Frozen)
end
frozen.is = is_frozen

local function is_unchanged(copies, node, levels)
  local most, inner = node.checks >= WHOLE_CHECKS and FEW_MEMBERS or nil, node.inner or NONE
  node.checks = node.checks + 1
  if not native.is_as_copied(copies, node.row, most) then
    return false
  end
  for i = 1, levels > 1 and math.min(#inner, most or #inner) or 0 do
    if not is_unchanged(copies, inner[i], levels - 1) then
      return false
    end
  end
  return true
end

local function freeze_table(recorder, value, kind, waiting)
  local node = recorder.frozen[value]
  if
    node and (node.call == recorder.calls or is_unchanged(recorder.copies, node, FRESH_LEVELS))
  then
    -- A tolerant load may take back this object alone, without the one that met the table first.
    if node.call ~= recorder.calls and node.size <= FEW_MEMBERS then
      native.copy_table(recorder.copies, value)
    end
    return node
  end
  node =
    { original = value, members = {}, kind = kind, call = recorder.calls, size = 0, checks = 0 }
  node.metatable, node.row = native.metatable(value), native.copy_table(recorder.copies, value)
  recorder.frozen[value], waiting[#waiting + 1] = setmetatable(node, Frozen), node
  return node
end

local function freeze_value(recorder, description, value, depth)
  if depth > MAX_VALUE_NESTING then
    error("value types nest too deeply here", 0)
  end
  local members = {}
  for _, field in ipairs(description.fields) do
    local inner = member.get(value, field.name)
    local inner_type = field.kind.type and recorder:describe(inner, field.kind)
    members[field.name] = inner_type and freeze_value(recorder, inner_type, inner, depth + 1)
      or inner
  end
  local views = recorder.compiler.settings.views
  if views and views:has(value) then -- it cannot be copied, and may be freed
    value = tables.copy(members)
  end
  return setmetatable({ original = value, members = members, value_type = description }, Frozen)
end

local function freeze(recorder, value, kind, waiting)
  if type(value) == "userdata" and recorder.compiler.settings.views then
    recorder.compiler.settings.views:pin(value)
  end
  if not objects.has_identity(value) or (kind and BY_IDENTITY[kind.id]) then
    return value
  elseif rawequal(native.metatable(value), marks.PLACEHOLDER) then
    kind = recorder.compiler.kind_descriptions[value[1]]
    local members = { freeze(recorder, value[2], kind, waiting) }
    return setmetatable({ original = value, members = members, written_as = kind }, Frozen)
  elseif not recorder:only_points_at(value) then
    local is_container = kind and CONTAINERS[kind.id] and type(value) == "table"
    local description = not is_container and recorder:describe(value, kind)
    if description and description.value and not description.write then
      return freeze_value(recorder, description, value, 1)
    elseif is_container or (not description and objects.is_plain_table(value)) then
      return freeze_table(recorder, value, is_container and kind.of or nil, waiting)
    end
  end
  recorder:add(value, kind)
  return value
end

local function freeze_members(recorder, node, waiting)
  for key, value in next, node.original do
    local inner = value
    if type(key) ~= "string" then
      recorder:add(key)
    end
    if objects.has_identity(value) then
      inner = freeze(recorder, value, node.kind, waiting)
    end
    node.members[key], node.size = inner, node.size + 1
    if is_frozen(inner) and inner.row then
      node.inner = node.inner or {}
      table.insert(node.inner, inner)
    end
  end
end

-- Also has the recorder take in all that the value leads to.
---@param recorder moonstow.Recorder
---@param value any
---@param kind? moonstow.KindDescription
---@param is_table? boolean It is to be taken as its raw members, whatever its type.
---@return any
function frozen.of(recorder, value, kind, is_table)
  if not objects.has_identity(value) then
    return value
  end
  local waiting = {}
  recorder.calls = recorder.calls + 1
  local result = is_table and freeze_table(recorder, value, nil, waiting)
    or freeze(recorder, value, kind, waiting)
  while waiting[1] do
    freeze_members(recorder, table.remove(waiting), waiting)
  end
  return result
end

local function compare_members(a, b, waiting)
  for key, inner in next, a.members do
    local other = b.members[key]
    if is_frozen(inner) and is_frozen(other) then
      if inner.size and not rawequal(inner.original, other.original) then
        return false
      end
      waiting[#waiting + 1], waiting[#waiting + 2] = inner, other
    elseif not identical(inner, other) then
      return false
    end
  end
  return a.size == b.size and rawequal(a.metatable, b.metatable)
end

-- Whether two frozen values have the same contents, with the very same tables among those.
---@param a any
---@param b any
---@param verdicts table<moonstow.Frozen, moonstow.Frozen|false> What earlier calls have found.
---@return boolean
function frozen.same(a, b, verdicts)
  if not (is_frozen(a) and is_frozen(b)) then
    return identical(a, b)
  end
  local waiting, compared, same = { a, b }, {}, true
  while same and waiting[1] do
    local right, left = table.remove(waiting), table.remove(waiting)
    if verdicts[left] == nil then
      verdicts[left], compared[#compared + 1] = right, left
      same = compare_members(left, right, waiting)
    else
      same = verdicts[left] == right
    end
  end
  for i = 1, same and 0 or #compared do
    verdicts[compared[i]] = false
  end
  return same
end

-- Whether a live value has the numbers of a frozen value type.
---@param node moonstow.Frozen
---@param live any
---@return boolean
function frozen.is_equal_value(node, live)
  for name, inner in next, node.members do
    local found = member.get(live, name)
    if
      not (is_frozen(inner) and frozen.is_equal_value(inner, found) or identical(inner, found))
    then
      return false
    end
  end
  return true
end

local function thaw_value(node, restoring)
  if frozen.is_equal_value(node, node.original) then
    return node.original
  end
  local members = {}
  for name, inner in next, node.members do
    members[name] = is_frozen(inner) and thaw_value(inner, restoring) or inner
  end
  local value = compound.blank_like(node.value_type, node.original, members, restoring:context())
  for name, inner in next, members do
    value[name] = inner
  end
  return value
end

-- The original, if that is again what it was; else an equal value. A table also comes as a copy.
---@param value any
---@param restoring moonstow.Restoring
---@param levels? integer
---@return any value, table? copy
function frozen.thaw(value, restoring, levels)
  if not is_frozen(value) then
    return restoring:current(value)
  elseif value.value_type then
    return (thaw_value(value, restoring))
  elseif levels == 0 then
    return value.original
  end
  local copy = {}
  for key, inner in next, value.members do
    copy[restoring:current(key)] = frozen.thaw(inner, restoring, (levels or FRESH_LEVELS) - 1)
  end
  native.set_metatable(copy, value.metatable)
  return native.has_just(value.original, copy) and value.original or copy, copy
end

return frozen
