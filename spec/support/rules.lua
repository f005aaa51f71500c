-- What the specs of converters and classes share.
local assert = require "luassert"
local cjson = require "cjson"

local rules = {}

-- The members that a save of `value` holds, as an independent reader sees them.
function rules.stored(stow, value, options)
  return cjson.decode((assert(stow:encode(value, options))))
end

-- Saves `value` inside a table, where its type is written too, and loads it again.
function rules.reloaded(stow, value)
  return assert(stow:decode(assert(stow:encode { value })))[1]
end

-- Declares a class, and returns a function that turns a table into an instance, and the metatable.
function rules.class(stow, name, declaration)
  local metatable = {}
  metatable.__index = metatable
  stow:class(name, metatable, declaration)
  return function(members)
    return setmetatable(members or {}, metatable)
  end, metatable
end

-- The source of a converter for `type_name` with these int fields, and any `keys` beside them.
function rules.script(type_name, names, keys)
  local fields = names:gsub("[%w_]+", '{ "%0", "int" }')
  return ("return { type = %q, fields = { %s }, %s }"):format(type_name, fields, keys or "")
end

function rules.contains(text, part)
  assert(tostring(text):find(part, 1, true), ("expected '%s' in: %s"):format(part, tostring(text)))
end

function rules.raises(part, action, ...)
  local ok, message = pcall(action, ...)
  assert(not ok, "expected an error with: " .. part)
  rules.contains(message, part)
end

return rules
