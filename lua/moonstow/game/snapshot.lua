-- A whole game at one moment, which can be put back into the very same objects. It is one more
-- scan, which names nothing: its record has every member as it was.
local Anchors = require "moonstow.program.anchors"
local Journal = require "moonstow.program.journal"
local Rewind = require "moonstow.program.coroutines.rewind"
local Survey = require "moonstow.program.survey"
local errors = require "moonstow.base.errors"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"

---@class moonstow.GameSnapshot
---@field package whole moonstow.WholeGame
---@field package scans moonstow.Scan[] The later ones have what only anchors and coroutines hold.
---@field package holders integer[][] For each scan, the nodes that hold a coroutine.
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
  local scans, rewind, scanned, held = self.scans, self.rewind, {}, {}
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
      local taken = assert(self.whole.game.stow:snapshot(anchor.object))
      self.setters[name] = function()
        assert(taken:restore())
      end
    elseif anchor.only and type(anchor.object) ~= "table" and type(anchor.object) ~= "function" then
      self.setters[name] = anchor:preserve()
      for _, member in next, anchor:members() do
        add(member)
      end
    end
  end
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

-- A later scan leaves the coroutines that an earlier one has.
local function find_holders(self, rewind)
  local is_rewound = {}
  for _, past in ipairs(rewind.pasts) do
    is_rewound[past.original] = true
  end
  for index, scan in ipairs(rewind.pasts[1] and self.scans or NONE) do
    local nodes = {}
    for _, kind in ipairs { "object", "left" } do
      for _, node in ipairs(scan.record:all(kind)) do
        nodes[node] = is_rewound[scan.values[node]]
      end
    end
    self.holders[index] = scan.record:holders_of(nodes)
  end
end

---@param whole moonstow.WholeGame
---@return moonstow.GameSnapshot
function Snapshot.new(whole)
  local self = { whole = whole, host = whole.host:save(), parts = tables.set(whole.parts) }
  whole.host:refresh()
  local scans = { (whole:scan_all { anchors = NO_ANCHORS }) }
  self.scans, self.holders, self.setters = scans, {}, {}
  self.rewind = Rewind.new(whole.program.closures, function(fn)
    local is_alive, scan = pcall(find, scans, fn) -- the collector may have freed the records
    return is_alive and scan
  end, self)
  scan_the_rest(self)
  if self.rewind then
    self.rewind:finish(closures_of, scans)
    find_holders(self, self.rewind)
  end
  for _, scan in ipairs(scans) do
    watch.start(whole.program.codec, scan, scan.record:all("object"))
  end
  return setmetatable(self, Snapshot)
end

return Snapshot
