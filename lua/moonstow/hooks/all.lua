-- Gives a compiler every hook that the C writer and reader call.
local callbacks = require "moonstow.hooks.callbacks"
local functions = require "moonstow.hooks.functions"
local open = require "moonstow.hooks.open"
local scene_load = require "moonstow.hooks.scene_load"
local scene_save = require "moonstow.hooks.scene_save"
local snapshot = require "moonstow.hooks.snapshot"
local types = require "moonstow.hooks.types"
local wording = require "moonstow.base.wording"

local PARTS = { types, open, functions, callbacks, snapshot, scene_save, scene_load }

local function warn(session, message, path, line, column)
  local warnings = session.warnings
  local warning = wording.placed(message, path, line, column, session.source)
  -- Each of a converter's getters may stumble over the same thing.
  if warning ~= warnings[#warnings] then
    warnings[#warnings + 1] = warning
  end
end

---@param compiler moonstow.Compiler
return function(compiler)
  local hooks = compiler.hooks
  for _, part in ipairs(PARTS) do
    part.install(hooks, compiler)
  end

  hooks.warn = warn

  -- Does what cannot be undone, once a load has succeeded.
  function hooks.commit(session)
    session.settled = nil
    scene_load.commit(session)
    callbacks.after_load(compiler, session)
    scene_load.announce(session)
  end
end
