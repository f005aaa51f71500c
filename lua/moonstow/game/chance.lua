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

-- The files that make a member: those of the functions and classes on its path, and of the module
-- or global that it lies in. Also the last and first keys on the path, which the source would
-- spell, and whether any of the keys is the name of a changed file.
local function makers_of(origin, update, node, key)
  local record, files, first, last, is_named = origin.record, {}, nil, nil, false
  local holder = node ---@type integer?
  while holder do
    local parent, parent_key = record:parent(holder)
    local is_top = parent == 1 and origin.prefix == "" or holder == 1
    local name = holder > 1 and type(key) == "string" and key or nil
    first, last, is_named =
      name or first, last or name, is_named or name ~= nil and update:is_named(name)
    if not is_top and not add_chunk(update, record, holder, files) then
      add_methods(update, record, holder, files)
    elseif is_top and name and parent_key == "modules" then
      files[update.build:locate(update.build:file_of_module(name) or "") or false] = true
    elseif is_top and name then
      tables.assign(files, update:assigning(name))
    end
    holder, key = parent, parent_key
  end
  local module = origin.part and origin.part.module
  files[module and update.build:locate(module.path) or false] = true
  files[false] = nil
  return files, last, first, is_named
end

local function lines_for(update, files, name)
  local lines = {}
  for path in pairs(name and files or NONE) do
    lines[#lines + 1] = table.concat(update:assignments(path, name), "\n")
  end
  return table.concat(lines, "\n")
end

-- Whether the makers, or the files that their lines refer to, roll dice; and whether any has
-- changed.
local function examine(update, files, lines)
  local all, is_random, is_touched = tables.copy(files), false, false
  for word in lines:gmatch("[%a_][%w_]*") do
    tables.assign(all, update:defining(word))
  end
  for path in pairs(all) do
    is_random, is_touched = is_random or update:rolls_dice(path), is_touched or update.changed[path]
  end
  return is_random, is_touched
end

-- Whether one of the two lists has just the other's entries and more.
local function has_grown_or_shrunk(origin, list)
  local record, live, other = origin.record, origin.part.scan.record, origin:partner(list)
  local children, kept = record:children(list), 0
  for _, child in ipairs(other and children or NONE) do
    local partner = origin:partner(child)
    local is_kept = partner
      and (record:parent(child) ~= list or record:digest(child) == live:digest(partner))
    kept = kept + (is_kept and 1 or 0)
  end
  local count = other and #live:children(other) or 0
  return kept > 0 and count ~= #children and kept == math.min(count, #children)
end

-- How many scalars differ in a list and under it, how many of those the update spells, and whether
-- play has changed anything there.
local function compare(origin, update, list)
  local record, differing, spelt, is_played = origin.record, 0, 0, false
  local waiting = { list }
  while waiting[1] do
    local node = table.remove(waiting)
    local other = origin:partner(node)
    local now = other and origin.part.scan.record:members(other, NONE) or NONE
    is_played = is_played or origin.changed[node]
    for key, value in next, record:members(node, NONE) do
      if now[key] ~= value then
        differing, spelt = differing + 1, spelt + (update:spells(key, now[key]) and 1 or 0)
      end
    end
    for _, child in ipairs((record:children(node))) do
      local is_its = record:parent(child) == node and record:kind(child) == "table"
      waiting[#waiting + 1] = is_its and child or nil
    end
  end
  return differing, spelt, is_played
end

-- Gives whether the code that makes a member rolls dice, and whether the update has touched it.
local function by_source(origin, update, node, key, entry)
  local files, last, first, is_named = makers_of(origin, update, node, key)
  if entry then
    add_methods(update, origin.record, entry, files)
  end
  local lines = lines_for(update, files, last)
  if lines:find("[Rr]andom") or lines:find("os%.time") then
    return true, false
  end
  local is_random, is_touched =
    examine(update, files, lines .. "\n" .. lines_for(update, files, first))
  return is_random, is_touched or is_named
end

local function is_list_by_chance(origin, update, list)
  local holder, key = origin.record:parent(list)
  local is_random, is_touched =
    by_source(origin, update, holder, key, origin.record:children(list)[1])
  if not is_random or not origin.part or has_grown_or_shrunk(origin, list) then
    return false
  end
  local differing, spelt, is_played = compare(origin, update, list)
  local is_world = is_played and differing >= FEWEST_FOR_A_WORLD
  return (spelt == 0 or spelt * 2 < differing) and (not is_touched or is_world) and true or false
end

local function is_member_by_chance(origin, update, node, key)
  local other = origin:partner(node)
  local now = other and origin.part.scan.record:members(other, NONE)[key]
  local is_random, is_touched = by_source(origin, update, node, key)
  return is_random and not is_touched and not update:spells(key, now)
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
  local verdicts = {}
  return function(origin, node, key)
    local list = chance.list_around(origin.record, node, key)
    if not list then
      return is_member_by_chance(origin, update, node, key)
    elseif verdicts[list] == nil then
      verdicts[list] = origin.random[list] or is_list_by_chance(origin, update, list)
    end
    return verdicts[list]
  end
end

return chance
