-- A Quad is a rectangle within a texture of a given size. It holds no texture.
if not love.graphics then
  return {}
end

local function get_viewport(quad)
  return { quad:getViewport() }
end

local function set_viewport(quad, viewport)
  assert(#viewport == 4, "a viewport has four numbers")
  quad:setViewport(unpack(viewport))
end

local function get_texture_size(quad)
  return { quad:getTextureDimensions() }
end

local function set_texture_size(quad, size)
  assert(#size == 2, "a texture has two dimensions")
  local x, y, width, height = quad:getViewport()
  quad:setViewport(x, y, width, height, size[1], size[2])
end

---@type moonstow.Converter
return {
  type = "love.Quad",
  metatable = debug.getregistry().Quad,
  create = function()
    return love.graphics.newQuad(0, 0, 1, 1, 1, 1)
  end,
  fields = {
    { "viewport", "list", of = "double", get = get_viewport, set = set_viewport },
    { "textureDimensions", "list", of = "double", get = get_texture_size, set = set_texture_size },
    { "layer", "int", get = "getLayer", set = "setLayer" },
  },
}
