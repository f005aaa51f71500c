-- A game's source held in memory, and the engines that would run it in separate processes.
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local part = moonstow._require
local native = part "moonstow.native"

local support = { native = native, part = part }

local Game = {}
Game.__index = Game

function support.new(given)
  local all = {
    files = part("moonstow.base.files").new(),
    names = part("moonstow.base.names").new(),
    codec = moonstow.new().settings.program.codec,
    scenes = {},
    state = function()
      return {}
    end,
  }
  return part("moonstow.program").new(part("moonstow.base.tables").assign(all, given))
end

-- `texts` maps paths to source.
function support.game(texts, folders)
  local host, disk = memory_files()
  for path, text in pairs(texts) do
    disk[path] = text
  end
  local files = part("moonstow.base.files").new(host)
  return setmetatable(
    { disk = disk, host = host, files = files, folders = folders or { "." } },
    Game
  )
end

function Game:program()
  return assert(support.new { files = self.files, closures = self.folders })
end

function Game:run(path, environment)
  return assert(native.load(self.disk[path], "@" .. path, environment or _G))()
end

-- A run of the game: a new engine, and what main.lua returns when it is given that.
function Game:start(given)
  given = given or {}
  given.host = given.host or {}
  given.host.files = self.host
  given.closures = given.closures == nil and native.bind_upvalues and self.folders
    or given.closures
    or nil
  local stow = moonstow.new(given)
  return stow, assert(native.load(self.disk["main.lua"], "@main.lua", _G))(stow)
end

-- Declares a spec that needs closures.
function support.it_with_closures(name, body)
  local busted = require "busted"
  if native.bind_upvalues then
    busted.it(name, body)
  else
    busted.pending(name .. " (skipped: Lua 5.1 cannot share upvalues)")
  end
end

-- Copies `value` as a save by one program and a load by another would.
function support.transfer(value, from, to)
  local copies, made, saving, loading = {}, {}, {}, {}
  local function copy(original)
    local kind, name = type(original), from.resources:name_of(original)
    if name then
      return assert(to.resources:find(name), name)
    elseif from.anchors:of(original) then
      return to.anchors:named(from.anchors:of(original).name).object
    elseif kind == "function" and not copies[original] then
      local site, members = assert(from.closures:describe(original, saving))
      copies[original] = assert(to.closures:make(site))
      made[copies[original]] = copy(members)
    elseif kind == "table" and not copies[original] then
      copies[original] = {}
      for key, member in next, original do
        copies[original][copy(key)] = copy(member)
      end
      setmetatable(copies[original], copy(getmetatable(original)))
    end
    return copies[original] or original
  end
  local result = copy(value)
  for fn, members in pairs(made) do
    assert(to.closures:bind(fn, members, loading))
  end
  return result
end

return support
