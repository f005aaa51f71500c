-- Checks what converters say about each other: the types they name, `extends`, and value types.
local kinds = require "moonstow.declare.kinds"
local ranking = require "moonstow.rules.ranking"
local script_error = require "moonstow.declare.script_error"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"
local values = require "moonstow.rules.values"

-- A place where a converter names a type.
---@class moonstow.Mention
---@field name string
---@field place moonstow.Place
---@field extended? boolean It is in `extends`, not in a field.
---@field patched? boolean It is in `patch`.

local verify = {}

local mentions_of = tables.weak_keyed() -- a reload asks about every converter, changed or not

local SHORT_NAME = 6 -- up to this length a slip is one edit, and beyond it two

-- What to write in place of Lua's own names for its types.
local KINDS_FOR = {
  boolean = "'bool'",
  integer = "'int'",
  number = "'float' or 'int'",
  table = "'any', 'list' or 'map'",
}

-- Whether `name` is more likely a misspelt kind or stock type than a class yet to be declared.
-- Slips seldom hit the first letter, and sparing those keeps Mage and Night from Image and Light.
---@param name string
---@param stock_types table<string, true>
---@return boolean
function verify.is_near_miss(name, stock_types)
  local initial, similar = name:sub(1, 1):lower(), {}
  for _, known in ipairs { kinds.BUILT_IN, stock_types } do
    for candidate in pairs(known) do
      similar[candidate] = candidate:sub(1, 1):lower() == initial or nil
    end
  end
  local nearest, edits = spelling.nearest(name, similar)
  local other_case = nearest and nearest:sub(1, 1) ~= name:sub(1, 1) and 1 or 0
  return nearest ~= nil and edits + other_case <= (#name <= SHORT_NAME and 1 or 2)
end

-- The types that a converter's fields, `extends` and `patch` name.
---@param converter moonstow.Converter
---@return moonstow.Mention[]
function verify.mentions(converter)
  if mentions_of[converter] then
    return mentions_of[converter]
  end
  local mentions = {}
  if converter.extends then
    local place = script_error.place(converter.place, "key", "extends")
    mentions[1] = { name = converter.extends, place = place, extended = true }
  elseif converter.patch then
    mentions[1] = { name = converter.patch, place = converter.place, patched = true }
  end
  for _, field in ipairs(converter.fields or {}) do
    local name = kinds.element(field).type
    mentions[#mentions + 1] = name and { name = name, place = field.place }
  end
  mentions_of[converter] = mentions
  return mentions
end

local function has_parent(index, entry)
  local converter = entry.converter
  if converter.extends ~= converter.type then
    return index:candidates(converter.extends)[1] or index:absent_module(converter.extends)
  end
  local candidates = index:candidates(converter.type)
  return candidates[#candidates] ~= entry or index:absent_module(converter.type)
end

-- The mentions of an entry that nothing answers to.
---@param index moonstow.Index
---@param entry moonstow.Entry
---@return moonstow.Mention[]
function verify.unknown(index, entry)
  local unknown = {}
  for _, mention in ipairs(verify.mentions(entry.converter)) do
    local known
    if mention.extended then
      known = has_parent(index, entry)
    else
      known = index:knows(mention.name) or (mention.patched and index.renamed[mention.name])
    end
    unknown[#unknown + 1] = not known and mention or nil
  end
  return unknown
end

-- Whether `index` holds this very converter, with `name` unknown to it.
---@param index moonstow.Index
---@param converter moonstow.Converter
---@param name string
---@return boolean
function verify.is_waiting(index, converter, name)
  for _, entry in ipairs(index.by_type[converter.type] or index.patches[converter.patch] or {}) do
    for _, mention in ipairs(entry.converter == converter and verify.unknown(index, entry) or {}) do
      if mention.name == name then
        return true
      end
    end
  end
  return false
end

-- Raises the script error that an unknown mention is.
---@param index moonstow.Index
---@param mention moonstow.Mention
function verify.refuse(index, mention)
  local name, names = mention.name, index:names()
  local place = script_error.place(mention.place, "word", name)
  if mention.patched then
    script_error.raise(place, "there is no such type%s", spelling.hint(name, names))
  elseif not mention.extended then
    local hint = KINDS_FOR[name] and ("; did you mean %s?"):format(KINDS_FOR[name])
      or spelling.hint(name, tables.assign(names, kinds.BUILT_IN))
    script_error.raise(place, "unknown kind '%s'%s", name, hint)
  elseif index.by_type[name] then
    script_error.raise(place, "it extends its own type, but shadows no converter for '%s'", name)
  end
  names[name] = nil
  local hint = spelling.hint(name, names)
  script_error.raise(place, "it extends '%s', which has no converter%s", name, hint)
end

-- Raises at the first unknown name of `entries` that `may_come_later` does not excuse.
---@param index moonstow.Index
---@param entries moonstow.Entry[]
---@param may_come_later fun(name: string, entry: moonstow.Entry, mention: moonstow.Mention): any
function verify.names(index, entries, may_come_later)
  for _, entry in ipairs(entries) do
    for _, mention in ipairs(verify.unknown(index, entry)) do
      if not may_come_later(mention.name, entry, mention) then
        verify.refuse(index, mention)
      end
    end
  end
end

local function source_of(entry)
  local place = entry.converter.place
  while place.parent do
    place = place.parent
  end
  return place.text
end

-- Two modules may well bundle the same script, or the later may only add fields.
local function stores_all_of(winner, loser)
  local own, others = winner.converter.fields, loser.converter.fields
  if not (own and others) or loser.converter.extends ~= winner.converter.extends then
    return source_of(winner) == source_of(loser)
  end
  local signatures = {}
  for _, field in ipairs(own) do
    signatures[field.name] = kinds.signature(field)
  end
  for _, field in ipairs(others) do
    if signatures[field.name] ~= kinds.signature(field) then
      return false
    end
  end
  return true
end

-- Only the order of loading would decide whose data a save holds, so the later module is refused.
local function check_clash(registry, entry)
  local converter = entry.converter
  for _, loser in ipairs(ranking.tied_with(entry, registry.index:candidates(converter.type))) do
    if not stores_all_of(entry, loser) then
      local format = "the modules '%s' and '%s' both define it, so what '%s' stores would be lost; "
        .. "rename one, use 'patch' or 'extends', or give one a higher 'priority'"
      script_error.raise(converter.place, format, loser.module, entry.module, loser.module)
    end
  end
end

local function check_converter(registry, entry)
  if ranking.is_mod(entry) then
    check_clash(registry, entry)
  end
  local inheritance = registry.inheritance
  local whole = not entry.converter.class and inheritance:whole(entry)
  if inheritance.errors[entry] then
    error(inheritance.errors[entry], 0)
  elseif whole and whole.value then
    values.is_value(whole, inheritance)
  end
end

local function check_patch(registry, entry)
  local name, place = registry:current_name(entry.converter.patch), entry.converter.place
  local _, whole = registry.inheritance:winner(name)
  if whole and values.is_value(whole, registry.inheritance) then
    script_error.raise(place, "a value type cannot be patched")
  end
  registry:patches(name)
end

-- Raises at a cycle of `extends`, an `extends` or `patch` that cannot work, a clash, or a value
-- type that is not one.
-- Of the sandboxed modules only `mod` can be at fault, so no other change fails.
---@param registry moonstow.Registry
---@param mod? moonstow.Root
---@return table<string, true> relied_on The types whose change could cause one of these.
function verify.structure(registry, mod)
  local relied_on = {}
  for _, entries in ipairs { registry.index.entries, registry.index.patch_entries } do
    for _, entry in ipairs(entries) do
      local converter = entry.converter
      if not entry.sandboxed or (mod and entry.sequence == mod.sequence) then
        local check = converter.patch and check_patch or check_converter
        check(registry, entry)
      end
      local builds_on_others = converter.extends or converter.value
      for _, mention in ipairs(builds_on_others and verify.mentions(converter) or {}) do
        relied_on[mention.name] = relied_on[mention.name] or mention.extended or converter.value
      end
    end
  end
  return relied_on
end

return verify
