-- A whole game at one moment, which can be put back into the very same objects. It is one more
-- scan, which names nothing: its record has every member as it was.
local Journal = require "moonstow.program.journal"
local Rewind = require "moonstow.program.coroutines.rewind"
local Survey = require "moonstow.program.survey"
local errors = require "moonstow.base.errors"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"

---@class moonstow.GameSnapshot
---@field package whole moonstow.WholeGame
---@field package scans moonstow.Scan[] Each after the first has what only coroutines lead to.
---@field package holders integer[][] For each scan, the nodes that hold a coroutine.
---@field package rewind? moonstow.Rewind
---@field package host table
---@field package parts table<moonstow.GamePart, true> The scans that the game had.
local Snapshot = {}
Snapshot.__index = Snapshot

local NONE = tables.NONE

local function never()
  return false
end

local function repoint(survey, scan, node, threads, journal)
  for key, member in next, (scan:recorded(node)) do
    local new_key, new_member = threads[key] or key, threads[member] or member
    local is_replaced = not (rawequal(new_key, key) and Journal.is_same(new_member, member))
    if is_replaced and survey:may_set(scan, node, key, member, new_member) then
      journal:set(scan.values[node], key, nil)
      journal:set(scan.values[node], new_key, new_member)
    end
  end
end

local function rewind_coroutines(rewind, warnings)
  local threads = rewind:prepare(NONE, function(message)
    warnings[#warnings + 1] = message
  end)
  rewind:install(threads)
  return threads
end

-- Puts the game back as it was. A report comes only with a warning.
---@return true? ok, (moonstow.Report|string)? report_or_message, moonstow.Details? details
function Snapshot:restore()
  local whole, warnings, threads = self.whole, {}, NONE
  local survey, journal, codec =
    Survey.new(whole.program, never), Journal.new(), whole.program.codec
  local function guarded(what, action, ...)
    local ok, raised = pcall(action, ...)
    warnings[#warnings + 1] = not ok and ("%s failed: %s"):format(what, (errors.read(raised)))
      or nil
  end
  if self.rewind then
    local ok, result = pcall(rewind_coroutines, self.rewind, warnings)
    if not ok then
      local message, code = errors.read(result)
      return errors.fail(code or "LimitExceeded", "%s", message)
    end
    threads = result
  end
  survey.is_replaced = never
  whole.host:refresh()
  for index, scan in ipairs(self.scans) do
    for _, node in ipairs(scan.record:changes()) do
      if scan.record:kind(node) ~= "object" then
        survey:reset(scan, node, journal)
      elseif scan.starts[node] and watch.status(codec, scan, node, never) == "changed" then
        guarded("putting back " .. scan:path_to(node), watch.put_back, codec, scan, node)
      end
    end
    for _, node in ipairs(self.holders[index] or NONE) do
      repoint(survey, scan, node, threads, journal)
    end
  end
  journal:finish()
  whole:keep_only(self.parts)
  whole.host:load(self.host, guarded)
  return true, warnings[1] and { warnings = warnings } or nil
end

-- The scan that has entered a value, and its node there.
local function find(scans, value)
  for _, scan in ipairs(scans) do
    local node = scan.record:number(value)
    if node then
      return scan, node
    end
  end
  return nil
end

local function closures_of(scans)
  local list = {}
  for _, scan in ipairs(scans) do
    for _, node in ipairs(scan.record:all("function")) do
      list[#list + 1] = not scan.frozen[node] and scan.values[node] or nil
    end
  end
  return list
end

-- A scan does not look into coroutines. So what they hold gets another, and so on.
local function add_coroutines(self, rewind)
  local scans, scanned = self.scans, {}
  setmetatable(scanned, {
    __index = function(_, value)
      return (find(scans, value))
    end,
  })
  for _, scan in ipairs(scans) do
    local held = {}
    local function add(value)
      held[#held + 1] = not scanned[value] and value or nil
    end
    for _, node in ipairs(scan.record:all("object")) do
      if Rewind.takes(scan.values[node]) and not scan.frozen[node] then
        rewind:add(scan.values[node], add)
      end
    end
    scans[#scans + 1] = held[1] and self.whole:scan("", held, nil, scanned) or nil
  end
  rewind:finish(closures_of, scans)
  for index, scan in ipairs(rewind.pasts[1] and scans or NONE) do
    local nodes = {}
    for _, past in ipairs(rewind.pasts) do
      nodes[scan.record:number(past.original) or 0] = true
    end
    self.holders[index] = scan.record:holders_of(nodes)
  end
end

---@param whole moonstow.WholeGame
---@return moonstow.GameSnapshot
function Snapshot.new(whole)
  local self = { whole = whole, host = whole.host:save(), parts = tables.set(whole.parts) }
  whole.host:refresh()
  local scans = { (whole:scan_all()) }
  self.scans, self.holders = scans, {}
  self.rewind = Rewind.new(whole.program.closures, function(fn)
    local is_alive, scan = pcall(find, scans, fn) -- the collector may have freed the records
    return is_alive and scan
  end, self)
  if self.rewind then
    add_coroutines(self, self.rewind)
  end
  for _, scan in ipairs(scans) do
    watch.start(whole.program.codec, scan, scan.record:all("object"))
  end
  return setmetatable(self, Snapshot)
end

return Snapshot
