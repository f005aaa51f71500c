-- An anchor: an object whose contents are state, and whose identity the program holds.
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local options = require "moonstow.base.options"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"

---@class moonstow.AnchorOptions
---@field only? any[]
---@field skip? any[]
---@field variables? boolean|any[]

---@class moonstow.Anchor: moonstow.NameEntry
---@field name string
---@field object any
---@field only? table<any, true>
---@field skip table<any, true>
---@field is_closed? fun(value: any): boolean With `variables`: what no member stores.
---@field starts? table With `variables`: the state when it was anchored.
---@field metatable? table The object's when it was anchored.
---@field seen? table<any, boolean> Whether a save has found each member that `only` lists.
---@field components? table<any, true> Those that it held when it was anchored.
---@field view? table What a load gives in place of an object that no file may be given.
local Anchor = {}
Anchor.__index = Anchor

local NONE = tables.NONE
local OPTIONS = { only = "table", skip = "table", variables = "boolean|table" }

local function index(object, key)
  return object[key]
end

local function assign(object, key, value)
  object[key] = value
end

local function get_upvalue(fn, name)
  return (
    native.upvalue(fn, native.find_upvalue(fn, name) --[[@as integer]])
  )
end

local function set_upvalue(fn, name, value)
  local old = get_upvalue(fn, name)
  native.set_upvalue(fn, native.find_upvalue(fn, name) --[[@as integer]], value)
  -- LuaJIT builds a variable that no code assigns into its machine code, unless it holds a table.
  local jit = rawget(native.loaded_modules(), "jit")
  if jit and type(old) ~= "table" and not rawequal(old, value) then
    jit.flush()
  end
end

local GETTERS = { table = rawget, ["function"] = get_upvalue, userdata = index, cdata = index }
local SETTERS = { table = rawset, ["function"] = set_upvalue, userdata = assign, cdata = assign }

-- Whether a member is saved, and may be loaded. `__gc` never is, as the object may be a metatable.
---@param key any
---@return boolean
function Anchor:stores(key)
  if self.only then
    return self.only[key] or false
  end
  return not self.skip[key]
    and not rawequal(key, "__gc")
    and not (self.is_closed and self.is_closed(rawget(self.object, key)))
end

-- Whether only some of the object's members are stored.
---@return boolean
function Anchor:is_partial()
  return self.only ~= nil or self.is_closed ~= nil or next(self.skip) ~= nil
end

-- Whether it can be stored with no converter.
---@return boolean
function Anchor:has_members()
  return self.only ~= nil or type(self.object) == "table"
end

-- A new table of what is stored. Userdata and cdata have members only as far as `only` lists them.
---@return table
function Anchor:members()
  local object, members = self.object, {}
  local get = GETTERS[type(object)]
  for key in next, self.only or type(object) == "table" and object or NONE do
    if self:stores(key) then
      members[key] = get(object, key)
    end
  end
  return members
end

-- The members to set, which are only stored ones, and those to clear unless they are set.
---@param members table
---@param merge? boolean Keeps the members that `members` lacks.
---@param removed? table<any, true> But not these.
---@return table set, table cleared
function Anchor:changes(members, merge, removed)
  local set, cleared = {}, merge and {} or self:members()
  for key in next, merge and removed or NONE do
    cleared[key] = self:stores(key) or nil
  end
  for key, value in next, self:has_members() and members or NONE do
    if self:stores(key) then
      set[key] = value
    end
  end
  return set, cleared
end

-- Makes those changes.
---@param members table
---@param merge? boolean
---@param removed? table<any, true>
function Anchor:assign(members, merge, removed)
  local object, setter = self.object, SETTERS[type(self.object)]
  local set, cleared = self:changes(members, merge, removed)
  for key in next, cleared do
    if type(set[key]) == "nil" then
      setter(object, key, nil)
    end
  end
  for key, value in next, set do
    setter(object, key, value)
  end
end

