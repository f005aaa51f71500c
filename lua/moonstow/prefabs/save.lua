-- Makes a file's text of a capture's, which has whole objects and their templates.
local Folding = require "moonstow.prefabs.folding"
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local native = require "moonstow.native"
local originals = require "moonstow.prefabs.originals"
local runner = require "moonstow.base.runner"
local scenes = require "moonstow.prefabs.scenes"
local sharing = require "moonstow.prefabs.sharing"

local function shrink(compiler, session, text, folding)
  local data, state, parts = runner.read_own(compiler.runner, text), nil, {}
  local given = { folding = folding }
  local function parts_of(record, object)
    parts[record] = parts[record]
      or capture.parts(compiler, object, attaching.by_key(compiler, record.components))
    return parts[record]
  end
  function given.is_from_spawn(note, object, node)
    local record = session.templates_saved[note]
    local part = record and parts_of(record, object)[node]
    local holders = part and compiler.settings.scene_index.shared_parts[part.live]
    return holders and holders[record.prefab] == sharing.FROM_SPAWN
  end
  function given.originals_of(note, template)
    local record = session.templates_saved[note]
    if not record then -- it was kept from a file
      return {}
    end
    state = state or scenes.state_in(data)
    return originals.to_save(compiler, parts_of(record, template.object), template.shared, state)
  end
  return scenes.shrink(data, given)
end

local function write(compiler, session, text, purpose, folding)
  local succeeded, data = pcall(shrink, compiler, session, text, folding)
  if not succeeded then
    return nil, { raised = data }
  end
  return native.write(compiler.runner, session, data, "data", nil, purpose)
end

local function write_folded(compiler, session, purpose, groups, folded)
  if not groups then
    return nil
  end
  local folding, limit = Folding.new(groups), compiler.settings.limits.bytes
  local text, format = write(compiler, session, folded, "text", folding)
  text = text and folding:unfold(text, limit)
  if text and purpose == "pretty" then
    text = native.stabilize_ids(text)
    text = text and native.indent(text)
  end
  return text and #text <= limit and text, format
end

-- Gives what native.write does. An error is left to the unfolded text, which can say where it is.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param text string
---@param purpose? moonstow.native.Purpose
---@return any, any
return function(compiler, session, text, purpose)
  local result, format = write_folded(compiler, session, purpose, native.fold(text))
  if result then
    return result, format
  end
  return write(compiler, session, text, purpose)
end
