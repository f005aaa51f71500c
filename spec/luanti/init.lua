-- A mod that checks the stock module, and plays the example over three runs of the server.
local insecure = core.request_insecure_environment()
local library = core.get_modpath("post") .. "/moonstow.so"
local moonstow = assert(insecure.package.loadlib(library, "luaopen_moonstow"))()

-- Servers before 5.16 have none.
local vector2 = rawget(_G, "vector2") or { metatable = {} }
rawset(_G, "vector2", vector2)

local stow = moonstow.new()

local HERE = vector.new(1.25, 2, 1 / 3)

core.register_tool("checks:pick", {})
core.register_craftitem("checks:coal", {})
core.register_entity("checks:sheep", { initial_properties = { static_save = false }, wool = 1 })

local function new_pick()
  local pick = ItemStack("checks:pick 1 4321")
  pick:get_meta():set_string("description", 'Zoé\'s "pick"\n\255')
  pick:get_meta():set_string("$owner", "ada")
  pick:get_meta():set_string("", "as old mods store it")
  pick:get_meta():set_string("story", ("More than static data can hold. "):rep(2500))
  return pick
end

local function is_pick(stack)
  local same_meta = stack:get_meta():equals(new_pick():get_meta())
  return same_meta and stack:get_name() == "checks:pick" and stack:get_wear() == 4321
end

local function copy(value)
  return (assert(stow:decode(assert(stow:encode(value)))))
end

local function code_of(_, _, details)
  return details and details.code
end

local function check_vectors()
  local marked = vector.new(1, 2, 3)
  marked.dimension = "nether"
  local loaded = copy { HERE, HERE, marked }
  assert(vector.check(loaded[1]) and loaded[1] == HERE and rawequal(loaded[1], loaded[2]))
  assert(loaded[3].dimension == "nether")
  local flat = copy { setmetatable({ x = 1, y = 0.1 }, vector2.metatable) }
  assert(getmetatable(flat[1]) == vector2.metatable and flat[1].x == 1 and flat[1].y == 0.1)
end

local function check_stacks()
  local loaded = copy { new_pick(), ItemStack(""), ItemStack("gone:gem 65535") }
  assert(is_pick(loaded[1]) and loaded[2]:is_empty())
  assert(loaded[3]:to_string() == "gone:gem 65535")

  local live = { ItemStack("checks:coal 5"), new_pick() }
  local text = stow:encode { new_pick(), ItemStack("checks:coal 7") }
  assert(
    code_of(stow:decode_into(live, (text:gsub('"count":7', '"count":70000')))) == "FieldMapFailed"
  )
  assert(live[1]:to_string() == "checks:coal 5" and is_pick(live[2]))
end

local function check_entities()
  local first = core.add_entity(HERE, "checks:sheep"):get_luaentity()
  local second = core.add_entity(HERE, "checks:sheep"):get_luaentity()
  local object = second.object
  first.wool, first.carries, second.hungry = 3, new_pick(), true
  assert(stow:decode_into(second, assert(stow:encode(first))))
  assert(second.wool == 3 and is_pick(second.carries) and second.hungry == nil)
  assert(second.object == object and second.name == "checks:sheep")
  first.follows = object
  assert(select(3, stow:encode(first)).path == "$.follows")

  local mule = core.add_entity(HERE, "post:mule"):get_luaentity() -- which the manual declares
  mule.leader, mule.bag = first, new_pick()
  local twin = core.add_entity(HERE, "post:mule", mule:get_staticdata()):get_luaentity()
  assert(is_pick(twin.bag) and twin.leader == nil)
  mule.object:remove()
end

-- No client connects, so this stands in for the player who types the commands.
local player = { hand = new_pick() }
function player.get_pos()
  return HERE
end
function player:get_wielded_item()
  return ItemStack(self.hand)
end
function player:set_wielded_item(item)
  self.hand = ItemStack(item)
end
local inventory = core.create_detached_inventory("checks:pockets", {})
function player.get_inventory()
  return inventory
end
function core.get_player_by_name()
  return player
end
function core.player_exists()
  return true
end

local function command(name, parameter)
  return core.registered_chatcommands[name].func("ada", parameter)
end

local function find(name)
  for _, entity in pairs(core.luaentities) do
    if entity.name == name then
      return entity
    end
  end
end

-- Each gives true once it is done.
local RUNS = {
  function()
    check_vectors()
    check_stacks()
    check_entities()
    assert(not command("collect"))
    return assert(command("send", "ada"))
  end,
  function()
    assert(command("collect"))
    return assert(is_pick(find("post:crate").stack))
  end,
  function()
    assert(not command("collect"))
    local crate, mule = find("post:crate"), find("post:mule")
    if not (crate and mule) then
      return false
    end
    assert(crate.object:get_properties().infotext == "Sent from (1, 2, 0)")
    crate:on_punch(player) -- who has no room yet
    inventory:set_size("main", 1)
    crate:on_punch(player)
    return assert(is_pick(inventory:get_stack("main", 1)) and is_pick(mule.bag))
  end,
}

local run = tonumber(core.settings:get("checks.run"))

local function attempt()
  if core.get_node_or_nil(HERE) and RUNS[run]() then
    print(("run %d passed"):format(run))
    core.request_shutdown()
  else
    core.after(0.1, attempt)
  end
end

core.after(0, function()
  core.forceload_block(HERE, true)
  core.emerge_area(HERE, HERE)
  attempt()
end)
