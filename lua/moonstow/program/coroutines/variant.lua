-- A variant: a function's own text, with insertions that steer it to one of its calls while the
-- upvalue R is set. Nothing is moved, so its locals keep their slots and its errors their lines.
--
--     local n = count()            local n = (R or (count()))
--     greet()                      if not R then greet() end
--     while ok(n) do               while (R or (ok(n))) do
--       t.x = ask(n + 1)             t.x = (R and R[1] or (ask))((R or (n + 1)))
--
-- To index or call R gives R, so none of the game's code runs. To call R[1] enters the next frame,
-- and R[2] is the `moonstow.Arrival` of this one.
local tables = require "moonstow.base.tables"

---@class moonstow.Variant
---@field point moonstow.Point
---@field factory fun(globals: table): function
---@field rewritten table<moonstow.Node, true> The calls whose callee it has put in brackets.
---@field readings table<string, moonstow.Reading> For its own frames, by their keys.
---@field entry? moonstow.Reading For a frame that is still where it was steered to.
---@field has_captors? boolean
---@field steering? integer Which upvalue R is.
---@field slots? table<string, integer> Where a load puts each value, by its key.

local variant = { STEERING = "moonstow_steering" }

local HARMLESS = tables.set { "literal", "...", "function" }
local STAY_OUTSIDE = tables.set { "local", "global", "::" } -- they must stay visible
local LOOP_PARTS = { "index", "limit", "step" }

local Writer = {}
Writer.__index = Writer

local function with_steering(text)
  return (text:gsub("%f[%w_]R%f[^%w_]", variant.STEERING))
end

-- Outer text must be put first. `key` stands for `%q` in the text.
function Writer:prefix(at, text, key)
  self.before[at] = (self.before[at] or "") .. with_steering(text):gsub("%%q", key or "")
end

function Writer:suffix(at, text, key)
  text = with_steering(text):gsub("%%q", key or "")
  if self.edition.ends_short[at] and self.edition.kinds[at + 1] then
    -- Such a function ends on the line of the next token, which must stay so.
    self.before[at + 1] = text .. (self.before[at + 1] or "")
  else
    self.after[at] = text .. (self.after[at] or "")
  end
end

function Writer:wrap(node, opening, key)
  self:prefix(node.first, " (" .. opening .. " (", key)
  self:suffix(node.last, ")) ")
end

function Writer:key_of(variable)
  return ("%q"):format(self.point.keys[variable])
end

-- Keeps an expression that gives one value from doing anything.
function Writer:silence(node)
  if not HARMLESS[node.kind] and not node.variable then
    self:wrap(node, "R or")
  end
end

-- The member's name is left outside the brackets, where the VM still finds it.
function Writer:redirect(call, opening)
  local callee = call[1]
  self.rewritten[call] = true
  self:wrap(
    not call.name and callee.name and callee.kind == "index" and callee[1] or callee,
    opening
  )
end

-- The same for the expressions of a list from `first` on, of which the last may give many values.
function Writer:silence_list(list, first, is_open)
  for index = first, #list do
    local node = list[index]
    if is_open and index == #list and node.kind == "call" then
      self.refusal = node.navigates and "a call after `?.` comes before it" or self.refusal
      self:redirect(node, "R or")
      self:silence_arguments(node)
    else
      self:silence(node)
    end
  end
end

function Writer:silence_arguments(call)
  if self.edition.kinds[call.open] == "{" then
    self:prefix(call.open, "(")
    self:suffix(call.last, ")")
  end
  self:silence_list(call, 2, true)
end

-- A closure for each variable that closures share: a load joins them to it.
function Writer:captors(variables, put, at)
  for _, variable in ipairs(variables) do
    if self.point.live[variable] and (variable.captured or variable.name == "_ENV") then
      local captor = ("captors[%s] = function() return %s end"):format(
        self:key_of(variable),
        variable.name
      )
      put(self, at, " if R then R[2].%q end ", captor)
      self.has_captors = true
    end
  end
end

