local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local program = require "spec.support.program"

local envelope = moonstow._require "moonstow.slots.envelope"

local MAIN = [[
local stow = ...
local game = { calls = 0, image = {}, Orc = {}, Art = {} }
function game.attack() game.calls = game.calls + 1 end
function game.Art.load() game.attack() return {} end
function game.closure() return function() return 7 end end
game.Orc.__index = game.Orc
stow:class("Orc", game.Orc)
stow:resource("attack", game.attack)
stow:resource("Spawner", setmetatable({}, { __call = game.attack }))
stow:resource("image", game.image)
stow:loaders("art", game.Art, { "load" })
return game
]]

-- A run of the game on a machine of its own.
local function machine(options)
  local source = program.game { ["main.lua"] = MAIN }
  local stow, game = source:start()
  return stow:slots(options), game, source.disk, stow
end

local function sealed(data, format, more)
  local text = ('{"moonstow":%d,"version":1,%s"data":%s}'):format(format or 2, more or "", data)
  return assert(envelope.reseal(text, { source = "a test" }))
end

local function key_files(disk)
  local found = {}
  for path in pairs(disk) do
    found[#found + 1] = path:match("^saves/moonstow%-key%-%x+%.save$")
  end
  return found
end

local function sync(from, to)
  for path, bytes in pairs(from) do
    to[path] = path:find("%.save$") and bytes or to[path]
  end
end

local WIRED = '{"$type":"Orc","on_deserialized":{"$resource":"attack"}}'

describe("a save that names functions", function()
  local has_crypto = program.native.has_crypto
  for kind, options in pairs {
    compact = {},
    pretty = { pretty = true },
    compressed = { compress = true },
    encrypted = has_crypto and { key = ("k"):rep(32) } or nil,
  } do
    it("loads where it was made, and elsewhere only with the keys or trust: " .. kind, function()
      local saves, game, disk = machine(options)
      assert(saves:save("a", { game.attack }, { meta = { 1 } }))
      assert.are.equal(game.attack, saves:load("a")[1])
      assert.are.same({ "a" }, saves:list())

      local other, other_game, other_disk = machine(options)
      other_disk["saves/a.save"] = disk["saves/a.save"]
      assert.matches("'attack'.*trust = true", (fails("Untrusted", other:load("a"))))
      assert.are.same({ 1 }, other:meta("a"))
      assert(other:save("b", { other_game.attack }))
      fails("Untrusted", other:load("a", { strict = false, verify = false, recover = true }))
      assert.are.equal(other_game.attack, other:load("a", { trust = true })[1])

      sync(disk, other_disk)
      sync(other_disk, disk)
      assert.are.equal(2, #key_files(disk))
      assert(other:load("a") and saves:load("b"))
    end)
  end

  program.it_with_closures("is signed for a closure too, with one key for all", function()
    local saves, game, disk = machine()
    assert(saves:save("a", { game.closure() }) and saves:save("b", { game.closure() }))
    assert.are.equal(1, #key_files(disk))
    assert.are.equal(7, saves:load("a")[1]())
    disk[key_files(disk)[1]] = nil
    assert.matches("%$function", (fails("Untrusted", saves:load("a"))))
  end)

  it("keeps its signature through a change of spacing, but not of contents", function()
    local saves, game, disk = machine()
    assert(saves:save("a", { gold = 1, on_hit = game.attack }, { meta = { at = "inn" } }))
    local original, key = disk["saves/a.save"], key_files(disk)[1]
    disk[key] = "\255\254" .. disk[key]:gsub("\n", "\r\n"):gsub(".", "%0\0")
    disk["saves/a.save"] = "\239\187\191" .. original:gsub('":', '": '):gsub(",", ",\r\n")
    assert(saves:load("a"))
    for old, new in pairs {
      ['"gold":1'] = '"gold":2',
      inn = "pub",
      ['"version":1'] = '"version":0',
    } do
      disk["saves/a.save"] = envelope.reseal(original:gsub(old, new), { source = "a" })
      assert.matches("edited", (fails("Untrusted", saves:load("a"))))
    end
  end)

  it("runs nothing if it is made by hand, whatever it claims", function()
    local saves, game, disk = machine { accept_plain = true, migrations = { [0] = error } }
    assert(saves:save("own", { game.attack }))
    for _, data in ipairs {
      "[" .. WIRED .. "]",
      '[{"$meta":{"__index":{"$resource":"attack"}}}]',
      '[{"\\u0024resource":"attack"}]',
      '[{"$resourc\\u0065":"att\\u0061ck"}]',
      '{"$root":[{"$ref":1}],"$deep":[{"$id":1,"f":{"$resource":"attack"}}]}',
      '[{"$resource":"art.load()#1"}]',
      '[{"$type":"Orc","on_deserialized":{"$resource":"Spawner"}}]',
      '["class",{"$resource":"Spawner"}]',
      '[{"kind":"$meta"},"$meta" ,{"$resource":"Spawner"}]',
      '[{"$type":"ffi.Numbers","ctype":{"$ctype":"int [1]"},"numbers":[1]}]',
      '[{"$function":"main.lua#0000000000000000"}]',
    } do
      for _, file in ipairs {
        data,
        sealed(data, 1),
        sealed(data, 2),
        sealed(data, 3),
        sealed(data, 2, '"signature":"",'),
        sealed(data, 2, disk["saves/own.save"]:match('"signature":"%x+",')),
      } do
        disk["saves/a.save"] = file
        fails("Untrusted", saves:load("a"))
        fails("Untrusted", saves:load_into("a", {}))
      end
      disk["saves/a.save"] = sealed("1", 2, ('"meta":%s,'):format(data))
      fails("Untrusted", saves:meta("a"))
      assert.are.equal("Untrusted", saves:list({ details = true })[1].error.code)
    end
    assert.are.equal(0, game.calls)
  end)

  it("has its meta read if that names a function and the file is signed", function()
    local saves, game = machine()
    assert(saves:save("a", 1, { meta = { game.attack } }))
    assert.are.equal(game.attack, saves:meta("a")[1])
  end)

  it("of an earlier release loads before and after the folder's first key", function()
    local saves, game, disk = machine()
    local earlier = sealed('[{"$resource":"attack"}]')
    disk["saves/a.save"], disk["saves/b.save.bak1"] =
      earlier, sealed('{"f":{"$resource":"attack"}}')
    disk["saves/c.save"] = sealed('[{"$resource":"attack"}]', 3)
    assert(saves:load("a"))
    fails("Untrusted", saves:load("c"))
    assert(saves:save("a", { game.attack }))
    assert(saves:restore("a") and saves:load("a") and saves:load("b", { recover = true }))
    fails("Untrusted", saves:load("c"))
    disk["saves/late.save"] = sealed('[1,{"$resource":"attack"}]')
    assert.matches("not signed", (fails("Untrusted", saves:load("late"))))
  end)

  it("says so if a key is damaged, and goes on saving", function()
    local saves, game, disk = machine()
    assert(saves:save("a", { game.attack }))
    disk[key_files(disk)[1]] = '{"key":"12'
    disk["saves/late.save"] = sealed('[{"$resource":"attack"}]')
    local message = fails("Untrusted", saves:load("a"))
    assert.matches("moonstow%-key%-%x+%.save is damaged: .*line 1, column", message)
    assert(saves:save("b", { game.attack }) and saves:load("b"))
    fails("Untrusted", saves:load("late"))
  end)

  it("has the signature that the format specifies", function()
    local saves, game, disk = machine()
    disk["saves/moonstow-key-0.save"] = ('{"key":"%s"}'):format(("0123456789abcdef"):rep(4))
    assert(saves:save("a", { ("x"):rep(300), game.attack }, { meta = { 1 } }))
    -- From Python's hashlib.blake2b.
    assert.matches(
      '"signature":"c3021ef32789ab0f021482b8cbfeb6143b6691b3fcb5b1f22761acb3f5bdffa8"',
      disk["saves/a.save"]
    )
  end)
end)

describe("a save that names no function", function()
  it("moves freely, and plain data makes no key", function()
    local saves, game, disk = machine()
    assert(saves:save("plain", { ["$function"] = "$resource", setmetatable({}, game.Orc) }))
    assert.are.same({}, key_files(disk))
    assert.is_nil(disk["saves/plain.save"]:find("signature"))
    assert(saves:save("named", { game.image, game.Orc }))

    local other, other_game, other_disk = machine()
    assert(other:save("own", { other_game.attack }))
    for _, path in ipairs { "saves/plain.save", "saves/named.save" } do
      other_disk[path] = disk[path]
    end
    assert(other:load("plain"))
    other_disk["saves/instance.save"] = sealed('[{"$meta":{"$resource":"Spawner"}}]')
    assert(other:load("instance"))
    assert.are.equal(other_game.image, other:load("named")[1])
  end)

  it("may be given one by a migration", function()
    local files = memory_files()
    local stow = moonstow.new { host = { files = files } }
    local function attack() end
    stow:resource("attack", attack)
    assert(stow:slots():save("key", { attack }) and stow:slots():save("a", {}))
    local function arm()
      return { { ["$resource"] = "attack" } }
    end
    assert.are.equal(attack, stow:slots({ version = 2, migrations = { arm } }):load("a")[1])
  end)
end)
