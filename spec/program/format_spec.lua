-- The files in spec/fixtures are what players have on their disks. Never write them again.
local moonstow = require "moonstow"
local shell = require "spec.support.shell"
local support = require "spec.support.program"
local whole_game = require "spec.support.whole_game"

local function fixture(slot)
  local file = assert(io.open("spec/fixtures/format2/" .. slot .. ".save", "rb"))
  local bytes = file:read "*a"
  file:close()
  return bytes
end

local function resume(slot)
  local source = whole_game.new()
  source.disk["saves/quick.save"] = fixture(slot)
  local stow, game = source:start()
  assert(stow:slots():load "quick")
  assert.are.equal(game.Bat, getmetatable(game.state.bat))
  assert.are.equal(game.kinds.bat, game.state.bat.kind)
  assert.are.equal(game.Chest, game.state.chest.turns_into)
  assert.are.same({ __mode = "k" }, getmetatable(game.state.seen))
  assert.is_true(game.state.seen[game.state.bat])
  game.update()
  return game
end

describe("a file of format 2", function()
  it("opens with its resources, metatables and anchors", function()
    assert.are.equal(5, resume("anchors").score())
  end)

  it("makes its loaders' calls again", function()
    local host, disk = require "spec.support.memory_files"()
    disk["saves/quick.save"] = fixture "loaders"
    local stow, art = moonstow.new { host = { files = host } }, {}
    function art.load(...)
      return { ... }
    end
    stow:loaders("art", art, { "load" })
    local palette = stow:resource("palette", {})
    local state = assert(stow:slots():load "quick")
    assert.are.same({ "orc.png", nil, 1.5, { mipmaps = true, [1] = "é" } }, state.orc)
    assert.is_true(state.orc == state.same and state.orc ~= state.twin)
    assert.is_true(state.tinted[1] == state.orc and state.tinted[2] == palette)
  end)

  for _, slot in ipairs { "closures-lua5.4", "closures-luajit-compressed" } do
    support.it_with_closures("carries on from " .. slot, function()
      local game = resume(slot)
      assert.are.same({ 1, 2, 3 }, game.state.log)
      assert.are.equal(8, game.score())
    end)
  end
end)

describe("a file of format 3", function()
  for _, slot in ipairs { "whole", "part" } do
    support.it_with_closures("resumes from " .. slot, function()
      local command = shell.lua() .. " main.lua load " .. slot
      local status, _, errors = shell.run("spec/fixtures/format3/game", command)
      assert.are.equal(0, status, errors)
    end)
  end
end)
