-- Takes over the game's loop. `love GAME save` plays, saves in mid-action and plays on;
-- `love GAME load` loads and plays the same frames. Each leaves a screenshot, named after its role.
local FRAMES_BEFORE, FRAMES_AFTER = 700, 240

local frame = 0

-- Runs to and fro, jumps and sprays, by the number of the frame alone.
local function is_down(key)
  local keys = config.keys
  return key == (frame % 200 < 110 and keys.right or keys.left)
    or (key == keys.shoot and frame % 60 < 45)
end

local function draw()
  love.graphics.origin()
  love.graphics.clear()
  love.draw()
end

local function play(first, last)
  for number = first, last do
    frame = number
    if frame % 70 == 0 then
      love.keypressed(config.keys.jump)
    end
    love.update(1 / 60)
    if frame >= FRAMES_BEFORE then -- a frame is lit by what the last one drew
      draw()
    end
  end
end

local function screenshot(name)
  love.graphics.captureScreenshot(function(image)
    image:encode("png", name .. ".png")
  end)
  love.graphics.present()
end

function love.errorhandler(message)
  print(debug.traceback(tostring(message)))
  os.exit(1)
end

function love.run()
  local role = arg[2] -- any but "save" loads
  love.keyboard.isDown = is_down
  math.randomseed(role == "save" and 1 or 2)
  love.load {}
  require "quick_save"
  if role == "save" then
    level = 2
    ingame.enter()
    play(1, FRAMES_BEFORE)
    assert(ingame_state == INGAME_ACTIVE and map.enemies[1] and map.humans[1], "no action")
    draw()
    screenshot "saved"
    quick_save()
  else
    quick_load()
  end
  play(FRAMES_BEFORE + 1, FRAMES_BEFORE + FRAMES_AFTER)
  screenshot(role)
  assert(role ~= "patched" or PATCHED and #NO_CASUALTIES_MESSAGES[1] == 1, "the patch was undone")
  return function()
    return 0
  end
end
