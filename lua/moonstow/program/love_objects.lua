-- What a scan needs to know of LÖVE's objects: what each can be known by, and quick ways to tell
-- whether one has changed.
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"

local love_objects = {}

local unpack = rawget(table, "unpack") or unpack

---@return table?
function love_objects.love()
  local love = rawget(native.globals(), "love")
  return member.get(love, "getVersion") and love or nil
end

-- Such as "Image". Nil for what is not LÖVE's, or has been released.
---@param value any
---@return string?
function love_objects.type_of(value)
  local metatable = type(value) == "userdata" and native.metatable(value)
  local is_love = metatable and rawget(metatable, "typeOf") and rawget(metatable, "release")
  local is_alive = is_love
    and not tostring(value):find("NULL$")
    and not tostring(value):find("0x0+$")
  return is_alive and value:type() or nil
end

-- The table of a Source's methods, if `holder` is love.audio.
---@param holder table
---@return table?
function love_objects.source_methods(holder)
  local love = love_objects.love()
  return love and rawequal(love.audio, holder) and debug.getregistry().Source or nil
end

-- No method of these, or of the types of love.physics, reaches a file or raw memory.
local HARMLESS_TYPES = tables.set {
  "BezierCurve",
  "Font",
  "ParticleSystem",
  "Quad",
  "RandomGenerator",
  "Source",
  "SpriteBatch",
  "Transform",
}

local function is_physics_type(name)
  return name == "World"
    or name == "Body"
    or name == "Fixture"
    or name == "Contact"
    or name:find("Joint$") ~= nil
    or name:find("Shape$") ~= nil
end

-- A World is built anew by each load, with all its parts.
---@param value any
---@return boolean
function love_objects.is_physics(value)
  return is_physics_type(love_objects.type_of(value) or "")
end

-- Visits the methods that a file may name, such as `Body.getX`. Wrappers of LÖVE's objects, as in
-- windfield, keep them in closures.
---@param visit fun(name: string, method: function)
function love_objects.each_method(visit)
  local types = {}
  for name, methods in next, debug.getregistry() do
    local is_harmless = type(name) == "string" and (HARMLESS_TYPES[name] or is_physics_type(name))
    types[name] = is_harmless and type(methods) == "table" and rawget(methods, "typeOf") and methods
      or nil
  end
  for _, name in ipairs(tables.sorted_keys(types)) do
    for key, method in next, types[name] do
      if type(method) == "function" and type(key) == "string" and not key:find("^_") then
        visit(name .. "." .. key, method)
      end
    end
  end
end

-- ---- Settings

local TEXTURE = { "Filter", "Wrap", "MipmapFilter" }
local SETTINGS = {
  Image = TEXTURE,
  Texture = TEXTURE,
  Font = { "Filter", "LineHeight" },
  Video = { "Filter" },
  Quad = { "Viewport" },
}

-- What can be set on an asset, as a list of values by the name of each setting.
---@param object any
---@return table<string, any[]>? settings Nil if its type has none.
function love_objects.settings(object)
  local names, settings = SETTINGS[love_objects.type_of(object) or ""], {}
  if not names or member.get(object, "isCanvas") and object:isCanvas() then
    return nil
  end
  for _, name in ipairs(names) do
    local values = { object["get" .. name](object) }
    settings[name] = values[1] and values or nil
  end
  return settings
end

---@param object any
---@param settings table<string, any[]>
function love_objects.set(object, settings)
  for _, name in ipairs(SETTINGS[object:type()] or {}) do
    if settings[name] then
      object["set" .. name](object, unpack(settings[name]))
    end
  end
end

