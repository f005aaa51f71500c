local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"

local function wrap(bytes)
  return { bytes = bytes }
end

describe("import", function()
  local place = new_place()

  local function load_as(data, options)
    place.folder:write("a.save", "old")
    return place
      .slots({
        import = function()
          return data
        end,
      })
      :load("a", options)
  end

  it("gets the very bytes of any file that is not moonstow's, which is then set aside", function()
    for _, bytes in ipairs {
      "return { gold = 1 }",
      '{"gold":1}',
      '{"best":inf}',
      '{"name":"Zo\195"}',
      '{"data":{"gold":1},"checksum":"5d41402a"}',
      "\239\187\191{}\r\n",
      "\255\254{\0}\0",
      ("["):rep(5000),
      "\0\240\1",
    } do
      local saves = place.slots { import = wrap, accept_plain = true, key = place.key }
      place.folder:write("a.save", bytes)
      assert.are.same({ { bytes = bytes }, { warnings = {} } }, { saves:load("a") })
      assert.are.same({}, saves:meta("a"))
      assert(saves:save("a", 1) and saves:save("a", 2))
      assert.are.equal(2, (saves:load("a")))
      assert.are.equal(bytes, place.unwrapped("a.save.foreign1"))
      assert(saves:delete("a"))
    end
  end)

  it("never gets a damaged save or a blank file", function()
    local saves = place.slots { import = wrap }
    assert(saves:save("a", { gold = 1 }))
    local good = place.folder:read("a.save")
    for _, bytes in ipairs { "", "\0\0", good:sub(1, -9), (good:gsub("moon", "noon")) } do
      place.folder:write("a.save", bytes)
      fails("Corrupt", saves:load("a"))
    end
  end)

  it("gives version 0, whose own step is optional", function()
    local function step(name)
      return function(data)
        data.bytes = data.bytes .. name
        return data
      end
    end
    place.folder:write("a.save", "old")
    for expected, options in pairs {
      old = { version = 0, migrations = { [0] = error } },
      old1 = { version = 2, migrations = { step "1" } },
      old01 = { version = 2, migrations = { [0] = step "0", step "1" } },
    } do
      options.import = wrap
      assert.are.equal(expected, assert(place.slots(options):load("a")).bytes)
    end
    fails("MigrationFailed", place.slots({ import = wrap, version = 2 }):load("a"))
  end)

  it("may return anything that can be saved", function()
    local Slime = {}
    place.stow:class("Slime", Slime, {})
    local data = { ["$ref"] = 1, [2.5] = math.huge, pet = setmetatable({ hp = 3 }, Slime) }
    data.pet.owner = data
    local loaded = assert(load_as(data))
    assert.are.same({ 1, math.huge }, { loaded["$ref"], loaded[2.5] })
    assert.are.equal(Slime, getmetatable(loaded.pet))
    assert.are.equal(loaded, loaded.pet.owner)
    assert.are.equal(Slime, getmetatable((assert(load_as(data.pet)))))
    assert.are.equal(moonstow.Vector2(1, 2), (load_as({ x = 1, y = 2 }, { type = "Vector2" })))
    assert.is_false((load_as(false)))
    local message = fails("MigrationFailed", load_as { on_hit = coroutine.create(wrap) })
    assert.matches("import returned.*%$%.on_hit.*a%.save", message)
  end)

  it("that cannot read the file changes nothing, and leaves the backups to recover from", function()
    assert(place.slots():save("a", { gold = 1 }) and place.slots():save("a", { gold = 2 }))
    place.folder:write("a.save", "noise")
    for expected, import in pairs {
      ["raised: noise"] = function(bytes)
        error(bytes, 0)
      end,
      ["returned no data"] = function() end,
      ["failed: no idea"] = function()
        return nil, "no idea"
      end,
      ["failed: as pcall does"] = function()
        return false, "as pcall does"
      end,
    } do
      local saves, target = place.slots { import = import }, { gold = 3 }
      local message, details = fails("Corrupt", saves:load_into("a", target))
      assert.matches(expected .. ".*a%.save", message)
      assert.are.same({ 3, true }, { target.gold, details.backup_available })
      assert.are.equal(1, saves:load("a", { recover = true }).gold)
    end
  end)
end)
