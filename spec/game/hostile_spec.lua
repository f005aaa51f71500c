-- Hand-made saves of a whole game.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_runs = require "spec.support.runs"

local runs, game, G

before_each(function()
  runs = new_runs {
    ["main.lua"] = "shop = { price = 5, stock = { 'rope' }, os = os, run = os.execute }",
  }
  game, G = runs:start()
end)

after_each(function()
  runs:remove()
end)

local function text_of_save()
  G.shop.price = 6
  local text = assert(game.stow:encode(game.whole.root))
  G.shop.price = 5
  return text
end

local function load(text)
  return game.stow:decode_into(game.whole.root, text)
end

local function name_of(value)
  local scan = game.whole.parts[1].scan
  for node = 1, scan.record:count() do
    if rawequal(scan.values[node], value) then
      return "x#" .. node
    end
  end
  return "x#0"
end

describe("a whole game's file", function()
  for format = 1, 3 do
    it("is refused if it is unsigned, and claims format " .. format, function()
      assert(game:save "first") -- so that the folder has a key
      local bytes = ('{"moonstow":%d,"version":1,"data":%s,"checksum":"crc32:00000000"}'):format(
        format,
        text_of_save()
      )
      local envelope = moonstow._require "moonstow.slots.envelope"
      runs:write { ["saves/gift.save"] = assert(envelope.reseal(bytes, { source = "gift" })) }
      fails("Untrusted", game:load "gift")
      assert.are.equal(5, G.shop.price)
      assert(game:load("gift", { trust = true }))
      assert.are.equal(6, G.shop.price)
    end)
  end

  it("cannot name the OS by its number", function()
    for _, value in ipairs { os, os.execute, io, debug, package, _G.load } do
      local member = ('"price":{"$resource":"%s"}'):format(name_of(value))
      fails("ResourceUnavailable", load((text_of_save():gsub('"price":6', member))))
    end
  end)

  it("cannot set a member of a library", function()
    local floor, clock = math.floor, os.clock
    for _, library in ipairs { math, os } do
      local change = ('"changes":{"%s":{"floor":1,"clock":1},'):format(name_of(library))
      load((text_of_save():gsub('"changes":{', change)))
      assert.is_true(math.floor == floor and os.clock == clock and rawget(os, "floor") == nil)
    end
  end)

  it("loads or changes nothing, whatever its record holds", function()
    local before, record, after = text_of_save():match('^(.-}\\n)([%w+/=]+)(".*)$')
    local bytes, floor = assert(moonstow.base64.decode(record)), math.floor
    for round = 1, 40 do
      local at = round % 2 == 0 and round or round * 7919 % #bytes + 1
      local rest = round % 10 == 0 and "" or bytes:sub(at + 1)
      local damaged = bytes:sub(1, at - 1) .. string.char(round * 37 % 256) .. rest
      local ok, message = load(before .. moonstow.base64.encode(damaged) .. after)
      assert(ok or G.shop.price == 5 and not message:find "moonstow/[%w_/]+%.lua:%d", message)
      assert.is_true(math.floor == floor and G.shop.os == os)
      G.shop.price = 5
    end
  end)
end)
