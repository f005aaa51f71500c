-- One load of a whole game. Each scanned value is put back as this run's scan saw it. Then it gets
-- the members that it had at the other run's start, where those differ and are not an update's, and
-- then the changes that play had made.
local Chance = require "moonstow.game.chance"
local Differences = require "moonstow.game.differences"
local Formers = require "moonstow.program.former"
local Guard = require "moonstow.program.guard"
local Journal = require "moonstow.program.journal"
local Origin = require "moonstow.game.origin"
local assets = require "moonstow.game.assets"
local base64 = require "moonstow.base64"
local delta = require "moonstow.program.delta"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local modules = require "moonstow.game.modules"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local watch = require "moonstow.program.watch"
local wording = require "moonstow.base.wording"

---@class moonstow.Resume
---@field whole moonstow.WholeGame
---@field session moonstow.Session
---@field origins moonstow.Origin[]
---@field members? table The root's, once they have been read.
---@field filled table<any, true> What a converter fills.
---@field refilled any[]
---@field to_put_back { scan: moonstow.Scan, node: integer }[]
---@field differed moonstow.Differences The members in which the save's start has prevailed.
---@field updated moonstow.Differences Those in which this run's has.
---@field reached? moonstow.native.Record A scan of the loaded game.
---@field in_use table<any, true> The Worlds and Sources that the game held before the load.
local Resume = {}
Resume.__index = Resume

local NONE = tables.NONE

local function warn(self, format, ...)
  sessions.append(self.session, "warnings", format:format(...))
end

local function numbers_in(list)
  local set = {}
  for _, number in ipairs(list) do
    set[number + 0] = true
  end
  return set
end

-- Raises if it is malformed.
local function read_start(whole, start)
  local at = assert(start:find("\n", 1, true))
  local header = assert(json.decode(start:sub(1, at)))
  for index, scan in ipairs(header.scans) do
    scan.prefix = index > 1 and modules.prefix(scan.how, scan.name) or ""
    local stop = start:find(" ", at + 1, true) or #start + 1
    scan.text, at = start:sub(at + 1, stop - 1), stop
    scan.started = index > 1 and scan.started + 0 or 0
    scan.changed, scan.random = numbers_in(scan.changed), numbers_in(scan.random)
    scan.sounds = numbers_in(scan.sounds)
    local part = whole.part_of[scan.prefix]
    scan.record = part and part.text == scan.text and part.scan.record
      or assert(native.read_record(assert(base64.decode(scan.text))))
  end
  for path, hash in pairs(header.files) do
    assert(type(path) == "string" and type(hash) == "string")
  end
  return assert(header.scans[1]) and header
end

-- A malformed record is left for the load to report.
---@param whole moonstow.WholeGame
---@param start string
---@return boolean
function Resume.lacks_modules(whole, start)
  local is_sound, lacks = pcall(function()
    for index, scan in ipairs(assert(json.decode(start:match("[^\n]+"))).scans) do
      if index > 1 and not whole.part_of[modules.prefix(scan.how, scan.name)] then
        return true
      end
    end
    return false
  end)
  return is_sound and lacks
end

-- In the order in which they began to run, so that each finds what it found then.
local function load_modules(self, scans)
  local late = {}
  for index = 2, #scans do
    late[index - 1] = scans[index]
  end
  table.sort(late, function(a, b)
    return a.started < b.started
  end)
  for _, scan in ipairs(late) do
    local err = not self.whole.part_of[scan.prefix]
      and modules.load(self.whole, scan.how, scan.name)
    if err then
      warn(self, "%s could not be loaded again: %s", wording.shown(scan.prefix), err)
    end
  end
end

---@param whole moonstow.WholeGame
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param start string
---@return moonstow.Resume
function Resume.new(whole, compiler, session, start)
  local ok, header = pcall(read_start, whole, start)
  if not ok then
    errors.raise("ParseError", "the record of the game's start is malformed")
  end
  local self = { whole = whole, session = session, origins = {}, filled = {}, refilled = {} }
  self.to_put_back, self.differed, self.updated = {}, Differences.new(), Differences.new()
  setmetatable(self, Resume)
  load_modules(self, header.scans)
  local new_chance = Chance.since(whole.build, header.files)
  for index, scan in ipairs(header.scans) do
    local part = whole.part_of[scan.prefix]
    scan.part, scan.is_same_build, scan.closures =
      part, not new_chance, compiler.settings.program.closures
    function scan.silence(path)
      warn(self, "the game no longer has the sound %s, so it is silent", path)
      return assets.silence()
    end
    scan.chance = new_chance and new_chance(scan)
    self.origins[index] = Origin.new(scan)
    if not part or part.text ~= scan.text then
      self.origins[index]:pair()
    end
  end
  return self
