-- Gets an opened save ready to read: checks its version and type, and runs the slot's migrations.
local errors = require "moonstow.base.errors"
local migrations = require "moonstow.slots.migrations"
local transfer = require "moonstow.transfer"
local uses = require "moonstow.slots.uses"

-- Whether a stored name, which may be a former one, is still that of a type.
local function is_known(registry, stored)
  return stored == "Scene" or registry:resolve(registry:current_name(stored)) ~= nil
end

-- The type that the save claims. An older save's claim counts only while that type still exists,
-- since a migration may have made its data into something else.
---@param slots moonstow.Slots
---@param described moonstow.Envelope
---@return string? stored_type, boolean counts
local function stored_type(slots, described)
  local stored = described.type
  if described.state == "plain" or (described.state == "imported" and not stored) then
    return nil, false
  elseif described.version == slots.version then
    return stored, true
  end
  local known = stored ~= nil and is_known(slots.stow.catalog.registry, stored)
  return known and stored or nil, known
end

local function mismatch(save, stored, wanted)
  local format = "the save holds %s, not %s (%s)"
  return errors.fail("TypeMismatch", format, stored or "plain data", wanted, save.source)
end

-- The type to decode as: nil leaves it to the target, or means plain data.
---@param slots moonstow.Slots
---@param save moonstow.OpenedSave
---@return string? type, string? message, moonstow.Details? details
local function choose_type(slots, save, asked, target)
  local stored, counts = stored_type(slots, save.envelope)
  local own = type(target) ~= "nil" and transfer.type_of(slots.stow, target) or nil
  if not counts then
    return asked
  end
  for _, wanted in ipairs { asked or own, own } do
    if not (stored and slots.stow.catalog.registry:accepts(wanted, stored)) then
      return mismatch(save, stored, wanted)
    end
  end
  if own then
    return asked
  elseif type(target) ~= "nil" and stored == "Scene" then
    return mismatch(save, stored, "plain data")
  end
  return stored
end

-- The payload as of this game's version, and what to call it in messages.
---@param slots moonstow.Slots
---@param save moonstow.OpenedSave
---@param type_name? string
---@return moonstow.Payload?, string?, moonstow.Details?
local function current_payload(slots, save, type_name)
  local described, source = save.envelope, save.source
  -- Another program has not escaped its own `$` keys, which even a migration of no steps does.
  local unescaped = described.state == "plain" and save.payload.text:find('"$', 1, true)
  local from = described.version
  if described.state == "imported" then
    source = "the imported data of " .. source
    -- `import` may have done all that the first step would.
    from = slots.migrations[0] and 0 or math.min(slots.version, 1)
  end
  if from == slots.version and not unescaped then
    local packed = described.compressed or described.encrypted
    return save.payload, packed and "the data of " .. source or source
  end
  local route = { steps = slots.migrations, from = from, to = slots.version, source = save.source }
  local payload, message, details = migrations.apply(slots.stow, save.payload, route, type_name)
  return payload, message or ("the migrated data of " .. save.source), details
end

---@param slots moonstow.Slots
---@param save moonstow.OpenedSave
---@param target any Nil to make a new value.
---@param given moonstow.LoadOptions
---@return moonstow.Payload?, any request_or_message, moonstow.Details? details
return function(slots, save, target, given)
  if save.envelope.version > slots.version then
    local format = "the save is of version %d, and this game reads up to version %d (%s)"
    return errors.fail("VersionTooNew", format, save.envelope.version, slots.version, save.source)
  end
  local type_name, message, details = choose_type(slots, save, given.type, target)
  if message then
    return nil, message, details
  end
  local root_type = type_name or type(target) ~= "nil" and transfer.type_of(slots.stow, target)
  local payload, source, why = current_payload(slots, save, root_type or nil)
  if not payload then
    return nil, source, why
  end
  return payload,
    {
      module_of = uses.read(slots.stow, save.envelope).module_of,
      unknown = given.unknown,
      from = payload.from,
      source = source,
      warnings = save.warnings,
      target = target,
      type = type_name,
      strict = given.strict,
      merge = given.merge,
    }
end
