-- Parses a file into a tree, and finds which variable each name means. It takes the syntax of every
-- supported Lua, and trusts that this one has compiled the file.
local tables = require "moonstow.base.tables"

---@class moonstow.Variable
---@field name string
---@field order integer Counts the file's declarations.
---@field owner moonstow.FunctionNode The function that declares it.
---@field previous? moonstow.Variable The last that was in scope before it.
---@field shadows? moonstow.Variable
---@field global? boolean Lua 5.5 declares globals too.
---@field read_only? boolean
---@field closes? boolean It is `<close>`.
---@field captured? boolean An inner function uses it.
---@field constant? string The expression of a `<const>` that Lua may fold into the code.
---@field needs? moonstow.Variable[] The constants in that expression.
---@field loop? moonstow.Node It has no name, and stands for the hidden state of this `for`.

-- A statement, an expression or a block. Its list part has its own expressions in the order of the
-- text, or a block's statements.
---@class moonstow.Node
---@field kind string
---@field first integer Its first token.
---@field last integer
---@field parent? moonstow.Node
---@field [integer] moonstow.Node
---@field blocks? moonstow.Node[] Of a statement.
---@field variables? moonstow.Variable[] What a statement declares.
---@field state? moonstow.Variable Of a `for`.
---@field numeric? boolean Of a `for`.
---@field targets? integer Of an assignment: how many of its expressions are assigned to.
---@field name? string A label, a function statement's name, or the member of an index or a call.
---@field operator? string
---@field variable? moonstow.Variable Of a name, unless it is a global.
---@field open? integer Of a call: the token that opens its arguments.
---@field scope? moonstow.Variable Of a call or a function: the last variable in scope.
---@field navigates? boolean Of an index or a call: a `?.` comes before it.

-- A node of the kind "function". A file's main chunk is one too.
---@class moonstow.FunctionNode: moonstow.Node
---@field open integer The first token of its parameters.
---@field line integer Where Lua says that it is defined.
---@field method? boolean
---@field short? boolean It is one of LuaJIT's, with `->`.
---@field body moonstow.Node
---@field parameters moonstow.Variable[]
---@field varargs? moonstow.Variable
---@field names_varargs? boolean
---@field closing? table<string, true> The names of its `<close>` variables.
---@field calls moonstow.Node[] Its own, in the order in which they end.
---@field enclosing? moonstow.FunctionNode
---@field outer table<moonstow.Variable, true>
---@field uses_globals? boolean
---@field environment? moonstow.Variable The local `_ENV` that is in scope where it begins.

---@class moonstow.Tree: moonstow.Tokens
---@field main moonstow.FunctionNode
---@field definitions moonstow.FunctionNode[] The others, in the order in which they begin.
---@field meanings table<integer, moonstow.Variable> By the token that declares or uses each.
---@field ends_short table<integer, true> The last tokens of short functions.
---@field declares_globals? boolean

local parser = {}

local BLOCK_ENDS = tables.set { "end", "else", "elseif", "until" }
local UNARY = tables.set { "not", "-", "#", "~", "!" }
local LITERALS = tables.set { "number", "string", "nil", "true", "false" }
local ARGUMENTS = tables.set { "(", "{", "string" }
local AFTER_GLOBAL = tables.set { "name", "function", "*", "<" }
local AFTER_CONST = tables.set { "name", "function" }
local SYNONYMS = { ["&&"] = "and", ["||"] = "or", ["!"] = "not" }
local LOOP_VARIABLE_IS_CONSTANT = _VERSION >= "Lua 5.5"

local PRIORITIES, UNARY_PRIORITY = {}, 11
local RIGHT_ASSOCIATIVE = tables.set { "..", "^" }
-- stylua: ignore
for priority, operators in ipairs {
  "or || ??", "and &&", "< > <= >= ~= != ==", "|", "~", "&", "<< >> ~>>", "..", "+ -", "* / // %",
  "", "^",
} do
  for operator in operators:gmatch("%S+") do
    PRIORITIES[operator] = priority
  end
end

local Parser = {}
Parser.__index = Parser

function Parser:peek(ahead)
  return self.kinds[self.at + (ahead or 0)]
end

function Parser:accept(kind)
  if self.kinds[self.at] == kind then
    self.at = self.at + 1
    return true
  end
  return false
end

-- Gives the token's text.
function Parser:expect(kind)
  if not self:accept(kind) then
    error(("line %d: expected %s"):format(self.lines[self.at] or self.last_line, kind), 0)
  end
  return self.texts[self.at - 1]
end

