-- An engine's rules over time. A change is tried on the side, and then gives a new registry.
local Declared = require "moonstow.rules.declared"
local Index = require "moonstow.rules.index"
local PollTimer = require "moonstow.scripts.poll_timer"
local Registry = require "moonstow.rules.registry"
local Sandbox = require "moonstow.sandbox.sandbox"
local binding = require "moonstow.declare.binding"
local check = require "moonstow.declare.check"
local class = require "moonstow.declare.class"
local converter = require "moonstow.declare.converter"
local errors = require "moonstow.base.errors"
local inside_love = require "moonstow.base.love"
local loader = require "moonstow.scripts.loader"
local modules = require "moonstow.scripts.modules"
local options = require "moonstow.base.options"
local policies = require "moonstow.policies.all"
local report = require "moonstow.rules.report"
local require_later = require "moonstow.base.require_later"
local rollout = require "moonstow.rules.rollout"
local script_error = require "moonstow.declare.script_error"
local sources = require "moonstow.scripts.sources"
local tables = require "moonstow.base.tables"
local verify = require "moonstow.rules.verify"
local version = require "moonstow.base.version"

---@module "moonstow.bindings.adapter"
local Adapter = require_later "moonstow.bindings.adapter"

---@class moonstow.RuleSettings
---@field library table What scripts see as `moonstow`.
---@field host table The game's hooks, and `adapter` if there is a binding.
---@field modules table<string, boolean>
---@field policy string
---@field unity_version? string
---@field editor? boolean

---@class moonstow.Catalog
---@field registry moonstow.Registry
---@field settings moonstow.RuleSettings
---@field files moonstow.Files
---@field roots moonstow.Root[]
---@field scripts moonstow.Scripts
---@field declared moonstow.Declared
---@field sequence integer Counts roots and calls of `register`, since the later one wins.
---@field relied_on table<string, true> The types that some converter is built from.
---@field poll_timer moonstow.PollTimer
---@field refused? moonstow.Listing[] The scripts whose failure `poll` has reported.
---@field unreadable? string The failure to read them that it has reported.
---@field lacks_classes? boolean The game has not run, as in the command.
local Catalog = {}

local function new_registry(self, scripts, declared)
  return Registry.new(Index.new(scripts, declared, self.settings.host), self.settings)
end

-- The registry is built when it is first wanted, so that declaring n classes takes linear time.
local metatable = {
  __index = function(self, key)
    if key == "registry" then
      self.registry = new_registry(self, self.scripts, self.declared)
      return self.registry
    end
    return Catalog[key]
  end,
}

local function adopt(self, registry, scripts, declared, mod)
  self.relied_on = verify.structure(registry, mod)
  self.registry, self.scripts, self.declared = registry, scripts, declared
end

-- A kind that nothing answers to is an error unless an `excuse` lets it wait for its class. This
-- one excuses a name that is no slip for a kind or a stock type.
local function is_no_slip(scripts)
  return function(name)
    return not verify.is_near_miss(name, scripts.stock_types)
  end
end

-- This one also wants a capital letter.
local function looks_like_a_class(scripts)
  return function(name, _, mention)
    return name:find(mention and mention.patched and "[%u.]" or "^%u")
      and not verify.is_near_miss(name, scripts.stock_types)
  end
end

-- Once the game runs its classes are declared, so only what was already waiting may go on waiting.
-- But a patch may come before its type, and no change fails for a sandboxed module but `mod`.
local function was_waiting(self, mod)
  local could_be_a_type = is_no_slip(self.scripts)
  return function(name, entry, mention)
    return (entry.sandboxed and not (mod and entry.sequence == mod.sequence))
      or ((mention.patched or self.lacks_classes) and name:find("[%u.]") and could_be_a_type(name))
      or verify.is_waiting(self.registry.index, entry.converter, name)
  end
end

local function adopt_scripts(self, scripts, excuse, mod)
  local registry = new_registry(self, scripts, self.declared)
  verify.names(registry.index, scripts.entries, excuse)
  adopt(self, registry, scripts, self.declared, mod)
end

local function read_settings(given, files, library)
  check.choice(given.policy, policies, nil, "policy")
  if given.unity_version and not version.is_valid(given.unity_version) then
    local found = tostring(given.unity_version)
    script_error.raise(
      nil,
      "option 'unity_version': expected one like '2022.3.1f1', found '%s'",
      found
    )
  end
  local adapter = given.binding and Adapter.new(given.binding, files, library)
  return {
    library = adapter and adapter.library or library,
    host = adapter and tables.copy(given.host, { adapter = adapter }) or given.host or {},
    modules = tables.copy(given.modules),
    policy = given.policy or "default",
    unity_version = given.unity_version,
    editor = given.editor,
  }
