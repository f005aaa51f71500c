-- Resources: values of the program, which a save stores by name.
local Guard = require "moonstow.program.guard"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local options = require "moonstow.base.options"
local require_later = require "moonstow.base.require_later"
local tables = require "moonstow.base.tables"

---@module "moonstow.program.former"
local Formers = require_later "moonstow.program.former"
---@module "moonstow.program.scan"
local Scan = require_later "moonstow.program.scan"
---@module "moonstow.program.watch"
local watch = require_later "moonstow.program.watch"

-- The entry of a value that only a replaced scan had found. It has a copy of that scan's record,
-- which holds no values.
---@class moonstow.Retired: moonstow.NameEntry
---@field prefix string
---@field formers moonstow.Formers
---@field node integer

---@class moonstow.Resources
---@field names moonstow.Names
---@field anchors moonstow.Anchors
---@field codec moonstow.Codec
---@field on_named fun(fn: function) Told of each function that gets a name.
---@field on_scanned fun(scan: moonstow.Scan)
---@field state fun(): table<any, any>
---@field given table<string, any> What `add` named.
---@field retired table<string, any> Those of the retired values that a save has named.
---@field scans moonstow.Scan[]
---@field positions table<string, integer> Of the scans, by prefix.
---@field calls table<any, table> How each value that a loader made was asked for.
---@field last_guard? moonstow.NameGuard
---@field modules_guarded? integer
local Resources = {}
Resources.__index = Resources

local NONE = tables.NONE
local SCAN_OPTIONS = { except = "table", ignore = "table" }
local CLOSED = "%s cannot have a name: through it, a save could reach the OS or moonstow itself"

-- Made anew when more libraries have been loaded.
---@param is_fresh? boolean It is made anew in any case.
---@return moonstow.NameGuard
function Resources:guard(is_fresh)
  local count = 0
  for _ in next, native.loaded_modules() do
    count = count + 1
  end
  if is_fresh or count ~= self.modules_guarded then
    self.last_guard, self.modules_guarded = Guard.new(), count
  end
  return self.last_guard
end

local function arguments_error(noun, name, value)
  if type(name) ~= "string" or name == "" then
    return ("expected a %s, found %s"):format(noun, name == "" and "an empty string" or type(name))
  elseif not objects.has_identity(value) then
    local expected = "a table, function, userdata, cdata or coroutine"
    return ("'%s': expected %s, found %s"):format(name, expected, type(value))
  end
  return nil
end

-- Whether no file may ever be given `value`, whoever names it.
---@param value any
---@return boolean
function Resources:forbids(value)
  return self:guard():forbids(value)
end

-- Whether a scan would name `value`.
---@param value any
---@return boolean
function Resources:admits(value)
  return self:guard():admits(value)
end

-- Whether `add` or a scan has named `value`. Unlike `name_of`, it spells nothing.
---@param value any
---@return boolean
function Resources:has(value)
  local kind = (self.names:entry(value) or NONE).kind
  return kind == "scan" or kind == "given" or kind == "retired"
end

---@param value any
---@return string?
function Resources:name_of(value)
  local entry = self.names:entry(value) or NONE
  if entry.kind == "scan" then
    return entry:path_to(entry.record:number(value))
  elseif entry.kind == "retired" then
    entry.name = entry.name or entry.prefix .. entry.formers.record:path(entry.node)
    self.retired[entry.name] = value
  end
  return (entry.kind == "given" or entry.kind == "retired") and entry.name or nil
end

-- What a name means if it comes with no proof.
---@param name any
---@return any value Nil if nothing has that name.
function Resources:find(name)
  if type(name) ~= "string" then
    return nil
  end
  local value = self.given[name]
  for _, scan in ipairs(self.scans) do
    value = value or scan:find(name)
  end
  return value or self.retired[name]
end

-- A value keeps the first name that it is given, and loads under any. One whose name goes to
-- another value is still saved under it.
---@param name string
---@param value any
---@return boolean? ok, string? err
function Resources:add(name, value)
  local err = arguments_error("name", name, value)
  if err then
    return nil, err
  elseif self:forbids(value) then
    return nil, CLOSED:format("'" .. name .. "'")
  elseif self.anchors.by_object[value] then
    local anchor = self.anchors.by_object[value]
    return nil, ("'%s' is already the anchor '%s'"):format(name, anchor.name)
  end
  local entry = self.names:entry(value) or NONE
  if not (entry.kind == "given" and rawequal(self.given[entry.name], value)) then
    self.names:add(value, { kind = "given", name = name })
  end
  self.given[name] = value
  if type(value) == "function" then
    self.on_named(value)
  end
  return true
