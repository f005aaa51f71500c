-- `moonstow inspect`: describes a save.
local Save = require "moonstow.cli.save"
local errors = require "moonstow.cli.errors"
local json = require "moonstow.json"
local measure = require "moonstow.cli.sizes"
local terminal = require "moonstow.cli.terminal"

---@type moonstow.cli.Command
local inspect = { name = "inspect", summary = "Show what a save is, and what makes it large." }

local LARGEST = 10
local CHECKSUMS = { intact = "ok", altered = "wrong", unsealed = "missing", plain = "none" }

function inspect.declare(command)
  command:argument("file", "A save or a JSON file.")
  command:flag("--all", ("List every size, not just the largest %d."):format(LARGEST))
end

local function encoding(described)
  if described.encrypted then
    return described.compressed and "compressed and encrypted" or "encrypted"
  end
  return described.compressed and "compressed" or "plain"
end

local function sizes_of(save)
  return not save:is_locked() and measure(save:data(), save.envelope.type) or nil
end

function inspect.run(arguments)
  local save = Save.open(arguments.file, arguments.key)
  local described = save.envelope
  local sizes, unreadable = errors.catch(sizes_of, save)
  return {
    file = terminal.utf8(save.options.source),
    bytes = #save.bytes,
    format = described.format,
    version = described.version,
    type = described.type,
    meta = save:meta(),
    locked = described.locked or nil,
    encoding = encoding(described),
    checksum = CHECKSUMS[described.state],
    sizes = sizes,
    error = unreadable or save.damage,
  }
end

local function show_fact(name, value, colour)
  terminal.line(("%-10s"):format(name) .. value, colour)
end

local function show_sizes(title, list, whole, limit)
  if list[1] then
    terminal.line("")
    terminal.line(("%12s %7s %7s  %s"):format("bytes", "share", "count", title), "bold")
  end
  for index = 1, math.min(#list, limit) do
    local size = list[index]
    local figures = ("%12d %6.1f%% %7d  "):format(size.bytes, 100 * size.bytes / whole, size.count)
    terminal.line(figures .. size.name)
  end
  if #list > limit then
    terminal.line(("%30sand %d more (--all lists them)"):format("", #list - limit))
  end
end

function inspect.show(result, arguments)
  show_fact("file", ("%s (%d bytes)"):format(result.file, result.bytes))
  show_fact("format", result.format or "JSON with no envelope")
  show_fact("version", ("%.0f"):format(result.version))
  local absent = result.locked and "encrypted" or "none"
  show_fact("type", result.type or absent)
  show_fact("meta", result.meta == nil and absent or json.encode(result.meta))
  show_fact("encoding", result.encoding)
  show_fact("checksum", result.checksum, result.format and result.checksum ~= "ok" and "red" or nil)
  local sizes, limit = result.sizes, arguments.all and math.huge or LARGEST
  if sizes then
    show_fact("data", ("%d bytes as compact JSON"):format(sizes.bytes))
    show_sizes("member", sizes.members, sizes.bytes, limit)
    show_sizes("object", sizes.objects, sizes.bytes, limit)
    show_sizes("type", sizes.types, sizes.bytes, limit)
    show_sizes("module", sizes.modules, sizes.bytes, limit)
    show_sizes("anchor", sizes.anchors, sizes.bytes, limit)
    show_sizes("metatable", sizes.metatables, sizes.bytes, limit)
    show_sizes("resource", sizes.resources, sizes.bytes, limit)
    show_sizes("closure", sizes.closures, sizes.bytes, limit)
    show_sizes("path", sizes.paths, sizes.bytes, limit)
  elseif not result.error then
    show_fact("data", "out of reach; set MOONSTOW_KEY or give --key-file", "yellow")
  end
end

return inspect
