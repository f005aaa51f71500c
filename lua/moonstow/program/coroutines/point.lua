-- A point: a call at which a function may wait, and what its frame holds there.
--
-- Besides locals, a frame holds operands: values that were worked out before the call and are used
-- after it, such as `say` in `say(ask())`. A point is refused unless every VM lays those out alike.
local liveness = require "moonstow.program.coroutines.liveness"
local parser = require "moonstow.program.source.parser"
local tables = require "moonstow.base.tables"
local vm = require "moonstow.program.coroutines.vm"

---@class moonstow.Point
---@field site moonstow.Site
---@field call moonstow.Node
---@field number integer Of the call among the function's.
---@field statement moonstow.Node
---@field part moonstow.Node The statement, or its condition that has the call.
---@field last integer The last token of that part's expressions.
---@field refusal? string Why no frame that waits here can be saved.
---@field operands (string|false)[] A key for each slot; false if the source gives its value.
---@field target? "upvalue"|"held" Of `target.x = f()`, unless it is a local.
---@field holds_key? boolean Of `t[key] = f()`.
---@field read_later table<moonstow.Variable, true> Locals before the call that are read after it.
---@field variables moonstow.Variable[] Those in scope.
---@field keys table<moonstow.Variable, string> What a save calls each.
---@field live table<moonstow.Variable, true>
---@field closes? boolean One of the variables is `<close>`.
---@field is_tail? boolean Nothing is left for the frame to do, so it is not stored.
---@field spelt? string What a save holds for it.
---@field variant? moonstow.Variant
local Point = {}
Point.__index = Point

local ARITHMETIC = tables.set { "+", "-", "*", "/", "//", "%", "^", "#" }
local CONDITIONS = tables.set { "if", "while", "repeat" }
local FEW_CONSTANTS = 240 -- an instruction can name any of the first 256
local LONGEST_KEY = 40 -- bytes, for Lua 5.4
local SPLIT = "; give the call a statement of its own, as in `local answer = ask()`"

-- Where each VM keeps an operand: "local" in its variable, and "held" in a slot of its own. Nil if
-- that depends on how the VM folds constants and tests.
function Point:place_of(node)
  local variable = node.variable
  if variable and variable.constant then
    return nil
  elseif node.kind == "name" then
    return variable and variable.owner == self.site.definition and "local" or "held"
  elseif node.kind == "index" or node.kind == "call" then
    return not node.navigates and "held" or nil
  elseif node.kind == "brackets" then
    return self:place_of(node[1]) == "held" and "held" or nil
  end
  local is_computed = ARITHMETIC[node.operator]
    and (self:place_of(node[1]) or node[2] and self:place_of(node[2]))
  return is_computed and "held" or nil
end

function Point:refuse(why)
  self.refusal = self.refusal or why
end

-- Operands are met from the call outwards, so each goes before the others.
local function hold(self, node)
  table.insert(self.operands, 1, not (node and node.kind == "literal") and "?")
end

local function hold_before(self, list, first, child)
  local position = first
  while list[position] ~= child do
    position = position + 1
  end
  for index = position - 1, first, -1 do
    hold(self, list[index])
  end
end

-- Each notes what waits in `node` while its `child`, which is not its first, is worked out.
local WAITING = {}

function WAITING.binary(self, node)
  local operator, place = node.operator, self:place_of(node[1])
  if operator == "and" or operator == "or" then
    return
  elseif operator == ".." or (place == "held" and operator ~= "??") then
    hold(self, node[1])
  elseif place == "local" and operator ~= "??" then
    self.read_later[node[1].variable] = true
  else
    self:refuse(("it waits on the right of `%s`%s"):format(operator, SPLIT))
  end
end

function WAITING.call(self, node, child)
  hold_before(self, node, 2, child)
  if node.name then
    hold(self) -- the object
  end
  if vm.gap > 0 then
    table.insert(self.operands, 1, false)
  end
  hold(self) -- the function
end

local function note_target(self, target, is_alone, assigned)
  local object, key = target[1], target[2]
  local object_place = self:place_of(object)
  local key_place = key and key.kind ~= "literal" and (self:place_of(key) or "unknown")
  local is_upvalue = object_place == "held" and object.variable
  for _, node in ipairs { object, key } do
    if self:place_of(node) == "local" then
      self.read_later[node.variable] = true
      object_place = not assigned[node.variable] and object_place
    end
  end
  self.holds_key = key_place == "held"
  self.target = is_upvalue and "upvalue" or object_place == "held" and "held" or nil
  if
    not object_place
    or target.navigates
    or object.kind == "brackets"
    or key_place == "unknown"
    or (is_upvalue and key)
    or (not is_alone and (self.target or self.holds_key))
  then
    self.target, self.holds_key = nil, nil
    self:refuse("it waits in an assignment to a table's member" .. SPLIT)
  end
end

