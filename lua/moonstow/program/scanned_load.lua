-- How a load that is not a whole game's finds scanned values by their proofs, and refills them.
-- Each that the file names is put back as the scan saw it, with the data under it, and then gets
-- the file's changes.
local delta = require "moonstow.program.delta"
local paths = require "moonstow.program.paths"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

---@module "moonstow.program.former"
local Formers = require_later "moonstow.program.former"
---@module "moonstow.program.match"
local Match = require_later "moonstow.program.match"
---@module "moonstow.program.watch"
local watch = require_later "moonstow.program.watch"

---@class moonstow.ScannedLoad
---@field program moonstow.Program
---@field found table<string, moonstow.Found> By name and proof.
---@field by_value table<any, moonstow.Found>
---@field reached moonstow.Found[]
---@field changes { found: moonstow.Found?, members: table }[]
---@field filled table<any, true> What a converter fills.
---@field to_put_back moonstow.Found[]
local ScannedLoad = {}
ScannedLoad.__index = ScannedLoad

---@class moonstow.Found
---@field name string
---@field value? any
---@field scan? moonstow.Scan
---@field node? integer
---@field was? string What the value was, for messages.

local NONE = tables.NONE

---@param program moonstow.Program
---@return moonstow.ScannedLoad
function ScannedLoad.new(program)
  local self = { program = program, found = {}, by_value = {}, reached = {}, changes = {} }
  self.filled, self.to_put_back = {}, {}
  return setmetatable(self, ScannedLoad)
end

local function search(resources, name, proof)
  local former, prefix = Formers.read(proof, name) ---@type any, any
  local scan = former and resources.scans[resources.positions[prefix]]
  local node = scan and Match.new(scan:formers()):find(former)
  if not scan then -- a migration has chosen the name, or an update has split the scan
    local value = resources:find(name)
    scan = resources.names:entry(value) or NONE
    node = scan.kind == "scan" and scan.record:number(value) or nil
    return { value = value, scan = node and scan, node = node }
  end
  local value = node and scan:names(node) and scan.values[node]
  return { value = value or nil, scan = node and scan, node = node, was = Formers.noun(former) }
end

local function find(self, name, proof)
  local found = self.found[name .. proof]
  if not found then
    local bare = proof:match("^" .. delta.AS_IT_IS .. "(.*)")
    local ok, result = pcall(search, self.program.resources, name, bare or proof)
    found = ok and result or { was = "stored with a malformed proof" }
    found.name, self.found[name .. proof] = name, found
    local other = found.node and self.by_value[found.scan.values[found.node]]
    if other and other.was and found.was and other.name ~= name then -- two values never load as one
      found.value, found.node = nil, nil
    elseif found.node then
      self.by_value[found.scan.values[found.node]] = found
      self.reached[#self.reached + 1] = not bare and found or nil
    end
  end
  return found
end

-- The game may have given the name to a value by hand, in place of one that is gone.
---@param name string
---@param proof string
---@return any value, string? was, moonstow.Found found
function ScannedLoad:find(name, proof)
  local found, resources = find(self, name, proof), self.program.resources
  return found.value or resources.given[name] or resources.retired[name], found.was, found
end

-- Notes a delta, whose members may not all be loaded before `settle`.
---@param found moonstow.Found? Nil if it has only changes within.
---@param members table
function ScannedLoad:add(found, members)
  self.changes[#self.changes + 1] = { found = found, members = members }
end

local function unfold(self, lose)
  for index = 1, #self.changes do
    local change = self.changes[index]
    for _, inner in ipairs(delta.list(change.members, delta.WITHIN)) do
      local is_change = type(inner) == "table" and not self.program.names:entry(inner)
      local name, proof, members = is_change and rawget(inner, 1), nil, nil
      if type(name) == "string" then
        proof, members = rawget(inner, 2), rawget(inner, 3)
      end
      if type(proof) == "string" and type(members) == "table" then
        local found = find(self, name, proof)
        if found.node then
          self:add(found, members)
        else
          lose(wording.shown(name))
        end
      end
    end
  end
end

---@param survey moonstow.Survey
---@param journal moonstow.Journal
---@param lose fun(path: string) Told of what the file has and the game cannot take.
function ScannedLoad:settle(survey, journal, lose)
  unfold(self, lose)
  local kept = {}
  for _, change in ipairs(self.changes) do
    local found = change.found
    kept[found and found.node and found.scan.values[found.node] or false] =
      delta.kept(change.members)
  end
  for _, found in ipairs(self.reached) do
    local scan = found.scan --[[@as moonstow.Scan]]
    local holders, objects = survey:sort(scan, scan.record:changes_within(found.node, survey.visit))
    for _, node in ipairs(holders) do
      if not self.filled[scan.values[node]] then
        survey:reset(scan, node, journal, kept[scan.values[node]])
      end
    end
    for _, node in ipairs(objects) do
      self.to_put_back[#self.to_put_back + 1] = not self.filled[scan.values[node]]
          and { scan = scan, node = node }
        or nil
    end
  end
  for _, change in ipairs(self.changes) do
    local found = change.found
    if found and found.node then
      survey:apply(found.scan, found.node, change.members, journal, function(key)
        lose(wording.shown(found.name .. paths.step(key)))
      end)
    end
  end
end

-- The tables that the file has refilled.
---@param visit fun(value: any)
function ScannedLoad:each_refilled(visit)
  for _, change in ipairs(self.changes) do
    if change.found and change.found.node then
      visit(change.found.scan.values[change.found.node])
    end
  end
end

-- Runs once the load has succeeded, since an object's converter cannot always undo what it does.
function ScannedLoad:commit()
  for _, found in ipairs(self.to_put_back) do
    watch.put_back(self.program.codec, found.scan, found.node)
  end
end

return ScannedLoad
