-- Random values, and an exact comparison of values and graphs.
local moonstow = require "moonstow"

local graphs = {}

local math_type = rawget(math, "type")

graphs.HAS_INTEGERS = math_type ~= nil
graphs.NAN = math.huge - math.huge
-- Computed, since Lua 5.1 folds the constants 0.0 and -0.0 of a function into one.
graphs.NEGATIVE_ZERO = -1 / math.huge

-- Equal, down to a number's subtype and the sign of zero. NaN equals NaN.
function graphs.identical(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then
    return rawequal(a, b)
  elseif a ~= a then
    return b ~= b
  end
  return a == b and 1 / a == 1 / b and (not math_type or math_type(a) == math_type(b))
end

-- The members of a table, with each table key replaced by its `label`, which must be unique.
local function by_label(object)
  local members, labelled = {}, {}
  for key, value in next, object do
    if type(key) == "table" then
      labelled[rawget(key, "label")] = { key, value }
    else
      members[key] = value
    end
  end
  return members, labelled
end

local function metatable_of(object)
  local metatable = getmetatable(object)
  return metatable ~= getmetatable(moonstow.json.array()) and metatable or nil
end

local function queue_members(queue, a, b, path)
  local members_a, labelled_a = by_label(a)
  local members_b, labelled_b = by_label(b)
  for key, value in next, members_a do
    queue[#queue + 1] = { value, members_b[key], path:sub(-80) .. "." .. tostring(key) }
    members_b[key] = nil
  end
  for label, pair in next, labelled_a do
    local other = labelled_b[label] or {}
    queue[#queue + 1] = { pair[1], other[1], path:sub(-80) .. " key " .. label }
    queue[#queue + 1] = { pair[2], other[2], path:sub(-80) .. " under " .. label }
    labelled_b[label] = nil
  end
  assert(next(members_b) == nil and next(labelled_b) == nil, path .. " has an extra member")
end

-- Raises unless the two have the same contents, metatables, sharing and loops. `#` must be the same
-- too for the tables of `expected` for which `has_length` is true.
function graphs.assert_same_shape(expected, actual, has_length)
  local forth, back, queue = {}, {}, { { expected, actual, "$" } }
  while queue[1] do
    local step = table.remove(queue)
    local a, b, path = step[1], step[2], step[3]
    if type(a) ~= "table" or type(b) ~= "table" then
      if not (graphs.identical(a, b) or (type(a) == "userdata" and a == b)) then
        error(("%s: expected %s, found %s"):format(path, tostring(a), tostring(b)), 2)
      end
    elseif forth[a] or back[b] then
      assert(rawequal(forth[a], b), path .. " is shared differently")
    else
      forth[a], back[b] = b, a
      assert(metatable_of(a) == metatable_of(b), path .. " has another metatable")
      assert(
        not (type(has_length) == "function" and has_length(a)) or #a == #b,
        path .. " has another length"
      )
      queue_members(queue, a, b, path)
    end
  end
end

-- How deep the brackets of a JSON text nest.
function graphs.nesting(text)
  local depth, deepest = 0, 0
  for bracket in text:gsub("\\.", ""):gsub('"[^"]*"', ""):gmatch("[][{}]") do
    depth = depth + ((bracket == "[" or bracket == "{") and 1 or -1)
    deepest = math.max(deepest, depth)
  end
  return deepest
end

local PIECES = {
  "a",
  "b",
  "id",
  "$",
  "1",
  " ",
  '"',
  "\\",
  "/",
  "\n",
  "\0",
  "\127",
  "é",
  "語",
  "😀",
  "[",
  "}",
}

-- A string of valid UTF-8.
function graphs.text(random)
  local pieces = {}
  for i = 1, random(random(10) == 1 and 60 or 4) - 1 do
    pieces[i] = PIECES[random(#PIECES)]
  end
  return table.concat(pieces)
end

-- A finite number: a small integer, a short decimal, or any 53 bits at any scale.
function graphs.number(random)
  local sort = random(3)
  if sort == 1 then
    return random(2001) - 1001
  elseif sort == 2 then
    return (random(2001) - 1001) / 100
  end
  local fraction = random() + random() / 2 ^ 31
  return (random(2) * 2 - 3) * fraction * 2 ^ (random(2) == 1 and random(70) or random(2080) - 1060)
end

return graphs
