-- `moonstow diff`: compares two saves.
local Save = require "moonstow.cli.save"
local json = require "moonstow.json"
local terminal = require "moonstow.cli.terminal"
local tree = require "moonstow.cli.tree"
local wording = require "moonstow.base.wording"

---@type moonstow.cli.Command
local diff = { name = "diff", summary = "List the values that differ between two saves." }

local LONGEST = 100 -- bytes of a value that are shown

function diff.declare(command)
  command:argument("old", "A save or a JSON file.")
  command:argument("new", "Another.")
end

-- To `==`, 1 is 1.0 and 0.0 is -0.0, but each loads as a different value.
local function same_scalar(old, new)
  return old == new and (type(old) ~= "number" or tostring(old) == tostring(new))
end

local function compare(old, new, route, changes)
  local kind = tree.kind(old)
  if kind ~= "scalar" and kind == tree.kind(new) then
    local depth = #route + 1
    for _, key in ipairs(tree.keys(old, new)) do
      route[depth] = key
      compare(old[key], new[key], route, changes)
    end
    route[depth] = nil
  elseif not same_scalar(old, new) then
    changes[#changes + 1] = { path = tree.path(route), old = old, new = new }
  end
end

function diff.run(arguments)
  local old, new = Save.open(arguments.old, arguments.key), Save.open(arguments.new, arguments.key)
  local changes = {}
  compare(old:data(), (new:data()), {}, changes)
  json.array(changes)
  return { changes = changes, error = old.damage or new.damage }, changes[1] and 1 or 0
end

local function brief(value)
  local text = assert(json.encode(value))
  if #text <= LONGEST then
    return text
  end
  return ("%s... (%d bytes)"):format(wording.shortened(text, LONGEST), #text)
end

function diff.show(result)
  for _, change in ipairs(result.changes) do
    if change.old == nil then
      terminal.line(("+ %s: %s"):format(change.path, brief(change.new)), "green")
    elseif change.new == nil then
      terminal.line(("- %s: %s"):format(change.path, brief(change.old)), "red")
    else
      local values = brief(change.old) .. " -> " .. brief(change.new)
      terminal.line(("~ %s: %s"):format(change.path, values), "yellow")
    end
  end
end

return diff
