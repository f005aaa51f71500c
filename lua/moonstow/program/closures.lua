-- Takes closures apart into a site and upvalues, and puts them together again.
--
-- An upvalue is stored as a box, `{ value }`, of which a save has one for each variable. A variable
-- that the program holds too, such as a file's local, is stored as a named function that has it.
-- The environment is the upvalue `_ENV` on every VM, and is left out if it is the globals.
local Owners = require "moonstow.program.owners"
local native = require "moonstow.native"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

---@module "moonstow.program.source.sources"
local Sources = require_later "moonstow.program.source.sources"

---@class moonstow.Closures
---@field sources moonstow.Sources
---@field known table Has the program's values as keys. None is a box: its item may have no name.
---@field may_join fun(site: moonstow.Site, owner: function): boolean
---@field owners table<any, function> A named function for each live variable, by its identity.
---@field environments table<table, table<string, function>> Likewise for `setfenv`, by chunk.
---@field unindexed table The functions and scans that await `index_owners`, and their `count`.
---@field by_chunk table<string, table> The named functions of each, and their `count`.
---@field names moonstow.Names
---@field is_whole_game? boolean
---@field unbound table<function, moonstow.SiteMatch>
---@field paths table<string, string|false> How saves name each chunk's file.
local Closures = {}
Closures.__index = Closures

local rawequal, rawget, type = rawequal, rawget, type
local box_upvalues, bind_upvalues = native.box_upvalues, native.bind_upvalues
local environment = native.environment
local GLOBALS = native.globals()
local WEAK_VALUES = { __mode = "v" } -- so that code which a reload has replaced can be collected

local function new_weak_list()
  return setmetatable({ count = 0 }, WEAK_VALUES)
end

local function append(list, item)
  list.count, list[list.count + 1] = list.count + 1, item
end

-- Notes that `fn` has a name, so that its variables are the program's.
---@param fn function
function Closures:add_owner(fn)
  append(self.unindexed, fn)
end

-- The same for a scan's functions, which are listed only when a save needs them.
---@param scan moonstow.Scan
function Closures:add_owners(scan)
  append(self.unindexed, scan)
end

