-- Usage: windows.lua GAME_FOLDER SAVE_FOLDER
-- LÖVE for Windows is not packaged, so this gives LuaJIT what init.lua uses of it. As in LÖVE, the
-- save folder's path is UTF-8, here with a name that no single code page can spell.
local ffi = require "ffi"

ffi.cdef [[
  int MultiByteToWideChar(unsigned, unsigned, const char *, int, wchar_t *, int);
  int _wmkdir(const wchar_t *);
  int _wremove(const wchar_t *);
  void *_wfopen(const wchar_t *, const wchar_t *);
  size_t fread(void *, size_t, size_t, void *);
  size_t fwrite(const void *, size_t, size_t, void *);
  int fclose(void *);
]]

local C, CP_UTF8, LARGEST_FILE = ffi.C, 65001, 2 ^ 24
local game, saves = arg[1], arg[2] .. "/Zoë ゲーム"

local function wide(text)
  local buffer = ffi.new("wchar_t[?]", #text + 1)
  C.MultiByteToWideChar(CP_UTF8, 0, text, -1, buffer, #text + 1)
  return buffer
end

local function read(path)
  local file = C._wfopen(wide(path), wide "rb")
  if file ~= nil then
    local buffer = ffi.new("char[?]", LARGEST_FILE)
    local size = C.fread(buffer, 1, LARGEST_FILE, file)
    C.fclose(file)
    return ffi.string(buffer, size)
  end
end

local fs = {}
function fs.getRequirePath()
  return "?.lua;?/init.lua"
end
function fs.getSaveDirectory()
  return saves
end
function fs.read(path)
  return read(saves .. "/" .. path) or read(game .. "/" .. path)
end
function fs.getInfo(path)
  return fs.read(path) and { type = "file" }
end
function fs.getDirectoryItems()
  return {}
end
function fs.createDirectory(path)
  C._wmkdir(wide(saves))
  C._wmkdir(wide(saves .. "/" .. path))
end
function fs.write(path, bytes)
  local file = C._wfopen(wide(saves .. "/" .. path), wide "wb")
  return file ~= nil and C.fwrite(bytes, 1, #bytes, file) == #bytes and C.fclose(file) == 0
end
function fs.remove(path)
  C._wremove(wide(saves .. "/" .. path))
end

local data = {}
function data.hash(_, bytes)
  return #bytes
end
function data.encode(_, _, digest)
  return ("%x"):format(digest)
end

love = { _os = "Windows", filesystem = fs, data = data }
function love.getVersion()
  return 11, 4, 0
end

package.path, package.cpath = game .. "/?/init.lua", ""
local moonstow = require "moonstow"
love = nil

local slots = moonstow.new():slots { dir = saves, key = "secret", compress = true }
local slot = moonstow.guid()
assert(slots:save_async(slot, { slot }):wait())
assert(assert(slots:load(slot))[1] == slot)
print "The module for Windows saved and loaded."
