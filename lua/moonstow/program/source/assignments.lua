-- Lists what one file of source assigns, calls and returns, by name.
local native = require "moonstow.native"
local parser = require "moonstow.program.source.parser"
local tables = require "moonstow.base.tables"
local tokenizer = require "moonstow.program.source.tokenizer"

-- What an expression such as `self.rows[y]` names.
---@class moonstow.Chain
---@field [integer] string The names, outermost first, less the keys that are computed.
---@field variable? moonstow.Variable The local that it starts from.
---@field is_global? boolean It starts from a global.
---@field gaps? table<integer, true> The positions of the names that a computed key follows.
---@field is_item? boolean Its last key is computed.

-- One place that gives a value to a name, or to an item of what the name holds.
---@class moonstow.Assignment
---@field file moonstow.Assignments
---@field chain moonstow.Chain
---@field at moonstow.Node The statement, the field or the call.
---@field value? moonstow.Node
---@field target? moonstow.Node Of a statement.
---@field key? moonstow.Node Of an item that a call inserts or removes.
---@field position? integer It only passes the table to the call `at`, as this argument.

-- Each list of assignments is by the name of a member or global, or by a local's Variable.
---@class moonstow.Assignments
---@field path string
---@field tree? moonstow.Tree Nil if the file does not parse.
---@field values table<string|moonstow.Variable, moonstow.Assignment[]>
---@field items table<string|moonstow.Variable, moonstow.Assignment[]>
---@field locals table<string, moonstow.Variable[]> Those that are assigned, by name.
---@field calls table<string, moonstow.Node[]> By the last name of what each calls.
---@field returns table<moonstow.FunctionNode, moonstow.Node[]> Statements.
---@field literals table<moonstow.Node, any[]>
---@field names table<moonstow.Node, moonstow.Chain> What each function or table is assigned to.
local Assignments = {}
Assignments.__index = Assignments

local NONE = tables.NONE

local function append(lists, key, item)
  lists[key] = lists[key] or {}
  table.insert(lists[key], item)
end

-- The value of a literal, such as `-1.5`, in a list of one. Nil for any other expression.
---@param node moonstow.Node?
---@return any[]?
function Assignments:literal(node)
  local operand = node and (node.operator == "-" and not node[2] and node[1] or node) or NONE
  if node and operand.kind == "literal" and not self.literals[node] then
    local text = "return " .. table.concat(self.tree.texts, " ", node.first, node.last)
    local ok, value = pcall(native.load(text, "=literal", {}) or error)
    self.literals[node] = ok and { value } or nil
  end
  return self.literals[node or false]
end

local function name_in(self, key)
  local name = (self:literal(key) or NONE)[1]
  return type(name) == "string" and name or nil
end

