-- Any bytes are refused, or give pixels that survive being written and read again.
local png = require("moonstow").png

local LIMITS = { pixels = 2 ^ 16 }
local FORMATS = { "Alpha8", "R8", "RGB24", "RGBA32", "ARGB32", "BGRA32", "R16", "RGB48", "RGBA64" }
local PIXEL_SIZES = { 1, 1, 3, 4, 4, 4, 2, 6, 8 }

local CRC_TABLE = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do
    crc = (crc >> 1) ~ (crc & 1) * 0xedb88320
  end
  CRC_TABLE[byte] = crc
end

local function chunk(body)
  local crc = 0xffffffff
  for i = 1, #body do
    crc = (crc >> 8) ~ CRC_TABLE[(crc ~ body:byte(i)) & 255]
  end
  return string.pack(">I4", #body - 4) .. body .. string.pack(">I4", crc ~ 0xffffffff)
end

-- A zlib stream that stores its bytes as they are.
local function stored(bytes)
  local low, high = 1, 0
  for i = 1, #bytes do
    low = (low + bytes:byte(i)) % 65521
    high = (high + low) % 65521
  end
  return "\120\1\1"
    .. string.pack("<I2I2", #bytes, ~#bytes & 0xffff)
    .. bytes
    .. string.pack(">I2I2", high, low)
end

-- Checksums would stop nearly every mutation, so the input also serves as the parts of a PNG that
-- has the right ones: its header, a palette, transparency and rows.
local function assembled(bytes)
  local width, height, depth, colour, interlace, colours, alphas, at =
    string.unpack("BBBBBBB", bytes)
  local palette, alpha = bytes:sub(at, at + 3 * colours - 1), bytes:sub(at, at + alphas - 1)
  return table.concat {
    "\137PNG\r\n\26\n",
    chunk("IHDR" .. string.pack(">I4I4BBBBB", width, height, depth, colour, 0, 0, interlace)),
    colours > 0 and chunk("PLTE" .. palette) or "",
    alphas > 0 and chunk("tRNS" .. alpha) or "",
    chunk("IDAT" .. stored(bytes:sub(at + 3 * colours))),
    chunk("IEND"),
  }
end

local function check_file(bytes, choice)
  local format = FORMATS[choice]
  local pixels, width, height = png.decode(bytes, format, LIMITS)
  if not pixels then
    return assert(height.code, width)
  end
  assert(#pixels == width * height * PIXEL_SIZES[choice])
  assert(png.decode(assert(png.encode(pixels, width, height, format)), format) == pixels)
end

local seeds = { "\2\2\2\3\0\2\1abcdef\0\64\0\0", "\1\1\16\4\1\0\0\0abcd", "\2\1\8\2\0\0\6\1abcdef" }
for choice, format in ipairs(FORMATS) do
  seeds[#seeds + 1] = assert(png.encode(("abcdef"):rep(PIXEL_SIZES[choice]), 3, 2, format))
end

return {
  seeds = seeds,
  check = function(bytes)
    check_file(bytes, #bytes % #FORMATS + 1)
    if #bytes >= 7 then
      check_file(assembled(bytes), bytes:byte(-1) % #FORMATS + 1)
    end
  end,
}
