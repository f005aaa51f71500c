-- A `$ref` that comes before its table.
local moonstow = require "moonstow"

describe("a reference to a later table", function()
  local stow, Actor
  before_each(function()
    stow, Actor = moonstow.new(), {}
    stow:class("Actor", Actor)
  end)

  it("gives the one table, whole, whatever its shape", function()
    for _, later in ipairs {
      '{"$id":1}',
      '{"$id":1,"a":1,"b":{"c":2}}',
      '{"a":1,"$id":1}',
      '[{"$list":1}]',
      '[{"$list":1},1,[2]]',
      '{"$id":1,"$type":"Actor"}',
      '{"$id":1,"$type":"Actor","hp":3,"bag":[1]}',
      '{"$type":"Actor","$id":1,"hp":3}',
      '{"$id":1,"$items":[1,2],"a":3}',
      '{"$id":1,"$$a":1}',
    } do
      local text = ('[{"$type":"Actor"},{"$ref":1},%s,{"$ref":1}]'):format(later)
      local loaded, alone = assert(stow:decode(text)), assert(stow:decode("[" .. later .. "]"))[1]
      assert.is_true(rawequal(loaded[2], loaded[3]) and rawequal(loaded[2], loaded[4]), later)
      assert.are.same(alone, loaded[2], later)
      assert.are.equal(getmetatable(alone), getmetatable(loaded[2]), later)
    end
  end)

  it("gives it whole to a setter that reaches it through another table", function()
    local Sign = {}
    local function set(sign, holder)
      sign.text = holder.later.text
    end
    stow:class("Sign", Sign, { fields = { { "holder", "any", set = set } } })
    local text = '[{"$id":1,"later":{"$ref":2}},{"$type":"Sign","holder":{"$ref":1}},'
      .. '{"$id":2,"text":"Inn"}]'
    assert.are.equal("Inn", assert(stow:decode(text))[2].text)
  end)

  it("gives it whole if its own place is left out", function()
    local text = '[{"$ref":1},{"$pairs":[[{"$resource":"gone"},{"$id":1,"hp":3}]]}]'
    assert.are.same({ { hp = 3 }, {} }, (assert(stow:decode(text, { strict = false }))))
  end)
end)
