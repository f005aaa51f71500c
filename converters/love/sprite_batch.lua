-- LÖVE cannot read a batch's sprites back. A new batch gets as many, all invisible, so that the
-- indices which the game holds stay valid for `set`.
if not love.graphics then
  return {}
end

local NUMBERS = { "list", of = "double" }
local BYTES_PER_SPRITE = 80

local function write(batch)
  return {
    texture = batch:getTexture(),
    bufferSize = batch:getBufferSize(),
    count = batch:getCount(),
    color = batch:getColor() and { batch:getColor() },
    drawRange = batch:getDrawRange() and { batch:getDrawRange() },
  }
end

local function is_same(stored, ...)
  return table.concat(stored, " ") == table.concat({ ... }, " ")
end

local function read(data, live, ctx)
  local texture, count = ctx:get(data, "texture", "any"), ctx:get(data, "count", "uint", 0)
  local size = math.max(ctx:get(data, "bufferSize", "uint", 1000), count)
  local color = ctx:get(data, "color", NUMBERS) or {}
  local range = ctx:get(data, "drawRange", NUMBERS) or {}
  if not texture then
    return live, "a SpriteBatch needs the member 'texture'"
  elseif size * BYTES_PER_SPRITE > ctx.limits.bytes then
    local message = ("a SpriteBatch of %d sprites is larger than limits.bytes"):format(size)
    return nil, message, { code = "LimitExceeded" }
  elseif count > 0 then
    ctx:warn("a save cannot hold the sprites of a SpriteBatch; set or add them again")
  end
  local fits = live and live:getTexture() == texture and live:getCount() == count
  if fits and is_same(color, live:getColor()) and is_same(range, live:getDrawRange()) then
    return live
  end
  local batch = love.graphics.newSpriteBatch(texture, size)
  for _ = 1, count do
    batch:add(0, 0, 0, 0, 0)
  end
  if color[1] then
    batch:setColor(unpack(color))
  end
  batch:setDrawRange(unpack(range))
  return batch
end

local metatable = debug.getregistry().SpriteBatch

return { type = "love.SpriteBatch", metatable = metatable, write = write, read = read }
