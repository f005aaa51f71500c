local moonstow = require "moonstow"
local new_runs = require "spec.support.runs"

local graphics, runs = love.graphics, nil

local function start(main)
  runs = new_runs { ["main.lua"] = main }
  return runs:start()
end

after_each(function()
  runs = runs and runs:remove()
  graphics.reset()
end)

local function picture(drawable)
  local canvas = graphics.newCanvas(32, 32)
  canvas:renderTo(function()
    graphics.draw(drawable)
  end)
  return canvas:newImageData():getString()
end

local function dot(red)
  local pixels = love.image.newImageData(2, 2)
  pixels:setPixel(1, 0, red, 0, 1, 1)
  return graphics.newImage(pixels)
end

-- Saves, and calls `check` after a load in that run, once `disturb` has run, and in another.
local function in_both(game, disturb, check)
  assert(game:save "quick")
  disturb()
  for _ = 1, 2 do
    local _, report = assert(game:load "quick")
    assert.are.same({}, report.warnings)
    check()
    graphics.reset()
    game = runs:start()
  end
end

describe("a whole game in LÖVE", function()
  it(
    "has closures that hold the methods of LÖVE's objects, but none that writes a file",
    function()
      local game, G = start [[
      function wrap(object, method) return function() return method(object) end end
    ]]
      local body = love.physics.newBody(love.physics.newWorld(), 30, 0)
      G.get_x = G.wrap(body, body.getX)
      assert.is_nil((game.stow:encode { love.image.newImageData(1, 1).encode }))
      in_both(game, function()
        G.get_x = nil
      end, function()
        assert.are.equal(30, G.get_x())
      end)
    end
  )

  it("may have a global called `debug`", function()
    local library = debug
    finally(function()
      rawset(_G, "debug", library)
    end)
    local game, G = start "debug = false"
    G.debug = true
    local is_resumed = game:save "quick" and game:load "quick" and G.debug
    G.debug = library
    assert.is_true(is_resumed)
  end)

  it("has the assets that play has made, with what was set on them", function()
    local game, G = start ""
    G.image, G.font = dot(1), graphics.newFont(20)
    G.image:setFilter "nearest"
    G.font:setLineHeight(2)
    G.text = graphics.newText(G.font, "a")
    G.text:add("b", 10, 0)
    G.shader = graphics.newShader [[uniform vec4 tint;
      vec4 effect(vec4 color, Image image, vec2 place, vec2 screen) { return tint; }]]
    G.shader:send("tint", { 0, 1, 0, 1 })
    local image, text = picture(G.image), picture(G.text)
    in_both(game, function()
      G.text:clear()
    end, function()
      assert.is_true(picture(G.image) == image and picture(G.text) == text)
      assert.are.same({ "nearest", 2 }, { G.image:getFilter(), G.font:getLineHeight() })
      assert.are.equal(G.font, G.text:getFont())
      graphics.setShader(G.shader)
      assert.are.equal("\0\255\0\255", picture(G.image):sub(1, 4))
    end)
  end)

  it("refills the objects that were made at start-up", function()
    local game, G = start [[
      sheet = love.graphics.newCanvas(4, 4)
      sheet:renderTo(function() love.graphics.clear(1, 0, 0, 1) end)
      batch, still = love.graphics.newSpriteBatch(sheet), love.graphics.newSpriteBatch(sheet)
      still:add(3, 3)
      quad, dice = love.graphics.newQuad(0, 0, 1, 1, 4, 4), love.math.newRandomGenerator(1)
      mesh, pixels = love.graphics.newMesh(3), love.image.newImageData(1, 1)
    ]]
    G.batch:add(8, 8)
    G.dice:random()
    G.mesh:setVertex(2, 5, 6)
    local batch, still, state = picture(G.batch), picture(G.still), G.dice:getState()
    in_both(game, function()
      G.batch:add(20, 20)
      G.still:clear()
      G.quad:setViewport(1, 1, 2, 2)
      G.pixels:setPixel(0, 0, 1, 1, 1, 1)
      G.dice:random()
    end, function()
      assert.is_true(picture(G.batch) == batch and picture(G.still) == still)
      assert.are.same({ 0, 0, 1, 1 }, { G.quad:getViewport() })
      assert.are.same(
        { state, 5, 0 },
        { G.dice:getState(), G.mesh:getVertex(2), (G.pixels:getPixel(0, 0)) }
      )
    end)
  end)

  it("has the graphics state, and rolls the same dice", function()
    local game, G = start "fonts = { love.graphics.newFont(9), love.graphics.newFont(30) }"
    graphics.setBackgroundColor(0.25, 0.5, 1)
    graphics.setFont(G.fonts[2])
    local roll
    in_both(game, function()
      roll = love.math.random()
      graphics.setBackgroundColor(0, 0, 0)
      graphics.setLineWidth(9)
      graphics.setFont(G.fonts[1])
    end, function()
      assert.are.same({ 0.25, 0.5, 1, 1 }, { graphics.getBackgroundColor() })
      assert.is_true(graphics.getFont() == G.fonts[2] and graphics.getLineWidth() == 1)
      assert.are.equal(roll, love.math.random())
    end)
  end)

  it("builds its World anew, and destroys the one that it replaces", function()
    local game, G = start [[
      world = love.physics.newWorld(0, 100)
      local ball = love.physics.newBody(world, 0, 0, "dynamic")
      function height() return ball:getY(), ball:getWorld() == world end
    ]]
    G.world:update(0.5)
    local old, y = G.world, G.height()
    in_both(game, function()
      G.world:update(0.5)
    end, function()
      assert.are.same({ y, true }, { G.height() })
      assert.is_true(old:isDestroyed() and not G.world:isDestroyed())
    end)
  end)

  it("is failed by no sound", function()
    local new_source = love.audio.newSource
    local game, G = start "beep = love.audio.newSource(love.sound.newSoundData(800))"
    love.filesystem.write(
      "hum.wav",
      "RIFF\100\0\0\0WAVEfmt \16\0\0\0\1\0\1\0\64\31\0\0\64\31\0\0\1\0\8\0data\64\0\0\0"
        .. ("\128"):rep(64)
    )
    G.step, G.hum = G.beep:clone(), love.audio.newSource("hum.wav", "static")
    G.made = new_source(love.sound.newSoundData(400))
    G.step:setVolume(0.5)
    G.held = { G.beep }
    assert(game:save "quick")
    love.filesystem.remove "hum.wav"
    runs:write { ["main.lua"] = "" }
    game, G = runs:start()
    local _, report = assert(game:load "quick")
    assert.is_true(
      G.step:getVolume() == 0.5 and G.hum:typeOf "Source" and G.held[1]:typeOf "Source"
    )
    assert.matches("silent", table.concat(report.warnings))
  end)

  it("leaves no key down because it was down at the save", function()
    local is_down = love.keyboard.isDown
    finally(function()
      love.keyboard.isDown, love.keyreleased = is_down, nil
    end)
    local game, G = start "down = {} function love.keyreleased(key) down[key] = nil end"
    G.down.left, G.down.up = true, true
    function love.keyboard.isDown(key)
      return G.down[key]
    end
    assert(game:save "quick")
    function love.keyboard.isDown(key)
      return key == "up"
    end
    assert(game:load "quick")
    assert.are.same({ up = true }, G.down)
  end)

  it("tells images of one size apart when an update reorders them", function()
    local MAIN = [[
      images = {}
      for at, red in ipairs { %s } do
        local pixels = love.image.newImageData(2, 2)
        pixels:setPixel(1, 0, red, 0, 1, 1)
        images[at] = love.graphics.newImage(pixels)
      end
    ]]
    local game, G = start(MAIN:format "0, 0.5, 1")
    G.shown = G.images[1]
    assert(game:save "quick")
    runs:write { ["main.lua"] = MAIN:format "1, 0, 0.5" }
    game, G = runs:start()
    assert(game:load "quick")
    assert.are.equal(G.images[2], G.shown)
  end)
end)

