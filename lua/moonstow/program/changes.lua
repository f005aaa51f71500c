-- What has changed in the program since it was scanned, where a save does not reach it.
local Journal = require "moonstow.program.journal"
local delta = require "moonstow.program.delta"
local describe = require "moonstow.program.describe"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

---@class moonstow.Change
---@field kind "changed"
---@field path string The first member or upvalue that changed.
---@field count integer How many of its table or function did.
---@field message string

local MOST_LISTED = 8

local function listed(names)
  local quoted = {}
  for index = 1, math.min(#names, MOST_LISTED) do
    quoted[index] = paths.step(names[index]):gsub("^%.(.*)", '"%1"'):gsub("^%[(.*)%]$", "%1")
  end
  return table.concat(quoted, ", ") .. (#names > MOST_LISTED and ", ..." or "")
end

-- The first upvalue on the path to a node, if there is one: the function's node, and its name.
local function upvalue_before(scan, node)
  local fn, name
  local holder, key = scan.record:parent(node)
  while holder do
    if type(scan.values[holder]) == "function" then
      fn, name = holder, key
    end
    holder, key = scan.record:parent(holder)
  end
  return fn, name
end

-- A list or a set will gain other keys than those it has now, and `only` would lose them.
local function is_collection(scan, node, keys)
  for _, key in ipairs(keys) do
    if type(key) ~= "string" then
      return true
    end
  end
  return #keys > MOST_LISTED or next((scan:recorded(node))) == nil
end

local function anchor_call(scan, node, options)
  local object = upvalue_before(scan, node) and "that " .. type(scan.values[node])
    or scan:path_to(node)
  return ("stow:anchor(name, %s%s)"):format(object, options and ", " .. options or "")
end

local function only(names)
  return ("{ only = { %s } }"):format(listed(names))
end

local function advice(scan, node, keys, anchor)
  local holder = scan.values[node]
  local is_globals = rawequal(holder, native.globals())
  if is_globals and #keys > MOST_LISTED and (not anchor or anchor.only) then
    return "anchor the globals with { variables = true }, which needs no list of " .. listed(keys)
  elseif anchor then
    return ("let the anchor '%s' store %s"):format(anchor.name, listed(keys))
  end
  local is_whole = type(holder) == "table" and not is_globals and is_collection(scan, node, keys)
  local call = anchor_call(scan, node, not is_whole and only(keys))
  local fn, upvalue = upvalue_before(scan, node)
  local other = fn and ("; from another file, %s"):format(anchor_call(scan, fn, only { upvalue }))
  return ("if it is state, call %s before the scan%s"):format(call, other or "")
end

local function new_change(scan, node, steps, key_of, anchor)
  local holder = scan.values[node]
  local path, keys = scan:path_to(node) .. steps[1], {}
  for index, step in ipairs(steps) do
    keys[index] = key_of[step]
  end
  local subject = path
  if type(holder) == "function" then
    subject = ("%s, an upvalue of %s,"):format(path, describe.value(holder))
  end
  local others = #steps > 1 and (" (and %d more beside it)"):format(#steps - 1) or ""
  local message = "%s has changed since the scan%s, and a load would not restore it; %s"
  message = message:format(subject, others, advice(scan, node, keys, anchor))
  return { kind = "changed", path = path, count = #steps, message = message }
end

-- Siblings in which the same members have changed, such as a game's sounds, have one cause.
local function add(changes, families, change, parent, steps)
  local family, members = families[parent] or {}, table.concat(steps)
  local first = family[members]
  families[parent] = family
  if not first then
    family[members] = { change = change, message = change.message, others = 0 }
    changes[#changes + 1] = change
    return
  end
  first.others, first.change.count = first.others + 1, first.change.count + change.count
  local format = "%s; the same goes for %d more in the same place"
  first.change.message = format:format(first.message, first.others)
end

-- Whether a node has lost its place, so that its path now leads elsewhere.
local function is_displaced(scan, node)
  local holder, key = scan.record:parent(node)
  while holder do
    if
      key ~= native.OBJECT_KEY
      and not rawequal(Journal.get(scan.values[holder], key), scan.values[node])
    then
      return true
    end
    node, holder, key = holder, scan.record:parent(holder)
  end
  return false
end

-- The keys that have changed, less those that the save stores. A module that is required later is
-- no state.
local function lost_keys(survey, scan, node)
  local value, anchors = scan.values[node], survey.program.anchors
  local is_state = scan.record:kind(node) ~= "object"
    and not scan.frozen[node]
    and not rawequal(value, native.loaded_modules())
    and not rawequal(value, survey.guard.package_library)
  local keys = is_state and not is_displaced(scan, node) and delta.changed_keys(scan, node) or {}
  local stored = survey.deltas[value]
  local kept = stored and delta.kept(stored)
  for key in next, keys do
    local is_anchored = type(value) == "function"
      and anchors.variables[anchors.variable(value, key)]
    local is_passed = is_anchored
      or (scan.ignored[node] or tables.NONE)[key]
      or stored and not kept[key]
    keys[key] = not is_passed and not rawequal(key, paths.METATABLE) or nil
  end
  return keys
end

-- One entry for each table or function. A variable that several functions share is told once.
---@param survey moonstow.Survey That of the save, which knows the changes that it reaches.
---@return moonstow.Change[]
return function(survey)
  local anchors, changes, told, families = survey.program.anchors, {}, {}, {}
  for _, scan in ipairs(survey.program.resources.scans) do
    for _, node in ipairs(scan.record:changes()) do
      local holder, steps, key_of = scan.values[node], {}, {}
      for key in next, told[holder] and tables.NONE or lost_keys(survey, scan, node) do
        local variable = type(holder) == "function" and anchors.variable(holder, key)
        if not (variable and told[variable]) then
          steps[#steps + 1], told[variable] = paths.step(key, variable), true
          key_of[steps[#steps]] = key
        end
      end
      told[holder] = true
      if steps[1] then
        steps = tables.sorted(steps)
        local change = new_change(scan, node, steps, key_of, anchors:of(holder))
        add(changes, families, change, scan.values[scan.record:parent(node) or 0] or scan, steps)
      end
    end
  end
  return changes
end
