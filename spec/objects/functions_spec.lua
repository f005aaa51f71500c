local fails = require "spec.support.fails"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local thing_with = require "spec.support.fields"
local unnoted = require "spec.support.unnoted"

local contains = rules.contains

local thing, stow, Box
before_each(function()
  thing, Box = thing_with { { "v", "Box" }, { "n", "int" } }, {}
  stow = thing.stow
end)

local function box(content)
  return setmetatable({ content = content }, Box)
end

local function unbox(object)
  return object.content
end

-- By default a box is stored as what it holds.
local function define(converter)
  converter.type, converter.metatable = "Box", Box
  if not converter.fields then
    converter.write, converter.read = converter.write or unbox, converter.read or box
  end
  stow:register(converter)
end

describe("write and read", function()
  it("may store any data, as a root, a field, an untyped member or a shared one", function()
    define {}
    for _, content in ipairs {
      false,
      1.5,
      math.huge,
      "text",
      "\255",
      {},
      { 1, 2 },
      { a = 1, ["$type"] = 2 },
      { [5] = 1 },
      moonstow.Vector2(1, 2),
      box { 1 },
    } do
      local one = box(content)
      graphs.assert_same_shape(one, stow:decode(stow:encode(one), { type = "Box" }))
      graphs.assert_same_shape({ v = one }, thing:load({}, thing:encode { v = one }))
      graphs.assert_same_shape(one, rules.reloaded(stow, one))
      graphs.assert_same_shape({ one, one }, rules.reloaded(stow, { one, one }))
    end
  end)

  it("add nothing to the data where the type is known", function()
    define {}
    assert.are.equal('{"v":[1,2]}', unnoted(thing:encode { v = box { 1, 2 } }))
    assert.are.equal('[{"$type":"Box","$value":"a"}]', stow:encode { box("a") })
  end)

  it("are given the live object, or nil if there is none", function()
    define {
      read = function(data, existing)
        existing = existing or box()
        existing.content = data
        return existing
      end,
    }
    local live = box(1)
    assert.are.equal(live, thing:load({ v = live }, '{"v":2}').v)
    assert.are.equal(2, live.content)
    assert.are.equal(3, stow:decode_into(live, "3").content)
    assert.are.equal(4, thing:load({}, '{"v":4}').v.content)
  end)

  it("must populate a root that they are given", function()
    define {}
    contains(fails("FieldMapFailed", stow:decode_into(box(1), "2")), "must populate")
  end)

  it("fail with their message and place, by raising or by returning nil", function()
    for _, refuse in ipairs {
      function()
        error("too heavy", 0)
      end,
      function()
        return nil, "too heavy"
      end,
    } do
      define { write = refuse, read = refuse }
      assert.are.equal("$.v: too heavy", (fails("SerializationFailed", thing:encode { v = box() })))
      local message = fails("FieldMapFailed", thing:decode_into({}, '{"v":1}'))
      assert.are.equal("$.v: too heavy (line 1, column 6)", message)
    end
  end)

  it("can refuse a member without failing a tolerant load", function()
    define {
      read = function(data, existing)
        existing.content = data
        return data > 0 and existing or nil, "not positive"
      end,
    }
    local live = { v = box(1) }
    contains(thing:refuses(live, '{"v":-1,"n":2}', "$.v"), "not positive")
    assert.are.same({ v = box(1), n = 2 }, live)
  end)

  it("can raise anything", function()
    for _, raised in ipairs { {}, false, 12, setmetatable({}, { __tostring = error }) } do
      define {
        write = function()
          error(raised)
        end,
      }
      contains(fails("SerializationFailed", thing:encode { v = box() }), "$.v: ")
    end
  end)

  it("cannot yield", function()
    define { write = coroutine.yield, read = coroutine.yield }
    local finished = coroutine.wrap(function()
      contains(fails("SerializationFailed", stow:encode(box())), "yield")
      contains(fails("FieldMapFailed", stow:decode("1", { type = "Box" })), "yield")
      return "finished"
    end)()
    assert.are.equal("finished", finished)
  end)

  it("can save and load with the same engine, even if that fails", function()
    define {
      write = function(object)
        assert(not stow:encode { print })
        return assert(stow:encode { object.content })
      end,
      read = function(text)
        assert(not stow:decode("[1,"))
        return box(assert(stow:decode(text))[1])
      end,
    }
    local shared = {}
    local value = { a = shared, b = box(box { shared = 1 }), c = shared }
    graphs.assert_same_shape(value, rules.reloaded(stow, value))
  end)

  it("fail cleanly if they save themselves without end", function()
    define {
      write = function(object)
        return stow:encode(object) or error("too deep", 0)
      end,
    }
    contains(fails("SerializationFailed", stow:encode(box())), "too deep")
  end)

  it("may change the table being saved, and run the collector", function()
    local state = {}
    for i = 1, 40 do
      state["key" .. i] = box { i }
    end
    define {
      write = function(object)
        for key in pairs(state) do
          state[key] = nil
        end
        collectgarbage()
        return { { object.content[1] } }
      end,
    }
    local stored = rules.stored(stow, state)
    for i = 1, 40 do
      assert.are.same({ ["$type"] = "Box", ["$value"] = { { i } } }, stored["key" .. i])
    end
  end)

  it("need `create` to be part of a loop", function()
    define {}
    local one = box {}
    one.content[1] = one
    contains(fails("SerializationFailed", stow:encode(one)), "needs `create`")
  end)

  it("get whole data, however deep the graph around them is", function()
    define {
      read = function(data)
        return box { assert(data[1][1][1]) and data[1] }
      end,
    }
    local value = {}
    for i = 1, 200 do
      value = { box { { { i } } }, value }
    end
    graphs.assert_same_shape(value, rules.reloaded(stow, value))
  end)
end)

