-- Follows values through the game's source, to tell which depend on dice: a random generator or the
-- clock. It goes by names, as a reader would, so it gives evidence and no proof. Other causes can
-- take the place of dice: the order of `pairs`, or the files that have changed.
local Assignments = require "moonstow.program.source.assignments"
local Uses = require "moonstow.game.chance.uses"
local tables = require "moonstow.base.tables"

-- FIXED, MAYBE if only some of the ways to a value have dice, or ROLLED.
---@alias moonstow.Odds 0|1|2

---@class moonstow.Dice
---@field uses moonstow.Uses
---@field is_die fun(callee: moonstow.Chain): any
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

local DICE = tables.set { "rand", "noise", "shuffle", "uuid", "getTime" }
local CLOCKS = tables.set { "time", "clock", "date" } -- of `os`

local function is_die(callee)
  local name = not callee.is_item and callee[#callee] or ""
  return DICE[name] or name:find("[Rr]andom") or callee[1] == "os" and CLOCKS[name]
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

local function of_parameter(self, file, variable)
  for position, parameter in ipairs(not self.is_in_call and variable.owner.parameters or NONE) do
    if parameter == variable and variable.name ~= "self" then
      return of_either(self, self.uses:callers_of(file, variable.owner), function(_, caller)
        local argument =
          Assignments.argument(caller.at, position - (variable.owner.method and caller.shift or 0))
        return argument and of_expression(self, argument, caller.file) or FIXED
      end)
    end
  end
  return FIXED
end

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

-- Asks about each function that a chain may name, as if it were called.
local function of_callee(self, file, callee, ask, ...)
  if self.is_die(callee) then
    return ROLLED
  end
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
local of_result
local of_calling = question(function(self, value, file)
  if value.kind == "function" then
    return of_returns(self, file, value)
  end
  return of_callee(self, file, file:chain(value), of_result)
end)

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
    end
    local is_read = is_die(callee) and callee[#callee] ~= "shuffle"
    return is_read and FIXED or of_callee(self, file, callee, of_effect, assignment)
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
    return max(odds, of_items(self, values), of_parameter(self, file, variable))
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
    and self.is_die(file:chain(call[2]))
  return is_handed_dice and ROLLED
    or max(of_callee(self, file, callee, of_result), of_all(self, file, call))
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

local function new(uses, is_call, is_source)
  local self = { uses = uses, is_die = is_call, is_source = is_source, guessed = {}, depth = 0 }
  self.known = { [true] = {}, [false] = {} }
  return setmetatable(self, Dice)
end

---@param uses moonstow.Uses
---@return moonstow.Dice
function Dice.rolls(uses)
  return new(uses, is_die, never)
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
