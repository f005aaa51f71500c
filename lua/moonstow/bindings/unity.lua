-- A binding for Unity, made of C#'s reflection and the few things in which Lua bridges differ.
local Types = require "moonstow.bindings.unity.types"
local serialized = require "moonstow.bindings.unity.serialized"
local textures = require "moonstow.bindings.unity.textures"
local values = require "moonstow.bindings.unity.values"

-- How one bridge does what the rest of this folder needs. A `cs_type` is a System.Type.
---@class moonstow.Dialect
---@field core_type fun(full_name: string): any A type of mscorlib.
---@field type_of fun(value: any): any Its type or that type's name, if the value is C#'s.
---@field call fun(object: any, name: string, ...: any): any For reflection's objects; no numbers.
---@field property fun(object: any, name: string): any Likewise.
---@field method fun(object: any, name: string, exists: fun(): boolean): any
---@field read fun(object: any, member: moonstow.CsMember): any
---@field write fun(object: any, member: moonstow.CsMember, value: any)
---@field new fun(cs_type: any, ...: any): any
---@field new_array fun(element_type: any, length: integer): any
---@field enum fun(cs_type: any, number: integer): any
---@field enum_number fun(enum: any): any
---@field bytes fun(array: any): string
---@field byte_array fun(bytes: string): any
---@field is_destroyed fun(object: any): boolean
---@field takes_number_for_flags? boolean In Type.InvokeMember, in place of a BindingFlags.
---@field after_load? table<string, function> By type.

local FORMER_NAMES = { ["UnityEngine.PhysicsMaterial"] = "UnityEngine.PhysicMaterial" }
local LACKS = "this build has no %s.%s, so it is neither saved nor loaded; unless this version of "
  .. "Unity lacks it, it was stripped: preserve %s in link.xml"

local function add_members(binding, types, dialect)
  local function method(object, class, name)
    return dialect.method(object, name, function()
      return types:has_method(class, name)
    end)
  end

  function binding.get(object, name)
    local class = types:of(object)
    local member = types:member(class, name)
    if member then
      return values.get(types, object, member)
    end
    return method(object, class, name)
  end

  function binding.set(object, name, value, kind)
    local class = types:of(object)
    local member = types:member(class, name)
    if member then
      values.set(types, object, member, value, kind == "mask")
    elseif type(method(object, class, name)) ~= "nil" then
      object[name] = value -- Lua code has added it
    end
  end

  -- Only the editor is sure to have all of its Unity. A player may have lost this getter too.
  local is_editor
  local function may_be_stripped()
    if is_editor == nil then
      local is_known, answer =
        pcall(types.call_static, types, "UnityEngine.Application", "get_isEditor")
      is_editor = is_known and answer == true
    end
    return not is_editor
  end

  function binding.lacks(object, name)
    local class = types:of(object)
    local member = types:member(class, name)
    local has = member and member.is_readable
      or not member and type(method(object, class, name)) ~= "nil"
    return not has and may_be_stripped() and LACKS:format(class.name, name, class.full_name) or nil
  end
end

local function add_host_hooks(binding, types)
  function binding.find_asset(name, asset_type)
    local class = types:named(asset_type or "UnityEngine.Object")
      or FORMER_NAMES[asset_type] and types:named(FORMER_NAMES[asset_type])
    return class and types:call_static("UnityEngine.Resources", "Load", name, class.cs_type)
  end

  function binding.is_playing()
    return types:call_static("UnityEngine.Application", "get_isPlaying")
  end
end

---@param dialect moonstow.Dialect
---@return moonstow.EngineBinding
return function(dialect)
  local types, binding = Types.new(dialect), {}

  function binding.type_of(object)
    local class = types:of(object)
    return class and class.name
  end

  function binding.base_of(name)
    local class = types:named(name)
    return class and serialized.base_of(class)
  end

  function binding.is_destroyed(object)
    return types:of(object).is_engine_object and dialect.is_destroyed(object)
  end

  function binding.enum_text(value)
    local class = type(value) == "userdata" and types:of(value)
    return class and class.is_enum and class.name .. ":" .. values.enum_name(types, class, value)
      or nil
  end

  function binding.enum_of(text)
    local name, member = text:match("^(.+):([^:]+)$")
    local class = name and types:named(name)
    return class and class.is_enum and values.to_csharp(types, class, tonumber(member) or member)
      or nil
  end

  function binding.declare(name)
    local class = types:named(name)
    return class and serialized.declare(types, class)
  end

  add_members(binding, types, dialect)
  add_host_hooks(binding, types)
  textures.add_to(binding, types)
  return binding
end
