-- Keeps a sandboxed module's migrations from naming the program's values, which the load would then
-- hand to it. The texts are compared, since the module can change a table long after its step.
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local runner = require "moonstow.base.runner"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local stored_names = {}

-- Each marker with its name.
local function members_of(text)
  local found, names = {}, native.names_in(text)
  for index = 1, #names, 2 do
    found[('"%s":"%s"'):format(names[index], names[index + 1])] = true
  end
  return found
end

-- A function that raises if a later text of the data has a name that it lacks now.
---@param compiler moonstow.Compiler
---@param data any
---@param modules table<string, true> By then, the sandboxed modules whose steps have run.
---@return fun(text: string)
function stored_names.checker(compiler, data, modules)
  local known = members_of(runner.write_plain(compiler.runner, "data", data) or "0")
  return function(text)
    for _, member in ipairs(tables.sorted_keys(members_of(text))) do
      if not known[member] then
        local ids = tables.sorted_keys(modules)
        errors.raise_from(
          #ids == 1 and ids[1] or nil,
          "MigrationFailed",
          "a migration added %s, and none may once that of a sandboxed module (%s) has run",
          wording.shown(member),
          table.concat(ids, ", ")
        )
      end
    end
  end
end

return stored_names
