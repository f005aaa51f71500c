-- A load that is spread over frames. The worker opens the file, and each step then builds for a
-- while. Only the last step changes anything that the game has.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local store = require "moonstow.slots.store"
local transfer = require "moonstow.transfer"

-- What is left of a slot's load once its file is open.
---@class moonstow.PreparedLoad
---@field text string
---@field request moonstow.ReadRequest
---@field opening? userdata It has the text's tape.
---@field conclude fun(value: any, report: any, details: moonstow.Details?): any, any, any

---@class moonstow.LoadJob
---@field package stow moonstow.Engine
---@field package opening? userdata While the worker has the file.
---@field package prepare fun(opening: userdata): moonstow.PreparedLoad?, string?, moonstow.Details?
---@field package prepared? moonstow.PreparedLoad
---@field package session? moonstow.Session
---@field package load? userdata
---@field package progress number
---@field package is_running? boolean
---@field package outcome any[]
---@field reword? fun(...: any): any, any, any Is given the results, and gives those of `wait`.
local LoadJob = { __name = "moonstow.LoadJob" }
LoadJob.__index = LoadJob

-- The shares of the progress that come before the building, and that remain for the last step.
local OPENED, LAST_STEP = 0.1, 0.05

local function finish(self, value, report, details)
  if self.prepared then
    value, report, details = self.prepared.conclude(value, report, details)
  end
  if self.reword then
    value, report, details = self.reword(value, report, details)
  end
  self.outcome[1], self.outcome[2], self.outcome[3] = value, report, details
  self.progress, self.opening, self.prepared, self.session, self.load = 1, nil, nil, nil, nil
end

local function take_file(self)
  local opening = self.opening
  self.opening = nil
  store.poll()
  local prepared, message, details = self.prepare(opening)
  self.prepared, self.progress = prepared, OPENED
  if not prepared then
    finish(self, nil, message, details)
  end
end

local function start(self)
  local prepared = self.prepared
  local compiler, session, kind = transfer.prepare(self.stow, prepared.request)
  if not compiler then
    return finish(self, nil, session, kind)
  end
  self.session = session
  self.load = transfer.start(compiler, session, kind, prepared.text, prepared.opening)
end

local function work(self, seconds)
  local deadline = seconds and native.clock() + seconds
  if self.opening and not native.is_opened(self.opening, not seconds) then
    return
  elseif self.opening then
    take_file(self)
  end
  if self.prepared and not self.load then
    start(self)
  end
  if not self.load then
    return
  end
  local is_over, value, raised =
    native.step_read(self.load, deadline and math.max(deadline - native.clock(), 0))
  if not is_over and self.session.early then -- the game must not see a spawned object unfilled
    is_over, value, raised = native.step_read(self.load)
  end
  if is_over then
    finish(self, transfer.conclude(self.session, value, raised))
  else
    self.progress = math.max(self.progress, OPENED + (1 - OPENED - LAST_STEP) * value)
  end
end

local function check_call(self, name)
  if getmetatable(self) ~= LoadJob then
    error(("job:%s: expected the job; call this with a colon"):format(name), 3)
  elseif self.is_running then
    error(("job:%s: this load is running, and has called this function"):format(name), 3)
  end
end

local function run(self, action, seconds)
  self.is_running = true
  local returned, raised = pcall(action, self, seconds)
  self.is_running = false
  if not returned then
    self:cancel()
    error(raised, 0)
  end
end

-- Works for about that long, and never waits for the worker.
---@param seconds number
---@return boolean done, number progress From 0 to 1.
function LoadJob:step(seconds)
  check_call(self, "step")
  if type(seconds) ~= "number" or seconds < 0 or seconds ~= seconds then
    error("job:step: expected a number of seconds, found " .. tostring(seconds), 2)
  elseif self.progress < 1 then
    run(self, work, seconds)
  end
  return self.progress == 1, self.progress
end

-- Finishes the load, and gives what `load` would.
---@return any value, moonstow.Report|string report_or_message, moonstow.Details? details
function LoadJob:wait()
  check_call(self, "wait")
  if self.progress < 1 then
    run(self, work)
  end
  local outcome = self.outcome
  if outcome[3] then
    return nil, outcome[2], outcome[3]
  end
  return outcome[1], outcome[2]
end

-- Ends the load with nothing changed, unless it is over already.
function LoadJob:cancel()
  check_call(self, "cancel")
  if self.load then
    native.drop_read(self.load)
    transfer.abandon(self.session)
  end
  if self.progress < 1 then
    finish(self, errors.fail("Cancelled", "the load was cancelled"))
  end
end

-- The ledger must learn what a load has read before the file changes.
function LoadJob:finish_reading()
  if self.opening and not self.is_running then
    native.is_opened(self.opening, true)
    run(self, take_file)
  end
end

---@param stow moonstow.Engine
---@param opening userdata
---@param prepare fun(opening: userdata): moonstow.PreparedLoad?, string?, moonstow.Details?
---@return moonstow.LoadJob
function LoadJob.new(stow, opening, prepare)
  -- The outcome has its room now, since nothing may run out of memory once the target has changed.
  local self = { stow = stow, opening = opening, prepare = prepare, progress = 0 }
  self.outcome, self.is_running = { false, false, false }, false
  return setmetatable(self, LoadJob)
end

return LoadJob