describe("a game that uses anchors in LÖVE", function()
  it(
    "has the scanned objects that its state reaches refilled, or their holders repointed",
    function()
      local game = {
        state = {},
        dice = love.math.newRandomGenerator(1),
        world = love.physics.newWorld(0, 100),
      }
      game.ball = love.physics.newBody(game.world, 0, 0, "dynamic")
      local stow = moonstow.new()
      stow:anchor("state", game.state)
      stow:resources("G", game)
      game.state.dice, game.state.ball = game.dice, game.ball
      game.world:update(0.5)
      local text, y = assert(stow:encode(stow:anchors())), game.ball:getY()
      local roll = game.dice:random()
      game.world:update(0.5)
      assert(stow:decode(text))
      assert.are.same({ roll, y }, { game.dice:random(), game.ball:getY() })
      assert.is_true(game.ball == game.state.ball and game.ball:getWorld() == game.world)
    end
  )

  it("saves a Canvas in an engine whose own `reset` empties a stack", function()
    local reset = graphics.reset
    finally(function()
      graphics.reset = reset
    end)
    graphics.reset = error
    local stow = moonstow.new()
    assert.are.equal(
      4,
      assert(stow:decode((assert(stow:encode { graphics.newCanvas(4, 4) }))))[1]:getWidth()
    )
  end)

  it("gives no name to a function of LÖVE's that reads or writes a file", function()
    local stow = moonstow.new()
    stow:resources("love", love)
    assert(stow:decode '{"$resource":"love.joystick.getJoysticks"}')
    for name in
      ([[
        joystick.saveGamepadMappings joystick.loadGamepadMappings graphics.captureScreenshot
      ]]):gmatch "%S+"
    do
      assert.is_nil((stow:decode(('{"$resource":"love.%s"}'):format(name))))
    end
  end)
end)
