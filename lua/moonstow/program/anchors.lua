-- The anchors of one engine.
local Anchor = require "moonstow.program.anchor"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"

---@class moonstow.Anchors
---@field by_name table<string, moonstow.Anchor>
---@field by_object table<any, moonstow.Anchor>
---@field by_view table<table, moonstow.Anchor>
---@field forbids fun(value: any): boolean
---@field on_named fun(value: any)
---@field names moonstow.Names
---@field variables table<any, true> The upvalues that they store, as `Anchors.variable` gives them.
local Anchors = {}
Anchors.__index = Anchors

-- An instance may keep its class in a member, as middleclass's and 30log's do.
local function is_state_table(value)
  return type(value) == "table"
    and not rawget(value, "__index")
    and not rawget(value, "__instanceDict")
end

-- When `variables` is given again in mid-play, the objects that the game has made since stay state.
local function state_so_far(earlier)
  local state = {}
  for key, value in next, earlier and earlier.is_closed and earlier:members() or {} do
    state[key] = is_state_table(value) or objects.is_object(value) and type(value) ~= "table" or nil
  end
  return state
end

local function stored_variables(self)
  local variables = {}
  for object, anchor in pairs(self.by_object) do
    for name in pairs(type(object) == "function" and anchor.only or {}) do
      variables[Anchors.variable(object, name)] = true
    end
  end
  return variables
end

-- Anchoring a name again, as after a code reload, replaces its anchor.
---@param name string
---@param object any
---@param given? moonstow.AnchorOptions
---@return moonstow.Anchor? anchor, string? err
function Anchors:add(name, object, given)
  local anchor, err = Anchor.new(name, object, given, function(value)
    return objects.has_identity(value) and not self.by_view[value] and self.forbids(value)
  end, state_so_far(self.by_object[object]))
  if not anchor then
    return nil, err
  end
  local same_object, same_name = self.by_object[object], self.by_name[name]
  if same_object and same_object ~= same_name then
    return nil, ("'%s': the object is already the anchor '%s'"):format(name, same_object.name)
  end
  if same_name then
    self.by_object[same_name.object] = nil
    self.names:remove(same_name.object, same_name)
  end
  self.by_name[name], self.by_object[object] = anchor, anchor
  self.names:add(object, anchor)
  self.on_named(object)
  if type(object) == "function" or same_name and type(same_name.object) == "function" then
    self.variables = stored_variables(self)
  end
  return anchor
end

---@param value any
---@return moonstow.Anchor?
function Anchors:of(value)
  return self.by_object[value] or self.by_view[value]
end

-- What a load gives for an anchor such as the globals. A save takes it for the anchor.
---@param anchor moonstow.Anchor
---@return table
function Anchors:view_of(anchor)
  if not anchor.view then
    anchor.view = anchor:new_view()
    self.by_view[anchor.view] = anchor
    self.names:add(anchor.view, anchor)
  end
  return anchor.view
end

---@param name any
---@return moonstow.Anchor?
function Anchors:named(name)
  return self.by_name[name]
end

-- A new table of the anchored objects, by name.
---@return table<string, any>
function Anchors:all()
  local all = {}
  for name, anchor in pairs(self.by_name) do
    all[name] = anchor.object
  end
  return all
end

-- The tables that anchors hold as state.
---@return table<table, true>
function Anchors:stored_tables()
  local stored = {}
  for _, anchor in pairs(self.by_name) do
    for _, value in next, anchor:members() do
      if is_state_table(value) and not self.by_object[value] then
        stored[value] = true
      end
    end
  end
  return stored
end

-- What the functions that share an upvalue agree on. Lua 5.1 gives only its file and name to go by.
---@param fn function
---@param name string
---@return any
function Anchors.variable(fn, name)
  local number = native.find_upvalue(fn, name)
  local identity = number and select(2, native.upvalue(fn, number))
  return identity or name .. native.function_source(fn)
end

-- With no arguments, it must stay empty.
---@param names? moonstow.Names
---@param on_named? fun(value: any)
---@param forbids? fun(value: any): boolean
---@return moonstow.Anchors
local function new(names, on_named, forbids)
  local self = { by_name = {}, by_object = {}, by_view = {}, variables = {} }
  self.names, self.on_named, self.forbids = names, on_named, forbids
  return setmetatable(self, Anchors)
end

return { new = new }
