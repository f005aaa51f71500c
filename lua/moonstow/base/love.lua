-- Where files are inside LÖVE. Outside it, each function gives back what it was given.
local errors = require "moonstow.base.errors"
local files = require "moonstow.base.files"
local member = require "moonstow.base.member"

local inside_love = {}

-- Some hosts, such as Luanti, warn when a global that is not there is read.
local function filesystem()
  return member.get(member.get(rawget(_G, "love"), "filesystem"), "getInfo") and love.filesystem
end

local function is_absolute(path)
  return path:find("^[/\\]") or path:find("^%a:")
end

-- love.filesystem refuses a path with a "." in it.
local function tidy(path)
  return (("/" .. path .. "/"):gsub("/%.%f[/]", ""):gsub("^/+", ""):gsub("/+$", ""))
end

-- love.filesystem reads through a link, but neither lists one nor says what it leads to.
local function link_target(fs, path)
  return fs.getInfo(path, "symlink") and fs.getRealDirectory(path) .. "/" .. path
end

local function game_files(fs, system)
  local game = {}
  function game.read(path)
    return fs.read(path)
  end
  function game.list(path)
    local target = link_target(fs, path)
    if target then
      return system.list(target)
    end
    return fs.getDirectoryItems(path)
  end
  function game.kind(path)
    local info = fs.getInfo(path)
    if info and info.type == "symlink" then
      return system.kind(link_target(fs, path))
    end
    return info and info.type ~= "other" and info.type or nil
  end
  local checked = files.new(game)
  local read = checked.read
  function checked.read(path, max_bytes)
    local target = max_bytes and link_target(fs, path)
    local facts = target and system.facts(target) or max_bytes and fs.getInfo(path)
    if facts and (facts.size or 0) > max_bytes then
      return errors.fail("LimitExceeded", "cannot read %s: it is too large", path)
    end
    return read(path, max_bytes)
  end
  return checked
end

-- The files that hold converter scripts: the game's own, also in a .love file, or the OS's for an
-- absolute path.
---@param given moonstow.Files
---@return moonstow.Files
function inside_love.script_files(given)
  if given.hosted or not filesystem() then
    return given
  end
  local game, both = game_files(filesystem(), given), {}
  for _, name in ipairs { "read", "list", "kind" } do
    both[name] = function(path, ...)
      if is_absolute(path) then
        return given[name](path, ...)
      end
      return game[name](tidy(path), ...)
    end
  end
  function both.leaves(dir, path)
    local real = not is_absolute(path) and filesystem().getRealDirectory(tidy(path))
    local start = real and real .. "/" or ""
    return given.leaves(start .. dir, start .. path)
  end
  return both
end

-- The OS path of a folder of slots. love.filesystem cannot sync or rename, so slots bypass it.
---@param given moonstow.Files
---@param dir string
---@return string
function inside_love.slot_folder(given, dir)
  local fs = filesystem()
  if given.hosted or not fs or is_absolute(dir) then
    return dir
  end
  -- LÖVE lets the game see its save folder only once it has written there itself.
  fs.createDirectory(tidy(dir))
  return fs.getSaveDirectory() .. "/" .. dir
end

return inside_love
