-- A temporary folder for one spec.
local lfs = require "lfs"

local WINDOWS = package.config:sub(1, 1) == "\\"

local Folder = {}
Folder.__index = Folder

local function remove_tree(path)
  if lfs.symlinkattributes(path, "mode") == "directory" then
    for name in lfs.dir(path) do
      if name ~= "." and name ~= ".." then
        remove_tree(path .. "/" .. name)
      end
    end
    assert(lfs.rmdir(path))
  else
    assert(os.remove(path))
  end
end

function Folder:path(name)
  return self.root .. "/" .. name
end

function Folder:write(name, bytes)
  for slash in name:gmatch("()/") do
    lfs.mkdir(self:path(name:sub(1, slash - 1)))
  end
  local file = assert(io.open(self:path(name), "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return self:path(name)
end

function Folder:read(name)
  local file = assert(io.open(self:path(name), "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

-- On Windows, lfs cannot reach a long path.
function Folder:remove()
  local removed, message = pcall(remove_tree, self.root)
  assert(removed or WINDOWS, message)
end

-- A Lua state remembers what it has seen in each folder, so no name may be used twice. os.tmpname
-- repeats itself in a browser and on Windows, where it may also name the root of the drive.
local function new_name()
  if WINDOWS then
    return os.getenv("TEMP"):gsub("\\", "/") .. "/" .. require("moonstow").guid()
  end
  local name, registry = os.tmpname(), debug.getregistry() -- busted loads this file many times
  os.remove(name)
  registry.spec_folders = (registry.spec_folders or 0) + 1
  return name .. "-" .. registry.spec_folders
end

return function()
  local root = new_name()
  assert(lfs.mkdir(root))
  return setmetatable({ root = root }, Folder)
end
