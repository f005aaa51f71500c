-- Applies the `binding` option, which says how a game's engine hands its objects to Lua.
local Losses = require "moonstow.bindings.losses"
local Views = require "moonstow.bindings.views"
local check = require "moonstow.declare.check"
local fields = require "moonstow.declare.fields"
local member = require "moonstow.base.member"
local script = require "moonstow.scripts.script"
local script_error = require "moonstow.declare.script_error"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"

-- What a binding script returns. docs/unity.md has the contract of each function.
---@class moonstow.EngineBinding
---@field type_of fun(object: any): string?
---@field base_of? fun(type_name: string): string?
---@field get? fun(object: any, name: string): any
---@field set? fun(object: any, name: string, value: any, kind: string?)
---@field lacks? fun(object: any, name: string): string?
---@field is_destroyed? fun(object: any): boolean
---@field declare? fun(type_name: string): table?
---@field get_pixels? fun(texture: any): string
---@field set_pixels? function
---@field find_asset? fun(name: string, asset_type: string?): any
---@field is_playing? fun(): boolean
---@field enum_text? fun(value: any): string?
---@field enum_of? fun(text: string): any
---@field identity? fun(object: any): (string|number)?
---@field hash? fun(handle: any): string|number
---@field is_null? fun(handle: any): boolean
---@field is_view? fun(object: any): boolean
---@field is_replaceable? fun(object: any, create: function): boolean
---@field contents? fun(object: any): table?, boolean?
---@field copy? fun(from: any, to: any)
---@field copier? fun(container: any, owner: any, make: function): (function|false)?

---@class moonstow.Adapter
---@field binding moonstow.EngineBinding
---@field library table What scripts see as `moonstow`.
---@field views? moonstow.Views If the binding has `is_view`.
---@field losses moonstow.Losses
---@field declarations table<string, table|false>
local Adapter = {}
Adapter.__index = Adapter

local STOCK = {
  sol2 = "moonstow.bindings.sol2",
  tolua = "moonstow.bindings.tolua",
  xlua = "moonstow.bindings.xlua",
}
local FUNCTIONS = [[type_of base_of get set lacks is_destroyed declare get_pixels set_pixels
  find_asset is_playing enum_text enum_of identity hash is_null is_view is_replaceable contents copy
  copier]]
local KEYS = {}
for name in FUNCTIONS:gmatch("%S+") do
  KEYS[name] = "function"
end
local DECLARATION_KEYS = {
  fields = "table",
  required = "table",
  create = "function",
  write = "function",
  read = "function",
  value = "boolean",
  before_save = "function",
  after_load = "function",
}

local function index(object, name)
  return object[name]
end

local function load_binding(given, files, library)
  local place = script_error.place(nil, "type", "option 'binding'")
  if type(given) == "table" then
    return given, place
  elseif STOCK[given] then
    local binding, err = require(STOCK[given])()
    return binding or script_error.raise(place, "%s", err), place
  elseif not files.kind(given) then
    local format = "'%s' is not 'sol2', 'xlua', 'tolua' or the path of a script%s"
    script_error.raise(place, format, given, spelling.hint(given, STOCK))
  end
  local text, message = files.read(given)
  place = script.place(given, text or script_error.raise(place, "%s", message))
  return script.run(place, library), place
end

local function check_binding(binding, place)
  if type(binding) ~= "table" then
    script_error.raise(place, "expected a table of functions, found %s", type(binding))
  end
  check.keys(binding, KEYS, place, "key")
  if not binding.type_of then
    script_error.raise(place, "a binding needs 'type_of'")
  elseif not binding.get_pixels ~= not binding.set_pixels then
    script_error.raise(place, "'get_pixels' and 'set_pixels' need each other")
  elseif not binding.is_view ~= not binding.copy then
    script_error.raise(place, "'is_view' and 'copy' need each other")
  elseif not binding.is_view and (binding.contents or binding.copier or binding.is_replaceable) then
    script_error.raise(place, "'contents', 'copier' and 'is_replaceable' need 'is_view'")
  end
end

local function note_lacking(binding, losses)
  local get, set, lacks = binding.get, binding.set, binding.lacks
  function binding.get(object, name)
    local value = get(object, name)
    if type(value) == "nil" then
      losses:note(lacks(object, name))
    end
    return value
  end
  function binding.set(object, name, value, kind)
    losses:note(lacks(object, name))
    set(object, name, value, kind)
  end
end

