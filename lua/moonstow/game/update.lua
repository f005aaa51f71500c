-- An update of the game since a save: which files it has changed, and what today's source says.
local Assignments = require "moonstow.program.source.assignments"
local tables = require "moonstow.base.tables"

---@class moonstow.Update
---@field build moonstow.Build
---@field changed table<string, true> Paths, also of files that are new or gone.
---@field files table<string, moonstow.Assignments> Those that have been parsed.
---@field users table<string, string[]> By a use and a name, the files that may have that.
---@field texts? table<string, string> Of the Lua files.
---@field sorted? string[] Their paths.
---@field data? string The words of the changed files that are not Lua.
local Update = {}
Update.__index = Update

local MOST_FILES = 12 -- a name that more of them use tells nothing of any one

-- By use, what follows a name in a file that may use it so.
local USES = {
  values = "^[\"'%]]*%s*[=,(]",
  items = "^%s*[%[,):]",
  calls = "^%s*[({\"']",
}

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
  local self = { build = build, changed = changed, files = {}, users = {} }
  return next(changed) and setmetatable(self, Update) or nil
end

---@param path string
---@return moonstow.Assignments
function Update:file(path)
  self.files[path] = self.files[path] or Assignments.new(path, self.build:text(path))
  return self.files[path]
end

local function has_use(text, name, use)
  local first, last = text:find(name, 1, true)
  while first and name ~= "" do
    if not text:sub(first - 1, first - 1):find("[%w_]") and text:find(USES[use], last + 1) then
      return true
    end
    first, last = text:find(name, last + 1, true)
  end
  return false
end

local function users_of(self, name, use)
  if not self.texts then
    self.texts = {}
    for path in pairs(self.build.locations) do
      self.texts[path] = path:find("%.lua$") and self.build:text(path) or nil
    end
    self.sorted = tables.sorted_keys(self.texts)
  end
  local id = use .. " " .. name
  if not self.users[id] then
    self.users[id] = {}
    for _, path in ipairs(self.sorted) do
      self.users[id][#self.users[id] + 1] = has_use(self.texts[path], name, use) and path or nil
    end
  end
  return self.users[id]
end

-- The files that may use a name in some way. Of many, it gives those that are near or changed.
---@param name string
---@param use "values"|"items"|"calls"
---@param near table<string, true> Paths.
---@return moonstow.Assignments[]
function Update:using(name, use, near)
  local all, files = users_of(self, name, use), {}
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
  return self.data:find((words(tostring(key) .. " " .. tostring(value)):gsub("  ", " ")), 1, true) ~= nil
end

return Update
