-- The hooks for stored data that the rules do not know: reporting it, keeping it, and saving it.
local added = require "moonstow.unknown.added"
local kept_load = require "moonstow.unknown.kept_load"
local kept_save = require "moonstow.unknown.kept_save"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local unknown = require "moonstow.base.unknown"
local unknown_data = require "moonstow.unknown.scenes"
local versions = require "moonstow.versions.instance"

local hooks_for_unknown = {}

local type = type

local NONE = tables.NONE
local NOTHING_KEPT = { own = NONE, parts = NONE, patches = NONE, added_by = NONE }

local function ignore(session, path)
  local folded = path:gsub("%[%d+%]", "[*]")
  session.ignored = session.ignored or {}
  if not session.ignored[folded] then
    session.ignored[folded] = true
    sessions.append(session.report, "ignored", folded)
  end
end

-- With no name, the object is to have nothing that an earlier load kept.
local function keep_member(session, description, object, name, data, in_patches)
  session.kept = session.kept or {}
  local kept = session.kept[object] or { own = {}, parts = {}, patches = {}, added_by = {} }
  session.kept[object] = kept
  if not name then
    kept.replaces = true
  elseif in_patches then
    kept.patches[name] = data
  elseif description.part then
    kept.parts[description.module] = kept.parts[description.module] or {}
    kept.parts[description.module][name] = data
  else
    kept.own[name] = data
    kept.added_by[name] = (session.module_of or NONE)[unknown.field_key(description.type, name)]
  end
end

local function load_with(session, id)
  for _, load in ipairs(session.loads or NONE) do
    if (load.ids or load.scene.records)[id] then
      return load
    end
  end
  return nil
end

local function absent_reference(session, data)
  local id = type(data) == "table" and data["$object"] or data
  local key, load = type(data) == "table" and data["$component"], load_with(session, id)
  if not load then
    return nil
  end
  return { data = data, name = key or id, object = id, scene = load.scene }
end

local function absent_value(compiler, session, data, live, stands_alone)
  if type(data) == "string" then
    return { data = data, name = data, module = unknown.prefix(data) }
  end
  local name, modules = data["$type"], session.modules_of_absent or {}
  session.modules_of_absent = modules
  if modules[name] == nil then
    if compiler:definition(compiler.registry:current_name(name)) then
      return nil
    end
    modules[name] = kept_save.module_of(compiler, name, session.module_of or NONE) or false
  end
  -- It has room for what makes it a metatable.
  local absent = {
    false,
    __name = "",
    placeholder = false,
    data = data,
    name = name,
    stands_alone = stands_alone,
  }
  if modules[name] then
    absent.module = modules[name]
  end
  if live and not stands_alone then
    absent.base, absent.replaced = (unknown.absent(live) or NONE).data, live
  end
  return absent
end

-- What an object keeps after a load that brought `kept`. Only a diff leaves it any of `earlier`.
local function renewed(earlier, kept)
  kept.own = unknown.merged(tables.copy(earlier.own, { ["$patches"] = earlier.patches }), kept.own)
  kept.patches, kept.own["$patches"] =
    unknown.merged(kept.own["$patches"] or NONE, kept.patches), nil
  kept.added_by = tables.copy(earlier.added_by, kept.added_by)
  for module in pairs(tables.copy(earlier.parts, kept.parts)) do
    local part = unknown.merged(earlier.parts[module] or NONE, kept.parts[module] or NONE)
    kept.parts[module] = next(part) and part or nil
  end
  return (next(kept.own) or next(kept.parts) or next(kept.patches)) and kept or nil
end

