local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local graphics, stow = love.graphics, moonstow.new()

local function copy(object)
  local loaded, report = assert(stow:decode(assert(stow:encode { object })))
  return loaded[1], report
end

-- Fills each slice with other translucent colours.
local function paint(canvas, slices, seed)
  local key = canvas:getTextureType() == "cube" and "face" or "layer"
  graphics.push("all")
  graphics.setBlendMode("replace", "premultiplied")
  for slice = 1, slices or 1 do
    graphics.setCanvas { { canvas, [key] = slice } }
    for step = 1, 6 do
      graphics.setColor(step / 7, slice / 7, seed or 0.3, 1 - step / 6)
      graphics.circle("fill", step, step * 0.7, 8 - step)
    end
  end
  graphics.pop()
  return canvas
end

local function pixels_of(canvas, slice)
  return canvas:newImageData(slice or 1):getString()
end

describe("a LÖVE Quad", function()
  it("keeps its rectangle, its texture's size and its layer, and stays shared", function()
    local quad = graphics.newQuad(0.1, 2, 16, 32, 3, 128, 256)
    local loaded = copy { quad, quad }
    assert.are.equal(loaded[1], loaded[2])
    assert.are.same({ 0.1, 2, 16, 32 }, { loaded[1]:getViewport() })
    assert.are.same({ 3, 128, 256 }, { loaded[1]:getLayer(), loaded[1]:getTextureDimensions() })
  end)

  it("refuses a short viewport", function()
    fails("FieldMapFailed", stow:decode('{"viewport":[1,2]}', { type = "love.Quad" }))
  end)
end)

describe("a LÖVE Canvas", function()
  it("keeps its pixels in every format that LÖVE can read back", function()
    local tried = 0
    for format, is_supported in pairs(graphics.getCanvasFormats(true)) do
      if is_supported and not format:find("depth") and not format:find("stencil") then
        local canvas = paint(graphics.newCanvas(9, 7, { format = format }))
        assert.are.equal(canvas:getFormat(), copy(canvas):getFormat())
        assert.is_true(pixels_of(canvas) == pixels_of((copy(canvas))), format)
        tried = tried + 1
      end
    end
    assert.is_true(tried > 5)
  end)

  it("keeps its slices and settings", function()
    for _, case in ipairs {
      { 1, { type = "2d", dpiscale = 1.5 } },
      { 1, { type = "2d", msaa = 4 } },
      { 1, { type = "2d", mipmaps = "manual" } },
      { 3, { type = "array", mipmaps = "auto" } },
      { 2, { type = "volume" } },
      { 6, { type = "cube" } },
    } do
      local canvas = paint(graphics.newCanvas(9, 9, case[1], case[2]), case[1])
      canvas:setFilter("nearest", "linear")
      canvas:setWrap("repeat", "mirroredrepeat")
      local loaded = copy(canvas)
      assert.are.equal(stow:encode(canvas), stow:encode(loaded))
      assert.are.same({ canvas:getWrap() }, { loaded:getWrap() })
      assert.is_true(pixels_of(canvas, case[1]) == pixels_of(loaded, case[1]))
    end
  end)

  it("is saved and loaded in the middle of drawing, which goes on as it was", function()
    local canvas = paint(graphics.newCanvas(9, 7))
    graphics.push("all")
    graphics.setCanvas(canvas)
    graphics.setColor(1, 0, 0, 0.5)
    graphics.setScissor(0, 0, 2, 2)
    graphics.translate(3, 4)
    local loaded = copy(canvas)
    local state =
      { graphics.getCanvas(), select(4, graphics.getColor()), graphics.transformPoint(0, 0) }
    graphics.pop()
    assert.are.same({ canvas, 0.5, 3, 4 }, state)
    assert.are.equal(pixels_of(canvas), pixels_of(loaded))
  end)

  it("is filled in place, and rolls back", function()
    local live, saved = paint(graphics.newCanvas(9, 7)), paint(graphics.newCanvas(9, 7), 1, 0.9)
    local before, target = pixels_of(live), { a = live }
    local text = stow:encode { a = saved, z = love.math.newTransform() }
    fails("FieldMapFailed", stow:decode_into(target, (text:gsub('"matrix":%[', '%0"bad",'))))
    assert.is_true(target.a == live and pixels_of(live) == before)
    assert(stow:decode_into(live, stow:encode(saved)))
    assert.are.equal(pixels_of(saved), pixels_of(live))
  end)

  it("is refused if its pixels cannot be read, or are not of its size", function()
    local depth = graphics.newCanvas(2, 2, { format = "depth16" })
    assert.matches(
      "%$%.depth.*Canvas",
      (fails("SerializationFailed", stow:encode { depth = depth }))
    )
    local text = stow:encode { graphics.newCanvas(3, 2) }
    text = text:gsub('"width":3', '"width":9000')
    fails("FieldMapFailed", stow:decode(text))
  end)
end)

