-- Follows values through the game's source, to tell which depend on dice: a random generator or the
-- clock. It goes by names, as a reader would, so it gives evidence and no proof.
local Assignments = require "moonstow.program.source.assignments"
local tables = require "moonstow.base.tables"

-- FIXED, MAYBE if only some of the ways to a value have dice, or ROLLED.
---@alias moonstow.Odds 0|1|2

---@class moonstow.Dice
---@field update moonstow.Update
---@field known table<function, table<any, any>> What each question below has given, by subject.
---@field guessed table<any, any>[] The parts of `known` that hold answers for this search alone.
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
local CONSTRUCTORS = tables.set { "init", "initialize", "new", "create" }
local IN_PLAY = tables.set { "update", "draw", "render" }

local function is_die(callee)
  local name = not callee.is_item and callee[#callee] or ""
  return DICE[name] or name:find("[Rr]andom") or callee[1] == "os" and CLOCKS[name]
end

-- Makes a question that is asked once about each subject. One that comes back to its subject gets
-- FIXED for now, so such an answer holds only until the outermost question has its own.
local function question(ask)
  return function(self, subject, ...)
    local id = self.is_in_call and ask or self
    self.known[id] = self.known[id] or {}
    self.known[id][ask] = self.known[id][ask] or {}
    local answers = self.known[id][ask]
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

local function function_around(node)
  repeat
    node = node.parent
  until node.kind == "function"
  return node
end

-- The names by which a function is called. A constructor's class is one.
local function names_of(file, definition)
  local chain = file.names[definition] or NONE
  local name = not chain.is_item and chain[#chain] or nil
  return { name, CONSTRUCTORS[name] and chain[#chain - 1] or nil }
end

local function callers_of(self, file, definition)
  local chain, callers = file.names[definition] or NONE, {}
  for index, name in ipairs(names_of(file, definition)) do
    local is_local = chain.variable and not chain[2]
    for _, other in
      ipairs(is_local and { file } or self.update:using(name, "calls", { [file.path] = true }))
    do
      for _, call in ipairs(other.calls[name] or NONE) do
        local callee = other:callee(call)
        local is_another_class = index == 1
          and CONSTRUCTORS[name]
          and callee[#callee - 1] ~= chain[#chain - 1]
        -- A call of a class gives its constructor no object.
        callers[#callers + 1] = not is_another_class
            and { file = other, at = call, shift = index - 1 }
          or nil
      end
    end
  end
  return callers
end

-- FIXED unless a function may have run before the scan, as far as its callers tell.
local runs_at_start
runs_at_start = question(function(self, definition, file)
  local name = names_of(file, definition)[1]
  if not definition.parent or name == "load" then
    return ROLLED
  elseif IN_PLAY[name] then
    return FIXED
  elseif not name then
    return runs_at_start(self, function_around(definition), file)
  end
  local passed = file.items[Assignments.key(file.names[definition])] -- to a call, such as `pcall`
  for _, callers in ipairs { callers_of(self, file, definition), passed } do
    for _, caller in ipairs(callers) do
      if runs_at_start(self, function_around(caller.at), caller.file) ~= FIXED then
        return ROLLED
      end
    end
  end
  return FIXED
end)

-- How well a place's names fit those that lead to a value, both outermost first. A local may stand
-- for anything, and `self` for an instance of a class whose file is near.
local function fit(assignment, names, near)
  local chain, count = assignment.chain, 1
  while count < #chain and chain[#chain - count] == names[#names - count] do
    count = count + 1
  end
  local is_rooted = count == #chain and chain.is_global and names.is_global and count == #names
  local is_alias = count == #chain - 1
    and chain.variable
    and (chain[1] ~= "self" or near[assignment.file.path])
  if is_rooted or count == #chain and not chain.is_global or is_alias then
    return count + (is_rooted and 1 or 0)
  end
  return count > 1 and count or 0
end

-- The places that may give a name its value or its items, each with its `fit`. That is 0 for a
-- place that names another table, and higher the surer it is.
---@param use "values"|"items"
---@param names moonstow.Chain
---@param near table<string, true>
---@return { assignment: moonstow.Assignment, fit: number }[]
function Dice:places(use, names, near)
  local places, name = {}, names[#names]
  for _, file in ipairs(name and self.update:using(name, use, near) or NONE) do
    for _, assignment in ipairs(file[use][name] or NONE) do
      places[#places + 1] = { assignment = assignment, fit = fit(assignment, names, near) }
    end
  end
  return places
end

-- The assignments of the places that fit best, among those that may run before the scan.
---@param places { assignment: moonstow.Assignment, fit: number }[]
---@return moonstow.Assignment[] assignments, number fit
function Dice:best(places)
  local early, best, most = {}, {}, 0
  for _, place in ipairs(places[2] and places or NONE) do
    local at, file = place.assignment.at, place.assignment.file
    early[#early + 1] = place.fit > 0
        and runs_at_start(self, function_around(at), file) ~= FIXED
        and place
      or nil
  end
  for _, place in ipairs(early[1] and early or places) do
    best, most = place.fit > most and {} or best, max(most, place.fit)
    best[#best + 1] = place.fit == most and place.assignment or nil
  end
  return best, most
end

local function assignments_to(self, file, chain, use)
  local key = Assignments.key(chain)
  if type(key) ~= "string" then
    return file[use][key or false] or NONE
  end
  local assignments, best_fit = self:best(self:places(use, chain, { [file.path] = true }))
  return (best_fit > 0 or not chain.is_global) and assignments or NONE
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
  local callers = self.is_in_call and NONE or callers_of(self, file, function_around(node))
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
      return of_either(self, callers_of(self, file, variable.owner), function(_, caller)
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
  local assignments = assignments_to(self, file, callee, "values")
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
  if is_die(callee) then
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
  if assignment.position then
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
    assignments_to(self, file, chain, "values"), not chain[2] and chain.variable
  local odds = of_items(self, assignments_to(self, file, chain, "items"))
  if variable then
    return max(odds, of_items(self, values), of_parameter(self, file, variable))
  end
  return max(odds, of_either(self, values, of_assignment))
end

local function of_call(self, file, call)
  local callee = file:callee(call)
  local name = callee[1] == "require" and (file:literal(call[2]) or NONE)[1]
  local path = type(name) == "string" and self.update:module(name)
  local module = path and self.update:file(path)
  if module and module.tree then
    return of_returns(self, module, module.tree.main)
  end
  local is_handed_dice = call[2]
    and call[2].kind == "index"
    and callee[1] == "pcall"
    and is_die(file:chain(call[2]))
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

-- Whether an assignment is in a function that is called by one of these names.
---@param assignment moonstow.Assignment
---@param names table<string, true>
---@return boolean
function Dice.is_within(assignment, names)
  local own = names_of(assignment.file, function_around(assignment.at))
  return names[own[1] or false] and not own[2] or names[own[2] or false] or false
end

-- Whether dice decide if an assignment is made at all.
---@param assignment moonstow.Assignment
---@return boolean
function Dice:decide(assignment)
  local file, target = assignment.file, assignment.target
  return of_running(self, assignment.at, file) == ROLLED
    or target ~= nil and of_place(self, target, file) == ROLLED
end

---@param update moonstow.Update
---@return moonstow.Dice
function Dice.new(update)
  return setmetatable({ update = update, known = {}, guessed = {}, depth = 0 }, Dice)
end

return Dice
