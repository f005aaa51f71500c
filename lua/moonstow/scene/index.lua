-- The scenes of one `stow`, and which of them hold or have held each object.
local tables = require "moonstow.base.tables"

-- It knows scenes by number, so that it keeps none of them alive.
---@class moonstow.SceneIndex
---@field join fun(scene: moonstow.Scene, id: string): moonstow.Report Applies what was kept.
---@field meet fun(scene: moonstow.Scene, record: moonstow.SceneRecord) Remembers its template.
---@field originals table<any, table|false> By each part of a template, its data when it was met.
---@field shared_parts table<any, table<string, any>> The prefabs whose objects have held each.
---@field scenes table<moonstow.Scene, integer> Numbered as they were made.
---@field identities? moonstow.Identities
---@field private numbered table<integer, moonstow.Scene>
---@field private homes table<any, integer|integer[]> The number of a value's scene, or several.
---@field private names moonstow.Names
---@field private made integer
local SceneIndex = {}
SceneIndex.__index = SceneIndex

---@param names moonstow.Names
---@param identities moonstow.Identities?
---@return moonstow.SceneIndex
function SceneIndex.new(names, identities)
  local numbered = setmetatable({}, { __mode = "v" })
  local self = { scenes = tables.weak_keyed(), numbered = numbered, names = names, made = 0 }
  self.homes, self.identities = tables.weak_keyed(), identities
  self.originals, self.shared_parts = tables.weak_keyed(), tables.weak_keyed()
  return setmetatable(self, SceneIndex)
end

---@param scene moonstow.Scene
function SceneIndex:add(scene)
  self.made = self.made + 1
  self.scenes[scene], self.numbered[self.made] = self.made, scene
  self.homes[scene] = tables.NONE
  self.names:add(scene)
end

---@param entry any
---@return integer[]
local function numbers_in(entry)
  return type(entry) == "table" and entry or { type(entry) == "number" and entry or nil }
end

-- For an object or component that the scene has taken in.
---@param value any
---@param scene moonstow.Scene
function SceneIndex:note(value, scene)
  local number, entry = self.scenes[scene], self.homes[value]
  if type(entry) ~= "table" and (type(entry) ~= "number" or entry == number) then
    self.homes[value] = number
    return self.names:add(value)
  end
  local numbers = { number }
  for _, other in ipairs(numbers_in(entry)) do
    numbers[#numbers + 1] = other ~= number and self.numbered[other] and other or nil
  end
  self.homes[value] = numbers
end

-- Whether `value` is a scene, is in one, or has been.
---@param value any
---@return boolean
function SceneIndex:knows(value)
  return self.homes[value] ~= nil
end

-- The set of all that `knows` is true of.
---@return table<any, any>
function SceneIndex:all_known()
  return self.homes
end

---@param set table<moonstow.Scene, any>
---@return moonstow.Scene[]
function SceneIndex:newest_first(set)
  local list = {}
  for scene in pairs(set) do
    list[#list + 1] = scene
  end
  table.sort(list, function(a, b)
    return self.scenes[a] > self.scenes[b]
  end)
  return list
end

-- The newest scene that `accepts` is true of.
---@param accepts fun(scene: moonstow.Scene): any
---@return moonstow.Scene?
function SceneIndex:newest(accepts)
  local found, newest = nil, 0
  for scene, number in pairs(self.scenes) do
    if number > newest and accepts(scene) then
      found, newest = scene, number
    end
  end
  return found
end

-- The same among those that hold `value`, or once did.
---@param value any
---@param accepts fun(scene: moonstow.Scene): any
---@return moonstow.Scene?
function SceneIndex:newest_with(value, accepts)
  local newest = 0
  for _, number in ipairs(numbers_in(self.homes[value])) do
    local scene = self.numbered[number]
    newest = number > newest and scene and accepts(scene) and number or newest
  end
  return self.numbered[newest]
end

return SceneIndex
