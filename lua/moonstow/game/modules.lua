-- Files that a game runs during play. Each is scanned after its first run, like the rest of the
-- program, and a load in another process runs it first.
local errors = require "moonstow.base.errors"
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

---@class moonstow.LateModule
---@field how "require"|"file"
---@field name string The module's, or the path by which saves know the file.
---@field path string
---@field started integer How many had begun to run before it.

local modules = {}

local NONE = tables.NONE
local GLOBALS = native.globals()
local environment, set_environment = native.environment, native.set_environment

-- The newest game, which the wrappers serve.
---@type { game: moonstow.WholeGame? }
local watching = {}
local wrappers, started = tables.weak_keyed(), 0

---@param how string
---@param name string
---@return string
function modules.prefix(how, name)
  return (how == "require" and how or "dofile") .. paths.step(name)
end

-- What play has made is the save's, also where a module keeps it. A module finds it in the globals.
local function strays_in(game, globals)
  local names, strays = game.program.names, {}
  for _, value in next, globals do
    local is_entered = type(value) == "table"
      and not game.program.libraries[value]
      and not rawget(value, "__index")
    for _, inner in next, is_entered and value or NONE do
      strays[objects.is_object(inner) and not names:entry(inner) and inner] = true
    end
    strays[objects.is_object(value) and not names:entry(value) and value] = true
  end
  strays[false] = nil
  return strays
end

local function finish(game, module, before, strays, ...)
  local prefix = modules.prefix(module.how, module.name)
  if not game.part_of[prefix] then
    local root = { result = { ... }, defined = {} }
    if module.how == "require" then
      root.result = rawget(native.loaded_modules(), module.name)
    end
    for key, value in next, GLOBALS do
      if objects.has_identity(value) and not rawequal(before[key], value) then
        root.defined[key] = value
      end
    end
    game:add(game:scan(prefix, root, strays), module)
  end
  return ...
end

local function run(game, module, action, ...)
  started = started + 1
  module.started = started
  return finish(game, module, tables.raw_copy(GLOBALS), strays_in(game, GLOBALS), action(...))
end

-- The module for a file, unless it is not the game's or has been scanned.
local function unscanned(game, how, name, path)
  local known = path and game.build:locate(path)
  name = name or known
  return known
      and not game.part_of[modules.prefix(how, name)]
      and { how = how, name = name, path = path }
    or nil
end

local function wrap_require(original)
  return function(name, ...)
    local game = watching.game ---@type any
    local is_new = game and type(name) == "string" and not rawget(native.loaded_modules(), name)
    local module = is_new and unscanned(game, "require", name, game.build:file_of_module(name))
    if module then
      return run(game, module, original, name, ...)
    end
    return original(name, ...)
  end
end

local function wrap_dofile(original)
  return function(path, ...)
    local game = watching.game ---@type any
    local module = game and type(path) == "string" and unscanned(game, "file", nil, path)
    if module then
      return run(game, module, original, path, ...)
    end
    return original(path, ...)
  end
end

-- A chunk that is given arguments or an environment cannot be run again by a load.
local function run_chunk(game, chunk, path, own_environment, ...)
  if not rawequal(own_environment, GLOBALS) and set_environment then
    set_environment(chunk, own_environment)
  elseif not rawequal(own_environment, GLOBALS) then
    native.set_upvalue(chunk, 1, own_environment)
  end
  local is_plain = rawequal(own_environment, GLOBALS)
    and select("#", ...) == 0
    and game == watching.game
  local module = is_plain and unscanned(game, "file", nil, path)
  if module then
    return run(game, module, chunk)
  end
  return chunk(...)
end

-- The first upvalue stands in for the chunk's `_ENV`, and on LuaJIT the environment for its own.
local function wrap_chunk(game, chunk, path)
  local first = GLOBALS
  local function wrapper(...)
    local own = first
    return run_chunk(game, chunk, path, environment and environment(wrapper) or own, ...)
  end
  if set_environment then
    set_environment(wrapper, GLOBALS)
  end
  return wrapper
end

local function wrap_loadfile(original)
  return function(path, mode, ...)
    local chunk, err = original(path, mode, ...)
    local game = watching.game ---@type any
    local known = chunk
      and game
      and type(path) == "string"
      and select("#", ...) == 0
      and game.build:locate(path)
    if not known then
      return chunk, err
    end
    chunk = unscanned(game, "file", nil, path) and wrap_chunk(game, chunk, path) or chunk
    game.chunks[chunk] = "chunk:" .. known
    return chunk
  end
end

local function wrap(holder, name, make)
  local original = holder and rawget(holder, name)
  if type(original) == "function" and not wrappers[original] then
    rawset(holder, name, make(original))
    wrappers[rawget(holder, name)] = true
  end
end

-- Comes before the scan, which would otherwise take the wrappers for changes.
function modules.wrap_loaders()
  wrap(GLOBALS, "require", wrap_require)
  wrap(GLOBALS, "dofile", wrap_dofile)
  wrap(GLOBALS, "loadfile", wrap_loadfile)
  wrap((love_objects.love() or NONE).filesystem, "load", wrap_loadfile)
end

---@param game moonstow.WholeGame
function modules.watch_for(game)
  watching.game = game
end

-- Compiles a file that a save names, if it is Lua source under the game's folders.
local function compile(game, path)
  local location = game.build:find(path)
  local text = location and game.build.files.read(location)
  if not text then
    return nil, "it is not a file of the game's source"
  end
  local chunk, err =
    native.load(text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""), "@" .. location, GLOBALS)
  return chunk, chunk and location or err
end

-- Runs a module that a save names, and scans it.
---@param game moonstow.WholeGame
---@param how string
---@param name string
---@return string? err
function modules.load(game, how, name)
  local path, action = game.build:file_of_module(name), rawget(GLOBALS, "require")
  if how ~= "require" then
    action, path = compile(game, name)
  elseif not (path and game.build:locate(path)) then
    action, path = nil, "it is not a module of the game's source"
  end
  if not action then
    return path
  end
  local ok, err = pcall(
    run,
    game,
    { how = how == "require" and how or "file", name = name, path = path },
    action,
    how == "require" and name or nil
  )
  return not ok and errors.read(err) or nil
end

---@param module moonstow.LateModule
function modules.unload(module)
  if module.how == "require" then
    rawset(native.loaded_modules(), module.name, nil)
  end
end

-- The chunk that a name stands for, as `loadfile` gave it.
---@param game moonstow.WholeGame
---@param name string
---@return function?
function modules.find_chunk(game, name)
  local chunk, location = compile(game, name:match("^chunk:(.*)$") or "")
  if chunk then
    chunk = unscanned(game, "file", nil, location) and wrap_chunk(game, chunk, location) or chunk
    game.chunks[chunk] = name
  end
  return chunk
end

return modules
