-- `write` and `read`, for data whose stored form differs from its live one: a row is one string.
local function write(map)
  local rows = {}
  for y, tiles in ipairs(map.tiles) do
    rows[y] = table.concat(tiles)
  end
  return { rows = rows }
end

local function read(data, existing, ctx)
  local rows = ctx:get(data, "rows", { "list", of = "string" })
  if not rows then
    return nil, "a tile map needs rows"
  end
  local map = existing or {}
  map.tiles = {}
  for y, row in ipairs(rows) do
    map.tiles[y] = {}
    for x = 1, #row do
      map.tiles[y][x] = row:sub(x, x)
    end
  end
  return map
end

---@type moonstow.Converter
return { type = "TileMap", write = write, read = read }
