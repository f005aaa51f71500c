-- Any text loads or is refused, and a refused load leaves its target as it was.
local moonstow = require "moonstow"
local new_mutator = require "spec.fuzz.support.mutator"
local program = require "spec.fuzz.support.program"
local scanned = require "spec.fuzz.support.scanned"
local sliced = require "spec.support.sliced"
local world = require "spec.fuzz.support.world"

local stow = world.engine()

local function check_message(message)
  assert(not message:find("moonstow/[%w_/]+%.lua:%d"), "the library raised: " .. message)
end

-- True if the load succeeded.
local function check_outcome(_, report, details)
  for _, message in ipairs(details and { report } or report.warnings) do
    check_message(message)
  end
  assert(not details or details.code, report)
  return not details
end

-- A copy of each table that can be reached, since equal text would not show a replaced one.
local function copy_tables(value, copies)
  if type(value) == "table" and not copies[value] and not value.add then -- scenes are opaque
    copies[value] = {}
    for key, member in next, value do
      copies[value][key] = member
      copy_tables(member, copies)
    end
  end
  return copies
end

local function has_members_of(one, other)
  for key, member in next, other do
    if not rawequal(rawget(one, key), member) then
      return false
    end
  end
  return true
end

local function check_load_into(text, options, target, spawned)
  local before, copies = assert(stow:encode(target)), copy_tables(target, {})
  local loaded, message, details
  if #text % 2 == 0 then
    loaded, message, details = stow:decode_into(target, text, options)
  else
    local request = { target = target }
    for name, value in pairs(options or {}) do
      request[name] = value
    end
    loaded, message, details = sliced.decode(stow, text, request)
  end
  if check_outcome(loaded, message, details) then
    return check_message(select(2, stow:encode(target)) or "")
  end
  assert(stow:encode(target) == before, "a failed load changed its target: " .. message)
  assert(not next(spawned or {}), "a failed load kept what it spawned: " .. message)
  for live, copy in pairs(copies) do
    assert(
      has_members_of(live, copy) and has_members_of(copy, live),
      "a table changed: " .. message
    )
  end
end

local function check_load(text, options)
  local value, report, details = stow:decode(text, options)
  local again = check_outcome(value, report, details)
    and stow:encode(value, { type = options.type })
  if again then
    local _, message, problem = stow:decode(again, options)
    assert(not problem or message:find("cannot be made from nothing"), message)
  end
end

-- Migrations read and write this form, so what it reads it must write.
local function check_plain_data(text)
  local transfer = moonstow._require "moonstow.transfer"
  local data = transfer.to_data(stow, text, {})
  if data ~= nil then
    local _, message = transfer.to_data(stow, assert(transfer.from_data(stow, data)), {})
    assert(not message, message)
  end
end

local later = world.state(stow, 2)
local record = world.record(2)
record.gauge = nil -- a component, which only `decode_into` can load

local seeds = {
  assert(stow:encode(later)),
  assert(stow:encode(later.cellar)),
  assert(stow:encode(world.record(2))),
  assert(stow:encode { later.portrait, later.dice, later.odd, later.logs, record }),
  assert(stow:encode(world.record(2), { base = world.record(1) })),
  '{"$diff":true,"$removed":["logs"],"hero":{"$diff":true,"gold":1}}',
  '{"$root":{"a":{"$ref":1}},"$deep":[{"$id":1,"b":{"$ref":2}},[{"$list":2},{"$ref":1}]]}',
  '{"$items":[{"$type":"Vector3","$bound":true,"X":1}],"$pairs":[[[],{"$number":"NaN"}]]}',
  '{"amount":2,"gauge":{"level":101},"area":{"m_Center":{"x":1},"m_Extent":{"Y":1}}}',
  '{"dice":{"$id":3,"$type":"Dice","$value":{"seed":"1"}},"hero":{"$object":null}}',
  '{"objects":{"chest":{"Unknown":{"to":{"$object":"coin"}},"Gauge#2":{}},"new":{}}}',
}

for _, more in ipairs { program.seeds, scanned.seeds } do
  for _, seed in ipairs(more) do
    seeds[#seeds + 1] = seed
  end
end

local function target_for(text)
  if text:find('^{"objects"') then
    return world.scene(stow, 1)
  elseif text:find('"gauge"') or text:find('"born"') then
    return world.record(1)
  end
  return world.state(stow, 1)
end

return {
  seeds = seeds,
  mutate = new_mutator(seeds),
  check = function(text)
    local _, _, not_json = moonstow.json.decode(text)
    check_load(text, {})
    if not_json then
      return
    end
    if program.is_for(text) then
      program.check(text, check_outcome)
      scanned.check(text, check_outcome)
    end
    check_load(text, { type = "Record", strict = false })
    check_plain_data(text)
    check_load_into(text, {}, target_for(text))
    check_load_into(text, { strict = false, merge = #text % 2 == 0 }, target_for(text))
  end,
}
