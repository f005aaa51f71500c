-- Makes each allocation of a save and of a load fail in turn.
local faults = ...
local game = require "spec.support.game"
local identities = require "spec.support.identities"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_state = require "spec.support.states"
local prefabs = require "spec.support.prefabs"
local state_types = require "spec.support.state_types"

-- LuaJIT's own `tostring` can overwrite a frame if it has no memory for a number's text, and the VM
-- then crashes. The game's converters get a version that fails cleanly.
if jit then
  local built_in = tostring
  rawset(_G, "tostring", function(value)
    return type(value) == "number" and ("%.14g"):format(value) or built_in(value)
  end)
end

local native = moonstow._require "moonstow.native"
local dir = os.tmpname()
assert(os.remove(dir))
local KEY = native.has_crypto and "key" or nil

-- What the JIT compiler allocates is no part of a save, and differs from run to run.
if jit then
  jit.off()
end

local function unchanged(data)
  return data
end

local function new_slots(stow, case, version)
  return stow:slots {
    dir = dir,
    version = version,
    migrations = { unchanged },
    backups = 2,
    pretty = case.pretty,
    compress = case.packed,
    key = case.packed and KEY,
  }
end

local function new_world(case)
  local stow = game.engine { host = { files = case.hosted and memory_files() or nil } }
  return { stow = stow, saves = new_slots(stow, case), case = case }
end

local texts = {}
for turn = 1, 2 do
  local stow = game.engine()
  texts[turn] = assert(stow:encode(game.state(stow, turn)))
end

local function slot_bytes(world)
  return assert(world.stow.files.read(world.saves:path("slot")))
end

-- The case's world with the save of turn 1 in its slot, and with nothing compiled yet, so that
-- compiling can fail too.
local function reset_world(case)
  local world = case.world or new_world(case)
  if not case.world then
    assert(world.saves:save("slot", game.state(world.stow, 1), { meta = { turn = 1 } }))
    case.world, case.old_save = world, slot_bytes(world)
    world.saves = new_slots(world.stow, case, case.later_version)
  end
  world.stow.catalog.registry = nil
  local files = world.stow.files
  if files.hosted then
    assert(files.write(world.saves:path("slot"), case.old_save))
  else
    local file = assert(io.open(world.saves:path("slot"), "wb"))
    assert(file:write(case.old_save))
    file:close()
  end
  return world
end

local function text_of(world, state)
  return assert(world.stow:encode(state))
end

local function loaded_text(world, turn)
  return text_of(world, assert(world.saves:load_into("slot", game.state(world.stow, turn))))
end

local function saving(method)
  return function(world)
    local saves, state, options = world.saves, game.state(world.stow, 2), { meta = { turn = 2 } }
    local job
    return function()
      local result, message, details = saves[method](saves, "slot", state, options)
      if method == "save_async" and result then
        job = result
        return job:wait()
      end
      return result, message, details
    end, function(ok)
      if job then -- a `wait` that has run out of memory leaves a failure for the next save to tell
        job:wait()
      end
      local turn = assert(saves:meta("slot")).turn
      assert(turn == 2 or not ok, "a save that succeeded is missing")
      assert(loaded_text(world, turn) == texts[turn], "the slot is not whole")
      assert(text_of(world, state) == texts[2], "saving changed the state")
    end
  end
end

local function loading(world)
  local saves, state = world.saves, game.state(world.stow, 2)
  return function()
    return saves:load_into("slot", state)
  end, function(ok, from_then, report)
    -- Despawning comes after the last moment to undo, so its failure is a warning.
    if ok and report.warnings[1] then
      assert(report.warnings[1]:find("memory"), report.warnings[1])
      state.scene:remove("bat.2")
    end
    -- Undoing runs the game's own `read` functions, which need some memory.
    if ok or not from_then then
      local text = text_of(world, state)
      assert(text == texts[ok and 1 or 2], "the target is half loaded: " .. text)
    end
    assert(slot_bytes(world) == world.case.old_save, "a load changed the file")
    assert(loaded_text(world, 1) == texts[1], "the engine no longer loads")
  end
end

local CASES = {
  { name = "save", start = saving("save"), pretty = true },
  { name = "save_async", start = saving("save_async"), packed = true },
  { name = "save to host.files", start = saving("save"), hosted = true },
  { name = "load_into", start = loading, packed = true },
  { name = "migration", start = loading, hosted = true, later_version = 2 },
}

local problems = {}

-- Returns whether there was an nth allocation.
local function run(case, n, from_then)
  local act, check = case.start(reset_world(case))
  local reached, returned, result, message, details = faults.call(n, from_then, act)
  local passed, problem = pcall(function()
    local ok = returned and result ~= nil
    local said = returned and message or result
    assert(ok or (reached and said:find("memory", 1, true)), said)
    assert(ok or not returned or details.code ~= "Corrupt", "a good save was called damaged")
    check(ok, from_then, message)
  end)
  local mode = from_then and " and all after it" or ""
  if not passed then
    problems[#problems + 1] = ("%s, allocation %d%s: %s"):format(
      case.name,
      n,
      mode,
      tostring(problem)
    )
  end
  return reached
