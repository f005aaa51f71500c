local shell = require "spec.support.shell"

describe("a game in strict mode", function()
  it("may guard the globals and each standard library", function()
    local program = [[
      local function refuse(_, name) error(name .. " is not declared", 2) end
      for _, library in ipairs { _G, table, math, string, os, io, coroutine, debug } do
        setmetatable(library, { __index = refuse, __newindex = refuse })
      end
      local stow = require("moonstow").new()
      local art = { load = function() return {} end }
      stow:loaders("art", art, { "load" })
      stow:resources("G", { [1] = print, [2.5] = {} })
      stow:anchor("state", { art.load(2), rawget(_G, "jit") and require("ffi").new("int64_t", 1) })
      assert(stow:decode(assert(stow:encode(stow:anchors()))))
    ]]
    local status, _, errors = shell.run(".", shell.lua() .. " -e " .. shell.quote(program))
    assert.are.equal(0, status, errors)
  end)
end)
