-- Random programs for coroutines, in the syntax of every VM that can save them. Each file returns a
-- function that gives a new state: `co`, and `log`, which grows as `co` is resumed.
local new_random = require "spec.support.random"

local HEAD = [[
local yield, hot = coroutine.yield, HOT
return function()
local log, shared = {}, { sum = 0 }
local function note(...)
  local line = { ... }
  for i = 1, select("#", ...) do
    local v = line[i]
    line[i] = type(v) == "number" and ("%.3f"):format(v + 0.0001) or tostring(v)
  end
  log[#log + 1] = table.concat(line, " ")
  return 1
end
local function ask(n)
  local answer = yield(n)
  return answer
end
local function tail(n)
  return ask(n)
end
local function direct(...)
  return yield(...)
end
local object = { n = 0 }
function object:ask(n, ...)
  self.n = self.n + ask(n) + select("#", ...)
  return self.n % 7, ...
end
local function range(n)
  local i = 0
  return function() i = i + 1 if i <= n then return i, -i end end
end
local function warm(n)
  local total = 0
  for i = 1, hot do total = (total + i * n) % 11 end
  return total
end
]]

local Writer = {}
Writer.__index = Writer

function Writer:pick(list)
  return list[self.random(#list)]
end

function Writer:line(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

-- Names repeat, so that some shadow others.
function Writer:new_name()
  return "v" .. self.random(12)
end

function Writer:declare(name, is_fixed)
  table.insert(self.scope, { name = name, is_fixed = is_fixed })
  return name
end

function Writer:variable()
  return self:pick(self.scope).name
end

function Writer:target()
  local name = self:variable()
  for index = #self.scope, 1, -1 do
    if self.scope[index].name == name then
      return self.scope[index].is_fixed and "shared.sum" or name
    end
  end
end

function Writer:value()
  local a, b = self:variable(), self:variable()
  local choices = { a, tostring(self.random(9)), ("(%s + %s) %% 13"):format(a, b), "shared.sum" }
  choices[5], choices[6] = ("note(%s)"):format(a), ("warm(%s)"):format(a)
  return self:pick(choices)
end

-- A call that waits, and whose first result is a number.
function Writer:wait()
  local callees = { "yield(%s)", "ask(%s)", "tail(%s)", "direct(%s, 2)", "object:ask(%s, nil, 3)" }
  callees[6] = "coroutine.yield(%s)"
  for index = 1, self.functions do
    callees[#callees + 1] = "f" .. index .. self:pick { "(%s)", "(%s, 1, nil)" }
  end
  return self:pick(callees):format(self:value())
end

function Writer:condition()
  local a = self:variable()
  local waits = { "%s %% 2 == 0", "not (%s > 3)", a .. " > 2 and %s > 2", a .. " > 4 or %s < 4" }
  return self.random(2) == 1 and self:pick(waits):format(self:wait()) or a .. " % 2 == 1"
end

function Writer:block(...)
  local kept = #self.scope
  for _, name in ipairs { ... } do
    self:declare(name, true)
  end
  self.depth = self.depth + 1
  for _ = 1, self.random(3) do
    self:statement()
  end
  self.depth = self.depth - 1
  self:line("note(%s)", self:variable())
  for index = #self.scope, kept + 1, -1 do
    self.scope[index] = nil
  end
end

function Writer:loop_body(...)
  self.labels = self.labels + 1
  local label, exit = "next" .. self.labels, self.random(5)
  self:line("do")
  self:block(...)
  self:line(exit == 1 and "break end" or "end")
  if exit == 2 or exit == 3 then
    self:line("if %s %% 3 == 0 then %s end", self:wait(), exit == 2 and "break" or "goto " .. label)
    self:line("note(0) ::%s::", label)
  end
end

function Writer:function_body(parameter)
  local has_varargs = self.has_varargs
  self.has_varargs = true
  self:line("do")
  self:block(parameter)
  self:line("end")
  self.has_varargs = has_varargs
end

local SIMPLE = {
  function(self)
    self:line("%s", self:wait())
  end,
  function(self)
    local value = self.random(2) == 1 and self:wait() or self:value()
    self:line("local %s = %s;", self:declare(self:new_name()), value)
  end,
  function(self)
    local value, wait, name = self:value(), self:wait(), self:new_name()
    local forms =
      { "local %s, extra = %s", "local extra, %s = " .. value:gsub("%%", "%%%%") .. ", %s" }
    self:line(self:pick(forms), self:declare(name), wait)
    self:line("ask(0)\nnote(extra)")
  end,
  function(self)
    self:line("%s = %s", self:target(), self.random(2) == 1 and self:wait() or self:value())
  end,
  function(self)
    local left = self:pick { "shared.sum", "warm(2)", self:variable() }
    self:line("%s = (%s + %s) %% 17", self:target(), left, self:wait())
  end,
  function(self)
    self:line("local box = { inner = {}, 1 }")
    local target =
      self:pick { "box.x", "box.inner.x", "box[#box + 1]", "box.inner['x']", "object.x" }
    self:line("%s = %s", target, self:wait())
    self:line("note(box.x, box.inner.x, box[2], object.x)")
  end,
  function(self)
    local forms = { "note('a', %s, (%s))", "local _ = ('%%d'):len() + %s, (%s)" }
    self:line(self:pick(forms), self:variable(), (self:wait():gsub("note", "warm")))
  end,
  function(self)
    self:line(self.has_varargs and "note(select('#', ...), ...)" or "note()")
  end,
  function(self)
    local target = self:target()
    self:line("shared[%d] = function() %s = (%s + 1) %% 9", self.random(3), target, target)
    self:line("return %s end", self:variable())
  end,
  function(self)
    self:line("for i = 1, 3 do note(shared[i] and shared[i]()) end")
  end,
}

local COMPOUND = {
  function(self)
    self:line("if %s then", self:condition())
    self:block()
    self:line("elseif %s then", self:condition())
    self:block()
    self:line("else")
    self:block()
    self:line("end")
  end,
  function(self)
    local name = self:new_name()
    local ranges = { "1, 2", "3, 1, -2", "0.1, 0.35, 0.1", "1, 2.5", "1, ask(1) % 3" }
    self:line("for %s = %s do", name, self:pick(ranges))
    self:loop_body(name)
    self:line("end")
  end,
  function(self)
    local name = self:new_name()
    local ranges = { "ipairs { 4, 5 }", "pairs({ 6, 7 })", "next, { 8, 9 }", "range(2)" }
    self:line("for _, %s in %s do", name, self:pick(ranges))
    self:loop_body(name)
    self:line("end")
  end,
  function(self)
    self:line("do local turns = 0\nwhile turns < 2 and (%s) do", self:condition())
    self:line("turns = turns + 1")
    self:loop_body()
    self:line("end end")
  end,
  function(self)
    self:line("do local turns = 0\nrepeat turns = turns + 1\nlocal seen = turns do")
    self:block()
    self:line("end\nuntil seen > 1 or (%s) end", self:condition())
  end,
  function(self)
    self.labels = self.labels + 1
    local label = "again" .. self.labels
    self:line("do local turns = 0\n::%s:: turns = turns + 1 do", label)
    self:block()
    self:line("end if turns < 2 then goto %s end end", label)
  end,
  function(self)
    local name, handles = self:new_name(), self.random(2) == 1
    self:line("do local body = function(%s, ...)", name)
    self:function_body(name)
    self:line("%s end", self:pick { "error('stop')", "return 5, nil", "return " .. self:wait() })
    self:line(
      "local ok, result = %s",
      handles and "xpcall(body, function(m) return m .. '!' end, 1, 2)" or "pcall(body, 2)"
    )
    self:line("note(ok, result) end")
  end,
  function(self)
    local name, wraps = self:new_name(), self.random(2) == 1
    self:line("do local inner = coroutine.%s(function(%s, ...)", wraps and "wrap" or "create", name)
    self:function_body(name)
    self:line("end)\nfor turn = 1, 3 do\nask(turn)")
    self:line("note((%s(inner, turn)))\nend end", wraps and "pcall" or "coroutine.resume")
  end,
}

function Writer:statement()
  self:pick(self.depth < 3 and self.random(3) == 1 and COMPOUND or SIMPLE)(self)
end

---@param seed integer
---@param hot? integer The turns of a loop that is there for LuaJIT to compile.
---@return string
return function(seed, hot)
  local self = { random = new_random(seed * 7919 % 2147483647), lines = {}, functions = 0 }
  self.scope, self.depth, self.labels = {}, 0, 0
  setmetatable(self, Writer):line("local %s = 2", self:declare "v1")
  for index = 1, self.random(3) do
    self:line("local function f%d(v2, ...)", index)
    self:function_body "v2"
    self:line("return %s\nend", self.random(3) == 1 and self:wait() or self:value())
    self.functions = index
  end
  self:line(
    "return { log = log, shared = shared, co = coroutine.create(f%d) }\nend",
    self.functions
  )
  return HEAD:gsub("HOT", hot or 1) .. table.concat(self.lines, "\n")
end
