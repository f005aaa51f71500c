local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"

local function nest(levels, value)
  for _ = 1, levels do
    value = { value }
  end
  return value
end

local function samples()
  local shared = { 1 }
  return {
    { a = { 1, 2.5 }, b = "text" },
    { shared, shared },
    { [5] = { [6] = math.huge } },
    { "\255\254", ("\0"):rep(20) },
    { moonstow.Bounds() },
    nest(95, 1),
  }
end

describe("limits", function()
  it("let a text of exactly `bytes` save and load, and no longer one", function()
    for _, value in ipairs(samples()) do
      for _, pretty in ipairs { false, true } do
        local text = moonstow.new():encode(value, { pretty = pretty })
        local enough = moonstow.new { limits = { bytes = #text } }
        local short = moonstow.new { limits = { bytes = #text - 1 } }
        assert.are.equal(text, enough:encode(value, { pretty = pretty }))
        graphs.assert_same_shape(value, enough:decode(text))
        local message = fails("LimitExceeded", short:encode(value, { pretty = pretty }))
        rules.contains(message, tostring(#text - 1))
        fails("LimitExceeded", short:decode(text, { strict = false }))
      end
    end
  end)

  it("let a text of exactly `depth` save and load, markers included", function()
    for _, value in ipairs(samples()) do
      local text = moonstow.new():encode(value)
      local enough = moonstow.new { limits = { depth = graphs.nesting(text) } }
      local short = moonstow.new { limits = { depth = graphs.nesting(text) - 1 } }
      assert.are.equal(text, enough:encode(value))
      graphs.assert_same_shape(value, enough:decode(text))
      assert.is_string(select(2, fails("LimitExceeded", short:encode(value))).path)
      assert.is_string(select(2, fails("LimitExceeded", short:decode(text))).path)
    end
  end)

  it("stop a converter that never runs out of objects", function()
    local stow, Endless = moonstow.new { limits = { bytes = 100000 } }, {}
    local function another()
      return setmetatable({}, Endless)
    end
    stow:register { type = "A", metatable = Endless, fields = { { "next", "A", get = another } } }
    fails("LimitExceeded", stow:encode(another()))
    stow:register { type = "A", write = another, read = another }
    fails("LimitExceeded", stow:encode(another()))
  end)

  it("let a great depth be read, as tables or as instances", function()
    -- Lua 5.1 and LuaJIT cap the stack of a C function.
    local depth = graphs.HAS_INTEGERS and 2000 or 1000
    local stow = moonstow.new { limits = { depth = depth } }
    rules.class(stow, "Node", { fields = { { "next", "Node" } } })
    local text = ('{"next":'):rep(depth - 1) .. "{}" .. ("}"):rep(depth - 1)
    for _, options in ipairs { {}, { type = "Node" } } do
      local node, count = assert(stow:decode(text, options)), 0
      while node do
        node, count = node.next, count + 1
      end
      assert.are.equal(depth, count)
    end
  end)

  it("do not cap the length of a chain of references", function()
    local links = {}
    for i = 1, 20000 do
      links[i] = ('{"$id":%d,"next":{"$ref":%d}}'):format(i, i % 20000 + 1)
    end
    local ring = assert(moonstow.new():decode("[" .. table.concat(links, ",") .. "]"))
    assert.is_true(ring[1].next == ring[2] and ring[20000].next == ring[1])
  end)

  it("may be infinite, or else are checked by name", function()
    assert.are.equal("[1]", moonstow.new({ limits = { bytes = math.huge } }):encode { 1 })
    rules.raises("'size'", moonstow.new, { limits = { size = 1 } })
    rules.raises("'bytes'", moonstow.new, { limits = { bytes = 0 } })
    rules.raises("'depth'", moonstow.new, { limits = { depth = 5001 } })
    rules.raises("at most 4294967294", moonstow.new, { limits = { bytes = 2 ^ 40 } })
    assert.are.equal("[1]", moonstow.new({ limits = { bytes = 2 ^ 32 - 2 } }):encode { 1 })
  end)
end)
