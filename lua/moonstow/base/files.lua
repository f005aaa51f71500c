-- One interface to the OS's file system or a host's own. Its functions fail, and never raise.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local options = require "moonstow.base.options"
local tables = require "moonstow.base.tables"

-- A file system in place of the OS's. A function fails by raising, or with `nil, message`.
---@class moonstow.HostFiles
---@field read fun(path: string): string?, string?
---@field list fun(dir: string): string[]?, string?
---@field kind fun(path: string): "file"|"directory"|nil
---@field write? fun(path: string, bytes: string): any, string? Slots need this and `remove`.
---@field remove? fun(path: string): any, string?
---@field rename? fun(from: string, to: string): any, string?
---@field make_dir? fun(dir: string): any, string?
---@field time? fun(path: string): number?, string? Of its last change, as `os.time` counts.

---@class moonstow.FileFacts
---@field size integer
---@field time? number

---@class moonstow.Files
---@field read fun(path: string, max_bytes?: number): string?, string?, moonstow.Details?
---@field read_start? fun(path: string, count: integer): string?, string?, moonstow.Details?
---@field list fun(dir: string): string[]?, string?, moonstow.Details? Sorted by byte.
---@field kind fun(path: string): "file"|"directory"|nil, string?, moonstow.Details?
---@field facts fun(path: string): moonstow.FileFacts?, string?, moonstow.Details?
---@field leaves? fun(dir: string, path: string): boolean Whether a link leads `path` out of `dir`.
---@field hosted? moonstow.HostFiles The rest are a host's alone: the core writes to the OS.
---@field write? fun(path: string, bytes: string): any, string?, moonstow.Details?
---@field remove? fun(path: string): any, string?, moonstow.Details?
---@field rename? fun(from: string, to: string): any, string?, moonstow.Details?
---@field make_dir? fun(dir: string): any, string?, moonstow.Details?

local files = {}

local HOST_FUNCTIONS = {
  read = "function",
  list = "function",
  kind = "function",
  write = "function",
  remove = "function",
  rename = "function",
  make_dir = "function",
  time = "function",
}

-- C would take a zero byte for the end of the path, and so reach another file.
local function refusing_zeros(operation)
  return function(path, count)
    if path:find("\0", 1, true) then
      return errors.fail("InvalidArgument", "the path %q holds a zero byte", path)
    end
    return operation(path, count)
  end
end

local function list_folder(dir)
  local names, message, details = native.list_folder(dir)
  if not names then
    return nil, message, details
  end
  return tables.sorted(names)
end

local function leaves(dir, path)
  local real_dir, real_path = native.absolute_path(dir, true), native.absolute_path(path, true)
  local slash = native.separators:sub(-1)
  local inside = real_dir and real_dir:gsub("[/\\]$", "") .. slash
  return not (inside and real_path and (real_path .. slash):sub(1, #inside) == inside)
end

---@return moonstow.Files
local function system_files()
  return {
    read = refusing_zeros(native.read_file),
    read_start = refusing_zeros(native.read_file_start),
    list = refusing_zeros(list_folder),
    kind = refusing_zeros(native.file_kind),
    facts = refusing_zeros(native.file_facts),
    leaves = leaves,
  }
end

local function host_failure(name, path, reason)
  local said = reason == nil and "it gave no result" or tostring(reason)
  return errors.fail("IoError", "host.files.%s failed for %s: %s", name, path, said)
end

local function host_kind(host, path)
  local ok, kind = pcall(host.kind, path)
  if not ok then
    return host_failure("kind", path, kind)
  elseif kind and kind ~= "file" and kind ~= "directory" then
    return host_failure("kind", path, "expected 'file' or 'directory', found " .. tostring(kind))
  end
  return kind or nil
end

local NEEDS_ITS_PATH = { read = true, list = true, remove = true, rename = true }

-- Only `kind` tells an absent file from an unreadable one, so it is asked after each failure.
local function call_host(host, name, path, ...)
  local ok, result, reason = pcall(host[name], path, ...)
  if ok and result then
    return result
  elseif NEEDS_ITS_PATH[name] then
    local kind, err, details = host_kind(host, path)
    if err then
      local _, message = host_failure(name, path, ok and reason or result)
      return nil, message .. "; then " .. err, details
    elseif not kind then
      return errors.fail("FileNotFound", "cannot %s %s: No such file or directory", name, path)
    end
  end
  return host_failure(name, path, ok and reason or result)
end

local function host_read(host, path, max_bytes)
  local bytes, message, details = call_host(host, "read", path)
  if not bytes then
    return nil, message, details
  elseif type(bytes) ~= "string" then
    return host_failure("read", path, "expected a string, found a " .. type(bytes))
  elseif max_bytes and #bytes > max_bytes then
    return errors.fail("LimitExceeded", "cannot read %s: it is larger than limits.bytes", path)
  end
  return bytes
end

local function host_list(host, dir)
  local listed, message, details = call_host(host, "list", dir)
  if not listed then
    return nil, message, details
  elseif type(listed) ~= "table" then
    return host_failure("list", dir, "expected a list of names, found a " .. type(listed))
  end
  local names = {}
  for _, name in ipairs(listed) do
    if type(name) ~= "string" then
      return host_failure("list", dir, "expected a name, found a " .. type(name))
    elseif name ~= "." and name ~= ".." then
      names[#names + 1] = name
    end
  end
  return tables.sorted(names)
end

-- Every host has these, and what they give is checked.
local REQUIRED_CALLS = { read = host_read, list = host_list, kind = host_kind }

local function host_function(host, name)
  local checked = REQUIRED_CALLS[name]
  return function(...)
    if checked then
      return checked(host, ...)
    end
    return call_host(host, name, ...)
  end
end

---@param host moonstow.HostFiles
---@return moonstow.Files
local function hosted_files(host)
  local err = options.error_in(host, HOST_FUNCTIONS, "function")
  if err then
    error("host.files: " .. err, 0)
  end
  ---@type table<string, any>
  local hosted = { hosted = host }
  for name in pairs(HOST_FUNCTIONS) do
    if REQUIRED_CALLS[name] and not host[name] then
      error(("host.files: the function '%s' is missing"):format(name), 0)
    end
    hosted[name] = host[name] and host_function(host, name)
  end
  function hosted.facts(path)
    local bytes, message, details = hosted.read(path)
    return bytes and { size = #bytes, time = hosted.time and tonumber((hosted.time(path))) },
      message,
      details
  end
  return hosted
end

-- The folder and the name of an OS's file.
---@param path string
---@return string dir, string name
function files.split(path)
  local dir, name = path:match("^(.*)[" .. native.separators .. "](.*)$")
  return dir == "" and "/" or dir or ".", name or path
end

-- Raises if `host` is malformed.
---@param host? moonstow.HostFiles
---@return moonstow.Files
function files.new(host)
  return host and hosted_files(host) or system_files()
end

return files
