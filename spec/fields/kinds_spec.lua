local cjson = require "cjson"
local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local seeded = require "spec.support.random"
local thing_with = require "spec.support.fields"
local unnoted = require "spec.support.unnoted"

local contains = require("spec.support.rules").contains

local function file(value)
  return '{"v":' .. value .. "}"
end

local MODES = { Off = 0, On = 1, Auto = 5 }
local LAYERS = { None = 0, Ground = 1, Water = 2, Air = 4 }

-- For each field: live values with their stored forms, other forms that are read, live values that
-- fail a save, and stored ones that fail a load.
local CASES = {
  {
    field = { "v", "bool" },
    stored = { ["true"] = true, ["false"] = false },
    unsaved = { 0, "true" },
    unloaded = { "1", '"true"', "[]" },
  },
  {
    field = { "v", "int" },
    stored = { ["0"] = 0, ["-7"] = -7, ["9007199254740992"] = 9007199254740992 },
    read = { ["100.0"] = 100, ["1e3"] = 1000, ["2.50e1"] = 25, ["-0"] = 0 },
    unsaved = { 1.5, "1", math.huge, graphs.NAN, 2 ^ 63, false },
    unloaded = { "1.5", '"1"', "true", "1e30", "9223372036854775808", "1.00000000000000000001" },
  },
  {
    field = { "v", "uint" },
    stored = { ["0"] = 0, ["4294967296"] = 4294967296 },
    unsaved = { -1, 0.5 },
    unloaded = { "-1", "0.5" },
  },
  {
    field = { "v", "mask" },
    stored = { ["-1"] = -1, ["5"] = 5, ["4294967295"] = 4294967295 },
    unsaved = { 4294967296, -2147483649, 0.5 },
    unloaded = { "4294967296", "-2147483649" },
  },
  {
    field = { "v", "float" },
    stored = { ["1.0"] = 1.0, ["0.3333333333333333"] = 1 / 3, ['{"$number":"NaN"}'] = graphs.NAN },
    read = { ["2e0"] = 2.0 },
    unsaved = { "1.5", {} },
    unloaded = { '"1.5"', "false", "{}", '{"$bytes":""}' },
  },
  {
    field = { "v", "double" },
    stored = { ["-0.0"] = graphs.NEGATIVE_ZERO, ['{"$number":"-Infinity"}'] = -math.huge },
    read = { ["-0"] = graphs.NEGATIVE_ZERO },
    unsaved = { true },
    unloaded = { "[1]" },
  },
  {
    field = { "v", "string" },
    stored = { ['""'] = "", ['"é\\n"'] = "é\n", ['{"$bytes":"/w=="}'] = "\255" },
    unsaved = { 12, {} },
    unloaded = { "12", "{}", '{"$number":"NaN"}' },
  },
  {
    field = { "v", "bytes" },
    stored = { ['""'] = "", ['"/wBh"'] = "\255\0a" },
    unsaved = { 12 },
    unloaded = { '"a*b"', "12" },
  },
  {
    field = { "v", "datetime" },
    stored = {
      ['"1970-01-01T00:00:00Z"'] = 0,
      ['"2000-02-29T23:59:59Z"'] = 951868799,
      ['"1969-12-31T23:59:59.75Z"'] = -0.25,
      ['"9999-12-31T23:59:59Z"'] = 253402300799,
    },
    read = {
      ['"1970-01-01T02:00:00+01:30"'] = 1800,
      ['"1970-01-02"'] = 86400,
      ['"1970-01-01T00:00:01.0000000Z"'] = 1,
      ["60"] = 60,
    },
    unsaved = { "1970-01-01", 253402300800, graphs.NAN },
    unloaded = { '"1900-02-29T00:00:00Z"', '"1970-13-01"', '"1970-01-01T24:00:01Z"', "{}" },
  },
  {
    field = { "v", "enum", values = MODES },
    stored = { ['"Auto"'] = "Auto", ["3"] = 3 },
    read = { ['"aUTO"'] = "Auto", ["5"] = "Auto", ["1.0"] = "On" },
    unsaved = { "Maybe", 1.5, true },
    unloaded = { '"Maybe"', '"On, Off"', "1.5", "true", "[]", "1e300" },
  },
  {
    field = { "v", "flags", values = LAYERS },
    stored = { ['"None"'] = "None", ['"Ground, Air"'] = "Ground, Air", ["9"] = 9, ["-1"] = -1 },
    read = { ['"air,ground, Air"'] = "Ground, Air", ["6"] = "Water, Air" },
    unsaved = { "Ground, Lava", {} },
    unloaded = { '"Ground, Lava"', '","', "0.5" },
  },
  {
    field = { "v", "list", of = "float" },
    stored = { ["[]"] = {}, ["[1.0,2.5]"] = { 1.0, 2.5 } },
    read = { ["{}"] = {} },
    unsaved = { "text", { a = 1 }, { 1, nil, 3 } },
    unloaded = { '{"a":1}', "1", '"text"' },
  },
  {
    field = { "v", "map", of = "bytes" },
    stored = {
      ["{}"] = {},
      ['{"$$a":"YQ==","b":"Yg=="}'] = { ["$a"] = "a", b = "b" },
      ['{"$items":["YQ=="],"$pairs":[[7,"Yg=="]]}'] = { "a", [7] = "b" },
    },
    read = { ["[]"] = {}, ['["YQ=="]'] = { "a" } },
    unsaved = { 1 },
    unloaded = { "1", '{"$number":"NaN"}' },
  },
  {
    field = { "v", "list", of = { "map", of = { "list", of = "int" } } },
    stored = { ['[{"a":[1],"b":[]},{}]'] = { { a = { 1 }, b = {} }, {} } },
  },
  {
    field = { "v", "any" },
    stored = { ["false"] = false, ['{"$pairs":[[2,[1]]]}'] = { [2] = { 1 } } },
    unsaved = { print },
  },
}

