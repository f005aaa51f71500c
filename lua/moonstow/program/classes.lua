-- The names of declared classes, which are resources.

---@alias moonstow.ClassPart "class"|"metatable"|"methods"

---@class moonstow.Classes
---@field names moonstow.Names Replaced classes keep their entries, while anything holds them.
---@field parts table<string, table<moonstow.ClassPart, table>> By the name of the type.
local Classes = {}
Classes.__index = Classes

---@param name string
---@param class any What `stow:class` was given.
---@param metatable table? That of its instances; a ctype has none.
function Classes:add(name, class, metatable)
  if not metatable then
    return
  end
  local methods = rawget(metatable, "__index")
  methods = type(methods) == "table" and methods or nil
  self.parts[name] = { class = class, metatable = metatable, methods = methods }
  -- The methods may be those of another class, whose own name they keep.
  if methods and not self.names:entry(methods) then
    self.names:add(methods, { kind = "methods", name = "methods:" .. name })
  end
  self.names:add(metatable, { kind = "class", name = "metatable:" .. name })
  self.names:add(class, { kind = "class", name = "class:" .. name })
end

-- An `__index` with no function in it is a table of defaults, and may well be state.
---@param methods table
---@return boolean
function Classes.are_methods(methods)
  for _, value in next, methods do
    if type(value) == "function" then
      return true
    end
  end
  return false
end

---@param name string
---@param registry moonstow.Registry Knows former names.
---@return table?
function Classes:find(name, registry)
  local part, stored = name:match("^(%l+):(.*)$")
  local parts = stored and self.parts[registry:current_name(stored)]
  return parts and parts[part]
end

---@param names moonstow.Names
---@return moonstow.Classes
function Classes.new(names)
  return setmetatable({ names = names, parts = {} }, Classes)
end

return Classes
