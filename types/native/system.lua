---@meta

---@class moonstow.native
---@field separators string The characters that end a folder's name in a path.
local native = {}

---@param path string
---@param max_bytes? number A larger file is refused unread.
---@return string? bytes, string? message, moonstow.Details? details
function native.read_file(path, max_bytes) end

---@param path string
---@param count integer
---@return string? bytes, string? message, moonstow.Details? details
function native.read_file_start(path, count) end

---@param path string
---@return string[]? names, string? message, moonstow.Details? details
function native.list_folder(path) end

---@param path string
---@return "file"|"directory"|nil kind, string? message, moonstow.Details? details
function native.file_kind(path) end

---@param path string
---@param resolves? boolean Gives one spelling for all the paths to a folder.
---@return string? absolute, string? message, moonstow.Details? details
function native.absolute_path(path, resolves) end

---@return number seconds Monotonic.
function native.clock() end

---@param milliseconds integer
function native.sleep(milliseconds) end

---@param stream 1|2 Standard output or error.
---@return boolean
function native.is_terminal(stream) end

---@param count integer
---@return string? bytes, string? message, moonstow.Details? details
function native.random_bytes(count) end

---@param path string
---@return moonstow.FileFacts? facts, string? message, moonstow.Details? details
function native.file_facts(path) end
