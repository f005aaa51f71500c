---@meta

---@class moonstow.native
---@field has_crypto boolean
local native = {}

---@class moonstow.native.EnvelopeRequest
---@field head_only? boolean Stop at the data, leaving the checksum untested.
---@field key? string
---@field verifies? boolean A file with a wrong checksum will be refused.
---@field key_cache userdata
---@field dir? string For `standing_of`.
---@field unpacked? string The same: the data, if it is compressed or encrypted.
---@field max_bytes? number
---@field max_depth? number

-- The details of a failure have `no_envelope` if the file does not even start like a save.
---@param bytes string
---@param request moonstow.native.EnvelopeRequest
---@return moonstow.Envelope? envelope, string? message, moonstow.Details? details
function native.describe_envelope(bytes, request) end

---@param bytes string A file whose data is compressed or encrypted.
---@param request moonstow.native.EnvelopeRequest
---@return string? json, string? message, moonstow.Details? details
function native.unpack_envelope(bytes, request) end

---@param bytes string
---@param request moonstow.native.EnvelopeRequest
---@return string? bytes, string? message, moonstow.Details? details
function native.reseal_envelope(bytes, request) end

-- The bytes of an unsigned save. The request has the envelope's members of a TaskRequest.
---@param data string Compact JSON.
---@param request table
---@return string? bytes, string? message, moonstow.Details? details
function native.seal_envelope(data, request) end

---@param bytes string
---@param request moonstow.native.EnvelopeRequest
---@return string? bytes, string? message, moonstow.Details? details
function native.unwrap_envelope(bytes, request) end

---@param bytes string
---@param request moonstow.native.EnvelopeRequest
---@param hosted_files? moonstow.Files|false
---@return moonstow.Standing? standing, string? message, moonstow.Details? details
function native.standing_of(bytes, request, hosted_files) end

-- Holds the keys that one thread has stretched.
---@return userdata
function native.key_cache() end

---@class moonstow.native.Powers
---@field marker? string One that always calls for a signature.
---@field names table<string, boolean> By marker, space and name: whether it is more than a class.
---@field format integer The latest among all the text's markers.

-- Nothing if the text plainly has no such markers.
---@param text string
---@param from? integer
---@param opening? userdata It may have the text's tape.
---@return moonstow.native.Powers? powers, string? message, moonstow.Details? details
function native.powers_of(text, from, opening) end

-- Has the worker open the file at `path`, or the bytes in `data`.
---@param request moonstow.native.EnvelopeRequest|{ path: string?, dir: string?, data: string? }
---@return userdata opening
function native.start_opening(request) end

---@param opening userdata
---@param waits boolean
---@return boolean
function native.is_opened(opening, waits) end

-- Each member is there only if the worker got that far.
---@class moonstow.Opened
---@field opening userdata
---@field bytes? string
---@field envelope? moonstow.Envelope
---@field unpacked? string
---@field standing? moonstow.Standing

---@param opening userdata
---@param request moonstow.native.EnvelopeRequest
---@return moonstow.Opened
function native.opened(opening, request) end

-- What a slot was seen to hold. With no bytes, that is not known.
---@param bytes? string
---@return userdata
function native.sighting(bytes) end

---@param bytes string
---@return boolean
function native.is_utf8(bytes) end

-- Whether something other than moonstow wrote the file.
---@param bytes string
---@return boolean? foreign, string? message, moonstow.Details? details
function native.is_foreign(bytes) end

-- "save" puts `data` in an envelope, "restore" puts it in a slot as it is, and "replace" in
-- any file.
---@class moonstow.native.TaskRequest
---@field kind "save"|"restore"|"replace"|"remove"
---@field dir string
---@field name string
---@field data? string
---@field backups? integer
---@field accept_plain? boolean
---@field sighting? userdata Of the slot, which the task brings up to date.
---@field lossy? boolean
---@field lossy_backup? string
---@field version? integer
---@field type? string
---@field meta? string Compact JSON.
---@field key? string
---@field key_cache? userdata
---@field salt? string
---@field is_nested? boolean It was started from within a host's function.
---@field signs? boolean
---@field failure? string It is not to be run, as it has failed already.
---@field compress? boolean
---@field pretty? boolean
---@field max_bytes? number

---@param request moonstow.native.TaskRequest
---@param hosted_files? moonstow.Files
---@return true? ok, any notices_or_message, moonstow.Details? details
function native.run_task(request, hosted_files) end

-- The request must not change until the task is finished.
---@param request moonstow.native.TaskRequest
---@return userdata handle
function native.start_task(request) end

---@param handle userdata
---@param wait boolean
---@return boolean? ok False while the task is under way.
---@return any notices_or_message, moonstow.Details? details
function native.finish_task(handle, wait) end

-- Notes that the game has been told of a task's failure, which the exit would otherwise report.
---@param handle userdata Of a task that is done.
function native.release_task(handle) end
