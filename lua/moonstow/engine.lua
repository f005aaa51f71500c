-- The engine: what `moonstow.new` returns.
local Catalog = require "moonstow.rules.catalog"
local Identities = require "moonstow.scene.identities"
local Names = require "moonstow.base.names"
local Program = require "moonstow.program"
local SceneIndex = require "moonstow.scene.index"
local components = require "moonstow.program.components"
local errors = require "moonstow.base.errors"
local files = require "moonstow.base.files"
local limits = require "moonstow.base.limits"
local options = require "moonstow.base.options"
local require_later = require "moonstow.base.require_later"
local scene = require "moonstow.scene"
local slots = require "moonstow.slots"
local store = require "moonstow.slots.store"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"

---@module "moonstow.check"
local check = require_later "moonstow.check"
---@module "moonstow.history"
local history = require_later "moonstow.history"
---@module "moonstow.round_trip"
local round_trip = require_later "moonstow.round_trip"
---@module "moonstow.snapshot"
local snapshot = require_later "moonstow.snapshot"

---@class moonstow.Host
---@field type_of? fun(object: any): string?
---@field base_of? fun(type_name: string): string?
---@field identity? fun(object: any): (string|number)?
---@field find_asset? fun(name: string, asset_type: string?): any
---@field asset_name? fun(asset: any): string?
---@field resource_name? fun(value: any): string?
---@field find_resource? fun(name: string): any
---@field is_playing? fun(): boolean
---@field packages? table<string, string>
---@field files? moonstow.HostFiles

---@class moonstow.EngineOptions
---@field converters? string|string[] Script files, or folders of them.
---@field builtin? string A folder to load the stock converters from.
---@field closures? string|string[] The folders of the game's source.
---@field modules? table<string, boolean>
---@field editor? boolean
---@field float32? boolean
---@field policy? "default"|"unity"|"flax"
---@field unity_version? string
---@field limits? { bytes?: number, depth?: number, pixels?: number }
---@field host? moonstow.Host
---@field binding? "sol2"|"xlua"|"tolua"|string|moonstow.EngineBinding Or the path of a script.

---@class moonstow.DecodeOptions
---@field type? string
---@field strict? boolean
---@field relaxed? boolean
---@field merge? boolean|"deep" For `decode_into`.

---@class moonstow.Engine
---@field host moonstow.Host
---@field limits moonstow.Limits
---@field files moonstow.Files
---@field catalog moonstow.Catalog
---@field settings moonstow.CompilerSettings
---@field compiler? moonstow.Compiler
---@field spare_session? moonstow.Session|false One that the last `encode` had no use for.
local Engine = {}
Engine.__index = Engine

local NONE = tables.NONE

local NEW_OPTIONS = {
  converters = "string|table",
  builtin = "string",
  closures = "string|table",
  modules = "table",
  editor = "boolean",
  float32 = "boolean",
  policy = "string",
  unity_version = "string",
  limits = "table",
  host = "table",
  binding = "string|table",
}
local HOST_HOOKS = {
  type_of = "function",
  base_of = "function",
  identity = "function",
  find_asset = "function",
  asset_name = "function",
  resource_name = "function",
  find_resource = "function",
  is_playing = "function",
  packages = "table",
  files = "table|userdata",
}
local ENCODE_OPTIONS =
  { type = "string", pretty = "boolean", base = "any", drop = "table", anchors = "boolean" }
local DECODE_OPTIONS =
  { type = "string", strict = "boolean", relaxed = "boolean", unknown = "string" }
local DECODE_INTO_OPTIONS = tables.assign({ merge = "boolean|string" }, DECODE_OPTIONS)

local function options_error(given)
  local err = options.error_in(given, NEW_OPTIONS)
    or options.error_in(given.limits, limits.TYPES, "limit")
  for name, limit in pairs(not err and given.limits or NONE) do
    err = err or limits.range_error(name, limit)
  end
  return err or options.error_in(given.host, HOST_HOOKS, "host hook")
end

