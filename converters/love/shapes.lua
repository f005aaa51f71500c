-- The shapes of love.physics. Few can be changed once made, so a load makes each anew.
if not love.physics then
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

local function write_polygon(polygon)
  return { points = { polygon:getPoints() } }
end

local function has_points(polygon, points, tolerance)
  local own = { polygon:getPoints() }
  for index, number in ipairs(points) do
    if #own ~= #points or math.abs(own[index] - number) > tolerance * (1 + math.abs(number)) then
      return false
    end
  end
  return true
end

local function rectangle_through(x1, y1, x2, y2, x3, y3)
  local width = math.sqrt((x2 - x1) ^ 2 + (y2 - y1) ^ 2)
  local height = math.sqrt((x3 - x2) ^ 2 + (y3 - y2) ^ 2)
  ---@diagnostic disable-next-line: deprecated
  local angle = math.atan2(y2 - y1, x2 - x1) -- luacheck: ignore (LÖVE runs LuaJIT)
  return physics.newRectangleShape((x1 + x3) / 2, (y1 + y3) / 2, width, height, angle)
end

-- newPolygonShape starts a rectangle at another corner, and refuses a very thin one.
local function read_polygon(data, _, ctx)
  local points = numbers(data, "points", ctx)
  local made, polygon = pcall(physics.newPolygonShape, points)
  if #points == 8 and not (made and has_points(polygon, points, 0)) then
    local rectangle = rectangle_through(unpack(points))
    if has_points(rectangle, points, 1e-4) then
      return rectangle
    end
  end
  return made and polygon or nil, "the points do not make a polygon"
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
