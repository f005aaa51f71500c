-- Decides what may have a name. A file can put a named value anywhere in the game's state, so
-- nothing that reaches the OS, or compiles code, gets one.
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

---@class moonstow.NameGuard
---@field closed table<any, true> Neither named nor entered.
---@field passages table<table, true> Entered to find the game's code, and never named.
---@field harmless table<function, true> The built-in functions that may be named.
---@field standard table<string, true> The names of the harmless globals.
---@field closed_metatables table<table, boolean> Whether their objects are closed.
---@field package_library? table
local Guard = {}
Guard.__index = Guard

-- What `require "moonstow"` gives. init.lua sets it.
Guard.library = {}

local next, rawget, type = next, rawget, type
local metatable_of = native.metatable

-- stylua: ignore start
local HARMLESS_GLOBALS = {
  "assert", "error", "ipairs", "next", "pairs", "pcall", "print", "rawequal", "rawlen", "select",
  "tonumber", "tostring", "type", "unpack", "xpcall",
}
local HARMLESS_LIBRARIES = tables.set {
  "bit", "bit32", "coroutine", "math", "string", "table", "utf8",
  "love.audio", "love.data", "love.font", "love.graphics", "love.image", "love.joystick",
  "love.keyboard", "love.math", "love.mouse", "love.physics", "love.sound", "love.timer",
  "love.touch", "love.video", "love.window",
}
-- A built-in function is closed unless it is listed above. These are listed since they are tables,
-- or may be written or wrapped in Lua.
local CLOSED_GLOBALS = {
  "collectgarbage", "dofile", "getfenv", "getmetatable", "load", "loadfile", "loadstring", "module",
  "newproxy", "rawget", "rawset", "require", "setfenv", "setmetatable",
}
local CLOSED_LIBRARIES = tables.set {
  "debug", "enet", "ffi", "https", "io", "jit", "lfs", "ltn12", "luv", "mime", "os", "package",
  "posix", "socket", "ssl",
}
-- The first words of LÖVE's harmless functions. Those that read or write a file or ask the OS for
-- one begin with others, such as "save", "load", "capture" and "show", and so may those to come.
local HARMLESS_LOVE_VERBS = tables.set {
  "apply", "arc", "circle", "clear", "close", "color", "compress", "decode", "decompress",
  "discard", "draw", "ellipse", "encode", "flush", "from", "gamma", "get", "has", "hash",
  "intersect", "inverse", "is", "line", "linear", "maximize", "minimize", "new", "noise", "origin",
  "pack", "pause", "perlin", "play", "points", "polygon", "pop", "present", "print", "printf",
  "push", "random", "rectangle", "replace", "request", "reset", "restore", "rotate", "scale", "set",
  "shear", "simplex", "sleep", "stencil", "step", "stop", "to", "transform", "translate",
  "triangulate", "unpack", "update", "validate",
}
-- stylua: ignore end
local CLOSED_LOVE_MODULES = tables.set { "arg", "event", "filesystem", "path", "system", "thread" }
local CLOSED_MEMBERS = tables.set {
  "string.dump",
  "love.audio.getRecordingDevices",
  "love.audio.setPlaybackDevice",
  "love.window.getPointer",
}
local CLOSED_LOVE_TYPES = { "File", "Thread", "Channel" }
local BUILT_IN_NAMES = tables.set { "gcinfo", "warn" }
for _, names in ipairs {
  HARMLESS_LIBRARIES,
  CLOSED_LIBRARIES,
  tables.set(HARMLESS_GLOBALS),
  tables.set(CLOSED_GLOBALS),
} do
  tables.assign(BUILT_IN_NAMES, names)
end
local LONGEST_CHAIN = 100

local function member(holder, name)
  return type(holder) == "table" and rawget(holder, name) or nil
end

-- Whether some VM or host has a built-in of this name, among its globals or its modules.
---@param name any
---@return boolean
function Guard.is_built_in_name(name)
  local library = type(name) == "string" and name:match("^(%w+)%.")
  return BUILT_IN_NAMES[name] or library == "jit" or library == "love" or false
