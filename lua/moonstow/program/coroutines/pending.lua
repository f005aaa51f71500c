-- Tells at which call a frame waits. The VM gives only a line, so the calls on it are sifted by the
-- callee's name, the locals in scope and the number of temporaries, and exactly one must remain.
local Point = require "moonstow.program.coroutines.point"
local native = require "moonstow.native"
local tokenizer = require "moonstow.program.source.tokenizer"
local vm = require "moonstow.program.coroutines.vm"

local pending = {}

local NOT_A_CALL = "it waits in a metamethod or in a loop's iterator; "
  .. "call a function that waits from a statement"
local AMBIGUOUS = "it could be waiting at more than one place on this line; "
  .. "put each call on a line of its own"

-- Some VMs place a call where its expression begins, and others at its arguments.
local function is_on_line(edition, call, line)
  return edition.lines[call.first] <= line and line <= tokenizer.end_line(edition, call.open)
end

local function fits_name(edition, call, seen, variant)
  local is_plain = not call.name and call[1].kind == "name"
  local own = call.name or call[1].kind == "index" and call[1].name
  own = own or is_plain and edition.texts[call.first]
  if seen.name:find("^[A-Za-z_][A-Za-z0-9_]*$") then
    return not own or own == seen.name
  end
  -- PUC Lua names every plain call, but for those that a variant has rewritten.
  local is_telling = variant and seen.kind == "call" and not vm.is_luajit
  return not (is_telling and is_plain and not variant.rewritten[call])
end

local function fits_count(point, count)
  local least, most = point:temporaries()
  return count >= least and (count <= most or point.refusal ~= nil)
end

local function is_alone_on(point, line)
  local lines, statement = point.site.edition.lines, point.statement
  return lines[statement.first - 1] ~= line and lines[statement.last + 1] ~= line
end

-- After a tail call, PUC Lua no longer says whether the callee was a metamethod. One has more
-- temporaries than any call on its line, unless it is `__concat` or `__close`.
local function may_be_metamethod(point, seen, count)
  local edition = point.site.edition
  if seen.kind ~= "tail call" then
    return false
  elseif count ~= point:temporaries() or (point.closes and not is_alone_on(point, seen.line)) then
    return true
  end
  for at = point.site.definition.open, count >= 2 and point.site.definition.last or 0 do
    if edition.kinds[at] == ".." and math.abs(edition.lines[at] - seen.line) <= 1 then
      return true
    end
  end
  return count >= 2 and not is_alone_on(point, seen.line)
end

local function find(site, variant, seen, count)
  local found
  for number, call in ipairs(seen.kind ~= "metamethod" and site.definition.calls or {}) do
    if
      is_on_line(site.edition, call, seen.line) and fits_name(site.edition, call, seen, variant)
    then
      local point = assert(Point.at(site, number))
      if fits_count(point, count) and point:variable_slots(seen.locals) then
        if found then
          return nil, AMBIGUOUS
        end
        found = point
      end
    end
  end
  if not found or found.refusal then
    return nil, found and found.refusal or NOT_A_CALL
  elseif may_be_metamethod(found, seen, count) then
    return nil, AMBIGUOUS
  end
  return found
end

-- How many lines a function has moved in its file since the game loaded it.
---@param site moonstow.Site
---@param fn function
---@return integer
function pending.shift(site, fn)
  local _, first_line = native.function_source(fn)
  return site.line - math.max(first_line, 1)
end

---@param site moonstow.Site
---@param variant moonstow.Variant? If the frame runs one.
---@param thread thread
---@param depth integer
---@param frame moonstow.native.Frame
---@return moonstow.Point? point, string? why
function pending.find(site, variant, thread, depth, frame)
  local seen = {}
  seen.line, seen.name, seen.kind, seen.locals = native.waiting_call(thread, depth)
  seen.line = seen.line + pending.shift(site, frame.fn)
  return find(site, variant, seen, frame.temporaries)
end

return pending
