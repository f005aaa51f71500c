-- Putting back objects that have `read`: a snapshot of one is taken before a load changes it, and
-- is restored if the load fails. A table that a setter may refill is copied.
local Recorder = require "moonstow.snapshot.recorder"
local Restoring = require "moonstow.snapshot.restoring"
local callbacks = require "moonstow.objects.callbacks"
local errors = require "moonstow.base.errors"
local frozen = require "moonstow.snapshot.frozen"
local native = require "moonstow.native"
local open = require "moonstow.objects.open"
local tables = require "moonstow.base.tables"

local rollback = {}

local NONE = tables.NONE
local SMALL_TABLE = 64 -- members

local function is_small(value)
  local key, count = next(value), 0
  while key ~= nil and count <= SMALL_TABLE do
    key, count = next(value, key), count + 1
  end
  return count <= SMALL_TABLE
end

-- A function that gives `object` if it still holds what it does now, and else a table that does
-- and `object`. A large one is copied once in a load, however many objects share it.
local function note_contents(session, object)
  session.contents = session.contents or {}
  local note = session.contents[object] or { old = tables.raw_copy(object) }
  session.contents[object], note.is_intact = not is_small(object) and note or nil, false
  return function()
    note.is_intact = note.is_intact or native.has_just(object, note.old)
    if note.is_intact then
      return object
    end
    return setmetatable(tables.raw_copy(note.old), native.metatable(object)), object
  end
end

-- One recorder serves the whole load, so that what many objects share is copied once.
local function record(recorder, add, ...)
  local span =
    { copies = { (native.count_copies(recorder.copies)) }, entries = { #recorder.entries } }
  add(recorder, ...)
  recorder:finish()
  span.copies[2], span.entries[2] = native.count_copies(recorder.copies), #recorder.entries
  return span
end

local function restore(recorder, span, object)
  local restoring, own = Restoring.new(recorder.compiler), recorder.entries[span.entries[2]]
  restoring:put_back(recorder.copies, recorder.entries, span, NONE, function(entry)
    -- A value that cannot be filled in place is made anew.
    if entry == own and entry.form == "functions" and entry.description.value then
      local reading = restoring:reading()
      object = reading:read(entry.description, reading:data_of(entry.data), nil)
    end
  end)
  pcall(callbacks.settle, restoring.session)
  return object
end

local function keep_state(compiler, session, description, object)
  session.rollback = session.rollback or Recorder.new(compiler)
  local recorder = session.rollback
  local recorded, span = pcall(record, recorder, recorder.add_as, description, object)
  -- An object that is not set up yet may be beyond its own `write`.
  local put_back = type(object) == "table" and open.preserve(object, true)
  if not recorded then
    local message, code, module = errors.read(span)
    local is_limit = code == "LimitExceeded" or message == "not enough memory"
    if is_limit or not put_back then
      code = is_limit and "LimitExceeded" or "FieldMapFailed"
      local format = "the live %s cannot be written, so a load into it could not be undone: %s"
      errors.raise_from(module, code, format, description.type, message)
    end
  end
  return function()
    local restored, value = pcall(recorded and restore or error, recorder, span, object)
    if put_back then
      put_back()
    end
    return restored and value or object
  end
end

-- As `note_contents`, for a table made of an engine's container, whose items a setter frees.
local function note_items(compiler, session, items)
  session.rollback = session.rollback or Recorder.new(compiler)
  local recorder, node = session.rollback, nil
  local span = record(recorder, function()
    node = frozen.of(recorder, items)
  end)
  return function()
    local restoring = Restoring.new(compiler)
    restoring:put_back(recorder.copies, recorder.entries, span, NONE)
    return (select(2, frozen.thaw(node, restoring)))
  end
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function rollback.install(hooks, compiler)
  local views = compiler.settings.views
  function hooks.note_contents(session, object)
    if views and views.lists[object] then
      return note_items(compiler, session, object)
    end
    return note_contents(session, object)
  end

  function hooks.keep_state(...)
    return keep_state(compiler, ...)
  end
end

return rollback
