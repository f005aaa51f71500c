-- What takes more than one process: kills, rivals, full disks, exits and limits on memory.
local fails = require "spec.support.fails"
local marked = require "spec.support.marked"
local new_place = require "spec.support.slots"
local new_random = require "spec.support.random"
local shell = require "spec.support.shell"

local PRELUDE = marked.SOURCE
  .. [[
local moonstow = require "moonstow"
local saves = moonstow.new():slots { dir = "saves", backups = 2 }
]]

local assert_whole = marked.assert_whole

describe("a slot", function()
  local place = new_place()
  local saves

  before_each(function()
    saves = place.slots { dir = place.folder:path("saves"), backups = 2 }
  end)

  -- Writes a program, and gives the command that runs it.
  local function program(name, body)
    return shell.lua() .. " " .. shell.quote(place.folder:write(name, PRELUDE .. body))
  end

  local function run(command)
    local status, out, errors = shell.run(place.folder.root, command)
    assert.are.equal(0, status, errors)
    return out
  end

  local function temporary_files()
    return select(2, run("ls -A saves"):gsub("%.tmp\n", ""))
  end

  local ENDLESS = [[
    local method = ...
    assert(saves:save("a", state(0)))
    assert(io.open("ready", "w")):close()
    for turn = 1, math.huge do
      local result = assert(saves[method](saves, "a", state(turn)))
      assert(result == true or result:wait())
    end
  ]]

  it("loads after each of 200 kills at random moments, and so do its backups", function()
    local writer, random, interrupted = program("writer.lua", ENDLESS), new_random(5), 0
    run("mkfifo ready")
    for kill = 1, 200 do
      local command =
        "{ %s %s & timeout 60 cat ready; sleep 0.%04d; kill -9 $!; wait $!; test $? = 137; }"
      run(command:format(writer, kill % 2 == 0 and "save" or "save_async", random(200)))
      assert_whole(saves:load("a"))
      interrupted = interrupted + (temporary_files() > 0 and 1 or 0)
      for name in run("ls saves"):gmatch("a%.save%.bak%d") do
        place.folder:write("b.save", place.folder:read("saves/" .. name))
        assert_whole(place.slots():load("b"))
      end
    end
    assert.is_true(interrupted > 0)
    assert(saves:save("a", 1))
    assert.are.equal(0, temporary_files())
  end)

  it("is whole at every read while two processes save to it", function()
    local writer = program(
      "writer.lua",
      [[
      for turn = 1, 100 do
        assert(saves:save("a", state(... .. turn)))
      end
    ]]
    )
    local reader = program(
      "reader.lua",
      [[
      repeat
        local value = assert(saves:load("a"))
        assert(value.filler == state(value.last).filler)
      until io.open("stop")
    ]]
    )
    run(program("first.lua", 'assert(saves:save("a", state(0)))'))
    local command = "{ %s & r=$!; %s x & x=$!; %s y; y=$?; wait $x; x=$?; "
      .. "touch stop; wait $r && test $x$y = 00; }"
    run(command:format(reader, writer, writer))
    assert.matches("^[xy]100$", saves:load("a").last)
    assert.are.equal("a.save\na.save.bak1\na.save.bak2\n", run("ls -A saves | grep -v changed"))
  end)

  it("loses a temporary file only when no writer is alive, and never a stranger's file", function()
    place.folder:write("saves/.moonstow-0123456789abcdef.tmp", "")
    place.folder:write("saves/.moonstow-notes.tmp", "")
    local writer = program("writer.lua", 'assert(saves:save("a", 1))')
    run("flock --shared saves " .. writer)
    assert.are.equal(2, temporary_files())
    run(writer)
    assert.are.equal(".moonstow-notes.tmp\n", run("ls -A saves | grep tmp"))
  end)

  it("keeps its save and backups when there is no room for a new one", function()
    assert(saves:save("a", 1) and saves:save("a", 2))
    local before = run("cd saves && ls -A && cat *")
    local writer = program(
      "writer.lua",
      [[
      local _, _, at_once = saves:save("a", state(3))
      local _, _, later = saves:save_async("a", state(4)):wait()
      print(at_once.code, later.code)
    ]]
    )
    assert.are.equal("IoError\tIoError\n", run("trap '' XFSZ && ulimit -f 64 && " .. writer))
    assert.are.equal(before, run("cd saves && ls -A && cat *"))
  end)

  it(
    "gets every background save before the state closes, even one that a finalizer makes",
    function()
      place.folder:write(
        "finalizer.lua",
        [[
      local function finalize()
        LAST_WORDS()
      end
      EARLY = newproxy and newproxy(true) or setmetatable({}, { __gc = finalize })
      getmetatable(EARLY).__gc = finalize
    ]]
      )
      run(program(
        "writer.lua",
        [[
      for turn = 1, 20 do
        saves:save_async("a", state(turn))
      end
      function LAST_WORDS()
        saves:save_async("b", state(21))
      end
      dofile "finalizer.lua"
    ]]
      ))
      assert.are.equal(20, saves:load("a").last)
      assert.are.equal(21, saves:load("b").last)
    end
  )

  it("gets every background save before os.exit ends the program", function()
    local body = 'for turn = 1, 20 do saves:save_async("a", state(turn)) end os.exit(0)'
    run("timeout 60 " .. program("writer.lua", body))
    assert.are.equal(20, assert(saves:load("a")).last)
    assert.are.equal(0, temporary_files())
  end)

  it("tells standard error of a background failure that the game has ended without", function()
    place.folder:write("file", "")
    local function errors_of(body)
      local start = 'local saves = moonstow.new():slots { dir = "file/saves" }\n'
        .. 'local job = assert(saves:save_async("a", 1))\n'
      local command = "timeout 60 " .. program("writer.lua", start .. body)
      return select(3, shell.run(place.folder.root, command))
    end
    for _, ending in ipairs { "", "os.exit(0)", "repeat until job:done() os.exit(0)" } do
      assert.matches(
        "^moonstow: a background save failed: [^\n]*file/saves[^\n]*\n$",
        errors_of(ending)
      )
      assert.are.equal("", errors_of("job:wait() " .. ending))
    end
    local next_save = 'saves:exists "a" select(3, saves:save_async("a", 2)).job:wait()'
    assert.are.equal("", errors_of(next_save))
  end)

  it("is saved while another program holds an exclusive lock on its folder", function()
    place.folder:write("saves/.moonstow-0123456789abcdef.tmp", "")
    local writer =
      program("writer.lua", 'assert(saves:save("a", 1) and saves:save_async("a", 2):wait())')
    run("flock --exclusive saves timeout 20 " .. writer)
    assert.are.equal(2, (saves:load("a")))
  end)

  describe("past a limit", function()
    -- A sanitizer reserves terabytes, so under one only the refusal is checked.
    local cap = os.getenv("LD_PRELOAD") and "" or "ulimit -v 262144 && "

    local function refusal()
      local loader =
        program("loader.lua", 'local _, text, why = saves:load("a") print(why.code, text)')
      local out = run(cap .. loader)
      assert.is_nil(out:find("memory"), out)
      return out
    end

    local function seal(members)
      place.folder:write("saves/a.save", '{"moonstow":1,"version":1,' .. members .. "}")
      place.reseal("saves/a.save")
    end

    it("is refused within 256 MB if it claims to inflate to gigabytes", function()
      seal('"encoding":"deflate","size":8000000000,"data":"AwA="')
      assert.matches("^LimitExceeded.*8000000000", refusal())
      seal('"encoding":"deflate","size":500000000,"data":"AwA="')
      assert.matches("^Corrupt", refusal())
    end)

    it("is refused within 256 MB if it inflates to more than it claims", function()
      assert(
        place
          .slots({ dir = place.folder:path("saves"), compress = true })
          :save("a", ("x"):rep(2 ^ 24))
      )
      place.edit("saves/a.save", '"size":16777218', '"size":1000')
      place.reseal("saves/a.save")
      assert.matches("^Corrupt", refusal())
    end)

    it("is refused within 256 MB if the file is gigabytes long", function()
      run("mkdir saves && truncate -s 8G saves/a.save")
      assert.matches("^LimitExceeded", refusal())
    end)

    it("is refused within 256 MB if it nests without end", function()
      place.folder:write("saves/a.save", '{"moonstow":1,"version":1,"data":' .. ("["):rep(2 ^ 25))
      assert.matches("^LimitExceeded", refusal())
    end)

    it("is refused within 256 MB if a PNG in it claims gigabytes", function()
      local png_60000_square = "iVBORw0KGgoAAAANSUhEUgAA6mAAAOpgCAYAAACA0nVC"
        .. "AAAACUlEQVR4nGMAAAABAAFe/335AAAAAElFTkSuQmCC"
      seal('"type":"Texture2D","data":{"format":"RGBA32","data":"' .. png_60000_square .. '"}')
      assert.matches("^LimitExceeded", refusal())
    end)
  end)

  for kind in pairs(place.kinds) do
    it("that is " .. kind .. " loads under any limits.bytes that let it be saved", function()
      local value, saved = { ("abc"):rep(100), { 1, 2, 3 } }, 0
      assert(place.slots_of_kind(kind):save("large", value))
      for bytes = 100, 650 do
        local stow = require("moonstow").new { limits = { bytes = bytes } }
        local limited = place.slots_of_kind(kind, { backups = 0 }, stow)
        local ok, message, details = limited:save("a", value)
        if ok then
          saved = saved + 1
          assert.are.same(value, (assert(limited:load("a"))))
        else
          fails("LimitExceeded", ok, message, details)
          fails("LimitExceeded", limited:load("large"))
        end
      end
      assert.is_true(saved > 0 and saved < 350)
    end)
  end

  it("of 100 MB loads, compact or packed", function()
    local rows = {}
    for i = 1, 100000 do
      rows[i] = { id = i, text = tostring(i):rep(1000):sub(1, 1040) }
    end
    for _, options in ipairs { {}, { compress = true, key = place.key } } do
      assert(place.slots(options):save("a", rows))
      local loaded = assert(place.slots(options):load("a"))
      assert.are.equal(#rows, #loaded)
      for i, row in ipairs(rows) do
        assert(loaded[i].id == i and loaded[i].text == row.text)
      end
    end
    assert.is_true(
      require("lfs").attributes(place.folder:path("a.save.bak1"), "size") > 100 * 2 ^ 20
    )
  end)
end)
