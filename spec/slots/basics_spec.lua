local cjson = require "cjson"
local fails = require "spec.support.fails"
local game = require "spec.support.game"
local lfs = require "lfs"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

describe("slots", function()
  local place = new_place()

  it("write the documented envelope, which lua-cjson reads", function()
    local saves = place.slots()
    assert.are.same(
      { true },
      { saves:save("a", moonstow.Vector2(1.5, 2.5), { meta = { chapter = 3 } }) }
    )
    local text = place.folder:read("a.save")
    local head = '{"moonstow":1,"version":1,"type":"Vector2","meta":{"chapter":3},'
    assert.are.equal(head .. '"data":{"x":1.5,"y":2.5},"checksum":"crc32:1e026d9e"}', text)
    assert.are.equal(2.5, cjson.decode(text).data.y)
  end)

  for kind in pairs(place.kinds) do
    it("restore a whole game from a file that is " .. kind, function()
      local stow = game.engine()
      local saves, saved = place.slots_of_kind(kind, {}, stow), game.state(stow, 1)
      assert(saves:save("a", saved))
      assert.is_string(cjson.decode(place.folder:read("a.save")).checksum)
      local state = game.state(stow, 2)
      local loaded, report = saves:load_into("a", state)
      assert.are.equal(state, loaded, report)
      assert.are.same({}, report.warnings)
      assert.are.equal(stow:encode(saved), stow:encode(state))
    end)

    it("keep any root value in a file that is " .. kind, function()
      local saves = place.slots_of_kind(kind)
      for _, value in ipairs { false, 0, "", "a b", {}, { {} } } do
        assert(saves:save("a", value))
        assert.are.same({ value, { warnings = {} } }, { saves:load("a") })
      end
    end)
  end

  it("make missing folders, but only to save", function()
    local dir = place.folder:path("my games/é/saves")
    local saves = place.slots { dir = dir }
    assert.are.same({}, saves:list())
    assert.is_false(saves:exists("a"))
    fails("FileNotFound", saves:delete("a"))
    fails("FileNotFound", saves:restore("a"))
    fails("FileNotFound", saves:meta("a"))
    local message, details = fails("FileNotFound", saves:load("a"))
    assert.matches(dir .. "/a.save", message, 1, true)
    assert.is_false(details.backup_available)
    assert.are.same({}, place.names())
    assert(saves:save("a", 1))
    assert.are.equal("file", lfs.attributes(saves:path("a"), "mode"))
  end)

  it("fail with IoError if the folder is a file, or the slot a folder", function()
    fails("IoError", place.slots({ dir = place.folder:write("file", "") }):save("a", 1))
    place.folder:write("a.save/inner", "")
    fails("IoError", place.slots():save("a", 1))
    fails("IoError", place.slots():load("a"))
    assert.are.same({ "a.save", "file" }, place.names())
  end)

  it("list slots alone, sorted by name", function()
    local saves = place.slots()
    for _, slot in ipairs { "b", "a b", "a", "B", "a", "a.save" } do
      assert(saves:save(slot, 1))
    end
    place.folder:write("notes.txt", "")
    place.folder:write("folder.save/inner", "")
    assert.are.same({ "B", "a", "a b", "a.save", "b" }, saves:list())
    assert.is_true(saves:exists("a b"))
    assert.is_false(saves:exists("folder"))
  end)

  it("delete a slot with all its backups, and nothing else", function()
    local saves = place.slots { backups = 3 }
    for turn = 1, 4 do
      assert(saves:save("a", turn))
    end
    assert(saves:save("a.save.bak1", 1))
    assert.is_true(place.slots():delete("a"))
    assert.are.same({ "a.save.bak1.save" }, place.names())
  end)

  it("drop a flag that was set after the save, unless merging", function()
    local saves = place.slots()
    assert(saves:save("a", { gold = 1 }))
    assert.are.same({ gold = 1 }, (saves:load_into("a", { gold = 2, flag = true })))
    assert.are.same(
      { gold = 1, flag = true },
      (saves:load_into("a", { flag = true }, { merge = true }))
    )
  end)

  it("despawn a collected coin after a restart", function()
    local despawned = {}
    local function level()
      local scene = place.stow:scene {
        despawn = function(id)
          despawned[#despawned + 1] = id
        end,
      }
      scene:add("coin", { Transform = {} })
      return scene
    end
    local played = level()
    played:destroy("coin")
    assert(place.slots():save("a", played))
    despawned = {}
    assert.is_nil(assert(place.slots():load_into("a", level())):get("coin"))
    assert.are.same({ "coin" }, despawned)
  end)

  it("leave the old save alone if the value cannot be stored", function()
    local saves = place.slots()
    assert(saves:save("a", 1))
    local _, details = fails("SerializationFailed", saves:save("a", { f = print }))
    assert.are.equal("$.f", details.path)
    assert.matches(
      "^meta: ",
      (fails("SerializationFailed", saves:save("a", 2, { meta = { print } })))
    )
    assert.are.same({ "a.save" }, place.names())
    assert.are.equal(1, (saves:load("a")))
  end)

  it("give the place in the file of a member that is wrong", function()
    local saves = place.slots { pretty = true }
    assert(saves:save("a", moonstow.Vector2(1.5, 2.5)))
    place.edit("a.save", "2.5", '"up"')
    local message, details = fails("FieldMapFailed", saves:load("a", { verify = false }))
    assert.matches("a.save:7:10", message, 1, true)
    assert.are.same({ "$.y", 7, 10 }, { details.path, details.line, details.column })
    local _, report = saves:load("a", { verify = false, strict = false })
    assert.are.equal(1, #report.warnings)
  end)

  describe("names", function()
    it("may hold spaces, dots, accents and other scripts", function()
      local saves = place.slots()
      local names = {
        "Slot 1",
        "v1.2",
        ".hidden",
        "été",
        "セーブ",
        "console",
        "com10",
        "100%",
        ("x"):rep(200),
      }
      for _, slot in ipairs(names) do
        assert(saves:save(slot, 0))
        assert(saves:save(slot, slot))
        assert.are.equal(slot, (saves:load(slot)))
      end
      assert.are.equal(#names, #saves:list())
    end)

    it("are refused by every call unless they are bare file names on every OS", function()
      local saves = place.slots()
      -- stylua: ignore
      local names = {
        "", ".", "..", "../a", "a/b", "a\\b", "/a", "C:a", "a*", "a?", "<a>", "a|b", 'a"',
        "a\0b", "a\n", "a.", "a ", "CON", "nul", "Aux.txt", "prn .x", "COM1", "lpt9", "COM¹",
        "CONIN$", "\255", ("x"):rep(201), 1, {},
      }
      for _, slot in ipairs(names) do
        for _, call in ipairs { "save", "save_async", "load_into" } do
          fails("InvalidArgument", saves[call](saves, slot, {}))
        end
        for _, call in ipairs { "load", "exists", "meta", "path", "delete", "restore" } do
          fails("InvalidArgument", saves[call](saves, slot))
        end
      end
      assert.are.same({}, place.names())
    end)
  end)

  describe("options", function()
    it("raise at set-up, naming the mistake", function()
      for expected, options in pairs {
        ["did you mean 'backups'"] = { backup = 2 },
        ["'backups'"] = { backups = -1 },
        ["'version'"] = { version = 1.5 },
        ["'key'"] = { key = "" },
        ["'dir'"] = { dir = "" },
        ["migrations%[1%]"] = { migrations = { "step" } },
        ["found 'v1'"] = { migrations = { v1 = print } },
      } do
        assert.error_matches(function()
          place.slots(options)
        end, expected)
      end
    end)

    it("fail a call, naming the mistake", function()
      local saves = place.slots()
      assert.matches("'mtea'", (fails("InvalidArgument", saves:save("a", 1, { mtea = {} }))))
      assert.matches("'merge'", (fails("InvalidArgument", saves:load("a", { merge = true }))))
      fails("InvalidArgument", saves:load_into("a", nil))
    end)
  end)

  describe("meta", function()
    it("is any Lua data, or an empty table", function()
      local saves, meta = place.slots(), { [3] = "\255", at = moonstow.Vector2(1, 2), data = 1 / 0 }
      assert(saves:save("a", 1, { meta = meta }))
      assert.are.same({ meta }, { saves:meta("a") })
      assert(saves:save("a", 1))
      assert.are.same({}, saves:meta("a"))
    end)

    it("does not read the data", function()
      for _, options in ipairs { {}, { key = place.key } } do
        for _, size in ipairs { 1, 4040, 100000 } do
          local meta = { thumbnail = ("x"):rep(size) }
          assert(place.slots(options):save("a", ("y"):rep(2 ^ 21), { meta = meta }))
          local frugal = moonstow.new { limits = { bytes = 2 ^ 20 } }
          assert.are.same(meta, place.slots(options, frugal):meta("a"))
          place.folder:write("a.save", place.folder:read("a.save"):sub(1, 2 * size + 300))
          assert.are.same(meta, place.slots(options):meta("a"))
        end
      end
    end)

    it("is Corrupt if it is itself cut or malformed", function()
      assert(place.slots():save("a", 1, { meta = { chapter = 3 } }))
      place.edit("a.save", ":3", ":x")
      fails("Corrupt", place.slots():meta("a"))
      place.folder:write("a.save", place.folder:read("a.save"):sub(1, 40))
      fails("Corrupt", place.slots():meta("a"))
    end)
  end)

  describe("types", function()
    local Animal, Dog = {}, {}

    before_each(function()
      place.stow:class("Animal", Animal, {})
      place.stow:class("Dog", Dog, { base = "Animal", was = "Hound" })
    end)

    it("default to the one that was saved", function()
      local saves = place.slots()
      assert(saves:save("a", { x = 1, y = 2 }, { type = "Vector2" }))
      assert.are.equal(moonstow.Vector2(1, 2), (saves:load("a")))
      assert(saves:save("a", { position = { x = 1, y = 2, z = 3 } }, { type = "Transform" }))
      assert.are.equal(3, assert(saves:load_into("a", {})).position.z)
    end)

    it("admit a subclass and a former name", function()
      local saves = place.slots()
      assert(saves:save("a", setmetatable({ legs = 4 }, Dog)))
      assert.are.equal(Dog, getmetatable(assert(saves:load("a", { type = "Animal" }))))
      place.edit("a.save", '"Dog"', '"Hound"')
      place.reseal("a.save")
      assert.are.equal(Dog, getmetatable(assert(saves:load("a"))))
      assert.are.equal(4, assert(saves:load_into("a", setmetatable({}, Dog))).legs)
    end)

    it("stay those of a subclass that is saved as its base", function()
      assert(place.slots():save("a", setmetatable({ legs = 4 }, Dog), { type = "Animal" }))
      assert.are.equal(4, assert(place.slots():load_into("a", setmetatable({}, Dog))).legs)
    end)

    it("are TypeUnavailable in an engine that lacks them", function()
      assert(place.slots():save("a", setmetatable({}, Dog)))
      assert.matches("Dog", (fails("TypeUnavailable", place.slots({}, moonstow.new()):load("a"))))
    end)

    it("are TypeMismatch against the target or the one asked for", function()
      local saves = place.slots()
      assert(saves:save("animal", setmetatable({}, Animal)))
      assert(saves:save("table", {}))
      assert(saves:save("scene", place.stow:scene()))
      local message = fails("TypeMismatch", saves:load("animal", { type = "Dog" }))
      assert.matches("holds Animal, not Dog", message)
      fails("TypeMismatch", saves:load_into("animal", place.stow:scene()))
      fails("TypeMismatch", saves:load_into("animal", moonstow.Vector2(), { type = "Animal" }))
      fails("TypeMismatch", saves:load_into("table", place.stow:scene()))
      fails("TypeMismatch", saves:load_into("scene", {}))
    end)
  end)
end)
