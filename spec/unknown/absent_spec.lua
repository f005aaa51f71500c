local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local unnoted = require "spec.support.unnoted"

local mods = require "spec.support.mods"()

local KEEP = { unknown = "keep" }

local MAGIC = [[
  return {
    { type = "magic.Wand", extends = "Item", metatable = {},
      fields = { { "owner", "any" }, { "charges", "int" } } },
    { type = "magic.Aura", component = true, create = function() return {} end,
      fields = { { "glow", "int" } } },
    { patch = "Player", fields = { { "mana", "int", default = 10 }, { "focus", "any" } } },
  }
]]

local function game(magic, schools)
  local stow = moonstow.new()
  stow:class("Item", {}, { fields = { { "weight", "int" } } })
  stow:class("Player", {}, {
    fields = {
      { "bag", "list", of = "Item" },
      { "schools", "list", of = { "enum", values = schools or { fire = 1, ice = 2 } } },
      { "pet", "ref" },
    },
  })
  if magic then
    assert(stow:add_converters(mods:write("magic", { ["all.lua"] = magic }), { sandbox = true }))
  end
  return stow, stow:slots { dir = mods.folder:path("saves") }
end

local function new_player(stow)
  local text = '{"bag":[{"weight":1},{"$type":"magic.Wand","weight":2,"charges":3},{"weight":4}]}'
  local player = assert(stow:decode(text, { type = "Player" }))
  player.bag[2].owner, player.focus = player, player.bag[2]
  return player
end

describe("a patch", function()
  it("is stored under its module's id, and gets its defaults", function()
    local stow = game(MAGIC)
    local player = assert(stow:decode("{}", { type = "Player" }))
    assert.are.equal(
      '{"$patches":{"magic":{"mana":10,"focus":null}},"pet":null}',
      unnoted(stow:encode(player))
    )
  end)

  it("is put back by a load that fails, and by an undo", function()
    local stow = game(MAGIC)
    local player, history = new_player(stow), stow:history()
    local text = '{"$patches":{"magic":{"mana":1,"focus":{"$type":"Nothing"}}}}'
    fails("TypeUnavailable", stow:decode_into(player, text))
    assert(history:record("Cast", player))
    player.mana = 0
    assert(history:undo())
    assert.are.equal(10, player.mana)
  end)

  it("goes with open types and those that have `write`, and with a diff", function()
    local stow, Note = moonstow.new(), {}
    stow:class("Note", Note)
    stow:register {
      {
        type = "Id",
        write = function(id)
          return id.n
        end,
        read = function(n)
          return { n = n }
        end,
      },
      { patch = "Id", fields = { { "ink", "int" } } },
      { patch = "Note", fields = { { "ink", "int" } } },
    }
    local text = assert(stow:encode({ n = 4, ink = 1 }, { type = "Id" }))
    assert.are.same({ n = 4, ink = 1 }, (stow:decode(text, { type = "Id" })))
    local base, note = setmetatable({ ink = 1 }, Note), setmetatable({ ink = 2 }, Note)
    assert.are.same(note, (stow:decode_into(base, stow:encode(note, { base = base }))))
  end)
end)

