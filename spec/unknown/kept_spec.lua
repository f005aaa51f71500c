-- What lies inside the data that a load keeps, and what that shares with the game.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local support = require "spec.support.program"

local mods = require "spec.support.mods"()

local KEEP = { unknown = "keep" }

local function again(stow, value, given)
  return assert(stow:decode(assert(stow:encode(value, given)), KEEP))
end

describe("a table of bytes that an absent mod shares with the game", function()
  local Jar, Shelf = {}, {}
  local function game(kind, has_mod)
    local stow, fields = moonstow.new(), { { "data", kind, of = "bytes" } }
    stow:class("Shelf", Shelf, { fields = fields })
    if has_mod then
      stow:class("m.Jar", Jar, { fields = fields })
    end
    return stow
  end

  it("comes back, wherever it is spelt out and whatever the game does with it", function()
    for kind, items in pairs { list = { "text", "é" }, map = { ["$b"] = "text", "\255" } } do
      for _, key in ipairs { "before", "later" } do
        for _, holder in ipairs { { data = items }, setmetatable({ data = items }, Shelf) } do
          local with, without = game(kind, true), game(kind)
          local state = { jar = setmetatable({ data = items }, Jar), [key] = holder }
          state = again(without, assert(without:decode(assert(with:encode(state)), KEEP)))
          assert.are.same(items, state[key].data)
          state[key].data[2] = "more"
          local loaded = assert(with:decode(assert(without:encode(state))))
          assert.are.same(state[key].data, loaded.jar.data)
          assert.are.equal(loaded.jar.data, loaded[key].data)
          local alone = again(without, { jar = state.jar })
          assert.are.same(state[key].data, with:decode((without:encode(alone))).jar.data)
        end
      end
    end
  end)

  it("takes the game's text as it is, though it was empty and its kind unknown", function()
    for _, kind in ipairs { "list", "map" } do
      for _, of in ipairs { "bytes", "string" } do
        for _, key in ipairs { "before", "later" } do
          local with, without, items = moonstow.new(), moonstow.new(), {}
          with:class("m.Jar", Jar, { fields = { { "data", kind, of = of } } })
          local text = with:encode { jar = setmetatable({ data = items }, Jar), [key] = items }
          local state = assert(without:decode(text, KEEP))
          assert.are.equal(text, (without:encode(state)))
          local place = kind == "list" and 1 or "name"
          state[key][place] = "text"
          local loaded = assert(with:decode(assert(without:encode(again(without, state)))))
          assert.are.same({ [place] = "text" }, loaded.jar.data)
          assert.are.equal(loaded.jar.data, loaded[key])
        end
      end
    end
  end)

  it("leaves a shared list of strings as it is", function()
    local stow, text = game "list", '[{"$type":"m.Jar","tags":[{"$list":1},"text"]},{"$ref":1}]'
    assert.are.equal(text, (stow:encode((stow:decode(text, KEEP)))))
  end)
end)

describe("kept data", function()
  support.it_with_closures("goes on sharing a closure's variables with the game's", function()
    local source = support.game {
      ["main.lua"] = [[return function()
        local n = 0
        return function() n = n + 1 return n end, function() return n end
      end]],
    }
    local with, counter = source:start()
    local Jar, add, get = {}, counter()
    with:class("m.Jar", Jar)
    for _, key in ipairs { "before", "later" } do
      local without, start = source:start(), get()
      local text = assert(with:encode { jar = setmetatable({ get = get }, Jar), [key] = add })
      local state = assert(without:decode(text, KEEP))
      state[key]()
      state = again(without, state)
      state[key]()
      local loaded = assert(with:decode(assert(without:encode(state))))
      loaded[key]()
      assert.are.equal(start + 3, loaded.jar.get())
      assert.are.equal(start + 2, with:decode((without:encode { state.jar }))[1].get())
    end
  end)

  it("fills the game's anchors, follows them, and keeps the mod's own", function()
    local stow = moonstow.new()
    local world = stow:anchor("world", { day = 1 })
    local text =
      '[{"$type":"m.Jar","own":{"$anchor":"m","n":1},"w":{"$anchor":"world","day":%d}}%s]'
    fails("ParseError", stow:decode(text:format(2, ',{"$ref":9}'), KEEP))
    assert.are.equal(1, world.day)
    local state = assert(stow:decode(text:format(2, ""), KEEP))
    assert.are.equal(2, world.day)
    world.day = 3
    assert.are.equal(text:format(3, ""), (stow:encode(state)))
    assert.are.equal(1, select(2, stow:encode({ state, world }):gsub('"day"', "")))
  end)

  it("shares what a loader made with the game, and takes no other asset's number", function()
    local function start()
      local stow, art = moonstow.new(), {}
      function art.load()
        return {}
      end
      stow:loaders("art", art, { "load" })
      return stow, art
    end
    local with, art = start()
    local Jar, own, shared = {}, art.load(), art.load()
    with:class("m.Jar", Jar)
    local text =
      with:encode { setmetatable({ own = own, too = own, shared = shared }, Jar), shared }
    local without = start()
    local loaded = assert(with:decode((without:encode((without:decode(text, KEEP))))))
    assert.is_true(loaded[1].shared == loaded[2] and loaded[1].own ~= loaded[2])
    assert.are.equal(loaded[1].own, loaded[1].too)
  end)

  it("tells `modules` and `drop` of the other mods within it", function()
    local with, without = mods.stow, moonstow.new()
    local script = [[local M = {} return { type = %q, metatable = M,
      create = function() return setmetatable({}, M) end,
      fields = { { "items", "list", of = "any" } } }]]
    assert(mods:trust("chests", { ["a.lua"] = script:format "Chest" }))
    assert(mods:trust("magic", { ["a.lua"] = script:format "Wand" }))
    local patch = "return { patch = 'Chest', fields = { { 'ink', 'int', default = 1 } } }"
    assert(mods:trust("ink", { ["a.lua"] = patch }))
    local folder = { dir = mods.folder:path "saves" }
    local text = '[{"$type":"Chest","items":[{"$type":"Wand"},2]}]'
    assert(with:slots(folder):save("one", (assert(with:decode(text)))))
    local saves = without:slots(folder)
    local function resave(drop)
      assert(saves:save("one", assert(saves:load("one", KEEP)), { drop = drop }))
      local ids = {}
      for i, module in ipairs(saves:modules "one") do
        ids[i] = module.id
      end
      return table.concat(ids, " ")
    end
    assert.are.equal("chests ink magic", resave())
    assert.are.equal("chests ink", resave { "magic" })
    assert.are.equal("chests", resave { "ink" })
    assert.are.same({ 2 }, assert(with:slots(folder):load "one")[1].items)
  end)

  it("is looked into in a field and in a scene too", function()
    local stow = moonstow.new()
    stow:class("Hero", {}, { fields = { { "hp", "int" } } })
    local scene = stow:scene()
    scene:add("a", { Hero = {} })
    local wand = '{"w":{"$type":"magic.Wand"}}'
    local text = '{"objects":{"a":{"Hero":{"bag":W,"$patches":{"m":W}},"m.Bag":W},"b":{"m.Bag":W}}}'
    assert(stow:decode_into(scene, (text:gsub("W", wand)), KEEP))
    assert.not_matches("Wand", (assert(stow:encode(scene, { drop = { "magic" } }))))
    assert.are.equal(4, select(2, stow:encode(scene):gsub("Wand", "")))
  end)
end)