---@param given string|table
---@param files moonstow.Files
---@param library table
---@return moonstow.Adapter
function Adapter.new(given, files, library)
  local binding, place = load_binding(given, files, library)
  check_binding(binding, place)
  binding = tables.assign({ get = index, set = member.set }, binding)
  local self =
    setmetatable({ binding = binding, declarations = {}, losses = Losses.new() }, Adapter)
  if binding.lacks then
    note_lacking(binding, self.losses)
  end
  self.library = tables.copy(library, { binding = binding })
  local views = binding.is_view and Views.new(self)
  self.views = views
  function self.library.member(object, name)
    local value = (self:owns(object) and binding.get or member.get)(object, name)
    if views and type(value) == "userdata" then
      return views:take(value, nil, object, function(owner)
        return self.library.member(owner, name)
      end)
    end
    return value
  end
  function self.library.set_member(object, name, value, kind)
    if self:owns(object) then
      if views and type(value) == "nil" then
        value = views:null_for(binding.get(object, name))
      end
      binding.set(object, name, value, kind)
    else
      member.set(object, name, value)
    end
  end
  return self
end

-- Adds to `host` the hooks that the binding has and the game did not give.
---@param host table
---@param given table?
function Adapter:lend_hooks(host, given)
  for _, name in ipairs { "find_asset", "is_playing" } do
    host[name] = (given or tables.NONE)[name] or self.binding[name] or host[name]
  end
  host.enum_text, host.enum_of = self.binding.enum_text, self.binding.enum_of
end

-- Whether `object` is the engine's. Raises if it was, and has been destroyed.
---@param object any
---@return boolean
function Adapter:owns(object)
  local binding, sort = self.binding, type(object)
  local name = (sort == "userdata" or sort == "table" or sort == "cdata")
    and binding.type_of(object)
  if name and binding.is_destroyed and binding.is_destroyed(object) then
    error(("this %s has been destroyed"):format(name), 0)
  end
  return type(name) == "string"
end

local refuse_destroyed = Adapter.owns

local function read_declaration(given, name)
  local place = script_error.place(nil, "type", name)
  check.keys(given, DECLARATION_KEYS, place, "key")
  local list = given.fields and fields.read(given.fields, place)
  for _, field in ipairs(given.required and list or tables.NONE) do
    field.required = given.required[field.name]
  end
  return tables.copy(given, { fields = list })
end

-- What the engine itself knows of a type.
---@param name string
---@return table?
function Adapter:declaration(name)
  if self.declarations[name] == nil and self.binding.declare then
    local given = self.binding.declare(name)
    self.declarations[name] = given and read_declaration(given, name) or false
  end
  return self.declarations[name] or nil
end

-- `direct`, unless the object has the method that the field names.
local function by_method(self, method, direct)
  if type(method) ~= "string" then
    return method or direct
  end
  return function(object, ...)
    return (self.library.member(object, method) or direct)(object, ...)
  end
end

-- A new element has no live number to take its form from, and the engine may not know our names.
local function with_numbers(kind)
  return kind
    and tables.copy(kind, { keep_number = kind.values and true, of = with_numbers(kind.of) })
end

local function through_views(views, field, get)
  local function taken(object)
    return views:take(get(object), field, object, taken)
  end
  return views and taken or get
end

local function adapt_field(self, field)
  local name, binding, set_member = field.name, self.binding, self.library.set_member
  local function get(object)
    return (self:owns(object) and binding.get or index)(object, name)
  end
  local function set(object, value)
    set_member(object, name, value, field.kind)
  end
  local function write_if(object)
    refuse_destroyed(self, object)
    return field.write_if(object)
  end
  return tables.copy(field, {
    write_if = field.write_if and write_if,
    get = through_views(self.views, field, by_method(self, field.get, get)),
    set = by_method(self, field.set, set),
    of = with_numbers(field.of),
    declared = field,
  })
end

local function adapt_fields(self, list)
  for i, field in ipairs(list or tables.NONE) do
    list[i] = adapt_field(self, field)
  end
end

-- What the engine lists for its own objects says nothing of a Lua table's members.
local function empty_writer(self, name)
  return function(object)
    if self:declaration(name) and not self:owns(object) then
      return nil, ("this %s is not the engine's; give it a class of its own"):format(name)
    end
    return {}
  end
end

local function read_nothing(_, existing)
  return existing
end

-- Makes a definition reach its objects through the binding.
---@param definition moonstow.Definition
function Adapter:adapt(definition)
  adapt_fields(self, definition.fields)
  for _, patch in ipairs(definition.patches or tables.NONE) do
    adapt_fields(self, patch.fields)
  end
  if
    definition.component
    and definition.fields
    and not (definition.fields[1] or definition.patches)
  then
    -- With no member to read, nothing else would notice that the object is destroyed.
    definition.write, definition.read = empty_writer(self, definition.type), read_nothing
    definition.fields = nil
  end
  local write = definition.write
  definition.write = write
    and function(object, ctx)
      refuse_destroyed(self, object)
      return write(object, ctx)
    end
end

return Adapter
