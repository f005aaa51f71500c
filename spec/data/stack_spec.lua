local shell = require "spec.support.shell"

local function recurse(depth)
  return depth > 0 and 1 + recurse(depth - 1) or 0
end

-- Before 5.4.2, Lua 5.4 takes a C frame for each call of a Lua function, and so limits their depth.
local LUA_CALLS_USE_C_STACK = not pcall(recurse, 5000)

describe("on a C stack of 128 KiB, deep data loads or passes a limit", function()
  local program = shell.lua() .. " spec/support/deep_inputs.lua "
  local _, shapes = shell.run(".", program)
  assert(shapes:find("plain"))

  for shape in shapes:gmatch("%a+") do
    it("as " .. shape, function()
      -- The sanitizers make every frame larger.
      local kibibytes = os.getenv("LD_PRELOAD") and 2048 or LUA_CALLS_USE_C_STACK and 192 or 128
      local status, _, err =
        shell.run(".", ("ulimit -s %d && %s"):format(kibibytes, program .. shape))
      assert.are.equal(0, status, err)
    end)
  end
end)
