local cjson = require "cjson"
local moonstow = require "moonstow"
local new_command = require "spec.support.command"
local rules = require "spec.support.rules"

describe("moonstow schema", function()
  local command = new_command()

  it("prints what stow:schema gives, the same each time", function()
    local path = command.folder:write(
      "game/door.lua",
      [[return {
      type = "Door", was = "Gate", version = 2, migrations = { print }, removed = "lock",
      fields = {
        { "width", "int", was = { "w", inches = print }, default = 1 },
        { "states", "list", of = "enum", values = { Shut = 0 } } } }]]
    )
    local out = command:run(0, "schema game")
    assert.are.same({
      module = "dev",
      form = "fields",
      component = true,
      was = { "Gate" },
      removed = { "lock" },
      versions = { Door = { version = 2, migrations = { 1 } } },
      fields = {
        width = { kind = "int", was = { "w" }, converts = { "inches" }, default = true },
        states = { kind = "list", of = { kind = "enum", values = { Shut = 0 } } },
      },
    }, cjson.decode(out).types.Door)
    local schema = moonstow.new({ converters = path }):schema()
    assert.are.equal(moonstow.json.encode(schema, { pretty = true }) .. "\n", out)
    assert.are.same(cjson.decode(out), command:json(0, "schema game"))
    assert.is_true(out:find('"Camera": {', 1, true) < out:find('"Door": {', 1, true))
  end)

  it("lists a mod's patch of a class that only the game declares", function()
    command.folder:write("m/module.lua", 'return { id = "m" }')
    command.folder:write("m/a.lua", 'return { patch = "Player", fields = { { "pet", "Pet" } } }')
    local player = command:json(0, "schema --sandbox m").types.Player
    assert.are.same({ m = { fields = { pet = { kind = "Pet" } } } }, player.patches)
    command.folder:write("m/b.lua", 'return { type = "m.Wand", extends = "Item" }')
    rules.contains(select(2, command:run(1, "schema --sandbox m")), "m.Wand extends 'Item'")
    command.folder:write("m/b.lua", "os.exit(3)")
    assert.are.equal("m", command:json(1, "schema --sandbox m").error.module)
  end)
end)