end

local function split_exceptions(root, listed)
  local values, members = {}, {}
  for key, exception in pairs(listed) do
    if type(key) ~= "number" then
      return nil, ("option 'except': expected a list, found the key '%s'"):format(tostring(key))
    elseif objects.has_identity(exception) then
      values[exception] = true
    else
      members[exception] = true
    end
  end
  local own = type(root) == "function" and native.function_source(root) and native.upvalues(root)
  for key in pairs(members) do -- what such a member holds is not entered by another way either
    local value = rawget(own or type(root) == "table" and root or NONE, key)
    if type(value) == "table" then
      values[value] = true
    end
  end
  return values, members
end

-- After a code reload, closures and instances still hold the old values. And what play has changed
-- in a table of data is now in the new scan's record, where no later run would find it.
local function retire(self, old, scan, named)
  local formers
  for node, value in pairs(named) do
    if not self.names:entry(value) then
      formers = formers or Formers.new(assert(native.read_record(old.record:bytes())))
      self.names:add(
        value,
        { kind = "retired", prefix = old.prefix, formers = formers, node = node }
      )
    end
  end
  for _, node in ipairs(old.record:changes()) do
    local value = old.values[node]
    local now = type(value) == "table" and scan.record:number(value)
    for _, member in next, now and value or NONE do
      now = type(member) ~= "function" and now
    end
    if now and scan:names(now) then
      scan.whole[now] = true
    end
  end
end

-- Gives a new scan's values their names. It replaces an earlier scan with the same prefix.
---@param scan moonstow.Scan
---@return integer count
function Resources:adopt(scan)
  local position = self.positions[scan.prefix] or #self.scans + 1
  local old, nodes = self.scans[position], watch.look(scan)
  local named = {}
  for node, value in ipairs(old and old.values or NONE) do
    named[node] = self.names:entry(value) == old and value or nil
  end
  if old then
    self.names:remove_scan(old)
  end
  self.scans[position], self.positions[scan.prefix] = scan, position
  local count = self.names:add_scan(scan)
  if old then
    retire(self, old, scan, named)
  end
  for node in next, scan.whole do
    scan.record:watch(node)
  end
  self.on_scanned(scan)
  watch.start(self.codec, scan, nodes)
  return count
end

-- Takes a scan's names from its values.
---@param scan moonstow.Scan
function Resources:drop(scan)
  table.remove(self.scans, self.positions[scan.prefix])
  self.positions = {}
  for position, other in ipairs(self.scans) do
    self.positions[other.prefix] = position
  end
  self.names:remove_scan(scan)
end

-- Names all that can be reached from `root`.
---@param prefix string
---@param root any
---@param given? { except?: any[], ignore?: any[] }
---@return integer? count, string? err
function Resources:scan(prefix, root, given)
  local err = arguments_error("prefix", prefix, root) or options.error_in(given, SCAN_OPTIONS)
  if err then
    return nil, err
  end
  given = given or NONE
  local except, hidden = split_exceptions(root, given.except or NONE)
  local guard = Guard.new()
  if not except then
    return nil, hidden --[[@as string]]
  elseif not guard.passages[root] and not guard:admits(root) then
    return nil, CLOSED:format("'" .. prefix .. "'")
  end
  local rules = { guard = guard, anchors = self.anchors, avoided = { except, self.state() } }
  rules.hidden = hidden
  require "moonstow.program.match" -- now, and not deep within a load
  local scan = Scan.new(prefix, root, rules)
  err = scan:ignore(given.ignore or NONE, { NONE })
  if err then
    return nil, err
  end
  return self:adopt(scan)
end

---@param given table Its `names`, `anchors`, `codec`, `on_named` and `state`.
---@return moonstow.Resources
local function new(given)
  local self = tables.copy(given, { given = {}, scans = {}, positions = {} })
  self.calls = tables.weak_keyed()
  self.retired = setmetatable({}, { __mode = "v" })
  return setmetatable(self, Resources)
end

return { new = new }
