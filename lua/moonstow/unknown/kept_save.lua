-- What a save writes for kept data: a copy that follows the game, and lacks the dropped modules.
local base64 = require "moonstow.base64"
local json = require "moonstow.json"
local marks = require "moonstow.base.marks"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local program_save = require "moonstow.program.save"
local sessions = require "moonstow.base.sessions"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"
local versions = require "moonstow.versions.instance"

local kept_save = {}

local NONE = tables.NONE

-- The mod that a stored type is of. Nil if it is the game's, or if nothing tells.
---@param compiler moonstow.Compiler
---@param name string
---@param module_of table<string, string> As a file has it.
---@return string?
function kept_save.module_of(compiler, name, module_of)
  local registry = compiler.registry
  local definition = compiler:definition(registry:current_name(name))
  if definition then
    return registry.index.mods[definition.module] and definition.module or nil
  end
  return module_of[name] or registry.index:absent_module(name) or unknown.prefix(name)
end

-- Notes the modules that add to an instance, and takes out what the dropped ones added.
local function sift(compiler, session, copy)
  local name, drop = copy["$type"], session.drop or NONE
  local module_of = compiler.settings.kept_modules
  for key in pairs(type(name) == "string" and next(module_of) and copy or NONE) do
    local field = type(key) == "string" and unknown.field_key(name, key) or nil
    if drop[module_of[field] or false] then
      copy[key] = nil
    elseif module_of[field] then
      sessions.use(session, module_of[field], field)
    end
  end
  copy["$version"] = versions.without(copy["$version"], drop)
  if objects.is_plain_table(copy["$patches"]) then
    local patches = kept_save.patches(session, copy["$patches"])
    copy["$patches"] = next(patches) and patches or nil
  end
end

-- Those of an instance's patches that stay.
---@param session moonstow.Session
---@param all table<string, any>
---@return table<string, any>
function kept_save.patches(session, all)
  local patches = {}
  for module, data in pairs(all) do
    if not (session.drop or NONE)[module] then
      patches[module] = data
      if type(module) == "string" and not module:find("^%$") then
        sessions.use(session, module)
      end
    end
  end
  return patches
end

local function is_dropped(compiler, session, data)
  local name = data["$type"]
  local module = type(name) == "string"
    and kept_save.module_of(compiler, name, compiler.settings.kept_modules)
  if module and not (session.drop or NONE)[module] then
    sessions.use(session, module, name)
    return false
  end
  return module
end

-- A box that a load made is stale once its variable has been set.
local function current_link(compiler, session, link)
  local variable = unknown.variables[link[2]]
  if not variable then
    return link
  end
  return unknown.live(program_save.box_of(compiler, session, variable.fn, variable.name))
end

-- Tables that are shared stay so, throughout the save.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data any
---@return any
function kept_save.copy(compiler, session, data)
  local copies = session.kept_copies or {}
  session.kept_copies = copies
  return stored.rewrite(data, function(value)
    if type(value) ~= "table" or copies[value] then
      return copies[value] or value
    elseif getmetatable(value) == marks.PLACEHOLDER then
      return current_link(compiler, session, value)
    elseif is_dropped(compiler, session, value) then
      return { ["$object"] = json.null }
    end
    local copy = setmetatable(tables.raw_copy(value), getmetatable(value))
    if copy["$type"] or copy["$patches"] or copy["$version"] then
      sift(compiler, session, copy)
    end
    copies[value] = copy
    return copy, true
  end)
end

-- For a live table that kept data holds as `bytes`, where a bare string would be taken for base64.
-- Nil if the game has put anything but strings in it.
---@param live table
---@return table?
function kept_save.as_bytes(live)
  local data, metatable = {}, native.metatable(live)
  for key, value in next, live do
    if type(value) ~= "string" then
      return nil
    end
    data[unknown.stored_key(key)] = { ["$bytes"] = base64.encode(value) }
  end
  if not objects.is_plain_table(live) then
    data["$meta"], metatable = unknown.live(metatable), nil
  end
  return setmetatable(data, metatable)
end

return kept_save
