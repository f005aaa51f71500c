-- Notes what the data that a load keeps has in common with the game, for unknown/kept_save.lua.
local base64 = require "moonstow.base64"
local json = require "moonstow.json"
local marks = require "moonstow.base.marks"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"

local kept_load = {}

local NONE = tables.NONE

-- Whether the file has a table's strings as `bytes`. An empty one might, and any kind reads those.
local function holds_bytes(data, live)
  local found = next(live) == nil
  for key, value in next, live do
    if type(value) ~= "string" then
      return false
    end
    local stored = data[unknown.stored_key(key)]
    found = found
      or type(stored) == "table" and stored["$bytes"] ~= nil
      or stored ~= value and stored == base64.encode(value)
      or value:find("[\128-\255]") ~= nil and not json.encode(value)
  end
  return found
end

local function note_variables(made, shared)
  for fn, members in pairs(made and made.members_of or NONE) do
    for name, box in pairs(members) do
      if shared[box] and name ~= "_ENV" then
        unknown.variables[box] = { fn = fn, name = name }
      end
    end
  end
end

-- Runs once the load has succeeded.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function kept_load.note_shared(compiler, session)
  if not session.made_of_data then
    return
  end
  local settings, shared = compiler.settings, {}
  tables.assign(settings.kept_modules, session.module_of)
  for data, live in pairs(session.made_of_data) do
    if type(live) == "table" and not (data["$type"] or data["$anchor"]) then
      shared[live] = true
      if holds_bytes(data, live) then
        unknown.byte_tables[live] = true
        settings.names:add(live)
      end
    end
  end
  note_variables(session.closures, shared)
end

-- A loader's calls are numbered anew in each run, so kept data cannot go on using a file's numbers.
-- It refers to what the load has made of such a name, or else gets a number that is free. So it
-- does to the tables that templates have lent.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param kept table<any, true> All the tables of the kept data, and its strings.
function kept_load.note_calls(compiler, session, kept)
  local program, renamed = compiler.settings.program, {}
  for data in pairs((next(program.loaders.wrappers) or session.lent) and kept or NONE) do
    local name = type(data) == "table" and data["$resource"]
    if type(data) == "table" and (session.lent or NONE)[data["$anchor"]] then
      name = data["$anchor"]
      for key in next, data do
        data[key] = nil
      end
    end
    local made = name and (session.resources or NONE)[name]
    if program.resources.calls[made] or (session.lent or NONE)[name] then
      setmetatable(data, marks.PLACEHOLDER)
      data["$resource"], data[2] = nil, made
    elseif type(name) == "string" then
      renamed[name] = renamed[name] or program.loaders:renumber(name)
      data["$resource"] = renamed[name]
    end
  end
end

return kept_load