local function add(node, child)
  node[#node + 1], child.parent = child, node
  return node
end

-- A node that begins with another.
local function around(kind, child)
  return add({ kind = kind, first = child.first }, child)
end

function Parser:finish(node)
  node.last = self.at - 1
  return node
end

-- Reads the name of a variable that is yet to be declared.
function Parser:new_variable()
  local variable = { name = self:expect "name" }
  self.meanings[self.at - 1] = variable
  return variable
end

function Parser:declare(variable)
  self.count = self.count + 1
  variable.order, variable.owner = self.count, self.current
  variable.shadows, self.visible[variable.name] = self.visible[variable.name], variable
  variable.previous, self.scope = self.scope, variable
  return variable
end

-- Ends the scope of all that was declared after `kept`.
function Parser:leave(kept)
  while self.scope ~= kept do
    self.visible[self.scope.name], self.scope = self.scope.shadows, self.scope.previous
  end
end

function Parser:name()
  local variable = self.visible[self:expect "name"]
  variable = variable and not variable.global and variable or nil
  local definition = self.current
  while definition and definition ~= (variable and variable.owner) do
    if variable then
      definition.outer[variable], variable.captured = true, true
    else
      definition.uses_globals = true
    end
    definition = definition.enclosing
  end
  self.meanings[self.at - 1] = variable
  return self:finish { kind = "name", first = self.at - 1, variable = variable }
end

function Parser:begin_function(first, line)
  local definition = { kind = "function", first = first, open = self.at, line = line }
  definition.outer, definition.parameters, definition.calls = {}, {}, {}
  definition.enclosing, definition.scope = self.current, self.scope
  definition.environment = self.visible._ENV
  self.definitions[#self.definitions + 1] = self.current and definition or nil
  self.current = definition
  return definition
end

function Parser:end_function(definition, body)
  definition.body, body.parent = body, definition
  self:leave(definition.scope)
  self.current = definition.enclosing
  return self:finish(definition)
end

function Parser:parameters(closing)
  local definition = self.current
  while not self:accept(closing) do
    if self:accept "..." then
      definition.varargs = { name = "...", owner = definition }
      if self:peek() == "name" then
        definition.names_varargs, self:declare(self:new_variable()).read_only = true, true
      end
    elseif not self:accept "," then
      table.insert(definition.parameters, self:declare(self:new_variable()))
    end
  end
end

-- From the parameters to the `end`.
function Parser:body(first, line, method)
  local definition = self:begin_function(first, line or self.lines[self.at])
  definition.method = method
  definition.parameters[1] = method and self:declare { name = "self" } or nil
  self:expect "("
  self:parameters ")"
  local body = self:statements()
  self:expect "end"
  return self:end_function(definition, body)
end

function Parser:short_function(in_choice)
  local definition = self:begin_function(self.at, self.lines[self.at])
  if self:accept "|" then
    self:parameters "|"
  elseif not self:accept "||" then
    definition.parameters[1] = self:declare(self:new_variable())
  end
  self:expect "->"
  local body
  if self:accept "do" then
    body = self:statements()
    self:expect "end"
  else
    body = self:finish(around("result", self:expression(in_choice)))
  end
  definition.short, self.ends_short[self.at - 1] = true, true
  return self:end_function(definition, body)
end

function Parser:constructor()
  local node = { kind = "table", first = self.at }
  self:expect "{"
  while not self:accept "}" do
    local field = { kind = "field", first = self.at }
    if self:accept "[" then
      add(field, self:expression())
      self:expect "]"
      self:expect "="
    elseif self:peek(1) == "=" then
      field.name, self.at = self.texts[self.at], self.at + 2
    end
    add(node, self:finish(add(field, self:expression())))
    if not self:accept "," then
      self:accept ";"
    end
  end
  return self:finish(node)
end

function Parser:literal()
  self.at = self.at + 1
  return self:finish { kind = "literal", first = self.at - 1 }
end

function Parser:call(node)
  node.open, node.scope = self.at, self.scope
  if self:accept "(" then
    if self:peek() ~= ")" then
      self:expressions(node)
    end
    self:expect ")"
  else
    add(node, self:peek() == "{" and self:constructor() or self:literal())
  end
  table.insert(self.current.calls, node)
  return node
end

function Parser:primary()
  local node = { kind = "brackets", first = self.at }
  if not self:accept "(" then
    return self:name()
  end
  add(node, self:expression())
  self:expect ")"
  return self:finish(node)
end

-- A name or a bracketed expression, with any members and calls after it. In the middle of
-- `a ? b : c`, a colon calls no method.
function Parser:suffixed(in_choice)
  local node, navigates = self:primary(), nil
  while true do
    local is_safe = self:accept "?."
    if self:accept "[" then
      node = add(around("index", node), self:expression())
      self:expect "]"
    elseif not in_choice and self:accept ":" then
      node = around("call", node)
      node.name = self:expect "name"
      is_safe = self:accept "?." or is_safe
      self:call(node)
    elseif ARGUMENTS[self:peek()] then
      node = self:call(around("call", node))
    elseif is_safe or self:accept "." then
      node = around("index", node)
      node.name = self:expect "name"
    else
      return node
    end
    navigates = navigates or is_safe or nil
    self:finish(node).navigates = navigates
  end
end

function Parser:operand(in_choice)
  local kind, first = self:peek(), self.at
  if UNARY[kind] then
    self.at = first + 1
    local node = { kind = "unary", first = first, operator = SYNONYMS[kind] or kind }
    return self:finish(add(node, self:operation(UNARY_PRIORITY, in_choice)))
  elseif LITERALS[kind] then
    return self:literal()
  elseif self:accept "..." then
    self.meanings[first] = self.current.varargs
    return self:finish { kind = "...", first = first }
  elseif self:accept "function" then
    return self:body(first)
  elseif kind == "|" or kind == "||" or (kind == "name" and self:peek(1) == "->") then
    return self:short_function(in_choice)
  end
  return kind == "{" and self:constructor() or self:suffixed(in_choice)
end

-- An expression whose operators all bind more tightly than `limit`.
function Parser:operation(limit, in_choice)
  local node = self:operand(in_choice)
  while (PRIORITIES[self:peek()] or 0) > limit do
    local operator = self:peek()
    local right = PRIORITIES[operator] - (RIGHT_ASSOCIATIVE[operator] and 1 or 0)
    node, self.at = around("binary", node), self.at + 1
    node.operator = SYNONYMS[operator] or operator
    self:finish(add(node, self:operation(right, in_choice)))
  end
  return node
end

function Parser:expression(in_choice)
  local node = self:operation(0, in_choice)
  if self:accept "?" then
    node = add(around("choice", node), self:expression(true))
    self:expect ":"
    self:finish(add(node, self:expression()))
  end
  return node
end

-- Adds a list of them to `node`.
function Parser:expressions(node)
  repeat
    add(node, self:expression())
  until not self:accept ","
end

-- Notes `expression` as the value of `variable`, if it is all constants.
function Parser:note_constant(variable, expression)
  local needs = {}
  for at = expression.first, expression.last do
    local kind, other = self.kinds[at], self.meanings[at]
    if other and other.constant then
      needs[#needs + 1] = other
    elseif not (LITERALS[kind] or UNARY[kind] or PRIORITIES[kind] or kind:find("^[()]$")) then
      return
    end
  end
  variable.constant = table.concat(self.texts, " ", expression.first, expression.last)
  variable.needs = needs
end

function Parser:attribute()
  local name = self:accept "<" and self:expect "name"
  return name and self:expect ">" and name
end

-- What follows `local`, `const` or `global`.
function Parser:declaration(node)
  local variables, global = {}, node.kind == "global"
  node.variables = variables
  if self:accept "function" then
    variables[1] = self:declare(self:new_variable())
    variables[1].global = global
    return add(node, self:body(node.first))
  end
  local for_all = self:attribute()
  local attribute
  if global and self:accept "*" then
    return
  end
  repeat
    local variable = self:new_variable()
    attribute = self:attribute() or for_all
    variable.global, variable.read_only = global, attribute and true
    variable.closes, variables[#variables + 1] = attribute == "close", variable
    if variable.closes then
      self.current.closing = self.current.closing or {}
      self.current.closing[variable.name] = true
    end
  until not self:accept ","
  if self:accept "=" then
    self:expressions(node)
    if attribute == "const" and #node == #variables and not global then
      self:note_constant(variables[#node], node[#node])
    end
  end
  for _, variable in ipairs(variables) do
    self:declare(variable)
  end
end

-- Adds a block to a statement, and leaves its variables in scope.
function Parser:open_block(node)
  local block = self:statements()
  node.blocks = node.blocks or {}
  node.blocks[#node.blocks + 1], block.parent = block, node
end

function Parser:block(node)
  local kept = self.scope
  self:open_block(node)
  self:leave(kept)
end

-- Each is called after its first token, and fills in the node.
local STATEMENTS = {}

STATEMENTS["break"] = function() end
STATEMENTS["continue"] = STATEMENTS["break"]
STATEMENTS["local"] = Parser.declaration

STATEMENTS["global"] = function(self, node)
  self.declares_globals = true
  self:declaration(node)
end

STATEMENTS["goto"] = function(self, node)
  node.name = self:expect "name"
end

STATEMENTS["::"] = function(self, node)
  node.name = self:expect "name"
  self:expect "::"
end

STATEMENTS["do"] = function(self, node)
  self:block(node)
  self:expect "end"
end

STATEMENTS["while"] = function(self, node)
  add(node, self:expression())
  self:expect "do"
  STATEMENTS["do"](self, node)
end

STATEMENTS["if"] = function(self, node)
  repeat
    add(node, self:expression())
    self:expect "then"
    self:block(node)
  until not self:accept "elseif"
  if self:accept "else" then
    self:block(node)
  end
  self:expect "end"
end

STATEMENTS["for"] = function(self, node)
  local kept, variables = self.scope, {}
  repeat
    variables[#variables + 1] = self:new_variable()
  until not self:accept ","
  node.numeric, node.variables, self.at = self:peek() == "=", variables, self.at + 1
  self:expressions(node)
  node.state = self:declare { name = "(for)", loop = node }
  variables[1].read_only = LOOP_VARIABLE_IS_CONSTANT
  for _, variable in ipairs(variables) do
    self:declare(variable)
  end
  self:expect "do"
  STATEMENTS["do"](self, node)
  self:leave(kept)
end

STATEMENTS["repeat"] = function(self, node)
  local kept = self.scope
  self:open_block(node)
  self:expect "until"
  add(node, self:expression())
  self:leave(kept)
end

STATEMENTS["function"] = function(self, node)
  local target = self:name()
  while self:accept "." or self:accept ":" do
    target = around("index", target)
    target.name = self:expect "name"
    self:finish(target)
  end
  node.kind, node.targets = "=", 1
  add(add(node, target), self:body(node.first, self.lines[node.first], self:peek(-2) == ":"))
end

STATEMENTS["return"] = function(self, node)
  local kind = self:peek()
  if kind and kind ~= ";" and not BLOCK_ENDS[kind] then
    self:expressions(node)
  end
end

-- A call, an assignment, or one of LuaJIT's such as `+=`.
function Parser:simple_statement(node)
  repeat
    add(node, self:suffixed())
  until not self:accept ","
  if self:accept "=" then
    node.kind, node.targets = "=", #node
    self:expressions(node)
  elseif node[1].kind == "call" then
    node.kind = "call statement"
  else
    node.kind, self.at = "update", self.at + (self:peek() == "~=" and 1 or 2)
    add(node, self:expression())
  end
end

-- The statement that a name begins, in the versions where the name is a keyword.
local function soft_keyword(text, following)
  return (text == "goto" and following == "name" and text)
    or (text == "global" and AFTER_GLOBAL[following] and text)
    or (text == "continue" and BLOCK_ENDS[following] and text)
    or (text == "const" and AFTER_CONST[following] and "local")
end

function Parser:statement()
  local node = { first = self.at }
  node.kind = soft_keyword(self.texts[self.at], self:peek(1)) or self:peek()
  if STATEMENTS[node.kind] then
    self.at = self.at + 1
    STATEMENTS[node.kind](self, node)
  else
    self:simple_statement(node)
  end
  return self:finish(node)
end

function Parser:statements()
  local block = { kind = "block", first = self.at }
  while self:peek() and not BLOCK_ENDS[self:peek()] do
    if not self:accept ";" then
      add(block, self:statement())
    end
  end
  return self:finish(block)
end

-- Makes the tokens a tree. Raises at syntax that it does not know, such as a host's own extension.
---@param tokens moonstow.Tokens
---@return moonstow.Tree
function parser.parse(tokens)
  local self = { at = 1, count = 0, visible = {}, definitions = {}, meanings = {}, ends_short = {} }
  setmetatable(tables.assign(self, tokens), Parser)
  local main = self:begin_function(1, 1)
  main.varargs = { name = "...", owner = main }
  self.main = self:end_function(main, self:statements())
  return setmetatable(self, nil)
end

-- The variables that are in scope at a call or a function, as they were declared.
---@param node moonstow.Node
---@param owner moonstow.FunctionNode Only this function's.
---@return moonstow.Variable[]
function parser.in_scope(node, owner)
  local backwards, list, variable = {}, {}, node.scope
  while variable and variable ~= owner.scope do
    backwards[#backwards + 1] = variable.owner == owner and not variable.global and variable or nil
    variable = variable.previous
  end
  for index = #backwards, 1, -1 do
    list[#list + 1] = backwards[index]
  end
  return list
end

return parser
