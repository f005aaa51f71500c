-- The envelope's member "uses": which mods a save has data of, and how recent its types are.
local json = require "moonstow.json"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"

---@class moonstow.Uses
---@field modules table<string, string[]> The types of each that the save holds, and its fields.
---@field module_of table<string, string> The same, by type or field.

local uses = {}

-- Nil if there is nothing to say.
---@param session moonstow.Session
---@return string?
function uses.write(session)
  local modules = {}
  for module, types in pairs(session.uses or tables.NONE) do
    modules[module] = json.array(tables.sorted_keys(types))
  end
  return session.uses and (json.encode { modules = modules })
end

-- It only helps a load, so whatever is malformed counts as absent.
---@param stow moonstow.Engine
---@param described moonstow.Envelope
---@return moonstow.Uses
function uses.read(stow, described)
  local stored = described.uses_from
    and transfer.to_data(stow, described.labels, { from = described.uses_from })
  stored = type(stored) == "table" and stored or tables.NONE
  local found = { modules = {}, module_of = {} }
  for module, types in pairs(type(stored.modules) == "table" and stored.modules or tables.NONE) do
    found.modules[tostring(module)] = type(types) == "table" and types or tables.NONE
    for _, name in ipairs(found.modules[tostring(module)]) do
      found.module_of[name] = tostring(module)
    end
  end
  return found
end

return uses
