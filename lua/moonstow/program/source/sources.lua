-- The source files in the folders that `closures` lists, and the sites in them.
local identity = require "moonstow.program.source.identity"
local inside_love = require "moonstow.base.love"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local site = require "moonstow.program.source.site"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

---@class moonstow.SourceFile
---@field text string
---@field edition? moonstow.Edition
---@field by_line table<integer, moonstow.Site[]>
---@field shift integer How far the last function that was found had moved since the game loaded it.
---@field err? string

---@class moonstow.Sources
---@field files moonstow.Files
---@field folders string[] Each ends in a slash, but for the current one, which is "".
---@field sandboxed string[] The folders of mods that the game does not trust.
---@field read table<string, moonstow.SourceFile> By where the file is.
---@field by_id table<string, moonstow.Site> Those that this process has saved or made.
---@field by_code table<string, moonstow.Site> By `native.code_id`.
local Sources = {}
Sources.__index = Sources

local code_id = native.code_id

local MOST_BYTES = 64 * 1024 * 1024

-- With forward slashes, and no empty or "." step.
local function tidy(path)
  local steps = {}
  for step in path:gmatch("[^/\\]+") do
    steps[#steps + 1] = step ~= "." and step or nil
  end
  return (path:find("^[/\\]") and "/" or "") .. table.concat(steps, "/")
end

local function as_folder(path)
  return (tidy(path):gsub("[^/]$", "%0/"))
end

-- Whether a tidy path stays within the folder that it starts from, on every OS.
local function stays_inside(path)
  return not (path:find("^/") or path:find("[%z\1-\31:]") or ("/" .. path):find("/[. ]+/"))
end

local function is_source_path(path)
  return path:sub(-4) == ".lua" and path == tidy(path) and stays_inside(path)
end

local function below(folder, path)
  local rest = path:sub(1, #folder) == folder and path:sub(#folder + 1)
  return rest and is_source_path(rest) and rest or nil
end

local function absolute(self, path)
  local whole = not self.files.hosted and native.absolute_path(path == "" and "." or path)
  return whole and tidy(whole)
end

-- How saves name the file of a chunk, and where that file is. A folder outside the current one is
-- left out of the name, since the next machine will have it elsewhere.
---@param chunk_name string
---@return string? path, string? location
function Sources:locate(chunk_name)
  local given = tidy((chunk_name:gsub("^[@=]", "")))
  for _, folder in ipairs(self.folders) do
    local rest = below(folder, given)
    if not rest and given:sub(-4) == ".lua" then
      local whole_folder, whole = absolute(self, folder), absolute(self, given)
      rest = whole_folder and whole and below(as_folder(whole_folder), whole)
    end
    if rest then
      return stays_inside(folder) and folder .. rest or rest, folder .. rest
    end
  end
  return nil
end

-- LÖVE lays its save folder over the game's files, and a stranger may have filled it.
local function is_in_save_folder(location)
  local fs = member.get(member.get(native.globals(), "love"), "filesystem")
  local real = member.get(fs, "getRealDirectory") and fs.getRealDirectory(location)
  return real and real == fs.getSaveDirectory()
end

-- One spelling for all the ways to reach a file, on systems that ignore case too.
local function canonical(self, path)
  local resolved = not self.files.hosted and native.absolute_path(path == "" and "." or path, true)
  return as_folder(resolved or path):lower()
end

local function is_sandboxed(self, location)
  local whole = self.sandboxed[1] and canonical(self, location)
  for _, folder in ipairs(self.sandboxed) do
    if whole:sub(1, #folder) == folder then
      return true
    end
  end
  return false
end

-- Keeps a mod's code out of every save, since a load would give it the real globals.
---@param path string
function Sources:exclude(path)
  self.sandboxed[#self.sandboxed + 1] = canonical(self, path)
  self.by_id, self.by_code, self.read = {}, {}, {}
end

-- Whether a file is the game's own, and so may be run.
---@param location string
---@return boolean
function Sources:is_trusted(location)
  return not is_in_save_folder(location) and not is_sandboxed(self, location)
end

local function new_file(text, edition, err)
  local by_line = {}
  for _, found in ipairs(edition and edition.sites or tables.NONE) do
    by_line[found.line] = by_line[found.line] or {}
    table.insert(by_line[found.line], found)
  end
  return { text = text, edition = edition, err = err, by_line = by_line, shift = 0 }
end

-- Reads the file afresh, and finds its sites if it has changed.
---@return moonstow.SourceFile
local function read(self, path, location)
  if is_in_save_folder(location) then
    return new_file("", nil, path .. " is in the save folder")
  elseif is_sandboxed(self, location) then
    return new_file("", nil, path .. " belongs to a sandboxed mod")
  end
  local text, message = self.files.read(location, MOST_BYTES)
  if not text then
    return new_file("", nil, message)
  elseif not self.read[location] or self.read[location].text ~= text then
    self.read[location] = new_file(text, site.edition_of(text, path, "@" .. location))
  end
  return self.read[location]
end

local function find_on(file, line, fn)
  for _, candidate in ipairs(file and file.by_line[math.max(line, 1)] or tables.NONE) do
    if candidate:defines(fn) then
      return candidate
    end
  end
  return nil
end

-- For a file that was edited after the game loaded it. Each try compiles a site, so the search
-- starts where the function would be if it had moved as far as the last one did.
local function find_moved(file, line, fn)
  local expected = line + file.shift
  local farthest = file.edition and line > 0 and file.edition.last_line + math.abs(expected)
  for distance = 0, farthest or -1 do
    local found = find_on(file, expected + distance, fn)
      or expected > distance and find_on(file, expected - distance, fn)
    if found then
      file.shift = found.line - line
      return found
    end
  end
  return nil
end

local function search(self, fn)
  local chunk_name, line = native.function_source(fn)
  local path, location = self:locate(chunk_name --[[@as string]])
  if not path then
    return nil, "it is not from a .lua file in the folders that `closures` lists"
  end
  local found = find_on(self.read[location], line, fn)
  if found then
    return found
  end
  local file = read(self, path, location)
  found = find_on(file, line, fn) or find_moved(file, line, fn)
  return found, not found and (file.err or path .. " has changed since it was loaded") or nil
end

-- Once a site is ready, its closures can be saved and loaded whatever becomes of the file.
local function make_ready(self, found)
  local ok, err = found:prepare()
  if ok and not found.id then
    found.id = identity.spell(found)
    self.by_code[assert(code_id(found.factory(native.globals())))] = found
    self.by_id[found.id] = found
  end
  return ok and found, err
end

-- The site that a function came from.
---@param fn function
---@param memo table Empty at the start of each save. It spares a search that has already failed.
---@return moonstow.Site? site, string? err
function Sources:site_of(fn, memo)
  local code = code_id(fn, memo)
  if not code then
    return nil, "it is not written in Lua"
  end
  local found = self.by_code[code] ---@type moonstow.Site?
  if found then
    return found
  elseif not memo[code] then
    found, memo[code] = search(self, fn)
    if found then
      found, memo[code] = make_ready(self, found)
    end
    self.by_code[code] = found
  end
  return found, memo[code]
end

-- The sites of a chunk's file, each ready to make closures.
---@param chunk_name string
---@return moonstow.Site[]
function Sources:sites_in(chunk_name)
  local path, location = self:locate(chunk_name)
  local edition, ready = path and read(self, path, location).edition, {}
  for _, found in ipairs(edition and edition.sites or tables.NONE) do
    ready[#ready + 1] = make_ready(self, found) or nil
  end
  return ready
end

local function search_by_id(self, id, memo)
  local err = "its file is not in the folders that `closures` lists"
  for _, folder in ipairs(self.folders) do
    local location = not stays_inside(folder) and folder .. id.path
      or below(folder, id.path) and id.path
    if location then
      memo.files = memo.files or {}
      local file = memo.files[location] or read(self, id.path, location)
      memo.files[location], err = file, file.err
      if file.edition then
        local match, why = identity.match(id, file.edition)
        if match then
          return match
        end
        err = why or "its code has changed or is gone"
      end
    end
  end
  return nil, err
end

local function find(self, text, memo)
  local id = identity.read(text)
  if not id or not is_source_path(id.path) then
    local shown = wording.shown(type(text) == "string" and text or type(text))
    return ("cannot make the function %s: it does not name a function of a .lua file"):format(shown)
  end
  local match, err = search_by_id(self, id, memo)
  if self.by_id[text] and (not match or match.sources) then
    return { site = self.by_id[text] } -- from before a code reload
  elseif match then
    err = select(2, make_ready(self, match.site))
  end
  return err and ("cannot make the function %s: %s"):format(identity.shown(id), err) or match
end

-- The site that a save names, ready to make closures.
---@param id any
---@param memo table Empty at the start of each load.
---@return moonstow.SiteMatch? match, string? err
function Sources:find(id, memo)
  local found = memo.matches and memo.matches[id]
  if not found then
    found, memo.matches = find(self, id, memo), memo.matches or {}
    memo.matches[id] = found
  end
  if type(found) == "string" then
    return nil, found
  end
  return found
end

---@param folders string[]
---@param files moonstow.Files
---@return moonstow.Sources
local function new(folders, files)
  local self = { folders = {}, sandboxed = {}, read = {}, by_id = {}, by_code = {} }
  self.files = inside_love.script_files(files)
  for index, folder in ipairs(folders) do
    self.folders[index] = as_folder(folder)
  end
  return setmetatable(self, Sources)
end

return { new = new }