for _, case in ipairs(CASES) do
  describe("a field of the kind " .. case.field[2], function()
    local thing = thing_with { case.field }

    it("is stored in its form and read back", function()
      for text, live in pairs(case.stored) do
        assert.are.equal(file(text), unnoted(thing:encode { v = live }))
        graphs.assert_same_shape(live, thing:load({}, file(text)).v)
      end
      for text, live in pairs(case.read or {}) do
        graphs.assert_same_shape(live, thing:load({}, file(text)).v)
      end
    end)

    for _, live in ipairs(case.unsaved or {}) do
      it("fails a save at a wrong " .. type(live), function()
        local _, details = fails("SerializationFailed", thing:encode { v = live })
        assert.are.equal("$.v", details.path)
      end)
    end

    for _, text in ipairs(case.unloaded or {}) do
      it("does not load " .. text, function()
        thing:refuses({ v = "live" }, file(text), "$.v")
      end)
    end
  end)
end

describe("a number", function()
  it("is written as an integer in an int, whichever subtype it has", function()
    assert.are.equal('{"i":3}', thing_with({ { "i", "int" } }):encode { i = 3.0 })
  end)

  it("keeps 64 bits in an int, or is refused by a VM that would round it", function()
    local thing = thing_with { { "v", "int" } }
    for _, text in ipairs { "9007199254740993", "9223372036854775807", "-9223372036854775807" } do
      if graphs.HAS_INTEGERS then
        assert.are.equal(file(text), thing:encode(thing:load({}, file(text))))
      else
        contains(thing:refuses({ v = 1 }, file(text), "$.v"), "hold exactly")
      end
    end
  end)

  it("keeps its sign in a mask whose bits are the same", function()
    local thing = thing_with { { "v", "mask" } }
    assert.are.equal(-1, thing:load({ v = -1 }, file("4294967295")).v)
    assert.are.equal(4294967295, thing:load({ v = 4294967295 }, file("-1")).v)
  end)

  it("has single precision under float32, in a float or a value type only", function()
    local fields = { { "f", "float" }, { "d", "double" }, { "at", "Vector2" }, { "any", "any" } }
    local thing, tenth = thing_with(fields, { float32 = true }), 13421773 / 2 ^ 27
    local live = { f = tenth, d = tenth, at = { x = tenth, y = 1 / 3 }, any = tenth }
    local text = '{"f":0.1,"d":0.10000000149011612,"at":{"x":0.1,"y":0.33333334},'
      .. '"any":0.10000000149011612}'
    assert.are.equal(text, thing:encode(live))
    local loaded = thing:load({}, text)
    assert.are.same({ tenth, tenth, tenth }, { loaded.f, loaded.d, loaded.at.x })
    assert.are.equal('{"x":0.1,"y":0.0}', thing.stow:encode(moonstow.Vector2(tenth, 0)))
  end)

  it("is rounded once under float32, and is never made infinite", function()
    local thing = thing_with({ { "v", "float" } }, { float32 = true })
    assert.are.equal(11420669 * 2 ^ -107, thing:load({}, file("7.038531e-26")).v)
    assert.are.equal(1e300, thing:load({}, thing:encode { v = 1e300 }).v)
  end)
end)

