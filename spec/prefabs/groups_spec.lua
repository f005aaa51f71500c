-- Objects that differ only in their numbers and strings are worked on as one.
local cjson = require "cjson"
local fails = require "spec.support.fails"
local isomorphic = require "spec.support.isomorphic"
local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local prefabs = require "spec.support.prefabs"
local seeds = require "spec.support.seeds"

local MARK = moonstow._require("moonstow.native").fold_mark
local IDS = { "a", "b", "c", "d", "e", "f", "g", "h" }

local function populate(game, play)
  for i, id in ipairs(IDS) do
    play(game.place(id), i, id)
  end
  return game
end

local function wound(bat, i)
  bat.Health.hp = 10 + i
end

describe("objects that are alike", function()
  it("keep their own values, and follow the template where they had its", function()
    local text = populate(prefabs.game(), function(bat, i, id)
      bat.Health.hp, bat.Script.name, bat.Script.id = i, 'bat "' .. i, id
    end).save()
    assert.is_nil(cjson.decode(text).objects.e.Health)
    local later = prefabs.updated(function(bat)
      bat.Health.hp, bat.Script.name = 50, "bat"
    end)
    later.load(text)
    for i, id in ipairs(IDS) do
      local bat = later.get(id)
      assert.are.same({ hp = i == 5 and 50 or i, armour = 1 }, bat.Health)
      assert.are.same({ 'bat "' .. i, id }, { bat.Script.name, bat.Script.id })
    end
  end)

  it("each get tables of their own, also deep ones", function()
    for _, depth in ipairs { 1, 120 } do
      local later = prefabs.updated(function(bat)
        local chain = {}
        for _ = 1, depth do
          chain = { chain }
        end
        bat.Script.chain, bat.Script.again = chain, chain
      end)
      later.load(populate(prefabs.game(), wound).save())
      local ends = {}
      for _, id in ipairs(IDS) do
        local link = later.get(id).Script.chain
        assert.are.equal(link, later.get(id).Script.again)
        for _ = 1, depth do
          link = link[1]
        end
        assert.is_nil(ends[link])
        ends[link] = true
      end
    end
  end)

  it("each go through a migration", function()
    local seen = {}
    local function step(data)
      seen[#seen + 1], data.hp = data.hp, data.hp * 2
      return data
    end
    local fields = { { "hp", "int" }, { "armour", "int" } }
    local health = { version = 2, migrations = { step }, fields = fields }
    local later = prefabs.game { converters = { Health = health } }
    later.load(populate(prefabs.game(), wound).save())
    table.sort(seen)
    assert.are.same({ 5, 11, 12, 13, 14, 15, 16, 17, 18 }, seen)
    assert.are.equal(28, later.get("d").Health.hp)
  end)

  it("each get a component that the template has gained", function()
    local later = prefabs.updated(function(bat)
      bat.Glow = { power = 2 }
    end)
    for _, id in ipairs(IDS) do
      later.scene:add(id, prefabs.bat(), { prefab = "bat" })
    end
    later.load(populate(prefabs.game(), wound).save())
    assert.are.same({ power = 2 }, later.get("d").Glow)
  end)

  it("leave a component that the template has lost only to the one that is referred to", function()
    local game = populate(prefabs.game(), wound)
    game.scene:add("hero", { Follow = { target = game.get("d").Script } })
    local later = prefabs.updated(function(bat)
      bat.Script = nil
    end)
    later.scene:add("hero", { Follow = {} })
    later.scene:add("d", prefabs.bat(), { prefab = "bat" })
    later.load(game.save())
    assert.are.same(prefabs.bat().Script, later.get("hero").Follow.target)
    assert.is_nil(later.get("c").Script)
  end)

  it("may have values, or a template, that look like tokens", function()
    local number, text = tonumber(MARK .. "00001"), MARK .. "00001"
    local function marked(bat)
      bat.Script.number, bat.Script.text = number, text
    end
    local plain = populate(prefabs.game(), wound).save()
    for _, later in ipairs {
      prefabs.updated(marked).load(plain),
      (prefabs.game().load(populate(prefabs.game(), marked).save())),
    } do
      assert.are.same(
        { number, text },
        { later.get("d").Script.number, later.get("d").Script.text }
      )
    end
  end)

  it("fail at the place of a fault", function()
    local text = populate(prefabs.game(), wound).save():gsub('"hp":14', '"hp":1.5')
    local game = prefabs.game()
    local _, details = fails("FieldMapFailed", game.stow:decode_into(game.scene, text))
    assert.are.equal("$.objects.d.Health.hp", details.path)
  end)

  it("do not let a number that Lua cannot hold be rounded", function()
    local text = populate(prefabs.game(), wound).save():gsub('"luck":1', "%08446744073709551617")
    local game = prefabs.game()
    assert.matches("exactly", (fails("FieldMapFailed", game.stow:decode_into(game.scene, text))))
  end)

  it("load from a template whose list of fields has something else in it", function()
    local text = populate(prefabs.game(), wound).save():gsub('"curse"', "{}")
    local later = prefabs.updated(function(bat)
      bat.Health.armour, bat.Health.curse = nil, "slow"
    end)
    local damaged = text:gsub('"hp":14', '%0,"$nil":[{},7]')
    assert.are.equal(14, later.load(damaged, {}).get("d").Health.hp)
  end)

  it("all take an edit to a table that an edited file has in its template and in one", function()
    local text = populate(prefabs.game(), wound).save()
    text = text:gsub('"luck":1', '"$id":1,%0')
    text = text:gsub('"d":{', '%0"Script":{"$diff":true,"stats":{"$ref":1}},')
    local later = prefabs.updated(function(bat)
      bat.Script.stats.luck = 9
    end)
    for _, bat in later.load(text).scene:each() do
      assert.are.same({ luck = 9, speed = 2 }, bat.Script.stats)
    end
  end)

  it("save and load as they would one by one", function()
    local KEYS = { "a", "b", "name", 1, 3 }
    local function scramble(random, values, made, count)
      for _ = 1, count do
        local choices = { values(3), "t" .. values(3), made[random(#made)], {}, { values(9) } }
        local choice = random(6)
        made[random(#made)][KEYS[random(#KEYS)]] = choices[choice]
        made[#made + 1] = choice > 3 and choices[choice] or nil
      end
    end
    seeds.check(function(seed)
      local made
      local function release(size)
        return prefabs.updated(function(bat)
          made = { bat.Script }
          scramble(new_random(seed * 7919), new_random(size * 7919), made, size)
        end)
      end
      local values = new_random(seed + 7777)
      local game = populate(release(8), function(_, i)
        scramble(new_random(seed * 31 + math.floor(i / 7)), values, made, 2)
      end)
      local size, texts, loaded = 6 + values(3), {}, {}
      for i, note in ipairs { "", MARK } do -- a text that has the mark is not folded
        local later = release(size)
        local text = assert(game.stow:encode({ game.scene, note }, { pretty = true }))
        assert(later.stow:decode_into({ later.scene }, text))
        texts[i], loaded[i] = text:gsub(MARK, ""), {}
        for id, components in later.scene:each() do
          loaded[i][id] = components
        end
      end
      assert.are.equal(texts[2], texts[1])
      assert(isomorphic(loaded[2], loaded[1]))
    end)
  end)
end)
