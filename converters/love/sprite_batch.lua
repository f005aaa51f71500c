-- LÖVE has no call that reads a batch's sprites back, but a shader is shown their vertices. So the
-- batch is drawn with one that turns each sprite into a row of pixels: x, y, u and v of three of
-- its corners as 32-bit floats, and its colour. Those bytes are what is stored.
if not love.graphics then
  return {}
end

local ffi = require "ffi"

local graphics = love.graphics

local NUMBERS = { "list", of = "double" }
local BYTES_PER_SPRITE = 80 -- in LÖVE's own buffer
local STORED_PIXELS, CELL, ACROSS = 13, 16, 64

-- Each corner passes its numbers on in varyings of its own, as 16-bit halves. Those survive being
-- interpolated, since dividing by the corner's weight and rounding gives them back.
local READER = [[
#pragma language glsl3
varying highp vec4 weights, highs[3], lows[3], tint;
varying highp vec2 cell;

#ifdef VERTEX
vec4 position(mat4 projection, vec4 vertex) {
  int sprite = love_VertexID / 4, corner = love_VertexID - 4 * sprite;
  uvec4 bits = floatBitsToUint(vec4(vertex.xy, VertexTexCoord.xy));
  weights = vec4(equal(ivec4(corner), ivec4(0, 1, 2, 3)));
  for (int i = 0; i < 3; i++) {
    highs[i] = weights[i] * vec4(bits >> 16u);
    lows[i] = weights[i] * vec4(bits & 65535u);
  }
  tint = VertexColor;
  cell = vec2(corner == 2 ? 32.0 : 0.0, corner == 1 ? 2.0 : 0.0);
  vec2 origin = vec2(16 * (sprite - 64 * (sprite / 64)), sprite / 64);
  return projection * vec4(origin + (corner == 3 ? vec2(32.0, 0.0) : cell), 0.0, 1.0);
}
#endif

#ifdef PIXEL
vec4 effect(vec4 color, Image image, vec2 place, vec2 screen) {
  int pixel = int(cell.x), corner = pixel / 4, part = pixel - 4 * corner;
  if (cell.y > 1.0 || pixel > 12) discard;
  if (pixel == 12) return tint;
  vec2 halves = floor(vec2(lows[corner][part], highs[corner][part]) / weights[corner] + 0.5);
  vec2 upper = floor(halves / 256.0);
  return vec4(halves.x - 256.0 * upper.x, upper.x, halves.y - 256.0 * upper.y, upper.y) / 255.0;
}
#endif
]]

local reader

local function draw_vertices(batch, canvas)
  for _, name in ipairs { "Scissor", "StencilTest", "ColorMask", "DepthMode" } do
    graphics["set" .. name]()
  end
  reader = reader or graphics.newShader(READER)
  graphics.setCanvas(canvas)
  graphics.setShader(reader)
  graphics.setWireframe(false)
  graphics.setBlendMode("replace", "premultiplied")
  graphics.origin()
  graphics.draw(batch)
end

-- Nil for an array texture, and where the graphics card has no GLSL 3.
local function read_sprites(batch)
  local count, range = batch:getCount(), { batch:getDrawRange() }
  if count == 0 then
    return ""
  end
  local settings = { format = "rgba8", dpiscale = 1 }
  local canvas = graphics.newCanvas(CELL * ACROSS, math.ceil(count / ACROSS), settings)
  batch:setDrawRange()
  graphics.push("all")
  local is_drawn = pcall(draw_vertices, batch, canvas)
  graphics.setCanvas()
  local pixels = is_drawn and love.image and canvas:newImageData():getString() or ""
  graphics.pop()
  batch:setDrawRange(unpack(range))
  canvas:release()
  local sprites = {}
  for index = 1, pixels ~= "" and count or 0 do
    local at = 4 * CELL * (index - 1)
    sprites[index] = pixels:sub(at + 1, at + 4 * STORED_PIXELS)
  end
  return pixels and table.concat(sprites) or nil
end

local function write(batch, ctx)
  return {
    texture = batch:getTexture(),
    bufferSize = batch:getBufferSize(),
    count = batch:getCount(),
    sprites = ctx:write(read_sprites(batch), "bytes"),
    color = batch:getColor() and { batch:getColor() },
    drawRange = batch:getDrawRange() and { batch:getDrawRange() },
  }
end

-- The size of a texture in which a span of its coordinates is one pixel.
local function size_for(span)
  return span == 0 and 1e30 or 1 / span
end

-- Each sprite is a quad of one pixel, stretched to its corners. LÖVE cuts a colour down to a byte.
local function add_sprites(batch, sprites, has_colors)
  local quad, transform = graphics.newQuad(0, 0, 1, 1, 1, 1), love.math.newTransform()
  local corners = ffi.new "float[12]"
  for at = 1, #sprites, 4 * STORED_PIXELS do
    ffi.copy(corners, sprites:sub(at, at + 47), 48)
    local x, y, u, v = corners[0], corners[1], corners[2], corners[3]
    local width, height = size_for(corners[10] - u), size_for(corners[7] - v)
    quad:setViewport(u * width, v * height, 1, 1, width, height)
    -- stylua: ignore
    transform:setMatrix(
      corners[8] - x, corners[4] - x, 0, x,
      corners[9] - y, corners[5] - y, 0, y,
      0, 0, 1, 0,
      0, 0, 0, 1
    )
    if has_colors then
      local r, g, b, a = sprites:byte(at + 48, at + 51)
      batch:setColor((r + 0.25) / 255, (g + 0.25) / 255, (b + 0.25) / 255, (a + 0.25) / 255)
    end
    batch:add(quad, transform)
  end
end

-- With no sprites in the file, a batch gets as many that are invisible, so that the indices which
-- the game holds stay valid for `set`. A live one that has as many keeps its own.
local function read(data, live, ctx)
  local texture, count = ctx:get(data, "texture", "any"), ctx:get(data, "count", "uint", 0)
  local size = math.max(ctx:get(data, "bufferSize", "uint", 1000), count)
  local color, sprites = ctx:get(data, "color", NUMBERS), ctx:get(data, "sprites", "bytes")
  if not texture then
    return live, "a SpriteBatch needs the member 'texture'"
  elseif size * BYTES_PER_SPRITE > ctx.limits.bytes then
    local message = ("a SpriteBatch of %d sprites is larger than limits.bytes"):format(size)
    return nil, message, { code = "LimitExceeded" }
  elseif sprites and #sprites ~= 4 * STORED_PIXELS * count then
    return nil, ("'sprites' does not hold %d sprites"):format(count)
  elseif not sprites and count > 0 then
    ctx:warn("the save does not hold the sprites of this SpriteBatch; set or add them again")
  end
  local fits = live
    and (ctx:is_named(live) or live:getTexture() == texture and live:getCount() == count)
  local batch = fits and live or graphics.newSpriteBatch(texture, size)
  batch:setTexture(texture)
  if sprites or batch:getCount() ~= count then
    batch:clear()
    add_sprites(batch, sprites or "", color ~= nil)
  end
  for _ = batch:getCount() + 1, count do
    batch:add(0, 0, 0, 0, 0)
  end
  if color or batch:getColor() then
    batch:setColor(unpack(color or {}))
  end
  batch:setDrawRange(unpack(ctx:get(data, "drawRange", NUMBERS) or {}))
  return batch
end

local metatable = debug.getregistry().SpriteBatch

---@type moonstow.Converter
return { type = "love.SpriteBatch", metatable = metatable, write = write, read = read }