local function unindexed_functions(self)
  local functions, names = {}, self.names.known
  for index = 1, self.unindexed.count do
    local item = self.unindexed[index]
    for _, node in ipairs(type(item) == "table" and item.record:all("function") or tables.NONE) do
      functions[#functions + 1] = names[item.values[node]] == item and item.values[node] or nil
    end
    functions[#functions + 1] = type(item) == "function" and item or nil
  end
  return functions
end

-- The first to be named wins, which is the same function in every run.
local function index_owners(self)
  local owners, environments = self.owners, self.environments
  for _, fn in ipairs(unindexed_functions(self)) do
    local chunk_name = native.function_source(fn)
    for number in ipairs(chunk_name and native.upvalue_names(fn) or tables.NONE) do
      local _, variable = native.upvalue(fn, number)
      owners[variable] = owners[variable] or fn
    end
    if chunk_name then
      local named = self.by_chunk[chunk_name] or new_weak_list()
      self.by_chunk[chunk_name] = named
      append(named, fn)
    end
    local own = chunk_name and environment and environment(fn)
    if chunk_name and own and not rawequal(own, GLOBALS) then
      local by_chunk = environments[own] or setmetatable({}, WEAK_VALUES)
      environments[own], by_chunk[chunk_name] = by_chunk, by_chunk[chunk_name] or fn
    end
  end
  self.unindexed = new_weak_list()
end

-- The functions of a chunk that have been named, in that order.
---@param chunk_name string
---@return function[]
function Closures:named_in(chunk_name)
  local named, list = self.by_chunk[chunk_name] or { count = 0 }, {}
  for index = 1, named.count do
    list[#list + 1] = named[index]
  end
  return list
end

local function path_of(self, fn)
  local chunk_name = native.function_source(fn)
  if chunk_name and self.paths[chunk_name] == nil then
    self.paths[chunk_name] = self.sources:locate(chunk_name) or false
  end
  return chunk_name and self.paths[chunk_name]
end

local function stored_environment(self, fn, site, memo)
  local own = environment(fn)
  if rawequal(own, GLOBALS) then
    return nil
  end
  local by_chunk = self.environments[own] or tables.NONE
  for _, chunk_name in ipairs(tables.sorted_keys(by_chunk)) do
    if path_of(self, by_chunk[chunk_name]) == site.path then
      return by_chunk[chunk_name]
    end
  end
  memo[own] = memo[own] or { own }
  return memo[own]
end

---@param fn function
---@param memo table Empty at the start of each save.
---@return string? site
---@return table<string, table|function>|string members_or_why
function Closures:describe(fn, memo)
  local site, err = self.sources:site_of(fn, memo)
  if not site then
    return nil, err --[[@as string]]
  end
  if not memo.owners then
    memo.owners, memo.kept = Owners.new(self, self.names, self.is_whole_game), memo.kept or {}
  end
  local owners, kept = memo.owners, memo.kept
  if site.file_locals[1] then
    owners:name_late_functions(site, fn)
  end
  if self.unindexed.count > 0 then
    index_owners(self)
  end
  local members, has_owner = box_upvalues(fn, site.upvalues, self.owners, memo)
  err = (has_owner or site.file_locals[1]) and owners:review(fn, site, members, memo) or nil
  if err then
    return nil, err
  end
  -- If `fn` were collected, a new variable could get the identity of one of its own.
  kept[#kept + 1] = fn
  if environment and site.uses_globals and not members._ENV then
    rawset(members, "_ENV", stored_environment(self, fn, site, memo))
  end
  return site.id, members
end

-- The names of the variables of `fn` that the program does not hold too.
---@param fn function
---@return table<string, true>
function Closures:own_upvalues(fn)
  if self.unindexed.count > 0 then
    index_owners(self)
  end
  local own = {}
  for number, name in ipairs(native.upvalue_names(fn)) do
    own[name] = name ~= "_ENV" and not self.owners[select(2, native.upvalue(fn, number))] or nil
  end
  return own
end

-- A new closure, whose upvalues are its own and nil until `bind`.
---@param id any
---@param memo? table Empty at the start of each load.
---@return function? fn
---@return string? why_or_note The note is for the report, and is given once in a load.
function Closures:make(id, memo)
  local match, err = self.sources:find(id, memo or {})
  if not match then
    return nil, err
  end
  local fn, note = match.site.factory(GLOBALS), match.note
  self.unbound[fn] = match
  if note then
    match.note = nil
  end
  return fn, note
end

-- The site of a closure that `make` gave, or of any other function.
---@param fn function
---@return moonstow.Site? site, string? why
function Closures:site_of(fn)
  if self.unbound[fn] then
    return self.unbound[fn].site
  end
  return self.sources:site_of(fn, {})
end

-- The named functions that hold the program's variables, by the identity of each variable.
---@return table<any, function>
function Closures:variable_owners()
  if self.unindexed.count > 0 then
    index_owners(self)
  end
  return self.owners
end

-- The stored members under the names that the closure's upvalues have today.
local function updated_members(match, fn, members)
  local updated = { _ENV = rawget(members, "_ENV") }
  for _, variable in ipairs(match.site.variables) do
    local number = native.find_upvalue(fn, variable.name)
    if number and variable.constant then
      updated[variable.name] = { (native.upvalue(fn, number)) }
    elseif number then
      updated[variable.name] = rawget(members, match.sources[variable.name])
    end
  end
  return updated
end

local ERRORS = {
  unknown = "does not exist",
  missing = "is missing",
  box = "must be a list of at most one value, or a resource function",
  join = "is joined to a function that is not a resource of that file with such a variable",
  table = "must hold a table",
}

-- For `setfenv`: the table that a stored `_ENV` stands for, or nil and a key of ERRORS.
local function loaded_environment(self, site, stored)
  if type(stored) == "function" then
    return self.may_join(site, stored) and environment(stored) or nil, "join"
  elseif not native.is_box(stored, self.known) then
    return nil, "box"
  end
  return type(stored[1]) == "table" and stored[1] or nil, "table"
end

local function fail(site, name, err)
  local shown = type(name) == "string" and wording.shown(name) or type(name)
  return nil, ("the upvalue '%s' of %s:%d %s"):format(shown, site.path, site.line, ERRORS[err])
end

-- Gives a closure from `make` its upvalues. It writes only to variables that `make` created, and
-- to none if it fails.
---@param fn function
---@param members any As the file has them.
---@param memo table Empty at the start of each load.
---@param on_missing? fun(name: string) With it, an upvalue that `members` lacks is nil.
---@return table? members, string? why The members are under today's names.
function Closures:bind(fn, members, memo, on_missing)
  local match = self.unbound[fn]
  if not match then
    return nil, "only a function that this load made can be given upvalues, and only once"
  elseif type(members) ~= "table" then
    return nil, ("expected the upvalues of a function, found a %s"):format(type(members))
  elseif match.sources then
    members = updated_members(match, fn, members)
  end
  local site = match.site
  local outer, name, err
  if
    environment
    and type(rawget(members, "_ENV")) ~= "nil"
    and not native.find_upvalue(fn, "_ENV")
  then
    outer, err = loaded_environment(self, site, members._ENV)
    if not outer then
      return fail(site, "_ENV", err)
    end
  end
  name, err = bind_upvalues(fn, site, members, memo, self.known, self.may_join)
  while err == "missing" and on_missing do
    on_missing(name)
    rawset(members, name, {})
    name, err = bind_upvalues(fn, site, members, memo, self.known, self.may_join)
  end
  if err then
    return fail(site, name, err)
  elseif outer then
    native.set_environment(fn, outer)
  end
  self.unbound[fn] = nil
  return members
end

---@param folders any The `closures` option.
---@param files moonstow.Files
---@param resources moonstow.Resources
---@return moonstow.Closures? closures, string? err
local function new(folders, files, resources)
  folders = type(folders) == "string" and { folders } or folders
  if not native.bind_upvalues then
    return nil, "option 'closures': Lua 5.1 cannot share upvalues; use LuaJIT, or Lua 5.3 or later"
  elseif type(folders) ~= "table" or not folders[1] or not tables.is_list(folders) then
    return nil, "option 'closures': expected a list of folders, such as { \".\" }"
  end
  for _, folder in ipairs(folders) do
    if type(folder) ~= "string" then
      return nil, "option 'closures': expected a folder's path, found a " .. type(folder)
    end
  end
  local self = setmetatable({
    sources = Sources.new(folders, files),
    known = resources.names.known,
    owners = setmetatable({}, WEAK_VALUES),
    environments = tables.weak_keyed(),
    unindexed = new_weak_list(),
    by_chunk = {},
    names = resources.names,
    unbound = tables.weak_keyed(),
    paths = {},
  }, Closures)
  function self.may_join(site, owner)
    local is_named = resources.names:entry(owner) ~= nil
    return is_named and path_of(self, owner) == site.path
  end
  return self
end

return { new = new }