describe("moonstow breaking", function()
  local command = new_command()

  local function rules_broken(old, new)
    for name, keys in pairs { old = old, new = new } do
      local text = keys:find("^return") and keys or ('return { type = "T", %s }'):format(keys)
      local stow = moonstow.new { converters = command.folder:write(name .. ".lua", text) }
      command.folder:write(name .. ".json", moonstow.json.encode(stow:schema()))
    end
    local status, out = command:shell("moonstow breaking old.json new.json --json")
    local found = {}
    for i, one in ipairs(cjson.decode(out).breaking) do
      found[i] = one.rule
    end
    assert.are.equal(found[1] and 1 or 0, status)
    return table.concat(found, " ")
  end

  local HP = 'fields = { { "hp", "int" } }'
  local function enum(options)
    return ('fields = { { "e", "list", of = "enum", %s } }'):format(options)
  end

  for name, case in pairs {
    ["a new field"] = { HP, 'fields = { { "hp", "int" }, { "xp", "int" } }', "" },
    ["a renamed field"] = { HP, 'fields = { { "health", "int" } }', "field" },
    ["a renamed field with was"] = { HP, 'fields = { { "health", "int", was = "hp" } }', "" },
    ["a lost was"] = { 'fields = { { "hp", "int", was = "life" } }', HP, "field" },
    ["a lost was function"] = { 'fields = { { "hp", "int", was = { hp = print } } }', HP, "field" },
    ["a second renaming"] = {
      'fields = { { "hp", "int", was = "life" } }',
      'fields = { { "health", "int", was = { "hp", "life" } } }',
      "",
    },
    ["a removed field"] = { HP, 'fields = {}, removed = "hp"', "" },
    ["a wider kind"] = { HP, 'fields = { { "hp", "double" } }', "" },
    ["a narrower kind"] = { HP, 'fields = { { "hp", "uint" } }', "kind" },
    ["a converted kind"] = { HP, 'fields = { { "hp", "bool", was = { hp = print } } }', "" },
    ["a lost optional"] = { 'fields = { { "hp", "int", optional = true } }', HP, "optional" },
    ["a migration"] = { HP, "fields = {}, version = 2, migrations = { print }", "" },
    ["a missing migration"] = { HP, HP .. ", version = 3, migrations = { print }", "migration" },
    ["a dropped migration"] = {
      HP .. ", version = 2, migrations = { print }",
      HP .. ", version = 2",
      "migration",
    },
    ["a lower version"] = { HP .. ", version = 2", HP, "version" },
    ["a lost value"] = { enum "values = { A = 0 }", enum "values = { B = 0 }", "value" },
    ["aliases"] = { enum "values = { A = 0 }", enum "values = { B = 0 }, aliases = { A = 0 }", "" },
    ["a lost alias"] = {
      enum "values = { B = 0 }, aliases = { A = 0 }",
      enum "values = { B = 0 }",
      "value",
    },
    ["another number"] = {
      enum "values = { A = 0 }, as_number = true",
      enum "values = { A = 1 }",
      "value",
    },
    ["functions for fields"] = { HP, "write = print, read = print", "form" },
    ["opening a type"] = { HP, "open = true", "" },
    ["a new skip"] = { "open = true", 'open = true, skip = "hp"', "field" },
    ["a lost create"] = { HP .. ", create = print", HP, "component" },
    ["a renamed type"] = { HP, 'return { type = "U", ' .. HP .. " }", "type" },
    ["a renamed type with was"] = {
      HP .. ", version = 2",
      'return { type = "U", was = "T", version = 2, ' .. HP .. " }",
      "",
    },
    ["a lost patch"] = { 'return { patch = "Light", ' .. HP .. " }", "return {}", "field" },
  } do
    it("judges " .. name, function()
      assert.are.equal(case[3], rules_broken(case[1], case[2]))
    end)
  end

  it("tells a person where and why", function()
    rules_broken(HP, "fields = {}")
    rules.contains(command:run(1, "breaking old.json new.json"), "T.hp: nothing reads it")
    assert.are.equal("no breaking changes\n", (command:run(0, "breaking old.json old.json")))
  end)

  it("refuses a file that is not a schema, with the place", function()
    command.folder:write(
      "a.json",
      '{"schema":1,"types":{"T":{"form":"fields","fields":{"x":{"kind":3}}}}}'
    )
    rules.contains(select(2, command:run(2, "breaking a.json a.json")), "$.types.T.fields.x.kind")
    local huge = '{"T":{"form":"open","versions":{"T":{"version":1e300}}}}'
    command.folder:write("a.json", '{"schema":1,"types":' .. huge .. "}")
    rules.contains(select(2, command:run(2, "breaking a.json a.json")), "expected a version")
    command.folder:write("a.json", '{"schema":2}')
    assert.are.equal("VersionTooNew", command:json(1, "breaking a.json a.json").error.code)
  end)
end)

describe("moonstow converters", function()
  local command = new_command()

  it("exits with 1 if two modules define one type", function()
    for _, id in ipairs { "a", "b" } do
      command.folder:write("mods/" .. id .. "/module.lua", ("return { id = %q }"):format(id))
      command.folder:write("mods/" .. id .. "/mana.lua", rules.script("Mana", id))
    end
    rules.contains(select(2, command:run(1, "converters mods")), "'a' and 'b' both define it")
  end)
end)

describe("moonstow inspect", function()
  local command = new_command()

  it("names the folded path and the module that take the room", function()
    local new_brain = rules.class(command.stow, "smart.Brain")
    local npcs, by_id, path = {}, {}, {}
    for i = 1, 200 do
      path[i] = i
    end
    for i = 1, 20 do
      local steps = moonstow.json.decode(moonstow.json.encode(path))
      npcs[i] = { hp = i, ai = new_brain { debug_path = steps, inner = new_brain() } }
      by_id["n" .. i] = { note = ("x"):rep(50) }
    end
    command:save("a", { world = { npcs = npcs, by_id = by_id } })
    local sizes = command:json(0, "inspect a.save").sizes
    local bytes = 20 * #moonstow.json.encode(path)
    assert.are.same(
      { name = "$.world.npcs[*].ai.debug_path", count = 20, bytes = bytes },
      sizes.paths[1]
    )
    assert.are.same({ "smart", 20 }, { sizes.modules[1].name, sizes.modules[1].count })
    rules.contains(command:run(0, "inspect a.save"), "$.world.by_id[*].note")
  end)
end)
