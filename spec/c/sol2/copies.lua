-- Containers in an object that Lua cannot construct. It asks nothing of the double that sol2 lacks.
local moonstow, world = _G.moonstow or require "moonstow", _G.world

local LOSS = "each Item in Crate.worn has been put back with only its bound members"

local function engine(member, kind)
  local stow = moonstow.new { binding = "sol2" }
  stow:register { type = "Item", fields = { { "name", "string" } } }
  stow:register { type = "Crate", fields = { { member, kind, of = "Item" }, { "gold", "int" } } }
  return stow
end

local function item(name)
  local made = _G.Item.new()
  made.name, made.icon = name, 7
  world.note(made, "a note that Lua cannot see, on a " .. name)
  return made
end

local crate = world.crate()

-- An array's items come back whole.
local stow = engine("slots", "list")
crate.slots = { item "sword", item "shield" }
local snapshot = assert(stow:snapshot(crate))
crate.slots = { item "stick", item "stone" }
assert(select(2, assert(snapshot:restore())) == nil)
assert(world.note(crate.slots[2]) == "a note that Lua cannot see, on a shield")
local _, message = stow:decode_into(crate, '{"slots":[{"name":"a"},{"name":"b"}],"gold":"none"}')
assert(not message:find "put back", message)
assert(world.note(crate.slots[1]) == "a note that Lua cannot see, on a sword")

-- A map's cannot, and each call that has reset them says so.
stow = engine("worn", "map")
crate.worn = { head = item "helmet" }
assert(select(2, assert(stow:encode(crate))) == nil)
local history = stow:history()
assert(history:record("play", crate))
crate.worn = { head = item "cap" }
local _, report = assert(history:undo())
assert(#report.warnings == 1 and report.warnings[1]:find(LOSS, 1, true), report.warnings[1])
assert(crate.worn.head.name == "helmet" and crate.worn.head.icon == 7)
_, message = stow:decode_into(crate, '{"worn":{},"gold":"none"}')
assert(message:find "^%$%.gold: " and message:find(LOSS, 1, true), message)
assert(crate.worn.head.name == "helmet")
_, report = assert(stow:decode_into(crate, '{"worn":{},"gold":1}'))
assert(#report.warnings == 0, report.warnings[1])
