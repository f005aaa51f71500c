-- Describes a field's kind as src/bind/plan/plan.c takes it.
local datetime = require "moonstow.plans.datetime"
local enum = require "moonstow.plans.enum"
local member = require "moonstow.base.member"
local wording = require "moonstow.base.wording"

---@class moonstow.KindDescription
---@field id string
---@field expected string What a message says should have been there.
---@field single? boolean
---@field keeps_integers? boolean
---@field named? boolean
---@field bits? integer Of the cdata member that holds an integer or a C float.
---@field signed? boolean
---@field store? function
---@field restore? function
---@field of? moonstow.KindDescription
---@field type? string
---@field policy? string
---@field exact? boolean
---@field fixed? moonstow.PlanDescription The plan to use, whatever the object's type is.

---@class moonstow.KindSettings
---@field host table
---@field float32? boolean

-- The id and the `expected` of each kind that C handles by itself.
local SIMPLE = {
  any = { "any", "any value" },
  bool = { "bool", "true or false" },
  bytes = { "bytes", "a string" },
  double = { "real", "a number" },
  float = { "real", "a number" },
  int = { "int", "an integer" },
  list = { "list", "a list" },
  map = { "map", "a map" },
  mask = { "mask", "a 32-bit mask" },
  ref = { "ref", "a reference to an object" },
  string = { "string", "a string" },
  uint = { "uint", "an integer that is not negative" },
}

local function describe_type(kind)
  return {
    id = "type",
    expected = wording.with_article(kind.type),
    type = kind.type,
    policy = kind.policy,
    exact = kind.exact,
  }
end

local function describe_asset(kind, host)
  local function store(asset)
    local name = host.asset_name and host.asset_name(asset)
    if name == nil then
      name = type(asset) == "string" and asset or member.get(asset, "name")
    end
    return type(name) == "string" and name or nil
  end

  local function restore(name)
    return host.find_asset(name, kind.asset_type) or nil
  end

  return { id = "asset", expected = "an asset's name", store = store, restore = restore }
end

---@param kind moonstow.Kind
---@param settings moonstow.KindSettings
---@return moonstow.KindDescription
local function describe_kind(kind, settings)
  local name = kind.kind
  if name == "type" then
    return describe_type(kind)
  elseif name == "enum" or name == "flags" then
    local store, restore, expected = enum.codec(kind, settings.host)
    return { id = "coded", named = true, expected = expected, store = store, restore = restore }
  elseif name == "datetime" then
    local expected = "a date and time from the year 0 to 9999"
    return { id = "coded", expected = expected, store = datetime.store, restore = datetime.restore }
  elseif name == "asset" then
    return describe_asset(kind, settings.host)
  end
  return {
    id = SIMPLE[name][1],
    expected = SIMPLE[name][2],
    single = name == "float" and settings.float32,
    of = kind.of and describe_kind(kind.of, settings),
  }
end

return describe_kind
