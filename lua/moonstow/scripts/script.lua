-- Runs the text of one script in an environment of its own.
local native = require "moonstow.native"
local script_error = require "moonstow.declare.script_error"
local standard = require "moonstow.base.standard"

local script = {}

-- Lua's own file loader skips a BOM and a `#!` line too.
local function source_of(text)
  return text:find("^[\239#]") and text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "") or text
end

-- The line at which the script is running, if the host has the `debug` library.
local function running_line(chunk_name)
  local level = 2
  local frame = debug and debug.getinfo(level, "Sl")
  while frame and frame.source ~= chunk_name do
    level = level + 1
    frame = debug.getinfo(level, "Sl")
  end
  return frame and frame.currentline
end

---@param path string
---@param text? string
---@param module? string
---@return moonstow.Place
function script.place(path, text, module)
  return { role = "script", name = path, text = text, module = module }
end

-- Raises what Lua raised in a script as a script error.
-- Lua cuts long paths short in its messages, so its own prefix gives way to the whole path.
---@param place moonstow.Place
---@param err any
---@param line? integer
function script.raise(place, err, line)
  local message = tostring(err)
  local shown, own_line, rest = message:match("^(.-):(%d+): (.*)$")
  local tail = shown and shown:gsub("^%.%.%.", "")
  if tail and place.name:sub(-#tail) == tail then
    message, line = rest, tonumber(own_line)
  end
  local at_line = script.place(place.name, nil, place.module)
  at_line.line = line
  script_error.raise(at_line, "%s", message)
end

-- Raises text, as Lua words it, if `text` is not Lua.
---@param path string
---@param text string
---@param environment table
---@return function
function script.compile(path, text, environment)
  if text:find("^\255\254") or text:find("^\254\255") then
    error(path .. ":1: the script is UTF-16; save it as UTF-8", 0)
  end
  local chunk, err = native.load(source_of(text), "@" .. path, environment)
  return chunk or error(err, 0)
end

local embedded_chunks = {} -- by path

-- The embedded scripts set no global, so all engines share one compilation of each.
local function run_embedded(place, library)
  local chunk = embedded_chunks[place.name]
  if not chunk then
    chunk = script.compile(place.name, "local moonstow = ...; " .. place.text, standard)
    native.avoid_faulty_jit(chunk)
    embedded_chunks[place.name] = chunk
  end
  return chunk(library)
end

local function run_file(place, library, is_stock)
  local globals = setmetatable({ moonstow = library }, { __index = is_stock and standard or _G })
  local chunk = script.compile(place.name, place.text, globals)
  if is_stock then
    native.avoid_faulty_jit(chunk)
  end
  return chunk()
end

-- Gives what a trusted script returns, or raises a script error.
---@param place moonstow.Place
---@param library table What it sees as `moonstow`, since a host may have no `require`.
---@param root? moonstow.Root Where it was found.
---@return any
function script.run(place, library, root)
  local run, line = root and not root.path and run_embedded or run_file, nil
  local ok, result = xpcall(function()
    return run(place, library, root and root.stock)
  end, function(raised)
    line = running_line("@" .. place.name)
    return raised
  end)
  if not ok then
    script.raise(place, result, line)
  end
  return result
end

return script
