-- A Mesh is stored as its format and one flat list of its vertices' numbers.
if not love.graphics or love.getVersion() >= 12 then
  return {}
end

local NUMBERS = { "list", of = "float" }
local FORMAT = { "list", of = { "list", of = "any" } }

local function write(mesh, ctx)
  local numbers = {}
  for vertex = 1, mesh:getVertexCount() do
    for _, number in ipairs { mesh:getVertex(vertex) } do
      numbers[#numbers + 1] = number
    end
  end
  local format, disabled = mesh:getVertexFormat(), {}
  for _, attribute in ipairs(format) do
    disabled[#disabled + 1] = not mesh:isAttributeEnabled(attribute[1]) and attribute[1] or nil
  end
  return {
    format = format,
    disabled = disabled[1] and disabled,
    vertices = ctx:write(numbers, NUMBERS),
    drawMode = mesh:getDrawMode(),
    vertexMap = mesh:getVertexMap(),
    drawRange = mesh:getDrawRange() and { mesh:getDrawRange() },
    texture = mesh:getTexture(),
  }
end

-- LÖVE cuts a normalised number down, so one that it has rounded itself could lose a step.
local HALF_STEPS = { byte = 0.5 / 255, unorm16 = 0.5 / 65535 }

local function vertices_of(format, numbers)
  local nudges, vertices = {}, {}
  for _, attribute in ipairs(format) do
    for _ = 1, math.min(attribute[3], 4) do
      nudges[#nudges + 1] = HALF_STEPS[attribute[2]] or false
    end
  end
  assert(#nudges > 0 and #numbers % #nudges == 0, "'vertices' does not fit 'format'")
  for first = 0, #numbers - 1, #nudges do
    local vertex = {}
    for index, nudge in ipairs(nudges) do
      vertex[index] = nudge and numbers[first + index] + nudge or numbers[first + index]
    end
    vertices[#vertices + 1] = vertex
  end
  return vertices
end

-- A Mesh that has a name is the program's own, and so is filled.
local function read(data, live, ctx)
  local format = ctx:get(data, "format", FORMAT) or {}
  local vertices = vertices_of(format, ctx:get(data, "vertices", NUMBERS) or {})
  local fits = live and ctx:is_named(live) and live:getVertexCount() == #vertices
  local mesh = fits and live or love.graphics.newMesh(format, vertices)
  if fits then
    mesh:setVertices(vertices)
  end
  mesh:setDrawMode(ctx:get(data, "drawMode", "string", "fan"))
  for _, attribute in ipairs(mesh:getVertexFormat()) do
    mesh:setAttributeEnabled(attribute[1], true)
  end
  for _, name in ipairs(ctx:get(data, "disabled", { "list", of = "string" }) or {}) do
    mesh:setAttributeEnabled(name, false)
  end
  mesh:setVertexMap(ctx:get(data, "vertexMap", { "list", of = "uint" }))
  mesh:setDrawRange(unpack(ctx:get(data, "drawRange", { "list", of = "uint" }) or {}))
  mesh:setTexture(ctx:get(data, "texture", "any"))
  return mesh
end

---@type moonstow.Converter
return { type = "love.Mesh", metatable = debug.getregistry().Mesh, write = write, read = read }
