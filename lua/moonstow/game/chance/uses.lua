-- Finds where the game's source uses a name: what assigns to it, and what calls it. It parses only
-- the files that it needs.
local Assignments = require "moonstow.program.source.assignments"
local tables = require "moonstow.base.tables"

-- An assignment that may be to some name. Its `fit` is 0 if it names another table, and higher the
-- surer that is.
---@alias moonstow.Candidate { assignment: moonstow.Assignment, fit: number }

-- A call of a class has a `shift` of 1, since it gives the constructor no object.
---@alias moonstow.Caller { file: moonstow.Assignments, at: moonstow.Node, shift: integer }

---@class moonstow.Uses
---@field build moonstow.Build
---@field changed table<string, true> Paths.
---@field files table<string, moonstow.Assignments> Those that have been parsed.
---@field users? table<string, table<string, string[]>> By use and name, the files that may have it.
---@field callers table<moonstow.FunctionNode, moonstow.Caller[]>
---@field early table<moonstow.FunctionNode, boolean> Whether it may run before the scan.
local Uses = {}
Uses.__index = Uses

local NONE = tables.NONE
local MOST_FILES = 12 -- a name that more of them use tells nothing of any one
local CONSTRUCTORS = tables.set { "init", "initialize", "new", "create" }
local IN_PLAY = tables.set { "update", "draw", "render" }

-- By the character after a name, what a file may be doing with it. Any other may be an alias.
local CALLED, ALIASED = { "values", "calls" }, { "values", "items" }
local USES = { ["("] = CALLED, ["{"] = CALLED, ['"'] = CALLED, ["'"] = CALLED, ["."] = NONE }

