-- Small games that hold the folder of `tools/release love`, each in a LÖVE of its own.
local lfs = require "lfs"
local new_folder = require "spec.support.folder"
local shell = require "spec.support.shell"

local RELEASE = shell.quote(lfs.currentdir() .. "/dist/love/moonstow")
local UNPACKED = "Zoë's data/love/game/.moonstow"

local CONF = [[
function love.conf(t)
  t.identity = "game"
  for _, name in ipairs { "window", "graphics", "audio", "joystick", "system" } do
    t.modules[name] = false
  end
end
function love.errorhandler(message)
  print(message)
  os.exit(1)
end
]]

local PLAY = [[
local saves = moonstow.new():slots { key = "secret", compress = true }
assert(saves:save_async("slot", { love.math.newRandomGenerator(7), "played" }):wait())
print(assert(saves:load("slot"))[2])
love.event.quit()
]]

describe("the folder for LÖVE", function()
  local home

  local function run(command)
    local environment =
      'unset LUA_CPATH; export SDL_VIDEODRIVER=dummy XDG_DATA_HOME="$PWD/Zoë\'s data"; '
    local status, output, errors = shell.run(home.root, "{ " .. environment .. command .. "; }")
    return output .. errors, status
  end

  local function assert_plays(command)
    assert.are.same({ "played\n", 0 }, { run(command or "timeout 60 love game.love") })
  end

  -- Leaves the game both as a folder and as game.love.
  local function make_game(place, first_lines, conf)
    home:write("game/conf.lua", CONF .. (conf or ""))
    home:write(
      "game/main.lua",
      (first_lines or 'local moonstow = require "moonstow"') .. "\n" .. PLAY
    )
    local script = "mkdir -p %s && cp -r %s/. %s && cd game && zip -qr0 ../game.love ."
    local folder = shell.quote("game/" .. (place or "moonstow"))
    assert.are.same({ "", 0 }, { run(script:format(folder, RELEASE, folder)) })
  end

  local function unpacked_files()
    return (run("ls " .. shell.quote(UNPACKED)))
  end

  local function unpacked_module()
    return UNPACKED .. "/" .. assert(unpacked_files():match("^(moonstow%-%x+%.so)\n$"))
  end

  before_each(function()
    home = new_folder()
  end)

  after_each(function()
    home:remove()
  end)

  it("loads from a folder, a .love file and a fused game", function()
    make_game()
    assert_plays("timeout 60 love game")
    assert_plays("rm -r game && timeout 60 love game.love")
    assert_plays(
      'cat "$(command -v love)" game.love >fused && chmod +x fused && timeout 60 ./fused'
    )
  end)

  for place, lines in pairs {
    ["lib/moonstow"] = 'local moonstow = require "lib.moonstow"',
    ["a b/100%/säves"] = 'local moonstow = require "a b/100%/säves"',
    ["vendor/moonstow"] = 'local moonstow = require "vendor.moonstow.init"',
    ["libs/moonstow"] = [[
      love.filesystem.setRequirePath("?.lua;?/init.lua;libs/?/init.lua")
      local moonstow = require "moonstow"]],
  } do
    it("loads from " .. place .. ", and is then `moonstow` too", function()
      make_game(place, lines .. ' assert(require "moonstow" == moonstow)')
      assert_plays()
    end)
  end

  it("loads in conf.lua", function()
    make_game(nil, nil, 'require "moonstow"')
    assert_plays()
  end)

  it("loads in several threads at once", function()
    make_game(
      nil,
      [[
      local threads = {}
      for i = 1, 4 do
        threads[i] = love.thread.newThread('assert(require("moonstow").new():encode { 1 })\n')
        threads[i]:start()
      end
      local moonstow = require "moonstow"
      for _, thread in ipairs(threads) do
        thread:wait()
        assert(not thread:getError(), thread:getError())
      end]]
    )
    assert_plays()
  end)

  it("loads in eight copies of a game that start at once", function()
    make_game()
    local start = "for i in 1 2 3 4 5 6 7 8; do timeout 60 love game.love & done; wait"
    assert.are.equal(("played\n"):rep(8), (run(start)))
    assert.is_truthy(unpacked_module())
  end)

  it("leaves a good copy alone, and replaces a damaged one", function()
    make_game()
    assert_plays()
    local path = unpacked_module()
    local bytes, inode = home:read(path), lfs.attributes(home:path(path), "ino")
    assert_plays()
    assert.are.equal(inode, lfs.attributes(home:path(path), "ino"))
    for _, damaged in ipairs { "", bytes:sub(1, 5000), ("\0"):rep(#bytes) } do
      home:write(path, damaged)
      assert_plays()
      assert.is_true(home:read(path) == bytes)
    end
  end)

  it("removes what earlier versions of the game unpacked", function()
    make_game()
    assert(lfs.touch(home:write(UNPACKED .. "/moonstow-01.so", "old"), 1e9, 1e9))
    assert_plays()
    assert.is_truthy(unpacked_module())
  end)

  it("says where it could not unpack", function()
    make_game()
    home:write(UNPACKED, "a file, where the folder belongs")
    local output = run("timeout 60 love game.love")
    assert.matches("cannot unpack moonstow/modules/linux%-x64.so to .*/game/.moonstow/", output)
  end)

  it("names a system that it has no module for, and says what to do", function()
    make_game(nil, 'love._os = "Android" require "moonstow"')
    local output = run("timeout 60 love game.love")
    assert.matches("no module for this system, android-x64", output, 1, true)
    assert.matches("add it as moonstow/modules/android-x64.so", output, 1, true)
  end)

  for _, system in ipairs { "OS X/x64", "OS X/arm64", "Linux/arm64" } do
    it("picks the module for " .. system, function()
      local name, processor = system:match("(.*)/(.*)")
      make_game(nil, ("love._os, jit.arch = %q, %q require 'moonstow'"):format(name, processor))
      local file = ("%s-%s.so"):format(name == "Linux" and "linux" or "macos", processor)
      assert.matches(file .. " to ", run("timeout 60 love game.love"), 1, true)
      assert.is_true(home:read(unpacked_module()) == home:read("game/moonstow/modules/" .. file))
    end)
  end

  it("gives way to a moonstow that is linked into LÖVE", function()
    make_game(
      "lib/moonstow",
      [[
      love._os = "iOS"
      local library = "game/lib/moonstow/modules/linux-x64.so"
      package.preload.moonstow = package.loadlib(library, "luaopen_moonstow")
      local moonstow = require "lib.moonstow"]]
    )
    assert_plays()
  end)
end)
