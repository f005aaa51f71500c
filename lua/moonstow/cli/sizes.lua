-- Works out what takes the room in a save, in bytes of compact JSON.
local folded_paths = require "moonstow.cli.folded_paths"
local json = require "moonstow.json"
local tables = require "moonstow.base.tables"
local tree = require "moonstow.cli.tree"

---@class moonstow.cli.Size
---@field name string
---@field bytes integer
---@field count integer

---@class moonstow.cli.Sizes
---@field bytes integer
---@field members moonstow.cli.Size[] Of the root, unless it is a scene.
---@field objects moonstow.cli.Size[]
---@field types moonstow.cli.Size[]
---@field anchors moonstow.cli.Size[]
---@field metatables moonstow.cli.Size[] Tables with no converter, by their metatable's name.
---@field resources moonstow.cli.Size[]
---@field closures moonstow.cli.Size[] By site.
---@field paths moonstow.cli.Size[]
---@field modules moonstow.cli.Size[]

local function size(value)
  return #assert(json.encode(value))
end

local function add(totals, name, value)
  local total = totals[name] or { name = name, bytes = 0, count = 0 }
  total.bytes, total.count = total.bytes + size(value), total.count + 1
  totals[name] = total
end

---@return moonstow.cli.Size[]
local function largest_first(totals)
  local list = {}
  for _, total in pairs(totals) do
    list[#list + 1] = total
  end
  table.sort(list, function(a, b)
    return a.bytes > b.bytes or (a.bytes == b.bytes and a.name < b.name)
  end)
  json.array(list)
  return list
end

-- A scene that is not the root has no mark of its own if a field declares its type.
local function is_scene(value, type_name)
  return tree.kind(value.objects) == "object"
    and (type_name == "Scene" or tree.kind(value.modules) == "object" and next(value.modules))
end

-- A sandboxed module's types start with its id. A scene lists the modules of its components.
local function module_of(type_name, scene)
  local listed = scene and tree.kind(scene.modules) == "object" and scene.modules[type_name]
  return type(listed) == "string" and listed or type_name:match("^(.+)%.[^.]+$")
end

local function add_scene(objects, types, owners, scene)
  for id, object in pairs(scene.objects) do
    add(objects, id, object)
    for key, component in pairs(tree.kind(object) == "object" and object or {}) do
      if not key:find("^%$") then
        local type_name = key:gsub("#%d+$", "")
        add(types, type_name, component)
        owners[component] = module_of(type_name, scene)
      end
    end
  end
end

-- What lies in another value of the same module is not counted again.
local function add_modules(totals, value, owners, open)
  if type(value) ~= "table" then
    return
  end
  local module = not open[owners[value]] and owners[value]
  if module then
    add(totals, module, value)
    open = tables.copy(open, { [module] = true })
  end
  for _, inner in pairs(value) do
    add_modules(totals, inner, owners, open)
  end
end

-- A site's file, line and name; in format 2, all of it.
local function site_label(id)
  return type(id) == "string" and (id:gsub("#%x+:(%d+):([^:]*):[^#]*$", ":%1 %2"))
end

-- A name's path, without its proof.
local function path_of(name)
  return type(name) == "string" and name:match("^[^\n]*")
end

local function resource_in(value)
  return type(value) == "table" and path_of(value["$resource"] or value["$name"])
end

local function add_names(totals, value)
  for list, name in pairs {
    anchors = path_of(value["$anchor"]),
    metatables = resource_in(value["$meta"]),
    resources = resource_in(value),
    closures = site_label(value["$function"]),
  } do
    if name then
      add(totals[list], name, value)
    end
  end
end

---@param data any
---@param root_type? string
---@return moonstow.cli.Sizes
return function(data, root_type)
  local members, objects, types, modules, owners = {}, {}, {}, {}, {}
  local named = { anchors = {}, metatables = {}, resources = {}, closures = {} }
  tree.walk(data, function(value, route)
    if #route == 1 and root_type ~= "Scene" then
      add(members, tree.path(route), value)
    end
    if type(value) ~= "table" then
      return
    end
    add_names(named, value)
    if is_scene(value, not route[1] and root_type or value["$type"]) then
      add_scene(objects, types, owners, value)
    elseif type(value["$type"]) == "string" then
      add(types, value["$type"], value)
      owners[value] = module_of(value["$type"])
    end
    for id, added in pairs(tree.kind(value["$patches"]) == "object" and value["$patches"] or {}) do
      owners[added] = id
    end
  end)
  add_modules(modules, data, owners, {})
  return {
    bytes = size(data),
    members = largest_first(members),
    objects = largest_first(objects),
    types = largest_first(types),
    anchors = largest_first(named.anchors),
    metatables = largest_first(named.metatables),
    resources = largest_first(named.resources),
    closures = largest_first(named.closures),
    paths = largest_first(folded_paths(data, size)),
    modules = largest_first(modules),
  }
end
