-- A Canvas is stored as its settings, and an ImageData for each of its slices.
if not (love.graphics and love.image) or love.getVersion() >= 12 then
  return {}
end

local graphics = love.graphics

-- Runs `action` with no canvas active and nothing else set, and leaves the game's state as it was.
-- An engine may have wrapped `reset` to empty a stack of its own, so this sets each piece.
local function with_clean_state(action, ...)
  graphics.push("all")
  for name in ("Canvas Shader Scissor StencilTest ColorMask DepthMode"):gmatch "%a+" do
    graphics["set" .. name]()
  end
  graphics.setWireframe(false)
  graphics.setColor(1, 1, 1, 1)
  graphics.origin()
  local succeeded, result = pcall(action, ...)
  graphics.pop()
  return succeeded and result or error(result, 0)
end

local function slice_count(canvas)
  return canvas:getTextureType() == "cube" and 6 or canvas:getLayerCount() * canvas:getDepth()
end

-- What a canvas is made with. The names in `settings` are those of newCanvas.
local function form_of(canvas)
  local settings = {
    type = canvas:getTextureType(),
    format = canvas:getFormat(),
    dpiscale = canvas:getDPIScale(),
    msaa = canvas:getMSAA(),
    mipmaps = canvas:getMipmapMode(),
  }
  return { width = canvas:getWidth(), height = canvas:getHeight(), settings = settings }
end

local function read_slices(canvas)
  local slices = {}
  for slice = 1, slice_count(canvas) do
    slices[slice] = canvas:newImageData(slice)
  end
  return slices
end

local function write(canvas, ctx)
  if not canvas:isReadable() or canvas:getFormat():find("depth") then
    return nil, "the pixels of this Canvas cannot be read; name it with stow:resource"
  end
  local data = form_of(canvas)
  data.filter, data.wrap = { canvas:getFilter() }, { canvas:getWrap() }
  data.mipmapFilter = canvas:getMipmapFilter() and { canvas:getMipmapFilter() }
  data.slices = ctx:write(with_clean_state(read_slices, canvas), { "list", of = "love.ImageData" })
  return data
end

-- Drawing to an sRGB canvas encodes each colour, and the stored pixels are encoded already.
local DECODE_SRGB = [[
vec4 effect(vec4 color, Image image, vec2 place, vec2 screen) {
  return gammaToLinearPrecise(Texel(image, place));
}]]

local function draw_slices(canvas, slices)
  local is_layered = canvas:getTextureType() == "array" or canvas:getTextureType() == "volume"
  graphics.setBlendMode("replace", "premultiplied")
  graphics.setShader(canvas:getFormat() == "srgba8" and graphics.newShader(DECODE_SRGB) or nil)
  for slice, pixels in ipairs(slices) do
    local image = graphics.newImage(pixels, { linear = true })
    image:setFilter("nearest", "nearest")
    graphics.setCanvas { { canvas, [is_layered and "layer" or "face"] = slice } }
    local scale_x = canvas:getWidth() / pixels:getWidth()
    graphics.draw(image, 0, 0, 0, scale_x, canvas:getHeight() / pixels:getHeight())
    graphics.setCanvas()
    image:release()
  end
  if canvas:getMipmapMode() == "manual" then
    canvas:generateMipmaps()
  end
  return canvas
end

-- Another machine may give fewer samples than were asked for, so those are not compared.
local function has_form(canvas, width, height, settings, count)
  local form = form_of(canvas)
  for name, value in pairs(settings) do
    if name ~= "msaa" and form.settings[name] ~= value then
      return false
    end
  end
  return form.width == width and form.height == height and slice_count(canvas) == count
end

-- Checked before the canvas is made, so that a small file cannot ask for a huge one.
local function pixels_fit(slices, width, height, scale)
  for _, pixels in ipairs(slices) do
    local off_x, off_y = pixels:getWidth() - width * scale, pixels:getHeight() - height * scale
    if math.abs(off_x) >= 1 or math.abs(off_y) >= 1 then
      return false
    end
  end
  return #slices > 0
end

local SAMPLING = { filter = "setFilter", wrap = "setWrap", mipmapFilter = "setMipmapFilter" }

local function read(data, live, ctx)
  local width, height = ctx:get(data, "width", "uint", 0), ctx:get(data, "height", "uint", 0)
  local settings = ctx:get(data, "settings", { "map", of = "any" }) or {}
  local slices = ctx:get(data, "slices", { "list", of = "love.ImageData" }) or {}
  if not pixels_fit(slices, width, height, settings.dpiscale or 1) then
    return nil, ("a Canvas of %d x %d needs 'slices' of that size"):format(width, height)
  end
  local canvas = live and has_form(live, width, height, settings, #slices) and live
    or graphics.newCanvas(width, height, #slices, settings)
  for name, setter in pairs(SAMPLING) do
    canvas[setter](canvas, unpack(ctx:get(data, name, { "list", of = "any" }) or {}))
  end
  return with_clean_state(draw_slices, canvas, slices)
end

---@type moonstow.Converter
return { type = "love.Canvas", metatable = debug.getregistry().Canvas, write = write, read = read }