end

local function kilobytes_in_use()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

for _, case in ipairs(CASES) do
  for _, from_then in ipairs { false, true } do
    run(case, 0, false)
    local n, before = 1, kilobytes_in_use()
    while run(case, n, from_then) do
      n = n + 1
      if n % 16 == 0 then
        collectgarbage() -- a collection that a failure forces runs no finalizers
      end
    end
    local growth = kilobytes_in_use() - before
    assert(growth < 64, ("%s: Lua's heap has grown by %.0f KB"):format(case.name, growth))
    assert(n > 20, "allocations are not being counted")
    print(("%s: %d allocations"):format(case.name, n - 1))
  end
  case.world = nil -- each failure makes Lua go over all that is alive
end

-- Random states, each with memory running out at one allocation of its load.
local stow = state_types.new_stow {}
for seed = 1, tonumber(os.getenv("MOONSTOW_SEEDS")) or 300 do
  local text = assert(stow:encode(new_state(stow, seed, 1):anchor(stow).root))
  local target = new_state(stow, seed, 2):anchor(stow)
  local assert_unchanged = identities(function()
    return target:view()
  end)
  local _, returned, loaded = faults.call(seed * 37 % 400 + 1, false, function()
    return stow:decode_into(target.root, text)
  end)
  local passed, problem = pcall(returned and loaded and type or assert_unchanged, seed)
  problems[#problems + 1] = not passed and ("seed %d: %s"):format(seed, problem) or nil
end

-- Plain tables and open instances get their old members back with no memory at all.
local function check_without_memory(name, new_action)
  local engine, Map = moonstow.new(), {}
  engine:class("Map", Map)
  local world = engine:anchor("world", { map = engine:anchor("map", setmetatable({}, Map)) })
  local function set_all(value)
    for i = 1, 20 do
      world["flag" .. i], world.map[i] = value, value
      world["new" .. i] = value == "saved" or nil
    end
  end
  set_all "saved"
  local act = new_action(engine, world)
  for n = 1, 5000 do
    set_all "live"
    collectgarbage()
    local assert_unchanged = identities(function()
      return world
    end)
    local reached, returned, result = faults.call(n, true, act)
    local passed, problem = pcall(returned and result and type or assert_unchanged, n)
    passed = passed and (world.flag20 == "saved") == (returned and result ~= nil)
    problems[#problems + 1] = not passed and ("%s, %d: %s"):format(name, n, problem) or nil
    if not reached then
      return
    end
  end
  error(name .. " never succeeds")
end

check_without_memory("anchors", function(engine)
  local text = assert(engine:encode(engine:anchors()))
  return function()
    return engine:decode(text)
  end
end)

check_without_memory("load_async", function(engine, world)
  local saves = engine:slots { dir = dir, backups = 0 }
  assert(saves:save("slot", world))
  return function()
    local job = assert(saves:load_async("slot", { into = world }))
    job:step(0)
    return job:wait()
  end
end)

-- Overrides, of objects that are folded and that share a table with their template.
local function check_overrides(name, new_action)
  local pool
  local level = prefabs.updated(function(bat)
    bat.Script.pool = pool
  end)
  local function start(tax)
    pool = { gold = 100, tax = tax }
    level.scene = level.stow:scene { spawn = level.scene.spawn, prefab = level.scene.prefab }
    for i = 1, 4 do
      level.place("bat." .. i).Health.hp = 10 * tax + i
    end
    pool.gold = tax
  end
  start(1)
  local text, pretty = level.save(), { pretty = true }
  start(2)
  local act = new_action(level, text)
  local before = level.save(pretty)
  local after = assert(act())
  after = type(after) == "string" and after or level.save(pretty)
  for n = 1, 50000 do
    start(2)
    local reached, returned, result, message = faults.call(n, false, act)
    local ok, said = returned and result, returned and message or result
    local is_right = (type(ok) == "string" and ok or level.save(pretty)) == (ok and after or before)
    if not (is_right and (ok or said:find("memory", 1, true))) then
      problems[#problems + 1] = ("%s, %d: %s"):format(name, n, ok and "wrong" or said)
    end
    if not reached then
      return print(("%s: %d allocations"):format(name, n - 1))
    end
  end
  error(name .. " never succeeds")
end

check_overrides("saving overrides", function(level)
  return function()
    return level.stow:encode(level.scene, { pretty = true })
  end
end)

check_overrides("loading overrides", function(level, text)
  return function()
    return level.stow:decode_into(level.scene, text)
  end
end)

assert(moonstow.new():slots({ dir = dir }):delete("slot"))
for _, name in ipairs(assert(moonstow.new().files.list(dir))) do
  assert(os.remove(dir .. "/" .. name)) -- the key that signed it
end
assert(os.remove(dir))
assert(#problems == 0, table.concat(problems, "\n", 1, math.min(#problems, 10)))
