local cjson = require "cjson"
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local worlds = require "spec.support.worlds"

local plain = components.plain

describe("an undo", function()
  it("gives an AudioSource its clip back", function()
    local beep, theme = components.clip("Beep", 2), components.clip("Theme", 60)
    local history, source = moonstow.new():history(), components.audio_source(beep, true, 1)
    assert(history:record("play", { source }))
    source.clip = theme
    assert(history:undo())
    assert.is_true(rawequal(beep, source.clip))
  end)
end)

worlds.each(describe, "the stock AudioSource", function(new)
  local clips = { Theme = components.clip("Theme", 60), Beep = components.clip("Beep", 2) }
  local host = {}
  function host.find_asset(name, asset_type)
    return asset_type == "UnityEngine.AudioClip" and clips[name] or nil
  end
  local stow = new { host = host }

  local function playback(source)
    return { source.clip.name, source.isPlaying, source.time }
  end

  local function load(text, engine, options)
    local source, state = components.audio_source(clips.Beep, true, 1)
    assert.are.equal(source, ((engine or stow):decode_into(source, text, options)))
    return playback(source), state.events
  end

  it("plays the stored clip from the stored time", function()
    local text = stow:encode((components.audio_source(clips.Theme, true, 30)))
    assert.are.same({ "Theme", true, 30 }, (load(text)))
  end)

  it("stops a source that was not playing", function()
    assert.are.same({ "Beep", false, 0.5 }, (load('{"isPlaying":false,"time":0.5}')))
  end)

  it("stops when the host is not playing", function()
    local editing = new {
      host = {
        is_playing = function()
          return false
        end,
      },
    }
    assert.are.same({ "Beep", false, 1 }, (load('{"isPlaying":true}', editing)))
  end)

  it("keeps a clip that does not resolve, and clamps the time to it", function()
    assert.are.same({ "Beep", true, 2 }, (load('{"clip":"Gone","isPlaying":true,"time":30}')))
    assert.are.same({ "Beep", true, 0 }, (load('{"time":-1}')))
    assert.are.same({ "Beep", true, 0 }, (load('{"time":{"$number":"NaN"}}')))
  end)

  it("plays on when the file changes only the clip", function()
    assert.are.same({ "Theme", true, 1 }, (load('{"clip":"Theme"}')))
  end)

  it("leaves playback alone when the file says nothing valid of it", function()
    for _, text in ipairs { '{"volume":0.5}', '{"clip":"Beep"}', '{"isPlaying":0,"time":"end"}' } do
      assert.are.same({ { "Beep", true, 1 }, {} }, { load(text, stow, { strict = false }) })
    end
  end)

  it("neither starts, stops nor seeks in a load that fails", function()
    for _, playing in ipairs { true, false } do
      local source, state = components.audio_source(clips.Beep, playing, 1)
      local text = cjson.encode { clip = "Theme", volume = 0, isPlaying = not playing, time = 9 }
      for _, following in ipairs { "{}", '{"clip":"Gone"}' } do
        fails("FieldMapFailed", components.fail_after_loading(stow, source, text))
        assert(stow:decode_into(source, following))
      end
      assert.are.same({ "Beep", playing, 1 }, playback(source))
      assert.are.same({ 1, {} }, { source.volume, state.events })
    end
  end)
end)

worlds.each(describe, "the stock ParticleSystem", function(new, binding)
  local stow = new()

  local function main(speed, size_mode)
    return {
      loop = speed > 1,
      simulationSpeed = speed,
      startLifetime = { mode = "Constant", constant = speed * 2 },
      startSpeed = { mode = 0, constant = speed * 3 },
      startSize = { mode = size_mode or "Constant", constant = speed * 4 },
    }
  end

  local function saved(status, size_mode)
    return stow:encode((components.particle_system(status, 2.5, main(2, size_mode))))
  end

  it("stores start values only when they are constant", function()
    local expected = { isPlaying = true, isPaused = false, time = 2.5, loop = true }
    expected.simulationSpeed, expected.startLifetime, expected.startSpeed = 2, 4, 6
    for _, mode in ipairs { "Curve", "TwoCurves", "TwoConstants", 1, 2, 3 } do
      assert.are.same(expected, cjson.decode(saved("playing", mode)))
    end
    assert.are.equal(8, cjson.decode(saved("playing")).startSize)
  end)

  it("never overwrites a live curve", function()
    local system = components.particle_system("stopped", 0, main(1, "Curve"))
    assert(stow:decode_into(system, saved("stopped")))
    assert.are.same({ mode = "Curve", constant = 4 }, system.main.startSize)
    assert.are.same({ mode = 0, constant = 6 }, system.main.startSpeed)
  end)

  for status, events in pairs {
    playing = { "Simulate", "Play" },
    paused = { "Simulate", "Pause" },
    stopped = { "Stop", "Clear" },
  } do
    it("returns to being " .. status, function()
      for _, live in ipairs { "playing", "paused", "stopped" } do
        local system, state = components.particle_system(live, 9, main(1))
        assert(stow:decode_into(system, saved(status)))
        assert.are.same({ status, events }, { state.status, state.events })
        assert.are.equal(status == "stopped" and 0 or 2.5, system.time)
        assert.are.same({ true, 2 }, { system.main.loop, system.main.simulationSpeed })
      end
    end)
  end

  it("keeps its particles when the file says nothing of playback", function()
    local system, state = components.particle_system("playing", 9, main(1))
    assert(stow:decode_into(system, '{"loop":true}'))
    assert.are.same({}, state.events)
  end)

  if not binding then
    it("loads into a plain table, and into a binding whose main is a copy", function()
      for _, form in ipairs { "plain", "strict" } do
        local live = { isPlaying = false, isPaused = false, time = 0, main = main(1) }
        local system = components[form]("ParticleSystem", live)
        assert(stow:decode_into(system, saved("paused")))
        assert.are.same(main(2), system.main)
        assert.are.same({ false, true, 2.5 }, { system.isPlaying, system.isPaused, system.time })
      end
    end)

    it("calls the methods that it has, and assigns in place of the others", function()
      local system = plain("ParticleSystem", { isPaused = true, time = 0 })
      function system:Play()
        self.played_from = self.time
      end
      assert(stow:decode_into(system, '{"isPlaying":true,"time":4}'))
      assert.are.equal(4, system.played_from)
    end)
  end

  it("does not change a constant that others share", function()
    local one = { mode = "Constant", constant = 1 }
    local system = { main = { startSpeed = one, startSize = one } }
    assert(stow:decode_into(system, '{"startSpeed":5}', { type = "ParticleSystem" }))
    assert.are.same({ 5, 1 }, { system.main.startSpeed.constant, system.main.startSize.constant })
  end)

  it("rolls back without simulating", function()
    local system, state = components.particle_system("stopped", 0, main(1, "Curve"))
    local before = stow:encode(system)
    fails("FieldMapFailed", components.fail_after_loading(stow, system, saved("playing")))
    assert.are.same({ before, {} }, { stow:encode(system), state.events })
    assert.are.same({ mode = "Curve", constant = 4 }, system.main.startSize)
    local bare = plain("ParticleSystem", {})
    fails("FieldMapFailed", components.fail_after_loading(stow, bare, saved("playing")))
    assert.are.equal("{}", stow:encode(bare))
  end)
end)

