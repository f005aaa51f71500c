-- The hooks for types that have versions, or that a mod defines.
local errors = require "moonstow.base.errors"
local migrate = require "moonstow.versions.migrate"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local sessions = require "moonstow.base.sessions"
local unknown = require "moonstow.base.unknown"
local versions = require "moonstow.versions.instance"

local hooks_for_versions = {}

local SHARED = "this %s needs migrating, but only a `read` function knows its type, and it shares "
  .. "a table with other data; migrate it in the type that holds it"

-- Loads an instance that only `ctx:get` knows the type of, as a file of its own.
local function read_apart(compiler, session, description, data, live)
  if type(data) == "table" then
    data["$meta"] = nil -- which would make it raw members of no type
  end
  local text = migrate.file(compiler, data, { type = description.type })
  local inner = { strict = session.strict, unknown = session.unknown, target = live }
  inner.warnings, inner.report, inner.uses = session.warnings, session.report, session.uses
  session.resources = session.resources or {} -- a loader's call is made once for the whole file
  inner.resources = session.resources
  local kind = compiler:kind(description.type)
  local value, err = native.read(compiler.runner, inner, live, "live", kind, text)
  if type(value) ~= "nil" then
    session.report.migrated = true
    return value
  end
  local _, message, details = runner.fail(err, "FieldMapFailed")
  errors.raise_from(description.module, assert(details).code, "once migrated: %s", message)
end

-- A step's error has no place in the file, so it is kept as it was raised.
local function migrated(session, run, ...)
  local succeeded, text, more = pcall(run, ...)
  if not succeeded then
    session.migration_failure = text
    error(text, 0)
  end
  return text, more
end

-- Migrates a whole file's plain data. Gives the definition of each instance.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param kind? moonstow.KindDescription The root's.
---@return table<table, moonstow.Definition>
function hooks_for_versions.migrate_in_place(compiler, session, data, kind)
  local owners, has_migrated =
    migrated(session, migrate.in_place, compiler, data, { type = kind and kind.type })
  session.report.migrated = has_migrated or nil
  return owners
end

local function note_migrated(session, text)
  session.report.migrated, session.from = true, 0
  session.source = session.source and "the migrated data of " .. session.source
  return text
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function hooks_for_versions.install(hooks, compiler)
  local registry = compiler.registry

  function hooks.use(session, description)
    if registry.index.mods[description.module] then
      sessions.use(session, description.module, not description.part and description.type or nil)
    end
    for _, field in ipairs(description.fields) do
      if field.added_by then
        sessions.use(session, field.added_by, unknown.field_key(description.type, field.stored))
      end
    end
  end

  function hooks.is_current(description, stored)
    return versions.is_current(registry, description.definition, stored)
  end

  function hooks.migrate_instances(session, instances, descriptions, bare)
    local text = migrated(session, migrate.instances, compiler, instances, descriptions, bare)
    return note_migrated(session, text)
  end

  function hooks.migrate_file(session, data, kind)
    local text = migrated(session, migrate.file, compiler, data, { type = kind and kind.type })
    return session.report.migrated and text or note_migrated(session, text)
  end

  function hooks.read_outdated(session, description, data, live)
    if data == nil or description.part then
      errors.raise_from(description.module, "MigrationFailed", SHARED, description.type)
    end
    return read_apart(compiler, session, description, data, live)
  end
end

return hooks_for_versions
