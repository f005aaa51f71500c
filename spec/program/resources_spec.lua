local libraries = require "spec.support.class_libraries"
local moonstow = require "moonstow"
local support = require "spec.support.program"

local program, resources

before_each(function()
  program = support.new()
  resources = program.resources
end)

local function holding(value)
  return function()
    return value
  end
end

describe("a resource", function()
  it("keeps its name when a reload gives that name to another", function()
    local old, new = {}, {}
    assert(resources:add("Bat", old) and resources:add("Bat", new) and resources:add("Alias", new))
    assert.same({ "Bat", "Bat" }, { resources:name_of(old), resources:name_of(new) })
    assert.is_true(resources:find("Bat") == new and resources:find("Alias") == new)
  end)

  it("needs a name and an identity", function()
    assert.matches("expected a name, found an empty string", select(2, resources:add("", {})))
    assert.matches("'n': expected a table.*found number", select(2, resources:add("n", 1)))
  end)
end)

describe("a scan", function()
  it("names by the first shortest path of keys, and finds by any", function()
    local image, class, hidden = {}, {}, {}
    local root = { z = image, b = image, a = { image }, get = holding(hidden) }
    root.a.root, root.object = root, setmetatable({}, class)
    assert.equal(7, resources:scan("G", root))
    assert.equal("G.b", resources:name_of(image))
    assert.equal("G.get^value", resources:name_of(hidden))
    assert.equal("G.object<metatable>", resources:name_of(class))
    root.z, root.a = nil, nil
    for _, name in ipairs { "G.b", "G.z", "G.a[1]", "G.a.root.a.root.b" } do
      assert.equal(image, resources:find(name))
    end
    for _, name in ipairs { "", "Gb", "G.", "G.c", "G.b.c", "G[", "G[nan]", 'G["\\999"]', 1 } do
      assert.is_nil(resources:find(name))
    end
  end)

  it("prefers members to upvalues, which may hold a random pick", function()
    local tile = {}
    assert(resources:scan("G", { a = holding(tile), frames = { { tile } } }))
    assert.equal("G.frames[1][1]", resources:name_of(tile))
    assert.equal(tile, resources:find("G.a^value"))
  end)

  it("spells any key", function()
    for key, name in pairs {
      [true] = "G[true]",
      [false] = "G[false]",
      [-3] = "G[-3]",
      [2 ^ 53] = "G[9007199254740992]",
      [0.1] = "G[0.10000000000000001]",
      [math.huge] = "G[inf]",
      ["1"] = 'G["1"]',
      ['a."]\0\255'] = 'G["a.\\034]\\000\\255"]',
    } do
      local value = {}
      assert(resources:scan("G", { [key] = value }))
      assert.equal(name, resources:name_of(value))
      assert.equal(value, resources:find(name))
    end
  end)

  it("leaves exceptions alone, by whatever path", function()
    local cache, log = { {} }, { {} }
    local root = { cache = cache, log = log, other = { cache, log } }
    assert.equal(2, resources:scan("G", root, { except = { "cache", log } }))
    assert.matches("did you mean 'except'", select(2, resources:scan("G", {}, { exept = {} })))
  end)

  it("stays out of what anchors store, but not out of an imitated middleclass", function()
    local class = libraries.middleclass()
    local hero, score = class:allocate(), {}
    hero.bag = { {} }
    local get, twin = holding(score), { bag = hero.bag }
    assert(program.anchors:add("hero", hero))
    assert(program.anchors:add("score", get, { only = { "value" } }))
    assert(resources:scan("G", { hero = hero, get = get, twin = twin, Hero = class }))
    for _, state in ipairs { hero, hero.bag[1], get, score } do
      assert.is_nil(resources:name_of(state))
    end
    assert.equal("G.Hero", resources:name_of(class))
  end)

  it("stays out of weak tables and moonstow's own objects", function()
    local stow, kept = moonstow.new(), {}
    local root = { moonstow, stow, stow:scene(), stow:history(), stow:slots(), moonstow.json.null }
    root.weak = setmetatable({ kept }, { __mode = "v" })
    root.list = moonstow.json.array()
    assert.equal(3, resources:scan("G", root)) -- the list, the weak table and its metatable
    assert.equal("G.list", resources:name_of(root.list))
  end)

  it("stays out of what the engine calls state", function()
    local component = { {} }
    local own = support.new({
      state = function()
        return { [component] = true }
      end,
    }).resources
    assert.equal(1, own:scan("G", { component }))
  end)

  it("replaces the last of its prefix, whose values stay saveable", function()
    local old, new = holding(1), holding(2)
    assert(resources:scan("G", { update = old }) and resources:scan("G", { update = new }))
    assert.equal("G.update", resources:name_of(old))
    assert.equal(new, resources:find("G.update"))
  end)

  it("follows a chain of any length", function()
    local last = {}
    local first = last
    for _ = 1, 20000 do
      first = { first }
    end
    assert.equal(20001, resources:scan("G", first))
    assert.equal(last, resources:find(resources:name_of(last)))
  end)
end)

