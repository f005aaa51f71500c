-- A double of an engine made of sol2, EnTT and glm. Each read makes a new userdata, members and
-- items are views, removing a component moves another, and freed memory raises when it is used.
local box, peek, poke, advance, registry = _G.box, _G.peek, _G.poke, _G.advance, _G.registry

local VEC3, QUAT = "glm::vec<3, float, glm::packed_highp>", "glm::qua<float, glm::packed_highp>"
local TYPES = {
  [VEC3] = { x = 0, y = 0, z = 0 },
  [QUAT] = { x = 0, y = 0, z = 0, w = 1 },
  Entity = { id = -1 },
  Transform = { position = { VEC3 }, rotation = { QUAT } },
  Stats = { level = 0, cache = 0 },
  Item = { name = "", count = 0, icon = 0, stats = { "Stats" }, note = "" },
  Material = { name = "" },
  Paint = { name = "" },
  Crate = {
    slots = { "std::array<Item, 2>" },
    worn = { "std::map<std::string, Item>" },
    gold = 0,
  },
  ["game::Bag"] = {
    weights = { "std::vector<float>" },
    items = { "std::vector<Item>" },
    hidden = { "std::vector<Item>" },
    counts = { "std::map<std::string, int>" },
    worn = { "std::map<std::string, Item>" },
    paint = { "Paint", shared = true },
    seen = { "std::set<int>" },
    path = { "std::vector<" .. VEC3 .. " >" },
    material = { "Material", shared = true },
    stats = { "Stats" },
    target = { "Entity" },
    friends = { "std::vector<Entity>" },
    gold = 0,
  },
}
local UNBOUND = { note = true }
local METHODS = {
  get_hidden = function(bag)
    return bag.hidden
  end,
  set_hidden = function(bag, items)
    bag.hidden = items
  end,
}

-- The C++ objects, by address. Each has memory of its own, but a container lies within its owner's.
local cells = {}

