-- Inputs of the kinds that the fuzzers have found.
local fails = require "spec.support.fails"
local world = require "spec.fuzz.support.world"

describe("a hostile file", function()
  local stow, scene

  before_each(function()
    stow = world.engine()
    scene = world.scene(stow, 1)
  end)

  it("cannot put a scene's entity in the place of a value type", function()
    assert.is_truthy(scene:get("chest"))
    for _, text in ipairs {
      '{"area":{"center":{"$object":"chest"}}}',
      '{"path":[{"$object":"chest"}]}',
    } do
      assert.matches(
        "another type",
        (fails("FieldMapFailed", stow:decode_into(world.record(1), text)))
      )
    end
  end)
end)
