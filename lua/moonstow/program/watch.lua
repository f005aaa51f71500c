-- Tells whether a scanned object has changed: a userdata, cdata or coroutine, whose state the
-- scan's record cannot see. Its converter can, so the state is what that writes.
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local require_later = require "moonstow.base.require_later"

---@module "moonstow.program.coroutines"
local coroutines = require_later "moonstow.program.coroutines"

-- The engine's part in this.
---@class moonstow.Codec
---@field definition fun(object: any): moonstow.Definition?
---@field encode fun(object: any): string? With bare names for the scanned values that it holds.
---@field decode_into fun(object: any, text: string)

-- A load fills an object that has "changed". One that is "replaced" cannot be filled, so a save
-- stores it as if no scan had named it, and stores the members that hold it.
---@alias moonstow.ObjectStatus "same"|"changed"|"replaced"

local watch = {}

local function is_coroutine(value)
  return type(value) == "thread" or type(value) == "function" and native.wrapped_coroutine(value)
end

-- Whether a converter fills a live object, and does not make another.
---@param definition moonstow.Definition
---@return boolean
function watch.can_fill(definition)
  return definition.component or not (definition.read and (definition.value or definition.create))
end

-- Gives each object of a new scan something to be known by.
---@param scan moonstow.Scan
---@return integer[] nodes Those of the objects.
function watch.look(scan)
  local nodes, list = scan.record:all("object"), {}
  for position, node in ipairs(nodes) do
    list[position] = scan.values[node]
  end
  for position, look in pairs(love_objects.looks(list)) do
    scan.record:set_look(nodes[position], look)
  end
  return nodes
end

-- Notes the states of those objects, once the scan has named what they may hold.
---@param codec moonstow.Codec
---@param scan moonstow.Scan
---@param nodes integer[]
function watch.start(codec, scan, nodes)
  for _, node in ipairs(nodes) do
    local object = scan.values[node]
    if (type(object) ~= "function" or is_coroutine(object)) and not scan.frozen[node] then
      scan.record:watch(node)
      if is_coroutine(object) then
        scan.starts[node] = coroutines.progress(object)
      elseif codec.definition(object) and not love_objects.is_physics(object) then
        local watcher = love_objects.watcher(object)
        scan.starts[node] = watcher and watcher.state(object) or codec.encode(object) or false
      end
    end
  end
end

---@param codec moonstow.Codec
---@param scan moonstow.Scan
---@param node integer
---@param can_store fun(value: any): boolean Whether a coroutine could be stored with no name.
---@return moonstow.ObjectStatus
function watch.status(codec, scan, node, can_store)
  local object, start = scan.values[node], scan.starts[node]
  if scan.frozen[node] then
    return "same"
  elseif is_coroutine(object) then
    -- One that has moved on and cannot be stored fails a whole game's save, which says why.
    local has_moved = scan.is_game and start ~= coroutines.progress(object)
    return (has_moved or can_store(object)) and "replaced" or "same"
  end
  local definition = codec.definition(object)
  if not definition or start == false then
    return "same"
  elseif love_objects.is_physics(object) then -- LÖVE 12's have no converters that work
    return (scan.is_game or love_objects.love().getVersion() < 12) and "replaced" or "same"
  end
  local watcher = start and love_objects.watcher(object)
  local text = not watcher and codec.encode(object)
  if watcher and watcher.is_same(object, start) or not watcher and (not text or text == start) then
    return "same"
  end
  return watch.can_fill(definition) and "changed" or "replaced"
end

-- Gives an object that has "changed" the state that it had at the scan.
---@param codec moonstow.Codec
---@param scan moonstow.Scan
---@param node integer
function watch.put_back(codec, scan, node)
  local object, start = scan.values[node], scan.starts[node]
  local watcher = start and love_objects.watcher(object)
  if watcher then
    watcher.put_back(object, start)
  elseif start then
    codec.decode_into(object, start)
  end
end

return watch
