-- A whole game at one moment, which can be put back into the very same objects. It is one more
-- scan, which names nothing: its record has every member as it was.
local Journal = require "moonstow.program.journal"
local Survey = require "moonstow.program.survey"
local errors = require "moonstow.base.errors"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"

---@class moonstow.GameSnapshot
---@field package whole moonstow.WholeGame
---@field package scan moonstow.Scan
---@field package host table
---@field package parts table<moonstow.GamePart, true> The scans that the game had.
local Snapshot = {}
Snapshot.__index = Snapshot

local function never()
  return false
end

-- Puts the game back as it was. A report comes only with a warning.
---@return true ok, moonstow.Report? report
function Snapshot:restore()
  local whole, scan, warnings = self.whole, self.scan, {}
  local survey, journal, codec =
    Survey.new(whole.program, never), Journal.new(), whole.program.codec
  local function guarded(what, action, ...)
    local ok, raised = pcall(action, ...)
    warnings[#warnings + 1] = not ok and ("%s failed: %s"):format(what, (errors.read(raised)))
      or nil
  end
  survey.is_replaced = never
  whole.host:refresh()
  for _, node in ipairs(scan.record:changes()) do
    if scan.record:kind(node) ~= "object" then
      survey:reset(scan, node, journal)
    elseif scan.starts[node] and watch.status(codec, scan, node, never) == "changed" then
      guarded("putting back " .. scan:path_to(node), watch.put_back, codec, scan, node)
    end
  end
  journal:finish()
  whole:keep_only(self.parts)
  whole.host:load(self.host, guarded)
  return true, warnings[1] and { warnings = warnings } or nil
end

---@param whole moonstow.WholeGame
---@return moonstow.GameSnapshot
function Snapshot.new(whole)
  local self = { whole = whole, host = whole.host:save(), parts = tables.set(whole.parts) }
  whole.host:refresh()
  self.scan = whole:scan_all()
  watch.start(whole.program.codec, self.scan, self.scan.record:all("object"))
  return setmetatable(self, Snapshot)
end

return Snapshot
