-- One scan of the run that made a save, and what each of its nodes is in this run.
local Formers = require "moonstow.program.former"
local Match = require "moonstow.program.match"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

---@class moonstow.Origin
---@field prefix string
---@field record moonstow.native.Record The save's.
---@field part? moonstow.GamePart This run's, unless its module could not be loaded.
---@field pairs? table<integer, integer|false> The live node of each. Nil if the records are equal.
---@field formers moonstow.Formers
---@field changed table<integer, true> The nodes that play had changed.
---@field random table<integer, true>
---@field sounds table<integer, true>
---@field silence fun(path: string): any Gives a Source in place of one that is gone.
---@field is_same_build boolean
---@field chance? moonstow.Chance Nil in the same build.
---@field made table<integer, any> What has been made from the record, for want of a live node.
---@field unfilled integer[]
---@field holes { node: integer, key: any, lacking: integer }[] The members that could not be made.
---@field closures? moonstow.Closures
local Origin = {}
Origin.__index = Origin

local NONE = tables.NONE

-- In the same build the former members are put back, so any table will do that stands in its place.
local function in_its_place(self, match, node)
  local holder, key = self.record:parent(node)
  local other = self.pairs[holder] and match.record:child(self.pairs[holder], key)
  local kind, code = self.record:kind(node)
  if other and not match.taken[other] then
    local other_kind, other_code = match.record:kind(other)
    local is_alone = kind ~= "table" or not match.record:holders(other, 2)[2]
    return kind == other_kind and code == other_code and is_alone and other or nil
  end
  return nil
end

