-- Undo and redo: two lists of snapshots.
local errors = require "moonstow.base.errors"
local options = require "moonstow.base.options"
local snapshot = require "moonstow.snapshot"

---@alias moonstow.HistoryStep { label: string, snapshot: moonstow.Snapshot }

---@class moonstow.History
---@field package rules fun(): moonstow.Compiler
---@field package limit integer
---@field package past moonstow.HistoryStep[]
---@field package future moonstow.HistoryStep[]
local History = {}
History.__index = History

local history = {}

local OPTIONS = { limit = "integer" }
local DEFAULT_LIMIT = 100

-- Call it before a change. It forgets whatever could be redone.
---@param label string
---@param changing any A list of the objects that are about to change, or just one.
---@return true?, string?, moonstow.Details?
function History:record(label, changing)
  if type(label) ~= "string" then
    return errors.fail("InvalidArgument", "expected a string as the label, found %s", type(label))
  end
  local taken, message, details = snapshot.take(self.rules, changing, true)
  if not taken then
    return nil, message, details
  end
  self.past[#self.past + 1], self.future = { label = label, snapshot = taken }, {}
  if #self.past > self.limit then
    table.remove(self.past, 1)
  end
  return true
end

local function travel(from, to)
  local step = from[#from]
  if not step then
    return nil
  end
  local opposite, more, details = snapshot.exchange(step.snapshot)
  if not opposite then
    return nil, more, details
  end
  from[#from], to[#to + 1] = nil, { label = step.label, snapshot = opposite }
  if more then
    return step.label, more
  end
  return step.label
end

-- Gives the label of what it undid, or just nil if there is nothing to undo.
---@return string? label, (moonstow.Report|string)? report_or_message, moonstow.Details? details
function History:undo()
  return travel(self.past, self.future)
end

---@return string? label, (moonstow.Report|string)? report_or_message, moonstow.Details? details
function History:redo()
  return travel(self.future, self.past)
end

---@return boolean
function History:can_undo()
  return self.past[1] ~= nil
end

---@return boolean
function History:can_redo()
  return self.future[1] ~= nil
end

-- Of the steps that can be undone, oldest first.
---@return string[]
function History:labels()
  local labels = {}
  for i, step in ipairs(self.past) do
    labels[i] = step.label
  end
  return labels
end

-- Forgets every step, and lets go of its objects.
function History:clear()
  self.past, self.future = {}, {}
end

---@param rules fun(): moonstow.Compiler
---@param given? { limit?: integer }
---@return moonstow.History? history, string? err
function history.new(rules, given)
  local err = options.error_in(given, OPTIONS)
  local limit = not err and given and given.limit or DEFAULT_LIMIT
  if err or limit < 1 then
    return nil, err or "option 'limit': expected at least 1"
  end
  local self = setmetatable({ rules = rules, limit = limit, past = {}, future = {} }, History)
  return self
end

return history
