-- A field of the game's own comes back as it was.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"

local STATES = { Shut = 0, Open = 1 }

local stow, Hero

local function declare(fields, more)
  stow, Hero = moonstow.new(), {}
  Hero.__index = Hero
  more = more or {}
  more.fields = fields
  stow:class("Hero", Hero, more)
end

local function hero(members)
  return setmetatable(members, Hero)
end

local function reloaded(value)
  return assert(stow:decode(assert(stow:encode { value })))[1]
end

describe("a field that was nil", function()
  local FIELDS =
    { { "curse", "string" }, { "shield", "string", default = "wood" }, { "pet", "Hero" } }

  it("loads as nil, over a live value, a default or what `create` set", function()
    local function create()
      return hero { curse = "born" }
    end
    declare(FIELDS, { create = create })
    local text = assert(stow:encode(hero {}))
    assert.are.equal('{"$nil":["curse","shield","pet"]}', text)
    assert.are.same({}, (stow:decode_into(hero { curse = "x", shield = "y", pet = hero {} }, text)))
    assert.are.same({}, reloaded(hero {}))
    assert.are.same({}, (stow:decode(text)))
  end)

  it("differs from one that the file does not know", function()
    declare { FIELDS[1] }
    local text = assert(stow:encode(hero {}))
    declare { { "hex", "string", was = "curse" }, FIELDS[2], { "hp", "int" } }
    assert.are.same(
      { shield = "wood", hp = 1 },
      (stow:decode_into(hero { hex = "x", hp = 1 }, text))
    )
  end)

  it("is nil to a migration, which may set it", function()
    declare(FIELDS)
    local text = assert(stow:encode { hero {} })
    local function migrate(data)
      data.curse = data.curse or "old"
      return data
    end
    declare(FIELDS, { version = 2, migrations = { migrate } })
    assert.are.same({ curse = "old" }, assert(stow:decode(text))[1])
  end)

  it("is put back if the load fails", function()
    declare { FIELDS[1], { "hp", "int" } }
    local live = hero { curse = "x" }
    fails("FieldMapFailed", stow:decode_into(live, '{"$nil":["curse"],"hp":"many"}'))
    assert.are.equal("x", live.curse)
  end)

  it("goes to its setter, which may refuse it with only a warning", function()
    local function get(object)
      return object.kept
    end
    for _, takes_nil in ipairs { true, false } do
      local function set(object, value)
        object.kept = takes_nil and value or not takes_nil and value:upper() or nil
      end
      declare { { "curse", "string", get = get, set = set } }
      local live, report = assert(stow:decode_into(hero { kept = "x" }, stow:encode(hero {})))
      assert.are.same({ takes_nil, takes_nil }, { live.kept == nil, #report.warnings == 0 })
    end
  end)

  it("is not cleared by a diff in which it has not changed", function()
    declare { FIELDS[1], { "hp", "int" } }
    local diff = assert(stow:encode(hero { hp = 2 }, { base = hero { hp = 1 } }))
    assert.are.same({ hp = 2, curse = "x" }, (stow:decode_into(hero { curse = "x" }, diff)))
  end)

  it("is left alone in a stock type, also one that the game extends", function()
    stow = moonstow.new()
    stow:register { type = "Light", extends = "Light", fields = { { "owner", "string" } } }
    assert.are.equal(
      '{"$nil":["owner"],"range":1.0}',
      stow:encode({ range = 1 }, { type = "Light" })
    )
  end)
end)

describe("an enum", function()
  it("loads as the number or the name that it was, and is stored by name", function()
    declare {
      { "state", "enum", values = STATES },
      { "locks", "flags", values = { A = 1, B = 2 } },
      { "past", "map", of = { "list", of = "enum", values = STATES } },
      { "code", "enum", values = STATES, as_number = true },
    }
    for _, members in ipairs {
      { state = 1, locks = 3, past = { a = {}, b = { 0, 1 } }, code = 1 },
      { state = "Open", locks = "A, B", past = { b = { "Shut" } }, code = "Open" },
    } do
      assert.are.same(members, reloaded(hero(members)))
    end
    local text = assert(stow:encode(hero { state = 1 }))
    declare { { "door", "enum", values = { Ajar = 1, Open = 2 }, was = "state" } }
    assert.are.same({ door = 2 }, (stow:decode_into(hero { door = "Ajar" }, text)))
  end)
end)

describe("an integer in a `float` or `double` field", function()
  local with_integers = rawget(math, "type") and it or pending
  with_integers("keeps the digits that a float would lose", function()
    declare { { "total", "double" } }
    for _, total in ipairs { tonumber "9007199254740993", math.maxinteger, math.mininteger + 1 } do
      assert.are.equal(total, reloaded(hero { total = total }).total)
    end
  end)

  with_integers("is an integer again, and a whole float a float, also in a list", function()
    declare { { "heat", "float" }, { "marks", "list", of = "double" } }
    local copy = reloaded(hero { heat = 900, marks = { 1, 1.0, -0.0 } })
    assert.are.equal("900 1 1.0 -0.0", copy.heat .. " " .. table.concat(copy.marks, " "))
  end)

  with_integers("is a float in a stock type, as it is in the engine", function()
    local camera = { fieldOfView = 60 }
    local text = assert(moonstow.new():encode(camera, { type = "Camera" }))
    assert.are.equal('{"fieldOfView":60.0}', text)
  end)
end)

describe("an asset that cannot be found", function()
  it("leaves the live one, with a warning unless that has the stored name", function()
    for _, host in ipairs { {}, { find_asset = function() end } } do
      stow = moonstow.new { host = host }
      stow:register { type = "Actor", fields = { { "image", "asset" } } }
      for name, warnings in pairs { orc = 0, elf = 1 } do
        local actor = { image = { name = name } }
        local _, report = assert(stow:decode_into(actor, '{"image":"orc"}', { type = "Actor" }))
        assert.are.same({ name, warnings }, { actor.image.name, #report.warnings })
      end
    end
  end)
end)

describe("an instance of an undeclared subclass, in a field of its base", function()
  local function with_pet(metatable)
    return hero { pet = setmetatable({ hp = 1, phase = 2 }, metatable) }
  end

  before_each(function()
    declare { { "hp", "int" }, { "pet", "Hero" } }
    function Hero.greet() end
  end)

  for how, derive in pairs {
    ["by metatable"] = function()
      return setmetatable({ roar = print }, Hero)
    end,
    ["by `super`"] = function()
      return { roar = print, super = Hero }
    end,
    ["by copying"] = function()
      return { roar = print, greet = Hero.greet }
    end,
  } do
    it("is refused, or whole once that has a name: " .. how, function()
      local Boss = derive()
      Boss.__index = Boss
      assert.are.equal(
        "$.pet",
        select(2, fails("SerializationFailed", stow:encode(with_pet(Boss)))).path
      )
      stow:resource("Boss", Boss)
      local pet = reloaded(with_pet(Boss)).pet
      assert.are.same({ true, 2 }, { getmetatable(pet) == Boss, pet.phase })
    end)
  end

  it("is not what a mere link to the class makes, nor what `create` can make", function()
    assert.are.equal(Hero, getmetatable(reloaded(with_pet { __index = Hero }).pet))
    local Boss = setmetatable({}, Hero)
    Boss.__index = Boss
    local function create(data)
      return setmetatable({}, data.phase and Boss or Hero)
    end
    stow:class(
      "Hero",
      Hero,
      { create = create, fields = { { "phase", "int" }, { "pet", "Hero" } } }
    )
    assert.are.equal(Boss, getmetatable(reloaded(with_pet(Boss)).pet))
  end)

  it("is sliced by the unity policy", function()
    declare({ { "hp", "int" }, { "pet", "Hero" } }, { policy = "unity", serializable = true })
    assert.are.equal(
      Hero,
      getmetatable(reloaded(with_pet { __index = setmetatable({}, Hero) }).pet)
    )
  end)
end)

describe("an open instance whose `__pairs` hides members", function()
  local function declare_showing(shown)
    declare(nil)
    function Hero:__pairs()
      return next, shown(self)
    end
  end

  it("is stored whole", function()
    declare_showing(function(self)
      return self.values
    end)
    assert.are.equal(2, reloaded(hero { values = { axe = 2 } }).values.axe)
    declare_showing(function(self)
      return { hp = self.hp }
    end)
    assert.is_true(reloaded(hero { hp = 1, secret = true }).secret)
  end)

  it("is stored as it shows itself if it hides what cannot be saved", function()
    declare_showing(function(self)
      return { hp = self.hp }
    end)
    assert.are.equal('{"hp":1}', stow:encode(hero { hp = 1, cache = { print } }))
  end)
end)

-- That file is what players have on their disks. Never write it again.
describe("a file of format 3", function()
  it("has nil fields, enums that were numbers, and lengths", function()
    declare {
      { "curse", "string", default = "none" },
      { "state", "enum", values = STATES },
      { "slots", "any" },
    }
    local loaded = assert(stow:slots({ dir = "spec/fixtures/format3" }):load("forms"))[1]
    assert.are.same({ state = 1, slots = { 1, nil, 3 } }, loaded)
    assert.are.equal(3, #loaded.slots)
  end)
end)
