-- The files of the running game, by which a load tells whether there has been an update since a
-- save.
local love_objects = require "moonstow.program.love_objects"
local module_files = require "moonstow.program.module_files"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

---@class moonstow.Build
---@field files moonstow.Files
---@field is_hosted? boolean Its files are those of `host.files`.
---@field sources moonstow.Sources
---@field hashes table<string, string> By the path that saves know each file by.
---@field locations table<string, string> Where each is, of those that are text.
---@field at_start table<string, true> Those that were known when the game was scanned.
local Build = {}
Build.__index = Build

local NONE = tables.NONE
local MOST_BYTES, MOST_FILES = 16 * 1024 * 1024, 20000
local TEXTS = tables.set {
  "csv",
  "ini",
  "json",
  "ldtk",
  "lua",
  "tmj",
  "tmx",
  "toml",
  "tsv",
  "txt",
  "xml",
  "yaml",
  "yml",
}

local function is_text(path)
  return TEXTS[path:match("%.(%w+)$") or ""]
end

-- How saves know a file under one of the folders, and where it is.
---@param name string A chunk's name, or a path.
---@return string? path, string? location
function Build:locate(name)
  local path, location = self.sources:locate((name:gsub("%.%w+$", ".lua")))
  local extension = name:match("%.%w+$")
  if not (path and location and extension) then
    return nil
  end
  location = location:gsub("%.lua$", extension)
  return self.sources:is_trusted(location) and path:gsub("%.lua$", extension) or nil, location
end

-- Where the Lua file is that saves know by this path.
---@param path string
---@return string? location
function Build:find(path)
  for _, folder in ipairs(path:find("%.lua$") and self.sources.folders or NONE) do
    for _, location in ipairs { path, folder .. path } do
      if self:locate(location) == path and self.files.kind(location) == "file" then
        return location
      end
    end
  end
  return nil
end

---@param path string
---@return string
function Build:text(path)
  return self.locations[path] and self.files.read(self.locations[path], MOST_BYTES) or ""
end

local function note_file(self, name)
  local path, location = self:locate(name)
  local text = path and not self.hashes[path] and self.files.read(location, MOST_BYTES)
  if not text then
    return
  end
  self.hashes[path], self.locations[path] =
    native.hash((text:gsub("\r\n", "\n"))):sub(-12), location
  -- Outside LÖVE the folder may be anything, so only the files that the code names are the game's.
  for named in
    (not love_objects.love() and path:find("%.lua$") and text or ""):gmatch(
      "[\"']([%w_./-]+%.%a+)[\"']"
    )
  do
    for _, folder in ipairs(is_text(named) and { "", location:match("^.*/") } or NONE) do
      note_file(self, folder .. named:gsub("^/", ""))
    end
  end
end

-- Notes the files of some chunks, as they are now.
---@param chunk_names table<string, true>
---@param path? string One more.
function Build:note(chunk_names, path)
  for chunk_name in pairs(chunk_names) do
    note_file(self, chunk_name)
  end
  if path then
    note_file(self, path)
  end
end

-- The file that `require` would load for a module.
---@param name string
---@return string?
function Build:file_of_module(name)
  return module_files.path(name, self.files)
end

local function note_folder(self, fs, folder, count)
  for _, name in ipairs(fs.getDirectoryItems(folder)) do
    local path = folder .. name
    local info = not name:find("^%.")
      and count < MOST_FILES
      and self.sources:is_trusted(path)
      and fs.getInfo(path)
    count = count + 1
    if info and info.type == "directory" then
      count = note_folder(self, fs, path .. "/", count)
    elseif info and is_text(name) then
      note_file(self, path)
    elseif info and not name:find("[%c\128-\255]") then
      self.hashes[path] = tostring(info.size)
    end
  end
  return count
end

-- Notes what else is the game's: its modules, the code that is running, and in LÖVE its folders.
function Build:note_start()
  for name in next, native.loaded_modules() do
    self:note(NONE, type(name) == "string" and self:file_of_module(name) or nil)
  end
  local get_info = type(debug) == "table" and debug.getinfo ---@type any
  for level = 1, get_info and 200 or 0 do
    self:note(NONE, (get_info(level, "S") or NONE).source)
  end
  local fs = not self.is_hosted and (love_objects.love() or NONE).filesystem
  for _, folder in ipairs(self.sources.folders) do
    note_file(self, folder .. "main.lua")
    if fs then
      note_folder(self, fs, folder, 0)
    end
  end
  self.at_start = tables.copy(self.hashes)
end

---@param sources moonstow.Sources
---@param is_hosted? boolean
---@return moonstow.Build
function Build.new(sources, is_hosted)
  local self = { sources = sources, files = sources.files, hashes = {}, locations = {} }
  self.is_hosted = is_hosted
  return setmetatable(self, Build)
end

return Build
