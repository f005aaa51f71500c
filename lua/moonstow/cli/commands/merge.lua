-- `moonstow merge`: git's merge driver for saves and for the text of `stow:encode`.
local Save = require "moonstow.cli.save"
local envelope = require "moonstow.slots.envelope"
local errors = require "moonstow.cli.errors"
local files = require("moonstow.base.files").new()
local graph = require "moonstow.cli.merge.graph"
local json = require "moonstow.json"
local native = require "moonstow.native"
local store = require "moonstow.slots.store"
local tables = require "moonstow.base.tables"
local terminal = require "moonstow.cli.terminal"
local three_way = require "moonstow.cli.merge.three_way"

---@type moonstow.cli.Command
local merge =
  { name = "merge", summary = "Merge two edits of a save into the first, as git's driver." }

local check = errors.check
local EMPTY = "{}"

function merge.declare(command)
  command:argument("base", "The file that both sides started from.")
  command:argument("ours", "Our version, which the result replaces.")
  command:argument("theirs", "Their version.")
end

local function open(path, key)
  local save = Save.open(path, key)
  if save.damage then -- a new checksum would vouch for the damage
    error(save.damage)
  end
  save:check_data()
  return save
end

local function data_of(save)
  return graph.read(select(2, save:data()))
end

local function meta_of(save)
  local from = save.envelope.meta_from
  return graph.read(from and save.envelope.labels or EMPTY, from)
end

-- The mods that either side's data needs.
local function uses_of(ours, theirs)
  local modules, revision = {}, nil
  for _, save in ipairs { ours, theirs } do
    local uses = save.envelope.uses_from and check(json.decode(save.envelope.labels)).uses
    uses = type(uses) == "table" and uses or {}
    revision = type(uses.revision) == "number" and math.max(uses.revision, revision or 0)
      or revision
    for id, names in pairs(type(uses.modules) == "table" and uses.modules or {}) do
      local known = tables.copy(tables.set(modules[id] or {}), tables.set(names))
      modules[id] = json.array(tables.sorted_keys(known))
    end
  end
  local uses = { modules = next(modules) and modules or nil, revision = revision }
  return next(uses) and json.encode(uses) or nil
end

local function merged_bytes(data, meta, ours, theirs)
  local described = ours.envelope
  local pretty = described.text:find("\n%s*[^%s]") ~= nil
  if described.state == "plain" then
    local text = pretty and check(native.indent(check(native.stabilize_ids(data)))) or data
    return text .. (described.text:find("\n$") and "\n" or "")
  end
  return check(native.seal_envelope(data, {
    format = math.max(described.format, theirs.envelope.format or 1),
    version = described.version,
    type = described.type,
    meta = (described.meta_from or theirs.envelope.meta_from) and meta,
    uses = uses_of(ours, theirs),
    key = described.encrypted and ours.options.key or nil,
    key_cache = envelope.key_cache,
    salt = described.salt,
    compress = described.compressed,
    pretty = pretty,
  }))
end

-- In the order of their paths, without those that lie within another.
local function outermost(conflicts)
  local by_path, listed, last = {}, {}, nil
  for _, conflict in ipairs(conflicts) do
    by_path[conflict.path] = by_path[conflict.path] or conflict
  end
  for _, path in ipairs(tables.sorted_keys(by_path)) do
    if not (last and path:sub(1, #last) == last and path:find("^[.[]", #last + 1)) then
      listed[#listed + 1], last = by_path[path], path
    end
  end
  return json.array(listed)
end

function merge.run(arguments)
  if arguments.ours == "-" then
    errors.raise("InvalidArgument", "the result replaces OURS, so that must be a file")
  end
  local ours, theirs = open(arguments.ours, arguments.key), open(arguments.theirs, arguments.key)
  -- Git gives an empty base for a file that both sides added.
  local base = files.read(arguments.base) ~= "" and open(arguments.base, arguments.key)
  local conflicts = {}
  for _, label in ipairs { "version", "type" } do
    if ours.envelope[label] ~= theirs.envelope[label] then
      conflicts[#conflicts + 1] =
        { path = label, message = "the sides differ; load and save the older one first" }
    end
  end
  local function merge_part(part_of, name)
    local original = base and part_of(base) or graph.read(EMPTY)
    return three_way(original, part_of(ours), part_of(theirs), name, conflicts)
  end
  local data, meta = merge_part(data_of, "$"), merge_part(meta_of, "meta")
  if conflicts[1] then
    return { conflicts = outermost(conflicts) }, 1
  end
  check(store.replace(files, arguments.ours, merged_bytes(data, meta, ours, theirs)))
  return {
    conflicts = json.array {},
    unsigned = ours.envelope.signed or theirs.envelope.signed or nil,
  }
end

function merge.show(result)
  for _, conflict in ipairs(result.conflicts) do
    terminal.line(("conflict at %s: %s"):format(conflict.path, conflict.message), "red")
  end
  if result.unsigned then
    terminal.line("The result has no signature: load it with trust = true, and save it again.")
  end
end

return merge
