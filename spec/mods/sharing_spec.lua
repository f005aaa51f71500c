-- Members that the game and its mods all store.
local moonstow = require "moonstow"
local new_mods = require "spec.support.mods"

describe("a patch", function()
  local mods, Player = new_mods(), {}

  local function patch(id, fields)
    assert(
      mods:add(id, { ["t.lua"] = ("return { patch = 'Player', fields = { %s } }"):format(fields) })
    )
  end

  for _, ids in ipairs { { "a", "b" }, { "b", "a" } } do
    for _, fields in ipairs { { { "hp", "int" }, { "curse", "int" } }, false } do
      it(
        ("sets no default over a stored value: %s first, %s"):format(
          ids[1],
          fields and "fields" or "open"
        ),
        function()
          mods.stow:class("Player", Player, { fields = fields or nil })
          patch(ids[1], "{ 'mana', 'int', default = 10 }")
          local text = assert(mods.stow:encode { setmetatable({ hp = 1, mana = 42 }, Player) })
          patch(
            ids[2],
            "{ 'mana', 'int', default = 9 }, { 'hp', 'int', default = 9 }, "
              .. "{ 'new', 'int', default = 9 }"
          )
          assert.are.same({ hp = 1, mana = 42, new = 9 }, assert(mods.stow:decode(text))[1])
        end
      )
    end
  end

  it("alone stores its fields of an open class", function()
    mods.stow:class("Player", Player)
    patch("a", "{ 'mana', 'int' }, { 'icon', 'asset' }")
    local icon = setmetatable({ name = "a.png" }, { engine = true })
    local player = setmetatable({ hp = 1, mana = 5, icon = icon }, Player)
    local text = assert(mods.stow:encode(player))
    assert.are.equal('{"$patches":{"a":{"mana":5,"icon":"a.png"}},"hp":1}', text)
    player.mana = 0
    assert(mods.stow:decode_into(player, text))
    assert.are.same({ 5, true }, { player.mana, player.icon == icon })
  end)
end)

describe("an object that is added after a load has kept it", function()
  local function level()
    local stow = moonstow.new()
    stow:class(
      "Purse",
      {},
      { fields = { { "gold", "int" }, { "guild", "any" }, { "friend", "ref" } } }
    )
    local scene = stow:scene()
    scene:add("host", { Purse = { gold = 1 } })
    return stow, scene
  end

  it("gets what was kept, with its sharing and references, and changes nothing else", function()
    local stow, scene = level()
    local host = scene:get("host").Purse
    host.guild = { "Owls" }
    scene:add("guest", { Purse = { gold = 70, guild = host.guild, friend = host } })
    local text = assert(stow:encode(scene))

    stow, scene = level()
    assert(stow:decode_into(scene, text, { unknown = "keep" }))
    scene:on("loaded", error)
    local guest = { gold = 0 }
    host = scene:get("host").Purse
    host.gold = 2
    assert.are.same({ "guest", { warnings = {} } }, { scene:add("guest", { Purse = guest }) })
    assert.are.same(
      { 70, 2, true, true },
      { guest.gold, host.gold, guest.guild == host.guild, guest.friend == host }
    )
    assert.is_nil(select(2, stow:encode(scene)))
  end)

  it("is added as it is, with a warning, if that does not fit", function()
    local stow, scene = level()
    assert(
      stow:decode_into(scene, '{"objects":{"guest":{"Purse":{"gold":"x"}}}}', { unknown = "keep" })
    )
    assert.matches("gold", select(2, scene:add("guest", { Purse = { gold = 0 } })).warnings[1])
  end)
end)

describe("an unknown member of a nested struct", function()
  local has_ffi, ffi = pcall(require, "ffi")
  local with_ffi = has_ffi and it or pending

  with_ffi("is reported by a load that keeps, while the outer struct's is kept", function()
    local Stats = ffi.typeof "struct { int hp; }"
    local Unit, stow = ffi.typeof("struct { $ stats; }", Stats), moonstow.new()
    stow:register {
      { type = "Stats", metatable = Stats, fields = { { "hp", "int" } } },
      { type = "Unit", metatable = Unit, fields = { { "stats", "Stats" } } },
    }
    local unit, report =
      stow:decode_into(Unit(), '{"xp":3,"stats":{"mana":2}}', { unknown = "keep" })
    assert.are.same({ "$.stats.mana" }, report.ignored)
    assert.matches('"xp":3', stow:encode(unit))
  end)
end)
