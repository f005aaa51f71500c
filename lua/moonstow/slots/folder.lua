-- The files of a folder of slots: finding them, reading them, and turning to their backups.
local Ledger = require "moonstow.slots.ledger"
local base64 = require "moonstow.base64"
local envelope = require "moonstow.slots.envelope"
local errors = require "moonstow.base.errors"
local import = require "moonstow.slots.import"
local native = require "moonstow.native"
local slot_names = require "moonstow.slots.names"
local store = require "moonstow.slots.store"
local tables = require "moonstow.base.tables"

-- Its methods take the names of files, not of slots.
---@class moonstow.SlotFolder
---@field dir string
---@field stow moonstow.Engine
---@field files moonstow.Files
---@field limits moonstow.Limits
---@field key? string
---@field salt? string Once it has been chosen.
---@field accept_plain? boolean
---@field import? moonstow.Import
local Folder = {}
Folder.__index = Folder

local HEAD_BYTES = 4096
local SHORTEST_UNSTRETCHED_KEY = 32
local SALT_BYTES = 18

-- For the folders that have none yet, so that a process stretches a key once.
---@type string?
local spare_salt

-- Failures that lie with this one file. The rest, such as a wrong key or a newer game, are no
-- reason to take a player back to an older save.
local DAMAGE = { Corrupt = true, FileNotFound = true, IoError = true }

---@param dir string
---@param stow moonstow.Engine
---@param given moonstow.SlotsOptions
---@return moonstow.SlotFolder
function Folder.new(dir, stow, given)
  return setmetatable({
    dir = dir,
    stow = stow,
    files = stow.files,
    limits = stow.limits,
    key = given.key,
    accept_plain = given.accept_plain,
    import = given.import,
  }, Folder)
end

---@return moonstow.Ledger
function Folder:ledger()
  return Ledger.of(self.files, self.dir)
end

---@param file string
---@return string
function Folder:path(file)
  return self.dir .. (self.dir:sub(-1) == "/" and "" or "/") .. file
end

---@param file string
---@param verify? boolean
---@return moonstow.EnvelopeOptions
function Folder:options(file, verify)
  return {
    source = self:path(file),
    limits = self.limits,
    key = self.key,
    accept_plain = self.accept_plain,
    verify = verify,
  }
end

---@return string[]? names, string? message, moonstow.Details? details
function Folder:names()
  local names, message, details = self.files.list(self.dir)
  if details and details.code == "FileNotFound" then
    return {}
  end
  return names, message, details
end