describe("ctx", function()
  local function define_typed()
    define {
      write = function(object, ctx)
        return { at = ctx:write(object.at, "Vector2"), thing = ctx:write(object.thing, "Thing") }
      end,
      read = function(data, existing, ctx)
        existing.at = ctx:get(data, "at", "Vector2", existing.at)
        existing.thing = ctx:get(data, "thing", "Thing", existing.thing)
        return existing
      end,
    }
  end

  local function typed_box(x, n)
    return setmetatable({ at = { x = x, y = 0 }, thing = { n = n } }, Box)
  end

  it("nests field lists within functions within field lists", function()
    define_typed()
    local text, live = '{"v":{"at":{"x":1.0,"y":0.0},"thing":{"n":2}}}', typed_box(0, 0)
    local inner = live.thing
    assert.are.equal(text, unnoted(thing:encode { v = typed_box(1, 2) }))
    assert.are.same({ v = typed_box(1, 2) }, thing:load({ v = live }, text))
    assert.are.equal(inner, live.thing)
  end)

  it("gives a wrong member its whole path, and follows the strict or tolerant rule", function()
    define_typed()
    local live = { v = typed_box(0, 0) }
    thing:refuses(live, '{"v":{"at":{"x":5},"thing":{"n":"x"}}}', "$.v.thing.n")
    assert.are.same(typed_box(5, 0), live.v)
    thing:refuses(live, '{"v":{"at":true}}', "$.v.at")
    contains(fails("SerializationFailed", thing:encode { v = typed_box(0, "x") }), "$.v.thing.n: ")
  end)

  it("follows the same rule when the data is not a table", function()
    define_typed()
    contains(thing:refuses({ v = typed_box(0, 0) }, '{"v":7}', "$.v"), "found the number 7")
  end)

  it("gets items in any order, keys of any sort, and whole tables", function()
    define {
      read = function(data, _, ctx)
        return box {
          ctx:get(data.list, 3, "int"),
          ctx:get(data.list, 1, "float"),
          ctx:get(data.list, 4, "int", "none"),
          ctx:get(data, "$a", "bytes"),
          ctx:get(data, 10, { "enum", values = { Ten = 10 } }),
          ctx:get(data, "\255", "int"),
          ctx:get(data.absent, 1, "int", "none"),
          ctx:read(data.list, { "list", of = "float" }),
        }
      end,
    }
    local loaded =
      rules.reloaded(stow, box { list = { 1, 2, 3 }, ["$a"] = "YQ==", [10] = 10, ["\255"] = 6 })
    graphs.assert_same_shape(
      { 3, 1.0, "none", "a", "Ten", 6, "none", { 1.0, 2.0, 3.0 } },
      loaded.content
    )
  end)

  it("warns with the place, and shows the engine's options", function()
    define {
      read = function(_, _, ctx)
        ctx:warn("dented")
        return box { ctx.strict, ctx.editor, ctx.limits.depth, ctx.host.is_playing() }
      end,
    }
    local live, report = thing:decode_into({}, '{"v":1}', false)
    assert.are.same({ false, false, 1000, true }, live.v.content)
    assert.are.same({ "$.v: dented (line 1, column 6)" }, report.warnings)
  end)

  it("is of no use once its load is over", function()
    define {
      read = function(data, _, ctx)
        return box { ctx, data }
      end,
    }
    local kept = stow:decode('{"a":1}', { type = "Box" }).content
    rules.raises("is over", kept[1].get, kept[1], kept[2], "a", "int")
  end)
end)

describe("create", function()
  it("makes the instance from the stored members, and the fields then fill it", function()
    define {
      fields = { { "size", "int" } },
      create = function(data, ctx)
        return box { data.kind, ctx:get(data, "size", "int") }
      end,
    }
    local made = stow:decode('{"kind":"crate","size":2}', { type = "Box" })
    assert.are.same({ content = { "crate", 2 }, size = 2 }, made)
    assert.are.same({ size = 3 }, (stow:decode_into(box(), '{"size":3}')))
  end)

  it("fails the load if it makes no object", function()
    for _, made in ipairs { { 12 }, {}, { nil, "sold out" } } do
      define {
        fields = {},
        create = function()
          return made[1], made[2]
        end,
      }
      local message = fails("FieldMapFailed", thing:decode_into({}, '{"v":{}}'))
      contains(message, "$.v: " .. (made[2] or "`create` of Box"))
    end
  end)
end)

describe("after_load", function()
  local calls
  before_each(function()
    calls = {}
    define {
      fields = { { "content", "int" } },
      after_load = function(object, data)
        calls[#calls + 1] = { object.content, data.extra, object.owner.n }
        assert(object.content ~= 13, "unlucky")
      end,
    }
  end)

  local function owned_box()
    local owner = { v = box(0), n = 0 }
    owner.v.owner = owner
    return owner
  end

  it("runs once everything is loaded, with the stored members", function()
    thing:load(owned_box(), '{"v":{"content":1,"extra":2},"n":3}')
    assert.are.same({ { 1, 2, 3 } }, calls)
  end)

  it("does not run in a load that fails", function()
    fails("FieldMapFailed", thing:decode_into(owned_box(), '{"v":{"content":1},"n":"x"}'))
    assert.are.same({}, calls)
  end)

  it("only warns if it raises", function()
    local live, report = thing:decode_into(owned_box(), '{"v":{"content":13},"n":3}')
    assert.are.same({ 13, 3, 1 }, { live.v.content, live.n, #report.warnings })
    assert.matches("after_load of Box.*unlucky", report.warnings[1])
  end)
end)