end

---@return any origin, any node
local function node_of(self, name)
  local index, node = name:match("#(%d+)%.(%d+)$")
  local origin = self.origins[tonumber(index or 1)]
  node = tonumber(node or name:match("#(%d+)$") or "")
  -- The name of a loader's call ends in a number too.
  if
    origin
    and node
    and node >= 1
    and node <= origin.record:count()
    and not self.whole.program.loaders:is_call(name)
  then
    return origin, node
  end
  return nil
end

-- Whether a name is one of a node of the save's records.
---@param name string
---@return boolean
function Resume:knows(name)
  return node_of(self, name) ~= nil
end

---@param name string One that it `knows`.
---@return any value, string? was
function Resume:find(name)
  local origin, node = node_of(self, name)
  local value = origin:value(node)
  origin:fill()
  return value, not value and origin:noun(node) or nil
end

---@param name string One that it `knows`.
---@return string path, string proof As any other save would have them.
function Resume:name_and_proof(name)
  local origin, node = node_of(self, name)
  local path = origin:path(node)
  return path, origin.formers:proof(node, path, origin.prefix)
end

-- What a name stands for that no scan gave.
---@param name string
---@return any
function Resume:find_other(name)
  local path = name:match("^ignored:(.*)$")
  return name == "game:" and self.whole.game
    or path and self.whole:ignored_values()[path]
    or modules.find_chunk(self.whole, name)
end

-- The deltas by origin, each a list of `{ node, members }`, in the order of the nodes.
local function read_changes(self)
  local changes, by_origin = self.members and rawget(self.members, "changes"), {}
  for _, origin in ipairs(self.origins) do
    by_origin[origin] = {}
  end
  for name, members in next, type(changes) == "table" and changes or NONE do
    local origin, node = node_of(self, type(name) == "string" and name or "")
    if not origin or type(members) ~= "table" then
      errors.raise("FieldMapFailed", "the change '%s' is malformed", wording.shown(tostring(name)))
    end
    by_origin[origin][node] = members
  end
  return by_origin
end

