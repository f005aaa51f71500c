-- `moonstow converters`: checks converter scripts.
local files = require("moonstow.base.files").new()
local json = require "moonstow.json"
local native = require "moonstow.native"
local script_error = require "moonstow.declare.script_error"
local scripts = require "moonstow.cli.scripts"
local sources = require "moonstow.scripts.sources"
local terminal = require "moonstow.cli.terminal"

---@type moonstow.cli.Command
local converters =
  { name = "converters", summary = "Check converter scripts, and list the winner for each type." }

function converters.declare(command)
  scripts.declare(command)
  command:flag("--watch", "Check again after each edit, until interrupted.")
end

local function printable(origin)
  origin.script = origin.script and terminal.utf8(origin.script)
  return origin
end

function converters.run(arguments)
  local catalog = scripts.engine(arguments).catalog
  local types, warnings = catalog:types(), json.array {}
  for _, winner in ipairs(types) do
    json.array(printable(winner).fields)
    json.array(winner.shadows)
    for _, shadowed in ipairs(winner.shadows) do
      printable(shadowed)
    end
  end
  for index, unknown in ipairs(catalog:unknown_kinds()) do
    warnings[index] = terminal.utf8(unknown.message)
  end
  return { types = types, warnings = warnings }
end

local function row(name, origin)
  return ("%-22s %-10s %s"):format(name, origin.module, origin.script or "")
end

function converters.show(result)
  terminal.line(row("type", { module = "module", script = "script" }), "bold")
  for _, winner in ipairs(result.types) do
    terminal.line(row(winner.type, winner), winner.module == "dev" and "green" or nil)
    for _, shadowed in ipairs(winner.shadows) do
      local as_base = shadowed.type ~= winner.type and (" (as %s)"):format(shadowed.type) or ""
      terminal.line(row("  shadows", shadowed) .. as_base, "yellow")
    end
    for _, patch in ipairs(winner.patches or {}) do
      terminal.line(row("  patched by", patch) .. table.concat(patch.fields, ", "))
    end
  end
  for _, warning in ipairs(result.warnings) do
    terminal.line("warning, unless the game declares it: " .. warning, "yellow")
  end
end

-- Gives a function that waits for the next edit. The interpreter raises on Ctrl-C.
-- The scripts are compared by content, as a game's `poll` does.
function converters.watch(arguments)
  local roots = {}
  for _, paths in ipairs { arguments.paths, arguments.sandbox } do
    for _, path in ipairs(paths) do
      roots[#roots + 1] = { path = path, sequence = #roots + 1 }
    end
  end
  local function read()
    return script_error.catch(sources.read, files, roots, {}) or {}
  end
  local seen = read()
  return function()
    repeat
      native.sleep(250)
      local before = seen
      seen = read()
    until sources.changes(before, seen)[1]
  end
end

return converters
