-- What an engine knows of the running program: its resources, its anchors and its closures' code.
require "moonstow.program.coroutines.vm" -- which keeps built-in functions that a game may replace

local Anchors = require "moonstow.program.anchors"
local Classes = require "moonstow.program.classes"
local Closures = require "moonstow.program.closures"
local Guard = require "moonstow.program.guard"
local Loaders = require "moonstow.program.loaders"
local Resources = require "moonstow.program.resources"
local describe = require "moonstow.program.describe"
local environment = require "moonstow.program.environment"
local native = require "moonstow.native"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"

---@module "moonstow.program.source.sources"
local Sources = require_later "moonstow.program.source.sources"

---@class moonstow.ProgramOptions
---@field files moonstow.Files
---@field names moonstow.Names
---@field codec moonstow.Codec
---@field state fun(): table<any, any> Gives the set of what scans must leave alone.
---@field scenes table<any, any> The objects of moonstow's own that are state.
---@field closures? string|string[] The folders of the game's source.

---@class moonstow.Program: moonstow.ProgramOptions
---@field resources moonstow.Resources
---@field anchors moonstow.Anchors
---@field classes moonstow.Classes
---@field loaders moonstow.Loaders
---@field libraries table<table, true> No file may reach into one, wherever state holds it.
---@field environment table Stands for the globals.
---@field closures? moonstow.Closures
---@field sources? moonstow.Sources
---@field sandboxed string[]
---@field has_bindings? true `stow:bind` has been called, so there may be components.
---@field game? moonstow.WholeGame
local Program = {}
Program.__index = Program

---@param value any
---@return string
function Program:describe_value(value)
  return describe.value(value, self.resources)
end

-- Says where the game's source is. Closures are stored from now on, if this VM can.
---@param folders any
---@return string? err
function Program:set_source(folders)
  require "moonstow.program.coroutines" -- now, and not deep within a load
  local closures, err = Closures.new(folders, self.files, self.resources)
  self.closures, self.sources = closures, closures and closures.sources
  if not native.bind_upvalues and type(folders) == "table" then
    self.sources = Sources.new(folders, self.files)
  end
  for _, path in ipairs(self.sources and self.sandboxed or tables.NONE) do
    self.sources:exclude(path)
  end
  return err
end

-- Keeps a sandboxed mod's folder out of the game's source.
---@param path string
function Program:distrust(path)
  table.insert(self.sandboxed, path)
  if self.sources then
    self.sources:exclude(path)
  end
end

---@param given moonstow.ProgramOptions
---@return moonstow.Program? program, string? err
local function new(given)
  local self, names = setmetatable(tables.copy(given), Program), given.names
  self.closures, self.libraries, self.sandboxed = nil, Guard.libraries(), {}
  local function on_named(value)
    if self.closures and type(value) == "function" then
      self.closures:add_owner(value)
    end
  end
  self.anchors = Anchors.new(names, on_named, function(value)
    return self.resources:forbids(value) and not given.scenes[value]
  end)
  self.classes = Classes.new(names)
  self.resources = Resources.new {
    names = names,
    anchors = self.anchors,
    codec = given.codec,
    state = given.state,
    on_named = on_named,
    on_scanned = function(scan)
      if self.closures then
        self.closures:add_owners(scan)
      end
    end,
  }
  self.loaders = Loaders.new(self.resources)
  self.environment = environment.view(self)
  names:add(self.environment, { kind = "given", name = environment.NAME })
  for built_in in pairs(self.libraries) do
    names:add(built_in) -- so that a load asks before it fills one
  end
  local err = given.closures and self:set_source(given.closures)
  if err then
    return nil, err
  end
  return self
end

return { new = new }
