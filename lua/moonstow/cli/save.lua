-- Reads the files that the command is given: saves, plain JSON and keys.
local envelope = require "moonstow.slots.envelope"
local errors = require "moonstow.cli.errors"
local files = require("moonstow.base.files").new()
local moonstow = require "moonstow.init"
local runner = require "moonstow.base.runner"
local transfer = require "moonstow.transfer"

local check = errors.check
local stow = moonstow.new()
local json_runner = runner.new(stow.limits)

local CHUNK_BYTES = 1048576
local ENOENT = 2

---@class moonstow.cli.Save
---@field bytes string
---@field envelope moonstow.Envelope
---@field options moonstow.EnvelopeOptions
---@field damage? moonstow.cli.Error A wrong or missing checksum, which need not stop a reader.
local Save = {}
Save.__index = Save

local function without_bom(text)
  return text:sub(1, 3) == "\239\187\191" and text:sub(4) or text
end

---@return string
local function read_stream(stream, name)
  local chunks, size = {}, 0
  while size <= stow.limits.bytes do
    local chunk, reason = stream:read(CHUNK_BYTES)
    if reason then
      errors.raise("IoError", "cannot read %s: %s", name, reason)
    elseif not chunk then
      return table.concat(chunks)
    end
    chunks[#chunks + 1], size = chunk, size + #chunk
  end
  error(errors.new("LimitExceeded", ("%s is larger than %d bytes"):format(name, stow.limits.bytes)))
end

local input_is_spent = false

local function read_input()
  if input_is_spent then
    errors.raise("InvalidArgument", "standard input can be read only once")
  end
  input_is_spent = true
  return read_stream(io.stdin, "standard input")
end

-- The library reads only regular files, but a shell's `<(...)` names a pipe.
local function read(path)
  if path == "-" then
    return read_input()
  elseif files.kind(path) == "directory" then
    errors.raise("InvalidArgument", "expected a file, found the folder %s", path)
  end
  local file, reason, number = io.open(path, "rb")
  if not file then
    error(errors.new(number == ENOENT and "FileNotFound" or "IoError", "cannot read " .. reason))
  end
  local bytes = read_stream(file, path)
  file:close()
  return bytes
end

-- Editors end a file with a line break, which is no part of the key.
---@param key_file? string
---@return string? key
function Save.key(key_file)
  if not key_file then
    local key = os.getenv("MOONSTOW_KEY")
    return key ~= "" and key or nil
  end
  local key = without_bom(read(key_file)):gsub("\r?\n$", "")
  if key == "" then
    errors.raise("InvalidArgument", "the key file %s is empty", key_file)
  end
  return key
end

local function from_bytes(bytes, options)
  local described = check(envelope.describe(check(envelope.unwrap(bytes, options)), options))
  local damage = errors.of(envelope.verify(described, options))
  return setmetatable(
    { bytes = bytes, envelope = described, options = options, damage = damage },
    Save
  )
end

---@param path string
---@param key? string
---@return moonstow.cli.Save
function Save.open(path, key)
  local source = path == "-" and "standard input" or path
  local options = { source = source, key = key, accept_plain = true, any_file = true }
  return from_bytes(read(path), options)
end

-- Whether the data is out of reach for lack of a key.
---@return boolean
function Save:is_locked()
  return self.envelope.encrypted and not self.options.key
end

-- Raises if the file is plain JSON.
function Save:require_envelope()
  if self.envelope.state == "plain" then
    errors.raise("Corrupt", "this is plain JSON, not a moonstow save (%s)", self.options.source)
  end
end

---@return moonstow.Payload
function Save:payload()
  if self:is_locked() then
    local format = "the save is encrypted; set MOONSTOW_KEY or give --key-file (%s)"
    errors.raise("DecryptFailed", format, self.options.source)
  end
  return check(envelope.payload(self.envelope, self.options))
end

local function decode(text, source)
  return check(runner.read_json(json_runner, text, false, source))
end

-- The data as it is stored, with its markers, and its JSON text.
---@return any data, string text
function Save:data()
  local payload = self:payload()
  local from, text = payload.from, payload.text
  text = from and text:sub(from + 1, from + self.envelope.data_size) or without_bom(text)
  return decode(text, "the data of " .. self.options.source), text
end

---@return any meta
function Save:meta()
  return self.envelope.meta_from and decode(self.envelope.labels, self.options.source).meta
end

-- Raises unless the data decrypts, inflates and parses, and its markers make sense.
function Save:check_data()
  local payload = self:payload()
  local place = { from = payload.from, source = self.options.source }
  local _, message, details = transfer.to_data(stow, payload.text, place)
  if details then
    check(nil, message, details)
  end
end

return Save
