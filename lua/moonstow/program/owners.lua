-- A closure may share a variable with the program, such as a local of its file. A save then names a
-- function that has the variable, its owner, and a load joins the closure to that. This chooses the
-- owner, and finds the variables that the program has and no function can stand for.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- What one save knows of owners.
---@class moonstow.Owners
---@field closures moonstow.Closures
---@field names moonstow.Names
---@field is_whole_game? boolean
---@field chosen table<moonstow.Site, table<any, function|false>> By the variable's identity.
---@field asked table<moonstow.Edition, true> The files whose late functions have been named.
---@field assigned table<moonstow.Variable, boolean>
---@field running? table<string, table<string, any[]>> By chunk, the locals of each that is running.
local Owners = {}
Owners.__index = Owners

local next, type = next, type

local NONE = tables.NONE
local get_info, get_local = rawget(debug or NONE, "getinfo"), rawget(debug or NONE, "getlocal")

local function variable_of(fn, name)
  local number = native.find_upvalue(fn, name)
  return number and select(2, native.upvalue(fn, number))
end

-- The function that a closure is written in has its variables for as long as the closure does,
-- whatever an update does to the others. A function that a reload has replaced has no name.
local function best_owner(self, fn, name, variable)
  local chunk_name, first, last = native.function_source(fn)
  local best
  for _, other in ipairs(self.closures:named_in(chunk_name)) do
    if self.names:entry(other) and variable_of(other, name) == variable then
      local _, other_first, other_last = native.function_source(other)
      if other_first <= first and last <= other_last and other_first > 0 then
        return other
      end
      best = best or other
    end
  end
  return best or false
end

local function choose_owner(self, fn, site, name, memo)
  local variable, chosen = variable_of(fn, name), self.chosen[site] or {}
  if chosen[variable] == nil then
    self.chosen[site], chosen[variable] = chosen, best_owner(self, fn, name, variable)
  end
  if not chosen[variable] then
    memo[variable] = memo[variable] or { (native.upvalue(fn, native.find_upvalue(fn, name) or 0)) }
  end
  return chosen[variable] or memo[variable]
end

local function running_locals()
  local by_chunk, level = {}, 1
  local info = get_info and get_local and get_info(level, "S")
  while info do
    for index = 1, info.what == "main" and 255 or 0 do
      local name, value = get_local(level, index)
      by_chunk[info.source] = by_chunk[info.source] or {}
      by_chunk[info.source][name or ""] = { value }
    end
    level = level + 1
    info = get_info(level, "S")
  end
  return by_chunk
end

local function is_assigned(edition, variable)
  local kinds = edition.kinds
  for token, meant in pairs(edition.meanings) do
    local at = token
    while meant == variable and kinds[at + 1] == "," and kinds[at + 2] == "name" do
      at = at + 2
    end
    local is_set = meant == variable and kinds[at + 1] == "="
    while is_set and kinds[at - 1] == "," do
      at = at - 2
    end
    if is_set and kinds[at - 1] ~= "local" then
      return true
    end
  end
  return false
end

-- A copy of the variable would do only if neither the closure nor the chunk can tell it from that.
local function running_error(self, fn, site, variable, box)
  self.running = self.running or running_locals()
  local held = (self.running[native.function_source(fn)] or NONE)[variable.name]
  if not held or not rawequal(held[1], box[1]) or type(box[1]) == "function" then
    return nil
  end
  if self.assigned[variable] == nil then
    self.assigned[variable] = is_assigned(site.edition, variable)
  end
  local is_unnamed_table = type(box[1]) == "table" and not self.names.known[box[1]]
  if not self.assigned[variable] and not (self.is_whole_game and is_unnamed_table) then
    return nil
  end
  local format = "it shares the local '%s' with the main chunk of %s, which is still running, so a "
    .. "load could not join them again; make that a global or a member of a scanned table, or let "
    .. "the scan find a function that uses it"
  return format:format(variable.name, site.path)
end

-- Puts the best owners among a closure's stored upvalues.
---@param fn function
---@param site moonstow.Site
---@param members table<string, table|function> A box or an owner for each.
---@param memo table The boxes of this save, by variable.
---@return string? why_not
function Owners:review(fn, site, members, memo)
  for name, member in next, members do
    if type(member) == "function" and name ~= "_ENV" then
      members[name] = choose_owner(self, fn, site, name, memo)
    end
  end
  local variables = site.file_locals
  for i = 1, #variables do
    local box = members[variables[i].name]
    local err = type(box) == "table" and running_error(self, fn, site, variables[i], box)
    if err then
      return err
    end
  end
  return nil
end

-- A module that was required after the scan has no names. So that its closures are joined to its
-- locals all the same, this names its functions by where `require` puts them.
---@param site moonstow.Site
---@param closure function
function Owners:name_late_functions(site, closure)
  if self.is_whole_game or self.asked[site.edition] then
    return
  end
  self.asked[site.edition] = true
  local chunk_name = native.function_source(closure)
  for module_name, module in next, native.loaded_modules() do
    local is_late = type(module_name) == "string"
      and type(module) == "table"
      and not self.names.known[module]
    for key, fn in next, is_late and module or NONE do
      local is_its = type(fn) == "function" and native.function_source(fn) == chunk_name
      if is_its and type(key) == "string" and key:find("^[%w_]+$") and not self.names:entry(fn) then
        self.names:add(fn, { kind = "late", name = module_name .. ":" .. key, module = module })
        self.closures:add_owner(fn)
      end
    end
  end
end

---@param closures moonstow.Closures
---@param names moonstow.Names
---@param is_whole_game? boolean
---@return moonstow.Owners
function Owners.new(closures, names, is_whole_game)
  local self = { closures = closures, names = names, is_whole_game = is_whole_game }
  self.chosen, self.asked, self.assigned = {}, {}, {}
  return setmetatable(self, Owners)
end

return Owners
