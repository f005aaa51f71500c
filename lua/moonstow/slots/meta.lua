-- Reads a save's meta, which a load menu does while the game runs. So it changes no live value.
local delta = require "moonstow.program.delta"
local envelope = require "moonstow.slots.envelope"
local program_load = require "moonstow.program.load"
local stored_data = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"
local trust = require "moonstow.slots.trust"

-- The forms in which a file has only a part of a value of the program's.
local PARTIAL = tables.set { "members", "typed", "made" }

-- Turns what would refill a live value into a copy, or into that value's name.
local function detach_one(stored)
  local name, form, proof = tostring(stored["$anchor"]):match("^([^\n]*)\n(%l+) (.*)$")
  local members = tables.copy(stored)
  members["$anchor"] = nil
  for key in pairs(stored) do
    stored[key] = nil
  end
  if PARTIAL[form] then
    stored["$resource"] = proof == "" and name or name .. "\n" .. proof
    return
  end
  for key, value in pairs(members) do
    local own = key
    if form then
      own = delta.own_key(key)
    end
    if own ~= nil then
      stored[own] = value
    end
  end
end

-- A load puts back a scanned value that it finds by a proof, but only points at one that it finds
-- by today's path alone.
local function drop_proof(compiler, session, stored)
  local value = program_load.FINDERS["$resource"](compiler, session, stored["$resource"])
  stored["$resource"] = value and compiler.settings.program.resources:name_of(value)
    or stored["$resource"]
end

-- Gives whether there was anything to detach.
local function detach(stow, data)
  local compiler, session = transfer.compiler_of(stow), {}
  local found = false
  stored_data.walk(data, function(stored)
    if stored["$anchor"] ~= nil then
      found = true
      detach_one(stored)
    end
    if type(stored["$resource"]) == "string" and stored["$resource"]:find("\n.") then
      found = true
      drop_proof(compiler, session, stored)
    end
    return true
  end)
  return found
end

---@param stow moonstow.Engine
---@param text string
---@param place { from: integer, source: string }
---@return any meta, any message, moonstow.Details? details
local function decode(stow, text, place)
  local data, message, details = transfer.to_data(stow, text, place)
  if details then
    return nil, message, details
  elseif type(data) ~= "table" or not detach(stow, data) then
    return transfer.decode(stow, text, place)
  end
  local detached, err, why = transfer.from_data(stow, data)
  if not detached then
    return nil, err, why
  end
  return transfer.decode(stow, detached, { source = "the meta of " .. place.source })
end

-- The signature covers the whole file, so that is read if the meta needs one.
---@param folder moonstow.SlotFolder
---@param file string
---@return moonstow.Envelope? head, string? message, moonstow.Details? details
local function trusted_head(folder, file)
  local head, message, details = folder:head(file)
  if not head or not head.meta_from then
    return head, message, details
  end
  local reason, _, failure = trust.reason_to_sign(folder.stow, envelope.meta(head))
  if not (reason or failure) then
    return head
  end
  local save, err, why = folder:open(file)
  if not save or not save.envelope.meta_from then
    return save and save.envelope, err, why
  end
  local ok
  ok, err, why = trust.check(folder, save, envelope.meta(save.envelope))
  return ok and save.envelope, err, why
end

---@param folder moonstow.SlotFolder
---@param file string
---@return table? meta, string? message, moonstow.Details? details
return function(folder, file)
  local head, message, details = trusted_head(folder, file)
  if not head then
    return nil, message, details
  elseif not head.meta_from then
    return {}
  end
  local meta
  meta, message, details =
    decode(folder.stow, head.labels, { from = head.meta_from, source = folder:path(file) })
  if not details then
    return meta
  end
  details.code = details.code == "ParseError" and "Corrupt" or details.code
  return nil, message, details
end
