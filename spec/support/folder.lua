-- A temporary folder for one spec.
local lfs = require "lfs"

local Folder = {}
Folder.__index = Folder

local function remove_tree(path)
  if lfs.symlinkattributes(path, "mode") == "directory" then
    for name in lfs.dir(path) do
      if name ~= "." and name ~= ".." then
        remove_tree(path .. "/" .. name)
      end
    end
  end
  assert(os.remove(path))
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

function Folder:remove()
  remove_tree(self.root)
end

return function()
  local root = os.tmpname()
  os.remove(root)
  assert(lfs.mkdir(root))
  return setmetatable({ root = root }, Folder)
end
