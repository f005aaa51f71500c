-- How a save that is not a whole game's stores a scanned value: by its name and a proof, and with
-- what has changed in it and under it since the scan.
local delta = require "moonstow.program.delta"
local tables = require "moonstow.base.tables"

local scanned_save = {}

local NONE = tables.NONE

---@param scan moonstow.Scan
---@param node integer
---@return string name, string proof
local function name_and_proof(scan, node)
  scan.proofs = scan.proofs or {}
  local known = scan.proofs[node]
  if not known then
    local name = scan:path_to(node)
    known = { name, scan:formers():proof(node, name, scan.prefix) }
    scan.proofs[node] = known
  end
  return known[1], known[2]
end

scanned_save.name_and_proof = name_and_proof

-- The changes among some nodes, but for those of `own`. An object, or a table that has a converter,
-- stands for itself. Any other change is a list, which a load may pass over if its value is gone.
local function changes_among(survey, scan, nodes, own)
  local changes, holders, objects = {}, survey:sort(scan, nodes)
  for _, node in ipairs(objects) do
    changes[#changes + 1] = node ~= own and scan.values[node] or nil
  end
  for _, node in ipairs(holders) do
    local value, is_spelt = scan.values[node], select(3, scan.record:parent(node)) ~= false
    local entry = survey.program.names:entry(value)
    local members = node ~= own and is_spelt and survey:delta(scan, node)
    if
      members and (entry and entry ~= scan or entry and survey.program.codec.definition(value))
    then
      changes[#changes + 1] = value
    elseif members then
      local name, proof = name_and_proof(scan, node)
      changes[#changes + 1] = { name, proof, members }
    end
  end
  return changes[1] and changes or nil
end

-- Gives nothing for a value that has to be stored as if it had no name.
---@param survey moonstow.Survey
---@param scan moonstow.Scan
---@param value any
---@param plan_of fun(value: any): userdata?
---@return string? name, string? proof, (table|userdata)? contents, string? form
function scanned_save.locate(survey, scan, value, plan_of)
  local node = scan.record:number(value) --[[@as integer]]
  local status = scan.record:kind(node) == "object" and survey:status(scan, node)
  if status == "replaced" then
    return nil
  end
  local name, proof = name_and_proof(scan, node)
  local members = not status and survey:delta(scan, node)
  local plan = (members or status == "changed") and plan_of(value)
  if plan then
    return name, proof, plan, "typed"
  end
  local within = not status
    and changes_among(survey, scan, scan.record:changes_within(node, survey.visit), node)
  if within then
    members = tables.raw_copy(members or NONE)
    members[delta.WITHIN] = within
  end
  return name, proof, members or nil, scan.whole[node] and "state" or "members"
end

-- The changes of all that holds one of these objects, which a load will replace. Nil if nothing
-- does.
---@param survey moonstow.Survey
---@param list any[]
---@return table?
function scanned_save.holders(survey, list)
  local nodes_by_scan, scans, all = {}, {}, {}
  for _, object in ipairs(list) do
    local scan = survey.program.names:entry(object) or NONE
    if scan.kind == "scan" then
      scans[#scans + 1] = not nodes_by_scan[scan] and scan or nil
      nodes_by_scan[scan] = nodes_by_scan[scan] or {}
      table.insert(nodes_by_scan[scan], scan.record:number(object))
    end
  end
  for _, scan in ipairs(scans) do
    for _, change in ipairs(changes_among(survey, scan, nodes_by_scan[scan]) or NONE) do
      all[#all + 1] = change
    end
  end
  return all[1] and { [delta.WITHIN] = all } or nil
end

return scanned_save
