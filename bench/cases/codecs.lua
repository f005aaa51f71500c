-- PNG against libpng's defaults, and base64 against its own portable path.
local images = require "bench.images"
local libpng = require "helper.libpng"
local moonstow = require "moonstow"

local native = moonstow._require "moonstow.native"
local SIDE = 1024

local function png_case(name, draw, speedup)
  local function setup()
    local pixels = draw(SIDE)
    return {
      subject = function()
        return moonstow.png.encode(pixels, SIDE, SIDE, "RGBA32")
      end,
      baseline = function()
        return libpng.encode(pixels, SIDE, SIDE)
      end,
      check = function(ours, theirs)
        assert(moonstow.png.decode(ours) == pixels and moonstow.png.decode(theirs) == pixels)
      end,
    }
  end
  return { name = name, setup = setup, targets = { speedup = speedup, size_ratio = 1.25 } }
end

-- The bytes are a texture's PNG, as in a save.
-- glibc gives the top of its heap back to the system until it has freed a large block, as any game
-- has. Before that, a case times either the codec or page faults, by the size of Lua's heap.
local function free_a_large_block()
  assert(("x"):rep(16 * 2 ^ 20))
  collectgarbage()
end

local function base64_case(direction)
  local function setup()
    free_a_large_block()
    local bytes = moonstow.png.encode(images.photo(512), 512, 512, "RGBA32")
    local input = direction == "encode" and bytes or moonstow.base64.encode(bytes)
    local chosen, portable =
      moonstow.base64[direction], native["base64_" .. direction .. "_portable"]
    return {
      subject = function()
        return chosen(input)
      end,
      baseline = function()
        return portable(input)
      end,
      check = function(ours, theirs)
        assert(ours == theirs and (ours == bytes or moonstow.base64.decode(ours) == bytes))
      end,
    }
  end
  return { name = "base64 " .. direction, setup = setup, targets = { speedup = 2.5 } }
end

return {
  png_case("png encode, photo", images.photo, 20),
  png_case("png encode, pixel art", images.pixel_art, 3),
  base64_case("encode"),
  base64_case("decode"),
}
