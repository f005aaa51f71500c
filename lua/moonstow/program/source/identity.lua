-- What a save holds for a site, and which site of today's file that stands for. docs/format.md has
-- the fields.
local alignment = require "moonstow.program.source.alignment"
local tables = require "moonstow.base.tables"
local traits = require "moonstow.program.source.traits"
local wording = require "moonstow.base.wording"

---@class moonstow.SiteId
---@field path string
---@field hash string
---@field line? string This and the rest are absent in format 2.
---@field name string
---@field group string
---@field shape string
---@field before string
---@field after string
---@field declarations string
---@field upvalues string[]
---@field has_twin boolean
---@field siblings moonstow.AlignedEntry[]
---@field position integer
---@field head integer
---@field tail integer
---@field rest string

-- How a site of today's file stands for a stored one.
---@class moonstow.SiteMatch
---@field site moonstow.Site
---@field sources? table<string, string> If its code has changed, the stored name of each upvalue.
---@field note? string For the load's report.

local identity = {}

local digest = traits.digest

local NEAR = 6 -- siblings on each side that an id describes one by one
local MOST_INSERTED = 100 -- siblings, beyond which no edited function is followed
local LONGEST_NAME = 40
local FIELDS = "^:(%d+):([^:]*):([^:]*):([^:]*):(t?)(.*)$"
local HASHES = "^(%x+)%.(%x%x+)%.(%x*)%.(%x*)%.(%x+)$"