describe("a datetime", function()
  it("agrees with the C library", function()
    local thing, random = thing_with { { "v", "datetime" } }, seeded(5)
    for _ = 1, 2000 do
      local seconds = random(2000000000) * 100 + random(100) - 20000000000
      local text = file(os.date('!"%Y-%m-%dT%H:%M:%SZ"', seconds))
      assert.are.equal(text, thing:encode { v = seconds })
      assert.are.equal(seconds, thing:load({}, text).v)
      seconds = seconds + random()
      assert.are.equal(seconds, thing:load({}, thing:encode { v = seconds }).v)
    end
  end)
end)

describe("an enum", function()
  local thing = thing_with { { "v", "enum", values = MODES, aliases = { Smart = 5 } } }

  it("is stored by name, and stays a number if it was one", function()
    assert.are.equal(file('"Auto"'), unnoted(thing:encode { v = 5 }))
    for _, text in ipairs { '"Auto"', '"auto"', "5", '"Smart"' } do
      assert.are.equal(5, thing:load({ v = 0 }, file(text)).v)
      assert.are.equal("Auto", thing:load({ v = "Off" }, file(text)).v)
    end
  end)

  it("lists its names when it meets another", function()
    contains(thing:refuses({}, file('"Of"'), "$.v"), 'one of Auto, Off, On, found the string "Of"')
  end)

  it("tells apart names that differ only in case", function()
    local cased = thing_with { { "v", "enum", values = { ab = 1, AB = 2 } } }
    assert.are.equal(1, cased:load({ v = 0 }, file('"ab"')).v)
    assert.are.equal(2, cased:load({ v = 0 }, file('"AB"')).v)
  end)

  it("is stored as an integer with as_number", function()
    local numbered = thing_with { { "v", "flags", values = LAYERS, as_number = true } }
    assert.are.equal(file("5"), numbered:encode { v = "Ground, Air" })
    assert.are.equal(5, numbered:load({ v = 0 }, file('"Ground, Air"')).v)
  end)

  it("may have names with spaces as flags", function()
    local spaced = thing_with { { "v", "flags", values = { ["Read Only"] = 1, X = 2 } } }
    assert.are.equal(3, spaced:load({ v = 0 }, spaced:encode { v = 3 }).v)
  end)

  it("keeps its form in a list that grows", function()
    local listed = thing_with { { "v", "list", of = "enum", values = MODES } }
    assert.are.same({ 1, 5 }, listed:load({ v = { 0 } }, file('["On","Auto"]')).v)
    assert.are.same({ "On", "Auto" }, listed:load({ v = { "Off" } }, file("[1,5]")).v)
  end)
end)

