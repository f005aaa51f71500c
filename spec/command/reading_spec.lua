local new_command = require "spec.support.command"

local function utf16(text, order)
  return (order == "%1\0" and "\255\254" or "\254\255") .. text:gsub("(.)", order)
end

local DISGUISES = {
  ["a byte order mark"] = function(text)
    return "\239\187\191" .. text
  end,
  ["CRLF"] = function(text)
    return (text:gsub("\n", "\r\n"))
  end,
  ["tabs"] = function(text)
    return (text:gsub("  ", "\t"))
  end,
  ["UTF-16LE"] = function(text)
    return utf16(text, "%1\0")
  end,
  ["UTF-16BE"] = function(text)
    return utf16(text, "\0%1")
  end,
}

describe("reading a file", function()
  local command = new_command()
  local INDENTED = '{\n  "gold": 100,\n  "items": [\n    "rope"\n  ]\n}\n'

  for name, disguise in pairs(DISGUISES) do
    it("sees through " .. name, function()
      local save = command:save("a", { gold = 100, items = { "rope" } }, { pretty = true })
      command.folder:write("café au lait.save", disguise(save))
      command.folder:write("plain.json", disguise(INDENTED))
      assert.are.equal(INDENTED, (command:run(0, "cat 'café au lait.save'")))
      assert.are.equal(INDENTED, (command:run(0, "cat plain.json")))
      assert.are.equal("café au lait.save: ok\n", (command:run(0, "verify café*")))
    end)
  end

  for _, case in ipairs {
    { '{\n  // gold\n  "a": 1\n}', "comment", "bad.json:2:3" },
    { '{\n  "a": 1,\n}', "trailing comma", "bad.json:2:9" },
    { '{\n  "a": "caf\233"\n}', "UTF-8", "bad.json:2:12" },
    { "", "empty", "bad.json" },
  } do
    it("names the cause and the place: " .. case[2], function()
      command.folder:write("bad.json", case[1])
      for _, call in ipairs { "cat", "inspect", "seal", "diff bad.json" } do
        local out, err = command:run(1, call .. " bad.json")
        assert.are.equal("", out)
        assert.matches(case[2], err, 1, true)
        assert.matches(case[3], err, 1, true)
        assert.matches("the file is not valid JSON", err, 1, true)
        assert.is_nil(err:find("relaxed"))
      end
    end)
  end

  it("calls a broken file a damaged save if it has an envelope", function()
    command.folder:write("cut.save", command:save("a", { gold = 100 }):sub(1, -30))
    assert.matches("the save is damaged", (select(2, command:run(1, "cat cut.save"))), 1, true)
  end)
end)

describe("moonstow cat", function()
  local command = new_command()

  it("keeps the order and the digits of the file", function()
    command.folder:write("a.json", '{"z":9007199254740993,"a":[1.0,{}],"m":[]}')
    local expected = '{\n  "z": 9007199254740993,\n  "a": [\n    1.0,\n    {}\n  ],\n  "m": []\n}\n'
    assert.are.equal(expected, (command:run(0, "cat a.json")))
  end)

  it("inflates, and prints data that is a scalar", function()
    command:save("a", false, { compress = true })
    command:save("b", "text")
    assert.are.equal("false\n", (command:run(0, "cat a.save")))
    assert.are.equal('"text"\n', (command:run(0, "cat b.save")))
    command:run(0, "verify a.save b.save")
  end)

  it("prints an edited save, but says so and fails", function()
    command:save("a", { 100 })
    command:edit("a.save", "%[100%]", "[900]")
    local out, err = command:run(1, "cat a.save")
    assert.are.equal("[\n  900\n]\n", out)
    assert.matches("checksum does not match", err)
  end)
end)

