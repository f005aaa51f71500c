-- Putting back objects that have `read`: a snapshot of what `write` gives is taken before a load
-- changes one, and is loaded into it again if that fails.
-- A table that a setter may refill is copied.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local open = require "moonstow.objects.open"
local runner = require "moonstow.base.runner"
local tables = require "moonstow.base.tables"

local rollback = {}

local NONE = tables.NONE

-- How far below an object its `read` is taken to have put the tables of its data.
local SEARCHED_LEVELS = 4
local SMALL_TABLE = 64 -- members

local function swap_copies(holder, originals, live, levels)
  for key, value in next, tables.raw_copy(holder) do
    if originals[key] then
      rawset(holder, key, nil)
    end
    rawset(holder, originals[key] or key, originals[value] or value)
    if
      levels > 1
      and not originals[value]
      and not live[value]
      and objects.is_plain_table(value)
    then
      live[value] = true
      swap_copies(value, originals, live, levels - 1)
    end
  end
end

-- In an undo `read` gets copies of live tables. Where it has kept one, this puts the table itself.
---@param session moonstow.Session
function rollback.give_back_originals(session)
  if not next(session.originals or NONE) then
    return
  end
  local live = {}
  for _, value in ipairs(session.live_ids) do
    live[value] = true
  end
  for _, object in ipairs(session.reread or NONE) do
    swap_copies(object, session.originals, live, SEARCHED_LEVELS)
  end
end

local function is_small(value)
  local key, count = next(value), 0
  while key ~= nil and count <= SMALL_TABLE do
    key, count = next(value, key), count + 1
  end
  return count <= SMALL_TABLE
end

-- What an earlier snapshot of this load has is only pointed at, or else many objects that share a
-- table would take quadratic time. A tolerant load may undo this one alone, so it does take the
-- object's own small tables again.
local function held_by(session, object)
  session.held = session.held or {}
  for _, value in next, type(object) == "table" and object or NONE do
    if session.held[value] and objects.is_plain_table(value) and is_small(value) then
      session.held[value] = nil
    end
  end
  return session.held
end

-- Here NaN equals NaN.
local function has_all(object, members)
  for key, value in next, members do
    local found = rawget(object, key)
    if not rawequal(found, value) and (found == found or value == value) then
      return false
    end
  end
  return true
end

-- A function that gives `object` if it still holds what it does now, and else a table that does
-- and `object`. A large one is copied once in a load, however many objects share it.
local function note_contents(session, object)
  session.contents = session.contents or {}
  local note = session.contents[object] or { old = tables.raw_copy(object) }
  session.contents[object], note.is_intact = not is_small(object) and note or nil, false
  return function()
    note.is_intact = note.is_intact or has_all(object, note.old) and has_all(note.old, object)
    if note.is_intact then
      return object
    end
    return setmetatable(tables.raw_copy(note.old), native.metatable(object)), object
  end
end

local function fail(description, err)
  local _, message, details = runner.fail(err, "SerializationFailed")
  local code = details.code == "LimitExceeded" and details.code or "FieldMapFailed"
  local format = "the live %s cannot be written, so a load into it could not be undone: %s"
  errors.raise_from(details.module, code, format, description.type, message)
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function rollback.install(hooks, compiler)
  hooks.note_contents = note_contents

  function hooks.keep_state(session, description, object)
    local kind = compiler:kind_of_plan(description)
    local saving = { declared = {}, is_undo = true, held = held_by(session, object) }
    local snapshot, live_ids = native.write(compiler.runner, saving, object, nil, kind, "undo")
    -- An object that is not set up yet may be beyond its own `write`.
    local put_back = type(object) == "table" and open.preserve(object, true)
    if not snapshot and (not put_back or live_ids.code == "LimitExceeded") then
      fail(description, live_ids)
    end
    for _, value in ipairs(snapshot and live_ids or NONE) do
      saving.held[value] = objects.is_object(value) or nil
    end

    local function load(target)
      local text = snapshot and native.format(snapshot)
      local restoring = {
        live_ids = live_ids,
        declared = saving.declared,
        originals = {},
        restoring = true,
        strict = true,
      }
      return text and native.read(compiler.runner, restoring, target, nil, kind, text)
    end

    return function()
      local loaded = load(object)
      if put_back then
        put_back()
      elseif not loaded and description.value then
        return load(nil) or object
      end
      return object
    end
  end
end

return rollback
