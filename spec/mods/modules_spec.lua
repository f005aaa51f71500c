local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_mods = require "spec.support.mods"
local rules = require "spec.support.rules"
local unnoted = require "spec.support.unnoted"

local script = rules.script

local function patch(type_name, names, keys)
  return (script(type_name, names, keys):gsub("type =", "patch =", 1))
end

describe("a module", function()
  local mods = new_mods()

  local function start(options)
    options = options or {}
    options.converters = { mods.folder.root }
    mods.stow = moonstow.new(options)
    return mods.stow
  end

  it("that is turned off does not run, and takes with it what extends its types", function()
    local spy = "_G.turned_off_ran = true "
    mods:write("bad", {
      ["module.lua"] = 'return { id = "bad", present = function() ' .. spy .. "end }",
      ["a.lua"] = spy .. script("cloud", "rain"),
    })
    mods.folder:write("storm.lua", script("Storm", "wind", 'extends = "cloud"'))
    local stow = start { modules = { bad = false } }
    assert.is_nil(rawget(_G, "turned_off_ran"))
    rules.contains(fails("TypeUnavailable", stow:encode({}, { type = "Storm" })), "'bad'")
  end)

  it("can extend the game's class, or its script with write and read", function()
    mods:write("m", {
      ["a.lua"] = script("Wand", "charges", 'extends = "Item"'),
      ["b.lua"] = 'return { type = "Trail", extends = "Path" }',
    })
    mods.folder:write(
      "path.lua",
      'return { type = "Path", write = function() return 7 end, read = tostring }'
    )
    local stow = start()
    rules.contains(fails("TypeUnavailable", stow:encode({}, { type = "Wand" })), "extends 'Item'")
    rules.class(stow, "Item", { fields = { { "weight", "int" } } })
    assert.are.same({ "weight", "charges" }, stow:describe("Wand").fields)
    assert.are.equal("7", stow:encode({}, { type = "Trail" }))
  end)

  it("can extend a type under its own name, wherever that is defined", function()
    mods:write("a", {
      ["door.lua"] = script("Door", "rune", 'extends = "Door"'),
      ["hero.lua"] = script("Hero", "mana", 'extends = "Hero"'),
    })
    mods:write("z", { ["door.lua"] = script("Door", "width") })
    local stow = start()
    local new_hero = rules.class(stow, "Hero", { fields = { { "hp", "int" } } })
    assert.are.same({ "width", "rune" }, stow:describe("Door").fields)
    assert.are.same({ hp = 1, mana = 2 }, rules.reloaded(stow, new_hero { hp = 1, mana = 2 }))
  end)

  it("that cannot extend what it names is an error", function()
    rules.class(mods.stow, "Item")
    local message, details =
      fails("ScriptError", mods:trust("m", { ["a.lua"] = script("Wand", "x", 'extends = "Item"') }))
    rules.contains(message, "cannot add fields to Item")
    assert.are.equal("m", details.module)
  end)

  it("that defines another's type fails alone, unless something decides between them", function()
    assert(
      mods:trust("a", { ["mana.lua"] = script("Mana", "a"), ["s.lua"] = script("Slider", "a") })
    )
    local message, details =
      fails("ScriptError", mods:trust("b", { ["mana.lua"] = script("Mana", "b") }))
    rules.contains(message, "b/mana.lua:1: Mana: the modules 'a' and 'b' both define it")
    assert.are.same({ "b", "a" }, { details.module, mods.stow:describe("Mana").module })
    assert.error_matches(start, "both define it")
    assert(mods:trust("b", { ["mana.lua"] = script("Mana", "b", "priority = 1") }))
  end)

  it("may define another's type if it stores all that the other does", function()
    local bundled = "return { type = 'Orb', write = tostring, read = tostring }"
    assert(mods:trust("a", { ["mana.lua"] = script("Mana", "a"), ["orb.lua"] = bundled }))
    assert(mods:trust("b", { ["mana.lua"] = script("Mana", "a, b"), ["orb.lua"] = bundled }))
  end)

  it("whose script makes its own metatable still saves older instances after a reload", function()
    local keys = "metatable = Door, create = function() return setmetatable({}, Door) end"
    mods:write("m", { ["a.lua"] = "local Door = {} " .. script("Door", "width", keys) })
    local stow = start()
    local door = assert(stow:decode('{"width":2}', { type = "Door" }))
    for _, fields in ipairs { "height", "width, height" } do
      mods:write("m", { ["a.lua"] = "local Door = {} " .. script("Door", fields, keys) })
      assert(stow:reload())
    end
    assert.are.equal('{"width":2}', unnoted(stow:encode(door)))
    assert.are.equal(3, assert(stow:decode_into(door, '{"height":3}')).height)
  end)
end)

describe("patches", function()
  local mods = new_mods()

  it("are sorted by module, whatever the order in which they and their type came", function()
    assert(mods:add("zed", { ["a.lua"] = patch("Player", "mana") }))
    rules.class(mods.stow, "Player", { fields = { { "hp", "int" } } })
    assert(mods:trust("abe", { ["a.lua"] = patch("Player", "mana, rage") }))
    mods.stow:register { patch = "Player", fields = { { "luck", "int" } } }
    local described = mods.stow:describe("Player")
    assert.are.same({ "hp" }, described.fields)
    assert.are.same({
      { module = "abe", fields = { "mana", "rage" } },
      { module = "dev", fields = { "luck" } },
      { module = "zed", fields = { "mana" } },
    }, described.patches)
  end)

  it("of one module are joined, by priority and down to derived and renamed types", function()
    rules.class(mods.stow, "Actor", { was = "Mob" })
    rules.class(mods.stow, "Player", { base = "Actor" })
    assert(mods:add("m", {
      ["a.lua"] = 'return { patch = "Player", priority = 1, fields = { { "b", "string" } } }',
      ["b.lua"] = patch("Player", "b, c"),
      ["c.lua"] = patch("Mob", "a", "version = 2"),
    }))
    local found = mods:definition("Player").patches[1]
    assert.are.same({ "a", "b", "c" }, mods.stow:describe("Player").patches[1].fields)
    assert.are.equal("string", found.fields[2].kind)
    assert.are.same(
      { { key = "Actor", module = "m", version = 2, migrations = {} } },
      found.versions
    )
    assert.are.same({ "a" }, mods.stow:describe("Actor").patches[1].fields)
  end)

  it("of a module that is turned off are not there", function()
    local path = mods:write("m", { ["a.lua"] = patch("Camera", "a") })
    assert.is_nil(
      moonstow.new({ converters = path, modules = { m = false } }):describe("Camera").patches
    )
  end)

  it("are checked", function()
    for part, text in pairs {
      ["a.lua:1: patch of Camrea: there is no such type; did you mean 'Camera'?"] = patch(
        "Camrea",
        "a"
      ),
      ["a value type cannot be patched"] = patch("Vector3", "a"),
      ["unknown key 'create'"] = patch("Camera", "a", "create = type"),
      ["a patch needs 'fields'"] = 'return { patch = "Camera" }',
      ["unknown kind 'flaot'"] = 'return { patch = "Camera", fields = { { "a", "flaot" } } }',
      ["already gives Light a 'version'"] = [[
        local p = { patch = "Light", version = 2, fields = {} } return { p, p }]],
    } do
      local message, details = fails("ScriptError", mods:add("m", { ["a.lua"] = text }))
      rules.contains(message, part)
      assert.are.equal("m", details.module)
    end
  end)
end)