describe("the way to the OS", function()
  local function closed_values()
    local closed = { _G, package.loaded, load, require, dofile, string.dump, setmetatable }
    for _, library in ipairs { os, io, debug, package, jit and require "ffi" } do
      closed[#closed + 1] = library
      for _, member in pairs(library) do
        closed[#closed + 1] = type(member) ~= "string" and type(member) ~= "boolean" and member
          or nil
      end
    end
    return closed
  end

  it("has no name under any alias, from a scan or by hand", function()
    local closed = closed_values()
    local root = { globals = _G, aliases = closed, wrapped = holding(os.remove) }
    assert(resources:scan("G", root))
    for index, value in ipairs(closed) do
      assert.is_nil(resources:name_of(value))
      assert.is_nil(resources:find(("G.aliases[%d]"):format(index)))
      assert.is_nil((resources:add("mine", value)))
    end
    for _, path in ipairs { "", ".os", ".os.exit", "._G", ".package.loaded.io", ".package" } do
      assert.is_nil(resources:find("G.globals" .. path))
    end
    assert.is_nil(resources:find("G.wrapped^value"))
    assert.equal(math.floor, resources:find("G.globals.math.floor"))
    assert.equal(
      libraries,
      resources:find('G.globals.package.loaded["spec.support.class_libraries"]')
    )
  end)

  it("is not handed over by a table, a file or an unknown C library", function()
    local file = assert(io.tmpfile())
    finally(function()
      file:close()
    end)
    local module = setmetatable({ update = holding(1) }, { __index = _G })
    local root = {
      module = module,
      heir = setmetatable({}, { __index = module }),
      sandbox = { os = os, run = holding(2) },
      callable = { __call = os.remove, run = holding(3) },
      library = { remove = require("lfs").rmdir, lines = io.lines("README.md") },
      file = file,
      c_function = jit and require("ffi").cast("int (*)(int)", 0),
    }
    assert(resources:scan("G", root))
    for _, value in pairs(root) do
      assert.is_nil(resources:name_of(value))
    end
    assert.is_nil(resources:name_of(getmetatable(module)))
    assert.is_nil(resources:name_of(root.library.lines))
    assert.equal("G.module.update", resources:name_of(module.update))
  end)
end)

describe("what has changed since a scan", function()
  it("leaves out a table that has lost its place, and lists no object as a member", function()
    local stow, game = moonstow.new(), { pressed = {}, playing = {} }
    stow:resources("G", game)
    game.pressed.space, game.playing[{}] = true, true
    game.pressed = {}
    local changes = stow:check {}
    assert.same({ 2, "G.pressed" }, { #changes, changes[1].path })
    assert.matches("stow:anchor(name, G.playing) before", changes[2].message, 1, true)
  end)

  it("is listed once, with the call that would save it", function()
    local score, lives = 0, 3
    local game = { options = { volume = 1, odd = 0 / 0 }, hero = { hp = 1 } }
    function game.add()
      score, lives = score + 1, lives - 1
    end
    function game.show()
      return score, lives
    end
    local stow = moonstow.new()
    stow:anchor("lives", game.show, { only = { "lives" } })
    stow:anchor("hero", game.hero)
    stow:resources("G", game)
    assert.same({}, stow:check {})

    game.add()
    game.hero.hp, game.options.volume, game.options.muted = 0, nil, true
    local changes = stow:check {}
    assert.equal(2, #changes)
    assert.same(
      { "changed", "G.add^score", 1 },
      { changes[1].kind, changes[1].path, changes[1].count }
    )
    assert.matches("resources_spec.lua:%d+", changes[1].message)
    assert.matches('only = { "muted", "volume" }', changes[2].message, 1, true)
  end)
end)
