-- What a binding has had to leave out. Getters and setters know no session, so they note it here,
-- and each save, load or restore reports what was noted while it ran.
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"

---@class moonstow.Losses
---@field count integer Of all notes so far, which serves as the time.
---@field private latest table<string, integer> When each message was last noted.
local Losses = {}
Losses.__index = Losses

---@return moonstow.Losses
function Losses.new()
  return setmetatable({ count = 0, latest = {} }, Losses)
end

---@param message string?
function Losses:note(message)
  if message then
    self.count = self.count + 1
    self.latest[message] = self.count
  end
end

---@private
function Losses:since(time)
  local messages = {}
  for _, message in ipairs(self.count > time and tables.sorted_keys(self.latest) or tables.NONE) do
    messages[#messages + 1] = self.latest[message] > time and message or nil
  end
  return messages
end

-- Makes a warning of each note since `time`.
---@param time integer
---@param session moonstow.Session
function Losses:warn(time, session)
  for _, message in ipairs(self:since(time)) do
    sessions.append(session, "warnings", message)
  end
end

-- The message of a failure, and then the notes since `time`.
---@param time integer
---@param message string
---@return string
function Losses:added_to(time, message)
  local messages = self:since(time)
  table.insert(messages, 1, message)
  return table.concat(messages, "; ")
end

return Losses
