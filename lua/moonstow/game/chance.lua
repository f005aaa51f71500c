-- Tells what differs between two starts by chance, such as a world made at random, from what an
-- update has changed. In the same build all is by chance. After an update the source has to tell:
-- a value is the save's if the code that makes it rolls dice, and the update has not touched that.
local Formers = require "moonstow.program.former"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

local chance = {}

local NONE = tables.NONE
local FEWEST_FOR_A_WORLD = 8 -- members that differ

-- The outermost list that a member is in, if there is one. It was made as a whole.
---@param record moonstow.native.Record
---@param node integer The member's holder.
---@param key any
---@return integer?
function chance.list_around(record, node, key)
  local list
  local holder = node ---@type integer?
  while holder do
    list = Formers.is_position(key) and holder > 1 and holder or list
    holder, key = record:parent(holder)
  end
  return list
end

local function text_of(update, path)
  update.texts = update.texts or {}
  update.texts[path] = update.texts[path] or "\n" .. update.build:text(path):gsub("%-%-[^\n]*", "")
  return update.texts[path]
end

local function rolls_dice(text)
  return text:find("[Rr]andom%s*[(,)\n]")
    or text:find("[Rr]andom[NF]")
    or text:find("noise%s*%(")
    or text:find("os%.time%s*%(%s*%)%s*[^%s)]")
end

-- By name, the files that give it a value, or define a function of that name, or are called so.
local function definers(update)
  if not update.definers then
    update.definers = {}
    for path in pairs(update.build.locations) do
      local words = { [path:match("([^/]*)%.%w+$") or ""] = true }
      local text = path:find("%.lua$") and text_of(update, path) or ""
      for before, word in text:gmatch("([^%w_]%s*)([%a_][%w_]*)[%w_,%s]-=[^=]") do
        words[word] = not before:find("^[.:{,(]") or words[word]
      end
      for word in text:gmatch("function%s+[%w_.:]-([%a_][%w_]*)%s*%(") do
        words[word] = true
      end
      for word in pairs(words) do
        update.definers[word] = tables.assign(update.definers[word] or {}, { [path] = true })
      end
    end
  end
  return update.definers
end

local function add_chunk(update, record, node, files)
  local kind, _, chunk_name = record:kind(node)
  local path = kind == "function" and update.build:locate(chunk_name)
  files[path or false] = path and true or nil
  return kind == "function"
end

-- The files of a table's own functions, and of those of its class.
local function add_methods(update, record, node, files)
  for _, holder in ipairs { node, (record:child(node, native.METATABLE_KEY)) } do
    for _, child in ipairs((record:children(holder))) do
      add_chunk(update, record, child, files)
    end
  end
end

-- The files that make a member, and the keys that they would spell: the first and last on its path.
local function makers_of(origin, update, node, key)
  local record, files, last, first = origin.record, {}, nil, nil
  local holder = node ---@type integer?
  while holder do
    local parent, parent_key = record:parent(holder)
    local is_top = parent == 1 and origin.prefix == "" or holder == 1
    if type(key) == "string" and holder > 1 then
      last, first = last or key, key
    end
    if not is_top and not add_chunk(update, record, holder, files) then
      add_methods(update, record, holder, files)
    elseif is_top and parent_key == "modules" and type(key) == "string" then
      files[update.build:locate(update.build:file_of_module(key) or "") or false] = true
    elseif is_top and holder > 1 then
      tables.assign(files, definers(update)[key])
    end
    holder, key = parent, parent_key
  end
  local module = origin.part and origin.part.module
  files[module and update.build:locate(module.path) or false] = true
  files[false] = nil
  return files, first, last
end

