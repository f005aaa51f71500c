-- Gathers what modules add to a type and to all that it derives from.
local fields = require "moonstow.declare.fields"
local ranking = require "moonstow.rules.ranking"
local tables = require "moonstow.base.tables"
local versions = require "moonstow.rules.versions"

-- All that one module adds to one type.
---@class moonstow.Patch
---@field module string
---@field fields moonstow.Field[]
---@field removed? table<string, true>
---@field versions? moonstow.Version[]

local patches = {}

-- The patches of exactly this type, under any of its names, with the strongest last.
---@param registry moonstow.Registry
---@param name string
---@return moonstow.Entry[]
function patches.entries(registry, name)
  local index = registry.index
  local entries = tables.copy(index.patches[name])
  for _, former in ipairs(registry:former_names(name)) do
    for _, entry in ipairs(index.patches[former] or {}) do
      entries[#entries + 1] = entry
    end
  end
  return ranking.weakest_first(entries)
end

local function add(patch, entry, name)
  local one = entry.converter
  patch.fields = fields.join(patch.fields, one.fields)
  patch.removed = one.removed and tables.copy(patch.removed, one.removed) or patch.removed
  patch.versions = versions.with(patch.versions, entry, name)
end

-- Sorted by module, or nil if there are none.
---@param registry moonstow.Registry
---@param name string
---@return moonstow.Patch[]?
function patches.of(registry, name)
  if not next(registry.index.patches) then
    return nil
  end
  local by_module, ancestry = {}, registry:ancestry(name)
  for i = #ancestry, 1, -1 do
    for _, entry in ipairs(patches.entries(registry, ancestry[i])) do
      by_module[entry.module] = by_module[entry.module] or { module = entry.module }
      add(by_module[entry.module], entry, ancestry[i])
    end
  end
  local list = {}
  for i, module in ipairs(tables.sorted_keys(by_module)) do
    list[i] = by_module[module]
  end
  return list[1] and list
end

return patches
