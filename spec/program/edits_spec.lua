-- Saved closures, loaded by a later release of the game.
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"
local new_random = require "spec.support.random"
local seeds = require "spec.support.seeds"
local support = require "spec.support.program"

if not support.native.bind_upvalues then
  return
end

local function saved(source)
  local stow, value = support.game({ ["main.lua"] = source }):start()
  return assert(stow:encode(value))
end

local function loaded(text, source)
  return support.game({ ["main.lua"] = source }):start():decode(text)
end

-- Loads the save of `source` after each `from` in it has become the `to` that follows.
local function patched(source, ...)
  local text, edits = saved(source), { ... }
  for index = 1, #edits, 2 do
    local count
    source, count = source:gsub(edits[index]:gsub("%p", "%%%0"), edits[index + 1])
    assert(count > 0, edits[index])
  end
  return loaded(text, source)
end

describe("a closure whose code was edited", function()
  local GREETER = [[
local function greeter(name, title)
  return function() return "Welcom, " .. name .. 1 end
end
return greeter("Wren", "Dr")]]

  it("has the fixed text and number, and the report is silent", function()
    local fn, report = patched(GREETER, "Welcom", "Welcome", "1 end", "2 end")
    assert.same({ "Welcome, Wren2", {} }, { fn(), report.warnings })
  end)

  it("keeps the values of renamed variables, and what they share", function()
    local source = [[
      local a, b = 1, 10
      return { get = function() return a - b end, add = function() a = a + 1 end }]]
    local made = patched(source, "a, b", "b, a", "a - b", "b - a", "a = a", "b = b")
    made.add()
    assert.equal(-8, made.get())
    assert.equal("Welcom, Wren1", patched(GREETER, "name", "who")())
  end)

  it("has a rewritten body, and the report says so", function()
    local fn, report = patched(GREETER, '"Welcom, " .. name .. 1', "name:upper()")
    assert.equal("WREN", fn())
    assert.matches("'greeter return' at main.lua:2 has been rewritten", report.warnings[1])
    assert.equal(7, patched(GREETER, '"Welcom, " .. name .. 1', "7")())
  end)

  it("is unavailable if it needs another variable, or is gone", function()
    local message = fails("ResourceUnavailable", patched(GREETER, ".. name", ".. title"))
    assert.matches("'greeter return' at main.lua:2: it now needs the variable 'title'", message)
    message = fails("ResourceUnavailable", loaded(saved(GREETER), "return 1"))
    assert.matches("'greeter return' at main.lua:2: its code has changed or is gone", message)
  end)

  it("is not taken for its neighbour, nor for its twin", function()
    local A, B = 'function() return "a" end,\n', 'function() return "b" end,\n'
    local source = "local list = {\n" .. A .. B .. "}\nreturn list[1]"
    fails("ResourceUnavailable", patched(source, A, ""))
    fails("ResourceUnavailable", patched(source, A, "", B, B .. B:gsub('"b"', '"c"')))
    assert.equal("a", patched(source, A .. B, B .. A)())
    local twins = "local t = {\nx = " .. A .. "y = " .. A .. "}\nreturn { t.x, t.y }"
    local made = patched(twins, "x = " .. A, "x = " .. B)
    assert.same({ "b", "a" }, { made[1](), made[2]() })
  end)

  it("is not taken for another that is passed to the same function elsewhere", function()
    local source = "local function on(...) return select(-1, ...) end\n"
      .. "local fn = on(1, function() return 1 end) do local a = {} a.b = #a + 2 * #a end return fn"
    local other = "on(2, function() print() end) return fn"
    local edits = { "on(1, function() return 1 end)", "nil", "return fn", other }
    fails("ResourceUnavailable", patched(source, (table.unpack or unpack)(edits)))
  end)

  it("loads from format 2 only as the same code", function()
    local text = saved(GREETER):gsub('(#%x+)[^"]*', "%1")
    assert.equal("Welcom, Wren1", loaded(text, "\n" .. GREETER)())
    fails("ResourceUnavailable", loaded(text, (GREETER:gsub("Welcom", "Welcome"))))
  end)
end)