-- What the files give to a name: the rest of each line that assigns it.
local function assignments(update, files, name)
  local found = {}
  for path in pairs(name and name:find("^[%w_]+$") and files or NONE) do
    for rest in text_of(update, path):gmatch("[^%w_]" .. name .. "%s*=([^=][^\n]*)") do
      found[#found + 1] = rest
    end
  end
  return table.concat(found, "\n")
end

-- Only what a file defines at its top level can have been meant by another file.
local function defines(update, path, word)
  local text = text_of(update, path)
  return path:find("%f[%w_]" .. word .. "%.%w+$")
    or text:find("\n" .. word .. "%s*=")
    or text:find("\nfunction%s+[%w_.:]-%f[%w_]" .. word .. "%s*%(")
end

-- Whether the code that makes a member rolls dice, and whether the update has touched that code.
local function examine(update, files, lines)
  local all, is_random, is_touched = tables.copy(files), false, false
  for word in lines:gmatch("[%a_][%w_]*") do
    for path in pairs(definers(update)[word] or NONE) do
      all[path] = all[path] or defines(update, path, word) and true or nil
    end
  end
  for path in pairs(all) do
    is_random, is_touched =
      is_random or rolls_dice(text_of(update, path)), is_touched or update.changed[path]
  end
  return is_random, is_touched
end

-- Whether play has changed a list, and it differs in many members that the update does not spell.
local function is_played_world(origin, update, list)
  local record, scan, is_played = origin.record, origin.part.scan, false
  local differing, spelt, waiting = 0, 0, { list }
  while waiting[1] do
    local node = table.remove(waiting)
    local other = origin:partner(node)
    local now = other and scan.record:members(other, NONE) or NONE
    is_played = is_played or origin.changed[node]
    for key, value in next, record:members(node, NONE) do
      if now[key] ~= value then
        differing = differing + 1
        local pair = type(key) == "string" and now[key] ~= nil and key .. "=" .. tostring(now[key])
        spelt = spelt + (pair and update.spelt(pair) and 1 or 0)
      end
    end
    for _, child in ipairs((record:children(node))) do
      waiting[#waiting + 1] = record:parent(child) == node
          and record:kind(child) == "table"
          and child
        or nil
    end
  end
  return is_played and differing >= FEWEST_FOR_A_WORLD and spelt * 2 < differing
end

local function spelling_test(update)
  local text, known = nil, {}
  return function(pair)
    if not text then
      local texts = {}
      for path in pairs(update.changed) do
        texts[#texts + 1] = text_of(update, path):gsub("[%s\"']", ""):gsub(":", "=")
      end
      text = table.concat(texts)
    end
    if known[pair] == nil then
      known[pair] = text:find(pair:gsub("[%s\"']", ""):gsub(":", "="), 1, true) ~= nil
    end
    return known[pair]
  end
end

local function is_by_chance(origin, update, node, key, list)
  if list then
    node, key = origin.record:parent(list)
  end
  local files, first, last = makers_of(origin, update, node, key)
  if list then
    add_methods(update, origin.record, origin.record:children(list)[1] or list, files)
  end
  local own_lines = assignments(update, files, last)
  if own_lines:find("[Rr]andom") or own_lines:find("os%.time") then
    return true
  end
  local is_random, is_touched =
    examine(update, files, own_lines .. "\n" .. assignments(update, files, first))
  return is_random
      and (not is_touched or list and origin.part and is_played_world(origin, update, list))
      and true
    or false
end

local function always()
  return true
end

-- A function that tells whether a member that differs at the two starts is to be the save's.
---@param update moonstow.Update? Nil in the same build.
---@return fun(origin: moonstow.Origin, node: integer, key: any): boolean
function chance.judge(update)
  if not update then
    return always
  end
  update.spelt = update.spelt or spelling_test(update)
  local verdicts = {}
  return function(origin, node, key)
    local list = chance.list_around(origin.record, node, key)
    if list and verdicts[list] == nil then
      verdicts[list] = origin.random[list] or is_by_chance(origin, update, node, key, list)
    end
    if list then
      return verdicts[list]
    end
    return is_by_chance(origin, update, node, key)
  end
end

return chance
