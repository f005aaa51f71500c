-- What is particular to Windows: its paths, and processes that hold files, die or exit.
if not jit then
  return pending("slots on Windows (skipped: these specs need LuaJIT's FFI)")
end

local fails = require "spec.support.fails"
local lfs = require "lfs"
local marked = require "spec.support.marked"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"
local new_random = require "spec.support.random"
local windows = require "spec.support.windows"

local files = moonstow._require("moonstow.base.files").new()

local PRELUDE = marked.SOURCE
  .. [[
local ffi = require "ffi"
local saves = require("moonstow").new():slots { dir = "saves", backups = 2 }
ffi.cdef "void Sleep(uint32_t); void ExitProcess(uint32_t);"
local function ready()
  assert(io.open("ready", "w")):close()
end
]]

local assert_whole = marked.assert_whole

describe("on Windows, a folder of slots", function()
  local place = new_place()

  -- `dir` is how the game spells the folder, and `real` is where that is.
  local function check_folder(dir, real)
    local saves = place.slots { dir = dir }
    assert(saves:save("セーブ 😀", 1) and saves:save_async("セーブ 😀", 2):wait())
    assert.is_true(windows.exists(real .. "/セーブ 😀.save.bak1"))
    assert.are.same({ "セーブ 😀" }, saves:list())
    assert.are.equal(2, (saves:load("セーブ 😀")))
    assert(saves:delete("セーブ 😀"))
    assert.are.same({}, files.list(dir))
  end

  it("may be named Zoë ゲーム", function()
    check_folder(place.folder:path("Zoë ゲーム"), place.folder:path("Zoë ゲーム"))
  end)

  it("may have a path of more than 260 characters", function()
    local long = place.folder.root .. ("/" .. ("long"):rep(25)):rep(4)
    check_folder(long, long)
  end)

  it("may be spelt in any of the ways that Windows has", function()
    local real, home = place.folder:path("a/b"), lfs.currentdir()
    local drive, rest = real:gsub("/", "\\"):match("^(%a:)(.*)")
    finally(function()
      assert(lfs.chdir(home))
    end)
    assert(lfs.chdir(place.folder.root))
    for _, dir in ipairs {
      drive .. rest,
      drive:lower() .. rest .. "\\",
      "\\\\?\\" .. drive .. rest,
      rest,
      "a\\b",
      ".\\a/../A//b/",
      drive .. "a\\b",
    } do
      check_folder(dir, real)
    end
  end)

  it("is refused, with the reason, if its path is not UTF-8 or cannot exist", function()
    local saves = place.slots { dir = place.folder:path("Zo\235") }
    assert.matches("not UTF-8", fails("IoError", saves:save("a", 1)), 1, true)
    assert.matches("not UTF-8", fails("IoError", saves:load("a")), 1, true)
    for _, dir in ipairs { place.folder:path("what?"), place.folder:write("file", "") } do
      assert.matches(
        "cannot make the folder",
        fails("IoError", place.slots({ dir = dir }):save("a", 1))
      )
    end
    assert.are.same({ "file" }, place.names())
  end)
end)

describe("on Windows, a slot", function()
  local place = new_place()
  local saves

  before_each(function()
    saves = place.slots { dir = place.folder:path("saves"), backups = 2 }
  end)

  local function start(body, name)
    return windows.start(place.folder, name or "program.lua", PRELUDE .. body)
  end

  local function names()
    return table.concat(assert(files.list(place.folder:path("saves"))), " ")
  end

  -- A process that has the slot open, and lets others read it or not.
  local function hold(share, milliseconds)
    return start(([[
      ffi.cdef "intptr_t CreateFileA(const char *, uint32_t, uint32_t, void *, int, int, void *);"
      assert(ffi.C.CreateFileA("saves/a.save", 0x80000000, %d, nil, 3, 0, nil) ~= -1)
      ready()
      ffi.C.Sleep(%d)
    ]]):format(share, milliseconds))
  end

  for how, share in pairs { ["open"] = 1, ["to itself"] = 0 } do
    it("is saved and deleted while another process has it " .. how .. " for a moment", function()
      for _, change in ipairs { saves.save, saves.delete } do
        assert(saves:save("a", 1))
        local holder = hold(share, 300)
        assert(change(saves, "a", change == saves.save and 2 or nil))
        assert.are.equal(change == saves.save and 2 or nil, (saves:load("a")))
        assert.are.equal(0, holder:wait())
      end
    end)

    it("keeps the old save, with an IoError, if another has it " .. how .. " for good", function()
      assert(saves:save("a", 1))
      local holder = hold(share, 60000)
      local ok, message, details = saves:save("a", 2)
      holder:kill()
      assert.matches("a.save", fails("IoError", ok, message, details), 1, true)
      assert.are.equal(1, (saves:load("a")))
      assert.is_nil(names():find("tmp"))
    end)
  end

  it("loads after each of 60 kills at random moments, and so do its backups", function()
    local random, interrupted = new_random(5), 0
    for kill = 1, 60 do
      local writer = start(
        ([[
        assert(saves:save("a", state(0)))
        ready()
        for turn = 1, math.huge do
          assert(saves:%s)
        end
      ]]):format(
          kill % 2 == 0 and 'save("a", state(turn))' or 'save_async("a", state(turn)):wait()'
        )
      )
      windows.sleep(random(30))
      assert.are.equal(9, writer:kill())
      assert_whole(saves:load("a"))
      interrupted = interrupted + (names():find("%.tmp") and 1 or 0)
      for name in names():gmatch("a%.save%.bak%d") do
        place.folder:write("b.save", place.folder:read("saves/" .. name))
        assert_whole(place.slots():load("b"))
      end
    end
    assert.is_true(interrupted > 0)
    assert(saves:save("a", 1))
    assert.is_nil(names():find("%.tmp"))
  end)

  it("is whole at every read while two processes save to it", function()
    local body = [[
      assert(saves:save("a", state(0)))
      ready()
      while not io.open("stop") do
        assert(saves:save("a", state(math.random(1000))))
      end
    ]]
    local first, second = start(body, "first.lua"), start(body, "second.lua")
    local ok, message = pcall(function()
      for _ = 1, 200 do
        assert_whole(saves:load("a"))
        windows.sleep(2)
      end
    end)
    place.folder:write("stop", "")
    assert.are.same({ 0, 0 }, { first:wait(), second:wait() })
    assert(ok, message)
    -- Each writer sets aside what the other has written.
    assert.are.equal("a.save a.save.bak1 a.save.bak2", (names():gsub(" a%.save%.changed%d", "")))
  end)

  local QUEUE = 'ready() for turn = 1, 20 do saves:save_async("a", state(turn)) end '

  for ending, code in pairs { ["os.exit"] = "os.exit(0)", ["the state's closing"] = "" } do
    it("gets every background save before " .. ending .. " ends the program", function()
      assert.are.equal(0, start(QUEUE .. code):wait())
      assert.are.equal(20, assert(saves:load("a")).last)
    end)
  end

  it("does not hang a program that ends its threads with ExitProcess", function()
    assert.are.equal(7, start(QUEUE .. "ffi.C.ExitProcess(7)"):wait())
  end)
end)