-- Makes what a load kept part of the game, now that the load has succeeded.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function hooks_for_unknown.commit(compiler, session)
  if not (session.kept or session.made_of_data) then
    return
  end
  kept_load.note_shared(compiler, session)
  local live, seen = session.made_of_data or NONE, session.linked or {}
  for _, absent in ipairs(session.absent or NONE) do
    local data = absent.data
    if type(data) == "table" and not absent.stands_alone then
      added.take_out(absent)
    end
    if session.loads or not absent.stands_alone then -- any string may be the id of a scene's object
      unknown.link(type(data) == "table" and data or { data }, live, seen)
      absent.data, absent.base = unknown.patched(absent.base, data), nil
    end
  end
  for object, kept in pairs(session.kept or NONE) do
    local earlier = not kept.replaces and unknown.members[object] or NOTHING_KEPT
    unknown.link(kept, live, seen)
    unknown.members[object] = renewed(earlier, kept)
  end
  for _, load in ipairs(session.loads or NONE) do
    unknown_data.note_mentions(load.scene, seen)
  end
  kept_load.note_calls(compiler, session, seen)
end

local function kept_own(session, description, kept)
  local own, drop = tables.copy(kept.own), session.drop or NONE
  for name, module in pairs(kept.added_by) do
    if drop[module] then
      own[name] = nil
    elseif own[name] ~= nil then
      sessions.use(session, module, unknown.field_key(description.type, name))
    end
  end
  own["$version"] = versions.without(own["$version"], drop)
  local patches = not description.patches and kept_save.patches(session, kept.patches)
  own["$patches"] = patches and next(patches) and patches or nil
  return own
end

local function further_members(registry, session, description, object)
  local kept = unknown.members[object] or NOTHING_KEPT
  if description.holds_patches then
    for _, field in ipairs(description.fields) do
      field.get(object) -- it lets go of what the module's live fields have replaced
    end
    return kept_save.patches(session, kept.patches)
  end
  local members = not description.part and kept_own(session, description, kept)
    or tables.copy(
      not (session.drop or NONE)[description.module] and kept.parts[description.module] or nil
    )
  -- The rules may have gained the field since the load.
  for _, field in ipairs(description.fields) do
    local is_kept = members[field.stored] ~= nil
    if is_kept and (field.get or field.optional or type(object[field.name]) ~= "nil") then
      members[field.stored] = nil
    end
  end
  members["$version"] = versions.to_store(registry, description.definition, members["$version"])
  return members
end

local function is_gone(session, absent)
  local drop = session.drop or NONE
  if absent.scene then
    local key = type(absent.data) == "table" and absent.data["$component"] or nil
    return not unknown_data.will_save(absent.scene, absent.object, key, drop)
  end
  return drop[absent.module or false]
end

local function has_added_fields(compiler, session, name)
  if not session.types_with_added_fields then
    session.types_with_added_fields = {}
    for key in pairs(compiler.settings.kept_modules) do
      session.types_with_added_fields[key:match("^(.-)#") or ""] = true
    end
  end
  return session.types_with_added_fields[name]
end

-- What `locate` gives for a placeholder.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param absent moonstow.Absent
---@return moonstow.native.Advice, any
function hooks_for_unknown.locate(compiler, session, absent)
  if is_gone(session, absent) then
    return "reference"
  elseif absent.module then
    sessions.use(session, absent.module, absent.name)
  end
  if next(absent.placeholder) ~= nil then
    return "data", added.put_in(compiler, session, absent)
  end
  -- A module may have added a member, which the save is to drop or to note.
  local is_as_stored = absent.stands_alone and not has_added_fields(compiler, session, absent.name)
  return "data", is_as_stored and absent.data or kept_save.copy(compiler, session, absent.data)
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function hooks_for_unknown.install(hooks, compiler)
  hooks.ignore, hooks.keep_member = ignore, keep_member

  function hooks.stand_in(session, data, is_reference, live, stands_alone)
    local absent
    if is_reference then
      absent = absent_reference(session, data)
    else
      absent = absent_value(compiler, session, data, live, stands_alone)
    end
    local placeholder = absent and unknown.placeholder(absent)
    if placeholder then
      sessions.append(session, "absent", absent)
      compiler.settings.names:add(placeholder)
    end
    return placeholder
  end

  function hooks.further_members(session, description, object)
    local members = further_members(compiler.registry, session, description, object)
    return unknown.members[object] and kept_save.copy(compiler, session, members) or members
  end
end

return hooks_for_unknown