end

-- The wrappers of loaders, in every engine. They stand in for functions of the game's.
---@type table<function, true>
Guard.wrappers = tables.weak_keyed()

local function is_own_function(value)
  local is_function = type(value) == "function" and not Guard.wrappers[value]
  local chunk_name = is_function and native.function_source(value)
  return chunk_name and chunk_name:find("^@lua/moonstow/") ~= nil
end

-- Closes a library with all that is in it. Its kinds of userdata, such as files, are closed too.
local function close(self, value)
  local kind = type(value)
  if kind == "userdata" and metatable_of(value) then
    self.closed_metatables[metatable_of(value)] = true
    close(self, metatable_of(value))
  end
  local has_identity = kind == "table" or kind == "function" or kind == "userdata"
  if has_identity and not self.closed[value] and not self.passages[value] then
    self.closed[value] = true
    for _, inner in next, kind == "table" and value or tables.NONE do
      close(self, inner)
    end
  end
end

-- Calls `visit(name, library)` for each library, wherever the host keeps it.
local function each_library(globals, loaded, visit)
  for name, library in next, loaded do
    if type(name) == "string" then
      visit(name, library)
    end
  end
  for _, names in ipairs { HARMLESS_LIBRARIES, CLOSED_LIBRARIES } do
    for name in pairs(names) do
      visit(name, rawget(globals, name))
    end
  end
  local love = member(globals, "love")
  for name, library in next, type(love) == "table" and love or tables.NONE do
    if type(name) == "string" and type(library) == "table" then
      visit("love." .. name, library)
    end
  end
end

local function is_closed_library(name)
  local family, rest = name:match("^([^.]*)%.?(.*)$")
  return CLOSED_LIBRARIES[family] or (family == "love" and CLOSED_LOVE_MODULES[rest])
end

-- The globals and the built-in libraries, whether or not they may be named.
---@return table<table, true>
function Guard.libraries()
  local globals, loaded = native.globals(), native.loaded_modules()
  local libraries = { [globals] = true, [loaded] = true }
  each_library(globals, loaded, function(name, library)
    local is_known = HARMLESS_LIBRARIES[name] or name == "love" or is_closed_library(name)
    if is_known and type(library) == "table" then
      libraries[library] = true
    end
  end)
  return libraries
end

-- Whether a function is the VM's, the engine's or a C library's, and not the game's.
---@param fn function
---@return boolean
function Guard.is_built_in(fn)
  local chunk_name = native.function_source(fn)
  return not chunk_name or chunk_name:find('^=?%[love "') ~= nil
end

local function is_own_metatable(metatable)
  for _, method in next, metatable do
    if is_own_function(method) then
      return true
    end
  end
  return false
end

-- Whether a value is moonstow's own: the library, or one of its functions or objects.
---@param value any
---@return boolean
function Guard.is_own(value)
  return is_own_function(value)
    or rawequal(value, Guard.library)
    or metatable_of(value) ~= nil and is_own_metatable(metatable_of(value))
end

local function is_closed_love_object(object, metatable)
  local type_of = member(native.globals(), "love") and rawget(metatable, "typeOf")
  for _, name in ipairs(type_of and CLOSED_LOVE_TYPES or tables.NONE) do
    local ok, is = pcall(type_of --[[@as function]], object, name)
    if ok and is then
      return true
    end
  end
  return false
end

-- Whether `value` may have no name at all, even one that the game gives it.
---@param value any
---@return boolean
function Guard:forbids(value)
  local kind = type(value)
  if self.closed[value] or self.passages[value] then
    return true
  elseif kind == "function" then
    return is_own_function(value) or false
  elseif kind == "cdata" then -- a C function, or a pointer to one
    return tostring(objects.ffi().typeof(value)):find("(", 1, true) ~= nil
  end
  local metatable = metatable_of(value)
  if not metatable then
    return false
  elseif self.closed_metatables[metatable] == nil then
    local is_loves = kind == "userdata" and rawget(metatable, "typeOf") -- whose methods we may wrap
    self.closed_metatables[metatable] = is_loves and is_closed_love_object(value, metatable)
      or not is_loves and is_own_metatable(metatable)
  end
  return self.closed_metatables[metatable]
