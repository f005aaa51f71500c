-- Declares how C#'s enums, masks, dates and collections are stored as objects in their own right.
local values = require "moonstow.bindings.unity.values"

local collections = {}

local function items_of(types, class, collection)
  local items, enumerator = {}, collection:GetEnumerator()
  while enumerator:MoveNext() do
    local item = values.to_item(types, class, enumerator.Current)
    assert(type(item) ~= "nil", "this collection has a value that is null")
    items[#items + 1] = item
  end
  return items
end

local function declare_enum(types, class)
  local function write(enum)
    return values.enum_name(types, class, enum)
  end
  local function read(data)
    return values.to_csharp(types, class, data)
  end
  return { write = write, read = read, value = true }
end

local function declare_mask(types, class)
  local function write(mask)
    return values.to_lua(types, class, mask)
  end
  local function read(data, live)
    local mask = live or types:instance(class) -- Lua can change its `value` in place
    local bits = assert(tonumber(data), "expected a number")
    values.set(types, mask, assert(types:member(class, "value")), bits, true)
    return mask
  end
  return { write = write, read = read }
end

-- The round-trip format, which keeps every tick and the date's kind.
local function declare_date(types)
  local function write(date)
    return date:ToString("o")
  end
  local function read(text)
    local styles = assert(types:named("System.Globalization.DateTimeStyles"))
    styles = values.to_csharp(types, styles, "RoundtripKind")
    local culture = types:call_static("System.Globalization.CultureInfo", "get_InvariantCulture")
    return types:call_static("System.DateTime", "ParseExact", text, "o", culture, styles)
  end
  return { write = write, read = read, value = true }
end

local function declare_list(types, class, kind_of)
  local kind = { "list", of = kind_of(class.element) }
  local function write(list, ctx)
    return { items = ctx:write(values.to_lua(types, class, list), kind) }
  end
  local function read(data, live, ctx)
    local items = ctx:get(data, "items", kind, {})
    types.lists[items] = live
    return values.to_csharp(types, class, items)
  end
  return { write = write, read = read }
end

-- A hash table has no order of its own, and equal data is to give equal bytes.
local function sorted(keys)
  if type(keys[1]) == "number" or type(keys[1]) == "string" then
    table.sort(keys)
  end
  return keys
end

local function declare_set(types, class, kind_of)
  local element = class.arguments[1]
  local kind = { "list", of = kind_of(element) }
  local function write(set, ctx)
    return { items = ctx:write(sorted(items_of(types, element, set)), kind) }
  end
  local function read(data, live, ctx)
    local set = live or types:instance(class) -- a live one has the game's comparer
    local items = ctx:get(data, "items", kind, {})
    set:Clear()
    for _, item in ipairs(items) do
      set:Add(values.to_csharp(types, element, item))
    end
    return set
  end
  return { write = write, read = read }
end

local function declare_dictionary(types, class, kind_of)
  local key_class, item_class = class.arguments[1], class.arguments[2]
  local key_kind = { "list", of = kind_of(key_class) }
  local item_kind = { "list", of = kind_of(item_class) }
  local function write(dictionary, ctx)
    local keys, by_key = items_of(types, key_class, dictionary.Keys), {}
    local items = items_of(types, item_class, dictionary.Values)
    for i, key in ipairs(keys) do
      by_key[key] = items[i]
    end
    for i, key in ipairs(sorted(keys)) do
      items[i] = by_key[key]
    end
    return { keys = ctx:write(keys, key_kind), values = ctx:write(items, item_kind) }
  end
  local function read(data, live, ctx)
    local dictionary = live or types:instance(class)
    local keys, items = ctx:get(data, "keys", key_kind, {}), ctx:get(data, "values", item_kind, {})
    assert(#keys == #items, "expected as many values as keys")
    dictionary:Clear()
    for i, key in ipairs(keys) do
      local item = values.to_csharp(types, item_class, items[i])
      dictionary:Add(values.to_csharp(types, key_class, key), item)
    end
    return dictionary
  end
  return { write = write, read = read }
end

-- The function that declares the class, if it is one of these.
---@param class moonstow.CsClass
---@return (fun(types: moonstow.CsTypes, class: moonstow.CsClass, kind_of: function): table)?
function collections.declarer(class)
  return class.is_enum and declare_enum
    or class.element and declare_list
    or class.generic == "HashSet" and declare_set
    or class.generic == "Dictionary" and declare_dictionary
    or class.full_name == "UnityEngine.LayerMask" and declare_mask
    or class.full_name == "System.DateTime" and declare_date
    or nil
end

return collections
