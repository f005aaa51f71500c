local cjson = require "cjson"
local graphs = require "spec.support.graphs"
local moonstow = require "moonstow"
local rules = require "spec.support.rules"
local seeded = require "spec.support.random"
local unnoted = require "spec.support.unnoted"

local ROUNDS = 200

local stow = moonstow.new()
local _, Open = rules.class(stow, "Open")
local _, Derived = rules.class(stow, "Derived", { base = "Open" })
local _, Listed = rules.class(stow, "Listed", {
  fields = { { "label", "int" }, { "left", "any" }, { "right", "any" }, { "peer", "Open" } },
})

local Boxed = {}
stow:register {
  type = "Boxed",
  metatable = Boxed,
  create = function()
    return setmetatable({}, Boxed)
  end,
  write = function(box)
    return { box.label, { left = box.left, right = box.right } }
  end,
  read = function(data, box)
    if type(data) ~= "table" or type(data[2]) ~= "table" then
      return nil, "expected a label and a pair"
    end
    box.label, box.left, box.right = data[1], data[2].left, data[2].right
    return box
  end,
}

local CLASSES = { Open, Derived, Listed, Boxed }
local SPECIAL = { true, false, math.huge, -math.huge, "\255\0", "\237\160\128", "$ref", "$$", "" }

local function scalar(random)
  local sort = random(3)
  if sort == 1 then
    return SPECIAL[random(#SPECIAL)]
  end
  return sort == 2 and graphs.text(random) or graphs.number(random)
end

-- Each node as its class and its members. In those, `{ n }` stands for the node at position n.
local function blueprint(random, table_keys)
  local nodes, size = {}, random(random(4) == 1 and 400 or 12)
  local function value()
    local sort = random(12)
    if sort <= 4 then
      return { random(size) }
    end
    return sort == 5 and graphs.NAN or sort == 6 and moonstow.Vector2(random(), 1) or scalar(random)
  end
  for i = 1, size do
    local class, list = CLASSES[random(10)], random(3) == 1
    local node = { class = class, { (list and not class) and 1 or "label", i } }
    local members = { [(list and not class) and 2 or "left"] = { i % size + 1 } }
    if class == Listed or class == Boxed then
      members.right = value()
    else
      for _ = 1, random(6) - 1 do
        local key = list and #members + 1 or random(3) == 1 and random(5) or scalar(random)
        members[key] = members[key] or value()
      end
    end
    for key, member in pairs(members) do
      node[#node + 1] = key ~= node[1][1] and { key, member } or nil
    end
    nodes[i] = node
  end
  for _, node in ipairs(nodes) do
    local other = random(size)
    local class = nodes[other].class
    if node.class == Listed and (class == Open or class == Derived) then
      node[#node + 1] = { "peer", { other } }
    elseif table_keys and node.class ~= Listed and node.class ~= Boxed then
      node[#node + 1] = nodes[other][1][1] == "label" and { { other }, value() } or nil
    end
  end
  return nodes
end

-- Adds each node's members in an order that `random` picks.
local function build(nodes, random)
  local made = {}
  for i, node in ipairs(nodes) do
    made[i] = setmetatable({}, node.class)
  end
  local function resolve(value)
    return type(value) == "table" and made[value[1]] or value
  end
  for i, node in ipairs(nodes) do
    local start = random(#node)
    for step = 1, #node do
      local member = node[(start + step) % #node + 1]
      made[i][resolve(member[1])] = resolve(member[2])
    end
  end
  return { root = made[1] }
end

describe("a random graph", function()
  it("comes back in the same shape, from a shallow file that lua-cjson parses", function()
    local random, flattened = seeded(11), 0
    for round = 1, ROUNDS do
      local graph = build(blueprint(random, true), random)
      local text = assert(stow:encode(graph, { pretty = round % 8 == 0 }))
      assert.is_table(cjson.decode(text))
      assert.is_true(graphs.nesting(text) <= 100)
      graphs.assert_same_shape(graph, (assert(stow:decode(text))))
      flattened = flattened + (text:find('"$deep"', 1, true) and 1 or 0)
    end
    assert.is_true(flattened > 5)
  end)

  it("gives the same bytes however it was built, unless tables serve as keys", function()
    local random = seeded(12)
    for _ = 1, ROUNDS do
      local nodes = blueprint(random, false)
      local text = assert(stow:encode(build(nodes, random)))
      assert.are.equal(unnoted(text), unnoted(stow:encode(build(nodes, random))))
      assert.are.equal(text, stow:encode((stow:decode(text))))
    end
  end)

  it("comes back in the same shape when it is loaded into another", function()
    local random = seeded(13)
    for round = 1, ROUNDS do
      local nodes = blueprint(random, true)
      local graph = build(nodes, random)
      local target = build(round % 2 == 0 and nodes or blueprint(random, true), random)
      target.root.label = target.root.label and 0
      assert(stow:decode_into(target, assert(stow:encode(graph))))
      graphs.assert_same_shape(graph, target)
    end
  end)

  it("is left as it was by a load that fails at its end", function()
    local random = seeded(14)
    for round = 1, ROUNDS do
      local nodes = blueprint(random, true)
      local target, file = build(nodes, random), build(blueprint(random, true), random)
      local root = target.root
      file = round % 2 == 0 and build(nodes, random) or file
      file.root.label, file.z = file.root.label and 0, "fault"
      local text = stow:encode(file):gsub('"z":"fault"', '"z":{"$type":"Listed","label":"x"}')
      assert.is_nil((stow:decode_into(target, text)))
      assert.are.equal(root, target.root)
      graphs.assert_same_shape(build(nodes, random), target)
    end
  end)

  it("loads or is refused cleanly when its markers are mixed up", function()
    local random, refused = seeded(15), 0
    local markers = "id ref list items pairs number bytes root deep live type value bound object "
      .. "component scene prefab diff removed whole"
    local names = {}
    for name in markers:gmatch("%a+") do
      names[#names + 1] = '"$' .. name .. '":'
    end
    for _ = 1, ROUNDS * 3 do
      local nodes = blueprint(random, true)
      local text = stow:encode(build(nodes, random)):gsub('"%$?%a+":', function()
        return random(#nodes * 4) == 1 and names[random(#names)] or nil
      end)
      local target, options = build(nodes, random), { strict = random(2) == 1 }
      local loaded, message, details = stow:decode_into(target, text, options)
      if not loaded then
        refused = refused + 1
        assert.is_number(details.line, message)
        assert.is_nil(message:find("attempt to"), message)
        graphs.assert_same_shape(build(nodes, random), target)
      end
    end
    assert.is_true(refused > ROUNDS)
  end)
end)
