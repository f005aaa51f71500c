-- Makes a file's text of a capture's, which has whole objects and their templates.
local Folding = require "moonstow.prefabs.folding"
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local native = require "moonstow.native"
local originals = require "moonstow.prefabs.originals"
local runner = require "moonstow.base.runner"
local scenes = require "moonstow.prefabs.scenes"
local sharing = require "moonstow.prefabs.sharing"
local tables = require "moonstow.base.tables"

local function shrink(compiler, session, text, folding)
  local data, parts, is_read = runner.read_own(compiler.runner, text), {}, {}
  local given = { folding = folding }
  -- Gives nil for a template that was kept from a file.
  local function read_parts(note, object)
    local record = session.templates_saved[note]
    if record and not is_read[record] then
      is_read[record] = true
      capture.parts(compiler, object, attaching.by_key(compiler, record.components), parts)
    end
    return record
  end
  function given.is_from_spawn(note, object, node)
    local record = read_parts(note, object)
    local part = record and parts[node]
    local holders = part and compiler.settings.scene_index.shared_parts[part.live]
    return holders and holders[record.prefab] == sharing.FROM_SPAWN
  end
  function given.originals_of(sharers)
    local shared = {}
    for _, sharer in ipairs(sharers) do
      tables.assign(shared, read_parts(sharer.note, sharer.object) and sharer.entry.shared)
    end
    return originals.to_save(compiler, parts, shared, scenes.state_in(data))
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
    local stable = native.stabilize_ids(text --[[@as string]])
    text = stable and native.indent(stable)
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
