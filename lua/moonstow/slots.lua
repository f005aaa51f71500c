-- Named saves in a folder.
local Folder = require "moonstow.slots.folder"
local LoadJob = require "moonstow.slots.load_job"
local errors = require "moonstow.base.errors"
local inside_love = require "moonstow.base.love"
local migrations = require "moonstow.slots.migrations"
local native = require "moonstow.native"
local options = require "moonstow.base.options"
local prepare_reading = require "moonstow.slots.reading"
local read_meta = require "moonstow.slots.meta"
local slot_names = require "moonstow.slots.names"
local store = require "moonstow.slots.store"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"
local trust = require "moonstow.slots.trust"
local uses = require "moonstow.slots.uses"

---@class moonstow.SlotsOptions
---@field dir? string "saves" by default.
---@field version? integer The game's version of its data; 1 by default.
---@field migrations? moonstow.Migrations
---@field backups? integer Generations to keep; 1 by default.
---@field compress? boolean
---@field key? string
---@field pretty? boolean
---@field accept_plain? boolean
---@field import? moonstow.Import Reads a file that is not moonstow's, as version 0.

---@class moonstow.SaveOptions
---@field meta? table
---@field drop? string[] The modules whose kept data is left out.
---@field anchors? boolean False to store anchors and scanned values by name alone.
---@field type? string

---@class moonstow.LoadOptions
---@field type? string
---@field strict? boolean
---@field unknown? "fail"|"keep"
---@field recover? boolean
---@field verify? boolean
---@field trust? boolean Loads a file that wires functions, though the folder does not vouch for it.
---@field merge? boolean|"deep" With a target.
---@field into? any The target of `load_async`.

---@class moonstow.SlotDetails
---@field name string
---@field time? integer Of the last save, as `os.time` counts.
---@field size? integer Of the file, in bytes.
---@field meta table Empty if it cannot be read.
---@field error? { code: moonstow.Code, message: string } Why it cannot.

---@class moonstow.Slots
---@field stow moonstow.Engine
---@field folder moonstow.SlotFolder
---@field version integer
---@field migrations moonstow.Migrations
---@field backups integer
---@field compress? boolean
---@field pretty? boolean
local Slots = { __name = "moonstow.Slots" }
Slots.__index = Slots

local slots = {}

local SLOTS_OPTIONS = {
  dir = "string",
  version = "integer",
  migrations = "table",
  backups = "integer",
  compress = "boolean",
  key = "string",
  pretty = "boolean",
  accept_plain = "boolean",
  import = "function",
}
slots.OPTIONS = SLOTS_OPTIONS

local SAVE_OPTIONS = { meta = "table", type = "string", drop = "table", anchors = "boolean" }
local LOAD_OPTIONS = {
  type = "string",
  strict = "boolean",
  recover = "boolean",
  verify = "boolean",
  trust = "boolean",
  unknown = "string",
}
local LOAD_INTO_OPTIONS = tables.assign({ merge = "boolean|string" }, LOAD_OPTIONS)
local ASYNC_OPTIONS = tables.assign({ into = "table|userdata|cdata|function" }, LOAD_INTO_OPTIONS)
local LIST_OPTIONS = { details = "boolean" }

local MAX_VERSION = 999999999999999
local MAX_BACKUPS = 1000

local function range_error(name, value, most)
  if value and (value < 0 or value > most) then
    return ("option '%s': expected 0 to %d, found %s"):format(name, most, value)
  end
end

---@param given moonstow.SlotsOptions
---@return string? err
local function setup_error(given)
  if given.dir and (given.dir == "" or given.dir:find("\0", 1, true)) then
    return "option 'dir': expected the path of a folder"
  elseif given.key == "" then
    return "option 'key': expected a string that is not empty"
  elseif given.key and not native.has_crypto then
    return "option 'key': this build has no encryption (MOONSTOW_CRYPTO is OFF)"
  end
  return range_error("version", given.version, MAX_VERSION)
    or range_error("backups", given.backups, MAX_BACKUPS)
    or migrations.error_in(given.migrations or {})
end