-- The plain pairs come first, so that those in doubt are sought among what is left.
function Origin:pair()
  local live = self.part and self.part.scan
  if not live then
    self.pairs = {}
    return
  end
  local match, record = Match.new(live:formers()), self.record
  self.pairs = match.pairs
  record:pair(live.record, match.pairs, match.taken, self.is_same_build)
  local doubtful = {}
  local node, rank = record:pair(live.record, match.pairs, match.taken, self.is_same_build, 0)
  while node do
    doubtful[#doubtful + 1] = not match:find(self.formers:describe(node)) and node or nil
    node, rank = record:pair(live.record, match.pairs, match.taken, self.is_same_build, rank)
  end
  for _, left_over in ipairs(self.is_same_build and doubtful or NONE) do
    local other = in_its_place(self, match, left_over)
    if other then
      match.pairs[left_over], match.taken[other] = other, left_over
    end
  end
end

---@param node integer
---@return integer? live_node
function Origin:partner(node)
  return not self.pairs and node or self.pairs and self.pairs[node] or nil
end

---@param node integer
---@param key? any
---@return string
function Origin:path(node, key)
  local steps = self.record:path(node, paths.MOST_SHOWN)
  steps = steps .. (key ~= nil and paths.step(key, self.record:kind(node) == "function") or "")
  return self.prefix == "" and steps:gsub("^%.", "") or self.prefix .. steps
end

-- Whether a member that differs at the two starts is to be the save's, and if that is in doubt.
---@param node integer
---@param key any
---@return boolean is_saves, boolean? is_in_doubt
function Origin:is_saves(node, key)
  if self.chance then
    return self.chance:is_saves(node, key)
  end
  return true
end

local function holds_functions(self, node)
  for _, child in ipairs((self.record:children(node))) do
    if self.record:kind(child) == "function" then
      return true
    end
  end
  return false
end

-- Whether a node that this run lacks was state. Otherwise it was a definition that an update has
-- removed, and no save brings that back.
---@param node integer
---@return boolean
function Origin:was_state(node)
  local holder, key = self.record:parent(node) ---@type any, any
  while holder and not (self.is_same_build or self.made[holder] or self:partner(holder)) do
    holder, key = self.record:parent(holder)
  end
  if self.is_same_build or not self.part or self.made[holder] or self:is_saves(holder, key) then
    return true
  end
  self.is_data = self.is_data or {}
  if self.is_data[holder] == nil then
    self.is_data[holder] = self.record:kind(holder) == "table" and not holds_functions(self, holder)
  end
  return self.changed[holder] and self.is_data[holder] or false
end

-- A live object that looks the same, such as another Quad with that viewport.
local function twin_of(self, node)
  local scan = self.part and self.part.scan
  if scan and not self.twins then
    self.twins = {}
    for _, other in ipairs(scan.record:all("object")) do
      local _, look = scan.record:kind(other)
      self.twins[look] = look > 0 and scan:names(other) and scan.values[other] or nil
    end
  end
  return (self.twins or NONE)[select(2, self.record:kind(node))]
end

local function has_variables(site, variables)
  local names = tables.set(site.upvalues)
  for name in next, variables do
    if not names[name] then
      return false
    end
  end
  return true
end

-- The site in the game's source that has the node's code and upvalues. After an update, it may be
-- the only one with those upvalues whose code no function had.
local function site_of(self, node)
  local _, code, chunk_name = self.record:kind(node)
  local variables, edited, count = self.record:variables(node), {}, 0
  for _ in next, variables do
    count = count + 1
  end
  for _, site in ipairs(self.closures.sources:sites_in(chunk_name)) do
    local hash = has_variables(site, variables) and native.code_hash(site.factory(native.globals()))
    if hash == code then
      return site
    end
    local has_no_more = #site.upvalues - (tables.set(site.upvalues)._ENV and 1 or 0) == count
    edited[#edited + 1] = hash and has_no_more and not self.codes[hash] and site or nil
  end
  return not self.is_same_build and #edited == 1 and edited[1]
end

local function new_closure(self, node)
  if not self.codes then
    self.codes, self.sites = {}, {}
    for _, other in ipairs(self.record:all("function")) do
      self.codes[select(2, self.record:kind(other))] = true
    end
  end
  local id = table.concat({ select(2, self.record:kind(node)) }, " ")
  if self.sites[id] == nil then
    self.sites[id] = site_of(self, node)
  end
  return self.sites[id] and self.closures:make(self.sites[id].id, self.made_by)
end

local function make(self, node)
  local kind = self.record:kind(node)
  local value = kind == "table" and {}
    or kind == "function" and self.closures and new_closure(self, node)
    or kind == "object" and twin_of(self, node)
    or nil
  self.made[node] = value
  self.unfilled[#self.unfilled + 1] = value and kind ~= "object" and node or nil
  return value
end

-- The value that stands for a node. One that is made here gets its members from `fill`.
---@param node integer
---@param is_state? boolean It is known to have been.
---@return any value Nil if there is none, or no file may be given it.
function Origin:value(node, is_state)
  local other = self:partner(node)
  if other then
    return self.part.scan:names(other) and self.part.scan.values[other] or nil
  end
  local value = self.made[node] or (is_state or self:was_state(node)) and make(self, node)
  self.made[node] = value or self.sounds[node] and self.silence(self:path(node)) or nil
  return self.made[node]
end

-- The members that a node had, where each node among them is a list of its number.
---@param node integer
---@return table
function Origin:members(node)
  self.boxes = self.boxes
    or setmetatable({}, {
      __index = function(boxes, number)
        boxes[number] = { number }
        return boxes[number]
      end,
    })
  return self.record:members(node, self.boxes)
end

-- Calls `set` with each member of a node that is being made, and notes those that cannot be.
local function each_member(self, node, set)
  for key, member in next, self:members(node) do
    local live_key, value = key, member
    if type(key) == "table" then
      live_key = self:value(key[1])
    end
    if type(member) == "table" then
      value = self:value(member[1])
    end
    if type(live_key) == "nil" or type(value) == "nil" then
      local lacking = type(value) == "nil" and member[1] or key[1]
      table.insert(self.holes, { node = node, key = live_key, lacking = lacking })
    else
      set(live_key, value)
    end
  end
end

-- A live function for each variable of the record that one has.
local function owners_of(self)
  if not self.owners then
    self.owners = {}
    for _, node in ipairs(self.record:all("function")) do
      local fn = self:partner(node) and self:value(node)
      for name, variable in next, fn and self.record:variables(node) or NONE do
        self.owners[variable] = self.owners[variable] or native.find_upvalue(fn, name) and fn
      end
    end
  end
  return self.owners
end

local function fill_function(self, node, fn)
  local owners, variables, values, members = owners_of(self), self.record:variables(node), {}, {}
  each_member(self, node, function(name, value)
    values[name] = value
  end)
  for _, name in ipairs(native.upvalue_names(fn)) do
    local variable = variables[name] or {}
    owners[variable] = owners[variable] or { values[name] }
    members[name] = name ~= "_ENV" and owners[variable] or nil
  end
  members._ENV = values._ENV and { values._ENV }
  self.bound = self.bound or {}
  if not self.closures:bind(fn, members, self.bound) then
    table.insert(self.holes, { node = node, lacking = node })
  end
end

-- Gives what has been made its members, which may make more.
function Origin:fill()
  while self.unfilled[1] do
    local node = table.remove(self.unfilled)
    local value = self.made[node]
    if type(value) == "function" then
      fill_function(self, node, value)
    else
      each_member(self, node, function(key, member)
        if rawequal(key, paths.METATABLE) then
          native.set_metatable(
            value,
            type(member) == "table" and rawget(member, "__gc") == nil and member or nil
          )
        elseif key ~= "__gc" then
          rawset(value, key, member)
        end
      end)
    end
  end
end

-- What a node was, for messages.
---@param node integer
---@return string
function Origin:noun(node)
  return Formers.noun(self.formers:describe(node))
end

---@param given table The fields up to `closures`.
---@return moonstow.Origin
function Origin.new(given)
  given.formers, given.made, given.unfilled, given.holes = Formers.new(given.record), {}, {}, {}
  given.made_by = {}
  return setmetatable(given, Origin)
end

return Origin
