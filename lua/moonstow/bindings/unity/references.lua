-- The references to Unity's objects in the items of a list. A load fills items by position, so each
-- reference is stored, or else it would pass to whichever item lands there. It is stored as
-- `name#mark`: the mark finds the very object while that lasts, and the name one in its place.
local guid = require "moonstow.guid"
local tables = require "moonstow.base.tables"
local values = require "moonstow.bindings.unity.values"

local references = {}

-- An object's hash code is its instance id, which another run may give to another object.
local RUN = tonumber(guid():sub(1, 7), 16)

local function text_of(types, object)
  return ("%s#%.0f"):format(object.name, types.dialect.call(object, "GetHashCode") + 2 ^ 31 + RUN)
end

-- The loaded objects of a class, by name. The collector may take this, as it holds assets.
local function index_loaded(types, class)
  local index = {}
  local all = types:call_static("UnityEngine.Resources", "FindObjectsOfTypeAll", class.cs_type)
  for _, object in ipairs(types.items(all)) do
    local name = object.name
    index[name] = index[name] or { objects = {} }
    table.insert(index[name].objects, object)
  end
  types.loaded[class] = index
  return index
end

-- The objects that have the name in an index, by their texts.
local function namesakes(types, index, name)
  local entry = index[name]
  if entry and not entry.by_text then
    entry.by_text = {}
    for _, object in ipairs(entry.objects) do
      if not types.dialect.is_destroyed(object) then
        entry.by_text[text_of(types, object)] = object
      end
    end
  end
  return entry and entry.by_text or tables.NONE
end

-- An object that the index lacks shows that the index is out of date.
local function stored_as(types, class, object)
  local text, index = text_of(types, object), types.loaded[class]
  if index and not namesakes(types, index, object.name)[text] then
    types.loaded[class] = nil
  end
  return text
end

local function if_alive(types, object)
  return object and not types.dialect.is_destroyed(object) and object or nil
end

-- `own` is the object that the place has now.
local function object_for(types, class, text, own)
  if own and text_of(types, own) == text then
    return own
  end
  local name, index = text:match("^(.*)#%d+$") or text, types.loaded[class]
  local found = namesakes(types, index or index_loaded(types, class), name)
  local known = if_alive(types, found[text]) or (own and own.name == name and own)
  if known then
    return known
  end
  local first, only = next(found)
  if index and (next(found, first) or not if_alive(types, only)) then
    types.loaded[class] = nil
    return object_for(types, class, text, own)
  elseif next(found, first) then
    local format = "several loaded %s objects are named '%s', and none is the one that was saved"
    error(format:format(class.name, name) .. "; give them distinct names", 0)
  end
  return only or types:call_static("UnityEngine.Resources", "Load", name, class.cs_type)
end

local function single_field(types, member)
  local field = { member.name, "string" }
  function field.get(item)
    local target = values.get(types, item, member)
    return target and stored_as(types, member.class, target)
  end
  function field.set(item, text)
    local own = values.get(types, item, member)
    values.set(types, item, member, text and object_for(types, member.class, text, own))
  end
  return field
end

-- A null in the list is "".
local function list_field(types, member)
  local field, class = { member.name, "list", of = "string" }, member.class.element
  local function read(item, convert)
    local list = types.dialect.read(item, member)
    return list and values.from_list(types, member.class, list, convert)
  end
  function field.get(item)
    return read(item, function(target)
      return target and stored_as(types, class, target) or ""
    end)
  end
  function field.set(item, texts)
    local own = read(item, function(target)
      return target or false
    end) or tables.NONE
    local list = texts
      and values.to_list(types, member.class, texts, function(text, i)
        return text ~= "" and object_for(types, class, text, own[i]) or nil
      end)
    values.set(types, item, member, list)
  end
  return field
end

-- The field for a member that is a reference or a list of them, or else nil.
---@param types moonstow.CsTypes
---@param member moonstow.CsMember
---@return table? field
function references.field(types, member)
  local element = member.class.element
  if not (element or member.class).is_engine_object then
    return nil
  end
  local function write_if(item)
    return types.listed[item] ~= nil
  end
  local field = (element and list_field or single_field)(types, member)
  return tables.assign(field, { optional = true, write_if = write_if })
end

return references
