-- Follows values through the game's source, to tell which depend on dice: a random generator or the
-- clock. It goes by names, as a reader would, so it gives evidence and no proof. Other causes can
-- take the place of dice: the order of `pairs`, the files that have changed, or C code.
local Assignments = require "moonstow.program.source.assignments"
local Outside = require "moonstow.game.chance.outside"
local Uses = require "moonstow.game.chance.uses"
local tables = require "moonstow.base.tables"

-- FIXED, MAYBE if only some of the ways to a value have dice, or ROLLED.
---@alias moonstow.Odds 0|1|2

---@class moonstow.Dice
---@field uses moonstow.Uses
---@field is_die fun(callee: moonstow.Chain, file: moonstow.Assignments, call?: moonstow.Node): any
---@field is_callback fun(file: moonstow.Assignments, name: moonstow.Chain): any
---@field is_source fun(assignment: moonstow.Assignment): any
---@field known table<boolean, table> By `is_in_call`, question and subject, the answers.
---@field guessed table[] Where `known` has answers that hold for this search alone.
---@field depth integer
---@field is_in_call? boolean Parameters count as FIXED, since the call's arguments count beside.
local Dice = { FIXED = 0, MAYBE = 1, ROLLED = 2 }
Dice.__index = Dice

local NONE = tables.NONE
local FIXED, MAYBE, ROLLED = Dice.FIXED, Dice.MAYBE, Dice.ROLLED
local DEEPEST = 40
local max = math.max

local DICE =
  tables.set { "rand", "noise", "shuffle", "uuid", "guid", "getTime", "gettime", "hrtime" }
local OF_OS = tables.set { "time", "clock", "date", "tmpname" }
local HAS_ADDRESS = tables.set { "table", "function" }

-- Whether a call shows an address, or opens the system's generator.
local function draws_by_argument(name, file, call)
  local operand = call[call.name and 1 or 2] or NONE
  while operand.kind == "brackets" do
    operand = operand[1]
  end
  local text = tostring((file:literal(operand) or NONE)[1])
  return name == "tostring" and HAS_ADDRESS[operand.kind]
    or name == "format" and text:find("%p", 1, true)
    or text:find("^/dev/u?random$")
end

