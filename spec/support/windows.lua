-- Other processes on Windows, through LuaJIT's FFI.
local ffi = require "ffi"
local shell = require "spec.support.shell"

ffi.cdef [[
  typedef struct { uint32_t size; void *unused[12]; } STARTUPINFOW;
  typedef struct { void *process, *thread; uint32_t ids[2]; } PROCESS_INFORMATION;
  int MultiByteToWideChar(uint32_t page, uint32_t flags, const char *, int, uint16_t *, int);
  int CreateProcessW(void *, uint16_t *command, void *, void *, int, uint32_t, void *,
                     uint16_t *folder, STARTUPINFOW *, PROCESS_INFORMATION *);
  int TerminateProcess(void *process, uint32_t status);
  int GetExitCodeProcess(void *process, uint32_t *status);
  uint32_t WaitForSingleObject(void *handle, uint32_t milliseconds);
  uint32_t GetFileAttributesW(uint16_t *path);
  int CloseHandle(void *handle);
  void Sleep(uint32_t milliseconds);
]]

local C, UTF8 = ffi.C, 65001
local windows = { sleep = C.Sleep }

local function wide(text)
  local units = ffi.new("uint16_t[?]", #text + 1)
  assert(C.MultiByteToWideChar(UTF8, 0, text, -1, units, #text + 1) > 0)
  return units
end

-- Asks Windows itself, by the file's true name.
function windows.exists(path)
  return C.GetFileAttributesW(wide("\\\\?\\" .. path:gsub("/", "\\"))) ~= 0xffffffff
end

local Process = {}
Process.__index = Process

-- Returns the exit status.
function Process:wait()
  local status = ffi.new("uint32_t[1]")
  local ended = C.WaitForSingleObject(self.handle, 60000) == 0
  assert(ended or C.TerminateProcess(self.handle, 1) == 0, "the process did not end")
  C.GetExitCodeProcess(self.handle, status)
  C.CloseHandle(self.handle)
  return status[0]
end

function Process:kill()
  C.TerminateProcess(self.handle, 9)
  return self:wait()
end

-- Wine now and then fails to start a process, which is no fault of the program's.
local function create_process(command, folder)
  local startup = ffi.new("STARTUPINFOW", ffi.sizeof("STARTUPINFOW"))
  local started = ffi.new("PROCESS_INFORMATION")
  for _ = 1, 3 do
    local root = wide(folder)
    if C.CreateProcessW(nil, wide(command), nil, nil, 0, 0, nil, root, startup, started) ~= 0 then
      return started
    end
    C.Sleep(100)
  end
  error("cannot start " .. command)
end

-- Starts a Lua program in a spec's folder, and returns once it has made the file "ready" there.
function windows.start(folder, name, program)
  os.remove(folder:path("ready"))
  local command = shell.lua() .. " " .. shell.quote(folder:write(name, program))
  local started = create_process(command, folder.root)
  C.CloseHandle(started.thread)
  repeat
    local ended = C.WaitForSingleObject(started.process, 2) == 0
    local ready = windows.exists(folder:path("ready"))
    assert(ready or not ended, name .. " ended before it was ready")
  until ready
  return setmetatable({ handle = started.process }, Process)
end

return windows
