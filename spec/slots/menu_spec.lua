-- What a load menu asks for.
local fails = require "spec.support.fails"
local lfs = require "lfs"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

describe("a list of slots", function()
  local place = new_place()

  it("has the name, time, size and meta of each, newest first", function()
    local saves = place.slots()
    for name, time in pairs { a = 2000000, b = 3000000, c = 1000000, d = 2000000 } do
      assert(saves:save(name, 1, { meta = { title = name } }))
      assert(lfs.touch(saves:path(name), time, time))
    end
    local list, size = assert(saves:list { details = true }), #place.folder:read("b.save")
    assert.are.same({ name = "b", time = 3000000, size = size, meta = { title = "b" } }, list[1])
    assert.are.same({ "a", "d", "c" }, { list[2].name, list[3].name, list[4].name })
    assert.is_string(os.date("%c", list[1].time))
    assert.are.same({ "a", "b", "c", "d" }, saves:list { details = false })
    fails("InvalidArgument", saves:list { detail = true })
  end)

  it("has a damaged one too, with the reason", function()
    place.folder:write("a.save", '{"moonstow":1,')
    local entry = place.slots():list({ details = true })[1]
    assert.are.same({ "a", {}, "Corrupt" }, { entry.name, entry.meta, entry.error.code })
  end)

  it("takes the times of a host that has them", function()
    local files = memory_files()
    local saves = moonstow.new({ host = { files = files } }):slots()
    assert(saves:save("a", 1) and saves:save("bb", 1))
    assert.are.same(
      { "a" },
      { saves:list({ details = true })[1].name, saves:list({ details = true })[1].time }
    )
    files.time = string.len
    local newest = moonstow.new({ host = { files = files } }):slots():list({ details = true })[1]
    assert.are.same({ "bb", #"saves/bb.save" }, { newest.name, newest.time })
  end)

  it("passes over macOS's files and the folder's keys, and no slot can take their names", function()
    local saves = place.slots()
    for _, name in ipairs { "._a", "moonstow-key-12", "a\194\155b" } do
      place.folder:write(name .. ".save", "")
      fails("InvalidArgument", saves:save(name, 1))
    end
    assert(saves:save(".a", 1) and saves:save("moonstow", 1) and saves:save("\195\155\194\160", 1))
    assert.are.same({ ".a", "moonstow", "\195\155\194\160" }, saves:list())
  end)
end)

describe("a slot's meta", function()
  local place = new_place()

  it("has copies of the anchors that it leads to, and leaves the live ones alone", function()
    local saves, Hero = place.slots(), {}
    place.stow:class("Hero", Hero, { fields = { { "hp", "int" } } })
    local world = place.stow:anchor("world", { gold = 1 })
    local hero = place.stow:anchor("hero", setmetatable({ hp = 1 }, Hero))
    world.player = { world = world, [hero] = true }
    assert(saves:save("a", place.stow:anchors(), { meta = { player = world.player, hero = hero } }))
    world.gold, hero.hp = 99, 99
    for _, meta in ipairs { assert(saves:meta("a")), saves:list({ details = true })[1].meta } do
      assert.are.same(
        { 1, 1, 99, 99 },
        { meta.player.world.gold, meta.hero.hp, world.gold, hero.hp }
      )
      assert.are.equal(meta.player, meta.player.world.player)
      assert.is_true(meta.player[meta.hero])
    end
  end)
end)