end

-- Whether a scan may name `value`, as far as can be told without its members.
---@param value any
---@return boolean
function Guard:admits(value)
  if type(value) == "function" and not self.harmless[value] and Guard.is_built_in(value) then
    return native.wrapped_coroutine(value) ~= nil
  end
  return not self:forbids(value)
end

-- Whether `value` is the engine's or reaches the OS, so that no file may replace it or be given it.
---@param value any
---@return boolean
function Guard:shuts(value)
  return objects.has_identity(value) and not self:admits(value)
end

-- Whether a member of `love` is one that the game gives, and may swap as it plays.
---@param key any
---@return boolean
function Guard.is_love_callback(key)
  local handlers = member(member(native.globals(), "love"), "handlers")
  return key == "update" or key == "draw" or member(handlers, key) ~= nil
end

-- Whether `__index` leads from a metatable to the globals or to a closed library.
---@param metatable table?
---@return boolean
function Guard:inherits_closed(metatable)
  for _ = 1, LONGEST_CHAIN do
    local fallback = metatable and rawget(metatable, "__index")
    if type(fallback) ~= "table" then
      return false
    elseif self.closed[fallback] or self.passages[fallback] then
      return true
    end
    metatable = metatable_of(fallback)
  end
  return false
end

-- Whether a table would hand over what is closed: it holds or inherits from a closed library, has a
-- closed metamethod, or is a library of C functions that we do not know.
---@param holder table
---@param members table Those that the scan saw.
---@return boolean
function Guard:exposes(holder, members)
  local has_closed, has_own = false, false
  for key, value in next, members do
    if type(value) ~= "function" then
      if self.closed[value] or self.passages[value] then
        return true
      end
    elseif self:admits(value) then
      has_own = true
    elseif self.closed[value] and type(key) == "string" and key:find("^__") then
      return true
    else
      has_closed = true
    end
  end
  return (has_closed and not has_own)
    or self:inherits_closed(holder)
    or self:inherits_closed(metatable_of(holder))
end

local function is_harmless(library, name)
  return not library:find("^love%.") or HARMLESS_LOVE_VERBS[name:match("^_?(%l*)")]
end

-- A guard for the libraries that are loaded now.
---@return moonstow.NameGuard
function Guard.new()
  local globals, loaded = native.globals(), native.loaded_modules()
  local self = { closed = {}, harmless = {}, closed_metatables = tables.weak_keyed() }
  self.standard = tables.set(HARMLESS_GLOBALS)
  self.passages = { [globals] = true, [loaded] = true }
  self.package_library = member(loaded, "package") or member(globals, "package")
  local love = member(globals, "love") or member(loaded, "love")
  for _, passage in pairs { love, self.package_library } do
    self.passages[passage] = true
  end
  for _, inner in next, self.package_library or tables.NONE do
    close(self, inner)
  end
  for _, name in ipairs(CLOSED_GLOBALS) do
    local value = rawget(globals, name) -- a game may have a table called `module` or `load`
    close(self, type(value) == "function" and value)
  end
  for _, name in ipairs(HARMLESS_GLOBALS) do
    self.harmless[rawget(globals, name) or false] = true
  end
  each_library(globals, loaded, function(name, library)
    if is_closed_library(name) then
      close(self, library)
    elseif HARMLESS_LIBRARIES[name] and type(library) == "table" then
      for key, fn in next, library do
        if CLOSED_MEMBERS[name .. "." .. tostring(key)] then
          close(self, fn)
        elseif type(fn) == "function" and is_harmless(name, tostring(key)) then
          self.harmless[fn] = true
        end
      end
    end
  end)
  self.closed[Guard.library] = true
  for _, mark in pairs(marks) do
    self.closed[mark] = true
  end
  return setmetatable(self, Guard)
end

return Guard
