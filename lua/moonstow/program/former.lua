-- What a save knows of a scanned value, by which a later run finds it. A whole game's save has the
-- record to work that out from. Any other has a proof with each name: the part that concerns it.
local json = require "moonstow.json"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"
local wording = require "moonstow.base.wording"

---@class moonstow.Former
---@field node? integer In its record, if that is at hand.
---@field kind string
---@field digest integer
---@field is_unique boolean No other node had its digest.
---@field weight integer That of all its traits.
---@field has_text boolean A trait is a text or code.
---@field label? { [1]: string|integer, [2]: string } The key and text that people would know it by.
---@field keys? table<integer, true> Hashes of the keys that it was held under, if they were few.
---@field edges moonstow.FormerEdge[] The first is on its best path. The root has none.

---@class moonstow.FormerEdge
---@field holder moonstow.Former
---@field through? any[] The keys from there to the true holder, where a proof left those out.
---@field key any
---@field key_node? moonstow.Former The key, if that was an object.
---@field place? moonstow.FormerPlace

-- How it stood among its siblings: the entries of a list, or the members that have names.
---@class moonstow.FormerPlace
---@field at integer
---@field count integer
---@field twins integer How many of them had its digest.
---@field rank integer Which of those it was.
---@field others integer A hash of all the others, in their order.
---@field from integer Where `siblings` starts.
---@field siblings integer[] The near ones: in a list their digests, and else their keys.
---@field traits table<integer, integer> The weight of each that no sibling had.
---@field is_label_unique boolean
---@field next_door integer[] With no such label, some traits of its two neighbours in a list.

-- The children of one holder that have positions, or else those that have names.
---@class moonstow.Siblings
---@field nodes integer[]
---@field keys any[]
---@field marks integer[] What a place's `siblings` has of each.
---@field at table<integer, integer> By node.
---@field with_digest table<integer, integer[]> Positions.
---@field sum integer
---@field with_trait? table<integer, integer[]> Positions. This and `labels` are made on demand.
---@field labels? table<string, integer>

---@class moonstow.Formers
---@field record moonstow.native.Record
---@field described table<integer, moonstow.Former>
---@field groups table<integer, moonstow.Siblings>
local Formers = {}
Formers.__index = Formers

local NONE = tables.NONE
local TEXT_WEIGHT = 3
local LABEL_KEYS = { id = 1, key = 2, name = 3, title = 4, label = 5 }
local LONGEST_LABEL, MOST_HOLDERS, MOST_TRAITS, NEAR = 48, 16, 8, 16
local TRAITS_NEXT_DOOR = 4
local MARKS = 999983 -- a prime, small enough that `term` stays within 31 bits

Formers.MARKS, Formers.NEAR = MARKS, NEAR

---@param key any
---@return boolean
function Formers.is_position(key)
  return type(key) == "number" or key == native.OBJECT_KEY
end

local function key_mark(key)
  local text = Formers.is_position(key) and "" or paths.step(key)
  return tonumber(native.hash(text):sub(-7), 16) % MARKS
end

---@param record moonstow.native.Record
---@return moonstow.Formers
function Formers.new(record)
  return setmetatable({ record = record, described = {}, groups = {} }, Formers)
end

local function is_better_label(key, text, best)
  local rank, best_rank = LABEL_KEYS[key] or 9, best and LABEL_KEYS[best[1]] or 9
  if not best or rank ~= best_rank then
    return not best or rank < best_rank
  end
  return #text < #best[2] or #text == #best[2] and key_mark(key) < key_mark(best[1])
end

local function as_label(text)
  return (wording.shortened(text, LONGEST_LABEL):gsub("[%c\128-\255]", "?"))
end

---@param node integer
---@param key any
---@return string? text What a label under that key would be.
function Formers:text(node, key)
  local text = self.record:members(node, NONE)[key]
  return type(text) == "string" and as_label(text) or nil
end

local function label_of(self, node)
  local best
  for key, text in
    next,
    self.record:kind(node) == "table" and self.record:members(node, NONE) or NONE
  do
    local is_plain = key == 1 or type(key) == "string" and key:find("^[%w_]+$")
    if is_plain and type(text) == "string" and text ~= "" and is_better_label(key, text, best) then
      best = { key, text }
    end
  end
  return best and { best[1], as_label(best[2]) }
end

-- Hashes of the keys that a node is held under, or nil if it has many holders.
---@param node integer
---@return table<integer, true>?
function Formers:keys_of(node)
  local _, keys = self.record:holders(node, MOST_HOLDERS)
  local set = {}
  for _, key in ipairs(keys) do
    set[key_mark(key)] = true
  end
  return #keys < MOST_HOLDERS and set or nil
end

-- What one entry adds to the `sum` of its list.
---@param siblings moonstow.Siblings
---@param at integer
---@return integer
function Formers.term(siblings, at)
  return siblings.marks[at] * (at % 2039 + 1) % MARKS
end

