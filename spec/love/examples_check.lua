local manual = require "spec.support.manual"
local new_folder = require "spec.support.folder"
local process = require "spec.love.process"

describe("the sandbox example", function()
  it("plays its tour", function()
    assert.matches("The tour is over", process { "examples/love", "--tour" })
  end)
end)

describe("the LÖVE examples of", function()
  for _, page in ipairs(manual.pages()) do
    local text = manual.read(page)
    if text:find("```lua love", 1, true) then
      it(page, function()
        local game = new_folder()
        finally(function()
          game:remove()
        end)
        local enter = ("require('lfs').chdir(%q) "):format(game.root)
        local program = manual.program(text, "lua love", game)
        game:write("conf.lua", assert(love.filesystem.read("conf.lua")))
        game:write("main.lua", enter .. program .. "print('ran') love.event.quit()")
        assert.matches("ran", process({ game.root }, "XDG_DATA_HOME=" .. game.root))
      end)
    end
  end
end)