local function is_same_list(a, b)
  for index = 1, math.max(#a, #b) do
    if a[index] ~= b[index] then
      return false
    end
  end
  return true
end

---@class moonstow.Watcher
---@field state fun(object: any): any
---@field is_same? fun(object: any, state: any): boolean
---@field put_back fun(object: any, state: any)

---@type moonstow.Watcher
local BY_SETTINGS = { state = love_objects.settings, put_back = love_objects.set }

function BY_SETTINGS.is_same(object, state)
  for name, values in pairs(love_objects.settings(object) or {}) do
    if not is_same_list(values, state[name] or {}) then
      return false
    end
  end
  return true
end

---@type moonstow.Watcher
local BY_BYTES = {
  state = function(data)
    return data:getString()
  end,
  is_same = function(data, state)
    return data:getString() == state
  end,
  put_back = function(data, state)
    objects.ffi().copy(data:getPointer(), state, #state)
  end,
}

-- For the objects of which a game has thousands, and whose converters would be slow to ask.
---@param object any
---@return moonstow.Watcher?
function love_objects.watcher(object)
  local name = love_objects.type_of(object)
  return (name == "ImageData" or name == "SoundData") and BY_BYTES
    or SETTINGS[name or ""] and love_objects.settings(object) and BY_SETTINGS
    or nil
end

-- ---- Pixels

-- Runs `draw` on a new canvas with nothing else set, and gives its pixels. An engine may have
-- wrapped `reset` to empty a stack of its own, so the state is set piece by piece.
---@param width integer
---@param height integer
---@param draw fun(graphics: table)
---@return any image_data
function love_objects.render(width, height, draw)
  local graphics = love_objects.love().graphics
  local canvas = graphics.newCanvas(width, height, { dpiscale = 1 })
  graphics.push("all")
  graphics.setCanvas(canvas)
  graphics.origin()
  graphics.setShader()
  graphics.setScissor()
  graphics.setStencilTest()
  graphics.setColorMask()
  graphics.setWireframe(false)
  graphics.setColor(1, 1, 1, 1)
  graphics.setBlendMode("replace", "premultiplied")
  local ok, err = pcall(draw, graphics)
  graphics.setCanvas()
  local pixels = ok and canvas:newImageData()
  graphics.pop()
  canvas:release()
  return pixels or error(err, 0)
end

local SAMPLES, IN_A_BATCH = 16, 128

-- An Image tells neither its file nor its pixels, so a few of those are drawn and read back. Each
-- sample is well inside a pixel, and so the same on every graphics card.
local function sample(images, first, last)
  local pixels = love_objects.render(SAMPLES, SAMPLES * (last - first + 1), function(graphics)
    for index = first, last do
      local image = images[index]
      local filter, width, height = { image:getFilter() }, image:getDimensions()
      local quad = graphics.newQuad(1 / 32, 1 / 32, width, height, width, height)
      image:setFilter("nearest", "nearest")
      graphics.draw(image, quad, 0, SAMPLES * (index - first), 0, SAMPLES / width, SAMPLES / height)
      graphics.flushBatch()
      image:setFilter(unpack(filter))
    end
  end)
  return pixels:getString()
end

local SHOWN_BY = {
  Image = { "getDimensions" },
  Canvas = { "getDimensions", "getFormat" },
  ImageData = { "getDimensions", "getString" },
  Quad = { "getViewport", "getTextureDimensions" },
  Font = { "getHeight", "getAscent", "getBaseline" },
  Source = { "getType", "getChannelCount", "getDuration" },
  SoundData = { "getSampleCount" },
  Mesh = { "getVertexCount" },
}

local function look_of(object, name)
  local parts = { name, name == "Font" and select(2, pcall(object.getWidth, object, "Wil")) or nil }
  for _, getter in ipairs(SHOWN_BY[name] or {}) do
    parts[#parts + 1] = table.concat({ object[getter](object) }, " ")
  end
  return table.concat(parts, " ")
end

-- A text for each of LÖVE's objects in the list, by its position, that tells it from most others.
---@param list any[]
---@return table<integer, string>
function love_objects.looks(list)
  local looks, images, positions = {}, {}, {}
  for position, object in ipairs(list) do
    local name = love_objects.type_of(object)
    looks[position] = name and look_of(object, name)
    if name == "Image" and object:getTextureType() == "2d" then
      images[#images + 1], positions[#images + 1] = object, position
    end
  end
  local size = 4 * SAMPLES * SAMPLES
  for first = 1, love_objects.love() and love_objects.love().image and #images or 0, IN_A_BATCH do
    local last = math.min(first + IN_A_BATCH - 1, #images)
    local bytes = sample(images, first, last)
    for index = first, last do
      local at = (index - first) * size
      looks[positions[index]] = looks[positions[index]] .. bytes:sub(at + 1, at + size)
    end
  end
  return looks
end

return love_objects
