-- An update of the game since a save: which files it has changed.

---@class moonstow.Update
---@field build moonstow.Build
---@field changed table<string, true> Paths, also of files that are new or gone.
---@field may_be_read boolean It has changed more than the text of Lua files, so C code may see it.
---@field data? string The words of the changed files that are not Lua.
local Update = {}
Update.__index = Update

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
  local self = { build = build, changed = changed, may_be_read = false }
  for path in pairs(changed) do
    local is_edited_code = path:find("%.lua$") and hashes[path] and build.hashes[path]
    self.may_be_read = self.may_be_read or not is_edited_code
  end
  return next(changed) and setmetatable(self, Update) or nil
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
