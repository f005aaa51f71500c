-- Random programs and random updates of them: a name loads as the value that was saved, or its load
-- fails. After a single update that leaves the value there, it loads.
local moonstow = require "moonstow"
local seeds = require "spec.support.seeds"
local support = require "spec.support.program"

local WORDS = { "axe", "bow", "cap", "drum", "elixir", "flute", "gem", "helm", "idol", "jar" }

-- Here a new entry is much like the one whose place it takes, or an alias leads to a sibling.
local NEAR_MISSES = { 7555, 7641, 7783, 8942, 13928, 14062, 19101 }

local function new_random(seed)
  local state = seed * 7919 % 2147483647
  return function(count)
    state = state * 48271 % 2147483647
    return math.floor(state / 8 % count) + 1
  end
end

-- A program is described by groups of entries, each with an `identity` that the built one lacks.
local function new_entry(plan, group)
  local random = plan.random
  plan.count = plan.count + 1
  local entry = { identity = plan.count, numbers = {}, kind = "kind" .. random(2) }
  entry.name = group.has_names and WORDS[random(#WORDS)] .. " " .. plan.count or nil
  entry.key = group.is_keyed and "k" .. plan.count or nil
  entry.code = group.has_code and plan.count or nil
  for index = 1, group.width do
    entry.numbers[index] = plan.count * 1000 + random(400)
  end
  return entry
end

local function new_plan(seed)
  local random = new_random(seed)
  local plan = { random = random, count = 0, groups = {}, aliases = {} }
  for number = 1, random(4) do
    local group = { key = "group" .. number, is_keyed = random(3) == 1, width = 2 + random(3) }
    group.has_names, group.has_code, group.is_nested = random(4) > 1, random(4) == 1, random(2) == 1
    for index = 1, random(5) == 1 and 30 + random(20) or 1 + random(6) do
      group[index] = new_entry(plan, group)
    end
    plan.groups[number] = group
  end
  for number = 1, random(4) - 1 do
    local group = plan.groups[random(#plan.groups)]
    plan.aliases[number] = { key = "alias" .. number, group = group, entry = group[random(#group)] }
  end
  return plan
end

local function build_entry(entry, identities)
  local built = { name = entry.name, kind = entry.kind, tags = {} }
  for index, number in ipairs(entry.numbers) do
    built["n" .. index] = number
  end
  built.use = entry.code and assert(support.native.load("return " .. entry.code, "=made", {}))
  identities[built], identities[built.tags] = entry.identity, -entry.identity
  return built
end

-- Gives the root, and the identity of each entry and of the empty table within it.
local function build(plan)
  local root, identities, of_entry = { nested = {} }, {}, {}
  for _, group in ipairs(plan.groups) do
    local built = {}
    for index, entry in ipairs(group) do
      of_entry[entry] = build_entry(entry, identities)
      built[entry.key or index] = of_entry[entry]
    end
    (group.is_nested and root.nested or root)[group.key] = built
  end
  for _, alias in ipairs(plan.aliases) do
    root[alias.key] = of_entry[alias.entry]
  end
  return root, identities
end

local UPDATES = {
  function(plan, group)
    table.insert(group, plan.random(#group + 1), new_entry(plan, group))
  end,
  function(plan, group)
    local entry = table.remove(group, plan.random(#group))
    table.insert(group, plan.random(#group + 1), entry)
  end,
  function(plan, group)
    local entry = group[plan.random(#group)]
    entry.numbers[1] = entry.numbers[1] + 1
    table.insert(group, plan.random(#group), table.remove(group, plan.random(#group)))
  end,
  function(plan, group)
    local entry = group[plan.random(#group)]
    for index, number in ipairs(entry.numbers) do
      entry.numbers[index] = number + 1
    end
  end,
  function(plan, group)
    local entry = group[plan.random(#group)]
    entry.name = entry.name and "great " .. entry.name
  end,
  function(_, group)
    for _, entry in ipairs(group) do
      entry.numbers[2] = entry.numbers[2] + 1
    end
  end,
  function(plan)
    for _, alias in ipairs(plan.aliases) do
      alias.entry = alias.group[plan.random(#alias.group)]
    end
  end,
  function(_, group)
    group.key = group.key .. "_renamed"
  end,
  function(plan, group)
    -- With no name, an entry that takes another's place is the same thing as one that is tuned.
    if #group > 1 and (group.has_names or group.is_keyed or plan.updates == 1) then
      table.remove(group, plan.random(#group))
    end
  end,
}

local function update(plan)
  plan.updates = plan.random(2) == 1 and 1 or 1 + plan.random(5)
  for _ = 1, plan.updates do
    UPDATES[plan.random(#UPDATES)](plan, plan.groups[plan.random(#plan.groups)])
  end
end

-- A way to save has `start(root)`, which gives functions that save one value and that load it.
local function check(start)
  local loaded_count = 0
  local function property(seed)
    local plan, texts = new_plan(seed), {}
    local root, identities = build(plan)
    local save = start(root)
    for value, identity in pairs(identities) do
      texts[identity] = (identity + seed) % 4 == 0 and assert(save(value)) or nil
    end
    update(plan)
    root, identities = build(plan)
    local _, load = start(root)
    local present = {}
    for _, identity in pairs(identities) do
      present[identity] = true
    end
    for identity, text in pairs(texts) do
      local value, message = load(text)
      assert(not value or identities[value] == identity, identity .. " loads as another")
      assert(value or plan.updates > 1 or not present[identity], message)
      loaded_count = loaded_count + (value and 1 or 0)
    end
  end
  seeds.check(property)
  for _, seed in ipairs(NEAR_MISSES) do
    property(seed)
  end
  assert.is_true(loaded_count >= seeds.COUNT - 1)
end

local function first_of(value, message)
  return value and value[1], message
end

describe("after any update, a name", function()
  it("that has a proof loads as the value that was saved, or not at all", function()
    check(function(root)
      local stow = moonstow.new()
      stow:resources("G", root)
      return function(value)
        return stow:encode { value }
      end, function(text)
        return first_of(stow:decode(text))
      end
    end)
  end)

  it("in a whole game's record does too", function()
    local Origin, Scan = support.part "moonstow.game.origin", support.part "moonstow.program.scan"
    local anchors, guard = support.new().anchors, support.part("moonstow.program.guard").new()
    check(function(root)
      local scan = Scan.new("G", root, { guard = guard, anchors = anchors, avoided = {} })
      local bytes, origin = scan.record:bytes(), nil
      return function(value)
        return { bytes, scan.record:number(value) }
      end, function(saved)
        if not origin then
          origin =
            Origin.new { record = support.native.read_record(saved[1]), part = { scan = scan } }
          origin:pair()
        end
        return scan.values[origin:partner(saved[2]) or 0], "it has no partner"
      end
    end)
  end)
end)
