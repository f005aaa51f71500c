local fails = require "spec.support.fails"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

local METHODS = {
  "on_serializing",
  "on_serialized",
  "on_deserializing",
  "on_deserialized",
  "on_awake",
  "on_start",
}

describe("the callbacks of a scene", function()
  local stow, scene, log, methods, new

  local function note(text)
    return function()
      log[#log + 1] = text
    end
  end

  before_each(function()
    stow, log = scenes.engine(), {}
    new, methods = rules.class(stow, "Noisy", { fields = { { "n", "int" }, { "peer", "ref" } } })
    for _, name in ipairs(METHODS) do
      methods[name] = function(self)
        log[#log + 1] = name .. " " .. self.n
      end
    end
    scene = stow:scene {
      spawn = function(_, id)
        note("spawn " .. id)()
        return { new { n = 0 }, new { n = 0 } }
      end,
      despawn = function(id)
        note("despawn " .. id)()
      end,
    }
    scene:on("saved", note("saved"))
    scene:on("loaded", note("loaded"))
  end)

  local SAVE = [[{"objects":{"a":{"Noisy":{"n":1},"Noisy#1":{"n":2}},"b":{"Noisy":{"n":3}},
    "c":{"Noisy":{"n":%s}}}}]]

  it("come in order in a save", function()
    scene:add("a", { new { n = 1 } })
    scene:add("b", { new { n = 2, peer = scene:get("a")[1] } })
    assert(stow:encode(scene))
    assert.are.same(
      { "on_serializing 1", "on_serialized 1", "on_serializing 2", "on_serialized 2", "saved" },
      log
    )
  end)

  it("come in order in a load, and only what it spawned wakes", function()
    scene:add("b", { new { n = 9 } })
    scene:add("z", {}, { prefab = "arrow" })
    assert(stow:decode_into(scene, SAVE:format(4)))
    local expected = {
      "spawn a, spawn c",
      "on_deserializing 0, on_deserializing 0, on_deserializing 9, on_deserializing 0",
      "on_deserialized 1, on_deserialized 2, on_deserialized 3, on_deserialized 4",
      "despawn z",
      "on_awake 1, on_awake 2, on_awake 4, on_awake 0",
      "on_start 1, on_start 2, on_start 4, on_start 0",
      "loaded",
    }
    assert.are.equal(table.concat(expected, ", "), table.concat(log, ", "))
  end)

  it("nest around those of an object within another", function()
    local outer = new { n = 1 }
    stow:class("Noisy", methods, { fields = { { "n", "int" }, { "inner", "Noisy" } } })
    outer.inner = new { n = 2 }
    assert(stow:encode(outer))
    assert.are.same(
      { "on_serializing 1", "on_serializing 2", "on_serialized 2", "on_serialized 1" },
      log
    )
  end)

  it("can change what is saved, and see what the rest of the load brought", function()
    scene:add("a", { new { n = 1 } })
    scene:add("b", { new { n = 2 } })
    local a, b = scene:get("a")[1], scene:get("b")[1]
    a.peer = b
    function b.on_serializing(self)
      self.n = 7
    end
    local text = assert(stow:encode(scene))
    a.peer, b.n = nil, 0
    function a.on_deserialized(self)
      self.seen = self.peer.n
    end
    assert(stow:decode_into(scene, text))
    assert.are.equal(7, a.seen)
  end)

  it("may replace a component in every save", function()
    local list = { new { n = 1 }, scenes.script { notes = {} } }
    list[1].on_serializing = function()
      list[2] = scenes.script { notes = {} }
    end
    scene:add("a", list)
    assert.are.same({ notes = {} }, rules.stored(stow, scene).objects.a.Script)
  end)

  it("announce nothing after a failure", function()
    scene:add("b", { new { n = 1.5 } })
    fails("SerializationFailed", stow:encode(scene))
    assert.are.same({ "on_serializing 1.5", "on_serialized 1.5" }, log)
    log = {}
    fails("FieldMapFailed", stow:decode_into(scene, SAVE:format("true")))
    local text = table.concat(log, ", ")
    assert.matches("on_deserializing 0, despawn c, despawn a$", text)
    assert.is_nil(text:find("on_deserialized") or text:find("on_awake") or text:find("loaded"))
  end)

  it("reach no object that a failed load has despawned", function()
    function methods.on_deserialized(self)
      note("on_deserialized")()
      assert(self.n ~= 4, "no fours")
    end
    rules.contains(fails("FieldMapFailed", stow:decode_into(scene, SAVE:format(4))), "no fours")
    assert.matches("despawn c, despawn b, despawn a$", table.concat(log, ", "))
  end)

  it("warn if they raise once the load has succeeded, and the rest still run", function()
    methods.on_awake = function(self)
      assert(self.n ~= 3, "overslept")
    end
    scene:on("loaded", function()
      error("deaf")
    end)
    scene:on("loaded", note("last"))
    local _, report = assert(stow:decode_into(scene, SAVE:format(4)))
    assert.are.equal(2, #report.warnings)
    assert.matches("on_awake of 'b'.*overslept", report.warnings[1])
    assert.matches("loaded.*deaf", report.warnings[2])
    assert.matches("on_start 3.*loaded, last$", table.concat(log, ", "))
  end)

  it("report a listener for saved that raises beside the save, which stands", function()
    assert.are.equal(1, select("#", stow:encode(scene)))
    scene:on("saved", function()
      error("deaf")
    end)
    scene:on("saved", note("last"))
    local text, report = stow:encode(scene)
    assert.is_string(text)
    assert.are.equal(1, #report.warnings)
    assert.matches("saved.*deaf", report.warnings[1])
    assert.are.same({ "saved", "saved", "last" }, log)
  end)

  it("give listeners the scene, once, wherever it is in the value", function()
    local heard = {}
    local function listen(which)
      heard[#heard + 1] = which
    end
    scene:on("saved", listen)
    scene:on("loaded", listen)
    local state = { one = scene, two = { scene } }
    assert(stow:decode_into(state, assert(stow:encode(state))))
    assert(stow:encode(scene, { base = stow:scene() }))
    assert.are.equal(3, #heard)
    assert.is_true(heard[1] == scene and heard[2] == scene and heard[3] == scene)
  end)

  it("keep a listener that is added meanwhile for the next time", function()
    scene:on("saved", function()
      scene:on("saved", note("new"))
    end)
    assert(stow:encode(scene))
    assert.are.same({ "saved" }, log)
  end)

  it("may save and load in turn", function()
    local copy
    scene:on("loaded", function()
      copy = assert(stow:encode(scene))
    end)
    assert(stow:decode_into(scene, SAVE:format(4)))
    assert.are.equal(stow:encode(scene), copy)
  end)
end)