---@param stow moonstow.Engine
---@param given? moonstow.SlotsOptions
---@return moonstow.Slots? slots, string? err
function slots.new(stow, given)
  local err = options.error_in(given, SLOTS_OPTIONS) or setup_error(given or {})
  if err then
    return nil, err
  end
  given = given or {}
  -- With no rename, the backup is all that survives an interrupted write.
  local fewest_backups = stow.files.hosted and not stow.files.rename and 1 or 0
  local self = setmetatable({
    stow = stow,
    folder = Folder.new(inside_love.slot_folder(stow.files, given.dir or "saves"), stow, given),
    version = given.version or 1,
    migrations = given.migrations or {},
    backups = math.max(given.backups or 1, fewest_backups),
    compress = given.compress,
    pretty = given.pretty,
  }, Slots)
  return self
end

-- The loads whose files the worker may still be reading, and the name of each one's file.
---@type table<moonstow.LoadJob, string>
local readers = tables.weak_keyed()

local function finish_reading(file)
  for job, name in pairs(next(readers) and tables.copy(readers) or readers) do
    if name:lower() == file:lower() then
      readers[job] = nil
      job:finish_reading()
    end
  end
end

-- Checks the arguments of a call, and gives the name of the slot's file.
---@return string? file, string? message, moonstow.Details? details
local function file_of(slot, given, types)
  local err = slot_names.error_in(slot) or options.error_in(given, types)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  return slot_names.file(slot)
end

-- The same, once the background saves to that slot have landed.
---@return string? file, string? message, moonstow.Details? details
local function settled_file_of(slot, given, types)
  local file, message, details = file_of(slot, given, types)
  if file then
    finish_reading(file)
    store.settle(file)
  end
  return file, message, details
end

-- A subclass that is saved as its base is still stored whole, and must load into its own kind.
local function saved_type(stow, value, declared)
  local own = transfer.type_of(stow, value)
  if declared and not (own and stow.catalog.registry:accepts(declared, own)) then
    return declared
  end
  return own
end

local function encode_meta(stow, session, meta)
  if not meta then
    return nil
  end
  local text, message, details = transfer.write(stow, session, meta, {})
  if not text then
    return nil, "meta: " .. message, details
  end
  return text, message
end

-- Gives the request for a job and what to call once it is durable, or a failure.
---@param self moonstow.Slots
---@param given moonstow.SaveOptions
---@return moonstow.native.TaskRequest?, any, moonstow.Details?
local function capture(self, file, value, given)
  local salt, message, failure = self.folder:choose_salt()
  if failure then
    return nil, message, failure
  end
  local meta_session = {}
  local meta, meta_format, details = encode_meta(self.stow, meta_session, given.meta)
  if details then
    return nil, meta_format, details
  end
  local session = {}
  local data, format, why = transfer.write(
    self.stow,
    session,
    value,
    { type = given.type, drop = given.drop, anchors = given.anchors, purpose = "snapshot" }
  )
  if not data then
    return nil, format, why
  end
  local request = {
    kind = "save",
    dir = self.folder.dir,
    name = file,
    backups = self.backups,
    version = self.version,
    type = saved_type(self.stow, value, given.type),
    meta = meta,
    uses = uses.write(session),
    data = data,
    session = session, -- holds what the snapshot borrows
    format = math.max(meta_format or 1, format),
    signs = meta_session.signs or session.signs,
    salt = salt,
    compress = self.compress,
    pretty = self.pretty,
    max_bytes = self.stow.limits.bytes,
    max_depth = self.stow.limits.depth,
  }
  local forget_loss = self.folder:protect(request)
  return request, function()
    forget_loss()
    return transfer.announce(session)
  end
end

