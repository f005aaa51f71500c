-- What the Lua state knows of each slot: a game may load and save through different objects.
local native = require "moonstow.native"
local slot_names = require "moonstow.slots.names"
local tables = require "moonstow.base.tables"

-- A file that a load did not read in full, which the next change to its slot sets aside. Its
-- members are those of a task's request.
---@class moonstow.Loss
---@field lossy? boolean It is the slot's own file.
---@field lossy_backup? string The name of a backup that was loaded in its place.

-- That of one folder, by the names of its files.
---@class moonstow.Ledger
---@field losses table<string, moonstow.Loss>
---@field sightings table<string, userdata> The worker writes to these, so a read replaces one.
---@field listed? table<string, true> The slots of the first listing.
---@field untold moonstow.Pending[] The background saves that have failed with nobody told.
local Ledger = {}
Ledger.__index = Ledger

---@type table<string, moonstow.Ledger>
local on_system = {}
---@type table<moonstow.HostFiles, table<string, moonstow.Ledger>>
local on_hosts = tables.weak_keyed()

---@param files moonstow.Files
---@param dir string
---@return moonstow.Ledger
function Ledger.of(files, dir)
  local by_path = on_system
  if files.hosted then
    by_path = on_hosts[files.hosted] or {}
    on_hosts[files.hosted] = by_path
  end
  local path = files.hosted and dir:gsub("/$", "") or native.absolute_path(dir, true) or dir
  by_path[path] = by_path[path]
    or setmetatable({ losses = {}, sightings = {}, untold = {} }, Ledger)
  return by_path[path]
end

---@param file string The slot's.
---@param loaded string That file, or one of its backups.
---@return fun() retract
function Ledger:note_loss(file, loaded)
  local earlier = self.losses[file]
  self.losses[file] = {
    lossy = loaded == file or earlier and earlier.lossy,
    lossy_backup = loaded ~= file and loaded or earlier and earlier.lossy_backup,
  }
  return function()
    self.losses[file] = earlier
  end
end

-- The slot's loss, if it has one, and what to call once the slot has changed.
---@param file string
---@return moonstow.Loss? loss, fun() forget
function Ledger:loss(file)
  local loss = self.losses[file]
  return loss,
    function()
      if loss and self.losses[file] == loss then
        self.losses[file] = nil
      end
    end
end

---@param file string
---@param bytes string Empty if there is no such file.
function Ledger:note_read(file, bytes)
  self.sightings[file] = native.sighting(bytes)
end

-- A file that turns up after the game was told of its absence is as unknown as one that changes.
---@param slots string[]
function Ledger:note_listing(slots)
  self.listed = self.listed or tables.set(slots)
end

---@param file string
---@return userdata
function Ledger:sighting(file)
  local was_absent = self.listed and not self.listed[slot_names.slot_of(file)]
  self.sightings[file] = self.sightings[file] or native.sighting(was_absent and "" or nil)
  return self.sightings[file]
end

-- The background saves that have failed, and whose `wait` nobody has called.
---@return moonstow.Pending[]
function Ledger:failures()
  local left = {}
  for _, entry in ipairs(self.untold) do
    left[#left + 1] = not entry.told and entry or nil
  end
  self.untold = left
  return left
end

return Ledger