describe("moonstow inspect", function()
  local command = new_command()

  local function new_scene(count)
    local scene = command.stow:scene()
    scene:add("camera", { Transform = {}, Camera = { cullingMask = 12345 } })
    for index = 1, count do
      scene:add("rock" .. index, { Transform = {} })
    end
    return scene
  end

  it("counts a scanned name once for each place, and without its proof", function()
    command.folder:write(
      "names.json",
      '{"$root":[{"$name":"art.door"},{"$meta":{"$name":"game.Bat"}},{"$name":"art.door"},'
        .. '{"$resource":"art.key\\n[1]"}],"$names":["art.door\\n[2]","game.Bat\\n[3]"]}'
    )
    local sizes, counts = command:json(0, "inspect names.json").sizes, {}
    for _, resource in ipairs(sizes.resources) do
      counts[resource.name] = resource.count
    end
    assert.are.same({ ["art.door"] = 2, ["art.key"] = 1, ["game.Bat"] = 1 }, counts)
    assert.are.equal("game.Bat", sizes.metatables[1].name)
  end)

  it("describes a scene, largest parts first", function()
    local bytes = command:save("a", new_scene(1), { version = 4 }, { chapter = 3 })
    local result = command:json(0, "inspect a.save")
    local sizes = result.sizes
    result.sizes = nil
    assert.are.same({
      file = "a.save",
      bytes = #bytes,
      format = 1,
      version = 4,
      type = "Scene",
      meta = { chapter = 3 },
      encoding = "plain",
      checksum = "ok",
    }, result)
    assert.are.equal(#bytes:match('"data":(.*),"checksum"'), sizes.bytes)
    assert.are.same({
      { name = "camera", count = 1, bytes = #'{"Camera":{"cullingMask":12345},"Transform":{}}' },
      { name = "rock1", count = 1, bytes = #'{"Transform":{}}' },
    }, sizes.objects)
    assert.are.same({
      { name = "Camera", count = 1, bytes = #'{"cullingMask":12345}' },
      { name = "Transform", count = 2, bytes = 4 },
    }, sizes.types)
  end)

  it("finds a scene and typed values inside other data", function()
    local spot = require("moonstow").Vector2(1, 2)
    command:save("a", { level = new_scene(1), spot = spot }, { compress = true })
    local sizes = command:json(0, "inspect a.save").sizes
    assert.are.same({ "$.level", "$.spot" }, { sizes.members[1].name, sizes.members[2].name })
    assert.are.equal("camera", sizes.objects[1].name)
    assert.are.equal("Vector2", sizes.types[1].name)
  end)

  it("shows a person the largest ten, or all", function()
    command:save("a", new_scene(11), {}, { chapter = 3 })
    local out = command:run(0, "inspect a.save")
    assert.matches('type      Scene\nmeta      {"chapter":3}\nencoding  plain\n', out, 1, true)
    assert.matches("and 2 more", out)
    assert.is_nil(out:find("rock9"))
    assert.matches("rock9", (command:run(0, "inspect a.save --all")))
  end)

  it("still describes an edited save", function()
    command:save("a", { 100 })
    command:edit("a.save", "%[100%]", "[900]")
    assert.matches("checksum  wrong\ndata      5 bytes", (command:run(1, "inspect a.save")))
  end)

  it("takes JSON that only looks like a scene", function()
    command.folder:write("a.json", '{"$type":"Scene","objects":{"a":[1],"b":null,"c":{"$x":1}}}')
    local result = command:json(0, "inspect a.json")
    assert.are.same(
      { "none", 3, 0 },
      { result.checksum, #result.sizes.objects, #result.sizes.types }
    )
  end)
end)

describe("moonstow verify", function()
  local command = new_command()

  it("gives a line for each file, and the worst status", function()
    command.folder:write("cut.save", command:save("good", { 100 }):sub(1, -20))
    command:save("edited", { 100 })
    command:edit("edited.save", "%[100%]", "[900]")
    command.folder:write("plain.json", "{}")
    local lines = "^cut.save: Corrupt: [^\n]*cut.save:1:%d+%)\n"
      .. "edited.save: Corrupt: [^\n]*moonstow seal[^\n]*\n"
      .. "plain.json: Corrupt: this is plain JSON[^\n]*\ngood.save: ok\n$"
    assert.matches(lines, (command:run(1, "verify cut.save edited.save plain.json good.save")))
    local files = command:json(2, "verify absent good.save").files
    assert.are.equal("FileNotFound", files[1].error.code)
    assert.are.same({ file = "good.save", ok = true, checked = "data" }, files[2])
  end)
end)

describe("moonstow diff", function()
  local command = new_command()

  local function diff(status, old, new)
    command.folder:write("old.json", old)
    command.folder:write("new.json", new)
    return (command:run(status, "diff old.json new.json"))
  end

  it("lists changed, added and removed values by path", function()
    command:save("a", { gold = 100, items = { "map" }, ["odd key"] = { on = false } })
    command:save("b", { gold = 250, items = { "map", "rope" } }, { compress = true })
    local expected = '~ $.gold: 100 -> 250\n+ $.items[2]: "rope"\n- $["odd key"]: {"on":false}\n'
    assert.are.equal(expected, (command:run(1, "diff a.save b.save")))
    local change = command:json(1, "diff a.save b.save").changes[1]
    assert.are.same({ path = "$.gold", old = 100, new = 250 }, change)
  end)

  it("is silent if only the envelope or the order differs", function()
    command:save("a", { a = 1, b = 2 }, { compress = true }, { chapter = 3 })
    command.folder:write("b.json", '{ "b": 2, "a": 1 }')
    assert.are.equal("", (command:run(0, "diff a.save b.json")))
    assert.are.equal('{"changes":[]}\n', (command:run(0, "diff a.save b.json --json")))
  end)

  it("tells apart values that are nearly the same", function()
    assert.are.equal("~ $: [] -> {}\n", diff(1, "[]", "{}"))
    assert.are.equal("~ $[1]: null -> false\n- $[2]: false\n", diff(1, "[null,false]", "[false]"))
    assert.are.equal("~ $: 0.3 -> 0.30000000000000004\n", diff(1, "0.3", "0.30000000000000004"))
    assert.matches("> -0.0\n", diff(1, "0.0", "-0.0"), 1, true)
  end)

  it("cuts a long value between characters", function()
    local expected = '~ $: 1 -> "' .. ("é"):rep(49) .. "... (402 bytes)\n"
    assert.are.equal(expected, diff(1, "1", '"' .. ("é"):rep(200) .. '"'))
  end)
end)
