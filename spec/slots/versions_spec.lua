local cjson = require "cjson"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

local function rename(old, new)
  return function(data)
    data[new], data[old] = data[old], nil
    return data
  end
end

describe("an older save", function()
  local place = new_place()

  for kind in pairs(place.kinds) do
    it("that is " .. kind .. " passes through each later step, and is not rewritten", function()
      local shared = { [5] = "\255" }
      assert(place.slots_of_kind(kind, { version = 2 }):save("a", { coins = 7, shared, shared }))
      local before = place.folder:read("a.save")
      local steps = { error, rename("coins", "money"), rename("money", "gold"), error }
      local value = assert(place.slots_of_kind(kind, { version = 4, migrations = steps }):load("a"))
      assert.are.same({ gold = 7, shared, shared }, value)
      assert.are.equal(value[1], value[2])
      assert.are.equal(before, place.folder:read("a.save"))
    end)
  end

  it("fails at a step that is missing or goes wrong, and leaves the target alone", function()
    assert(place.slots():save("a", { gold = 1 }))
    for expected, step in pairs {
      ["is missing"] = false,
      ["raised: .*oops"] = function()
        error("oops")
      end,
      ["returned no data"] = function() end,
      ["failed: too poor"] = function()
        return nil, "too poor"
      end,
      ["cannot be stored.*%$%.f"] = function()
        return { f = print }
      end,
    } do
      local saves = place.slots { version = 3, migrations = { rename("a", "b"), step or nil } }
      local target = { gold = 2 }
      local message = fails("MigrationFailed", saves:load_into("a", target))
      assert.matches("version 2 to 3.*" .. expected .. ".*a%.save", message)
      assert.are.same({ gold = 2 }, target)
    end
  end)

  it("of a scene needs none of its old classes", function()
    local Purse, Wallet = {}, {}
    local old, new = place.stow, moonstow.new()
    old:class("Purse", Purse, {})
    new:class("Wallet", Wallet, {})
    local before, after, wallet = old:scene(), new:scene(), setmetatable({}, Wallet)
    before:add("hero", { setmetatable({ coins = 7 }, Purse) })
    after:add("hero", { wallet })
    assert(place.slots():save("a", before))
    local function step(data)
      data.objects.hero = { Wallet = { gold = data.objects.hero.Purse.coins } }
      return data
    end
    assert(place.slots({ version = 2, migrations = { step } }, new):load_into("a", after))
    assert.are.equal(7, wallet.gold)
  end)

  it("keeps its type if its class has only been renamed", function()
    local Purse, Wallet, new = {}, {}, moonstow.new()
    place.stow:class("Purse", Purse, {})
    new:class("Wallet", Wallet, { was = "Purse" })
    assert(place.slots():save("a", setmetatable({ coins = 7 }, Purse)))
    local saves = place.slots({ version = 2, migrations = { rename("coins", "gold") } }, new)
    assert.are.equal(Wallet, getmetatable(assert(saves:load("a"))))
  end)

  it("may become another type once its own is gone", function()
    local Purse, Wallet, new = {}, {}, moonstow.new()
    place.stow:class("Purse", Purse, {})
    new:class("Wallet", Wallet, {})
    assert(place.slots():save("a", setmetatable({ coins = 7 }, Purse)))
    local options = { version = 2, migrations = { rename("coins", "gold") } }
    assert.are.equal(
      7,
      assert(place.slots(options, new):load_into("a", setmetatable({}, Wallet))).gold
    )
    assert.are.same({ gold = 7 }, (place.slots(options, new):load("a")))
    assert.are.equal(Purse, getmetatable(assert(place.slots(options):load("a"))))
    fails("TypeMismatch", place.slots(options):load("a", { type = "Vector2" }))
  end)

  it("from lua-cjson is version 0, and becomes the first backup", function()
    local legacy = cjson.encode { coins = 7, data = { "x" }, version = 9 }
    place.folder:write("a.save", legacy)
    fails("Corrupt", place.slots():load("a"))
    fails("MigrationFailed", place.slots({ accept_plain = true }):load("a"))
    local saves = place.slots {
      accept_plain = true,
      key = place.key,
      migrations = { [0] = rename("coins", "gold") },
    }
    assert.are.same({ gold = 7, data = { "x" }, version = 9 }, (saves:load("a")))
    assert.are.same({}, saves:meta("a"))
    assert(saves:save("a", 1))
    assert.are.equal(legacy, place.unwrapped("a.save.bak1"))
    place.folder:write("a.save", legacy:sub(1, -2))
    assert(saves:save("a", 1))
    assert.are.equal(legacy, place.unwrapped("a.save.bak1"))
  end)

  it("keeps its keys that start with $, migrated or not", function()
    place.folder:write("a.save", '{"$cash":2}')
    local kept = { [0] = rename("coins", "gold") }
    for _, given in ipairs { { version = 0 }, { migrations = kept } } do
      given.accept_plain = true
      assert.are.same({ ["$cash"] = 2 }, (place.slots(given):load("a")))
    end
  end)

  it("is never taken for plain JSON if it has the marks of an envelope", function()
    local saves = place.slots { accept_plain = true, version = 0 }
    for _, text in ipairs { '{"moonstow":1}', '{"data":1,"checksum":"x"}' } do
      place.folder:write("a.save", text)
      fails("Corrupt", saves:load("a"))
    end
    place.folder:write("a.save", '{"x":1,"y":2,"checksum":3}')
    assert.are.equal(moonstow.Vector2(1, 2), (saves:load("a", { type = "Vector2" })))
  end)
end)

describe("a newer save", function()
  local place = new_place()

  it("is VersionTooNew, naming both versions, though its meta can be read", function()
    assert(place.slots({ version = 7 }):save("a", 1, { meta = { 1 } }))
    assert.matches("version 7.*version 1", (fails("VersionTooNew", place.slots():load("a"))))
    assert.are.same({ 1 }, place.slots():meta("a"))
  end)

  it("is VersionTooNew if its format is, whatever else it holds", function()
    place.folder:write("a.save", '{"moonstow":99,"body":[]}')
    assert.matches("format 99", (fails("VersionTooNew", place.slots():load("a"))))
    fails("VersionTooNew", place.slots():meta("a"))
  end)
end)
