-- moonstow for LÖVE. Copy this folder to any place in a game, and `require` it by that place.
-- No system loads a C module from inside a .love file, so the one in modules/ that suits the
-- player's is unpacked to the save folder and loaded from there.

local UNPACKED = ".moonstow" -- in the save folder
local ATTEMPTS = 3 -- another copy of the game may be unpacking or tidying at the same moment
local STALE_SECONDS = 24 * 60 * 60

local required_as = ...
local fs = love and love.filesystem

local function refuse(format, ...)
  error("moonstow: " .. format:format(...), 0)
end

-- Such as "linux-x64". LuaJIT takes Android for Linux and iOS for macOS, so LÖVE names the system.
local function this_system()
  local system = love._os == "OS X" and "macos" or love._os:lower()
  return system .. "-" .. (jit and jit.arch or "nojit")
end

local function own_folder()
  local name = required_as:gsub("%.", "/")
  for template in fs.getRequirePath():gmatch("[^;]+") do
    local path = template:gsub("%?", { ["?"] = name })
    local folder = path:match("^(.*)init%.lua$")
    if folder and fs.getInfo(path) then
      return folder
    end
  end
  refuse("'%s' was found outside the game; copy the folder into the game", required_as)
end

local function posix_calls(ffi)
  ffi.cdef [[ int moonstow_getpid(void) __asm__("getpid"); ]]
  return { process_id = ffi.C.moonstow_getpid, rename = os.rename, load = package.loadlib }
end

-- LÖVE's paths are UTF-8, and Lua's own calls would read a player's name in the system's code page.
-- The functions are declared under other names, so that the game's declarations still count.
local function windows_calls(ffi)
  ffi.cdef [[
    unsigned moonstow_process_id(void) __asm__("GetCurrentProcessId");
    int moonstow_widen(unsigned, unsigned, const char *, int, wchar_t *, int)
      __asm__("MultiByteToWideChar");
    int moonstow_move(const wchar_t *, const wchar_t *, unsigned) __asm__("MoveFileExW");
    void *moonstow_load(const wchar_t *) __asm__("LoadLibraryW");
    unsigned moonstow_last_error(void) __asm__("GetLastError");
  ]]
  local C, CP_UTF8, REPLACE_EXISTING = ffi.C, 65001, 1
  local last_error = C.moonstow_last_error

  local function wide(path)
    local buffer = ffi.new("wchar_t[?]", #path + 1)
    C.moonstow_widen(CP_UTF8, 0, path:gsub("/", "\\"), -1, buffer, #path + 1)
    return buffer
  end

  local function failure()
    return nil, ("Windows error %d"):format(last_error())
  end

  local calls = { process_id = C.moonstow_process_id }
  function calls.rename(from, to)
    if C.moonstow_move(wide(from), wide(to), REPLACE_EXISTING) == 0 then
      return failure()
    end
    return true
  end
  function calls.load(path, symbol)
    if C.moonstow_load(wide(path)) == nil then
      return failure()
    end
    return package.loadlib(path:match("[^/]*$"), symbol) -- a loaded DLL is found by its name alone
  end
  return calls
end

local function fingerprint(bytes)
  local digest = love.getVersion() >= 12 and love.data.hash("string", "sha1", bytes)
    or love.data.hash("sha1", bytes)
  return love.data.encode("string", "hex", digest):sub(1, 16)
end

local function in_save_folder(path)
  return fs.getSaveDirectory() .. "/" .. path
end

-- Modules of the game's earlier versions, and what a killed process left half written.
local function remove_stale_files()
  for _, name in ipairs(fs.getDirectoryItems(UNPACKED)) do
    local info = fs.getInfo(UNPACKED .. "/" .. name)
    if info and info.modtime and info.modtime < os.time() - STALE_SECONDS then
      fs.remove(UNPACKED .. "/" .. name)
    end
  end
end

-- Writing in place would crash a process that has the file loaded.
local function write_atomically(calls, path, bytes)
  local temporary = ("%s.%d-%p.tmp"):format(path, calls.process_id(), calls) -- threads differ too
  fs.createDirectory(UNPACKED)
  local written, reason = fs.write(temporary, bytes)
  if written then
    written, reason = calls.rename(in_save_folder(temporary), in_save_folder(path))
  end
  fs.remove(temporary)
  return written, reason
end

local function load_copy(calls, path, bytes)
  if fs.read(path) ~= bytes then
    remove_stale_files()
    local _, reason = write_atomically(calls, path, bytes)
    if fs.read(path) ~= bytes then
      return nil, reason or "it was changed after it was written"
    end
  end
  return calls.load(in_save_folder(path), "luaopen_moonstow")
end

local function unpack_module()
  local system = this_system()
  local is_windows = system:find("^windows")
  local extension = is_windows and ".dll" or ".so"
  local packed = own_folder() .. "modules/" .. system .. extension
  local bytes = jit and fs.read(packed)
  if not bytes then
    refuse(
      "there is no module for this system, %s. Use a 64-bit LÖVE for Windows, Linux or macOS with "
        .. "the whole of moonstow's folder; or build moonstow for this system, and either add it "
        .. "as %s or link it into LÖVE (see docs/shipping.md)",
      system,
      packed
    )
  end
  local calls = (is_windows and windows_calls or posix_calls)(require "ffi")
  local path = ("%s/moonstow-%s%s"):format(UNPACKED, fingerprint(bytes), extension)
  local open, reason
  for _ = 1, ATTEMPTS do
    open, reason = load_copy(calls, path, bytes)
    if open then
      return open
    end
  end
  refuse("cannot unpack %s to %s and load it: %s", packed, in_save_folder(path), reason)
end

-- The game gets one moonstow under every name, and a LÖVE that has it linked in uses its own.
if type(package.loaded.moonstow) ~= "table" then
  if not fs then
    refuse("this folder is for LÖVE; other programs need moonstow.so on package.cpath")
  end
  package.loaded.moonstow = (package.preload.moonstow or unpack_module())()
end

---@type moonstow
local moonstow = package.loaded.moonstow
return moonstow