local function reset(self, survey, journal)
  local held = {}
  self.whole.host:refresh()
  for _, part in ipairs(self.whole.parts) do
    local scan = part.scan
    local holders, objects = survey:sort(scan, scan.record:changes())
    for _, node in ipairs(holders) do
      held[#held + 1] = survey:delta(scan, node)
    end
    for _, node in ipairs(objects) do
      if not self.filled[scan.values[node]] then
        table.insert(self.to_put_back, { scan = scan, node = node })
      end
    end
    part.holders = holders
  end
  self.in_use = assets.in_use(held, self.whole.program)
  for _, part in ipairs(self.whole.parts) do
    for _, node in ipairs(part.holders) do
      if not self.filled[part.scan.values[node]] then
        survey:reset(part.scan, node, journal)
      end
    end
    part.holders = nil
  end
end

local function is_overridden(members, key)
  if not members then
    return false
  elseif type(key) ~= "string" then
    return members[rawequal(key, paths.METATABLE) and delta.METATABLE or delta.WHOLE] ~= nil
  end
  return members[delta.escaped(key)] ~= nil or tables.set(delta.list(members, delta.REMOVED))[key]
end

-- The members in which a node differed at the two starts: by the former key, the live key and the
-- former member.
local function differences(origin, node)
  local scan, found = origin.part.scan, {}
  local now = scan.record:members(origin:partner(node), scan.values)
  local function live(cell)
    if type(cell) ~= "table" then
      return cell
    end
    return scan.values[origin:partner(cell[1]) or 0]
  end
  for key, member in next, origin:members(node) do
    local live_key, is_left =
      live(key), type(member) == "table" and origin.record:kind(member[1]) == "left"
    is_left = is_left or type(key) == "table" and origin.record:kind(key[1]) == "left"
    local value, other = live(member), nil
    if type(live_key) ~= "nil" then
      other, now[live_key] = now[live_key], nil
    end
    if
      not is_left
      and (
        type(value) == "nil"
        or not (
          Journal.is_same(value, other)
          or type(value) == "number" and type(other) == "number" and value == other
        )
      )
    then
      found[#found + 1] = { key = key, member = member }
    end
  end
  for key in next, now do
    local is_left = type(key) == "table" and not scan.record:number(key)
    found[#found + 1] = not is_left and { live_key = key } or nil
  end
  return found
end

local function warn_of_doubts(self, doubts, outcome)
  if doubts then
    warn(self, "%s may differ by chance or by the update; the load has %s", doubts, outcome)
  end
end

local function restore_member(self, survey, journal, origin, node, difference, changes)
  local scan, other, key, value =
    origin.part.scan, origin:partner(node), difference.live_key, difference.member
  local holder, former_key = scan.values[other], difference.key
  if type(key) == "nil" then
    key = former_key
    if type(former_key) == "table" then
      key = origin:value(former_key[1], true)
    end
  end
  local step = paths.can_spell(key) and key
    or (key == false or rawequal(key, paths.METATABLE)) and key
    or native.OBJECT_KEY
  local old = type(key) ~= "nil" and Journal.get(holder, key) or nil
  local exists = type(holder) == "table"
    or type(key) == "string" and native.find_upvalue(holder, key)
  local is_hosts = rawequal(holder, native.globals()) or rawequal(holder, native.loaded_modules())
  if
    not exists
    or is_hosts and Guard.is_built_in_name(key) -- the save may be another VM's
    or not survey:may_set(scan, other, type(key) == "nil" and step or key, old, nil)
    or is_overridden(changes[node], step)
  then
    return
  end
  local is_saves, is_in_doubt = origin:is_saves(node, step)
  if not is_saves then
    self.updated:add(origin, node, step, is_in_doubt)
    return
  elseif type(value) == "table" then
    value = origin:value(value[1], true)
  end
  self.differed:add(origin, node, step, is_in_doubt)
  if origin.is_same_build and Formers.is_position(step) and node > 1 then
    origin.random[node] = true
  end
  if type(key) == "nil" or type(value) == "nil" and type(difference.member) ~= "nil" then
    warn(
      self,
      "%s was another value at the start of the saved game, which cannot be made again",
      origin:path(node, step)
    )
  elseif
    survey:may_set(scan, other, key, old, value)
    and (type(value) == "table" or type(value) == "nil" or not rawequal(key, paths.METATABLE))
  then
    journal:set(holder, key, value)
  end
end

local function restore_start(self, survey, journal, origin, changes)
  local scan = origin.part and origin.pairs and origin.part.scan
  for _, node in ipairs(scan and origin.record:differing(scan.record, origin.pairs) or NONE) do
    local other = origin:partner(node)
    if not scan.frozen[other] and not self.filled[scan.values[other]] then
      for _, difference in ipairs(differences(origin, node)) do
        restore_member(self, survey, journal, origin, node, difference, changes)
      end
    end
  end
end

-- The name that an update has given an upvalue, if it is the only one that the function has lost.
local function renamed_upvalue(origin, node, fn, name)
  local former, gained, lost = origin.record:variables(node), {}, 0
  for _, own in ipairs(native.upvalue_names(fn)) do
    gained[#gained + 1] = own ~= "_ENV" and not former[own] and own or nil
  end
  for own in next, former do
    lost = lost + (native.find_upvalue(fn, own) and 0 or 1)
  end
  local is_same_code = select(2, origin.record:kind(node))
    == select(2, origin.part.scan.record:kind(origin:partner(node)))
  return is_same_code and #gained == 1 and lost <= 1 and (lost == 0 or former[name]) and gained[1]
    or name
end

-- A variable is stored with each function that has it, and is lost only if none of them takes it.
local function apply_upvalues(survey, journal, origin, node, members, variables)
  local scan, other, chunk_name =
    origin.part and origin.part.scan, origin:partner(node), select(3, origin.record:kind(node))
  local fn = other and scan.values[other] or origin.made[node]
  delta.each(apply_upvalues, members, function(name, value)
    local own = fn and type(name) == "string" and name
    own = own
        and not native.find_upvalue(fn, own)
        and other
        and renamed_upvalue(origin, node, fn, own)
      or own
    local is_taken = own and native.find_upvalue(fn, own)
    if
      is_taken and (not other or survey:may_set(scan, other, own, Journal.get(fn, own), value))
    then
      journal:set(fn, own, value)
    end
    local id = chunk_name .. " " .. tostring(name)
    variables[id] = is_taken and true or variables[id] or origin:path(node, name)
  end)
end

local function apply_changes(self, survey, journal, origin, changes, lose)
  local variables, nodes = {}, Formers.sorted_numbers(changes)
  for _, node in ipairs(nodes) do
    origin:value(node)
  end
  origin:fill()
  for _, node in ipairs(nodes) do
    local other, made = origin:partner(node), origin.made[node]
    if origin.record:kind(node) == "function" then
      apply_upvalues(survey, journal, origin, node, changes[node], variables)
    elseif other and type(origin.part.scan.values[other]) == "table" then
      local is_frozen = origin.part.scan.frozen[other]
      survey:apply(origin.part.scan, other, changes[node], journal, function(key)
        local is_ignored = is_frozen or (origin.part.scan.ignored[other] or NONE)[key]
        return not is_ignored and lose(origin:path(node, key))
      end)
      table.insert(self.refilled, not is_frozen and origin.part.scan.values[other] or nil)
    elseif type(made) == "table" then
      delta.fill(made, changes[node], journal)
    else
      lose(origin:path(node))
      warn(self, "%s had changed in play, and the game no longer has it", origin:path(node))
    end
  end
  for _, id in ipairs(tables.sorted_keys(variables)) do
    if variables[id] ~= true then
      lose(variables[id])
      warn(self, "%s had changed in play, and the game no longer has it", variables[id])
    end
  end
end

-- What the start-up made may be garbage by now, such as the world behind a title screen.
local function check_holes(self, origin, changes)
  for _, hole in ipairs(origin.holes) do
    local key = type(hole.key) == "nil" and native.OBJECT_KEY or hole.key
    self.reached = self.reached or self.whole:scan_all().record
    if
      not is_overridden(changes[hole.node], key) and self.reached:number(origin.made[hole.node])
    then
      local format = "the game has no resource '%s', which was %s"
      local message = format:format(origin:path(hole.lacking), origin:noun(hole.lacking))
      if self.session.strict then
        errors.raise("ResourceUnavailable", "%s", message)
      end
      warn(self, "%s", message)
    end
  end
end

---@param survey moonstow.Survey
---@param journal moonstow.Journal
---@param lose fun(path: string) Told of what the file has and the game cannot take.
function Resume:settle(survey, journal, lose)
  local changes = read_changes(self)
  reset(self, survey, journal)
  for _, origin in ipairs(self.origins) do
    restore_start(self, survey, journal, origin, changes[origin])
  end
  for _, origin in ipairs(self.origins) do
    apply_changes(self, survey, journal, origin, changes[origin], lose)
  end
  for _, origin in ipairs(self.origins) do
    check_holes(self, origin, changes[origin])
    for _, node in ipairs(Formers.sorted_numbers(origin.made)) do
      self.refilled[#self.refilled + 1] = origin.made[node]
    end
  end
  assets.keep_sounds(journal)
  warn_of_doubts(self, self.differed:in_doubt(), "kept the save's")
  warn_of_doubts(self, self.updated:in_doubt(), "taken this run's")
  local lists = { differed = self.differed:paths(), updated = self.updated:paths() }
  tables.assign(self.session.report, lists)
end

---@param visit fun(value: any)
function Resume:each_refilled(visit)
  for _, value in ipairs(self.refilled) do
    visit(value)
  end
end

-- Runs once the load has succeeded: all that cannot be undone.
function Resume:commit()
  local whole, session, is_saved = self.whole, self.session, {}
  for _, origin in ipairs(self.origins) do
    is_saved[origin.part or false] = true
    for node in next, origin.part and origin.random or NONE do
      local other = node >= 1 and node <= origin.record:count() and origin:partner(node)
      origin.part.random[other or 1] = other and other > 1 or nil
    end
  end
  for _, found in ipairs(self.to_put_back) do
    sessions.guarded(
      session,
      "putting back " .. found.scan:path_to(found.node),
      watch.put_back,
      whole.program.codec,
      found.scan,
      found.node
    )
  end
  whole:keep_only(is_saved)
  assets.release(self.in_use)
  local host = rawget(self.members or NONE, "host")
  whole.host:load(type(host) == "table" and host or NONE, function(what, action, ...)
    sessions.guarded(session, what, action, ...)
  end)
end

return Resume