worlds.each(describe, "the stock Animator", function(new, binding)
  local stow = new()
  local STORED = {
    parameters = { speed = 1.5, ammo = 6, armed = true },
    layers = {
      { stateHash = -2081823275, normalizedTime = 0.25 },
      { stateHash = 42, normalizedTime = 3.5 },
    },
  }
  local FILE = cjson.encode(STORED)

  local function idle()
    local parameters = { { "speed", "Float", 0 }, { "ammo", 3, 0 }, { "armed", "Bool", false } }
    parameters[4], parameters[5] = { "jump", "Trigger" }, { "fire", 9 }
    return components.animator(parameters, { { 1, 0 }, { 2, 0 } })
  end

  it("restores parameters by name and each layer's state, and stores no trigger", function()
    local animator, state = idle()
    assert(stow:decode_into(animator, FILE))
    assert.are.same(STORED.parameters, state.values)
    assert.are.same({ { -2081823275, 0.25 }, { 42, 3.5 } }, state.layers)
    assert.are.same(STORED, cjson.decode(stow:encode(animator)))
  end)

  it("knows a parameter's type in any letter case, like any enum", function()
    local parameters = { { name = "on", type = "bool", value = true } }
    local animator = { runtimeAnimatorController = {}, parameters = parameters }
    local text = assert(new():encode(animator, { type = "Animator" }))
    assert.are.equal('{"layers":[],"parameters":{"on":true}}', text)
  end)

  it("silently skips parameters and layers that no longer exist", function()
    local animator, state = components.animator({ { "armed", 4, false } }, { { 1, 0 } })
    local _, report = assert(stow:decode_into(animator, FILE))
    assert.are.same({ { armed = true }, 1, {} }, { state.values, #state.layers, report.warnings })
  end)

  it("writes nothing and loads nothing without a controller", function()
    local animator, state = idle()
    state.runtimeAnimatorController = nil
    assert.are.equal("{}", stow:encode(animator))
    assert(stow:decode_into(animator, FILE))
    assert.are.same({ 0, {} }, { state.values.speed, state.events })
  end)

  if not binding then
    it("keeps the state of a plain table in its parameters and layers", function()
      local animator = plain("Animator", {
        runtimeAnimatorController = "controller",
        parameters = { { name = "speed", type = "Float", value = 0 } },
        layerCount = 1,
        layers = { { shortNameHash = 1, normalizedTime = 0 } },
      })
      assert(stow:decode_into(animator, FILE))
      local expected = { parameters = { speed = 1.5 }, layers = { STORED.layers[1] } }
      assert.are.same(expected, cjson.decode(stow:encode(animator)))
    end)
  end

  for path, text in pairs {
    ["$.parameters"] = '{"parameters":3}',
    ["$.parameters.ammo"] = '{"parameters":{"ammo":0.5}}',
    ["$.parameters.armed"] = '{"parameters":{"armed":1}}',
    ["$.layers"] = '{"layers":"base"}',
    ["$.layers[1]"] = '{"layers":[7]}',
    ["$.layers[2].stateHash"] = '{"layers":[{},{"stateHash":"Run"}]}',
  } do
    it("refuses the wrong type at " .. path .. ", or keeps the live value", function()
      local animator = idle()
      local before = stow:encode(animator)
      local _, details = fails("FieldMapFailed", stow:decode_into(animator, text))
      assert.are.equal(path, details.path)
      local _, report = assert(stow:decode_into(animator, text, { strict = false }))
      assert.are.same({ 1, before }, { #report.warnings, stow:encode(animator) })
    end)
  end

  it("rolls back without entering a state, then or later", function()
    local animator, state = idle()
    local before = stow:encode(animator)
    fails("FieldMapFailed", components.fail_after_loading(stow, animator, FILE))
    assert(stow:decode_into(animator, "{}"))
    assert.are.same({ before, {} }, { stow:encode(animator), state.events })
  end)

  it("cannot be made from nothing", function()
    fails("FieldMapFailed", stow:decode(FILE, { type = "Animator" }))
  end)
end)