describe("details.module", function()
  local PRELUDE = [[
    local function no() error("no") end
    local function new() return {} end
    local function bad() return { { coroutine.create(new) } } end
    return { type = 'm.X', %s }]]

  local function game(keys, sandbox)
    local stow = moonstow.new()
    local folder = mods:write("m", { ["a.lua"] = PRELUDE:format(keys) })
    assert(stow:add_converters(folder, { sandbox = sandbox }))
    return stow
  end

  it("names a mod whose function raises in a save, or gives what cannot be stored", function()
    for _, keys in ipairs {
      "write = no, read = new",
      "write = bad, read = new",
      "write = function() return new end, read = new",
      "write = function(_, ctx) return { ctx:write('a', 'int') } end, read = new",
      "fields = { { 'n', 'any', get = no } }",
      "fields = { { 'n', 'any', get = bad } }",
      "fields = { { 'n', 'int', get = new } }",
      "fields = { { 'n', 'int', write_if = no } }",
    } do
      for _, sandbox in ipairs { false, true } do
        local stow = game(keys, sandbox)
        local _, details = fails("SerializationFailed", stow:encode({}, { type = "m.X" }))
        assert.are.equal("m", details.module, keys)
      end
    end
  end)

  it("names a trusted mod whose function raises in a load", function()
    for _, keys in ipairs {
      "write = new, read = no",
      "write = new, read = function(data, _, ctx) ctx:get(data, 'n', 'int') no() end",
      "create = no, fields = {}",
      "create = new, fields = { { 'n', 'int', set = no } }",
      "create = new, fields = { { 'n', 'int', apply_if = no } }",
      "create = new, fields = { { 'k', 'int', was = { n = no } } }",
    } do
      local _, details = fails("FieldMapFailed", game(keys):decode('{"n":1}', { type = "m.X" }))
      assert.are.equal("m", details.module, keys)
    end
  end)

  it("names the mod whose patch it is", function()
    local stow = mods.stow
    stow:class("Hero", {}, { fields = { { "hp", "int" } } })
    local patch = [[return { patch = "Hero",
      fields = { { "n", "int", get = type, set = function() error("no") end } } }]]
    assert(mods:trust("m", { ["a.lua"] = patch }))
    local _, saving = fails("SerializationFailed", stow:encode({}, { type = "Hero" }))
    local text = '{"$type":"Hero","$patches":{"m":{"n":1}}}'
    local _, loading = fails("FieldMapFailed", stow:decode(text))
    assert.are.same({ "m", "m" }, { saving.module, loading.module })
  end)

  it("does not name it for the file's fault, or the game's", function()
    local stow = game [[write = function(x) return { x.held } end,
      read = function(data, _, ctx) return { ctx:get(data, "n", "int") } end]]
    local _, details = fails("FieldMapFailed", stow:decode('{"n":"a"}', { type = "m.X" }))
    assert.is_nil(details.module)
    local Pet = {}
    stow:class("Pet", Pet)
    local held = setmetatable({ coroutine.create(function() end) }, Pet)
    _, details = fails("SerializationFailed", stow:encode({ held = held }, { type = "m.X" }))
    assert.is_nil(details.module)
  end)
end)
