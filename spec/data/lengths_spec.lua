local fails = require "spec.support.fails"
local moonstow = require "moonstow"

describe("a table with holes", function()
  local stow = moonstow.new()

  local function each_table(check)
    for holes = 0, 2 ^ 7 - 1 do
      local grown = {}
      for i = 1, 7 do
        grown[i] = i
      end
      for _, list in ipairs { { 1, 2, 3, 4, 5, 6, 7 }, { 1, 2, 3, 4, 5, 6, 7, name = 1 }, grown } do
        for i = 1, 7 do
          list[i] = math.floor(holes / 2 ^ (i - 1)) % 2 == 0 and i or nil
        end
        check(list)
      end
    end
  end

  it("has the length that it had, also as a map, an instance or migrated data", function()
    local Bag, Owner = {}, {}
    stow:class("Bag", Bag)
    stow:class("Owner", Owner, { fields = { { "slots", "map", of = "int" } } })
    local transfer = moonstow._require "moonstow.transfer"
    each_table(function(list)
      local length, text = #list, assert(stow:encode { list })
      assert.are.equal(length, #assert(stow:decode(text))[1], text)
      assert.are.equal(length, #transfer.to_data(stow, text, {})[1], text)
      text = assert(stow:encode { setmetatable({ slots = list }, Owner) })
      assert.are.equal(length, #assert(stow:decode(text))[1].slots, text)
      text = assert(stow:encode { setmetatable(list, Bag) })
      assert.are.equal(length, #assert(stow:decode(text))[1], text)
    end)
  end)

  it("has it again as a load's target, or the load warns", function()
    each_table(function(list)
      local text = assert(stow:encode(list))
      local target, report = assert(stow:decode_into({}, text))
      assert.are.same(list, target)
      assert.is_true(#target == #list or not text:find("$length", 1, true) or #report.warnings == 1)
    end)
  end)

  it("needs no marker if its length ends at the first hole", function()
    assert.are.equal('{"$items":[1],"$pairs":[[50,2]]}', stow:encode { 1, [50] = 2 })
  end)

  it("cannot make a load take much memory", function()
    local before = collectgarbage("count")
    local loaded =
      assert(stow:decode("[" .. ('{"$length":1000000000,"$pairs":[[2,1]]},'):rep(9) .. "1]"))
    assert.is_true(loaded[1][2] == 1 and collectgarbage("count") - before < 1000)
  end)
end)

describe("plain JSON's 64-bit integers", function()
  for _, digits in ipairs { "76561198000000001", "-9223372036854775807", "18446744073709551615" } do
    it("are exact, or refused: " .. digits, function()
      local text = "[" .. digits .. "]"
      if rawget(_G, "jit") or (rawget(math, "type") and not digits:find("^18")) then
        assert.are.equal(text, moonstow.json.encode((assert(moonstow.json.decode(text)))))
      else
        fails("FieldMapFailed", moonstow.json.decode(text))
      end
    end)
  end

  it("stay numbers if one holds them, and larger ones are floats", function()
    assert.are.same(
      { 2 ^ 60, 1e30 },
      moonstow.json.decode("[1152921504606846976,1" .. ("0"):rep(30) .. "]")
    )
  end)
end)
