-- Gives names to the live tables that templates lend to a load. One that is to stay as it is
-- becomes a `$resource`. One that is to get other members becomes an `$anchor`, so that the load
-- fills it in place, and puts it back if it fails.
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local reach = require "moonstow.prefabs.reach"
local runner = require "moonstow.base.runner"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"

-- Today's tables, of all the templates.
---@class moonstow.LentTables
---@field parts table<table, moonstow.TemplatePart>
---@field lent table<table, true> Those that objects hold themselves.
---@field refilled table<table, true> Those, at any depth, that the save has contents for.
---@field changed table<table, any> Those, at any depth, whose live members are not to stay.
---@field successors table<table, table|string> The one, or the resource, that a saved one is now.

local NONE = tables.NONE
local CODED = tables.set { "asset", "bytes", "datetime", "enum", "flags" }

local function add_name(session, live, filler)
  local name = "template:" .. #session.lent + 1
  table.insert(session.lent, name)
  session.lent[name], session.resources[name] = filler or true, live
  return name
end

local function decoded(compiler, session, value, kind)
  local text = assert(runner.write_plain(compiler.runner, "data", value))
  local live =
    native.read(compiler.runner, { strict = true }, nil, "live", compiler:kind(kind), text)
  if objects.has_identity(live) then
    return { ["$resource"] = add_name(session, live) }
  end
  return live == nil and value or live
end

-- An anchor's items are read with no kind, so those of a `list` or a `map` have to tell theirs.
local function spell_out(compiler, session, container, kind, parts)
  for key, item in next, kind and container or NONE do
    local is_table = type(item) == "table"
    local is_told = type(key) == "string" and key:find("^%$[^$]")
      or type(item) == "userdata"
      or is_table and (parts[item] or item["$type"] or stored.has_any(item, stored.NAMES))
    if not is_told then
      if kind.kind == "ref" and not is_table then
        container[key] = { ["$object"] = item }
      elseif CODED[kind.kind] and not is_table then
        container[key] = decoded(compiler, session, item, kind)
      elseif kind.type and is_table and item[1] == nil and not getmetatable(item) then
        item["$type"] = not (item["$meta"] or item["$anchor"]) and kind.type or nil
      elseif kind.type then
        container[key] = { ["$type"] = kind.type, ["$value"] = item }
      elseif is_table then
        spell_out(compiler, session, item, kind.of, parts)
      end
    end
  end
end

-- Gives the function that gives what the hook `find` does.
local function filler_of(compiler, part)
  local live = part.live
  local function assign(members)
    return live, members, live
  end
  return function()
    if part.definition then
      return live, compiler:plan(part.definition, live).compiled
    end
    return live, assign, live
  end
end

local function replace(data, successors)
  local function successor_of(value)
    local successor = successors[value]
    return type(successor) == "string" and { ["$resource"] = successor } or successor or value
  end
  stored.walk(data, function(node)
    local keys = {}
    for key, value in next, node do
      node[key], keys[#keys + 1] = successor_of(value), successors[key] and key or nil
    end
    for _, key in ipairs(keys) do
      node[successor_of(key)], node[key] = node[key], nil
    end
    return true
  end)
end

-- Puts the names all over the file's data.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param data table
---@param of moonstow.LentTables
return function(compiler, session, data, of)
  local parts, by_live, successors = of.parts, {}, {}
  local is_saved = stored.walk(of.refilled)
  local anchors = reach.leading_to(of.lent, function(node) -- a load fills from the outside in
    return of.changed[node] and is_saved[node]
  end)
  for node in next, anchors do
    local part = parts[node]
    if part and not by_live[part.live] then -- each scene has its own data for a part
      spell_out(compiler, session, node, not part.definition and part.kind.of, parts)
      node["$anchor"] = add_name(session, part.live, filler_of(compiler, part))
      by_live[part.live] = node
    end
  end
  for node in next, stored.walk(of.lent) do
    local live = (parts[node] or NONE).live
    if live then
      by_live[live] = by_live[live] or add_name(session, live)
      successors[node] = by_live[live]
    end
  end
  for saved, later in next, of.successors do
    successors[saved] = successors[later] or later
  end
  replace(next(successors) and data, successors)
end