end

local function new_root(self, path, stock)
  self.sequence = self.sequence + 1
  return { path = path and (path:gsub("(.)/+$", "%1")), sequence = self.sequence, stock = stock }
end

local function start(given, files, library)
  local self = setmetatable({
    settings = read_settings(given, files, library),
    files = files,
    scripts = loader.empty(),
    declared = Declared.new(),
    sequence = 0,
    poll_timer = PollTimer.new(),
  }, metatable)
  self.roots = { new_root(self, given.builtin, true) }
  for i, path in ipairs(check.names(given.converters, nil, "converters")) do
    if not files.kind(path) then
      script_error.raise(nil, "option 'converters': there is no file or folder '%s'", path)
    end
    self.roots[i + 1] = new_root(self, path)
  end
  local scripts = loader.load(sources.read(files, self.roots, {}), self.scripts, self.settings)
  adopt_scripts(self, scripts, looks_like_a_class(scripts))
  modules.check_switches(self.settings.modules, self.scripts.modules)
  return self
end

-- Whether a converter is sound whatever else there is, and can harm no other.
local function stands_alone(self, one, excuse)
  if one.extends or one.patch or one.value or one.subclasses or self.relied_on[one.type] then
    return false
  end
  for _, mention in ipairs(verify.mentions(one)) do
    local name = mention.name
    if not (self.scripts.stock_types[name] or self.declared.bindings[name] or excuse(name)) then
      return false
    end
  end
  return true
end

-- After a declaration. One that only adds goes into the index that there is, so that n of them with
-- saves in between take linear time.
local function renew(self, name, bound, add)
  local registry = rawget(self, "registry")
  self.registry = nil
  if registry and registry.index:is_new(name, bound) then
    add(registry.index)
    self.registry = Registry.new(registry.index, self.settings)
  end
end

-- Lets `add` put `entries` among the declarations, trying it on a copy if they might be wrong.
-- Gives whether the registry is yet to be renewed.
local function declare(self, entries, excuse, add)
  for _, entry in ipairs(entries) do
    if not stands_alone(self, entry.converter, excuse) then
      local declared = self.declared:copy()
      add(declared)
      local registry = new_registry(self, self.scripts, declared)
      verify.names(registry.index, entries, excuse)
      adopt(self, registry, self.scripts, declared)
      return false
    end
  end
  add(self.declared)
  return true
end

local function register(self, given)
  local entries = {}
  self.sequence = self.sequence + 1
  for i, one in ipairs(converter.read(given)) do
    entries[i] = { converter = one, module = "dev", sequence = self.sequence, index = i }
  end
  local function add(declared)
    declared:register(entries)
  end
  for _, entry in
    ipairs(declare(self, entries, looks_like_a_class(self.scripts), add) and entries or {})
  do
    local one = entry.converter
    renew(self, not one.match and one.type or nil, one.binding, function(index)
      index:add_converters { entry }
    end)
  end
end

---@param given table A converter or a list of them.
function Catalog:register(given)
  script_error.surface(register, self, given)
end

local function bind(self, name, target, given)
  local place = script_error.place(nil, "type", name)
  local err = options.error_in(given, { base = "string", create = "function" })
  if err then
    script_error.raise(place, "%s", err)
  end
  local bound = binding.new(name, target, given or {}, place)
  self.declared:bind(bound)
  renew(self, name, bound, function(index)
    index:add_binding(bound)
  end)
end

---@param name string
---@param target any A metatable or ctype.
---@param given? { base?: string, create?: function }
function Catalog:bind(name, target, given)
  script_error.surface(bind, self, name, target, given)
end

local function declare_class(self, name, target, declaration)
  local derived = class.read(name, target, declaration)
  local function add(declared)
    declared:add_class(derived)
  end
  if declare(self, { { converter = derived } }, is_no_slip(self.scripts), add) then
    renew(self, name, derived.binding, function(index)
      index:add_class(derived)
      index:add_binding(derived.binding)
    end)
  end
end

---@param name string
---@param target any A metatable, a class of middleclass or 30log, or a ctype.
---@param declaration? table
function Catalog:class(name, target, declaration)
  script_error.surface(declare_class, self, name, target, declaration)
