-- Loaders: functions that make assets as the game plays. The name of such an asset is the call that
-- made it, and a load makes that call again.
--
--   gfx.newText(@["G.fonts.small"],["Hi"])#7   a resource, a string, and which call it was
--   gfx.newImage(["a.png"],{.mipmaps[true]})#8  a table of keys and values; nil is left blank
local Guard = require "moonstow.program.guard"
local errors = require "moonstow.base.errors"
local love_objects = require "moonstow.program.love_objects"
local objects = require "moonstow.base.objects"
local outline = require "moonstow.program.outline"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

---@class moonstow.Loaders
---@field resources moonstow.Resources
---@field wrappers table<string, function> By name.
---@field originals table<function, function> By wrapper.
---@field count integer How many values they have made.
local Loaders = {}
Loaders.__index = Loaders

local MOST_ARGUMENTS = 32
-- A name spells out those of its arguments, so each level reads the text again.
local DEEPEST, LONGEST = 16, 1024 * 1024
local TOO_DEEP = ("calls to loaders nest more than %d deep"):format(DEEPEST)
local TOO_MANY = ("a call to a loader has more than %d arguments"):format(MOST_ARGUMENTS)
local TOO_LONG = ("a call to a loader takes more than %d bytes to spell"):format(LONGEST)

local unpack = rawget(table, "unpack") or unpack

local function is_settings(self, value)
  return objects.is_plain_table(value) and not self.resources.names:entry(value)
end

local function note_call(self, call, given, value, ...)
  local is_new = objects.is_object(value) and not self.resources:forbids(value)
  for index = 1, call.count do
    is_new = is_new and not rawequal(value, given[index])
  end
  if is_new then
    local earlier = self.resources.calls[value]
    self.count = self.count + 1
    self.resources.calls[value], call.number = call, self.count
    -- A loader that has a cache gives the same table again, with what was set on it.
    call.made = earlier and earlier.made or type(value) == "table" and outline.of(value) or nil
    self.resources.names:add(value, call)
  end
  return value, ...
end

local function wrap(self, loader, original)
  local function noted(action, ...)
    local call = { kind = "call", loader = loader, count = select("#", ...), ... }
    for index = 1, call.count do -- the game may go on to change a table of settings
      if is_settings(self, call[index]) then
        call[index] = tables.raw_copy(call[index])
      end
    end
    return note_call(self, call, { ... }, action(...))
  end
  -- A scan goes through this to the original's variables, and stays out of `noted`.
  return function(...)
    return noted(original, ...)
  end
end

local function arguments_error(self, prefix, holder, names)
  if type(prefix) ~= "string" or not prefix:find("^[^(]+$") then
    return "expected a prefix, which is a string with no '('"
  elseif type(holder) ~= "table" or type(names) ~= "table" or not tables.is_list(names) then
    return ("'%s': expected a table, and a list of the names of its functions"):format(prefix)
  end
  for _, name in ipairs(names) do
    local fn = type(name) == "string" and name:find("^[%w_]+$") and rawget(holder, name)
    if type(fn) ~= "function" then
      return ("'%s' has no function '%s'"):format(prefix, tostring(name))
    elseif not self.resources:admits(fn) then
      local format =
        "through '%s.%s' a save could reach the OS; wrap it in a function of the game's"
      return format:format(prefix, name)
    end
  end
  return nil
end

local function replace(self, loader, holder, name)
  local original = self.originals[holder[name]] or holder[name]
  local wrapper = wrap(self, loader, original)
  self.wrappers[loader], self.originals[wrapper] = wrapper, original
  Guard.wrappers[wrapper] = true
  rawset(holder, name, wrapper)
end

-- Replaces each function with one that notes its calls.
---@param prefix string
---@param holder table
---@param names string[]
---@return string? err
function Loaders:add(prefix, holder, names)
  local err = arguments_error(self, prefix, holder, names)
  for _, name in ipairs(err and tables.NONE or names) do
    replace(self, prefix .. "." .. name, holder, name)
  end
  -- Who lists LÖVE's maker of sounds means their clones too.
  local sources = not err and love_objects.source_methods(holder)
  if sources then
    replace(self, prefix .. ":clone", sources, "clone")
  end
  return err
end

local spell_call

-- These give nil if a value is neither a scalar nor named, and a message too if a limit is passed.
local function spell(self, value, depth)
  if rawget(math, "type") and math.type(value) == "float" and value % 1 == 0 then
    return ("[%.0f.0]"):format(value)
  elseif paths.can_spell(value) then
    return value == value and paths.step(value) or nil
  end
  local name, limit = self.resources:name_of(value), nil
  if not name and self.resources.calls[value] then
    name, limit = spell_call(self, self.resources.calls[value], depth + 1)
  end
  return name and "@" .. paths.step(name), limit
