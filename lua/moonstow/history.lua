-- Undo and redo, by the rules that saves follow.
local failure = require "moonstow.failure"
local native = require "moonstow.native"
local options = require "moonstow.options"
local transfer = require "moonstow.transfer"

-- The state of some objects at one moment.
---@class moonstow.HistoryStep
---@field label string
---@field objects any[]
---@field text string
---@field pins any[]

---@class moonstow.History
---@field package stow moonstow.Engine
---@field package limit integer
---@field package past moonstow.HistoryStep[]
---@field package future moonstow.HistoryStep[]
local History = {}
History.__index = History

local OPTIONS = { limit = "integer" }
local OBJECTS = { table = true, userdata = true, cdata = true }
local DEFAULT_LIMIT = 100

-- An entity of a scene stands for its components as well.
local function with_components(stow, objects)
  local all = {}
  for _, object in ipairs(objects) do
    all[#all + 1] = object
    for scene in pairs(stow.settings.roster.scenes) do
      local record = scene.records[scene.ids[object] or ""]
      for _, component in
        next,
        record and rawequal(record.object, object) and record.components or {}
      do
        all[#all + 1] = component
      end
    end
  end
  return all
end

local function capture(stow, label, objects)
  local session = { pins = {}, recorded = {} }
  for _, object in ipairs(objects) do
    session.recorded[object] = true
  end
  local text, message, details = transfer.write(stow, objects, {}, session)
  if not text then
    return nil, message, details
  end
  return { label = label, objects = objects, text = text, pins = session.pins }
end

local function is_list_of_objects(value)
  if type(value) ~= "table" or native.metatable(value) or value[1] == nil then
    return false
  end
  local count = 0
  for _, item in pairs(value) do
    count = OBJECTS[type(item)] and count + 1 or math.huge
  end
  return count == #value
end

-- Call it before a change. It forgets whatever could be redone.
---@param label string
---@param objects any A list of the objects that are about to change, or just one.
---@return true?, string?, moonstow.Details?
function History:record(label, objects)
  if type(label) ~= "string" then
    return failure("InvalidArgument", "expected a string as the label, found %s", type(label))
  elseif not OBJECTS[type(objects)] then
    return failure("InvalidArgument", "expected a list of objects, found %s", type(objects))
  end
  local list = with_components(self.stow, is_list_of_objects(objects) and objects or { objects })
  local step, message, details = capture(self.stow, label, list)
  if not step then
    return nil, message, details
  end
  self.past[#self.past + 1], self.future = step, {}
  if #self.past > self.limit then
    table.remove(self.past, 1)
  end
  return true
end

local function travel(stow, from, to)
  local step = from[#from]
  if not step then
    return nil
  end
  local present, message, details = capture(stow, step.label, step.objects)
  if present then
    local request = { target = step.objects, pins = step.pins }
    local loaded
    loaded, message, details = transfer.decode(stow, step.text, request)
    if loaded then
      from[#from], to[#to + 1] = nil, present
      return step.label
    end
  end
  return nil, message, details
end

-- Gives the label of what it undid, or just nil if there is nothing to undo.
---@return string? label, string? message, moonstow.Details? details
function History:undo()
  return travel(self.stow, self.past, self.future)
end

---@return string? label, string? message, moonstow.Details? details
function History:redo()
  return travel(self.stow, self.future, self.past)
end

---@param stow moonstow.Engine
---@param given? { limit?: integer }
---@return moonstow.History? history, string? problem
return function(stow, given)
  local problem = options.problem(given, OPTIONS)
  local limit = not problem and given and given.limit or DEFAULT_LIMIT
  if problem or limit < 1 then
    return nil, problem or "option 'limit': expected at least 1"
  end
  return setmetatable({ stow = stow, limit = limit, past = {}, future = {} }, History)
end