describe("a save of a mod that is absent", function()
  local function save_with_magic()
    local stow, saves = game(MAGIC)
    local player = new_player(stow)
    player.mana = 7
    assert(saves:save("one", player))
    return stow:encode(player)
  end

  it("names it, and does not load unasked", function()
    save_with_magic()
    assert.are.same({ { id = "magic", present = true } }, select(2, game(MAGIC)):modules("one"))
    local _, saves = game()
    assert.are.same({ { id = "magic", present = false } }, saves:modules("one"))
    fails("TypeUnavailable", saves:load("one"))
  end)

  it("keeps its items in their places, its fields and its references", function()
    local before = save_with_magic()
    local stow, saves = game()
    local player, report = saves:load("one", KEEP)
    assert.are.same({ warnings = {} }, report)
    assert.are.same({ "magic.Wand", 4 }, { moonstow.unknown(player.bag[2]), player.bag[3].weight })
    assert.is_nil(moonstow.unknown(player.bag[1]))
    assert.is_nil(player.mana)
    assert(stow:history():record("Look", player))
    assert(saves:save("one", player))
    assert(saves:load_into("one", player, KEEP))
    assert(saves:save("one", player))
    assert.are.same({ { id = "magic", present = false } }, saves:modules("one"))
    stow, saves = game(MAGIC)
    assert.are.equal(before, stow:encode((saves:load("one"))))
  end)

  it("keeps what the game puts in a placeholder, which the mod gets when it returns", function()
    local stow, saves = game(MAGIC)
    assert(saves:save("one", (stow:decode('[{"$type":"magic.Wand","charges":3}]'))))
    stow, saves = game()
    local bag = assert(saves:load("one", KEEP))
    bag[1].weight, bag[1].owner = 5, { bag = bag, mark = "\255" }
    for weight = 5, 6 do
      assert.are.same({ true }, { saves:save("one", bag) })
      bag = assert(saves:load("one", KEEP))
      assert.are.same({ weight, "\255" }, { bag[1].weight, bag[1].owner.mark })
      assert.is_true(bag[1].owner.bag == bag and bag[1].charges == nil)
      bag[1].weight = weight + 1
    end
    local taken = assert(stow:snapshot(bag))
    bag[1].weight = 0
    assert(taken:restore() and saves:save("one", bag))
    bag = assert(select(2, game(MAGIC)):load("one"))
    assert.are.same({ 7, 3, true }, { bag[1].weight, bag[1].charges, bag[1].owner.bag == bag })
  end)

  it("has such members in a diff, and in an open class", function()
    local stow, Wand = game(), {}
    local function bag_with(members)
      local bag = assert(stow:decode('{"wand":{"$type":"magic.Wand","charges":3}}', KEEP))
      for key, value in pairs(members) do
        bag.wand[key] = value
      end
      return bag
    end
    local base = bag_with { slot = 1, turn = 2, new = true }
    local diff = assert(stow:encode(bag_with { slot = 1, turn = 3 }, { base = base }))
    assert(stow:decode_into(base, diff, KEEP))
    assert.are.same({ slot = 1, turn = 3 }, base.wand)
    local text, later = assert(stow:encode(base)), moonstow.new()
    later:class("magic.Wand", Wand)
    assert.are.same({ wand = { slot = 1, turn = 3, charges = 3 } }, (later:decode(text)))
  end)

  it("warns of one that would replace the mod's, or cannot be stored", function()
    local stow = game()
    local bag = assert(stow:decode('[{"$type":"magic.Wand","charges":3}]', KEEP))
    bag[1].charges, bag[1].view = 1, { draw = print }
    local text, report = stow:encode(bag)
    assert.are.same({ '[{"$type":"magic.Wand","charges":3}]', 2 }, { text, #report.warnings })
    assert.matches("put in the placeholder for magic.Wand is not saved", report.warnings[1])
  end)

  it("runs the steps that the mod has made meanwhile, once it returns", function()
    save_with_magic()
    local _, saves = game()
    assert(saves:save("one", (saves:load("one", KEEP))))
    local later = MAGIC:gsub(
      'patch = "Player",',
      [[%0 version = 2,
      migrations = { function(data) data.mana = data.mana * 100 return data end },]]
    )
    _, saves = game(later)
    assert(saves:save("one", (saves:load("one"))))
    _, saves = game()
    assert(saves:save("one", (saves:load("one", KEEP))))
    assert.are.equal(700, select(2, game(later)):load("one").mana)
    local _, details = fails("VersionTooNew", select(2, game(MAGIC)):load("one"))
    assert.are.equal("magic", details.module)
  end)

  it("loses them to `drop`, and to nothing else", function()
    save_with_magic()
    local _, saves = game()
    assert(saves:save("one", saves:load("one", KEEP), { drop = { "magic" } }))
    assert.are.same({}, saves:modules("one"))
    assert.are.same(
      { { bag = { { weight = 1 }, { weight = 4 } } }, { warnings = {} } },
      { saves:load("one") }
    )
    fails("InvalidArgument", saves:save("one", {}, { drop = { magic = true } }))
  end)

  it("is still strict in all else", function()
    local stow = game()
    fails("FieldMapFailed", stow:decode('{"$type":"Player","bag":[{"weight":"x"}]}', KEEP))
    fails("FieldMapFailed", stow:decode('{"$type":"Player","bag":[{"$type":"Player"}]}', KEEP))
    fails("FieldMapFailed", stow:decode('{"$type":"Player","pet":"nobody"}', KEEP))
  end)

  it("keeps an enum's name and an unknown field", function()
    local stow, text = game(), '{"luck":[1,2],"schools":["fire","void","ice"],"pet":null}'
    local player = assert(stow:decode(text, { type = "Player", unknown = "keep" }))
    assert.are.same({ "void", "ice" }, { moonstow.unknown(player.schools[2]), player.schools[3] })
    assert.are.equal(text, unnoted(stow:encode(player)))
    assert(stow:decode_into(player, '{"schools":[]}'))
    assert.are.equal('{"schools":[],"pet":null}', unnoted(stow:encode(player)))
  end)

  it("drops an enum's name that has its prefix", function()
    local stow, text = game(), '{"schools":["fire","magic.void","ice"],"pet":null}'
    local player = assert(stow:decode(text, { type = "Player", unknown = "keep" }))
    assert.are.equal(text, unnoted(stow:encode(player)))
    text = stow:encode(player, { drop = { "magic" } })
    assert.are.same({ "fire", "ice" }, stow:decode(text, { type = "Player" }).schools)
  end)

  it("names and drops the fields that mods have added with `extends`", function()
    local function save(added)
      local stow, saves = game()
      for id, keys in pairs(added) do
        local script = "return { type = 'Item', extends = 'Item', %s fields = { %s } }"
        local fields = ("{ 'weight', 'int' }, { '%s', 'int' }"):format(id)
        assert(stow:add_converters(mods:write(id, { ["a.lua"] = script:format(keys, fields) })))
      end
      assert(saves:save("one", { weight = 1, shine = 2, rust = 3 }, { type = "Item" }))
    end
    save { shine = "version = 2,", rust = "priority = 1," }
    local stow, saves = game()
    assert(saves:save("one", (saves:load("one", KEEP))))
    local rust, shine = { id = "rust", present = false }, { id = "shine", present = false }
    assert.are.same({ rust, shine }, saves:modules("one"))
    assert(saves:save("one", saves:load("one", KEEP), { drop = { "shine" } }))
    assert.are.same({ rust }, saves:modules("one"))
    assert.are.equal('{"rust":3,"weight":1}', stow:encode((saves:load("one", KEEP))))
  end)

  it("loads a reference as nil once the game has discarded its object", function()
    local magic = MAGIC:gsub('"owner", "any"', '"owner", "ref"')
    local stow, saves = game(magic)
    local player = new_player(stow)
    player.bag[2].owner = player.bag[1]
    assert(saves:save("one", player))
    saves = select(2, game())
    player = assert(saves:load("one", KEEP))
    table.remove(player.bag, 1)
    assert(saves:save("one", player))
    local loaded, report = select(2, game(magic)):load("one")
    assert.are.same({ weight = 2, charges = 3 }, loaded.bag[1])
    assert.matches("owner: this refers to an object that is no longer in", report.warnings[1])
  end)

  it("takes a diff into what it has kept", function()
    local stow = game()
    local function load(target, text)
      return stow:encode((assert(stow:decode_into(target, text, KEEP))))
    end
    local base = '{"p":{"$type":"Player","$patches":{"m":{"a":1,"b":1},"n":{}},"x":1,"y":[1]},'
      .. '"w":{"$type":"m.W","a":1,"b":{"c":1,"d":1}}}'
    local changed = '{"p":{"$type":"Player","$patches":{"m":{"a":2,"b":1}},"y":[1],"pet":null},'
      .. '"w":{"$type":"m.W","a":1,"b":{"c":2}}}'
    local bare = '{"p":{"$type":"Player","pet":null}}'
    for _, text in ipairs { changed, bare } do
      local target = assert(stow:decode(base, KEEP))
      local diff = stow:encode(stow:decode(text, KEEP), { base = target })
      assert.are.equal(text, unnoted(load(target, diff)))
    end
  end)

  describe("in a scene", function()
    local function new_scene(stow, has_imps)
      local scene = stow:scene {
        spawn = function(prefab)
          return has_imps and prefab == "magic.imp" and { Item = {} } or nil
        end,
      }
      scene:add("hero", { Player = {} })
      return scene
    end

    local function play_without_magic(given)
      local stow, saves = game(MAGIC)
      local scene = new_scene(stow, true)
      scene:add("imp1", { Item = { weight = 9 } }, { prefab = "magic.imp" })
      scene:get("hero").Player.pet = scene:get("imp1").Item
      scene:get("hero")["magic.Aura"] = { glow = 5 }
      assert(saves:save("one", scene))
      stow, saves = game()
      scene = new_scene(stow)
      assert.are.same({ warnings = {} }, select(2, saves:load_into("one", scene, KEEP)))
      assert(saves:save("one", scene, given))
      stow, saves = game(MAGIC)
      return assert(saves:load_into("one", new_scene(stow, true)))
    end

    it("keeps a spawned object, and a component that is then created", function()
      local scene = play_without_magic()
      assert.are.same({ glow = 5 }, scene:get("hero")["magic.Aura"])
      assert.are.same({ weight = 9 }, scene:get("imp1").Item)
      assert.is_true(rawequal(scene:get("imp1").Item, scene:get("hero").Player.pet))
    end)

    it("drops both, and the references to them", function()
      local scene = play_without_magic { drop = { "magic" } }
      assert.is_nil(scene:get("imp1"))
      assert.are.same({ Player = { mana = 10 } }, scene:get("hero"))
    end)

    it("creates a component for a reference that comes before it, or from within it", function()
      local stow = game()
      local function read(data, link, ctx)
        link.to = ctx:get(data, "to", "ref")
        return link
      end
      local function write(link, ctx)
        return { to = ctx:write(link.to, "ref") }
      end
      local function create()
        return {}
      end
      stow:register {
        { type = "Link", component = true, create = create, fields = { { "to", "ref" } } },
        { type = "Rope", component = true, create = create, write = write, read = read },
      }
      local function ring()
        local scene = stow:scene()
        for i = 1, 300 do
          scene:add(("%03d"):format(i), { Player = {} })
        end
        return scene
      end
      for _, name in ipairs { "Link", "Rope" } do
        local scene, last = ring(), nil
        for i = 300, 1, -1 do
          local object = scene:get(("%03d"):format(i))
          object[name] = {}
          object[name].to, object.Player.pet, last =
            last or object[name], object[name], object[name]
        end
        local text = assert(stow:encode { first = last, scene = scene })
        for _, given in ipairs { {}, KEEP } do
          local state, report = stow:decode_into({ scene = ring() }, text, given)
          assert.are.same({ warnings = {} }, report)
          assert.is_true(rawequal(state.first, state.scene:get("001")[name]))
          assert.is_true(rawequal(state.first.to, state.scene:get("002").Player.pet))
          assert.are.equal(text, stow:encode(state))
        end
        local state = { scene = ring() }
        fails("FieldMapFailed", stow:decode_into(state, (text:gsub('"pet"', '"bag":1,%0', 1))))
        assert.are.same({ Player = {} }, state.scene:get("001"))
      end
    end)

    it("creates a component of its own for each entry, even if the file shares them", function()
      local stow = game(MAGIC)
      local scene = new_scene(stow)
      local text = '{"objects":{"hero":{'
        .. '"Player":{"pet":{"$object":"hero","$component":"magic.Aura"}},'
        .. '"magic.Aura#1":{"$ref":1},"magic.Aura":{"$id":1,"glow":2}}}}'
      local hero = assert(stow:decode_into(scene, text)):get("hero")
      assert.are.same({ { glow = 2 }, { glow = 2 } }, { hero["magic.Aura"], hero["magic.Aura#1"] })
      assert.is_true(rawequal(hero["magic.Aura"], hero.Player.pet))
    end)

    it("lets go of a reference to a kept component that is dropped, or has left", function()
      local stow = game()
      local text = '{"modules":{"Aura":"magic"},"objects":{"cat":{"Aura":{}},'
        .. '"hero":{"Player":{"pet":{"$object":"cat","$component":"Aura"}}}}}'
      local scene = new_scene(stow)
      scene:add("cat", {})
      assert(stow:decode_into(scene, text, KEEP))
      assert.matches('"pet":{"$component":"Aura"', stow:encode(scene), 1, true)
      assert.matches('"pet":null', stow:encode(scene, { drop = { "magic" } }), 1, true)
      scene:remove("cat")
      assert.matches('"pet":null', stow:encode(scene), 1, true)
    end)

    it("keeps a mod's fields when an undo spawns their object again", function()
      local stow = game()
      local scene, history = new_scene(stow, true), stow:history()
      local text = '{"objects":{"imp":{"$prefab":"magic.imp","Item":{"$patches":{"m":{"a":1}}}}}}'
      local before = stow:encode((assert(stow:decode_into(scene, text, KEEP))))
      assert(history:record("Banish", scene))
      scene:destroy("imp")
      assert(history:undo())
      assert.are.equal(before, stow:encode(scene))
    end)

    it("has its attached component again when an undo spawns the object", function()
      local stow = game(MAGIC)
      local scene, history, aura = new_scene(stow, true), stow:history(), { glow = 1 }
      local item = stow:decode("{}", { type = "Item" }) -- listed here, and named by `spawn`
      scene:add("imp", { item, ["magic.Aura"] = aura }, { prefab = "magic.imp" })
      scene:get("hero").Player.pet = aura
      local before = stow:encode(scene)
      assert(history:record("Banish", scene))
      aura.glow = 0
      scene:destroy("imp")
      assert(history:undo())
      assert.are.same(moonstow.json.decode(before), moonstow.json.decode(stow:encode(scene)))
    end)

    it("drops its component from another absent mod's object, which stays", function()
      local stow = game()
      local text = '{"objects":{"cat":{"$prefab":"pets.cat","magic.Aura":{},"pets.Fur":{}}}}'
      local scene = assert(stow:decode_into(new_scene(stow), text, KEEP))
      local saved = moonstow.json.decode(stow:encode(scene, { drop = { "magic" } }))
      assert.are.same({ ["$prefab"] = "pets.cat", ["pets.Fur"] = {} }, saved.objects.cat)
    end)

    it("takes a diff into the components and objects that it has kept", function()
      local stow = game()
      local function scene_of(objects)
        return assert(stow:decode_into(new_scene(stow), '{"objects":' .. objects .. "}", KEEP))
      end
      local base = scene_of '{"hero":{"A":{"a":1,"b":1}},"x":{"A":{"a":1,"b":1}},"y":{"A":{}}}'
      local changed = scene_of '{"hero":{"A":{"a":2,"b":1}},"x":{"A":{"a":1,"b":2}}}'
      assert(stow:decode_into(base, stow:encode(changed, { base = base }), KEEP))
      assert.are.equal(stow:encode(changed), stow:encode(base))
    end)

    it("takes a created component away again if the load fails", function()
      local stow = game(MAGIC)
      local scene = new_scene(stow)
      local text = '{"objects":{"hero":{"magic.Aura":{"glow":1},"Player":{"bag":1}}}}'
      fails("FieldMapFailed", stow:decode_into(scene, text))
      assert.are.same({ Player = {} }, scene:get("hero"))
    end)
  end)
end)

describe("a mod's fault", function()
  it("has the mod's id, whether it is raised or returned", function()
    for _, body in ipairs { "error('no')", "return nil, 'no'", "return nil, '', CODED" } do
      local script =
        "return { type = 'magic.X', write = function() %s end, read = function() %s end }"
      local stow = game("CODED = { code = 'Corrupt' } " .. script:format(body, body))
      local code = body:find("CODED") and "Corrupt"
      local _, saving = fails(code or "SerializationFailed", stow:encode({}, { type = "magic.X" }))
      local _, loading = fails(code or "FieldMapFailed", stow:decode("{}", { type = "magic.X" }))
      assert.are.same({ "magic", "magic" }, { saving.module, loading.module })
    end
  end)

  it("has the mod's id if its `create`, `was` or step gives what will not do", function()
    local MAKES = "create = function() return {} end, "
    local script = "STEP = function() return { type } end return { type = 'magic.X', %s }"
    for keys, code in pairs {
      ["create = function() end, fields = {}"] = "FieldMapFailed",
      ["create = function() return 1 end, fields = {}"] = "FieldMapFailed",
      ["create = function() end, value = true, fields = { { 'n', 'int' } }"] = "FieldMapFailed",
      ["create = function() end, value = true, fields = { { 'n', 'float' } }"] = "FieldMapFailed",
      [MAKES .. "fields = { { 'n', 'int', was = { n = tostring } } }"] = "FieldMapFailed",
      [MAKES .. "fields = {}, version = 2, migrations = { STEP }"] = "MigrationFailed",
    } do
      local stow = game(script:format(keys))
      local _, details = fails(code, stow:decode('{"n":1}', { type = "magic.X" }))
      assert.are.equal("magic", details.module, keys)
    end
  end)
end)
