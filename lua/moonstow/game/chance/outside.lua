-- Tells where the game's source takes values from outside itself: from C code, and so from files,
-- the system or the engine. The source cannot say what those will be. The running program says
-- which functions are C's.
local Guard = require "moonstow.program.guard"
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

---@class moonstow.Outside
---@field build moonstow.Build
---@field pure table<function, true> The C functions whose results follow from their arguments.
local Outside = {}
Outside.__index = Outside

local NONE = tables.NONE
local MOST_ALIASES = 8

-- Beside those that a save may name. A file that one of these loads is read as source.
local PURE = [[dofile getfenv getmetatable load loadfile loadstring rawget rawset require setfenv
  setmetatable]]

local value_of

local function value_of_local(file, variable, depth)
  local assignments = file.values[variable] or NONE
  local value = #assignments == 1 and assignments[1].at.kind ~= "for" and assignments[1].value
  if not value or depth > MOST_ALIASES then
    return nil
  elseif value.kind == "call" and file:callee(value)[1] == "require" then
    return rawget(native.loaded_modules(), (file:literal(value[2]) or NONE)[1] or false)
  end
  return value_of(file, file:chain(value), depth + 1)
end

-- What a chain names now, and what holds that. It stops at a userdata, and runs no code.
function value_of(file, chain, depth)
  local value, holder
  if chain.variable then
    value = value_of_local(file, chain.variable, depth)
  elseif chain.is_global then
    value, holder = rawget(native.globals(), chain[1]), native.globals()
  end
  for index = 2, #chain do
    if type(value) == "userdata" then
      break
    end
    value, holder = type(value) == "table" and rawget(value, chain[index]) or nil, value
  end
  return not chain.gaps and value or nil, holder
end

local function is_foreign(self, value)
  return type(value) == "function" and Guard.is_built_in(value) and not self.pure[value]
end

-- Whether a call leaves the source. One that is given a file of the game's gets what the build has.
---@param file moonstow.Assignments
---@param callee moonstow.Chain
---@param call? moonstow.Node
---@return boolean
function Outside:is_called(file, callee, call)
  local value, path = value_of(file, callee, 0), call and (file:literal(call[2]) or NONE)[1]
  if type(path) == "string" and self.build.hashes[self.build:locate(path) or false] then
    return false
  elseif type(value) == "userdata" then
    return not love_objects.love() -- whose objects only give back what they were made of
  end
  return is_foreign(self, value)
end

-- Whether the host may call a function by this name: a global, or a member of one of its modules.
---@param file moonstow.Assignments
---@param chain moonstow.Chain
---@return boolean
function Outside:may_call(file, chain)
  local _, holder = value_of(file, chain, 0)
  for _, member in next, type(holder) == "table" and holder or NONE do
    if is_foreign(self, member) then
      return true
    end
  end
  return type(holder) == "userdata" or rawequal(holder, native.globals())
end

---@param build moonstow.Build
---@return moonstow.Outside
function Outside.new(build)
  local pure = tables.copy(Guard.new().harmless)
  for name in PURE:gmatch("%S+") do
    pure[rawget(native.globals(), name) or false] = true
  end
  for _, construct in pairs(native.values) do
    pure[construct] = true
  end
  pure[((love_objects.love() or NONE).filesystem or NONE).load or false] = true
  return setmetatable({ build = build, pure = pure }, Outside)
end

return Outside