---@return string[]? slots, string? message, moonstow.Details? details
function Folder:slots()
  local names, message, details = self:names()
  if not names then
    return nil, message, details
  end
  local slots = {}
  for _, name in ipairs(names) do
    local slot = slot_names.slot_of(name)
    if slot and self.files.kind(self:path(name)) ~= "directory" then
      slots[#slots + 1] = slot
    end
  end
  return tables.sorted(slots)
end

---@param file string
---@return string? bytes, string? message, moonstow.Details? details
function Folder:read(file)
  return self.files.read(self:path(file), self.limits.bytes)
end

-- Describes a file with one of `envelope`'s two functions, and verifies it. A file that is for
-- `import` to read is only called "imported" here, with its bytes as `text`.
---@param describe function
---@param options moonstow.EnvelopeOptions
---@param bytes string? With the message and details, the results of `Folder:read`.
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function Folder:describe(describe, options, bytes, message, details)
  if bytes then
    bytes, message, details = envelope.unwrap(bytes, options)
  end
  if not bytes then
    return nil, message, details
  end
  local described
  described, message, details = describe(bytes, options)
  local is_save = described and described.state ~= "plain"
  if self.import and not is_save and native.is_foreign(bytes) then
    return { state = "imported", text = bytes, version = 0, compressed = false, encrypted = false }
  elseif not described then
    return nil, message, details
  end
  return envelope.verify(described, options)
end

-- Reads little more than what precedes the data, if the file system can.
---@param file string
---@param options moonstow.EnvelopeOptions
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function Folder:read_head(file, options)
  local count = HEAD_BYTES
  while self.files.read_start and count < self.limits.bytes do
    local bytes = self.files.read_start(options.source, count)
    local described = bytes and envelope.describe_head(bytes, options)
    if described and described.state == "unread" then
      return described
    elseif not bytes or #bytes < count then
      break
    end
    count = count * 4
  end
  return self:describe(envelope.describe_head, options, self:read(file))
end

-- The same, with its labels open.
---@param file string
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function Folder:head(file)
  local options = self:options(file, false)
  local head, message, details = self:read_head(file, options)
  if not head then
    return nil, message, details
  end
  return envelope.need_labels(head, options)
end

-- A short key is stretched, which is slow. So a folder's saves share a salt, and a load menu
-- stretches the key once.
---@return string? salt, string? message, moonstow.Details? details
function Folder:choose_salt()
  if self.salt or not self.key or #self.key >= SHORTEST_UNSTRETCHED_KEY then
    return self.salt
  end
  for _, slot in ipairs(self:slots() or tables.NONE) do
    local file = slot_names.file(slot)
    local head = self:read_head(file, { source = self:path(file), verify = false })
    self.salt = head and head.salt and head.salt:match('^"[%w+/]+"$')
    if self.salt then
      return self.salt
    end
  end
  local random, message, details = native.random_bytes(SALT_BYTES)
  spare_salt = spare_salt or random and ('"%s"'):format(base64.encode(random))
  self.salt = spare_salt
  return self.salt, message, not self.salt and details or nil
end

---@class moonstow.OpenedSave
---@field envelope moonstow.Envelope
---@field payload moonstow.Payload
---@field source string
---@field standing? moonstow.Standing If the worker has found it.
---@field backup? string Its name, if it stands in for the slot's own file.
---@field warnings? string[]

---@param file string
---@param verify? boolean
---@param ledger? moonstow.Ledger To note what was read in.
---@param opening? userdata From `start_opening`, once the worker is done with it.
---@return moonstow.OpenedSave? save, string? message, moonstow.Details? details
function Folder:open(file, verify, ledger, opening)
  local options, opened = self:options(file, verify), tables.NONE
  if opening then
    opened = native.opened(opening, envelope.request_of(options))
    options.opened, opened.opening = opened, opening
  end
  local bytes, err, why = opened.bytes, nil, nil
  if not bytes then
    bytes, err, why = self:read(file)
  end
  if ledger and (bytes or why and why.code == "FileNotFound") then
    ledger:note_read(file, bytes or "")
  end
  local described, message, details = self:describe(envelope.describe, options, bytes, err, why)
  if not described then
    return nil, message, details
  elseif described.state == "imported" then
    return import(self.stow, self.import, described, options.source)
  end
  local payload
  payload, message, details = envelope.payload(described, options)
  if not payload then
    return nil, message, details
  end
  return {
    envelope = described,
    payload = payload,
    source = options.source,
    standing = opened.standing,
  }
end

-- Only this thread may call a host's functions, so it reads such a file itself.
---@param file string
---@return userdata opening
function Folder:start_opening(file)
  local request = envelope.request_of(self:options(file)) ---@type any
  if self.files.hosted then
    request.data = self:read(file)
  else
    request.dir = native.absolute_path(self.dir) or self.dir
    request.path = request.dir .. "/" .. file
  end
  return store.start_opening(request)
end

-- The newest backup that is intact, which takes no key to tell. The message and details are those
-- of a newer one that could not be read, and so may be intact too.
---@param file string
---@return string? bytes, string? message, moonstow.Details? details
function Folder:intact_backup(file)
  local names, message, details = self:names()
  for _, backup in ipairs(slot_names.backups(file, names or {})) do
    local bytes, err, why = self:read(backup)
    local described
    described, err, why = self:describe(envelope.describe, self:options(backup), bytes, err, why)
    if described and (described.state ~= "imported" or self:open(backup)) then
      return bytes, message, details
    elseif why and why.code ~= "Corrupt" then
      message, details = err, why
    end
  end
  return nil, message, details
end

---@param file string
---@param reason string
---@return moonstow.OpenedSave?
function Folder:open_backup(file, reason)
  for _, backup in ipairs(slot_names.backups(file, self:names() or {})) do
    local save = self:open(backup)
    if save then
      save.backup = backup
      save.warnings = { ("loaded the backup %s, because %s"):format(save.source, reason) }
      return save
    end
  end
  return nil
end

---@param file string
---@param options { recover: boolean?, verify: boolean? }
---@param opening? userdata
---@return moonstow.OpenedSave? save, string? message, moonstow.Details? details
function Folder:open_or_recover(file, options, opening)
  local ledger = self:ledger()
  local save, message, details = self:open(file, options.verify, ledger, opening)
  if not details then
    return save
  elseif details.code ~= "Corrupt" and details.code ~= "FileNotFound" then
    ledger:note_loss(file, file)
  end
  if options.recover and DAMAGE[details.code] then
    save = self:open_backup(file, tostring(message))
  end
  if save then
    return save
  end
  details.backup_available = self:intact_backup(file) ~= nil
  return nil, message, details
end

-- Completes a request to replace a slot's file, so that what would be lost is set aside first.
---@param request moonstow.native.TaskRequest
---@return fun() on_durable
function Folder:protect(request)
  local ledger = self:ledger()
  if ledger:loss(request.name) then
    store.settle(request.name) -- a save that is under way may be setting it aside
  end
  local loss, forget = ledger:loss(request.name)
  request.sighting, request.key, request.accept_plain =
    ledger:sighting(request.name), self.key, self.accept_plain
  tables.assign(request, loss)
  return forget
end

---@param file string
---@param version integer The game's.
---@return true? ok, (string|moonstow.Report)? message_or_report, moonstow.Details? details
function Folder:restore(file, version)
  local backup, message, details = self:intact_backup(file)
  if message then
    return nil, message, details
  elseif not backup then
    return errors.fail("FileNotFound", "%s has no intact backup", self:path(file))
  end
  local request =
    { kind = "restore", dir = self.dir, name = file, data = backup, version = version }
  local on_durable = self:protect(request)
  local ok, notices, why = store.run(self.files, request)
  if not ok then
    return nil, notices, why
  end
  on_durable()
  return store.success(notices)
end

-- The slot goes last, so that an interrupted delete never leaves only an older save.
---@param file string
---@return true? ok, string? message, moonstow.Details? details
function Folder:delete(file)
  local names, message, details = self:names()
  if not names then
    return nil, message, details
  end
  local doomed = slot_names.backups(file, names)
  for _, name in ipairs(slot_names.set_aside(file, names)) do
    doomed[#doomed + 1] = name
  end
  local _, forget_loss = self:ledger():loss(file)
  local kind, err, why = self.files.kind(self:path(file))
  if err then
    return nil, err, why
  elseif #doomed == 0 and not kind then
    return errors.fail("FileNotFound", "cannot delete %s: there is no such save", self:path(file))
  end
  doomed[#doomed + 1] = file
  for _, name in ipairs(doomed) do
    local request = { kind = "remove", dir = self.dir, name = name }
    message, details = select(2, store.run(self.files, request))
    if message then
      return nil, message, details
    end
  end
  forget_loss()
  self:ledger():note_read(file, "")
  return true
end

return Folder
