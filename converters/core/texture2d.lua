-- A snapshot of the pixels, as a base64 PNG. Its members depend on each other: no field list.
local member, binding = moonstow.member, moonstow.binding

local Format = {
  Alpha8 = 1,
  RGB24 = 3,
  RGBA32 = 4,
  ARGB32 = 5,
  R16 = 9,
  BGRA32 = 14,
  R8 = 63,
  RGB48 = 73,
  RGBA64 = 74,
}
local FORMAT = { "enum", values = Format }
local UNREADABLE = "the texture is not readable, so its pixels are out of reach"

-- A live format is a number or a name. An unknown one passes, for the PNG codec to refuse.
local function format_name(format)
  for name, number in pairs(Format) do
    if format == number or tostring(format):lower() == name:lower() then
      return name
    end
  end
  return tostring(format)
end

-- A limit keeps its code. Any other complaint of a codec is about this texture.
local function refuse(message, details)
  return nil, message, details and details.code == "LimitExceeded" and details or nil
end

local function is_readable(texture)
  return member(texture, "isReadable") ~= false
end

-- With a binding that reaches pixels, a new texture is the engine's too.
local function is_engines(texture)
  return binding and binding.get_pixels and (not texture or binding.type_of(texture))
end

local function write(texture, ctx)
  if not is_readable(texture) then
    return nil, UNREADABLE
  end
  local format = format_name(member(texture, "format"))
  local width, height = member(texture, "width"), member(texture, "height")
  local pixels = is_engines(texture) and binding.get_pixels(texture) or texture.pixels
  local png, err, details = moonstow.png.encode(pixels, width, height, format, ctx.limits)
  if not png then
    return refuse(err, details)
  end
  return {
    format = format,
    width = ctx:write(width, "int"),
    height = ctx:write(height, "int"),
    data = moonstow.base64.encode(png),
  }
end

local function decode(text, format, limits)
  local png, err, details = moonstow.base64.decode(text)
  if not png then
    return nil, err, details
  end
  return moonstow.png.decode(png, format_name(format), limits)
end

local function read(data, texture, ctx)
  local format = ctx:get(data, "format", FORMAT, member(texture, "format")) or "RGBA32"
  local stated_width, stated_height = ctx:get(data, "width", "int"), ctx:get(data, "height", "int")
  local text = ctx:get(data, "data", "string")
  if not text then
    return texture, "a new texture needs the member 'data'"
  elseif texture and not is_readable(texture) then
    return nil, UNREADABLE
  end
  local pixels, width, height = decode(text, format, ctx.limits)
  if not pixels then
    return refuse(width, height)
  elseif (stated_width or width) ~= width or (stated_height or height) ~= height then
    local message = "the PNG is %dx%d, but width and height say %dx%d"
    return nil, message:format(width, height, stated_width or width, stated_height or height)
  elseif is_engines(texture) then
    return binding.set_pixels(texture, width, height, Format[format_name(format)], pixels)
  elseif not texture then
    return moonstow.Texture2D(width, height, format, pixels)
  end
  texture.format, texture.width, texture.height = format, width, height
  texture.pixels = pixels
  return texture
end

---@type moonstow.Converter
return { type = "Texture2D", write = write, read = read }