describe("an asset", function()
  local field = { { "v", "asset", asset_type = "Mesh" } }

  it("is stored by the host's name for it, else its name, else as it is", function()
    local function asset_name(asset)
      return asset.path
    end
    local thing = thing_with(field, { host = { asset_name = asset_name } })
    assert.are.equal(file('"a/b"'), thing:encode { v = { path = "a/b", name = "b" } })
    assert.are.equal(file('"b"'), thing:encode { v = { name = "b" } })
    assert.are.equal(file('"c"'), thing:encode { v = "c" })
    contains(fails("SerializationFailed", thing:encode { v = {} }), "$.v: expected an asset")
  end)

  it("is found by the host, or else stays", function()
    local rock, live = {}, {}
    local function find_asset(name, asset_type)
      return name == "rock" and asset_type == "Mesh" and rock
    end
    local thing = thing_with(field, { host = { find_asset = find_asset } })
    assert.are.equal(rock, thing:load({ v = live }, file('"rock"')).v)
    assert.are.equal(live, thing:decode_into({ v = live }, file('"lost"')).v)
    thing:refuses({ v = live }, file("1"), "$.v")
  end)

  it("replaces only a live string when the host cannot find any", function()
    local thing, live = thing_with(field), { name = "tree" }
    assert.are.equal("rock", thing:load({ v = "tree" }, file('"rock"')).v)
    assert.are.equal(live, thing:decode_into({ v = live }, file('"rock"')).v)
  end)

  it("stays in its place in a list if it is not found", function()
    local function find_asset(name)
      return name ~= "lost" and { name = name } or nil
    end
    local thing = thing_with(
      { { "v", "list", of = "asset" } },
      { host = { find_asset = find_asset } }
    )
    local loaded = thing:decode_into({ v = { "x", "y", "z" } }, file('["a","lost","c"]'))
    assert.are.same({ { name = "a" }, "y", { name = "c" } }, loaded.v)

    local shorter, report = thing:decode_into({ v = {} }, file('["lost","b"]'))
    assert.are.same({ { name = "b" } }, shorter.v)
    assert.are.equal(1, #report.warnings)
    contains(report.warnings[1], "$.v[1]: host.find_asset does not find")
  end)
end)

describe("a list or a map", function()
  local thing = thing_with { { "v", "list", of = "int" }, { "m", "map", of = "int" } }

  it("is replaced whole, and the old table is not touched", function()
    local list, map = { 1, 2, 3 }, { a = 1 }
    local loaded = thing:load({ v = list, m = map }, '{"v":[4],"m":{"b":2}}')
    assert.are.same({ v = { 4 }, m = { b = 2 } }, loaded)
    assert.are.same({ { 1, 2, 3 }, { a = 1 } }, { list, map })
  end)

  it("gives the path of a wrong element, and then stays whole", function()
    contains(fails("SerializationFailed", thing:encode { v = { 1, "x" } }), "$.v[2]: ")
    contains(fails("SerializationFailed", thing:encode { m = { a = 1, b = "x" } }), "$.m.b: ")
    thing:refuses({ v = { 1 } }, '{"v":[5,"x",7]}', "$.v[2]")
    thing:refuses({ v = { 1 } }, '{"v":[5,null]}', "$.v[2]")
    assert.are.same(
      { m = { a = 1 } },
      (thing:decode_into({ m = { a = 1 } }, '{"m":{"b":[]}}', false))
    )
  end)

  it("loads as lua-cjson wrote it", function()
    local live = { v = {}, m = { a = 100.0 } }
    assert.are.same(live, thing:load({ v = { 1 } }, cjson.encode(live)))
  end)

  it("is refused if it is a proxy", function()
    fails("SerializationFailed", thing:encode { v = setmetatable({}, { __pairs = error }) })
  end)

  it("stays shared with another field or an untyped place", function()
    local lists = { int = { 1 }, bytes = { "abcd" }, Vector2 = { moonstow.Vector2(1, 2) } }
    for of, list in pairs(lists) do
      for _, kinds in ipairs { { "list", "list" }, { "list", "any" }, { "any", "list" } } do
        local pair = thing_with {
          { "a", kinds[1], of = kinds[1] == "list" and of or nil },
          { "b", kinds[2], of = kinds[2] == "list" and of or nil },
        }
        local live = { a = list, b = list }
        graphs.assert_same_shape(live, pair:load({}, pair:encode(live)))
      end
    end
  end)
end)

describe("a ref outside a scene", function()
  local thing = thing_with { { "target", "ref" }, { "others", "any" } }

  it("points at what is stored elsewhere in the save, even later", function()
    local bat = { hp = 1 }
    local loaded = thing:load({}, thing:encode { target = bat, others = { bat } })
    assert.are.same(bat, loaded.target)
    assert.are.equal(loaded.others[1], loaded.target)
  end)

  it("fails a save that does not hold its object", function()
    contains(fails("SerializationFailed", thing:encode { target = {} }), "$.target: ")
    contains(fails("SerializationFailed", thing:encode { target = 1 }), "$.target: ")
  end)
end)
