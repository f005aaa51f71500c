-- Finds the live node that stands for a former one. Where two fit, or none clearly does, it finds
-- nothing: a failed load is better than a sword that comes back as a stick.
local Formers = require "moonstow.program.former"
local native = require "moonstow.native"
local spelling = require "moonstow.base.spelling"
local tables = require "moonstow.base.tables"

---@class moonstow.Match
---@field live moonstow.Formers
---@field record moonstow.native.Record The live one.
---@field pairs table<any, integer|false> By a former's node, or by itself if it has none.
---@field taken table<integer, any> The reverse.
---@field searching table<moonstow.Former, true> Those that this search has begun, and not settled.
---@field loops integer How often a search has come back to one of those.
---@field depth integer
local Match = {}
Match.__index = Match

local NONE = tables.NONE
local DEEPEST, COMMON, TEXT_WEIGHT = 40, 8, 3

-- Whether one text could be the other with a typo mended or a word added.
local function resembles(a, b)
  a, b = a:lower(), b:lower()
  if a:gsub("%D", "") ~= b:gsub("%D", "") then -- "slot1" and "slot2" are two things
    return false
  end
  local short, long = #a < #b and a or b, #a < #b and b or a
  local _, edits = spelling.nearest(a, { [b] = true })
  return #short > 0
      and (" " .. long:gsub("%p", " ") .. " "):find(" " .. short .. " ", 1, true) ~= nil
    or edits <= math.min(2, #short / 4)
end

-- What the label says of a node: "same", "like" or "other"; "never" for another id; or nil.
local function by_label(self, former, node)
  local label = former.label
  local text = label and self.live:text(node, label[1])
  if not label or text == label[2] then
    return label and "same"
  elseif label[1] == "id" or label[1] == "key" then
    return text and "never" or "other"
  end
  return text and resembles(text, label[2]) and "like" or "other"
end

local function is_free(self, former, node)
  return node and not self.taken[node] and self.record:kind(node) == former.kind
end

local function sum_of(traits)
  local sum = 0
  for _, weight in next, traits do
    sum = sum + weight
  end
  return sum
end

-- By position, the weight of the traits that set the former apart, and that each sibling has now.
local function scores_in(self, group, place)
  local with_trait, scores = self.live:tally(group), {}
  for trait, weight in next, place.traits do
    local positions = with_trait[trait] or NONE
    for _, at in ipairs(#positions <= COMMON and positions or NONE) do
      scores[at] = (scores[at] or 0) + weight
    end
  end
  return scores
end

-- Whether the sibling at a position is known to be another of the former ones.
local function is_other(group, place, at)
  for index, mark in ipairs(place.siblings) do
    if mark == group.marks[at] and place.from + index - 1 ~= place.at then
      return true
    end
  end
  return false
end

-- The entry that has moved, and kept most of what set it apart.
local function by_traits(self, former, place, group, scores)
  local best, most, second = nil, 0, 0
  for at, score in next, scores do
    if is_free(self, former, group.nodes[at]) and not is_other(group, place, at) then
      best, most, second =
        score > most and at or best, math.max(score, most), math.max(second, math.min(score, most))
    end
  end
  local total, label = sum_of(place.traits), best and by_label(self, former, group.nodes[best])
  if not best or label == "never" then
    return nil
  elseif label == "same" and place.is_label_unique then
    return second < TEXT_WEIGHT and best or second * 2 < most and best or nil
  end
  local needed = math.max(total / 2, 2)
  if label == "like" then
    needed = math.max((total - TEXT_WEIGHT) / 2, 1)
  elseif label == "other" then
    needed = math.max(total - TEXT_WEIGHT, TEXT_WEIGHT)
  end
  return most >= needed and second * 2 < most and best or nil
end

local function has_any_moved(group, place)
  group.has_mark = group.has_mark or tables.set(group.marks)
  for index, mark in ipairs(place.siblings) do
    local at = place.from + index - 1
    if at ~= place.at and mark ~= group.marks[at] and group.has_mark[mark] then
      return true
    end
  end
  return false
end

local function has_stayed(group, place, at)
  local mark = place.siblings[at - place.from + 1]
  return at == 0 or mark ~= nil and mark == group.marks[at]
end

-- Whether the node is more like one of the former's neighbours than like the former.
local function has_slid_in(self, place, node, kept)
  local traits, count = self.record:traits(node), 0
  for _, trait in ipairs(place.next_door) do
    count = count + (traits[trait] and 1 or 0)
  end
  return count > math.max(kept, 1)
end

-- The entry that has been tuned where it stands.
local function by_position(self, former, place, group, scores)
  local at, node = place.at, group.nodes[place.at]
  if not is_free(self, former, node) or is_other(group, place, at) then
    return nil
  end
  local kept, total, label = scores[at] or 0, sum_of(place.traits), by_label(self, former, node)
  for other, score in next, scores do
    local is_rival = score > kept or score == kept and other ~= at and #group.nodes > place.count
    if is_rival and not is_other(group, place, other) then
      return nil
    end
  end
  local rest = total - (place.is_label_unique and TEXT_WEIGHT or 0)
  if
    label == "never"
    or label == "other" and kept * 2 <= rest
    or has_slid_in(self, place, node, kept)
  then
    return nil
  end
  local is_between = has_stayed(group, place, at - 1) and has_stayed(group, place, at + 1)
  local has_own = kept > 0 or label == "like"
  if #group.nodes ~= place.count then
    return (
      is_between or has_own and #group.nodes > place.count and not has_any_moved(group, place)
    ) and at
  end
  local is_alone = (group.sum - Formers.term(group, at)) % Formers.MARKS == place.others
  local is_known = #place.siblings == place.count
  return (is_alone or (is_known or has_own) and not has_any_moved(group, place)) and at
end

-- The entry with equal contents. Of several, any will do only if there were as many before, or if
-- it stands where it stood and has contents to be equal in.
local function by_digest(former, place, twins)
  local at = twins[place.rank]
  local has_stood = place.twins > 1 and at == place.at and former.weight > 0
  return (#twins == place.twins or has_stood) and at or nil
end

local function in_list(self, former, place, group)
  local twins = group.with_digest[former.digest]
  if twins and (place.twins == 1 or #twins >= place.twins) then
    return by_digest(former, place, twins)
  end
  local scores = scores_in(self, group, place)
  if twins then -- one of several equal entries has been tuned, or removed
    local has_stood = #group.nodes == place.count and twins[place.rank] == place.at
    return has_stood and place.at or by_position(self, former, place, group, scores)
  end
  return by_traits(self, former, place, group, scores)
    or by_position(self, former, place, group, scores)
end

-- The member that has another key now. That key must be new, or else the member is another one.
local function renamed(self, former, place, group)
  local twins, are_keys_known = group.with_digest[former.digest], #place.siblings == place.count
  local at = twins and #twins == 1 and place.twins == 1 and twins[1]
    or not twins and by_traits(self, former, place, group, scores_in(self, group, place))
  local is_new = at and (are_keys_known or former.has_text) and not is_other(group, place, at)
  return is_new and former.weight > 0 and at or nil
end

-- The node that one edge leads to now, whose holder has been found.
local function along(self, former, edge, holder)
  local is_list = Formers.is_position(edge.key)
  local key_node = edge.key_node and self:find(edge.key_node)
  if key_node or not is_list then
    local node = self.record:child(holder, edge.key, key_node)
    if node or key_node then
      return node
    end
  end
  if not edge.place then
    return nil
  end
  local group = self.live:siblings(holder, is_list)
  return group.nodes[(is_list and in_list or renamed)(self, former, edge.place, group) or false]
end

local function holder_of(self, edge)
  local node = self:find(edge.holder)
  for _, key in ipairs(edge.through or NONE) do
    node = node and self.record:child(node, key)
  end
  return node
end

-- How many of the keys that a node is held under were not the former's.
local function foreign_keys(self, former, node)
  local count = 0
  for key in next, former.keys and self.live:keys_of(node) or NONE do
    count = count + (former.keys[key] and 0 or 1)
  end
  return count
end

-- Whether a node lies in a holder that has lost the former, and so is that holder's other value.
local function is_in_any(self, node, holders)
  for _, holder in ipairs(holders) do
    if self.live:siblings(holder, true).at[node] or self.live:siblings(holder, false).at[node] then
      return true
    end
  end
  return false
end

-- Whether a node has at least half of what set the former apart from its siblings.
local function is_alike(self, former, node)
  local traits, kept, total = self.record:traits(node), 0, 0
  for _, edge in ipairs(former.edges) do
    for trait, weight in next, edge.place and edge.place.traits or NONE do
      kept, total = kept + (traits[trait] and weight or 0), total + weight
    end
  end
  return kept > 0 and kept * 2 >= total
end

-- How sure a node is, given where each holder leads. Nil if it is not sure enough. A holder that is
-- gone may have been the former's home, and those that are left mere aliases.
local function standing(self, former, node, steps)
  local dissenters, votes, keys, has_lost_home = {}, 0, {}, false
  for _, step in ipairs(steps) do
    votes, keys[step.key] =
      votes + (step.node == node and 1 or 0), keys[step.key] or step.node == node
    dissenters[#dissenters + 1] = step.node ~= node and step.holder or nil
  end
  for _, step in ipairs(steps) do
    has_lost_home = has_lost_home or not step.holder and not keys[step.key]
  end
  local digest, twins = self.record:digest(node)
  local label, foreign = by_label(self, former, node), foreign_keys(self, former, node)
  local is_proven = digest == former.digest
    and twins == 1
    and former.is_unique
    and former.weight > 0
  local is_contrary = label == "other" or label == "never"
  local is_likely = not (is_contrary and foreign > 0)
  if dissenters[1] or has_lost_home then
    local is_only_here = not self.record:holders(node, votes + 1)[votes + 1]
    local is_outvoting = votes > #dissenters and not has_lost_home and former.kind ~= "table"
    local has_left_home = foreign == 0
      and not has_lost_home
      and not is_in_any(self, node, dissenters)
    is_likely = not is_contrary
      and (is_only_here or is_outvoting or has_left_home or is_alike(self, former, node))
  end
  if is_proven or is_likely then
    return (is_proven and 1000 or 0) + (label == "same" and 100 or 0) + votes - foreign
  end
  return nil
end

-- A node with the very same contents somewhere else, if those are enough to know it by.
local function elsewhere(self, former, is_holder_there)
  local is_telling = former.has_text or not is_holder_there and former.weight > TEXT_WEIGHT
  local node = former.is_unique and is_telling and self.record:only_with(former.digest)
  return is_free(self, former, node) and node or nil
end

-- Where each of the former's holders leads now. It leaves out those that only the former leads to.
local function steps_to(self, former)
  local steps, is_any_there = {}, false
  for index, edge in ipairs(former.edges) do
    -- The keys of a set come in no order, so a set can tell them apart only by their contents.
    local is_asked, loops = index == 1 or edge.key ~= native.OBJECT_KEY or edge.key_node, self.loops
    local holder = is_asked and holder_of(self, edge) or nil
    local node = holder and along(self, former, edge, holder)
    if holder or is_asked and self.loops == loops then
      steps[#steps + 1] =
        { key = edge.key, holder = holder, node = is_free(self, former, node) and node }
    end
    is_any_there = is_any_there or holder ~= nil
  end
  return steps, is_any_there
end

local function search(self, former)
  local steps, is_any_there = steps_to(self, former)
  local best, most, is_tied = nil, nil, false
  for _, step in ipairs(steps) do
    local score = step.node and step.node ~= best and standing(self, former, step.node, steps)
    if score and (not most or score >= most) then
      best, most, is_tied = step.node, score, score == most
    end
  end
  best = not is_tied and best or nil
  local label = best and by_label(self, former, best)
  local is_doubtful = not best or label == "other" or label == "never"
  return is_doubtful and elsewhere(self, former, is_any_there) or best
end

-- The live node that stands for a former one, if any does.
---@param former moonstow.Former
---@return integer?
function Match:find(former)
  local id = former.node or former
  if not former.edges[1] then
    return 1
  elseif self.pairs[id] ~= nil then
    return self.pairs[id] or nil
  elseif self.searching[former] or self.depth == DEEPEST then
    self.loops = self.loops + 1
    return nil
  end
  local loops = self.loops
  self.searching[former], self.depth = true, self.depth + 1
  local node = search(self, former)
  self.depth = self.depth - 1
  -- What has failed for want of a holder that is still being sought may succeed afterwards.
  if node or self.depth == 0 or self.loops == loops then
    self.pairs[id] = node or false
    self.taken[node or 1] = id
  end
  self.searching = self.depth == 0 and {} or self.searching
  return node
end

---@param live moonstow.Formers
---@return moonstow.Match
function Match.new(live)
  local self = { live = live, record = live.record, pairs = { 1 }, taken = { 1 }, depth = 0 }
  self.searching, self.loops = {}, 0
  return setmetatable(self, Match)
end

return Match
