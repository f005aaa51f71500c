-- An update of the game since a save: which files it has changed, and what today's source says.
local Assignments = require "moonstow.program.source.assignments"
local tables = require "moonstow.base.tables"

---@class moonstow.Update
---@field build moonstow.Build
---@field changed table<string, true> Paths, also of files that are new or gone.
---@field files table<string, moonstow.Assignments> Those that have been parsed.
---@field users? table<string, table<string, string[]>> By use and name, the files that may have it.
---@field data? string The words of the changed files that are not Lua.
local Update = {}
Update.__index = Update

local NONE = tables.NONE
local MOST_FILES = 12 -- a name that more of them use tells nothing of any one

-- Nil if nothing has changed.
---@param build moonstow.Build
---@param hashes table<string, string> As a save has them.
---@return moonstow.Update?
function Update.since(build, hashes)
  local changed = {}
  for path, hash in pairs(hashes) do
    changed[path] = build.hashes[path] ~= hash or nil
  end
  for path in pairs(build.at_start) do
    changed[path] = changed[path] or not hashes[path] or nil
  end
  local self = { build = build, changed = changed, files = {} }
  return next(changed) and setmetatable(self, Update) or nil
end

---@param path string
---@return moonstow.Assignments
function Update:file(path)
  self.files[path] = self.files[path] or Assignments.new(path, self.build:text(path))
  return self.files[path]
end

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

-- The files that may use a name in some way. Of many, it gives those that are near or changed.
---@param name string
---@param use "values"|"items"|"calls"
---@param near table<string, true> Paths.
---@return moonstow.Assignments[]
function Update:using(name, use, near)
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
function Update:module(name)
  return (self.build:locate(self.build:file_of_module(name) or ""))
end

-- Whether a changed file of data, such as JSON, has this value right after this key.
---@param key any
---@param value any
---@return boolean
function Update:spells(key, value)
  local function words(text)
    return " " .. text:gsub("[^%w_.-]+", " ") .. " "
  end
  if not self.data then
    local texts = {}
    for path in pairs(self.changed) do
      texts[#texts + 1] = not path:find("%.lua$") and words(self.build:text(path)) or nil
    end
    self.data = table.concat(texts)
  end
  return self.data:find((words(tostring(key) .. " " .. tostring(value)):gsub("  ", " ")), 1, true)
    ~= nil
end

return Update
