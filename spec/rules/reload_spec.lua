local fails = require "spec.support.fails"
local lfs = require "lfs"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local rules = require "spec.support.rules"

local script = rules.script

describe("reloading", function()
  local folder, stow, path

  local function saved(type_name)
    return assert(stow:encode({ x = 1, y = 2, z = 3 }, { type = type_name or "Point" }))
  end

  before_each(function()
    folder = new_folder()
    path = folder:write("game/point.lua", script("Point", "x, y, z"))
    stow = moonstow.new { converters = { folder:path("game/") } }
  end)
  after_each(function()
    folder:remove()
  end)

  it("gives an empty list when nothing changed, even if a file was written again", function()
    folder:write("game/point.lua", script("Point", "x, y, z"))
    assert.are.same({}, stow:reload())
  end)

  it("drops a field that was taken out of the list", function()
    assert.are.equal('{"x":1,"y":2,"z":3}', saved())
    folder:write("game/point.lua", script("Point", "x, z"))
    assert.are.same({ path }, stow:reload())
    assert.are.equal('{"x":1,"z":3}', saved())
  end)

  it("sees each of several edits with one length and one time", function()
    for value, name in ipairs { "x", "y", "z" } do
      lfs.touch(folder:write("game/point.lua", script("Point", name)), 1e9, 1e9)
      assert.are.same({ path }, stow:reload())
      assert.are.equal(('{"%s":%d}'):format(name, value), saved())
    end
  end)

  it("sees every save that renames over the script", function()
    for value, name in ipairs { "x", "y" } do
      assert(os.rename(folder:write("game/point.lua.tmp", script("Point", name)), path))
      assert.are.same({ path }, stow:reload())
      assert.are.equal(('{"%s":%d}'):format(name, value), saved())
    end
  end)

  it("sees added and deleted scripts, and uncovers what they shadowed", function()
    local camera = folder:write("game/new/camera.lua", script("Camera", "x"))
    os.remove(path)
    assert.are.same({ camera, path }, stow:reload())
    assert.is_nil(stow:describe("Point"))
    assert.are.equal('{"x":1}', saved("Camera"))
    os.remove(camera)
    assert.are.same({ camera }, stow:reload())
    assert.are.equal("core", stow:describe("Camera").module)
  end)

  it("keeps the old rules whole when a later script raises", function()
    folder:write("game/point.lua", script("Point", "x"))
    local broken = folder:write("game/zone.lua", 'error("halfway")')
    for _ = 1, 2 do
      rules.contains(fails("ScriptError", stow:reload()), "zone.lua:1: halfway")
      assert.are.equal('{"x":1,"y":2,"z":3}', saved())
    end
    folder:write("game/zone.lua", script("Zone", "y"))
    assert.are.same({ path, broken }, stow:reload())
    assert.are.equal('{"x":1}', saved())
  end)

  it("reaches the types that build on an edited one, and refuses to strand them", function()
    folder:write("game/spot.lua", script("Spot", "z", 'extends = "Point"'))
    assert(stow:reload())
    folder:write("game/point.lua", script("Point", "y"))
    assert.are.same({ path }, stow:reload())
    assert.are.equal('{"y":2,"z":3}', saved("Spot"))
    os.remove(path)
    rules.contains(fails("ScriptError", stow:reload()), "spot.lua:1: Spot: it extends 'Point'")
  end)

  it("moves scripts into a module when a module.lua appears", function()
    local declaration = folder:write("game/module.lua", 'return { id = "geometry" }')
    assert.are.same({ declaration }, stow:reload())
    assert.are.equal("geometry", stow:describe("Point").module)
    assert.are.equal("geometry", moonstow.new({ converters = { path } }):describe("Point").module)
  end)

  it("covers the stock converters of `builtin`", function()
    stow = moonstow.new { builtin = folder:path("game") }
    assert.is_nil(stow:describe("Camera"))
    assert.are.equal("core", stow:describe("Point").module)
    folder:write("game/point.lua", script("Point", "z"))
    assert.are.same({ path }, stow:reload())
    assert.are.equal('{"z":3}', saved())
  end)

  it("lets a save that is under way finish with its own rules", function()
    stow:register {
      type = "Pair",
      fields = {
        {
          "first",
          "Point",
          get = function(pair)
            folder:write("game/point.lua", script("Point", "x"))
            assert(stow:reload())
            collectgarbage()
            return pair[1]
          end,
        },
        { "second", "any" },
      },
    }
    local point = {}
    stow:bind("Point", point)
    local pair = { { x = 1, y = 2 }, second = setmetatable({ x = 3, y = 4 }, point) }
    local data = rules.stored(stow, pair, { type = "Pair" })
    assert.are.same({ 2, 4 }, { data.first.y, data.second.y })
    assert.are.equal('{"x":1}', saved())
  end)

  it("adds a mod's folder only if all of it loads, and then watches it", function()
    local mod = folder:write("mod/zone.lua", "return 1")
    fails("FileNotFound", stow:add_converters(folder:path("nowhere")))
    fails("ScriptError", stow:add_converters(folder:path("mod")))
    assert.are.same({}, stow:reload())
    folder:write("mod/zone.lua", script("Zone", "x"))
    assert.are.same({ mod }, stow:add_converters(folder:path("mod")))
    assert.are.same({}, stow:add_converters(folder:path("mod")))
    folder:write("mod/zone.lua", script("Zone", "y"))
    assert.are.same({ mod }, stow:reload())
    assert.are.same({}, stow:describe("Zone").shadows)
  end)

  it("takes a BOM, CRLF and a #! line", function()
    local text = "\239\187\191#!/usr/bin/lua\r\n-- A point.\r\n" .. script("Point", "y") .. "\r\n"
    folder:write("game/point.lua", text)
    assert(stow:reload())
    assert.are.equal('{"y":2}', saved())
    folder:write("game/point.lua", (text:gsub('"int"', '"itn"')))
    assert.are.equal(3, select(2, fails("ScriptError", stow:reload())).line)
  end)

  it("ignores editors' files and links that lead in circles", function()
    for _, name in ipairs { ".#point.lua", "#point.lua#", "point.lua~", ".git/a.lua", "a.txt" } do
      folder:write("game/" .. name, "not Lua")
    end
    lfs.mkdir(folder:path("game/sub"))
    for name, target in pairs { a = ".", b = ".", self = "self", ["sub/up"] = "..", gone = "x" } do
      assert(lfs.link(target, folder:path("game/" .. name), true))
    end
    assert.are.same({}, stow:reload())
  end)

  it("follows nested folders that merely look alike", function()
    local deep = folder:write("game/a/a/a/a/zone.lua", script("Zone", "x"))
    assert.are.same({ deep }, stow:reload())
  end)

  it("keeps a script's globals to itself", function()
    folder:write("game/a.lua", "leaked = moonstow.version return {}")
    folder:write("game/b.lua", "assert(leaked == nil and math.pi) return {}")
    assert(stow:reload())
    assert.is_nil(rawget(_G, "leaked"))
  end)

  it("lets go of the rules that it replaces", function()
    local alive = setmetatable({}, { __mode = "k" })
    rawset(_G, "alive", alive)
    finally(function()
      rawset(_G, "alive", nil)
    end)
    for round = 1, 50 do
      local keys = ("create = function() return { %d, token } end"):format(round)
      local text = "local token = {} alive[token] = true " .. script("Point", "x", keys)
      folder:write("game/point.lua", text)
      assert(stow:reload())
      saved()
    end
    if jit then
      jit.flush() -- compiled traces hold on to the functions they ran
    end
    for _ = 1, 3 do
      collectgarbage()
    end
    assert.is_not_nil(next(alive))
    assert.is_nil(next(alive, (next(alive))))
  end)
end)

