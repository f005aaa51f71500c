-- The hidden state of `for` loops, in a form that every VM can go on from.
--
--     { index, limit, step }          a numeric loop
--     { pairs, keys }                 over `next`: the table, and the keys that remain
--     { ipairs, control }
--     { iterator, state, control }    any other
local native = require "moonstow.native"
local vm = require "moonstow.program.coroutines.vm"

local loops = {}

local math_type = rawget(math, "type")
local COUNTS_TURNS = _VERSION >= "Lua 5.4" -- an integer loop holds a count in place of its limit
local HAS_CLOSING_VALUE = _VERSION >= "Lua 5.4"
local VARIABLE_IS_CONTROL = _VERSION >= "Lua 5.5"
local ROUNDS_FIRST_INDEX = _VERSION == "Lua 5.3" -- it subtracts the step, and adds it again

-- Of the slots of a loop, from its first.
local INDEX, LIMIT, STEP, CONTROL, CLOSING = 0, 1, 2, 2, 3
if VARIABLE_IS_CONTROL then
  LIMIT, STEP, INDEX, CLOSING, CONTROL = 0, 1, 2, 2, 3
end

loops.CLOSING = CLOSING

local ONE_TURN, ONE_FLOAT_TURN =
  { index = 1, limit = 1, step = 1 }, { index = 0.0, limit = 0.0, step = 1.0 }

-- The order of `next` differs in a loaded table, so a loaded loop goes by a list.
local function next_listed(state)
  local keys = state.keys
  for at = state.at + 1, #keys do
    local value = rawget(state.table, keys[at])
    if type(value) ~= "nil" then
      state.at = at
      return keys[at], value
    end
  end
  return nil
end

local function read_numeric(frame, slot)
  local index, limit, step = frame[slot + INDEX], frame[slot + LIMIT], frame[slot + STEP]
  if step == 0 then
    return nil, "a loop around it has the step 0; use `while`"
  elseif math_type and math_type(step) == "integer" then
    limit = COUNTS_TURNS and index + limit * step or limit
    if (limit + step < limit) == (step > 0) then -- as far as integers go, which other VMs lack
      limit = step * math.huge
    end
  end
  return { index = index, limit = limit, step = step }
end

local function read_generic(frame, slot)
  local iterator, state, control = frame[slot], frame[slot + 1], frame[slot + CONTROL]
  if iterator == vm.next then
    local ok, keys = pcall(native.remaining_keys, state, control)
    return ok and { pairs = state, keys = keys } or nil,
      "a loop around it is over a table that has gained keys; loop over a copy"
  elseif iterator == next_listed then
    local keys = {}
    for at = state.at + 1, #state.keys do
      if type(rawget(state.table, state.keys[at])) ~= "nil" then
        keys[#keys + 1] = state.keys[at]
      end
    end
    return { pairs = state.table, keys = keys }
  elseif iterator == vm.ipairs_step then
    return { ipairs = state, control = control }
  elseif type(iterator) == "function" and not native.function_source(iterator) then
    if not native.is_wrapper(iterator, vm.wrapper) then
      return nil,
        "a loop around it has an iterator written in C, such as `gmatch`; loop over a list"
    end
  end
  return { iterator = iterator, state = state, control = control }
end

---@param loop moonstow.Node
---@param frame moonstow.native.Frame
---@param slot integer The loop's first.
---@param is_live boolean Whether it can take another turn.
---@return table? state, string? why
function loops.read(loop, frame, slot, is_live)
  if HAS_CLOSING_VALUE and not loop.numeric and frame[slot + CLOSING] then
    return nil, "a loop around it has a value to close, such as a file; loop over a list"
  elseif not is_live then
    return nil
  end
  local state, why = (loop.numeric and read_numeric or read_generic)(frame, slot)
  return state, not state and why or nil
end

local function is_plain(value)
  return type(value) == "table" and not native.metatable(value)
end

-- Notes which of a loop's slots a load sets, under keys that begin with the loop's own.
---@param loop moonstow.Node
---@param key string
---@param slot integer
---@param slots table<string, integer>
---@param variable_key string Of the loop's first variable.
function loops.add_slots(loop, key, slot, slots, variable_key)
  if VARIABLE_IS_CONTROL then
    slots[variable_key] = nil
  end
  if not loop.numeric or ROUNDS_FIRST_INDEX then
    slots[key .. "#1"], slots[key .. "#2"], slots[key .. "#3"] = slot, slot + 1, slot + CONTROL
  end
end

-- The VM trusts the types of a numeric loop's slots, so the numbers go through the loop's header.
-- If the loop had no turn left, the frame would leave it and run the game's code.
local function prepare_numeric(state, key, values)
  local index, limit, step = state.index, state.limit, state.step
  if type(index) ~= "number" or type(limit) ~= "number" or type(step) ~= "number" then
    return nil
  elseif not (step > 0 and index <= limit or step < 0 and index >= limit) then
    return nil
  elseif ROUNDS_FIRST_INDEX then
    if math_type(index) == "float" or math_type(step) == "float" then
      values[key .. "#1"], values[key .. "#2"], values[key .. "#3"] =
        index * 1.0, limit * 1.0, step * 1.0
      return ONE_FLOAT_TURN
    end
    local whole = math.tointeger(step > 0 and math.floor(limit) or math.ceil(limit))
    whole = whole or limit > 0 and math.maxinteger or math.mininteger
    values[key .. "#1"], values[key .. "#2"], values[key .. "#3"] = index, whole, step
    return ONE_TURN
  end
  return state
end

-- Puts the values for a loop's slots in `values`.
---@param loop moonstow.Node
---@param key string
---@param state any As the file has it.
---@param values table<string, any>
---@param variable_key string
---@return table? header The numbers that a numeric loop is entered with. Nil if `state` is damaged.
function loops.prepare(loop, key, state, values, variable_key)
  if type(state) == "nil" then -- it has no further turn, so any state will do
    local index = VARIABLE_IS_CONTROL and values[variable_key] or 1
    state = loop.numeric and { index = index, limit = index, step = 1 } or { pairs = {}, keys = {} }
  end
  if not is_plain(state) then
    return nil
  elseif loop.numeric then
    return prepare_numeric(state, key, values)
  end
  local iterator, subject, control = state.iterator, state.state, state.control
  if type(state.keys) ~= "nil" then
    iterator = type(state.pairs) == "table" and is_plain(state.keys) and next_listed
    subject, control = { table = state.pairs, keys = state.keys, at = 0 }, values[variable_key]
  elseif type(state.ipairs) ~= "nil" then
    iterator, subject = vm.ipairs_step, state.ipairs
  end
  values[key .. "#1"], values[key .. "#2"], values[key .. "#3"] = iterator, subject, control
  return iterator and state or nil
end

return loops
