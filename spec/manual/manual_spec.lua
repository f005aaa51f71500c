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