end

local function read_scripts(self, roots)
  return script_error.catch(sources.read, self.files, roots, self.scripts.listings)
end

-- With `root`, the failure of no other sandboxed module is reported.
local function apply(self, listings, root)
  local function adopt_step(step, mod)
    local scripts = loader.load(step, self.scripts, self.settings)
    adopt_scripts(self, scripts, was_waiting(self, mod), mod)
  end
  local before = self.scripts.listings
  local rejections, message, details = script_error.catch(rollout.run, before, listings, adopt_step)
  if rejections then
    message, details = rollout.error(rejections, self.scripts, root)
  end
  if message then
    return nil, message, details
  end
  self.refused = nil
  return sources.changes(before, self.scripts.listings)
end

local function reload(self, roots, root)
  local listings, message, details = read_scripts(self, roots)
  if not listings then
    return nil, message, details
  end
  return apply(self, listings, root)
end

-- Reads every script again, and gives those that changed.
---@return string[]?, string?, moonstow.Details?
function Catalog:reload()
  return reload(self, self.roots)
end

local function add_error(path, given)
  if type(path) ~= "string" then
    return ("expected the path of a script or folder, found %s"):format(type(path))
  end
  local err = options.error_in(given, { sandbox = "boolean|table" })
  local sandbox = not err and given and given.sandbox
  return err or (type(sandbox) == "table" and Sandbox.options_error(sandbox))
end

---@param path string
---@param given? table
---@return string[]?, string?, moonstow.Details?
function Catalog:add(path, given)
  local err = add_error(path, given)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  elseif not self.files.kind(path) then
    return errors.fail("FileNotFound", "there is no file or folder '%s'", path)
  end
  local root, roots = new_root(self, path), tables.copy(self.roots)
  local sandbox = given and given.sandbox
  root.sandbox = sandbox and tables.copy(sandbox ~= true and sandbox or nil) or nil
  for _, known in ipairs(roots) do
    if not known.sandbox ~= not root.sandbox and sources.overlap(known, root) then
      local format = "'%s' and '%s' share files, which cannot be both trusted and sandboxed"
      return errors.fail("InvalidArgument", format, path, known.path)
    elseif known.path == root.path then
      return reload(self, roots, known)
    end
  end
  roots[#roots + 1] = root
  local changed, message, details = reload(self, roots, root)
  if not changed then
    return nil, message, details
  end
  self.roots = roots
  return changed
end

-- Applies each edit once, even if it fails.
-- A script that is put back as it was counts as changed here, so that a shown error can be cleared.
local function apply_once(self, listings)
  local edited = sources.changes(self.refused or self.scripts.listings, listings)
  if not edited[1] then
    return edited
  end
  self.refused = listings
  local changed, message, details = apply(self, listings)
  if not changed then
    return nil, message, details
  end
  return changed[1] and changed or edited
end

-- As `reload`, but only when a check is due, and each failure is reported once.
---@return string[]?, string?, moonstow.Details?
function Catalog:poll()
  if not self.poll_timer:begin() then
    return {}
  end
  local listings, message, details = read_scripts(self, self.roots)
  self.poll_timer:finish()
  local repeated = message == self.unreadable
  self.unreadable = message
  if listings then
    return apply_once(self, listings)
  elseif repeated then
    return {}
  end
  return nil, message, details
end

-- Every type with a converter, in name order, as `describe` gives it.
---@return moonstow.Description[]
function Catalog:types()
  return report.types(self.registry)
end

-- The names that were let through as classes yet to be declared, and still are not.
---@return { name: string, message: string, line?: integer }[]
function Catalog:unknown_kinds()
  local index, list = self.registry.index, {}
  for _, entries in ipairs { index.entries, index.patch_entries } do
    for _, entry in ipairs(entries) do
      for _, mention in ipairs(verify.unknown(index, entry)) do
        local _, message, details = script_error.catch(verify.refuse, index, mention)
        list[#list + 1] =
          { name = mention.name, message = message, line = details and details.line }
      end
    end
  end
  return list
end

-- Raises if an option or a script is wrong.
---@param given moonstow.EngineOptions Their types are already checked.
---@param files moonstow.Files
---@param library table
---@return moonstow.Catalog
function Catalog.new(given, files, library)
  return script_error.surface(start, given, inside_love.script_files(files), library)
end

return Catalog