end

local function spell_argument(self, argument, depth)
  if type(argument) == "nil" then
    return ""
  elseif not is_settings(self, argument) then
    return spell(self, argument, depth)
  end
  local members, size = {}, 0
  for key, value in next, argument do
    local key_text, limit = spell(self, key, depth)
    local value_text
    if key_text then
      value_text, limit = spell(self, value, depth)
    end
    if not value_text then
      return nil, limit
    end
    members[#members + 1], size = key_text .. value_text, size + #key_text + #value_text
    if size > LONGEST then
      return nil, TOO_LONG
    end
  end
  return "{" .. table.concat(tables.sorted(members)) .. "}"
end

-- After a failure, the third result is the number of the argument.
function spell_call(self, call, depth)
  if depth > DEEPEST then
    return nil, TOO_DEEP
  end
  local arguments, size = {}, 0
  for index = 1, math.min(call.count, MOST_ARGUMENTS) do
    local text, limit = spell_argument(self, call[index], depth)
    size = size + #(text or "")
    if not text or size > LONGEST then
      return nil, text and TOO_LONG or limit, index
    end
    arguments[index] = text
  end
  local name = ("%s(%s)#%d"):format(call.loader, table.concat(arguments, ","), call.number)
  if call.count > MOST_ARGUMENTS or #name > LONGEST then
    return nil, #name > LONGEST and TOO_LONG or TOO_MANY
  end
  return name
end

---@param value any
---@return string? name, string? why_not
function Loaders:name_of(value)
  local call = self.resources.calls[value]
  if not call then
    return nil
  end
  local name, limit, index = spell_call(self, call, 1)
  if name then
    return name
  elseif limit then
    local format = "%s made it, and %s; name it, or list an outer function in stow:loaders"
    return nil, format:format(call.loader, limit)
  end
  local format = "argument %d of the call to %s that made it is not a string, number, boolean "
    .. "or resource, or a table of those; name that, or list an outer function in stow:loaders"
  return nil, format:format(index, call.loader)
end

local function read(name, at, find)
  local is_named = name:sub(at, at) == "@"
  local value, after = paths.read(name, is_named and at + 1 or at)
  local fits = is_named and type(value) == "string" or not is_named and paths.can_spell(value)
  if not after or not fits or value ~= value then
    error("its arguments are malformed", 0)
  elseif is_named then
    local found, err = find(value)
    return found or error(err, 0), after
  end
  return value, after
end

local function read_argument(name, at, find)
  if name:find("^[,)]", at) then
    return nil, at
  elseif name:sub(at, at) ~= "{" then
    return read(name, at, find)
  end
  local settings = {}
  at = at + 1
  while name:sub(at, at) ~= "}" do
    local key, after = read(name, at, find)
    settings[key], at = read(name, after, find)
  end
  return settings, at + 1
end

local function repeat_call(wrapper, name, at, find)
  local arguments, count = {}, 0
  while not name:find("^%)#%d+$", at) do
    if count == MOST_ARGUMENTS or count > 0 and name:sub(at, at) ~= "," then
      error("its arguments are malformed", 0)
    end
    count = count + 1
    arguments[count], at = read_argument(name, count > 1 and at + 1 or at, find)
  end
  return wrapper(unpack(arguments, 1, count))
end

-- Makes the call that `name` spells, if it is one to a loader.
---@param name string
---@param find fun(name: string): any, string? Gives the resources among the arguments.
---@param depth integer 1, or more for an argument of another call.
---@return any value, string? loader, string? err
function Loaders:make(name, find, depth)
  local loader, at = name:match("^([^(]*)%(()")
  if not self.wrappers[loader] then
    return nil
  end
  if depth > DEEPEST or #name > LONGEST then
    return nil, loader, depth > DEEPEST and TOO_DEEP or TOO_LONG
  end
  local ok, result, why = pcall(repeat_call, self.wrappers[loader], name, at, find)
  if ok and objects.has_identity(result) then
    return result, loader
  end
  why = ok and (type(why) == "string" and why or loader .. " gave no object")
  return nil, loader, why or (errors.read(result))
end

---@param name string
---@return boolean
function Loaders:is_call(name)
  return self.wrappers[name:match("^([^(]*)%(")] ~= nil
end

-- The name of another call like the one that `name` spells. Any other name stays as it is.
---@param name string
---@return string
function Loaders:renumber(name)
  if not self:is_call(name) then
    return name
  end
  self.count = self.count + 1
  return (name:gsub("%)#%d+$", ")#" .. self.count))
end

---@param resources moonstow.Resources
---@return moonstow.Loaders
local function new(resources)
  local self = { resources = resources, count = 0 }
  self.wrappers, self.originals = {}, tables.weak_keyed()
  return setmetatable(self, Loaders)
end

return { new = new }
