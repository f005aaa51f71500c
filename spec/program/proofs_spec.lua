-- A scanned name that a file has in several places has its proof once, in `$names`.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"

local function start(is_updated)
  local G, stow = { Bat = {}, kinds = { { name = "small" }, { name = "große" } } }, moonstow.new()
  G.Bat.__index, G['a "b"\n'] = G.Bat, { name = "odd" }
  if is_updated then
    table.insert(G.kinds, 1, { name = "new" })
  end
  stow:resources("G", G)
  return stow, G
end

local function bats(G, count)
  local list = {}
  for index = 1, count do
    list[index] = setmetatable({ kind = G.kinds[2], odd = G['a "b"\n'] }, G.Bat)
  end
  return list
end

local function proofs_in(text)
  return select(2, text:gsub("\\n%[%d", ""))
end

local function check(G, loaded)
  for _, bat in ipairs(loaded) do
    assert.is_true(getmetatable(bat) == G.Bat and bat.odd == G['a "b"\n'])
    assert.are.equal(G.kinds[#G.kinds], bat.kind)
  end
  assert.are.equal(3, #loaded)
end

describe("a proof", function()
  it("stands once in a file, and finds its value after an update", function()
    local stow, G = start()
    local other, H = start(true)
    for _, pretty in ipairs { false, true } do
      local text = assert(stow:encode(bats(G, 3), { pretty = pretty }))
      assert.are.equal(3, proofs_in(text))
      check(H, assert(other:decode(text)))
    end
  end)

  it("is read from a file of format 3", function()
    local stow, G = start(true)
    check(G, assert(stow:slots({ dir = "spec/fixtures/format3" }):load "names"))
  end)

  it("stays in its place if that is the only one", function()
    local stow, G = start()
    assert.matches('^%[{"%$meta":{"%$resource":"G.Bat\\n', assert(stow:encode(bats(G, 1))))
  end)

  it("stands beside deep tables", function()
    local stow, G = start()
    local chain = { bats = bats(G, 3) }
    for _ = 1, 200 do
      chain = { next = chain }
    end
    local loaded = assert(stow:decode(assert(stow:encode(chain))))
    while loaded.next do
      loaded = loaded.next
    end
    check(G, loaded.bats)
  end)

  it("is kept apart from another's that has the same path", function()
    local G, mod, stow = { mods = { sword = { 1 } } }, { sword = { 99 } }, moonstow.new()
    stow:resources("G", G)
    stow:resources("G.mods", mod)
    local list = { G.mods.sword, mod.sword, G.mods.sword, mod.sword }
    for index, value in ipairs(assert(stow:decode(assert(stow:encode(list))))) do
      assert.are.equal(list[index], value)
    end
  end)

  it("outlasts a migration that drops the first of its places", function()
    local stow, G = start()
    local Cage = {}
    stow:class("Cage", Cage)
    local text = assert(stow:encode { setmetatable({ old = bats(G, 1) }, Cage), bats(G, 3) })
    local other, H = start(true)
    local function empty(cage)
      assert.matches("^G.Bat\n", cage.old[1]["$meta"]["$resource"])
      return {}
    end
    other:class("Cage", {}, { version = 2, migrations = { empty } })
    check(H, assert(other:decode(text))[2])
  end)

  it("needs a signature only if it names a function", function()
    local folder, G, stow = new_folder(), { Bat = {}, fly = function() end }, moonstow.new()
    finally(function()
      folder:remove()
    end)
    stow:resources("G", G)
    local own, foreign = stow:slots { dir = folder:path "a" }, stow:slots { dir = folder:path "b" }
    for slot, value in pairs { data = G.Bat, code = G.fly } do
      assert(own:save(slot, { value, value }))
      folder:write("b/" .. slot .. ".save", folder:read("a/" .. slot .. ".save"))
    end
    assert.are.equal(G.Bat, assert(foreign:load "data")[2])
    fails("Untrusted", foreign:load "code")
  end)

  it("that is missing or out of place fails the load", function()
    local stow = start()
    for text, reason in pairs {
      ['[{"$name":"G.Bat"}]'] = "must stand alone, with a path",
      ['{"$root":[{"$name":"G.Bat"}],"$names":["G.Bat",1,["G.Bat\\n"]]}'] = "with a path",
      ['{"$root":[{"$name":"G.Bat","x":1}],"$names":["G.Bat\\n"]}'] = "must stand alone",
      ['[{"$names":[]}]'] = "belongs at the top",
      ['{"$names":[]}'] = "go together",
    } do
      assert.matches(reason, fails("ParseError", stow:decode(text)))
    end
  end)
end)
