-- Says what a value that cannot be saved is, and which call would keep its data.
local native = require "moonstow.native"
local require_later = require "moonstow.base.require_later"
local wording = require "moonstow.base.wording"

---@module "moonstow.program.coroutines"
local coroutines = require_later "moonstow.program.coroutines"

---@class moonstow.Obstacle
---@field kind "function"|"metatable"|"userdata"|"coroutine"
---@field code moonstow.Code
---@field message string

local obstacles = {}

local KINDS = { ["function"] = "function", thread = "coroutine", table = "metatable" }
local LAST_RESORT = "; if the game can rebuild it, list it in `skip`"
local CONVERT_IT = "if it is state, give its type a converter with stow:class or stow:bind"
local NAME_IT = "name it with stow:resource or stow:resources"

local function function_advice(program, fn)
  if not native.function_source(fn) then
    return "name it with stow:resource, or wrap it in a function of the game's"
  elseif not program.closures then
    return NAME_IT .. ", or, if the game makes it as it plays, set the option `closures`"
  end
  return ("%s; %s"):format(select(2, program.closures:describe(fn, {})), NAME_IT)
end

local function table_advice(value)
  local metatable = native.metatable(value) or {}
  if type(rawget(metatable, "__gc")) ~= "nil" then
    return "its metatable has `__gc`, which no file may give; declare its class with stow:class"
  end
  return "its metatable has no name; let stow:resources reach it, name it with stow:resource, "
    .. "or declare it with stow:class"
end

local function advice_for(program, value)
  local sort, anchor = type(value), program.anchors:of(value)
  if anchor then
    return ("give the anchor '%s' an `only`, or give its type a converter"):format(anchor.name)
  elseif program.resources.calls[value] then
    return select(2, program.loaders:name_of(value))
  elseif coroutines.takes(value) then
    return program.closures and coroutines.why_refused(program.closures, value)
      or "set the option `closures` to the folders of the game's source"
  elseif sort == "thread" or (sort == "function" and native.wrapped_coroutine(value)) then
    return "keep its progress in a table, and start it again from that after a load"
  elseif sort == "function" and program.resources:forbids(value) then
    return "through it a save could reach the OS, so wrap it in a function of the game's"
  elseif sort == "table" and program.resources:forbids(value) then
    return "no file may be given it, so keep it out of the state; if it is a function's upvalue, "
      .. "define that function before the anchors and the scan"
  elseif program.resources:forbids(value) then
    return "through it a save could reach the OS, so it cannot have a name; " .. CONVERT_IT
  elseif sort == "function" then
    return function_advice(program, value)
  elseif sort == "table" then
    return table_advice(value)
  end
  return "if it is an asset, "
    .. NAME_IT
    .. ", or, if the game makes it as it plays, list the function that does in stow:loaders"
    .. "; "
    .. CONVERT_IT
end

---@param compiler moonstow.Compiler
---@param value any
---@return moonstow.Obstacle
function obstacles.of(compiler, value)
  local program, sort = compiler.settings.program, type(value)
  local is_wrapped = sort == "function" and native.wrapped_coroutine(value)
  local kind = (is_wrapped or coroutines.takes(value)) and "coroutine" or KINDS[sort] or "userdata"
  local name = not program.anchors:of(value) and compiler:type_of(value)
  if name and not program.resources:forbids(value) then
    local format = "%s has no converter; %s; or, if it belongs to the program, %s"
    local message = format:format(wording.shown(name), compiler.registry:remedy(name), NAME_IT)
    return { kind = kind, code = "TypeUnavailable", message = message }
  end
  local subject = program:describe_value(value)
  if kind == "coroutine" and sort == "table" then -- the locals that one shares
    subject = "a coroutine cannot be saved"
  elseif kind == "function" or kind == "coroutine" then
    subject = ("a %s cannot be saved (%s)"):format(kind, subject)
  else
    subject = subject .. " cannot be saved"
  end
  local message = ("%s: %s%s"):format(subject, advice_for(program, value), LAST_RESORT)
  return { kind = kind, code = "SerializationFailed", message = message }
end

return obstacles
