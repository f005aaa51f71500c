-- The hooks that say which plan an object, a kind or a stored name gets.
local cdata = require "moonstow.plans.cdata"
local component_keys = require "moonstow.base.component_keys"
local errors = require "moonstow.base.errors"
local int64 = require "moonstow.base.int64"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local obstacles = require "moonstow.program.obstacles"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

local types = {}

local function unavailable(registry, name)
  return ("%s has no converter; %s"):format(wording.shown(name), registry:remedy(name))
end

local function required(compiler, name, policy)
  local definition, registry = compiler:definition(name, policy), compiler.registry
  if not definition then
    errors.raise("TypeUnavailable", "%s%s", unavailable(registry, name), registry.index:hint(name))
  end
  return assert(definition)
end

local function install_for_messages(hooks, compiler)
  function hooks.type_name(object, with_article)
    local name = compiler:type_of(object)
    if with_article then
      return wording.with_article(name or type(object))
    end
    return name or ("a %s with no type"):format(type(object))
  end

  function hooks.explain(value)
    local obstacle = obstacles.of(compiler, value)
    errors.raise(obstacle.code, "%s", obstacle.message)
  end
end

local function install_for_objects(hooks, compiler)
  -- Gives the plan, or nil and whether the object is a plain table.
  function hooks.plan_of(object)
    local name, by_metatable = compiler:type_of(object)
    local definition = name and compiler:definition(name)
    if not definition then
      return nil, not name and objects.is_plain_table(object)
    end
    local compiled = compiler:plan(definition, object).compiled
    if by_metatable then
      compiler.by_metatable[native.metatable(object)] = compiled
    end
    return compiled, false
  end

  -- For a component that its scene holds under the name of its type.
  function hooks.plan_named(key, object)
    local definition = compiler:definition(component_keys.type_of(key))
    if not definition then
      return nil
    end
    compiler.by_name[key] = compiler:plan(definition).compiled
    if type(object) ~= "nil" then
      hooks.plan_of(object) -- so that the next of its type is found without asking
    end
    return compiler:plan(definition, object).compiled
  end

  -- For an instance that an open class holds, and so hands its policy to.
  function hooks.plan_under(description, policy)
    local definition = compiler:definition(description.type, policy) or description.definition
    local plan = definition == description.definition and description or compiler:plan(definition)
    return plan.compiled
  end
end

local function install_for_kinds(hooks, compiler)
  local registry = compiler.registry

  -- The plan of the type that a kind names.
  function hooks.link(kind)
    local form = kind.single and "single" or nil
    local plan = kind.fixed or compiler:plan(required(compiler, kind.type, kind.policy), nil, form)
    return plan.compiled
  end

  -- For an object in a field of this kind; nil if it is of another type. One that has no type, or
  -- none with a converter, stands for the declared one. Also gives whether a subclass is cut down.
  function hooks.plan_in(kind, object)
    if kind.fixed then
      return kind.fixed.compiled
    end
    local name = compiler:type_of(object)
    local derived = name and name ~= kind.type and registry:is_a(name, kind.type)
    if name and name ~= kind.type and not derived and compiler:definition(name) then
      return nil
    end
    hooks.plan_of(object)
    local own = derived and not kind.exact
    local definition = required(compiler, own and name or kind.type, kind.policy)
    return compiler:plan(definition, object).compiled, derived and not own
  end
end

local function install_for_stored_names(hooks, compiler)
  local registry = compiler.registry

  -- For a `$type`. Gives the plan and whether `live` fits it, or else nil, whether the type has no
  -- converter, and a message.
  function hooks.plan_stored(stored, live, bound, kind)
    local name = registry:current_name(stored)
    if kind and not registry:is_a(name, kind.type) and compiler:definition(name) then
      return nil, false, ("expected %s, found %s"):format(kind.expected, wording.with_article(name))
    end
    name = kind and kind.exact and kind.type or name
    local definition = compiler:definition(name, kind and kind.policy)
    if not definition then
      return nil, true, unavailable(registry, name)
    end
    local own = type(live) ~= "nil" and compiler:type_of(live)
    local fits = type(live) ~= "nil"
      and (own == name or (name ~= "Scene" and not (own and compiler:definition(own))))
    local form = not kind and (bound and "bound" or "ours") or nil
    local description = kind and kind.fixed or compiler:plan(definition, fits and live or nil, form)
    return description.compiled, fits
  end

  -- Whether an instance of a stored type takes anything from the live object at its place, and
  -- whether it is a scene.
  function hooks.uses_live(stored)
    local name = registry:current_name(stored)
    local definition = compiler:definition(name)
    local is_replaced = not definition
      or definition.open and not (definition.component or definition.merge or definition.read)
    return not is_replaced, name == "Scene"
  end

  -- Takes a type's stored name, a component's key or a kind.
  function hooks.plan_to_survey(of)
    if type(of) == "table" then
      return (of.fixed or compiler:definition(of.type, of.policy)) and hooks.link(of)
    end
    local definition = compiler:definition(registry:current_name(component_keys.type_of(of)))
    return definition and compiler:plan(definition).compiled
  end

  -- Each live object is populated from one stored object at most. Gives whether this one may be,
  -- and whether the stored one is a scene.
  function hooks.claim(session, stored, live)
    local name = registry:current_name(stored)
    local definition = compiler:type_of(live) == name and compiler:definition(name)
    session.claimed = session.claimed or {}
    if not definition or session.claimed[live] then
      return false, name == "Scene"
    elseif definition.value then
      return not definition.write and not registry:binding(name), false
    end
    session.claimed[live] = true
    return true, name == "Scene"
  end
end

-- A place that declares the type stores no `$type`.
local function same_data(a, b)
  local waiting, partners = { a, b }, {}
  while #waiting > 0 do
    local right, left = table.remove(waiting), table.remove(waiting)
    if type(left) ~= "table" or type(right) ~= "table" then
      if left ~= right and (left == left or right == right) then
        return false
      end
    elseif left ~= right and not (partners[left] and partners[left][right]) then
      partners[left] = partners[left] or {}
      partners[left][right] = true
      for key in next, tables.copy(left, right) do
        if (left[key] == nil) == (right[key] == nil) then
          waiting[#waiting + 1], waiting[#waiting + 2] = left[key], right[key]
        elseif key ~= "$type" then
          return false
        end
      end
    end
  end
  return true
end

---@param hooks moonstow.native.Hooks
---@param compiler moonstow.Compiler
function types.install(hooks, compiler)
  local views = compiler.settings.views
  function hooks.address_of(live)
    return views and views:address_of(live)
  end
  hooks.box, hooks.unbox, hooks.same_data = int64.box, cdata.unbox, same_data
  install_for_messages(hooks, compiler)
  install_for_objects(hooks, compiler)
  install_for_kinds(hooks, compiler)
  install_for_stored_names(hooks, compiler)
end

return types
