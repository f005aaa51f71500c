-- Which variables a function can still read once a call returns. Only those are stored: the others
-- may hold what cannot be saved, and on LuaJIT they hold stale values.
local tables = require "moonstow.base.tables"

-- A node of a function's graph of control. Its list part has the steps that can follow it.
---@class moonstow.FlowStep
---@field reads table<moonstow.Variable, true>
---@field sets table<moonstow.Variable, true> Those that get a new value, after the reads.

local liveness = {}

local NONE = tables.NONE

local function add_mentions(reads, edition, first, last)
  for at = first, last do
    if edition.meanings[at] then
      reads[edition.meanings[at]] = true
    end
  end
  return reads
end

local function new_step(...)
  return { reads = {}, sets = {}, ... }
end

-- To assign to a variable that closures share counts as reading it: they must see the new value.
local function add_target(step, target)
  local variable = target.kind == "name" and target.variable
  if variable then
    step[variable.captured and "reads" or "sets"][variable] = true
  end
  return target.kind == "name"
end

local Graph = {}
Graph.__index = Graph

-- The step that evaluates the expressions of a statement.
function Graph:statement_step(statement, ...)
  local step = new_step(...)
  for index, expression in ipairs(statement) do
    if index > (statement.targets or 0) or not add_target(step, expression) then
      add_mentions(step.reads, self.edition, expression.first, expression.last)
    end
  end
  local declared = statement.state and { statement.state } or statement.variables
  for _, variable in ipairs(declared or NONE) do
    step.sets[variable] = true
  end
  self.steps[statement] = step
  return step
end

function Graph:condition_step(condition, if_true, if_false)
  local step = new_step()
  local literal = condition.kind == "literal" and self.edition.kinds[condition.first]
  step[1] = literal ~= "false" and literal ~= "nil" and if_true or nil
  step[#step + 1] = (not literal or not step[1]) and if_false or nil
  add_mentions(step.reads, self.edition, condition.first, condition.last)
  self.steps[condition] = step
  return step
end

-- Each gives the first step of a statement. `exits` has where `break` and `continue` lead.
local STATEMENTS = {}

STATEMENTS["return"] = function(self, statement)
  return self:statement_step(statement)
end

STATEMENTS["break"] = function(_, statement, _, exits)
  return exits[statement.kind]
end
STATEMENTS["continue"] = STATEMENTS["break"]

STATEMENTS["::"] = function(self, statement, following)
  local step = self:labels(statement.parent)[statement.name]
  step[1] = following
  return step
end

STATEMENTS["goto"] = function(self, statement)
  local block = statement.parent
  while not self:labels(block)[statement.name] do
    block = block.parent.parent
  end
  return self:labels(block)[statement.name]
end

STATEMENTS["do"] = function(self, statement, following, exits)
  return self:block(statement.blocks[1], following, exits)
end

STATEMENTS["if"] = function(self, statement, following, exits)
  local step = self:block(statement.blocks[#statement + 1] or NONE, following, exits)
  for index = #statement, 1, -1 do
    local body = self:block(statement.blocks[index], following, exits)
    step = self:condition_step(statement[index], body, step)
  end
  return step
end

function Graph:loop_body(statement, again, following)
  return self:block(statement.blocks[1], again, { ["break"] = following, continue = again })
end

STATEMENTS["while"] = function(self, statement, following)
  local top = new_step()
  top[1] = self:condition_step(statement[1], self:loop_body(statement, top, following), following)
  return top
end

STATEMENTS["repeat"] = function(self, statement, following)
  local top = new_step()
  top[1] = self:loop_body(statement, self:condition_step(statement[1], following, top), following)
  return top
end

STATEMENTS["for"] = function(self, statement, following)
  local turn = new_step(following)
  turn.reads[statement.state], turn.sets = true, tables.set(statement.variables)
  turn[2] = self:loop_body(statement, turn, following)
  return self:statement_step(statement, turn)
end

function Graph:labels(block)
  if not self.labels_of[block] then
    local labels = {}
    for _, statement in ipairs(block) do
      if statement.kind == "::" then
        labels[statement.name] = new_step()
      end
    end
    self.labels_of[block] = labels
  end
  return self.labels_of[block]
end

function Graph:block(block, following, exits)
  for index = #block, 1, -1 do
    local statement = block[index]
    local build = STATEMENTS[statement.kind]
    following = build and build(self, statement, following, exits)
      or self:statement_step(statement, following)
  end
  return following
end

local function steps_of(site)
  if not site.flow then
    local graph = setmetatable({ edition = site.edition, steps = {}, labels_of = {} }, Graph)
    graph:block(site.definition.body, new_step(), NONE)
    site.flow = graph.steps
  end
  return site.flow
end

local function is_read(variable, start)
  local pending, seen = { start }, {}
  while pending[1] do
    local step = table.remove(pending)
    if step.reads[variable] then
      return true
    end
    for _, following in ipairs(step.sets[variable] and NONE or step) do
      pending[#pending + 1], seen[following] = not seen[following] and following or nil, true
    end
  end
  return false
end

-- A test of whether a variable's value matters once the point's call returns.
---@param point moonstow.Point
---@return fun(variable: moonstow.Variable): boolean
function liveness.after(point)
  local whole, statement = steps_of(point.site)[point.part], point.statement
  local rest = tables.copy(whole, { reads = tables.copy(point.read_later) })
  add_mentions(rest.reads, point.site.edition, point.call.last + 1, point.last)
  for index = 1, statement.targets or 0 do
    add_target(rest, statement[index])
  end
  return function(variable)
    return variable.closes or variable.name == "_ENV" or is_read(variable, rest)
  end
end

return liveness
