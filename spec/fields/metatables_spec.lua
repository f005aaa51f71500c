local moonstow = require "moonstow"
local unnoted = require "spec.support.unnoted"

describe("a list or map in a declared field", function()
  local Holder, Named, Bag = {}, { size = 3 }, {}
  local stow = moonstow.new()
  stow:resource("Named", Named)
  stow:class("Bag", Bag)
  stow:class("Holder", Holder, {
    fields = { { "list", "list", of = "int" }, { "map", "map", of = "int" } },
  })

  local function holder(field, contents, metatable)
    return setmetatable({ [field] = setmetatable(contents, metatable) }, Holder)
  end

  it("keeps a metatable that has a name, wherever else the table is", function()
    for _, metatable in ipairs { Named, Bag } do
      for _, case in ipairs { { "list", { 1, 2 } }, { "list", {} }, { "map", { a = 1 } } } do
        local field, contents = case[1], case[2]
        local owner = holder(field, contents, metatable)
        for _, state in ipairs {
          { m = owner },
          { a = contents, m = owner },
          { m = owner, z = contents },
        } do
          local loaded = assert(stow:decode((assert(stow:encode(state)))))
          assert.are.same(state, loaded)
          assert.is_true(rawequal(metatable, getmetatable(loaded.m[field])))
          assert.is_true(rawequal(loaded.m[field], loaded.a or loaded.z or loaded.m[field]))
        end
      end
    end
  end)

  it("is patched by a diff, with that metatable", function()
    for _, items in ipairs { { 1, 3 }, { 1 }, { 1, 2, 3 } } do
      local base = holder("list", { 1, 2 }, Named)
      assert(stow:decode_into(base, stow:encode(holder("list", items, Named), { base = base })))
      assert.are.same(items, base.list)
      assert.is_true(rawequal(Named, getmetatable(base.list)))
    end
  end)

  it("is stored without any other metatable", function()
    assert.are.equal(
      '{"list":[1]}',
      unnoted(stow:encode(holder("list", { 1 }, { __index = table })))
    )
  end)
end)
