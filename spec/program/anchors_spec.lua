local support = require "spec.support.program"

describe("an anchor", function()
  local program, anchors

  before_each(function()
    program = support.new()
    anchors = program.anchors
  end)

  it("is found by its name and by its object, and replaced by its name", function()
    local old, new = {}, {}
    assert(anchors:add("world", old))
    local anchor = assert(anchors:add("world", new))
    assert.is_true(anchors:named("world") == anchor and anchors:of(new) == anchor)
    assert.is_nil(anchors:of(old))
    assert.equal(new, anchors:all().world)
  end)

  it("touches only what it stores, whatever it is given", function()
    for _, given in ipairs { { only = { "a", "b", "c" } }, { skip = { "kept", "new" } } } do
      local object = { a = 1, b = false, kept = 3 }
      local anchor = assert(anchors:add("object", object, given))
      assert.same({ a = 1, b = false }, anchor:members())
      local restore = anchor:preserve()
      anchor:assign({ c = 5, kept = 0 }, true)
      assert.same({ a = 1, b = false, c = 5, kept = 3 }, object)
      anchor:assign { a = 2, kept = 0, new = 0, __gc = print }
      assert.same({ a = 2, kept = 3 }, object)
      restore()
      assert.same({ a = 1, b = false, kept = 3 }, object)
    end
  end)

  it("stores a function's upvalues", function()
    local score, secret = 1, "kept"
    local function get()
      return score, secret
    end
    local anchor = assert(anchors:add("score", get, { only = { "score" } }))
    local restore = anchor:preserve()
    anchor:assign { score = 7, secret = "lost", _ENV = {} }
    assert.same({ 7, "kept" }, { get() })
    anchor:assign {}
    assert.same({}, anchor:members())
    restore()
    assert.equal(1, score)
  end)

  it("says what is wrong with it", function()
    local score, taken = 0, {}
    local function get()
      return score
    end
    assert(anchors:add("taken", taken))
    for _, case in ipairs {
      { "found number", 5 },
      { "the globals need `only`", _G },
      { "a function needs `only`", get },
      { "a C function", print, { only = {} } },
      { "no upvalue 'scroe'; did you mean 'score'", get, { only = { "scroe" } } },
      { "not both", {}, { only = {}, skip = {} } },
      { "expected a list", {}, { only = { hp = true } } },
      { "'anim.callback' is a path", {}, { skip = { "anim.callback" } } },
      { "already the anchor 'taken'", taken },
    } do
      assert.matches(case[1], select(2, anchors:add("new", case[2], case[3])), 1, true)
    end
    assert.is_nil(anchors:named("new"))
  end)

  it("takes over from a scan that has named it", function()
    local game = { options = { volume = 1 } }
    assert(program.resources:scan("G", game))
    assert(anchors:add("options", game.options))
    assert.is_nil(program.resources:name_of(game.options))
  end)
end)
