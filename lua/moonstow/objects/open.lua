-- The hooks for what has no field list: plain tables and open classes.
local binding = require "moonstow.declare.binding"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local open = {}

local NONE = tables.NONE

local function pairs_hook(object)
  local metatable = native.metatable(object)
  return metatable and rawget(metatable, "__pairs")
end

-- Iterates over the members of a table, or of any object with `__pairs`.
local function members_of(object)
  local iterate = pairs_hook(object)
  if iterate then
    return iterate(object)
  elseif type(object) ~= "table" then
    errors.raise(
      "SerializationFailed",
      "the members of this %s cannot be listed; give it `__pairs`, or give its type a field list",
      type(object)
    )
  end
  return next, object
end

local function index_set(object, key, value)
  object[key] = value
end

local function copy_of(object, raw)
  if raw then
    return tables.raw_copy(object)
  end
  local copy = {}
  for key, value in members_of(object) do
    copy[key] = value
  end
  return copy
end

local MOST_TABLES_SEARCHED = 1000

-- The values in the hidden members and in the plain tables under them; nil if one may not be saved.
local function hidden_values(hidden, compiler)
  local found, queue = {}, { hidden }
  for _, holder in ipairs(queue) do
    for _, value in next, holder do
      local is_plain = type(value) == "table" and not native.metatable(value)
      local is_known = compiler.settings.names.known[value] or compiler:type_of(value)
      if objects.has_identity(value) and not (is_plain or is_known) then
        return nil
      elseif is_plain and not found[value] and #queue < MOST_TABLES_SEARCHED then
        queue[#queue + 1] = value
      end
      found[value == value and value or 0] = true
    end
  end
  return found
end

-- Whether `__pairs` hides raw members that setting the shown ones would not bring back, as in an
-- ordered map. Only all the raw members can then restore the object.
local function needs_raw_members(compiler, description, object, shown)
  local metatable = type(object) == "table" and pairs_hook(object) and native.metatable(object)
  local has_setter = metatable and rawget(metatable, "__newindex") ~= nil
  if not metatable or (description.create and has_setter) then
    return false
  end
  local hidden, elsewhere = {}, {}
  for key, value in next, object do
    local is_hidden = type(shown[key]) == "nil" and not description.definition.skip[key]
    if is_hidden then
      hidden[key] = value
    end
  end
  for key, value in next, shown do
    if not rawequal(rawget(object, key), value) and value == value then
      elsewhere[#elsewhere + 1] = value
    end
  end
  if next(hidden) == nil then
    return false
  elseif has_setter == (#elsewhere == 0) then -- the shown members alone would make no such object
    return true
  end
  local found = not description.create and hidden_values(hidden, compiler)
  for _, value in ipairs(found and elsewhere or NONE) do
    found = found and found[value] and found
  end
  return found and true or false
end

local function is_same_handle(old, new)
  return type(old) == "userdata" and rawequal(native.metatable(old), native.metatable(new))
end

local function put_back_raw(object, old, keeps_handles)
  for key in next, object do
    if type(old[key]) == "nil" then
      rawset(object, key, nil)
    end
  end
  for key, value in next, old do
    if not (keeps_handles and is_same_handle(value, rawget(object, key))) then
      rawset(object, key, value)
    end
  end
end

local function put_back_shown(object, old)
  for key in next, copy_of(object) do
    if type(old[key]) == "nil" then
      object[key] = nil
    end
  end
  for key, value in next, old do
    if not rawequal(object[key], value) then
      object[key] = value
    end
  end
end

-- A function that gives `object` back the members it has now. With `keeps_handles` it leaves a
-- userdata that has been made anew, since the old one may be destroyed.
---@param object any
---@param keeps_handles? boolean
---@return fun()
function open.preserve(object, keeps_handles)
  local metatable = native.metatable(object)
  local shown = (pairs_hook(object) or type(object) ~= "table") and copy_of(object)
  local raw = type(object) == "table" and tables.raw_copy(object)
  return function()
    if shown then
      put_back_shown(object, shown)
    end
    if raw then
      put_back_raw(object, raw, keeps_handles)
    end
    if not rawequal(native.metatable(object), metatable) then
      native.set_metatable(object, metatable)
    end
  end
end

---@param members table
---@param renamed table<string, string> The current name of each former member.
function open.rename(members, renamed)
  local moved = {}
  for former, current in pairs(renamed) do
    if type(members[current]) == "nil" then
      moved[current] = members[former]
    end
  end
  for former in pairs(renamed) do
    members[former] = nil
  end
  for current, value in pairs(moved) do
    members[current] = value
  end
end

-- A class is left out where its library puts it back, and wherever it has no name to be stored by.
local function is_own_class(compiler, description, object, key, value)
  return binding.points_at_class(value, native.metatable(object))
    and (key == "class" and description.create or not compiler.settings.names.known[value])
end

-- Whether a member of an open class's instance is stored.
local function is_stored(compiler, description, object, key, value)
  local definition = description.definition
  if definition.skip[key] or is_own_class(compiler, description, object, key, value) then
    return false
  end
  return not definition.filter
    or definition.filter(key, value, function(inner)
      local name = compiler:type_of(inner)
      local of_inner = name and compiler:definition(name)
      return compiler.settings.scene_index:knows(inner)
        or (of_inner and of_inner.component)
        or false
    end)
end

-- A new table of the members that an instance stores, and whether they are its raw ones although
-- it has `__pairs`.
---@param compiler moonstow.Compiler
---@param description moonstow.PlanDescription
---@param object any
---@return table members, boolean raw
function open.members(compiler, description, object)
  local members = copy_of(object)
  local raw = needs_raw_members(compiler, description, object, members)
  members = raw and copy_of(object, true) or members
  for key, value in next, members do
    if not is_stored(compiler, description, object, key, value) then
      members[key] = nil
    end
  end
  return members, raw
end

-- Gives an instance just these stored members.
---@param compiler moonstow.Compiler
---@param description moonstow.PlanDescription
---@param object any
---@param raw boolean?
---@param members table
function open.replace_members(compiler, description, object, raw, members)
  raw = type(object) == "table" and (raw or not pairs_hook(object))
  local set, live = raw and rawset or index_set, copy_of(object, raw)
  for key, value in next, live do
    if type(members[key]) == "nil" and is_stored(compiler, description, object, key, value) then
      set(object, key, nil)
    end
  end
  for key, value in next, members do
    if raw or not rawequal(live[key], value) then
      set(object, key, value)
    end
  end
end

-- Where libraries keep an instance's class. Format 1 left that out, so a load does not clear it.
local CLASS_KEYS = tables.set { "class", "__class", "_class", "__index", "super" }

local SCALARS = { number = true, string = true }

-- The members of a behaviour under a policy stand for fields of C#, whose types cannot change.
local function keep_types(session, live, members)
  local wrong = {}
  for key, value in next, members do
    local old = type(live[key])
    if type(key) == "string" and SCALARS[old] and old ~= type(value) and value ~= json.null then
      wrong[key] = value
    end
  end
  for _, key in ipairs(tables.sorted_keys(wrong)) do
    local format = "expected a %s as '%s', found a %s"
    members[key] = live[key]
    native.warn(session, format:format(type(live[key]), wording.shown(key), type(wrong[key])), true)
  end
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function open.install(hooks, compiler)
  function hooks.open_members(description, object)
    if description.definition.check_skip then
      description.definition.check_skip(object)
    end
    local members, raw = open.members(compiler, description, object)
    for name in pairs(description.definition.patched or NONE) do
      members[name] = nil
    end
    return members, raw
  end

  hooks.preserve = open.preserve

  hooks.removed_keys = stored.removed_keys

  -- The load itself sets raw members, so that it can take them back without memory.
  function hooks.assign(session, description, object, raw, members, merge, removed)
    local definition, gone = description.definition, stored.removed_keys(removed)
    raw = type(object) == "table" and (raw or not pairs_hook(object))
    local live = copy_of(object, raw)
    open.rename(members, definition.renamed or NONE)
    open.rename(gone, definition.renamed or NONE)
    for name in pairs(definition.removed or NONE) do
      members[name] = nil
    end
    if definition.filter and definition.component then
      keep_types(session, live, members)
    end
    for key, value in next, members do
      if not is_stored(compiler, description, object, key, value) then
        members[key] = nil
      end
    end
    for key, value in next, live do
      local patch_field = (definition.patched or NONE)[key]
      local is_kept = (merge or definition.merge) and not gone[key]
        or patch_field and not patch_field.default
        or CLASS_KEYS[key] and binding.points_at_class(value, native.metatable(object))
      if not is_stored(compiler, description, object, key, value) then
        members[key], live[key] = nil, nil
      elseif is_kept then
        live[key] = nil
      end
    end
    if raw then
      return object, members, live
    end
    for key in next, live do
      if type(members[key]) == "nil" then
        object[key] = nil
      end
    end
    for key, value in next, members do
      object[key] = value
    end
  end
end

return open
