-- Makes a file's text of a capture's, which has whole objects and their templates.
local Folding = require "moonstow.prefabs.folding"
local Template = require "moonstow.prefabs.template"
local attaching = require "moonstow.scene.attaching"
local capture = require "moonstow.prefabs.capture"
local native = require "moonstow.native"
local originals = require "moonstow.prefabs.originals"
local runner = require "moonstow.base.runner"
local scenes = require "moonstow.prefabs.scenes"

-- A load gives the game's own state its saved contents, so that needs no originals.
local function shrink(compiler, session, text, folding)
  local data, state = runner.read_own(compiler.runner, text), nil
  local function originals_of(note, template)
    local record, roots = session.templates_saved[note], {}
    if not record then -- it was kept from a file
      return {}
    end
    state = state or scenes.state_in(data)
    local parts =
      capture.parts(compiler, template.object, attaching.by_key(compiler, record.components))
    for root in next, template.shared do
      roots[root] = not Template.holds_state(root, state) or nil
    end
    return originals.of_changed(compiler, parts, roots)
  end
  return scenes.shrink(data, { folding = folding, originals_of = originals_of })
end

local function write(compiler, session, text, purpose, folding)
  local succeeded, data = pcall(shrink, compiler, session, text, folding)
  if not succeeded then
    return nil, { raised = data }
  end
  return native.write(compiler.runner, session, data, "data", nil, purpose)
end

local function write_folded(compiler, session, purpose, groups, folded)
  local folding, limit = groups and Folding.new(groups), compiler.settings.limits.bytes
  if not folding then
    return nil
  end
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
