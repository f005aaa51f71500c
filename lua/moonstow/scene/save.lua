-- The hooks for saving scenes, and references to what they hold.
local Order = require "moonstow.scene.order"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local kept_save = require "moonstow.unknown.kept_save"
local membership = require "moonstow.scene.membership"
local scene = require "moonstow.scene"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"
local templates = require "moonstow.scene.templates"
local unknown_data = require "moonstow.unknown.scenes"

local scene_save = {}

local NONE = tables.NONE

-- Tells the scenes of a capture apart. The numbers in the file follow the order of the text.
local function number_of(session, target)
  session.numbers = session.numbers or {}
  if not session.numbers[target] then
    session.scene_count = (session.scene_count or 0) + 1
    session.numbers[target] = session.scene_count
  end
  return session.numbers[target]
end

-- A listener that raises cannot unmake the save, so that is reported beside it.
---@param session moonstow.Session
---@return moonstow.Report? report Nothing unless a listener raised.
function scene_save.announce(session)
  for _, target in ipairs(session.written_in_order or NONE) do
    scene.announce(target, "saved", session)
  end
  return session.warnings and { warnings = session.warnings }
end

local function with_unknown_data(compiler, session, target, order, modules)
  local drop = session.drop or NONE
  local records, dropped = unknown_data.to_save(target, drop, function(module, name)
    if
      module ~= "dev"
      and (compiler.registry.index.mods[module] or not (name and compiler:definition(name)))
    then
      sessions.use(session, module, name)
    end
  end)
  for _, record in pairs(records) do
    record.unknown_data = kept_save.copy(compiler, session, record.unknown_data)
  end
  for name, module in pairs(modules) do
    modules[name] = not drop[module] and module or nil
  end
  for id in pairs(target.unknown.objects) do
    if target.records[id] then
      local format = "the object %s has the id of one that a load kept, which is left out"
      sessions.append(session, "warnings", format:format(scene.label(target, id)))
    end
  end
  return Order.with(order, records), dropped
end

local function begin_scene(compiler, session, target)
  session.written = session.written or {}
  session.written[target] = true
  if session.only_templates then
    local order = Order.with(NONE, templates.to_save(compiler, session, target))
    return order, {}, {}, number_of(session, target)
  end
  if not (session.refreshed or NONE)[target] then
    membership.refresh_all(target)
  end
  sessions.append(session, "written_in_order", target)
  local modules = unknown_data.modules(compiler, target)
  local order, gone = target.order:lend(target.records), unknown_data.destroyed(target)
  if target.unknown then
    local dropped
    order, dropped = with_unknown_data(compiler, session, target, order, modules)
    gone = tables.copy(gone, dropped)
  end
  if target.prefab and not session.is_whole then
    order = Order.with(order, templates.to_save(compiler, session, target))
  end
  local destroyed = json.array(tables.sorted_keys(gone))
  return order, modules, { modules = modules, destroyed = destroyed }, number_of(session, target)
end

local function fail_on_component(compiler, label, key)
  local name = component_keys.split(key)
  local remedy = compiler.registry:remedy(name)
  if compiler:definition(name) then
    name, remedy = key, 'a second component of a type is named as in "BoxCollider#1"'
  elseif name:find("with no type$") then
    remedy = "name its type, as in { Transform = t }, or bind its metatable"
  end
  errors.raise("TypeUnavailable", "%s on the object %s has no converter; %s", name, label, remedy)
end

local function holds(session, target, value)
  local sharers = target.sharers[value]
  session.checked = session.checked or {}
  if sharers and not session.checked[sharers] then
    session.checked[sharers] = true
    membership.choose_owner(target, value)
  end
  local id = target.ids[value]
  local record = id and target.records[id]
  if record and not session.checked[record] and not rawequal(record.object, value) then
    session.checked[record] = true
    membership.reindex(target, id)
  end
  return target.ids[value]
end

-- What was only removed may live on as data, unless it is a component, which could not be loaded.
local function is_lost(compiler, target, value, declared)
  local fate = target.gone[value]
  if fate ~= "removed" or declared then
    return fate
  end
  local name = compiler:type_of(value)
  return name and (compiler:definition(name) or NONE).component
end

-- A scene that is in the save comes first. Only a `ref` field may refer to any other.
local function owner_of(compiler, session, value, declared)
  local scene_index, written = compiler.settings.scene_index, session.written or NONE
  return scene_index:newest_with(value, function(target)
    return written[target] and holds(session, target, value)
  end) or declared and scene_index:newest_with(value, function(target)
    return holds(session, target, value)
  end) or scene_index:newest_with(value, function(target)
    return (declared or written[target]) and is_lost(compiler, target, value, declared)
  end)
end

-- What `locate` gives for a value that the scene index knows.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param value any
---@param declared boolean It is in a `ref` field.
---@param waited boolean Every scene of the save is known.
---@return moonstow.native.Advice?, string?, integer?, table?
function scene_save.locate(compiler, session, value, declared, waited)
  local is_scene = compiler.settings.scene_index.scenes[value]
  if not waited then
    return not is_scene and "wait" or nil
  end
  local target = owner_of(compiler, session, value, declared)
  local id = target and target.ids[value]
  if not target or not id then
    return target and "reference" or nil
  end
  local record = target.records[id]
  local components = not rawequal(record.object, value) and record.components or nil
  return "reference", id, number_of(session, target), components
end

-- The same for a part of a template.
---@param session moonstow.Session
---@param value any
---@return moonstow.native.Advice?, string?, integer?, table?
function scene_save.locate_in_template(session, value)
  local template = session.template_of[value]
  local components = not rawequal(template.object, value) and template.components or nil
  return "reference",
    templates.id_of(template.prefab),
    number_of(session, template.scene),
    components
end

local function canonical(compiler, session, object)
  local scene_index = compiler.settings.scene_index
  local key = not compiler.settings.names:entry(object) and scene_index.identities:of(object)
  if not key or (compiler:definition(compiler:type_of(object) or "") or NONE).value then
    return object
  end
  session.refreshed, session.canonical = session.refreshed or {}, session.canonical or {}
  session.canonical[key] = session.canonical[key]
    or membership.resolve(scene_index, object, session.refreshed)
  return session.canonical[key]
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function scene_save.install(hooks, compiler)
  function hooks.begin_scene(session, target)
    return begin_scene(compiler, session, target)
  end

  -- C cannot fail in the middle of a table, so `locate` raises the error later.
  function hooks.canonical(session, object)
    local found, result = pcall(canonical, compiler, session, object)
    if not found then
      session.unidentified = session.unidentified or {}
      session.unidentified[object] = result
      compiler.settings.names:add(object)
    end
    return found and result or object
  end

  function hooks.components_changed(target, id)
    if target.records[id] then
      membership.reindex(target, id)
    end
  end

  function hooks.unconverted_component(target, id, key)
    local record = target.records[id] -- a template has none, and its objects fail in its place
    if record and (record.unknown_data or NONE)[key] == nil then
      fail_on_component(compiler, scene.label(target, id), key)
    end
  end
end

return scene_save