-- A search of the texts, which is much quicker than parsing them all.
local function find_users(build)
  local users = { values = {}, items = {}, calls = {} }
  for _, path in ipairs(tables.sorted_keys(build.locations)) do
    local seen = {}
    for word in (path:find("%.lua$") and build:text(path) or ""):gmatch("[%w_]+%s?[^%w_]?") do
      seen[word] = true
    end
    for word in pairs(seen) do
      local name = word:match("^[%w_]+")
      for _, use in ipairs(USES[word:sub(-1)] or ALIASED) do
        local paths = users[use][name] or {}
        users[use][name], paths[#paths + 1] = paths, paths[#paths] ~= path and path or nil
      end
    end
  end
  return users
end

---@param path string
---@return moonstow.Assignments
function Uses:file(path)
  self.files[path] = self.files[path] or Assignments.new(path, self.build:text(path))
  return self.files[path]
end

-- The files that may use a name in some way. Of many, it gives those that are near or changed.
---@param name string
---@param use "values"|"items"|"calls"
---@param near table<string, true> Paths.
---@return moonstow.Assignments[]
function Uses:files_with(name, use, near)
  self.users = self.users or find_users(self.build)
  local all, files = self.users[use][name] or NONE, {}
  for _, path in ipairs(all) do
    local is_taken = #all <= MOST_FILES or near[path] or self.changed[path] and #files < MOST_FILES
    files[#files + 1] = is_taken and self:file(path) or nil
  end
  return files
end

-- The file that `require` loads for a module, if it is the game's.
---@param name string
---@return string? path
function Uses:module(name)
  return (self.build:locate(self.build:file_of_module(name) or ""))
end

---@param node moonstow.Node
---@return moonstow.FunctionNode
function Uses.function_around(node)
  repeat
    node = node.parent --[[@as moonstow.Node]]
  until node.kind == "function"
  return node --[[@as moonstow.FunctionNode]]
end

-- A function's name and, if it is a constructor, that of its class.
---@param file moonstow.Assignments
---@param definition moonstow.FunctionNode
---@return string? name, string? class
function Uses.names_of(file, definition)
  local chain = file.names[definition] or NONE
  local name = not chain.is_item and chain[#chain] or nil
  return name, CONSTRUCTORS[name] and chain[#chain - 1] or nil
end

local function find_callers(self, file, definition)
  local chain, callers = file.names[definition] or NONE, {}
  local is_local, names = chain.variable and not chain[2], { Uses.names_of(file, definition) }
  for index, name in ipairs(names) do
    local files = is_local and { file } or self:files_with(name, "calls", { [file.path] = true })
    for _, other in ipairs(files) do
      for _, call in ipairs(other.calls[name] or NONE) do
        local callee = other:callee(call)
        if not (CONSTRUCTORS[name] and callee[#callee - 1] ~= names[2]) then
          callers[#callers + 1] = { file = other, at = call, shift = index - 1 }
        end
      end
    end
  end
  return callers
end

---@param file moonstow.Assignments
---@param definition moonstow.FunctionNode
---@return moonstow.Caller[]
function Uses:callers_of(file, definition)
  self.callers[definition] = self.callers[definition] or find_callers(self, file, definition)
  return self.callers[definition]
end

-- Where a function is called, or passed to a call such as `pcall`. For one with no name, that is
-- where it is written.
local function starts_of(self, file, definition)
  local name = Uses.names_of(file, definition)
  if not name then
    return { { { file = file, at = definition } } }
  end
  local passed = file.items[Assignments.key(file.names[definition])]
  return IN_PLAY[name] and NONE or { self:callers_of(file, definition), passed }
end

-- Whether an assignment may have run before the scan: whether calls lead to it from a main chunk or
-- from `love.load`.
---@param assignment moonstow.Assignment
---@return boolean
function Uses:is_early(assignment)
  local own, queue, met = Uses.function_around(assignment.at), { assignment }, {}
  for _, start in ipairs(queue) do
    local file, definition = start.file, Uses.function_around(start.at)
    if
      self.early[definition]
      or not definition.parent
      or Uses.names_of(file, definition) == "load"
    then
      self.early[own] = true
      return true
    elseif self.early[definition] == nil and not met[definition] then
      met[definition] = true
      for _, starts in ipairs(starts_of(self, file, definition)) do
        for _, other in ipairs(starts) do
          queue[#queue + 1] = other
        end
      end
    end
  end
  for definition in pairs(met) do
    self.early[definition] = false
  end
  return false
end

-- How well an assignment's names fit those that lead to a value, both outermost first. A local may
-- stand for anything, and `self` for an instance of a class whose file is near.
local function fit(assignment, names, near)
  local chain, count, at = assignment.chain, 1, #names
  while count < #chain do
    local name, has_gap = chain[#chain - count], (chain.gaps or NONE)[#chain - count]
    local step = names[at - 1] == name and 1 or has_gap and names[at - 2] == name and 2
    if not step then
      break
    end
    count, at = count + 1, at - step
  end
  local is_rooted = count == #chain and chain.is_global and names.is_global and at == 1
  local is_alias = count == #chain - 1
    and chain.variable
    and (chain[1] ~= "self" or near[assignment.file.path])
  if is_rooted or count == #chain and not chain.is_global or is_alias then
    return count + (is_rooted and 1 or 0)
  end
  return count > 1 and count or 0
end

-- The assignments that may give a name its value, or its items.
---@param use "values"|"items"
---@param names moonstow.Chain
---@param near table<string, true>
---@return moonstow.Candidate[]
function Uses:candidates(use, names, near)
  local candidates, name = {}, names[#names]
  for _, file in ipairs(name and self:files_with(name, use, near) or NONE) do
    for _, assignment in ipairs(file[use][name] or NONE) do
      candidates[#candidates + 1] = { assignment = assignment, fit = fit(assignment, names, near) }
    end
  end
  return candidates
end

-- Those that fit best, among those that may run before the scan. A value has come from somewhere,
-- so the others will do for want of any such; but items may have come with their table.
---@param candidates moonstow.Candidate[]
---@param use "values"|"items"
---@return moonstow.Assignment[] assignments, number fit
function Uses:best(candidates, use)
  local early, best, most = {}, {}, 0
  for _, candidate in ipairs((candidates[2] or use == "items") and candidates or NONE) do
    early[#early + 1] = candidate.fit > 0 and self:is_early(candidate.assignment) and candidate
      or nil
  end
  for _, candidate in ipairs((early[1] or use == "items") and early or candidates) do
    best, most = candidate.fit > most and {} or best, math.max(most, candidate.fit)
    best[#best + 1] = candidate.fit == most and candidate.assignment or nil
  end
  return best, most
end

-- The assignments to what an expression in a file names, or to its items.
---@param file moonstow.Assignments
---@param chain moonstow.Chain
---@param use "values"|"items"
---@return moonstow.Assignment[]
function Uses:assignments_to(file, chain, use)
  local key, found = Assignments.key(chain), {}
  if type(key) == "string" then
    local best, best_fit = self:best(self:candidates(use, chain, { [file.path] = true }), use)
    return (best_fit > 0 or not chain.is_global) and best or NONE
  end
  for _, assignment in ipairs(file[use][key or false] or NONE) do
    local is_run = Uses.function_around(assignment.at) == key.owner or self:is_early(assignment)
    found[#found + 1] = is_run and assignment or nil
  end
  return found
end

---@param update moonstow.Update
---@return moonstow.Uses
function Uses.new(update)
  local self =
    { build = update.build, changed = update.changed, files = {}, callers = {}, early = {} }
  return setmetatable(self, Uses)
end

return Uses
