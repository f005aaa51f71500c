local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"
local shell = require "spec.support.shell"

local VALUE = { gold = 100, name = 'a "b" \\ é 😀', list = { 1.5, true, {} } }
local META = { meta = { at = "the inn" } }

local function utf16(text, big_endian)
  local units = { 0xfeff }
  for character in text:gmatch("[^\128-\191][\128-\191]*") do
    local code = character:byte() % (#character == 1 and 128 or 2 ^ (7 - #character))
    for i = 2, #character do
      code = code * 64 + character:byte(i) % 64
    end
    if code >= 0x10000 then
      units[#units + 1], code = 0xd7c0 + math.floor(code / 1024), 0xdc00 + code % 1024
    end
    units[#units + 1] = code
  end
  for i, unit in ipairs(units) do
    local bytes = string.char(unit % 256, math.floor(unit / 256))
    units[i] = big_endian and bytes:reverse() or bytes
  end
  return table.concat(units)
end

describe("a slot", function()
  local place = new_place()

  for kind in pairs(place.kinds) do
    describe("that is " .. kind, function()
      -- Loads each variant of the file, with everything that could admit a stranger turned on.
      local function try_variants(each_variant)
        local files, disk = memory_files()
        local stow = moonstow.new { host = { files = files } }
        local lenient = { accept_plain = true, migrations = { [0] = tostring } }
        local saves = place.slots_of_kind(kind, lenient, stow)
        assert(saves:save("a", VALUE, META))
        local path, expected = saves:path("a"), stow:encode(VALUE)
        local original = disk[path]
        each_variant(original, function(bytes)
          disk[path] = bytes
          local value, message, details = saves:load("a")
          if not details then
            assert(stow:encode(value) == expected and saves:meta("a").at == META.meta.at, bytes)
            assert(bytes:gsub("%s", "") == original:gsub("%s", ""), bytes)
          elseif details.code ~= "Corrupt" then
            assert(details.code == "VersionTooNew" and message:find("damaged"), message)
          end
        end)
      end

      it("gives an error or the same value when any byte takes any value", function()
        try_variants(function(original, try)
          for at = 1, #original do
            local before, after = original:sub(1, at - 1), original:sub(at + 1)
            for byte = 0, 255 do
              try(before .. string.char(byte) .. after)
            end
          end
        end)
      end)

      it("does so too when cut anywhere, or when it loses or gains a byte", function()
        try_variants(function(original, try)
          for at = 0, #original do
            try(original:sub(1, at))
            try(original:sub(1, at) .. original:sub(at + 2))
            try(original:sub(1, at) .. " " .. original:sub(at + 1))
          end
        end)
      end)

      it(
        "loads with a BOM, CRLF, other indentation or in UTF-16, and then gets a backup",
        function()
          local saves = place.slots_of_kind(kind)
          assert(saves:save("a", VALUE, META))
          local text = place.folder:read("a.save")
          local spaced = text:gsub('":', '"\t : '):gsub("[{[,]", "%0\r\n\t") .. "\r\n"
          for _, variant in ipairs {
            "\239\187\191" .. text,
            "\n " .. text:gsub("\n", "\r\n") .. "\n",
            spaced,
            utf16(text),
            utf16(spaced, true),
          } do
            place.folder:write("a.save", variant)
            assert.are.same(VALUE, (assert(saves:load("a"))))
            assert.are.same(META.meta, saves:meta("a"))
            assert(saves:save("a", 1))
            assert.are.equal(variant, place.folder:read("a.save.bak1"))
          end
        end
      )

      local with_jq = shell.run(".", "command -v jq") == 0 and it or pending
      with_jq("loads after jq has indented it, if jq is installed", function()
        local saves = place.slots_of_kind(kind)
        assert(saves:save("a", VALUE, META))
        for _, flags in ipairs { "", "--tab", "-c" } do
          assert.are.equal(0, (shell.run(place.folder.root, "jq " .. flags .. " . a.save >b.save")))
          assert.are.same(VALUE, (assert(saves:load("b"))))
        end
      end)
    end)
  end

  it("that was edited is Corrupt until it is resealed or not verified", function()
    local saves = place.slots { pretty = true }
    assert(saves:save("a", { gold = 100 }))
    place.edit("a.save", "100", "900")
    local message, details = fails("Corrupt", saves:load("a"))
    assert.matches("moonstow seal", message)
    assert.is_false(details.backup_available)
    assert.are.equal(900, saves:load("a", { verify = false }).gold)
    place.reseal("a.save")
    assert.are.equal(900, saves:load("a").gold)
    assert.matches('\n    "gold": 900\n', place.folder:read("a.save"))
  end)

  it("can be resealed after a tool has reordered it and escaped its slashes", function()
    local cjson, saves = require "cjson", place.slots { compress = true }
    local value = {}
    for i = 1, 500 do
      value[i] = i * i
    end
    assert(saves:save("a", value, META))
    local members = cjson.decode(place.folder:read("a.save"))
    assert.matches("/", members.data)
    for _, order in ipairs {
      "data encoding meta moonstow size version",
      "version moonstow data meta size encoding",
      "meta encoding version moonstow data size",
    } do
      local text = order:gsub(" ", ","):gsub("%a+", function(name)
        return ('"%s":%s'):format(name, cjson.encode(members[name]))
      end)
      place.folder:write("a.save", "{" .. text .. "}")
      fails("Corrupt", saves:load("a"))
      assert.are.same(META.meta, saves:meta("a"))
      place.reseal("a.save")
      assert.are.same(value, (saves:load("a")))
    end
  end)

  it("that is not JSON names the cause and its place", function()
    for cause, text in pairs {
      ["empty"] = "",
      ["truncated.*a.save:2:10"] = '{"moonstow":1,\n"data":[1',
      ["a comment.*a.save:1:15"] = '{"moonstow":1,/**/"version":1,"data":1}',
      ["a trailing comma"] = '{"moonstow":1,"version":1,"data":[1,],"checksum":"crc32:00000000"}',
      ["lone surrogate"] = "\255\254" .. ("\34\111"):rep(50) .. "\0\220",
      ["accept_plain"] = '{"gold":1}',
      ['"version" twice'] = '{"moonstow":1,"version":1,"version":2,"data":1}',
    } do
      place.folder:write("a.save", text)
      assert.matches(cause, (fails("Corrupt", place.slots():load("a", { verify = false }))))
    end
  end)

  describe("with backups", function()
    local function save_turns(saves, turns)
      for turn = 1, turns do
        assert(saves:save("a", { gold = turn * 100 }))
      end
      return saves
    end

    it("keeps as many generations as asked", function()
      save_turns(place.slots { backups = 0 }, 2)
      assert.are.same({ "a.save" }, place.names())
      save_turns(place.slots { backups = 2 }, 5)
      assert.are.same({ "a.save", "a.save.bak1", "a.save.bak2" }, place.names())
      assert.matches('"gold":400', place.folder:read("a.save.bak1"))
      assert.matches('"gold":300', place.folder:read("a.save.bak2"))
    end)

    it("recovers from the newest intact one with a warning, and rewrites nothing", function()
      local saves = save_turns(place.slots { backups = 11 }, 12)
      place.edit("a.save", "1200", "9200")
      place.edit("a.save.bak1", "1100", "9100")
      local damaged = place.folder:read("a.save")
      assert.is_true(select(2, fails("Corrupt", saves:load("a"))).backup_available)
      local value, report = saves:load("a", { recover = true })
      assert.are.equal(1000, value.gold)
      assert.matches("a.save.bak2.*checksum", report.warnings[1])
      assert.are.equal(damaged, place.folder:read("a.save"))
      assert.is_true(saves:restore("a"))
      assert.are.same({ { gold = 1000 }, { warnings = {} } }, { saves:load("a") })
    end)

    it("recovers a slot that is gone", function()
      local saves = save_turns(place.slots(), 2)
      assert(os.remove(saves:path("a")))
      assert.is_true(select(2, fails("FileNotFound", saves:load("a"))).backup_available)
      assert.are.equal(100, saves:load_into("a", {}, { recover = true }).gold)
    end)

    it("offers none that is damaged", function()
      local saves = save_turns(place.slots(), 2)
      place.edit("a.save", "200", "900")
      place.edit("a.save.bak1", "100", "900")
      assert.is_false(
        select(2, fails("Corrupt", saves:load("a", { recover = true }))).backup_available
      )
      fails("FileNotFound", saves:restore("a"))
    end)

    it("never lets a damaged save replace a good one", function()
      local saves = save_turns(place.slots(), 2)
      local backup, good = place.folder:read("a.save.bak1"), place.folder:read("a.save")
      local variants = { "", "{}", ("\0"):rep(#good), good:sub(1, -2), (good:gsub("200", "2 00")) }
      for at = 1, #good do
        variants[#variants + 1] = good:sub(1, at - 1)
          .. string.char(good:byte(at) + 1)
          .. good:sub(at + 1)
      end
      for _, damaged in ipairs(variants) do
        place.folder:write("a.save", damaged)
        assert(saves:save("a", 1))
        assert.are.equal(backup, place.folder:read("a.save.bak1"), damaged)
      end
    end)

    it("takes a newer save, or one under another key, for whole", function()
      local saves = place.slots { key = place.key and "mine" }
      local function assert_whole(code)
        local foreign = place.folder:read("a.save")
        fails(code, saves:load("a", { recover = true }))
        assert(saves:save("a", 1))
        assert.are.equal(foreign, place.unwrapped("a.save.bak1", "mine"))
      end
      save_turns(saves, 1)
      assert(place.slots({ version = 2, key = place.key and "mine" }):save("a", 2))
      assert_whole("VersionTooNew")
      place.folder:write("a.save", '{"moonstow":99,"body":[],"checksum":"xxh3:0123"}')
      assert_whole("VersionTooNew")
      if place.key then
        assert(place.slots({ key = "theirs" }):save("a", 2))
        assert_whole("DecryptFailed")
      end
    end)
  end)

  describe("with a key", function()
    place.it_with_key("hides its data, differently each time", function()
      local saves = place.slots { key = place.key }
      assert(saves:save("a", { secret = "swordfish" }))
      assert(saves:save("a", { secret = "swordfish" }))
      local text = place.folder:read("a.save")
      assert.is_nil(moonstow.base64.decode(text:match('"data":"(.-)"')):find("swordfish"))
      assert.are_not.equal(place.folder:read("a.save.bak1"), text)
    end)

    place.it_with_key("tells a wrong or missing key from damage", function()
      local saves = place.slots { key = "k\0one" }
      assert(saves:save("a", VALUE))
      assert.matches(
        "key is wrong",
        (fails("DecryptFailed", place.slots({ key = "k\0two" }):load("a")))
      )
      assert.matches("no key", (fails("DecryptFailed", place.slots():load("a"))))
      place.edit("a.save", '"data":"', '"data":"AAAA')
      fails("Corrupt", saves:load("a"))
      fails("Corrupt", saves:load("a", { verify = false }))
    end)

    place.it_with_key("refuses any resealed edit to its envelope", function()
      local saves = place.slots { key = place.key, version = 2, migrations = { tostring } }
      for old, new in pairs {
        ['"version":2'] = '"version":1',
        ['"labels":"'] = '"labels":"AAAA',
        ['"labels"'] = '"type":"Vector2","labels"',
        [',"checksum"'] = ',"type":"Vector2","checksum"',
      } do
        assert(saves:save("a", VALUE, META))
        place.edit("a.save", old, new)
        assert.is_nil((saves:load("a", { verify = false })))
        place.reseal("a.save")
        fails("DecryptFailed", saves:load("a"))
      end
    end)

    place.it_with_key("refuses an unencrypted save, unless it accepts plain ones", function()
      assert(place.slots():save("a", 1))
      fails("DecryptFailed", place.slots({ key = place.key }):load("a"))
      assert.are.equal(1, (place.slots({ key = place.key, accept_plain = true }):load("a")))
    end)

    if not place.key then
      it("is refused by a build without encryption", function()
        assert.error_matches(function()
          place.slots { key = "k" }
        end, "MOONSTOW_CRYPTO")
        fails("DecryptFailed", place.slots({ dir = "spec/fixtures/format1" }):load("encrypted"))
      end)
    end
  end)
end)
