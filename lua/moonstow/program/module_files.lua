-- Where `require` finds a module.
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local module_files = {}

local NONE = tables.NONE

-- The Lua file that `require` would load, if there is one.
---@param name string
---@param files moonstow.Files
---@return string? path
function module_files.path(name, files)
  local fs = (love_objects.love() or NONE).filesystem
  local library = rawget(native.loaded_modules(), "package") or NONE
  local patterns = (fs and fs.getRequirePath() .. ";" or "") .. tostring(library.path)
  local stem = name:gsub("%.", "/"):gsub("%%", "%%%%")
  for pattern in patterns:gmatch("[^;]+") do
    local path = pattern:gsub("%?", stem)
    if files.kind(path) == "file" then
      return path
    end
  end
  return nil
end

return module_files
