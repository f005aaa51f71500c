local new_folder = require "spec.support.folder"
local support = require "spec.support.program"

local transfer = support.transfer

if not support.native.bind_upvalues then
  it("closures are refused on Lua 5.1", function()
    assert.matches("Lua 5.1 cannot", select(2, support.new { closures = { "." } }))
  end)
  return
end

-- What a file returns, after a save by one run of the game and a load by the next.
local function reloaded(text)
  local game = support.game { ["a.lua"] = text }
  return transfer(game:run "a.lua", game:program(), game:program())
end

local function results(functions)
  local list = {}
  for index, fn in ipairs(functions) do
    list[index] = fn()
  end
  return list
end

local COUNTER = [[
local total = 0
local M = {}
function M.total() return total end
function M.counter(count)
  return function() count, total = count + 1, total + 1 return count end,
    function() return count end
end
return M
]]

local function started(game, environment)
  local program, module = game:program(), game:run("a.lua", environment)
  assert(program.resources:scan("M", module))
  return program, module
end

describe("a closure", function()
  it("shares again what it shared, and joins the live locals of its file", function()
    local game = support.game { ["a.lua"] = COUNTER }
    local before, old = started(game)
    local after, new = started(game)
    local loaded = transfer({ { old.counter(10) }, { old.counter(20) } }, before, after)
    assert.same({ 11, 11 }, results(loaded[1]))
    assert.equal(20, loaded[2][2]())
    assert.same({ 0, 1 }, { old.total(), new.total() })
    assert.same({ 12, 12 }, results(transfer(loaded[1], after, before)))
  end)

  it("joins a variable that an anchored function stores", function()
    local game = support.game { ["a.lua"] = COUNTER }
    local program, module = game:program(), game:run "a.lua"
    assert(program.anchors:add("total", module.total, { only = { "total" } }))
    transfer(module.counter(0), program, program)()
    assert.equal(1, module.total())
  end)

  it("keeps nil, false, itself and each turn of a loop", function()
    assert.same(
      { true, 120, 1, 2 },
      results(reloaded [[
      local none, no = nil, false
      local function fact(n) n = n or 5 return n < 2 and 1 or n * fact(n - 1) end
      local list = { function() return none == nil and no == false end, fact }
      for i = 1, 2 do list[#list + 1] = function() return i end end
      return list
    ]])
    )
  end)

  it("is told from the others on its line", function()
    assert.same(
      { 1, 2, "E", "F", 3 },
      results(reloaded(table.concat {
        "local a, b = 1, 2 return { function() return a end, function() return b end,",
        "function() return 'E' end, function() return 'F' end,",
        "(function() return function() return 3 end end)() }",
      }))
    )
  end)

  it("is told from a twin that sees a global where it sees a local", function()
    assert.same(
      { type, "local" },
      results(reloaded [[
      local first = function() return type end
      local type = "local"
      return { first, function() return type end }
    ]])
    )
  end)

  it("sees the scopes of methods, repeat and local, and may span lines oddly", function()
    assert.same(
      { 1, 2, 3 },
      results(reloaded [[
      local t, x = { n = 1 }, 2
      function
      t:get
      () return function() return self.n end end
      local x = function
      () return x end
      local third
      repeat local y = 3 until (function() third = function() return y end return true end)()
      return { t:get(), x, third }
    ]])
    )
  end)

  it("is recognised after it has run hot", function()
    local game = support.game {
      ["a.lua"] = "return function(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end",
    }
    local count, program = game:run "a.lua", game:program()
    local real_pairs = pairs
    rawset(_G, "pairs", ipairs) -- LuaJIT rewrites a loop that turns out not to be over `next`
    count { 1 }
    rawset(_G, "pairs", real_pairs)
    assert.equal(2, transfer(count, program, program) { 1, 2 })
  end)

  if _VERSION >= "Lua 5.4" then
    it("takes constants from the source, where twins may see different ones", function()
      assert.same(
        { 2, 6, "ab", 7 },
        results(reloaded [[
        local n <const> = 2
        local first = function() return n end
        local n <const> = n * 3
        local text <const>, box <const> = "a" .. "b", { 7 }
        return { first, function() return n end, function() return text end,
          function() return box[1] end }
      ]])
      )
    end)
  end

  it("keeps an environment of its own", function()
    local game = support.game { ["a.lua"] = "return function() n = n + 1 return n end" }
    local environment = { n = 5 }
    local list = { game:run("a.lua", environment), game:run("a.lua", environment), environment }
    local loaded = transfer(list, game:program(), game:program())
    assert.same({ 6, 7, 7, 5 }, { loaded[1](), loaded[2](), loaded[3].n, environment.n })
  end)

  it("joins the environment of its module, which inherits the globals", function()
    local game = support.game {
      ["a.lua"] = "n = 1 return { new = function() return function() n = n + 1 end end }",
    }
    local environment = setmetatable({}, { __index = _G })
    local before, old = started(game, setmetatable({}, { __index = _G }))
    transfer(old.new(), before, (started(game, environment)))()
    assert.equal(2, environment.n)
  end)
end)

describe("a source file", function()
  local function why(program, fn)
    local site, err = program.closures:describe(fn, {})
    assert.is_nil(site)
    return err
  end

  it("that changed on disk is never mistaken for the code that runs", function()
    local game = support.game { ["a.lua"] = "return function() return 1 end" }
    local old, program = game:run "a.lua", game:program()
    game.disk["a.lua"] = "return function() return 2 end"
    assert.matches("a.lua has changed since it was loaded", why(program, old))
    game.disk["a.lua"] = "local function f() return 2 end\n\nreturn function() return 1 end"
    assert.equal(1, transfer(old, program, game:program())())
  end)

  it("can be reloaded, and the closures of both editions saved", function()
    local game = support.game { ["a.lua"] = "return function() return 1 end" }
    local old, program = game:run "a.lua", game:program()
    local site = assert(program.closures:describe(old, {}))
    game.disk["a.lua"] = "return function() return 2 end"
    assert.same({ 2, 1 }, results(transfer({ game:run "a.lua", old }, program, program)))
    assert.equal(2, game:program().closures:make(site)())
  end)

  it("must be a .lua file under the listed folders", function()
    local text = "return function() end"
    local paths =
      { "b.lua", "src2/b.lua", "src/../b.lua", "src/b.save", "/src/b.lua", "src/..\\b.lua" }
    local game = support.game({ ["src/a.lua"] = text }, { "./src/" })
    local program = game:program()
    local hash =
      assert(program.closures:describe(game:run "src/a.lua", {})):match("^src/a.lua(#%x+.*)$")
    for _, path in ipairs(paths) do
      game.disk[path] = text
      assert.matches("not from a .lua file in the folders", why(program, game:run(path)))
      assert.is_nil((program.closures:make(path .. hash)))
    end
    for _, site in ipairs { 1, {}, "", "#", "src/a.lua", "src/a\0.lua" .. hash } do
      assert.matches("does not name a function", select(2, program.closures:make(site)))
    end
    assert.matches("not written in Lua", why(program, print))
  end)

  it("is never run, and says why it is of no use", function()
    for text, message in pairs {
      ["error('ran')"] = "its code has changed",
      ["x = = 1"] = "a.lua:1:",
      ["\255\254x\0"] = "UTF%-16",
      [string.dump(results)] = "bytecode",
    } do
      local program = support.game({ ["a.lua"] = text }):program()
      assert.matches(message, select(2, program.closures:make("a.lua#00")))
    end
  end)

  it("is found again when the game is installed elsewhere", function()
    local here, there = new_folder(), new_folder()
    finally(function()
      here:remove()
      there:remove()
    end)
    local fn = dofile(here:write("src/a.lua", "return function() return 4 end"))
    there:write("src/a.lua", "return function() return 4 end")
    local from, to = support.new { closures = here.root }, support.new { closures = there.root }
    assert.equal(4, transfer(fn, from, to)())
  end)
end)

describe("upvalues from a hand-made file", function()
  local program, module, other, site

  before_each(function()
    local game = support.game { ["a.lua"] = COUNTER, ["b.lua"] = COUNTER }
    program, module = started(game)
    other = game:run "b.lua"
    other.list = { "private" }
    assert(program.resources:scan("other", other))
    site = assert(program.closures:describe(module.counter(0), {}))
  end)

  it("are refused unless they are boxes, or that file's own variables", function()
    for _, case in ipairs {
      { "'total' .* is missing", { count = {} } },
      { "'extra' .* does not exist", { count = {}, total = {}, extra = {} } },
      { "must be a list", { count = 1, total = {} } },
      { "must be a list", { count = { 1, 2 }, total = {} } },
      { "must be a list", { count = other.list, total = {} } },
      { "not a resource of that file", { count = {}, total = other.total } },
      { "not a resource of that file", { count = module.total, total = {} } },
      { "not a resource of that file", { count = module.counter(0), total = {} } },
      { "not a resource of that file", { count = {}, total = print } },
      { "expected the upvalues", "text" },
    } do
      local ok, err = program.closures:bind(program.closures:make(site), case[2], {})
      assert.is_nil(ok)
      assert.matches(case[1], err)
    end
  end)

  it("never reach a live variable", function()
    local closures, fn = program.closures, program.closures:make(site)
    assert.is_nil((closures:bind(module.total, { total = { 9 } }, {})))
    assert(closures:bind(fn, { count = { 1 }, total = module.total }, {}))
    assert.is_nil((closures:bind(fn, { count = { 1 }, total = { 9 } }, {})))
    assert.equal(0, module.total())
  end)
end)
