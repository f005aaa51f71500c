local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local thing_with = require "spec.support.fields"

local has_ffi, ffi = pcall(require, "ffi")

describe("an FFI struct", function()
  if not has_ffi then
    return pending("needs LuaJIT")
  end

  local Vec = ffi.typeof("struct { float x, y; }")

  local function bound(members, fields, ...)
    local thing, ctype = thing_with(fields), ffi.typeof("struct {" .. members .. "}", ...)
    thing.stow:bind("Thing", ctype)
    return thing, ctype
  end

  local function single(declaration, kind)
    local thing, ctype = bound(declaration, { kind })
    return thing, ctype()
  end

  it("stores the members that it has, by value or through a pointer", function()
    local fields = { { "on", "bool" }, { "hp", "int" }, { "lacking", "int" }, { "at", "Vector2" } }
    local thing, ctype = bound("bool on; int hp; $ at;", fields, Vec)
    local array = ffi.new(ffi.typeof("$[3]", ctype))
    for _, object in ipairs { ctype(), array[1], array + 2 } do
      local text = '{"on":true,"hp":-3,"lacking":1,"at":{"x":0.1,"y":2.0}}'
      assert(thing.stow:decode_into(object, text))
      assert.are.equal(text:gsub('"lacking":1,', ""), thing.stow:encode(object))
    end
    assert.are.same({ 0, -3, -3 }, { array[0].hp, array[1].hp, array[2].hp })
  end)

  it("refuses a number that a C float would turn into an infinity", function()
    local thing, object = single("float v;", { "v", "float" })
    assert.matches("fits a C float", thing:refuses(object, '{"v":1e300}', "$.v"))
    assert.are.equal(math.huge, thing:load(object, '{"v":{"$number":"Infinity"}}').v)
    thing, object = single("double v;", { "v", "float" })
    assert.are.equal(1e300, thing:load(object, '{"v":1e300}').v)
  end)

  it("keeps a value whose C floats cannot hold the stored numbers", function()
    local thing, ctype = bound("$ at;", { { "at", "Vector2" } }, Vec)
    local text = '{"at":{"x":5,"y":-1e300}}'
    for _, object in ipairs { ctype { { 1, 2 } }, { at = Vec(1, 2) } } do
      assert.matches("fits a C float", (fails("FieldMapFailed", thing:decode_into(object, text))))
      assert.are.equal(1, #select(2, thing:decode_into(object, text, false)).warnings)
      assert.are.same({ 1, 2 }, { object.at.x, object.at.y })
    end
  end)

  it("has a C float written with float32 digits and rounded once", function()
    local thing, ctype = bound("float v; double d;", { { "v", "float" }, { "d", "float" } })
    assert.are.equal('{"v":0.1,"d":0.3333333333333333}', thing:encode(ctype(0.1, 1 / 3)))
    assert.are.equal(11420669 * 2 ^ -107, thing:load(ctype(), '{"v":7.038531e-26}').v)
    local owner, Owner = bound("$ v;", { { "v", "Vector2" } }, Vec)
    assert.are.equal(11420669 * 2 ^ -107, owner:load(Owner(), '{"v":{"x":7.038531e-26}}').v.x)
  end)

  it("keeps all 64 bits of an integer", function()
    for declaration, digits in pairs {
      ["int64_t v;"] = "-9223372036854775807",
      ["uint64_t v;"] = "18446744073709551615",
      ["long long v;"] = "9007199254740993",
    } do
      local thing, object = single(declaration, { "v", "int" })
      assert.are.equal(
        '{"v":' .. digits .. "}",
        thing:encode(thing:load(object, '{"v":' .. digits .. "}"))
      )
      assert.are.equal(digits, tostring(object.v):match("^[-%d]+"))
    end
  end)

  it("refuses an integer that its member cannot hold", function()
    for declaration, range in pairs {
      ["uint8_t v;"] = { "-1", "0", "255", "256" },
      ["int16_t v;"] = { "-32769", "-32768", "32767", "32768" },
      ["int v;"] = { "-2147483649", "-2147483648", "2147483647", "2147483648" },
      ["uint32_t v;"] = { "-1", "0", "4294967295", "4294967296" },
      ["unsigned v : 3;"] = { "-1", "0", "7", "8" },
      ["int64_t v;"] = { "-9223372036854775809", "-1", "1", "9223372036854775808" },
      ["uint64_t v;"] = { "-1", "0", "1", "18446744073709551616" },
    } do
      local thing, object = single(declaration, { "v", "int" })
      for i, digits in ipairs(range) do
        local text = '{"v":' .. digits .. "}"
        if i == 2 or i == 3 then
          assert.are.equal(text, thing:encode(thing:load(object, text)))
        else
          thing:refuses(object, text, "$.v")
        end
      end
    end
  end)

  it("takes a mask of either sign", function()
    local signed, a = single("int32_t v;", { "v", "mask" })
    local unsigned, b = single("uint32_t v;", { "v", "mask" })
    assert.are.equal(-2, signed:load(a, '{"v":4294967294}').v)
    assert.are.equal(4294967294, unsigned:load(b, '{"v":-2}').v)
  end)

  it("stores an array of characters as a string", function()
    local thing, object = single("char v[4];", { "v", "string" })
    assert.are.equal('{"v":"abc"}', thing:encode(thing:load(object, '{"v":"abc"}')))
    rules.contains(fails("FieldMapFailed", thing:decode_into(object, '{"v":"wxyz"}')), "3 bytes")
    assert.are.equal('{"v":"abc"}', thing:encode(object))
    assert.are.equal('{"v":""}', thing:encode(thing:load(object, '{"v":""}')))
  end)

  it("stores a C enum by name", function()
    local field = { "v", "enum", values = { Off = 0, On = 1 } }
    local thing, object = single("enum { SPEC_OFF, SPEC_ON } v;", field)
    assert.are.equal('{"v":"On"}', thing:encode(thing:load(object, '{"v":"on"}')))
  end)

  it("is rolled back, though its members alias it", function()
    local Stats = ffi.typeof("struct { int hp; }")
    local fields = { { "at", "Vector2" }, { "stats", "Stats" }, { "id", "int" }, { "v", "int" } }
    for _, create in ipairs { false, true } do
      local thing, ctype = bound("$ at; $ stats; int64_t id; int v;", fields, Vec, Stats)
      local function maker(made)
        return create and function()
          return made()
        end or nil
      end
      thing.stow:register { type = "Stats", fields = { { "hp", "int" } } }
      thing.stow:bind("Stats", Stats, { create = maker(Stats) })
      thing.stow:bind("Vector2", Vec, { create = maker(Vec) })
      local object = ctype({ 1, 2 }, { 3 }, 4, 5)
      local before = ffi.string(object, ffi.sizeof(object))
      local text = '{"at":{"x":9},"stats":{"hp":9},"id":9,"v":%s}'
      fails("FieldMapFailed", thing:decode_into(object, text:format("false")))
      assert.are.equal(before, ffi.string(object, ffi.sizeof(object)))
      thing:load(object, text:format(9))
      assert.are.same({ 9, 2, 9 }, { object.at.x, object.at.y, object.stats.hp })
    end
  end)

  it("is a value type that comes back as cdata if its binding can make one", function()
    local stow = moonstow.new()
    local function create()
      return Vec()
    end
    stow:bind("Vector2", Vec, { create = create })
    local copy = rules.reloaded(stow, Vec(1, 2))
    assert.is_true(ffi.istype(Vec, copy) and copy.y == 2)
    assert.are.equal('{"x":0.1,"y":2.0}', stow:encode(Vec(0.1, 2)))
  end)

  -- LuaJIT runs a ctype's __eq even against nil, and few expect that.
  it("is never compared with nil", function()
    local function eq(a, b)
      return a.x == b.x
    end
    local function copy(data, existing)
      existing.x = data.x
      return existing
    end
    local function members(object)
      return { x = object.x }
    end
    for _, converter in ipairs {
      { type = "Vector2", extends = "Vector2" },
      { type = "Point", fields = { { "x", "float" } } },
      { type = "Point", write = members, read = copy },
      { type = "Point", value = true, fields = { { "x", "int" } } },
    } do
      local Point = ffi.metatype("struct { double x, y; }", { __eq = eq })
      local name, options = converter.type, { strict = false }
      local thing = thing_with { { "v", name }, { "list", "list", of = name }, { "n", "int" } }
      local stow = thing.stow
      local function create()
        return Point()
      end
      stow:register(converter)
      stow:bind(name, Point, { create = create })
      local point, text = Point(), assert(stow:encode(Point(1, 2)))
      assert.are.equal(1, assert(stow:decode(text, { type = name })).x)
      assert.are.equal(1, assert(stow:decode_into(point, text, options)).x)
      assert.is_string((assert(stow:encode(Point(3, 2), { base = point }))))
      local state = { at = Point(), gone = Point() }
      assert.are.equal(1, assert(stow:decode_into(state, stow:encode { at = point })).at.x)
      assert.are.equal(1, assert(stow:decode_into(state, "{}", { merge = true })).at.x)
      fails("ParseError", stow:decode_into(state, '{"at":1,"z":{"$ref":1}}'))
      local live = { v = Point(5), list = { Point(5) } }
      fails("FieldMapFailed", thing:decode_into(live, '{"v":{"x":1},"list":[{"x":1}],"n":""}'))
      assert.are.same({ 1, 5, 5 }, { state.at.x, live.v.x, live.list[1].x })
      assert.are.equal(1, thing:load(live, thing:encode { v = point }).v.x)
      local history = stow:history()
      assert(history:record("move", { point, state }))
      point.x = 7
      assert(history:undo())
      assert.are.equal(1, point.x)
    end
  end)

  it("fails a save with its path if its ctype is not bound", function()
    rules.contains(fails("SerializationFailed", moonstow.new():encode { a = Vec() }), "$.a: ")
  end)

  it("is refused as a null pointer, and takes one among its members for nil", function()
    local thing, ctype = bound("int v; $ *at;", { { "v", "int" }, { "at", "Vector2" } }, Vec)
    local null = ffi.cast(ffi.typeof("$ *", ctype), nil)
    rules.contains(fails("SerializationFailed", thing.stow:encode { null }), "$[1]: this is a null")
    rules.contains(fails("FieldMapFailed", thing.stow:decode_into(null, '{"v":1}')), "null pointer")
    assert.are.equal('{"v":0}', thing:encode(ctype()))
  end)
end)
