local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local has_ffi, ffi = pcall(require, "ffi")
local with_ffi = has_ffi and it or pending

describe("the FFI's numbers", function()
  local stow = moonstow.new()

  local function stored(ctype, numbers)
    ctype = (ctype:find("%[") and '{"$ctype":"%s"}' or '"%s"'):format(ctype)
    return ('[{"$type":"ffi.Numbers","ctype":%s,"numbers":[%s]}]'):format(ctype, numbers)
  end

  with_ffi("come back boxed, with their ctype", function()
    local numbers = { int = -5, uint8_t = 200, int8_t = -3, float = 0.1, double = 1 / 0 }
    for ctype, number in pairs(numbers) do
      local boxed = ffi.new(ctype, number)
      local loaded = assert(stow:decode(assert(stow:encode { boxed })))[1]
      assert.is_true(ffi.istype(ctype, loaded), ctype)
      assert.are.equal(tonumber(boxed), tonumber(loaded))
    end
  end)

  with_ffi("come back in arrays of any shape, which stay shared", function()
    for _, array in ipairs {
      ffi.new("int[3]", 1, -2, 3),
      ffi.new("float[?]", 3, 0.1, -0.0, 1 / 0),
      ffi.new("uint8_t[2][2]", { { 1, 2 }, { 3, 255 } }),
      ffi.new("uint32_t[?][2]", 1, { { 1, 2 ^ 32 - 1 } }),
      ffi.new("uint64_t[2]", -1, 1),
      ffi.new("bool[2]", true, false),
      ffi.new("double[?]", 0),
    } do
      local loaded = assert(stow:decode(assert(stow:encode { array, array })))
      assert.is_true(rawequal(loaded[1], loaded[2]))
      assert.are.equal(tostring(ffi.typeof(array)), tostring(ffi.typeof(loaded[1])))
      assert.are.equal(
        ffi.string(array, ffi.sizeof(array)),
        ffi.string(loaded[1], ffi.sizeof(loaded[1]))
      )
    end
  end)

  with_ffi("fill an anchored array in place", function()
    local engine = moonstow.new()
    local tiles = engine:anchor("tiles", ffi.new("int[2]", 1, 2))
    local text = assert(engine:encode(engine:anchors()))
    tiles[1] = 9
    assert(engine:decode(text))
    assert.are.equal(2, tiles[1])
  end)

  with_ffi("do not include pointers, structs or views", function()
    local struct = ffi.new("struct { int a[2]; }")
    for _, value in ipairs { ffi.new("int *"), ffi.new("int *[2]"), struct, struct.a } do
      assert.is_nil((stow:encode { value }))
    end
  end)

  with_ffi("are refused if they are out of their type's range", function()
    fails("FieldMapFailed", stow:decode(stored("unsigned char [1]", "256")))
    fails("FieldMapFailed", stow:decode(stored("int", '"5"')))
  end)

  with_ffi("make no array for a text that lacks the marker, or a game that has no FFI", function()
    fails(
      "FieldMapFailed",
      stow:decode('[{"$type":"ffi.Numbers","ctype":"int [1]","numbers":[1]}]')
    )
    local shell = require "spec.support.shell"
    local text = stored("int [1]", "1"):gsub("^%[", '[{"$int64":"1"},')
    local program = ("assert(require('moonstow').new():decode(%q))"):format(text)
    local function errors_of(prelude)
      local folder = require "spec.support.folder"()
      local path = shell.quote(folder:write("main.lua", prelude .. program))
      local errors = select(3, shell.run(".", shell.lua() .. " " .. path))
      folder:remove()
      return errors
    end
    assert.matches("only from a slot", errors_of(""))
    assert.are.equal("", errors_of("require 'ffi' "))
  end)

  it("cannot be of another ctype, or of more numbers than the file has", function()
    for _, ctype in ipairs {
      "void *",
      "int *",
      "int (*)()",
      "int [999999999]",
      "int [1][?]",
      "int [?][0]",
    } do
      assert.is_nil((stow:decode(stored(ctype, "1"))))
    end
  end)

  if not has_ffi then
    it("load as numbers and lists where there is no FFI", function()
      assert.are.same({ 5 }, (stow:decode(stored("int", "5"))))
      assert.are.same({ { 1, 2 } }, (stow:decode(stored("int [2]", "1,2"))))
    end)
  end
end)