local function new_cell(name, address)
  local memory, start = box(nil)
  local cell = { type = name, memory = memory, address = address or start, values = {} }
  local offset, names = 0, {}
  for key in pairs(TYPES[name] or {}) do
    names[#names + 1] = key
  end
  table.sort(names)
  for _, key in ipairs(names) do
    local member = TYPES[name][key]
    offset = offset + 3
    cell.values[key] = type(member) ~= "table" and member
      or not member.shared and new_cell(
        member[1],
        not TYPES[member[1]] and advance(cell.address, offset)
      )
      or nil
  end
  cells[cell.address] = cell
  return cell
end

local function is_shared(cell, key)
  local member = TYPES[cell.type] and TYPES[cell.type][key]
  return type(member) == "table" and member.shared
end

local function free(cell)
  cell.is_freed = true
  for key, value in pairs(cell.values) do
    if type(value) == "table" and not is_shared(cell, key) then
      free(value)
    end
  end
end

local function cell_of(userdata)
  local cell = assert(type(userdata) == "userdata" and cells[peek(userdata)], "expected userdata")
  assert(not cell.is_freed, "use after free")
  return cell
end

-- C++'s assignment. A container frees its items, and takes copies of `values`.
local function assign(to, values)
  local item_type, own = to.type:match("^std::vector<(.-) ?>$") or "Item", TYPES[to.type]
  local new = {}
  for key in pairs(own or values) do
    local value = type(values[key]) == "userdata" and cell_of(values[key]) or values[key]
    if type(value) == "table" and not is_shared(to, key) then
      local inner = own and to.values[key] or new_cell(item_type)
      assert(value.type == inner.type, "expected " .. inner.type)
      value = assign(inner, value.values)
    end
    new[key] = value
  end
  if not own then
    free { values = to.values }
  end
  if not own and type(new[1]) == "table" then -- a vector's three pointers
    poke(to.address, new[1].address, advance(new[1].address, #new), advance(new[1].address, #new))
  end
  to.values = new
  return to
end

local metatable_of

local function push(cell, form)
  if type(cell) ~= "table" then
    return cell
  end
  return (box(metatable_of(cell.type, form), cell.address))
end

local function index(userdata, key)
  local cell = cell_of(userdata)
  if UNBOUND[key] then
    return nil
  end
  return METHODS[key] or push(cell.values[key], is_shared(cell, key) and "sol::d::u<%s>" or "%s*")
end

local function newindex(userdata, key, value)
  local cell = cell_of(userdata)
  local live = cell.values[key]
  assert(TYPES[cell.type][key] and not UNBOUND[key], "cannot set a member that is not bound")
  if is_shared(cell, key) then
    assert(getmetatable(value).__name:find("::u<"), "expected a shared_ptr")
    cell.values[key] = cells[peek(value)] -- nil for an empty one, which the binding makes
  elseif type(live) == "table" then
    assign(
      live,
      (type(value) == "table" and not TYPES[live.type]) and value or cell_of(value).values
    )
  else
    assert(type(value) == type(live), "expected a " .. type(live))
    cell.values[key] = value
  end
end

local function equal(a, b)
  local left, right = cell_of(a), cell_of(b)
  return left == right or left.type == "Entity" and left.values.id == right.values.id
end

local function length(userdata)
  return #cell_of(userdata).values
end

local function iterate(userdata)
  return function(_, previous)
    local key, value = next(cell_of(userdata).values, previous)
    return key, push(value, "%s*")
  end
end

local CONTAINER = { index_of = true, __len = length, __pairs = iterate }

function CONTAINER.get(userdata, key)
  return push(cell_of(userdata).values[key], "%s*")
end

function CONTAINER.clear(userdata)
  assign(cell_of(userdata), {})
end

-- A vector that is not one of the double's own is known by its memory alone, and an array
-- lies where its first item does.
function CONTAINER.set(userdata, key, item)
  local container, slot = cells[peek(userdata)], nil
  if container and TYPES[container.type] then
    slot = key == 1 and container
  elseif container then
    slot = container.values[key] or new_cell("Item")
    container.values[key] = slot
  end
  assign(slot or cells[peek(peek(userdata))], cell_of(item).values)
end

function metatable_of(name, form)
  local full = "sol." .. form:format(name)
  if not registry[full] then
    registry[full] = { __name = full, __index = index, __newindex = newindex, __eq = equal }
    for key in pairs(TYPES[name] or CONTAINER) do
      registry[full][key] = not UNBOUND[key] and (CONTAINER[key] or index) or nil
    end
  end
  return registry[full]
end

for name in pairs(TYPES) do
  local function new()
    local userdata, address =
      box(metatable_of(name, name == "Material" and "sol::d::u<%s>" or "%s"))
    new_cell(name, address).memory = userdata
    return userdata
  end
  registry["sol." .. name .. ".user"] = { new = new }
  _G[name] = { new = new }
end

registry["sol.Crate.user"], _G.Crate = {}, {} -- it has no constructor

function _G.vec3(x, y, z)
  local vector = _G[VEC3].new()
  vector.x, vector.y, vector.z = x, y, z
  return vector
end

local world, pools, entities = {}, { Transform = {}, Bag = {} }, 0
_G.world = world

local function find(entity, name)
  for _, cell in ipairs(pools[name]) do
    if cell.entity == entity.id then
      return cell
    end
  end
end

function world.create()
  local entity = _G.Entity.new()
  entity.id, entities = entities, entities + 1
  return entity
end

function world.get(entity, name)
  return push(find(entity, name), "%s*")
end

function world.add(entity, name)
  assert(not find(entity, name), "it has that component already")
  local cell = new_cell(name == "Bag" and "game::Bag" or name)
  cell.entity, pools[name][#pools[name] + 1] = entity.id, cell
  return push(cell, "%s*")
end

function world.remove(entity, name)
  local cell = find(entity, name)
  local last = cell and table.remove(pools[name])
  if cell then
    assign(cell, last.values).entity = last.entity
    free(last)
  end
end

function world.crate()
  return push(new_cell("Crate"), "%s*")
end

function world.paint()
  return push(new_cell("Paint"), "sol::d::u<%s>")
end

-- Reads, or writes, the member that is not bound.
function world.note(item, text)
  local values = cell_of(item).values
  values.note = text or values.note
  return values.note
end

function world.destroy(entity)
  world.remove(entity, "Transform")
  world.remove(entity, "Bag")
end