local function is_die(callee, file, call)
  local name = not callee.is_item and callee[#callee] or ""
  return DICE[name]
    or name:find("[Rr]andom")
    or callee[1] == "os" and OF_OS[name]
    or call and draws_by_argument(name, file, call)
end

-- Makes a question that is asked once about each subject. One that comes back to its subject gets
-- FIXED for now, so such an answer holds only until the outermost question has its own.
local function question(ask)
  return function(self, subject, ...)
    local known = self.known[self.is_in_call or false]
    known[ask] = known[ask] or {}
    local answers = known[ask]
    if answers[subject] or self.depth == DEEPEST then
      return answers[subject] or FIXED
    end
    answers[subject], self.depth = FIXED, self.depth + 1
    local odds = ask(self, subject, ...)
    answers[subject], self.depth = odds, self.depth - 1
    if odds == FIXED and self.depth > 0 then
      table.insert(self.guessed, { answers, subject })
    end
    while self.depth == 0 and self.guessed[1] do
      local guess = table.remove(self.guessed)
      guess[1][guess[2]] = odds == FIXED and FIXED or nil
    end
    return odds
  end
end

-- Of a value that comes from any one of several places.
local function of_either(self, list, ask, ...)
  local odds
  for _, item in ipairs(list) do
    local own = ask(self, item, ...)
    odds = (odds or own) == own and own or MAYBE
  end
  return odds or FIXED
end

local of_expression, of_assignment, of_items

local function of_all(self, file, nodes, first)
  local odds = FIXED
  for index = first or 1, #nodes do
    odds = odds < ROLLED and max(odds, of_expression(self, nodes[index], file)) or odds
  end
  return odds
end

-- Whether dice decide if, or how often, a node is run by its function.
local function of_conditions(self, file, node)
  local odds = FIXED
  while node.kind ~= "function" do
    odds = node.kind == "block" and max(odds, of_all(self, file, node.parent)) or odds
    node = node.parent
  end
  return odds
end

-- The same by the function's callers too.
local of_running
of_running = question(function(self, node, file)
  local callers = self.is_in_call and NONE or self.uses:callers_of(file, Uses.function_around(node))
  return max(
    of_conditions(self, file, node),
    of_either(self, callers, function(_, caller)
      return of_running(self, caller.at, caller.file)
    end)
  )
end)

-- The assignments of the functions that a chain may name. One with a computed key may name any
-- that its table was made with.
local function functions_named(self, file, callee)
  local assignments = self.uses:assignments_to(file, callee, "values")
  local members = callee.is_item and {}
  for _, assignment in ipairs(members and assignments or NONE) do
    for _, field in ipairs(assignment.value.kind == "table" and assignment.value or NONE) do
      members[#members + 1] = { file = assignment.file, value = field[#field] }
    end
  end
  return members or assignments
end

-- The calls that a function is handed to, each with its `position` among the arguments.
local function passings_of(file, definition)
  local passings, call = {}, definition.parent or NONE
  for position = 1, call.kind == "call" and #call or 0 do
    local is_its = Assignments.argument(call, position) == definition
    passings[#passings + 1] = is_its and { at = call, position = position } or nil
  end
  local name = not passings[1] and Assignments.key(file.names[definition] or NONE)
  for _, item in ipairs(file.items[name or false] or NONE) do
    passings[#passings + 1] = item.position and item or nil
  end
  return passings
end

-- The calls that the game's functions make of a callback, and whether a die is handed it too.
local function calls_back(self, file, passings)
  local callers = {}
  for _, passing in ipairs(passings) do
    local callee = file:callee(passing.at)
    if self.is_die(callee, file, passing.at) then
      return callers, true
    end
    for _, taker in ipairs(functions_named(self, file, callee)) do
      local parameter = (taker.value.parameters or NONE)[passing.position]
      for _, call in ipairs(parameter and taker.value.calls or NONE) do
        local is_its = not call.name and call[1].variable == parameter
        callers[#callers + 1] = is_its and { file = taker.file, at = call, shift = 0 } or nil
      end
    end
  end
  return callers, false
end

-- Asks about each argument that a parameter may be given.
local function of_parameter(self, file, variable, ask)
  local definition, position = variable.owner, nil
  for index, parameter in ipairs(variable.name ~= "self" and definition.parameters or NONE) do
    position = parameter == variable and index or position
  end
  local callers = position and self.uses:callers_of(file, definition) or NONE
  if position and not callers[1] then
    local passings = passings_of(file, definition)
    local is_rolled
    callers, is_rolled = calls_back(self, file, passings)
    if is_rolled or not passings[1] and self.is_callback(file, file.names[definition] or NONE) then
      return ROLLED
    elseif not callers[1] then -- as with `gsub`, it is given parts of the other arguments
      return of_either(self, passings, function(_, passing)
        return of_all(self, file, passing.at)
      end)
    end
  end
  return of_either(self, callers, function(_, caller)
    local shift = definition.method and caller.shift or 0
    local argument = Assignments.argument(caller.at, position - shift)
    return argument and ask(self, argument, caller.file) or FIXED
  end)
end

-- Asks about each function that a chain may name, as if it were called.
local function of_callee(self, file, callee, ask, ...)
  local was_in_call = self.is_in_call
  self.is_in_call = true
  local odds = of_either(self, functions_named(self, file, callee), ask, ...)
  self.is_in_call = was_in_call
  return odds
end

local function of_returns(self, file, definition)
  local odds = FIXED
  for _, statement in ipairs(file.returns[definition] or NONE) do
    odds = max(odds, of_all(self, file, statement), of_conditions(self, file, statement))
  end
  return odds
end

-- What a call gives, of the function that is assigned.
local of_result, of_results
local of_calling = question(function(self, value, file)
  if value.kind == "function" then
    return of_returns(self, file, value)
  end
  local callee = file:chain(value)
  return self.is_die(callee, file) and ROLLED or of_results(self, file, callee)
end)

-- What a call of a chain gives, unless that is a die. A parameter is the function that is passed.
function of_results(self, file, callee)
  local variable = not callee[2] and not callee.is_item and callee.variable
  local odds = of_callee(self, file, callee, of_result)
  return variable and max(odds, of_parameter(self, file, variable, of_calling)) or odds
end

function of_result(self, assignment)
  return of_calling(self, assignment.value, assignment.file)
end

-- What a call does to the items of an argument, of the function that is assigned.
local function of_effect(self, assignment, passing)
  local items =
    assignment.file.items[(assignment.value.parameters or NONE)[passing.position] or false]
  for _, item in ipairs(items or NONE) do
    if not item.position then
      return max(of_items(self, items), of_all(self, passing.file, passing.at))
    end
  end
  return of_items(self, items or NONE)
end

-- Whether dice choose the place that an expression stands for, as in `map[random(9)].wall`.
local of_place
of_place = question(function(self, node, file)
  local outer = node.kind == "index" and node[1] or node.variable and file:source_of(node.variable)
  return max(
    outer and of_place(self, outer, file) or FIXED,
    node.kind == "index" and of_all(self, file, node, 2) or FIXED
  )
end)

function of_items(self, assignments)
  local odds = FIXED
  for _, assignment in ipairs(assignments) do
    odds = odds < ROLLED and max(odds, of_assignment(self, assignment)) or odds
  end
  return odds
end

of_assignment = question(function(self, assignment)
  local file, at = assignment.file, assignment.at
  if self.is_source(assignment) then
    return ROLLED
  elseif assignment.position then
    local callee = file:callee(at)
    if callee[#callee] == "sort" then
      return at[3] and of_calling(self, at[3], file) or FIXED
    elseif is_die(callee) or self.is_die(callee, file) then
      return callee[#callee] == "shuffle" and self.is_die(callee, file) and ROLLED or FIXED
    end
    return of_callee(self, file, callee, of_effect, assignment)
  end
  local odds = of_all(self, file, { assignment.value, assignment.key })
  odds = max(odds, assignment.target and of_place(self, assignment.target, file) or FIXED)
  return max(
    odds,
    assignment.chain.is_item and of_running(self, at, file) or of_conditions(self, file, at)
  )
end)

local function of_name(self, file, chain)
  local values, variable =
    self.uses:assignments_to(file, chain, "values"), not chain[2] and chain.variable
  local odds = of_items(self, self.uses:assignments_to(file, chain, "items"))
  if variable then
    local given = not self.is_in_call and of_parameter(self, file, variable, of_expression)
    return max(odds, of_items(self, values), given or FIXED)
  end
  return max(odds, of_either(self, values, of_assignment))
end

local function of_call(self, file, call)
  local callee = file:callee(call)
  local name = callee[1] == "require" and (file:literal(call[2]) or NONE)[1]
  local path = type(name) == "string" and self.uses:module(name)
  local module = path and self.uses:file(path)
  if module and module.tree then
    return of_returns(self, module, module.tree.main)
  end
  local is_handed_dice = call[2]
    and call[2].kind == "index"
    and callee[1] == "pcall"
    and self.is_die(file:chain(call[2]), file)
  return (is_handed_dice or self.is_die(callee, file, call)) and ROLLED
    or max(of_results(self, file, callee), of_all(self, file, call))
end

-- A table depends on its items. Its named members are each judged alone.
of_expression = question(function(self, node, file)
  if node.kind == "call" then
    return of_call(self, file, node)
  end
  local chain = file:chain(node)
  if node.kind == "field" and (node.name or node[2] and file:literal(node[1])) then
    return FIXED
  end
  local odds = chain[1] and not chain.is_item and of_name(self, file, chain) or FIXED
  return max(odds, of_all(self, file, node))
end)

-- Of a value that one of these assignments has given.
---@param assignments moonstow.Assignment[]
---@return moonstow.Odds
function Dice:of_value(assignments)
  return of_either(self, assignments, of_assignment)
end

-- Of the items of a table, to which all of these have added.
---@param assignments moonstow.Assignment[]
---@return moonstow.Odds
function Dice:of_items(assignments)
  return of_items(self, assignments)
end

-- Whether dice decide if an assignment is made at all.
---@param assignment moonstow.Assignment
---@return boolean
function Dice:decide(assignment)
  local file, target = assignment.file, assignment.target
  return of_running(self, assignment.at, file) == ROLLED
    or target ~= nil and of_place(self, target, file) == ROLLED
end

local function never() end

local function new(uses, is_call, is_source, is_callback)
  local self = { uses = uses, is_die = is_call, is_source = is_source, guessed = {}, depth = 0 }
  self.known, self.is_callback = { [true] = {}, [false] = {} }, is_callback or never
  return setmetatable(self, Dice)
end

---@param uses moonstow.Uses
---@return moonstow.Dice
function Dice.rolls(uses)
  return new(uses, is_die, never)
end

-- Follows what C code gives, as a result or as the argument of a callback.
---@param uses moonstow.Uses
---@return moonstow.Dice
function Dice.outside(uses)
  local outside = Outside.new(uses.build)
  local function is_call(callee, file, call)
    return outside:is_called(file, callee, call)
  end
  return new(uses, is_call, never, function(file, name)
    return outside:may_call(file, name)
  end)
end

-- Whether it adds an item at the end of a list, or 1 to a counter.
local function is_step(assignment)
  local file, value, target = assignment.file, assignment.value or NONE, assignment.target
  if assignment.chain.is_item then
    local key = target and target[2] or NONE
    return not assignment.position and (not target or (key[1] or NONE).operator == "#")
  end
  return value.operator == "+"
    and (file:literal(value[2]) or NONE)[1] == 1
    and Assignments.key(file:chain(value[1])) == Assignments.key(assignment.chain)
end

local function is_step_of_pairs(assignment)
  local node = assignment.at
  while node.kind ~= "function" do
    local head = node.kind == "for" and node[1]
    local iterator = head and assignment.file:chain(head.kind == "call" and head[1] or head)[1]
    if iterator == "pairs" or iterator == "next" then
      return is_step(assignment)
    end
    node = node.parent
  end
  return false
end

-- Follows the order of `pairs`, which may differ in each run.
---@param uses moonstow.Uses
---@return moonstow.Dice
function Dice.order(uses)
  return new(uses, never, is_step_of_pairs)
end

-- Follows what the changed files assign.
---@param uses moonstow.Uses
---@return moonstow.Dice
function Dice.changes(uses)
  return new(uses, never, function(assignment)
    return uses.changed[assignment.file.path]
  end)
end

return Dice
