-- Which names a slot may have, and what its files are called.
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local slot_names = {}

local MAX_BYTES = 200 -- leaves room for the suffixes within the usual 255

local DEVICES = { con = true, prn = true, aux = true, nul = true }
DEVICES["conin$"], DEVICES["conout$"] = true, true
for digit in ("0123456789¹²³"):gmatch("\194?.") do
  DEVICES["com" .. digit], DEVICES["lpt" .. digit] = true, true
end

-- How the files of a folder's keys start, as src/core/signature.c spells it.
local KEY_FILE = "^moonstow%-key%-"
slot_names.KEY_FILE = KEY_FILE

-- Whether Windows takes a file of this name for a device.
---@param name string
---@return boolean
function slot_names.is_device(name)
  return DEVICES[name:match("^[^.]*"):gsub(" +$", ""):lower()] == true
end

-- Why `slot` is not a bare file name on every OS, or nil if it is one.
---@param slot any
---@return string? err
function slot_names.error_in(slot)
  if type(slot) ~= "string" then
    return "expected a slot's name, found " .. type(slot)
  elseif slot == "" or #slot > MAX_BYTES then
    return ("a slot's name takes 1 to %d bytes, and this one has %d"):format(MAX_BYTES, #slot)
  elseif not native.is_utf8(slot) then
    return "a slot's name must be UTF-8"
  elseif slot:find("[\1-\31\127]") or slot:find("\0", 1, true) or slot:find("\194[\128-\159]") then
    return "a slot's name cannot hold a control character"
  end
  local forbidden = slot:match('[<>:"/\\|?*]')
  if forbidden then
    return ("the slot name '%s' cannot hold '%s'"):format(slot, forbidden)
  elseif slot:find("[. ]$") then
    return ("the slot name '%s' cannot end with a dot or a space"):format(slot)
  elseif slot_names.is_device(slot) then
    return ("the slot name '%s' is that of a device on Windows"):format(slot)
  elseif slot:find("^%._") then
    return ("the slot name '%s' cannot start with '._', as macOS's own files do"):format(slot)
  elseif slot:lower():find(KEY_FILE) then
    return ("the slot name '%s' is kept for the folder's keys"):format(slot)
  end
  return nil
end

---@param slot string
---@return string
function slot_names.file(slot)
  return slot .. ".save"
end

-- The slot that a file holds, if any.
---@param file string
---@return string? slot
function slot_names.slot_of(file)
  local slot = file:match("^(.*)%.save$")
  return not slot_names.error_in(slot) and slot or nil
end

-- The backups of `file` among `names`, newest first.
---@param file string
---@param names string[]
---@return string[]
function slot_names.backups(file, names)
  local found, generations = {}, {}
  for _, name in ipairs(names) do
    local owner, generation = name:match("^(.*)%.bak([1-9]%d*)$")
    if owner == file then
      found[#found + 1], generations[name] = name, tonumber(generation)
    end
  end
  table.sort(found, function(a, b)
    return generations[a] < generations[b]
  end)
  return found
end

-- Why a file was set aside, as src/core/store.c spells it.
local REASONS = tables.set { "foreign", "newer", "older", "damaged", "locked", "lossy", "changed" }

-- Those of `names` that were set aside from `file`.
---@param file string
---@param names string[]
---@return string[]
function slot_names.set_aside(file, names)
  local found = {}
  for _, name in ipairs(names) do
    local owner, reason = name:match("^(.*)%.(%l+)[1-9]$")
    if owner == file and REASONS[reason] then
      found[#found + 1] = name
    end
  end
  return found
end

return slot_names