-- What lets a scan ask the converters whether an object has changed.
---@return moonstow.Codec
local function codec_of(self)
  local codec = {}
  function codec.definition(object)
    local compiler = transfer.compiler_of(self)
    local name = compiler:type_of(object)
    return name and compiler:definition(name) or nil
  end
  function codec.encode(object)
    return (transfer.write(self, { is_bare = true }, object, NONE))
  end
  function codec.decode_into(object, text)
    assert(transfer.decode(self, text, { target = object }))
  end
  return codec
end

local function always()
  return true
end

---@param given? moonstow.EngineOptions
---@param library table What converter scripts see as `moonstow`.
---@return moonstow.Engine? engine, string? err
local function new(given, library)
  given = given == nil and NONE or given --[[@as moonstow.EngineOptions]]
  local err = options_error(given)
  if err then
    return nil, err
  end
  local host = tables.assign({ is_playing = always }, given.host)
  local self = { host = host, limits = tables.copy(limits.DEFAULTS, given.limits) }
  self.files = files.new(host.files)
  self.catalog = Catalog.new(given, self.files, library)
  local adapter = given.binding and self.catalog.settings.host.adapter
  local identities = Identities.new(host, adapter and adapter.binding)
  local views = adapter and adapter.views
  if adapter then
    adapter:lend_hooks(host, given.host)
  end
  if views then
    views.identities = identities
  end
  local names = Names.new()
  local scene_index = SceneIndex.new(names, identities)
  function scene_index.join(target, id) -- a scene cannot reach a load by itself
    return transfer.join(self, target, id)
  end
  function scene_index.meet(target, record) -- what is wrong with a template is for a save to say
    pcall(transfer.meet_template, self, target, record)
  end
  local program, why = Program.new {
    files = self.files,
    closures = given.closures,
    names = names,
    codec = codec_of(self),
    state = function()
      return scene_index:all_known()
    end,
    scenes = scene_index.scenes,
  }
  if not program then
    return nil, why
  end
  self.settings = {
    host = host,
    limits = self.limits,
    editor = given.editor == true,
    float32 = given.float32,
    names = names,
    program = program,
    scene_index = scene_index,
    views = views,
    losses = adapter and adapter.losses,
    kept_modules = {},
  }
  setmetatable(self, Engine)
  return self
end

