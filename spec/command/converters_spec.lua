local cjson = require "cjson"
local new_command = require "spec.support.command"

describe("moonstow converters", function()
  local command = new_command()

  local function script(type_name, kind)
    return ('return {\n  type = "%s",\n  fields = {\n    { "a", "%s" },\n  },\n}\n'):format(
      type_name,
      kind
    )
  end

  local function find(result, name)
    for _, description in ipairs(result.types) do
      if description.type == name then
        return description
      end
    end
  end

  it("lists the stock converters", function()
    assert.matches("\nSlider +ugui +converters/ugui/", (command:run(0, "converters")))
  end)

  it("shows each winner and what it shadows", function()
    command.folder:write("game/light.lua", script("Light", "int"))
    local rows = "\nLight +dev +game/light.lua\n  shadows +core +converters/core/light.lua\n"
    assert.matches(rows, (command:run(0, "converters game")))
    local light = find(command:json(0, "converters game"), "Light")
    assert.are.same({ { "a" }, "core" }, { light.fields, light.shadows[1].module })
  end)

  it("loads a script with a byte order mark and CRLF, and skips editors' files", function()
    command.folder:write("game/a.lua", "\239\187\191" .. script("A", "int"):gsub("\n", "\r\n"))
    for _, name in ipairs { "a.lua~", ".#a.lua", "#a.lua#", ".a.lua.swp", "a.lua.bak" } do
      command.folder:write("game/" .. name, "not Lua")
    end
    assert.are.equal("game/a.lua", find(command:json(0, "converters game"), "A").script)
  end)

  it("reports a mistake with its place and the right spelling", function()
    command.folder:write("game/a.lua", script("A", "flaot"))
    assert.matches("game/a.lua:4.*'float'", select(2, command:run(1, "converters game")))
    assert.are.equal("ScriptError", command:json(1, "converters game").error.code)
  end)

  it("finds what a script requires through LUA_PATH, and says so", function()
    command.folder:write("src/player.lua", "return {}")
    command.folder:write(
      "a.lua",
      'return { type = "A", metatable = require "player", fields = {} }'
    )
    local _, err = command:run(1, "converters a.lua")
    assert.matches("a.lua:1: module 'player' not found; add its folder to LUA_PATH\n", err, 1, true)
    assert.are.equal(0, (command:shell("LUA_PATH='src/?.lua;;' moonstow converters a.lua")))
  end)

  it("only warns of a type that the game may declare", function()
    command.folder:write("game/a.lua", script("A", "Inventory"))
    assert.matches("warning.*game/a.lua:4.*Inventory", (command:run(0, "converters game")))
  end)

  it("checks again after each edit, from a broken start too", function()
    command.folder:write("game/a.lua", "return {")
    command.folder:write("mended", script("A", "int"))
    local _, out = command:shell([[
      mkfifo results
      timeout 60 moonstow converters game --watch --json >results &
      exec <results
      read -r line && printf '%s\n' "$line" && mv mended game/a.lua
      read -r line && printf '%s\n' "$line" && rm game/a.lua
      read -r line && printf '%s\n' "$line"
      kill $!]])
    local broken, mended, deleted = out:match("^(.-)\n(.-)\n(.-)\n$")
    assert.are.equal("ScriptError", cjson.decode(broken).error.code)
    assert.are.equal("game/a.lua", find(cjson.decode(mended), "A").script)
    assert.is_nil(find(cjson.decode(deleted), "A"))
  end)
end)
