-- Random graphs take random changes, which a diff must carry over and a history must take back.
local cjson = require "cjson"
local isomorphic = require "spec.support.isomorphic"
local new_random = require "spec.support.random"
local rules = require "spec.support.rules"
local scenes = require "spec.support.scenes"

local KEYS = { "a", "b", "c", "$d", "$ref", "", 1, 2, 3, 7, -0.5, true, false, "\255" }
local SCALARS = { 0, 1, 2.5, "x", "y", "\254", true, false, math.huge }
local FIELDS = { "a", "b", "c" }

local stow = scenes.engine()
local new_open = rules.class(stow, "Open")
local new_declared, Declared =
  rules.class(stow, "Declared", { fields = { { "c", "any" }, { "a", "any" }, { "b", "any" } } })
stow:register { type = "Aura", open = true, behaviour = true }
local aura = scenes.maker("Aura")

local function pick(random, list)
  return list[random(#list)]
end

-- Sets one member of one of `nodes` to nil, a scalar, a new node or, if `sharing`, an old one.
local function mutate(random, nodes, sharing)
  local node, roll, value = pick(random, nodes), random(10), nil
  local key = pick(random, getmetatable(node) == Declared and FIELDS or KEYS)
  if roll <= 3 then
    value = pick(random, SCALARS)
  elseif roll <= 7 then
    value = roll <= 5 and {} or roll == 6 and new_open() or new_declared()
    nodes[#nodes + 1] = value
  elseif roll <= 9 and sharing then
    value = pick(random, nodes)
  end
  node[key] = value
end

-- Grows the same graph from the same seed, and returns a function that changes it further.
local function grow(seed, nodes)
  local random, sharing = new_random(seed * 7919), seed % 4 ~= 0
  local function change(most)
    for _ = 1, random(most) do
      mutate(random, nodes, sharing)
    end
  end
  change(40)
  return change, random
end

local function graph(seed)
  local root = seed % 3 == 0 and {} or seed % 3 == 1 and new_open() or new_declared()
  return root, grow(seed, { root })
end

local function level(seed)
  local scene, nodes = stow:scene(), {}
  for _, id in ipairs { "x", "y" } do
    local list = { scenes.script(), aura() }
    scene:add(id, list)
    nodes[#nodes + 1], nodes[#nodes + 2] = list[1], list[2]
  end
  return scene, grow(seed, nodes)
end

local function contents(root)
  return root.get and { root:get("x"), root:get("y") } or root
end

for name, make in pairs { graph = graph, scene = level } do
  describe("after random changes to a " .. name, function()
    it("its diff, loaded over a fresh prefab, gives the value", function()
      for seed = 1, 1000 do
        local value, change = make(seed)
        change(6)
        local text = assert(stow:encode(value, { base = (make(seed)) }))
        cjson.decode(text)
        local fresh, message = stow:decode_into(make(seed), text)
        assert(
          fresh and isomorphic(contents(value), contents(fresh)),
          seed .. ": " .. tostring(message) .. text
        )
      end
    end)

    it("a history goes back and forth through each state", function()
      for seed = 1, 150 do
        local value, change = make(seed)
        local history = stow:history()
        for _ = 1, 4 do
          assert(history:record("change", { value }))
          change(6)
        end
        local function assert_after(steps)
          local expected, change_expected = make(seed)
          for _ = 1, steps do
            change_expected(6)
          end
          assert(isomorphic(contents(expected), contents(value)), seed .. " after " .. steps)
        end
        for steps = 3, 0, -1 do
          assert(history:undo())
          assert_after(steps)
        end
        for steps = 1, 4 do
          assert(history:redo())
          assert_after(steps)
        end
      end
    end)
  end)
end
