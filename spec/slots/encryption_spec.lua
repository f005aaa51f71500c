local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

local LONG, OTHER = ("k"):rep(32), ("o"):rep(32)

local function unchanged(data)
  return data
end

describe("an encrypted slot", function()
  local place = new_place()
  local it = place.it_with_key

  local function assert_hides(word)
    for _, name in ipairs(place.names()) do
      assert.is_nil(place.folder:read(name):find(word, 1, true), name)
    end
  end

  it("hides its meta and its type", function()
    local saves = place.slots { key = LONG }
    assert(saves:save("a", moonstow.Vector2(1, 2), { meta = { name = "Ada Lovelace" } }))
    assert_hides("Ada Lovelace")
    assert_hides("Vector2")
    assert.are.same({ name = "Ada Lovelace" }, saves:meta("a"))
    assert.are.equal(moonstow.Vector2(1, 2), (saves:load("a")))
    assert.matches("no key", (fails("DecryptFailed", place.slots():meta("a"))))
    assert.matches("key is wrong", (fails("DecryptFailed", place.slots({ key = OTHER }):meta("a"))))
  end)

  it("keeps its lower format if it has nothing more to hide", function()
    assert(place.slots({ key = LONG }):save("a", { 1 }))
    assert.matches('^{"moonstow":1,', place.folder:read("a.save"))
  end)

  it("does not take the labels of another save", function()
    local saves = place.slots { key = LONG }
    assert(saves:save("a", 1, { meta = { 1 } }) and saves:save("b", 2, { meta = { 2 } }))
    local labels = '"labels":"[^"]*"'
    place.edit(
      "a.save",
      place.folder:read("a.save"):match(labels),
      place.folder:read("b.save"):match(labels)
    )
    place.reseal("a.save")
    fails("DecryptFailed", saves:load("a"))
  end)

  it("hides the copies from before it had a key, and loses none", function()
    local plain = place.slots { backups = 3 }
    place.folder:write("a.save", "return 'top secret'")
    assert(plain:save("a", "top secret 1") and plain:save("a", "top secret 2"))
    local first, second = place.folder:read("a.save.bak1"), place.folder:read("a.save")
    local options =
      { key = LONG, backups = 3, accept_plain = true, version = 2, migrations = { unchanged } }
    local saves = place.slots(options)
    assert.is_true(assert(saves:save_async("a", 3)):wait())
    assert_hides("top secret")
    assert.are.equal("return 'top secret'", place.unwrapped("a.save.foreign1", LONG))
    assert.are.equal(first, place.unwrapped("a.save.bak2", LONG))
    assert.are.equal(second, place.unwrapped("a.save.older1", LONG))

    place.folder:write("a.save", "")
    assert.are.equal("top secret 2", (saves:load("a", { recover = true })))
    assert(saves:restore("a"))
    assert.are.equal("top secret 2", (saves:load("a")))
    assert(saves:save("a", 4))
    assert_hides("top secret")
    assert.is_nil(table.concat(place.names(), " "):find("older2"))
  end)

  it("does not pass off a plain file as its own by hiding it", function()
    assert(place.slots():save("a", "cheat"))
    local saves = place.slots { key = LONG }
    assert(saves:save("a", 1))
    assert(os.rename(saves:path("a") .. ".bak1", saves:path("b")))
    assert.matches("not encrypted", (fails("DecryptFailed", saves:load("b"))))
    fails("DecryptFailed", place.slots({ key = OTHER }):load("b"))
    fails("DecryptFailed", place.slots():meta("b"))
  end)

  it("hides the meta of an earlier release's file, unless that has another key", function()
    local file = assert(io.open("spec/fixtures/format1/encrypted.save", "rb"))
    local bytes = file:read("*a")
    file:close()
    place.folder:write("a.save", bytes)
    place.folder:write("b.save", bytes)
    assert(place.slots({ key = "format 1", version = 3 }):save("a", 1))
    assert.is_nil(place.folder:read("a.save.bak1"):find("chapter"))
    assert.are.equal(bytes, place.unwrapped("a.save.bak1", "format 1"))
    assert(place.slots({ key = LONG, version = 3 }):save("b", 1))
    assert.are.equal(bytes, place.folder:read("b.save.locked1"))
  end)

  it("leaves other files alone", function()
    for _, name in ipairs { "a.save.txt", "a.save.bak1.save", "b.save.bak1" } do
      place.folder:write(name, "notes")
      assert(place.slots({ key = LONG }):save("a", 1))
      assert.are.equal("notes", place.folder:read(name))
    end
  end)

  it("is saved, with a warning, if a copy cannot be hidden", function()
    local files, disk = memory_files()
    local read = files.read
    function files.read(path)
      return not path:find("older1") and read(path)
    end
    disk["saves/a.save.older1"] = "x"
    local _, report =
      assert(moonstow.new({ host = { files = files } }):slots({ key = LONG }):save("a", 1))
    assert.matches("could not be encrypted.*older1", report.warnings[1])
  end)

  it("stretches a short key, with the salt that its folder has", function()
    local salt = '"salt":"[^"]*"'
    assert(place.slots({ key = LONG }):save("long", 1))
    assert.is_nil(place.folder:read("long.save"):find(salt))
    assert(place.slots({ key = "1234" }):save("a", 1))
    assert.matches('^{"moonstow":3,', place.folder:read("a.save"))
    fails("DecryptFailed", place.slots({ key = "1235" }):load("a"))

    place.edit("a.save", place.folder:read("a.save"):match(salt), '"salt":"elsewhere"')
    place.reseal("a.save")
    fails("DecryptFailed", place.slots({ key = "1234" }):load("a"))
    assert(assert(place.slots({ key = "1234" }):save_async("b", 2)):wait())
    assert.matches('"salt":"elsewhere"', place.folder:read("b.save"))
    assert.are.equal(2, (place.slots({ key = "1234" }):load("b")))
  end)
end)

-- These files are what players have on their disks. Never write them again.
describe("an encrypted file of format 3", function()
  local place = new_place()

  place.it_with_key("opens if it is stretched and signed, or wraps another", function()
    local heal = place.stow:resource("heal", function() end)
    local saves =
      place.slots { dir = "spec/fixtures/format3/locked", key = "format 3", accept_plain = true }
    assert.are.same({ gold = 2, on_rest = heal }, (assert(saves:load("signed"))))
    assert.are.same({ chapter = 2 }, saves:meta("signed"))
    assert.are.same({ gold = 1 }, (assert(saves:load("wrapped"))))
    assert.are.same({ chapter = 1 }, saves:meta("wrapped"))
  end)
end)
