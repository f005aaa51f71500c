-- Describes, opens and reseals the bytes of a save file. It needs no engine and no slot.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"

---@alias moonstow.EnvelopeState
---| "intact" The checksum matches.
---| "altered" It does not.
---| "unsealed" There is none.
---| "unread" It was not tested.
---| "plain" The file is JSON with no envelope, and so of version 0.
---| "imported" So is one that the game's `import` reads; `text` is then its bytes.

-- Offsets count from 0.
---@class moonstow.Envelope
---@field state moonstow.EnvelopeState
---@field text string The file in UTF-8.
---@field format? integer
---@field version integer
---@field type? string
---@field compressed boolean
---@field encrypted boolean
---@field salt? string With its quotes.
---@field locked? boolean There is no key that opens its labels, or the file that it wraps.
---@field signed? boolean
---@field labels? string The object with "meta" and "uses": `text`, unless they are encrypted.
---@field meta_from? integer Where in `labels` the value of "meta" starts.
---@field uses_from? integer
---@field data_from? integer
---@field data_size? integer

---@class moonstow.EnvelopeOptions
---@field source string The file's name, for messages.
---@field limits? { bytes: number, depth: number }
---@field key? string
---@field verify? boolean False admits a wrong or missing checksum.
---@field accept_plain? boolean Admits a plain file, and an unencrypted one under a key.
---@field opened? moonstow.Opened What the worker has done already.
---@field any_file? boolean It comes from no slot, so with no envelope it need not be a save.

local envelope = {}

-- For the calls on this thread. The worker has its own.
envelope.key_cache = native.key_cache()

local RESEAL = "; after an edit by hand, `moonstow seal` makes the file valid again"

---@type table<moonstow.EnvelopeState, string>
local DAMAGE = {
  altered = "the checksum does not match, so the save is damaged or was edited" .. RESEAL,
  unsealed = "the checksum is missing, so the save is damaged or was edited" .. RESEAL,
}

local function refuse(code, options, err)
  return errors.fail(code, "%s (%s)", err, options.source)
end

-- Adds the place to a failure of the core. A file that is not JSON is Corrupt.
local function placed(options, result, message, details)
  if result then
    return result
  end
  local place = details.line and (":%d:%d"):format(details.line, details.column) or ""
  if details.code == "ParseError" then
    local is_save = not (options.any_file and details.no_envelope)
    message = (is_save and "the save is damaged: " or "the file is not valid JSON: ") .. message
    details.code = "Corrupt"
  end
  details.no_envelope = nil
  return nil, ("%s (%s%s)"):format(message, options.source, place), details
end

---@param options moonstow.EnvelopeOptions
---@return moonstow.native.EnvelopeRequest
local function request_of(options)
  local limits = options.limits or {}
  return {
    key = options.key,
    key_cache = envelope.key_cache,
    verifies = options.verify ~= false and not options.any_file,
    max_bytes = limits.bytes,
    max_depth = limits.depth,
  }
end

envelope.request_of = request_of

-- The file that these bytes wrap, if they do and the key opens them; or else the same bytes.
---@param bytes string
---@param options moonstow.EnvelopeOptions
---@return string? bytes, string? message, moonstow.Details? details
function envelope.unwrap(bytes, options)
  if options.opened and options.opened.envelope then
    return bytes
  end
  return placed(options, native.unwrap_envelope(bytes, request_of(options)))
end

-- Needs a key only for the labels. A wrong checksum is a `state`, not a failure.
---@param bytes string
---@param options moonstow.EnvelopeOptions
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function envelope.describe(bytes, options)
  if options.opened and options.opened.envelope then
    return options.opened.envelope
  end
  return placed(options, native.describe_envelope(bytes, request_of(options)))
end

-- As `describe`, but a file's start is enough if it reaches the data: `state` is then "unread".
---@param bytes string
---@param options moonstow.EnvelopeOptions
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function envelope.describe_head(bytes, options)
  local request = request_of(options)
  request.head_only = true
  return placed(options, native.describe_envelope(bytes, request))
end

-- Fails with Corrupt if the file is damaged, as far as that can be told without a key.
---@param described moonstow.Envelope
---@param options moonstow.EnvelopeOptions
---@return moonstow.Envelope? described, string? message, moonstow.Details? details
function envelope.verify(described, options)
  if described.state == "plain" and not options.accept_plain then
    return refuse("Corrupt", options, "this is not a moonstow save; accept_plain reads plain JSON")
  elseif DAMAGE[described.state] and options.verify ~= false then
    return refuse("Corrupt", options, DAMAGE[described.state])
  end
  return described
end

local function unpack_data(described, options)
  if options.opened and options.opened.unpacked then
    return options.opened.unpacked
  end
  local json, message, details = native.unpack_envelope(described.text, request_of(options))
  if details and details.code == "DecryptFailed" and options.key and DAMAGE[described.state] then
    return refuse("Corrupt", options, "the save neither decrypts nor matches its checksum")
  end
  return placed(options, json, message, details)
end

-- JSON text, and the offset of the saved value within it.
---@class moonstow.Payload
---@field text string
---@field from? integer Absent if the value is the whole text.
---@field opening? userdata It may have the text's tape.

-- Decrypts and inflates the data of a file that has been verified.
---@param described moonstow.Envelope
---@param options moonstow.EnvelopeOptions
---@return moonstow.Payload? payload, string? message, moonstow.Details? details
function envelope.payload(described, options)
  local opening = options.opened and options.opened.envelope and options.opened.opening
  if options.key and not described.encrypted and not options.accept_plain then
    local err = "a key is set, and the save is not encrypted; accept_plain admits it"
    return refuse("DecryptFailed", options, err)
  elseif not described.compressed and not described.encrypted then
    return { text = described.text, from = described.data_from, opening = opening }
  end
  local json, message, details = unpack_data(described, options)
  return json and { text = json, opening = opening }, message, details
end

-- Fails if the labels are out of reach.
---@param described moonstow.Envelope
---@param options moonstow.EnvelopeOptions
---@return moonstow.Envelope? described, string? message, moonstow.Details? details
function envelope.need_labels(described, options)
  if not described.locked then
    return described
  end
  local err = options.key and "the key is wrong, or the save is damaged or was edited"
  return refuse("DecryptFailed", options, err or "the save is encrypted, and no key was given")
end

---@param described moonstow.Envelope One that has meta.
---@return moonstow.Payload
function envelope.meta(described)
  return { text = described.labels, from = described.meta_from }
end

-- What the keys of a folder say of a save. src/core/signature.h has the meanings.
---@alias moonstow.Standing "signed"|"earlier"|"unsigned"|"mismatch"|"damaged key"

---@param save moonstow.OpenedSave
---@param dir string
---@param files moonstow.Files
---@param key? string
---@return moonstow.Standing? standing, string? message, moonstow.Details? details
function envelope.standing(save, dir, files, key)
  if save.standing then
    return save.standing
  end
  local options = { source = save.source, key = key }
  local request = request_of(options)
  request.dir, request.unpacked = dir, not save.payload.from and save.payload.text or nil
  return placed(options, native.standing_of(save.envelope.text, request, files.hosted and files))
end

-- The file with the right checksum, in UTF-8, and indented if it was. Needs no key, but cannot make
-- an edit to an encrypted save decrypt.
---@param bytes string
---@param options moonstow.EnvelopeOptions
---@return string? bytes, string? message, moonstow.Details? details
function envelope.reseal(bytes, options)
  return placed(options, native.reseal_envelope(bytes, request_of(options)))
end

return envelope
