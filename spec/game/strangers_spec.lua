local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local support = require "spec.support.program"

local envelope = moonstow._require "moonstow.slots.envelope"

local MAIN = [[
  local stow = ...
  local G = { rules = { price = 5 }, images = { { size = 1 } }, ai = {} }
  function G.ai.attack() end
  G.state = stow:anchor("state", {})
  stow:resources("G", G)
  return G
]]

local function machine()
  local source = support.game { ["main.lua"] = MAIN }
  local stow, G = source:start()
  return stow:slots(), G, source.disk
end

describe("a stranger's save of scanned values", function()
  -- Gives the results of a load on a machine that has only the slot's file.
  local function load_elsewhere(make, edit)
    local saves, G, disk = machine()
    assert(saves:save("a", make(G)) and saves:load("a"))
    local other, other_G, other_disk = machine()
    other_disk["saves/a.save"] = (edit or tostring)(disk["saves/a.save"])
    return other_G, other:load("a")
  end

  local function as_unsigned_format_2(bytes)
    bytes = bytes:gsub('"signature":"%x+",', ""):gsub('^{"moonstow":%d', '{"moonstow":2')
    return assert(envelope.reseal(bytes, { source = "a" }))
  end

  it("loads if it only names data, and fills anchors", function()
    local G, value = load_elsewhere(function(G)
      G.state.image = G.images[1]
      return { G.state }
    end)
    assert.are.equal(G.images[1], value[1].image)
  end)

  for _, edit in ipairs { tostring, as_unsigned_format_2 } do
    local how = edit == tostring and "" or ", also if it claims format 2"

    it("is refused if it names a function" .. how, function()
      local function wired(G)
        return { G.ai.attack }
      end
      fails("Untrusted", select(2, load_elsewhere(wired, edit)))
    end)

    it("is refused, with nothing set, if it sets members" .. how, function()
      local function cheap(G)
        G.rules.price = 0
        return { G.rules }
      end
      local G, value, message, details = load_elsewhere(cheap, edit)
      assert.matches(
        "sets members of the game's 'G.rules'",
        (fails("Untrusted", value, message, details))
      )
      assert.are.equal(5, G.rules.price)
    end)
  end
end)

describe("a scanned value in meta", function()
  it("is not set by reading that", function()
    local saves, G = machine()
    G.rules.price = 6
    assert(saves:save("a", 1, { meta = { G.rules, G.images[1] } }))
    G.rules.price, G.images[1].size = 7, 2
    assert.are.equal(G.rules, assert(saves:meta("a"))[1])
    assert.are.same({ 7, 2 }, { G.rules.price, G.images[1].size })
  end)
end)

describe("a whole game's save", function()
  support.it_with_closures(
    "needs its folder's key or trust, and its meta changes nothing",
    function()
      local runs = require "spec.support.runs" { ["main.lua"] = "player = { hp = 10 } bag = {}" }
      finally(function()
        runs:remove()
      end)
      local game, G = runs:start()
      G.player.hp = 3
      assert(game:save("quick", { meta = { G.player, G.bag } }))
      G.player.hp, G.bag[1] = 2, "rope"
      assert.are.equal(G.player, assert(game.slots:meta "quick")[1])
      assert.are.same({ 2, "rope" }, { G.player.hp, G.bag[1] })

      for name in require("lfs").dir(runs.folder:path "saves") do
        assert(not name:find("^moonstow%-key") or os.remove(runs.folder:path("saves/" .. name)))
      end
      fails("Untrusted", game:load "quick")
      assert.are.equal(2, G.player.hp)
      assert(game:load("quick", { trust = true }))
      assert.are.equal(3, G.player.hp)
    end
  )
end)
