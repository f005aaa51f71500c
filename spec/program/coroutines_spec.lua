local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local resuming = require "spec.support.resuming"
local seeds = require "spec.support.seeds"
local support = require "spec.support.program"

if not support.native.frames then
  return
end

local HEAD = "local yield = coroutine.yield local function say(x) local r = yield(x) return r end\n"

-- A run of a game whose file has `body` from its third line on, and a coroutine of that body.
local function start(body)
  local source = HEAD .. "return function(...)\n" .. body .. "\nend"
  local stow, fn = support.game({ ["main.lua"] = source }):start()
  stow:resource("yield", coroutine.yield)
  return stow, coroutine.create(fn)
end

local function resumed(thread, ...)
  return select(2, assert(coroutine.resume(thread, ...)))
end

local function saved(body, turns, ...)
  local stow, thread = start(body)
  for _ = 1, turns do
    resumed(thread, ...)
  end
  return stow:encode { thread }
end

-- `coroutine.close`, if it gives the error of a coroutine that has failed. Lua 5.4.0's does not.
local close_thread = rawget(coroutine, "close")
if close_thread then
  local thread = coroutine.create(error)
  coroutine.resume(thread, "failed")
  close_thread = not close_thread(thread) and close_thread
end

local function failed(body)
  local stow, thread = start(body)
  assert.is_false((coroutine.resume(thread)))
  return stow:encode { thread }
end

local function loaded(text, body, options)
  local list, report, details = start(body):decode(text, options)
  return list and list[1], report, details
end

