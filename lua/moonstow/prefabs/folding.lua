-- A text in which a stand-in has replaced each group of like objects: see src/core/fold.h. The rest
-- of prefabs/ takes a stand-in for one more object.
local native = require "moonstow.native"

---@class moonstow.Folding
---@field private groups userdata
---@field private ids? string[][]
local Folding = {}
Folding.__index = Folding

local STAND_IN = native.fold_mark .. "(%d%d%d%d%d%d%d%d%d)$"

---@param groups userdata
---@return moonstow.Folding
function Folding.new(groups)
  return setmetatable({ groups = groups }, Folding)
end

-- Whether a text that was not folded has what would pass for a token.
---@param text string
---@return boolean
function Folding.has_mark(text)
  return text:find(native.fold_mark, 1, true) ~= nil
end

---@param id any
---@return boolean
function Folding:is_stand_in(id) -- luacheck: no self
  return type(id) == "string" and id:find(STAND_IN) ~= nil
end

-- The ids of the objects that a stand-in replaces, or nil for any other id.
---@param id any
---@return string[]?
function Folding:ids_for(id)
  local group = type(id) == "string" and id:match(STAND_IN)
  self.ids = self.ids or group and native.folded_ids(self.groups) or nil
  return group and self.ids[tonumber(group) + 1] or nil
end

-- Makes a table that has stand-ins as keys give the same for their objects. Few loads ask.
---@param by_id table<string, any>
---@return table<string, any> by_id
function Folding:extend(by_id)
  local unfolded
  local function index(_, wanted)
    if not unfolded then
      local all = {}
      for stand_in, value in next, by_id do
        for _, id in ipairs(self:ids_for(stand_in) or {}) do
          all[id] = value
        end
      end
      unfolded = all
    end
    return unfolded[wanted]
  end
  return setmetatable(by_id, { __index = index })
end

-- By its own id and by those that it replaces, each stand-in among a table's keys.
---@param by_id table<string, any>
---@return table<string, string>
function Folding:stand_ins(by_id)
  local found = {}
  for id in next, by_id do
    found[id] = self:is_stand_in(id) and id or nil
  end
  return self:extend(found)
end

-- The text with every object again. Nil if that is over the limit, or a stand-in is not all in it.
---@param text string
---@param max_bytes integer
---@return string?
function Folding:unfold(text, max_bytes)
  return native.unfold(self.groups, text, max_bytes)
end

return Folding
