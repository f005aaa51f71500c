-- Finds and reads scripts, and tells which of them changed.
local native = require "moonstow.native"
local script_error = require "moonstow.declare.script_error"
local tables = require "moonstow.base.tables"

-- A script or folder that the user named, or the stock converters.
---@class moonstow.Root
---@field path? string Nil for the embedded scripts.
---@field sequence integer When it was added, counted together with calls of `register`.
---@field stock? boolean
---@field sandbox? moonstow.SandboxOptions Present if it is a module that the game does not trust.

-- What a root held at one moment.
---@class moonstow.Listing
---@field root moonstow.Root
---@field paths string[] In load order.
---@field texts table<string, string>
---@field unreadable? any What reading a sandboxed module raised.

local sources = {}

-- Of all the scripts of one root.
local MAX_BYTES = 64 * 1024 * 1024

local function add(listing, path, text)
  listing.paths[#listing.paths + 1] = path
  listing.texts[path] = text
end

local function unreadable(path, message)
  script_error.raise({ role = "script", name = path }, "cannot be read: %s", tostring(message))
end

-- Hidden files, and the backups and locks that editors leave.
local function is_ignored(name)
  return name:find("^[.#]") or name:sub(-1) == "~"
end

-- A file system that fails to answer must not make scripts look deleted.
local function kind_of(files, path)
  local kind, message = files.kind(path)
  if message then
    unreadable(path, message)
  end
  return kind
end

local function entry_kind(scan, path)
  if scan.files.hosted or path:sub(-4) == ".lua" then
    return kind_of(scan.files, path)
  end
  return (scan.files.kind(path)) -- the OS fails for a link to itself, which holds no scripts
end

local function confine(scan, path)
  local root, leaves = scan.listing.root, scan.files.leaves
  local is_in_mod = root.sandbox and path:sub(1, #root.path + 1) == root.path .. "/"
  if is_in_mod and leaves and leaves(root.path, path) then
    unreadable(path, "it is a link that leads out of the module's folder")
  end
end

local function read_script(scan, path)
  confine(scan, path)
  local text, message, details = scan.files.read(path, MAX_BYTES - scan.bytes)
  if text then
    add(scan.listing, path, text)
    scan.bytes = scan.bytes + #text
  elseif details and details.code == "LimitExceeded" and not message:find("memory$") then
    local refusal = "cannot be read: a folder's scripts take at most 64 MiB in all"
    script_error.raise_coded("LimitExceeded", { role = "script", name = path }, refusal)
  elseif kind_of(scan.files, path) == "file" then -- else it went away after it was listed
    unreadable(path, message)
  end
end

-- File systems need not tell links apart. A folder is its own ancestor if it has the same entries
-- and the way from one to the other can be followed again and again.
local function is_loop(files, folder)
  local ancestor = folder.parent
  while ancestor do
    local way = folder.path:sub(#ancestor.path + 1)
    if ancestor.entries == folder.entries and files.kind(folder.path .. way:rep(3)) then
      return true
    end
    ancestor = ancestor.parent
  end
  return false
end

local function read_folder(scan, path, parent)
  local names, message = scan.files.list(path)
  if not names then
    unreadable(path, message)
  end
  local folder = { path = path, parent = parent, entries = table.concat(names, "/") }
  if is_loop(scan.files, folder) then
    return
  end
  for _, name in ipairs(names) do
    local child = path .. "/" .. name
    local is_known = scan.known[child]
    local kind = not (is_known or is_ignored(name)) and entry_kind(scan, child)
    if kind == "directory" then
      confine(scan, child)
      read_folder(scan, child, folder)
    elseif is_known or kind == "file" and name:sub(-4) == ".lua" then
      read_script(scan, child)
    end
  end
end

local function read_single(scan, path)
  local declaration = path:gsub("[^/\\]*$", "", 1) .. "module.lua"
  if declaration ~= path and kind_of(scan.files, declaration) == "file" then
    read_script(scan, declaration)
  end
  read_script(scan, path)
end

-- A root that has gone holds no scripts, as if each had been deleted.
local function read_root(files, root, previous)
  local listing = { root = root, paths = {}, texts = {} }
  local scan =
    { files = files, listing = listing, known = previous and previous.texts or {}, bytes = 0 }
  local kind = kind_of(files, root.path)
  if kind == "directory" then
    read_folder(scan, root.path)
  elseif root.stock then
    unreadable(root.path, "it is not a folder")
  elseif kind == "file" then
    read_single(scan, root.path)
  end
  return listing
end

-- Being unreadable counts as an edit, for which that module alone is rejected.
local function read_mod(files, root, previous)
  local succeeded, result = pcall(read_root, files, root, previous)
  if succeeded then
    return result
  end
  local texts = { [root.path] = tostring(result) }
  return { root = root, paths = { root.path }, texts = texts, unreadable = result }
end

local function read_embedded(root)
  local texts = native.embedded("converters/")
  return { root = root, paths = tables.sorted_keys(texts), texts = texts }
end

---@param files moonstow.Files
---@param roots moonstow.Root[]
---@param previous moonstow.Listing[]
---@return moonstow.Listing[]
function sources.read(files, roots, previous)
  local listings = {}
  for i, root in ipairs(roots) do
    listings[i] = root.path and (root.sandbox and read_mod or read_root)(files, root, previous[i])
      or previous[i]
      or read_embedded(root)
  end
  return listings
end

local function as_folder(path)
  local steps = { path:match("^[/\\]") and "" or "." }
  for step in path:gmatch("[^/\\]+") do
    steps[#steps + 1] = step ~= "." and step or nil
  end
  return table.concat(steps, "/") .. "/"
end

-- Whether one root lies in the other, going by their paths.
---@param a moonstow.Root
---@param b moonstow.Root
---@return boolean
function sources.overlap(a, b)
  if not (a.path and b.path) then
    return false
  end
  local first, second = as_folder(a.path), as_folder(b.path)
  return first:sub(1, #second) == second:sub(1, #first)
end

local function note_differences(changed, listings, others)
  for i, listing in ipairs(listings) do
    local other = others[i] and others[i].texts or {}
    if other ~= listing.texts then
      for path, text in pairs(listing.texts) do
        changed[path] = other[path] ~= text or changed[path] or nil
      end
    end
  end
end

-- The scripts that were edited, added or deleted, in name order.
---@param before moonstow.Listing[]
---@param after moonstow.Listing[]
---@return string[]
function sources.changes(before, after)
  local changed = {}
  note_differences(changed, before, after)
  note_differences(changed, after, before)
  return tables.sorted_keys(changed)
end

return sources
