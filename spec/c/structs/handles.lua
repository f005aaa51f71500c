-- What a script can do with a handle. Run by struct_test.c.
-- luacheck: read globals host moonstow
local checks = dofile("spec/c/structs/checks.lua")

local it, equal, raises = checks.it, checks.equal, checks.raises
local Vector3 = moonstow.Vector3

local function get(object, name)
  return object[name]
end

local function set(object, name, value)
  object[name] = value
end

local function refuses(probe, name, value, words)
  local before = host.bytes(probe)
  raises(words, set, probe, name, value)
  equal(before, host.bytes(probe))
end

it("holds each integer over its whole range and no further", function()
  for name, range in pairs {
    i8 = { -128, 127 },
    u8 = { 0, 255 },
    i16 = { -32768, 32767 },
    u16 = { 0, 65535 },
    i32 = { -2147483648, 2147483647 },
    u32 = { 0, 4294967295 },
  } do
    local probe = host.create()
    local words = ("Probe.%s: expected an integer from %d to %d"):format(name, range[1], range[2])
    for _, value in ipairs { range[1], range[2], 100.0, 0 } do
      probe[name] = value
      equal(value, probe[name])
    end
    equal(host.bytes(host.create()), host.bytes(probe))
    for _, value in ipairs { range[1] - 1, range[2] + 1, 0.5, 0 / 0, math.huge, "1", true } do
      refuses(probe, name, value, words)
    end
  end
end)

it("never rounds an integer of 64 bits", function()
  local probe = host.create()
  probe.i64, probe.u64 = -2 ^ 63, 2 ^ 63
  equal(-2 ^ 63, probe.i64)
  equal(2 ^ 63, probe.u64)
  refuses(probe, "i64", 2 ^ 63, "from -9223372036854775808 to 9223372036854775807")
  refuses(probe, "u64", 2 ^ 64, "from 0 to 18446744073709551615")
  refuses(probe, "u64", -1, "from 0 to 18446744073709551615")
  host.fill(probe)
  raises("cannot hold exactly", get, probe, "u64")
  if math.mininteger then
    equal(math.mininteger + 1, probe.i64)
  else
    raises("cannot hold exactly", get, probe, "i64")
  end
end)

it("holds booleans, reals and strings", function()
  local probe = host.create()
  probe.flag, probe.single, probe.real, probe.name = true, 0.1, 0.1, "1234567"
  equal(true, probe.flag)
  equal(false, probe.wide_flag)
  equal(0.10000000149011612, probe.single)
  equal(0.1, probe.real)
  equal("1234567", probe.name)
  probe.name, probe.single = "a", -math.huge
  equal("a", probe.name)
  equal(-math.huge, probe.single)
  refuses(probe, "flag", 1, "expected a boolean")
  refuses(probe, "real", nil, "expected a number, found nil")
  refuses(probe, "single", 1e39, "a number that fits a float")
  refuses(probe, "name", "12345678", "a string of at most 7 bytes")
  refuses(probe, "name", "a\0b", "no NUL byte")
  host.fill(probe)
  equal(true, probe.wide_flag)
  equal("unending", probe.name)
end)

it("reads an unknown member as nil and refuses to assign it", function()
  local probe = host.create()
  equal(nil, probe.colour)
  equal(nil, probe[1])
  refuses(probe, "colour", 1, "Probe has no member 'colour'")
end)

it("writes through a member of a value type", function()
  local probe = host.create()
  probe.position.y, probe.precise.z, probe.bounds.size.x = 2, 0.1, 4
  equal(Vector3(0, 2, 0), probe.position)
  equal(Vector3(0, 0, 0.1), probe.precise)
  equal(moonstow.Bounds(nil, Vector3(4)), probe.bounds)
  local view, copy = probe.position, Vector3(probe.position)
  probe.position = { x = 1, y = 1, z = 1 }
  equal(Vector3(1, 1, 1), view)
  equal(Vector3(0, 2, 0), copy)
  probe.precise = probe.position + probe.bounds.size
  equal(Vector3(5, 1, 1), probe.precise)
  refuses(probe, "position", { x = 1, y = 2 }, "expected a Vector3, found table")
  refuses(probe, "position", moonstow.Color(), "expected a Vector3, found Color")
  refuses(probe, "position", Vector3(2, 2, 1e39), "fit floats")
  raises("fits a float", set, view, "x", 1e39)
end)

it("has one handle for an instance and a type", function()
  local probe = host.create()
  local marks = setmetatable({ [host.as_camera(probe)] = true }, { __mode = "k" })
  collectgarbage()
  assert(rawequal(probe, host.push_again(probe)) and marks[host.as_camera(probe)])
  equal(nil, host.push_again(host.as_camera(probe)))
  equal(nil, host.push_again(Vector3()))
  raises("Probe expected, got Camera", host.bytes, host.as_camera(probe))
end)

it("refuses every use once it is released", function()
  local probe = host.create()
  local center = probe.bounds.center
  host.destroy(probe)
  raises("the host has released this Probe", get, probe, "i8")
  raises("the host has released this Probe", set, probe, "i8", 1)
  raises("the host has released this Probe", host.bytes, probe)
  raises("released", get, center, "x")
  raises("released", set, center, "x", 1)
  raises("released", tostring, center)
  equal(nil, host.push_again(probe))
  equal("Probe: released", tostring(probe))
end)

it("stays released when its address is used again", function()
  local old = host.create()
  equal(0, host.recycle(old).i8)
  raises("released", get, old, "i8")
end)

it("notices a release in the middle of an assignment", function()
  local probe = host.create()
  local function destroy_then_answer()
    host.destroy(probe)
    return 3
  end
  local vector = setmetatable({ x = 1, y = 2 }, { __index = destroy_then_answer })
  raises("released", set, probe, "position", vector)
end)

it("follows an instance that moves", function()
  local probe, replaced = host.create(), host.create()
  local position = probe.position
  probe.i8 = 5
  host.move(probe)
  position.x = 1
  host.move(probe, replaced)
  equal(5, probe.i8)
  equal(1, probe.position.x)
  assert(rawequal(probe, host.push_again(probe)))
  raises("released", get, replaced, "i8")
end)

it("offers the host's methods", function()
  host.add_method("doubled", function(self)
    return self.i8 * 2
  end)
  local probe = host.create()
  probe.i8 = 21
  equal(42, probe:doubled())
  raises("Probe already has a member 'i8'", host.add_method, "i8", get)
  raises("must be a function", host.add_method, "five", 5)
end)
