local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

local function unchanged(data)
  return data
end

local function save_thrice(saves)
  for turn = 1, 3 do
    assert(saves:save("a", { turn = turn }))
  end
end

for _, system in ipairs { "the OS", "a host", "a host with no rename" } do
  describe("a file that a save would destroy, on " .. system, function()
    local place = new_place()
    local stow, files, disk

    before_each(function()
      files, disk = memory_files()
      files.rename = system == "a host" and files.rename or nil
      stow = system == "the OS" and place.stow or moonstow.new { host = { files = files } }
      stow:register { type = "Purse", fields = { { "gold", "int" } } }
    end)

    local function slots(options)
      return place.slots(options, stow)
    end

    local function read(name)
      return system == "the OS" and place.folder:read(name) or disk[place.folder:path(name)]
    end

    local function write(name, bytes)
      if system == "the OS" then
        place.folder:write(name, bytes)
      else
        disk[place.folder:path(name)] = bytes
      end
    end

    -- The bytes of each file that is neither the slot nor a backup, by the end of its name.
    local function set_aside()
      local found = {}
      local names = system == "the OS" and place.names() or files.list(place.folder.root)
      for _, name in ipairs(names) do
        if name ~= "a.save" and not name:find("%.bak%d$") then
          found[name:gsub("^a%.save%.", "")] = read(name)
        end
      end
      return found
    end

    local function save_bad_purse()
      assert(slots({ version = 1 }):save("a", { gold = "lots" }))
      write("a.save", (read("a.save"):gsub('"data"', '"type":"Purse","data"')))
      local envelope = moonstow._require "moonstow.slots.envelope"
      write("a.save", assert(envelope.reseal(read("a.save"), { source = "a" })))
      return read("a.save")
    end

    it("is set aside if it is not moonstow's, however many backups are kept", function()
      for _, bytes in ipairs {
        "return { gold = 1 }",
        '{"gold":1}',
        '{"data":{"gold":1},"checksum":"5d41402a"}',
        '{"data":{"gold":1},"checksum":"crc32:5d41402a"}',
        "\0\0\0\1\255",
      } do
        for _, options in ipairs { {}, { backups = 0 }, { accept_plain = true, version = 0 } } do
          local saves = slots(options)
          write("a.save", bytes)
          save_thrice(saves)
          assert.are.same({ foreign1 = bytes }, set_aside())
          assert.are.same({ "a" }, saves:list())
          assert(saves:delete("a"))
          assert.are.same({}, set_aside())
        end
      end
    end)

    it("is set aside if it is of another version or a later format", function()
      assert(slots({ version = 5, compress = true }):save("a", 1))
      local fifth, future = read("a.save"), '{"moonstow":999,"body":\1\2'
      save_thrice(slots { version = 4 })
      local fourth = read("a.save")
      save_thrice(slots { version = 5 })
      write("a.save", future)
      save_thrice(slots { version = 5 })
      assert.are.same({ newer1 = fifth, older1 = fourth, newer2 = future }, set_aside())
    end)

    it("is set aside once after a migration", function()
      assert(slots():save("a", { gold = 1 }))
      local original, saves = read("a.save"), slots { version = 2, migrations = { unchanged } }
      for _ = 1, 2 do
        assert(saves:load("a"))
        save_thrice(saves)
      end
      assert.are.same({ older1 = original }, set_aside())
    end)

    it("is set aside once after a load that skipped something, whichever object saves", function()
      local original = save_bad_purse()
      local _, report = assert(slots():load_into("a", {}, { strict = false }))
      assert.are.equal(1, #report.warnings)
      for turn = 1, 5 do
        assert(slots():save_async("a", turn))
      end
      save_thrice(slots())
      assert.are.same({ lossy1 = original }, set_aside())
    end)

    it("is set aside after a load that failed, though it is whole", function()
      local original = save_bad_purse()
      fails("FieldMapFailed", slots():load_into("a", {}))
      save_thrice(slots())
      assert.are.same({ lossy1 = original }, set_aside())
    end)

    place.it_with_key("is set aside after a load with the wrong key", function()
      assert(slots({ key = "theirs" }):save("a", 1))
      local original, saves = read("a.save"), slots { key = "mine" }
      fails("DecryptFailed", saves:load("a"))
      save_thrice(saves)
      assert.are.same({ lossy1 = original }, set_aside())
    end)

    it("is set aside if it is the backup that a migration started from", function()
      save_thrice(slots())
      write("a.save", "")
      local backup, saves = read("a.save.bak1"), slots { version = 2, migrations = { unchanged } }
      assert(saves:load("a", { recover = true }))
      save_thrice(saves)
      assert.are.same({ lossy1 = backup }, set_aside())
    end)

    it("is set aside if it is a newer game's backup of a slot that is damaged", function()
      save_thrice(slots { version = 5 })
      write("a.save", "")
      local backup = read("a.save.bak1")
      save_thrice(slots { version = 4 })
      assert.are.same({ newer1 = backup }, set_aside())
    end)

    it("is set aside by restore too", function()
      save_thrice(slots())
      assert(slots({ version = 2 }):save("a", 1))
      local newer = read("a.save")
      assert(slots():restore("a"))
      assert.are.equal(newer, set_aside().newer1)
    end)

    it("is not set aside if it was read in full, or holds nothing", function()
      local saves = slots()
      save_thrice(saves)
      local good = read("a.save")
      for _, bytes in ipairs { good, "", "\0\0\0" } do
        write("a.save", bytes)
        assert(saves:load("a", { strict = false, recover = true }))
        save_thrice(saves)
      end
      assert.are.same({}, set_aside())
    end)

    it("is set aside if it is damaged, by save and by restore, loaded or not", function()
      local saves = slots { backups = 2 }
      save_thrice(saves)
      local cut, edited = read("a.save"):sub(1, -9), read("a.save"):gsub('"turn":3', '"turn":4')
      write("a.save", cut)
      assert(saves:restore("a"))
      write("a.save", edited)
      fails("Corrupt", saves:load("a"))
      save_thrice(saves)
      assert.are.same({ damaged1 = cut, damaged2 = edited }, set_aside())
    end)

    place.it_with_key("is set aside if it has another key, though no load has tried it", function()
      local expected = {}
      for number, key in ipairs { ("a"):rep(32), ("b"):rep(32), false } do
        save_thrice(slots { key = key or nil })
        assert.are.same(expected, set_aside())
        assert(slots({ key = key or nil }):save("a", 1, { meta = number == 2 and {} or nil }))
        expected["locked" .. number] = read("a.save")
      end
    end)

    describe("that another program has put there", function()
      local theirs
      before_each(function()
        assert(slots():save("theirs", "progress"))
        theirs = read("theirs.save")
        assert(slots():delete("theirs"))
      end)

      for after, look in pairs {
        ["a save"] = save_thrice,
        ["a background save"] = function(saves)
          assert(saves:save_async("a", 1) and saves:save_async("a", 2) and saves:exists("a"))
        end,
        ["a load"] = function(saves)
          write("a.save", (theirs:gsub(",", ", ")))
          assert(saves:load("a"))
        end,
        ["a load that found none"] = function(saves)
          fails("FileNotFound", saves:load("a"))
        end,
        ["a listing without it"] = function(saves)
          assert.are.same({}, saves:list())
        end,
      } do
        it("is set aside, with a warning, if it came after " .. after, function()
          look(slots())
          write("a.save", theirs)
          local _, report = assert(assert(slots():save_async("a", 1)):wait())
          assert.matches("had changed.*a.save.changed1", report.warnings[1])
          save_thrice(slots())
          assert.are.same({ changed1 = theirs }, set_aside())
        end)
      end

      it("is set aside by restore", function()
        save_thrice(slots())
        write("a.save", theirs)
        assert(slots():restore("a"))
        assert.are.same({ changed1 = theirs }, set_aside())
      end)

      it("is replaced as usual if it has been loaded, or was there from the start", function()
        write("a.save", theirs)
        assert.are.same({ true }, { slots():save("a", 1) })
        write("a.save", theirs)
        assert(slots():load("a"))
        for turn = 1, 4 do
          assert(slots():save_async("a", turn))
        end
        assert.are.same({ true }, { slots():save("a", 1) })
        assert.are.same({}, set_aside())
      end)
    end)

    it("is kept if it is the first of its kind or among the latest three, and only once", function()
      for _, bytes in ipairs { "one", "two", "three", "four", "five", "six", "one", "five" } do
        write("a.save", bytes)
        assert(slots():save("a", 1))
      end
      local kept = { foreign1 = "one", foreign2 = "four", foreign3 = "five", foreign4 = "six" }
      assert.are.same(kept, set_aside())
    end)
  end)
end

describe("a file that cannot be set aside", function()
  for _, renames in ipairs { true, false } do
    it(
      "stays in its slot, whichever call fails" .. (renames and "" or ", with no rename"),
      function()
        local n = 0
        repeat
          n = n + 1
          local files, disk = memory_files()
          local calls, faulty = 0, {}
          files.rename = renames and files.rename or nil
          for name, real in pairs(files) do
            faulty[name] = function(path, second)
              calls = calls + 1
              if calls == n and name == "write" then
                real(path, second:sub(1, 3))
              end
              return calls == n and error("the card is full") or real(path, second)
            end
          end
          disk["saves/a.save"] = "return { gold = 1 }"
          local saves = moonstow.new({ host = { files = faulty } }):slots()
          local saved = saves:save("a", 1)
          local reached = calls >= n
          calls = n
          assert.are.equal(
            "return { gold = 1 }",
            disk[saved and "saves/a.save.foreign1" or "saves/a.save"]
          )
          assert(saves:save("a", 2))
          assert.are.equal("return { gold = 1 }", disk["saves/a.save.foreign1"])
          assert.is_nil(disk["saves/a.save.foreign2"])
        until not reached
        assert.is_true(n > 5)
      end
    )
  end
end)

describe("a folder that the first save makes", function()
  local place = new_place()

  it("is the same one before and after, however it is spelt", function()
    local saves = place.slots { dir = place.folder:path("./new/saves/") }
    assert(saves:save("a", 1))
    place.edit("new/saves/a.save", ",", ", ")
    assert.matches("had changed", select(2, saves:save("a", 2)).warnings[1])
  end)
end)
