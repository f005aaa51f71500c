-- The shapes of love.physics. Few can be changed once made, so a load makes each anew.
if not love.physics or love.getVersion() >= 12 then
  return {}
end

local physics, metatables = love.physics, debug.getregistry()

local NUMBERS = { "list", of = "float" }

local function numbers(data, name, ctx)
  return ctx:get(data, name, NUMBERS) or error(("a shape needs the member '%s'"):format(name), 0)
end

local function write_circle(circle)
  return { point = { circle:getPoint() }, radius = circle:getRadius() }
end

local function read_circle(data, _, ctx)
  local point = numbers(data, "point", ctx)
  return physics.newCircleShape(point[1], point[2], ctx:get(data, "radius", "float"))
end

-- `tolerance` is a fraction of the largest coordinate.
local function has_points(polygon, points, tolerance)
  local own, largest, furthest = { polygon:getPoints() }, 1, 0
  for index, number in ipairs(points) do
    largest = math.max(largest, math.abs(number))
    furthest = math.max(furthest, math.abs((own[index] or math.huge) - number))
  end
  return #own == #points and furthest <= tolerance * largest
end

-- The longer side gives the angle, since the other may have no length, or a negative one.
local function rectangle_through(x1, y1, x2, y2, x3, y3)
  local wx, wy, hx, hy = x2 - x1, y2 - y1, x3 - x2, y3 - y2
  ---@diagnostic disable-next-line: deprecated
  local atan2 = math.atan2 -- luacheck: ignore (LÖVE runs LuaJIT)
  local angle = wx * wx + wy * wy >= hx * hx + hy * hy and atan2(wy, wx) or atan2(-hx, hy)
  local cos, sin = math.cos(angle), math.sin(angle)
  local width, height = wx * cos + wy * sin, hy * cos - hx * sin
  return physics.newRectangleShape((x1 + x3) / 2, (y1 + y3) / 2, width, height, angle)
end

-- newPolygonShape starts a rectangle at another corner, and refuses a very thin one.
local function polygon_through(points)
  local made, polygon = pcall(physics.newPolygonShape, points)
  if #points == 8 and not (made and has_points(polygon, points, 0)) then
    local rectangle = rectangle_through(unpack(points))
    if has_points(rectangle, points, 1e-5) then
      return rectangle
    end
  end
  return made and polygon or nil, "the points do not make a polygon"
end

local function write_polygon(polygon)
  local points = { polygon:getPoints() }
  local copy, err = polygon_through(points)
  return copy and { points = points }, err
end

local function read_polygon(data, _, ctx)
  return polygon_through(numbers(data, "points", ctx))
end

local function write_line(line, points)
  local previous, following = { line:getPreviousVertex() }, { line:getNextVertex() }
  return {
    points = points,
    previousVertex = previous[1] and previous,
    nextVertex = following[1] and following,
  }
end

local function read_line(line, data, ctx)
  local previous = ctx:get(data, "previousVertex", NUMBERS)
  local following = ctx:get(data, "nextVertex", NUMBERS)
  if previous then
    line:setPreviousVertex(unpack(previous))
  end
  if following then
    line:setNextVertex(unpack(following))
  end
  return line
end

local function write_edge(edge)
  return write_line(edge, { edge:getPoints() })
end

local function read_edge(data, _, ctx)
  return read_line(physics.newEdgeShape(unpack(numbers(data, "points", ctx))), data, ctx)
end

-- Point by point, because a long chain has more numbers than a call can return.
local function write_chain(chain)
  local points = {}
  for index = 1, chain:getVertexCount() do
    points[2 * index - 1], points[2 * index] = chain:getPoint(index)
  end
  return write_line(chain, points)
end

-- A loop is a chain that ends at its first point and has both neighbouring vertices.
local function read_chain(data, _, ctx)
  return read_line(physics.newChainShape(false, numbers(data, "points", ctx)), data, ctx)
end

local function shape(name, write, read)
  return { type = "love." .. name, metatable = metatables[name], write = write, read = read }
end

return {
  shape("CircleShape", write_circle, read_circle),
  shape("PolygonShape", write_polygon, read_polygon),
  shape("EdgeShape", write_edge, read_edge),
  shape("ChainShape", write_chain, read_chain),
}
