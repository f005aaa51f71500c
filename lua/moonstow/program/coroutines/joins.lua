-- Which variables a snapshot's closures have. That changes only when a restore joins a closure to a
-- local of a new coroutine, so a snapshot records nothing until a restore tells it of such a join.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- A captor is a closure whose only upvalue is the variable that it stands for.
---@class moonstow.Joins
---@field has fun(fn: function): any Whether the snapshot has the closure.
---@field captors table<function, table<string, function>> By closure, and by the upvalue's name.
local Joins = {}
Joins.__index = Joins

local NONE = tables.NONE
local of_snapshots = tables.weak_keyed()

local joins = {}

local function variable_of(fn, number)
  return (select(2, native.upvalue(fn, number)))
end

---@param fn function
---@param name string Of one of its upvalues.
---@return function
function joins.captor_of(fn, name)
  local variable = nil
  local function captor()
    return variable
  end
  native.join_upvalue(captor, "variable", fn, native.find_upvalue(fn, name))
  return captor
end

---@param fn function
---@param name string
---@param captor function
function Joins:expect(fn, name, captor)
  self.captors[fn] = self.captors[fn] or {}
  self.captors[fn][name] = captor
end

local function tell_others(self, due)
  for other in next, tables.raw_copy(of_snapshots) do
    for _, join in ipairs(other ~= self and due or NONE) do
      if other.has(join.fn) and not (other.captors[join.fn] or NONE)[join.name] then
        other:expect(join.fn, join.name, joins.captor_of(join.fn, join.name))
      end
    end
  end
end

-- Gives each closure the variables that are expected of it, or else raises and joins none.
---@return boolean has_joined
function Joins:apply()
  local due = {}
  for fn, by_name in next, self.captors do
    for name, captor in next, by_name do
      if variable_of(fn, native.find_upvalue(fn, name)) ~= variable_of(captor, 1) then
        due[#due + 1] = { fn = fn, name = name, captor = captor }
      end
    end
  end
  if not due[1] then
    return false
  end
  tell_others(self, due)
  -- LuaJIT builds the address of a closure's variable into its machine code.
  local jit = rawget(native.loaded_modules(), "jit")
  if jit then
    jit.flush()
  end
  for index = 1, #due do
    native.join_upvalue(due[index].fn, due[index].name, due[index].captor)
  end
  return true
end

---@param has fun(fn: function): any
---@return moonstow.Joins
function joins.new(has)
  local self = setmetatable({ has = has, captors = {} }, Joins)
  of_snapshots[self] = true
  return self
end

return joins
