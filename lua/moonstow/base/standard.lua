-- Keeps the standard library from a game that uses its names for globals of its own, as in
-- `debug = true`. It goes into the environment of the library's files.
local native = require "moonstow.native"

local globals, loaded = native.globals(), native.loaded_modules()
-- luacheck: read globals _ENV
local environment = native.environment and native.environment(function() end) or _ENV

-- Each library, and a function by which to know it. A host may have put its own in its place.
local LIBRARIES = {
  coroutine = "create",
  debug = "getinfo",
  math = "floor",
  string = "format",
  table = "concat",
}
local FUNCTIONS = [[
  assert error getmetatable ipairs next pairs pcall rawequal rawget rawset select setmetatable
  tonumber tostring type unpack xpcall
]]

local kept = {}
for name, sign in pairs(LIBRARIES) do
  local library = rawget(globals, name)
  local is_replaced = library ~= nil and not (type(library) == "table" and rawget(library, sign))
  kept[name] = is_replaced and loaded[name] or library
end
for name in FUNCTIONS:gmatch("%S+") do
  kept[name] = rawget(globals, name)
end
for name, value in pairs(kept) do
  environment[name] = value
end

-- The globals as the stock converters see them.
return setmetatable(kept, { __index = globals })