describe("a random patch", function()
  local BODIES =
    { "return %q, a, %d", "local t = { %q } return t[1], b, %d", "return %q, a + b, %d" }
  local HOMES = {
    "keep(function() %s end)",
    "keep({ use = function() %s end })",
    "list[#list + 1] = function() %s end",
    "keep({ name = 'NAME', use = function() %s end })",
    "do local function NAME() %s end keep(NAME) end",
    "keep((function(c) return function() %s end end)(3))",
  }
  local HEAD = "local a, b, list = 1, 2, {}\n"
    .. "local function keep(v) list[#list + 1] = type(v) == 'table' and v.use or v end\n"

  -- Each function returns its own name first, with a mark for each time that its text was fixed.
  local function source_of(entries, renamed)
    local lines = {}
    for index, entry in ipairs(entries) do
      local body = BODIES[entry.body]:format(entry.name .. entry.marks, entry.number)
      lines[index] = HOMES[entry.home]:gsub("NAME", entry.name):format(body)
    end
    local text = HEAD .. table.concat(lines, "\n") .. "\nreturn list"
    return renamed and text:gsub("%f[%w]a%f[%W]", "first") or text
  end

  it("leaves each closure the function that it was, or fails the load", function()
    local counts = { loaded = 0, edited = 0 }
    seeds.check(function(seed)
      local random, entries, made = new_random(seed * 7919), {}, 0
      local function new_entry()
        made = made + 1
        local home, body = random(#HOMES), random(#BODIES)
        return { name = "f" .. made, marks = "", number = 1, home = home, body = body }
      end
      for index = 1, random(random(30)) + 1 do
        entries[index] = new_entry()
      end
      local stow, functions = support.game({ ["main.lua"] = source_of(entries) }):start()
      -- No tool can tell an entry that was edited from a new one that took its place. So a patch
      -- adds entries or removes them, and does not move what it edits.
      local edits = {
        function(at)
          entries[at].marks, entries[at].edited = entries[at].marks .. "!", true
        end,
        function(at)
          entries[at].number, entries[at].edited = 2, true
        end,
        random(2) == 1 and function(at)
          table.insert(entries, at, new_entry())
        end or function(at)
          table.remove(entries, entries[2] and at or 2)
        end,
      }
      local moves = random(3) == 1
      if moves then
        local moved = table.remove(entries, random(#entries))
        table.insert(entries, random(#entries + 1), moved)
      end
      for _ = 1, random(3) do
        edits[moves and 3 or random(3)](random(#entries))
      end
      local renamed = not moves and random(6) == 1
      local later = support.game({ ["main.lua"] = source_of(entries, renamed) }):start()
      for _, fn in ipairs(functions) do
        local name, value = fn()
        local copy, _, details = later:decode(assert(stow:encode(fn)))
        if copy then
          local new_name, new_value, number = copy()
          assert.same({ name, value }, { (new_name:gsub("!", "")), new_value })
          counts.loaded = counts.loaded + 1
          counts.edited = counts.edited + ((new_name ~= name or number ~= 1) and 1 or 0)
        else
          assert.equal("ResourceUnavailable", details.code)
          for _, entry in ipairs(entries) do
            assert(entry.name ~= name or entry.edited or renamed, name .. " was not edited")
          end
        end
      end
    end)
    assert.is_true(counts.edited > seeds.COUNT / 4 and counts.loaded > seeds.COUNT * 4)
  end)
end)

describe("a source file", function()
  local function round_trip(stow, value)
    return assert(stow:decode(assert(stow:encode { value })))[1]
  end

  it("may give a function more variables than Lua lets one function declare", function()
    local names, lines = {}, {}
    for index = 1, jit and 60 or 240 do
      names[index] = "v" .. index
      lines[index] = ("%s local v%d = 1"):format(index == 50 and "return (function()" or "", index)
    end
    local body = ("\nreturn function() return %s end end)()"):format(table.concat(names, " + "))
    assert.equal(
      #names,
      round_trip(support.game({ ["main.lua"] = table.concat(lines, "\n") .. body }):start())()
    )
  end)

  it("is saved as a whole chunk too", function()
    local game = support.game { ["main.lua"] = "", ["a.lua"] = "local n = ... return n + 1 -- end" }
    local chunk = support.native.load(game.disk["a.lua"], "@a.lua", _G)
    local copy = round_trip(game:start(), chunk)
    assert.equal(3, round_trip(game:start(), copy)(2))
  end)

  it("is compiled a few times for each closure, if lines were added while the game ran", function()
    local source = "return {\n" .. ("function(x)\nreturn x + N\nend,\n"):rep(100) .. "}"
    local number, compiled, load = 0, 0, support.native.load
    local game = support.game {
      ["main.lua"] = source:gsub("N", function()
        number = number + 1
        return number
      end),
    }
    local stow, functions = game:start()
    game.disk["main.lua"] = ("\n"):rep(30) .. game.disk["main.lua"]
    finally(function()
      support.native.load = load
    end)
    function support.native.load(...)
      compiled = compiled + 1
      return load(...)
    end
    assert.equal(101, round_trip(stow, functions)[100](1))
    assert.is_true(compiled > 100 and compiled < 1000)
  end)

  it("that a reload has replaced is collected", function()
    local game = support.game {
      ["main.lua"] = "",
      ["a.lua"] = "local data = {} return { get = function() return data end }",
    }
    local stow, editions = game:start(), setmetatable({}, { __mode = "k" })
    for reload = 1, 10 do
      local module = game:run "a.lua"
      editions[module.get()] = true
      stow:resources("M", module)
      assert(reload > 5 or stow:encode { game:run("a.lua").get })
    end
    collectgarbage() -- one cycle is enough, or else the table of names would swell between cycles
    local count = 0
    for _ in pairs(editions) do
      count = count + 1
    end
    assert.is_true(count <= 2)
  end)

  it("of a sandboxed mod gives no closure, wherever it lies", function()
    local folder = new_folder()
    finally(function()
      folder:remove()
    end)
    folder:write("mods/x/module.lua", 'return { id = "x" }')
    local script =
      'return { type = "x.T", write = function() end, read = function() return io end }'
    local read = dofile(folder:write("mods/x/t.lua", script)).read
    local stow = moonstow.new { closures = folder.root }
    local text = assert(stow:encode { read })
    assert(stow:add_converters(folder.root .. "/mods/./x", { sandbox = true }))
    assert.matches("sandboxed mod", fails("ResourceUnavailable", stow:decode(text)))
    assert.matches("sandboxed mod", fails("SerializationFailed", stow:encode { read }))
  end)

  it("gives any number of closures of one function", function()
    local game = support.game {
      ["main.lua"] = "return function(n) return function() return function() return n end end end",
    }
    local stow, make = game:start()
    for n = 1, 10 do
      assert.equal(n, round_trip(game:start(), make(n))()())
      assert.equal(n, round_trip(stow, make(n)())())
    end
  end)

  if _VERSION >= "Lua 5.4" then
    it("may have a constant _ENV", function()
      local source = "local _ENV <const> = { k = 5 } return function() return k end"
      assert.equal(5, round_trip(support.game({ ["main.lua"] = source }):start())())
    end)

    it("gives the constants that it has now", function()
      local game = support.game { ["main.lua"] = "" }
      local stow = game:start()
      for _, speed in ipairs { 1, 2, 1 } do
        game.disk["a.lua"] = ("local N <const> = %d return function() return N end"):format(speed)
        assert.equal(speed, round_trip(stow, game:run "a.lua")())
      end
    end)
  end

  if support.native.load("local a = 1 a += 1", "=probe", {}) then
    it("may have LuaJIT's own syntax", function()
      local stow, list = support
        .game({
          ["main.lua"] = [[
        const step, t = 1_0, { s = "a", n = 6 }
        local sum = 0
        return {
          function() sum += step t.s ..= "b" t.n ~= 3 t.n ~>>= 1 return sum != 0 && !false end,
          || -> t?.none?.x ?? t?.["s"]?.:upper(),
          x -> x ? step : t.s:len()
          ,
          |a, ...| -> do
            for i = 1, 3 do if i == 2 || a then continue end sum += i end
            return sum | t.n
          end
        }]],
        })
        :start()
      list = round_trip(stow, list)
      assert.same({ true, "AB", 2, 14 }, { list[1](), list[2](), list[3](), list[4]() })
    end)
  end
end)
