-- Refuses a file that could wire the game's functions, unless its folder vouches for it.
-- What a file could do is judged from its markers, and never from what its envelope claims.
local envelope = require "moonstow.slots.envelope"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local native = require "moonstow.native"
local program_load = require "moonstow.program.load"
local slot_names = require "moonstow.slots.names"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"
local wording = require "moonstow.base.wording"

local trust = {}

local LAST_UNSIGNED_FORMAT = 2
local LONGEST_NAME = 100
local KEY = "^" .. ("%x"):rep(64) .. "$"

local UNSIGNED = "it is not signed"

---@type table<moonstow.Standing, string>
local DOUBTS = {
  earlier = UNSIGNED,
  unsigned = UNSIGNED,
  mismatch = "it was edited, or signed with a key that its folder does not have",
  ["damaged key"] = "no key of its folder vouches for it, though %s",
}

-- A name that the game does not have may be a loader's call, or one that a migration changes.
local function may_be_code(compiler, session, stored, is_wired)
  local program = compiler.settings.program
  local value
  local name, proof = stored:match("^([^\n]*)\n?(.*)$")
  if proof == "" then -- the load would go on to ask the loaders and the host, which run code
    value = program.resources:find(name) or program.classes:find(name, compiler.registry)
  else
    value = program_load.FINDERS["$resource"](compiler, session, stored)
  end
  local is_callable = is_wired and rawget(native.metatable(value) or tables.NONE, "__call") ~= nil
  return is_callable or type(value) == "nil" or type(value) == "function" or type(value) == "thread"
end

-- What a marker with this name lets a file do that takes a signature, if anything.
local function power_of(compiler, session, marker, stored, is_wired)
  local name, form = stored:match("^([^\n]*)\n?(%l*)")
  local shown = wording.shortened(name, LONGEST_NAME):gsub("%c", "?")
  if marker == "$resource" then
    return may_be_code(compiler, session, stored, is_wired)
      and ("names '%s', which may be a function"):format(shown)
  elseif marker ~= "$anchor" then
    return ("names '%s'"):format(shown)
  end
  return name ~= stored and form ~= "anchor" and ("sets members of the game's '%s'"):format(shown)
end

-- Why the text needs a signature, and the format of its markers.
---@param stow moonstow.Engine
---@param payload moonstow.Payload
---@return string? reason, any format_or_message, moonstow.Details? details
function trust.reason_to_sign(stow, payload)
  local powers, message, details = native.powers_of(payload.text, payload.from, payload.opening)
  if not powers then
    return nil, message, details
  end
  local compiler, session, format = transfer.compiler_of(stow), {}, powers.format
  local reason = powers.marker and ("holds the game's code (%s)"):format(powers.marker)
  for _, entry in ipairs(tables.sorted_keys(powers.names)) do
    local marker, stored = entry:match("^(%S*) (.*)$")
    reason = reason or power_of(compiler, session, marker, stored, powers.names[entry]) or nil
    if stored:find("\n", 1, true) then -- a proof, which no earlier format has
      format = math.max(format, LAST_UNSIGNED_FORMAT + 1)
    end
  end
  return reason, format
end

---@param folder moonstow.SlotFolder
---@param save moonstow.OpenedSave
---@return moonstow.Standing?, string?, moonstow.Details?
local function standing_of(folder, save)
  return envelope.standing(save, folder.dir, folder.files, folder.key)
end

local function damaged_key(folder)
  for _, name in ipairs(folder.files.list(folder.dir) or tables.NONE) do
    local text = name:find(slot_names.KEY_FILE) and folder.files.read(folder:path(name))
    local members, why = json.decode(text or "0")
    if text and (type(members) ~= "table" or not tostring(members.key):find(KEY)) then
      return ("%s is damaged: %s"):format(wording.shown(name), why or "it holds no key")
    end
  end
  return "one of those is damaged"
end

-- Fails with Untrusted if `part` of the save needs a signature that the save lacks.
---@param folder moonstow.SlotFolder
---@param save moonstow.OpenedSave
---@param part moonstow.Payload Its data or its meta.
---@return true? ok, string? message, moonstow.Details? details
function trust.check(folder, save, part)
  local standing = save.envelope.signed and standing_of(folder, save)
  if standing == "signed" or save.envelope.state == "imported" then
    return true
  end
  local reason, format, details = trust.reason_to_sign(folder.stow, part)
  if details then
    return nil, format, details
  elseif not reason then
    return true
  elseif not standing then
    local message
    standing, message, details = standing_of(folder, save)
    if not standing then
      return nil, message, details
    end
  end
  if standing == "signed" or (standing == "earlier" and format <= LAST_UNSIGNED_FORMAT) then
    return true
  end
  local refusal = "the save %s, and %s; if the player trusts it, load with trust = true (%s)"
  local doubt = DOUBTS[standing]:format(standing == "damaged key" and damaged_key(folder))
  return errors.fail("Untrusted", refusal, reason, doubt, save.source)
end

return trust