-- A `<close>` variable starts as R, which can be closed, unless its own value cannot.
function Writer:declaration(statement)
  local variables = statement.variables
  self:captors(variables, self.suffix, statement.last)
  for index, variable in ipairs(variables) do
    if variable.closes and #statement ~= #variables then
      self.refusal = ("the `<close>` variable '%s' has no value of its own"):format(variable.name)
    elseif variable.closes then
      self:wrap(statement[index], "R and R[2].values[%q] and R or not R and", self:key_of(variable))
    elseif #statement == #variables and not variable.constant then
      self:silence(statement[index])
    end
  end
  if #statement ~= #variables then
    self:silence_list(statement, 1, #statement < #variables)
  end
end

-- Passes over the statements of a block that come before `stop`, or all of them.
function Writer:skip(block, stop)
  local is_open = false
  for index, statement in ipairs(block) do
    local following = block[index + 1]
    if statement == stop then
      return
    elseif statement.kind == "local" then
      self:declaration(statement)
    elseif statement.kind == "global" and statement[1] then
      self.refusal =
        "a `global` with a value comes before it; declare that in the file's first lines"
    elseif not STAY_OUTSIDE[statement.kind] then
      self:prefix(statement.first, is_open and "" or " if not R then ")
      is_open = following and following ~= stop and not STAY_OUTSIDE[following.kind]
      self:suffix(statement.last, is_open and "" or " end ")
    end
  end
end

function Writer:numeric_header(statement)
  local key = self:key_of(statement.state)
  if not statement[3] then
    self:suffix(statement[2].last, ", R and R[2].loops[%q].step or 1 ", key)
  end
  for index, node in ipairs(statement) do
    self:wrap(node, "R and R[2].loops[%q]." .. LOOP_PARTS[index] .. " or", key)
  end
end

-- R is the iterator. That also keeps LuaJIT from specialising the loop for `next`.
function Writer:generic_header(statement)
  if statement[4] or statement[#statement].kind == "..." then
    self.refusal = "a loop around it has `...` or a closing value in its header"
  elseif statement[2] or statement[1].kind ~= "call" then
    self:wrap(statement[1], "R or")
    self:silence_list(statement, 2, true)
  else
    self:silence_list(statement, 1, true)
  end
end

-- Leads into `child`, which is a block or an expression of the statement.
function Writer:enter_statement(statement, child)
  local kind = statement.kind
  if kind == "if" or kind == "while" then
    for index, condition in ipairs(statement) do
      if condition ~= child and condition.first < child.first then
        self:wrap(condition, statement.blocks[index] == child and "R or" or "not R and")
      end
    end
  elseif kind == "repeat" and child == statement[1] then
    self:skip(statement.blocks[1])
  elseif kind == "for" and child.kind == "block" then
    (statement.numeric and self.numeric_header or self.generic_header)(self, statement)
    self:captors(statement.variables, self.prefix, child.first)
  elseif child.kind ~= "block" then
    self:prefix(statement.first, " do end ") -- or a bracket would continue the last statement
    for index, node in ipairs(statement) do
      if index <= (statement.targets or 0) then
        for _, operand in ipairs(node) do
          self:silence(operand)
        end
      elseif node.first < child.first then
        self:silence(node)
      end
    end
  end
end

function Writer:enter_expression(node, child)
  if child == node[1] then
    return
  elseif node.kind == "call" then
    self:redirect(node, "R or")
    for index = 2, #node do
      if node[index].first < child.first then
        self:silence(node[index])
      end
    end
  elseif node.operator == "and" or node.operator == "or" then
    self:wrap(node[1], node.operator == "and" and "R or" or "not R and")
  else
    self:silence(node[1])
  end
end

local function write(self)
  local point, definition = self.point, self.point.site.definition
  local path = { point.call }
  while path[#path] ~= definition.body do
    path[#path + 1] = path[#path].parent
  end
  self:captors(definition.parameters, self.prefix, definition.body.first)
  for index = #path, 2, -1 do
    local node, child = path[index], path[index - 1]
    if node.kind == "block" then
      self:skip(node, child)
    elseif node.parent.kind == "block" then
      self:enter_statement(node, child)
    else
      self:enter_expression(node, child)
    end
  end
  self:redirect(point.call, "R and R[1] or")
  self:silence_arguments(point.call)
end

-- Compiles the point's variant, once. A save does so too, so that no load can fail to.
---@param point moonstow.Point
---@return moonstow.Variant? variant, string? why
function variant.of(point)
  if not point.variant then
    point:find_live()
    local writer = { point = point, edition = point.site.edition, before = {}, after = {} }
    writer.rewritten = {}
    write(setmetatable(writer, Writer))
    if writer.refusal then
      return nil, writer.refusal
    end
    local factory, err = point.site:compile_with(writer.before, writer.after, variant.STEERING)
    if not factory then
      return nil, ("its function is too close to a limit of Lua's (%s); split it"):format(err)
    end
    point.variant = {
      point = point,
      factory = factory,
      rewritten = writer.rewritten,
      has_captors = writer.has_captors,
      readings = {},
    }
  end
  return point.variant
end

return variant
