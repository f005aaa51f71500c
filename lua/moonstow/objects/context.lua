-- The `ctx` that converters get.
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local program_save = require "moonstow.program.save"

---@class moonstow.Context
---@field host table The engine's hooks; `is_playing` is always there.
---@field limits moonstow.Limits
---@field editor boolean
---@field strict boolean False in a tolerant load.
---@field package compiler moonstow.Compiler
---@field package session moonstow.Session
local Context = {}
Context.__index = Context

-- What to put in `write`'s data so that `value` is stored as a field of this kind would be.
---@param value any
---@param kind string|table
---@return any
function Context:write(value, kind)
  local compiled = self.compiler:kind(kind)
  if type(value) == "nil" then
    return nil
  end
  return setmetatable({ compiled, value }, marks.PLACEHOLDER)
end

local function read(self, data, key, kind, live)
  local session = self.session
  if session.reading_snapshot then
    local value, known = session.reading_snapshot:member(data, key, self.compiler:kind(kind), live)
    if known then
      return value
    end
  elseif session.box then
    local blamed, compiled = session.blamed, self.compiler:kind(kind)
    session.blamed = nil -- what is wrong with the data is not the fault of its reader
    local value, known = native.read_member(session, data, key, compiled, live)
    session.blamed = blamed
    if known then
      return value
    end
  end
  error(("expected a table from the data that is being loaded, found %s"):format(type(data)), 3)
end

-- Reads `data[key]` as a field of this kind would be read. Gives `live` if the member is missing,
-- or is wrong in a tolerant load.
---@param data table
---@param key any
---@param kind string|table
---@param live? any
---@return any
function Context:get(data, key, kind, live)
  if key == nil then
    error("ctx:get needs a key", 2)
  end
  return (read(self, data, key, kind, live))
end

-- As `get`, for the table `data` itself.
---@param data table
---@param kind string|table
---@param live? any
---@return any
function Context:read(data, kind, live)
  return (read(self, data, nil, kind, live))
end

-- Whether `value` is stored by name, and so is the program's own after a load.
---@param value any
---@return boolean
function Context:is_named(value)
  return program_save.is_named(self.compiler, self.session, value)
end

-- Whether there is a way to store `value`. It does not look at what the value holds.
---@param value any
---@return boolean
function Context:can_write(value)
  return program_save.can_write(self.compiler, self.session, value)
end

-- What to put in `write`'s data for a value that it cannot store, and without which a load needs a
-- live object. That is nil, but `stow:check` is told.
---@param value any
---@return any
function Context:leave_out(value)
  return self.session.leave_out and self.session.leave_out(value)
end

-- What `read` returns for a place that is to load as nil.
---@return any
function Context:nothing()
  return marks.NOTHING
end

-- Adds to the load's warnings. A save has no report, so there it does nothing.
---@param message string
function Context:warn(message)
  if self.session.box then
    native.warn(self.session, tostring(message))
  end
end

-- The session's context, made when it is first needed.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@return moonstow.Context
return function(compiler, session)
  local settings = compiler.settings
  session.context = session.context
    or setmetatable({
      host = settings.host,
      limits = settings.limits,
      editor = settings.editor,
      strict = session.strict ~= false,
      compiler = compiler,
      session = session,
    }, Context)
  return session.context
end
