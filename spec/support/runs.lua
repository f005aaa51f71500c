-- A game in a folder, and runs of it that stand for separate processes: each starts with the
-- globals and modules as they were before the first.
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local support = require "spec.support.program"

local globals, loaded = support.native.globals(), package.loaded

local Runs = {}
Runs.__index = Runs

local function copy(holder)
  return support.part("moonstow.base.tables").raw_copy(holder)
end

local function put_back(holder, members)
  for key in pairs(copy(holder)) do
    rawset(holder, key, members[key])
  end
  for key, value in pairs(members) do
    rawset(holder, key, value)
  end
end

function Runs:write(files)
  for path, text in pairs(files) do
    self.folder:write(path, text)
  end
end

-- Replaces the first `old` in a file, which must have one.
function Runs:patch(path, old, new)
  local text = self.folder:read(path)
  local first, last = assert(text:find(old, 1, true))
  self.folder:write(path, text:sub(1, first - 1) .. new .. text:sub(last + 1))
end

local function stop(self)
  put_back(globals, self.globals)
  put_back(loaded, self.loaded)
  package.path = self.path
end

-- Runs main.lua, and gives the game and the globals. `SOURCE` is the game's folder.
function Runs:start(given)
  stop(self)
  self.count = self.count + 1
  math.randomseed(self.count)
  package.path = self.folder:path "?.lua;" .. package.path
  globals.SOURCE = self.folder.root .. "/"
  globals.dofile(self.folder:path "main.lua")
  given = copy(type(given) == "function" and given(globals) or given or {})
  given.source, given.dir = self.folder.root, self.folder:path "saves"
  given.ignore = copy(given.ignore or {})
  for _, holder in ipairs { self.globals, self.loaded } do -- the test runner is no part of the game
    for name, value in pairs(holder) do
      local is_runners = type(value) == "table" and not self.libraries[value]
      given.ignore[#given.ignore + 1] = (is_runners or name == "assert") and value or nil
    end
  end
  return moonstow.game(given), globals
end

function Runs:remove()
  stop(self)
  self.folder:remove()
end

return function(files)
  local self = { folder = new_folder(), globals = copy(globals), loaded = copy(loaded), count = 0 }
  self.path, self.libraries = package.path, support.part("moonstow.program.guard").libraries()
  setmetatable(self, Runs):write(files)
  return self
end
