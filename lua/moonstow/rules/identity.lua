-- Tells the type of an object and the bases of a type.
local binding = require "moonstow.declare.binding"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

---@class moonstow.Identity
---@field host table
---@field adapter? moonstow.Adapter
---@field names table<table, string> The type of each bound metatable.
---@field ctypes moonstow.Binding[]
---@field bindings table<string, moonstow.Binding>
---@field bases table<string, string> What converters declare through `subclasses`.
---@field matchers moonstow.Converter[] In the order in which they are asked.
local Identity = {}
Identity.__index = Identity

---@param host table
---@return moonstow.Identity
function Identity.new(host)
  local names = tables.weak_keyed()
  local self = { host = host, names = names, ctypes = {}, bindings = {}, bases = {}, matchers = {} }
  self.adapter = host.adapter
  return setmetatable(self, Identity)
end

---@param bound moonstow.Binding
function Identity:bind(bound)
  self.bindings[bound.type] = binding.over(self.bindings[bound.type], bound)
  if bound.metatable then
    self.names[bound.metatable] = bound.type
  end
end

local function bound_ctype(self, object)
  local ctypes = self.ctypes
  local is_type = ctypes[1] and objects.ffi().istype
  for i = #ctypes, 1, -1 do
    if is_type(ctypes[i].ctype, object) then
      return ctypes[i].type
    end
  end
  return nil
end

-- A `match` is shown objects of every sort, so one that raises has merely not matched.
local function matched(self, object)
  for _, converter in ipairs(self.matchers) do
    local ok, matches = pcall(converter.match, object)
    if ok and matches then
      return converter.type
    end
  end
  return nil
end

local NUMBERS =
  tables.set { "bool", "char", "short", "int", "float", "double", "int64_t", "uint64_t" }

-- Whether a cdata is a boxed number or an array of numbers. A 64-bit integer has a marker instead.
local function holds_numbers(object)
  local ctype = tostring(objects.ffi().typeof(object))
  local element, brackets = ctype:match("^ctype<[%l ]-([%w_]+) ?([%[%]%d?]*)>$")
  local is_wide = brackets == "" and element:find("64")
  return NUMBERS[element] and not is_wide and tostring(object) ~= ctype -- as a ctype gives
end

---@param object any
---@return string? name
---@return boolean by_metatable All objects with this metatable get this answer.
function Identity:type_of(object)
  if not objects.is_object(object) then
    return nil, false
  end
  local shared = type(object) ~= "cdata" -- all cdata have one metatable
  local metatable = shared and native.metatable(object)
  local name = self.names[metatable] or (not shared and bound_ctype(self, object))
  if name then
    return name, shared
  end
  local ask = self.host.type_of
  name = ask and ask(object)
  if type(name) == "string" then
    return name, false
  end
  -- Before `__name`, which xLua sets to the full name.
  name = self.adapter and self.adapter.binding.type_of(object)
  if type(name) == "string" then
    return name, false
  end
  name = metatable and rawget(metatable, "__name")
  if type(name) == "string" then
    return name, not ask
  end
  name = matched(self, object) or not shared and holds_numbers(object) and "ffi.Numbers" or nil
  return name, shared and not ask and not self.matchers[1]
end

-- The binding's adapter, unless the type is a Lua class, which may have the name of an engine's.
---@param name string
---@return moonstow.Adapter?
function Identity:adapter_for(name)
  return not self.bindings[name] and self.adapter or nil
end

---@param name string
---@return string?
function Identity:base_of(name)
  local bound, ask = self.bindings[name], self.host.base_of
  ---@type any
  local base = bound and bound.base or ask and ask(name)
  local adapter = type(base) ~= "string" and self:adapter_for(name)
  if adapter and adapter.binding.base_of then
    base = adapter.binding.base_of(name)
  end
  return type(base) == "string" and base or self.bases[name]
end

-- The type and then its bases, nearest first. A host's answers may run in a circle.
---@param name string
---@return string[]
function Identity:lineage(name)
  local lineage, current = { name }, self:base_of(name)
  local seen = current and { [name] = true } or tables.NONE
  while current and not seen[current] do
    lineage[#lineage + 1], seen[current] = current, true
    current = self:base_of(current)
  end
  return lineage
end

return Identity
