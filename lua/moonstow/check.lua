-- `stow:check`: a save that keeps no text, and goes on past what it cannot store.
local changes = require "moonstow.program.changes"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local obstacles = require "moonstow.program.obstacles"
local program_save = require "moonstow.program.save"
local transfer = require "moonstow.transfer"

---@class moonstow.Finding
---@field kind "function"|"metatable"|"userdata"|"coroutine"|"empty"|"component"|"changed"|"error"
---@field count integer
---@field path string The shortest.
---@field message string

local STAND_IN = {}

-- A converter whose fields are all absent was most likely written for another class.
local function is_empty(compiler, value)
  local name = compiler:type_of(value)
  local definition = name and compiler:definition(name)
  local fields = definition and not definition.value and definition.fields
  if not fields or not fields[1] or definition.open or definition.write then
    return false
  end
  for _, field in ipairs(fields) do
    if field.get or type(member.get(value, field.name)) ~= "nil" then
      return false
    end
  end
  return true
end

local function empty_obstacle(compiler, value)
  local name = compiler:type_of(value)
  local format = "this %s has none of its converter's fields, such as '%s', so nothing of it would "
    .. "be saved; correct `fields`, or declare it with stow:class and none"
  return { kind = "empty", message = format:format(name, compiler:definition(name).fields[1].name) }
end

-- In a whole game, a load often finds no live object at the place, such as on the title screen.
local function needs_live(compiler, value, place)
  local settings, name = compiler.settings, type(value) == "userdata" and compiler:type_of(value)
  local definition = name and next(settings.program.anchors.by_name) and compiler:definition(name)
  return definition
    and definition.component
    and not definition.create
    and place ~= "root"
    and not settings.scene_index:knows(value)
end

local function component_obstacle(compiler, value)
  local format = "a load cannot make a %s, and fails unless the game has one at this place; "
    .. "name it with stow:resource or stow:resources, list the function that makes it in "
    .. "stow:loaders, or anchor it"
  return { kind = "component", message = format:format(compiler:type_of(value)) }
end

local function left_out_obstacle(compiler, stand_in)
  local format = "%s is left out of the save, so a load fails unless the game has what holds it at "
    .. "this place; name it with stow:resource or stow:resources, or list the function that makes "
    .. "it in stow:loaders"
  local subject = compiler.settings.program:describe_value(stand_in.value)
  return { kind = "component", message = format:format(subject) }
end

-- Overrules the hook `locate`. A table whose metatable cannot be stored gets a stand-in for that,
-- so that its members are checked as well, unless they are not the game's.
local function new_checker(compiler, holders, doubts)
  return function(value, place, advice, ...)
    if advice then
      return advice, ...
    elseif holders[value] or doubts[value] == left_out_obstacle then
      return "refused"
    elseif place ~= "unconverted" then
      doubts[value] = is_empty(compiler, value) and empty_obstacle
        or needs_live(compiler, value, place) and component_obstacle
        or nil
      return doubts[value] and "refused"
    elseif type(value) ~= "table" or compiler.settings.program.resources:forbids(value) then
      return nil
    end
    local stand_in = setmetatable({}, STAND_IN)
    holders[stand_in] = value
    return "marked", "$meta", stand_in, value
  end
end

-- What values have in common if they are sure to get the same message.
local function cause_of(compiler, value)
  if type(value) == "function" then
    return native.code_id and native.code_id(value) or value
  end
  local program = compiler.settings.program
  local is_own = type(value) == "cdata"
    or program.anchors:of(value)
    or program.resources.calls[value]
  return not is_own and (compiler:type_of(value) or native.metatable(value)) or value
end

local function group(compiler, found, holders, doubts)
  local findings, by_cause, by_message = {}, {}, {}
  for index = 1, #found, 2 do
    local value, path = holders[found[index]] or found[index], found[index + 1]
    path = holders[found[index]] and path:gsub('%["%$meta"%]$', "") or path
    local cause = cause_of(compiler, value)
    by_cause[cause] = by_cause[cause] or (doubts[value] or obstacles.of)(compiler, value)
    local kind, message = by_cause[cause].kind, by_cause[cause].message
    local finding = by_message[message]
    if not finding then
      finding = { kind = kind, count = 0, path = path, message = message }
      by_message[message], findings[#findings + 1] = finding, finding
    end
    finding.count = finding.count + 1
    finding.path = #path < #finding.path and path or finding.path
  end
  return findings
end

---@param stow moonstow.Engine
---@param value any
---@return moonstow.Finding[]
return function(stow, value)
  local compiler, holders, doubts = transfer.compiler_of(stow), {}, {}
  local session = { checker = new_checker(compiler, holders, doubts) }
  function session.leave_out(left_out)
    local stand_in = setmetatable({ value = left_out }, {})
    doubts[stand_in] = left_out_obstacle
    return next(compiler.settings.program.anchors.by_name) and stand_in
  end
  local found, message, details = transfer.write(stow, session, value, { purpose = "check" })
  local findings = found and group(compiler, found, holders, doubts) or {}
  if found and not found[1] then -- some errors show only in a whole text
    message, details = select(2, transfer.write(stow, {}, value, {}))
  end
  if details then
    findings[1] = { kind = "error", count = 1, path = details.path or "$", message = message }
  end
  for _, change in
    ipairs(not session.game and changes(program_save.survey(compiler, session)) or {})
  do
    findings[#findings + 1] = change
  end
  return findings
end