local function extended(chain, name)
  local longer = tables.copy(chain)
  longer[#chain + 1], longer.is_item = name, not name
  longer.gaps = not name and tables.copy(chain.gaps, { [#chain] = true }) or chain.gaps
  return longer
end

---@param node moonstow.Node
---@return moonstow.Chain
function Assignments:chain(node)
  if node.kind == "name" then
    return { self.tree.texts[node.first], variable = node.variable, is_global = not node.variable }
  elseif node.kind == "index" then
    return extended(self:chain(node[1]), node.name or name_in(self, node[2]))
  end
  return NONE
end

-- What a call calls.
---@param call moonstow.Node
---@return moonstow.Chain
function Assignments:callee(call)
  return call.name and extended(self:chain(call[1]), call.name) or self:chain(call[1])
end

-- The argument for a parameter. A method's first is the object.
---@param call moonstow.Node
---@param position integer
---@return moonstow.Node?
function Assignments.argument(call, position)
  return call[call.name and position or position + 1]
end

-- The key of a chain in `values` and `items`.
---@param chain moonstow.Chain
---@return any
function Assignments.key(chain)
  return not chain[2] and chain.variable or chain[#chain]
end

-- What a local was first given, or for a loop's variable the table that it goes through.
---@param variable moonstow.Variable
---@return moonstow.Node?
function Assignments:source_of(variable)
  local first = (self.values[variable] or NONE)[1]
  return first and (first.at.kind == "for" and first.value[2] or first.value)
end

local function note(self, assignment)
  local chain, key = assignment.chain, Assignments.key(assignment.chain)
  assignment.file = self
  if type(key) == "table" and not chain.is_item and not self.values[key] then
    append(self.locals, key.name, key)
  end
  if key then
    append(chain.is_item and self.items or self.values, key, assignment)
  end
  local source = chain.is_item and type(key) == "table" and self:source_of(key)
  local original = source and self:chain(source) or NONE
  if original[1] and (not original.variable or original.variable.order < key.order) then
    note(self, tables.copy(assignment, { chain = extended(original, nil) }))
  end
  -- A table that is given to a call, as to `setmetatable`, most likely comes back from it.
  local value = assignment.value or NONE
  for _, node in ipairs(value.kind == "call" and value or { assignment.value }) do
    self.names[node] = chain
  end
end

local NOTERS = {}

NOTERS["="] = function(self, node)
  for index = 1, node.targets do
    local target = node[index]
    local value = node[math.min(node.targets + index, #node)]
    note(self, { chain = self:chain(target), at = node, value = value, target = target })
  end
end

function NOTERS.update(self, node)
  note(self, { chain = self:chain(node[1]), at = node, value = node[2], target = node[1] })
end

NOTERS["local"] = function(self, node)
  for index, variable in ipairs(node[1] and node.variables or NONE) do
    local chain = { variable.name, variable = not variable.global and variable or nil }
    note(self, { chain = chain, at = node, value = node[math.min(index, #node)] })
  end
end

NOTERS.global = NOTERS["local"]

NOTERS["for"] = function(self, node)
  for _, variable in ipairs(node.variables) do
    note(self, { chain = { variable.name, variable = variable }, at = node, value = node[1] })
  end
end

function NOTERS.field(self, node)
  local key = node[2] and node[1]
  local chain = extended(self.names[node.parent] or NONE, node.name or name_in(self, key))
  if chain.is_item then
    self.names[node[#node]] = chain
  else
    note(self, { chain = chain, at = node, value = node[#node] })
  end
end

NOTERS["return"] = function(self, node, definition)
  append(self.returns, definition, node)
end

function NOTERS.call(self, node)
  local callee = self:callee(node)
  local name = not callee.is_item and callee[#callee]
  append(self.calls, name or "", node)
  for position = 1, name and #node or 0 do
    local argument = Assignments.argument(node, position)
    local chain = argument and extended(self:chain(argument), nil)
    if position == 1 and chain and (name == "insert" or name == "remove") then
      local key = Assignments.argument(node, 3) and Assignments.argument(node, 2)
      note(self, { chain = chain, at = node, value = node[#node], key = key })
    elseif chain then
      note(self, { chain = chain, at = node, position = position })
    end
  end
end

local function visit(self, node, definition)
  if NOTERS[node.kind] then
    NOTERS[node.kind](self, node, definition)
  end
  for _, children in ipairs { node, node.blocks or NONE } do
    for _, child in ipairs(children) do
      visit(self, child, definition)
    end
  end
  if node.body then
    visit(self, node.body, node)
  end
end

---@param path string
---@param text string
---@return moonstow.Assignments
function Assignments.new(path, text)
  local self = setmetatable({ path = path, values = {}, items = {}, locals = {} }, Assignments)
  self.calls, self.returns, self.names, self.literals = {}, {}, {}, {}
  local ok, tree = pcall(parser.parse, (tokenizer.split(text)))
  if ok then
    self.tree = tree
    visit(self, tree.main)
  end
  return self
end

return Assignments
