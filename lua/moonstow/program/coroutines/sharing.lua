-- Finds the locals of suspended frames that are upvalues of the closures in the same save.
--
-- A save may meet a closure before its coroutine or after it, and only writing to a local shows
-- which upvalue it is. So a frame's member `shared` is a promise, and all are kept at the end.
local native = require "moonstow.native"

---@class moonstow.Sharing
---@field closures moonstow.Closures
---@field memo table The save's, for `Closures:describe`.
---@field locals any[] A thread, a depth and a slot for each.
---@field boxes table[] For each local: what the closures that have it store.
---@field owners table<integer, function> For those that are variables of named functions.
---@field linked integer How many of the locals have been looked for.
local Sharing = {}
Sharing.__index = Sharing

local PROMISE = {}

-- Notes a frame's locals that closures may share.
---@param thread thread
---@param depth integer
---@param reading moonstow.Reading
---@param values table<string, any>
---@return table promise
function Sharing:add(thread, depth, reading, values)
  local locals, boxes = self.locals, self.boxes
  local promise = setmetatable({ reading = reading, before = #boxes }, PROMISE)
  for _, key in ipairs(reading.shared) do
    local count = 3 * #boxes
    locals[count + 1], locals[count + 2], locals[count + 3] = thread, depth, reading.slots[key]
    boxes[#boxes + 1] = { values[key] }
  end
  return promise
end

local function link(self, functions, named)
  for number, variable in pairs(native.captured_locals(self.locals, functions, named)) do
    self.owners[number] = self.closures:variable_owners()[variable]
    self.memo[variable] = self.memo[variable] or self.boxes[number]
    self.boxes[number] = self.memo[variable]
  end
end

-- For a closure that the save meets after it has kept a promise, as it may within a scene.
---@param fn function
function Sharing:meet(fn)
  if self.linked > 0 and native.function_source(fn) then
    link(self, { fn }, {})
  end
end

-- The box of each of a frame's shared locals, by key.
---@param promise table
---@return table<string, table>? boxes, string? why
function Sharing:keep(promise)
  if promise.before >= self.linked then
    link(self, self.memo.kept or {}, self.closures:variable_owners())
    self.linked = #self.boxes
  end
  local point, boxes = promise.reading.point, {}
  for index, key in ipairs(promise.reading.shared) do
    boxes[key] = self.boxes[promise.before + index]
    if self.owners[promise.before + index] then
      local format = "at %s:%d, its local '%s' is an upvalue of a function that has a name, "
        .. "which a load does not replace; start the coroutine after the scan"
      return nil, format:format(point.site.path, point.site.edition.lines[point.call.open], key)
    end
  end
  return boxes
end

local sharing = {}

---@param value any
---@return boolean
function sharing.is_promise(value)
  return native.metatable(value) == PROMISE
end

---@param closures moonstow.Closures
---@param memo table
---@return moonstow.Sharing
function sharing.new(closures, memo)
  local self =
    { closures = closures, memo = memo, locals = {}, boxes = {}, owners = {}, linked = 0 }
  return setmetatable(self, Sharing)
end

return sharing
