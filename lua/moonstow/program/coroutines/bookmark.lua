-- What a save holds for a point, and whether today's code can go on from it:
-- `line:call:shape:code:live:literals`. docs/format.md has the fields.
local Point = require "moonstow.program.coroutines.point"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"
local traits = require "moonstow.program.source.traits"

local bookmark = {}

local FIELDS = "^(%d+):(%d+):(%x+):(%x+):([^:]*):(%x*)$"
local DIGITS = 4

local function is_literal(edition, at)
  return edition.kinds[at] == "string" or edition.kinds[at] == "number"
end

-- A digest of each text and number of a function, and how many there are up to each token.
local function literals_of(site)
  if not site.literals then
    local edition, literals = site.edition, { up_to = {} }
    for at = site.definition.open, site.definition.last do
      literals[#literals + 1] = is_literal(edition, at) and traits.digest(edition.spelt[at], DIGITS)
        or nil
      literals.up_to[at] = #literals
    end
    site.literals = literals
  end
  return site.literals
end

-- Of the code up to the end of the waiting statement: without its literals, and with them.
local function hashes_of(point)
  local edition, first, shape = point.site.edition, point.site.definition.open, {}
  for at = first, point.last do
    shape[#shape + 1] = is_literal(edition, at) and "$" or edition.spelt[at]
  end
  local code = table.concat(edition.spelt, "", first, point.last)
  return native.hash(table.concat(shape)), traits.digest(code, 8)
end

local function live_keys(point)
  local keys = {}
  point:find_live()
  for variable in pairs(point.live) do
    keys[#keys + 1] = point.keys[variable]
  end
  return tables.sorted(keys)
end

---@param point moonstow.Point
---@return string
function bookmark.spell(point)
  if not point.spelt then
    local shape, code = hashes_of(point)
    local line, live =
      point.site.edition.lines[point.call.open], table.concat(live_keys(point), ",")
    local literals = table.concat(literals_of(point.site))
    point.spelt = ("%d:%d:%s:%s:%s:%s"):format(line, point.number, shape, code, live, literals)
  end
  return point.spelt
end

-- A dialogue's lines all have one shape, so a line that was inserted or removed looks like a run of
-- fixed texts. But a fixed text is gone from the function and its replacement is new to it, whereas
-- a text that only moved is still there.
local function are_fixes(stored, point)
  local old, new, gained, fixes = {}, literals_of(point.site), {}, 0
  for digest in stored:gmatch(("."):rep(DIGITS)) do
    old[#old + 1], gained[digest] = digest, (gained[digest] or 0) - 1
  end
  for _, digest in ipairs(new) do
    gained[digest] = (gained[digest] or 0) + 1
  end
  for index = 1, new.up_to[point.last] do
    if old[index] ~= new[index] then
      if not old[index] or gained[old[index]] >= 0 or gained[new[index]] <= 0 then
        return false
      end
      fixes = fixes + 1
    end
  end
  return fixes > 0
end

-- The point of a site that a bookmark means.
---@param text string
---@param site moonstow.Site
---@return moonstow.Point? point
---@return string? why Nil if the text is no bookmark.
function bookmark.find(text, site)
  local line, number, shape, code, live, literals = text:match(FIELDS)
  if not line then
    return nil
  end
  local point = Point.at(site, tonumber(number) --[[@as integer]])
  local why = ("cannot resume the coroutine that waited at %s:%s: "):format(
    site.path,
    line:sub(1, 9)
  )
  local new_shape, new_code
  if point and not point.refusal then
    new_shape, new_code = hashes_of(point)
  end
  if not point or new_shape ~= shape or (new_code ~= code and not are_fixes(literals, point)) then
    return nil, why .. "the code before that point has changed"
  end
  for _, key in ipairs(live_keys(point)) do
    if not ("," .. live .. ","):find("," .. key .. ",", 1, true) then
      return nil, ("%sthe code after it now needs '%s', which the save lacks"):format(why, key)
    end
  end
  return point
end

return bookmark
