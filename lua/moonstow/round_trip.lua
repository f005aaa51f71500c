-- `stow:verify`: saves a value, loads a copy of it, and compares the two.
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"
local wording = require "moonstow.base.wording"

---@alias moonstow.Discrepancy { path: string, message: string }

---@class moonstow.Comparison
---@field stow moonstow.Engine
---@field losses moonstow.Discrepancy[]
---@field copy_of table<any, any>
---@field original_of table<any, any>
---@field queue { live: any, copy: any, key: any, parent: table? }[] Breadth first.
local Comparison = {}
Comparison.__index = Comparison

local NONE = tables.NONE

local function shown(value)
  if type(value) == "string" then
    return ('"%s"'):format(wording.shown(value))
  elseif type(value) == "number" and tonumber(tostring(value)) ~= value then
    return ("%.17g"):format(value)
  end
  return objects.has_identity(value) and "a " .. type(value) or tostring(value)
end

local function step(key)
  return type(key) == "string" and key:find("^[%w_#]+$") and "." .. key or "[" .. shown(key) .. "]"
end

local function path_of(place)
  local path = ""
  while place.parent do
    path, place = step(place.key) .. path, place.parent
  end
  return place.key .. path
end

local function definition_of(stow, value)
  local name = objects.is_object(value) and transfer.type_of(stow, value)
  return name and transfer.compiler_of(stow):definition(name) or NONE
end

local function needs_live(definition)
  return definition.component and not definition.create
end

-- A load cannot make a component, so it gets an empty one to fill, at each place that has one.
local function blank_of(stow, root)
  local blanks, places = {}, { { live = root } }
  local function blank_at(place)
    if not blanks[place.live] then
      blanks[place.live] = {}
      native.set_metatable(blanks[place.live], native.metatable(place.live))
    end
    return blanks[place.live]
  end
  local seen, known = { [root] = true }, stow.settings.names.known
  for _, place in ipairs(places) do
    local holder = needs_live(definition_of(stow, place.live)) and place
    while holder and not holder.is_linked do
      local blank = blank_at(holder)
      holder.is_linked = true
      if holder.parent then
        rawset(blank_at(holder.parent), holder.key, blank)
      end
      holder = holder.parent
    end
    for key, inner in next, place.live do
      if type(inner) == "table" and not seen[inner] and not known[inner] then
        seen[inner], places[#places + 1] = true, { live = inner, key = key, parent = place }
      end
    end
  end
  return blanks[root]
end

function Comparison:lose(place, format, ...)
  self.losses[#self.losses + 1] = { path = path_of(place), message = format:format(...) }
end

function Comparison:add(parent, key, live, copy)
  self.queue[#self.queue + 1] = { parent = parent, key = key, live = live, copy = copy }
end

local function count_object_keys(object)
  local count = 0
  for key in next, object do
    count = count + (objects.has_identity(key) and 1 or 0)
  end
  return count
end

function Comparison:tables(place, live, copy)
  local keys, object_keys = {}, {}
  for _, side in ipairs { copy, live } do
    for key in next, side do
      if not objects.has_identity(key) then
        keys[step(key)] = key
      elseif rawequal(side, live) then
        object_keys[#object_keys + 1] = key
      end
    end
  end
  for _, name in ipairs(tables.sorted_keys(keys)) do
    self:add(place, keys[name], rawget(live, keys[name]), rawget(copy, keys[name]))
  end
  if #object_keys ~= count_object_keys(copy) then
    self:lose(
      place,
      "%d keys that are objects would come back as %d",
      #object_keys,
      count_object_keys(copy)
    )
  end
  for _, key in ipairs(object_keys) do
    local copied = rawget(copy, self.copy_of[key] or key)
    if type(copied) ~= "nil" then
      self:add(place, key, rawget(live, key), copied)
    end
  end
end

-- The members of userdata cannot be listed, so only what its converter reads can be compared.
function Comparison:opaque(place, live, copy, definition)
  local function text_of(value)
    return (transfer.write(self.stow, {}, value, { anchors = false }))
  end
  for _, field in ipairs(definition.fields or NONE) do
    self:add(place, field.name, member.get(live, field.name), member.get(copy, field.name))
  end
  if not definition.fields and text_of(live) ~= text_of(copy) then
    self:lose(place, "would come back with other contents")
  end
end

function Comparison:compare(place)
  local live, copy = place.live, place.copy
  if rawequal(live, copy) or type(live) == "number" and live ~= live and copy ~= copy then
    return
  elseif type(live) ~= type(copy) or not objects.has_identity(live) then
    return self:lose(place, "%s would come back as %s", shown(live), shown(copy))
  end
  local definition = definition_of(self.stow, live)
  if not definition.value and (self.copy_of[live] or self.original_of[copy]) then
    if not rawequal(self.copy_of[live], copy) then
      self:lose(
        place,
        self.copy_of[live] and "is shared, and would come back as a copy"
          or "would come back shared with another place"
      )
    end
    return
  end
  self.copy_of[live], self.original_of[copy] = copy, live
  if type(live) ~= "table" then
    return self:opaque(place, live, copy, definition)
  end
  local metatable, copied = native.metatable(live), native.metatable(copy)
  local are_plain = objects.is_plain_table(live) and objects.is_plain_table(copy)
  if not are_plain and metatable and copied then
    self:add(place, "$meta", metatable, copied)
  elseif not are_plain then
    self:lose(place, "would come back %s a metatable", copied and "with" or "without")
  end
  self:tables(place, live, copy)
end

local function copy_of(stow, value, name)
  local text, message, details = transfer.write(stow, {}, value, { type = name, anchors = false })
  if not text then
    return nil, message, details
  elseif text:find('[{,]"%$anchor":') then -- a load would refill the live one
    return nil, "an anchor loads in place, so there is no copy to compare; verify its members", NONE
  end
  local definition = name and transfer.compiler_of(stow):definition(name) or NONE
  if type(value) ~= "table" and needs_live(definition) then
    return nil,
      ("a load cannot make a %s to compare with; give its converter `create`"):format(name),
      NONE
  end
  local target = type(value) == "table" and (blank_of(stow, value) or needs_live(definition) and {})
    or nil
  return transfer.decode(stow, text, { type = name, target = target })
end

local function verify(stow, value, name, path, losses)
  local self = setmetatable(
    { stow = stow, losses = losses, copy_of = {}, original_of = {}, queue = {} },
    Comparison
  )
  local copy, message, details = copy_of(stow, value, name or transfer.type_of(stow, value))
  if details then
    return self:lose({ key = path .. (details.path or "$"):sub(2) }, "%s", message)
  end
  self:add(nil, path, value, copy)
  for _, place in ipairs(self.queue) do
    self:compare(place)
  end
end

-- A scene's components are verified one by one, since a load never makes a scene.
---@param stow moonstow.Engine
---@param value any
---@return moonstow.Discrepancy[]
return function(stow, value)
  local losses = {}
  if not stow.settings.scene_index.scenes[value] then
    verify(stow, value, nil, "$", losses)
    return losses
  end
  for id, components in value:each() do
    for key, component in next, components do
      local name = type(key) == "string" and key:gsub("#%d+$", "") or nil
      verify(
        stow,
        component,
        name,
        "$.objects" .. step(id) .. step(name and key or transfer.type_of(stow, component) or key),
        losses
      )
    end
  end
  return losses
end
