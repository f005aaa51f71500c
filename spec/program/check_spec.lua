local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local support = require "spec.support.program"
local whole_game = require "spec.support.whole_game"

local SOURCE = [[
local Orc = {}
Orc.__index = Orc
function Orc:roar() end
local function new_orc(name)
  return setmetatable({ on_hit = function() return name end }, Orc)
end
local army = { far = { new_orc() }, new_orc() }
return { army = army, script = coroutine.create(Orc.roar), log = io.stdout }
]]

local function by_kind(findings)
  local found = {}
  for _, finding in ipairs(findings) do
    assert.is_nil(found[finding.kind])
    found[finding.kind] = finding
  end
  return found
end

describe("stow:check", function()
  it("lists every cause once, with its count and its shortest path", function()
    local stow, state = support.game({ ["main.lua"] = SOURCE }):start { closures = false }
    local found = by_kind(stow:check(state))
    assert.are.same({ 2, "$.army[1]" }, { found.metatable.count, found.metatable.path })
    assert.matches("main.lua:3.*stow:resources.*stow:class.*`skip`", found.metatable.message)
    assert.are.same({ 2, "$.army[1].on_hit" }, { found["function"].count, found["function"].path })
    assert.matches("main.lua:5.*`closures`.*`skip`", found["function"].message)
    assert.matches("began at main.lua:3", found.coroutine.message)
    assert.are.equal("$.log", found.userdata.path)
  end)

  it("words a cause as a save does", function()
    local stow, state = support.game({ ["main.lua"] = SOURCE }):start { closures = false }
    local message = fails("SerializationFailed", stow:encode { state.script })
    assert.are.equal("$[1]: " .. stow:check({ state.script })[1].message, message)
  end)

  it("finds nothing in a game that is set up, until what it does not reach changes", function()
    local stow, game = whole_game.played(whole_game.new())
    assert.are.same({}, stow:check(stow:anchors()))
    game.kinds.bat.speed = 4
    assert.are.same({}, stow:check(stow:anchors()))
    local options = { volume = 1 }
    stow:resources("options", options)
    options.volume = 0
    assert.are.equal("options.volume", by_kind(stow:check(stow:anchors())).changed.path)
  end)

  it("tells once of siblings that have changed alike", function()
    local stow, sounds = moonstow.new(), { beep = {}, boom = {}, zap = {} }
    stow:resources("sounds", sounds)
    for _, sound in pairs(sounds) do
      sound.playing = true
    end
    local change = by_kind(stow:check {}).changed
    assert.are.same({ 3, "sounds.beep.playing" }, { change.count, change.path })
  end)

  it("advises anchoring the whole of a list or a set, which will gain other keys", function()
    local stow, game = moonstow.new(), { log = { "a" }, seen = {}, options = { volume = 1 } }
    local cells = {}
    function game.cell(index)
      return cells[index]
    end
    stow:resources("game", game)
    game.log[2], game.seen.cave, game.options.volume, cells[1] = "b", true, 0, true
    local advice = {}
    for index, finding in ipairs(stow:check {}) do
      advice[index] = finding.message:match "if it is state, call (.*)"
    end
    assert.are.same({
      "stow:anchor(name, game.log) before the scan",
      'stow:anchor(name, game.options, { only = { "volume" } }) before the scan',
      "stow:anchor(name, game.seen) before the scan",
      "stow:anchor(name, that table) before the scan; from another file, "
        .. 'stow:anchor(name, game.cell, { only = { "cells" } })',
    }, advice)
  end)

  it("tells once of state that holds moonstow's own objects, and does not look inside", function()
    local stow = moonstow.new()
    local found = stow:check { stow = stow, saves = stow:slots { dir = "unused" } }
    assert.are.equal(2, #found)
    for _, finding in ipairs(found) do
      assert.matches("moonstow.*keep it out of the state", finding.message)
    end
  end)

  it("finds an object that has none of its converter's fields", function()
    local stow, Camera = moonstow.new(), { __name = "Camera" }
    local found = by_kind(stow:check { view = setmetatable({ zoom = 2 }, Camera) })
    assert.are.equal("$.view", found.empty.path)
    assert.matches("this Camera has none", found.empty.message)
  end)

  it("reports an error of any other sort", function()
    local stow, Hero = moonstow.new(), {}
    stow:class("Hero", Hero, { fields = { { "hp", "int" }, { "friend", "ref" } } })
    assert.are.equal("$[1].hp", by_kind(stow:check { setmetatable({ hp = "" }, Hero) }).error.path)
    assert.truthy(by_kind(stow:check { setmetatable({ friend = {} }, Hero) }).error)
  end)
end)