-- Siblings are the functions that have the same place and number of parameters.
local function index_of(edition)
  if not edition.index then
    local index = { groups = {}, by_hash = {}, other_end = {}, traits = {} }
    for _, site in ipairs(edition.sites) do
      local definition = site.definition
      local place, is_named = traits.place(edition, definition)
      local key = digest(place .. "/" .. #definition.parameters, 8)
      local group, twins = index.groups[key] or {}, index.by_hash[site.hash] or {}
      index.groups[key], group[#group + 1] = group, site
      index.by_hash[site.hash], twins[#twins + 1] = twins, site
      index.traits[site] = { place = place, is_named = is_named, group = key, position = #group }
      if definition ~= edition.main then
        index.other_end[definition.first] = definition.last
        index.other_end[definition.last] = definition.first
      end
    end
    edition.index = index
  end
  return edition.index
end

local function traits_of(site)
  local own = index_of(site.edition).traits[site]
  if not own.outer then
    local shape, outer = traits.shape(site)
    own.outer, own.whole_shape = outer, digest(shape, 8)
    own.code, own.shape = digest(site.hash, 5), digest(shape, 2)
  end
  return own
end

local function neighbourhood(site, step)
  return digest(traits.neighbourhood(site, step, index_of(site.edition).other_end), 4)
end

-- Of the first `head` and the last `tail` sites of a group.
local function rest_of(group, head, tail)
  if not group.heads then
    group.heads, group.tails = { [0] = "" }, { [0] = "" }
    for count, site in ipairs(group) do
      group.heads[count] = digest(group.heads[count - 1] .. site.hash, 16)
      group.tails[count] = digest(group.tails[count - 1] .. group[#group + 1 - count].hash, 16)
    end
  end
  return digest(group.heads[head] .. "/" .. group.tails[tail], 6)
end

local function spell_siblings(group, position)
  local head, tail = math.max(position - NEAR - 1, 0), math.max(#group - position - NEAR, 0)
  local pieces = {}
  for at = head + 1, #group - tail do
    local own = traits_of(group[at])
    pieces[#pieces + 1] = at == position and "-" or own.code .. own.shape
  end
  local rest = head + tail > 0 and (".%d.%d.%s"):format(head, tail, rest_of(group, head, tail))
  return table.concat(pieces) .. (rest or "")
end

local function names_of(variables)
  local names = {}
  for index, variable in ipairs(variables) do
    names[index] = variable.name
  end
  return names
end

-- Two functions on one line may have the same bytecode, and then a save cannot tell which it has.
local function is_mistakable(site, twins)
  for _, twin in ipairs(twins) do
    if twin ~= site and twin.line == site.line then
      return true
    end
  end
  return false
end

---@param site moonstow.Site
---@return string
function identity.spell(site)
  local index, own = index_of(site.edition), traits_of(site)
  local group, twins = index.groups[own.group], index.by_hash[site.hash]
  local stands_by_name = own.is_named and not group[2]
  local name = own.place:sub(-LONGEST_NAME):gsub("[^A-Za-z0-9_ .()%[%]]", "")
  return ("%s#%s:%d:%s:%s.%s.%s.%s.%s:%s:%s%s"):format(
    site.path,
    site.hash,
    site.line,
    name,
    is_mistakable(site, twins) and "0" or own.group,
    own.whole_shape,
    stands_by_name and "" or neighbourhood(site, -1),
    stands_by_name and "" or neighbourhood(site, 1),
    digest(traits.declarations(site, own.outer), 4),
    table.concat(names_of(own.outer), ","),
    twins[2] and "t" or "",
    spell_siblings(group, own.position)
  )
end

local function read_siblings(id, text)
  local before, after, rest = text:match("^(%x*)%-(%x*)(.*)$")
  if not before or #before + #after > 2 * NEAR * 7 then
    return nil
  end
  local head, tail, hash = rest:match("^%.(%d+)%.(%d+)%.(%x+)$")
  id.head, id.tail, id.rest = tonumber(head or 0), tonumber(tail or 0), hash
  local own = digest(id.hash, 5) .. id.shape:sub(1, 2)
  id.siblings, id.position = {}, math.floor(#before / 7) + 1
  for code, shape in (before .. own .. after):gmatch("(.....)(..)") do
    table.insert(id.siblings, { code = code, shape = shape })
  end
  return id.siblings[id.position] and id
end

---@param text any As a file has it.
---@return moonstow.SiteId?
function identity.read(text)
  local path, hash, rest = (type(text) == "string" and text or ""):match("^(.*)#(%x+)([^#]*)$")
  local id = { path = path, hash = hash, upvalues = {} }
  if not path or rest == "" then
    return path and id
  end
  local line, name, hashes, upvalues, twin, siblings = rest:match(FIELDS)
  id.line, id.name = line, name
  id.group, id.shape, id.before, id.after, id.declarations = (hashes or ""):match(HASHES)
  for upvalue in (upvalues or ""):gmatch("[^,]+") do
    table.insert(id.upvalues, upvalue)
  end
  id.has_twin = twin == "t"
  return id.group and read_siblings(id, siblings)
end

-- For messages: the function's name, file and former line.
---@param id moonstow.SiteId
---@return string
function identity.shown(id)
  if not id.line then
    return wording.shown(id.path .. "#" .. id.hash)
  end
  local name = id.name ~= "" and ("'%s' "):format(wording.shown(id.name)) or ""
  return ("%sat %s:%s"):format(name, wording.shown(id.path), wording.shown(id.line))
end

-- The site that stands among its siblings where the stored one stood.
local function successor(id, index)
  local group, entries = index.groups[id.group] or tables.NONE, {}
  local count = #group - id.head - id.tail
  if count < 1 or count > MOST_INSERTED then
    return nil
  elseif id.rest and id.rest ~= rest_of(group, id.head, id.tail) then
    return nil
  end
  for at = 1, count do
    entries[at] = traits_of(group[id.head + at])
  end
  local position = alignment.follow(id.siblings, id.position, entries)
  return position and group[id.head + position]
end

local function equal_neighbourhoods(id, site)
  if id.before == "" then
    return 2
  end
  return (id.before == neighbourhood(site, -1) and 1 or 0)
    + (id.after == neighbourhood(site, 1) and 1 or 0)
end

local function match_edited(id, site)
  local own, stored, sources = traits_of(site), tables.set(id.upvalues), {}
  local is_tuned = own.whole_shape == id.shape
  local is_renamed = is_tuned and digest(traits.declarations(site, own.outer), 4) == id.declarations
  if equal_neighbourhoods(id, site) < (is_tuned and 1 or 2) then
    return nil
  end
  for index, variable in ipairs(own.outer) do
    local name = is_renamed and id.upvalues[index] or variable.name
    if not stored[name] and not variable.constant then
      return nil, ("it now needs the variable '%s', which the save lacks"):format(variable.name)
    end
    sources[variable.name], is_tuned = name, is_tuned and name == id.upvalues[index]
  end
  local format = "the function %s has been rewritten since the save, and has its new code"
  local note = not is_tuned and format:format(identity.shown(id)) or nil
  return { site = site, sources = sources, note = note }
end

-- The site of an edition that a stored one has become.
---@param id moonstow.SiteId
---@param edition moonstow.Edition
---@return moonstow.SiteMatch? match, string? why
function identity.match(id, edition)
  local index = index_of(edition)
  local same = (index.by_hash[id.hash] or tables.NONE)[1]
  if not id.line then -- in format 2, a main chunk is no site
    return same and same.definition ~= edition.main and { site = same } or nil
  end
  local site = successor(id, index)
  if site and site.hash == id.hash then
    return { site = site }
  end
  local match, why
  if site and (id.has_twin or not same) then -- else the same code elsewhere is the function, moved
    match, why = match_edited(id, site)
  end
  return match or same and { site = same }, why
end

return identity
