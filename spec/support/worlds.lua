-- Runs one spec three times: on the stand-ins of components.lua, and on those same stand-ins as
-- xLua and as tolua would hand them over.
local assert = require "luassert"
local moonstow = require "moonstow"

local worlds = {}

local function with_globals(globals, action, ...)
  package.loaded["tolua.reflection"] = true
  for name, value in pairs(globals) do
    rawset(_G, name, value)
  end
  local succeeded, result = pcall(action, ...)
  for name in pairs(globals) do
    rawset(_G, name, nil)
  end
  package.loaded["tolua.reflection"] = nil
  return succeeded and result or error(result, 0)
end

local function copy(source, changes)
  local result = {}
  for _, part in ipairs { source or {}, changes or {} } do
    for key, value in pairs(part) do
      result[key] = value
    end
  end
  return result
end

-- An engine with the binding, and the double's runtime. `without` lists what this Unity lacks.
function worlds.unity(binding, options, without)
  local lacking = {}
  for _, name in ipairs(without or {}) do
    lacking[name] = true
  end
  local runtime, globals = require("spec.support.unity." .. binding)(lacking)
  return with_globals(globals, moonstow.new, copy(options, { binding = binding })), runtime
end

-- Takes and gives stand-ins, while the engine inside sees only userdata. Whatever it saves of a
-- component, an engine with no binding must save of the stand-in too, to the byte.
local function facade(binding, options)
  local runtime, stow
  local function exposed(value)
    local class = runtime.class_of(value)
    return class and runtime.push(class, value) or value
  end
  local function all_exposed(values)
    local result = {}
    for key, value in pairs(values) do
      result[key] = exposed(value)
    end
    return result
  end
  local function stand_in(value, ...)
    return runtime.boxes[value] and runtime.boxes[value].value or value, ...
  end

  local host = copy(options and options.host)
  local find_asset = host.find_asset
  host.find_asset = nil
  stow, runtime = worlds.unity(binding, copy(options, { host = host }))
  runtime.resources = find_asset or tostring
  local plain, self = moonstow.new(options), {}

  function self.encode(_, value, given)
    local is_data = type(value) == "table" and not getmetatable(value)
    local text, message, details =
      stow:encode(is_data and all_exposed(value) or exposed(value), given)
    assert.are.equal(plain:encode(value, given), text, message)
    if text then
      assert.is_nil(message, "the save warns")
      return text
    end
    return nil, message, details
  end
  function self.decode(_, ...)
    return stand_in(stow:decode(...))
  end
  function self.decode_into(_, target, ...)
    return stand_in(stow:decode_into(rawget(target, "real_scene") or exposed(target), ...))
  end
  function self.scene()
    local scene = stow:scene()
    local function add(_, id, components)
      scene:add(id, all_exposed(components))
    end
    return { real_scene = scene, add = add }
  end
  function self.register(_, converter)
    plain:register(converter)
    stow:register(converter)
  end
  function self.describe(_, name)
    return stow:describe(name)
  end
  return self
end

-- `body` gets what stands for `moonstow.new` in each world, and the binding's name if it has one.
function worlds.each(describe, subject, body)
  describe(subject, function()
    body(moonstow.new)
  end)
  for _, binding in ipairs { "xlua", "tolua" } do
    describe(subject .. " under " .. binding, function()
      body(function(options)
        return facade(binding, options)
      end, binding)
    end)
  end
end

return worlds
