-- Runs the built command in a temporary folder that holds saves.
local cjson = require "cjson"
local lfs = require "lfs"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local shell = require "spec.support.shell"

local Command = {}
Command.__index = Command

-- The command of the build whose module is under test.
local function find_command()
  for template in package.cpath:gmatch("[^;]+") do
    local module = template:gsub("?", "moonstow")
    if lfs.attributes(module) then
      local folder = module:match("^.*/") or ""
      return (folder:find("^/") and "" or lfs.currentdir() .. "/") .. folder .. "bin/moonstow"
    end
  end
end

local PATH = find_command()
assert(PATH and lfs.attributes(PATH), "LUA_CPATH must lead to a build that has bin/moonstow")

-- Writes NAME.save, and returns its bytes. `settings` are options of `slots`.
function Command:save(name, value, settings, meta)
  settings = settings or {}
  settings.dir = self.folder.root
  assert(self.stow:slots(settings):save(name, value, { meta = meta }))
  return self.folder:read(name .. ".save")
end

-- Changes a file as a text editor would.
function Command:edit(name, pattern, replacement)
  local text, count = self.folder:read(name):gsub(pattern, replacement)
  assert(count > 0, "nothing to edit")
  self.folder:write(name, text)
end

-- Runs a shell script in which `moonstow` is the command. Returns status, output and errors.
function Command:shell(script)
  local bin = shell.quote(PATH:match("^.*/"))
  local setup = ("unset MOONSTOW_KEY NO_COLOR LUA_CPATH; PATH=%s:$PATH; "):format(bin)
  local status, out, err = shell.run(self.folder.root, "{ " .. setup .. script .. "\n}")
  assert(not err:find("traceback", 1, true) and not err:find("lua/moonstow", 1, true), err)
  return status, out, err
end

-- Asserts the exit status, and returns the output and errors.
function Command:run(expected_status, arguments)
  local status, out, err = self:shell("moonstow " .. arguments)
  require("luassert").are.equal(expected_status, status, out .. err)
  return out, err
end

function Command:json(expected_status, arguments)
  return cjson.decode((self:run(expected_status, arguments .. " --json")))
end

-- Gives each spec of the enclosing block a new folder.
return function()
  local busted = require "busted"
  local command = setmetatable({
    path = PATH,
    has_crypto = moonstow._require("moonstow.native").has_crypto,
  }, Command)
  busted.before_each(function()
    command.folder, command.stow = new_folder(), moonstow.new()
  end)
  busted.after_each(function()
    command.folder:remove()
  end)
  return command
end