describe("a LÖVE SpriteBatch", function()
  it("is made from its texture, with its settings", function()
    local texture = paint(graphics.newCanvas(9, 7))
    local batch = graphics.newSpriteBatch(texture, 20)
    batch:add(1, 1)
    batch:add(2, 2)
    batch:setColor(1, 0, 1, 1)
    batch:setDrawRange(2, 1)
    local loaded, report = copy { batch = batch, texture = texture }
    assert.are.equal(loaded.texture, loaded.batch:getTexture())
    assert.are.same({ 2, 20 }, { loaded.batch:getCount(), loaded.batch:getBufferSize() })
    assert.are.same({ 1, 0, 1, 1 }, { loaded.batch:getColor() })
    assert.are.same({ 2, 1 }, { loaded.batch:getDrawRange() })
    assert.are.same({}, report.warnings)
  end)

  it("draws the same sprites, however they were placed and coloured", function()
    local function picture(batch)
      local canvas = graphics.newCanvas(200, 200)
      canvas:renderTo(function()
        graphics.draw(batch)
      end)
      return pixels_of(canvas)
    end
    local batch = graphics.newSpriteBatch(paint(graphics.newCanvas(9, 7)))
    for index = 1, 300 do
      local quad = graphics.newQuad(index % 3, index % 2, 4 + index % 3, 5, 9, 7)
      batch:setColor(index / 300, 1, 0.3, 1 - index / 600)
      batch:add(quad, index * 37 % 200, index * 11 % 200, index % 4 * 0.4, index % 2 * 4 - 2, 1.5)
    end
    batch:set(7, 0, 0, 0, 0, 0)
    assert.is_true(picture(batch) == picture(copy((copy(batch)))))
    assert.is_true(picture(batch) ~= picture(graphics.newSpriteBatch(batch:getTexture())))
  end)

  it("from a file that lacks its sprites has room for them, and a warning", function()
    local batch = graphics.newSpriteBatch(graphics.newCanvas(9, 7))
    batch:add(1, 1)
    local loaded, report =
      assert(stow:decode((stow:encode({ batch }):gsub('"sprites":"[^"]*",', ""))))
    assert.are.equal(1, loaded[1]:getCount())
    assert.matches("sprites", report.warnings[1])
  end)

  it("that is live and still fits keeps its sprites", function()
    local texture = graphics.newCanvas(9, 7)
    local batch = graphics.newSpriteBatch(texture)
    batch:add(1, 1)
    local state = { batch = batch, texture = texture }
    local text = assert(stow:encode(state))
    assert.are.equal(batch, assert(stow:decode_into(state, text)).batch)
    batch:add(2, 2)
    assert.are.equal(1, assert(stow:decode_into(state, text)).batch:getCount())
    assert.are.same({ 2, texture }, { batch:getCount(), state.batch:getTexture() })
  end)

  it("cannot ask for more memory than the limit", function()
    local text = stow:encode { graphics.newSpriteBatch(graphics.newCanvas(1, 1), 20) }
    fails("LimitExceeded", stow:decode((text:gsub('"count":0', '"count":1000000000'))))
  end)
end)
