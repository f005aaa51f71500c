-- C++ usertypes and containers, as sol2 hands them over.
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- What one of a type's metatables says of its userdata.
---@class moonstow.SolForm
---@field cpp_name string
---@field name string What converters and saves call the type.
---@field holds "value"|"pointer"|"shared"
---@field is_container boolean

local GLM = {
  { "^glm::vec<2, ?float[,>]", "Vector2", { "x", "y" } },
  { "^glm::vec<3, ?float[,>]", "Vector3", { "x", "y", "z" } },
  { "^glm::vec<4, ?float[,>]", "Vector4", { "x", "y", "z", "w" } },
  { "^glm::qua<float[,>]", "Quaternion", { "x", "y", "z", "w" } },
}
local SCALARS = tables.set { "number", "string", "boolean" }

local function name_of(cpp_name)
  for _, glm in ipairs(GLM) do
    if cpp_name:find(glm[1]) then
      return glm[2], glm[3]
    end
  end
  return cpp_name
end

-- The names are `sol.T`, `sol.T*`, `sol.const T*`, and `sol.sol::d::u<T>` for a smart pointer.
local function read_form(metatable)
  local full = rawget(metatable, "__name")
  local spelt = type(full) == "string" and full:match("^sol%.(.+)")
  if not spelt then
    return false
  end
  local shared, pointer = spelt:match("^sol::d::u<(.-) ?>$"), spelt:match("^(.-) ?%*$")
  local cpp_name = (shared or pointer or spelt):gsub("^const ", "")
  return {
    cpp_name = cpp_name,
    name = (name_of(cpp_name)),
    holds = shared and "shared" or pointer and "pointer" or "value",
    is_container = rawget(metatable, "index_of") ~= nil and rawget(metatable, "__pairs") ~= nil,
  }
end

local forms = tables.weak_keyed()

---@return moonstow.SolForm?
local function form_of(object)
  local metatable = type(object) == "userdata" and native.metatable(object)
  if metatable and forms[metatable] == nil then
    forms[metatable] = read_form(metatable)
  end
  return metatable and forms[metatable] or nil
end

-- A metatable has a key for each member that its usertype binds, beside sol2's own.
local function data_members(object)
  local members = {}
  for key in next, native.metatable(object) do
    if type(key) == "string" and not key:find("^__") and not key:find("^class_c") then
      local value = member.get(object, key)
      if type(value) ~= "function" then
        members[key] = value
      end
    end
  end
  return members
end

local function assign(object, name, value)
  object[name] = value
end

-- A function that calls the usertype's constructor with no arguments, or with `count` zeros.
local function constructor_of(usertype, count)
  local new = member.get(usertype, "new")
  local callable = rawget(native.metatable(usertype) or tables.NONE, "__call") and usertype
  local zeros, unpack = { 0, 0, 0, 0 }, rawget(table, "unpack") or unpack
  for _, way in ipairs { { new, 0 }, { callable, 0 }, { new, count }, { callable, count } } do
    local function construct()
      return way[1](unpack(zeros, 1, way[2]))
    end
    if way[1] and way[2] and form_of((select(2, pcall(construct)))) then
      return construct
    end
  end
  return nil
end

local function usertype_named(name)
  for key, usertype in pairs(native.registered("sol.")) do
    local own, axes = name_of(key:match("^sol%.(.+)%.user$") or "")
    if own == name then
      return usertype, axes
    end
  end
  return nil
end

local binding = {}

function binding.type_of(object)
  local form = form_of(object)
  return form and form.name
end

-- A member can lie at its owner's address, so the type is part of it.
function binding.identity(object)
  local form = form_of(object)
  return form and native.pointee(object) .. form.cpp_name
end

