local graphs = require "spec.support.graphs"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_place = require "spec.support.slots"
local rules = require "spec.support.rules"

local Hero = {}
Hero.__index = Hero

local function new_world()
  local world = { heroes = {} }
  for i = 1, 200 do
    world.heroes[i] = setmetatable({ hp = i, bag = { "rope", { i } }, world = world }, Hero)
  end
  return world
end

-- Calls `between` after each step but the last, and gives how many there were.
local function step_through(job, between)
  local steps, last = 0, 0
  repeat
    local done, progress = job:step(0)
    assert(progress >= last and progress <= 1 and done == (progress == 1))
    steps, last = steps + (progress > 0 and 1 or 0), progress
    if between and not done then
      between(progress)
    end
  until done
  return steps
end

describe("a load in steps", function()
  local place = new_place()
  local stow, dir, saves, calls
  before_each(function()
    calls = 0
    function Hero.on_deserialized()
      calls = calls + 1
    end
    stow, dir = moonstow.new(), place.folder.root
    stow:class("Hero", Hero)
    saves = stow:slots { dir = dir }
    assert(saves:save("one", new_world()))
  end)

  for name, options in pairs {
    compact = {},
    pretty = { pretty = true },
    packed = { compress = true, key = place.key },
  } do
    it("gives what a load does, from a file that is " .. name, function()
      options.dir = dir
      saves = stow:slots(options)
      assert(saves:save("two", new_world()))
      local job = assert(saves:load_async("two"))
      local steps = step_through(job, function()
        assert(calls == 0, "a callback ran before the last step")
      end)
      local world, report = job:wait()
      assert.is_true(steps > 200)
      assert.are.same({ warnings = {} }, report)
      assert.are.equal(200, calls)
      graphs.assert_same_shape(new_world(), world)
    end)
  end

  it("reads a host's files", function()
    stow = moonstow.new { host = { files = (memory_files()) } }
    saves = stow:slots { compress = true }
    assert(saves:save("one", { gold = 3 }))
    assert.are.same({ gold = 3 }, (assert(saves:load_async("one")):wait()))
    assert.are.equal("FileNotFound", select(3, assert(saves:load_async("two")):wait()).code)
  end)

  it("changes its target in the last step only, whatever the game has done by then", function()
    local target = { heroes = "none" }
    local job = assert(saves:load_async("one", { into = target }))
    step_through(job, function(progress)
      assert(target.heroes == "none")
      target.frame = progress
    end)
    assert.are.equal(target, (job:wait()))
    graphs.assert_same_shape(new_world(), target)
  end)

  it("reports its progress as it goes", function()
    local seen = {}
    step_through(assert(saves:load_async("one")), function(progress)
      seen[math.floor(progress * 4)] = true
    end)
    assert.are.same({ [0] = true, true, true, true }, seen)
  end)

  it("changes nothing if it is cancelled or dropped", function()
    local target = { gold = 1 }
    for _, steps in ipairs { 0, 1, 50 } do
      local job, dropped = saves:load_async("one", { into = target }), saves:load_async("one")
      for _ = 1, steps do
        repeat
        until select(2, job:step(0)) > 0
        dropped:step(0)
      end
      job:cancel()
      assert.are.same({ true, 1 }, { job:step(1) })
      assert.are.equal("Cancelled", select(3, job:wait()).code)
    end
    collectgarbage()
    assert.are.same({ gold = 1 }, target)
    assert.are.equal(0, calls)
  end)

  it("fails as a load does, and changes nothing", function()
    local text = place.folder:read("one.save")
    for _, damaged in ipairs { text:sub(1, 900), (text:gsub("rope", "ripe")), "" } do
      place.folder:write("one.save", damaged)
      assert.are.same({ saves:load("one") }, { assert(saves:load_async("one")):wait() })
    end
    place.folder:write("one.save", text)
    local target, plain = { gold = 1 }, moonstow.new():slots { dir = dir }
    local job = assert(plain:load_async("one", { into = target }))
    step_through(job)
    assert.are.same({ plain:load_into("one", target) }, { job:wait() })
    assert.are.equal("TypeUnavailable", select(3, job:wait()).code)
    assert.are.same({ gold = 1 }, target)
  end)

  it("turns to a backup, and runs migrations", function()
    assert(saves:save("one", { gold = 1 }))
    place.folder:write("one.save", "{")
    local function count(data)
      return { count = #data.heroes }
    end
    local later = stow:slots { dir = dir, version = 2, migrations = { count } }
    local value, report = assert(later:load_async("one", { recover = true })):wait()
    assert.are.same({ count = 200 }, value)
    rules.contains(report.warnings[1], "loaded the backup")
  end)

  it("reads what was saved before it began, and not what is saved after", function()
    assert(saves:save_async("one", { gold = 1 }))
    local job = assert(saves:load_async("one"))
    assert.are.same({ true }, { saves:save("one", { gold = 2 }) })
    assert.are.same({ gold = 1 }, (job:wait()))
    assert.are.same({ true }, { saves:save("one", { gold = 3 }) })
  end)

  it("may be stepped from another coroutine each time", function()
    local job, done = assert(saves:load_async("one")), false
    while not done do
      done = coroutine.wrap(job.step)(job, 0)
    end
    graphs.assert_same_shape(new_world(), (job:wait()))
  end)

  it("refuses wrong calls", function()
    local job = assert(saves:load_async("one"))
    rules.contains(select(2, pcall(job.step, job)), "expected a number of seconds")
    rules.contains(select(2, pcall(job.wait)), "with a colon")
    assert.are.equal("InvalidArgument", select(3, saves:load_async("one", { merge = true })).code)
    function Hero.on_deserialized()
      job:cancel()
    end
    rules.contains(select(2, job:wait()), "this load is running")
  end)
end)
