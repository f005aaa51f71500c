-- Plain JSON, with no markers and no converters.
local errors = require "moonstow.base.errors"
local int64 = require "moonstow.base.int64"
local limits = require "moonstow.base.limits"
local marks = require "moonstow.base.marks"
local options = require "moonstow.base.options"
local runner = require "moonstow.base.runner"

local function unbox(value)
  local digits = int64.digits(value)
  return digits and digits:match("^[^U]*")
end

local handle = runner.new(limits.DEFAULTS, { box = int64.box, unbox = unbox })

local ENCODE_OPTIONS = { pretty = "boolean" }
local DECODE_OPTIONS = { relaxed = "boolean" }

---@class moonstow.json
local json = {}

-- The same value as `cjson.null`.
---@type lightuserdata
json.null = runner.read_json(handle, "null")

-- Marks a table as a list, so that it is written as `[]` while it is empty.
---@generic T: table
---@param list? T
---@return T?, string?, moonstow.Details?
function json.array(list)
  if type(list) ~= "nil" and type(list) ~= "table" then
    return errors.fail("InvalidArgument", "expected a table, found a %s", type(list))
  end
  local metatable = getmetatable(list)
  if metatable ~= nil and metatable ~= marks.LIST then
    return errors.fail("InvalidArgument", "a table that has a metatable cannot be marked as a list")
  end
  return setmetatable(list or {}, marks.LIST)
end

---@param value any
---@param given? { pretty?: boolean }
---@return string? text, string? message, moonstow.Details? details
function json.encode(value, given)
  local err = given ~= nil and options.error_in(given, ENCODE_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  elseif not value and type(value) == "nil" then
    return errors.fail("InvalidArgument", "expected a value, found nil; JSON's null is json.null")
  end
  return runner.write_plain(handle, "json", value, given and given.pretty)
end

---@param text string
---@param given? { relaxed?: boolean }
---@return any value, string? message, moonstow.Details? details
function json.decode(text, given)
  local err = given ~= nil and options.error_in(given, DECODE_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  elseif type(text) ~= "string" then
    return errors.fail("InvalidArgument", "expected JSON text, found %s", type(text))
  end
  return runner.read_json(handle, text, given and given.relaxed)
end

return json