local function letters_of(name)
  local letters = {}
  for letter in name:lower():gmatch("[^_]") do
    letters[#letters + 1] = letter:byte()
  end
  table.sort(letters)
  return table.concat(letters, " ")
end

-- What is wrong if `only` lists a member that the object has never had, while the object has one
-- that is not stored and differs from it only in case, underscores or the order of letters.
---@param members table What it stores now.
---@return string?
function Anchor:misspelling(members)
  self.seen = self.seen or {}
  for key in next, type(self.object) == "table" and self.only or NONE do
    self.seen[key] = self.seen[key] or type(members[key]) ~= "nil"
    local letters = type(key) == "string" and not self.seen[key] and letters_of(key)
    for other in next, letters and self.object or NONE do
      local is_near = type(other) == "string" and math.abs(#other - #key) <= 3
      if is_near and not self.only[other] and letters_of(other) == letters then
        local format = "the anchor '%s' lists '%s', which it does not have; did you mean '%s'?"
        return format:format(self.name, key, other)
      end
    end
  end
  return nil
end

-- Gives a function that makes the stored members what they are now.
---@return fun()
function Anchor:preserve()
  local members, metatable = self:members(), native.metatable(self.object)
  return function()
    self:assign(members)
    if type(self.object) == "table" then
      native.set_metatable(self.object, metatable)
    end
  end
end

-- A table that reads and sets the stored members, and leads to no other.
---@return table
function Anchor:new_view()
  return setmetatable({}, {
    __metatable = false,
    __index = function(_, key)
      if self:stores(key) then
        return GETTERS[type(self.object)](self.object, key)
      end
    end,
    __newindex = function(_, key, value)
      if not self:stores(key) then
        error(("the anchor '%s' does not store '%s'"):format(self.name, tostring(key)), 2)
      end
      SETTERS[type(self.object)](self.object, key, value)
    end,
  })
end

-- An anchor with no name, for the upvalues of a closure.
---@param fn function
---@param only table<string, true>
---@return moonstow.Anchor
function Anchor.of_upvalues(fn, only)
  return setmetatable({ name = "", object = fn, only = only, skip = NONE }, Anchor)
end

local function key_error(object, key)
  if type(object) == "function" then
    local names = tables.set(native.upvalue_names(object))
    names._ENV = nil
    local hint = next(names) and spelling.hint(key, names) or "; it has none, or is stripped"
    return not names[key] and ("the function has no upvalue '%s'%s"):format(tostring(key), hint)
  elseif type(key) ~= "string" and type(key) ~= "number" then
    return "expected a member's name, found a " .. type(key)
  elseif type(key) == "string" and key:find(".", 1, true) then
    local exists = type(object) == "table" and type(rawget(object, key)) ~= "nil"
    return not exists and ("'%s' is a path; list only the object's own members"):format(key)
  end
  return nil
end

local function list_error(object, option, list)
  if not tables.is_list(list) then
    return ("option '%s': expected a list of names"):format(option)
  end
  for _, key in ipairs(list) do
    local err = key_error(object, key)
    if err then
      return ("option '%s': %s"):format(option, err)
    end
  end
  return nil
end

local function object_error(object, given)
  local kind = type(object)
  if not GETTERS[kind] then
    return "expected a table, an object or a function, found " .. kind
  elseif kind == "function" and not native.function_source(object) then
    return "a C function has no upvalues to store"
  elseif given.only and given.skip then
    return "give `only` or `skip`, not both"
  elseif given.variables and (given.only or kind ~= "table") then
    return "`variables` is for a table, in place of `only`"
  elseif not given.only and kind == "function" then
    return "a function needs `only`, to list the upvalues that are state"
  elseif not (given.only or given.variables) and rawequal(object, native.globals()) then
    return "the globals need `only`, to list those that are state, or `variables`"
  end
  return list_error(object, given.only and "only" or "skip", given.only or given.skip or NONE)
    or type(given.variables) == "table" and list_error(object, "variables", given.variables)
end

-- What holds an object now is taken for the program, unless it is listed. So is what the table
-- inherits, as an environment does the globals, since a member would hide that.
local function skip_program(self, listed)
  local holder, seen = self.object, {}
  while type(holder) == "table" and not seen[holder] do
    for key, value in next, holder do
      if objects.has_identity(value) and not listed[key] then
        self.skip[key] = true
      end
    end
    seen[holder], holder = true, rawget(native.metatable(holder) or NONE, "__index")
  end
  self.skip._VERSION = true
  if rawequal(self.object, native.globals()) then
    self.skip.love = true -- outside LÖVE too: moonstow would ask it where the saves go
  end
end

---@param name any
---@param object any
---@param given? moonstow.AnchorOptions
---@param is_closed fun(value: any): boolean
---@param state? table<any, true> For `variables`: the members that are known to be state.
---@return moonstow.Anchor? anchor, string? err
function Anchor.new(name, object, given, is_closed, state)
  if type(name) ~= "string" or name == "" then
    return nil, "expected a name, found " .. (name == "" and "an empty string" or type(name))
  end
  local err = options.error_in(given, OPTIONS) or object_error(object, given or NONE)
  if err then
    return nil, ("'%s': %s"):format(name, err)
  end
  given = given or NONE
  local self =
    { kind = "anchor", name = name, object = object, skip = tables.set(given.skip or NONE) }
  self.only = given.only and tables.set(given.only)
  if given.variables then
    self.is_closed = is_closed
    local listed = given.variables == true and NONE or given.variables --[[@as table]]
    skip_program(self, tables.copy(state, tables.set(listed)))
  end
  setmetatable(self, Anchor)
  self.starts = given.variables and self:members() or nil
  self.metatable = type(object) == "table" and native.metatable(object) or nil
  return self
end

return Anchor
