-- What the source says of an update: which files it has changed, and what each file defines. These
-- are searches of the text, so they give evidence and no proof.
local tables = require "moonstow.base.tables"

---@class moonstow.Update
---@field build moonstow.Build
---@field changed table<string, true> Paths, also of files that are new or gone.
---@field texts table<string, string> Without comments.
---@field assigners table<string, table<string, true>> What `assigning` has given.
---@field definers? table<string, table<string, true>> By name, the files that define it.
---@field squeezed? string The changed files' texts, without spaces and quotes.
---@field spelt table<string, boolean>
local Update = {}
Update.__index = Update

local NONE = tables.NONE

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
  local self = { build = build, changed = changed, texts = {}, assigners = {}, spelt = {} }
  return next(changed) and setmetatable(self, Update) or nil
end

---@param path string
---@return string
function Update:text(path)
  if not self.texts[path] then
    self.texts[path] = "\n" .. self.build:text(path):gsub("%-%-[^\n]*", "")
  end
  return self.texts[path]
end

-- The rest of each line of a file that gives a value to a name, or to an item of it.
---@param path string
---@param name string
---@param is_global? boolean A member or a local of that name does not count.
---@return string[]
function Update:assignments(path, name, is_global)
  local text, found = self:text(path), {}
  local first, last = text:find(name, 1, true)
  while first and name:find("^[%w_]+$") do
    local before = text:sub(math.max(first - 6, 1), first - 1)
    local is_other = before:find("[%w_]$")
      or is_global and (before:find("[.:]$") or before == "local ")
    local rest = text:match("^%s*=([^=][^\n]*)", last + 1)
      or text:match("^%b[]%s*=([^=][^\n]*)", last + 1)
    found[#found + 1] = not is_other and rest or nil
    first, last = text:find(name, last + 1, true)
  end
  return found
end

-- The files that give a value to a global.
---@param name string
---@return table<string, true>
function Update:assigning(name)
  if not self.assigners[name] then
    self.assigners[name] = {}
    for path in pairs(self.build.locations) do
      self.assigners[name][path] = path:find("%.lua$")
          and self:assignments(path, name, true)[1]
          and true
        or nil
    end
  end
  return self.assigners[name]
end

local function note_definer(definers, name, path)
  definers[name] = definers[name] or {}
  definers[name][path] = true
end

-- The files that a word in another could mean: those that define it at their top level, or are
-- called so.
---@param word string
---@return table<string, true>
function Update:defining(word)
  if not self.definers then
    self.definers = {}
    for path in pairs(self.build.locations) do
      note_definer(self.definers, path:match("([^/]*)%.%w+$") or "", path)
      local text = path:find("%.lua$") and self:text(path) or ""
      for first, after in text:gmatch("\n([%a_][%w_]*)()") do
        local name = first == "function" and text:match("^%s+([%w_]+)%s*%(", after)
          or text:find("^%s*=[^=]", after) and first
        if name then
          note_definer(self.definers, name, path)
        end
      end
    end
  end
  return self.definers[word] or NONE
end

---@param path string
---@return boolean
function Update:rolls_dice(path)
  local text = self:text(path)
  return (text:find("[Rr]andom%s*[(,)\n]") or text:find("[Rr]andom[NF]") or text:find("noise%s*%("))
    ~= nil
end

local function squeezed(text)
  return (text:gsub("[%s\"']", ""):gsub(":", "="))
end

-- Whether a changed file gives a member of this name this very value.
---@param key any
---@param value any
---@return boolean
function Update:spells(key, value)
  if type(key) ~= "string" or type(value) == "nil" then
    return false
  elseif not self.squeezed then
    local texts = {}
    for path in pairs(self.changed) do
      texts[#texts + 1] = squeezed((self:text(path):gsub("\n", ",")))
    end
    self.squeezed = table.concat(texts, ",") .. ","
  end
  local pair = squeezed(key .. "=" .. tostring(value)):gsub("%p", "%%%0")
  if self.spelt[pair] == nil then
    self.spelt[pair] = self.squeezed:find(pair .. "[,};)]") ~= nil
  end
  return self.spelt[pair]
end

-- Whether a changed file is called by this key, as a level's may be.
---@param key string
---@return boolean
function Update:is_named(key)
  for path in pairs(self.changed) do
    if path:match("([^/]*)%.%w+$") == key:match("[^/]*$") then
      return true
    end
  end
  return false
end

return Update
