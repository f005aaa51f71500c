-- Stored data as a graph: references lead to their tables, and all else keeps its order and digits.
local json = require "moonstow.json"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local tree = require "moonstow.cli.tree"

-- A scalar is its JSON text, and so is a key.
---@alias moonstow.cli.Value string|moonstow.cli.Node

---@class moonstow.cli.Node
---@field kind "object"|"array"|"pairs" The last is a `$pairs` whose keys are scalars.
---@field keys (string|integer)[]
---@field values table<string|integer, moonstow.cli.Value>
---@field places integer How many places hold it.
---@field id? string
---@field parent? moonstow.cli.Node Of its first place, whose key is `key`.
---@field key? string|integer

---@class moonstow.cli.Graph
---@field root moonstow.cli.Value
---@field nodes moonstow.cli.Node[] Breadth first.

local graph = {}

local PUT_OFF_DEPTH = 90 -- docs/format.md, "Sharing and depth"

-- An object that starts with one of these is a single value.
local SCALAR_MARKERS = tables.set { '"$number"', '"$bytes"', '"$name"' }
for marker in pairs(stored.NAMES) do
  SCALAR_MARKERS[('"%s"'):format(marker)] = true
end

---@param kind "object"|"array"|"pairs"
---@return moonstow.cli.Node
function graph.node(kind)
  return { kind = kind, keys = {}, values = {}, places = 0 }
end

