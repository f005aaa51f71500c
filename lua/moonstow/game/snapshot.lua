-- A whole game at one moment, which can be put back into the very same objects. It is one more
-- scan, which names nothing: its record has every member as it was.
local Anchors = require "moonstow.program.anchors"
local Journal = require "moonstow.program.journal"
local Rewind = require "moonstow.program.coroutines.rewind"
local Survey = require "moonstow.program.survey"
local errors = require "moonstow.base.errors"
local objects = require "moonstow.base.objects"
local snapshot = require "moonstow.snapshot"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"

---@class moonstow.GameSnapshot
---@field package whole moonstow.WholeGame
---@field package scans moonstow.Scan[] The later ones have what only anchors and coroutines hold.
---@field package scenes? moonstow.Snapshot
---@field package rewind? moonstow.Rewind
---@field package host table
---@field package setters table<string, fun()> For the anchors that no scan can enter.
---@field package parts table<moonstow.GamePart, true> The scans that the game had.
local Snapshot = {}
Snapshot.__index = Snapshot

local NONE = tables.NONE
-- A scan leaves out what anchors store, since a save has that apart. A snapshot has only its scans.
local NO_ANCHORS = Anchors.new()

local function never()
  return false
end

-- Gives the holders of each replaced value the one that stands for it now.
local function repoint(survey, scan, replacements, journal)
  local replaced = {}
  for _, kind in ipairs { "object", "left" } do
    for _, node in ipairs(scan.record:all(kind)) do
      replaced[node] = replacements[scan.values[node]] and true
    end
  end
  for _, node in ipairs(scan.record:holders_of(replaced)) do
    for key, member in next, (scan:recorded(node)) do
      local new_key, new_member = replacements[key] or key, replacements[member] or member
      local is_replaced = not (rawequal(new_key, key) and Journal.is_same(new_member, member))
      if is_replaced and survey:may_set(scan, node, key, member, new_member) then
        journal:set(scan.values[node], key, nil)
        journal:set(scan.values[node], new_key, new_member)
      end
    end
  end
end

local function rewind_coroutines(rewind, replacements, warnings)
  local threads = rewind:prepare(replacements, function(message)
    warnings[#warnings + 1] = message
  end)
  rewind:install(threads)
  return threads
end

-- Scenes and coroutines go first, as they may fail, and may have to make their objects anew. Gives
-- what stands for each of those.
---@return table<any, any>? replacements, (string[]|string) warnings_or_message, moonstow.Details?
local function make_again(self)
  local present, report, details = nil, nil, nil ---@type any, any, any
  if self.scenes then
    present, report, details = snapshot.exchange(self.scenes)
  end
  if details then
    return nil, report, details
  end
  local replacements = self.scenes and snapshot.replacements(self.scenes) or NONE
  local warnings = report and report.warnings or {}
  if not self.rewind then
    return replacements, warnings
  end
  local ok, result = pcall(rewind_coroutines, self.rewind, replacements, warnings)
  if ok then
    return tables.copy(result, replacements), warnings
  elseif present then
    snapshot.exchange(present)
  end
  local message, code = errors.read(result)
  return errors.fail(code or "LimitExceeded", "%s", message)
end

-- Puts the game back as it was. A report comes only with a warning.
---@return true? ok, (moonstow.Report|string)? report_or_message, moonstow.Details? details
function Snapshot:restore()
  local whole, replacements, warnings, details = self.whole, make_again(self)
  if not replacements then
    return nil,
      warnings, --[[@as string]]
      details
  end
  local survey, journal, codec =
    Survey.new(whole.program, never), Journal.new(), whole.program.codec
  local function guarded(what, action, ...)
    local ok, raised = pcall(action, ...)
    warnings[#warnings + 1] = not ok and ("%s failed: %s"):format(what, (errors.read(raised)))
      or nil
  end
  survey.is_replaced = never
  whole.host:refresh()
  for _, scan in ipairs(self.scans) do
    for _, node in ipairs(scan.record:changes()) do
      if scan.record:kind(node) ~= "object" then
        survey:reset(scan, node, journal)
      elseif scan.starts[node] and watch.status(codec, scan, node, never) == "changed" then
        guarded("putting back " .. scan:path_to(node), watch.put_back, codec, scan, node)
      end
    end
    if next(replacements) then
      repoint(survey, scan, replacements, journal)
    end
  end
  journal:finish()
  for name, put_back in pairs(self.setters) do
    guarded("putting back the anchor " .. name, put_back)
  end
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

-- What anchors and coroutines hold, and no scan has reached, gets another scan; and so on.
local function scan_the_rest(self)
  local scans, rewind, scanned, held, scenes = self.scans, self.rewind, {}, {}, {}
  setmetatable(scanned, {
    __index = function(_, value)
      return (find(scans, value))
    end,
  })
  local function add(value)
    held[#held + 1] = objects.has_identity(value) and not scanned[value] and value or nil
  end
  for name, anchor in pairs(self.whole.program.anchors.by_name) do
    add(anchor.object)
    if self.whole.program.scenes[anchor.object] then
      scenes[#scenes + 1] = anchor.object
    elseif anchor.only and type(anchor.object) ~= "table" and type(anchor.object) ~= "function" then
      self.setters[name] = anchor:preserve()
      for _, member in next, anchor:members() do
        add(member)
      end
    end
  end
  self.scenes = scenes[1] and assert(self.whole.game.stow:snapshot(scenes))
  for _, scan in ipairs(scans) do
    for _, node in ipairs(rewind and scan.record:all("object") or NONE) do
      if Rewind.takes(scan.values[node]) and not scan.frozen[node] then
        rewind:add(scan.values[node], add)
      end
    end
    local rules = { anchors = NO_ANCHORS, foreign = scanned }
    scans[#scans + 1], held = held[1] and self.whole:scan("", held, nil, rules) or nil, {}
  end
end

---@param whole moonstow.WholeGame
---@return moonstow.GameSnapshot
function Snapshot.new(whole)
  local self = { whole = whole, host = whole.host:save(), parts = tables.set(whole.parts) }
  whole.host:refresh()
  local scans = { (whole:scan_all { anchors = NO_ANCHORS }) }
  self.scans, self.setters = scans, {}
  self.rewind = Rewind.new(whole.program.closures, function(fn)
    local is_alive, scan = pcall(find, scans, fn) -- the collector may have freed the records
    return is_alive and scan
  end, self)
  scan_the_rest(self)
  if self.rewind then
    self.rewind:finish(closures_of, scans)
  end
  for _, scan in ipairs(scans) do
    watch.start(whole.program.codec, scan, scan.record:all("object"))
  end
  return setmetatable(self, Snapshot)
end

return Snapshot
