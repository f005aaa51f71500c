local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local scenes = require "spec.support.scenes"
local support = require "spec.support.program"
local whole_game = require "spec.support.whole_game"

local it_with_closures = support.it_with_closures

local function round_trip(stow, value)
  return (assert(stow:decode(assert(stow:encode(value)))))
end

local function new_class()
  local class = {}
  class.__index = class
  return class
end

describe("a resource", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  it("works as a value, a key and a metatable, whatever its type", function()
    local Orc, thread = stow:resource("Orc", new_class()), coroutine.create(function() end)
    stow:resource("thread", thread)
    stow:resource("floor", math.floor)
    local value = { [Orc] = thread, math.floor, orc = setmetatable({ 7, hp = 2 }, Orc) }
    local loaded = round_trip(stow, value)
    assert.are.equal(thread, loaded[Orc])
    assert.are.equal(math.floor, loaded[1])
    assert.are.equal(Orc, getmetatable(loaded.orc))
    assert.are.same({ 7, hp = 2 }, loaded.orc)
  end)

  it("wins over its converter, and in a field of any kind", function()
    local Item, Bag = new_class(), new_class()
    stow:class("Item", Item, { fields = { { "price", "int" } } })
    local fields = { { "best", "Item" }, { "sizes", "list", of = "int" }, { "owner", "ref" } }
    stow:class("Bag", Bag, { fields = fields })
    local sword = stow:resource("sword", setmetatable({ price = 3 }, Item))
    local sizes = stow:resource("sizes", { 1, 2 })
    local bag = setmetatable({ best = sword, sizes = sizes, owner = sword }, Bag)
    local loaded = round_trip(stow, { bag })[1]
    assert.are.equal(sword, loaded.best)
    assert.are.equal(sword, loaded.owner)
    assert.are.equal(sizes, loaded.sizes)
  end)

  it("lets an instance of it be a slot's value and target, even if it has `__name`", function()
    local source, Orc = support.game { ["main.lua"] = "" }, new_class()
    stow, Orc.__name = source:start(), "Orc"
    local orc, saves = setmetatable({ hp = 2 }, stow:resource("Orc", Orc)), stow:slots()
    assert(saves:save("orc", orc))
    assert.are.equal(Orc, getmetatable((saves:load "orc")))
    orc.hp = 0
    assert.are.equal(2, assert(saves:load_into("orc", orc)).hp)
  end)

  it("gives its contents if it is itself what is saved", function()
    assert.are.equal('{"volume":1}', stow:encode(stow:resource("options", { volume = 1 })))
  end)

  it("is missed by a strict load, with all the others, and is nil in a tolerant one", function()
    local text =
      '{"a":{"$resource":"one"},"b":{"$meta":{"$resource":"two"}},"c":{"$anchor":"three"}}'
    local message, details = fails("ResourceUnavailable", stow:decode(text))
    assert.matches("'one'.*'two'.*'three'", message)
    assert.are.equal("$.a", details.path)
    local loaded, report = stow:decode(text, { strict = false })
    assert.are.same({ b = {} }, loaded)
    assert.are.equal(3, #report.warnings)
  end)

  it("is named by the host only if nothing else can store it", function()
    local cache, asked = { beep = coroutine.create(function() end), Orc = new_class() }, {}
    local function resource_name(value)
      asked[#asked + 1] = value
      return value == cache.beep and "beep" or value == cache.Orc and "Orc" or nil
    end
    local function find_resource(name)
      return cache[name]
    end
    stow = moonstow.new { host = { resource_name = resource_name, find_resource = find_resource } }
    local loaded = round_trip(stow, { cache.beep, {}, setmetatable({}, cache.Orc) })
    assert.are.equal(cache.beep, loaded[1])
    assert.are.equal(cache.Orc, getmetatable(loaded[3]))
    assert.are.equal(2, #asked)
  end)

  it("raises if it is given wrongly", function()
    assert.error_matches(function()
      stow:resource("five", 5)
    end, "stow:resource: 'five': expected a table")
  end)
end)

describe("a declared class", function()
  it("is a resource, as a member of its own instances and as a key", function()
    local stow, Monster = moonstow.new(), new_class()
    local Slime, methods = setmetatable(new_class(), Monster), { hop = function() end }
    local Frog = { __index = methods }
    stow:class("Monster", Monster)
    stow:class("Slime", Slime)
    stow:class("Frog", Frog)
    local loaded = round_trip(stow, {
      setmetatable({ splits_into = Slime }, Slime),
      setmetatable({ turns_into = methods }, Frog),
      kills = { [Slime] = 4 },
    })
    assert.are.equal(Slime, loaded[1].splits_into)
    assert.are.equal(methods, loaded[2].turns_into)
    assert.are.equal(4, loaded.kills[Slime])
  end)

  it("loads as its successor after a reload or a renaming", function()
    local stow, Old, New = moonstow.new(), new_class(), new_class()
    stow:class("Orc", Old)
    stow:class("Orc", New)
    assert.are.equal(New, round_trip(stow, { Old })[1])
    local later = moonstow.new()
    later:class("Ogre", New, { was = "Orc" })
    assert.are.equal(New, later:decode((stow:encode { Old }))[1])
  end)

  it("leaves a save in format 1 if only its library points at it (an imitation)", function()
    local stow, Orc = moonstow.new(), require("spec.support.class_libraries").middleclass()
    stow:class("Orc", Orc)
    assert.are.equal('[{"$type":"Orc"}]', stow:encode { Orc:allocate() })
    assert.are.equal(Orc, round_trip(stow, { Orc })[1])
  end)
end)

describe("a metatable with no name", function()
  it("is stored by value if it has only metamethods, and stays shared", function()
    local key, weak = {}, { __mode = "k" }
    local loaded = round_trip(moonstow.new(), {
      key,
      setmetatable({ [key] = 1 }, weak),
      setmetatable({}, weak),
      setmetatable({ 1, 2 }, { __index = { speed = 3 } }),
    })
    assert.are.same(weak, getmetatable(loaded[2]))
    assert.are.equal(getmetatable(loaded[2]), getmetatable(loaded[3]))
    assert.are.equal(1, loaded[2][loaded[1]])
    assert.are.equal(3, loaded[4].speed)
  end)

  it("is refused if it is empty, a class, or has a duty", function()
    for _, metatable in ipairs {
      {},
      new_class(),
      { __mode = "k", size = 1 },
      { __close = true },
      { __gc = math.floor },
    } do
      local value = { a = setmetatable({}, {}) }
      for key, member in pairs(metatable) do
        getmetatable(value.a)[key] = member == metatable and getmetatable(value.a) or member
      end
      local _, details = fails("SerializationFailed", moonstow.new():encode(value))
      assert.are.equal("$.a", details.path)
    end
  end)
end)

describe("an anchor", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  it("is refilled in place, wherever the save reaches it", function()
    local bag = stow:anchor("bag", { "rope", gold = 1 })
    local text = assert(stow:encode { hero = { bag = bag }, again = bag })
    bag[1], bag.gold, bag.junk = nil, 9, true
    local loaded = assert(stow:decode(text))
    assert.are.equal(bag, loaded.hero.bag)
    assert.are.equal(bag, loaded.again)
    assert.are.same({ "rope", gold = 1 }, bag)
  end)

  it("is filled by its class's rules", function()
    local Hero = new_class()
    function Hero:on_deserialized()
      self.loads = self.loads + 1
    end
    stow:class("Hero", Hero, { fields = { { "hp", "int" } } })
    local hero = stow:anchor("hero", setmetatable({ hp = 3, loads = 0 }, Hero))
    local place = stow:anchor("place", moonstow.Vector2(1, 2))
    local texts = { assert(stow:encode(stow:anchors())), (assert(stow:encode(hero))) }
    hero.hp, place.x = 0, 5
    assert(stow:decode(texts[1]))
    assert.are.equal(1, place.x)
    hero.hp = 0
    assert.are.equal(hero, (stow:decode_into(hero, texts[2])))
    assert.are.same({ hp = 3, loads = 2 }, hero)
    fails("FieldMapFailed", stow:decode_into({}, texts[2]))
  end)

  it("has its components filled in place", function()
    local Light, Room = new_class(), new_class()
    stow:class("Light", Light, { behaviour = true })
    stow:class("Room", Room)
    local lamp, torch = setmetatable({ on = 1 }, Light), setmetatable({ on = 1 }, Light)
    stow:anchor("bag", { torch = torch })
    stow:anchor("room", setmetatable({ lamps = { lamp } }, Room))
    local text = assert(stow:encode(stow:anchors()))
    lamp.on, torch.on = 0, 0
    assert(stow:decode(text))
    assert.are.same({ 1, 1 }, { lamp.on, torch.on })
  end)

  it("is put back if the load fails later", function()
    local source = whole_game.new()
    local stow_before = whole_game.played(source)
    local text = assert(stow_before:encode { stow_before:anchors(), moonstow.Vector2(1, 2) })
    local later, game = source:start()
    local log = game.state.log
    fails("FieldMapFailed", later:decode((text:gsub('"y":2', '"y":"two","z":2'))))
    assert.are.same({ timers = {}, log = {}, volume = 1 }, game.state)
    assert.are.equal(log, game.state.log)
    assert.are.equal(0, game.score())
  end)

  it("refuses userdata that has no converter, and does not save it empty", function()
    stow:anchor("file", io.stdout)
    assert.matches("an `only`", (fails("SerializationFailed", stow:encode(stow:anchors()))))
  end)

  it("can be a scene, whose objects other anchors refer to", function()
    stow = scenes.engine()
    local scene, actors = scenes.game(stow, "hero rat:rat")
    local aim = stow:anchor("aim", { at = actors.rat })
    stow:anchor("scene", scene)
    stow:anchor("under", { at = actors.rat.health })
    actors.rat.health.hp = 4
    local text = assert(stow:encode(stow:anchors()))
    scene:destroy("rat")
    aim.at = nil
    assert(stow:decode(text))
    assert.are.equal(4, actors.rat.health.hp)
    assert.are.equal(actors.rat, aim.at)
    assert.are.equal(actors.rat.health, stow:anchors().under.at)
  end)

  it("keeps a scan from naming what a scene holds", function()
    stow = scenes.engine()
    local scene, actors = scenes.game(stow, "hero")
    stow:resources("G", { actors = actors })
    assert.does_not.match("$resource", assert(stow:encode { scene, actors.hero.health }), 1, true)
  end)
end)

describe('merge = "deep"', function()
  it("keeps what an old file lacks, in the same tables, and replaces lists", function()
    local stow, audio = moonstow.new(), { music = 1, voice = 1 }
    local settings = { audio = audio, recent = { "a", "b" } }
    local text = '{"audio":{"music":0},"recent":["c"]}'
    assert(stow:decode_into(settings, text, { merge = "deep" }))
    assert.are.same({ audio = { music = 0, voice = 1 }, recent = { "c" } }, settings)
    assert.are.equal(audio, settings.audio)
    fails("InvalidArgument", stow:decode_into(settings, text, { merge = "shallow" }))
  end)
end)

describe("a member in `skip`", function()
  local Hero = new_class()

  it("stays in an instance that is filled, and is absent from one that is made", function()
    local stow = moonstow.new()
    stow:class("Hero", Hero, { skip = { "sprite" } })
    local state = { hero = setmetatable({ hp = 1, sprite = print }, Hero) }
    local text = assert(stow:encode(state))
    assert(stow:decode_into(state, text, { merge = "deep" }))
    assert.are.equal(print, state.hero.sprite)
    assert(stow:decode_into(state, text))
    assert.is_nil(state.hero.sprite)
  end)

  it("fails the save if it turns out to be a path", function()
    local stow = moonstow.new()
    stow:class("Hero", Hero, { skip = { "anim.callback" } })
    assert(stow:encode { setmetatable({ ["anim.callback"] = print }, Hero) })
    local hero = setmetatable({ anim = { callback = true } }, Hero)
    assert.matches("not paths", (fails("SerializationFailed", stow:encode { hero })))
  end)
end)

describe("a whole game", function()
  local function assert_resumes(game)
    game.update()
    assert.are.same({ 1, 2, 3 }, game.state.log)
    assert.are.equal(9, game.state.bat.x)
    assert.are.equal(8, game.score())
    assert.are.equal(game.kinds.bat, game.state.bat.kind)
    assert.is_true(game.state.seen[game.state.bat])
  end

  it_with_closures("carries on in another run, after edits to other code", function()
    local source = whole_game.new()
    local stow = whole_game.played(source)
    assert(assert(stow:slots():save_async("quick", stow:anchors())):wait())
    assert.matches('^{"moonstow":3', source.disk["saves/quick.save"])
    source.disk["main.lua"] = "-- new\nlocal unused = 1\n" .. source.disk["main.lua"]
    local later, game = source:start()
    game.state.volume = 0.5
    assert(later:slots():load "quick")
    assert_resumes(game)
    assert.are.equal(0.5, game.state.volume)
  end)

  it_with_closures("does not load if a closure needs a variable that it did not", function()
    local source = whole_game.new()
    local stow = whole_game.played(source)
    local text = assert(stow:encode(stow:anchors()))
    source.disk["main.lua"] = source.disk["main.lua"]:gsub("ticks %+ 1", "ticks + new")
    source.disk["main.lua"] = "local new = 2 " .. source.disk["main.lua"]
    local later, game = source:start()
    assert.matches(
      "main.lua:%d+: it now needs the variable 'new'",
      (fails("ResourceUnavailable", later:decode(text)))
    )
    assert.is_nil(game.state.bat)
    assert.are.equal(0, game.score())
  end)

  it_with_closures("passes through a migration, which sees the markers", function()
    local source = whole_game.new()
    local stow = whole_game.played(source)
    assert(stow:slots():save("quick", stow:anchors()))
    local later, game = source:start()
    local function migrate(data)
      assert.matches("^game.kinds.bat", data.state.bat.kind["$resource"])
      data.state.bat.hp = 5
      return data
    end
    assert(later:slots({ version = 2, migrations = { migrate } }):load "quick")
    assert.are.equal(5, game.state.bat.hp)
    assert_resumes(game)
  end)

  it_with_closures("is undone, with its closures' variables, in the same objects", function()
    local stow, game = whole_game.played(whole_game.new())
    local history, bat, timer = stow:history(), game.state.bat, game.state.timers[1]
    assert(history:record("frame", stow:anchors()))
    game.update()
    game.state.volume, game.state.timers[1] = 0, nil
    assert.are.equal("frame", assert(history:undo()))
    assert.are.equal(bat, game.state.bat)
    assert.are.equal(timer, game.state.timers[1])
    assert.are.equal(0, game.state.volume)
    assert_resumes(game)
  end)

  it_with_closures("loads two closures with no upvalues, though 5.3 makes them one", function()
    local stow, one = support.game({ ["main.lua"] = "return function() return 1 end" }):start()
    local text = assert(stow:encode(one))
    local loaded = assert(stow:decode(("[%s,%s]"):format(text, text)))
    assert.are.equal(2, loaded[1]() + loaded[2]())
  end)

  it("stays in format 1 if the save uses none of it", function()
    local source = whole_game.new()
    assert(whole_game.played(source):slots():save("options", { volume = 1 }))
    assert.matches('^{"moonstow":1', source.disk["saves/options.save"])
  end)
end)

describe("shapes that real libraries have, in imitation", function()
  local SOURCE = [[
    local stow = ...
    local Timer = {}
    Timer.__index = Timer
    function Timer:after(action) self.handles[{ action = action }] = true end
    function Timer:fire() for handle in pairs(self.handles) do handle.action() end end
    local module = { new = function() return setmetatable({ handles = {} }, Timer) end }
    local default = module.new()
    for name in pairs { after = true, fire = true } do
      module[name] = function(...) return default[name](default, ...) end
    end
    local game = { timer = module, screens = {} }
    function game.fade_to(name)
      local screen = { name = name, cell = setmetatable({}, { __mode = "k" }) }
      screen.cell[screen] = true
      module.after(function() table.insert(game.screens, screen) end)
    end
    stow:anchor("timers", module.fire, { only = { "default" } })
    stow:anchor("screens", game.screens)
    stow:resources("game", game)
    return game
  ]]

  it_with_closures("finish a transition that a file's hidden default timer had begun", function()
    local source = support.game { ["main.lua"] = SOURCE }
    local stow, game = source:start()
    game.fade_to "play"
    local text = assert(stow:encode(stow:anchors()))
    stow, game = source:start()
    assert(stow:decode(text))
    game.timer.fire()
    assert.are.equal("play", game.screens[1].name)
    assert.is_true(game.screens[1].cell[game.screens[1]])
  end)
end)

describe("a diff", function()
  it("replaces a resource or a metatable whole, and patches an instance", function()
    local stow = moonstow.new()
    local Orc, Elf = stow:resource("Orc", new_class()), stow:resource("Elf", new_class())
    local function state(class, hp)
      return {
        kind = class,
        morph = setmetatable({ hp = 1 }, class),
        orc = setmetatable({ hp = hp, name = "Gor" }, Orc),
      }
    end
    local text = assert(stow:encode(state(Elf, 2), { base = state(Orc, 1) }))
    assert.does_not.match("Gor", text)
    local target = assert(stow:decode_into(state(Orc, 1), text))
    assert.are.equal(Elf, target.kind)
    assert.are.equal(Elf, getmetatable(target.morph))
    assert.are.equal(Orc, getmetatable(target.orc))
    assert.are.same({ hp = 2, name = "Gor" }, target.orc)
  end)

  it_with_closures("replaces a closure whole", function()
    local source =
      support.game { ["main.lua"] = "return function(n) return function() return n end end" }
    local stow, constant = source:start()
    local base = { same = constant(1), other = constant(2) }
    local same = base.same
    local text = assert(stow:encode({ same = constant(1), other = constant(3) }, { base = base }))
    assert(stow:decode_into(base, text))
    assert.are.equal(same, base.same)
    assert.are.equal(3, base.other())
  end)
end)

describe("a converter's ctx", function()
  it("tells what can be written, and what is named", function()
    local stow, Probe, answers = moonstow.new(), {}, {}
    local values = { 5, {}, moonstow.Vector2(1, 2), stow:resource("abs", math.abs), math.max }
    local function write(_, ctx)
      for index, value in ipairs(values) do
        answers[index] = { ctx:can_write(value), ctx:is_named(value) }
      end
      return {}
    end
    stow:register { type = "Probe", metatable = Probe, write = write, read = write }
    assert(stow:encode(setmetatable({}, Probe)))
    local plain = { true, false }
    assert.are.same({ plain, plain, plain, { true, true }, { false, false } }, answers)
  end)
end)
