-- The kinds `enum` and `flags`: numbers that are stored by name.
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

local enum = {}

local MAX_NAMES_SHOWN = 8

---@param value any
---@return integer?
local function whole(value)
  local number = type(value) == "cdata" and tonumber(value) or value
  local fits = type(number) == "number" and number >= -2 ^ 63 and number < 2 ^ 63
  return fits and number % 1 == 0 and math.floor(number) or nil
end

-- Arithmetic, since the VMs share no bit operators.
local function has_bit(number, bit)
  return number % (bit + bit) >= bit
end

local function bits_of(number)
  local bits, bit = {}, 1
  while bit > 0 and bit <= number do
    if has_bit(number, bit) then
      bits[#bits + 1] = bit
    end
    bit = bit + bit
  end
  return bits
end

---@class moonstow.Names
---@field by_number table<integer, string>
---@field by_spelling table<string, integer> In lower case, and also as declared.
---@field is_flags boolean
local Names = {}
Names.__index = Names

---@param kind moonstow.Kind
---@return moonstow.Names
local function names_of(kind)
  local self = { by_number = {}, by_spelling = {}, is_flags = kind.kind == "flags" }
  for _, declared in ipairs { kind.values, kind.aliases } do
    for _, name in ipairs(tables.sorted_keys(declared)) do
      self.by_spelling[name] = declared[name]
      self.by_spelling[name:lower()] = declared[name:lower()] or declared[name]
    end
  end
  for _, name in ipairs(tables.sorted_keys(kind.values)) do
    self.by_number[kind.values[name]] = self.by_number[kind.values[name]] or name
  end
  return setmetatable(self, Names)
end

-- The number itself if it, or one of its bits, has no name.
---@param number integer
---@return string|integer
function Names:name(number)
  local name = self.by_number[number]
  if name or not self.is_flags or number <= 0 then
    return name or number
  end
  local names = {}
  for i, bit in ipairs(bits_of(number)) do
    names[i] = self.by_number[bit]
    if not names[i] then
      return number
    end
  end
  return table.concat(names, ", ")
end

---@param value any A name, names joined by commas, or a number.
---@return integer?
function Names:number(value)
  if type(value) ~= "string" then
    return whole(value)
  end
  local number = self.by_spelling[value] or self.by_spelling[value:lower()]
  if number or not (self.is_flags and value:find("[,|]")) then
    return number
  end
  local sum = 0
  for name in (value .. ","):gmatch("[^,|]*[,|]") do
    local part = self:number(name:match("[^%s,|].*[^%s,|]") or name:match("[^%s,|]"))
    if not part or part < 0 then
      return nil
    end
    for _, bit in ipairs(bits_of(part)) do
      sum = has_bit(sum, bit) and sum or sum + bit
    end
  end
  return sum
end

local function expected_of(kind)
  local names = tables.sorted_keys(kind.values)
  local shown = table.concat(names, ", ", 1, math.min(#names, MAX_NAMES_SHOWN))
  local format = kind.kind == "flags" and "flags among %s%s" or "one of %s%s"
  return format:format(shown, #names > MAX_NAMES_SHOWN and "..." or "")
end

-- Each of the two functions gives nil for a value of the wrong kind.
---@param kind moonstow.Kind
---@param host? table Its `enum_text` and `enum_of` stand for an engine's own enums.
---@return fun(live: any): string|integer|nil store
---@return fun(stored: any, live: any): string|integer|nil restore
---@return string expected
function enum.codec(kind, host)
  host = host or tables.NONE
  local names, declared = names_of(kind), kind.values or {}

  local function convert(value, as_number)
    local number = names:number(value)
    if not number or as_number then
      return number
    end
    return declared[value] and value or names:name(number)
  end

  local function store(live)
    local absent = unknown.absent(live)
    return absent and type(absent.data) == "string" and absent.data
      or convert(live, kind.as_number)
      or host.enum_text and host.enum_text(live)
  end

  local function restore(stored, live)
    return convert(stored, kind.keep_number or type(live) == "number" or type(live) == "cdata")
      or host.enum_of and type(stored) == "string" and host.enum_of(stored)
      or nil
  end

  return store, restore, expected_of(kind)
end

return enum
