-- A physics sandbox that saves. Run it with a LuaJIT build of moonstow:
--   LUA_CPATH='build/luajit/?.so;;' love examples/love [--tour]
local moonstow = require "moonstow"
local panel = require "panel"
local sandbox = require "sandbox"

local HELP = [[
Click: drop a toy    Drag: move one    R: start over
F5: quick save    F9: quick load    1, 2, 3: save to a slot    Click a slot: load it
Edit converters/toy.lua while this runs.]]

local STEP = 1 / 60
local LOADING_TIME = 0.004 -- of each frame

local game = { status = "", lag = 0 }

local function save(slot)
  local state = game.state
  local meta = { thumbnail = panel.thumbnail(state), toys = #state.toys, time = state.time }
  local saved, problem = game.saves:save(slot, state, { meta = meta })
  game.status = saved and "Saved " .. slot or problem
  panel.refresh(game.saves)
end

local function load(slot)
  if game.loading then
    game.loading.job:cancel()
  end
  local job = assert(game.saves:load_async(slot, { recover = true }))
  game.loading, game.status = { slot = slot, job = job, progress = 0 }, "Loading " .. slot
end

-- The old game plays on until the new one is whole.
local function go_on_loading(loading)
  local done
  done, loading.progress = loading.job:step(LOADING_TIME)
  if not done then
    return
  end
  local state, result = loading.job:wait()
  game.loading = nil
  if not state then
    game.status = result
    return
  end
  game.state.world:destroy()
  game.state, game.status = state, result.warnings[1] or "Loaded " .. loading.slot
  sandbox.release(state)
end

local function poll_converters()
  local changed, problem = game.stow:poll()
  if not changed then
    game.script_error = problem
  elseif #changed > 0 then
    game.script_error, game.status = nil, "Reloaded " .. table.concat(changed, ", ")
  end
end

function love.load(arguments)
  local tour = arguments[1] == "--tour" and require "tour"
  game.stow = moonstow.new { converters = { "converters" } }
  game.saves = game.stow:slots()
  game.state = sandbox.new()
  game.tour = tour and tour(game)
  panel.refresh(game.saves)
end

function love.update(dt)
  poll_converters()
  game.lag = math.min(game.lag + dt, 0.25)
  while game.lag >= STEP do
    game.lag = game.lag - STEP
    sandbox.update(game.state, STEP)
  end
  if game.loading then
    go_on_loading(game.loading)
  end
  if game.tour then
    game.tour()
  end
end

function love.keypressed(key)
  if key == "f5" then
    save("quick")
  elseif key == "f9" then
    load("quick")
  elseif key:find("^[1-3]$") then
    save("slot" .. key)
  elseif key == "r" then
    game.state.world:destroy()
    game.state = sandbox.new()
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.mousepressed(x, y)
  local slot, body = panel.slot_at(x, y), sandbox.body_at(game.state, x, y)
  if slot then
    load(slot)
  elseif body then
    sandbox.grab(game.state, body, x, y)
  elseif x < sandbox.width then
    sandbox.drop(game.state, x, y)
  end
end

function love.mousemoved(x, y)
  if game.state.hand then
    game.state.hand:setTarget(x, y)
  end
end

function love.mousereleased()
  sandbox.release(game.state)
end

function love.draw()
  sandbox.draw(game.state)
  panel.draw()
  love.graphics.setColor(0.75, 0.77, 0.83)
  love.graphics.print(HELP, 18, 12)
  love.graphics.setColor(0.55, 0.9, 0.65)
  love.graphics.printf(game.status, 18, 64, sandbox.width - 36)
  if game.loading then
    love.graphics.rectangle("line", 18, 84, 200, 8)
    love.graphics.rectangle("fill", 18, 84, 200 * game.loading.progress, 8)
  end
  if game.script_error then
    love.graphics.setColor(1, 0.5, 0.45)
    love.graphics.printf(game.script_error, 18, 96, sandbox.width - 36)
  end
end