---@param holder integer
---@param is_list boolean
---@return moonstow.Siblings
function Formers:siblings(holder, is_list)
  local id = is_list and -holder or holder
  if self.groups[id] then
    return self.groups[id]
  end
  local group = { nodes = {}, keys = {}, marks = {}, at = {}, with_digest = {}, sum = 0 }
  local nodes, keys = self.record:children(holder)
  for index, node in ipairs(nodes) do
    local key = keys[index]
    if Formers.is_position(key) == is_list and key ~= paths.METATABLE and not group.at[node] then
      local at, digest = #group.nodes + 1, self.record:digest(node)
      group.nodes[at], group.keys[at], group.at[node] = node, key, at
      group.marks[at] = is_list and digest % MARKS or key_mark(key)
      group.sum = (group.sum + Formers.term(group, at)) % MARKS
      group.with_digest[digest] = group.with_digest[digest] or {}
      table.insert(group.with_digest[digest], at)
    end
  end
  self.groups[id] = group
  return group
end

---@param group moonstow.Siblings
---@return table<integer, integer[]> with_trait
function Formers:tally(group)
  if not group.with_trait then
    local with_trait, labels = {}, {}
    for at, node in ipairs(group.nodes) do
      for trait in next, self.record:traits(node) do
        local list = with_trait[trait] or {}
        with_trait[trait], list[#list + 1] = list, at
      end
      local text = (label_of(self, node) or NONE)[2] or ""
      labels[text] = (labels[text] or 0) + 1
    end
    group.with_trait, group.labels = with_trait, labels
  end
  return group.with_trait
end

local function unique_traits(self, group, node)
  local with_trait, all, unique, kept = self:tally(group), self.record:traits(node), {}, {}
  for trait in next, all do
    unique[#unique + 1] = #with_trait[trait] == 1 and trait or nil
  end
  table.sort(unique, function(a, b)
    return all[a] > all[b] or all[a] == all[b] and a < b
  end)
  for index = 1, math.min(#unique, MOST_TRAITS) do
    kept[unique[index]] = all[unique[index]]
  end
  return kept
end

local function rank_in(positions, at)
  local low, high = 1, #positions
  while low < high do
    local middle = math.floor((low + high) / 2)
    low, high =
      positions[middle] < at and middle + 1 or low, positions[middle] < at and high or middle
  end
  return low
end

local function place_of(self, former, edge)
  local is_list = Formers.is_position(edge.key)
  local group = self:siblings(edge.holder.node, is_list)
  local at, twins = group.at[former.node], group.with_digest[former.digest]
  if not at then
    return nil
  end
  local place = { at = at, count = #group.nodes, twins = #twins, rank = rank_in(twins, at) }
  place.others = (group.sum - Formers.term(group, at)) % MARKS
  place.traits, place.siblings = unique_traits(self, group, former.node), {}
  place.is_label_unique = former.label and group.labels[former.label[2]] == 1 or false
  place.next_door = json.array {}
  for index = at - 1, is_list and not place.is_label_unique and at + 1 or -1, 2 do
    local node = group.nodes[index]
    local traits = Formers.sorted_numbers(node and unique_traits(self, group, node) or NONE)
    for i = 1, math.min(#traits, TRAITS_NEXT_DOOR) do
      place.next_door[#place.next_door + 1] = traits[i]
    end
  end
  place.from = is_list and math.max(1, at - NEAR) or 1
  local last = is_list and at + NEAR or place.count <= NEAR and place.count or 0
  for index = place.from, math.min(last, place.count) do
    place.siblings[#place.siblings + 1] = group.marks[index]
  end
  return place
end

-- Describing a holder or a place costs more than most searches need.
local LAZY_EDGE = {
  __index = function(edge, name)
    local self = edge.formers
    if name == "holder" then
      edge.holder = self:describe(edge.holder_number)
    elseif name == "key_node" and rawget(edge, "key_number") then
      edge.key_node = self:describe(edge.key_number)
    elseif name == "place" then
      edge.place = place_of(self, edge.former, edge) or false
    end
    return rawget(edge, name)
  end,
}

---@param node integer
---@return moonstow.Former
function Formers:describe(node)
  if self.described[node] then
    return self.described[node]
  end
  local record = self.record
  local digest, twins = record:digest(node)
  local former = { node = node, kind = record:kind(node), digest = digest, is_unique = twins == 1 }
  former.label, former.keys, former.edges = label_of(self, node), self:keys_of(node), {}
  former.weight, former.has_text = 0, false
  for _, weight in next, record:traits(node) do
    former.weight, former.has_text =
      former.weight + weight, former.has_text or weight == TEXT_WEIGHT
  end
  local holders, keys, key_nodes = record:holders(node, MOST_HOLDERS)
  for index, holder in ipairs(holders) do
    local edge = { formers = self, former = former, holder_number = holder, key = keys[index] }
    edge.key_number = key_nodes[index]
    former.edges[index] = setmetatable(edge, LAZY_EDGE)
  end
  self.described[node] = former
  return former
end

-- ---- Proofs

local MOST_DESCRIBED, MOST_EDGES = 10, 4

---@param set table<integer, any>
---@return integer[]
function Formers.sorted_numbers(set)
  local list = json.array {} ---@type any
  for number in next, set do
    list[#list + 1] = number
  end
  table.sort(list)
  return list
end

local function write_place(place)
  local traits = json.array {}
  for _, trait in ipairs(Formers.sorted_numbers(place.traits)) do
    traits[#traits + 1], traits[#traits + 2] = trait, place.traits[trait]
  end
  local head = { place.at, place.count, place.twins, place.rank, place.others, place.from }
  local next_door = place.next_door[1] and place.next_door
  return { head, json.array(place.siblings), traits, place.is_label_unique, next_door }
end

local function read_place(stored)
  local head, traits = stored[1], {}
  for index = 1, #stored[3], 2 do
    traits[stored[3][index]] = stored[3][index + 1] + 0
  end
  local place = { at = head[1], count = head[2], twins = head[3], rank = head[4], others = head[5] }
  place.from, place.siblings, place.traits = head[6], stored[2], traits
  place.is_label_unique, place.next_door = stored[4], tables.copy(stored[5])
  return place
end

local function is_spelt(record, edge)
  return edge.key ~= native.OBJECT_KEY and select(3, record:parent(edge.holder_number)) ~= false
end

-- The first edge from each holder comes before the others, since aliases often share a holder.
local function varied(edges)
  local firsts, others, seen = {}, {}, {}
  for _, edge in ipairs(edges) do
    table.insert(seen[edge.holder_number] and others or firsts, edge)
    seen[edge.holder_number] = true
  end
  for _, edge in ipairs(others) do
    firsts[#firsts + 1] = edge
  end
  return firsts
end

-- The nodes of a proof: the value, then its holders, nearest first. A holder's number there is 0
-- for the root, or the path to it once the proof is full.
local function write_nodes(self, node)
  local queue, numbers, nodes = { self:describe(node) }, { [node] = 1, [1] = 0 }, {}
  for index, former in ipairs(queue) do
    local edges = json.array {}
    for _, edge in ipairs(varied(former.edges)) do
      local holder = edge.holder_number
      if #edges < MOST_EDGES and is_spelt(self.record, edge) then
        if not numbers[holder] and #queue < MOST_DESCRIBED then
          queue[#queue + 1], numbers[holder] = edge.holder, #queue + 1
        end
        -- The first holder of a table may be a mere alias, and the second its home.
        local is_telling = #edges == 0 or #edges == 1 and former.kind == "table"
        local place = (is_telling or Formers.is_position(edge.key)) and edge.place
        edges[#edges + 1] = {
          numbers[holder] or self.record:path(holder),
          paths.step(edge.key),
          place and write_place(place) or nil,
        }
      end
    end
    local head = { former.kind, former.digest, former.is_unique, former.weight, former.has_text }
    nodes[index] =
      { head, edges, former.keys and Formers.sorted_numbers(former.keys) or false, former.label }
  end
  return nodes
end

-- What a save stores with the name of a node, as JSON text.
---@param node integer
---@param name string
---@param prefix string
---@return string
function Formers:proof(node, name, prefix)
  return (assert(json.encode { key_mark(name), #prefix, write_nodes(self, node) }))
end

local ROOT = { edges = NONE }

local function read_edge(stored, formers)
  local holder, edge = stored[1], { key = assert(paths.keys(stored[2], 1))[1] }
  edge.through = type(holder) == "string" and assert(paths.keys(holder, 1)) or nil
  edge.holder = (edge.through or holder == 0) and ROOT or assert(formers[holder])
  edge.place = stored[3] and read_place(stored[3])
  return edge
end

-- Raises if the proof is malformed. Gives nothing if it was made for another name, as when a
-- migration has renamed a value.
---@param proof string
---@param name string
---@return moonstow.Former? former, string? prefix
function Formers.read(proof, name)
  local stored, formers = assert(json.decode(proof)), {}
  if stored[1] ~= key_mark(name) then
    return nil
  end
  for index, node in ipairs(stored[3]) do
    local head = node[1]
    local former = { kind = head[1], digest = head[2], is_unique = head[3], weight = head[4] }
    former.has_text, former.label, former.edges = head[5], node[4], {}
    formers[index], former.keys = former, node[3] and tables.set(node[3]) or nil
    assert(index <= MOST_DESCRIBED and #node[2] <= MOST_EDGES)
  end
  for index, former in ipairs(formers) do
    for position, edge in ipairs(stored[3][index][2]) do
      former.edges[position] = read_edge(edge, formers)
    end
  end
  return assert(formers[1]), name:sub(1, stored[2])
end

-- A noun phrase for messages, such as `the table whose name is "sword"`.
---@param former moonstow.Former
---@return string
function Formers.noun(former)
  local label = former.label
  if not label then
    return former.kind == "object" and "an object" or "a " .. wording.shown(former.kind)
  end
  local key = type(label[1]) == "string" and wording.shown(tostring(label[1])) or "first item"
  return ('the table whose %s is "%s"'):format(key, wording.shown(label[2]))
end

return Formers
