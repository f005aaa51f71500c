-- The hooks for all that is stored by name: which values are, and what a name in a file stands for.
local cdata = require "moonstow.plans.cdata"
local hooks_for_unknown = require "moonstow.unknown.hooks"
local int64 = require "moonstow.base.int64"
local kept_save = require "moonstow.unknown.kept_save"
local program_load = require "moonstow.program.load"
local program_save = require "moonstow.program.save"
local scene_load = require "moonstow.scene.load"
local scene_save = require "moonstow.scene.save"
local unknown = require "moonstow.base.unknown"

local names = {}

local IS_ITSELF = { root = true, contents = true } -- the places where no reference will do

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function names.install(hooks, compiler)
  local scene_index, anchors = compiler.settings.scene_index, compiler.settings.program.anchors

  local function locate(session, value, place, waited)
    local absent = unknown.absent(value)
    if absent then
      return hooks_for_unknown.locate(compiler, session, absent)
    end
    local bytes = unknown.byte_tables[value]
      and place == "value"
      and not program_save.is_named(compiler, session, value)
      and kept_save.as_bytes(value)
    if bytes then
      return "data", bytes
    elseif place == "unconverted" then
      return program_save.locate_unconverted(compiler, session, value)
    elseif not scene_index:knows(value) or anchors:of(value) then
      return program_save.locate(compiler, session, value, place)
    elseif not IS_ITSELF[place] then
      return scene_save.locate(compiler, session, value, place == "ref", waited)
    end
    return nil
  end

  -- A template's part may also have a name, or an id in a scene. In a save, those come first.
  local function locate_part(session, value, advice, name, ...)
    if session.only_templates or advice ~= "wait" and not name then
      return scene_save.locate_in_template(session, value)
    end
    return advice, name, ...
  end

  function hooks.locate(session, value, place, waited)
    if session.unidentified and session.unidentified[value] then
      error(session.unidentified[value], 0)
    elseif session.only_templates and scene_index.scenes[value] then
      return nil -- not even an anchor's name stands for it
    elseif session.template_of and session.template_of[value] and not IS_ITSELF[place] then
      return locate_part(session, value, locate(session, value, place, waited))
    elseif session.checker then
      return session.checker(value, place, locate(session, value, place, waited))
    end
    return locate(session, value, place, waited)
  end

  function hooks.find(session, marker, name, ...)
    if marker == "$object" then
      return scene_load.find(scene_index, session, name, ...)
    elseif marker == "$int64" then
      return int64.of_digits(name)
    elseif marker == "$ctype" then
      return cdata.array_type(name, session.source ~= nil)
    end
    return program_load.FINDERS[marker](compiler, session, name, ...)
  end

  function hooks.list_missing(session, stored)
    program_load.fail_for_missing(compiler, session, stored)
  end

  function hooks.anchored()
    return program_load.anchored_contents(compiler)
  end

  function hooks.raw_class(session, name)
    return program_load.raw_class(compiler, session, name)
  end

  hooks.raw_loaded = program_load.note_refilled

  function hooks.protects(session, live)
    return unknown.absent(live) ~= nil
      or session and session.template_parts and session.template_parts[live]
      or program_load.protects(compiler, live)
  end
end

return names
