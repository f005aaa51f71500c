-- Gathers every hook that C calls. types/native/hooks.lua says what each takes and gives.
local callbacks = require "moonstow.objects.callbacks"
local functions = require "moonstow.objects.functions"
local names = require "moonstow.transfer.names"
local open = require "moonstow.objects.open"
local program_load = require "moonstow.program.load"
local require_later = require "moonstow.base.require_later"
local rollback = require "moonstow.transfer.rollback"
local scene_load = require "moonstow.scene.load"
local scene_save = require "moonstow.scene.save"
local spawning = require "moonstow.scene.spawning"
local types = require "moonstow.objects.types"
local unknown = require "moonstow.unknown.hooks"
local versions = require "moonstow.versions.hooks"
local wording = require "moonstow.base.wording"

---@module "moonstow.prefabs.load"
local prefab_load = require_later "moonstow.prefabs.load"

local PARTS = {
  types,
  open,
  functions,
  callbacks,
  rollback,
  names,
  versions,
  unknown,
  scene_save,
  scene_load,
}

local function warn(session, message, path, line, column)
  local warnings = session.warnings
  local warning = wording.placed(message, path, line, column, session.source)
  -- Each of a converter's getters may stumble over the same thing.
  if warning ~= warnings[#warnings] then
    warnings[#warnings + 1] = warning
  end
end

---@param compiler moonstow.Compiler
---@return moonstow.native.Hooks
return function(compiler)
  local hooks = { warn = warn }
  for _, part in ipairs(PARTS) do
    part.install(hooks, compiler)
  end

  hooks.open_journal = program_load.open_journal

  function hooks.apply_prefabs(...)
    return prefab_load.apply(compiler, ...)
  end

  function hooks.apply_folded(...)
    return prefab_load.apply_folded(compiler, ...)
  end

  function hooks.settle(session)
    program_load.settle(compiler, session)
    callbacks.settle(session)
  end

  function hooks.commit(session)
    session.settled = nil
    scene_load.commit(session)
    unknown.commit(compiler, session)
    callbacks.after_load(compiler, session)
    scene_load.take_away(session)
    spawning.announce(session)
  end

  return hooks
end
