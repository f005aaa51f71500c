-- LÖVE 12 is not packaged, so LÖVE 11 stands in, with that version's number and without Fixtures.
local moonstow = require "moonstow"

local function new_in_love12()
  local registry, get_version = debug.getregistry(), love.getVersion
  local fixture = registry.Fixture
  registry.Fixture = nil
  function love.getVersion()
    return 12, 0, 0
  end
  local made, stow = pcall(moonstow.new)
  registry.Fixture, love.getVersion = fixture, get_version
  return assert(made and stow, stow)
end

describe("in LÖVE 12", function()
  local world = love.physics.newWorld()

  it("the types that have not changed are saved", function()
    local stow = new_in_love12()
    local loaded = assert(stow:decode(assert(stow:encode {
      generator = love.math.newRandomGenerator(7),
      quad = love.graphics.newQuad(1, 2, 3, 4, 8, 8),
      pixels = love.image.newImageData(3, 2),
    })))
    assert.are.equal(love.math.newRandomGenerator(7):random(), loaded.generator:random())
    assert.are.same({ 1, 2, 3, 4 }, { loaded.quad:getViewport() })
    assert.are.equal(3, loaded.pixels:getWidth())
  end)

  it("a save or a load of any other names the version", function()
    local stow, in_love11 = new_in_love12(), moonstow.new()
    for _, object in ipairs {
      world,
      love.physics.newBody(world),
      love.physics.newCircleShape(1),
      love.graphics.newMesh(3),
      love.graphics.newCanvas(2, 2),
    } do
      assert.matches("this is LÖVE 12.0", (select(2, stow:encode { object })), 1, true)
      local text = assert(in_love11:encode { object })
      assert.matches("this is LÖVE 12.0", (select(2, stow:decode(text))), 1, true)
    end
  end)

  it("such an object can still be named", function()
    local stow = new_in_love12()
    stow:resource("world", world)
    assert.are.equal(world, assert(stow:decode(assert(stow:encode { world })))[1])
  end)
end)