-- All that it yields and returns, when each turn is played by a new run of the game.
local function played(body, ...)
  local stow, thread = start(body)
  local results = {}
  while coroutine.status(thread) ~= "dead" do
    local text = assert(stow:encode { thread })
    stow = start(body)
    thread = assert(stow:decode(text))[1]
    results[#results + 1] = resumed(thread, #results + 1, ...)
  end
  return results
end

local function refusal(body, turns)
  return (fails("SerializationFailed", saved(body, turns or 1, 1)))
end

describe("a coroutine", function()
  it("plays random programs the same with a save and a load at every yield", function()
    seeds.check(resuming.check)
  end)

  if jit then
    it("does so once LuaJIT has compiled them", function()
      seeds.check(function(seed)
        return seed % 3 == 0 and resuming.check(seed, 80)
      end)
    end)
  end

  it("may have ended in an error", function()
    local thread = assert(loaded(assert(failed "error({ code = 7 })"), "error({ code = 7 })"))
    assert.same({ false, "cannot resume dead coroutine" }, { coroutine.resume(thread) })
    assert.is_true((support.native.failure(thread)))
    if close_thread then
      assert.same({ false, { code = 7 } }, { close_thread(thread) })
      assert.is_true(close_thread(thread))
    end
  end)

  it("may have overflowed its stack", function()
    local body = "local function f() return 1 + f() end\nf()"
    assert.is_true((support.native.failure(assert(loaded(assert(failed(body)), body)))))
  end)

  if close_thread then
    it("that has failed closes its variables when it is closed, and not before", function()
      local body = [[
        local function guard(name) return setmetatable({ name = name, log = log }, Guard) end
        local a <close>, unclosed = guard "a", guard "unclosed"
        for _ in next, { 1 }, nil, guard "loop" do
          local b <close> = guard "b"
          local _ = nil + 1
        end]]
      local source = "local Guard = { __close = function(self, err)\n"
        .. "table.insert(self.log, self.name .. ':' .. err:match 'arithmetic') end }\n"
        .. "local stow = ...\nstow:resource('Guard', Guard)\n"
        .. ("return function(log)\n%s\nend"):format(body)
      local stow, fn = support.game({ ["main.lua"] = source }):start()
      local state = { log = {}, thread = coroutine.create(fn) }
      coroutine.resume(state.thread, state.log)
      for _ = 1, 2 do
        state = assert(stow:decode(assert(stow:encode(state))))
      end
      assert.same({}, state.log)
      assert.is_false((close_thread(state.thread)))
      assert.same({ "b:arithmetic", "loop:arithmetic", "a:arithmetic" }, state.log)
    end)

    it("does not fail the save by an error that cannot be stored", function()
      local text, report = failed "error(io.stderr)"
      assert.matches("a coroutine has failed with .*, which is not saved", report.warnings[1])
      assert.is_false((close_thread(assert(loaded(text, "")))))
    end)
  end

  it("may be new, dead or wrapped, and a wrapper shares its coroutine", function()
    local stow, thread =
      start "return coroutine.wrap(function()\nsay((coroutine.running()))\nsay(2) end)"
    local wrapper, fresh = resumed(thread), coroutine.create(coroutine.yield)
    local list = assert(stow:decode(assert(stow:encode { thread, fresh, wrapper, wrapper() })))
    assert.same({ "dead", 7 }, { coroutine.status(list[1]), resumed(list[2], 7) })
    assert.equal(2, list[3]())
    resumed(list[4])
    assert.same({ false, 2 }, { pcall(list[3]), (wrapper()) })
  end)

  it("goes on over the keys that a loop had left, less those that were removed", function()
    local results = played [[
      local t, sum = { [false] = 1, a = 2, b = 4, [{}] = 8, 16 }, 0
      for key, value in pairs(t) do
        t[key] = nil
        say(0)
        sum = sum + value
      end
      return sum]]
    assert.same({ 0, 0, 0, 0, 0, 31 }, results)
  end)

  it("keeps a loop that has no end, and the digits of a fraction", function()
    assert.same({ 1, 2 }, played "for i = 1, math.huge do\nif i == 2 then return i end say(i) end")
    local expected = {}
    for x = 0.1, 0.75, 0.1 do
      expected[#expected + 1] = x
    end
    assert.same(expected, played "for x = 0.1, 0.75, 0.1 do say(x) end")
  end)

  it("may wait in a file's main chunk", function()
    local game = support.game {
      ["main.lua"] = "",
      ["a.lua"] = "local n = ...\nfor i = 1, 2 do n = n + coroutine.yield(n) end return n",
    }
    local thread = coroutine.create(support.native.load(game.disk["a.lua"], "@a.lua", _G))
    for _, case in ipairs { { 1, 1 }, { 2, 3 }, { 4, 7 } } do
      thread = assert(game:start():decode(assert(game:start():encode { thread })))[1]
      assert.equal(case[2], resumed(thread, case[1]))
    end
  end)

  it("is not misread if lines were added to its file while the game ran", function()
    local game = support.game { ["main.lua"] = HEAD .. "return function()\nsay(1)\nsay(2)\nend" }
    local stow, fn = game:start()
    local thread = coroutine.create(fn)
    stow:resource("yield", coroutine.yield)
    resumed(thread)
    resumed(thread)
    game.disk["main.lua"] = "\n" .. game.disk["main.lua"]
    thread = assert(stow:decode(assert(stow:encode { thread })))[1]
    assert.same({ nil, "dead" }, { resumed(thread), coroutine.status(thread) })
  end)

  it("may be hundreds of calls deep, or have hundreds of constants", function()
    local body = "local function f(n) if n == 0 then return say(0) end\nreturn n + f(n - 1) end\n"
    assert.same({ 0, 125252 }, played(body .. "return (f(500))"))
    local names = ("t.kN = 'vN'\n"):rep(300):gsub(
      "N",
      (function(count)
        return function()
          count = count + 1
          return count
        end
      end)(0)
    )
    body = "local t = {}\n" .. names .. "t.last = say(1)\nt.inner = {}\nt.inner.x = say(2)\n"
    assert.same({ 1, 2, 5 }, played(body .. "return t.last + t.inner.x"))
  end)

  it("runs none of the game's code while it is loaded, and raises on its own lines", function()
    local body = "local a = counted()\ncounted()\nsay(counted())\nerror('here')"
    local count = 0
    rawset(_G, "counted", function()
      count = count + 1
    end)
    finally(function()
      rawset(_G, "counted", nil)
    end)
    local thread = assert(loaded(assert(saved(body, 1)), body))
    assert.same({ 3, false, "main.lua:6: here" }, { count, coroutine.resume(thread) })
  end)

  it("does not store a local that nothing will read", function()
    assert.same({ 1, 2 }, played "local file = io.stdout\nsay(1)\nfile = 2 return file")
  end)

  it("keeps debug.traceback as the handler of an xpcall", function()
    local body = "local _, m = xpcall(function() say(1)\nerror('x') end, debug.traceback) return m"
    assert.matches("main.lua:4: x\nstack traceback", played(body)[2])
  end)

  it("shares a local with a closure that the save meets before it, or after", function()
    local body = "local n = 0\nsay(function() n = n + 1 end)\nreturn n"
    for _, order in ipairs { { 1, 2 }, { 2, 1 } } do
      local stow, thread = start(body)
      local list = { [order[1]] = { { resumed(thread) } }, [order[2]] = thread }
      list = assert(stow:decode(assert(stow:encode(list))))
      list[order[1]][1][1]()
      assert.equal(1, resumed(list[order[2]]))
    end
  end)

  it("is read in the middle of a hot loop", function()
    local body = "local sum, t = 0, {}\nfor i = 1, 1000 do\nt.x = tonumber(yield(i))\n"
      .. "sum = sum + t.x end return sum"
    local stow, thread = start(body)
    stow:resource("tonumber", tonumber)
    for turn = 0, 999 do
      thread = turn % 300 == 299 and assert(stow:decode(assert(stow:encode { thread })))[1]
        or thread
      resumed(thread, turn)
    end
    assert.equal(500500, resumed(thread, 1000))
  end)

  it("goes through a diff and a migration", function()
    local stow, thread = start "for i = 1, 3 do\nsay(i) end"
    local transfer, before = support.part "moonstow.transfer", { co = coroutine.create(print) }
    stow:resource("print", print)
    resumed(thread)
    local diff = assert(stow:encode({ co = thread }, { base = before }))
    assert.equal(2, resumed(assert(stow:decode_into(before, diff)).co))
    local data = transfer.to_data(stow, assert(stow:encode { thread }), {})
    assert.equal("suspended", data[1]["$coroutine"])
    assert.equal(2, resumed(assert(stow:decode(assert(transfer.from_data(stow, data))))[1]))
  end)

  it("loses nothing to the collector, and is collected", function()
    local body = "local t = { 5 }\nsay(function() return t end)\nreturn t[1]"
    local kept = setmetatable({ (loaded(assert(saved(body, 1)), body)) }, { __mode = "v" })
    local thread = kept[1]
    collectgarbage()
    assert.equal(5, resumed(thread))
    kept[1], thread = loaded(assert(saved(body, 1)), body), nil
    collectgarbage()
    collectgarbage()
    assert.same({}, { kept[1], thread })
  end)

  if _VERSION >= "Lua 5.4" then
    it("closes its variables once, at their end", function()
      local stow, thread = start [[
        local log, limit <const> = {}, 2
        local Closing = ...
        do
          local none <close> = nil
          local a <close> = setmetatable({ log = log }, Closing)
          say(limit)
          log[#log + 1] = "end"
        end
        return log]]
      local function close(self)
        table.insert(self.log, "closed")
      end
      resumed(thread, stow:resource("Closing", { __close = close }))
      thread = assert(stow:decode(assert(stow:encode { thread })))[1]
      assert.same({ "end", "closed" }, resumed(thread))
    end)
  end

  if support.native.load("local a = 1 a += 1", "=probe", {}) then
    it("may have LuaJIT's own syntax", function()
      local results = played [[
        const add = x -> x + 1
        local sum = 0
        for i = 1, 3 do
          if i == 2 then continue end
          sum += add(i)
          local got = i != 1 && say(sum)
          sum += got ? got : 0
        end
        say(add(sum))
        return add(0)]]
      assert.same({ 6, 9, 1 }, results)
    end)
  end
end)

describe("a save refuses, with the line and the cure, a coroutine that waits", function()
  local function with(event, use)
    return ("local t = setmetatable({}, { %s = function() return say(1) end })\n%s"):format(
      event,
      use
    )
  end
  for what, case in pairs {
    ["at one of two alike calls"] = { "say(1) say(2)", "3, .* each call on a line of its own" },
    ["in a constructor"] = { "local t = { say(1) }", "3, .*`local answer = ask%(%)`" },
    ["after a constant"] = { "return 1 + say(1)", "3, it waits on the right of `%+`" },
    ["to assign a table and its key"] = { "local t, i = {}, 1\nt[i], i = say(1)", "4, .* member" },
    ["in __index"] = { with("__index", "say(t.x)"), "4, " },
    ["in __concat"] = { with("__concat", "local s = t .. 'x' say(s, s)"), "4, " },
    ["in __newindex"] = { with("__newindex", "t.x = tostring(1)"), "4, " },
    ["in an iterator"] = { "for _ in function() return say(1) end do say() end", "3, .* iterator" },
    ["in a loop over gmatch"] = { "for w in ('a b'):gmatch '%a' do\nsay(w) end", "4, .* a list" },
    ["in code from a string"] = { "local f = (loadstring or load) 'coroutine.yield()'\nf()" },
  } do
    it(what, function()
      assert.matches(
        case[2] and "at main.lua:" .. case[2] or "not from a .lua file",
        refusal(case[1])
      )
    end)
  end

  it("with a local that a named function has too", function()
    local stow, thread = start "local n = 0\nsay(function() n = n + 1 end)\nreturn n"
    stow:resource("bump", resumed(thread))
    local message = fails("SerializationFailed", stow:encode { thread })
    assert.matches("main.lua:4, its local 'n' .* start the coroutine after the scan", message)
  end)

  it("and check lists it", function()
    local stow, thread = start "say(1) say(2)"
    resumed(thread)
    local found = stow:check { scripts = { thread } }
    assert.same({ "coroutine", "$.scripts[1]" }, { found[1].kind, found[1].path })
    assert.matches("at main.lua:3", found[1].message)
  end)

  it("in a game that has no option `closures`", function()
    local message = fails("SerializationFailed", moonstow.new():encode { (select(2, start "")) })
    assert.matches("set the option `closures`", message)
    fails("ResourceUnavailable", moonstow.new():decode '[{"$coroutine":"dead"}]')
  end)

  local close = "local _ <close> = setmetatable({}, { __close = coroutine.yield })"
  local closes = support.native.load(close, "=probe", _G)
  if closes and coroutine.resume(coroutine.create(closes)) then -- from Lua 5.4.3 on
    it("in a __close, after an error too", function()
      local closing = with("__close", "local c <close> = t\n")
      assert.matches("at main.lua:", refusal(closing .. "return"))
      assert.matches("`__close`", refusal("pcall(function()\n" .. closing .. "error() end)"))
    end)
  end
end)

describe("a patched coroutine", function()
  local BODY = 'local name, mood = ...\nsay("Helo")\nsay("How are you?")\nsay("Bye, " .. name)'

  local function patched(from, to, options)
    return loaded(assert(saved(BODY, 2, "Wren")), (BODY:gsub(from, to)), options)
  end

  it("goes on if texts were fixed, or lines added after its call", function()
    assert.equal("Bye, Wren", resumed(assert(patched("Helo", "Hello"))))
    assert.equal("Bye, Wren", resumed(assert(patched("are you", "goes it"))))
    assert.equal("Farewell, Wren", resumed(assert(patched("Bye", "Farewell"))))
    assert.equal("WREN", resumed(assert(patched('say%("Bye', "say(name:upper())\n%0"))))
  end)

  it("is unavailable, with its file and line, after any other change", function()
    for _, edit in ipairs {
      { 'say%("Helo', 'say("Ahem")\n%0' },
      { 'say%("How', 'say("Ahem")\n%0' },
      { 'say%("Helo"%)', "" },
      { '(say%("Helo"%))\n(.-)\n', "%2\n%1\n" },
      { 'say%("Helo"%)', "if name then %0 end" },
      { "%.%. name", ".. mood" },
    } do
      local message = fails("ResourceUnavailable", patched(edit[1], edit[2]))
      assert.matches("waited at main.lua:5", message)
    end
  end)

  it("has ended, in a tolerant load", function()
    local thread, report = patched('say%("Helo"%)', "", { strict = false })
    assert.equal("dead", coroutine.status(thread))
    assert.matches("main.lua:5.* so it has ended", table.concat(report.warnings))
  end)
end)

-- Players have such files on their disks. Never write the fixture again.
it("the coroutines of format 3 go on, also in a later release of the game", function()
  local function fixture(name)
    local file = assert(io.open("spec/fixtures/format3/coroutines/" .. name, "rb"))
    local text = file:read "*a"
    file:close()
    return text
  end
  for _, source in ipairs { fixture "main.lua", (fixture("main.lua"):gsub('"b"', '"c"')) } do
    local stow = support.game({ ["main.lua"] = source }):start()
    local state = assert(stow:decode(fixture "state.json"))
    state.bonus(1000)
    for _ = 1, 5 do
      state.play(1)
    end
    assert.same({ true, 1131, "extra" }, { state.play(1) })
    assert.same({ "why", "dead" }, { resumed(state.fresh, "why"), coroutine.status(state.ended) })
  end
end)

describe("a damaged frame", function()
  local BODY = "for i = 1, 3 do\nfor _ in pairs { 1, 2 } do\npcall(say, i, ...)\nend end"

  it("runs none of the game's code if the stack overflows under an xpcall", function()
    local body = "xpcall(say, function() ran = true end)\nran = true"
    local data = moonstow.json.decode((assert(saved(body, 1))))
    local frames, wide = data[1].frames, { "at", "values", "function" }
    for index = 3, 4000, 2 do
      frames[index], frames[index + 1] = {}, { protects = "xpcall", handler = frames[2].handler }
      for _, key in ipairs(wide) do
        frames[index][key] = frames[1][key]
      end
    end
    local text = moonstow.json.encode(data):gsub('"%$id":%d+,', ""):gsub('{"%$ref":%d+}', "{}")
    local thread, message = loaded(text, body)
    assert(jit and thread or message:find "cannot be entered", message)
    assert.is_nil(rawget(_G, "ran"))
  end)

  it("gets an error", function()
    local text = assert(saved(BODY, 1, "x"))
    for _, edit in ipairs {
      { '"index":1', '"index":4' },
      { '"index":1', '"index":"1"' },
      { '"step":1', '"step":0' },
      { '"limit":3', '"limit":{"$number":"NaN"}' },
      { '"%(for%)":', '"other":' },
      { '"keys":%b[]', '"keys":7' },
      { '"n":1', '"n":1e9' },
      { '"protects":"pcall"', '"protects":"xpcall"' },
      { '"at":"', '"at":"x' },
      { '"frames":%[', '"frames":[1,' },
      { '"suspended"', '"new"' },
      { '"suspended"', '"wrapped"' },
    } do
      local damaged, count = text:gsub(edit[1], edit[2], 1)
      assert.equal(1, count, edit[1])
      assert.matches("is damaged", (fails("FieldMapFailed", loaded(damaged, BODY))))
    end
  end)
end)

describe("in a whole game, a coroutine that the scan has met", function()
  local function started(wait)
    local game = support.game {
      ["a.lua"] = "return function() for i = 1, 9 do\n" .. wait .. "\nend end",
    }
    local actor = { script = coroutine.create(game:run "a.lua") }
    resumed(actor.script)
    return moonstow.game { stow = { host = { files = game.host } }, roots = { actor = actor } },
      actor
  end

  it("is put back", function()
    local game, actor = started "coroutine.yield(i)"
    resumed(actor.script)
    assert(game:save "a")
    resumed(actor.script)
    assert(game:load "a")
    assert.equal(3, resumed(actor.script))
  end)

  it("fails the save if it has moved on, and cannot be stored", function()
    local game, actor = started "local _ = { coroutine.yield(i) }"
    assert(game:save "a")
    resumed(actor.script)
    assert.matches("at a.lua:2, it waits inside", (fails("SerializationFailed", game:save "a")))
  end)
end)

describe("in slots, a coroutine", function()
  local folder
  before_each(function()
    folder = new_folder()
  end)
  after_each(function()
    folder:remove()
  end)

  local function started(source)
    local stow = moonstow.new { closures = folder.root }
    local saves, state = stow:slots { dir = folder.root .. "/saves" }, {}
    local module = dofile(folder:write("scene.lua", source))(saves, state)
    stow:resources("scene", module)
    return saves, state, module
  end

  for _, call in ipairs {
    'saves:save("a", state)',
    'saves:save_async("a", state)',
    'select(2, pcall(saves.save, saves, "a", state))',
  } do
    it("may save itself, and goes on from the call " .. call, function()
      local source = [[
        return function(saves, state)
          local function save() return ]] .. call .. [[ end
          return { save = save, select = select, play = function(gold)
            coroutine.yield "before"
            local ok, how = save()
            return gold, ok and true, how == "loaded"
          end }
        end]]
      local saves, state, module = started(source)
      state.scene = coroutine.create(module.play)
      resumed(state.scene, 5)
      assert.same({ 5, true, false }, { resumed(state.scene) })
      assert(saves:load "a")
      saves = started(source)
      assert(assert(saves:save_async("b", (assert(saves:load "a")))):wait())
      assert.same({ 5, true, true }, { resumed(assert(saves:load "b").scene) })
    end)
  end

  it("is refused if it has resumed the one that saves", function()
    local _, state, module = started [[
      return function(saves, state)
        return { play = function() return coroutine.wrap(function()
          local _, why = saves:save("a", state)
          return why
        end)() end }
      end]]
    state.scene = coroutine.create(module.play)
    assert.matches("has resumed the coroutine that is saving", resumed(state.scene))
  end)

  it("makes a file of format 3, which another folder does not trust", function()
    local saves = started "return function() return {} end"
    local thread = coroutine.create(function() end)
    resumed(thread)
    assert(saves:save("a", { thread }))
    local text = folder:read "saves/a.save"
    assert.matches('^{"moonstow":3', text)
    folder:write("other/a.save", text)
    local other = moonstow.new({ closures = folder.root }):slots { dir = folder.root .. "/other" }
    fails("Untrusted", other:load "a")
  end)
end)