---@param node moonstow.cli.Node
---@param key string|integer
---@param value moonstow.cli.Value
function graph.put(node, key, value)
  node.keys[#node.keys + 1] = not node.values[key] and key or nil
  node.values[key] = value
end

-- An editor may spell a string's escapes in another way, so those are written anew.
local function read_scalar(text, at)
  if text:sub(at, at) ~= '"' then
    return text:match("^([^%s,%]}]+)()", at)
  end
  local stop, has_escape = text:find('["\\]', at + 1), false
  while text:sub(stop, stop) == "\\" do
    stop, has_escape = text:find('["\\]', stop + 2), true
  end
  local token = text:sub(at, stop)
  return has_escape and json.encode((json.decode(token))) or token, stop + 1
end

local function as_pairs(list)
  local keyed = graph.node("pairs")
  for _, pair in ipairs(list.values) do
    if type(pair) ~= "table" or type(pair.values[1]) ~= "string" then
      return list
    end
    graph.put(keyed, pair.values[1], pair.values[2])
  end
  return keyed
end

local function as_scalar(node)
  local members = {}
  for i, key in ipairs(node.keys) do
    if type(node.values[key]) ~= "string" then
      return node
    end
    members[i] = key .. ":" .. node.values[key]
  end
  return "{" .. table.concat(members, ",") .. "}"
end

local function read_value(text, at, by_id)
  local opener = text:sub(at, at)
  if opener ~= "{" and opener ~= "[" then
    return read_scalar(text, at)
  end
  local node = graph.node(opener == "{" and "object" or "array")
  at = text:find("%S", at + 1)
  while not text:find("^[%]}]", at) do
    local key = #node.keys + 1 ---@type any
    if opener == "{" then
      key, at = read_scalar(text, at)
      at = text:find("[^%s:]", at)
    end
    local value ---@type any
    value, at = read_value(text, at, by_id)
    local id = key == '"$id"' and value
      or key == 1 and type(value) == "table" and value.values['"$list"']
    if id then
      node.id, by_id[id] = tostring(id), node
    else
      local is_pairs = key == '"$pairs"' and type(value) == "table"
      graph.put(node, key, is_pairs and as_pairs(value) or value)
    end
    at = text:find("[^%s,]", at)
  end
  return SCALAR_MARKERS[node.keys[1]] and not node.id and as_scalar(node) or node, at + 1
end

-- Lists the tables that `root` leads to, and counts their places. `resolve` may replace each.
---@param root moonstow.cli.Value
---@param resolve fun(node: moonstow.cli.Node): moonstow.cli.Node
---@return moonstow.cli.Graph
function graph.link(root, resolve)
  local nodes = {}
  local function reach(value, parent, key)
    if type(value) == "string" then
      return value
    end
    local node = resolve(value)
    if node.places == 0 then
      nodes[#nodes + 1], node.parent, node.key = node, parent, key
    end
    node.places = node.places + 1
    return node
  end
  root = reach(root)
  for _, node in ipairs(nodes) do
    for _, key in ipairs(node.keys) do
      node.values[key] = reach(node.values[key], node, key)
    end
  end
  return { root = root, nodes = nodes }
end

-- For a graph that has been edited.
---@param edited moonstow.cli.Graph
---@return moonstow.cli.Graph
function graph.relink(edited)
  local is_counted = {}
  return graph.link(edited.root, function(node)
    node.places, is_counted[node] = is_counted[node] and node.places or 0, true
    return node
  end)
end

-- The `$name` that stands for a `$resource` with a proof, and the entry of `$names` for it.
local function abridged(scalar)
  local whole = scalar:match('^{"%$resource":(".*")}$')
  local path = whole and (json.decode(whole)):match("^(.-)\n")
  return path and ('{"$name":%s}'):format(json.encode(path)), whole
end

-- A proof may differ between the files, so each place gets its whole name.
local function expand_names(nodes, list)
  local resources = {}
  for _, whole in ipairs(type(list) == "table" and list.values or tables.NONE) do
    local resource = ('{"$resource":%s}'):format(whole)
    resources[abridged(resource) or false] = resource
  end
  for _, node in ipairs(next(resources) and nodes or tables.NONE) do
    for key, value in pairs(node.values) do
      node.values[key] = resources[value] or value
    end
  end
end

---@param text string Valid JSON.
---@param from? integer Where the value starts, from 0.
---@return moonstow.cli.Graph
function graph.read(text, from)
  local by_id = {}
  local root = read_value(text, text:find("%S", (from or 0) + 1), by_id)
  local top = type(root) == "table" and root.values or tables.NONE
  local linked = graph.link(top['"$root"'] or root, function(node)
    return by_id[node.values['"$ref"']] or node
  end)
  expand_names(linked.nodes, top['"$names"'])
  return linked
end

---@param node moonstow.cli.Node
---@param key? string|integer
---@param root string
---@return string
function graph.path(node, key, root)
  local backwards, route = { key }, {}
  while node and node.parent do
    backwards[#backwards + 1], node = node.key, node.parent
  end
  for i = #backwards, 1, -1 do
    local step = backwards[i]
    route[#route + 1] = type(step) == "string" and (step:find('^"') and json.decode(step)) or step
  end
  return tree.path(route, root)
end

---@class moonstow.cli.Printer
---@field parts string[]
---@field ids table<moonstow.cli.Node, integer>
---@field count integer
---@field put_off moonstow.cli.Node[]
local Printer = {}
Printer.__index = Printer

function Printer:add(text)
  self.parts[#self.parts + 1] = text
end

function Printer:body(node, depth)
  local is_object, id = node.kind == "object", self.ids[node]
  self:add(is_object and "{" or "[")
  self:add(id and (is_object and '"$id":%d' or '{"$list":%d}'):format(id) or "")
  for i, key in ipairs(node.keys) do
    self:add((id or i > 1) and "," or "")
    self:add(is_object and key .. ":" or node.kind == "pairs" and "[" .. key .. "," or "")
    self:value(node.values[key], depth + (node.kind == "pairs" and 2 or 1), key)
    self:add(node.kind == "pairs" and "]" or "")
  end
  self:add(is_object and "}" or "]")
end

function Printer:value(value, depth, key)
  if type(value) == "string" then
    return self:add(value)
  elseif not self.ids[value] then
    local is_syntax = key == '"$items"'
      or key == '"$pairs"'
      or value.parent and value.parent.key == '"$pairs"' and value.parent.kind == "array"
    local is_deep = depth >= PUT_OFF_DEPTH and not is_syntax
    if is_deep or value.places > 1 then
      self.count = self.count + 1
      self.ids[value] = self.count
    end
    if not is_deep then
      return self:body(value, depth)
    end
    self.put_off[#self.put_off + 1] = value
  end
  self:add(('{"$ref":%d}'):format(self.ids[value]))
end

-- Puts a `$name` for each name with a proof that the parts have twice, and gives their `$names`.
local function abridge_names(parts)
  local counts, wholes, list = {}, {}, {}
  for _, part in ipairs(parts) do
    counts[part] = (counts[part] or 0) + 1
  end
  for i, part in ipairs(parts) do
    local short, whole = abridged(counts[part] > 1 and part or "")
    if short and not wholes[short] then
      wholes[short], list[#list + 1] = whole, whole
    end
    parts[i] = short and wholes[short] == whole and short or part
  end
  return list[1] and (',"$names":[%s]'):format(table.concat(tables.sorted(list), ",")) or ""
end

---@param root moonstow.cli.Value Of a linked graph.
---@return string text Compact JSON.
function graph.write(root)
  local printer = setmetatable({ parts = {}, ids = {}, count = 0, put_off = {} }, Printer)
  printer:value(root, 1)
  for i, node in ipairs(printer.put_off) do
    printer:add(i == 1 and ',"$deep":[' or ",")
    printer:body(node, 3)
  end
  local rest = (printer.put_off[1] and "]" or "") .. abridge_names(printer.parts)
  local text = table.concat(printer.parts)
  return rest == "" and text or '{"$root":' .. text .. rest .. "}"
end

return graph