function binding.hash(object)
  local members, parts = form_of(object) and data_members(object) or tables.NONE, {}
  for _, key in ipairs(tables.sorted_keys(members)) do
    parts[#parts + 1] = SCALARS[type(members[key])] and tostring(members[key]) or nil
  end
  return table.concat(parts, " ")
end

function binding.is_null(handle)
  local valid = member.get(handle, "valid")
  return valid == false or (type(valid) == "function" and valid(handle) == false)
end

function binding.is_view(object)
  return (form_of(object) or tables.NONE).holds == "pointer"
end

local makes_shared = tables.weak_keyed()

-- A shared_ptr can only be given another.
function binding.is_replaceable(object, create)
  local holds = form_of(object).holds
  if holds == "shared" and makes_shared[create] == nil then
    makes_shared[create] = (form_of((select(2, pcall(create)))) or tables.NONE).holds == "shared"
  end
  return holds == "value" or (holds == "shared" and makes_shared[create])
end

function binding.contents(object)
  local form = form_of(object)
  if not (form and form.is_container) then
    return nil
  end
  local items = {}
  for key, item in native.metatable(object).__pairs(object) do
    if type(items[key]) ~= "nil" then
      error(("this container has the key %s twice"):format(tostring(key)), 0)
    end
    items[key] = item
  end
  return items, form.cpp_name:find("%* ?>$") ~= nil
end

-- Assigning to a container's item is the one way to have C++ copy an object. So a container is
-- laid over a new object, which becomes its first item, and the original is assigned to that.
local function copier_by_overlay(container, make, lay_over)
  local set = native.metatable(container).set
  return function(item)
    local copy = make(item)
    local over = copy and binding.type_of(copy) == binding.type_of(item) and lay_over(copy)
    return over and pcall(set, over, 1, item) and copy
  end
end

local function copier_for_vector(vector, make)
  local methods = native.metatable(vector)
  local first, count = methods.get(vector, 1), methods.__len(vector)
  return copier_by_overlay(vector, make, function(copy)
    return native.vector_over(vector, first, count, copy)
  end)
end

local spare_owners = tables.weak_keyed() -- each lives as long as the copies within it

-- Any other container is copied into its counterpart in a new owner.
local function copies_in_spare(container, owner, make)
  local methods, spare = native.metatable(container), make(owner)
  local is_alike = form_of(spare).holds == "value"
    and binding.type_of(spare) == binding.type_of(owner)
  local other, copies = assert(is_alike and native.counterpart(container, owner, spare)), {}
  pcall(methods.clear, other) -- which a container of fixed size refuses
  local is_linked = form_of(container).cpp_name:find("^std::[%w_:]-list<") -- slow to index
  for key, item in methods.__pairs(container) do
    if is_linked then
      methods.add(other, item)
    else
      methods.set(other, key, item)
    end
  end
  local originals = assert(binding.contents(container))
  for key, copy in methods.__pairs(other) do
    copies[binding.identity(originals[key])], spare_owners[copy] = copy, spare
  end
  return copies
end

function binding.copier(container, owner, make)
  local form = assert(form_of(container))
  if form.cpp_name:find("^std::[%w_:]-vector<") then
    return copier_for_vector(container, make)
  elseif form.cpp_name:find("^std::[%w_:]-array<") then
    return copier_by_overlay(container, make, native.array_over)
  elseif form.holds == "pointer" and form_of(owner) then
    local is_copied, copies = pcall(copies_in_spare, container, owner, make)
    return is_copied and function(item)
      return copies[binding.identity(item)]
    end
  end
  return nil
end

-- A read-only member refuses, and is taken to follow from the others.
function binding.copy(from, to)
  for name, value in pairs(data_members(from)) do
    pcall(assign, to, name, value)
  end
end

function binding.set(object, name, value)
  local live = object[name]
  if type(live) == "nil" and type(value) == "nil" then
    return
  elseif (form_of(live) or tables.NONE).holds == "shared" and type(value) == "nil" then
    value = native.empty_like(live) -- sol2 refuses nil
  end
  local assigned, err = pcall(assign, object, name, value)
  if not assigned and (type(live) ~= "nil" or rawget(native.metatable(object), name)) then
    error(err, 0)
  end
end

function binding.declare(name)
  local usertype, axes = usertype_named(name)
  local construct = usertype and constructor_of(usertype, axes and #axes)
  local function create(members)
    local object = assert(construct)()
    for _, axis in ipairs(members and axes or tables.NONE) do
      object[axis] = members[axis]
    end
    return object
  end
  return usertype and { create = construct and create }
end

---@return moonstow.EngineBinding
return function()
  return binding
end
