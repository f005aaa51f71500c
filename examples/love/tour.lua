-- `--tour` plays the sandbox through its own input handlers, checks what happens, and quits.
-- It has a save folder of its own, where it leaves tour.png.
local panel = require "panel"
local sandbox = require "sandbox"

local SCRIPT = "converters/toy.lua"

love.filesystem.setIdentity("moonstow-sandbox-tour")
love.filesystem.remove(SCRIPT)

function love.errorhandler(message)
  io.stderr:write(debug.traceback(tostring(message)), "\n")
  return function()
    return 1 -- the exit status
  end
end

local function wait_until(condition)
  local deadline = love.timer.getTime() + 30
  while not condition() do
    assert(love.timer.getTime() < deadline, "the tour is stuck")
    coroutine.yield()
  end
end

local function click(x, y)
  love.mousepressed(x, y)
  love.mousereleased()
end

local function await_load(game)
  wait_until(function()
    return not game.loading
  end)
end

local function play(game, toys)
  for _ = 1, toys do
    click(game.state.random:random(60, 620), 130)
    for _ = 1, 15 do
      sandbox.update(game.state, 1 / 60)
    end
    coroutine.yield()
  end
end

local function summary(state)
  local lines = {}
  for index, toy in ipairs(state.toys) do
    assert(toy.body:getWorld() == state.world and toy.body:getUserData() == toy)
    lines[index] = ("%.3f %.3f %.3f %g"):format(toy.color.r, toy.body:getTransform())
  end
  return table.concat(lines, "\n")
end

local function save_and_load(game)
  for slot = 1, 3 do
    play(game, 9)
    love.keypressed(tostring(slot))
  end
  love.mousepressed(game.state.toys[#game.state.toys].body:getPosition())
  assert(game.state.hand, "nothing was grabbed")
  love.keypressed("f5")
  local saved = summary(game.state)
  play(game, 5)
  love.keypressed("f9")
  await_load(game)
  assert(game.status == "Loaded quick", game.status)
  assert(summary(game.state) == saved, "the quick load differs from the quick save")
  assert(#panel.rows == 4 and panel.rows[4].image, "a thumbnail is missing")
  click(sandbox.width + 50, sandbox.height - 50)
  await_load(game)
  assert(game.status == "Loaded slot3", game.status)
end

-- A file in the save folder hides the game's own of the same name.
local function edit_script(game)
  local original = assert(love.filesystem.read(SCRIPT))
  assert(love.filesystem.createDirectory("converters"))
  assert(love.filesystem.write(SCRIPT, (original:gsub('{ "color", "Color" },', ""))))
  wait_until(function()
    return game.status == "Reloaded " .. SCRIPT
  end)
  love.keypressed("f9")
  await_load(game)
  assert(game.state.toys[#game.state.toys].color.r == 0.55, "the colour was still loaded")
  assert(love.filesystem.remove(SCRIPT))
  wait_until(function()
    return game.status == "Reloaded " .. SCRIPT
  end)
  assert(love.filesystem.write(SCRIPT, (original:gsub('"Color"', '"Colour"'))))
  wait_until(function()
    return game.script_error
  end)
  love.keypressed("f9")
  await_load(game)
  assert(game.status == "Loaded quick", game.status)
end

local function take_picture()
  local picture
  love.graphics.captureScreenshot(function(image)
    picture = image
  end)
  wait_until(function()
    return picture
  end)
  picture:encode("png", "tour.png")
end

return function(game)
  return coroutine.wrap(function()
    save_and_load(game)
    edit_script(game)
    take_picture()
    print(("The tour is over: see %s/tour.png"):format(love.filesystem.getSaveDirectory()))
    game.tour = nil
    love.event.quit()
  end)
end
