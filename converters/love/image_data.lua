-- The pixels travel as a Texture2D, so as a PNG. The formats that PNG lacks keep their exact bytes
-- in one with as many to a pixel, and rgba32f takes two of its pixels for each.
if not love.image then
  return {}
end

local CARRIERS = { [1] = "R8", [2] = "R16", [4] = "RGBA32", [8] = "RGBA64", [16] = "RGBA64" }

local function stretch(format)
  return format == "rgba32f" and 2 or 1
end

local function write(image, ctx)
  local format, width, height = image:getFormat(), image:getDimensions()
  local carrier = CARRIERS[image:getSize() / (width * height)]
  local texture = moonstow.Texture2D(width * stretch(format), height, carrier, image:getString())
  return { format = format, texture = ctx:write(texture, "Texture2D") }
end

local function has_shape_of(image, other)
  return image:getFormat() == other:getFormat()
    and image:getWidth() == other:getWidth()
    and image:getHeight() == other:getHeight()
end

local function read(data, live, ctx)
  local format = ctx:get(data, "format", "string", "rgba8")
  local texture = ctx:get(data, "texture", "Texture2D")
  if not texture then
    return live, "a new ImageData needs the member 'texture'"
  end
  local width = texture.width / stretch(format)
  local image = love.image.newImageData(width, texture.height, format, texture.pixels)
  if live and has_shape_of(live, image) then
    live:paste(image, 0, 0)
    return live
  end
  return image
end

---@type moonstow.Converter
return {
  type = "love.ImageData",
  metatable = debug.getregistry().ImageData,
  write = write,
  read = read,
}
