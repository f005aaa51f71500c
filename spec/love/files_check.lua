local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local process = require "spec.love.process"

local function script(member)
  return ('return { type = "Chest", fields = { { "%s", "int" } } }'):format(member)
end

describe("inside LÖVE", function()
  local folder
  before_each(function()
    folder = new_folder()
  end)
  after_each(function()
    folder:remove()
  end)

  local function write_game(main)
    folder:write("conf.lua", assert(love.filesystem.read("conf.lua")))
    folder:write(
      "main.lua",
      'local moonstow = require "moonstow"\n' .. main .. " love.event.quit()"
    )
  end

  it("slots are in the save folder, where a first run can see them", function()
    write_game [[
      local saves = moonstow.new():slots()
      assert(saves:save("first", { gold = 1 }) and saves:save("first", { gold = 2 }))
      assert(saves:path("first") == love.filesystem.getSaveDirectory() .. "/saves/first.save")
      print(love.filesystem.read("saves/first.save"))
    ]]
    local output = process({ folder.root }, "XDG_DATA_HOME=" .. folder.root)
    assert.matches('"gold":2', output)
    assert.matches('"gold":2', folder:read("love/moonstow-specs/saves/first.save"))
  end)

  it("an absolute path is the OS's", function()
    local stow = moonstow.new { converters = { folder:write("chest.lua", script "gold") } }
    assert.are.same({ "gold" }, stow:describe("Chest").fields)
    assert.are.equal(folder:path("a.save"), stow:slots({ dir = folder.root }):path("a"))
  end)

  it("a host's own files come first", function()
    local files =
      { read = error, list = error, kind = function() end, write = error, remove = error }
    local stow = moonstow.new { host = { files = files } }
    assert.are.equal("saves/a.save", stow:slots():path("a"))
    assert.is_nil((stow:add_converters("main.lua")))
  end)

  it("scripts load and reload through love.filesystem", function()
    assert(love.filesystem.createDirectory("rules/deep"))
    assert(love.filesystem.write("rules/deep/chest.lua", script "gold"))
    local stow = moonstow.new { converters = { "./rules" } }
    assert.are.same({ "gold" }, stow:describe("Chest").fields)
    assert(love.filesystem.write("rules/deep/chest.lua", script "gems"))
    assert.are.same({ "./rules/deep/chest.lua" }, stow:reload())
    assert.are.same({ "gems" }, stow:describe("Chest").fields)
  end)

  it("scripts load through links", function()
    folder:write("elsewhere/chest.lua", script "gold")
    assert(require("lfs").link(folder:path("elsewhere"), folder:path("rules_link"), true))
    write_game 'print(moonstow.new { converters = { "rules_link" } }:describe("Chest").script)'
    assert.matches("rules_link/chest.lua", process { folder.root })
  end)

  it("scripts load from a .love file", function()
    folder:write("packed/chest.lua", script "gold")
    write_game 'print(moonstow.new { converters = { "packed" } }:describe("Chest").script)'
    local zip = "cd %s && cmake -E tar cf game.love --format=zip *.lua packed && rm -r *.lua packed"
    os.execute(zip:format(folder.root))
    assert.matches("packed/chest.lua", process { folder:path("game.love") })
  end)

  it("the parts that conf.lua turns off have no converters, and the rest work", function()
    write_game [[
      local stow = moonstow.new()
      for name in ("World EdgeShape Source ParticleSystem ImageData Transform"):gmatch("%S+") do
        io.write(stow:describe("love." .. name) and name .. ";" or "")
      end
    ]]
    local function without(modules)
      return process({ folder.root }, ("LOVE_MODULES_OFF='window graphics %s'"):format(modules))
    end
    assert.matches("^World;EdgeShape;$", without "audio sound font image math")
    assert.matches("^ImageData;Transform;$", without "audio physics")
  end)
end)
