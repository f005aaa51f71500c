-- Makes a file's text of a capture's, which has whole objects and their templates.
local Folding = require "moonstow.prefabs.folding"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local scenes = require "moonstow.prefabs.scenes"

local function write(compiler, session, text, purpose, folding)
  local succeeded, data = pcall(function()
    return scenes.shrink(runner.read_own(compiler.runner, text), folding)
  end)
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
