local manual = require "spec.support.manual"
local new_folder = require "spec.support.folder"
local shell = require "spec.support.shell"

local CANNOT_RUN = {
  ["docs/whole-game.md"] = _VERSION == "Lua 5.1" and not jit,
  ["docs/coroutines.md"] = _VERSION == "Lua 5.1" and not jit,
  ["docs/slots.md"] = not require("moonstow")._require("moonstow.native").has_crypto,
}

-- Returns the exit status and errors of a page's examples.
local function run(text)
  local folder, outside = new_folder(), new_folder()
  local program = outside:write("page", manual.program(text, "lua", folder) or "")
  local status, _, errors = shell.run(folder.root, shell.lua() .. " " .. shell.quote(program))
  folder:remove()
  outside:remove()
  return status, errors
end

describe("the manual's read_lua", function()
  local source = manual.read("docs/importing.md"):match "\n(local function read_lua.-\nend)\n"
  local read_lua = (rawget(_G, "loadstring") or load)(source .. " return read_lua")()

  it("reads a bare inf or nan, and a file of assignments", function()
    local data = read_lua "return { best = inf, worst = -inf, none = nan, huge = math.huge }"
    assert.is_true(data.none ~= data.none)
    data.none = nil
    assert.are.same({ best = math.huge, worst = -math.huge, huge = math.huge }, data)
    local assigned = read_lua "\239\187\191Gold = 5\r\nMet = false\r\nBag = { Gold, Met }\r\n"
    assert.are.same({ Gold = 5, Met = false, Bag = { 5, false } }, assigned)
  end)

  it("fails on any other name, on bytecode, and on a file with no data", function()
    assert.matches("'Warrior' is unknown", select(2, pcall(read_lua, "Class = Warrior")))
    assert.matches("'os' is unknown", select(2, pcall(read_lua, "return { os.time() }")))
    assert.matches("bytecode", select(2, pcall(read_lua, string.dump(function() end))))
    assert.matches("no table", select(2, pcall(read_lua, "-- nothing")))
  end)
end)

describe("the demo", function()
  it("shows each value loaded just as it was saved", function()
    local folder = new_folder()
    local command = ("%s examples/demo/main.lua %s"):format(shell.lua(), shell.quote(folder.root))
    local status, out, errors = shell.run(".", command)
    folder:remove()
    assert.are.equal(0, status, errors)
    assert.matches("\nfurnace heat +900 +%S+ +900%s", out)
    local _, rows = out:gsub(
      "\n%l+ %l[%l ]-  +(%S.-)  +%S.-  +(%S[^\r\n]*)",
      function(saved, loaded)
        assert.are.equal(saved, loaded)
      end
    )
    assert.are.equal(10, rows)
  end)
end)

describe("the examples of", function()
  for _, page in ipairs(manual.pages()) do
    local declare = CANNOT_RUN[page] and pending or it
    declare(page, function()
      local status, errors = run(manual.read(page))
      assert.are.equal(0, status, page .. ": " .. errors)
    end)
  end

  it("a page share their locals and files, and fail at the page's own line", function()
    local status, errors = run(table.concat({
      "```lua\nlocal word = 'wrong'\n```",
      "```lua\n-- a/b.lua\nreturn ' answer'\n```",
      "```sh\nnot Lua\n```",
      "```lua\nerror(word .. dofile('a/b.lua'))\n```",
    }, "\n"))
    assert.are.equal(1, status)
    assert.matches("page:12: wrong answer", errors, 1, true)
  end)
end)
