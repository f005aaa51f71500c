local moonstow = require "moonstow"

local function in_a_finalizer(run)
  local outcome
  local function finalize()
    outcome = { pcall(run) }
  end
  if newproxy then
    getmetatable(newproxy(true)).__gc = finalize
  else
    setmetatable({}, { __gc = finalize })
  end
  collectgarbage()
  collectgarbage()
  assert(outcome[1], outcome[2])
end

describe("a part that is compiled at its first use", function()
  it("may be first used by a finalizer", function()
    local stow, hero = moonstow.new(), { gold = 5 }
    local snapshot
    in_a_finalizer(function()
      snapshot = assert(stow:snapshot(hero))
    end)
    hero.gold = 0
    assert(snapshot:restore())
    assert.are.equal(5, hero.gold)
  end)
end)
