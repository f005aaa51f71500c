local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_files = require "spec.support.memory_files"
local new_mods = require "spec.support.mods"
local rules = require "spec.support.rules"

local script = rules.script

describe("a sandboxed module", function()
  local mods = new_mods()

  local function runs(body, sandbox)
    return mods:add("m", { ["a.lua"] = body .. " return {}" }, sandbox)
  end

  local function rejected(part, ...)
    local message, details = fails("ScriptError", ...)
    rules.contains(message, part)
    assert.are.equal("m", details.module)
    return details
  end

  it("sees nothing that leads to files, code or the game", function()
    assert(runs [[
      for name in ("io os debug package ffi jit load loadstring dofile loadfile getfenv setfenv \
          collectgarbage newproxy module print describe"):gmatch("%w+") do
        assert(_G[name] == nil, name)
      end
      assert(not (string.dump or ("").dump or math.randomseed or moonstow.new or moonstow._require))
      assert(not getmetatable("") and not getmetatable(moonstow.Vector2()))
      assert(not getmetatable(moonstow.json.array()))
      assert(not pcall(require, "os") and not pcall(require, "moonstow"))]])
  end)

  it("changes only its own copies", function()
    local sort, encode = table.sort, moonstow.json.encode
    assert(runs [[
      table.sort, string.upper, moonstow.json.encode, leaked = nil, nil, nil, true
      function string.twice(text) return text .. text end
      assert(("a"):twice():upper() == "AA")]])
    assert.are.same({ sort, encode }, { table.sort, moonstow.json.encode })
    assert.is_nil(rawget(_G, "leaked") or ("").twice)
    assert(mods:add("n", { ["a.lua"] = "assert(table.sort and not leaked) return {}" }))
  end)

  it("gets the globals that the game lends it", function()
    local Item = { weight = 3 }
    Item.__index = Item
    local made = {}
    assert(runs("made[1] = setmetatable({}, Item)", { globals = { Item = Item, made = made } }))
    assert.are.equal(Item, getmetatable(made[1]))
    local thief = { ["a.lua"] = script("n.T", "x", "metatable = Item") }
    rules.contains(fails("ScriptError", mods:add("n", thief, { globals = { Item = Item } })), "own")
  end)

  it("has no __gc, even if it adds one later", function()
    rejected("__gc", runs "setmetatable({}, { __gc = function() end })")
    local log = {}
    local body = "local mt = {} setmetatable({}, mt) function mt.__gc() log[1] = true end"
    assert(runs(body, { globals = { log = log } }))
    collectgarbage()
    assert.are.same({}, log)
  end)

  it("can use classes, pcall and coroutines", function()
    assert(runs [[
      local Base = { __eq = function(a, b) return a.x == b.x end }
      function Base.__tostring() return "b" end
      Base.__index = Base
      function Base:double() return self.x * 2 end
      local Derived = setmetatable({}, Base)
      Derived.__index = Derived
      local one = setmetatable({ x = 2 }, Derived)
      assert(one:double() == 4 and one.double == Base.double and getmetatable(one) == Derived)
      assert(setmetatable({ x = 1 }, Base) == setmetatable({ x = 1 }, Base))
      assert(tostring(Derived) == "b")
      assert(select(2, xpcall(function() error("a", 0) end, string.upper)) == "A")
      local Late = { size = 1 }
      local early = setmetatable({}, Late)
      Late.__index = Late
      assert(early.size == 1)
      local sum = 0
      local function count() for i = 1, 3 do coroutine.yield(i) end end
      for n in coroutine.wrap(count) do sum = sum + n end
      assert(sum == 6)]])
  end)

  it("gets a ctx without the host, and no hold on the game's metatables", function()
    assert(mods:add("m", {
      ["a.lua"] = [[return { type = "m.T",
        write = function(object, ctx)
          assert(not (ctx.host or ctx.session or ctx.compiler or getmetatable(ctx)))
          assert(not getmetatable(object) and not pcall(setmetatable, object, nil))
          ctx.limits.depth = 1
          return { at = ctx:write(object.at, "Vector2") }
        end,
        read = function(data, _, ctx)
          ctx:warn("noted")
          assert(not pcall(coroutine.wrap(function() ctx:get(data, "at", "Vector2") end)))
          return { at = ctx:get(data, "at", "Vector2"), strict = ctx.strict }
        end }]],
    }))
    local stow, at = mods.stow, moonstow.Vector2(1, 2)
    local text = assert(stow:encode(setmetatable({ at = at }, {}), { type = "m.T" }))
    local loaded, report = stow:decode(text, { type = "m.T" })
    assert.are.same({ at = at, strict = true }, loaded)
    rules.contains(report.warnings[1], "noted")
    local _, details = fails("FieldMapFailed", stow:decode('{"at":3}', { type = "m.T" }))
    assert.are.equal("$.at", details.path)
    assert.are_not.equal(1, stow.limits.depth)
  end)

  it("is named in what its functions raise, and the load changes nothing", function()
    assert(mods:add("m", {
      ["a.lua"] = [[return { type = "m.T", write = function() return {} end,
        read = function() error("no luck") end }]],
    }))
    local state = { gold = 1 }
    local message =
      fails("FieldMapFailed", mods.stow:decode_into(state, '{"gold":2,"t":{"$type":"m.T"}}'))
    assert.matches("module 'm': .*a.lua:2: no luck", message)
    assert.are.same({ gold = 1 }, state)
  end)

  it("cannot change an error on its way through the library", function()
    assert(mods:add("m", {
      ["a.lua"] = [[
        local function make() return {} end
        local function read(data, _, ctx)
          local _, raised = pcall(ctx.get, ctx, data, "x", "m.New")
          if type(raised) == "table" then raised.message = {} end
          error(raised, 0)
        end
        return {
          { type = "m.New", version = 2, migrations = { error }, create = make, fields = {} },
          { type = "m.T", write = make, read = read },
        }]],
    }))
    local message = fails("MigrationFailed", mods.stow:decode('{"x":{}}', { type = "m.T" }))
    rules.contains(message, "cannot migrate m.New")
  end)

  it("cannot name the program's values in a migration", function()
    local secret, shared = {}, {}
    mods.stow:resource("secret", secret)
    mods.stow:resource('sha"red', shared)
    assert(mods:add("m", {
      ["a.lua"] = [[
        local function make() return {} end
        local function step(data)
          data.x = data.name and { ["$resource"] = data.name } or data.old
          data.name, data.old = nil, nil
          return data
        end
        local function read(data, _, ctx) return ctx:get(data, "inner", "m.T") end
        local fields = { { "x", "any" } }
        return {
          { type = "m.T", version = 2, migrations = { step }, create = make, fields = fields },
          { type = "m.Outer", write = make, read = read },
        }]],
    }))
    for name, text in pairs {
      ["m.T"] = '{"name":"secret"}',
      ["m.Outer"] = '{"inner":{"name":"secret"}}',
    } do
      local message, details = fails("MigrationFailed", mods.stow:decode(text, { type = name }))
      rules.contains(message, "secret")
      assert.are.equal("m", details.module)
    end
    local moved = assert(mods.stow:decode([[{"old":{"$resource":"sha\"red"}}]], { type = "m.T" }))
    assert.are.equal(shared, moved.x)
  end)

  it("has a field list with no function of ours in it", function()
    assert(mods:add("m", { ["a.lua"] = script("m.T", "x") }))
    local field = mods:definition("m.T").fields[1]
    assert.is_nil(field.get or field.set)
  end)

  it("defines only its own types", function()
    for _, text in ipairs {
      script("Camera", "x"),
      script("m.other.T", "x"),
      script("m.T", "x", 'was = "Player"'),
      script("m.T", "x", 'subclasses = { "Player" }'),
    } do
      rejected("are named 'm.<Name>'", mods:add("m", { ["a.lua"] = text }))
    end
    rejected("'match'", mods:add("m", { ["a.lua"] = script("m.T", "x", "match = type") }))
  end)

  it("cannot pass its objects off as the game's", function()
    local made = {}
    assert(runs('made[1] = setmetatable({}, { __name = "Camera" })', { globals = { made = made } }))
    assert.is_nil(mods.stow:describe(made[1]))
  end)

  it("cannot pass its objects off as those of a module whose id starts with its own", function()
    assert(mods:add("m.extra", { ["a.lua"] = script("m.extra.T", "x") }))
    local made = {}
    local body = 'made[1] = setmetatable({}, { __name = "m.extra.T" })'
    assert(runs(body, { globals = { made = made } }))
    assert.is_nil(mods.stow:describe(made[1]))
  end)

  it("needs a module.lua with an id that is free", function()
    local path = mods.folder:write("bare/a.lua", "return {}")
    for _, wrong in ipairs { path, mods.folder:path("bare") } do
      rules.contains(
        fails("ScriptError", mods.stow:add_converters(wrong, { sandbox = true })),
        "module.lua"
      )
    end
    assert(mods:add("m", {}))
    for _, id in ipairs { "m", "core", "ugui" } do
      local files = { ["module.lua"] = ("return { id = %q }"):format(id) }
      rules.contains(fails("ScriptError", mods:add("other", files)), "another module has the id")
    end
    fails("ScriptError", mods:trust("other", { ["module.lua"] = 'return { id = "m" }' }))
  end)

  it("is never also trusted", function()
    assert(mods:add("m", {}))
    fails("InvalidArgument", mods.stow:add_converters(mods.folder:path("m")))
    fails("InvalidArgument", mods.stow:add_converters(mods.folder.root .. "/."))
  end)

  it("requires its own files, and no others", function()
    mods.folder:write("secret.lua", "return 1")
    assert(mods:add("m", {
      ["a_names.lua"] = 'return { field = "mana" }',
      ["lib/late/init.lua"] = "return 7",
      ["b.lua"] = [[
        for _, name in ipairs { "../secret", "...secret", "/etc/passwd", "b" } do
          assert(not pcall(require, name), name)
        end
        assert(require "a_names" == require "a_names")
        return { type = "m.T", fields = {
          { require("a_names").field, "int", get = function() return require "lib.late" end } } }]],
    }))
    assert.are.equal('{"mana":7}', mods.stow:encode({}, { type = "m.T" }))
    mods:write("m", { ["a_names.lua"] = 'return { field = "rage" }' })
    assert.are.same({ mods.folder:path("m/a_names.lua") }, mods.stow:reload())
    assert.are.equal('{"rage":7}', mods.stow:encode({}, { type = "m.T" }))
  end)

  it("loads what it saves if its script is in Latin-1", function()
    local source =
      'return { type = "m.X", fields = { { "e", "enum", values = { ["\233"] = 1 } } } }'
    assert(mods:add("m", { ["a.lua"] = source }))
    local text = assert(mods.stow:encode({ e = "\233" }, { type = "m.X" }))
    assert.are.same({ e = "\233" }, (mods.stow:decode_into({}, text, { type = "m.X" })))
  end)

  it("is read as editors save it, but never as bytecode", function()
    assert(mods:add("n", { ["a.lua"] = "\239\187\191-- hi\r\n" .. script("n.T", "x") .. "\r\n" }))
    rejected("bytecode", mods:add("m", { ["a.lua"] = string.dump(function() end) }))
    rejected("UTF-16", mods:add("m", { ["a.lua"] = "\255\254r\0" }))
    assert.are.equal(2, rejected("a.lua:2: ", mods:add("m", { ["a.lua"] = "\nreturn {" })).line)
  end)

  it("derives from the game's class, and stands where that is wanted", function()
    local stow = mods.stow
    rules.class(stow, "Item", { fields = { { "weight", "int" } } })
    rules.class(stow, "Bag", { fields = { { "items", "list", of = "Item" } } })
    assert(
      mods:add("m", { ["a.lua"] = script("m.Wand", "charges", 'extends = "Item", metatable = {}') })
    )
    local text = '{"items":[{"$type":"m.Wand","weight":1,"charges":2}]}'
    local bag = assert(stow:decode(text, { type = "Bag" }))
    assert.are.equal(text, stow:encode(bag))
    mods:write("m", { ["b.lua"] = "return {}" })
    assert(stow:reload())
    assert.are.equal(text, stow:encode(bag))
  end)

  describe("that fails", function()
    it("when added leaves nothing behind, and can be added once mended", function()
      rejected(
        "oops",
        mods:add("m", { ["a.lua"] = script("m.T", "x"), ["b.lua"] = "error 'oops'" })
      )
      assert.is_nil(mods.stow:describe("m.T"))
      assert.are.same({}, mods.stow:reload())
      assert(mods:add("m", { ["b.lua"] = "return {}" }))
    end)

    it("before it has an id is known by its folder", function()
      rejected("module.lua:1", mods:add("m", { ["module.lua"] = "return {" }))
    end)

    it("because it cannot be read does not stop the others", function()
      local files, disk = new_files()
      local read, locked = files.read, nil
      function files.read(path)
        return path ~= locked and read(path) or nil, "locked"
      end
      local stow = moonstow.new { host = { files = files } }
      for _, id in ipairs { "m", "n" } do
        disk[id .. "/module.lua"] = ("return { id = %q }"):format(id)
        assert(stow:add_converters(id, { sandbox = true }))
      end
      locked, disk["n/a.lua"] = "m/module.lua", script("n.T", "x")
      rejected("cannot be read", stow:reload())
      assert.is_not_nil(stow:describe("n.T"))
    end)

    it("on a reload keeps its old rules, while all other edits apply", function()
      local stow = mods.stow
      assert(mods:add("m", { ["a.lua"] = script("m.T", "old") }))
      assert(mods:add("n", { ["a.lua"] = script("n.T", "old") }))
      assert(mods:trust("game", { ["a.lua"] = script("Door", "old") }))
      mods:write("m", { ["module.lua"] = "return {" })
      mods:write("n", { ["a.lua"] = script("n.T", "new") })
      mods:write("game", { ["a.lua"] = script("Door", "new") })
      rejected("module.lua:1", stow:poll())
      for name, field in pairs { ["m.T"] = "old", ["n.T"] = "new", Door = "new" } do
        assert.are.same({ field }, stow:describe(name).fields)
      end
      assert(mods:add("o", { ["a.lua"] = script("o.T", "x") }))
      rejected("module.lua:1", stow:reload())
      mods:write("m", { ["a.lua"] = script("m.T", "new") })
      assert(stow:reload())
      assert.are.same({ "new" }, stow:describe("m.T").fields)
    end)

    it("through a change to the game does not stop that change", function()
      local stow = mods.stow
      rules.class(stow, "Item", { fields = {} })
      assert(mods:add("m", { ["a.lua"] = script("m.Wand", "charges", 'extends = "Item"') }))
      rules.class(stow, "Item")
      rules.contains(fails("TypeUnavailable", stow:encode({}, { type = "m.Wand" })), "is open")
      assert(mods:add("n", {}))
    end)
  end)
end)