---@param value any
---@param given? { type?: string, pretty?: boolean, base?: any, drop?: string[], anchors?: boolean }
---@return string? text, (string|moonstow.Report)? message_or_report, moonstow.Details? details
function Engine:encode(value, given)
  local err = given ~= nil and options.error_in(given, ENCODE_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  local session = self.spare_session or {}
  self.spare_session = false
  local text, message, details = transfer.write(self, session, value, given or NONE)
  self.spare_session = next(session) == nil and session
  if not text then
    return nil, message, details
  end
  local report = (session.written or session.warnings) and transfer.announce(session)
  if report then
    return text, report
  end
  return text
end

local function decode(self, target, text, given, known)
  local err = options.error_in(given, known)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  elseif type(text) ~= "string" then
    return errors.fail("InvalidArgument", "expected JSON text, found %s", type(text))
  end
  return transfer.decode(self, text, tables.assign({ target = target }, given))
end

---@param text string
---@param given? moonstow.DecodeOptions
---@return any value, moonstow.Report|string report_or_message, moonstow.Details? details
function Engine:decode(text, given)
  return decode(self, nil, text, given, DECODE_OPTIONS)
end

---@generic T
---@param target T
---@param text string
---@param given? moonstow.DecodeOptions
---@return T? target, moonstow.Report|string report_or_message, moonstow.Details? details
function Engine:decode_into(target, text, given)
  if type(target) == "nil" then
    return errors.fail("InvalidArgument", "expected a table or an object to load into, found nil")
  end
  return decode(self, target, text, given, DECODE_INTO_OPTIONS)
end

---@param converter table A converter, or a list of them.
function Engine:register(converter)
  self.catalog:register(converter)
end

---@param path string
---@param given? { sandbox?: boolean|moonstow.SandboxOptions }
---@return string[]? changed, string? message, moonstow.Details? details
function Engine:add_converters(path, given)
  if type(path) == "string" and type(given) == "table" and given.sandbox then
    self.settings.program:distrust(path) -- also if the mod is rejected
  end
  return self.catalog:add(path, given)
end

---@param name string
---@param metatable_or_ctype any
---@param given? { base?: string, create?: function }
function Engine:bind(name, metatable_or_ctype, given)
  self.catalog:bind(name, metatable_or_ctype, given)
  self.settings.program.has_bindings = true
end

---@param name string
---@param metatable any
---@param declaration? table
function Engine:class(name, metatable, declaration)
  self.catalog:class(name, metatable, declaration)
  self.settings.program.classes:add(name, metatable, self.catalog.declared.bindings[name].metatable)
end

-- Has saves store `value` as this name.
---@generic T
---@param name string
---@param value T
---@return T value
function Engine:resource(name, value)
  local ok, err = self.settings.program.resources:add(name, value)
  return ok and value or error("stow:resource: " .. err, 2)
end

-- Names all that can be reached from `root` now.
---@param prefix string
---@param root any
---@param given? { except?: any[], ignore?: any[] }
---@return integer count
function Engine:resources(prefix, root, given)
  local count, err = self.settings.program.resources:scan(prefix, root, given)
  return count or error("stow:resources: " .. err, 2)
end

-- Wraps functions of `holder`, so that saves store what they make as the call that made it.
---@param prefix string
---@param holder table
---@param names string[]
function Engine:loaders(prefix, holder, names)
  local err = self.settings.program.loaders:add(prefix, holder, names)
  if err then
    error("stow:loaders: " .. err, 2)
  end
end

-- Has saves store the contents of `object`, and loads put them back into it.
---@generic T
---@param name string
---@param object T
---@param given? moonstow.AnchorOptions
---@return T object
function Engine:anchor(name, object, given)
  local anchor, err = self.settings.program.anchors:add(name, object, given)
  if anchor and self.settings.program.has_bindings then
    anchor.components = components.held_by(transfer.compiler_of(self), anchor)
  end
  return anchor and object or error("stow:anchor: " .. err, 2)
end

---@return table<string, any>
function Engine:anchors()
  return self.settings.program.anchors:all()
end

-- All that would fail a save of `value`, or that a load would not restore.
---@param value any
---@return moonstow.Finding[]
function Engine:check(value)
  if type(value) == "nil" then
    error("stow:check: expected a value to check, found nil", 2)
  end
  return check(self, value)
end

-- Each member of `value` that would not come back as it is.
---@param value any
---@return moonstow.Discrepancy[]
function Engine:verify(value)
  if type(value) == "nil" then
    error("stow:verify: expected a value to verify, found nil", 2)
  end
  return round_trip(self, value)
end

---@param name_or_object any
---@return moonstow.Description?
function Engine:describe(name_or_object)
  return self.catalog.registry:describe(name_or_object)
end

---@param name string
---@param policy? string
---@return moonstow.Verdict[]?, string?, moonstow.Details?
function Engine:explain(name, policy)
  return self.catalog.registry:explain(name, policy)
end

---@return moonstow.Schema
function Engine:schema()
  return self.catalog.registry:schema()
end

---@return string[]? changed, string? message, moonstow.Details? details
function Engine:reload()
  return self.catalog:reload()
end

---@return string[]? changed, string? message, moonstow.Details? details
function Engine:poll()
  store.poll()
  return self.catalog:poll()
end

---@param given? moonstow.SceneOptions
---@return moonstow.Scene
function Engine:scene(given)
  local made, err = scene.new(self.settings.scene_index, given)
  return made or error("stow:scene: " .. err, 2)
end

-- Copies the state of `value`, for `restore` to put back into the same objects.
---@param value any
---@return moonstow.Snapshot?, string?, moonstow.Details?
function Engine:snapshot(value)
  return snapshot.take(transfer.rules_of(self), value)
end

---@param given? { limit?: integer }
---@return moonstow.History
function Engine:history(given)
  local made, err = history.new(transfer.rules_of(self), given)
  return made or error("stow:history: " .. err, 2)
end

---@param given? moonstow.SlotsOptions
---@return moonstow.Slots
function Engine:slots(given)
  local made, err = slots.new(self, given)
  return made or error("stow:slots: " .. err, 2)
end

return { new = new }