-- The failure of the background saves that nobody has asked about, which is given only once.
---@param ledger moonstow.Ledger
---@param fate string What has become of the save that reports it.
---@return string? message, moonstow.Details? details
local function untold_failure(ledger, fate)
  local failures = ledger.untold[1] and ledger:failures()
  if not (failures and failures[1]) then
    return nil
  end
  local last = failures[#failures]
  local slot, others = slot_names.slot_of(last.name), #failures - 1
  local message = ("an earlier background save to '%s' failed%s: %s; this save %s"):format(
    slot,
    others > 0 and (", as did %d more"):format(others) or "",
    last.outcome[2],
    fate
  )
  local details = tables.copy(last.outcome[3], { earlier = slot })
  for _, entry in ipairs(failures) do
    store.tell(entry)
  end
  return message, details
end

-- True once the file is durable.
---@param slot string
---@param value any
---@param given? moonstow.SaveOptions
---@return true? ok, (string|moonstow.Report)? message_or_report, moonstow.Details? details
function Slots:save(slot, value, given)
  local file, message, details = settled_file_of(slot, given, SAVE_OPTIONS)
  if not file then
    return nil, message, details
  end
  local request, on_durable, why = capture(self, file, value, given or {})
  if not request then
    return nil, on_durable, why
  end
  local ledger = self.folder:ledger()
  local ok, notices, failure = store.run(self.folder.files, request)
  if not ok then
    return nil, notices, failure
  end
  local report = on_durable()
  store.poll()
  message, details = untold_failure(ledger, "was written")
  if message then
    return nil, message, details
  end
  return store.success(notices, report)
end

-- Captures the value at once, and writes it in the background.
---@param slot string
---@param value any
---@param given? moonstow.SaveOptions
---@return moonstow.Job? job, string? message, moonstow.Details? details
function Slots:save_async(slot, value, given)
  local file, message, details = file_of(slot, given, SAVE_OPTIONS)
  if not file then
    return nil, message, details
  end
  finish_reading(file)
  store.poll()
  local request, on_durable, why = capture(self, file, value, given or {})
  if not request then
    return nil, on_durable, why
  end
  local ledger = self.folder:ledger()
  message, details = untold_failure(ledger, "is being written")
  local job = store.start(self.folder.files, request, on_durable, ledger)
  if details then
    details.job = job
    return nil, message, details
  end
  return job
end

-- Whether a save of what was loaded may hold less than the file did.
---@param self moonstow.Slots
---@param save moonstow.OpenedSave
---@param given moonstow.LoadOptions
---@param report table
local function is_lossy(self, save, given, report)
  return save.envelope.version ~= self.version
    or save.envelope.state == "imported"
    or (given.strict == false and #report.warnings > (save.warnings and #save.warnings or 0))
    or report.ignored
    or report.migrated
end

---@param ledger moonstow.Ledger
---@param save moonstow.OpenedSave
local function warn_of_failures(ledger, file, save)
  for _, entry in ipairs(ledger:failures()) do
    if entry.name == file then
      save.warnings = save.warnings or {}
      table.insert(save.warnings, "a background save to this slot failed: " .. entry.outcome[2])
    end
  end
end

---@param self moonstow.Slots
---@param given moonstow.LoadOptions
---@return moonstow.PreparedLoad?, string?, moonstow.Details?
local function prepare_load(self, file, target, given, opening)
  local save, message, details = self.folder:open_or_recover(file, given, opening)
  if not save then
    return nil, message, details
  end
  local ledger = self.folder:ledger()
  warn_of_failures(ledger, file, save)
  -- Noted beforehand, since nothing may run out of memory once the target has changed.
  local retract = ledger:note_loss(file, save.backup or file)
  if not given.trust then
    message, details = select(2, trust.check(self.folder, save, save.payload))
  end
  if details then
    return nil, message, details
  end
  local payload, request, why = prepare_reading(self, save, target, given)
  if not payload then
    return nil, request, why
  end
  local function conclude(value, report, failure)
    if
      failure and failure.code == "Cancelled"
      or not (failure or is_lossy(self, save, given, report))
    then
      retract()
    end
    if failure then
      return nil, report, failure
    end
    return value, report
  end
  return { text = payload.text, opening = payload.opening, request = request, conclude = conclude }
end

---@param self moonstow.Slots
local function load_slot(self, slot, target, given, types)
  local file, message, details = settled_file_of(slot, given, types)
  local prepared
  if file then
    prepared, message, details = prepare_load(self, file, target, given or {})
  end
  if not prepared then
    return nil, message, details
  end
  return prepared.conclude(transfer.decode(self.stow, prepared.text, prepared.request))
end

---@param slot string
---@param given? moonstow.LoadOptions
---@return any value, moonstow.Report|string report_or_message, moonstow.Details? details
function Slots:load(slot, given)
  return load_slot(self, slot, nil, given, LOAD_OPTIONS)
end

---@param slot string
---@param target any
---@param given? moonstow.LoadOptions
---@return any target, moonstow.Report|string report_or_message, moonstow.Details? details
function Slots:load_into(slot, target, given)
  if type(target) == "nil" then
    return errors.fail("InvalidArgument", "expected an object to load into, found nil")
  end
  return load_slot(self, slot, target, given, LOAD_INTO_OPTIONS)
end

-- Starts a load that the game then steps through, between its frames.
---@param slot string
---@param given? moonstow.LoadOptions
---@return moonstow.LoadJob? job, string? message, moonstow.Details? details
function Slots:load_async(slot, given)
  local file, message, details = file_of(slot, given, ASYNC_OPTIONS)
  if not file then
    return nil, message, details
  elseif given and given.merge and not given.into then
    return errors.fail("InvalidArgument", "option 'merge': it needs the option `into`")
  end
  local own = tables.copy(given)
  local job = LoadJob.new(self.stow, self.folder:start_opening(file), function(opening)
    return prepare_load(self, file, own.into, own, opening)
  end)
  readers[job] = file
  return job
end

---@param folder moonstow.SlotFolder
---@param slots_by_name string[]
---@return moonstow.SlotDetails[]
local function newest_first(folder, slots_by_name)
  local list, times, ranks = {}, {}, {}
  for rank, name in ipairs(slots_by_name) do
    local file = slot_names.file(name)
    local facts = folder.files.facts(folder:path(file)) or tables.NONE
    local meta, message, details = read_meta(folder, file)
    list[rank] = {
      name = name,
      time = facts.time and math.floor(facts.time),
      size = facts.size,
      meta = meta or {},
      error = details and { code = details.code, message = message },
    }
    times[name], ranks[name] = facts.time or -math.huge, rank
  end
  table.sort(list, function(a, b)
    if times[a.name] ~= times[b.name] then
      return times[a.name] > times[b.name]
    end
    return ranks[a.name] < ranks[b.name]
  end)
  return list
end

-- The names of the slots, sorted; or what a load menu shows of each, newest first.
---@param given? { details?: boolean }
---@return (string[]|moonstow.SlotDetails[])? slots, string? message, moonstow.Details? details
function Slots:list(given)
  local err = options.error_in(given, LIST_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  store.settle()
  local names, message, details = self.folder:slots()
  if not names then
    return nil, message, details
  end
  self.folder:ledger():note_listing(names)
  return given and given.details and newest_first(self.folder, names) or names
end

---@param slot string
---@return boolean? exists, string? message, moonstow.Details? details
function Slots:exists(slot)
  local file, message, details = settled_file_of(slot)
  local kind
  if file then
    kind, message, details = self.folder.files.kind(self.folder:path(file))
  end
  if message then
    return nil, message, details
  elseif file and not kind then
    self.folder:ledger():note_read(file, "")
  end
  return kind == "file"
end

-- The modules whose data a save holds, sorted. Like `meta`, it reads only the start of the file.
---@param slot string
---@return { id: string, present: boolean }[]? modules, string? message, moonstow.Details? details
function Slots:modules(slot)
  local file, message, details = settled_file_of(slot)
  local head
  if file then
    head, message, details = self.folder:head(file)
  end
  if not head then
    return nil, message, details
  end
  local list, present = {}, self.stow.catalog.registry.index.modules
  for i, id in ipairs(tables.sorted_keys(uses.read(self.stow, head).modules)) do
    list[i] = { id = id, present = present[id] == true }
  end
  return list
end

-- What was saved as `meta`, or an empty table. It reads no data, and so tests no checksum.
---@param slot string
---@return table? meta, string? message, moonstow.Details? details
function Slots:meta(slot)
  local file, message, details = settled_file_of(slot)
  if not file then
    return nil, message, details
  end
  return read_meta(self.folder, file)
end

---@param slot string
---@return string? path, string? message, moonstow.Details? details
function Slots:path(slot)
  local file, message, details = file_of(slot)
  if not file then
    return nil, message, details
  end
  return self.folder:path(file)
end

-- Removes the slot, its backups and what was set aside from it.
---@param slot string
---@return true? ok, string? message, moonstow.Details? details
function Slots:delete(slot)
  local file, message, details = settled_file_of(slot)
  if not file then
    return nil, message, details
  end
  return self.folder:delete(file)
end

-- Puts the newest intact backup in the slot's place.
---@param slot string
---@return true? ok, (string|moonstow.Report)? message_or_report, moonstow.Details? details
function Slots:restore(slot)
  local file, message, details = settled_file_of(slot)
  if not file then
    return nil, message, details
  end
  return self.folder:restore(file, self.version)
end

return slots