local function note_statement(self, statement, child)
  local targets, assigned = statement.targets or 0, {}
  self.statement, self.part = statement, CONDITIONS[statement.kind] and child or statement
  self.last = CONDITIONS[statement.kind] and child.last or statement[#statement].last
  if statement.kind == "update" or statement.kind == "global" then
    return self:refuse("it waits in a statement that changes a variable in place" .. SPLIT)
  elseif targets > 0 and child.last <= statement[targets].last then
    return self:refuse("it waits on the left of an assignment" .. SPLIT)
  elseif not CONDITIONS[statement.kind] then
    hold_before(self, statement, targets + 1, child)
  end
  for index = 1, targets do
    assigned[statement[index].variable or statement] = true
  end
  for index = 1, targets do
    if statement[index].kind == "index" then
      note_target(self, statement[index], targets == 1, assigned)
    end
  end
end

local function note_operands(self)
  local child, node = self.call, self.call.parent
  while node.parent.kind ~= "block" and node.kind ~= "result" do
    if node.navigates or node.kind == "field" then
      self:refuse("it waits inside a table's constructor or after `?.`" .. SPLIT)
    end
    if child ~= node[1] and WAITING[node.kind] then
      WAITING[node.kind](self, node, child)
    elseif child ~= node[1] then
      self:refuse("it waits inside a larger expression" .. SPLIT)
    end
    child, node = node, node.parent
  end
  note_statement(self, node, child)
  if node.kind == "result" or self.call.navigates then
    self:refuse("it waits in a short function or after `?.`" .. SPLIT)
  end
  local count = 0
  for index, operand in ipairs(self.operands) do
    count = count + (operand and 1 or 0)
    self.operands[index] = operand and ("(operand %d)"):format(count)
  end
end

local function note_variables(self)
  local definition, counts, closes = self.site.definition, {}, false
  self.variables = parser.in_scope(self.call, definition)
  for _, variable in ipairs(self.variables) do
    local count = (counts[variable.name] or 0) + 1
    counts[variable.name], closes = count, closes or variable.closes == true
    self.keys[variable] = count == 1 and variable.name or variable.name .. " " .. count
  end
  if definition.varargs then
    self.keys[definition.varargs] = "..."
  end
  if definition.names_varargs then
    self:refuse("its function names its varargs; write `local args = { ... }`")
  end
  local statement = self.statement
  self.closes = closes
  self.is_tail = statement.kind == "return" and #statement == 1 and statement[1] == self.call
  self.is_tail = self.is_tail and not closes
end

-- Fills `live`, which only the points that frames wait at need.
function Point:find_live()
  if not self.live then
    local is_live = liveness.after(self)
    self.live = {}
    for variable in pairs(self.keys) do
      self.live[variable] = not variable.constant and is_live(variable) or nil
    end
  end
end

-- Whether a target's name or constant key may need slots, as it does if no instruction can hold it.
local function may_spill(self)
  local edition, definition = self.site.edition, self.site.definition
  for index = 1, self.statement.targets do
    local target = self.statement[index]
    if (target[2] or target).kind == "literal" or #edition.texts[target.last] > LONGEST_KEY then
      return true
    end
  end
  local seen, count = {}, 0
  for at = definition.open, definition.last do
    local text = edition.texts[at]
    local is_new = not seen[text] or edition.kinds[at] == "number" -- numbers fold into others
    count, seen[text] = count + (is_new and 1 or 0), true
  end
  return count > FEW_CONSTANTS
end

-- The fewest temporaries that a frame can have here, and the most.
---@return integer least, integer most
function Point:temporaries()
  local holds_target = self.target == "held" or (self.target and vm.is_luajit)
  local least = #self.operands + (holds_target and 1 or 0) + (self.holds_key and 1 or 0)
  local targets = self.statement.targets
  return least, least + (targets and may_spill(self) and 2 * targets or 0)
end

-- Where a frame has each operand, by its key.
---@param frame moonstow.native.Frame
---@return table<string, integer>
function Point:operand_slots(frame)
  local slots, for_target = {}, frame.temporaries - #self.operands
  if
    self.target == "held" or (self.target and for_target == (vm.is_luajit and for_target or 2))
  then
    slots["(target)"] = frame.locals + 1
  end
  slots["(key)"] = self.holds_key and frame.locals + (self.target and 2 or 1) or nil
  for index, key in ipairs(self.operands) do
    if key then
      slots[key] = frame.locals + for_target + index
    end
  end
  return slots
end

local function may_take_slot(self, constant)
  for _, variable in ipairs(self.variables) do
    if variable.name == constant.name and not variable.constant then
      return false
    end
  end
  return true
end

-- Where a frame has each variable, or nil if those are not the locals that are in scope here. A
-- loop has several slots, and a constant may have none.
---@param names string[] As the VM gives them.
---@return table<moonstow.Variable, integer>?
function Point:variable_slots(names)
  local slots, slot = {}, 1
  local function pass(pattern)
    while names[slot] and names[slot]:find(pattern) do
      slot = slot + 1
    end
  end
  for _, variable in ipairs(self.variables) do
    pass "^%(vararg"
    slots[variable] = slot
    if variable.loop then
      pass "^%(for"
    elseif names[slot] == variable.name then
      slot = slot + ((not variable.constant or may_take_slot(self, variable)) and 1 or 0)
    end
    if slot == slots[variable] and not variable.constant then
      return nil
    end
  end
  pass "^%(vararg"
  return not names[slot] and slots or nil
end

-- The point at one of a site's calls, if it has that many.
---@param site moonstow.Site
---@param number integer
---@return moonstow.Point?
local function at(site, number)
  local call = site.definition.calls[number]
  site.points = site.points or {}
  if call and not site.points[number] then
    local self = { site = site, call = call, number = number }
    self.operands, self.read_later, self.keys = {}, {}, {}
    note_operands(setmetatable(self, Point))
    note_variables(self)
    site.points[number] = self
  end
  return site.points[number]
end

return { at = at }
