-- Reads a save's meta, which a load menu does while the game runs. So it changes no live value.
local envelope = require "moonstow.slots.envelope"
local transfer = require "moonstow.transfer"
local trust = require "moonstow.slots.trust"

-- Makes each anchor a table of its own. Gives whether there was any.
local function detach(data)
  local queue, met, found = { data }, { [data] = true }, false
  local function meet(value)
    if type(value) == "table" and not met[value] then
      queue[#queue + 1], met[value] = value, true
    end
  end
  for _, stored in ipairs(queue) do
    found = found or stored["$anchor"] ~= nil
    stored["$anchor"] = nil
    for key, value in pairs(stored) do
      meet(key)
      meet(value)
    end
  end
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
  elseif type(data) ~= "table" or not detach(data) then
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
