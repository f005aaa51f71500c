-- Closures that share something with their file: its locals, or its environment.
local new_folder = require "spec.support.folder"
local moonstow = require "moonstow"
local support = require "spec.support.program"

local it_with_closures = support.it_with_closures

local COUNTER = [[
  local M, count = {}, 0
  function M.count() return count end
  function M.button() return function() count = count + 1 end end
  return M
]]

describe("a closure", function()
  it_with_closures("is refused if it shares a local with a chunk that is still running", function()
    local game = support.game {
      ["main.lua"] = [[
        local stow, score = ..., 0
        local function add() score = score + 1 end
        return { stow:encode { add } }
      ]],
    }
    assert.matches("shares the local 'score' with the main chunk", select(2, game:start())[2])
  end)

  it_with_closures("keeps a script's environment that inherits the globals", function()
    local game = support.game {
      ["main.lua"] = "",
      ["guard.lua"] = "steps = 0 function tick() steps = steps + math.floor(1.5) return steps end",
    }
    local stow, guard = game:start(), setmetatable({}, { __index = _G })
    stow:resources("G", _G)
    game:run("guard.lua", guard)
    guard.tick()
    local loaded = assert(stow:decode(assert(stow:encode { guard })))[1]
    assert.are.same({ 2, 2, 1 }, { loaded.tick(), loaded.steps, guard.steps })
  end)

  it_with_closures("is joined to the local of a module that was required after the scan", function()
    local folder, path = new_folder(), package.path
    finally(function()
      package.path, package.loaded.late_counter = path, nil
      folder:remove()
    end)
    folder:write("late_counter.lua", COUNTER)
    package.path = folder:path "?.lua;" .. path
    local stow = moonstow.new { closures = { folder.root } }
    stow:resources("G", {})
    local text = assert(stow:encode { require("late_counter").button() })
    for _ = 1, 2 do -- the second time, the load has to require it
      assert(stow:decode(text))[1]()
      assert.are.equal(1, require("late_counter").count())
      package.loaded.late_counter = nil
    end
  end)

  it_with_closures(
    "from before a reload loads, though its file's local was anchored anew",
    function()
      local game = support.game { ["main.lua"] = "", ["counter.lua"] = COUNTER }
      local stow = game:start()
      local state = stow:anchor("state", {})
      local function boot()
        local module = game:run "counter.lua"
        stow:anchor("count", module.count, { only = { "count" } })
        stow:resources("M", module)
        return module
      end
      state.press = boot().button()
      boot()
      local before = state.press
      assert(stow:decode(assert(stow:encode(stow:anchors()))))
      assert.are_not.equal(before, state.press)
      assert.has_no.errors(state.press)
    end
  )
end)
