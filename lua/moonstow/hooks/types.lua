-- The runner's hooks that say which plan an object, a kind or a stored name gets.
local cdata = require "moonstow.plans.cdata"
local kinds = require "moonstow.plans.describe_kind"
local native = require "moonstow.native"
local refusal = require "moonstow.base.refusal"
local runner = require "moonstow.base.runner"
local spelling = require "moonstow.base.spelling"

local types = {}

-- The end of a message that starts with the name of a type that has no converter.
---@param registry moonstow.Registry
---@param name string
---@return string
function types.how_to_provide(registry, name)
  local module = registry:module_of(name)
  if module then
    return ("its module, '%s', is turned off or lacks a package"):format(module)
  end
  return "give it one with a converter script, stow:register or stow:class"
end

-- The type that a component's key names: "BoxCollider" for "BoxCollider#1".
---@param key string
---@return string
function types.of_key(key)
  return key:match("^(.+)#[1-9]%d?%d?%d?$") or key
end

-- A name from a file, made safe to show.
---@param name string
---@return string
function types.shown(name)
  return (name:sub(1, 80):gsub("%c", "?"))
end

local function unavailable(registry, name)
  return ("%s has no converter; %s"):format(types.shown(name), types.how_to_provide(registry, name))
end

local function is_plain_table(value)
  local metatable = native.metatable(value)
  return type(value) == "table" and (not metatable or metatable == runner.LIST_MARK)
end

---@param rules moonstow.Rules
---@param hooks table
function types.install(rules, hooks)
  local registry = rules.registry

  local function required(name, policy)
    local definition = rules:definition(name, policy)
    if not definition then
      local hint = registry.index:knows(name) and "" or spelling.hint(name, registry.index:names())
      refusal.raise("TypeUnavailable", "%s%s", unavailable(registry, name), hint)
    end
    return assert(definition)
  end

  hooks.box, hooks.unbox = cdata.box, cdata.unbox

  function hooks.name_of(object)
    return rules:type_of(object) or ("a %s with no type"):format(type(object))
  end

  function hooks.a_type_of(object)
    return kinds.article(rules:type_of(object) or type(object))
  end

  function hooks.plan_of(object)
    local name, by_metatable = rules:type_of(object)
    local definition = name and rules:definition(name)
    if not definition then
      return nil, not name and is_plain_table(object)
    end
    local compiled = rules:plan(definition, object).compiled
    if by_metatable then
      rules.by_metatable[native.metatable(object)] = compiled
    end
    return compiled, false
  end

  function hooks.plan_named(key, object)
    local definition = rules:definition(types.of_key(key))
    if not definition then
      return nil
    end
    rules.by_name[key] = rules:plan(definition).compiled
    if type(object) ~= "nil" then
      hooks.plan_of(object) -- so that the next of its type is found without asking
    end
    return rules:plan(definition, object).compiled
  end

  function hooks.plan_under(description, policy)
    local definition = rules:definition(description.type, policy) or description.definition
    return (definition == description.definition and description or rules:plan(definition)).compiled
  end

  function hooks.link(kind)
    local form = kind.single and "single" or nil
    return (kind.fixed or rules:plan(required(kind.type, kind.policy), nil, form)).compiled
  end

  -- An object that has no type, or none with a converter, stands for the declared one.
  function hooks.plan_in(kind, object)
    if kind.fixed then
      return kind.fixed.compiled
    end
    local name = rules:type_of(object)
    local derived = name and name ~= kind.type and registry:is_a(name, kind.type)
    if name and name ~= kind.type and not derived and rules:definition(name) then
      return nil
    end
    hooks.plan_of(object)
    local own = derived and not kind.exact
    local definition = required(own and name or kind.type, kind.policy)
    return rules:plan(definition, object).compiled, derived and not own
  end

  function hooks.plan_stored(stored, live, bound, kind)
    local name = registry:current_name(stored)
    if kind and not registry:is_a(name, kind.type) and rules:definition(name) then
      return nil, false, ("expected %s, found %s"):format(kind.expected, kinds.article(name))
    end
    name = kind and kind.exact and kind.type or name
    local definition = rules:definition(name, kind and kind.policy)
    if not definition then
      return nil, true, unavailable(registry, name)
    end
    local own = type(live) ~= "nil" and rules:type_of(live)
    local fits = type(live) ~= "nil"
      and (own == name or (name ~= "Scene" and not (own and rules:definition(own))))
    local form = not kind and (bound and "bound" or "ours") or nil
    local description = kind and kind.fixed or rules:plan(definition, fits and live or nil, form)
    return description.compiled, fits
  end

  -- Each live object is populated from one stored object at most.
  function hooks.claim(session, stored, live)
    local name = registry:current_name(stored)
    local definition = rules:type_of(live) == name and rules:definition(name)
    session.claimed = session.claimed or {}
    if not definition or session.claimed[live] then
      return false, name == "Scene"
    elseif definition.value then
      return not definition.write and not registry:binding(name), false
    end
    session.claimed[live] = true
    return true, name == "Scene"
  end

  function hooks.refuse(value)
    local sort, name = type(value), rules:type_of(value)
    if name then
      refusal.raise("TypeUnavailable", "%s", unavailable(registry, name))
    elseif sort == "function" or sort == "thread" or sort == "nil" then
      local what = sort == "thread" and "coroutine" or sort
      refusal.raise(
        "SerializationFailed",
        "a %s cannot be saved; leave it out, or list it in its class's `skip`",
        what
      )
    end
    refusal.raise(
      "SerializationFailed",
      "this %s has %s; register its type with stow:class, or with stow:bind and a converter",
      sort,
      sort == "table" and "a metatable that no converter knows" or "no converter"
    )
  end
end

return types
