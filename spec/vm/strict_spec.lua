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

describe("a game that has globals with the standard library's names", function()
  it("saves and loads them", function()
    local place = require "spec.support.folder"()
    local program = [[
      local ok = assert
      debug = 0
      local moonstow = require "moonstow"
      type, next, select, error = "grass", 2, false, "none"
      local game = moonstow.game { dir = ... }
      debug, type, next, orc = 1, "water", 3, { hp = 1 }
      ok(game:save "quick")
      debug, type, next, orc = 2, "sand", 4, nil
      ok(game:load "quick")
      ok(debug == 1 and type == "water" and next == 3 and orc.hp == 1)
    ]]
    place:write("main.lua", program)
    local status, _, errors = shell.run(place.root, shell.lua() .. " main.lua saves")
    place:remove()
    assert.are.equal(0, status, errors)
  end)
end)
