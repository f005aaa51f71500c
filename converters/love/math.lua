-- The objects of love.math that have state: a transform and a random generator.
if not love.math then
  return {}
end

local metatables = debug.getregistry()

local function get_matrix(transform)
  return { transform:getMatrix() }
end

local function set_matrix(transform, matrix)
  assert(#matrix == 16, "a matrix has 16 numbers")
  transform:setMatrix(unpack(matrix))
end

local function get_seed(generator)
  return { generator:getSeed() }
end

local function set_seed(generator, seed)
  generator:setSeed(seed[1], seed[2])
end

---@type moonstow.Converter[]
return {
  {
    type = "love.Transform",
    metatable = metatables.Transform,
    create = function()
      return love.math.newTransform()
    end,
    fields = {
      { "matrix", "list", of = "float", get = get_matrix, set = set_matrix }, -- row by row
    },
  },
  {
    type = "love.RandomGenerator",
    metatable = metatables.RandomGenerator,
    create = function()
      return love.math.newRandomGenerator()
    end,
    fields = {
      { "seed", "list", of = "uint", get = get_seed, set = set_seed }, -- this resets the state
      { "state", "string", get = "getState", set = "setState" },
    },
  },
}