describe("poll", function()
  local native = moonstow._require("moonstow.native")
  local real_clock = native.clock
  local now, texts, reads, seconds_a_read, offline, stow

  local files = {
    kind = function(path)
      assert(not offline, "the disk is offline")
      return path == "game" and "directory" or texts[path] and "file"
    end,
    list = function()
      return { "point.lua" }
    end,
    read = function(path)
      now, reads = now + seconds_a_read, reads + 1
      return texts[path]
    end,
  }

  local function poll_later()
    now = now + 0.3
    return stow:poll()
  end

  before_each(function()
    now, reads, seconds_a_read, offline = 0, 0, 0, false
    texts = { ["game/point.lua"] = script("Point", "x") }
    native.clock = function()
      return now
    end
    stow = moonstow.new { converters = { "game" }, host = { files = files } }
  end)
  after_each(function()
    native.clock = real_clock
  end)

  it("gives an empty list between checks, and the changes at the next", function()
    assert.are.same({}, stow:poll())
    texts["game/point.lua"] = script("Point", "y")
    assert.are.same({}, stow:poll())
    assert.are.same({ "game/point.lua" }, poll_later())
    assert.are.same({ "y" }, stow:describe("Point").fields)
    assert.are.same({}, poll_later())
  end)

  it("reports a failure once, and again only after another edit", function()
    for _, text in ipairs { "return 1", "return 2" } do
      texts["game/point.lua"] = text
      fails("ScriptError", poll_later())
      assert.are.same({}, poll_later())
    end
  end)

  it("reports a broken script that is put back, so that the error can be cleared", function()
    texts["game/point.lua"] = "return 1"
    fails("ScriptError", poll_later())
    texts["game/point.lua"] = script("Point", "x")
    assert.are.same({ "game/point.lua" }, poll_later())
    assert.are.same({}, poll_later())
  end)

  it("does not take a file system's failure for deleted scripts", function()
    offline = true
    rules.contains(fails("ScriptError", poll_later()), "the disk is offline")
    assert.are.same({}, poll_later())
    assert.are.same({ "x" }, stow:describe("Point").fields)
  end)

  it("checks less often when checks cost more", function()
    seconds_a_read, reads = 0.001, 0
    local frames = 3600
    for _ = 1, frames do
      now = now + 1 / 60
      stow:poll()
    end
    assert.is_true(reads >= 30 and reads * seconds_a_read / frames < 20e-6)
  end)
end)
